"""Operations that keep a table's columns and exclude, filter, stack or sum its rows."""

import operator
from dataclasses import replace

import numpy as np

from regxl.cells.area import Column
from regxl.cells.dates import compute_period_dates
from regxl.cells.labels import read_labels, validate_labels
from regxl.cells.locators import SubsetLocator
from regxl.cells.period_order import are_in_calendar_order
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table, normalize_header
from regxl.cells.text import format_list
from regxl.cells.values import CellKind, build_cell_error, read_columns
from regxl.core.cases import Mask
from regxl.dataset.operations.builder import TableBuilder, check_table_size, collect_remarks
from regxl.errors import InputError
from regxl.schema import SOURCE_HEADING, Condition, Exclude, Filter, Stack, Sum

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NEGATIONS = {"=": "is not", "!=": "is", "<": "is not below", "<=": "is above", ">": "is not above", ">=": "is below"}
_MAX_LABELS_LISTED = 12
_MAX_LABELS_COUNTED = 1000


def exclude_rows(exclude: Exclude, table: Table) -> Table:
    result = table.copy_with_remarks(exclude.remarks)
    for reason, rows in exclude.rows_by_reason.items():
        result.exclude_rows(reason, rows)
    return result


def filter_rows(row_filter: Filter, table: Table) -> Table:
    """Return `table` without the rows that fail a condition. Raise InputError if no row remains."""
    rows = RowSet(table, np.arange(len(table)))
    result = table.copy()
    is_observed = rows.match_label(*row_filter.observed_label) if row_filter.observed_label else False
    for condition in row_filter.conditions:
        is_blank = validate_labels(table.columns[condition.column]).all_kinds > 0
        name = table.headings[condition.column] or table.describe_column(condition.column)
        try:
            is_kept = _match_condition(rows, condition) | (is_observed & is_blank)
        except InputError as error:
            raise InputError(f'only="{name}{condition.operator}{" or ".join(condition.values)}": {error}') from None
        values = " or ".join(value or "blank" for value in condition.values)
        result.exclude_rows(f"{name} {_NEGATIONS[condition.operator]} {values}", np.flatnonzero(~is_kept))
    if not result.build_case_mask().any():
        columns = table.describe_columns([condition.column for condition in row_filter.conditions])
        raise InputError(f"No row meets all the conditions of the option only, on {columns}. Remove or widen one.")
    return result


def _match_condition(rows: RowSet, condition: Condition) -> Mask:
    if condition.operator in _COMPARISONS:
        ranks, threshold = _rank_values(rows, condition.column, condition.values[0])
        return np.asarray(_COMPARISONS[condition.operator](ranks, threshold))
    is_equal = np.logical_or.reduce([_match_value(rows, condition.column, value) for value in condition.values])
    return np.asarray(is_equal if condition.operator == "=" else ~is_equal)


def _match_value(rows: RowSet, index: int, value: str) -> Mask:
    """Return a mask of the rows whose label is `value`, or if there are none, whose number is: 1 then matches 1.0.

    Raise InputError if no row matches."""
    is_equal = rows.match_label(index, value)
    if not is_equal.any():
        is_equal = rows.get_column(index).numbers == _parse_number(value)
    if not is_equal.any():
        labels = format_list(RowSet(rows.table).list_labels(index, _MAX_LABELS_COUNTED), _MAX_LABELS_LISTED)
        raise InputError(f'No row has "{value}" in {rows.table.describe_column(index)}, which holds {labels}.')
    return is_equal


def _parse_number(text: str) -> float:
    """Return `text` as a number, or NaN if it is not numeric."""
    return float(read_columns([Column.from_cells([text])])[0][0].numbers[0])


