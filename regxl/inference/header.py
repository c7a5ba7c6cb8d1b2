"""Header detection: distinguish title and header rows from a first row of invalid data, in ranges and on sheets."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from regxl.cells.area import Column
from regxl.cells.number_text import NumberText
from regxl.cells.periods import YEARS
from regxl.cells.python_values import Cell
from regxl.cells.values import CellKind, format_cell, parse_cell, read_columns
from regxl.errors import ErrorValue
from regxl.inference import lexicon

_MAX_HEADER_SEARCH_ROWS = 200
_WORD_PATTERN = re.compile(r"(?![\W_]*\d).*[^\W\d_]|.*[^\W\d_]{4}", re.DOTALL)
"""`Forecast` and `2023 plan` are words; `-` and `12a` are not."""
_UNIT_PATTERN = re.compile(
    r"[(\[](\D+|\D*000\D*)[)\]]|in .+|%|[$€£¥] ?(k|m|mn|bn|'?000s?)?|'000s?|000s|[km]?(usd|eur|gbp|chf|jpy|cad|aud)"
    r"|units?|pcs|years|days|kg|tonnes|[kmg]wh?",
    re.IGNORECASE,
)


def is_unit(text: str) -> bool:
    return bool(_UNIT_PATTERN.fullmatch(text))


def is_year(numbers: Any) -> Any:
    return (numbers >= YEARS[0]) & (numbers <= YEARS[1]) & (numbers % 1 == 0)


class HeaderRow:
    """A candidate header: the cells of one row in the numeric columns."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        values = [cell if cell is None or isinstance(cell, float) else parse_cell(cell) for cell in cells]
        self.words = [format_cell(cell) for cell in values if isinstance(cell, str) and _WORD_PATTERN.match(cell)]
        self.numbers = [
            (cell.get_value(".") or 0.0) if isinstance(cell, NumberText) else cell
            for cell in values
            if isinstance(cell, float | NumberText)
        ]
        self.has_observed_heading = any(map(lexicon.is_observed, self.words))
        self.has_only_year_numbers = all(map(is_year, self.numbers))
        # One number before a word is a case with a bad cell, even if it could be a year.
        has_numeric_headings = self.has_only_year_numbers and (
            len(self.numbers) != 1 or not isinstance(values[0], float | NumberText)
        )
        if not self.words:
            has_numeric_headings = (
                has_numeric_headings
                and len(self.numbers) > 1
                and all(current - previous == 1 for previous, current in pairwise(self.numbers))
            )
        elif len(self.numbers) > 1 and all(0 < low < high < 1 for low, high in pairwise(self.numbers)):
            has_numeric_headings = True  # Quantile levels.
        has_error = any(isinstance(cell, ErrorValue) and cell is not ErrorValue.NA for cell in values)
        self.is_header = not has_error and (
            has_numeric_headings or self.has_observed_heading or len(set(self.words)) > len(self.numbers)
        )
        names = {format_cell(cell).casefold() for cell in cells} - {""}
        self.rank = (
            self.is_header * sum(not is_unit(name) for name in names),
            self.has_observed_heading,
            len(self.words),
        )
        """The sort key of candidate rows. The row with the most distinct headings is the header."""


def find_first_case_row(columns: Sequence[Column]) -> int:
    """Return the index of the row below the header, or 0 if there is no header.

    Only rows above the first complete case can be a header."""
    if all(column.codes is None for column in columns):
        return 0
    kinds = [values.all_kinds for values in read_columns(columns)[0]]
    is_complete = reduce(np.maximum, kinds) <= CellKind.CONVERTED
    end = int(is_complete.argmax()) if is_complete.any() else len(is_complete)
    (filled_rows,) = reduce(np.logical_or, [column[:end] != CellKind.BLANK for column in kinds]).nonzero()
    candidates, has_numbers_above = [], False
    for row in filled_rows[:_MAX_HEADER_SEARCH_ROWS].tolist():
        header = HeaderRow([column.get_cell(row) for column in columns])
        if not header.words:
            has_numbers_above = has_numbers_above or bool(header.numbers)
        elif header.is_header and (header.has_observed_heading or not has_numbers_above or len(header.words) > 1):
            candidates.append((header.rank, row))
    return max(candidates)[1] + 1 if candidates else 0
