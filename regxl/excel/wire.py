"""The wire format over COM: arguments as vba/RegxlCells.bas packs them, and replies as vba/RegxlPython.bas reads them.

Saved templates keep sending their release's format, so a packed array only gains optional items at its end. Unknown
items from a newer template are ignored. The `regxl.excel` docstring lists all the compatibility rules.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from regxl.cells.addresses import SHEET_COLUMNS, SHEET_ROWS
from regxl.cells.area import Area, Column
from regxl.cells.metadata import SheetMetadata, compute_hidden_runs
from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue, InputError
from regxl.excel.constants import MAX_CELLS

Reply = list[float | int | str | bool]

ERROR_NUMBERS = {
    ErrorValue.NULL: 2000,
    ErrorValue.DIV0: 2007,
    ErrorValue.VALUE: 2015,
    ErrorValue.REF: 2023,
    ErrorValue.NAME: 2029,
    ErrorValue.NUM: 2036,
    ErrorValue.NA: 2042,
    ErrorValue.GETTING_DATA: 2043,
    ErrorValue.SPILL: 2045,
    ErrorValue.CONNECT: 2046,
    ErrorValue.BLOCKED: 2047,
    ErrorValue.UNKNOWN: 2048,
    ErrorValue.FIELD: 2049,
    ErrorValue.CALC: 2050,
    ErrorValue.BUSY: 2051,
}
_ERRORS_BY_NUMBER = {number: error for error, number in ERROR_NUMBERS.items()}
# pywin32 turns CVErr(n) into the integer 0x800A0000 + n, signed. Value2's numbers are all floats.
_ERROR_CODES = range(0x800A0000 - 2**32, 0x800B0000 - 2**32)


def decode_argument(packed: Any) -> Cell | Area | list[Area]:
    """Return a formula's argument in a form that `evaluate` accepts. Raise InputError if `packed` is malformed."""
    if not isinstance(packed, tuple):
        return decode_cell(packed)
    with _translate_decoding_errors():
        first_area, *other_areas = map(_unpack_area, packed)
        return [first_area, *other_areas] if other_areas else first_area


def decode_sheet(packed: Any) -> Area:
    """Return a sheet's used range, with its dates and hidden rows marked."""
    with _translate_decoding_errors():
        packed_area, (last_row, *run_bounds), *_ = packed
        used_range = _unpack_area(packed_area)
        visible_runs = zip(run_bounds[::2], run_bounds[1::2], strict=True)
        used_range.metadata = replace(
            used_range.metadata or SheetMetadata(), hidden_runs=compute_hidden_runs(visible_runs, last_row)
        )
        used_range.mark_dates()
        return used_range


def decode_area(packed: Any) -> Area:
    with _translate_decoding_errors():
        return _unpack_area(packed)


def encode_reply(result: Any) -> Reply:
    """Return the row count, the column count and then the cells, row by row.

    A reply is always flat and longer than one item, so that neither xlwings nor pywin32 reshapes it.
    """
    rows = result if isinstance(result, list) else [[result]]
    return [len(rows), len(rows[0]), *(_encode_value(value) for row in rows for value in row)]


def encode_error(message: str) -> Reply:
    return [0, 0, message]


def _encode_value(value: Any) -> float | int | str | bool:
    if isinstance(value, ErrorValue):
        return ERROR_NUMBERS.get(value, ERROR_NUMBERS[ErrorValue.VALUE])
    if value is None:
        return ""
    if isinstance(value, str | bool):
        return value
    return float(value) if math.isfinite(value) else ERROR_NUMBERS[ErrorValue.NUM]


def decode_cell(value: Any) -> Any:
    """Return `value`, with a COM error code converted to its ErrorValue."""
    if type(value) is int and value in _ERROR_CODES:
        return _ERRORS_BY_NUMBER.get(value - _ERROR_CODES.start, ErrorValue.UNKNOWN)
    return value


def _unpack_area(packed: Any) -> Area:
    sheet_name, top, left, height, width, blocks, *optional_items = packed
    columns = [column for block in blocks for column in _unpack_columns(*block)]
    stored_row_count = max(map(len, columns))
    height, width = max(height, stored_row_count), max(width, len(columns))
    is_within_sheet = 0 <= top <= SHEET_ROWS - height + 1 and 0 <= left <= SHEET_COLUMNS - width + 1
    has_integer_bounds = {type(number) for number in (top, left, height, width)} == {int}
    if not (has_integer_bounds and is_within_sheet and isinstance(sheet_name, str)):
        raise ValueError(f"Invalid area: {sheet_name=}, {top=}, {left=}, {height=}, {width=}.")
    if stored_row_count * len(columns) > MAX_CELLS:
        raise ValueError(f"{stored_row_count} rows by {len(columns)} columns exceeds {MAX_CELLS=}.")
    metadata = (
        SheetMetadata.from_records(optional_items[0])
        if optional_items and isinstance(optional_items[0], tuple)
        else None
    )
    return Area(
        [column.pad_to_length(stored_row_count) for column in columns],
        height,
        width,
        top,
        left,
        sheet_name,
        metadata=metadata,
    )


def _unpack_columns(
    height: int, width: int, numbers: Any, non_numeric_positions: Any, non_numeric_values: Any, *_: Any
) -> list[Column]:
    if not 0 < height * width == len(numbers):
        raise ValueError(f"A block with {height=} and {width=} has {len(numbers)} values.")
    matrix = np.fromiter(numbers, np.float64, len(numbers)).reshape(width, height)
    non_numeric_by_column: list[dict[int, Any]] = [{} for _ in range(width)]
    for position, value in zip(non_numeric_positions or (), non_numeric_values or (), strict=True):
        if position < 0:
            raise ValueError(f"A cell has the negative {position=}.")
        non_numeric_by_column[position // height][position % height] = decode_cell(value)
    return [Column.from_numbers(values, cells) for values, cells in zip(matrix, non_numeric_by_column, strict=True)]


@contextmanager
def _translate_decoding_errors() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        raise InputError("regxl could not read the cells that Excel sent. Run: regxl doctor") from error
