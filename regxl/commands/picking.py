"""Builds a Table from ranges that the user picked, with the header, total rows and labels of the enclosing table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regxl.cells.addresses import SHEET_ROWS, Reference, format_column_letters
from regxl.cells.area import Area
from regxl.cells.locators import LineLocator
from regxl.cells.table import Table, normalize_header
from regxl.cells.values import format_cell
from regxl.commands.requests import check_range_lengths
from regxl.core.cases import Indexes
from regxl.dataset.build import get_model_names
from regxl.errors import InputError
from regxl.formulas.pairing import RangesByRole
from regxl.formulas.ranges import build_data_table
from regxl.inference.finder import find_tables
from regxl.options import NONE, Role


def overlaps_table(table: Table, reference: Reference) -> bool:
    bounds = table.range
    shares_columns = (
        reference.sheet == bounds.sheet and bounds.left <= reference.right and reference.left <= bounds.right
    )
    return shares_columns and reference.top <= bounds.bottom and bounds.top <= reference.bottom


def find_enclosing_table(sheet: Area, column: Reference) -> Table | None:
    """Return the table on `sheet` that overlaps `column`, or None unless there is exactly one."""
    tables = [table for table in find_tables(sheet) if overlaps_table(table, column)]
    return tables[0] if len(tables) == 1 else None


def is_table_column(table: Table, column: Reference) -> bool:
    """Return whether `column` is exactly one column of `table`, with or without its heading."""
    bounds = table.range
    is_whole = bounds.top <= column.top <= bounds.bottom - len(table) + 1 and column.bottom == bounds.bottom
    return is_whole and overlaps_table(table, column)


def contains_numbers(table: Table, sheet: Area, column: Reference) -> bool:
    """Return whether every number in `column` is inside `table`."""
    bounds = table.range
    numeric_rows = np.flatnonzero(~np.isnan(sheet.crop(column).get_column(0).numbers)) + column.top
    return overlaps_table(table, column) and bool(
        ((bounds.top <= numeric_rows) & (numeric_rows <= bounds.bottom)).all()
    )


def build_picked_table(
    ranges: dict[Role, list[Reference]], label_columns: Sequence[int], sheets: dict[str, Area]
) -> Table:
    """Return a table of `ranges`, followed by the same rows of the enclosing table's other columns and `label_columns`.

    `label_columns` are column numbers on the first range's sheet. Each column gets a unique heading.
    Raise InputError if there is no model, or the ranges cannot be paired."""
    if Role.MODEL not in ranges:
        raise InputError("No column has the role Model. Choose it in a column's drop-down.")
    references = [reference for role_references in ranges.values() for reference in role_references]
    check_range_lengths(references)
    first_range = references[0]
    sheet = sheets[first_range.sheet]
    enclosing_table = find_enclosing_table(sheet, first_range)
    table, model_indexes = _read_picked_ranges(ranges, sheets, enclosing_table)

    headings_by_column = (
        dict(enumerate(enclosing_table.headings, enclosing_table.range.left)) if enclosing_table else {}
    )
    picked_columns = {reference.left for reference in references if reference.sheet == first_range.sheet}
    for column_number in sorted({*headings_by_column, *label_columns} - picked_columns):
        area = sheet.crop(replace(first_range, left=column_number, right=column_number))
        _append_column(table, area, headings_by_column.get(column_number))
    _make_headings_unique(table, model_indexes)
    return table


def _read_picked_ranges(
    ranges: dict[Role, list[Reference]], sheets: dict[str, Area], enclosing_table: Table | None
) -> tuple[Table, Sequence[int]]:
    """Return a table of `ranges` alone, and the indexes of its model columns."""
    references = [reference for role_references in ranges.values() for reference in role_references]
    areas = {reference: sheets[reference.sheet].crop(reference) for reference in references}
    areas_by_role: RangesByRole = {
        role: tuple([areas[reference]] for reference in role_references) for role, role_references in ranges.items()
    }
    start_index, skipped_rows = None, None
    if enclosing_table:
        start_index, skipped_rows = _locate_cases(enclosing_table, areas)
    # Summary rows are detected later, once the labels are added, so that an ambiguous row can be confirmed.
    table, schema = build_data_table(areas_by_role, True, start_index, skipped_rows)
    if enclosing_table and _are_aligned_in_table(enclosing_table, references):
        table.headings = [
            enclosing_table.headings[get_column_reference(table, index).left - enclosing_table.range.left]
            for index in range(len(references))
        ]
    for index, name in zip(schema[Role.MODEL], get_model_names(table, schema), strict=True):
        table.headings[index] = name
    return table, schema[Role.MODEL]


def _are_aligned_in_table(table: Table, references: list[Reference]) -> bool:
    """Return whether all `references` overlap `table` and start on the same row."""
    return all(overlaps_table(table, reference) and reference.top == references[0].top for reference in references)


def _locate_cases(table: Table, areas: dict[Reference, Area]) -> tuple[int | None, dict[str, Indexes]]:
    """Return the index in `areas` of the first case (None if unknown), and the indexes to skip by reason."""
    references = list(areas)
    header_index = table.range.top - references[0].top
    end_index = header_index + table.range.height
    start_index = end_index - len(table)
    skipped_rows = {reason: rows + start_index for reason, rows in table.excluded_rows.items()}
    if not _are_aligned_in_table(table, references):
        return None, skipped_rows
    columns = [area.get_column(0) for area in areas.values()]
    if references[0].height == SHEET_ROWS:
        is_filled = np.logical_or.reduce([column.is_filled[end_index:] for column in columns])
        skipped_rows["a note under the table"] = np.flatnonzero(is_filled) + end_index
    # Numbers above the header are other data that the user picked, so the cell rules must find the first case.
    is_numeric_row = np.logical_and.reduce([~np.isnan(column.numbers[: max(header_index, 0)]) for column in columns])
    return None if is_numeric_row.any() else max(start_index, 0), skipped_rows


def _make_headings_unique(table: Table, model_indexes: Sequence[int]) -> None:
    """Add the column letters to each heading that is empty, repeated or "none". Models keep their headings first."""
    used_headings = {NONE}
    other_indexes = [index for index in range(len(table.columns)) if index not in model_indexes]
    for index in [*model_indexes, *other_indexes]:
        heading = table.headings[index]
        letters = format_column_letters(get_column_reference(table, index).left)
        while not heading or normalize_header(heading) in used_headings:
            heading = f"{heading} (column {letters})" if heading else f"Column {letters}"
        table.headings[index] = heading
        used_headings.add(normalize_header(heading))


def _append_column(table: Table, area: Area, heading: str | None) -> None:
    """Append the rows of `area` that `table` covers. If `heading` is None, use the cell above the first case."""
    locator = table.locators[0]
    assert isinstance(locator, LineLocator)
    start, stop = locator.start, locator.start + len(table)
    cells = area.get_column(0).pad_to_length(stop)
    if heading is None:
        heading = format_cell(cells.get_cell(start - 1)) if start else ""
    table.columns.append(cells.take(slice(start, stop)))
    table.headings.append(heading)
    table.locators.append(LineLocator(area, 0, includes_sheet_name=locator.includes_sheet_name, start=start))


def get_column_reference(table: Table, index: int) -> Reference:
    """Return the sheet range of column `index`. `table` must not have been reshaped."""
    locator = table.locators[index]
    assert isinstance(locator, LineLocator)
    return locator.reference
