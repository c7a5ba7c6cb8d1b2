"""Conversion of Python values to spreadsheet cells, singly or in bulk."""

import datetime
import math
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from numbers import Real
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regxl.errors import ErrorValue, InputError

Cell = float | str | bool | ErrorValue | None

DAY = datetime.timedelta(days=1)
DAY_ZERO = datetime.datetime(1899, 12, 30)
FIRST_DATE_SERIAL = 61
"""1 March 1900, from which spreadsheets agree on dates. A smaller serial is taken for a time or a duration."""
_LAST_DATE_SERIAL = 2_958_465
"""31 December 9999."""
DATE_TYPES = (datetime.date, np.datetime64)
DURATION_TYPES = (datetime.timedelta, np.timedelta64)
_FLOAT_COERCIBLE_TYPES = frozenset({np.datetime64, np.timedelta64, np.str_, np.bytes_, np.complex64, np.complex128})
"""numpy scalars that convert to float without an error, although they are not real numbers."""
_MAX_EXACT_INTEGER = 2**53


def flatten_rows(rows: Sequence[Sequence[Any]]) -> tuple[list[Any], int]:
    """Return the cells of `rows` in row-major order, with short rows padded, and the width."""
    with suppress(ValueError):
        return [cell for (cell,) in rows], 1 if rows else 0
    widths = set(map(len, rows))
    width = max(widths)
    if len(widths) > 1:
        rows = [[*row, *[None] * (width - len(row))] for row in rows]
    return reduce(iadd, rows, []), width


def read_chunk(cells: Sequence[Any]) -> tuple[Any, Sequence[int]]:
    """Return `cells` as floats, and the rows whose float is a placeholder. Most chunks need no Python loop."""
    if len(cells) and not _FLOAT_COERCIBLE_TYPES.isdisjoint(map(type, (cells[0], cells[len(cells) // 2], cells[-1]))):
        return 0.0, range(len(cells))
    with suppress(TypeError, ValueError, OverflowError):
        try:
            numbers = np.frombuffer(struct.Struct(f"{len(cells)}d").pack(*cells))
            missing_rows = []
        except struct.error:
            # `fromiter` converts None to NaN, but also parses text. `sum` raises TypeError for such text.
            numbers = np.fromiter(cells, np.float64, len(cells))
            summands = list(cells)
            missing_rows = np.flatnonzero(np.isnan(numbers)).tolist()
            for row in missing_rows:
                summands[row] = 0.0
            sum(summands, 0.0)
        # Only a 0 or a 1 can have been TRUE or FALSE.
        if not ((numbers == 0) | (numbers == 1)).any() or {bool, np.bool_}.isdisjoint(map(type, cells)):
            return numbers, missing_rows
    if {float, int}.isdisjoint(map(type, cells)):
        return 0.0, range(len(cells))
    unconverted_rows = [
        row
        for row, cell in enumerate(cells)
        if type(cell) is not float and (type(cell) is not int or abs(cell) > 1e308)
    ]
    numeric_cells = list(cells)
    for row in unconverted_rows:
        numeric_cells[row] = 0.0
    return numeric_cells, unconverted_rows


def convert_to_cell(value: Any) -> Cell:
    """Return the cell that a spreadsheet would hold for the Python `value`."""
    if value is None or isinstance(value, ErrorValue):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = float(convert_to_serials(np.asarray(value)))
    elif isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        value = compute_serial(value)
    if isinstance(value, Real | Decimal):
        number = _convert_to_float(value)
        if math.isfinite(number):
            return number
        return ErrorValue.NA if math.isnan(number) else ErrorValue.NUM
    # pandas' NA, identified by its type name because importing pandas is slow.
    return ErrorValue.NA if type(value).__name__ == "NAType" else str(value)


def convert_to_serials(times: NDArray[Any]) -> NDArray[np.float64]:
    """Return numpy dates as serial numbers and durations as days, with NaN for NaT.

    Raise InputError for durations in months, in years or without a unit."""
    if times.dtype.kind == "M":
        days = (times.astype("datetime64[us]") - np.datetime64(DAY_ZERO)) / np.timedelta64(1, "D")
        return np.where((days >= 2) & (days < 61), days - 1, days)
    if np.isnat(times).all():
        return np.full(times.shape, np.nan)
    if np.datetime_data(times.dtype)[0] in ("Y", "M", "generic"):
        raise InputError(
            f"Durations of type {times.dtype} have no fixed length in days. Pass them as numbers, or in days."
        )
    return times / np.timedelta64(1, "D")


def has_long_integers(numbers: NDArray[np.float64]) -> bool:
    """Return whether any of `numbers` is so large that adjacent integers round to the same float."""
    return bool(max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) >= _MAX_EXACT_INTEGER)


def convert_long_integers_to_text(cells: Iterable[Any]) -> list[Any]:
    return [str(cell) if _is_long_integer(cell) else cell for cell in cells]


def _is_long_integer(cell: Any) -> bool:
    is_exact = isinstance(cell, int | np.integer | Decimal) and not isinstance(cell, np.timedelta64)
    return is_exact and _MAX_EXACT_INTEGER <= abs(_convert_to_float(cell)) < math.inf


def format_serial(serial: float, date_offset: int = 0) -> str:
    """Return `2024-03-31`, with the time where there is one. `serial + date_offset` is in the 1900 date system."""
    if not FIRST_DATE_SERIAL <= serial <= _LAST_DATE_SERIAL - date_offset:
        return repr(serial)
    elapsed = datetime.timedelta(days=date_offset, seconds=round(serial * 86_400))
    return (DAY_ZERO + elapsed).isoformat(" ").removesuffix(" 00:00:00")


def get_utc_offset(value: Any) -> float:
    """Return the UTC offset of an aware datetime, in days, and 0 for any other value."""
    return value.utcoffset() / DAY if getattr(value, "tzinfo", None) else 0.0


def _convert_to_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def compute_serial(value: datetime.date | datetime.time | datetime.timedelta) -> float:
    """Return the serial number of a date or time in the 1900 date system, or a duration in days. NaT gives NaN."""
    if value != value:  # pandas' NaT is a datetime
        return math.nan
    if isinstance(value, datetime.timedelta):
        return value / DAY
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(DAY_ZERO, value)
    elif not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    days = (value.replace(tzinfo=None) - DAY_ZERO) / DAY
    # Excel counts the nonexistent 29 February 1900.
    return days - 1 if 2 <= days < 61 else days
