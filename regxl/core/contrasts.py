"""Tests of whether a subset of cases differs from the rest, robust to heavy tails and to dependent rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from regxl.core.cases import Cases, Floats, Indexes, Labels, Mask
from regxl.core.dependence import drop_fixed_effects
from regxl.core.sums import compute_weighted_sum

_MIN_DEGREES_OF_FREEDOM = 2
_MIN_BLOCK_COUNT = 12
_MIN_SERIES_RUN_COUNT = 8
_AUTOCORRELATION_LAG_COUNT = 4
# Below this share of the largest possible imbalance, a shock to a whole group cancels between the two sides.
_MAX_BALANCED_SHARE = 0.1
_BALANCED_DEGREES_OF_FREEDOM = 20


@dataclass(frozen=True)
class RatioEstimator:
    """Σ`amounts` / Σ`bases` over a subset of cases, such as the error per unit predicted. `bases` are non-negative."""

    amounts: Floats
    bases: Floats
    _label_sums: dict[int, tuple[Labels, Floats, Floats]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def total_base(self) -> float:
        return compute_weighted_sum(self.bases)

    @cached_property
    def residuals(self) -> Floats:
        """Each amount minus its base times the overall ratio. They sum to 0."""
        return self.amounts - self.bases * (compute_weighted_sum(self.amounts) / self.total_base)

    @cached_property
    def sum_of_squares(self) -> float:
        return compute_weighted_sum(self.residuals, self.residuals)

    @cached_property
    def gram_matrix(self) -> Floats:
        """The inner products of the residuals and the bases."""
        return _compute_gram_matrix([self.residuals, self.bases])

    def sum_by_label(self, labels: Labels) -> tuple[Floats, Floats]:
        """Return the sums of the residuals and bases by label. They are cached, since each tested level needs them."""
        if id(labels) not in self._label_sums:
            self._label_sums[id(labels)] = labels, labels.sum_values(self.residuals), labels.sum_values(self.bases)
        return self._label_sums[id(labels)][1:]

    def compute_statistic_bounds(self, levels: Labels) -> Floats:
        """Return for each of `levels` a signed bound on the magnitude of `Contrast.statistic`, or NaN if undefined."""
        residuals, bases = self.sum_by_label(levels)
        shares = bases / self.total_base
        return residuals / np.sqrt(self.sum_of_squares * shares * (1 - shares))


@dataclass(frozen=True)
class Contrast:
    statistic: float
    p_value: float
    statistic_against_zero: float
    """The statistic of the subset's own ratio against 0."""


def compute_contrast(ratio: RatioEstimator, case_mask: Mask, groupings: Sequence[Labels]) -> Contrast:
    """Test `ratio` in `case_mask` against the rest, by row and by each of `groupings`. Return the largest p-value.

    Each test takes the larger of two variances. That of the subset is too small when the subset misses a heavy tail,
    and that of all cases is too small when the subset contains it."""
    from scipy.special import stdtr

    inside_rows = np.flatnonzero(case_mask)
    inside_columns = [ratio.residuals.take(inside_rows), ratio.bases.take(inside_rows)]
    residual_sum = compute_weighted_sum(inside_columns[0])
    share = compute_weighted_sum(inside_columns[1]) / ratio.total_base
    if not (0 < share < 1 and len(inside_rows) < len(case_mask)):
        return Contrast(0.0, 1.0, 0.0)
    # Each row is on one side only, so the off-diagonal blocks are 0.
    row_matrix = np.zeros((4, 4))
    row_matrix[:2, :2] = _compute_gram_matrix(inside_columns)
    row_matrix[2:, 2:] = ratio.gram_matrix - row_matrix[:2, :2]
    gram_matrices = [row_matrix]
    for groups in groupings:
        codes = groups.codes.take(inside_rows)
        inside_sums = [np.bincount(codes, column, len(groups)) for column in inside_columns]
        outside_sums = map(np.subtract, ratio.sum_by_label(groups), inside_sums, strict=True)
        gram_matrices.append(_compute_gram_matrix([*inside_sums, *outside_sums]))

    overall_variance = ratio.sum_of_squares * share * (1 - share)
    max_variance = overall_variance
    p_value = 0.0
    for gram_matrix in gram_matrices:
        variance, degrees_of_freedom = _estimate_contrast_variance(gram_matrix, share, residual_sum, ratio.total_base)
        max_variance = max(max_variance, variance)
        if degrees_of_freedom >= _MIN_DEGREES_OF_FREEDOM:
            statistic = abs(residual_sum) / math.sqrt(max(variance, overall_variance))
            p_value = max(p_value, 2 * float(stdtr(degrees_of_freedom, -statistic)))
        else:
            p_value = 1.0
    standard_error = math.sqrt(max_variance)
    amount = compute_weighted_sum(ratio.amounts.take(inside_rows))
    return Contrast(residual_sum / standard_error, p_value, amount * math.sqrt(1 - share) / standard_error)


def _compute_gram_matrix(columns: Sequence[np.ndarray]) -> Floats:
    matrix = np.empty((len(columns), len(columns)))
    for i, j in combinations_with_replacement(range(len(columns)), 2):
        matrix[i, j] = matrix[j, i] = compute_weighted_sum(columns[i], columns[j])
    return matrix


