"""Reads Calc's ranges, including the error values and booleans that `getDataArray` omits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .connection import WorkerError
from .wire import Block

ERROR_CODES = {
    "#NUM!": 503,
    "#VALUE!": 519,
    "#NULL!": 521,
    "#REF!": 524,
    "#NAME?": 525,
    "#DIV/0!": 532,
    "#N/A": 0x7FFF,
}
MAX_CELLS = 25_000_000

FORMULA_CELLS = 16
"""com.sun.star.sheet.CellFlags.FORMULA"""
_FILLED_CELLS = 1 | 2 | 4 | FORMULA_CELLS
"""com.sun.star.sheet.CellFlags: VALUE, DATETIME, STRING and FORMULA"""
BOOLEAN_FORMATS = 1024
"""com.sun.star.util.NumberFormat.LOGICAL"""

_ERROR_RECORDS = {code: {"error": text} for text, code in ERROR_CODES.items()}
_CELLS_PER_READ = 500_000


class RangeAddress(NamedTuple):
    """A rectangle on a sheet. Its bounds are 1-based and inclusive, as in regxl's `Reference`."""

    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def from_cells(cls, cells: Any) -> RangeAddress:
        return cls.from_uno_address(cells.Spreadsheet.Name, cells.RangeAddress)

    @classmethod
    def from_uno_address(cls, sheet: str, address: Any) -> RangeAddress:
        """Convert the 0-based `CellRangeAddress` `address`."""
        return cls(sheet, address.StartRow + 1, address.StartColumn + 1, address.EndRow + 1, address.EndColumn + 1)

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        return self.top, self.left, self.bottom, self.right

    @property
    def first_cell(self) -> RangeAddress:
        return self._replace(bottom=self.top, right=self.left)

    def intersects(self, other: RangeAddress) -> bool:
        shares_columns = self.sheet == other.sheet and self.left <= other.right and other.left <= self.right
        return shares_columns and self.top <= other.bottom and other.top <= self.bottom

    def get_cells(self, document: Any) -> Any:
        """Return the UNO cell range at this address in `document`."""
        sheet = document.Sheets.getByName(self.sheet)
        return sheet.getCellRangeByPosition(self.left - 1, self.top - 1, self.right - 1, self.bottom - 1)


def trim_empty_edges(document: Any, address: RangeAddress) -> RangeAddress:
    """Return `address` without the empty rows at its bottom and the empty columns at its right."""
    filled_ranges = address.get_cells(document).queryContentCells(_FILLED_CELLS).RangeAddresses
    bottom = max((filled_range.EndRow + 1 for filled_range in filled_ranges), default=address.top)
    right = max((filled_range.EndColumn + 1 for filled_range in filled_ranges), default=address.left)
    return address._replace(bottom=bottom, right=right)


def read_block(document: Any, address: RangeAddress) -> Block:
    """Return the cells of `address`. Raise WorkerError if its used range has more than `MAX_CELLS` cells."""
    used_range = trim_empty_edges(document, address)
    if used_range.height * used_range.width > MAX_CELLS:
        raise WorkerError(
            f"The cells in use on '{address.sheet}' reach row {used_range.bottom:,} and column {used_range.right:,}, "
            f"and regxl reads at most {MAX_CELLS:,} cells from Calc. Delete any stray cell far from the data."
        )
    cells = used_range.get_cells(document)
    columns = _read_columns(cells, used_range.height, used_range.width)
    _restore_errors(cells, columns)
    block = Block(columns, address.height, address.width, address.sheet, address.top, address.left)
    mark_booleans(block, find_formatted_ranges(document, used_range, BOOLEAN_FORMATS))
    return block


def _read_columns(cells: Any, height: int, width: int) -> list[list[Any]]:
    """Return the values of `cells` by column, with None for an error value."""
    columns: list[list[Any]] = [[] for _ in range(width)]
    rows_per_read = _CELLS_PER_READ // width
    for start in range(0, height, rows_per_read):
        stop = min(start + rows_per_read, height)
        rows = cells.getCellRangeByPosition(0, start, width - 1, stop - 1).getDataArray()
        for column_index, column in enumerate(columns):
            column += [row[column_index] for row in rows]
    return columns


def _restore_errors(cells: Any, columns: list[list[Any]]) -> None:
    """Replace each None in `columns` by its cell's error record. A code that Excel lacks becomes #VALUE!."""
    for column_index, column in enumerate(columns):
        if None in column:
            for row_index in [row_index for row_index, value in enumerate(column) if value is None]:
                code = cells.getCellByPosition(column_index, row_index).getError()
                column[row_index] = _ERROR_RECORDS.get(code, {"error": "#VALUE!"})


def find_formatted_ranges(document: Any, address: RangeAddress, format_types: int) -> list[RangeAddress]:
    """Return the ranges in `address` whose number format matches the bit mask `format_types`. Calculates no cell."""
    formats = document.NumberFormats
    return [
        RangeAddress.from_uno_address(address.sheet, uno_address)
        for format_group in address.get_cells(document).getUniqueCellFormatRanges()
        if formats.getByKey(format_group.NumberFormat).Type & format_types
        for uno_address in format_group.RangeAddresses
    ]


def mark_booleans(block: Block, boolean_ranges: list[RangeAddress]) -> None:
    """Convert each 0 and 1 of `block` in `boolean_ranges` to a bool. Calc stores TRUE as 1 with a boolean format."""
    for boolean_range in boolean_ranges:
        for column, row_indexes in _iterate_stored_columns(block, boolean_range):
            for row_index in row_indexes:
                if column[row_index] in (0.0, 1.0):
                    column[row_index] = bool(column[row_index])


def find_visible_runs(document: Any, address: RangeAddress) -> list[tuple[int, int]]:
    """Return the runs of rows that are neither hidden nor filtered out, as (first, last)."""
    # Whole rows, since a hidden column has no visible cell.
    whole_rows = address._replace(left=1, right=document.Sheets.getByName(address.sheet).Columns.Count)
    visible_ranges = whole_rows.get_cells(document).queryVisibleCells().RangeAddresses
    return [(visible_range.StartRow + 1, visible_range.EndRow + 1) for visible_range in visible_ranges]


def _iterate_stored_columns(block: Block, address: RangeAddress) -> Iterator[tuple[list[Any], range]]:
    """Yield each stored column of `block` within `address`, with the indexes of its stored rows within `address`."""
    for column in block.columns[address.left - block.left : address.right - block.left + 1]:
        yield column, range(address.top - block.top, min(address.bottom - block.top + 1, len(column)))
