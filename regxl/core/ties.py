"""Detection of scores that are equal up to rounding."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from regxl.core.aggregators import Aggregator, Score
from regxl.core.cases import Floats
from regxl.core.metric import Metric
from regxl.core.metrics import DEVIANCE, MAXAE
from regxl.core.sums import EPSILON


class RoundingTolerance:
    """Bounds the effect of input rounding on a score: 1000000.2 − 1000000.1 equals 0.1 to only nine digits."""

    def __init__(self, aggregator: Aggregator, observed: Floats) -> None:
        self._aggregator = aggregator
        self._observed = observed

    @cached_property
    def error_tolerance(self) -> Score:
        return 4 * EPSILON * self._aggregator.mean(np.abs(self._observed))

    @cached_property
    def max_error_tolerance(self) -> Score:
        return 4 * EPSILON * self._aggregator.max(np.abs(self._observed))

    def compute_tolerance(self, metric: Metric, score: Score) -> Score:
        """Return the largest difference from `score` that rounding can explain."""
        magnitude = np.abs(1 - score if metric.better == "higher" and metric.term else score)
        if metric is MAXAE:
            tolerance = self.max_error_tolerance
        elif metric.name == DEVIANCE.name:
            mean_magnitude = np.where(self.error_tolerance > 0, self.error_tolerance / (4 * EPSILON), 1.0)
            # A deviance is approximately error² / mean^power.
            tolerance = self.error_tolerance * mean_magnitude ** (-(metric.value or 0.0) / 2)
        elif metric.relative_to:
            tolerance = self.error_tolerance / metric.relative_to(self._aggregator, self._observed)
        else:
            tolerance = 64 * EPSILON if metric.units == "none" else self.error_tolerance
        if metric.form == "mean square" or metric.units == "squared" or metric.name == DEVIANCE.name:
            tolerance = tolerance * (2 * np.sqrt(magnitude) + tolerance)
        return tolerance + 1e-13 * np.maximum(magnitude, np.abs(score))


def find_winners(metric: Metric, scores: Floats, rounding: RoundingTolerance) -> NDArray[np.bool_]:
    """Return the mask of the `scores` that tie for the best along the first axis."""
    if metric.better is None:
        return np.zeros(scores.shape, np.bool_)
    best_score = (np.fmin if metric.better == "lower" else np.fmax).reduce(scores, axis=0)
    with np.errstate(all="ignore"):
        return np.abs(scores - best_score) <= rounding.compute_tolerance(metric, best_score)
