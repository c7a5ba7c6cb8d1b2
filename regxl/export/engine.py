"""pyopenvba's formula engine, on the source workbook and with the REG_ functions.

It evaluates what surrounds a REG_ call: references, names, Tables, and the formula that the call is nested in."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from pyopenvba.exceptions import VBAUnsupportedError
from pyopenvba.formula._calc import functions, nodes, registry, values  # noqa: F401 (`functions` fills the registry)
from pyopenvba.formula._calc.cells import CellError, UnsupportedFormulaError
from pyopenvba.formula._calc.evaluator import Context, PendingCellsError, TableShape
from pyopenvba.formula._calc.lexer import FormulaSyntaxError
from pyopenvba.formula._calc.nodes import Node

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue
from regxl.export.syntax import has_relative_reference, is_regxl_call, parse_formula
from regxl.export.workbook import Workbook
from regxl.export.worksheet import CellFormula
from regxl.formulas.evaluation import evaluate
from regxl.render.tables import Rows

UNSUPPORTED_ERRORS = (VBAUnsupportedError, FormulaSyntaxError, RecursionError)
"""What the engine raises for a formula that it cannot evaluate."""

_SUBTOTAL_CALL = re.compile(r"\b(SUBTOTAL|AGGREGATE)\(", re.IGNORECASE)
_LOOKUP_FUNCTIONS = ("MATCH", "VLOOKUP")
_ERRORS_BY_CODE = {error.value: error for error in ErrorValue}


@dataclass(frozen=True, eq=False)
class CallRecord:
    """One evaluation of a REG_ function."""

    arguments: list[list[Area] | None]
    """None for an omitted argument."""
    rows: Rows


class EngineBook:
    """The engine's `Book` protocol, whose method names it keeps. Reading a pending cell raises PendingCellsError."""

    folder = None

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.name = workbook.path.name
        self.epoch_1904 = workbook.is_1904
        self.formulas = {_get_anchor(formula): formula for formula in workbook.formulas}
        self.pending: dict[str, dict[int, dict[int, CellFormula]]] = defaultdict(lambda: defaultdict(dict))
        """The formulas that are still to be calculated, by the sheet, column and row of each of their cells."""
        self.read_count = 0
        """How many cells the engine has read from ranges."""
        self._sheets = {name.casefold(): name for name in workbook.sheet_names}
        self._names = {(name.name.casefold(), name.sheet): name for name in workbook.names}
        self._tables = {table.name.casefold(): table for table in workbook.tables}
        self._records: dict[Hashable, CallRecord] = {}
        self._areas: dict[Hashable, list[Area]] = {}

    def call_function(self, name: str, arguments: list[values.Value | None]) -> CallRecord:
        """Return the evaluation of a REG_ function. Equal calls share one, and equal arguments share their areas."""
        argument_keys = list(enumerate(map(self._build_cache_key, arguments)))
        key = (name, *argument_keys)
        if key not in self._records:
            for argument_key, argument in zip(argument_keys, arguments, strict=True):
                if argument is not None and argument_key not in self._areas:
                    self._areas[argument_key] = self._convert_argument(argument)
            ranges = list(map(self._areas.get, argument_keys))
            result = evaluate(name, *ranges)
            rows = result if isinstance(result, list) else [[result]]
            self._records[key] = CallRecord(
                ranges, [[_convert_to_cell(_convert_to_scalar(cell)) for cell in row] for row in rows]
            )
        return self._records[key]

    def _build_cache_key(self, argument: values.Value | None) -> Hashable:
        """Return a key that changes when a cell of `argument` is recalculated, and distinguishes TRUE from 1."""
        if not isinstance(argument, values.Reference):
            return isinstance(argument, bool), argument
        for area in argument.areas:
            self._require_calculated(area)
        write_count = sum(
            self.workbook.get_grid(area.sheet).count_writes(_convert_to_reference(area)) for area in argument.areas
        )
        return argument, write_count

    def _convert_argument(self, argument: values.Value) -> list[Area]:
        if isinstance(argument, values.Reference):
            return [
                self.workbook.get_grid(area.sheet).crop_area(_convert_to_reference(area)) for area in argument.areas
            ]
        rows = argument.rows if isinstance(argument, values.Array) else [[argument]]
        if any(isinstance(item, values.Empty) for row in rows for item in row):
            raise UnsupportedFormulaError("A computed array contains a blank, which a spreadsheet may pass as 0")
        return [Area.from_rows([list(map(_convert_to_cell, row)) for row in rows])]

    def _require_calculated(self, area: values.Area) -> None:
        """Raise PendingCellsError if a formula in `area` is still to be calculated."""
        formulas = []
        for column, formulas_by_row in self.pending[area.sheet].items():
            if area.left <= column <= area.right:
                rows = range(area.top, area.bottom + 1)
                candidates = rows if len(rows) < len(formulas_by_row) else formulas_by_row
                formulas += [formulas_by_row[row] for row in candidates if row in rows and row in formulas_by_row]
        if formulas:
            raise PendingCellsError([_get_anchor(formula) for formula in formulas])

    def sheet_key(self, name: str) -> str | None:
        return self._sheets.get(name.casefold())

    def sheet_order(self) -> list[str]:
        return self.workbook.sheet_names

    def cell(self, sheet: str, row: int, column: int) -> values.Scalar:
        self._require_calculated(values.Area(sheet, row, column, row, column))
        return _convert_to_scalar(self.workbook.get_grid(sheet).get_cell(row, column))

    def cells(self, area: values.Area) -> Iterator[tuple[int, int, values.Scalar]]:
        self._require_calculated(area)
        for row, column, value in self.workbook.get_grid(area.sheet).iterate_filled_cells(_convert_to_reference(area)):
            self.read_count += 1
            yield row, column, _convert_to_scalar(value)

    def defined_name(self, name: str, sheet: str | None) -> Node | None:
        definition = self._names.get((name.casefold(), sheet))
        if definition is None:
            return nodes.StructuredReference(name) if sheet is None and self.table(name) else None
        tree = parse_formula(definition.text)
        if has_relative_reference(tree):
            raise UnsupportedFormulaError("A defined name contains a relative reference")
        return tree

    def table(self, name: str) -> TableShape | None:
        return self._tables.get(name.casefold())

    def table_at(self, sheet: str, row: int, column: int) -> TableShape | None:
        for table in self.workbook.tables:
            if table.sheet == sheet and table.top <= row <= table.bottom and table.left <= column <= table.right:
                return table
        return None

    def formula_text(self, sheet: str, row: int, column: int) -> str | None:
        formula = self.formulas.get((sheet, row, column))
        return None if formula is None else nodes.render(formula.parse_tree())

    def used(self, sheet: str) -> tuple[int, int]:
        grid = self.workbook.get_grid(sheet)
        return grid.height, grid.width

    def row_hidden(self, sheet: str, row: int) -> bool:
        """Return False. Raise UnsupportedFormulaError if `sheet` has any hidden row.

        SUBTOTAL distinguishes hidden rows from filtered ones, and the reader does not.
        """
        if self.workbook.get_grid(sheet).metadata.hidden_runs:
            raise UnsupportedFormulaError(f"SUBTOTAL or AGGREGATE refers to sheet {sheet!r}, which has hidden rows")
        return False

    row_filtered = row_hidden

    def subtotal(self, sheet: str, row: int, column: int) -> bool:
        formula = self.formulas.get((sheet, row, column))
        return formula is not None and bool(_SUBTOTAL_CALL.search(formula.text))

    def spill(self, sheet: str, row: int, column: int) -> values.Area | None:
        formula = self.formulas.get((sheet, row, column))
        if formula is None or not formula.is_array:
            return None
        self._require_calculated(values.Area(sheet, row, column, row, column))
        return values.Area(sheet, row, column, formula.cells.bottom, formula.cells.right)


