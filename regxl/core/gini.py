"""The Gini index, which measures how well predictions rank the cases."""

import numpy as np

from regxl.core.cases import Floats
from regxl.core.sums import EPSILON


def compute_gini(observed: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    """Return the Gini index along the last axis, or NaN unless the observed total is positive.

    Predictions that are equal up to rounding are pooled."""
    length = observed.shape[-1]
    order = np.argsort(predicted)
    if order.ndim > 1:
        order += np.arange(0, order.size, length)[:, None]
    amounts = (observed if weights is None else observed * weights).take(order)
    sorted_predictions = predicted.take(order)
    # The cumulative weight including each case, and excluding it.
    inclusive_sums = np.arange(1.0, length + 1) if weights is None else np.cumsum(weights.take(order), axis=-1)
    exclusive_sums = np.zeros(inclusive_sums.shape)
    exclusive_sums[..., 1:] = inclusive_sums[..., :-1]
    total_weight = inclusive_sums[..., -1:].copy()

    is_tied = np.zeros((*order.shape[:-1], length + 1), bool)
    steps = np.diff(sorted_predictions)
    tolerances = np.abs(sorted_predictions, out=sorted_predictions)[..., 1:]
    tolerances *= 8 * EPSILON
    np.less_equal(steps, tolerances, out=is_tied[..., 1:-1])
    if is_tied.any():
        exclusive_sums = np.maximum.accumulate(np.where(is_tied[..., :-1], 0, exclusive_sums), axis=-1)
        reversed_sums = np.where(is_tied[..., 1:], total_weight, inclusive_sums)[..., ::-1]
        inclusive_sums = np.minimum.accumulate(reversed_sums, axis=-1)[..., ::-1]

    # A centered rank is the weight ranked below a case minus the weight ranked above it.
    centered_ranks = np.add(exclusive_sums, inclusive_sums, out=exclusive_sums)
    centered_ranks -= total_weight
    numerator = np.einsum("...i,...i", amounts, centered_ranks) / total_weight[..., 0]
    total_amount = amounts.sum(axis=-1)
    is_positive = total_amount > 8 * EPSILON * np.abs(amounts, out=amounts).sum(axis=-1)
    return np.asarray(numerator / np.where(is_positive, total_amount, np.nan))
