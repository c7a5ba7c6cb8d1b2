"""A subset of a table's rows, with their labels as integer codes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from operator import mul

import numpy as np
from numpy.typing import NDArray

from regxl.cells.area import Column
from regxl.cells.keys import Codes, encode_keys
from regxl.cells.labels import format_cell_label
from regxl.cells.table import Table
from regxl.core.cases import Indexes

_MAX_LABEL_LENGTH = 60


class RowSet:
    """The `rows` of `table`, by default its cases. A position is an index in the set, and a row is one in the table.

    Verbatim labels keep 007 and 7 distinct, which for a text file takes a second pass over the column."""

    def __init__(self, table: Table, rows: Indexes | None = None, is_verbatim: bool = True) -> None:
        self.table = table
        self.is_verbatim = is_verbatim
        self._rows = np.flatnonzero(table.build_case_mask()) if rows is None and table.excluded_rows else rows
        self._labels: dict[int, Column] = {}
        self._codes: dict[int, Codes] = {}

    def __len__(self) -> int:
        return len(self.table if self._rows is None else self._rows)

    @property
    def rows(self) -> Indexes:
        return np.arange(len(self)) if self._rows is None else self._rows

    def select(self, is_kept: NDArray[np.bool_]) -> RowSet:
        return self if is_kept.all() else RowSet(self.table, self.rows[is_kept], self.is_verbatim)

    def get_column(self, index: int) -> Column:
        column = self.table.columns[index]
        return column if len(self) == len(column) else column.take(self.rows)

    def get_codes(self, index: int) -> Codes:
        """Return a code for each label of the column `index`, with 0 for a blank or #N/A."""
        if index not in self._codes:
            self._codes[index] = encode_keys(self._get_labels(index))
        return self._codes[index]

    def combine_codes(self, indexes: Iterable[int]) -> Codes:
        """Return a code for each combination of labels."""
        return reduce(mul, map(self.get_codes, indexes), Codes(np.zeros(len(self), np.intp), 1))

    def get_label(self, index: int, position: int) -> str:
        return format_cell_label(self._get_labels(index), position)

    def list_labels(self, index: int, limit: int | None = None) -> list[str]:
        """Return at most `limit` distinct non-blank labels of the column `index`, in order of first appearance."""
        first_rows = self.get_codes(index).first_rows[1:]
        return [self.get_label(index, position) for position in np.sort(first_rows[first_rows >= 0])[:limit].tolist()]

    def match_label(self, index: int, label: str) -> NDArray[np.bool_]:
        """Return which rows have `label`, in any case, spacing or spelling of a date."""
        codes = encode_keys(Column.concatenate([self._get_labels(index), Column.from_cells([label])])).codes
        return np.asarray(codes[:-1] == codes[-1])

    def get_address(self, index: int, position: int) -> str:
        return self.table.locators[index].get_address(int(self.rows[position]))

    def format_key(self, indexes: Iterable[int], position: int) -> str:
        """Return the labels of the columns `indexes` as `SKU 1004, 2024-03`. A number is prefixed with its heading."""
        labels = {index: self.get_label(index, position)[:_MAX_LABEL_LENGTH] for index in indexes}
        return ", ".join(
            f"{self.table.headings[index]} {label}".strip() if label.isdigit() else label
            for index, label in labels.items()
            if label
        )

    def _get_labels(self, index: int) -> Column:
        if index not in self._labels:
            column = self.get_column(index)
            self._labels[index] = column.verbatim if self.is_verbatim else replace(column, read_verbatim=None)
        return self._labels[index]
