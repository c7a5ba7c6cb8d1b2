"""Row heights, page breaks and data columns of a Page."""

import io

import pytest
from xlsxwriter import Workbook

from regxl.cells.addresses import Reference
from regxl.render.sheet.page import Page, Table, TableColumn, count_wrapped_lines
from regxl.render.sheet.styles import Styles

PAGE_PIXELS = 645
"""1.29 times the width of 500 pixels. Rows are 20 pixels high, after a first row of 10."""


@pytest.fixture
def page():
    workbook = Workbook(io.BytesIO())
    return Page(workbook, Styles(workbook), "Sheet", [243, 243])


@pytest.mark.parametrize(
    ("block_sizes", "expected"),
    [
        pytest.param([30, 1], [], id="block fits"),
        pytest.param([30, 2], [31], id="short block moves"),
        pytest.param([20, 17], [32], id="long block is split"),
        pytest.param([70], [32, 64], id="block of three pages"),
    ],
)
def test_page_breaks_depend_on_the_block_size(page, block_sizes, expected):
    for row_count in block_sizes:
        page.advance_rows(row_count)
    page.finish_layout()
    assert page.sheet.hbreaks == expected


def test_heading_moves_to_the_next_page_with_its_block(page):
    page.advance_rows(27)
    page.write_heading("Heading")
    page.advance_rows(5)
    page.finish_layout()
    assert page.sheet.hbreaks == [28]


def test_each_section_has_a_print_area(page):
    page.advance_rows(4)
    page.break_page()
    page.advance_rows(10)
    page.finish_layout(8)
    assert page.sheet.print_area_range == "Sheet!$A$1:$C$5,Sheet!$A$6:$C$8"


def test_measured_table_height_equals_drawn_height(page):
    table = Table("Title", [TableColumn("Name", is_text=True)], [["word " * 30], ["word"]])
    assert page.remaining_pixels == PAGE_PIXELS - 10
    height = page.measure_table(table, None)
    page.draw_table(table)
    assert page.remaining_pixels == PAGE_PIXELS - 10 - height


def test_row_height_increases_with_wrapped_text(page):
    page.write_paragraph("0" * 100)
    assert page.remaining_pixels == PAGE_PIXELS - 10 - (2 * 19 + 1 + 5)


@pytest.mark.parametrize(("text", "expected"), [("00000 00000", 1), ("00000000 00000000", 2), ("0" * 30, 3)])
def test_text_wraps_at_spaces_and_within_long_words(text, expected):
    # A digit is 7 pixels wide, and a cell of 117 pixels has room for 100.
    assert count_wrapped_lines(text, 117) == expected


def test_data_columns_start_in_column_z(page):
    assert page.store_range("First", [1, 2, 3]) == Reference.parse("Sheet!Z2:Z4")
    assert page.store_range("Second", [1, 2]) == Reference.parse("Sheet!AA2:AA3")
