"""Detects the dates that head the columns of a block of cells, or label its rows."""

from collections.abc import Sequence

import numpy as np

from regxl.cells.area import Column
from regxl.cells.locators import LineLocator, Locator
from regxl.cells.periods import DATE_STEPS, RECENT_SERIALS
from regxl.cells.table import Table
from regxl.core.cases import Floats
from regxl.inference.header import is_year

_MONTHS_PER_YEAR = 12
# Fewer numbers than this are too often a period apart by chance.
_MIN_EVEN_PERIODS = 3
# Unevenly spaced periods must exceed every value below them by this factor.
_MIN_HEADER_RATIO = 3


def has_period_header(lines: Sequence[LineLocator], blocks: Sequence[Sequence[Column]]) -> bool:
    """Return whether dates or years head the blocks. `lines` has one column of each block."""
    if len(blocks[0][0]) <= 1:
        return False
    if all(_has_date_format(line, 0) and not _has_date_format(line, 1) for line in lines):
        return True
    first_rows = np.array([[column.numbers[0] for column in block] for block in blocks])
    header = first_rows[0]
    if len(blocks) == 1 or (first_rows != header).any() or not _are_periods(header):
        return False
    if len(header) >= _MIN_EVEN_PERIODS and np.isin(np.diff(header), DATE_STEPS).all():
        return True
    values = np.concatenate([column.numbers[1:] for block in blocks for column in block])
    return bool(np.all(np.diff(header) > 0) and _MIN_HEADER_RATIO * np.fmax.reduce(np.abs(values)) < header[0])


def has_period_column(parts: Sequence[Table]) -> bool:
    """Return whether the first of a block's columns holds its dates, alike in the observed and predicted ranges."""
    columns = parts[0].columns
    if len(columns) == 1 or not np.array_equal(columns[0].numbers, columns[1].numbers, equal_nan=True):
        return False
    if _has_date_format(parts[0].locators[0], 0) and not _has_date_format(parts[1].locators[0], 0):
        return True
    numbers = columns[0].numbers[~np.isnan(columns[0].numbers)]
    return len(numbers) > 1 and _are_periods(numbers) and bool(np.isin(np.diff(numbers), DATE_STEPS).all())


def _has_date_format(line: Locator, row: int) -> bool:
    if not isinstance(line, LineLocator) or not line.area.metadata:
        return False
    row_offset, column_offset = (line.index, line.start + row) if line.is_horizontal else (line.start + row, line.index)
    return line.area.metadata.is_date(line.area.top + row_offset, line.area.left + column_offset)


def _are_periods(numbers: Floats) -> bool:
    """Return whether all `numbers` are years, dates, or months written as 202401."""
    years, months = np.divmod(numbers, 100)
    is_month = is_year(years) & (months >= 1) & (months <= _MONTHS_PER_YEAR)
    is_date = (numbers >= RECENT_SERIALS[0]) & (numbers <= RECENT_SERIALS[1])
    return bool((numbers % 1 == 0).all() and (is_year(numbers).all() or is_date.all() or is_month.all()))
