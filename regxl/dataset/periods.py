"""Sorts periods by time, and applies the option `last`."""

from functools import reduce
from operator import mul

import numpy as np

from regxl.cells.dates import compute_period_dates
from regxl.cells.keys import Codes
from regxl.cells.labels import combine_labels, read_labels, validate_labels
from regxl.cells.period_order import are_in_calendar_order, find_time_order, reorder_labels
from regxl.cells.periods import YEARS
from regxl.cells.table import Table
from regxl.core.cases import Indexes, Labels
from regxl.dataset.missing import find_missing_cells
from regxl.errors import InputError
from regxl.options import Role
from regxl.schema import ColumnSchema


def sort_periods(parts: list[Labels]) -> Labels | None:
    """Return the combinations of the time columns `parts`, earliest first, or None if their order is unknown."""
    periods = combine_labels(parts)
    order = find_time_order(periods.names) if len(parts) == 1 else None
    if order is None:
        first_rows = np.sort(Codes(periods.codes, len(periods)).first_rows)
        ranks = _rank_periods([Labels(part.codes[first_rows], part.names) for part in parts])
        # A single column here may be day-first or month-first, so the row order must confirm the ranks.
        if ranks is None or (len(parts) == 1 and (np.diff(ranks) < 0).any()):
            return None
        order = periods.codes[first_rows[np.argsort(ranks, kind="stable")]].tolist()
    return reorder_labels(periods, order)


def keep_last_periods(table: Table, columns: ColumnSchema) -> Table:
    """Return `table` with only the last periods that have observed values, if the option `last` is set.

    Raise InputError if there is no time column, or the order of the periods is unknown."""
    period_count = columns.last_period_count
    if period_count is None:
        return table
    if not columns[Role.TIME]:
        raise InputError(f"last={period_count} requires a column of periods. Name it with the option time.")
    observed_column = table.columns[columns.get_columns(Role.OBSERVED, Role.MODEL)[0]]
    is_observed = table.build_case_mask() & ~find_missing_cells(observed_column)
    for index in columns[Role.TIME]:
        is_observed &= validate_labels(table.columns[index]).all_kinds == 0
    rows = np.flatnonzero(is_observed)
    if not len(rows):
        return table
    ranks = _rank_periods([read_labels(table.columns[index].take(rows)) for index in columns[Role.TIME]])
    if ranks is None:
        raise InputError(
            f"last={period_count} requires the order of the periods, and {table.describe_columns(columns[Role.TIME])} "
            "does not show it. Use dates, or sort the rows by time."
        )
    table = table.copy()
    reason = "before the last period" if period_count == 1 else f"before the last {period_count} periods"
    table.exclude_rows(reason, rows[ranks <= ranks.max() - period_count])
    return table


def _rank_periods(parts: list[Labels]) -> Indexes | None:
    """Return the rank in time of each row's period, or None if neither its labels nor the rows' order show it."""
    dates = [compute_period_dates(labels.names) for labels in parts]
    times = [values[labels.codes] for values, labels in zip(dates, parts, strict=True) if values is not None]
    # A column of years is the primary sort key, whatever its index.
    times.sort(key=lambda values: not YEARS[0] < values.min() <= values.max() < YEARS[1])
    if len(times) == len(parts):
        return np.unique(np.column_stack(times), axis=0, return_inverse=True)[1]
    # Months without a year are in order of appearance, unless that contradicts the calendar or a column of years.
    periods = reduce(mul, (Codes(labels.codes, len(labels)) for labels in parts)).renumber_by_appearance()
    undated_parts = [labels for values, labels in zip(dates, parts, strict=True) if values is None]
    are_years_ascending = all((np.diff(years[periods.first_rows]) >= 0).all() for years in times[:1])
    return (
        periods.codes
        if are_years_ascending and all(are_in_calendar_order(labels.names) for labels in undated_parts)
        else None
    )
