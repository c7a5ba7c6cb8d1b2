"""Detection of a table's summary rows from its formulas, its arithmetic and its keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from regxl.cells.area import Column
from regxl.cells.keys import encode_keys
from regxl.cells.summary_labels import LabelKind, classify_label
from regxl.cells.table import Table
from regxl.cells.values import read_columns
from regxl.core.cases import Floats, Indexes, Mask
from regxl.inference.summaries.declared import find_declared_rows
from regxl.inference.summaries.keys import RowKeys, is_period_heading
from regxl.inference.summaries.matching import RunMatcher
from regxl.inference.summaries.search import AMBIGUOUS, AVERAGE, MAX_END_ROWS, MIN_RUN_LENGTH, TOTAL, SummarySearch

Verdicts = NDArray[np.uint8]

_SAMPLE_SIZE = 100
_MAX_NUMERIC_COLUMNS = 24
# Each pass removes one level of nested subtotals.
_MAX_PASSES = 6
# A longer table is searched fully only if this many leading rows hold a summary, or a dominant row adds up.
_PROBE_ROW_COUNT = 2_000
_MAX_CACHED_SEARCHES = 32
# A dominant row is this many times the mean magnitude.
_MIN_DOMINANT_RATIO = 100
# A stale total exceeds every case by this factor, which the last term of a doubling series does not.
_MIN_TOTAL_RATIO = 2.1
# A stale total's log deviation from the sum may be this share of its log excess over _MIN_TOTAL_RATIO.
_MAX_STALENESS = 0.25
# The log deviation that is allowed if other summary rows are adjacent.
_MAX_ROUNDING = 0.002
# A labelled row is too large for a case if it exceeds the adjacent rows by this factor.
_MIN_SUBTOTAL_RATIO = 1.5


@dataclass(frozen=True, slots=True)
class SummaryRows:
    """Sorted row indexes of a table."""

    totals: Indexes
    averages: Indexes
    """Averages and other statistics."""
    ambiguous: Indexes
    """Rows with one weak signal, which the user must confirm as summaries or as cases."""
    declared: Indexes
    """Those of `totals` and `averages` that the workbook declares."""


def find_summary_rows(table: Table, series_column: int | None = None) -> SummaryRows:
    """Return the summary rows of `table`, other than those in `table.excluded_rows`.

    `series_column` holds labels such as Actual and Forecast. A row then summarizes only rows with its own label.
    """
    is_candidate = table.build_case_mask()
    sample = np.flatnonzero(is_candidate)
    sample = sample[:: len(sample) // _SAMPLE_SIZE | 1]
    measures = [
        index
        for index, column in enumerate(table.columns)
        if index != series_column and index not in table.constants and _is_measure(column.take(sample))
    ]
    measures = [index for index in measures if not is_period_heading(table.headings[index])] or measures
    verdicts = np.zeros(len(table), np.uint8)
    declared_rows = {
        row: is_total for row, is_total in find_declared_rows(table, measures).items() if is_candidate[row]
    }
    if not any(table.columns[index].is_all_numeric for index in measures):
        is_candidate &= np.any([~np.isnan(_read_numbers(table.columns[index])) for index in measures], axis=0)
    # Where every row is a summary, the summaries are the cases.
    if len(declared_rows) >= np.count_nonzero(is_candidate):
        declared_rows = {}
    for row, is_total in declared_rows.items():
        verdicts[row] = TOTAL if is_total else AVERAGE
        is_candidate[row] = False
    rows = np.flatnonzero(is_candidate)
    if series_column is None:
        verdicts[is_candidate] = _classify_rows(table, rows, measures)
    else:
        verdicts[rows] = _classify_rows_by_series(table, rows, measures, series_column)
    totals, averages, ambiguous = (np.flatnonzero(verdicts == verdict) for verdict in (TOTAL, AVERAGE, AMBIGUOUS))
    return SummaryRows(totals, averages, ambiguous, np.array(sorted(declared_rows), np.intp))


@np.errstate(all="ignore")
def find_summary_columns(table: Table, columns: Sequence[int]) -> list[int]:
    """Return those of `columns`, the periods of a wide table, that sum or average adjacent ones."""
    rows = np.flatnonzero(table.build_case_mask())[: _SAMPLE_SIZE * _MAX_NUMERIC_COLUMNS]
    values = np.array([_read_numbers(table.columns[index].take(rows)) for index in columns]).T
    if not values.size:
        return []
    # The largest rows are the least likely to add up by chance.
    values = values[np.argsort(-np.nansum(np.abs(values), axis=1), kind="stable")[:_MAX_NUMERIC_COLUMNS]]
    headings = Column.from_cells([table.headings[index] for index in columns])
    verdicts = _run_search_passes(values, RowKeys([headings], [""], []))
    return [index for index, verdict in zip(columns, verdicts, strict=True) if verdict > AMBIGUOUS]


def _is_measure(sample: Column) -> bool:
    number_count = np.count_nonzero(~np.isnan(_read_numbers(sample)))
    return bool(not sample.has_dates and number_count and 2 * number_count >= np.count_nonzero(sample.is_filled))


def _read_numbers(column: Column) -> Floats:
    return column.numbers if column.codes is None else read_columns([column])[0][0].numbers


def _classify_rows_by_series(table: Table, rows: Indexes, measures: list[int], series_column: int) -> Verdicts:
    """Return the verdict of each of `rows`, comparing it only with rows that have its label in `series_column`."""
    labels = table.columns[series_column].take(rows)
    codes = encode_keys(labels).codes
    if 2 * np.count_nonzero(codes) < len(codes):
        # A label that is written once applies to the block below it.
        codes = codes[np.maximum.accumulate(np.where(codes > 0, np.arange(len(codes)), 0))]
    # Rows that belong to no series keep their verdicts in the whole table.
    verdicts = _classify_rows(table, rows, measures)
    order = np.argsort(codes, kind="stable")
    rows_by_series = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(rows) else []
    for series_rows in rows_by_series:
        label_kind = classify_label(str(labels.get_cell(series_rows[0])))
        is_single_total = len(series_rows) == 1 and label_kind == LabelKind.QUALIFIED
        if codes[series_rows[0]] and label_kind != LabelKind.TOTAL and not is_single_total:
            verdicts[series_rows] = _classify_rows(table, rows[series_rows], measures, series_column)
    return verdicts


@np.errstate(all="ignore")
def _classify_rows(table: Table, rows: Indexes, measures: list[int], ignored_column: int | None = None) -> Verdicts:
    if len(rows) < MIN_RUN_LENGTH:
        return np.zeros(len(rows), np.uint8)
    selection = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
    columns = {index: column.take(selection) for index, column in enumerate(table.columns) if index != ignored_column}
    values = np.array([_read_numbers(columns[index]) for index in measures[:_MAX_NUMERIC_COLUMNS]])
    key_indexes = [
        position for position, index in enumerate(columns) if index not in measures and index not in table.constants
    ]
    keys = RowKeys(list(columns.values()), [table.headings[index] for index in columns], key_indexes)
    verdicts = _run_search_passes(values, keys)
    _apply_weak_signals(values, keys, verdicts)
    return verdicts


def _run_search_passes(values: Floats, keys: RowKeys) -> Verdicts:
    """Return each row's verdict from arithmetic. Each pass searches the rows that earlier passes did not exclude."""
    verdicts = np.zeros(values.shape[1], np.uint8)
    rows = np.arange(values.shape[1])
    has_signal = (keys.label_kinds > 0) | keys.is_missing_key
    minority_masks = keys.minority_masks
    for _ in range(_MAX_PASSES):
        if len(rows) < MIN_RUN_LENGTH:
            break
        has_signal = has_signal | _is_near_sum(values)
        new_verdicts = _run_search_pass(values, has_signal, minority_masks)
        flagged_rows = np.flatnonzero(new_verdicts > 0)
        if len(flagged_rows):
            flagged_rows = flagged_rows[~keys.has_complete_key(rows[flagged_rows])]
        verdicts[rows[flagged_rows]] = new_verdicts[flagged_rows]
        if not (new_verdicts[flagged_rows] > AMBIGUOUS).any():
            break
        is_remaining = verdicts[rows] <= AMBIGUOUS
        rows, values, has_signal = rows[is_remaining], values[:, is_remaining], has_signal[is_remaining]
        minority_masks = [mask[is_remaining] for mask in minority_masks]
    return verdicts


