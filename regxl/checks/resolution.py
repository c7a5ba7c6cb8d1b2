"""The resolution of data, which replaces its unit in probability estimates."""

import numpy as np

from regxl.core.cases import Floats

RELATIVE_TOLERANCE = 1e-9
"""Values that differ by less than this share of their size differ only by floating-point error."""


def estimate_resolution(values: Floats) -> float:
    """Return the smallest gap between distinct `values` and 0: about 1 for counts. Return 0 if all are 0."""
    distinct_values = np.unique(np.append(values, 0.0))
    gaps = np.diff(distinct_values)
    gaps = gaps[gaps > RELATIVE_TOLERANCE * np.abs(distinct_values).max()]
    return float(gaps.min()) if len(gaps) else 0.0
