"""Ranks the models on one metric."""

from dataclasses import dataclass

import numpy as np

from regxl.core.cases import Floats
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.errors import InputError

__all__ = ["MATERIAL_SHARE", "Metric", "MetricRanking", "build_metric_ranking", "rank_models"]

MATERIAL_SHARE = 0.005
"""The smallest relative shortfall that is reported as a difference between models."""


@dataclass(frozen=True)
class MetricRanking:
    metric: Metric
    scores: dict[str, float]
    """By model; NaN where undefined."""
    best: tuple[str, ...]
    """The models that tie for the best score; none for a measure of bias."""
    order: tuple[str, ...]
    """The models that have a score, best first."""
    score_errors: dict[str, InputError]
    """By model, the reason why its score is undefined."""

    @property
    def runner_up(self) -> str | None:
        return next(iter(self.order[len(self.best) :]), None) if self.best else None

    @property
    def margin(self) -> float:
        """The shortfall of the runner-up; 0 without one."""
        return self.compute_shortfall(self.runner_up) if self.runner_up else 0.0

    def compute_shortfall(self, model: str) -> float:
        """Return the gap between the score of `model` and the best score, as a share of the larger loss."""
        score, best_score = self.scores[model], self.scores[self.best[0]]
        is_one_minus_loss = self.metric.better == "higher" and self.metric.term is not None
        losses = (1 - score, 1 - best_score) if is_one_minus_loss else (score, best_score)
        return abs(score - best_score) / (max(map(abs, losses)) or 1.0)


def rank_models(scorer: Scorer, metric: Metric, scores: Floats | None = None) -> list[int]:
    """Return the indexes of the models that have a score, best first. `scores` overrides the overall scores."""
    scores = scorer.get_scores(metric.ranking_metric) if scores is None else scores
    best = scorer.find_best_scores(metric, scores)
    order = np.argsort(-scores if metric.better == "higher" else scores, kind="stable").tolist()
    return [*best, *(model for model in order if model not in best and not np.isnan(scores[model]))]


def build_metric_ranking(scorer: Scorer, metric: Metric, scores: Floats | None = None) -> MetricRanking:
    """Return the ranking on `metric`. `scores` overrides the overall scores, and leaves `score_errors` empty."""
    names = scorer.cases.names
    if scores is None:
        scores = scorer.get_scores(metric)
        ranking_scores = scorer.get_scores(metric.ranking_metric)
        results = {name: scorer.get_score_or_error(metric, model) for model, name in enumerate(names)}
        score_errors = {name: result for name, result in results.items() if isinstance(result, InputError)}
    else:
        score_errors = {}
        ranking_scores = scores
    return MetricRanking(
        metric,
        scores=dict(zip(names, scores.tolist(), strict=True)),
        best=tuple(names[model] for model in scorer.find_best_scores(metric, ranking_scores)),
        order=tuple(names[model] for model in rank_models(scorer, metric, ranking_scores)),
        score_errors=score_errors,
    )
