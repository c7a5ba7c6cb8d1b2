"""Column profiles: the type and statistics of each column, computed from a sample of the cases."""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from regxl.cells.area import Column
from regxl.cells.keys import Codes
from regxl.cells.number_text import parse_cell_text
from regxl.cells.periods import DATE_STEPS, RECENT_SERIALS, YEAR_PERIODS, is_period
from regxl.cells.table import Table
from regxl.cells.values import read_columns
from regxl.core.cases import Floats, Indexes
from regxl.inference import lexicon
from regxl.inference.finder.kinds import estimate_numbers

_SAMPLE_SIZE = 4_000
_LEADING_ROW_COUNT = 50
"""The leading rows are always sampled, so that the sample contains adjacent rows."""
_PLAUSIBLE_SERIALS = (3_654, 109_575)
"""The date serial numbers of 1910 to 2200."""
_WEEKS_IN_YEAR = 53
_MAX_DECIMALS = 7
_MIN_COUNTER_LEVELS = 3
_QUANTITY_PATTERN = re.compile(r"[^\w-]*(-?\d+(?:\.\d+)?) ?[^\d.,]{1,8}")


class ColumnType(Enum):
    EMPTY = auto()
    TEXT = auto()
    DATE = auto()
    """Dates by their format, or text such as `2024 Q1`."""
    NUMBER = auto()


