"""Weighted medians: what MEDIAN would give if each case were repeated in proportion to its weight."""

import math

import numpy as np

from regxl.core.cases import Floats
from regxl.core.sums import EPSILON, compute_weighted_sum

_MAX_SORTED_LENGTH = 8192
_SAMPLE_SIZE = 10_000


def compute_weight_tolerance(count: int) -> float:
    """Return the rounding error of a cumulative sum of `count` weights, as a share of their total."""
    return min(4 * EPSILON * (count + 4), 1e-9)


def compute_median(values: Floats, weights: Floats | None, total_weight: float) -> float:
    return _select_value_by_sampling(
        values, weights, total_weight / 2, total_weight, total_weight * compute_weight_tolerance(len(values))
    )


def compute_row_medians(values: Floats, weights: Floats | None) -> Floats:
    """Return the weighted median of each row of the matrix `values`."""
    rows = np.arange(len(values))
    length = values.shape[1]
    if weights is None:
        lower, upper = np.sort(values)[:, [(length - 1) // 2, length // 2]].T
    else:
        order = np.argsort(values)
        cumulative_weights = np.cumsum(np.take_along_axis(weights, order, 1), axis=1)
        half_weight = cumulative_weights[:, -1:] / 2
        tolerance = cumulative_weights[:, -1:] * compute_weight_tolerance(length)
        median_indexes = (
            (cumulative_weights >= half_weight - tolerance).argmax(axis=1),
            (cumulative_weights > half_weight + tolerance).argmax(axis=1),
        )
        lower, upper = (values[rows, order[rows, index]] for index in median_indexes)
    return lower + (upper - lower) / 2


def _select_value_by_sampling(
    values: Floats, weights: Floats | None, target_weight: float, total_weight: float, tolerance: float
) -> float:
    """Return the value at which the cumulative weight reaches `target_weight`.

    A sample brackets that value, so that only the values inside the bracket are searched."""
    if len(values) <= _MAX_SORTED_LENGTH:
        return _select_value_by_sorting(values, weights, target_weight, tolerance)
    sample_rows = slice(None, None, max(len(values) // _SAMPLE_SIZE, 8) | 1)
    sample = values[sample_rows]
    sample_weights = np.ones(len(sample)) if weights is None else weights[sample_rows]
    order = np.argsort(sample)
    cumulative_weights = np.cumsum(sample_weights[order])
    margin = 1.75 * math.sqrt(compute_weighted_sum(sample_weights, sample_weights))  # 3.5 standard errors
    bound_indexes = np.searchsorted(
        cumulative_weights, cumulative_weights[-1] * target_weight / total_weight + np.array([-margin, margin])
    )
    low, high = sample[order[np.minimum(bound_indexes, len(sample) - 1)]]

    is_below = values < low
    inside_indexes = np.flatnonzero((values <= high) ^ is_below)
    inside_weights = None if weights is None else weights[inside_indexes]
    weight_below = np.count_nonzero(is_below) if weights is None else np.einsum("i,i->", is_below, weights)
    weight_inside = len(inside_indexes) if inside_weights is None else compute_weighted_sum(inside_weights)
    if not weight_below + tolerance < target_weight < weight_below + weight_inside - tolerance:
        return _select_value_by_sorting(values, weights, target_weight, tolerance)
    if low == high:
        return float(low)
    if len(inside_indexes) > len(values) // 2:
        return _select_value_by_sorting(values[inside_indexes], inside_weights, target_weight - weight_below, tolerance)
    return _select_value_by_sampling(
        values[inside_indexes], inside_weights, target_weight - weight_below, weight_inside, tolerance
    )


def _select_value_by_sorting(values: Floats, weights: Floats | None, target_weight: float, tolerance: float) -> float:
    """Return the value at which the cumulative weight reaches `target_weight`, or the midpoint at an exact tie."""
    order = np.argsort(values)
    cumulative_weights = np.arange(1.0, len(values) + 1) if weights is None else np.cumsum(weights[order])
    lower = values[order[cumulative_weights.searchsorted(target_weight - tolerance, "left")]]
    upper = values[order[cumulative_weights.searchsorted(target_weight + tolerance, "right")]]
    return float(lower + (upper - lower) / 2)
