"""The metadata of an OpenDocument spreadsheet's sheets: hidden rows and formulas."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from regxl.cells.addresses import SHEET_ROWS, Reference
from regxl.cells.metadata import SheetMetadata
from regxl.readers.formula_sampling import (
    AGGREGATE_NAME,
    MAX_FORMULA_COUNT,
    EdgeBuffer,
    Formulas,
    add_array_formula,
    sample_rows,
)

_EDGE_ROW_COUNT = 2_000
"""Rows with formulas that are kept for sampling at each end of a sheet."""
_START_TAG = re.compile(rb"<table:(table|table-row)[ >]([^<>]*)")
_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^<>]*)")
_REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,9})"')
_NAME = re.compile(rb'table:name="([^"]*)"')
_FORMULA = re.compile(rb'table:formula="(?:\w+:)?([^"]*)"')
_REFERENCE = re.compile(r"\[([^\[\]]*\.\$?[A-Z]{1,3}\$?\d*)\]")
_MATRIX_SPAN = re.compile(rb'number-matrix-(rows|columns)-spanned="(\d{1,7})"')


def may_have_metadata(block: bytes) -> bool:
    return b"table:formula" in block or b"table:visibility" in block


def read_ods_metadata(blocks: Iterable[bytes]) -> dict[str, SheetMetadata]:
    """Return the metadata by sheet name. Each of `blocks` holds whole rows of content.xml."""
    sheets: dict[str, SheetMetadata] = {}
    formula_rows = defaultdict[str, _FormulaRows](_FormulaRows)
    metadata = SheetMetadata()
    sheet_name = ""
    row = 1
    for block in blocks:
        has_formulas = b"table:formula" in block
        for start_tag in _START_TAG.finditer(block):
            tag, attributes = start_tag.groups()
            if tag == b"table" and (name := _NAME.search(attributes)):
                sheet_name = _unescape_xml(name[1])
                row = 1
                metadata = sheets.setdefault(sheet_name, SheetMetadata(hidden_runs=[]))
            elif tag == b"table-row" and metadata.hidden_runs is not None and row <= SHEET_ROWS:
                row_count = _parse_repeat_count(attributes)
                if b'visibility="collapse"' in attributes or b'visibility="filter"' in attributes:
                    metadata.hidden_runs.append((row, row + row_count - 1))
                if has_formulas and not attributes.endswith(b"/"):
                    row_xml = block[start_tag.end() : block.find(b"</table:table-row>", start_tag.end())]
                    formula_rows[sheet_name].add_row(row, row_xml)
                row += row_count
    for sheet_name, metadata in sheets.items():
        metadata.formulas = formula_rows[sheet_name].get_formulas()
    return sheets


@dataclass(slots=True)
class _FormulaRows:
    """The XML of a sheet's rows that hold formulas, by row number."""

    edges: EdgeBuffer[tuple[int, bytes]] = field(default_factory=lambda: EdgeBuffer(_EDGE_ROW_COUNT))
    formulas: Formulas = field(default_factory=dict)

    def add_row(self, row: int, row_xml: bytes) -> None:
        if b"table:formula" in row_xml:
            self.edges.append((row, row_xml))
            if len(self.formulas) < MAX_FORMULA_COUNT and (b"]+[" in row_xml or AGGREGATE_NAME.search(row_xml)):
                self._parse_row(row, row_xml)

    def get_formulas(self) -> Formulas:
        xml_by_row = dict(self.edges)
        for row in sample_rows({row: row_xml.count(b"table:formula") for row, row_xml in xml_by_row.items()}):
            self._parse_row(row, xml_by_row[row])
        return self.formulas

    def _parse_row(self, row: int, row_xml: bytes) -> None:
        column = 1
        for attributes in _CELL.findall(row_xml):
            if formula := _FORMULA.search(attributes):
                text = _REFERENCE.sub(_convert_reference, _unescape_xml(formula[1]))
                self.formulas[row, column] = text
                if b"matrix" in attributes:
                    spans = {axis: int(count) for axis, count in _MATRIX_SPAN.findall(attributes)}
                    bottom, right = row + spans.get(b"rows", 1) - 1, column + spans.get(b"columns", 1) - 1
                    add_array_formula(self.formulas, text, Reference("", row, column, bottom, right))
            column += _parse_repeat_count(attributes)


def _convert_reference(match: re.Match[str]) -> str:
    """Return `[.A1:.B2]` as `A1:B2`, and `[$Data.A1]` as `$Data.A1`, as Calc shows them."""
    return match[1].removeprefix(".").replace(":.", ":")


def _parse_repeat_count(attributes: bytes) -> int:
    match = _REPEATS.search(attributes) if b"repeated" in attributes else None
    return int(match[1]) if match else 1


def _unescape_xml(escaped: bytes) -> str:
    return html.unescape(escaped.decode(errors="replace"))
