"""Boundary cases of ordering and dating periods."""

import datetime

import numpy as np
import pytest

from regxl.cells.dates import compute_period_dates
from regxl.cells.period_order import find_time_order
from regxl.cells.python_values import compute_serial, convert_to_serials, format_serial


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("2024 H2", "2024-07-01"),
        ("Q4 2024", "2024-10-01"),
        ("2024-W02", "2024-01-08"),
        ("31/03/24", "2024-03-31"),
        ("2024/3/5", "2024-03-05"),
        ("31/03/2024 10:30:45", "2024-03-31T10:30:45"),
    ],
)
def test_period_date_counts_days_since_1970(name, expected):
    days = (np.datetime64(expected) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    assert compute_period_dates([name]).tolist() == pytest.approx([days], abs=1e-8)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        pytest.param(["5/6/2024", "2024-01"], [1, 0], id="mixed field counts"),
        pytest.param(["13/01/2024", "01/13/2024"], None, id="no valid field order"),
        pytest.param(["31/01/2024", "01/12/2023", "01/02/2024"], [1, 0, 2], id="day first"),
        pytest.param(["02/01/2024", "12/31/2023", "01/31/2024"], [1, 2, 0], id="month first"),
        pytest.param(["31 Jan 23", "1 Jan 24", "2 Feb 23"], [0, 2, 1], id="two-digit years"),
        pytest.param(["2024 Jan 9", "2024 Jan 2", "2023 Feb 20"], [2, 1, 0], id="year before month name"),
        pytest.param(["2024-01", "North"], None, id="not all periods"),
    ],
)
def test_time_order_is_found_only_if_unique(names, expected):
    assert find_time_order(names) == expected


@pytest.mark.parametrize(("date", "expected"), [("1900-01-01", 1), ("1900-02-28", 59), ("1900-03-01", 61)])
def test_serials_skip_29_february_1900(date, expected):
    assert compute_serial(datetime.date.fromisoformat(date)) == expected
    assert convert_to_serials(np.array([date], "datetime64[D]")).tolist() == [expected]


@pytest.mark.parametrize(
    ("serial", "date_offset", "expected"),
    [(60.0, 0, "60.0"), (61.0, 0, "1900-03-01"), (61.5, 1462, "1904-03-02 12:00:00"), (2958000.0, 1462, "2958000.0")],
)
def test_serial_outside_calendar_is_formatted_as_number(serial, date_offset, expected):
    assert format_serial(serial, date_offset) == expected


def test_last_spreadsheet_date_is_formatted_as_a_date():
    assert format_serial(2_958_465.0) == "9999-12-31"
