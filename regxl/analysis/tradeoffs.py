"""The recommended model, and the other metrics on which it is not the best."""

from collections.abc import Sequence
from dataclasses import dataclass

from regxl.analysis.metric_ranking import MetricRanking


@dataclass(frozen=True)
class MetricTradeoff:
    metric: str
    score: float
    best_score: float
    best: str


@dataclass(frozen=True)
class Recommendation:
    metric: str
    models: tuple[str, ...]
    gives_up: tuple[MetricTradeoff, ...]
    """The other metrics on which the first of `models` is not the best."""


def build_recommendation(priority_ranking: MetricRanking, rankings: Sequence[MetricRanking]) -> Recommendation:
    """Return the winners of `priority_ranking`, with each of `rankings` that the first of them does not win."""
    winner = priority_ranking.best[0]
    tradeoffs = tuple(
        MetricTradeoff(ranking.metric.label, ranking.scores[winner], ranking.scores[ranking.best[0]], ranking.best[0])
        for ranking in rankings
        if winner not in ranking.best and winner in ranking.order
    )
    return Recommendation(priority_ranking.metric.label, priority_ranking.best, tradeoffs)
