"""The recalculation of the source workbook follows a spreadsheet's rules for arrays, Tables and names."""

import math

import numpy as np
import pytest
from pyopenvba.formula._calc.evaluator import TableShape

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.errors import ErrorValue, InputError
from regxl.export.arithmetic import NumericScope
from regxl.export.calculation import Calculation, are_equal
from regxl.export.engine import UNSUPPORTED_ERRORS, EngineBook
from regxl.export.grid import Grid
from regxl.export.result import FreezeReason
from regxl.export.rewriting import Rewriter
from regxl.export.workbook import DefinedName
from regxl.export.worksheet import CellEdit
from tests.export.memory_workbook import MemoryWorkbook, calculate_formulas, create_formula, evaluate_formula

NA = ErrorValue.NA
ROWS = [[1, 10], [2, 20], [3, 30]]


def read_cells(calculation, address):
    cells = Reference.parse(address)
    grid = calculation.workbook.get_grid("Data")
    columns = range(cells.left, cells.right + 1)
    return [[grid.get_cell(row, column) for column in columns] for row in range(cells.top, cells.bottom + 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{1,2;3,4}", [[1, 2, NA], [3, 4, NA], [NA, NA, NA]]),
        ("{1,2}", [[1, 2, NA]] * 3),
        ("{1;2}", [[1, 1, 1], [2, 2, 2], [NA, NA, NA]]),
    ],
)
def test_legacy_array_broadcasts_and_pads_its_result(text, expected):
    calculation = calculate_formulas(ROWS, create_formula("D2:F4", text, is_array=True))
    assert read_cells(calculation, "D2:F4") == expected


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        pytest.param("C2", "C2:D3", id="free"),
        pytest.param("A3", "A3", id="blocked on the right"),
        pytest.param("B2", "B2", id="blocked below"),
        pytest.param("XFC1", "XFC1:XFD2", id="last column"),
        pytest.param("XFD1", "XFD1", id="past the last column"),
        pytest.param("A1048575", "A1048575:B1048576", id="last row"),
        pytest.param("A1048576", "A1048576", id="past the last row"),
    ],
)
def test_spill_needs_free_cells_on_the_sheet(address, expected):
    calculation = Calculation(EngineBook(MemoryWorkbook(ROWS)))
    result = [[1.0, 2.0], [3.0, 4.0]]
    assert calculation._compute_spill(Reference.parse(address, "Data"), result) == (
        Reference.parse(expected, "Data"),
        result if ":" in expected else [[ErrorValue.SPILL]],
    )


def test_smaller_spill_clears_its_former_cells():
    calculation = calculate_formulas(ROWS, create_formula("B1:B3", "{7;8}", is_array=True, is_dynamic=True))
    assert read_cells(calculation, "B1:B3") == [[7], [8], [None]]


@pytest.mark.parametrize(("limit", "expected"), [(3, 60), (2, None)])
def test_only_regxl_formulas_are_recalculated_past_the_read_limit(monkeypatch, limit, expected):
    monkeypatch.setattr("regxl.export.calculation.MAX_RECALCULATED_READS", limit)
    formulas = [create_formula("C1", "B3*2"), create_formula("C2", "REG_MAE(A1:A3,B1:B3)")]
    calculation = Calculation(EngineBook(MemoryWorkbook(ROWS, formulas)))
    calculation.book.read_count = 3
    calculation.update_results(formulas)
    assert read_cells(calculation, "C1:C2") == [[expected], [18]]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [(1 / 3, 0.333333333333333, True), (1.0, 1 + 1e-12, False), (None, "", True), ("a", "", False), (True, 1.0, False)],
)
def test_results_are_compared_at_stored_precision(first, second, expected):
    assert are_equal(first, second) is expected
    assert are_equal(second, first) is expected


def test_grid_addresses_cells_by_sheet_row_and_column():
    grid = Grid(Area.from_rows(ROWS, 3, 2, "Data"))
    assert (grid.height, grid.width, grid.get_cell(4, 3)) == (5, 3, 20)
    for row, column, value in [(3, 2, "a"), (4, 2, "b"), (4, 2, None), (7, 2, "a"), (3, 3, 9.0)]:
        grid.set_cell(row, column, value)
    assert list(grid.iterate_filled_cells(Reference.parse("B2:B9"))) == [(3, 2, "a"), (5, 2, 3), (7, 2, "a")]
    assert list(grid.iterate_filled_cells(Reference.parse("D1:E9"))) == []
    assert [grid.count_writes(Reference.parse(address)) for address in ("A:A", "B:B", "C:C", "D:D")] == [0, 4, 1, 0]