def _rank_values(rows: RowSet, index: int, value: str) -> tuple[np.ndarray, float]:
    """Return the cells of column `index` and `value` as comparable numbers, with NaN for a blank.

    Raise InputError if they have no common order."""
    column = rows.get_column(index)
    numbers = read_columns([column])[0][0].numbers
    threshold = _parse_number(value)
    if not (column.has_dates or np.isnan(threshold) or np.isnan(numbers).all()):
        return numbers, threshold
    labelled_rows = rows.select((validate_labels(column).all_kinds == 0) & rows.table.build_case_mask())
    labels = read_labels(labelled_rows.get_column(index))
    dates = compute_period_dates([*labels.names, value])
    ranks = np.full(len(rows), np.nan)
    if dates is not None:
        ranks[labelled_rows.rows] = dates[:-1][labels.codes]
        return ranks, float(dates[-1])
    is_equal = labelled_rows.match_label(index, value)
    if not (is_equal.any() and are_in_calendar_order(labels.names)):
        raise InputError(
            f'"{value}" cannot be compared with {rows.table.describe_column(index)}, which holds '
            f"{format_list(labelled_rows.list_labels(index), _MAX_LABELS_LISTED)}. Both must be numbers, dates such as "
            "2024-03-31, or periods whose rows are sorted by time."
        )
    # Labels that do not show their own order, such as months without a year, are in order of appearance.
    ranks[labelled_rows.rows] = labels.codes
    return ranks, float(labels.codes[is_equal][0])


def stack_tables(stack: Stack, *tables: Table) -> Table:
    """Return the rows of all `tables`, whose columns are matched by heading and ordered as in the first table."""
    headings = tables[0].headings
    check_table_size(sum(map(len, tables)), len(headings) + 1)
    ranks = np.argsort(_argsort_headings(tables[0]))
    aligned_tables = []
    for table, title in zip(tables, stack.titles, strict=True):
        order = _argsort_headings(table)[ranks].tolist()
        title_column = Column.from_cells([title]).take(np.zeros(len(table), np.intp))
        columns = [table.columns[index] for index in order]
        locators = [table.locators[index] for index in order]
        aligned_tables.append(replace(table, columns=[*columns, title_column], locators=[*locators, locators[0]]))
    source_heading = normalize_header(SOURCE_HEADING)
    headings = [f"{heading} (1)" if normalize_header(heading) == source_heading else heading for heading in headings]
    result = Table.concatenate(aligned_tables, [*headings, SOURCE_HEADING])
    result.remarks = [remark for table in tables for remark in table.remarks]
    result.remarks.append(f"These have the same columns, and are read as one table: {format_list(stack.titles)}.")
    return result


def _argsort_headings(table: Table) -> np.ndarray:
    return np.argsort(list(map(normalize_header, table.headings)), kind="stable")


def sum_rows(summation: Sum, table: Table) -> Table:
    """Return one row for each key. A sum with a missing term is missing, unless `summation.missing_is_zero`."""
    rows = RowSet(table)
    groups = rows.combine_codes(summation.key_columns).renumber_by_appearance()
    first_rows = rows.rows[groups.first_rows]
    keys = format_list([table.headings[index] for index in summation.key_columns])
    remark = f"{len(rows):,} rows of {summation.title} are summed to {groups.count:,}, by {keys}."
    builder = TableBuilder([*collect_remarks(table), remark])
    for index in summation.key_columns:
        builder.copy_column(table.headings[index], table, index, first_rows)
    all_values = read_columns(map(rows.get_column, summation.value_columns))[0]
    for index, values in zip(summation.value_columns, all_values, strict=True):
        invalid_positions = np.flatnonzero(values.all_kinds > CellKind.MISSING)
        if len(invalid_positions):
            position = int(invalid_positions[0])
            cell = rows.get_column(index).get_cell(position)
            raise build_cell_error(rows.get_address(index, position), values.get_kind(position), cell)
        numbers = np.nan_to_num(values.numbers) if summation.missing_is_zero else values.numbers
        sums = np.bincount(groups.codes, numbers, groups.count)
        has_code = np.isin(numbers, summation.missing_values)
        sums[groups.codes[has_code]] = numbers[has_code]
        builder.add_column(table.headings[index], Column(sums), SubsetLocator(table.locators[index], first_rows))
    builder.table.pivot_labels = dict(table.pivot_labels)
    return builder.table
