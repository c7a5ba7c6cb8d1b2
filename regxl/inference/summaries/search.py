"""The search for rows that summarize runs of adjacent rows."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from regxl.core.cases import Floats, Indexes, Mask
from regxl.inference.summaries.matching import Matches, RunMatcher, Runs

CASE, AMBIGUOUS, AVERAGE, TOTAL = range(4)
"""A row's verdict, in ascending order of precedence."""

# Two rows add up to the next in any year-to-date or Fibonacci-like series.
MIN_RUN_LENGTH = 3
# Significance levels: the share of clean tables in which a row may be excluded, or be ambiguous, by chance.
_LOG_EXCLUSION_LEVEL = math.log(1e-5)
_LOG_AMBIGUITY_LEVEL = math.log(3e-3)
# The evidence of a second signal, such as a summary label.
_LOG_SIGNAL_PROBABILITY = math.log(3e-5)
# Each end may hold several summaries, such as a total, an average and a count.
MAX_END_ROWS = 3
# The most combinations of length, side and offset that are tried for equal groups.
_MAX_GROUP_LAYOUTS = 60
_MAX_AVERAGE_GROUPS = 100
_MAX_GROUP_LENGTH = 2_000

_END_RUNS = np.array(
    [
        (row, top, bottom)
        for top, bottom in product(range(MAX_END_ROWS + 1), repeat=2)
        for row in range(-bottom, top)
        if top + bottom <= MAX_END_ROWS
    ]
).T


