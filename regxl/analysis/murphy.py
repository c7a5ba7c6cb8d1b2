"""The Murphy diagram, and whether one model is lowest at every threshold."""

from dataclasses import dataclass

from regxl.analysis.metric_ranking import rank_models
from regxl.core.cases import Cases, Floats
from regxl.core.metrics import RMSE
from regxl.core.murphy import choose_murphy_thresholds, compute_murphy_scores, find_worst_threshold
from regxl.core.scores import Scorer


@dataclass(frozen=True)
class MurphyDominance:
    """Whether one model has the lowest elementary score at every threshold, including those that are not plotted."""

    model: str
    """The leader on RMSE, which is the only model that can dominate."""
    dominates: bool
    """Whether `model` is never above another model, and so is at least as good on every deviance."""
    rival: str | None = None
    """Unless `dominates`, a model that is lower at or next to `threshold`."""
    threshold: float | None = None


def compute_murphy_table(cases: Cases) -> tuple[Floats, dict[str, Floats]]:
    """Return the thresholds, and each model's elementary scores at them. Raise InputError for signed errors."""
    cases.require_observed("A Murphy table")
    thresholds = choose_murphy_thresholds(cases)
    return thresholds, dict(zip(cases.names, compute_murphy_scores(cases, thresholds).T, strict=True))


def find_murphy_dominance(scorer: Scorer) -> MurphyDominance | None:
    """Return the result for the RMSE leader, or None for one model, for signed errors, or if the best models tie."""
    cases = scorer.cases
    if len(cases.names) < 2 or cases.errors_only or len(scorer.find_best_models(RMSE)) != 1:
        return None
    leader, *rivals = rank_models(scorer, RMSE)
    for rival in rivals:
        if (threshold := find_worst_threshold(cases, leader, rival)) is not None:
            return MurphyDominance(cases.names[leader], False, cases.names[rival], threshold)
    return MurphyDominance(cases.names[leader], True)