def test_table_contains_exactly_its_own_cells():
    table = TableShape("Sales", "Data", 2, 3, 4, 4, headers=1, totals=0, columns=("Actual", "Old"))
    book = EngineBook(MemoryWorkbook(ROWS, tables=[table]))
    positions = [(row, column) for row in range(1, 6) for column in range(1, 6) if book.table_at("Data", row, column)]
    assert positions == [(2, 3), (2, 4), (3, 3), (3, 4), (4, 3), (4, 4)]
    assert book.table_at("Other", 2, 3) is None
    assert book.defined_name("sales", None) is not None
    assert book.defined_name("sales", "Data") is None
    assert book.defined_name("costs", None) is None


def test_engine_distinguishes_subtotals_and_spills_from_other_formulas():
    formulas = [create_formula("A3", "SUBTOTAL(9,A1:A2)"), create_formula("B3", "B1+B2")]
    book = EngineBook(MemoryWorkbook(ROWS, formulas))
    cells = [("Data", 3, 1), ("Data", 3, 2), ("Data", 1, 1)]
    assert [book.subtotal(*cell) for cell in cells] == [True, False, False]
    assert [book.formula_text(*cell) for cell in cells] == ["SUBTOTAL(9,A1:A2)", "B1+B2", None]
    assert [book.spill(*cell) for cell in cells] == [None] * 3


@pytest.mark.parametrize(
    ("text", "expected"), [("VLOOKUP(3,A:B,2,FALSE)", 30), ("MATCH(30,3:3,0)", 2), ("MATCH(4,A:A,0)", NA), ("C1", 0)]
)
def test_lookup_reaches_the_last_row_and_a_blank_result_is_zero(text, expected):
    assert evaluate_formula(ROWS, text) == expected


def test_cell_without_a_stored_result_is_not_evaluated():
    with pytest.raises(UNSUPPORTED_ERRORS):
        evaluate_formula([[ErrorValue.GETTING_DATA]], "A1+1")


def test_name_with_a_relative_reference_is_frozen_as_not_available():
    name = DefinedName("score", "Data", "REG_MAE(A1:A3,B1:B3)")
    book = EngineBook(MemoryWorkbook(ROWS, names=[name]))
    with pytest.raises(UNSUPPORTED_ERRORS):
        book.defined_name("score", "Data")
    rewriter = Rewriter(Calculation(book))
    rewriter.rewrite_names()
    assert rewriter.name_texts == {name: "#N/A"}
    assert [(entry.location, entry.reason) for entry in rewriter.frozen] == [("Data!score", FreezeReason.NO_PLAIN_FORM)]


def test_unshared_formula_has_its_own_references():
    formula = create_formula("B3", "A1*10", offset=(2, 0), is_shared=True)
    rewriter = Rewriter(calculate_formulas(ROWS, formula))
    rewriter.unshare_formula(formula)
    assert rewriter.cell_edits == {"Data": {(3, 2): CellEdit(30.0, "A3*10")}}


def test_frozen_shared_formula_is_listed_with_its_own_references():
    formula = create_formula("D2", "REG_MAE(A1:A2,B1:B3)", offset=(1, 0), is_shared=True)
    rewriter = Rewriter(calculate_formulas(ROWS, formula))
    rewriter.rewrite_formula(formula)
    assert [entry.formula for entry in rewriter.frozen] == ["=REG_MAE(A2:A3,B2:B4)"]


@pytest.mark.parametrize("stored_result", [ErrorValue.NAME, ErrorValue.GETTING_DATA])
def test_unsupported_formula_saved_without_a_result_is_an_error(stored_result):
    formula = create_formula("A1", "MyMacro(REG_MAE({1,2}))")
    with pytest.raises(InputError, match="Data!A1 has no current result"):
        Rewriter(calculate_formulas([[stored_result]], formula)).rewrite_formula(formula)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("MEAN[-error]", -(1 + 2 * 2 + 5 * 4) / 8),
        ("TOTAL[error]", 25),
        ("COUNT[error>1]", 2),
        ("MAXIMUM[error]", 4),
        ("MEDIAN[error]", 4),
        ("MAXIMUM[1/(error-2)]", math.nan),
        ("MEDIAN[1/(error-2)]", math.nan),
        ("IF(1/0>1,2,3)", math.nan),
    ],
)
def test_aggregates_use_weights_and_propagate_errors(formula, expected):
    scope = NumericScope({"error": np.array([1.0, 2.0, 4.0])}, np.array([1.0, 2.0, 5.0]))
    assert scope.evaluate_formula(formula) == pytest.approx(expected, nan_ok=True)


def test_maximum_of_no_cases_is_an_error():
    assert math.isnan(NumericScope({"error": np.empty(0)}, np.empty(0)).evaluate_formula("MAXIMUM[error]"))
