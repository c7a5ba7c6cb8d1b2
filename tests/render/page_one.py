"""Assertions on the limits that the first printed page must meet for any data."""

import re

from tests.render.sheet_reader import DRAWING_PART

MAX_PROSE_WORDS = 200
MAX_CHARTS = 3
PAPER_INCHES = {"A4": (8.27, 11.69), "Letter": (8.5, 11)}


def count_prose_words(report):
    """Count the words outside the tables and large figures: in rows of one cell, and in each action's two cells."""
    rows = [row for row in report.page_one if len(row) in (1, 2) and row[0].alignment.horizontal != "center"]
    return sum(len(str(cell.value).split()) for row in rows for cell in row)


def measure_page_one(sheet, row_count):
    """Return the width and the height of the print area's first `row_count` rows, in pixels."""
    columns = [column for column in sheet.column_dimensions.values() if column.min <= 10]
    width = sum(7 * column.width * (column.max - column.min + 1) for column in columns)
    return width, sum((sheet.row_dimensions[row].height or 15) / 0.75 for row in range(1, row_count + 1))


def list_chart_rows(report):
    """Return the zero-based first and last row of each chart."""
    rows = [int(row) for row in re.findall(r"<xdr:row>(\d+)<", report.read_part(DRAWING_PART))]
    return list(zip(rows[::2], rows[1::2], strict=True))


def assert_page_one_meets_limits(report):
    """Assert that page one has few words and charts, has no Setup panel, and fits on A4 and on Letter."""
    sheet, row_count = report.sheet, len(report.page_one)
    assert report.rows[row_count][0].value == "Appendix"
    assert f"!$A$1:$J${row_count}," in sheet.print_area
    assert count_prose_words(report) <= MAX_PROSE_WORDS
    last_rows = [last_row for first_row, last_row in list_chart_rows(report) if first_row < row_count]
    assert len(last_rows) <= MAX_CHARTS
    assert all(last_row < row_count for last_row in last_rows)
    assert "Setup" not in report.page_one_text and "Reviewer" not in report.page_one_text
    width, height = measure_page_one(sheet, row_count)
    margins = sheet.page_margins
    for paper_width, paper_height in PAPER_INCHES.values():
        inches_per_pixel = (paper_width - margins.left - margins.right) / width
        assert height * inches_per_pixel <= paper_height - margins.top - margins.bottom