class SummarySearch:
    """One search pass over the rows. `has_signal` masks the rows with a second signal, such as a summary label."""

    def __init__(self, matcher: RunMatcher, has_signal: Mask) -> None:
        self.matcher = matcher
        self.has_signal = has_signal
        self.row_count = matcher.row_count
        self.verdicts = np.zeros(self.row_count, np.uint8)

    def search_ends(self) -> None:
        """Test the first and last rows against all those between."""
        rows, starts, bottom_counts = _END_RUNS[:, self.row_count - _END_RUNS[1] - _END_RUNS[2] > 1]
        runs = Runs(rows % self.row_count, starts, self.row_count - bottom_counts)
        matches = self.matcher.match(runs)
        self._accept_rows(runs, matches, trial_count=2)
        # A total that is out of date in some columns.
        is_stale = matches.is_total & (matches.log_probability < _LOG_AMBIGUITY_LEVEL) & (starts + bottom_counts == 1)
        self._record_verdict(runs.rows[is_stale & (self.row_count > MIN_RUN_LENGTH)], AMBIGUOUS)

    def search_marked_rows(self, masks: Sequence[Mask]) -> None:
        """Test the rows of each of `masks` against the runs between them."""
        for rows in filter(len, map(np.flatnonzero, masks)):
            for runs in self._iterate_runs_between(rows):
                matches = self.matcher.match(runs)
                self._accept_rows(runs, matches, trial_count=2 * len(rows))
                self._accept_groups(runs, matches, log_trial_count=0)

    def search_equal_groups(self) -> None:
        """Test a summary below or above each group of one length. A grand total may precede the first group."""
        offsets, is_above, lengths = np.indices((2, 2, min(self.row_count, _MAX_GROUP_LENGTH))).reshape(3, -1)
        is_in_bounds = (lengths >= MIN_RUN_LENGTH) & (offsets + lengths < self.row_count - 1)
        layouts = np.array([offsets, lengths, is_above])[:, is_in_bounds]
        first_runs = _build_group_runs(*layouts)
        matches = self.matcher.match(first_runs)
        is_average = self._accept_rows(first_runs, matches, trial_count=4 * self.row_count) & ~matches.is_total
        for offset, length, side in layouts.T[is_average][:1]:
            self._search_next_averages(offset + length + 1, side)
        layouts = layouts[:, matches.is_match & (layouts[0] + 2 * layouts[1] + 1 < self.row_count)]
        if not layouts.size:
            return
        # A layout is tried if its second group matches too, or its last.
        offsets, lengths, is_above = layouts
        last_group_starts = self.row_count - (self.row_count - offsets) % (lengths + 1) - lengths - 1
        is_repeated = self.matcher.match(_build_group_runs(offsets + lengths + 1, lengths, is_above)).is_match
        is_repeated |= self.matcher.match(_build_group_runs(last_group_starts, lengths, is_above)).is_match
        layouts = layouts[:, is_repeated]
        for offset, length, side in layouts[:, np.argsort(layouts[1], kind="stable")].T[:_MAX_GROUP_LAYOUTS]:
            runs = _build_group_runs(np.arange(offset, self.row_count - length, length + 1), length, side)
            if self._accept_groups(runs, self.matcher.match(runs), math.log(_MAX_GROUP_LAYOUTS)):
                return

    def _search_next_averages(self, first_row: int, is_above: Indexes) -> None:
        """Test each successive group from `first_row` at every length, since prefix sums cannot locate an average."""
        for _ in range(_MAX_AVERAGE_GROUPS):
            lengths = np.arange(MIN_RUN_LENGTH, min(self.row_count - first_row, _MAX_GROUP_LENGTH))
            runs = _build_group_runs(np.full(len(lengths), first_row), lengths, is_above)
            is_excluded = self._accept_rows(runs, self.matcher.match(runs), trial_count=len(lengths) + 1)
            if not is_excluded.any():
                return
            first_row += lengths[is_excluded.argmax()] + 1

    def search_any_runs(self) -> None:
        """Test each row against the run above it, and the run below it, whose sum is nearest to its value."""
        matcher, rows = self.matcher, np.arange(self.row_count)
        runs = self._find_nearest_runs(rows)
        matches = matcher.match(runs)
        # Signed values can cancel, so a run of any length might have matched.
        has_negatives = self._most_varied_column.min() < 0
        self._accept_rows(runs, matches, self.row_count * (self.row_count if has_negatives else 10))
        # The matching rows may divide the table into groups of unequal length.
        for side, is_match in enumerate(matches.is_match.reshape(2, -1)):
            if np.count_nonzero(is_match) > 1:
                groups = list(self._iterate_runs_between(rows[is_match]))[side]
                lengths = groups.stops - groups.starts
                if 2 * np.count_nonzero(lengths >= MIN_RUN_LENGTH) > len(lengths):
                    log_trial_count = np.log(2 * lengths + 2).sum()
                    self._accept_groups(groups, matcher.match(groups), log_trial_count, flags_unmatched=False)

    def has_matching_run(self, rows: Indexes) -> bool:
        """Return whether any of `rows` matches a run above or below it, significantly or not."""
        return bool(self.matcher.match(self._find_nearest_runs(rows)).is_match.any())

    @cached_property
    def _most_varied_column(self) -> Floats:
        columns = self.matcher.zero_filled
        return columns[np.argmax([len(np.unique(numbers[:_MAX_GROUP_LENGTH])) for numbers in columns])]

    def _find_nearest_runs(self, rows: Indexes) -> Runs:
        """Return for each of `rows` the run above it whose sum is nearest to its value, and then the run below."""
        numbers = self._most_varied_column
        prefix_sums = np.cumulative_sum(numbers, include_initial=True)
        order = np.argsort(prefix_sums, kind="stable")
        midpoints = (prefix_sums[order[1:]] + prefix_sums[order[:-1]]) / 2
        starts = np.minimum(order[midpoints.searchsorted(prefix_sums[rows] - numbers[rows])], rows)
        stops = np.maximum(order[midpoints.searchsorted(prefix_sums[rows + 1] + numbers[rows])], rows + 1)
        return Runs(np.append(rows, rows), np.append(starts, rows + 1), np.append(rows, stops))

    def _iterate_runs_between(self, rows: Indexes) -> Iterator[Runs]:
        yield Runs(rows, np.append(0, rows[:-1] + 1), rows)
        yield Runs(rows, rows + 1, np.append(rows[1:], self.row_count))

    def _accept_rows(self, runs: Runs, matches: Matches, trial_count: int) -> Mask:
        """Record the matches that are significant alone, and return a mask of those that are excluded."""
        has_signal = self.has_signal[runs.rows]
        log_probability = (
            matches.log_probability + math.log(trial_count) + np.where(has_signal, _LOG_SIGNAL_PROBABILITY, 0.0)
        )
        log_probability[(runs.stops - runs.starts < MIN_RUN_LENGTH) & ~has_signal] = 0
        is_excluded = matches.is_match & (log_probability < _LOG_EXCLUSION_LEVEL)
        self._record_verdict(
            runs.rows[matches.is_match & ~has_signal & (log_probability < _LOG_AMBIGUITY_LEVEL)], AMBIGUOUS
        )
        self._record_matches(runs, matches, is_excluded)
        return is_excluded

    def _accept_groups(
        self, runs: Runs, matches: Matches, log_trial_count: float, flags_unmatched: bool = True
    ) -> bool:
        """Record the matches if most rows match and they are significant together. Return whether they are.

        With `flags_unmatched`, the rows that do not match become ambiguous."""
        match_count, group_count = int(matches.is_match.sum()), len(runs.rows)
        if match_count <= 1 or 2 * match_count <= group_count:
            return False
        # A repeating pattern is evidence only once.
        row_sums = self.matcher.zero_filled[:, runs.rows[matches.is_match]].sum(axis=0)
        log_probability = matches.log_probability[matches.is_match][np.unique(row_sums, return_index=True)[1]].sum()
        log_subset_count = math.lgamma(group_count + 1) - math.lgamma(match_count + 1)
        log_subset_count -= math.lgamma(group_count - match_count + 1)
        log_probability += log_trial_count + log_subset_count
        if self.has_signal[runs.rows].all():
            log_probability += _LOG_SIGNAL_PROBABILITY
        if log_probability < _LOG_AMBIGUITY_LEVEL:
            self._record_verdict(runs.rows[matches.is_match | flags_unmatched], AMBIGUOUS)
        if log_probability >= _LOG_EXCLUSION_LEVEL:
            return False
        self._record_matches(runs, matches, matches.is_match)
        return True

    def _record_matches(self, runs: Runs, matches: Matches, is_accepted: Mask) -> None:
        self._record_verdict(runs.rows[is_accepted], AVERAGE)
        self._record_verdict(runs.rows[is_accepted & matches.is_total], TOTAL)

    def _record_verdict(self, rows: Indexes, verdict: int) -> None:
        self.verdicts[rows] = np.maximum(self.verdicts[rows], verdict)


def _build_group_runs(first_rows: Indexes, lengths: Indexes, is_above: Indexes) -> Runs:
    """Return the hypotheses for groups that begin at `first_rows`, each with `lengths` cases and a summary."""
    return Runs(
        np.where(is_above, first_rows, first_rows + lengths), first_rows + is_above, first_rows + is_above + lengths
    )
