"""Row and column arithmetic of areas, tables and sheet metadata."""

import numpy as np
import pytest

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.locators import LineLocator
from regxl.cells.metadata import SheetMetadata, build_run_mask, compute_hidden_runs, find_runs
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table


def build_table(headings, rows=()):
    """Return a table whose header starts at C5."""
    return Table.from_area(Area.from_rows([headings, *rows], top=5, left=3), headings, has_header=True)


@pytest.mark.parametrize("address", ["C5:D7", "D6", "B3:C5", "D7:F9", "C1:D2", "C9:D10", "A5:A6", "A1:F9"])
def test_crop_keeps_cells_at_their_addresses(address):
    cells = {(row, column): 10 * row + column for row in (5, 6, 7) for column in (3, 4)}
    area = Area.from_rows([[53, 54], [63, 64], [73, 74]], top=5, left=3)
    bounds = Reference.parse(address)
    cropped = area.crop(bounds)
    assert cropped.reference == bounds
    assert cropped.stored_height <= bounds.height
    assert len(cropped.columns) <= bounds.width
    for row, column in np.ndindex(bounds.height, bounds.width):
        assert cropped.get_column(column).get_cell(row) == cells.get((bounds.top + row, bounds.left + column))


def test_date_bounds_include_both_corners():
    metadata = SheetMetadata(dates=[(2, 3, 4, 4), (9, 9, 9, 9)])
    date_cells = [cell for cell in np.ndindex(7, 7) if metadata.is_date(*cell)]
    assert date_cells == [(2, 3), (2, 4), (3, 3), (3, 4), (4, 3), (4, 4)]


@pytest.mark.parametrize(
    ("last_date_row", "scan_bounds", "expected"),
    [(6, None, False), (7, None, True), (6, (1, 1, 7, 9), True), (7, (1, 1, 4, 9), None)],
)
def test_dates_must_be_majority_of_scanned_numbers(last_date_row, scan_bounds, expected):
    metadata = SheetMetadata(dates=[(5, 2, last_date_row, 2)], date_scan_bounds=scan_bounds)
    assert metadata.has_mostly_dates(np.ones(4), 5, 2) is expected


def test_hidden_runs_are_gaps_between_overlapping_visible_runs():
    assert compute_hidden_runs([(9, 9), (2, 6), (3, 4), (10, 11)], 12) == [(1, 1), (7, 8), (12, 12)]


def test_runs_are_clipped_to_mask():
    mask = build_run_mask([(1, 2), (3, 5), (8, 20)], start=5, length=5)
    assert mask.tolist() == [True, False, False, True, True]
    assert find_runs(mask, 5) == [(5, 5), (8, 9)]


def test_hidden_rows_are_reported_only_for_vertical_table():
    table = build_table(["Actual"], [[1], [2], [3]])
    table.area.metadata = SheetMetadata(hidden_runs=[(7, 7)])
    assert table.find_hidden_rows().tolist() == [1]
    table.locators[0] = LineLocator(table.area, 0, is_horizontal=True)
    assert table.find_hidden_rows() is None


def test_column_letter_is_disambiguated_from_equal_heading():
    table = build_table(["$ sales", "C", "none"])
    names = [table.get_column_name(index) for index in range(3)]
    assert names == ["C:C", "C", "E"]
    assert [table.find_optional_column(name) for name in names] == [0, 1, 2]
    assert [table.find_optional_column(name) for name in ("B", "F")] == [None, None]


@pytest.mark.parametrize(("column_count", "suffix"), [(30, "m29 (column AF)"), (32, "m29 (column AF) and 2 more")])
def test_column_list_is_truncated_after_30(column_count, suffix):
    table = build_table([f"m{index}" for index in range(column_count)])
    assert table.describe_columns(range(column_count)).endswith(suffix)


def test_key_prefixes_numbers_and_omits_blanks():
    table = build_table(["SKU", "Region", "Note"], [[1003, "South", "new"], [1004, "North", None]])
    assert RowSet(table).format_key(range(3), 1) == "SKU 1004, North"
