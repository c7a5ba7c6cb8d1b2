"""Boundary cases of the pivot from a long table to a side-by-side one."""

import pytest

from regxl import InputError
from regxl.dataset.operations.pivot import pivot_table
from regxl.schema import Pivot
from tests.dataset.loading import make_table


def pivot_columns(pivot, data):
    table = pivot_table(pivot, make_table(data))
    return {
        heading: [column.get_cell(row) for row in range(len(table))]
        for heading, column in zip(table.headings, table.columns, strict=True)
    }


def test_observed_label_takes_only_first_value_column_and_no_suffix():
    data = {"Id": ["x", "x"], "Series": ["A", "Actual"], "Mean": [1, 2], "Upper": [3, 4]}
    pivot = Pivot((1,), None, {2: "mean", 3: "upper"}, (0,), observed_label="Actual")
    assert pivot_columns(pivot, data) == {"Id": ["x"], "Actual": [2], "A mean": [1], "A upper": [3]}


def test_absent_observed_label_leaves_every_label_as_model():
    data = {"Id": ["x", "x"], "Horizon": [1, 1], "Series": ["A", "B"], "Value": [5, 7]}
    pivot = Pivot((2,), None, {3: ""}, (0, 1), observed_label="Actual", forecast_key_columns=(1,))
    assert pivot_columns(pivot, data) == {"Id": ["x"], "Horizon": [1], "A": [5], "B": [7]}


def pivot_levels(levels):
    data = {"Id": ["x", "x"], "Series": ["A", "A"], "Level": levels, "Value": [5, 7]}
    return pivot_columns(Pivot((1,), 2, {3: ""}, (0,)), data)


@pytest.mark.parametrize("levels", [[1, 99], [0.01, 0.99]], ids=["percentages", "fractions"])
def test_levels_are_percentages_from_one_up(levels):
    assert pivot_levels(levels) == {"Id": ["x"], "A q1": [5], "A q99": [7]}


@pytest.mark.parametrize(("levels", "address"), [([0, 0.5], "C2"), ([0.5, 1], "C3"), ([50, 100], "C3")])
def test_levels_exclude_zero_and_one(levels, address):
    with pytest.raises(InputError, match=f"{address} is not a quantile level"):
        pivot_levels(levels)
