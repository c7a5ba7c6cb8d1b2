"""Test cases for a real spreadsheet program, shared by `regxl doctor --excel` and the LibreOffice tests.

For each of `CASES`, a host writes `cells` from A1 of an empty sheet, enters `formula` at `FORMULA_CELL`, and passes the
result to `describe_mismatch` with `compute_expected(sheet)`. For the template, it recalculates and does the same for
each item of `list_template_formulas`. Hosts return an error as an `ErrorValue`, and a blank as None or "".
"""

import math
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import regxl
from regxl.cells.addresses import Reference, format_cell_address
from regxl.cells.area import Area
from regxl.cells.python_values import Cell, convert_to_cell
from regxl.errors import ErrorValue
from regxl.render.tables import Rows

FORMULA_CELL = "K2"
"""Outside every case's cells, and outside the columns that its formula reads."""


@dataclass(frozen=True)
class QuotedText:
    """An argument in quotes. A plain `str` argument is an address."""

    text: str


CaseArgument = str | tuple[str, ...] | QuotedText | float | list[list[float]] | None
"""A range, a range of several areas, text, a number, an array constant, or an omitted argument."""


@dataclass(frozen=True)
class SelfTestCase:
    name: str
    cells: Sequence[Sequence[Cell]]
    """None is a blank. A `str` must stay text, even where it looks like a number."""
    function: str
    arguments: tuple[CaseArgument, ...]
    known_result: Cell = None
    """For a scalar formula, the result that follows from its definition."""

    @property
    def formula(self) -> str:
        """The formula text, in Excel's English syntax."""
        return f"={self.function}({','.join(map(format_argument, self.arguments))})"

    def compute_expected(self, sheet: str = "") -> Rows:
        """Return Python's result as rows, even for a scalar, with `cells` on the sheet named `sheet`."""
        sheet_area = Area.from_rows(self.cells, 1, 1, sheet)

        def resolve_argument(argument: CaseArgument) -> Any:
            if isinstance(argument, tuple):
                return [resolve_argument(area) for area in argument]
            if isinstance(argument, str):
                return sheet_area.crop(Reference.parse(argument, sheet))
            return argument.text if isinstance(argument, QuotedText) else argument

        result = regxl.evaluate(self.function, *map(resolve_argument, self.arguments))
        return result if isinstance(result, list) else [[result]]

    def get_result_address(self, sheet: str = "") -> str:
        """Return the address of the range that the result fills, such as `K2:N9`."""
        rows = self.compute_expected(sheet)
        corner = Reference.parse(FORMULA_CELL)
        return f"{FORMULA_CELL}:{format_cell_address(corner.top + len(rows) - 1, corner.left + len(rows[0]) - 1)}"


def format_argument(argument: CaseArgument) -> str:
    if isinstance(argument, QuotedText):
        return '"{}"'.format(argument.text.replace('"', '""'))
    if isinstance(argument, tuple):
        return f"({','.join(argument)})"
    if isinstance(argument, list):
        return "{" + ";".join(",".join(map(str, row)) for row in argument) + "}"
    return "" if argument is None else str(argument)


NA = ErrorValue.NA
DIV0 = ErrorValue.DIV0
VALUE = ErrorValue.VALUE
NUM = ErrorValue.NUM

# The errors are 0, 0, 0, 8 for Café and 3 throughout for Flat.
_TABLE: Rows = [
    ["Actual", "Café", "Flat", "Weight", "Region"],
    [10, 10, 7, 1, "North"],
    [20, 20, 17, 1, "South"],
    [30, 30, 27, 1, "North"],
    [40, 32, 37, 5, "South"],
]
_WITH_BLANK_AND_TEXT: Rows = [
    ["Actual", "A", "B"],
    [10, 11, 12],
    [20, None, 21],
    [30, "33", 29],
    [40, 41, 44],
    [50, 49, 52],
]
_WITH_NA: Rows = [["Actual", "A", "B"], [10, 11, 12], [20, NA, 21], [30, 33, 29]]
_WITH_TOTAL: Rows = [[1, 2], [2, 2], [3, 5], [4, 4], [5, 7], [15, 20]]

