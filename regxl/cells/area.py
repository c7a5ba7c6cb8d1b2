"""Cells stored as arrays: the form in which every host and file reader returns its data."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise
from operator import is_not
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regxl.cells.addresses import Reference
from regxl.cells.metadata import SheetMetadata
from regxl.cells.python_values import (
    DATE_TYPES,
    FIRST_DATE_SERIAL,
    Cell,
    convert_long_integers_to_text,
    convert_to_cell,
    flatten_rows,
    format_serial,
    get_utc_offset,
    has_long_integers,
    read_chunk,
)
from regxl.core.sums import are_all_finite
from regxl.errors import ErrorValue

_HEADER_CHUNK_SIZE = 32
"""Titles and headers get a short first chunk, so that the next chunk is usually all numbers."""
_CHUNK_SIZE = 8192


@dataclass(slots=True)
class Column:
    """A sequence of cells. Each distinct text, boolean or error is stored once, so it is also parsed only once."""

    numbers: NDArray[np.float64]
    """Finite, or NaN where the cell is not a number."""
    codes: NDArray[np.int32] | None = None
    """Each cell's index in `non_numbers`; -1 for a number or a blank. None when every cell is one of those two."""
    non_numbers: list[str | bool | ErrorValue] = field(default_factory=list)
    decimal_marks: str = ""
    """The decimal marks ("." or ",") that a text file is known to use here, from its format or numbers already read."""
    has_dates: bool = False
    is_all_numeric: bool = False
    """True if every cell is known to be a number, so that checks can be skipped. False means unknown."""
    read_verbatim: Callable[[], Column] | None = None
    """Returns the cells with text and long integers kept as text, so that labels such as 007 and 7 stay distinct."""
    parsed_texts: dict[int, Any] = field(default_factory=dict, compare=False)
    """A cache of the parsed `non_numbers`, by code. Slices of one column share it."""
    top_texts: Sequence[str | None] = ()
    """For a text file's column: its first cells as unparsed text, so that the heading 007 does not become 7."""
    date_offset: int = 0
    """`SheetMetadata.date_offset` of its sheet. `numbers` stay as stored, so only `format_date` applies it."""
    utc_offsets: NDArray[np.float64] | None = None
    """For timestamps with a time zone, which `numbers` hold as local times: each cell's offset from UTC, in days."""

    @classmethod
    def from_cells(cls, cells: Sequence[Any]) -> Column:
        """Return the column of Python values `cells`: None is a blank, NaN is #N/A, and a date is its serial number."""
        numbers = np.empty(len(cells))
        override_rows: list[int] = []
        override_cells: list[Any] = []
        first_chunk_size = _HEADER_CHUNK_SIZE if len(cells) > 8 * _HEADER_CHUNK_SIZE else _CHUNK_SIZE
        for start, end in pairwise([0, *range(first_chunk_size, len(cells), _CHUNK_SIZE), len(cells)]):
            chunk = cells[start:end]
            numbers[start:end], unconverted_rows = read_chunk(chunk)
            override_rows += [start + row for row in unconverted_rows]
            override_cells += chunk if len(unconverted_rows) == len(chunk) else [chunk[row] for row in unconverted_rows]
        column = cls._from_overrides(numbers, override_rows, override_cells)
        if has_long_integers(column.numbers):
            verbatim_cells = convert_long_integers_to_text(cells)
            if any(map(is_not, verbatim_cells, cells, strict=False)):
                column.read_verbatim = cache(lambda: cls.from_cells(verbatim_cells))
        return column

    @classmethod
    def from_numbers(cls, numbers: NDArray[np.float64], overrides: Mapping[int, Any] | None = None) -> Column:
        """Return the column of `numbers`, in which NaN is #N/A. `overrides` gives other cell values, by row."""
        overrides = overrides or {}
        return cls._from_overrides(numbers, list(overrides), list(overrides.values()))

    @classmethod
    def _from_overrides(cls, numbers: NDArray[np.float64], rows: list[int], cells: list[Any]) -> Column:
        """Return the column of `numbers`, with the Python values `cells` in `rows`."""
        if not rows and are_all_finite(numbers):
            return cls(numbers, is_all_numeric=True)
        column = cls(numbers.copy())
        override_rows = np.array(rows, np.intp)
        column.numbers[override_rows] = np.nan
        cell_types = set(map(type, cells))
        if not cell_types <= {str, NoneType}:
            column.has_dates = any(issubclass(cell_type, DATE_TYPES) for cell_type in cell_types)
            if column.has_dates and any(getattr(cell, "tzinfo", None) for cell in cells):
                column.utc_offsets = np.zeros(len(numbers))
                column.utc_offsets[override_rows] = list(map(get_utc_offset, cells))
            cells = [cell if type(cell) is str else convert_to_cell(cell) for cell in cells]
            column.numbers[override_rows] = [cell if isinstance(cell, float) else math.nan for cell in cells]
            cells = [None if isinstance(cell, float) else cell for cell in cells]

        is_error = ~np.isfinite(numbers)
        is_error[override_rows] = False
        error_rows = np.flatnonzero(is_error)
        errors = [ErrorValue.NA if is_nan else ErrorValue.NUM for is_nan in np.isnan(numbers[error_rows]).tolist()]
        column.numbers[error_rows] = np.nan
        column._encode_non_numbers(np.concatenate([override_rows, error_rows]), cells + errors)
        return column

    def _encode_non_numbers(self, rows: NDArray[np.intp], cells: list[Any]) -> None:
        """Set `non_numbers` and `codes` from the `cells` in `rows`. None and "" are blanks."""
        self.non_numbers = [cell for cell in dict.fromkeys(cells) if cell is not None and cell != ""]
        if self.non_numbers:
            codes_by_cell = {None: -1, "": -1} | {cell: code for code, cell in enumerate(self.non_numbers)}
            self.codes = np.full(len(self), -1, np.int32)
            self.codes[rows] = np.fromiter(map(codes_by_cell.__getitem__, cells), np.int32)

    @classmethod
    def concatenate(cls, parts: Sequence[Column]) -> Column:
        """Return the columns `parts` end to end. Dates of different date systems are converted to the 1900 system."""
        if len(parts) == 1:
            return parts[0]
        date_offsets = {part.date_offset for part in parts if part.has_dates} or {part.date_offset for part in parts}
        if len(date_offsets) > 1:
            parts = [part._convert_to_1900() for part in parts]
            date_offsets = {0}
        codes_by_cell: dict[str | bool | ErrorValue, int] = {}
        codes = []
        for part in parts:
            part_codes = [codes_by_cell.setdefault(cell, len(codes_by_cell)) for cell in part.non_numbers]
            renumbered = np.array([*part_codes, -1], np.int32)
            codes.append(np.full(len(part), -1, np.int32) if part.codes is None else renumbered[part.codes])
        has_verbatim = any(part.read_verbatim for part in parts)
        return cls(
            np.concatenate([part.numbers for part in parts]),
            np.concatenate(codes) if codes_by_cell else None,
            list(codes_by_cell),
            "".join({mark for part in parts for mark in part.decimal_marks}),
            any(part.has_dates for part in parts),
            read_verbatim=(lambda: cls.concatenate([part.verbatim for part in parts])) if has_verbatim else None,
            date_offset=max(date_offsets, default=0),
            utc_offsets=_join_utc_offsets(parts),
        )

    def _convert_to_1900(self) -> Column:
        if not self.has_dates:
            return self
        serials = np.where(self.numbers >= FIRST_DATE_SERIAL, self.numbers + self.date_offset, self.numbers)
        return replace(self, numbers=serials, date_offset=0)

    def format_date(self, serial: float) -> str:
        """Return a stored serial of this column as an ISO date."""
        return format_serial(serial, self.date_offset)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """Return the state to pickle. `read_verbatim` cannot be pickled, so its result is stored instead."""
        read_verbatim = partial(replace, self.read_verbatim()) if self.read_verbatim else None
        return None, {name: getattr(self, name) for name in self.__slots__} | {"read_verbatim": read_verbatim}

    def get_cell(self, row: int) -> Cell:
        """Return the cell in `row`, or None if it is blank or past the stored rows."""
        if row >= len(self):
            return None
        if self.codes is not None and self.codes[row] >= 0:
            return self.non_numbers[self.codes[row]]
        number = float(self.numbers[row])
        return None if math.isnan(number) else number

    def get_cell_as_typed(self, row: int) -> Cell:
        """Return the cell in `row`, as unparsed text if `top_texts` has it."""
        return self.top_texts[row] if row < len(self.top_texts) else self.get_cell(row)

    def take(self, rows: slice | NDArray[Any]) -> Column:
        """Return the cells in `rows`, which is a slice, an array of indexes or a mask."""
        return Column(
            numbers=self.numbers[rows],
            codes=None if self.codes is None else self.codes[rows],
            non_numbers=self.non_numbers,
            decimal_marks=self.decimal_marks,
            has_dates=self.has_dates,
            is_all_numeric=self.is_all_numeric,
            read_verbatim=None if self.read_verbatim is None else lambda: self.verbatim.take(rows),
            parsed_texts=self.parsed_texts,
            top_texts=self.top_texts[rows] if isinstance(rows, slice) and not rows.step else (),
            date_offset=self.date_offset,
            utc_offsets=None if self.utc_offsets is None else self.utc_offsets[rows],
        )

    @property
    def verbatim(self) -> Column:
        return self.read_verbatim() if self.read_verbatim else self

    @property
    def is_filled(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.numbers) if self.codes is None else ~np.isnan(self.numbers) | (self.codes >= 0)

    def pad_to_length(self, length: int) -> Column:
        """Return the column with blanks appended until it has at least `length` cells."""
        if len(self) >= length:
            return self
        return Column.concatenate([self, Column(np.full(length - len(self), np.nan), date_offset=self.date_offset)])


