"""Exclusion of the rows inside a table that hold no data: repeated headers, units, sub-headings and notes."""

import re

import numpy as np
from numpy.typing import NDArray

from regxl.cells.table import ExclusionReason, Table
from regxl.cells.values import CellKind, format_cell
from regxl.core.cases import Indexes
from regxl.inference.finder.kinds import Kinds, count_kind, find_filled_lines, find_numeric_columns
from regxl.inference.finder.sections import find_repeated_headers
from regxl.inference.header import is_unit

_MAX_UNIT_ROWS = 3
_MAX_NOTE_ROWS = 12
_WORD_PATTERN = re.compile(r"[^\W\d_]{3}")


def skip_text_rows(table: Table, kinds: Kinds, first_data_row: int) -> None:
    """Exclude the non-data rows of `table` in place. `kinds` and `first_data_row` count any header row."""
    assert table.area is not None
    number_counts = count_kind(kinds, CellKind.NUMBER)
    has_header = len(table) < table.area.height
    if has_header:
        rows = np.flatnonzero(number_counts <= number_counts[0])
        table.exclude_rows("a repeated header", find_repeated_headers(0, table.area.columns, kinds, rows[1:]) - 1)
        kinds, number_counts, first_data_row = kinds[:, 1:], number_counts[1:], first_data_row - 1
    is_numeric = find_numeric_columns(kinds, np.flatnonzero(number_counts))
    if has_header:
        table.exclude_rows("a row of units", _find_unit_rows(table, kinds, is_numeric, first_data_row))
    if is_numeric.sum() > 1:
        is_subheading = (count_kind(kinds, CellKind.BLANK) == len(kinds) - 1) & (kinds[0] == CellKind.TEXT)
        table.exclude_rows(ExclusionReason.SUBHEADING, np.flatnonzero(is_subheading))
    table.exclude_rows("a note under the table", _find_note_rows(table, kinds, is_numeric, first_data_row))


def _find_unit_rows(table: Table, kinds: Kinds, is_numeric: NDArray[np.bool_], first_data_row: int) -> Indexes:
    """Return the rows of words between the header and the data."""
    rows = []
    for row in range(min(first_data_row + 1, _MAX_UNIT_ROWS, len(table) - 1)):
        filled_columns = np.flatnonzero(is_numeric & (kinds[:, row] != CellKind.BLANK))
        texts = [format_cell(table.columns[index].get_cell(row)) for index in filled_columns]
        # Dashes may be an accountant's zeros, unless the row also lacks the labels that cases have.
        has_labels = CellKind.BLANK not in kinds[kinds[:, first_data_row] != CellKind.BLANK, row]
        are_zeros = has_labels and (kinds[filled_columns, row] == CellKind.MISSING).all()
        are_words = row < first_data_row and not are_zeros and not any(text[:1].isdigit() for text in texts)
        if texts and (are_words or all(map(is_unit, texts))):
            rows.append(row)
    return np.array(rows, np.intp)


def _find_note_rows(table: Table, kinds: Kinds, is_numeric: NDArray[np.bool_], first_data_row: int) -> Indexes:
    """Return the last rows, after an empty row, with words in numeric columns, such as `Checked by, 7, 2024`."""
    rows: list[int] = []
    note_count = 0
    start = max(len(table) - _MAX_NOTE_ROWS, first_data_row)
    for row, is_filled in reversed(list(enumerate(find_filled_lines(kinds[:, start:], 0).tolist(), start))):
        if not is_filled:
            note_count = len(rows)
            continue
        index = int(np.argmax(kinds[:, row] != CellKind.BLANK))
        text = format_cell(table.columns[index].get_cell(row))
        if not (is_numeric[index] and kinds[index, row] == CellKind.TEXT and _WORD_PATTERN.search(text)):
            break
        rows.append(row)
    return np.array(rows[:note_count], np.intp)
