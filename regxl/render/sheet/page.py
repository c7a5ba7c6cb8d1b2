"""A worksheet that is written from top to bottom, with row heights fitted to the text, and printed one page wide."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched, pairwise
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.chart import Chart
from xlsxwriter.format import Format
from xlsxwriter.utility import quote_sheetname, xl_pixel_width, xl_range_abs, xl_rowcol_to_cell

from regxl.cells.addresses import Reference
from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue
from regxl.render.formatting import shorten_text
from regxl.render.sheet.styles import Styles, choose_number_format

ROW_PIXELS = 20
CHART_ROWS = 14
DATA_COLUMN = 25
"""The zero-based index of column Z, where the chart data starts, outside the print area."""

_MARGIN_PIXELS = 14
_SIDE_CHART_ROWS = 15
_SIDE_TABLE_COLUMNS = 5
# Height over width of the printed area on US Letter, which is shorter than A4.
_PAGE_ASPECT_RATIO = 1.29
_MAX_ROW_PIXELS = 540
_MIN_CHARACTER_PIXELS = 4
_MIN_LABEL_LENGTH = 4


@dataclass(frozen=True)
class TableCell:
    """A table cell that overrides its column's style or number format."""

    value: Cell
    style: str = ""
    number_format: str = ""


@dataclass(frozen=True)
class TableColumn:
    """A table column. It is left-aligned if `is_text`, otherwise right-aligned."""

    heading: str
    span: int = 1
    number_format: str = ""
    is_text: bool = False
    is_label: bool = False
    """Whether the cells hold users' labels, which are shortened to one line."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[TableColumn]
    rows: Sequence[Sequence[Cell | TableCell]]


@dataclass
class Page:
    """A worksheet with a cursor, `row`. Rows and columns are zero-based, and column 0 follows the margin column."""

    workbook: Workbook
    styles: Styles
    name: str
    widths: Sequence[int]
    """In pixels."""
    row: int = 0
    _breaks: list[int] = field(default_factory=list)
    _section_starts: list[int] = field(default_factory=list)
    _heights: dict[int, int] = field(default_factory=dict)
    _block_start: int | None = None
    """The first of the rows that must print on the same page as the next block."""
    _next_data_column: int = DATA_COLUMN

    def __post_init__(self) -> None:
        self.sheet = self.workbook.add_worksheet(self.name)
        self.sheet.hide_gridlines(2)
        for column, width in enumerate([_MARGIN_PIXELS, *self.widths]):
            self.sheet.set_column_pixels(column, column, width)
        self.add_spacing(10)

    def finish_layout(self, printed_row_count: int = 0) -> None:
        """Set the row heights and the print settings. A nonzero `printed_row_count` limits the print area."""
        for row in range(self.row):
            self.sheet.set_row_pixels(row, self._heights.get(row, ROW_PIXELS))
        printed_row_count = printed_row_count or self.row
        self._set_print_areas(printed_row_count)
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_h_pagebreaks([row for row in self._breaks if row < printed_row_count])
        self.sheet.set_margins(left=0.5, right=0.5, top=0.5, bottom=0.65)
        self.sheet.set_footer("&L&8&A&R&8Page &P of &N")
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def _set_print_areas(self, row_count: int) -> None:
        """Give each section its own print area, since Excel ignores page breaks when it fits to a page width."""
        last_column = len(self.widths)
        areas = [
            f"{quote_sheetname(self.name)}!{xl_range_abs(start, 0, end - 1, last_column)}"
            for start, end in pairwise([0, *self._section_starts, row_count])
        ]
        # The method `print_area` sets this attribute, but takes only one range.
        self.sheet.print_area_range = ",".join(areas)

    def get_address(self, row: int, column: int, is_absolute: bool = False) -> str:
        """Return the A1 address of a cell, with `$` signs if `is_absolute`."""
        return str(xl_rowcol_to_cell(row, column + 1, is_absolute, is_absolute))

    def add_spacing(self, pixels: int = 8) -> None:
        self._heights[self.row] = pixels
        self.row += 1

    def write_heading(self, text: str, style: str = "heading") -> None:
        """Write a heading, which prints on the same page as the next block."""
        start = self.row if self._block_start is None else self._block_start
        self.add_spacing(14 if style == "heading" else 8)
        self.write_cell(self.row, 0, text, style, span=len(self.widths))
        self.row += 1
        if style == "heading":
            self.add_spacing(4)
        self._block_start = start

    def keep_with_next(self) -> None:
        """Advance by one row, which prints on the same page as the next block."""
        self._block_start = self.row if self._block_start is None else self._block_start
        self.row += 1

    def write_paragraph(self, text: str, style: str = "text", keeps_with_next: bool = False) -> None:
        """Write `text` across the page. If `keeps_with_next`, it prints on the same page as the next block."""
        self.write_cell(self.row, 0, text, style, span=len(self.widths), padding=14 if style == "headline" else 5)
        if keeps_with_next:
            self.keep_with_next()
        else:
            self.advance_rows(1)

    def write_paragraphs(self, texts: Iterable[str], style: str = "text", keeps_with_next: bool = False) -> None:
        for text in texts:
            self.write_paragraph(text, style, keeps_with_next)

    def write_table(self, columns: Sequence[TableColumn], rows: Sequence[Sequence[Cell | TableCell]]) -> int:
        """Write a header row and `rows`. Return the index of the first data row."""
        top = self.row
        self._write_table_cells(columns, rows)
        self.advance_rows(len(rows) + 1)
        self.add_spacing()
        return top + 1

    def _write_table_cells(self, columns: Sequence[TableColumn], rows: Sequence[Sequence[Cell | TableCell]]) -> None:
        left, top = 0, self.row
        for index, column in enumerate(columns):
            cells = [row[index] for row in rows]
            entries = [cell if isinstance(cell, TableCell) else TableCell(cell) for cell in cells]
            values = (entry.value for entry in entries if "%" not in entry.number_format)
            number_format = column.number_format or choose_number_format(values)
            alignment: dict[str, Any] = {"align": "right"}
            if column.is_text:
                alignment = {"align": "left", "indent": min(left, 1)}
            if column.is_label:
                width = sum(self.widths[left : left + column.span])
                entries = [replace(entry, value=_shorten_to_width(str(entry.value), width)) for entry in entries]
            for row, entry in enumerate([TableCell(column.heading, "header"), *entries], top):
                properties = dict(alignment)
                if not isinstance(entry.value, str):
                    properties["num_format"] = entry.number_format or number_format
                self.write_cell(row, left, entry.value, entry.style or "cell", column.span, **properties)
            left += column.span

    def write_cell(
        self, row: int, column: int, value: Cell, style: str, span: int = 1, padding: int = 0, **properties: Any
    ) -> Format:
        """Write `value` across `span` columns, and return its format: `style` with `properties` overridden.

        A string is always written as text, so a name such as `=1+1` never becomes a formula."""
        cell_format = self.styles(style, **properties)
        if span > 1:
            self.sheet.merge_range(row, column + 1, row, column + span, "", cell_format)
        if isinstance(value, float) and math.isnan(value):
            value = "–"
        if isinstance(value, str | ErrorValue) and value != "":
            self.sheet.write_string(row, column + 1, str(value), cell_format)
            self.fit_row_height(row, str(value), style, column, span, padding)
        elif isinstance(value, int | float):
            self.sheet.write_number(row, column + 1, value, cell_format)
        else:
            self.sheet.write_blank(row, column + 1, None, cell_format)
        return cell_format

    def fit_row_height(self, row: int, text: str, style: str, column: int, span: int, padding: int = 0) -> None:
        """Increase the height of `row` to fit `text`, since a spreadsheet does not autofit merged cells."""
        scale = self.styles.get_text_scale(style)
        line_count = count_wrapped_lines(text, sum(self.widths[column : column + span]) / scale)
        self.set_min_row_height(row, min(round(line_count * 19 * scale) + 1 + padding, _MAX_ROW_PIXELS))

    def set_min_row_height(self, row: int, pixels: int) -> None:
        self._heights[row] = max(self._heights.get(row, ROW_PIXELS), pixels)

    def draw_charts(self, charts: Sequence[Chart | None], charts_per_row: int = 2, row_count: int = CHART_ROWS) -> None:
        """Draw the charts that are not None, in rows of `charts_per_row`, each `row_count` worksheet rows high."""
        width = sum(self.widths) // charts_per_row
        for row_charts in batched(filter(None, charts), charts_per_row, strict=False):
            for index, chart in enumerate(row_charts):
                self.insert_chart(chart, self.row, index * (width + 2), width - 6, row_count * ROW_PIXELS)
            self.advance_rows(row_count)
            self.add_spacing()

    def draw_table(self, table: Table, side_chart: Chart | None = None, note: str = "") -> None:
        """Draw `table` under its title. With `side_chart` to its right, it may span five columns at most."""
        if table.title:
            self.write_heading(table.title, "subheading")
        top, row_count = self.row, len(table.rows) + 1
        self._write_table_cells(table.columns, table.rows)
        if side_chart:
            row_count = max(row_count, _SIDE_CHART_ROWS)
            left = sum(self.widths[:_SIDE_TABLE_COLUMNS]) + 10
            height = min(self._sum_row_heights(top, top + row_count), 2 * _SIDE_CHART_ROWS * ROW_PIXELS)
            self.insert_chart(side_chart, top, left, sum(self.widths) - left - 2, height)
        self.advance_rows(row_count)
        if note:
            self.write_paragraph(note, "note")
        self.add_spacing()

    def measure_table(self, table: Table, side_chart: Chart | None) -> int:
        """Return the height in pixels that `draw_table` would use, measured on a scratch page."""
        workbook = Workbook(options={"nan_inf_to_errors": True})
        scratch = Page(workbook, Styles(workbook), self.name, self.widths)
        top = scratch.row
        scratch.draw_table(table)
        padding_rows = max(_SIDE_CHART_ROWS - len(table.rows) - 1, 0) if side_chart else 0
        return scratch._sum_row_heights(top, scratch.row + padding_rows)

    def write_margin_note(self, row: int, text: str) -> None:
        """Write `text` to the right of the print area."""
        self.sheet.write_string(row, len(self.widths) + 1, text, self.styles("note", text_wrap=False, indent=1))

    def break_page(self) -> None:
        self._breaks.append(self.row)
        self._section_starts.append(self.row)

    @property
    def remaining_pixels(self) -> int:
        """The height that is left on the current printed page."""
        return int(self._page_pixels) - self._sum_row_heights(self._page_top, self.row)

    @property
    def _page_pixels(self) -> float:
        return _PAGE_ASPECT_RATIO * (sum(self.widths) + _MARGIN_PIXELS)

    def insert_chart(
        self, chart: Chart, row: int, left: int, width: int, height: int = CHART_ROWS * ROW_PIXELS
    ) -> None:
        chart.set_size({"width": width, "height": height - 4})
        options = {"x_offset": left, "y_offset": 2, "object_position": 2, "description": chart.description}
        self.sheet.insert_chart(row, 1, chart, options)

    def store_range(self, label: str, values: Sequence[Any]) -> Reference:
        """Store a column as `store_column` does, and return the Reference of its values."""
        sheet, *corners = self.store_column(label, values)[1]
        return Reference(sheet, *(index + 1 for index in corners))

    def store_column(self, label: str, values: Sequence[Any] | np.ndarray) -> tuple[list[Any], list[Any]]:
        """Write `label` and `values` to the next data column. Return their ranges in XlsxWriter's list form."""
        column = self._next_data_column
        cell_format = self.styles("note", text_wrap=False)
        self._next_data_column += 1
        for row, value in enumerate([label, *values]):
            if isinstance(value, str):
                self.sheet.write_string(row, column, value, cell_format)
            elif math.isfinite(value):
                self.sheet.write_number(row, column, value, cell_format)
        return [self.name, 0, column], [self.name, 1, column, len(values), column]

    def advance_rows(self, row_count: int) -> None:
        """Advance past a block of `row_count` rows, adding page breaks if it overflows the page.

        A block of at most half a page moves to the next page. A longer block is split."""
        start = self.row if self._block_start is None else self._block_start
        self._block_start = None
        self.row += row_count
        page_height = self._page_pixels
        if self._sum_row_heights(self._page_top, self.row) <= page_height:
            return
        if self._sum_row_heights(start, self.row) <= page_height / 2:
            self._breaks.append(start)
            return
        for row in range(start, self.row):
            if self._sum_row_heights(self._page_top, row + 1) > page_height:
                self._breaks.append(row)

    @property
    def _page_top(self) -> int:
        return self._breaks[-1] if self._breaks else 0

    def _sum_row_heights(self, start: int, end: int) -> int:
        return sum(self._heights.get(row, ROW_PIXELS) for row in range(start, end))


def _shorten_to_width(text: str, cell_width: int) -> str:
    """Return the longest abbreviation of `text` that takes one line."""
    lengths = range(min(len(text), cell_width // _MIN_CHARACTER_PIXELS), _MIN_LABEL_LENGTH, -1)
    abbreviations = (shorten_text(text, length) for length in lengths)
    fitting = (abbreviation for abbreviation in abbreviations if count_wrapped_lines(abbreviation, cell_width) == 1)
    return next(fitting, shorten_text(text, _MIN_LABEL_LENGTH))


def count_wrapped_lines(text: str, cell_width: float) -> int:
    """Return the lines that `text` takes at 11 points in a cell of `cell_width` pixels.

    The estimate allows for the cell's margins and for slightly wider fonts."""
    width = (cell_width - 14) / 1.03
    line_count, line_width = 1, 0.0
    for word in text.split(" "):
        # Characters from the CJK blocks on are wider than `xl_pixel_width` assumes.
        word_width = xl_pixel_width(word) + 7 * sum(ord(character) > 0x2E7F for character in word)
        if line_width and line_width + word_width > width:
            line_count += 1
            line_width = 0.0
        line_count += int(word_width // width)
        line_width += word_width % width + 3
    return line_count