def _join_utc_offsets(parts: Sequence[Column]) -> NDArray[np.float64] | None:
    """Return None unless every part with dates has offsets. Dates without one can be compared only by local time."""
    dated_parts = [part for part in parts if part.has_dates]
    if not dated_parts or any(part.utc_offsets is None for part in dated_parts):
        return None
    return np.concatenate([np.zeros(len(part)) if part.utc_offsets is None else part.utc_offsets for part in parts])


@dataclass(slots=True)
class Area:
    """A rectangle of cells. Blank rows at the bottom and blank columns at the right need not be stored."""

    columns: list[Column]
    """All of one length."""
    height: int
    """The full size: 1,048,576 for A:A, however few rows are stored."""
    width: int
    top: int = 0
    """The first cell's row and column on its sheet, from 1; 0 for values that are on no sheet."""
    left: int = 0
    sheet: str = ""
    check_used_cells: Callable[[int, NDArray[np.intp], Sequence[int]], None] | None = None
    """Raises InputError if the file's reader found a defect in the cells that are used.

    It takes the table's top row, then the rows and the columns in use, as sheet numbers."""
    metadata: SheetMetadata | None = None
    """The metadata of its sheet, if the host or the file provides any."""

    def __post_init__(self) -> None:
        if self.metadata:
            self.metadata.sheet_name = self.sheet
        self.apply_date_offset()

    def apply_date_offset(self) -> None:
        """Copy `metadata.date_offset` to the columns. Call it after assigning `metadata`."""
        if self.metadata and self.metadata.date_offset:
            for column in self.columns:
                column.date_offset = self.metadata.date_offset

    @classmethod
    def from_rows(
        cls, rows: Sequence[Sequence[Any]], top: int = 0, left: int = 0, sheet: str = "", size: tuple[int, int] = (0, 0)
    ) -> Area:
        """Return the area of Python values `rows`. `size` is the full (height, width) if `rows` was trimmed."""
        cells, width = flatten_rows(rows)
        all_cells = Column.from_cells(cells)
        columns = [all_cells] * width
        if width > 1 and all_cells.has_dates:
            columns = [Column.from_cells(cells[index::width]) for index in range(width)]
        elif width > 1:
            columns = [all_cells.take(np.arange(index, len(cells), width)) for index in range(width)]
        return cls(columns, max(size[0], len(rows)), max(size[1], width), top, left, sheet)

    @property
    def stored_height(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def reference(self) -> Reference:
        return Reference(self.sheet, self.top, self.left, self.top + self.height - 1, self.left + self.width - 1)

    def mark_dates(self, first_row: int = 0) -> None:
        """Set each column's `has_dates` from the number formats of its cells from the index `first_row` on."""
        self.apply_date_offset()
        if self.metadata and self.metadata.dates:
            for index, column in enumerate(self.columns):
                numbers = column.numbers[first_row:]
                has_dates = self.metadata.has_mostly_dates(numbers, self.top + first_row, self.left + index)
                if has_dates is not None:
                    column.has_dates = has_dates

    def get_column(self, index: int) -> Column:
        return self.columns[index] if index < len(self.columns) else Column(np.full(self.stored_height, np.nan))

    def crop(self, bounds: Reference) -> Area:
        """Return the cells within `bounds`, in sheet coordinates. Cells outside this area are blank."""
        padding_count = min(max(self.top - bounds.top, 0), bounds.height)
        rows = slice(max(bounds.top - self.top, 0), max(bounds.bottom - self.top + 1, 0))
        blank_column = Column(np.full(self.stored_height, np.nan))
        indexes = range(bounds.left - self.left, min(bounds.right - self.left + 1, len(self.columns)))
        columns = [(self.columns[index] if index >= 0 else blank_column).take(rows) for index in indexes]
        if padding_count:
            columns = [Column.concatenate([Column(np.full(padding_count, np.nan)), column]) for column in columns]
        return replace(
            self, columns=columns, height=bounds.height, width=bounds.width, top=bounds.top, left=bounds.left
        )
