"""Reads the formulas of a worksheet's XML, and replaces cells in it. Part 1 of ECMA-376, section 18.3.1.

Regular expressions leave every other byte as it is, and are many times faster than a document tree."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from pyopenvba.formula._calc.nodes import Node

from regxl.cells.addresses import Reference, format_cell_address, parse_column_letters
from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue, InputError
from regxl.export.syntax import parse_formula, shift_references

_PREFIX = r"(?:\w+:)?"
_FORMULA = rf"<{_PREFIX}f\b([^<>]*?)(?:/>|>([^<]*)</{_PREFIX}f>)"
_FORMULA_CELL = re.compile(rf"<{_PREFIX}c\b([^<>]*+)>\s*+{_FORMULA}")
_SHEET_DATA_END = re.compile(rf"</({_PREFIX})sheetData>")
_DIMENSION = re.compile(rf"""(<{_PREFIX}dimension ref=["'])([^"']*)""")
_ROW = re.compile(rf"<{_PREFIX}row\b([^<>]*?)(?:/>|>(.*?)</{_PREFIX}row>)", re.DOTALL)
_CELL = re.compile(rf"<{_PREFIX}c\b([^<>]*?)(?:/>|>(.*?)</{_PREFIX}c>)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*["']([^"']*)["']""")
_SPANS = re.compile(r"""\sspans=["'][^"']*["']""")
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")
_ESCAPED_IN_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# A file stores any newer error as #VALUE!, with metadata.
_STORED_ERRORS = {ErrorValue[name] for name in ("NULL", "DIV0", "VALUE", "REF", "NAME", "NUM", "NA")}


@dataclass(eq=False, slots=True)
class CellFormula:
    cells: Reference
    """One cell, or the range of an array formula."""
    text: str
    """Without its `=`. For a shared formula, as it reads in the first cell of the group."""
    offset: tuple[int, int] = (0, 0)
    """The rows and columns from that first cell."""
    is_shared: bool = False
    is_array: bool = False
    is_dynamic: bool = False

    @property
    def location(self) -> str:
        return f"{self.cells.sheet}!{format_range(self.cells)}"

    def parse_tree(self) -> Node:
        tree = parse_formula(self.text)
        return shift_references(tree, *self.offset) if any(self.offset) else tree


@dataclass(frozen=True, slots=True)
class CellEdit:
    value: Cell
    formula: str = ""
    array_range: Reference | None = None
    keeps_formula: bool = False
    """Whether the cell keeps its formula element, if it has one, and only its stored value changes."""
    is_dynamic: bool = False


type CellEdits = dict[tuple[int, int], CellEdit]
"""By row and column."""


def format_range(cells: Reference) -> str:
    """Return the relative address of `cells` without a sheet, such as `B2` or `B2:D9`."""
    corners = format_cell_address(cells.top, cells.left), format_cell_address(cells.bottom, cells.right)
    return ":".join(dict.fromkeys(corners))


def read_formulas(xml: str, sheet: str) -> list[CellFormula]:
    """Return the formulas in sheet order. Raise InputError if the cell of one has no address."""
    formulas = []
    shared_formulas: dict[str, CellFormula] = {}
    for cell_attributes, formula_attributes, escaped_text in _FORMULA_CELL.findall(xml):
        cell = _parse_attributes(cell_attributes)
        attributes = _parse_attributes(formula_attributes)
        row, column = _parse_address(cell, sheet)
        formula = CellFormula(Reference(sheet, row, column, row, column), html.unescape(escaped_text))
        if attributes.get("t") == "array":
            formula.cells = Reference.parse(attributes.get("ref", cell["r"]), sheet)
            formula.is_array = True
            formula.is_dynamic = "cm" in cell
        elif attributes.get("t") == "shared":
            if formula.text:
                shared_formulas[attributes["si"]] = formula
            first_formula = shared_formulas.get(attributes["si"], formula)
            formula.text = first_formula.text
            formula.offset = row - first_formula.cells.top, column - first_formula.cells.left
            formula.is_shared = True
        if formula.text:
            formulas.append(formula)
    return formulas


def apply_edits(xml: str, sheet: str, edits: CellEdits) -> str:
    """Return the sheet's XML with the edited cells, which keep their formats."""
    edits_by_row: dict[int, dict[int, CellEdit]] = defaultdict(dict)
    for (row, column), edit in edits.items():
        edits_by_row[row][column] = edit
    data_end = _SHEET_DATA_END.search(xml)
    assert data_end is not None
    writer = _RowWriter(sheet, data_end[1])
    remaining_rows = sorted(edits_by_row, reverse=True)
    fragments = []
    position = 0
    row = 0
    for match in _ROW.finditer(xml, 0, data_end.start()):
        row = int(_parse_attributes(match[1]).get("r", row + 1))
        while remaining_rows and remaining_rows[-1] <= row:
            edited_row = remaining_rows.pop()
            fragments.append(xml[position : match.start()])
            fragments.append(
                writer.format_row(edited_row, match if edited_row == row else None, edits_by_row[edited_row])
            )
            position = match.end() if edited_row == row else match.start()
        if not remaining_rows:
            break
    fragments.append(xml[position : data_end.start()])
    fragments += [writer.format_row(new_row, None, edits_by_row[new_row]) for new_row in reversed(remaining_rows)]
    fragments.append(xml[data_end.start() :])
    return _DIMENSION.sub(lambda match: match[1] + _extend_range(match[2], edits), "".join(fragments), count=1)


def format_text_value(text: str, prefix: str = "") -> str:
    """Return the value element of a cell of type `str`, which needs no shared string and is never a formula."""
    escaped = html.escape(_ESCAPED_IN_TEXT.sub(lambda match: f"_x{ord(match[0]):04X}_", text), quote=False)
    attributes = "" if text == text.strip() else ' xml:space="preserve"'
    return f"<{prefix}v{attributes}>{escaped}</{prefix}v>"


@dataclass(frozen=True)
class _RowWriter:
    sheet: str
    prefix: str
    """The namespace prefix of the sheet's elements, with its colon."""

    def format_row(self, row: int, original: re.Match[str] | None, edits: Mapping[int, CellEdit]) -> str:
        """Return the element of `row` with `edits` applied by column. `original` is its existing element, if any."""
        # `spans` is an optional hint, which new cells could contradict.
        attributes = _SPANS.sub("", original[1]) if original else f' r="{row}"'
        matches = _CELL.finditer(original[2] or "") if original else ()
        original_cells = {_parse_address(_parse_attributes(match[1]), self.sheet)[1]: match for match in matches}
        cells = {column: match[0] for column, match in original_cells.items()}
        for column, edit in edits.items():
            cells[column] = self._format_cell(format_cell_address(row, column), original_cells.get(column), edit)
        return self._format_element("row", attributes, "".join(cells[column] for column in sorted(cells)))

    def _format_cell(self, address: str, original: re.Match[str] | None, edit: CellEdit) -> str:
        kept_names = ("s", "cm") if edit.is_dynamic else ("s",)
        original_attributes = _parse_attributes(original[1]) if original else {}
        attributes = {"r": address} | {name: value for name, value in original_attributes.items() if name in kept_names}
        formula = self._format_formula(edit)
        if edit.keeps_formula and original:
            formula_element = re.search(_FORMULA, original[2] or "")
            formula = formula_element[0] if formula_element else ""
        cell_type, value = self._format_value(edit.value, has_formula=bool(formula))
        if cell_type:
            attributes["t"] = cell_type
        attribute_text = "".join(f' {name}="{text}"' for name, text in attributes.items())
        return self._format_element("c", attribute_text, formula + value)

    def _format_formula(self, edit: CellEdit) -> str:
        if not edit.formula:
            return ""
        attributes = f' t="array" ref="{format_range(edit.array_range)}"' if edit.array_range else ""
        return self._format_element("f", attributes, html.escape(edit.formula, quote=False))

    def _format_value(self, value: Cell, has_formula: bool) -> tuple[str, str]:
        """Return the cell's type and its value element."""
        if value is None or (value == "" and not has_formula):
            return "", ""
        if isinstance(value, str):
            return "str", format_text_value(value, self.prefix)
        if isinstance(value, ErrorValue):
            return "e", self._format_element("v", "", str(value if value in _STORED_ERRORS else ErrorValue.VALUE))
        if isinstance(value, bool):
            return "b", self._format_element("v", "", str(int(value)))
        return "", self._format_element("v", "", repr(float(value)))

    def _format_element(self, name: str, attributes: str, content: str) -> str:
        return f"<{self.prefix}{name}{attributes}>{content}</{self.prefix}{name}>"


def _parse_attributes(text: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(text))


def _parse_address(attributes: Mapping[str, str], sheet: str) -> tuple[int, int]:
    """Return the row and column in a cell's `attributes`. Raise InputError if it has no address."""
    match = _ADDRESS.fullmatch(attributes.get("r", ""))
    if match is None:
        raise InputError(f"The sheet {sheet} has cells without addresses. Save it in Excel or LibreOffice first.")
    return int(match[2]), parse_column_letters(match[1])


def _extend_range(address: str, edits: CellEdits) -> str:
    """Return `address` extended down and to the right to cover `edits`."""
    cells = Reference.parse(address)
    rows, columns = zip(*edits, strict=True)
    return format_range(replace(cells, bottom=max(cells.bottom, *rows), right=max(cells.right, *columns)))
