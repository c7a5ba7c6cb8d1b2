"""Sums over long arrays."""

import math

import numpy as np

from regxl.core.cases import Floats

EPSILON = float(np.finfo(np.float64).eps)

# BLAS starts threads above 10,000 values, which on a busy machine costs more than the sum.
_MAX_DOT_LENGTH = 8192
_ONES = np.ones(_MAX_DOT_LENGTH)


def compute_weighted_sum(values: Floats, weights: Floats | None = None) -> float:
    length = len(values)
    if length <= _MAX_DOT_LENGTH:
        return float(values.dot(_ONES[:length] if weights is None else weights))
    if weights is None:
        return float(np.einsum("i->", values))
    blocked_length = length - length % _MAX_DOT_LENGTH
    value_blocks = values[:blocked_length].reshape(-1, _MAX_DOT_LENGTH)
    weight_blocks = weights[:blocked_length].reshape(-1, _MAX_DOT_LENGTH)
    total = sum(np.vecdot(value_blocks, weight_blocks).tolist())
    return float(total + values[blocked_length:].dot(weights[blocked_length:]) if blocked_length < length else total)


def are_all_finite(values: Floats) -> bool:
    """Return whether all `values` are finite."""
    # In a long array, a finite sum proves it faster than an elementwise check.
    if len(values) > _MAX_DOT_LENGTH and math.isfinite(np.einsum("i->", values)):
        return True
    return np.count_nonzero(np.isfinite(values)) == len(values)
