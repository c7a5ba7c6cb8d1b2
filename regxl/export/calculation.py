"""Recalculates the source workbook, whose stored results may be stale or missing."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from pyopenvba.formula._calc.evaluator import PendingCellsError

from regxl.cells.addresses import SHEET_COLUMNS, SHEET_ROWS, Reference
from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue
from regxl.export.engine import UNSUPPORTED_ERRORS, EngineBook, FormulaContext
from regxl.export.worksheet import CellFormula
from regxl.limits import MAX_RECALCULATED_READS
from regxl.render.tables import Rows

# LibreOffice stores 15 significant digits.
_STORED_RELATIVE_TOLERANCE = 1e-13
_VOLATILE_CALL = re.compile(r"\b(RAND\w*|NOW|TODAY)\(", re.IGNORECASE)


class Calculation:
    """Updates the workbook's grids. A formula that the engine cannot evaluate keeps its stored result."""

    def __init__(self, book: EngineBook) -> None:
        self.book = book
        self.workbook = book.workbook
        self.changed_formulas: dict[CellFormula, Reference] = {}
        """The formulas whose stored result was stale or missing, each with its range in the file."""
        self.unsupported_formulas: set[CellFormula] = set()

    def update_results(self, regxl_formulas: Sequence[CellFormula]) -> None:
        """Recalculate `regxl_formulas`, and every other formula too if any stored result is stale or missing."""
        formulas = self.workbook.formulas
        missing_results = [formula for formula in formulas if self.get_result(formula) is ErrorValue.GETTING_DATA]
        if not (missing_results or self.workbook.needs_calculation):
            self._calculate_formulas(regxl_formulas)
            if not self.changed_formulas:
                return
        # Recalculating a volatile formula would change the data that the author saved.
        non_volatile_formulas = [formula for formula in formulas if not _VOLATILE_CALL.search(formula.text)]
        self._calculate_formulas([*regxl_formulas, *missing_results, *non_volatile_formulas])

    def get_result(self, formula: CellFormula) -> Cell:
        """Return the value of the formula's first cell."""
        return self.workbook.get_grid(formula.cells.sheet).get_cell(formula.cells.top, formula.cells.left)

    def _calculate_formulas(self, formulas: Sequence[CellFormula]) -> None:
        """Evaluate each formula after its precedents. An explicit stack avoids the recursion limit on long chains."""
        for formula in formulas:
            for row, column in iterate_positions(formula.cells):
                self.book.pending[formula.cells.sheet][column][row] = formula
        remaining = set(formulas)
        in_progress: set[CellFormula] = set()
        stack = list(reversed(formulas))
        while stack:
            formula = stack.pop()
            if formula not in remaining:
                continue
            in_progress.add(formula)
            original_cells = formula.cells
            precedents = self._evaluate_formula(formula)
            if precedents and in_progress.isdisjoint(precedents):
                stack += [formula, *reversed(precedents)]
                continue
            if precedents:  # A circular reference.
                self.unsupported_formulas.add(formula)
            in_progress.remove(formula)
            remaining.remove(formula)
            for row, column in iterate_positions(original_cells):
                self.book.pending[formula.cells.sheet][column].pop(row, None)

    def _evaluate_formula(self, formula: CellFormula) -> list[CellFormula]:
        """Store the formula's result, or return the pending formulas that it reads."""
        if self.book.read_count > MAX_RECALCULATED_READS and not self.workbook.uses_regxl(formula.text):
            return []
        try:
            rows = FormulaContext(self.book, formula.cells, formula.is_array).compute_rows(formula.parse_tree())
        except PendingCellsError as error:
            return [self.book.formulas[key] for key in error.cells]
        except UNSUPPORTED_ERRORS:
            self.unsupported_formulas.add(formula)
        else:
            self._store_result(formula, rows)
        return []

    def _store_result(self, formula: CellFormula, rows: Rows) -> None:
        grid = self.workbook.get_grid(formula.cells.sheet)
        original_cells = formula.cells
        if formula.is_dynamic:
            formula.cells, rows = self._compute_spill(original_cells, rows)
        cells = formula.cells
        results: dict[tuple[int, int], Cell] = dict.fromkeys(iterate_positions(original_cells))
        for row, column in iterate_positions(cells):
            results[row, column] = _get_array_item(rows, row - cells.top, column - cells.left)
        for position, value in results.items():
            if not are_equal(grid.get_cell(*position), value):
                self.changed_formulas.setdefault(formula, original_cells)
                grid.set_cell(*position, value)

    def _compute_spill(self, cells: Reference, rows: Rows) -> tuple[Reference, Rows]:
        """Return the range of a dynamic array and its result, which is #SPILL! if a filled cell blocks it."""
        spill_range = replace(cells, bottom=cells.top + len(rows) - 1, right=cells.left + len(rows[0]) - 1)
        filled_cells = self.workbook.get_grid(cells.sheet).iterate_filled_cells(spill_range)
        is_blocked = any(row > cells.bottom or column > cells.right for row, column, _ in filled_cells)
        if is_blocked or spill_range.bottom > SHEET_ROWS or spill_range.right > SHEET_COLUMNS:
            return replace(cells, bottom=cells.top, right=cells.left), [[ErrorValue.SPILL]]
        return spill_range, rows


def iterate_positions(cells: Reference) -> Iterator[tuple[int, int]]:
    return product(range(cells.top, cells.bottom + 1), range(cells.left, cells.right + 1))


def are_equal(first: Cell, second: Cell) -> bool:
    """Return whether two results are equal to the precision that a file stores."""
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=_STORED_RELATIVE_TOLERANCE)
    if first in (None, "") and second in (None, ""):
        return True
    return type(first) is type(second) and first == second


def _get_array_item(rows: Rows, row_index: int, column_index: int) -> Cell:
    """Return one cell of an array formula: a single row or column is broadcast, and a cell beyond `rows` is #N/A."""
    row_index = 0 if len(rows) == 1 else row_index
    column_index = 0 if len(rows[0]) == 1 else column_index
    return rows[row_index][column_index] if row_index < len(rows) and column_index < len(rows[0]) else ErrorValue.NA
