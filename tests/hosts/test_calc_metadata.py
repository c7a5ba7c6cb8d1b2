"""The cell metadata that the extension reads in a real Calc: summary rows, formulas and dates."""

import pytest

from regxl.cells.metadata import SheetMetadata
from regxl.errors import ErrorValue
from tests.hosts import workbooks
from tests.hosts.workbooks import SHEET


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.xlsx"


@pytest.mark.parametrize("summary", workbooks.MOTOR_SUMMARIES)
def test_whole_columns_exclude_a_summary_row(calc, path, summary):
    expected_mae, case_count = workbooks.write_motor_workbook(path, summary)
    with calc.open_book(path) as book:
        for arguments in ("C:C,D:D", "REG_CELLS(C:C),REG_CELLS(D:D)"):
            book.set_formula(SHEET, "M1", f"=REG_MAE({arguments})")
            book.set_formula(SHEET, "M2:N20", f"=REG_COMPARE({arguments})", True)
            table = dict(book.read(SHEET, "M2:N20"))
            assert book.get_value(SHEET, "M1") == pytest.approx(expected_mae)
            assert (table["MAE"], table["Cases used"]) == (pytest.approx(expected_mae), case_count)
            book.clear_range(SHEET, "M1:N20")


@pytest.mark.parametrize("is_calculated", [False, True])
@pytest.mark.parametrize(("group_size", "group_count"), [(300, 6), (4, 2100)])
def test_subtotals_are_excluded_anywhere_in_a_long_column(calc, path, group_size, group_count, is_calculated):
    """If the cells are formulas, no constant distinguishes the two calls."""
    expected = workbooks.write_subtotal_workbook(path, group_size, group_count, is_calculated)
    with calc.open_book(path) as book:
        book.set_formula(SHEET, "M1", "=REG_MAE(C2:C11000,D2:D11000)")
        book.set_formula(SHEET, "N1", "=REG_MAE(C2:C11000,E2:E11000)")
        book.recalculate()
        assert book.read(SHEET, "M1:N1") == [pytest.approx(expected)]


def test_similar_calls_with_different_sum_rows_require_reg_cells(calc):
    with calc.create_book() as book:
        book.write(SHEET, "A1", [[1], [0], [2], [1], [7]])
        for letter in "BC":
            book.set_formula(SHEET, f"{letter}1", "=$A1*1")
            book.fill_down(SHEET, f"{letter}1:{letter}5")
        book.set_formula(SHEET, "B5", "=SUM(B1:B4)")
        book.set_formula(SHEET, "M1", "=REG_MAE(B1:B5)")
        book.set_formula(SHEET, "N1", "=REG_MAE(C1:C5)")
        book.recalculate()
        assert book.read(SHEET, "M1:N1") == [[ErrorValue.VALUE, ErrorValue.VALUE]]
        book.set_formula(SHEET, "M1", "=REG_MAE(REG_CELLS(B1:B5))")
        book.set_formula(SHEET, "N1", "=REG_MAE(REG_CELLS(C1:C5))")
        assert book.read(SHEET, "M1:N1") == [pytest.approx([1, 11 / 5])]


def test_similar_calls_over_smoothing_formulas_are_scored(calc):
    with calc.create_book() as book:
        book.write(SHEET, "A1", [[8], [0], [16], [4]])
        for letter, weight in (("B", 0.5), ("C", 0.25)):
            book.set_formula(SHEET, f"{letter}1", "=$A1")
            book.set_formula(SHEET, f"{letter}2", f"=$A1*{weight}+{letter}1*{1 - weight}")
            book.fill_down(SHEET, f"{letter}2:{letter}4")
            book.set_formula(SHEET, f"{letter}9", f"=REG_MAE(A1:A4,{letter}1:{letter}4)")
        book.recalculate()
        # The forecasts are 8, 8, 4, 10 and 8, 8, 6, 8.5.
        assert book.read(SHEET, "B9:C9") == [[(0 + 8 + 12 + 6) / 4, (0 + 8 + 10 + 4.5) / 4]]


def test_sum_row_is_excluded_from_a_dynamic_range(calc):
    with calc.create_book() as book:
        book.write(SHEET, "A1", [[1, 2], [0, 1], [2, 2], [1, 3]])
        for letter in "AB":
            book.set_formula(SHEET, f"{letter}5", f"=SUM({letter}1:{letter}3)")
        book.set_formula(SHEET, "M1", "=REG_MAE(A1:INDEX(A:A,5),B1:INDEX(B:B,5))")
        assert book.get_value(SHEET, "M1") == 1


def test_metadata_includes_run_ends_and_single_formulas(calc, path):
    expected_cells = workbooks.write_formula_columns_workbook(path, column_count=300)
    with calc.open_book(path) as book:
        records = book.read_metadata(SHEET)
    assert expected_cells <= SheetMetadata.from_records(records).formulas.keys()


@pytest.mark.parametrize("is_1904", [False, True])
def test_menu_reads_dates_and_durations_in_both_date_systems(calc, path, is_1904):
    expected_mae = workbooks.write_dated_workbook(path, is_1904)
    with calc.open_book(path) as book:
        book.select_ranges(SHEET, "B2")
        book.choose_menu_item("Compare models…")
        assert book.press_button("Compare") is None
        cells = [cell for row in book.read("Comparison") for cell in row]
    assert pytest.approx(expected_mae) in cells
    assert workbooks.DATES[0].isoformat() in str(cells)
