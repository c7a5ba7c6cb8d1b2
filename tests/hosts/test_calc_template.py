"""The committed template, recalculated by a real Calc with its macros off."""

import re

import pytest

from regxl.cells.addresses import format_cell_address
from regxl.errors import ErrorValue
from regxl.selftest_cases import describe_mismatch, list_template_formulas
from tests.support import ROOT

TEMPLATE = ROOT / "workbook_template.xlsm"


def find_mismatches(book):
    """Recalculate `book`, and return a description of each result that differs from the template's cached value."""
    book.recalculate()
    formulas = list_template_formulas(TEMPLATE)
    assert len(formulas) > 20
    mismatches = {}
    for formula in formulas:
        if mismatch := describe_mismatch(book.read(formula.sheet, formula.address), formula.expected):
            mismatches[f"{formula.sheet}!{formula.address} {formula.formula}"] = mismatch
    return mismatches


def test_every_formula_recalculates_to_its_cached_value(calc):
    with calc.open_book(TEMPLATE) as book:
        assert find_mismatches(book) == {}


def test_formulas_differ_from_cached_values_without_the_extension(plain_calc):
    with plain_calc.open_book(TEMPLATE) as book:
        assert len(find_mismatches(book)) > 20


def test_formulas_survive_saving_as_xlsx(calc, tmp_path):
    with calc.open_book(TEMPLATE) as book:
        book.save(tmp_path / "saved.xlsx")
    with calc.open_book(tmp_path / "saved.xlsx") as book:
        assert find_mismatches(book) == {}


def test_basketball_scores_follow_an_edit(calc):
    with calc.open_book(TEMPLATE) as book:
        formulas = [formula for formula in list_template_formulas(TEMPLATE) if formula.sheet == "Basketball"]
        mae = next(formula for formula in formulas if formula.formula.startswith("=REG_MAE("))
        rmse = next(formula for formula in formulas if formula.formula.startswith("=REG_RMSE("))
        last_actual = re.search(r":(\w+),", mae.formula)[1]
        assert book.get_value("Basketball", last_actual) == 16
        book.write("Basketball", last_actual, [[76]])
        assert book.get_value("Basketball", mae.address) == pytest.approx(8)
        assert book.get_value("Basketball", rmse.address) == pytest.approx(17.4356, abs=5e-5)


def paste_rows(calc, rows, **settings):
    """Paste `rows` under Observed. Return the sheet's values, and the row and column of the first pasted cell."""
    with calc.open_book(TEMPLATE) as book:
        sheet_rows = book.read("Your data")
        header = next(row for row in sheet_rows if "Observed" in row)
        row = sheet_rows.index(header) + 2
        column = header.index("Observed") + 1
        for label, value in settings.items():
            book.write("Your data", format_cell_address(row - 1, header.index(label.replace("_", " ")) + 2), [[value]])
        book.write("Your data", format_cell_address(row, column), rows)
        return book.read("Your data"), row, column


def get_scores(sheet_rows, metric):
    return next(cells[cells.index(metric) + 1 :] for cells in sheet_rows[5:] if metric in cells)


def list_texts(sheet_rows):
    return [cell for row in sheet_rows for cell in row if isinstance(cell, str) and cell]


PASTED_ROWS = [[10, 10, 7], [20, 20, 17], [30, "30", 27], [40, 32, 37]]


def test_three_pasted_columns_are_scored_as_two_models(calc):
    sheet_rows, row, column = paste_rows(calc, PASTED_ROWS, Priority_metric="Pinball(0.9)")
    assert get_scores(sheet_rows, "MAE")[:2] == [2, 3]
    assert get_scores(sheet_rows, "Pinball(0.9)")[:2] == pytest.approx([0.9 * 2, 0.9 * 3])
    assert any(format_cell_address(row + 2, column + 1) in cells for cells in sheet_rows)
    assert (
        sum(text.startswith("Model A is ahead on Pinball(0.9), your priority") for text in list_texts(sheet_rows)) == 1
    )
    assert any(text.startswith("• Both models are scored") for text in list_texts(sheet_rows))


def test_pasted_weights_apply_to_a_single_model(calc):
    sheet_rows, *_ = paste_rows(
        calc,
        [[*row[:2], None, None, None, None, weight] for row, weight in zip(PASTED_ROWS, (1, 1, 1, 5), strict=True)],
    )
    assert get_scores(sheet_rows, "MAE")[0] == 5


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[10], [20]], "at least one model"),
        ([[10, 1, 2, 3, 4, 5, 6], [20, 2, 3, 4, 5, 6, 7]], "room for four models"),
        ([[10, 11], [20, "soon"], [30, 31]], "which is not a number"),
    ],
)
def test_invalid_pasted_data_shows_one_message_and_no_score(calc, rows, message):
    sheet_rows, *_ = paste_rows(calc, rows)
    result_rows = sheet_rows[: next(index for index, cells in enumerate(sheet_rows) if "What it means" in cells)]
    assert sum(message in text for text in list_texts(result_rows)) == 1
    assert not [cell for cells in result_rows for cell in cells if isinstance(cell, ErrorValue) or cell == "MAE"]


def test_exercise_answers_are_hidden_until_entered(calc):
    with calc.open_book(TEMPLATE) as book:
        sheet_rows = book.read("Exercises")
        row = next(index for index, cells in enumerate(sheet_rows) if "RMSE of R" in cells)
        cell = format_cell_address(row + 1, sheet_rows[row].index("RMSE of R") + 3)
        assert not [text for text in list_texts(sheet_rows) if "favours S" in text]
        assert book.get_value("Exercises", cell) == ""
        for answer, feedback in ((1.5, "Not yet"), (1.73, "Right")):
            book.write("Exercises", cell, [[answer]])
            assert feedback in book.read("Exercises")[row]
