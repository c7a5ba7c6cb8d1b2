"""The values of one worksheet, which a recalculation updates."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regxl.cells.addresses import Reference
from regxl.cells.area import Area, Column
from regxl.cells.metadata import SheetMetadata
from regxl.cells.python_values import Cell


class Grid:
    """A worksheet's cell values, by 1-based row and column."""

    def __init__(self, area: Area) -> None:
        self.metadata = area.metadata or SheetMetadata()
        self.height = area.top + area.stored_height - 1
        self._columns = dict(enumerate(area.crop(replace(area.reference, top=1)).columns, area.left))
        self._write_counts = Counter[int]()
        self._text_codes: dict[tuple[int, Cell], int] = {}

    @property
    def width(self) -> int:
        return max(self._columns, default=0)

    def get_cell(self, row: int, column: int) -> Cell:
        return self._columns[column].get_cell(row - 1) if column in self._columns else None

    def set_cell(self, row: int, column: int, value: Cell) -> None:
        self.height = max(self.height, row)
        cells = self._get_writable_column(column, row)
        assert cells.codes is not None
        cells.numbers[row - 1] = np.nan
        cells.codes[row - 1] = -1
        if isinstance(value, float):
            cells.numbers[row - 1] = value
        elif value is not None:
            code = self._text_codes.setdefault((column, value), len(cells.non_numbers))
            if code == len(cells.non_numbers):
                cells.non_numbers.append(value)
            cells.codes[row - 1] = code

    def count_writes(self, cells: Reference) -> int:
        """Return how many times a cell in the columns of `cells` has been set."""
        return sum(count for column, count in self._write_counts.items() if cells.left <= column <= cells.right)

    def crop_area(self, cells: Reference) -> Area:
        """Return the cells as a host passes them to a formula."""
        rows = slice(cells.top - 1, cells.bottom)
        columns = [self._get_column(index).take(rows) for index in range(cells.left, min(cells.right, self.width) + 1)]
        return Area(columns, cells.height, cells.width, cells.top, cells.left, cells.sheet, metadata=self.metadata)

    def iterate_filled_cells(self, cells: Reference) -> Iterator[tuple[int, int, Cell]]:
        """Yield the row, column and value of each cell that is not blank, row by row."""
        columns = self.crop_area(cells).columns
        if columns:
            for row, index in np.argwhere(np.column_stack([column.is_filled for column in columns])).tolist():
                yield cells.top + row, cells.left + index, columns[index].get_cell(row)

    def _get_column(self, column: int) -> Column:
        if column not in self._columns:
            return Column(np.broadcast_to(np.nan, self.height))
        self._columns[column] = self._columns[column].pad_to_length(self.height)
        return self._columns[column]

    def _get_writable_column(self, column: int, row: int) -> Column:
        """Return `column`, padded to hold `row`.

        The first write copies it, since the reader's arrays may be shared or read-only.
        """
        if not self._write_counts[column] or row > len(self._columns[column]):
            cells = self._get_column(column)
            codes = np.full(len(cells), -1, np.int32) if cells.codes is None else cells.codes.copy()
            self._columns[column] = Column(
                cells.numbers.copy(), codes, list(cells.non_numbers), has_dates=cells.has_dates
            )
        self._write_counts[column] += 1
        return self._columns[column]
