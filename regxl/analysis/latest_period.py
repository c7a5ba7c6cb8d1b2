"""The latest period against the one before, and against the range of the earlier ones."""

from dataclasses import dataclass

import numpy as np

from regxl.core.aggregators import GroupAggregator
from regxl.core.groups import compute_unchecked_scores
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.core.usual_range import compute_usual_range


@dataclass(frozen=True)
class LatestPeriod:
    """One model's score in the latest period. A score is NaN where it is undefined in its period."""

    model: str
    metric: str
    period: str | float
    score: float
    case_count: int
    previous_period: str | float
    previous_score: float
    usual_lower: float
    usual_upper: float
    """The 95% prediction interval from the earlier periods; NaN where they are too few."""
    is_unusual: bool
    """Whether `score` is outside that interval."""
    is_better: bool
    """Whether `score` is better than `previous_score`."""


@np.errstate(all="ignore")
def find_latest_period(scorer: Scorer, metric: Metric, model: int) -> LatestPeriod | None:
    """Return the latest period of `model`, or None without two periods or an overall score on `metric`."""
    cases, periods = scorer.cases, scorer.cases.periods
    if periods is None or len(periods) == 1 or np.isnan(scorer.get_scores(metric)[model]):
        return None
    scores = compute_unchecked_scores(cases, GroupAggregator(periods, cases.weights), metric, model)
    scores = np.where(np.isfinite(scores), scores, np.nan)
    is_loss = metric.better == "lower"
    losses = scores if is_loss else 1 - scores
    lower, upper = compute_usual_range(losses[:-1], periods.counts[:-1].astype(float), periods.counts[-1])
    usual_lower, usual_upper = (lower, upper) if is_loss else (1 - upper, 1 - lower)
    if metric.floor is not None and usual_lower < metric.floor:
        usual_lower = metric.floor
    tie_margin = scorer.compute_tie_margin(metric, scores[-1])
    return LatestPeriod(
        model=cases.names[model],
        metric=metric.label,
        period=periods.names[-1],
        score=float(scores[-1]),
        case_count=int(periods.counts[-1]),
        previous_period=periods.names[-2],
        previous_score=float(scores[-2]),
        usual_lower=usual_lower,
        usual_upper=usual_upper,
        is_unusual=bool(losses[-1] < lower - tie_margin or losses[-1] > upper + tie_margin),
        is_better=bool(losses[-1] < losses[-2] - tie_margin),
    )
