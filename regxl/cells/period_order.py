"""The chronological order of labels that name periods."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from regxl.cells.dates import list_date_candidates
from regxl.cells.periods import YEARS, find_month_number, is_period, parse_date_fields
from regxl.cells.timestamps import convert_to_utc
from regxl.core.cases import Labels

_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d|$)|$)")


def sort_period_labels(labels: Labels) -> Labels:
    """Return `labels` in time order, or unchanged if their text does not determine it, as for months without a year."""
    order = find_time_order(labels.names)
    return labels if order is None else reorder_labels(labels, order)


def reorder_labels(labels: Labels, order: Sequence[int]) -> Labels:
    """Return `labels` renumbered so that the old code `order[0]` becomes 0, and so on."""
    return Labels(np.argsort(order)[labels.codes], [labels.names[code] for code in order])


def find_time_order(names: Sequence[str | float]) -> list[int] | None:
    """Return the indexes that sort `names` in time, or None unless they are numbers or dates with only one order.

    Unlike `compute_period_dates`, this never chooses between a day-first and a month-first order that differ."""
    if all(isinstance(name, float) for name in names):
        return _sort_indexes(names)
    if all(_ISO_DATE.match(str(name)) for name in names):
        return _sort_indexes([convert_to_utc(str(name)).replace("T", " ") for name in names])
    if not all(isinstance(name, str) and is_period(name) for name in names):
        return None
    if orders := [_sort_indexes(dates.tolist()) for dates in list_date_candidates(names)]:
        return orders[0] if orders[0] == orders[-1] else None
    # A year and a period number, such as 2024 P13, have an order without being a date.
    sort_keys = [sorted(parse_date_fields(str(name)), reverse=True) for name in names]
    return _sort_indexes(sort_keys) if all(len(key) == 2 and key[0] >= YEARS[0] for key in sort_keys) else None


def _sort_indexes(sort_keys: Sequence[Any]) -> list[int]:
    return sorted(range(len(sort_keys)), key=sort_keys.__getitem__)


def are_in_calendar_order(names: Sequence[str | float]) -> bool:
    """Return whether periods without a year ascend, wrapping at most once: `Nov, Dec, Jan` or `29-Dec, 5-Jan`."""
    sort_keys = []
    for name in map(str, names):
        month, digits = find_month_number(name), re.findall(r"\d+", name)
        if not (month or digits):
            return False
        sort_keys.append((month, *map(int, digits)))
    start = sort_keys.index(min(sort_keys)) if sort_keys else 0
    return sort_keys[start:] + sort_keys[:start] == sorted(sort_keys)
