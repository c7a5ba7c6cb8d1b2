"""The table of headed columns to which sheets, a formula's ranges and Python values are all converted."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from regxl.cells.addresses import Reference, format_cell_address, format_column_letters, parse_column_letters
from regxl.cells.area import Area, Column
from regxl.cells.locators import LineLocator, Locator, StackedLocator
from regxl.cells.metadata import build_run_mask
from regxl.core.cases import Indexes
from regxl.errors import InputError

_MAX_COLUMNS_LISTED = 30


class ExclusionReason(StrEnum):
    """The reasons for excluding a row that code branches on. The values are keys of the JSON's `left_out_by_reason`.

    Any other reason is free text, which is only displayed."""

    TOTAL = "a total or subtotal"
    AVERAGE = "an average or other summary"
    SUBHEADING = "a sub-heading"
    BLANK = "blank"
    MISSING = "missing value"
    ZERO_WEIGHT = "weight 0"


SUMMARY_REASONS = (ExclusionReason.TOTAL, ExclusionReason.AVERAGE)


@dataclass(slots=True)
class Table:
    """Columns with their headings and locators. Row 0 is the first row under the header."""

    columns: list[Column]
    """All of one length."""
    headings: list[str]
    """One for each column; "" where there is none."""
    locators: list[Locator]
    excluded_rows: dict[str, Indexes] = field(default_factory=dict)
    """By reason, the rows that are not cases."""
    area: Area | None = None
    """Its cells from the header down, if it is an unmodified range of a sheet."""
    constants: frozenset[int] = frozenset()
    """The columns that were given as one number for every row."""
    remarks: list[str] = field(default_factory=list)
    """Sentences that describe how this table was derived. Every result includes them."""
    caption: str = ""
    """The title above it."""
    pivot_labels: dict[str, str] = field(default_factory=dict)
    """By heading of a column that a pivot made, the label whose rows it holds."""

    @classmethod
    def from_area(cls, area: Area, headings: list[str], has_header: bool) -> Table:
        columns = [column.take(slice(int(has_header), None)) for column in area.columns]
        locators: list[Locator] = [LineLocator(area, index, start=int(has_header)) for index in range(len(columns))]
        return cls(columns, headings, locators, area=area)

    @classmethod
    def concatenate(cls, parts: Sequence[Table], headings: list[str]) -> Table:
        """Return the tables `parts`, which have the same columns, stacked vertically under `headings`."""
        starts = [0, *accumulate(len(part) for part in parts[:-1])]
        excluded_rows: dict[str, list[Indexes]] = {}
        for part, start in zip(parts, starts, strict=True):
            for reason, rows in part.excluded_rows.items():
                excluded_rows.setdefault(reason, []).append(rows + start)
        return cls(
            [Column.concatenate(columns) for columns in zip(*(part.columns for part in parts), strict=True)],
            headings,
            [StackedLocator(locators, starts) for locators in zip(*(part.locators for part in parts), strict=True)],
            {reason: np.concatenate(rows) for reason, rows in excluded_rows.items()},
            constants=parts[0].constants,
        )

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def has_header(self) -> bool:
        return any(self.headings)

    @property
    def range(self) -> Reference:
        """Its cells from the header down. The table must have an `area`."""
        assert self.area is not None
        return self.area.reference

    @property
    def address(self) -> str:
        """The address as `Data!A3:D20`, or "" for a table that is on no sheet."""
        if self.area is None:
            return ""
        bounds = self.area.reference
        cells = f"{format_cell_address(bounds.top, bounds.left)}:{format_cell_address(bounds.bottom, bounds.right)}"
        return f"{bounds.sheet}!{cells}" if bounds.sheet else cells

    def copy(self) -> Table:
        """Return a table that shares the cells, and whose lists and dicts can be changed."""
        return replace(
            self,
            columns=list(self.columns),
            headings=list(self.headings),
            locators=list(self.locators),
            excluded_rows=dict(self.excluded_rows),
            remarks=list(self.remarks),
            pivot_labels=dict(self.pivot_labels),
        )

    def copy_with_remarks(self, remarks: Iterable[str]) -> Table:
        table = self.copy()
        table.remarks += remarks
        return table

    def find_filled_rows(self) -> NDArray[np.bool_]:
        """Return which rows hold any cell."""
        is_filled = np.zeros(len(self), np.bool_)
        for column in self.columns:
            is_filled |= column.is_filled
            if is_filled.all():
                break
        return is_filled

    def build_case_mask(self) -> NDArray[np.bool_]:
        """Return which rows are not excluded."""
        is_case = np.ones(len(self), np.bool_)
        for rows in self.excluded_rows.values():
            is_case[rows] = False
        return is_case

    def drop_blank_rows(self, rows: Indexes, columns: Iterable[int]) -> Indexes:
        """Return those of `rows` that are filled in all of `columns`."""
        return rows[np.logical_and.reduce([self.columns[index].take(rows).is_filled for index in columns])]

    def find_hidden_rows(self) -> Indexes | None:
        """Return the hidden and filtered rows, or None if the source does not report them."""
        locator = self.locators[0]
        if (
            not isinstance(locator, LineLocator)
            or locator.is_horizontal
            or not locator.area.metadata
            or locator.area.metadata.hidden_runs is None
        ):
            return None
        return np.flatnonzero(
            build_run_mask(locator.area.metadata.hidden_runs, locator.area.top + locator.start, len(self))
        )

    def exclude_rows(self, reason: str, rows: Indexes) -> None:
        """Exclude `rows` for `reason`. A row that is already excluded keeps its first reason."""
        if not len(rows):
            return
        new_rows = rows[self.build_case_mask()[rows]]
        if len(new_rows):
            self.excluded_rows[reason] = np.union1d(self.excluded_rows.get(reason, new_rows), new_rows)

    def get_column_letter(self, column: int) -> str:
        return format_column_letters(self.area.left + column) if self.area else ""

    def get_column_name(self, column: int) -> str:
        """Return a name that `find_column` resolves to `column`: its heading if that is usable, or else its letter."""
        heading = self.headings[column]
        # No shell interprets these characters inside quotes.
        is_safe = re.fullmatch(r"[\w.][\w .,()/+=-]{0,80}", heading) and heading.casefold() != "none"
        if not self.area or (is_safe and self.find_columns_by_heading(heading) == [column]):
            return heading
        letter = self.get_column_letter(column)
        return f"{letter}:{letter}" if self.find_columns_by_heading(letter) else letter

    def describe_column(self, column: int) -> str:
        """Return `column` as `Actual (column B)`, for a message."""
        heading = self.headings[column][:60]
        location = f"column {self.get_column_letter(column) or column + 1}"
        return f"{heading} ({location})" if heading and self.area else heading or location

    def describe_columns(self, columns: Iterable[int]) -> str:
        names = [self.describe_column(index) for index in columns]
        text = ", ".join(names[:_MAX_COLUMNS_LISTED])
        return f"{text} and {len(names) - _MAX_COLUMNS_LISTED:,} more" if len(names) > _MAX_COLUMNS_LISTED else text

    def describe_all_columns(self) -> str:
        indexes = [index for index, heading in enumerate(self.headings) if heading or not self.has_header]
        return f"The columns are {self.describe_columns(indexes)}."

    def find_column(self, name: str, purpose: str) -> int:
        """Return the index of the column `name`. Raise InputError, naming `purpose`, if there is none."""
        index = self.find_optional_column(name)
        if index is None:
            raise InputError(f'There is no column "{name}" for {purpose}. {self.describe_all_columns()}')
        return index

    def find_optional_column(self, name: str) -> int | None:
        """Return the index of the column with the heading or letter `name`, or None.

        A heading takes precedence, since models are often called A and B. Raise InputError if several headings
        match."""
        indexes = self.find_columns_by_heading(name)
        if len(indexes) > 1:
            raise InputError(
                f"Duplicate headers: {self.describe_columns(indexes)}. Rename them, or choose a column by its letter."
            )
        if indexes:
            return indexes[0]
        letters = re.fullmatch(r"\$?([A-Za-z]{1,3})(?::\$?\1)?", name.strip())
        index = parse_column_letters(letters[1]) - self.area.left if self.area and letters else -1
        return index if 0 <= index < len(self.headings) else None

    def find_columns_by_heading(self, name: str) -> list[int]:
        """Return the columns whose heading is exactly `name`, or else those that match it in any case and spacing."""
        for normalize in (str.strip, normalize_header):
            expected = normalize(name)
            if indexes := [index for index, text in enumerate(self.headings) if text and normalize(text) == expected]:
                return indexes
        return []


def normalize_header(heading: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", heading).casefold())
