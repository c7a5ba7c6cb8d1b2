"""Locators, which map a row of a table to the cell that it came from, for messages and links."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from regxl.cells.addresses import Reference, format_cell_address, format_column_letters
from regxl.cells.area import Area, Column
from regxl.core.cases import Indexes


class Locator(Protocol):
    """The source of each row of one column."""

    @property
    def noun(self) -> str:
        """The kind of thing that `get_label` identifies: "row", "column", "cell" or "index"."""

    def get_label(self, row: int) -> Hashable: ...

    def get_address(self, row: int) -> str: ...


@dataclass(slots=True)
class LineLocator:
    """The column `index` of `area`, or that row if `is_horizontal`, from the offset `start` on."""

    area: Area
    index: int
    is_horizontal: bool = False
    argument: str = ""
    """The argument name that addresses use for values that are on no sheet."""
    includes_sheet_name: bool = False
    is_labelled_by_cell: bool = False
    """True if a row number alone would not identify a case."""
    start: int = 0

    @property
    def length(self) -> int:
        """The full length, of which `cells` may hold only the start."""
        return self.area.width if self.is_horizontal else self.area.height

    @property
    def cells(self) -> Column:
        if not self.is_horizontal:
            return self.area.get_column(self.index)
        row_slice = slice(self.index, self.index + 1)
        cells = [column.take(row_slice) for column in self.area.columns if self.index < len(column)]
        return Column.concatenate(cells) if cells else Column(np.empty(0))

    @property
    def reference(self) -> Reference:
        """The whole line, its header included."""
        bounds = self.area.reference
        if self.is_horizontal:
            return Reference(bounds.sheet, bounds.top + self.index, bounds.left, bounds.top + self.index, bounds.right)
        return Reference(bounds.sheet, bounds.top, bounds.left + self.index, bounds.bottom, bounds.left + self.index)

    @property
    def noun(self) -> str:
        if self.is_labelled_by_cell:
            return "cell"
        return "column" if self.is_horizontal else "row"

    def get_label(self, row: int) -> Hashable:
        if self.is_labelled_by_cell:
            return self.get_address(row)
        position = self.start + row
        if self.is_horizontal:
            return format_column_letters(self.area.left + position) if self.area.left else position + 1
        return (self.area.top or 1) + position

    def get_address(self, row: int) -> str:
        area = self.area
        position = 0 if area.height == area.width == 1 else self.start + row
        row_offset, column_offset = (self.index, position) if self.is_horizontal else (position, self.index)
        if area.top:
            sheet_prefix = f"{area.sheet}!" if self.includes_sheet_name and area.sheet else ""
            return sheet_prefix + format_cell_address(area.top + row_offset, area.left + column_offset)
        parts = []
        if area.height > 1 or area.width == 1:
            parts.append(f"row {row_offset + 1}")
        if area.width > 1:
            parts.append(f"column {column_offset + 1}")
        return f"{self.argument} {', '.join(parts)}"


@dataclass(slots=True)
class RepeatedLocator(LineLocator):
    """The cell `cell_index` of a line, repeated `repeat_count` times: the label above a column of a block."""

    cell_index: int = 0
    repeat_count: int = 0

    @property
    def cells(self) -> Column:
        return (
            self.area.get_column(self.cell_index)
            .pad_to_length(self.index + 1)
            .take(np.full(self.repeat_count, self.index))
        )

    def get_address(self, row: int) -> str:
        return LineLocator.get_address(self, self.cell_index - self.start)


@dataclass(slots=True)
class StackedLocator:
    """The concatenation of `parts`, each of which begins at its row in `starts`."""

    parts: Sequence[Locator]
    starts: Sequence[int]

    @property
    def noun(self) -> str:
        return self.parts[0].noun

    def get_label(self, row: int) -> Hashable:
        part_index = bisect_right(self.starts, row) - 1
        return self.parts[part_index].get_label(row - self.starts[part_index])

    def get_address(self, row: int) -> str:
        part_index = bisect_right(self.starts, row) - 1
        return self.parts[part_index].get_address(row - self.starts[part_index])


@dataclass(slots=True)
class SubsetLocator:
    """The `rows` of the column `source`, in any order."""

    source: Locator
    rows: Indexes
    """−1 where a case has no cell."""
    name: str = ""
    cases: Locator | None = None
    """Locates the case itself, for a row that has no cell in `source`."""

    @property
    def noun(self) -> str:
        return self.source.noun

    def get_label(self, row: int) -> Hashable:
        if self.rows[row] < 0 and self.cases:
            return self.cases.get_label(row)
        return self.source.get_label(int(self.rows[row]))

    def get_address(self, row: int) -> str:
        if self.rows[row] < 0 and self.cases:
            return f"{self.name} for the case at {self.cases.get_address(row)}"
        return self.source.get_address(int(self.rows[row]))


@dataclass(slots=True)
class CellLocator:
    """Labels each row by its address, since a row number is ambiguous among several periods, sheets or files."""

    source: Locator
    prefix: str = ""
    noun: str = "cell"

    def get_label(self, row: int) -> Hashable:
        return self.get_address(row)

    def get_address(self, row: int) -> str:
        return self.prefix + self.source.get_address(row)


def find_area(locator: Locator, row: int) -> Area | None:
    """Return the area that `row` came from, or None if it has no cell."""
    match locator:
        case LineLocator(area):
            return area
        case CellLocator(source):
            return find_area(source, row)
        case SubsetLocator(source, rows) if rows[row] >= 0:
            return find_area(source, int(rows[row]))
        case StackedLocator(parts, starts):
            part_index = bisect_right(starts, row) - 1
            return find_area(parts[part_index], row - starts[part_index])
    return None


def locate_sheet_cells(locator: Locator, rows: Indexes) -> tuple[NDArray[np.object_], Indexes, Indexes]:
    """Return the sheet name, row and column that each of `rows` came from. The row is 0 for a value on no sheet."""
    sheets = np.full(len(rows), "", object)
    sheet_rows = np.zeros(len(rows), np.intp)
    sheet_columns = np.zeros(len(rows), np.intp)
    match locator:
        case LineLocator(area, index, is_horizontal) if area.top:
            offsets = rows + locator.start
            sheets[:] = area.sheet
            sheet_rows[:] = area.top + (index if is_horizontal else offsets)
            sheet_columns[:] = area.left + (offsets if is_horizontal else index)
        case CellLocator(source):
            return locate_sheet_cells(source, rows)
        case SubsetLocator(source, source_rows):
            has_cell = source_rows[rows] >= 0
            cells = locate_sheet_cells(source, source_rows[rows][has_cell])
            sheets[has_cell], sheet_rows[has_cell], sheet_columns[has_cell] = cells
        case StackedLocator(parts, starts):
            part_indexes = np.searchsorted(starts, rows, "right") - 1
            order = np.argsort(part_indexes, kind="stable")
            indexes_by_part = np.split(order, np.searchsorted(part_indexes[order], range(1, len(parts))))
            for part, start, indexes in zip(parts, starts, indexes_by_part, strict=True):
                cells = locate_sheet_cells(part, rows[indexes] - start)
                sheets[indexes], sheet_rows[indexes], sheet_columns[indexes] = cells
    return sheets, sheet_rows, sheet_columns
