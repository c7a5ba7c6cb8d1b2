"""Splitting a band of columns into sections, each a run of data rows with its header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regxl.cells.area import Column
from regxl.cells.values import CellKind, format_cell
from regxl.core.cases import Indexes
from regxl.inference.finder.kinds import Kinds, count_kind, find_numeric_columns
from regxl.inference.finder.periods import is_period_header
from regxl.inference.header import HeaderRow, is_year

_MAX_PREAMBLE_ROWS = 60
"""Below this many rows of numbers, a header must follow an empty row."""
_SAMPLE_ROW_COUNT = 20
_MAX_METADATA_CELLS = 4
"""The maximum width of a metadata row above a header, such as `Exported, 2024-03-01`."""
_MAX_HEADER_ROWS = 4


@dataclass(slots=True)
class Section:
    """A run of data rows and its header. Row indexes are relative to the first stored row of the sheet."""

    header: int | None
    first_row: int
    """The first row that holds data."""
    last_row: int
    caption: str = ""

    @property
    def top(self) -> int:
        return self.first_row if self.header is None else self.header


def find_repeated_headers(header: int, columns: list[Column], kinds: Kinds, rows: Indexes) -> Indexes:
    """Return those of `rows` that have the text of the row `header`."""
    text_columns = np.flatnonzero(kinds[:, header] == CellKind.TEXT)
    for index in text_columns:
        codes = columns[index].codes
        assert codes is not None
        rows = rows[codes[rows] == codes[header]]
    return rows if len(text_columns) else rows[:0]


class Band:
    """Adjacent columns, bounded on each side by an empty column or the edge of the sheet."""

    def __init__(self, columns: list[Column], kinds: Kinds) -> None:
        self.columns, self.kinds = columns, kinds
        self.number_counts = count_kind(kinds, CellKind.NUMBER)
        self.filled_counts = len(kinds) - count_kind(kinds, CellKind.BLANK)
        self.number_rows = np.flatnonzero(self.number_counts > 0)
        self.empty_rows = np.flatnonzero(self.filled_counts == 0)
        # Dates are numbers too, so a header of them is one of the first rows in a run of numbers.
        starts = self.number_rows[np.diff(self.number_rows, prepend=-2) > 1][:_MAX_PREAMBLE_ROWS]
        rows = [row for start in starts.tolist() for row in range(max(start - 1, 0), start + 2)]
        self.period_rows = [
            row
            for row in rows
            if row < self.number_rows[-1] and self.filled_counts[row] > 1 and is_period_header(columns, row)
        ]

    def find_sections(self) -> Iterator[Section]:
        if not len(self.number_rows):
            return
        header = None
        first_row = int(self.number_rows[0])
        repeated_headers: set[int] = set()
        candidates, follows_gap = self._find_header_candidates()
        for row, has_gap in zip(candidates.tolist(), follows_gap.tolist(), strict=True):
            is_repeat = row in repeated_headers and not (
                has_gap and self._get_caption(row) not in ("", self._get_caption(header))
            )
            if is_repeat or not self._is_section_start(row, header, first_row, has_gap):
                continue
            if row > first_row:
                yield Section(header, first_row, self._find_last_row(first_row, row), self._get_caption(header))
            first_row = int(self._sample_rows_below(row)[0])
            header_rows = candidates[np.searchsorted(candidates, row) : np.searchsorted(candidates, first_row)]
            header = max(header_rows[-_MAX_HEADER_ROWS:].tolist()[::-1], key=self._rank_header)
            repeated_headers = set(find_repeated_headers(header, self.columns, self.kinds, candidates).tolist())
        yield Section(
            header, first_row, self._find_last_row(first_row, len(self.number_counts)), self._get_caption(header)
        )

    def _is_section_start(self, row: int, header: int | None, first_row: int, has_gap: bool) -> bool:
        if header is not None and (
            row < first_row or (row == first_row and self._rank_header(header) >= self._rank_header(row))
        ):
            return False
        if row > first_row and not has_gap and not self._is_below_metadata(row, header, first_row):
            return False
        return self._is_header(row, is_among_data=row > first_row)

    def _find_header_candidates(self) -> tuple[Indexes, NDArray[np.bool_]]:
        """Return the candidate header rows, and whether an empty row separates each from the numbers above it."""
        last_row = self.number_rows[-1]
        rows = np.flatnonzero(self.filled_counts[:last_row] > self.number_counts[:last_row])
        if len(rows) > len(self.number_rows) // 2 and not len(self.empty_rows):
            rows = rows[rows < self.number_rows[0] + _MAX_PREAMBLE_ROWS]
        if self.period_rows:
            rows = np.union1d(rows, self.period_rows)
        previous_indexes = np.searchsorted(self.number_rows, rows) - 1
        gaps_before_previous = np.searchsorted(self.empty_rows, self.number_rows[previous_indexes])
        has_gap = (previous_indexes < 0) | (np.searchsorted(self.empty_rows, rows) > gaps_before_previous)
        is_near_top = previous_indexes < _MAX_PREAMBLE_ROWS
        is_kept = has_gap | is_near_top
        rows, has_gap, is_near_top = rows[is_kept], has_gap[is_kept], is_near_top[is_kept]

        kinds_below = self.kinds[:, self.number_rows[np.searchsorted(self.number_rows, rows, "right")]]
        is_text_above_number = ((self.kinds[:, rows] == CellKind.TEXT) & (kinds_below == CellKind.NUMBER)).any(axis=0)
        year_counts = sum(is_year(column.numbers[rows]).astype(np.int16) for column in self.columns)
        has_only_years = year_counts == self.number_counts[rows]
        is_wide = self.filled_counts[rows] >= np.minimum(2, (kinds_below != CellKind.BLANK).sum(axis=0))
        is_candidate = is_text_above_number & (is_near_top | (has_only_years & is_wide))
        is_candidate |= has_gap & has_only_years & (year_counts > 1)
        is_candidate |= np.isin(rows, self.period_rows)
        return rows[is_candidate], has_gap[is_candidate]

    def _sample_rows_below(self, row: int) -> Indexes:
        start = np.searchsorted(self.number_rows, row, "right")
        return self.number_rows[start : start + _SAMPLE_ROW_COUNT]

    def _find_numeric_columns_below(self, row: int) -> list[Column]:
        rows = self._sample_rows_below(row)
        is_numeric = find_numeric_columns(self.kinds, rows) | (self.kinds[:, rows[0]] == CellKind.NUMBER)
        return [self.columns[index] for index in np.flatnonzero(is_numeric)]

    def _is_header(self, row: int, is_among_data: bool) -> bool:
        if row in self.period_rows:
            return True
        columns = self._find_numeric_columns_below(row)
        header = HeaderRow([column.get_cell(row) for column in columns])
        if not (header.is_header and header.words):
            return header.is_header
        if is_among_data:
            # Cutting a table at invalid cells, such as `tbd, tbd, tbd`, would drop the cases on one side of them.
            has_distinct_words = header.has_observed_heading or 2 * len(set(header.words)) > len(header.words)
            return (
                has_distinct_words
                and header.has_only_year_numbers
                and 2 * (len(header.words) + len(header.numbers)) > len(columns)
            )
        return bool(self.filled_counts[row] > 1 or len(columns) <= 1 + (self.kinds[0, row] == CellKind.BLANK))

    def _rank_header(self, row: int) -> tuple[int, bool]:
        """Return the number of distinct headings in `row`, and whether one names observed values.

        Empty cells take the text of the row above."""
        if row in self.period_rows:
            return len(self.columns), True
        is_stacked = row > 0 and self.filled_counts[row - 1] > 1 and not self.number_counts[row - 1]
        upper_row = row - 1 if is_stacked else row
        columns = self._find_numeric_columns_below(row)
        cells = [column.get_cell(upper_row if column.get_cell(row) is None else row) for column in columns]
        return HeaderRow(cells).rank[:2]

    def _is_below_metadata(self, row: int, header: int | None, first_row: int) -> bool:
        """Return whether the numbers above `row` are export metadata, such as a date, rather than data rows."""
        if self.filled_counts[row] > self.filled_counts[first_row if header is None else header : row].max():
            return True
        is_narrow = self.filled_counts[first_row:row].max() <= _MAX_METADATA_CELLS
        return bool(is_narrow and self._rank_header(row)[1] and (header is None or not self._rank_header(header)[1]))

    def _get_caption(self, header: int | None) -> str:
        """Return the nearest title above a header, without a page number."""
        for row in range(header - 1, max(header - _MAX_HEADER_ROWS, -1), -1) if header else ():
            if self.number_counts[row]:
                break
            if self.filled_counts[row]:
                title = self.columns[int(np.argmax(self.kinds[:, row] != CellKind.BLANK))].get_cell(row)
                return re.sub(r"(?i)page\W*\d+.*", "", format_cell(title))
        return ""

    def _find_last_row(self, first_row: int, stop: int) -> int:
        """Return the last data row from `first_row` up to `stop`, excluding trailing notes."""
        rows = self.number_rows[np.searchsorted(self.number_rows, first_row) : np.searchsorted(self.number_rows, stop)]
        is_numeric = find_numeric_columns(self.kinds, rows)
        width = int(is_numeric.sum())
        is_data_row = self.number_counts[first_row : rows[-1] + 1] >= min(2, width)
        last_row = int(rows[-1] - np.argmax(is_data_row[::-1]))
        empty_rows = self.empty_rows[np.searchsorted(self.empty_rows, last_row) :]
        tail = self.kinds[is_numeric, last_row + 1 : min(stop, empty_rows[0]) if len(empty_rows) else stop]
        # A last row of invalid cells is kept, so that cell validation reports it.
        is_data = (tail == CellKind.NUMBER).any(axis=0) | ((tail != CellKind.BLANK).all(axis=0) & (width > 0))
        if width == 1 and is_data[-1:].any():
            cell = self.columns[int(np.argmax(is_numeric))].get_cell(last_row + len(is_data))
            is_data &= (tail[0] == CellKind.NUMBER) | (" " not in format_cell(cell))
        return last_row + int(np.flatnonzero(is_data)[-1]) + 1 if is_data.any() else last_row
