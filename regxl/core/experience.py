"""Actual against expected in each level of a factor, with an interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regxl.core.aggregators import GroupAggregator
from regxl.core.cases import Cases, Floats, Indexes, Labels
from regxl.core.sums import EPSILON, compute_weighted_sum

_CONFIDENCE = 0.95


@dataclass(frozen=True)
class ModelExperience:
    """One model's values by level. A ratio to a total of 0 is NaN, as are bounds without a variance estimate."""

    predicted: tuple[float, ...]
    ratio: tuple[float, ...]
    lower: tuple[float, ...]
    """The lower bound of the ratio's 95% interval."""
    upper: tuple[float, ...]


def compute_experience(
    cases: Cases, models: Sequence[int], levels: Labels, groupings: Sequence[Indexes]
) -> list[ModelExperience]:
    """Return the actual-to-expected ratios of each of `models` in each of `levels`.

    Each of `groupings` has the codes of dependent rows. An interval is the widest of those by row and by grouping."""
    cells = [_build_cells(levels.codes, group_codes) for group_codes in groupings]
    return [
        _compute_model_experience(cases.observed, cases.predicted[model], cases.weights, levels, cells)
        for model in models
    ]


def _build_cells(level_codes: Indexes, group_codes: Indexes) -> tuple[Indexes, Indexes]:
    """Return the level of each cell and the cell of each case. A cell is a (level, group) pair that occurs."""
    stride = int(group_codes.max()) + 1
    pairs, cell_codes = np.unique(np.multiply(level_codes, stride, dtype=np.int64) + group_codes, return_inverse=True)
    return (pairs // stride).astype(np.intp), cell_codes


def _estimate_level_variances(cell_levels: Indexes, cell_sums: np.ndarray, level_count: int) -> tuple[Floats, Floats]:
    """Return by level the squared critical value and the variance of the actual total, or NaN for a single cell."""
    from scipy.special import stdtrit

    counts = np.bincount(cell_levels, minlength=level_count)
    variances = np.bincount(cell_levels, cell_sums * cell_sums, level_count) * counts / (counts - 1)
    return stdtrit(counts - 1, 0.5 + _CONFIDENCE / 2) ** 2, variances


@np.errstate(all="ignore")
def _compute_model_experience(
    observed: Floats, predicted: Floats, weights: Floats | None, levels: Labels, cells: list[tuple[Indexes, Indexes]]
) -> ModelExperience:
    by_level = GroupAggregator(levels, weights)
    codes = levels.codes
    case_weights = 1.0 if weights is None else weights
    actual, expected = by_level.sum(observed), by_level.sum(predicted)
    ratio = np.where(np.abs(expected) > 8 * EPSILON * by_level.sum(np.abs(predicted)), actual / expected, np.nan)
    influence_values = np.nan_to_num(observed - ratio[codes] * predicted) * case_weights
    unit = np.abs(influence_values).max() or 1.0
    influence_values /= unit

    squared_critical_values, variances = _estimate_level_variances(codes, influence_values, len(levels))
    squared_margins = squared_critical_values * variances
    for cell_levels, cell_codes in cells:
        estimates = _estimate_level_variances(cell_levels, np.bincount(cell_codes, influence_values), len(levels))
        squared_margins = np.fmax(squared_margins, np.multiply(*estimates))
    centers = actual / unit
    half_widths = np.sqrt(squared_margins)
    if observed.min() >= 0:
        # The variance of a total is proportional to it, so the interval is asymmetric, like Wilson's for a count.
        dispersions = np.where(centers > 0, squared_margins / centers, 0)
        # A level of mostly zeros has too few claims to estimate its tail, so the pooled dispersion is a lower bound.
        is_sparse = np.bincount(codes, observed == 0, len(levels)) > np.bincount(codes, minlength=len(levels)) / 2
        claims = observed * case_weights / unit
        pooled_dispersions = squared_critical_values * np.divide(
            compute_weighted_sum(claims, claims), compute_weighted_sum(claims)
        )
        dispersions = np.where(is_sparse, np.maximum(dispersions, pooled_dispersions), dispersions)
        dispersions[np.isnan(squared_margins)] = np.nan
        half_widths = np.sqrt(dispersions * (centers + dispersions / 4))
        centers = centers + dispersions / 2
    bounds = np.sort([(centers - half_widths) * unit / expected, (centers + half_widths) * unit / expected], axis=0)
    lower, upper = np.where(np.isnan(ratio), np.nan, bounds)
    mean_predicted = expected / by_level.total_weight
    return ModelExperience(*(tuple(values.tolist()) for values in (mean_predicted, ratio, lower, upper)))
