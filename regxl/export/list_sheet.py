"""The sheet of the copy that lists what was frozen."""

import posixpath
from collections.abc import Container, Sequence
from itertools import count

from regxl.export.archive import WORKBOOK, Relationship, append_element, find_elements, get_relationship_attribute
from regxl.export.result import FrozenFormula
from regxl.export.workbook import Workbook
from regxl.export.worksheet import format_text_value

_SHEET_NAME = "Frozen cells"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_INTRODUCTION = "These results were computed by regxl. They are values here, and do not change with the data."
_HEADINGS = ("Cells or name", "Original formula", "Why")
_MAX_COLUMN_WIDTH = 255
_COLUMN_PADDING = 4


def add_list_sheet(workbook: Workbook, frozen_formulas: Sequence[FrozenFormula]) -> str:
    """Add the sheet after all the others, and return its name."""
    archive = workbook.archive
    relationships = archive.list_relationships(WORKBOOK)
    sheet_names = {name.casefold() for name in workbook.sheet_names}
    name = _SHEET_NAME
    if name.casefold() in sheet_names:
        name += _find_unused_name(_SHEET_NAME.casefold() + " {}", sheet_names).removeprefix(_SHEET_NAME.casefold())
    relationship = Relationship(
        _find_unused_name("rId{}", {relationship.identifier for relationship in relationships}),
        next(relationship.type for relationship in relationships if relationship.kind == "worksheet"),
        _find_unused_name(posixpath.join(posixpath.dirname(WORKBOOK), "worksheets/sheet{}.xml"), archive.list_parts()),
    )
    with archive.edit_part(WORKBOOK) as document:
        sheets = find_elements(document, "sheet")
        sheet_id = 1 + max(int(sheet.getAttribute("sheetId")) for sheet in sheets)
        attribute = get_relationship_attribute(sheets[0])
        attributes = {"name": name, "sheetId": str(sheet_id), attribute.name: relationship.identifier}
        # Some libraries declare the prefix on each sheet's element.
        attributes[f"xmlns:{attribute.prefix}"] = str(attribute.namespaceURI)
        append_element(document, "sheets", "sheet", attributes)
        archive.add_part(
            WORKBOOK, relationship, _CONTENT_TYPE, _format_sheet(str(sheets[0].namespaceURI), frozen_formulas).encode()
        )
    return name


def _find_unused_name(pattern: str, existing_names: Container[str]) -> str:
    """Return `pattern` formatted with the first number from 2 whose result is not in `existing_names`."""
    return next(candidate for candidate in map(pattern.format, count(2)) if candidate not in existing_names)


def _format_sheet(namespace: str, frozen_formulas: Sequence[FrozenFormula]) -> str:
    table = [_HEADINGS, *((entry.location, entry.formula, entry.reason.value) for entry in frozen_formulas)]
    widths = [min(max(map(len, texts)) + _COLUMN_PADDING, _MAX_COLUMN_WIDTH) for texts in zip(*table, strict=True)]
    rows = [(_INTRODUCTION,), (), *table]
    columns = "".join(
        f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
        for number, width in enumerate(widths, 1)
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<worksheet xmlns="{namespace}">'
        f'<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><cols>{columns}</cols>'
        f"<sheetData>{''.join(_format_row(number, row) for number, row in enumerate(rows, 1))}</sheetData>"
        '<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>'
    )


def _format_row(row_number: int, texts: Sequence[str]) -> str:
    cells = (
        f'<c r="{letter}{row_number}" t="str">{format_text_value(text)}</c>'
        for letter, text in zip("ABC", texts, strict=False)
    )
    return f'<row r="{row_number}">{"".join(cells)}</row>'
