"""The source workbook: its sheets, formulas, defined names and Tables."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.dom import minidom

from pyopenvba.formula._calc.evaluator import TableShape

from regxl.cells.addresses import Reference
from regxl.errors import InputError
from regxl.export.archive import WORKBOOK, Archive, find_elements, get_relationship_attribute, get_text
from regxl.export.grid import Grid
from regxl.export.syntax import STRING_LITERAL, calls_regxl
from regxl.export.worksheet import read_formulas
from regxl.readers.workbook import WorkbookReader

_IDENTIFIER = re.compile(rf"{STRING_LITERAL}|([\w.\\?]+)")
_ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
_XML_TRUE_VALUES = ("1", "true")


@dataclass(frozen=True)
class DefinedName:
    name: str
    sheet: str | None
    """None where its scope is the workbook."""
    text: str

    @property
    def location(self) -> str:
        return f"{self.sheet}!{self.name}" if self.sheet else self.name


class Workbook:
    def __init__(self, path: Path, reader: WorkbookReader) -> None:
        self.path = path
        self.archive = Archive(path)
        self._reader = reader
        document = self.archive.parse_part(WORKBOOK)
        relationships_by_id = {
            relationship.identifier: relationship for relationship in self.archive.list_relationships(WORKBOOK)
        }
        sheet_relationships = {
            sheet.getAttribute("name"): relationships_by_id.get(get_relationship_attribute(sheet).value)
            for sheet in find_elements(document, "sheet")
        }
        self.sheet_names = list(sheet_relationships)
        self.worksheet_parts = {
            name: relationship.target
            for name, relationship in sheet_relationships.items()
            if relationship and relationship.kind == "worksheet"
        }
        self.names = [self._read_name(element) for element in find_elements(document, "definedName")]
        """In the order of the file."""
        self.table_parts = {
            relationship.target: sheet
            for sheet, part in self.worksheet_parts.items()
            for relationship in self.archive.list_relationships(part)
            if relationship.kind == "table"
        }
        """The sheet of each Table's part."""
        self.tables = [_read_table(self.archive.parse_part(part), sheet) for part, sheet in self.table_parts.items()]
        self.formulas = [
            formula
            for sheet, part in self.worksheet_parts.items()
            for formula in read_formulas(self.archive[part].decode(), sheet)
        ]
        self.is_1904 = bool(reader.date_offset)
        self.needs_calculation = any(
            element.getAttribute("calcMode") == "manual" or element.getAttribute("fullCalcOnLoad") in _XML_TRUE_VALUES
            for element in find_elements(document, "calcPr")
        )
        """Whether the file says that its stored results may be out of date."""
        self._grids: dict[str, Grid] = {}
        self._regxl_names = self.find_dependent_names(
            {name.name.upper() for name in self.names if calls_regxl(name.text)}
        )

    def find_dependent_names(self, upper_case_names: set[str]) -> set[str]:
        """Return `upper_case_names` and all the names that use them, directly or not, in upper case."""
        names = set(upper_case_names)
        new_names = upper_case_names
        while new_names:
            new_names = {name.name.upper() for name in self.names if uses_any_name(name.text, new_names)} - names
            names |= new_names
        return names

    def uses_regxl(self, text: str) -> bool:
        """Return whether a formula calls a REG_ function, directly or through defined names."""
        return calls_regxl(text) or uses_any_name(text, self._regxl_names)

    def get_grid(self, sheet: str) -> Grid:
        """Return the sheet's values, read on first use. A formula without a stored result is #GETTING_DATA."""
        if sheet not in self._grids:
            if sheet not in self.worksheet_parts:
                raise InputError(
                    f'A formula refers to cells of "{sheet}", which is not a worksheet. Correct that formula.'
                )
            self._grids[sheet] = Grid(next(self._reader.read_sheet_groups(sheet)[0]))
        return self._grids[sheet]

    def _read_name(self, element: minidom.Element) -> DefinedName:
        sheet_index = element.getAttribute("localSheetId")
        sheet = self.sheet_names[int(sheet_index)] if sheet_index else None
        return DefinedName(element.getAttribute("name"), sheet, get_text(element))


def uses_any_name(text: str, upper_case_names: set[str]) -> bool:
    return bool(upper_case_names) and not upper_case_names.isdisjoint(_IDENTIFIER.findall(text.upper()))


def _read_table(document: minidom.Document, sheet: str) -> TableShape:
    table = find_elements(document, "table")[0]
    cells = Reference.parse(table.getAttribute("ref"))
    headings = (column.getAttribute("name") for column in find_elements(table, "tableColumn"))
    return TableShape(
        table.getAttribute("displayName"),
        sheet,
        cells.top,
        cells.left,
        cells.bottom,
        cells.right,
        headers=int(table.getAttribute("headerRowCount") or 1),
        totals=int(table.getAttribute("totalsRowCount") or 0),
        columns=tuple(_ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), heading) for heading in headings),
    )
