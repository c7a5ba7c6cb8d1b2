"""Periods as points in time, so that they can be compared and the gaps between them counted."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from regxl.cells.periods import YEAR_PERIODS, find_month_number, is_period, parse_date_fields
from regxl.core.cases import Floats, Indexes

_PART_OF_YEAR = re.compile(r"(?:fy)?(?:(\d{4})\W?([qhwmp])(\d\d?)|([qhwmp])(\d\d?)\W(\d{4}))")
_COMPACT_DATE = re.compile(r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:\.0)?$")
_MONTH_AND_POSSIBLE_DAY = re.compile(r"\d\d?\W[a-z]{3,9}\.?|[a-z]{3,9}(?:\.? \d\d|\W+\d)", re.IGNORECASE)
"""`Jan-24` is not included, since spreadsheets write only a year in that format."""
_MONTHS_IN_PART = {"q": 3, "h": 6, "m": 1, "p": 1}
_SECONDS_IN_DAY = 86_400
_SHORTEST_MONTH_DAYS = 28
_MAX_DAY = 31
_CENTURY = 100
_FIRST_TWO_DIGIT_YEAR = 1969
"""As in POSIX, 69 is 1969 and 68 is 2068."""
_MONTHS_IN_YEAR = 12
_LEAP_YEAR = 2000
_DAYS_IN_LEAP_YEAR = 366
_STEP_TOLERANCE = 0.01
_MAX_STEPS = 2**30
"""Keeps a period's step number within the index type of 32-bit Python."""


def compute_period_dates(names: Sequence[str | float]) -> Floats | None:
    """Return the start of each period in `names`, in days, or the numbers themselves if all are numbers.

    Return None if any name is not a period with a year."""
    if (numbers := _parse_numbers(names)) is not None:
        return numbers
    return min(list_date_candidates(names), key=_rank_date_candidate, default=None)


def list_date_candidates(names: Sequence[str | float]) -> list[Floats]:
    """Return `names` as days since 1970, in each field order (day first, month first) that is valid for all of them."""
    if _are_days_without_year(names):
        return []
    candidates = (_parse_dates(names, is_day_first) for is_day_first in (True, False))
    return [dates for dates in candidates if dates is not None]


def _parse_numbers(names: Sequence[str | float]) -> Floats | None:
    with suppress(ValueError):
        return np.array([float(name) for name in names])
    return None


def _rank_date_candidate(dates: Floats) -> tuple[int, float]:
    """Return a sort key: the irregularity of `dates`, then their negated time span.

    The span breaks a tie between two regular series, since months are likelier than the first days of January."""
    gaps = np.diff(np.unique(dates))
    return _measure_irregularity(gaps), -gaps.sum()


def _measure_irregularity(gaps: np.ndarray, max_step: float = np.inf) -> int:
    """Return the longest of `gaps` in steps, which is 1 for a regular series. A step is the shortest gap."""
    return round(gaps.max() / min(gaps.min(), max_step)) if len(gaps) else 1


def _are_days_without_year(names: Sequence[str | float]) -> bool:
    """Return whether those of `names` that are a month and a number, such as `05-Jan` or `Jan 24`, hold days.

    The numbers are two-digit years only if that gives a regular series, or one that ascends in the order of `names`.
    If days give a regular series too, a number is a day before its month and a year after it."""
    texts = [text for text in (str(name).strip() for name in names) if _MONTH_AND_POSSIBLE_DAY.fullmatch(text)]
    fields = [(find_month_number(text), *parse_date_fields(text)) for text in texts]
    try:
        days = np.unique([datetime.date(_LEAP_YEAR, month, day).toordinal() for month, day in fields])
    except ValueError:
        return False
    if not texts or not all(re.search(r"\d\d", text) for text in texts):
        return bool(texts)
    # The days may continue into a new year, so the longest gap around the calendar is outside the series.
    day_gaps = np.sort(np.diff(days, append=days[0] + _DAYS_IN_LEAP_YEAR))[:-1]
    months = list(dict.fromkeys(_MONTHS_IN_YEAR * year + month for month, year in fields))
    if months != sorted(months) and _measure_irregularity(np.diff(sorted(months)), max_step=_MONTHS_IN_YEAR) > 1:
        return True
    return texts[0][0].isdigit() and _measure_irregularity(day_gaps) == 1


