"""The metadata of an .xlsx sheet: hidden rows, Tables and PivotTables. Part 1 of ECMA-376, section 18."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from regxl.cells.addresses import Reference
from regxl.cells.metadata import SheetMetadata

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')


def read_hidden_rows(metadata: SheetMetadata, block: bytes) -> None:
    """Add the hidden rows in `block`, which holds whole rows of the sheet's XML, to `metadata`."""
    runs = metadata.hidden_runs
    assert runs is not None
    # A single-byte search is the fastest, and visible rows of numbers contain no "d".
    if b"d" in block and (b'hidden="1"' in block or b'hidden="true"' in block):
        for row in map(int, _HIDDEN_ROW.findall(block)):
            if runs and runs[-1][1] == row - 1:
                runs[-1] = runs[-1][0], row
            else:
                runs.append((row, row))


def read_table_definition(metadata: SheetMetadata, root: Element) -> None:
    """Add the range and the totals of the Table or PivotTable definition `root` to `metadata`."""
    if root.tag.endswith("}table"):
        bounds = Reference.parse(root.attrib["ref"])
        table_range = {root.get("displayName", "").casefold(): (bounds.top, bounds.left, bounds.bottom, bounds.right)}
        metadata.table_ranges = {**(metadata.table_ranges or {}), **table_range}
        if root.get("totalsRowCount", "0") != "0":
            metadata.totals.append((bounds.bottom, bounds.left, bounds.bottom, bounds.right))
    elif (location := root.find("{*}location")) is not None:
        bounds = Reference.parse(location.attrib["ref"])
        top, left = (
            bounds.top + int(location.attrib["firstDataRow"]),
            bounds.left + int(location.attrib["firstDataCol"]),
        )
        rows = _find_pivot_totals(root.findall("{*}rowItems/{*}i"), top, bounds.bottom)
        columns = _find_pivot_totals(root.findall("{*}colItems/{*}i"), left, bounds.right)
        metadata.totals += [(row, left, row, bounds.right) for row in rows]
        metadata.totals += [(top, column, bounds.bottom, column) for column in columns]


def _find_pivot_totals(items: list[Element], first: int, last: int) -> Iterator[int]:
    """Yield the totals among the rows or columns `first` to `last`, which the PivotTable's `items` describe."""
    # A library may write items that do not match the cells, and rely on Excel to refresh them.
    if len(items) != last - first + 1:
        return
    repeat_counts = [int(item.get("r", 0)) for item in items] + [0]
    for index, item in enumerate(items):
        # A subtotal above its group has no type of its own, but the next item repeats all of its fields.
        is_group_header = 0 < repeat_counts[index] + len(item) <= repeat_counts[index + 1]
        if is_group_header or item.get("t", "data") not in ("data", "blank"):
            yield first + index
