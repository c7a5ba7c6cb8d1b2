"""Elementary scores for the mean: Ehm, Gneiting, Jordan and Krüger (2016), without their factor of one half."""

import numpy as np

from regxl.core.cases import Cases, Floats
from regxl.core.sums import EPSILON, compute_weighted_sum

_THRESHOLD_COUNT = 41
_SAMPLE_SIZE = 20_000


def choose_murphy_thresholds(cases: Cases) -> Floats:
    """Return quantiles of the distinct predictions, from the lowest to the highest.

    Outside that range every model has the same score."""
    columns = list(cases.predicted)
    if len(columns) == 1 or min(map(np.min, columns)) == max(map(np.max, columns)):
        columns.append(cases.observed)
    step = max(len(cases) * len(columns) // _SAMPLE_SIZE, 1)
    values = np.concatenate([sample for column in columns for sample in (column[::step], [column.min(), column.max()])])
    return np.unique(np.quantile(np.unique(values), np.linspace(0, 1, _THRESHOLD_COUNT)))


def compute_murphy_scores(cases: Cases, thresholds: Floats) -> Floats:
    """Return the elementary scores, with one row per threshold t and one column per model.

    A score is the weighted mean of |observed − t| if t is between observed and predicted, and of 0 otherwise."""
    weights = cases.weights_or_ones
    origin = thresholds[0]
    amounts = weights * (cases.observed - origin)

    def sum_distances_reached(values: Floats) -> Floats:
        """Return for each threshold t the weighted sum of t − observed over the cases whose `values` are at least t."""
        indexes = thresholds.searchsorted(values, "right")
        weight_sums, amount_sums = (
            np.bincount(indexes, summand, len(thresholds) + 1)[::-1].cumsum()[-2::-1] for summand in (weights, amounts)
        )
        return weight_sums * (thresholds - origin) - amount_sums

    observed_sums = sum_distances_reached(cases.observed)
    scores = np.column_stack([sum_distances_reached(predicted) - observed_sums for predicted in cases.predicted])
    return np.maximum(scores, 0) / compute_weighted_sum(weights)


def find_worst_threshold(cases: Cases, model: int, rival: int) -> float | None:
    """Return the threshold at which the score of `model` most exceeds that of `rival`, or None if it never does.

    The difference is linear between adjacent predictions, so only the endpoints of those segments are checked."""
    is_different = cases.predicted[model] != cases.predicted[rival]
    if not is_different.any():
        return None
    knots = np.concatenate([cases.predicted[model][is_different], cases.predicted[rival][is_different]])
    order = np.argsort(knots)
    knots = knots[order]
    center = knots[len(knots) // 2]
    weights = cases.weights_or_ones[is_different]
    amounts = weights * (cases.observed[is_different] - center)
    segment_starts = np.flatnonzero(np.diff(knots) > 8 * EPSILON * np.abs(knots[1:]))
    # Above a model's prediction its score changes by w(observed − t), and the rival's has the opposite sign.
    slopes, intercepts = (
        np.concatenate([values, -values])[order].cumsum()[segment_starts] for values in (weights, amounts)
    )
    endpoints = np.stack([knots[segment_starts], knots[segment_starts + 1]])
    differences = intercepts - slopes * (endpoints - center)
    relative_tolerance = 16 * EPSILON
    amount_tolerance = relative_tolerance * compute_weighted_sum(np.abs(amounts))
    weight_tolerance = relative_tolerance * compute_weighted_sum(weights)
    tolerance = amount_tolerance + weight_tolerance * (np.abs(endpoints) + abs(center))
    if not (differences > tolerance).any():
        return None
    side, segment = np.unravel_index(np.where(differences > tolerance, differences, 0).argmax(), differences.shape)
    return float(endpoints[side, segment])