def _run_search_pass(values: Floats, has_signal: Mask, minority_masks: list[Mask]) -> Verdicts:
    """Return the verdicts of one pass, which the caller must not modify."""
    row_count = values.shape[1]
    if row_count <= _PROBE_ROW_COUNT and not any(mask.any() for mask in minority_masks):
        return _run_cached_search(values.tobytes(), has_signal[:row_count].tobytes())
    return _run_search(values, has_signal, minority_masks)


@lru_cache(maxsize=_MAX_CACHED_SEARCHES)
def _run_cached_search(value_bytes: bytes, signal_bytes: bytes) -> Verdicts:
    """Return the verdicts of a short table. Formulas on the same ranges would otherwise each repeat this search.

    The cache key is the whole input, so a result cannot be stale."""
    has_signal = np.frombuffer(signal_bytes, np.bool_)
    return _run_search(np.frombuffer(value_bytes).reshape(-1, len(has_signal)), has_signal, [])


def _run_search(values: Floats, has_signal: Mask, minority_masks: list[Mask]) -> Verdicts:
    search = SummarySearch(RunMatcher(values), has_signal)
    search.search_ends()
    search.search_marked_rows(minority_masks)
    if (search.verdicts > AMBIGUOUS).any():
        return search.verdicts
    if (
        search.row_count <= _PROBE_ROW_COUNT
        or _has_dominant_total(search)
        or _run_search_pass(values[:, :_PROBE_ROW_COUNT], has_signal, []).any()
    ):
        search.search_equal_groups()
        search.search_any_runs()
    return search.verdicts


