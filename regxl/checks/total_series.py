"""The check for series that are totals of other series in the same table."""

from dataclasses import dataclass
from functools import reduce
from operator import mul

import numpy as np

from regxl.cells.keys import Codes, encode_keys
from regxl.cells.labels import format_cell_label
from regxl.cells.text import format_list
from regxl.checks.context import CheckContext
from regxl.checks.formatting import format_subset_scores
from regxl.checks.hierarchy import UNKNOWN_LEVEL, find_levels
from regxl.checks.result import Check, CheckResult, Severity
from regxl.core.cases import Floats, Indexes, Mask
from regxl.options import Role

_MIN_SERIES = 3
_MAX_PERIODS = 64
"""A sum that holds in this many periods needs no more evidence."""
_MAX_CELLS_PER_ROW = 8
"""Keeps the matrix of series by periods linear in the rows where the series share few periods."""


@dataclass(frozen=True)
class _Hierarchy:
    columns: list[int]
    """The key columns that name a series."""
    row_levels: Indexes
    total_names: list[str]
    """The names of the totals, from the highest level down."""


def check_total_series(context: CheckContext) -> CheckResult | None:
    """Return a result if the observed values of a series are the sum of those of other series."""
    if hierarchy := _find_hierarchy(context):
        return _build_result(context, hierarchy)
    unfiltered = context.unfiltered
    hierarchy = _find_hierarchy(unfiltered) if unfiltered else None
    if unfiltered and hierarchy and np.array_equal(unfiltered.rows[hierarchy.row_levels == 0], context.rows):
        message = f"Only the lowest level of the hierarchy is scored. {_format_scores(unfiltered, hierarchy)}"
        return CheckResult(Check.TOTAL_SERIES, Severity.INFO, message.strip())
    return None


def _build_result(context: CheckContext, hierarchy: _Hierarchy) -> CheckResult:
    is_total, names = hierarchy.row_levels > 0, hierarchy.total_names
    cell = context.get_first_cell(hierarchy.columns[0], is_total)
    subject = (
        f"{names[0]} ({cell}) is the total" if len(names) == 1 else f"{format_list(names)} (from {cell}) are totals"
    )
    cause = f"{subject} of other series. Pooling the levels counts each value more than once, and the totals dominate."
    if (hierarchy.row_levels == UNKNOWN_LEVEL).any():
        message = f"{cause} Other series are subtotals, which the values do not identify. Keep only one level's rows."
        return CheckResult(Check.TOTAL_SERIES, Severity.CONFIRM, message, cell=cell)
    message = f"{cause} Score only the lowest level. {_format_scores(context, hierarchy)}"
    conditions = _build_conditions(context, hierarchy.columns, is_total)
    remedy = {"only": conditions} if conditions else {}
    return CheckResult(Check.TOTAL_SERIES, Severity.CONFIRM, message.strip(), remedy, cell)


def _format_scores(context: CheckContext, hierarchy: _Hierarchy) -> str:
    levels = np.flatnonzero(np.bincount(hierarchy.row_levels))[::-1]
    names = ["the top level", *(f"level {number}" for number in range(2, len(levels))), "the lowest level"]
    subsets = {name: hierarchy.row_levels == level for name, level in zip(names, levels, strict=True)}
    return format_subset_scores(context.dataset, subsets)


def _find_hierarchy(context: CheckContext) -> _Hierarchy | None:
    time_columns = context.get_columns(Role.TIME)
    role_columns = (context.get_columns(role) for role in (Role.CLUSTER, Role.KEY, Role.GROUP))
    candidates = ([column for column in columns if column not in time_columns] for columns in role_columns)
    columns = sorted(next(filter(None, candidates), []), key=context.table.headings.__getitem__)
    period_columns = [column for column in context.get_columns(Role.TIME, Role.KEY) if column not in columns]
    if context.observed_column is None or not columns or not period_columns:
        return None
    series = _encode_keys(context, columns)
    # Identifiers of single cases, such as policy numbers, are not series.
    if series.count < _MIN_SERIES or series.count == len(series):
        return None
    values = _build_matrix(context.get_numbers(context.observed_column), series, _encode_keys(context, period_columns))
    cells = [context.table.columns[column].take(context.rows[series.first_rows]).verbatim for column in columns]
    names = [[format_cell_label(column, index) for column in cells] for index in range(series.count)]
    # Sorting by name makes the searches independent of the row order.
    order = sorted(range(series.count), key=names.__getitem__)
    levels = np.empty(series.count, np.intp)
    levels[order] = find_levels(values[order], [names[index] for index in order])
    if not levels.any():
        return None
    totals = sorted((index for index in order if levels[index] > 0), key=lambda index: -levels[index])
    return _Hierarchy(columns, levels[series.codes], [" / ".join(names[index]) for index in totals])


def _encode_keys(context: CheckContext, columns: list[int]) -> Codes:
    """Return consecutive codes for the combinations of `columns` in the scored rows."""
    rows = context.dataset.validation.get_case_rows()
    return reduce(
        mul, (encode_keys(context.table.columns[column].verbatim.take(rows)) for column in columns)
    ).renumber_by_appearance()


def _build_matrix(observed: Floats, series: Codes, periods: Codes) -> Floats:
    """Return `observed` as series by periods, for the periods with the most rows. NaN marks a missing case."""
    period_count = min(periods.count, _MAX_PERIODS, _MAX_CELLS_PER_ROW * len(observed) // series.count)
    # The volume breaks ties whatever the row order, and prefers the periods that hold the most evidence.
    volumes = np.bincount(periods.codes, np.abs(observed))
    ranks = np.argsort(np.lexsort((-volumes, -periods.sizes)))[periods.codes]
    is_selected = ranks < period_count
    cells = series.codes[is_selected] * period_count + ranks[is_selected]
    sums = np.bincount(cells, observed[is_selected], series.count * period_count)
    return np.where(np.bincount(cells, minlength=len(sums)) > 0, sums, np.nan).reshape(series.count, period_count)


def _build_conditions(context: CheckContext, series_columns: list[int], is_total: Mask) -> tuple[str, ...]:
    """Return values of `only` that exclude exactly the rows of `is_total`; none if labels cannot express that."""
    table = context.table
    text_factors = [
        column for column in context.dataset.column_schema.factor_columns if table.columns[column].codes is not None
    ]
    options = []
    for column in dict.fromkeys([*series_columns, *text_factors]):
        codes = _encode_keys(context, [column])
        is_total_label = np.bincount(codes.codes[~is_total], minlength=codes.count) == 0
        row_count = int(codes.sizes[is_total_label].sum())
        options.append(((-row_count, int(is_total_label.sum()), table.headings[column]), column, codes, is_total_label))
    conditions: list[str] = []
    is_remaining = is_total.copy()
    # The column that excludes the most rows with the fewest labels comes first.
    for _, column, codes, is_total_label in sorted(options, key=lambda option: option[0]):
        is_excluded = is_remaining & is_total_label[codes.codes]
        rows = context.rows[codes.first_rows[np.unique(codes.codes[is_excluded])]]
        conditions += sorted(
            f"{table.get_column_name(column)}!={format_cell_label(table.columns[column], int(row))}" for row in rows
        )
        is_remaining &= ~is_excluded
    return () if is_remaining.any() else tuple(conditions)