class FormulaContext(Context):
    """The evaluation of one formula, which records its REG_ calls."""

    def __init__(self, book: EngineBook, cells: Reference, is_array: bool) -> None:
        super().__init__(book, cells.sheet, cells.top, cells.left, array=is_array)
        self.records: dict[Node, set[CallRecord]] = defaultdict(set)

    def compute_rows(self, tree: Node) -> Rows:
        """Return the result of `tree`: one cell, or an array formula's whole result."""
        value = self.formula(tree)
        rows = self.array_of(value).rows if self.array else [[self.first(value)]]
        return [[_convert_to_cell(item) for item in row] for row in rows]

    def evaluate(self, node: Node) -> values.Value:
        if is_regxl_call(node):
            arguments = [None if isinstance(child, nodes.Missing) else self.evaluate(child) for child in node.args]
            record = self.book.call_function(node.name, arguments)
            self.records[node].add(record)
            array = values.Array([list(map(_convert_to_scalar, row)) for row in record.rows])
            return array.rows[0][0] if array.height == array.width == 1 else array
        value = super().evaluate(self._trim_lookup(node))
        if isinstance(node, nodes.Call) and node.function not in registry.FUNCTIONS and value == values.NAME:
            raise UnsupportedFormulaError(f"Function {node.name} is unknown, and may be a macro")
        return value

    def grid(self, reference: values.Reference) -> values.Scalar | values.Array:
        self.book.read_count += sum(area.height * area.width for area in reference.areas)
        return super().grid(reference)

    def _trim_lookup(self, node: Node) -> Node:
        """Return `node` with a lookup's whole columns limited to the used rows, since the engine reads every row."""
        if not (isinstance(node, nodes.Call) and node.function in _LOOKUP_FUNCTIONS and len(node.args) > 1):
            return node
        key, table, *options = node.args
        reference = self.evaluate(table) if isinstance(table, nodes.AxisReference) and not table.ref.is_row else None
        if not isinstance(reference, values.Reference) or reference.area is None:
            return node
        area = reference.area
        trimmed = values.Reference.of(replace(area, bottom=self.book.used(area.sheet)[0] + 1))
        return nodes.Call(node.name, (key, nodes.Given(trimmed), *options))


def _get_anchor(formula: CellFormula) -> tuple[str, int, int]:
    """Return the sheet, row and column of the first cell of `formula`."""
    return formula.cells.sheet, formula.cells.top, formula.cells.left


def _convert_to_reference(area: values.Area) -> Reference:
    return Reference(area.sheet, area.top, area.left, area.bottom, area.right)


def _convert_to_scalar(cell: Cell) -> values.Scalar:
    if cell is ErrorValue.GETTING_DATA:
        raise UnsupportedFormulaError("A referenced formula cell has no stored result")
    if isinstance(cell, ErrorValue):
        return CellError(cell.value)
    if cell is None:
        return values.EMPTY
    return cell if isinstance(cell, str | bool) else float(cell)


def _convert_to_cell(scalar: values.Scalar) -> Cell:
    """Return the engine's `scalar` as a formula's result, in which a blank is 0."""
    if isinstance(scalar, CellError):
        return _ERRORS_BY_CODE.get(scalar.code, ErrorValue.VALUE)
    return 0.0 if isinstance(scalar, values.Empty) else scalar
