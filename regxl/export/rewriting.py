"""Rewrites each formula and defined name that uses regxl as a plain formula or a value."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from pyopenvba.formula._calc import nodes
from pyopenvba.formula._calc.cells import CellError
from pyopenvba.formula._calc.nodes import Node

from regxl.cells.addresses import Reference, format_cell_address
from regxl.cells.formula_parser import MAX_FORMULA_LENGTH
from regxl.errors import ErrorValue, InputError
from regxl.export.calculation import Calculation, are_equal, iterate_positions
from regxl.export.calls import BoundCall, create_case_builder, translate_score
from regxl.export.engine import UNSUPPORTED_ERRORS, FormulaContext
from regxl.export.result import FreezeReason, FreezeRequiredError, FrozenFormula
from regxl.export.score_table import SCORE_TABLES, ScoreTable
from regxl.export.syntax import (
    calls_regxl,
    has_relative_reference,
    is_regxl_call,
    map_children,
    parse_formula,
    remove_storage_prefixes,
)
from regxl.export.workbook import DefinedName, uses_any_name
from regxl.export.worksheet import CellEdit, CellEdits, CellFormula
from regxl.formulas.catalogue import FORMULAS
from regxl.render.tables import Rows

# What a file holds for a formula that was never calculated, or was calculated without regxl.
_MISSING_RESULTS = (ErrorValue.GETTING_DATA, ErrorValue.NAME)


class Rewriter:
    """Collects the edits. It reads the values that `calculation` has brought up to date."""

    def __init__(self, calculation: Calculation) -> None:
        self.calculation = calculation
        self.book = calculation.book
        self.workbook = calculation.workbook
        self.cell_edits: dict[str, CellEdits] = defaultdict(dict)
        """By sheet."""
        self.name_texts: dict[DefinedName, str] = {}
        self.split_array_ranges: list[Reference] = []
        """The ranges of array formulas that are now separate cells, and so have no spill range."""
        self.frozen: list[FrozenFormula] = []
        self.live_count = 0
        self._frozen_names: set[str] = set()
        self._build_cases = create_case_builder()

    def rewrite_names(self) -> None:
        """Rewrite the defined names. Call it before `rewrite_formula`, which freezes the users of a frozen name."""
        names = [name for name in self.workbook.names if self.workbook.uses_regxl(name.text)]
        for name in names:
            if calls_regxl(name.text):
                self._rewrite_name(name)
        self._frozen_names = self.workbook.find_dependent_names(self._frozen_names)

    def rewrite_formula(self, formula: CellFormula) -> None:
        """Translate or freeze `formula`. Raise InputError if it cannot be recalculated and has no saved value."""
        try:
            if formula in self.calculation.unsupported_formulas:
                self._require_saved_value(formula)
                raise FreezeRequiredError(FreezeReason.SAVED_VALUE)
            if uses_any_name(formula.text, self._frozen_names):
                raise FreezeRequiredError(FreezeReason.FROZEN_NAME)
            if calls_regxl(formula.text):
                self._rewrite_calls(formula)
            else:
                self.update_result(formula)
        except FreezeRequiredError as error:
            self._freeze_cells(formula, error.reason)

    def update_result(self, formula: CellFormula) -> None:
        """Keep the formula, and store its result if that has changed."""
        if formula not in self.calculation.changed_formulas:
            return
        if formula.is_dynamic:
            self._write_formula(formula, formula.text, is_array=True)
        else:
            self._write_values(formula, keeps_formula=True)

    def unshare_formula(self, formula: CellFormula) -> None:
        """Give a member of a shared formula its own text."""
        self._write_formula(formula, nodes.render(formula.parse_tree()), is_array=False)

    def _rewrite_calls(self, formula: CellFormula) -> None:
        tree = formula.parse_tree()
        cells = formula.cells
        context = FormulaContext(self.book, cells, is_array=True)
        rows = self._compute_array_result(context, tree)
        if is_regxl_call(tree) and FORMULAS[tree.name].spills:
            if tree.name not in SCORE_TABLES or cells.height == 1:
                raise FreezeRequiredError(FreezeReason.NO_PLAIN_FORM)
            self._write_table(formula, SCORE_TABLES[tree.name](self._bind_call(tree, context), cells))
            return
        text = self._translate_formula(tree, context)
        # An ordinary formula becomes an array formula, which has no implicit intersection.
        if not formula.is_array and not are_equal(rows[0][0], self.calculation.get_result(formula)):
            raise FreezeRequiredError(FreezeReason.DIFFERENT_RESULT)
        # One score needs no dynamic array, which older programs lack.
        self._write_formula(replace(formula, is_dynamic=False) if is_regxl_call(tree) else formula, text, is_array=True)
        self.live_count += 1

    def _compute_array_result(self, context: FormulaContext, tree: Node) -> Rows:
        try:
            return context.compute_rows(tree)
        except UNSUPPORTED_ERRORS:
            raise FreezeRequiredError(FreezeReason.DIFFERENT_RESULT) from None

    def _write_table(self, formula: CellFormula, table: ScoreTable) -> None:
        if any(len(text) > MAX_FORMULA_LENGTH for text in table.formulas.values()):
            raise FreezeRequiredError(FreezeReason.FORMULA_LENGTH)
        self._freeze_cells(formula, FreezeReason.TABLE_TEXT)
        cells = formula.cells
        edits = self.cell_edits[cells.sheet]
        table_entry = self.frozen[-1]
        for row, column in iterate_positions(cells):
            index = row - cells.top, column - cells.left
            if index in table.formulas:
                array_range = Reference(cells.sheet, row, column, row, column)
                edits[row, column] = CellEdit(edits[row, column].value, table.formulas[index], array_range)
                self.live_count += 1
            elif index in table.frozen:
                location = f"{cells.sheet}!{format_cell_address(row, column)}"
                self.frozen.append(FrozenFormula(location, table_entry.formula, table.frozen[index]))

    def _write_formula(self, formula: CellFormula, text: str, is_array: bool) -> None:
        self._write_values(formula)
        cells = formula.cells
        self.cell_edits[cells.sheet][cells.top, cells.left] = CellEdit(
            self.calculation.get_result(formula), text, cells if is_array else None, is_dynamic=formula.is_dynamic
        )

    def _write_values(self, formula: CellFormula, keeps_formula: bool = False) -> None:
        """Write the formula's cells, and clear those that a dynamic array no longer covers."""
        grid = self.workbook.get_grid(formula.cells.sheet)
        edits = self.cell_edits[formula.cells.sheet]
        for position in iterate_positions(self.calculation.changed_formulas.get(formula, formula.cells)):
            edits.setdefault(position, CellEdit(None))
        for position in iterate_positions(formula.cells):
            edits[position] = CellEdit(grid.get_cell(*position), keeps_formula=keeps_formula)

    def _freeze_cells(self, formula: CellFormula, reason: FreezeReason) -> None:
        self._write_values(formula)
        if formula.is_array:
            self.split_array_ranges.append(formula.cells)
        text = formula.text
        if any(formula.offset):
            with suppress(*UNSUPPORTED_ERRORS):
                text = nodes.render(formula.parse_tree())
        self.frozen.append(FrozenFormula(formula.location, remove_storage_prefixes(text), reason))

    def _require_saved_value(self, formula: CellFormula) -> None:
        if self.workbook.needs_calculation or self.calculation.get_result(formula) in _MISSING_RESULTS:
            raise InputError(
                f"The formula in {formula.location} has no current result in the file, and regxl cannot calculate it. "
                "Recalculate the workbook in Excel or LibreOffice with regxl installed and automatic calculation on, "
                "and save it."
            )

    def _rewrite_name(self, name: DefinedName) -> None:
        """Translate or freeze `name`. One whose value depends on the calling cell becomes #N/A."""
        sheet = name.sheet or next(iter(self.workbook.worksheet_parts))
        context = FormulaContext(self.book, Reference(sheet, 1, 1, 1, 1), is_array=True)
        rows: Rows = [[ErrorValue.NA]]
        reason = FreezeReason.NO_PLAIN_FORM
        try:
            tree = parse_formula(name.text)
            if not has_relative_reference(tree):
                rows = context.compute_rows(tree)
                self.name_texts[name] = self._translate_formula(tree, context)
                self.live_count += 1
                return
        except FreezeRequiredError as error:
            reason = error.reason
        except UNSUPPORTED_ERRORS:
            pass
        self.name_texts[name] = _format_constant(rows)
        self._frozen_names.add(name.name.upper())
        self.frozen.append(FrozenFormula(name.location, remove_storage_prefixes(name.text), reason))

    def _translate_formula(self, tree: Node, context: FormulaContext) -> str:
        """Return the formula with each REG_ call replaced. `context` has evaluated it."""
        text = nodes.render(self._translate_node(tree, context))
        if len(text) > MAX_FORMULA_LENGTH:
            raise FreezeRequiredError(FreezeReason.FORMULA_LENGTH)
        return text

    def _translate_node(self, node: Node, context: FormulaContext) -> Node:
        if is_regxl_call(node):
            # A NameReference is rendered verbatim.
            return nodes.NameReference(translate_score(self._bind_call(node, context)))
        return map_children(node, lambda child: self._translate_node(child, context))

    def _bind_call(self, node: Node, context: FormulaContext) -> BoundCall:
        """Return the call with its evaluation, and with the REG_ calls in its arguments replaced."""
        arguments = [self._translate_node(argument, context) for argument in node.args]
        if not context.records[node]:
            # It is in a branch that the current data does not take.
            with suppress(*UNSUPPORTED_ERRORS):
                context.evaluate(node)
        # A LAMBDA may make one call with several arguments.
        if len(context.records[node]) != 1:
            raise FreezeRequiredError(FreezeReason.NO_PLAIN_FORM)
        return BoundCall.create(node.name, arguments, next(iter(context.records[node])), self._build_cases)


def _format_constant(rows: Rows) -> str:
    """Return a value or an array as a formula; #N/A if that would be too long."""
    items = [[CellError(cell.value) if isinstance(cell, ErrorValue) else cell for cell in row] for row in rows]
    text = nodes.render(nodes.ArrayLiteral(tuple(map(tuple, items))))
    if len(text) > MAX_FORMULA_LENGTH or ErrorValue.CALC in rows[0]:
        return str(ErrorValue.NA)
    return text[1:-1] if len(rows) == len(rows[0]) == 1 else text
