"""The order of period labels, their dates, and the steps between them."""

import datetime

import pytest

from regxl.cells.dates import compute_period_dates, compute_period_steps
from regxl.cells.period_order import are_in_calendar_order, find_time_order


@pytest.mark.parametrize(
    "ascending",
    [
        [9.0, 10.0, 11.0],
        ["2024-01-01T01:00+02:00", "2024-01-01T00:00Z", "2024-01-01T00:00-02:00"],
        ["2024-10-27T02:30:00+02:00", "2024-10-27T02:00:00+01:00", "2024-10-27T01:15:00Z"],
        ["2023-12", "2024-01", "2024-10"],
        ["2024/9/30", "2024/10/1", "2024/10/12"],
        ["Dec 2023", "Feb 2024", "Oct 2024"],
        ["Dec-23", "Feb-24", "Oct-24"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["2023Q4", "2024Q1", "2024Q2"],
        ["31 Dec 2023", "2 Jan 2024", "1 Feb 2024"],
        ["31-Dec-23", "30-Jan-24", "01-Feb-24"],
        ["2023 Q4", "2024 Q1", "2024 Q2"],
        ["12/2023", "1/2024", "2/2024"],
        ["2023 P12", "2023 P13", "2024 P1"],
        ["Nov-99", "Dec-99", "Jan-00"],
        ["Dec-22", "Dec-23", "Dec-24"],
        ["2023 Nov", "2023 Dec", "2024 Jan"],
        ["31/12/2023", "02/01/2024", "01/02/2024"],
        ["12/31/2023", "01/02/2024", "02/01/2024"],
    ],
    ids=str,
)
def test_periods_are_sorted_in_time(ascending):
    assert find_time_order([ascending[2], ascending[0], ascending[1]]) == [1, 2, 0]


@pytest.mark.parametrize(
    "names", [["Jan", "Feb"], ["01/02/2024", "02/01/2024"], ["13/01/2024 1:00 pm", "14/01/2024"], ["2024 Q1", "North"]]
)
def test_ambiguous_periods_have_no_order(names):
    assert find_time_order(names) is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("2024 Q2", "2024-04-01"),
        ("H2 2024", "2024-07-01"),
        ("2024-W02", "2024-01-08"),
        ("Mar-24", "2024-03-01"),
        ("5 March 2024", "2024-03-05"),
        ("2024/3/5", "2024-03-05"),
        ("31/03/2024 10:30:15", "2024-03-31 10:30:15"),
        ("03/31/24", "2024-03-31"),
        ("2024-03-05T02:00+01:00", "2024-03-05 01:00"),
    ],
)
def test_period_date_is_its_start(name, expected):
    elapsed = datetime.datetime.fromisoformat(expected) - datetime.datetime(1970, 1, 1)
    assert compute_period_dates([name]).tolist() == pytest.approx([elapsed / datetime.timedelta(days=1)], abs=1e-9)


@pytest.mark.parametrize("name", ["March", "North", "31/03/2024 1:00 pm"])
def test_unsupported_period_has_no_date(name):
    assert compute_period_dates([name]) is None


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        pytest.param([10.0, 12.0, 18.0], [0, 1, 4], id="numbers"),
        pytest.param([10.0, 12.0, 17.0], [0, 1, 2], id="irregular"),
        pytest.param([202411.0, 202412.0, 202502.0], [0, 1, 3], id="year and month"),
        pytest.param([20240130.0, 20240131.0, 20240202.0], [0, 1, 3], id="compact dates"),
        pytest.param(["2023-01-31", "2023-02-28", "2023-05-31"], [0, 1, 4], id="month ends"),
        pytest.param(["01/01/2024", "01/02/2024", "01/04/2024"], [0, 1, 3], id="day first"),
        pytest.param(["2024-01-04", "2024-01-05", "2024-01-09"], [0, 1, 3], id="working days"),
        pytest.param(["2024-01-05", "2024-01-06", "2024-01-09"], [0, 1, 4], id="calendar days"),
        pytest.param(["2024-01-01", "2024-01-08", "2024-01-29"], [0, 1, 4], id="weeks"),
        pytest.param(["Jan", "Feb", "May"], [0, 1, 2], id="no year"),
        pytest.param(["2024-01"], [0], id="one period"),
        pytest.param(["2024-04", "2024-02", "2024-01"], [0, 1, 2], id="descending"),
        pytest.param(["2024-01", "Jan-24", "2024-04"], [0, 1, 2], id="repeated period"),
        pytest.param(["2023-02-01", "2023-03-01", "2023-05-01"], [0, 1, 3], id="months with a gap of 28 days"),
        pytest.param(["2024-01-01", "2024-01-29", "2024-03-25"], [0, 1, 3], id="four weeks within a month"),
        pytest.param([300098.0, 300101.0, 300107.0], [0, 1, 3], id="above YYYYMM"),
        pytest.param([98.0, 101.0, 107.0], [0, 1, 3], id="below YYYYMM"),
        pytest.param([189997.0, 190000.0, 190006.0], [0, 1, 3], id="partly below YYYYMM"),
        pytest.param([210048.0, 210075.0, 210129.0], [0, 1, 3], id="partly above YYYYMM"),
        pytest.param([0.0, 2.0, 7.0], [0, 1, 2], id="irregular from zero"),
        pytest.param([0.0, 1.0, 2.0**30], [0, 1, 2], id="too many steps"),
    ],
)
def test_steps_count_missing_periods(names, expected):
    assert compute_period_steps(names).tolist() == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["Nov", "Dec", "Jan"], True), (["P9", "P10"], True), (["Jan", "Mar", "Feb"], False), (["Jan", "x"], False)],
)
def test_calendar_order_may_wrap_once(names, expected):
    assert are_in_calendar_order(names) is expected
