"""Boundary cases of the values that a formula takes and returns."""

import datetime

import numpy as np
import pytest

from regxl import ErrorValue, InputError, evaluate
from regxl.formulas.arguments import convert_to_areas
from regxl.formulas.history import build_history_table, compute_history_scales
from regxl.formulas.intervals import map_columns_by_level, read_levels


def test_datetime_array_becomes_serials():
    (area,) = convert_to_areas(np.array(["2000-01-01T12"], "datetime64[ns]"))
    assert area.columns[0].numbers.tolist() == [36526.5]


def test_empty_items_in_levels_are_ignored():
    assert read_levels("0.1; ; 0.9;") == [0.1, 0.9]


def test_levels_include_zero_and_one():
    assert map_columns_by_level([0, 1], ["low", "high"]) == {0: "low", 1: "high"}


@pytest.mark.parametrize(
    ("history", "season", "expected"),
    [([3, 3, 3], 1, "never changes"), ([1, 5, 1, 5], 2, "repeats exactly every 2 periods")],
)
def test_zero_scale_error_names_its_cause(history, season, expected):
    with pytest.raises(InputError, match=expected) as exception_info:
        compute_history_scales(build_history_table(convert_to_areas(history)), season)
    assert exception_info.value.error is ErrorValue.DIV0


def test_tidy_returns_dates_and_booleans_as_text():
    rows = [["Date", "Promotion", "Actual", "Forecast"]]
    rows += [[datetime.date(2024, month, 15), month == 2, 10 * month, 7 * month] for month in (3, 1, 2)]
    assert evaluate("REG_TIDY", rows)[1:] == [
        ["2024-03-15", "FALSE", 30, 21],
        ["2024-01-15", "FALSE", 10, 7],
        ["2024-02-15", "TRUE", 20, 14],
    ]


def test_top_errors_rejects_single_group():
    ((error, message),) = evaluate("REG_TOPERRORS", [1, 5], [2, 3], ["a", "a"])
    assert error is ErrorValue.VALUE
    assert "only one label" in message