CASES = (
    SelfTestCase("One number", _TABLE, "REG_MAE", ("A2:A5", "B2:B5"), 2),
    SelfTestCase("Weights", _TABLE, "REG_MAE", ("A2:A5", "B2:B5", "D2:D5"), 5),
    SelfTestCase(
        "An omitted argument in the middle", [[0, 1], [0, 1], [5, 4]], "REG_MAE", ("A1:A3", None, "B1:B3"), 20 / 6
    ),
    SelfTestCase("A constant prediction", _TABLE, "REG_MAE", ("A2:A5", 0), 25),
    SelfTestCase("A number argument", _TABLE, "REG_PINBALL", ("A2:A5", "C2:C5", 0.9), 2.7),
    SelfTestCase("Array constants", [[None]], "REG_RMSE", ([[1], [2], [3]], [[1, 2, 6]]), math.sqrt(3)),
    SelfTestCase("A row against a column", [[1, 1, 2, 3], [2], [3]], "REG_MAE", ("A1:A3", "B1:D1"), 0),
    SelfTestCase("Small values in full", [[0.00014, 0.00006]], "REG_MAE", ("A1", "B1"), 0.00008),
    SelfTestCase("Huge values", [[3e200], [-3e200]], "REG_RMSE", ("A1:A2",), 3e200),
    SelfTestCase("A blank is left out", [[10, 11], [20, None], [30, 33]], "REG_MAE", ("A1:A3", "B1:B3"), 2),
    SelfTestCase("A lone blank is not zero", [[10, None]], "REG_MAE", ("A1", "B1"), DIV0),
    SelfTestCase("Whole columns", _TABLE, "REG_MAE", ("A:A", "B:B", "D:D"), 5),
    SelfTestCase("Whole columns over a total", _WITH_TOTAL, "REG_MAE", ("A:A", "B:B"), VALUE),
    SelfTestCase("Ranges of different sizes", _TABLE, "REG_MAE", ("A2:A5", "B2:B9"), VALUE),
    SelfTestCase(
        "Numbers stored as text", [[" 3 ", 1], ["1,234.5", 1230.5], ["(7)", -4]], "REG_MAE", ("A1:A3", "B1:B3"), 3
    ),
    SelfTestCase("Other text", [[1, 2], [2, "12a"], [3, 3]], "REG_MAE", ("A1:A3", "B1:B3"), VALUE),
    SelfTestCase("TRUE is not a number", [[1, 2], [2, True], [3, 3]], "REG_MAE", ("A1:A3", "B1:B3"), VALUE),
    SelfTestCase("#DIV/0! out", [[0, 50], [10, 11]], "REG_MAPE", ("A1:A2", "B1:B2"), DIV0),
    SelfTestCase("#NUM! out", [[1, 2], [5, -1]], "REG_MAE", ("A1:A2", None, "B1:B2"), NUM),
    SelfTestCase("#N/A out", [[1, 2], [2, "n/a"], [3, 3]], "REG_MAE", ("A1:A3", "B1:B3"), NA),
    SelfTestCase("#N/A in", _WITH_NA, "REG_MAE", ("A2:A4", "B2:B4"), NA),
    SelfTestCase("#NUM! in", [[1, 2], [2, NUM], [3, 3]], "REG_MAE", ("A1:A3", "B1:B3"), NUM),
    SelfTestCase(
        "An error at weight 0", [[1, 2, 1], [DIV0, 2, 0], [3, 6, 1]], "REG_MAE", ("A1:A3", "B1:B3", "C1:C3"), 2
    ),
    SelfTestCase("A table spills", _TABLE, "REG_COMPARE", ("A1:A5", "B1:C5", "D1:D5")),
    SelfTestCase("A table of whole columns", _TABLE, "REG_COMPARE", ("A:A", "B:C")),
    SelfTestCase("A text argument", _TABLE, "REG_BYGROUP", ("A1:A5", "B1:C5", "E1:E5", None, QuotedText("mae"))),
    SelfTestCase("An action list", _TABLE, "REG_TOPERRORS", ("A1:A5", "B1:C5", "E1:E5", "D1:D5")),
    SelfTestCase("Empty cells in a table", _TABLE, "REG_DISLOCATION", ("A1:A5", "B1:B5", "C1:C5", "D1:D5")),
    SelfTestCase("Separate ranges", _TABLE, "REG_COMPARE", ("A:A", ("B:B", "D:D"))),
    SelfTestCase("A table leaves out #N/A", _WITH_NA, "REG_COMPARE", ("A1:A4", "B1:C4")),
    SelfTestCase(
        "An error inside a table", [[0, 1], [2, 1]], "REG_COMPARE", ("A1:A2", "B1:B2", None, QuotedText("MAPE"))
    ),
    SelfTestCase("A table gives its reason", _TABLE, "REG_COMPARE", ("A2:A5", "B2:C4")),
    SelfTestCase("Cells are named", _WITH_BLANK_AND_TEXT, "REG_CHECK", ("A1:A6", "B1:C6")),
    SelfTestCase("Sentences spill", _TABLE, "REG_EXPLAIN", ("A1:A5", "B1:C5")),
)