@dataclass(eq=False)
class Profile:
    index: int
    heading: str
    type: ColumnType
    numbers: Floats
    """NaN where there is no number. `12 kg` counts as a number, so that cell validation reports it."""
    cells: Column
    case_count: int
    """The number of cases in the table, which may exceed the sample size."""

    @cached_property
    def codes(self) -> Indexes:
        """An integer code for each distinct cell, and −1 for a blank."""
        codes = Codes.from_numbers(self.cells.numbers).codes
        if self.cells.codes is not None:
            codes = np.where(self.cells.codes < 0, codes, codes.max(initial=0) + 1 + self.cells.codes)
        return np.where(self.cells.is_filled, np.unique(codes, return_inverse=True)[1], -1)

    @cached_property
    def level_count(self) -> int:
        return len(np.unique(self.codes[self.codes >= 0]))

    @cached_property
    def values(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def decimals(self) -> int:
        """The number of decimal digits in the values. It only ranks proposals, and never determines a role."""
        exact_counts = (count for count in range(_MAX_DECIMALS) if (self.values.round(count) == self.values).all())
        return next(exact_counts, _MAX_DECIMALS)

    @property
    def is_integer(self) -> bool:
        return self.type is ColumnType.NUMBER and self.decimals == 0

    @property
    def zero_share(self) -> float:
        return float(np.mean(self.values == 0)) if len(self.values) else 0.0

    @property
    def has_repeats(self) -> bool:
        """Whether a label has two rows or more on average."""
        return 2 * self.level_count <= int(np.count_nonzero(self.codes >= 0))

    @cached_property
    def is_row_number(self) -> bool:
        """Whether the column numbers the rows from 0 or 1, in any order."""
        if not self.is_integer or not _MIN_COUNTER_LEVELS <= self.level_count == len(self.values):
            return False
        is_whole_table = len(self.numbers) == self.case_count
        max_row_number = len(self.values) if is_whole_table else self.case_count
        return bool(self.values.min() >= 0 and self.values.max() <= max_row_number)

    @cached_property
    def is_date(self) -> bool:
        """Whether the column holds dates.

        That includes serial numbers a day, week, month, quarter or year apart, and integers like 202401 or 20240131."""
        if not self.is_integer or self.level_count <= 1:
            return self.type is ColumnType.DATE
        if any(_is_year_period(numbers).all() for numbers in (self.values, self.values // 100)):
            return True
        is_recent = RECENT_SERIALS[0] <= self.values.min() and self.values.max() <= RECENT_SERIALS[1]
        return bool(is_recent and np.isin(np.diff(np.unique(self.values[:_LEADING_ROW_COUNT])), DATE_STEPS).all())

    @cached_property
    def is_key_like(self) -> bool:
        """Whether the column holds dates, or labels under the heading of a key or a period."""
        has_key_heading = lexicon.is_key(self.heading) or lexicon.is_time(self.heading)
        return self.is_date or (has_key_heading and (self.type is ColumnType.TEXT or self.is_integer))

    @cached_property
    def is_measure(self) -> bool:
        """Whether the column holds numbers other than dates, IDs, row numbers, horizons or folds.

        Any other non-empty column is a label column."""
        if self.type is not ColumnType.NUMBER:
            return False
        if lexicon.is_observed(self.heading) or not self.is_integer:
            return not (self.is_row_number and lexicon.split_words(self.heading) == ("observation",))
        if self.is_key_like:
            return False
        if self.has_repeats and (lexicon.is_model_column(self.heading) or lexicon.is_horizon_heading(self.heading)):
            return False
        if lexicon.is_model_name(self.heading):
            return True
        is_counter = self.has_repeats and (lexicon.is_repetition_key(self.heading) or lexicon.is_segment(self.heading))
        return not (is_counter or self.is_row_number)


def _is_year_period(numbers: Floats) -> np.ndarray:
    is_in_range = (numbers >= YEAR_PERIODS[0]) & (numbers <= YEAR_PERIODS[1])
    return is_in_range & (numbers % 100 >= 1) & (numbers % 100 <= _WEEKS_IN_YEAR)


def profile_columns(table: Table) -> list[Profile]:
    """Return a Profile of each column of `table`, from a deterministic sample of its cases."""
    rows = np.flatnonzero(table.build_case_mask())
    case_count = len(rows)
    if case_count > _SAMPLE_SIZE:
        # A fixed stride could alias with the cycle of the months or the horizons.
        offsets = np.arange(_SAMPLE_SIZE) * (math.sqrt(5) - 1) / 2 % 1 * (case_count - _LEADING_ROW_COUNT)
        rows = np.concatenate(
            [rows[:_LEADING_ROW_COUNT], rows[_LEADING_ROW_COUNT + np.unique(offsets.astype(np.intp))]]
        )
    samples = [column.take(rows) for column in table.columns]
    is_filled = np.any([sample.is_filled for sample in samples], axis=0)
    if case_count <= _SAMPLE_SIZE:
        case_count = int(is_filled.sum())
    _, decimal_mark = read_columns(sample.take(slice(_LEADING_ROW_COUNT)) for sample in samples)
    profiles = []
    for index, sample in enumerate(samples):
        cells = sample.take(is_filled)
        column_type, numbers = _classify_cells(cells, decimal_mark)
        if column_type is ColumnType.EMPTY and table.columns[index].take(table.build_case_mask()).is_filled.any():
            column_type = ColumnType.NUMBER if np.isfinite(table.columns[index].numbers).any() else column_type
        profiles.append(Profile(index, table.headings[index], column_type, numbers, cells, case_count))
    return profiles


def _classify_cells(cells: Column, decimal_mark: str) -> tuple[ColumnType, Floats]:
    """Return the type that most cells have, and the numbers. A column of nothing but `NA` is empty."""
    numbers = estimate_numbers(cells.verbatim if decimal_mark == "," else cells, decimal_mark).copy()
    text_count = date_count = 0
    if cells.codes is not None:
        rows = np.flatnonzero((cells.codes >= 0) & np.isnan(numbers))
        codes, inverse, counts = np.unique(cells.codes[rows], return_inverse=True, return_counts=True)
        texts = [_parse_text(cells.non_numbers[code]) for code in codes.tolist()]
        is_date = np.array([is_period(text) for text in texts], np.bool_)
        matches = [_QUANTITY_PATTERN.fullmatch(text) for text in texts]
        quantities = np.array([float(match[1]) if match else np.nan for match in matches])
        if 2 * len(texts) <= len(rows):
            # Repeated, `3 month` and `2 wk ahead` are labels.
            quantities[:] = np.nan
        numbers[rows] = np.where(is_date, np.nan, quantities)[inverse]
        date_count = int(counts[is_date].sum())
        text_count = int(counts[~is_date & np.isnan(quantities) & np.array(list(map(bool, texts)), np.bool_)].sum())
    number_count = int(np.count_nonzero(~np.isnan(numbers)))
    if text_count > number_count + date_count:
        return ColumnType.TEXT, numbers
    # A host marks the sheet's whole column, so a date in a title would otherwise count.
    serial_count = np.count_nonzero((numbers >= _PLAUSIBLE_SERIALS[0]) & (numbers <= _PLAUSIBLE_SERIALS[1]))
    if date_count > number_count or (cells.has_dates and 2 * serial_count > number_count):
        return ColumnType.DATE, numbers
    return ColumnType.NUMBER if number_count else ColumnType.EMPTY, numbers


def _parse_text(cell: object) -> str:
    """Return the text of `cell`, or "" for an error or a dash.

    Many reports write a dash for zero or a missing value."""
    text = parse_cell_text(str(cell))
    return text if isinstance(text, str) and text not in "-–—" else ""


def find_measures(profiles: list[Profile]) -> list[Profile]:
    """Return the columns that may be observed or predicted."""
    return [column for column in profiles if column.is_measure and not lexicon.is_case_attribute(column.heading)]


def find_labels(profiles: list[Profile]) -> list[Profile]:
    return [column for column in profiles if not column.is_measure and column.type is not ColumnType.EMPTY]
