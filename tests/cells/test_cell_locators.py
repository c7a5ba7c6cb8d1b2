"""The labels and addresses by which messages identify the source of a row."""

import numpy as np
import pytest

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.locators import (
    CellLocator,
    LineLocator,
    RepeatedLocator,
    StackedLocator,
    SubsetLocator,
    find_area,
    locate_sheet_cells,
)

ROWS = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]
SHEET_AREA = Area.from_rows(ROWS, top=5, left=3, sheet="Data")
ARRAY_AREA = Area.from_rows(ROWS)
HEADED_ROWS = [["a", "b", "c"], [1, 2, 3], [4, 5, 6]]
HEADED_AREA = Area.from_rows(HEADED_ROWS, top=5, left=2, sheet="Data")
"""Data!B5:D7."""


@pytest.mark.parametrize(
    ("area", "options", "expected"),
    [
        pytest.param(SHEET_AREA, {}, ("row", 7, "D7"), id="sheet column"),
        pytest.param(SHEET_AREA, {"is_horizontal": True}, ("column", "E", "E6"), id="sheet row"),
        pytest.param(SHEET_AREA, {"is_labelled_by_cell": True}, ("cell", "D7", "D7"), id="labelled by cell"),
        pytest.param(SHEET_AREA, {"includes_sheet_name": True}, ("row", 7, "Data!D7"), id="sheet name"),
        pytest.param(Area([], 3, 4, 5, 3), {"includes_sheet_name": True}, ("row", 7, "D7"), id="unnamed sheet"),
        pytest.param(ARRAY_AREA, {}, ("row", 3, "actual row 3, column 2"), id="array column"),
        pytest.param(ARRAY_AREA, {"is_horizontal": True}, ("column", 3, "actual row 2, column 3"), id="array row"),
    ],
)
def test_second_case_of_second_line_is_located(area, options, expected):
    locator = LineLocator(area, 1, argument="actual", start=1, **options)
    assert (locator.noun, locator.get_label(1), locator.get_address(1)) == expected


@pytest.mark.parametrize(
    ("height", "width", "expected"), [(3, 1, "actual row 3"), (1, 3, "actual column 3"), (1, 1, "actual row 1")]
)
def test_vector_address_names_only_its_axis(height, width, expected):
    assert LineLocator(Area([], height, width), 0, width > 1, "actual").get_address(2) == expected


@pytest.mark.parametrize(
    ("is_horizontal", "address", "numbers"), [(False, "Data!D5:D7", [2, 6, 10]), (True, "Data!C6:F6", [5, 6, 7, 8])]
)
def test_line_has_its_range_and_cells(is_horizontal, address, numbers):
    locator = LineLocator(SHEET_AREA, 1, is_horizontal)
    assert locator.reference == Reference.parse(address)
    assert locator.cells.numbers.tolist() == numbers


def test_repeated_label_is_located_at_one_cell():
    locator = RepeatedLocator(SHEET_AREA, 1, is_horizontal=True, start=1, cell_index=2, repeat_count=2)
    assert locator.cells.numbers.tolist() == [7, 7]
    assert [locator.get_address(row) for row in range(2)] == ["E6", "E6"]


def test_repeated_label_past_stored_rows_is_blank():
    locator = RepeatedLocator(SHEET_AREA, 3, is_horizontal=True, repeat_count=2)
    assert locator.cells.is_filled.tolist() == [False, False]


def test_stacked_rows_are_located_in_their_own_part():
    other_area = Area.from_rows(ROWS, top=20, left=1, sheet="Other")
    locator = StackedLocator([LineLocator(SHEET_AREA, 1, start=1), LineLocator(other_area, 2, True, start=1)], [0, 2])
    assert [locator.get_label(row) for row in range(4)] == [6, 7, "B", "C"]
    assert [locator.get_address(row) for row in range(4)] == ["D6", "D7", "B22", "C22"]
    assert [find_area(locator, row).sheet for row in range(4)] == ["Data", "Data", "Other", "Other"]
    cells = list(zip(*locate_sheet_cells(locator, np.array([3, 0, 2, 1])), strict=True))
    assert cells == [("Other", 22, 3), ("Data", 6, 4), ("Other", 22, 2), ("Data", 7, 4)]


def test_unmatched_row_is_located_by_its_case():
    cases = LineLocator(Area([], 3, 1, top=20, left=1), 0)
    locator = SubsetLocator(LineLocator(SHEET_AREA, 0), np.array([2, -1, 0]), "Forecast", cases)
    assert [locator.get_label(row) for row in range(3)] == [7, 21, 5]
    assert [locator.get_address(row) for row in range(3)] == ["C7", "Forecast for the case at A21", "C5"]
    assert [find_area(locator, row) is SHEET_AREA for row in range(3)] == [True, False, True]
    assert locate_sheet_cells(locator, np.arange(3))[1].tolist() == [7, 0, 5]


def test_vertical_locator_counts_rows_from_start():
    locator = LineLocator(HEADED_AREA, 1, includes_sheet_name=True, start=1)
    assert (locator.noun, locator.get_label(1), locator.get_address(1)) == ("row", 7, "Data!C7")
    assert locator.reference.relative_address == "C5:C7"


def test_horizontal_locator_counts_columns_from_start():
    locator = LineLocator(HEADED_AREA, 1, is_horizontal=True, start=1)
    assert (locator.noun, locator.get_label(1), locator.get_address(1)) == ("column", "D", "D6")
    assert locator.reference.relative_address == "B6:D6"
    assert locator.cells.numbers.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("rows", "is_horizontal", "expected"),
    [
        (HEADED_ROWS, False, "observed row 2, column 1"),
        ([[1], [2]], False, "observed row 2"),
        ([[1, 2]], True, "observed column 2"),
        ([[1]], False, "observed row 1"),
    ],
)
def test_values_on_no_sheet_are_addressed_by_argument(rows, is_horizontal, expected):
    assert LineLocator(Area.from_rows(rows), 0, is_horizontal, "observed").get_address(1) == expected


def test_repeated_locator_has_one_address():
    locator = RepeatedLocator(HEADED_AREA, 0, is_horizontal=True, start=1, cell_index=2, repeat_count=2)
    assert [(locator.get_address(row), locator.cells.get_cell(row)) for row in range(2)] == [("D5", "c")] * 2


def test_nested_locators_resolve_to_source_cells():
    stacked = StackedLocator(
        [LineLocator(HEADED_AREA, 0, start=1), LineLocator(HEADED_AREA, 2, is_horizontal=True)], [0, 2]
    )
    subset = SubsetLocator(stacked, np.array([3, -1, 0, 2]), "Forecast", LineLocator(HEADED_AREA, 0))
    locator = CellLocator(subset)
    assert list(map(locator.get_label, range(4))) == ["C7", "Forecast for the case at B6", "B6", "B7"]
    assert list(map(subset.get_label, range(4))) == ["C", 6, 6, "B"]
    assert [find_area(locator, row) is HEADED_AREA for row in range(4)] == [True, False, True, True]
    sheets, rows, columns = (array.tolist() for array in locate_sheet_cells(locator, np.arange(4)))
    assert (sheets, rows, columns) == (["Data", "", "Data", "Data"], [7, 0, 6, 7], [3, 0, 2, 2])
