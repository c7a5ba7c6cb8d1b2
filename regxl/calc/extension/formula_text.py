"""Parses a function's arguments from a formula in the syntax of Calc's API, and resolves them to ranges."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from .ranges import RangeAddress

_TOKEN = re.compile(r""""(?:[^"]|"")*"|'(?:[^']|'')*'|\[(?:'.|\[(?:'.|[^]])*\]|[^]])*\]|[\w.]+|.""", re.DOTALL)
"""A string literal, a quoted sheet name, a table specifier, a name or number, or any other character."""
_DEPTH_CHANGES = {"(": 1, "{": 1, ")": -1, "}": -1}
_RANGE_START = r"(?:\$?[A-Z]{1,3}\$?\d+|\$?[A-Z]{1,3}(?=:)|\$?\d+(?=:))"
_ADDRESS = re.compile(rf"(?:\$?(?:'((?:[^']|'')+)'|(\w+))\.)?({_RANGE_START}(?::[$A-Z\d]+)?)")
_TABLE_REFERENCE = re.compile(r"([\w.]+)\[(.*)\]")
_TABLE_ITEM = re.compile(r"\[((?:'.|[^]])*)\]")


def iterate_calls(formula: str, function: str) -> Iterator[list[str]]:
    """Yield the argument texts of each call of `function` in `formula`."""
    tokens = _TOKEN.findall(formula)
    for index, token in enumerate(tokens):
        if token.upper() == function.upper() and tokens[index + 1 : index + 2] == ["("]:
            yield _split_arguments(tokens[index + 2 :])


def _split_arguments(tokens: list[str]) -> list[str]:
    """Return the argument texts of the call whose opening parenthesis precedes `tokens`."""
    arguments = [""]
    depth = 0
    for token in tokens:
        depth += _DEPTH_CHANGES.get(token, 0)
        if depth < 0:
            break
        if token == ";" and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += token
    return [argument.strip() for argument in arguments]


def is_bare_call(formula: str, function: str) -> bool:
    """Return whether `formula` is only one call of `function`. An array formula is in braces, so it is not."""
    if not formula.upper().startswith(f"={function.upper()}("):
        return False
    depths = list(accumulate(_DEPTH_CHANGES.get(token, 0) for token in _TOKEN.findall(formula.rstrip())))
    return all(depths[depths.index(1) : -1])


def resolve_range(document: Any, sheet: Any, text: str) -> RangeAddress | None:
    """Return the range of `text` if it is an address, a defined name or a table reference, and otherwise None."""
    if address_match := _ADDRESS.fullmatch(text):
        quoted_sheet_name, sheet_name, local_address = address_match.groups()
        if quoted_sheet_name or sheet_name:
            sheet = document.Sheets.getByName(sheet_name or quoted_sheet_name.replace("''", "'"))
        return RangeAddress.from_cells(sheet.getCellRangeByName(local_address))
    table_match = _TABLE_REFERENCE.fullmatch(text)
    if table_match and document.DatabaseRanges.hasByName(table_match[1]):
        return _resolve_table_reference(document, document.DatabaseRanges.getByName(table_match[1]), table_match[2])
    name = _find_defined_name(document, sheet, text)
    if name and _is_absolute(name.Content) and name.ReferredCells:
        return RangeAddress.from_cells(name.ReferredCells)
    return None


def find_dynamic_range_start(document: Any, sheet: Any, text: str) -> RangeAddress | None:
    """Return the first cell of a range such as `B5:INDEX(...)`, written in `text` or in the name `text`, or None."""
    name = _find_defined_name(document, sheet, text)
    start_text, separator, _ = (name.Content if name else text).partition(":INDEX(")
    if not separator or (name and not _is_absolute(start_text)):
        return None
    return resolve_range(document, sheet, start_text)


def _find_defined_name(document: Any, sheet: Any, text: str) -> Any:
    """Return the name `text` in the scope of `sheet`, or else of `document`, or None."""
    scopes = (sheet.NamedRanges, document.NamedRanges)
    return next((names.getByName(text) for names in scopes if names.hasByName(text)), None)


def _is_absolute(address: str) -> bool:
    """Return whether `address` is absolute. A name with a relative one refers to different cells in each formula."""
    return not re.search(r"[.:][A-Z]|[A-Z]\d+(:|$)", address)


def _resolve_table_reference(document: Any, table: Any, specifier: str) -> RangeAddress | None:
    """Return the range of `table[specifier]`, or None for an unknown column or an unsupported row specifier."""
    address = RangeAddress.from_cells(table.ReferredCells)
    items = _TABLE_ITEM.findall(specifier) or [specifier]
    row_specifiers = {item for item in items if item.startswith("#")}
    column_names = [re.sub("'(.)", r"\1", item) for item in items if item and item not in row_specifiers]
    headers = address._replace(bottom=address.top).get_cells(document).getFormulaArray()[0]
    columns_by_name = {header.removeprefix("'"): column for column, header in enumerate(headers, address.left)}
    if row_specifiers - {"#All", "#Headers", "#Data"} or not all(name in columns_by_name for name in column_names):
        return None
    if column_names:
        columns = [columns_by_name[name] for name in column_names]
        address = address._replace(left=min(columns), right=max(columns))
    if "#All" in row_specifiers:
        return address
    top = address.top if "#Headers" in row_specifiers else address.top + 1
    bottom = address.bottom - 1 if table.TotalsRow else address.bottom
    return address._replace(top=top, bottom=bottom)
