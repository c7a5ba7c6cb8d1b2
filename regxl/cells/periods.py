"""Recognition of labels that name periods."""

import calendar
import re

MONTH_NUMBERS = {name[:3].casefold(): number for number, name in enumerate(calendar.month_name) if name}
_MONTH_NAME = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in calendar.month_name[1:]) + "|sept"
_YEAR = r"(?:19|20|21)\d\d"
_TIME = r"(?:[T ]+\d\d?:\d\d[\d:.]*\s*(?:[ap]m)?\s*(?:Z|UTC|[-+][\d:]+)?)?"
_PERIOD = re.compile(
    rf"{_YEAR}[-/.]\d\d?(?:[-/.]\d\d?{_TIME})?|(?:FY)?{_YEAR}\W?[QWMHP]\d\d?|[QWMHP]\d\d?\W{_YEAR}"
    rf"|\d\d?[-/.]\d\d?[-/.](?:{_YEAR}|\d\d){_TIME}|\d\d?[-/.]{_YEAR}"
    rf"|(?:\d{{1,4}}\W)?(?:{_MONTH_NAME})\.?(?:\W{{1,2}}\d{{1,4}}){{0,2}}",
    re.IGNORECASE,
)

YEARS = (1900, 2200)
YEAR_PERIODS = (190_001, 210_053)
"""Months or weeks written as 202401."""
RECENT_SERIALS = (25_569, 55_153)
"""The dates from 1970 to 2050."""
DATE_STEPS = (1, 2, 3, 4, 7, 14, 28, 29, 30, 31, 35, 89, 90, 91, 92, 365, 366)
"""The days from one period to the next, weekends and 4-4-5 calendars included."""


def is_period(text: str) -> bool:
    """Return whether `text` names a period: `2024-03-31`, `31/03/2024`, `2024 Q1`, `Mar-24` or `March`."""
    return len(text) < 40 and bool(_PERIOD.fullmatch(text.strip()))


def find_month_number(text: str) -> int:
    """Return the number of the month that begins the first word of `text`, as in `Sept 2024` or `5-Jan`, or 0."""
    return MONTH_NUMBERS.get(re.sub(r"^[\W\d_]+", "", text)[:3].casefold(), 0)


def parse_date_fields(text: str) -> list[int]:
    """Return the integers in `text`, or none if it has a 12-hour time, which is not supported."""
    if re.search(r"\d\s*[ap]m", text, re.IGNORECASE):
        return []
    return [int(digits) for digits in re.findall(r"\d+", text)]
