"""Scanning of an OpenDocument sheet's cells, in which one repeated element may represent a million cells."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree import ElementTree

_TABLE_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_UNCALCULATED_FORMULA = re.compile(rb"<table:table-cell (?![^>]*value-type)[^>]*table:formula=[^>]*(?:/>|></table:)")
_LONG_REPEAT = re.compile(rb'-repeated="(?:(?<=rows-repeated=")\d{4,}|(?<=columns-repeated=")\d{3,})"')


class CellRun(NamedTuple):
    """A cell, at a row and column counted from 1, that repeats over `row_count` rows and `column_count` columns."""

    sheet: str
    row: int
    column: int
    row_count: int
    column_count: int
    has_value: bool
    is_uncalculated: bool
    text_length: int


def may_have_uncalculated_formula(block: bytes) -> bool:
    return b"table:formula" in block and bool(_UNCALCULATED_FORMULA.search(block))


def may_have_distant_value(block: bytes) -> bool:
    """Return whether a value follows a long run of repeats in its row or sheet. Trailing empty runs are normal."""
    for repeat in _LONG_REPEAT.finditer(block):
        start = block.rfind(b"<", 0, repeat.start())
        if not block.startswith(b"<table:table-column", start):
            closing_tag = b"</table:table>" if block.startswith(b"<table:table-row", start) else b"</table:table-row>"
            end = block.find(closing_tag, start)
            if end < 0 or block.find(b"value-type", start, end) >= 0:
                return True
    return False


def iterate_cell_runs(content: IO[bytes]) -> Iterator[CellRun]:
    """Yield the cells of `content` that have a value or an uncalculated formula.

    This is far slower than calamine, so call it only if one of the `may_have_` functions returned True."""
    sheet = ""
    row = 1
    for event, node in ElementTree.iterparse(content, ("start", "end")):
        if event == "start" and node.tag == f"{_TABLE_NAMESPACE}table":
            sheet = node.get(f"{_TABLE_NAMESPACE}name", "")
            row = 1
        elif event == "end" and node.tag == f"{_TABLE_NAMESPACE}table-row":
            row_count = int(node.get(f"{_TABLE_NAMESPACE}number-rows-repeated", 1))
            column = 1
            for cell in node:
                column_count = int(cell.get(f"{_TABLE_NAMESPACE}number-columns-repeated", 1))
                has_value = _VALUE_TYPE in cell.attrib
                is_uncalculated = f"{_TABLE_NAMESPACE}formula" in cell.attrib and not has_value and not len(cell)
                if has_value or is_uncalculated:
                    text_length = sum(map(len, cell.itertext()))
                    yield CellRun(sheet, row, column, row_count, column_count, has_value, is_uncalculated, text_length)
                column += column_count
            row += row_count
            node.clear()
