"""Ways to improve the scores: the metric to decompose for recalibration, and the average of the two best models."""

from dataclasses import dataclass

from regxl.analysis.metric_ranking import rank_models
from regxl.core.decomposition import Decomposition, get_additive_metric
from regxl.core.metric import Metric
from regxl.core.metrics import MSE
from regxl.core.scores import Scorer
from regxl.errors import InputError

__all__ = ["Decomposition"]


@dataclass(frozen=True)
class Blend:
    """The plain average of the two leaders' predictions beats both."""

    models: tuple[str, str]
    metric: str
    score: float
    leader_score: float
    gain: float
    """The improvement as a share of `leader_score`, or of 1 − `leader_score` where higher is better."""


def select_decomposition_metric(scorer: Scorer, priority: Metric | None) -> Metric:
    """Return the additive form of `priority` if it has one that scores some model, and MSE otherwise."""
    additive_metric = get_additive_metric(priority) if priority else None
    return additive_metric if additive_metric and scorer.find_best_models(additive_metric) else MSE


def find_blend(scorer: Scorer, metric: Metric) -> Blend | None:
    """Return the average of the two best models if it beats the leader on `metric`; otherwise None."""
    cases = scorer.cases
    order = rank_models(scorer, metric)
    if len(order) < 2 or metric.needs_quantiles:
        return None
    leader, runner_up = order[:2]
    try:
        average = metric.select_predictions(cases, leader) / 2 + metric.select_predictions(cases, runner_up) / 2
        score = scorer.score_predictions(metric, average)
    except InputError:
        return None
    leader_score = scorer.get_score(metric, leader)
    if not scorer.is_better(metric, score, leader_score):
        return None
    leader_loss = leader_score if metric.better == "lower" else 1 - leader_score
    gain = abs(score - leader_score) / leader_loss
    return Blend((cases.names[leader], cases.names[runner_up]), metric.label, score, leader_score, gain)
