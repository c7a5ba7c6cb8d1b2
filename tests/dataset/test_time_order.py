"""The order and spacing of periods, and the part of a history that scales each case."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regxl
from regxl import InputError
from regxl.core.cases import Labels
from regxl.dataset.build import build_dataset
from regxl.dataset.periods import keep_last_periods, sort_periods
from regxl.dataset.series_scales import History, compute_series_scales
from regxl.dataset.timeline import build_timeline
from regxl.options import Role
from regxl.schema import ColumnSchema, Extract, HistorySchema, Layout
from tests.dataset.loading import make_table

ROLES = {Role.OBSERVED: (0,), Role.MODEL: (1,)}


def make_timed_table(*time_columns):
    values = list(range(1, len(time_columns[0]) + 1))
    times = {f"Time{number}": column for number, column in enumerate(time_columns)}
    columns = ColumnSchema(ROLES | {Role.TIME: tuple(range(2, 2 + len(times)))})
    return make_table({"Actual": values, "Forecast": values} | times), columns


@pytest.mark.parametrize(
    ("time_columns", "period_count", "expected_rows"),
    [
        pytest.param([[3, 1, 2, 3]], 1, [0, 3], id="one period"),
        pytest.param([[3, 1, 2, 3]], 2, [0, 2, 3], id="two periods"),
        pytest.param([[12, 1, 11], [2023, 2024, 2023]], 1, [1], id="month before year"),
        pytest.param([[3000, 2500], [2023, 2024]], 1, [1], id="numbers above years"),
        pytest.param([["Nov", "Dec", "Jan"], [2023, 2023, 2024]], 2, [1, 2], id="month names"),
        pytest.param([[None, None]], 1, [0, 1], id="no period"),
    ],
)
def test_last_keeps_latest_periods(time_columns, period_count, expected_rows):
    table, columns = make_timed_table(*time_columns)
    result = keep_last_periods(table, replace(columns, last_period_count=period_count))
    assert np.flatnonzero(result.build_case_mask()).tolist() == expected_rows


def test_last_rejects_month_names_with_descending_years():
    table, columns = make_timed_table(["Jan", "Feb"], [2024, 2023])
    with pytest.raises(InputError, match="last=1 requires the order"):
        keep_last_periods(table, replace(columns, last_period_count=1))


def test_periods_of_two_columns_are_sorted_by_year_first():
    months = Labels(np.array([0, 2, 1]), [1.0, 11.0, 12.0])
    years = Labels(np.array([1, 0, 0]), [2023.0, 2024.0])
    assert sort_periods([months, years]).codes.tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("labels", "expected_steps"),
    [
        pytest.param(["Oct", "Nov", "Feb"], [1, 3], id="months across a year end"),
        pytest.param(["P1", "P2", "P5"], [1, 3], id="numbered periods"),
        pytest.param(["Market day 1", "Market day 2", "Market day 5"], [1, 3], id="prefix that begins like a month"),
        pytest.param(["2024-01", "2024-02", "2024-05"], [1, 3], id="dates"),
    ],
)
def test_timeline_counts_absent_periods(labels, expected_steps):
    dataset = build_dataset(*make_timed_table(labels))
    assert np.diff(build_timeline(dataset.validation, dataset.cases).positions).tolist() == expected_steps


def test_timeline_rejects_labels_with_two_numbers():
    dataset = build_dataset(*make_timed_table(["Run 1 step 1", "Run 1 step 2"]))
    with pytest.raises(InputError, match="do not show their order"):
        build_timeline(dataset.validation, dataset.cases)


def build_indexed_timeline(index):
    observed = pd.Series([1.0, 4.0, 9.0], index)
    dataset = regxl.compare(observed, {"A": observed + 1})._findings.dataset
    return build_timeline(dataset.validation, dataset.cases)


def test_ascending_index_gives_consecutive_periods():
    assert build_indexed_timeline([10, 20, 50]).positions.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "index",
    [[3, 2, 1], [1, 1, 2], pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)])],
    ids=["descending", "duplicate", "two levels"],
)
def test_timeline_rejects_index_without_time_order(index):
    with pytest.raises(InputError, match="neither dates nor one ascending level"):
        build_indexed_timeline(index)


def make_history(cutoff_column=None):
    """Return a history whose naive errors in periods 2, 3 and 4 are 1, 3 and 8."""
    table = make_table({"Value": [10, 11, 14, 22], "Period": [1, 2, 3, 4]})
    return History(table, HistorySchema(Layout(Extract(0)), 0, {}, 1, cutoff_column, 1))


@pytest.mark.parametrize(
    ("time_columns", "cutoff_column", "expected"),
    [
        pytest.param((), None, [4, 4], id="no period uses all"),
        pytest.param((2,), None, [1, 1], id="history ends before first holdout period"),
        pytest.param((2, 3), None, [4, 4], id="two time columns use all"),
        pytest.param((), 2, [4, 2], id="cutoff is inclusive"),
        pytest.param((2, 3), 2, [4, 2], id="cutoff with two time columns"),
    ],
)
def test_scale_uses_history_known_before_case(time_columns, cutoff_column, expected):
    table, _ = make_timed_table([4, 3], [2024, 2024])
    columns = ColumnSchema(ROLES | {Role.TIME: time_columns})
    scales, _ = compute_series_scales(make_history(cutoff_column), table, columns, slice(None))
    assert scales["MASE"] == pytest.approx(expected)


def test_history_rejects_amount_columns():
    table, columns = make_timed_table([5, 6])
    with pytest.raises(InputError, match="amounts beside an exposure"):
        compute_series_scales(make_history(), table, replace(columns, amount_columns=(0,)), slice(None))
