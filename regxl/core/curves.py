"""Summaries of the cases sorted by a prediction: the Lorenz curve and lift."""

from collections.abc import Sequence

import numpy as np

from regxl.core.bands import find_band_starts
from regxl.core.cases import Floats, Indexes
from regxl.core.sums import EPSILON, compute_weighted_sum


def find_tie_starts(sorted_values: Floats) -> Indexes:
    """Return the start index of each run of `sorted_values` that are equal up to rounding."""
    tolerances = np.abs(sorted_values[1:])
    tolerances *= 8 * EPSILON
    return np.flatnonzero(np.concatenate([[True], np.diff(sorted_values) > tolerances]))


def _sort_columns(key: Floats, columns: Sequence[Floats], weights: Floats | None) -> tuple[Indexes, list[Floats]]:
    """Sort by `key`. Return the start index of each run of ties, and the weights and weighted `columns`."""
    order = np.argsort(key)
    starts = find_tie_starts(np.sort(key))
    if weights is None:
        return starts, [np.ones(len(key)), *(column.take(order) for column in columns)]
    return starts, [weights.take(order), *((column * weights).take(order) for column in columns)]


def _sum_runs(values: Floats, starts: Indexes) -> Floats:
    return values if len(starts) == len(values) else np.add.reduceat(values, starts)


def compute_lorenz_curve(observed: Floats, predicted: Floats, weights: Floats | None) -> tuple[Floats, Floats] | None:
    """Return the cumulative shares of weight and of `observed`, by ascending `predicted`.

    Return None unless the observed total is positive."""
    if not compute_weighted_sum(observed, weights) > 8 * EPSILON * compute_weighted_sum(np.abs(observed), weights):
        return None
    starts, columns = _sort_columns(predicted, [observed], weights)
    weight_shares, observed_shares = np.zeros((2, len(starts) + 1))
    for cumulative, column in zip((weight_shares, observed_shares), columns, strict=True):
        np.cumsum(_sum_runs(column, starts), out=cumulative[1:])
        cumulative /= cumulative[-1]
    return weight_shares, observed_shares


def compute_binned_means(key: Floats, columns: Sequence[Floats], weights: Floats | None, bins: int) -> Floats:
    """Return a row per equal-weight bin of `key`: its weight, then the mean of each column. Ties can merge bins."""
    starts, sorted_columns = _sort_columns(key, columns, weights)
    starts = starts[find_band_starts(_sum_runs(sorted_columns[0], starts), bins)]
    table = np.column_stack([_sum_runs(column, starts) for column in sorted_columns])
    table[:, 1:] /= table[:, :1]
    return table
