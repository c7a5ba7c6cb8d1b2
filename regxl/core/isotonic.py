"""Isotonic regression of the observed values on a prediction, for the mean or for a quantile."""

from dataclasses import dataclass

import numpy as np

from regxl.core.cases import Floats, Indexes
from regxl.core.curves import find_tie_starts


@dataclass(frozen=True)
class Recalibration:
    """A step function of the prediction."""

    order: Indexes
    """The case indexes, by ascending prediction."""
    starts: Indexes
    """The start index of each step in `order`."""
    values: Floats

    @property
    def lengths(self) -> Indexes:
        return np.diff(self.starts, append=len(self.order))

    @property
    def predicted(self) -> Floats:
        predicted = np.empty(len(self.order))
        predicted[self.order] = self.values.repeat(self.lengths)
        return predicted


def fit_recalibration(
    observed: Floats, predicted: Floats, weights: Floats | None, quantile: float | None
) -> Recalibration:
    """Return the isotonic fit for `quantile`, or for the mean if it is None. Tied predictions share a step."""
    order = np.argsort(predicted)
    run_starts = find_tie_starts(predicted.take(order))
    observed = observed.take(order)
    weights = np.ones(len(order)) if weights is None else weights.take(order)
    if quantile is None:
        return Recalibration(order, *_fit_mean_steps(observed, weights, run_starts))
    is_run_start = np.zeros(len(order), np.bool_)
    is_run_start[run_starts] = True
    return Recalibration(order, *_fit_quantile_steps(observed, weights, is_run_start, quantile))


def _fit_mean_steps(observed: Floats, weights: Floats, run_starts: Indexes) -> tuple[Indexes, Floats]:
    from scipy.optimize import isotonic_regression

    amounts = weights * observed
    if len(run_starts) < len(observed):
        amounts, weights = np.add.reduceat(amounts, run_starts), np.add.reduceat(weights, run_starts)
    fit = isotonic_regression(amounts / weights, weights=weights)
    return run_starts[fit.blocks[:-1]], fit.x[fit.blocks[:-1]]


def _fit_quantile_steps(
    observed: Floats, weights: Floats, is_run_start: np.ndarray, quantile: float
) -> tuple[Indexes, Floats]:
    """Return the start index and value of each step of the isotonic fit for `quantile`.

    An optimal fit takes only observed values, so each pass bisects the range of them that a step may take. The cases
    fitted above the midpoint are the suffix of the step that minimizes the loss."""
    values = np.unique(observed)
    case_count = len(observed)
    starts = np.array([0])
    lows, highs = np.array([0]), np.array([len(values) - 1])
    tied_indexes = None if is_run_start.all() else np.flatnonzero(~is_run_start)
    # costs[i] is the loss of fitting the first i cases below their midpoints, up to a constant.
    costs = np.zeros(case_count + 1)
    while (lows < highs).any():
        middles = (lows + highs) // 2
        ends = np.append(starts[1:], case_count)
        lengths = ends - starts
        np.subtract(observed > values[middles].repeat(lengths), 1 - quantile, out=costs[1:])
        costs[1:] *= weights
        np.cumsum(costs, out=costs)
        if tied_indexes is not None:
            costs[tied_indexes] = np.inf
        min_costs = np.minimum.reduceat(costs[:-1], starts)
        argmin_indexes = np.flatnonzero(costs[:-1] == min_costs.repeat(lengths))
        split_indexes = np.where(
            (costs[ends] <= min_costs) | (lows == highs), ends, argmin_indexes[argmin_indexes.searchsorted(starts)]
        )
        is_nonempty = np.column_stack([split_indexes > starts, split_indexes < ends])
        halves = ((starts, split_indexes), (lows, middles + 1), (middles, highs))
        starts, lows, highs = (np.column_stack(pair)[is_nonempty] for pair in halves)
    return starts, values[lows]