def compute_period_steps(names: Sequence[str | float]) -> Indexes:
    """Return a step number for each of the sorted `names`. The numbers skip the periods that are missing.

    Working days, and labels that are not dates, are numbered consecutively."""
    names = [_COMPACT_DATE.sub(r"\1-\2-\3", str(name)) for name in names]
    dates, consecutive = compute_period_dates(names), np.arange(len(names))
    if dates is None or len(dates) <= 1 or (np.diff(dates) <= 0).any():
        return consecutive
    if _parse_numbers(names) is not None:
        return _count_steps(_unpack_year_periods(dates))
    days = np.floor(dates).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]").astype(np.int64)
    if np.diff(dates).min() >= _SHORTEST_MONTH_DAYS and np.diff(months).all():
        return _count_steps(months)
    if np.diff(dates).min() == 1 and np.is_busday(days).all():
        return np.busday_count(days[0], days).astype(np.intp)
    return _count_steps(dates * _SECONDS_IN_DAY)


def _count_steps(times: np.ndarray) -> Indexes:
    """Return `times` in multiples of their smallest gap, or numbered consecutively if they are not such multiples."""
    steps = (times - times[0]) / np.diff(times).min()
    is_regular = np.allclose(steps, steps.round(), rtol=0, atol=_STEP_TOLERANCE) and steps[-1] < _MAX_STEPS
    return steps.round().astype(np.intp) if is_regular else np.arange(len(times))


def _unpack_year_periods(numbers: Floats) -> Floats:
    """Return YYYYPP `numbers` on a linear scale, so that 202412 and 202501 differ by 1. Other numbers are unchanged."""
    if numbers.min() < YEAR_PERIODS[0] or numbers.max() > YEAR_PERIODS[1]:
        return numbers
    years, periods = np.divmod(numbers, 100)
    return years * periods.max() + periods


def _parse_dates(names: Sequence[str | float], is_day_first: bool) -> Floats | None:
    """Return `names` as days since 1970, or None if any is not a date."""
    try:
        timestamps = [_parse_date(str(name).strip().casefold(), is_day_first) for name in names]
    except ValueError:
        return None
    return np.array([timestamp.timestamp() / _SECONDS_IN_DAY for timestamp in timestamps])


def _parse_date(text: str, is_day_first: bool) -> datetime.datetime:
    """Return the start of the period in lower-case `text`. Raise ValueError if it is no period or lacks a year."""
    if not is_period(text):
        raise ValueError(f"{text!r} is not a period.")
    if match := _PART_OF_YEAR.fullmatch(text):
        year, unit, number = match.group(1, 2, 3) if match[1] else match.group(6, 4, 5)
        if unit == "w":
            return datetime.datetime.fromisocalendar(int(year), int(number), 1).replace(tzinfo=datetime.UTC)
        return datetime.datetime(int(year), (int(number) - 1) * _MONTHS_IN_PART[unit] + 1, 1, tzinfo=datetime.UTC)
    with suppress(ValueError):
        timestamp = datetime.datetime.fromisoformat(text.upper())
        return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=datetime.UTC)
    return _parse_local_date(text, is_day_first)


def _parse_local_date(text: str, is_day_first: bool) -> datetime.datetime:
    """Parse a date that is not ISO 8601, such as `31/03/2024 10:30` or `mar-24`. Raise ValueError if it is invalid."""
    fields = parse_date_fields(text)
    if not fields:
        raise ValueError(f"{text!r} has no year, or has a 12-hour time.")
    month = find_month_number(text)
    date_fields, time_fields = (fields, []) if month else (fields[:3], fields[3:6])
    is_year_first = date_fields[0] > _MAX_DAY
    year = date_fields.pop(0 if is_year_first else -1)
    if year < _CENTURY:
        year = _FIRST_TWO_DIGIT_YEAR + (year - _FIRST_TWO_DIGIT_YEAR) % _CENTURY
    if month:
        date_fields.insert(0, month)
    elif is_day_first and not is_year_first:
        date_fields.reverse()
    month, day = [*date_fields, 1][:2]
    hour, minute, second = [*time_fields, 0, 0, 0][:3]
    return datetime.datetime(year, month, day, hour, minute, second, tzinfo=datetime.UTC)
