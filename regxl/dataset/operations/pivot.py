"""Pivots a long table into a side-by-side one."""

import re
from dataclasses import dataclass

import numpy as np

from regxl.cells.keys import Codes
from regxl.cells.locators import SubsetLocator
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table, normalize_header
from regxl.cells.text import format_count, format_list
from regxl.cells.values import format_cell, read_columns
from regxl.core.cases import Floats, Indexes
from regxl.dataset.missing import find_missing_cells
from regxl.dataset.operations.builder import TableBuilder, check_table_size, collect_remarks
from regxl.dataset.operations.duplicates import describe_repeated_key, encode_values, find_conflicts
from regxl.dataset.quantiles import UNNAMED_MODEL, check_level_count, format_level
from regxl.errors import InputError
from regxl.limits import check_model_count
from regxl.schema import Pivot

_NUMBER_PATTERN = re.compile(r"-?[\d.]+(e-?\d+)?")


@dataclass(frozen=True)
class _PivotLabels:
    """A code for each model, or for each model and quantile level."""

    codes: Codes
    models: list[str]
    headings: list[str]


def pivot_table(pivot: Pivot, table: Table) -> Table:
    """Return the columns that have one value for each case, then a column for each label and column of values."""
    rows = select_value_rows(RowSet(table), list(pivot.value_columns))
    if not len(rows):
        raise InputError(
            f"{table.describe_columns(pivot.value_columns)} holds no numbers. Select the columns of predictions."
        )
    labels = _read_labels(rows, pivot)
    observed_code = _find_observed_label(labels, pivot)
    grid = _match_rows(rows, pivot, labels, observed_code)
    builder = TableBuilder(collect_remarks(table))
    pivoted_columns, dropped_columns = _copy_case_columns(builder, rows, pivot, labels, grid, observed_code)
    first_rows = rows.rows[_find_first_positions(grid, observed_code if pivot.forecast_key_columns else None)]
    case_locator = SubsetLocator(table.locators[[*pivot.key_columns, *pivoted_columns][0]], first_rows)
    for code in sorted(range(len(grid)), key=lambda code: code != observed_code):
        is_observed = code == observed_code
        label_rows = np.where(grid[code] < 0, -1, rows.rows[grid[code]])
        indexes = pivoted_columns[:1] if is_observed else _list_filled_columns(table, pivoted_columns, label_rows)
        for index in indexes:
            suffix = pivot.value_columns[index] if len(pivoted_columns) > 1 and not is_observed else ""
            heading = f"{labels.headings[code]} {suffix}".strip()
            heading = builder.copy_column(heading, table, index, label_rows, case_locator)
            builder.table.pivot_labels[heading] = labels.models[code]
    builder.table.remarks += _describe_pivot(rows, pivot, labels, len(builder.table), dropped_columns)
    return builder.table


def _list_filled_columns(table: Table, indexes: list[int], rows: Indexes) -> list[int]:
    """Return those of `indexes` that have a value in `rows`: not every model has bounds."""
    if len(indexes) == 1:
        return indexes
    return [index for index in indexes if not find_missing_cells(table.columns[index].take(rows[rows >= 0])).all()]


def select_value_rows(rows: RowSet, value_columns: list[int]) -> RowSet:
    """Return the rows that hold a value. The others hold an observed value alone, or nothing."""
    return rows.select(~np.logical_and.reduce([find_missing_cells(rows.get_column(index)) for index in value_columns]))


def _read_levels(rows: RowSet, index: int) -> Floats:
    """Return each row's quantile level as a fraction, or NaN for a point forecast. Raise InputError if out of range."""
    levels = read_columns([rows.get_column(index)])[0][0].numbers
    if np.fmin.reduce(levels, initial=np.inf) >= 1:
        levels = levels / 100
    is_invalid = (levels <= 0) | (levels >= 1) | np.isnan(levels).all()
    if is_invalid.any():
        address = rows.get_address(index, int(is_invalid.argmax()))
        raise InputError(
            f"{address} is not a quantile level, which lies between 0 and 1, or 1% and 99%. "
            'Correct it, or set quantile_column="none".'
        )
    return levels.round(9)


