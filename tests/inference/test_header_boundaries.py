"""The boundaries of header and table detection."""

import pytest

from regxl.cells.area import Area
from regxl.errors import InputError
from regxl.inference.finder import find_table_at, find_tables
from regxl.inference.finder.periods import is_period_header
from regxl.inference.header import HeaderRow, find_first_case_row

HEADER = ["Name", "Actual", "Forecast"]
CASES = [["p", 12, 14], ["q", 15, 16], ["r", 20, 18], ["s", 16, 19]]


def build_sheet(rows, top=1, left=1):
    width = max(map(len, rows))
    return Area.from_rows([row + [None] * (width - len(row)) for row in rows], top, left)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param([45300, 45307, 45314], True, id="three weeks"),
        pytest.param([45314, 45307, 45300], False, id="descending"),
        pytest.param([45300, 45305, 45316], False, id="irregular"),
        pytest.param([45322, 45292, 45382, 45351], True, id="unsorted month boundaries"),
        pytest.param([45322, 45300, 45382, 45340], False, id="half are month boundaries"),
        pytest.param([1, 2, 3, 4], True, id="four counters"),
        pytest.param([1, 2, 3], False, id="three counters"),
        pytest.param([2, 3, 4, 5], False, id="counters from 2"),
        pytest.param([202411, 202412, 202501, 202502], True, id="year end"),
        pytest.param(["2024-01", "2024-02", "Note"], True, id="most cells"),
        pytest.param(["2024-01", "2024-02", "Note", "Owner"], False, id="half of the cells"),
    ],
)
def test_period_header(cells, expected):
    sheet = build_sheet([["Item", *cells], ["p", *[7.5] * len(cells)]])
    assert is_period_header(sheet.columns, 0) is expected


@pytest.mark.parametrize(("period_count", "expected"), [(3, False), (4, True)])
def test_header_above_values_in_the_serial_range_requires_four_periods(period_count, expected):
    serials = [45300, 45307, 45314, 45321][:period_count]
    values = [30500, 41234, 28111, 39876][:period_count]
    assert is_period_header(build_sheet([["Item", *serials], ["p", *values]]).columns, 0) is expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param([2023.0, 2024.0], True, id="consecutive years"),
        pytest.param([2024.0, 2023.0], False, id="descending years"),
        pytest.param([2023.0], False, id="one year"),
        pytest.param([2023.0, "Smith"], False, id="year before a word"),
        pytest.param(["Smith", 2023.0], True, id="year after a word"),
        pytest.param(["Smith", 0.1, 0.9], True, id="quantile levels"),
        pytest.param(["Smith", 0.9, 0.1], False, id="descending fractions"),
        pytest.param(["Smith", 0.1], False, id="one fraction"),
        pytest.param(["Smith", "Jones", 0.1], True, id="more words than numbers"),
    ],
)
def test_header_row_with_numbers(cells, expected):
    assert HeaderRow(cells).is_header is expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param([["Smith", None]], 1, id="one word"),
        pytest.param([[7, None], ["Smith", None]], 0, id="one word below a number"),
        pytest.param([[7, None], ["Smith", "Jones"]], 2, id="two words below a number"),
        pytest.param([[7, None], ["Actual", None]], 2, id="observed heading below a number"),
    ],
)
def test_first_case_row(rows, expected):
    assert find_first_case_row(build_sheet([*rows, [1, 2], [3, 4]]).columns) == expected


@pytest.mark.parametrize(
    ("near_cell", "far_cell"),
    [
        pytest.param((7, 11), (6, 11), id="above"),
        pytest.param((17, 11), (18, 11), id="below"),
        pytest.param((12, 7), (12, 6), id="left"),
        pytest.param((12, 15), (12, 16), id="right"),
    ],
)
def test_cell_selects_a_table_within_three_cells(near_cell, far_cell):
    sheet = build_sheet([HEADER, *CASES, *[[]] * 12, ["Shop", "Plan", "Budget"], *CASES], 10, 10)
    assert find_table_at(sheet, *near_cell).address == "J10:L14"
    with pytest.raises(InputError, match="has 2 tables"):
        find_table_at(sheet, *far_cell)


def test_upper_header_row_prefixes_only_duplicate_headings():
    rows = [[None, "Actual", "Forecast"], ["Name", "Sales", "Sales", "Price", "Size"], *([*row, 3, 7] for row in CASES)]
    (table,) = find_tables(build_sheet(rows))
    assert table.headings == ["Name", "Actual Sales", "Forecast Sales", "Price", "Size"]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        pytest.param([None, "boxes", "boxes"], {"a row of units": [0]}, id="words"),
        pytest.param([None, "-", "-"], {"a row of units": [0]}, id="dashes without a label"),
        pytest.param(["o", "-", "-"], {}, id="dashes with a label"),
    ],
)
def test_row_of_units_is_excluded(row, expected):
    (table,) = find_tables(build_sheet([HEADER, row, *CASES]))
    assert {reason: rows.tolist() for reason, rows in table.excluded_rows.items()} == expected
