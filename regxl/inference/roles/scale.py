"""Comparison of a column's scale with that of the observed values.

Only the marginal distributions are used, never the accuracy of one column as a prediction of the other."""

import math
from enum import IntEnum

import numpy as np

from regxl.core.cases import Floats

_MAX_SIZE_RATIO = 3
"""A column whose average magnitude differs by more than this factor is not a prediction in the same units."""
_MAX_RELATIVE_BIAS = 0.2
"""The bias that an ordinary model may have, relative to the mean observed magnitude."""
_MIN_SHRINKAGE_RATIO = 0.05
"""Predictions of mostly zeros, or of signed values, may be this small relative to the observed values."""
_MAX_DEVIATION_RATIO = 2
"""Predictions vary less than what they predict, or about as much."""


class Scale(IntEnum):
    OFF = 0
    NEAR = 1
    """A similar magnitude. The column is never dropped without confirmation."""
    SAME = 2
    """A similar mean too. If every other measure is also SAME, the column is a model."""


def compare_scale(values: Floats, observed: Floats) -> Scale:
    """Return how closely the scale of `values` matches that of `observed`. Neither array may contain NaN."""
    if not (len(values) and len(observed)):
        return Scale.NEAR
    # The medians are robust to an outlier, and the means to many zeros.
    ratios = [average(np.abs(values)) / average(np.abs(observed)) for average in (np.mean, np.median)]
    has_similar_size = any(1 / _MAX_SIZE_RATIO <= ratio <= _MAX_SIZE_RATIO for ratio in ratios)
    tolerance = _MAX_RELATIVE_BIAS * np.abs(observed).mean() + observed.std() / math.sqrt(len(observed))
    has_similar_mean = abs(values.mean() - observed.mean()) <= tolerance
    if has_similar_size and has_similar_mean and values.std() <= _MAX_DEVIATION_RATIO * observed.std():
        return Scale.SAME
    # Where zero is an ordinary outcome, a shrunken model may be far smaller than the observed values.
    low, high = np.quantile(observed, [0.1, 0.9])
    is_shrunken = low <= 0 <= high and (_MIN_SHRINKAGE_RATIO <= ratios[0] <= 1 or np.ptp(values) == 0)
    return Scale.NEAR if has_similar_size or is_shrunken or (has_similar_mean and ratios[0] <= 1) else Scale.OFF