def _read_labels(rows: RowSet, pivot: Pivot) -> _PivotLabels:
    """Return each row's model, or its model and quantile level. Raise InputError for a blank model name."""
    model_codes = rows.combine_codes(pivot.model_columns)
    check_model_count(model_codes.level_count)
    if len(pivot.model_columns) == 1 and model_codes.first_rows[0] >= 0:
        address = rows.get_address(pivot.model_columns[0], int(model_codes.first_rows[0]))
        raise InputError(f"{address} is blank, so its row belongs to no model. Enter a model name, or delete the row.")
    model_codes = model_codes.renumber_by_appearance()
    names = [_format_model_name(rows, pivot, position) for position in model_codes.first_rows.tolist()]
    if pivot.level_column is None:
        return _PivotLabels(model_codes, names, names)
    levels = _read_levels(rows, pivot.level_column)
    level_codes = Codes.from_numbers(levels)
    check_level_count(level_codes.level_count)
    codes = model_codes * level_codes
    codes = Codes((np.cumsum(codes.sizes > 0) - 1)[codes.codes], codes.level_count)
    label_models = [names[model] for model in model_codes.codes[codes.first_rows].tolist()]
    model_levels = zip(label_models, levels[codes.first_rows].tolist(), strict=True)
    headings = [name if np.isnan(level) else f"{name} {format_level(level)}" for name, level in model_levels]
    return _PivotLabels(codes, label_models, headings)


def _format_model_name(rows: RowSet, pivot: Pivot, position: int) -> str:
    """Return the model name of the row at `position`. A number follows its heading: `alpha=0.1 lambda=0.01`."""
    labels = [(rows.table.headings[index], rows.get_label(index, position)) for index in pivot.model_columns]
    parts = [f"{heading}={label}" if _NUMBER_PATTERN.fullmatch(label) else label for heading, label in labels]
    return " ".join(filter(None, parts)) or UNNAMED_MODEL


def _find_observed_label(labels: _PivotLabels, pivot: Pivot) -> int | None:
    """Return the code of `pivot.observed_label`, or None if no row has that label."""
    headings = list(map(normalize_header, labels.headings))
    observed_heading = normalize_header(pivot.observed_label)
    return headings.index(observed_heading) if observed_heading and observed_heading in headings else None


def _match_rows(rows: RowSet, pivot: Pivot, labels: _PivotLabels, observed_code: int | None) -> Indexes:
    """Return, by label and case, the position of its row, or −1. Cases are in order of first appearance.

    Raise InputError if the keys are duplicated, or rows that are matched by position differ in number."""
    case_codes = rows.combine_codes(pivot.key_columns)
    if pivot.matches_by_position:
        case_codes = case_codes * (case_codes * labels.codes).compute_occurrence_indexes()
        if len(set(labels.codes.sizes.tolist())) > 1:
            sizes = [f"{name} has {size:,}" for name, size in zip(labels.headings, labels.codes.sizes, strict=True)]
            raise InputError(
                f"No key identifies the cases, and the numbers of rows differ: {format_list(sizes)}. "
                "Name the columns that identify a case with the option key."
            )
    case_codes = case_codes.renumber_by_appearance()
    check_table_size(case_codes.count, labels.codes.count * len(pivot.value_columns))
    grid = np.full((labels.codes.count, case_codes.count), -1, np.intp)
    grid[labels.codes.codes, case_codes.codes] = np.arange(len(rows))
    if np.count_nonzero(grid >= 0) < len(rows):
        message = describe_repeated_key(rows, case_codes * labels.codes, pivot.key_columns, pivot.model_columns)
        raise InputError(f"{message} Remove them, or name the columns that tell them apart with the option key.")
    if observed_code is None or not pivot.forecast_key_columns:
        return grid
    # The forecasts of all horizons share one observed value.
    target_codes = rows.combine_codes(index for index in pivot.key_columns if index not in pivot.forecast_key_columns)
    observed_positions = grid[observed_code][grid[observed_code] >= 0]
    positions_by_target = np.full(target_codes.count, -1)
    positions_by_target[target_codes.codes[observed_positions]] = observed_positions
    is_forecast = grid[observed_code] < 0
    grid = grid[:, is_forecast]
    grid[observed_code] = positions_by_target[target_codes.codes[case_codes.first_rows[is_forecast]]]
    return grid


def _find_first_positions(grid: Indexes, skipped_code: int | None) -> Indexes:
    """Return the position of each case's first row in `grid`, ignoring the label `skipped_code`."""
    label_positions = grid if skipped_code is None else np.delete(grid, skipped_code, axis=0)
    return np.where(label_positions < 0, np.iinfo(np.intp).max, label_positions).min(axis=0)


