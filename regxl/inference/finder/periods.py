"""Detection of a header row of periods, with any adjacent row of years or of labels such as Actual."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from regxl.cells.area import Column
from regxl.cells.periods import DATE_STEPS, RECENT_SERIALS, YEAR_PERIODS, is_period
from regxl.cells.values import format_cell

_MIN_REGULAR_PERIODS = 4
"""Fewer numbers could be at regular steps by chance."""
_COUNTER_STEPS = {1, 48, 49, 89}
"""The differences between consecutive periods: 1, or at a year end 202452 to 202501 and 202412 to 202501."""


def is_period_header(columns: Sequence[Column], row: int, from_first_column: bool = False) -> bool:
    """Return whether `row` holds periods and the next row does not, which rules out cases with start and end dates.

    With `from_first_column`, the first of `columns` must hold a period."""
    periods = _find_periods(columns, row)
    return (0 in periods if from_first_column else bool(periods)) and not _find_periods(columns, row + 1)


def read_period_headings(columns: Sequence[Column], rows: Sequence[int]) -> list[str] | None:
    """Return headings such as `Actual 2024 Jan`, or None unless one of the header's `rows` holds periods."""
    row = next((row for row in reversed(rows) if is_period_header(columns, row)), None)
    if row is None:
        return None
    periods = _find_periods(columns, row)
    start = min(periods)
    texts_by_row = {header_row: [format_cell(column.get_cell(header_row)) for column in columns] for header_row in rows}
    headings = [periods.get(index, text) for index, text in enumerate(texts_by_row.pop(row))]
    fallbacks = [
        next(filter(None, cells), "") for cells in zip(headings, *reversed(texts_by_row.values()), strict=True)
    ]
    lower_rows = [texts for header_row, texts in texts_by_row.items() if header_row > row]
    if any(texts[index] and not headings[index] for texts in lower_rows for index in range(start, max(periods))):
        headings[start:] = fill_right(headings[start:])
    for texts in reversed(texts_by_row.values()):
        filled_headings = list(filter(None, headings[start:]))
        if len(set(filled_headings)) == len(filled_headings):
            break
        labels = fill_right(texts[max(start - 1, 0) :])[min(start, 1) :]
        headings[start:] = [
            f"{label} {text}".strip() if text else "" for label, text in zip(labels, headings[start:], strict=True)
        ]
    return fallbacks[:start] + [
        text or fallback for text, fallback in zip(headings[start:], fallbacks[start:], strict=True)
    ]


def fill_right(texts: list[str]) -> list[str]:
    """Replace each empty text with the previous one, since a merged cell stores its text in its first column."""
    return list(accumulate(texts, lambda previous, text: text or previous, initial=""))[1:]


def _find_periods(columns: Sequence[Column], row: int) -> dict[int, str]:
    """Return the periods of a row by column, if they are most of its cells from the first of them on."""
    cells = {index: cell for index, column in enumerate(columns) if (cell := column.get_cell(row)) is not None}
    periods = {index: format_cell(cell) for index, cell in cells.items() if isinstance(cell, str) and is_period(cell)}
    numbers = {index: cell for index, cell in cells.items() if isinstance(cell, float)}
    serials = {index: number for index, number in numbers.items() if _is_serial(number)}
    if 2 * len(serials) > len(numbers):
        numbers = serials
    if len(periods) <= len(numbers) and len(set(numbers.values())) > 1:
        if _has_own_header(columns, row, numbers):
            return {}
        if numbers is serials and _are_dates(columns, row, numbers):
            periods |= {index: columns[index].format_date(number) for index, number in numbers.items()}
        elif len(numbers) < len(cells) and _are_period_numbers(list(dict.fromkeys(numbers.values()))):
            periods = {index: format_cell(number) for index, number in numbers.items()}
    if len(set(periods.values())) <= 1:
        return {}
    return periods if 2 * len(periods) > sum(index >= min(periods) for index in cells) else {}


def _is_serial(cell: object) -> bool:
    return isinstance(cell, float) and RECENT_SERIALS[0] <= cell <= RECENT_SERIALS[1]


def _has_own_header(columns: Sequence[Column], row: int, numbers: dict[int, float]) -> bool:
    cells_above = {columns[index].get_cell(row - 1) for index in numbers} if row else set()
    return len(cells_above) == len(numbers) and all(isinstance(cell, str) for cell in cells_above)


def _are_dates(columns: Sequence[Column], row: int, serials: dict[int, float]) -> bool:
    distinct_serials = list(dict.fromkeys(serials.values()))
    is_month_boundary = [
        any(columns[0].format_date(day).endswith("-01") for day in (serial, serial + 1)) for serial in distinct_serials
    ]
    is_regular = all(current - previous in DATE_STEPS for previous, current in pairwise(distinct_serials)) or 2 * sum(
        is_month_boundary
    ) > len(distinct_serials)
    if is_regular and len(distinct_serials) >= _MIN_REGULAR_PERIODS:
        return True
    differs_from_next_row = not any(_is_serial(columns[index].get_cell(row + 1)) for index in serials)
    return differs_from_next_row and (is_regular or all(columns[index].has_dates for index in serials))


def _are_period_numbers(numbers: list[float]) -> bool:
    has_valid_start = numbers[0] == 1 or YEAR_PERIODS[0] <= numbers[0] <= YEAR_PERIODS[1]
    return (
        has_valid_start
        and len(numbers) >= _MIN_REGULAR_PERIODS
        and {current - previous for previous, current in pairwise(numbers)} <= _COUNTER_STEPS
    )
