"""Melts a wide table into a long one."""

from dataclasses import replace
from itertools import product

import numpy as np

from regxl.cells.area import Column
from regxl.cells.keys import encode_key_pair
from regxl.cells.locators import CellLocator, LineLocator, StackedLocator, SubsetLocator
from regxl.cells.table import Table, normalize_header
from regxl.cells.text import format_list
from regxl.dataset.operations.builder import TableBuilder, check_table_size, collect_remarks, take_rows
from regxl.errors import InputError
from regxl.schema import BLOCK_HEADING, LABEL_HEADING, PERIOD_HEADING, VALUE_HEADING, Melt


def melt_table(melt: Melt, table: Table) -> Table:
    """Return the columns that describe the rows, then the period, any labels of blocks, and the value."""
    period_columns = list(melt.periods)
    row_columns = [
        index
        for index, column in enumerate(table.columns)
        if index not in melt.periods and index not in melt.total_columns and column.is_filled.any()
    ]
    _check_distinct_periods(table, melt)
    _check_row_keys(table, row_columns, period_columns)
    has_value = np.logical_or.reduce([table.columns[index].is_filled for index in period_columns])
    has_value[[row for row in melt.block_labels if row >= 0]] = False
    value_rows = np.flatnonzero(table.build_case_mask() & has_value)
    check_table_size(len(value_rows) * len(period_columns), len(row_columns) + 3)

    rows = np.repeat(value_rows, len(period_columns))
    period_indexes = np.tile(np.arange(len(period_columns)), len(value_rows))
    positions = period_indexes * len(table) + rows
    column_offsets = range(0, len(period_columns) * len(table), len(table))
    cell_locator = CellLocator(
        SubsetLocator(StackedLocator([table.locators[index] for index in period_columns], column_offsets), positions)
    )
    header_locator = (
        cell_locator
        if table.area is None
        else SubsetLocator(LineLocator(table.area, 0, is_horizontal=True), np.array(period_columns)[period_indexes])
    )

    builder = TableBuilder([*collect_remarks(table), *_describe_melt(table, melt)])
    for index in row_columns:
        heading = table.headings[index]
        builder.copy_column("Item" if heading and heading == melt.block_labels.get(-1) else heading, table, index, rows)
    for heading, texts in zip((PERIOD_HEADING, LABEL_HEADING), zip(*melt.periods.values(), strict=True), strict=True):
        if any(texts):
            builder.add_column(heading, take_rows(Column.from_cells(texts), period_indexes), header_locator)
    if any(melt.block_labels.values()):
        block_indexes = np.searchsorted(list(melt.block_labels), rows) - 1
        builder.add_column(
            BLOCK_HEADING, take_rows(Column.from_cells(list(melt.block_labels.values())), block_indexes), cell_locator
        )
    # A host marks a column as dates if its heading is one.
    values = replace(Column.concatenate([table.columns[index] for index in period_columns]), has_dates=False)
    builder.add_column(VALUE_HEADING, values.take(positions), cell_locator)
    return builder.table


def _check_distinct_periods(table: Table, melt: Melt) -> None:
    """Raise InputError if two columns have the same period and label."""
    first_columns: dict[tuple[str, ...], int] = {}
    for index, period in melt.periods.items():
        first_index = first_columns.setdefault(tuple(map(normalize_header, period)), index)
        if first_index != index:
            raise InputError(
                f"The period is repeated: {table.describe_columns([first_index, index])}. Add the year, or a label."
            )


def _check_row_keys(table: Table, row_columns: list[int], period_columns: list[int]) -> None:
    """Raise InputError if a block has its own copy of the keys, in another order."""
    headings = {index: normalize_header(table.headings[index]) for index in row_columns}
    key_columns = [index for index in row_columns if index < min(period_columns) and headings[index]]
    inner_columns = [index for index in row_columns if min(period_columns) < index < max(period_columns)]
    for key_column, inner_column in product(key_columns, inner_columns):
        if not headings[inner_column].endswith(headings[key_column]):
            continue
        codes = encode_key_pair(table.columns[key_column], table.columns[inner_column]).codes
        key_codes, inner_codes = np.split(codes, 2)
        mismatched_rows = np.flatnonzero((key_codes != inner_codes) & table.build_case_mask())
        if len(mismatched_rows):
            row = int(mismatched_rows[0])
            cells = [
                f'{table.locators[index].get_address(row)}="{table.columns[index].get_cell(row)}"'
                for index in (key_column, inner_column)
            ]
            raise InputError(f"Row keys differ between blocks: {', '.join(cells)}. Sort the blocks alike.")


def _describe_melt(table: Table, melt: Melt) -> list[str]:
    periods = list(dict.fromkeys(period for period, _ in melt.periods.values()))
    subject = f"columns of {melt.title}" if melt.title else "columns"
    remarks = [f"The {subject} from {periods[0]} to {periods[-1]} are read as {len(periods):,} periods."]
    if melt.total_columns:
        names = [table.headings[index] or table.describe_column(index) for index in melt.total_columns]
        remarks.append(f"These {subject} are not periods, and are left out: {format_list(names)}.")
    return remarks
