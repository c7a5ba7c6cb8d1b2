"""Extracts one table from a source."""

from dataclasses import replace

from regxl.cells.area import Area
from regxl.cells.locators import CellLocator
from regxl.cells.table import Table
from regxl.dataset.sources import FrameSource, Source
from regxl.schema import Extract


def extract_table(source: Source, extract: Extract) -> Table:
    if isinstance(source, FrameSource):
        table = source.table.copy()
    else:
        assert extract.range is not None
        table = crop_table(source.read_sheet(extract.range.sheet), extract)
    return qualify_addresses(table, extract.address_prefix)


def qualify_addresses(table: Table, prefix: str | None) -> Table:
    """Return `table` with `prefix` before each cell address; unchanged if `prefix` is None."""
    if prefix is None:
        return table
    return replace(table, locators=[CellLocator(locator, prefix) for locator in table.locators])


def crop_table(sheet: Area, extract: Extract) -> Table:
    """Return the cells of `sheet` within `extract.range` as a table."""
    assert extract.range is not None
    # Values that are on no sheet are addressed as if they started at A1.
    area = replace(sheet, top=max(sheet.top, 1), left=max(sheet.left, 1)).crop(extract.range)
    area.mark_dates(int(extract.has_header))
    return Table.from_area(area, list(extract.headings), extract.has_header)
