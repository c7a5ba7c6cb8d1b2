"""Tests of whether a row holds the sums or means of a run of rows, with the probability of a match by chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regxl.core.cases import Floats, Indexes, Mask
from regxl.core.sums import are_all_finite

_SAMPLE_SIZE = 1_000
_CHUNK_SIZE = 100_000
_MAX_DECIMALS = 9
_FLOAT_TOLERANCE = 1e-12
# Rounding explains at most this share of a value. Small whole numbers must therefore match exactly.
_MAX_INTEGER_ROUNDING = 0.01
_MAX_DECIMAL_ROUNDING = 0.1
_GRID_TOLERANCE = 1e-3
# A column is tried as the weights of the others' means only if its own sum is this unlikely to match by chance.
_MAX_WEIGHT_PROBABILITY = 0.02
_MAX_WEIGHT_COLUMNS = 3


@dataclass(frozen=True, slots=True)
class Runs:
    """Hypotheses that `rows[i]` summarizes the rows from `starts[i]` up to, but not including, `stops[i]`."""

    rows: Indexes
    starts: Indexes
    stops: Indexes


@dataclass(frozen=True, slots=True)
class Matches:
    """One entry for each hypothesis."""

    is_match: Mask
    """Whether every number in the row matches, or two sums and half of the numbers do (the rest may be ratios)."""
    is_total: Mask
    log_probability: Floats
    """The log probability that the matching columns match by chance; 0 where there is no evidence, as among zeros."""


class RunMatcher:
    """Tests hypotheses against `values`, which is indexed by numeric column and then by row."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.row_count = values.shape[1]
        self._is_filled = None if are_all_finite(values.ravel("K")) else ~np.isnan(values)
        self.zero_filled = values if self._is_filled is None else np.where(self._is_filled, values, 0.0)
        self._step = self.row_count // _SAMPLE_SIZE + 1

    @cached_property
    def _sorted_sample(self) -> Floats:
        return np.sort(self.zero_filled[:, :: self._step])

    @cached_property
    def _typical_change(self) -> Floats:
        """The upper quartile of the changes between adjacent rows, which is small in a smooth series."""
        changes = np.sort(np.abs(self.zero_filled[:, 1 :: self._step] - self.zero_filled[:, : -1 : self._step]))
        return changes[:, changes.shape[1] * 3 // 4, None]

    @cached_property
    def _independence(self) -> Floats:
        """The share of each column's deviation that no earlier column explains: a copy is no further evidence."""
        # A total would dominate the correlations, so the extremes are clipped.
        sample = np.clip(self.zero_filled[:, :: self._step], self._sorted_sample[:, 1:2], self._sorted_sample[:, -2:-1])
        correlations = np.tril(np.nan_to_num(np.atleast_2d(np.corrcoef(sample))), -1)
        return np.asarray(np.sqrt(np.maximum(1 - (correlations**2).max(axis=1, keepdims=True), 0)))

    @cached_property
    def _grid_steps(self) -> Floats:
        """The step of which all of a column's values are multiples, as after a unit conversion; otherwise 0."""
        gaps = np.diff(self._sorted_sample)
        steps = np.where(gaps > 0, gaps, np.inf).min(axis=1, keepdims=True)
        return np.where(_is_multiple(gaps, steps).all(axis=1, keepdims=True) & np.isfinite(steps), steps, 0.0)

    def match(self, runs: Runs) -> Matches:
        """Return the evidence for each hypothesis, in time linear in their number and the rows."""
        row_values, lengths = self.values[:, runs.rows], runs.stops - runs.starts
        sums = _sum_runs(self.zero_filled, runs)
        means = sums / (lengths if self._is_filled is None else _sum_runs(self._is_filled, runs))
        # Few hypotheses are within even the widest tolerance, and only those are examined.
        max_rounding = _MAX_DECIMAL_ROUNDING * np.abs(row_values)
        is_sum = np.abs(row_values - sums) <= np.minimum(max_rounding, 1 + np.sqrt(lengths))
        is_mean = np.abs(row_values - means) <= np.minimum(max_rounding, 1)
        are_means = is_mean.any(axis=0) & (is_mean | np.isnan(row_values)).all(axis=0)
        is_close = (is_sum.any(axis=0) | are_means) & (lengths > 0)
        matches = Matches(np.zeros_like(is_close), np.zeros_like(is_close), np.zeros(len(is_close)))
        close_indexes = np.flatnonzero(is_close)
        for start in range(0, len(close_indexes), _CHUNK_SIZE):
            chunk = close_indexes[start : start + _CHUNK_SIZE]
            evidence = self._evaluate_runs(
                Runs(runs.rows[chunk], runs.starts[chunk], runs.stops[chunk]), sums[:, chunk], means[:, chunk]
            )
            matches.is_match[chunk], matches.is_total[chunk], matches.log_probability[chunk] = evidence
        return matches

    def _evaluate_runs(self, runs: Runs, sums: Floats, means: Floats) -> tuple[Mask, Mask, Floats]:
        """Return `is_match`, `is_total` and `log_probability` for `runs`, as in Matches."""
        row_values, lengths = self.values[:, runs.rows], runs.stops - runs.starts
        units, tie_share = _compute_decimal_units(row_values), self._compute_tie_share(row_values, runs)
        max_rounding = np.abs(row_values) * np.where(units < 1, _MAX_DECIMAL_ROUNDING, _MAX_INTEGER_ROUNDING)

        def estimate_probability(expected: Floats, rounding: Floats, min_deviation: Floats | float = 0.0) -> Floats:
            """Return the probability that each cell matches `expected` by chance, or NaN if it does not match."""
            error = np.abs(row_values - expected)
            is_equal = error <= np.minimum(rounding, max_rounding) + _FLOAT_TOLERANCE * self.row_count * abs(row_values)
            if not is_equal.any():
                return np.full_like(error, np.nan)
            is_on_grid = _is_multiple(row_values - self._sorted_sample[:, :1], self._grid_steps)
            resolution = np.maximum(np.maximum(units, 2 * error), is_on_grid * self._grid_steps)
            deviation = np.maximum(min_deviation, self._typical_change) * self._independence
            return np.where(is_equal, np.fmin(resolution / deviation + tie_share, 1), np.nan)

        # The summed values may have been rounded too, and their rounding errors grow with the root of their number.
        sum_probability = estimate_probability(sums, units * (1 + np.sqrt(lengths)) / 2, np.abs(row_values))
        probability = np.fmin(sum_probability, estimate_probability(means, units / 2))
        weight_evidence = np.where(sum_probability < _MAX_WEIGHT_PROBABILITY, sum_probability, 1).min(axis=1, initial=1)
        for index in np.argsort(weight_evidence)[:_MAX_WEIGHT_COLUMNS]:
            if weight_evidence[index] < 1:
                means = _sum_runs(self.zero_filled * self.zero_filled[index], runs) / sums[index]
                means[:, np.isnan(sum_probability[index])] = np.nan
                probability = np.fmin(probability, estimate_probability(means, units))
        filled_count, match_count = (~np.isnan(row_values)).sum(axis=0), (probability <= 1).sum(axis=0)
        sum_count = (sum_probability < 1).sum(axis=0)
        # Adjacent cases with the same inputs have the same predictions, so a run of one row must match throughout.
        is_partial = (sum_count > 1) & (2 * match_count >= filled_count) & (lengths > 1)
        is_match = (match_count == filled_count) | is_partial
        # Any choice of columns could have been the ones that match.
        log_probability = (
            np.nansum(np.log(probability), axis=0) + (filled_count - match_count) * np.log(len(row_values)) / 2
        )
        is_total = (sum_count > 0) | ((sum_probability <= 1).sum(axis=0) == filled_count)
        return is_match, is_total, np.minimum(log_probability, 0)

    def _compute_tie_share(self, row_values: Floats, runs: Runs) -> Floats:
        """Return the share of other rows that hold the same value, or 1 where a match is no evidence."""
        tie_counts = [
            column_sample.searchsorted(numbers, "right") - column_sample.searchsorted(numbers)
            for column_sample, numbers in zip(self._sorted_sample, row_values, strict=True)
        ]
        adjacent_rows = np.minimum(np.maximum(runs.rows, runs.starts), runs.stops - 1)
        shares = np.maximum(np.array(tie_counts) - 1, 0) / self._sorted_sample.shape[1]
        # A repeated value is the mean of its copies, and a doubled one is nearly the sum of its predecessors.
        is_repeat = (row_values == self.values[:, adjacent_rows]) | (row_values == 2 * self.values[:, adjacent_rows])
        is_repeat &= runs.stops - runs.starts > 1
        return np.where(is_repeat | (row_values == 0), 1.0, shares)


def _sum_runs(values: Floats | Mask, runs: Runs) -> Floats:
    """Return each run's sums, as differences of prefix sums. Rows that are in every run are added up only once."""
    start, stop = int(runs.starts.max(initial=0)), int(runs.stops.min(initial=values.shape[1]))
    merged_count = max(stop - start - 1, 0)
    if merged_count:
        values = np.hstack([values[:, :start], values[:, start:stop].sum(axis=1, keepdims=True), values[:, stop:]])
    prefix_sums = np.cumulative_sum(values, axis=1, dtype=np.float64, include_initial=True)
    return prefix_sums[:, runs.stops - merged_count] - prefix_sums[:, runs.starts]


def _is_multiple(numbers: Floats, steps: Floats) -> Mask:
    return np.asarray(np.abs(numbers / steps - np.rint(numbers / steps)) < _GRID_TOLERANCE)


def _compute_decimal_units(numbers: Floats) -> Floats:
    """Return the unit of each number's last decimal: 0.01 for 3.25, and 1 for a whole number."""
    scaled = numbers[..., None] * 10.0 ** np.arange(_MAX_DECIMALS)
    has_more_decimals = np.abs(scaled - np.rint(scaled)) > _FLOAT_TOLERANCE * np.abs(scaled)
    return np.asarray(0.1 ** has_more_decimals.sum(axis=-1))