def _has_dominant_total(search: SummarySearch) -> bool:
    """Return whether every column has a dominant row, and one of those matches a run of adjacent rows.

    A heavy tail also has dominant rows, and searching all of a million rows takes seconds."""
    is_dominant = np.zeros(search.row_count, np.bool_)
    for numbers in search.matcher.zero_filled:
        threshold = _MIN_DOMINANT_RATIO * np.abs(numbers).mean()
        if not numbers.max() > threshold:
            return False
        is_dominant |= numbers > threshold
    return search.has_matching_run(np.flatnonzero(is_dominant))


def _is_near_sum(values: Floats) -> Mask:
    """Return a mask of an end row that is near the sum of the rest and far above each, with the end rows before it."""
    is_near = np.zeros(values.shape[1], np.bool_)
    for oriented_values, mask in ((values, is_near), (values[:, ::-1], is_near[::-1])):
        row = np.nansum(np.abs(oriented_values[:, :MAX_END_ROWS]), axis=0).argmax()
        row_values, other_values = oriented_values[:, row], oriented_values[:, row + 1 :]
        # The nearest rows rule most tables out without a pass over them.
        largest_nearby = np.fmax.reduce(np.abs(other_values[:, :_SAMPLE_SIZE]), axis=1, initial=0)
        if other_values.shape[1] > MIN_RUN_LENGTH and (np.abs(row_values) > _MIN_TOTAL_RATIO * largest_nearby).any():
            excess = np.log(np.abs(row_values) / np.fmax.reduce(np.abs(other_values), axis=1) / _MIN_TOTAL_RATIO)
            # Beside other end rows, such as an average, a total must be nearly exact.
            for first_case in range(row + 1, MAX_END_ROWS + 1):
                tolerance = np.minimum(_MAX_STALENESS * excess, np.inf if first_case == 1 else _MAX_ROUNDING)
                staleness = np.abs(np.log(row_values / np.nansum(oriented_values[:, first_case:], axis=1)))
                mask[:first_case] |= _is_true_in_majority(staleness < tolerance, row_values) & ~mask[row]
    return is_near


def _apply_weak_signals(values: Floats, keys: RowKeys, verdicts: Verdicts) -> None:
    """Update `verdicts` for rows that match no sum or mean. One signal makes a row ambiguous, and two exclude it."""
    is_remaining = verdicts <= AMBIGUOUS
    is_near_sum = _is_near_sum(values)
    if not is_remaining.all() and is_remaining.any():
        is_near_sum[is_remaining] |= _is_near_sum(values[:, is_remaining])
    has_signal = (keys.label_kinds > 0) | keys.is_missing_key
    rows = np.flatnonzero(is_remaining & (has_signal | is_near_sum))
    cases = np.flatnonzero(is_remaining & ~has_signal)
    if not len(rows) or not len(cases):
        return
    kinds, is_missing_key = keys.label_kinds[rows], keys.is_missing_key[rows]
    is_at_end = (rows < cases[0]) | (rows > cases[-1])
    adjacent_cases = cases[np.clip(cases.searchsorted(rows) + np.arange(-2, 2)[:, None], 0, len(cases) - 1)]
    limits = _MIN_SUBTOTAL_RATIO * np.fmax.reduce(np.abs(values[:, adjacent_cases]), axis=1)
    is_large = _is_true_in_majority(np.abs(values[:, rows]) > limits, values[:, rows])
    # Among many rows with a missing key, some are large by chance.
    is_large &= (kinds > 0) | (2 * np.count_nonzero(is_large) > len(rows))
    is_at_end &= (kinds > LabelKind.QUALIFIED) | (is_missing_key & (is_at_end | is_large | (kinds > 0)).all())
    is_ambiguous = is_at_end | is_large | (kinds == LabelKind.TOTAL) | is_near_sum[rows]
    verdicts[rows[is_ambiguous & ~keys.has_complete_key(rows)]] = AMBIGUOUS
    # A name such as Total Recall may lack a key by chance, so most rows with such labels must.
    is_excluded = (kinds > 0) & is_missing_key & (2 * is_missing_key[kinds > 0].sum() > np.count_nonzero(kinds))
    verdicts[rows[is_excluded]] = np.where(kinds[is_excluded] == LabelKind.STATISTIC, AVERAGE, TOTAL)


def _is_true_in_majority(condition: Mask, row_values: Floats) -> Mask:
    return np.asarray(2 * condition.sum(axis=0) > (~np.isnan(row_values)).sum(axis=0))
