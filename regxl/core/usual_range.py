"""The range in which a period's loss is expected to fall, given those of the periods before it."""

import math

import numpy as np

from regxl.core.cases import Floats
from regxl.core.significance import SIGNIFICANCE_LEVEL

MIN_PERIOD_COUNT = 4
"""With fewer earlier periods, the range is too wide to be informative."""
MAX_PERIOD_COUNT = 36
"""Only the most recent periods are used, so that the range follows a drifting level."""


def compute_usual_range(losses: Floats, case_counts: Floats, next_case_count: float) -> tuple[float, float]:
    """Return the 95% prediction interval of the next period's loss; NaN with too few finite `losses`.

    It is a t interval on cube roots, which make a skewed loss nearly normal (Wilson and Hilferty). The interval is
    wider if `next_case_count` is below the mean of `case_counts`."""
    from scipy.special import stdtrit

    is_defined = np.isfinite(losses)
    roots = np.cbrt(losses[is_defined][-MAX_PERIOD_COUNT:])
    case_counts = case_counts[is_defined][-MAX_PERIOD_COUNT:]
    if len(roots) < MIN_PERIOD_COUNT:
        return math.nan, math.nan
    variance_ratio = max(float(case_counts.mean() / next_case_count), 1.0) + 1 / len(roots)
    margin = stdtrit(len(roots) - 1, 1 - SIGNIFICANCE_LEVEL / 2) * roots.std(ddof=1) * math.sqrt(variance_ratio)
    return max(float(roots.mean() - margin), 0.0) ** 3, float(roots.mean() + margin) ** 3
