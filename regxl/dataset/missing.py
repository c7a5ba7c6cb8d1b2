"""Finds missing values, and applies the options `missing_value` and `missing_as_zero`."""

from dataclasses import replace

import numpy as np

from regxl.cells.area import Column
from regxl.cells.table import Table
from regxl.cells.values import CellKind, format_cell, read_columns
from regxl.core.cases import Mask
from regxl.options import NUMERIC_ROLES, Role
from regxl.schema import ColumnSchema


def find_missing_cells(column: Column) -> Mask:
    """Return a mask of the cells that are blank or `#N/A`. Non-numeric text is invalid, and not missing."""
    kinds = read_columns([column])[0][0].all_kinds
    return (kinds == CellKind.BLANK) | (kinds == CellKind.MISSING)


def fill_rows_with_zero(column: Column, rows: Mask) -> Column:
    """Return a copy of `column` with 0 in `rows`."""
    codes = None if column.codes is None else np.where(rows, np.int32(-1), column.codes)
    read_verbatim = None if column.read_verbatim is None else lambda: fill_rows_with_zero(column.verbatim, rows)
    return replace(column, numbers=np.where(rows, 0.0, column.numbers), codes=codes, read_verbatim=read_verbatim)


def apply_missing_value_options(table: Table, columns: ColumnSchema) -> Table:
    """Return `table` without the rows that hold `columns.missing_values`, and with 0 for each missing value in the
    columns that `missing_as_zero` selects."""
    if not (columns.missing_values or columns.zero_filled_columns):
        return table
    table = table.copy()
    values = read_columns(table.columns[index] for index in columns.get_columns(*NUMERIC_ROLES))[0]
    for code in columns.missing_values:
        has_code = np.logical_or.reduce([column.numbers == code for column in values])
        table.exclude_rows(f"the missing-value code {format_cell(code)}", np.flatnonzero(has_code))
    # A row that is empty throughout is not a case, and is not filled.
    is_case = table.build_case_mask() & np.logical_or.reduce([column.is_filled for column in table.columns])
    for index in columns.zero_filled_columns:
        is_missing = is_case & find_missing_cells(table.columns[index])
        if is_missing.any():
            table.columns[index] = fill_rows_with_zero(table.columns[index], is_missing)
            side = "observed values" if index in columns[Role.OBSERVED] else f"predictions of {table.headings[index]}"
            table.remarks.append(f"Missing {side} are read as 0: {np.count_nonzero(is_missing):,}.")
    return table