def _copy_case_columns(
    builder: TableBuilder, rows: RowSet, pivot: Pivot, labels: _PivotLabels, grid: Indexes, observed_code: int | None
) -> tuple[list[int], list[int]]:
    """Add to `builder` the columns that have one value for each case. Return the columns to pivot and those dropped."""
    table = rows.table
    if pivot.forecast_key_columns and observed_code is not None:
        grid = np.delete(grid, observed_code, axis=0)
    first_positions = _find_first_positions(grid, None)
    # A column that is empty for some label is pivoted, even if it has one value for each case.
    pivoted_columns = [
        index
        for index in pivot.value_columns
        if len(pivot.value_columns) == 1
        or labels.codes.take(~find_missing_cells(rows.get_column(index))).level_count < len(grid)
    ]
    dropped_columns = []
    for index, heading in enumerate(table.headings):
        if index in (*pivot.model_columns, pivot.level_column, *pivoted_columns):
            continue
        positions = first_positions
        conflict = None
        if index not in pivot.key_columns:
            positions, conflict = _find_case_values(rows, index, grid, first_positions)
        if conflict is None:
            builder.copy_column(heading, table, index, rows.rows[positions])
        elif index in pivot.value_columns:
            pivoted_columns.append(index)
        elif index in pivot.constant_columns:
            raise _build_conflict_error(rows, pivot, index, conflict)
        elif not labels.codes.is_determinant_of(rows.get_codes(index)):
            dropped_columns.append(index)
    pivoted_columns = [index for index in pivot.value_columns if index in pivoted_columns]
    return pivoted_columns or list(pivot.value_columns)[:1], dropped_columns


def _find_case_values(
    rows: RowSet, index: int, grid: Indexes, first_positions: Indexes
) -> tuple[Indexes, tuple[int, int] | None]:
    """Return the position of each case's first value, and two positions of one case whose values differ, if any."""
    column = rows.get_column(index)
    is_numeric = not column.has_dates and (column.codes is None or not np.isnan(column.numbers).all())
    values = encode_values(column, is_numeric)
    positions = first_positions.copy()
    case_values = values[positions]
    for label_positions in grid:
        label_values = np.where(label_positions < 0, np.nan, values[label_positions])
        conflicts = find_conflicts(case_values, label_values, is_numeric)
        if len(conflicts):
            return positions, (int(positions[conflicts[0]]), int(label_positions[conflicts[0]]))
        is_first_value = np.isnan(case_values) & ~np.isnan(label_values)
        positions[is_first_value] = label_positions[is_first_value]
        case_values[is_first_value] = label_values[is_first_value]
    return positions, None


def _build_conflict_error(rows: RowSet, pivot: Pivot, index: int, positions: tuple[int, int]) -> InputError:
    column = rows.get_column(index)
    cells = [
        f"{rows.get_address(index, position)} holds {format_cell(column.get_cell(position))[:40]}"
        for position in positions
    ]
    case = rows.format_key(pivot.key_columns, positions[0]) or "one case"
    return InputError(
        f"{rows.table.describe_column(index)} has two values for {case}: {' and '.join(cells)}. "
        "All models must be scored against the same values. Correct one, or leave its model out with the option only."
    )


def _describe_pivot(
    rows: RowSet, pivot: Pivot, labels: _PivotLabels, case_count: int, dropped_columns: list[int]
) -> list[str]:
    table = rows.table

    def format_columns(indexes: list[int] | tuple[int, ...]) -> str:
        return format_list([table.headings[index] or table.describe_column(index) for index in indexes])

    parts = []
    if pivot.model_columns:
        parts.append(f"{format_columns(pivot.model_columns)} names {format_list(list(dict.fromkeys(labels.models)))}")
    if pivot.level_column is not None:
        parts.append(f"{table.describe_column(pivot.level_column)} holds quantile levels")
    keys = [format_columns(pivot.key_columns)] if pivot.key_columns else []
    match_criteria = " and ".join([*keys, "position"] if pivot.matches_by_position else keys) or "position"
    counts = f"{format_count(len(rows), 'row')} make {format_count(case_count, 'case')}, matched by {match_criteria}"
    remarks = [f"Each case is put together from several rows: {' and '.join(parts)}. {counts}."]
    if unused_count := np.count_nonzero(table.build_case_mask() & table.find_filled_rows()) - len(rows):
        remarks.append(f"Rows with no prediction are left out: {unused_count:,}.")
    if dropped_columns:
        remarks.append(f"These differ between the rows of a case, and are not used: {format_columns(dropped_columns)}.")
    return remarks