@dataclass(frozen=True)
class TemplateFormula:
    sheet: str
    address: str
    """One cell, or the range that an array formula fills."""
    formula: str
    expected: Rows
    """The values that Python stored in the file."""


def list_template_formulas(path: Path) -> list[TemplateFormula]:
    """Return every formula that calls a REG_ function, in a workbook that `build_template` wrote."""
    formulas = []
    with zipfile.ZipFile(path) as archive:
        shared_strings = [
            "".join(text.itertext()) for text in ElementTree.fromstring(archive.read("xl/sharedStrings.xml"))
        ]
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for sheet_number, sheet in enumerate(sheets, 1):
            sheet_xml = ElementTree.fromstring(archive.read(f"xl/worksheets/sheet{sheet_number}.xml"))
            cells = {cell.attrib["r"]: cell for cell in sheet_xml.iterfind(".//{*}c")}
            for address, cell in cells.items():
                formula = cell.find("{*}f")
                if formula is not None and "REG_" in (formula.text or ""):
                    result_range = formula.get("ref", address)
                    expected = _read_cached_values(cells, shared_strings, Reference.parse(result_range))
                    formulas.append(TemplateFormula(sheet.attrib["name"], result_range, f"={formula.text}", expected))
    return formulas


def _read_cached_values(
    cells: dict[str, ElementTree.Element], shared_strings: list[str], result_range: Reference
) -> Rows:
    def read_value(cell: ElementTree.Element | None) -> Cell:
        text = None if cell is None else cell.findtext("{*}v")
        if cell is None or not text:
            return None
        cell_type = cell.get("t", "n")
        if cell_type == "n":
            return float(text)
        if cell_type == "s":
            return shared_strings[int(text)]
        return ErrorValue(text) if cell_type == "e" else text

    rows, columns = range(result_range.top, result_range.bottom + 1), range(result_range.left, result_range.right + 1)
    return [[read_value(cells.get(format_cell_address(row, column))) for column in columns] for row in rows]


def describe_mismatch(actual: Sequence[Sequence[Any]], expected: Rows) -> str:
    """Return a description of the first difference between `actual` and `expected`, or "" if there is none."""
    shapes = [f"{len(rows)} × {len(rows[0])}" for rows in (actual, expected)]
    if shapes[0] != shapes[1]:
        return f"{shapes[0]} cells, where Python has {shapes[1]}"
    for row, (actual_row, expected_row) in enumerate(zip(actual, expected, strict=True), 1):
        for column, (cell, expected_cell) in enumerate(zip(actual_row, expected_row, strict=True), 1):
            if not _are_cells_equal(convert_to_cell(cell), convert_to_cell(expected_cell)):
                position = f"row {row}, column {column}"
                return f"{_format_cell(cell)} in {position}, where Python has {_format_cell(expected_cell)}"
    return ""


def _are_cells_equal(actual: Cell, expected: Cell) -> bool:
    if isinstance(actual, float) and isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=1e-9, abs_tol=1e-14)
    return (actual in (None, "") and expected in (None, "")) or (type(actual) is type(expected) and actual == expected)


def _format_cell(cell: Any) -> str:
    return repr(cell) if isinstance(cell, str) else str(cell)
