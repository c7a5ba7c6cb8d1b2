"""The reader of .xlsx, .xlsm, .xlsb, .xls and .ods workbooks, through calamine."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import python_calamine as calamine
from numpy.typing import NDArray

from regxl.cells.addresses import Reference, format_cell_address
from regxl.cells.area import Area, Column
from regxl.cells.metadata import SheetMetadata, find_runs
from regxl.cells.python_values import FIRST_DATE_SERIAL, compute_serial
from regxl.errors import ErrorValue, InputError
from regxl.readers import stored_numbers
from regxl.readers.errors import (
    ProgressCallback,
    SheetNotFoundError,
    build_corruption_error,
    build_encryption_error,
    build_sensitivity_label_error,
    check_size,
    describe_sheet,
)
from regxl.readers.package import Package
from regxl.readers.uncalculated import Position

_BLOCK_CELLS = 60_000
_HEADER_BLOCK_ROWS = 16
"""The header gets a short first block, so that the other blocks are more often all numbers."""
_DATE_TYPES = (datetime.date, datetime.datetime)
_INEXACT_TYPES = (datetime.datetime, datetime.time, datetime.timedelta)
_ERRORS = {
    repr(getattr(calamine.CellErrorType, name)): ErrorValue[re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()]
    for name in dir(calamine.CellErrorType)
    if name[0].isupper() and name != "Other"
}


def _check_formula_results(
    sheet: str, uncalculated: list[Position], _header_row: int, rows: NDArray[np.intp], columns: Sequence[int]
) -> None:
    """Raise InputError if any of the `uncalculated` formulas on `sheet` is in `rows` and `columns`."""
    positions = np.array(sorted(uncalculated))
    used_positions = positions[np.isin(positions[:, 0], rows) & np.isin(positions[:, 1], columns)].tolist()
    if used_positions:
        others = f" and {len(used_positions) - 1:,} more" if len(used_positions) > 1 else ""
        raise InputError(
            f"The formula in {sheet}!{format_cell_address(*used_positions[0])}{others} was never calculated, so the "
            "file holds no result for it. Open the workbook in Excel or LibreOffice, recalculate it and save it."
        )


def _check_encryption(compound_file: bytes) -> None:
    """Raise InputError if the file has one of the streams of [MS-OFFCRYPTO]. A labelled file has both."""
    if "DRMEncryptedDataSpace".encode("utf-16-le") in compound_file:
        raise build_sensitivity_label_error()
    if "EncryptedPackage".encode("utf-16-le") in compound_file:
        raise build_encryption_error()


class WorkbookReader:
    """An open workbook. Opening raises InputError if it is encrypted, corrupt or too large."""

    def __init__(self, path: Path, is_zipped: bool, progress: ProgressCallback) -> None:
        self.path = path
        self.progress = progress
        progress(f"Opening {path.name}")
        if not is_zipped:
            _check_encryption(path.read_bytes())
        with _translate_errors(), path.open("rb") as file:
            self.package = Package(path) if is_zipped else None
            # Given a path, calamine takes the format from its suffix.
            has_correct_suffix = path.suffix == (self.package.suffix if self.package else ".xls")
            self.book = calamine.load_workbook(path if has_correct_suffix else file)
            self.date_offset = self.package.date_offset if self.package else stored_numbers.read_xls_date_offset(path)

    @cached_property
    def _unformatted_book(self) -> calamine.CalamineWorkbook:
        if self.package:
            return calamine.load_workbook(self.package.copy_without_formats())
        return calamine.load_workbook(stored_numbers.copy_xls_without_formats(self.path))

    def _read_sheet(self, name: str) -> Area:
        """Return the stored values. A sheet with times is read twice: for its formats, then for its numbers."""
        metadata = self.package.read_metadata(name) if self.package else SheetMetadata()
        metadata.date_offset = self.date_offset
        area, is_exact = _read_area(self.book.get_sheet_by_name(name, load_merged_cells=False), metadata)
        if not is_exact or (self.package and self.package.has_iso_durations):
            del area  # Frees its memory before the second pass.
            area, _ = _read_area(self._unformatted_book.get_sheet_by_name(name, load_merged_cells=False), metadata)
        area.mark_dates()
        return area

    def read_sheet_groups(self, sheet_name: str | None) -> list[Iterator[Area]]:
        """Return the visible and the hidden worksheets as two lazy groups, or `sheet_name` alone as one.

        Raise SheetNotFoundError if no worksheet matches `sheet_name` in any case or quoting."""
        sheets = [sheet for sheet in self.book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if sheet_name is not None:
            spellings = {sheet_name.strip().casefold(), sheet_name.strip().strip("'").replace("''", "'").casefold()}
            matches = (
                [sheet_name]
                if sheet_name in names
                else [candidate for candidate in names if candidate.strip().casefold() in spellings]
            )
            if not matches:
                raise SheetNotFoundError(
                    f'There is no worksheet "{sheet_name}". The worksheets are: {", ".join(names)}.'
                )
            return [self._iterate_sheets(matches[:1])]
        visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
        return [
            self._iterate_sheets(visible),
            self._iterate_sheets([candidate for candidate in names if candidate not in visible]),
        ]

    def _iterate_sheets(self, names: list[str]) -> Iterator[Area]:
        for name in names:
            self.progress(f"Reading the sheet {name}")
            with _translate_errors(name):
                if self.package:
                    self.package.check_sheet(name)
                area = self._read_sheet(name)
                uncalculated = self.package.find_uncalculated_formulas(name) if self.package else []
            yield _mark_uncalculated_cells(area, uncalculated)


@contextmanager
def _translate_errors(sheet: str = "") -> Iterator[None]:
    """Convert the exceptions of calamine and of the archive readers to InputError. `sheet` is the one being read."""
    try:
        yield
    except calamine.PasswordError:
        raise build_encryption_error() from None
    except InputError, MemoryError, PermissionError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an Exception.
        if sizes := re.search(r"Cell limit exceeded \((\d+) cells requested, max (\d+)", str(error)):
            raise _build_cell_limit_error(sheet, int(sizes[1]), int(sizes[2])) from None
        raise build_corruption_error(error) from None


def _build_cell_limit_error(sheet: str, cell_count: int, limit: int) -> InputError:
    return InputError(
        f"{describe_sheet(sheet)} spans {cell_count:,} cells, which is past the limit of {limit:,}. "
        "Delete any stray cells beyond the data (Ctrl+End goes there), or save the data as CSV."
    )


def _read_area(sheet: calamine.CalamineSheet, metadata: SheetMetadata) -> tuple[Area, bool]:
    """Return the sheet's cells, and whether all of its numbers are as stored. Add its dates to `metadata`."""
    if sheet.start is None:
        return Area([], 0, 0, 1, 1, sheet.name), True
    (top, left), height, width = sheet.start, sheet.height, sheet.width
    check_size(height, width)
    # iter_rows starts at the sheet's first row, but at the data's first column.
    rows = islice(sheet.iter_rows(preserve_errors=True, empty_as_none=True), top, None)
    parts: list[list[Column]] = [[] for _ in range(width)]
    block_height = _HEADER_BLOCK_ROWS
    first_row = top + 1
    is_exact = True
    while cells := list(chain.from_iterable(islice(rows, block_height))):
        for index, part in enumerate(parts):
            block = _convert_cells(cells[index::width], first_row, metadata.date_offset)
            part.append(block.column)
            metadata.dates += [(first, left + 1 + index, last, left + 1 + index) for first, last in block.date_runs]
            is_exact = is_exact and block.is_exact
        first_row += block_height
        block_height = max(_BLOCK_CELLS // width, 1_000)
    columns = [Column.concatenate(parts.pop(0)) for _ in range(width)]
    return Area(columns, height, width, top + 1, left + 1, sheet.name, metadata=metadata), is_exact


class _ColumnBlock(NamedTuple):
    column: Column
    date_runs: list[tuple[int, int]]
    is_exact: bool
    """False if calamine's conversion to a date, time or duration may have changed a number."""


def _convert_cells(cells: list[Any], first_row: int, date_offset: int) -> _ColumnBlock:
    """Return calamine's `cells` of one column, from the sheet row `first_row` on, with dates as stored serials."""
    if cells[0] is None and cells.count(None) == len(cells):
        return _ColumnBlock(Column(np.broadcast_to(np.nan, len(cells))), [], is_exact=True)
    cell_types = set(map(type, cells))
    if calamine.CellError in cell_types:
        cells = [_convert_error(cell) if type(cell) is calamine.CellError else cell for cell in cells]
    is_exact = cell_types.isdisjoint(_INEXACT_TYPES)
    if cell_types.isdisjoint(_DATE_TYPES):
        return _ColumnBlock(Column.from_cells(cells), [], is_exact)
    is_date = [type(cell) in _DATE_TYPES for cell in cells]
    # Dates repeat, and converting one is slow.
    serials = {date: compute_serial(date) - date_offset for date in set(compress(cells, is_date))}
    column = Column.from_cells(list(map(serials.get, cells, cells, strict=False)))
    # calamine reports a time of more than 24 hours as an early date.
    is_calendar_date = np.array(is_date) & (column.numbers >= FIRST_DATE_SERIAL)
    is_exact = is_exact and np.array_equal(is_calendar_date, is_date)
    # Blanks count as dates here, since otherwise each one would split a run.
    date_runs = find_runs(is_calendar_date | np.isnan(column.numbers), first_row) if is_calendar_date.any() else []
    return _ColumnBlock(column, date_runs, is_exact)


def _convert_error(cell: calamine.CellError) -> ErrorValue:
    return _ERRORS.get(repr(cell.type), ErrorValue.VALUE)


def _mark_uncalculated_cells(area: Area, positions: list[Position]) -> Area:
    """Return `area` with an error at the uncalculated `positions`, so that their rows and columns stay in the table."""
    if not positions:
        return area
    rows, columns = np.array(positions).T
    top, left = min(area.top, int(rows.min())), min(area.left, int(columns.min()))
    bottom, right = max(area.reference.bottom, int(rows.max())), max(area.reference.right, int(columns.max()))
    check_size(bottom - top + 1, right - left + 1)
    area = area.crop(Reference(area.sheet, top, left, bottom, right))
    area.columns = [area.get_column(index).pad_to_length(area.height) for index in range(area.width)]
    for index in np.unique(columns - left).tolist():
        column = area.columns[index]
        marked_rows = rows[columns - left == index] - top
        codes = np.full(len(column), -1, np.int32) if column.codes is None else column.codes.copy()
        numbers = column.numbers.copy()
        numbers[marked_rows] = np.nan
        codes[marked_rows] = len(column.non_numbers)
        area.columns[index] = Column(numbers, codes, [*column.non_numbers, ErrorValue.GETTING_DATA])
    area.apply_date_offset()
    area.check_used_cells = partial(_check_formula_results, area.sheet, positions)
    return area
