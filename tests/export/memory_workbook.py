"""A source workbook in memory, for tests of the export that need no file."""

from pathlib import Path

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.export.calculation import Calculation
from regxl.export.engine import EngineBook, FormulaContext
from regxl.export.grid import Grid
from regxl.export.rewriting import Rewriter
from regxl.export.syntax import parse_formula
from regxl.export.workbook import Workbook
from regxl.export.worksheet import CellFormula


class MemoryWorkbook(Workbook):
    """One sheet, Data, that holds `rows` from A1."""

    def __init__(self, rows, formulas=(), names=(), tables=()):
        self.path = Path("source.xlsx")
        self.sheet_names = ["Data"]
        self.worksheet_parts = {"Data": "xl/worksheets/sheet1.xml"}
        self.formulas = list(formulas)
        self.names = list(names)
        self.tables = list(tables)
        self.is_1904 = False
        self.needs_calculation = False
        self._grids = {"Data": Grid(Area.from_rows(rows, 1, 1, "Data"))}
        self._regxl_names = set()


def create_formula(address, text, **options):
    return CellFormula(Reference.parse(address, "Data"), text, **options)


def calculate_formulas(rows, *formulas):
    calculation = Calculation(EngineBook(MemoryWorkbook(rows, formulas)))
    calculation.update_results(formulas)
    return calculation


def export_formula(rows, text, address="Z1"):
    """Return the Rewriter that has recalculated and rewritten the dynamic array formula `text` at `address`."""
    formula = create_formula(address, text, is_array=True, is_dynamic=True)
    rewriter = Rewriter(calculate_formulas(rows, formula))
    rewriter.rewrite_formula(formula)
    return rewriter


def evaluate_formula(rows, text):
    """Return the first cell of the array formula `text` on `rows`."""
    context = FormulaContext(EngineBook(MemoryWorkbook(rows)), Reference.parse("Z1", "Data"), is_array=True)
    return context.compute_rows(parse_formula(text))[0][0]
