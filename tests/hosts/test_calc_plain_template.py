"""The template's plain copy, in a real Calc that has no regxl."""

import pytest
from pytest import approx

from regxl.excel.template import PLAIN_FILE_NAME
from tests.support import ROOT


@pytest.fixture
def book(plain_calc):
    with plain_calc.open_book(ROOT / PLAIN_FILE_NAME) as book:
        book.recalculate()
        yield book


def has_edit_notice(book, sheet):
    return any(str(cell).startswith("You changed the data") for row in book.read(sheet) for cell in row)


def test_no_cell_is_an_error_and_no_chart_is_empty(book):
    chart_count = 0
    for sheet in book.list_sheets():
        # The text of an ErrorValue is what Calc displays.
        assert not [cell for row in book.read(sheet) for cell in row if str(cell).startswith(("#", "Err:"))], sheet
        assert not has_edit_notice(book, sheet), sheet
        for series_ranges in book.list_chart_ranges(sheet):
            chart_count += 1
            columns = [book.read(sheet, cells.rpartition(".")[2]) for cells in series_ranges]
            cell_types = [{type(cell) for row in column for cell in row if cell != ""} for column in columns]
            assert {float} in cell_types and set() not in cell_types, series_ranges
    assert chart_count > 10


def test_basketball_scores_and_steps_follow_an_edit(book):
    book.write("Basketball", "C18", [[76]])
    assert book.read("Basketball", "H9:H10") == [[approx(8)], [approx(17.4356, abs=5e-5)]]
    assert next(row for row in book.read("Basketball") if row[1] == "Sum")[4:7] == [60, 80, 3040]
    assert has_edit_notice(book, "Basketball")


def test_insurer_scores_and_winner_follow_an_edit(book):
    assert book.read("One large miss", "G11:J11") == [["RMSE", 4, 3, "B"]]
    book.write("One large miss", "C12", [[4]])
    assert book.read("One large miss", "G10:J11") == [["MAE", 1, 3, "A"], ["RMSE", 2, 3, "A"]]
    assert has_edit_notice(book, "One large miss")
