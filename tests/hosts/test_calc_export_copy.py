"""Export copy on the menu of a real Calc."""

import pytest

from regxl.errors import ErrorValue
from tests.hosts.test_calc_formulas import TABLE

SHEET = "Sheet1"
MENU_ITEM = "Export copy…"


@pytest.fixture
def scored_book(book):
    book.write(SHEET, "A1", TABLE)
    book.set_formula(SHEET, "E1", "=REG_MAE(A1:A5,B1:B5)")
    book.set_formula(SHEET, "E2", "=2*REG_MAE(REG_CELLS(A:A),REG_CELLS(B:B))")
    book.set_formula(SHEET, "E3", '=REG_FLIP(A1:A5,B1:B5,C1:C5,,"RMSE")')
    book.set_formula(SHEET, "G1:J6", "=REG_COMPARE(A1:A5,B1:C5)", True)
    return book


def test_export_includes_unsaved_edits_and_recalculates_without_regxl(scored_book, plain_calc, tmp_path):
    source = tmp_path / "plan.ods"
    destination = tmp_path / "plan export.xlsx"
    scored_book.save_as(source)
    saved_bytes = source.read_bytes()
    scored_book.write(SHEET, "B2", [[14]])
    assert scored_book.choose_menu_item(MENU_ITEM)["fields"] == [str(destination)]
    assert "Sheet1!E3" in scored_book.press_button("Export")["text"]
    assert scored_book.press_button("OK") is None
    assert scored_book.is_modified() and source.read_bytes() == saved_bytes
    assert scored_book.choose_menu_item(MENU_ITEM)["fields"] == [str(tmp_path / "plan export 2.xlsx")]

    with plain_calc.open_book(destination) as copy:
        copy.recalculate()
        assert [copy.get_value(SHEET, cell) for cell in ("E1", "E2", "H3")] == [3, 6, 3]
        copy.write(SHEET, "B3", [[28]])
        assert [copy.get_value(SHEET, cell) for cell in ("E1", "E2", "H3")] == [5, 10, 5]
        assert not [cell for row in copy.read(SHEET) for cell in row if isinstance(cell, ErrorValue)]


def test_invalid_destination_is_rejected_and_the_dialog_stays_open(scored_book, tmp_path):
    existing_path = tmp_path / "existing.xlsx"
    existing_path.write_text("original")
    assert scored_book.choose_menu_item(MENU_ITEM)["fields"][0].endswith(" export.xlsx")
    for destination, message in ((str(existing_path), "exists already"), ("copy.xlsx", "not a full path")):
        scored_book.set_field_text(0, destination)
        assert message in scored_book.press_button("Export")["text"]
        assert scored_book.press_button("OK")["fields"] == [destination]
    assert existing_path.read_text() == "original"
    # In headless mode, the file dialog cancels itself.
    assert scored_book.press_button("Browse…")["fields"] == ["copy.xlsx"]


def test_encrypted_workbook_is_rejected(scored_book, tmp_path):
    scored_book.save_as(tmp_path / "secret.ods", "password")
    assert "password" in scored_book.choose_menu_item(MENU_ITEM)["text"]
