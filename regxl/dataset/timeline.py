"""Numbers each case's series and period, for a metric that compares a case with the previous period."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from regxl.cells.dates import compute_period_dates, compute_period_steps
from regxl.cells.labels import combine_labels, read_factor
from regxl.cells.locators import StackedLocator
from regxl.cells.periods import MONTH_NUMBERS, find_month_number, parse_date_fields
from regxl.cells.table import SUMMARY_REASONS
from regxl.core.cases import Cases, Indexes, Labels, Timeline
from regxl.dataset.periods import sort_periods
from regxl.dataset.validation import RowValidation
from regxl.errors import InputError
from regxl.options import Role


def build_timeline(validation: RowValidation, cases: Cases) -> Timeline:
    """Return the timeline that the periods give, or else the row order.

    Raise InputError if neither gives one. Its message is a clause, which the metric appends to its own name."""
    table = validation.table
    columns = validation.columns
    if cases.periods is not None:
        if len(columns[Role.TIME]) > 1:
            raise InputError(
                f"time is in several columns, {table.describe_columns(columns[Role.TIME])}. Give one of dates."
            )
        return Timeline(_number_series(cases, [cases.clusters]), _number_periods(cases.periods))
    if label_columns := [*columns.get_columns(Role.KEY, Role.SUM_TO), *columns.factor_columns]:
        raise InputError(
            f"the rows have {table.describe_columns(label_columns)} but no period. Name it with the option time."
        )
    locator = table.locators[validation.required_columns[0]]
    if isinstance(locator, StackedLocator):
        raise InputError("the observed values are in several rows and columns. Give one row or one column.")
    # Without periods, each group is treated as a separate series.
    series = _number_series(cases, [cases.clusters, cases.groups])
    if locator.noun == "index":
        index_periods = _read_index_periods(cast(Any, locator).index[validation.get_case_rows()])
        if index_periods is not None:
            return Timeline(series, _number_periods(index_periods))
    return Timeline(series, _number_rows(validation))


def _number_series(cases: Cases, labels: list[Labels | None]) -> Indexes:
    """Return a code for each case's combination of `labels`, ignoring the entries that are None."""
    parts = [part for part in labels if part is not None]
    return combine_labels(parts).codes if parts else np.zeros(len(cases), np.intp)


def _read_index_periods(index: Any) -> Labels | None:
    """Return a pandas index of dates as periods, and None for any other that ascends. Raise InputError otherwise."""
    if index.inferred_type in ("datetime64", "datetime", "date", "period"):
        codes, names = index.factorize(sort=True)
        return Labels(codes, names.astype(str).tolist())
    if index.nlevels > 1 or not (index.is_monotonic_increasing and index.is_unique):
        raise InputError("the index is neither dates nor one ascending level. Pass one series, sorted, as an array.")
    return None


def _number_periods(periods: Labels) -> Indexes:
    """Return the position of each case's period, counting the periods that have no case.

    Raise InputError unless the labels show both their order and their distances."""
    sorted_periods = sort_periods([periods])
    steps = _count_period_steps(sorted_periods.names) if sorted_periods else None
    if sorted_periods is None or steps is None:
        raise InputError(
            f'periods such as "{str(periods.names[0])[:30]}" do not show their order. Use full dates or numbers.'
        )
    return steps[sorted_periods.codes]


def _count_period_steps(names: Sequence[str | float]) -> Indexes | None:
    """Return the position of each of the sorted `names`, or None unless all are dates, months or numbered periods."""
    if compute_period_dates(names) is not None:
        return compute_period_steps(names)
    months = [find_month_number(str(name)) for name in names]
    fields = [parse_date_fields(str(name)) for name in names]
    if all(months) and not any(fields):
        numbers, cycle_length = np.array(months), len(MONTH_NUMBERS)
    elif len(set(months)) == 1 and all(len(name_fields) == 1 for name_fields in fields):
        numbers = np.ravel(fields)
        cycle_length = int(numbers.max())
    else:
        return None
    return np.where(numbers < numbers[0], numbers + cycle_length, numbers)


def _number_rows(validation: RowValidation) -> Indexes:
    """Return each case's position among the rows of its series. Excluded rows count, except for summaries."""
    table = validation.table
    factors = [read_factor(table.columns[index]) for index in validation.columns.get_columns(Role.GROUP, Role.CLUSTER)]
    series_keys = [factor.codes if isinstance(factor, Labels) else factor for factor in factors]
    is_summary = np.zeros(len(table), np.bool_)
    for reason in table.excluded_rows.keys() & SUMMARY_REASONS:
        is_summary[table.excluded_rows[reason]] = True
    return np.argsort(np.lexsort([*series_keys, is_summary]))[validation.get_case_rows()]
