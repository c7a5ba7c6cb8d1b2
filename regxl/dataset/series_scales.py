"""Computes the scales of MASE and RMSSE from each series' history. The naive forecast lags by date, not by row."""

from dataclasses import dataclass

import numpy as np

from regxl.cells.area import Column
from regxl.cells.dates import compute_period_dates, compute_period_steps
from regxl.cells.labels import combine_labels, read_labels, validate_labels
from regxl.cells.period_order import sort_period_labels
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table
from regxl.cells.values import CellKind, build_cell_error, read_columns
from regxl.core.cases import Floats, Indexes, Labels
from regxl.core.naive import compute_scales_before
from regxl.dataset.periods import sort_periods
from regxl.errors import InputError
from regxl.options import Role
from regxl.schema import ColumnSchema, HistorySchema


@dataclass(frozen=True)
class History:
    table: Table
    schema: HistorySchema


def compute_series_scales(
    history: History, table: Table, columns: ColumnSchema, rows: slice | Indexes
) -> tuple[dict[str, float | Floats], str]:
    """Return each case's scales by metric, and a remark. `rows` are the cases of `table`."""
    if columns[Role.MASE_SCALE] or columns.amount_columns:
        raise InputError("history cannot be combined with mase_scale, or with amounts beside an exposure. Omit one.")
    schema = history.schema
    history_rows = RowSet(history.table)
    history_rows = history_rows.select(history.table.find_filled_rows()[history_rows.rows])
    case_count = len(table.columns[0].numbers[rows])
    series = np.zeros(case_count + len(history_rows), np.intp)
    if schema.series_columns:
        column_pairs = [
            (table.columns[holdout_index].take(rows), history_rows.get_column(history_index))
            for holdout_index, history_index in schema.series_columns.items()
        ]
        series = combine_labels([_read_joint_labels(*pair) for pair in column_pairs]).codes
    case_series, history_series = series[:case_count], series[case_count:]
    periods, end_periods = _find_periods(history, history_rows, history_series, table, columns, rows, case_series)
    values = _read_values(history_rows, schema.value_column)
    values = np.where(np.isin(values, columns.missing_values), np.nan, values)
    scales = compute_scales_before(values, history_series, periods, schema.season, case_series, end_periods)
    remark = f"MASE and RMSSE are scaled by each series' own history, with a season of {schema.season}."
    if constant_count := len(np.unique(case_series[~(scales["MASE"] > 0)])):
        remark += f" {constant_count:,} series lack a history that changes, and so have neither."
    return dict(scales), remark


def _read_values(rows: RowSet, index: int) -> Floats:
    """Return the numbers of column `index`, with NaN for a missing value. Raise InputError for an invalid cell."""
    column = rows.get_column(index)
    values = read_columns([column])[0][0]
    invalid_positions = np.flatnonzero(values.all_kinds > CellKind.MISSING)
    if len(invalid_positions):
        position = int(invalid_positions[0])
        subject = f"The history's {rows.get_address(index, position)}"
        raise build_cell_error(subject, values.get_kind(position), column.get_cell(position))
    return values.numbers


def _read_joint_labels(*columns: Column) -> Labels:
    """Return the labels of the concatenated `columns`, with shared codes. Raise InputError for a missing label."""
    column = Column.concatenate([column.verbatim for column in columns])
    if validate_labels(column).kinds is not None:
        raise InputError("history has a row with no series or no period. Fill in the label, or delete the row.")
    return sort_period_labels(read_labels(column))


def _find_periods(
    history: History,
    history_rows: RowSet,
    history_series: Indexes,
    table: Table,
    columns: ColumnSchema,
    rows: slice | Indexes,
    case_series: Indexes,
) -> tuple[Indexes, Indexes]:
    """Return the period number of each row of the history, and for each case the first period that it may not use."""
    schema = history.schema
    no_limit = np.full(len(case_series), np.iinfo(np.int32).max)
    if schema.time_column is None:
        return np.argsort(np.argsort(history_series, kind="stable")), no_limit
    history_times = history_rows.get_column(schema.time_column)
    labels = _read_joint_labels(history_times)
    if sort_periods([labels]) is None:
        raise InputError(
            f'history has periods such as "{str(labels.names[0])[:30]}", which do not show their order. '
            "Use full dates or numbers."
        )
    steps = compute_period_steps(labels.names)
    periods = steps[labels.codes]
    limit_column = schema.cutoff_column if schema.cutoff_column is not None else columns.get_column(Role.TIME)
    if limit_column is None or (schema.cutoff_column is None and len(columns[Role.TIME]) > 1):
        return periods, no_limit
    limits = _read_joint_labels(table.columns[limit_column].take(rows))
    dates = compute_period_dates([*labels.names, *limits.names])
    if dates is None:
        if schema.cutoff_column is None and labels.names[-1] in limits.names and labels.names[0] not in limits.names:
            raise InputError(
                f'history ends at "{str(labels.names[-1])[:30]}", which is a period of the holdout and is not a date. '
                "Use full dates or numbers, or delete the holdout's rows from the history."
            )
        return periods, no_limit
    history_dates, case_dates = dates[: len(labels)], dates[len(labels) :][limits.codes]
    if schema.cutoff_column is None:
        # The history may include the holdout, whose values must not enter the scale.
        start_dates = np.full(case_series.max() + 1, np.inf)
        np.minimum.at(start_dates, case_series, case_dates)
        usable_counts = np.searchsorted(history_dates, start_dates[case_series], "left")
    else:
        usable_counts = np.searchsorted(history_dates, case_dates, "right")
    return periods, np.append(steps, steps[-1] + 1)[usable_counts]
