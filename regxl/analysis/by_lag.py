"""Forecast accuracy and bias at each lag."""

from dataclasses import dataclass

import numpy as np

from regxl.core.aggregators import GroupAggregator
from regxl.core.cases import Cases, Labels
from regxl.core.groups import compute_unchecked_scores
from regxl.core.metric import Metric
from regxl.core.metrics import ACCURACY, BIAS, WAPE


@dataclass(frozen=True)
class LagScores:
    """The scores at one lag, by model. A score is NaN where it is undefined."""

    lag: str | float
    case_count: int
    accuracy: dict[str, float]
    wape: dict[str, float]
    bias: dict[str, float]
    """Positive means over-forecasting."""


def find_lag_scores(cases: Cases, lags: Labels | None) -> list[LagScores]:
    """Return an entry for each lag, in order; none without two lags, or for signed errors."""
    if lags is None or len(lags) == 1 or cases.errors_only:
        return []
    by_lag = GroupAggregator(lags, cases.weights)

    def score_lags(metric: Metric) -> list[dict[str, float]]:
        scores = np.array([compute_unchecked_scores(cases, by_lag, metric, model) for model in cases.model_indexes])
        return [dict(zip(cases.names, column, strict=True)) for column in scores.T.tolist()]

    accuracies, wapes, biases = map(score_lags, (ACCURACY, WAPE, BIAS))
    return list(map(LagScores, lags.names, lags.counts.tolist(), accuracies, wapes, biases, strict=True))
