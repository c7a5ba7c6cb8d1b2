"""Builds a rearranged table from rows of other tables."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np

from regxl.cells.area import Column
from regxl.cells.locators import Locator, SubsetLocator
from regxl.cells.table import Table, normalize_header
from regxl.core.cases import Indexes
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_CELLS, MAX_ROWS


class TableBuilder:
    def __init__(self, remarks: Iterable[str]) -> None:
        self.table = Table([], [], [], remarks=list(remarks))
        self._headings: set[str] = set()

    def add_column(self, heading: str, column: Column, locator: Locator) -> str:
        """Append a column, and return its heading. A duplicate `heading` gets a number as a suffix."""
        heading = heading or f"Column {len(self.table.headings) + 1}"
        names = (heading if number == 1 else f"{heading} ({number})" for number in count(1))
        name = next(name for name in names if normalize_header(name) not in self._headings)
        self._headings.add(normalize_header(name))
        self.table.headings.append(name)
        self.table.columns.append(column)
        self.table.locators.append(locator)
        return name

    def copy_column(
        self, heading: str, source: Table, index: int, rows: Indexes, case_locator: Locator | None = None
    ) -> str:
        """Append `rows` of column `index` of `source`, and return the new heading.

        Row −1 gives a blank, and `case_locator` then identifies the case that lacks a cell."""
        locator = SubsetLocator(source.locators[index], rows, heading, case_locator)
        name = self.add_column(heading, take_rows(source.columns[index], rows), locator)
        if source.headings[index] in source.pivot_labels:
            self.table.pivot_labels[name] = source.pivot_labels[source.headings[index]]
        return name


def take_rows(column: Column, rows: Indexes) -> Column:
    """Return the cells at `rows`, with a blank for row −1."""
    has_blanks = rows.min(initial=0) < 0
    if column.codes is not None and column.codes.min(initial=0) >= 0 and not has_blanks:
        # A column of text has no numbers to copy.
        numbers = np.broadcast_to(np.nan, len(rows))
        return replace(column.take(slice(0)), numbers=numbers, codes=column.codes.take(rows), read_verbatim=None)
    result = column.take(rows)
    if has_blanks:
        result.numbers[rows < 0] = np.nan
        result.is_all_numeric = False
        if result.codes is not None:
            result.codes[rows < 0] = -1
    if column.read_verbatim:
        result.read_verbatim = cache(lambda: take_rows(column.verbatim, rows))
    return result


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise InputError if a table of this size would exceed MAX_ROWS or MAX_CELLS. Call it before allocating."""
    if row_count > MAX_ROWS or row_count * column_count > MAX_CELLS:
        raise InputError(
            f"Rearranged, the data would have {row_count:,} rows and {column_count:,} columns, and the limits are "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells. Use fewer rows or models.",
            ErrorValue.NUM,
        )


def collect_remarks(table: Table) -> list[str]:
    """Return the remarks of `table`, and one on its excluded rows, which a rearranged table does not hold."""
    counts = [f"{len(rows):,} ({reason})" for reason, rows in table.excluded_rows.items()]
    if not counts:
        return list(table.remarks)
    return [*table.remarks, f"Rows left out before the cases were matched: {', '.join(counts)}."]