def _estimate_contrast_variance(
    gram_matrix: Floats, share: float, residual_sum: float, total_base: float
) -> tuple[float, float]:
    """Return the variance of a subset's `residual_sum` and its degrees of freedom. The subset has `share` of the base.

    `gram_matrix` is that of four sums by group: the residual and the base inside the subset, then both outside it."""

    def sum_squares(*coefficients: float) -> float:
        return float(np.dot(coefficients, gram_matrix).dot(coefficients))

    outside_share = 1 - share
    inside_squares, outside_squares = gram_matrix[1, 1], gram_matrix[3, 3]
    imbalance = sum_squares(0, outside_share, 0, -share)
    # Kish's effective number of groups, on the side that has fewer.
    group_count = float(
        min((share * total_base) ** 2 / inside_squares, (outside_share * total_base) ** 2 / outside_squares)
    )
    is_balanced = imbalance < _MAX_BALANCED_SHARE * (outside_share**2 * inside_squares + share**2 * outside_squares)
    # The squared influence values of the groups, with a separate ratio fitted on each side.
    influence_squares = sum_squares(
        outside_share,
        -outside_share * residual_sum / share / total_base,
        -share,
        -share * residual_sum / outside_share / total_base,
    )
    pooled_variance = sum_squares(1, 0, 1, 0) * imbalance / sum_squares(0, 1, 0, 1)
    variance = max(influence_squares * group_count / max(group_count - 1, 1), pooled_variance)
    return variance, max(group_count - 1, _BALANCED_DEGREES_OF_FREEDOM if is_balanced else 0)


def list_groupings(cases: Cases) -> list[Labels]:
    """Return the groupings of dependent rows that `cases` declares: clusters, periods, and blocks of periods."""
    cases = drop_fixed_effects(cases)
    groupings = [labels for labels in (cases.clusters, cases.periods) if labels and 1 < len(labels) < len(cases)]
    if cases.periods and len(cases.periods) > _MIN_BLOCK_COUNT:
        groupings.append(_build_blocks(cases.periods.codes, len(cases.periods)))
    return groupings


def _build_blocks(positions: Indexes, position_count: int) -> Labels:
    """Return blocks of consecutive `positions`, long enough that little autocorrelation crosses a boundary."""
    block_count = min(position_count, max(round(0.25 * position_count ** (2 / 3)), _MIN_BLOCK_COUNT))
    return Labels(positions.astype(np.int64) * block_count // position_count, range(block_count))


def infer_groupings_from_order(residuals: Sequence[Floats], levels: Labels) -> list[list[Labels]]:
    """Return for each of `levels` the groupings that the order of unlabelled rows suggests.

    A level with at least _MIN_SERIES_RUN_COUNT runs may be a property of whole series. Fewer may be due to sorting."""
    codes = levels.codes
    is_run_start = np.concatenate([[True], codes[1:] != codes[:-1]])
    runs = Labels(np.cumsum(is_run_start) - 1, range(np.count_nonzero(is_run_start)))
    if any(_is_autocorrelated(values, levels) for values in residuals):
        return [[runs, _build_blocks(np.arange(len(codes)), len(codes))]] * len(levels)
    run_counts = np.bincount(codes[is_run_start], minlength=len(levels))
    return [[runs] if run_count >= _MIN_SERIES_RUN_COUNT else [] for run_count in run_counts]


def infer_groupings_from_factors(factors: Sequence[Labels]) -> list[Labels]:
    """Return the combinations of `factors` as one grouping if there are far fewer than expected, or else no grouping.

    Such factors describe units larger than a row, such as series."""
    if len(factors) < 2:
        return []
    hashes = np.zeros(len(factors[0].codes), np.int64)
    possible_count = 1.0
    for factor in factors:
        # Integer overflow is harmless in a hash.
        hashes = hashes * 1_000_003 + factor.codes
        counts = np.bincount(factor.codes).astype(np.float64)
        possible_count = min(possible_count * len(hashes) ** 2 / compute_weighted_sum(counts, counts), 1e18)
    distinct_hashes, codes = np.unique(hashes, return_inverse=True)
    expected_count = -possible_count * math.expm1(-len(hashes) / possible_count)
    if _MIN_BLOCK_COUNT <= len(distinct_hashes) < expected_count / 1.5:
        return [Labels(codes, range(len(distinct_hashes)))]
    return []


def _is_autocorrelated(residuals: Floats, levels: Labels) -> bool:
    """Return whether `residuals` are autocorrelated about the means of `levels`."""
    codes = levels.codes
    # Clipping keeps a heavy tail from masking the autocorrelation.
    limit = 2 * compute_weighted_sum(np.abs(residuals)) / len(codes)
    values = residuals.clip(-limit, limit)
    values -= (levels.sum_values(values) / np.maximum(levels.counts, 1)).take(codes)
    lags = range(1, _AUTOCORRELATION_LAG_COUNT + 1)
    lagged_products = sum(compute_weighted_sum(values[lag:], values[:-lag]) for lag in lags)
    return lagged_products > 2 * math.sqrt(len(lags) / len(codes)) * compute_weighted_sum(values, values)
