"""Formulas in an .xlsx that were saved without a result, which calamine would report as blanks or zeros."""

import re
from collections import defaultdict
from collections.abc import Iterable

from regxl.cells.addresses import parse_column_letters

Position = tuple[int, int]
"""A cell's row and column, from 1."""

_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c\b([^>]*?\br="([A-Z]+)([0-9]+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*<[^>]*>)\s*"
    rb"(<(?:\w+:)?(?:v|is)\b[^>]*>([^<]*))?"
)
_MISSING_VALUE_PATTERNS = re.compile(rb"f>(?<=[/:]f>)(?!<v>[^<])"), re.compile(rb"<f [^>]*/>(?!<v>[^<])")


def may_have_missing_results(block: bytes, recalculates_on_load: bool) -> bool:
    """Return whether `block` may hold an uncalculated formula. This cheap test passes what spreadsheets save."""
    if b"<f" not in block and b":f>" not in block:
        return False
    return (recalculates_on_load and b"</f><v>0</v>" in block) or any(
        pattern.search(block) for pattern in _MISSING_VALUE_PATTERNS
    )


def find_missing_results(blocks: Iterable[bytes], recalculates_on_load: bool) -> list[Position]:
    """Return the positions of the uncalculated formulas in the sheet XML `blocks`.

    Libraries that cannot calculate store no result, or store 0 and set `recalculates_on_load`."""
    positions: list[tuple[bytes, bytes]] = []
    zero_rows: dict[bytes, list[bytes]] = defaultdict(list)
    calculated_columns = set()
    for block in blocks:
        for attributes, column, row, value_element, value in _FORMULA_CELL.findall(block):
            if value == b"0" and recalculates_on_load:
                zero_rows[column].append(row)
            elif value or (value_element and (b't="str"' in attributes or b't="inlineStr"' in attributes)):
                calculated_columns.add(column)
            else:
                positions.append((row, column))
    for column, rows in zero_rows.items():
        if column not in calculated_columns and (not calculated_columns or len(rows) > 2):
            positions += [(row, column) for row in rows]
    return [(int(row), parse_column_letters(column.decode())) for row, column in positions]
