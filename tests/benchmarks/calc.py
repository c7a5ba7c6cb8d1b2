"""REG_ formulas in a real Calc, beside the SUMPRODUCT that gives the same score; and the menu's commands."""

import math
import tempfile
import time
from pathlib import Path

from tests.benchmarks import data
from tests.benchmarks.timing import Comparison, compare_with_tenth
from tests.hosts.libreoffice import Calc

SHEET = "Sheet1"


def measure_recalculation(book, address, formula, repeat_count=3):
    """Return the best hard recalculation with only `formula`, filled down `address`, and its first value."""
    book.set_formula(SHEET, address, formula)
    if ":" in address:
        book.fill_down(SHEET, address)
    seconds = min(book.recalculate() for _ in range(repeat_count))
    value = book.get_value(SHEET, address)
    book.clear_range(SHEET, address)
    return seconds, value


def compare_formulas(book, work, row_count, address, formula, peer_formula, target=None, repeat_count=3):
    seconds, value = measure_recalculation(book, address, formula, repeat_count)
    peer_seconds, expected = measure_recalculation(book, address, peer_formula, repeat_count)
    assert math.isclose(value, expected), (work, value, expected)
    return Comparison(f"Calc: {work}", row_count, seconds, "`SUMPRODUCT`", peer_seconds, target)


def compare_recalculations(calc):
    row_count, formula_count = data.FILLED_DOWN_ROW_COUNT, data.FILLED_DOWN_COUNT
    observed, predicted = f"$A$1:$A${row_count}", f"$B$1:$B${row_count}"
    with calc.create_book() as book:
        book.write(SHEET, "A1", [list(row) for row in zip(*data.make_sales_columns(row_count).values(), strict=True)])
        book.write(SHEET, "F1", [[number / (formula_count + 1)] for number in range(1, formula_count + 1)])
        filled_cells = f"H1:H{formula_count}"
        formulas = "=REG_MAE(A1:A40,B1:B40)", "=SUMPRODUCT(ABS(A1:A40-B1:B40))/40"
        yield compare_formulas(book, "1,000 `REG_MAE` of moving windows", 40, filled_cells, *formulas)
        formulas = (
            f"=REG_PINBALL({observed},{predicted},F1)",
            f"=SUMPRODUCT(({observed}-{predicted})*(F1-({observed}<{predicted})))/{row_count}",
        )
        yield compare_formulas(book, "1,000 filled-down `REG_PINBALL`", row_count, filled_cells, *formulas, 0.3, 1)
        peer_formula = "=SUMPRODUCT(ABS(A:A-B:B))/COUNT(A:A)"
        yield compare_formulas(book, "`REG_MAE(A:A,B:B)`", row_count, "H1", "=REG_MAE(A:A,B:B)", peer_formula)
        formula = "=REG_MAE(REG_CELLS(A:A),REG_CELLS(B:B))"
        yield compare_formulas(book, "the same through `REG_CELLS`", row_count, "H1", formula, peer_formula)


def measure_action(action, *arguments):
    """Return the seconds that a menu item or a button takes, and the window that it leaves open."""
    start = time.perf_counter()
    window = action(*arguments)
    return time.perf_counter() - start, window


def measure_menu(calc, row_count):
    """Return the seconds to propose a schema, to refresh the sheet, and to export the workbook."""
    with tempfile.TemporaryDirectory() as directory:
        path = data.write_review_workbook(Path(directory, "review.xlsx"), row_count)
        with calc.open_book(path) as book:
            book.select_ranges("Data", "A2")
            propose_seconds, _ = measure_action(book.choose_menu_item, "Compare models…")
            assert book.press_button("Compare") is None
            book.select_ranges("Comparison", "A2")
            refresh_seconds, window = measure_action(book.choose_menu_item, "Refresh")
            assert window is None and len(book.list_sheets()) == 3
            book.set_formula("Data", "I1", f"=REG_MAE(D2:D{row_count + 1},E2:E{row_count + 1})")
            book.choose_menu_item("Export copy…")
            export_seconds, window = measure_action(book.press_button, "Export")
            assert path.with_name("review export.xlsx").exists(), window
            book.press_button("OK")
    return propose_seconds, refresh_seconds, export_seconds


def compare_menu_growth(calc, row_count=50_000):
    measure_menu(calc, data.WEEK_COUNT * 10)  # The first command loads the renderer.
    works = ("Calc: schema, formula evidence and checks", "Calc: Refresh of the review page", "Calc: Export copy")
    times = zip(works, measure_menu(calc, row_count), measure_menu(calc, row_count // 10), strict=True)
    return [compare_with_tenth(work, row_count, seconds, tenth_seconds) for work, seconds, tenth_seconds in times]


def run_comparisons():
    with Calc(extension=True) as calc:
        yield from compare_recalculations(calc)
        yield from compare_menu_growth(calc)
