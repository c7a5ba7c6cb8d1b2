"""A template sheet: input cells, and REG_ formulas stored with the values that `evaluate` gives for those inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from xlsxwriter.chart import Chart

from regxl.cells.area import Area
from regxl.cells.python_values import Cell
from regxl.core.metrics import METRICS
from regxl.errors import ErrorValue
from regxl.formulas.evaluation import evaluate
from regxl.render.sheet.page import Page, count_wrapped_lines
from regxl.render.tables import Rows

COLUMN_WIDTHS = (132, *[92] * 7, 150)
DECIMAL_FORMAT = "#,##0.000"
ALERT_COLOR = "#8A1C12"

_HEADLINE_PIXELS = 70
_NOTICE_PIXELS = 22
_MAX_RIGHT_ALIGNED_LENGTH = 40
_EDITED_NOTICE = "You changed the data. The scores follow; the sentences and the cells listed on Frozen cells do not."
_CHECKSUM_TOLERANCE = 1e-12
_PERCENTAGE_METRICS = {metric.label for metric in METRICS if metric.as_percent}


@dataclass(frozen=True)
class CellBlock:
    """A rectangle of cells, in the row and column indices of `page`."""

    page: LivePage
    top: int
    left: int
    height: int
    width: int = 1

    def select_columns(self, index: int, width: int = 1) -> CellBlock:
        return CellBlock(self.page, self.top, self.left + index, self.height, width)

    def select_rows(self, start: int, count: int | None = None) -> CellBlock:
        return CellBlock(
            self.page, self.top + start, self.left, self.height - start if count is None else count, self.width
        )

    @property
    def chart_reference(self) -> list[Any]:
        return [self.page.name, self.top, self.left + 1, self.top + self.height - 1, self.left + self.width]

    @property
    def area(self) -> Area:
        columns = range(self.left, self.left + self.width)
        rows = [[self.page.inputs.get((self.top + row, column)) for column in columns] for row in range(self.height)]
        return Area.from_rows(rows, self.top + 1, self.left + 2, self.page.name)

    def __str__(self) -> str:
        corners = (self.top, self.left), (self.top + self.height - 1, self.left + self.width - 1)
        return ":".join(dict.fromkeys(self.page.get_address(*corner) for corner in corners))


Operand = CellBlock | str | float | None


def _format_operand(operand: Operand, qualify_sheet: bool) -> str:
    if operand is None:
        return ""
    if isinstance(operand, str):
        return f'"{operand}"'
    if qualify_sheet and isinstance(operand, CellBlock):
        return f"{operand.page.name}!{operand}"
    return str(operand)


class FormulaCall:
    """A REG_ formula: its `text`, and the `rows` that it evaluates to."""

    def __init__(self, name: str, *arguments: Operand, qualify_sheet: bool = False) -> None:
        """With `qualify_sheet`, references include their sheet name, for a formula on another sheet."""
        while arguments[-1] is None:
            arguments = arguments[:-1]
        texts = [_format_operand(argument, qualify_sheet) for argument in arguments]
        self.text = f"{name}({','.join(texts)})"
        result = evaluate(
            name, *(argument.area if isinstance(argument, CellBlock) else argument for argument in arguments)
        )
        self.rows: Rows = result if isinstance(result, list) else [[result]]


@dataclass
class LivePage(Page):
    inputs: dict[tuple[int, int], Cell] = field(default_factory=dict)

    headline_row: int = 0
    is_plain: bool = False
    """Whether the page will be exported, so that only its scores stay live."""

    def write_introduction(self, title: str, text: str, has_headline: bool = False) -> None:
        """Write `title` and `text`. With `has_headline`, reserve a row for the headline of `write_explanation`."""
        self.write_paragraph(title, "title")
        self.write_paragraph(text)
        if has_headline:
            if self.is_plain:
                self.add_spacing(_NOTICE_PIXELS)
            self.headline_row = self.row
            self.add_spacing(_HEADLINE_PIXELS)

    def write_subheadings(self, texts_by_column: dict[int, str]) -> None:
        """Write one row of subheadings for side-by-side blocks, each at its block's first column."""
        self.add_spacing()
        for column, text in texts_by_column.items():
            self.sheet.write_string(self.row, column + 1, text, self.styles("subheading", text_wrap=False))
        self.keep_with_next()

    def write_input_table(
        self, row: int, left: int, columns: Mapping[str, Sequence[Any]], label_column_count: int = 1
    ) -> CellBlock:
        """Write `columns` and return their block, header included. The first `label_column_count` label the rows."""
        for index, (heading, values) in enumerate(columns.items()):
            align = "left" if index < label_column_count else "right"
            body_style = "cell" if index < label_column_count else "input"
            for row_offset, value in enumerate([heading, *values]):
                style = "header" if row_offset == 0 else body_style
                self.write_cell(row + row_offset, left + index, value, style, align=align)
                self.inputs[row + row_offset, left + index] = value
        return CellBlock(self, row, left, 1 + max(map(len, columns.values())), len(columns))

    def add_edit_warning(self, table: CellBlock) -> None:
        """On a plain page, add a warning above the headline that appears when a number in `table` changes."""
        if not self.is_plain:
            return
        cells = table.select_rows(1)
        checksum = sum(
            cast(float, self.inputs[row, column]) * (row + 1) * (column + 2)
            for row in range(cells.top, cells.top + cells.height)
            for column in range(cells.left, cells.left + cells.width)
        )
        difference = f"SUMPRODUCT({cells},ROW({cells})*COLUMN({cells}))-({checksum:.15G})"
        formula = f'=IF(ABS({difference})>{_CHECKSUM_TOLERANCE * (1 + abs(checksum)):.0E},"{_EDITED_NOTICE}","")'
        self.write_text_box(
            self.headline_row - 1, 0, len(self.widths), 1, formula, "", "text", bold=True, font_color=ALERT_COLOR
        )

    def write_spill(
        self, row: int, left: int, call: FormulaCall, formats: Sequence[str], has_header: bool = True
    ) -> CellBlock:
        """Write `call` as an array formula and return its block. A column with no entry in `formats` holds text."""
        cells = CellBlock(self, row, left, len(call.rows), len(call.rows[0]))
        number_formats = [*formats, *[""] * cells.width]

        def get_format(row_offset: int, column_offset: int) -> Any:
            values = call.rows[row_offset]
            value = values[column_offset]
            is_prose = isinstance(value, str) and len(value) > _MAX_RIGHT_ALIGNED_LENGTH
            format_overrides: dict[str, Any] = {}
            if number_formats[column_offset] and not is_prose:
                number_format = _choose_number_format(values[0], value, number_formats[column_offset])
                format_overrides = {"align": "right", "num_format": number_format}
            elif column_offset:
                format_overrides = {"align": "left", "indent": 1}
            style = "header" if has_header and row_offset == 0 else "cell"
            return self.styles(style, text_wrap=False, **format_overrides)

        self.write_array(cells, f"={call.text}", call.rows, get_format)
        return cells

    def write_titled_spill(self, title: str, call: FormulaCall, formats: Sequence[str]) -> CellBlock:
        """Write `title` and `call` at the current row, advance past them and return the result's block."""
        self.write_heading(title, "subheading")
        cells = self.write_spill(self.row, 0, call, formats)
        self.advance_rows(cells.height)
        return cells

    def write_array(self, cells: CellBlock, formula: str, cached: Rows, get_format: Any) -> None:
        """Write `formula` over `cells` with its `cached` values. `get_format` takes a row and a column offset."""
        first_value = cached[0][0]
        first_cached = str(first_value) if isinstance(first_value, ErrorValue) else first_value
        self.sheet.write_dynamic_array_formula(*cells.chart_reference[1:], formula, get_format(0, 0), first_cached)
        for row_offset, values in enumerate(cached):
            for column_offset, value in enumerate(values):
                if row_offset or column_offset:
                    assert not isinstance(value, ErrorValue), f"{formula} evaluates to {value} outside its first cell."
                    write = self.sheet.write_string if isinstance(value, str) and value else self.sheet.write
                    write(
                        cells.top + row_offset,
                        cells.left + column_offset + 1,
                        value,
                        get_format(row_offset, column_offset),
                    )

    def write_results(
        self, row: int, left: int, spans: tuple[int, int], results: Sequence[tuple[str, FormulaCall, str]]
    ) -> int:
        """Write a row with the label, live value and formula text of each of `results`. Return the row count."""
        value_column = left + spans[0]
        self.write_cell(row, left, "Result", "header", spans[0])
        self.write_cell(row, value_column, "Value", "header", align="right")
        self.write_cell(row, value_column + 1, "Formula", "header", spans[1], indent=1)
        for result_row, (label, call, number_format) in enumerate(results, row + 1):
            self.write_cell(result_row, left, label, "cell", spans[0])
            self.write_cell(
                result_row, value_column + 1, f"={call.text}", "cell", spans[1], indent=1, font_color="#5F6B7A"
            )
            cell_format = self.styles("total", align="right", num_format=number_format)
            self.sheet.write_formula(result_row, value_column + 1, f"={call.text}", cell_format, call.rows[0][0])
        return len(results) + 1

    def write_explanation(self, call: FormulaCall) -> None:
        """Write the headline at the top of the page, and the rest in one tall cell that rewraps after an edit."""
        headline_formula = f"=INDEX({call.text},1,1)"
        self.write_text_box(self.headline_row, 0, len(self.widths), 1, headline_formula, str(call.rows[0][0]), "answer")
        self.write_heading("What it means: the rest of REG_EXPLAIN", "subheading")
        bullets = [f"• {line[0]}" for line in call.rows[1:]]
        line_count = sum(count_wrapped_lines(line, sum(self.widths)) for line in bullets)
        formula = f"={build_bullet_formula(call.text, self.get_address(self.headline_row, 0))}"
        self.advance_rows(
            self.write_text_box(self.row, 0, len(self.widths), line_count + 1, formula, "\n".join(bullets))
        )

    def write_text_box(
        self,
        row: int,
        left: int,
        span: int,
        row_count: int,
        formula: str,
        cached: str,
        style: str = "",
        **format_overrides: Any,
    ) -> int:
        """Write `formula` in a merged range of `row_count` rows and `span` columns. Return `row_count`."""
        cell_format = self.styles(style, **format_overrides) if style else self.styles("callout", valign="top")
        self.sheet.merge_range(row, left + 1, row + row_count - 1, left + span, "", cell_format)
        self.sheet.write_formula(row, left + 1, formula, cell_format, cached)
        return row_count

    def hide_padding(self, cells: CellBlock) -> None:
        """Hide the #N/A that fills `cells` beyond a shorter result in a spreadsheet without dynamic arrays."""
        corner = self.get_address(cells.top, cells.left)
        anchor = self.get_address(cells.top, cells.left, is_absolute=True)
        rule = {"type": "formula", "criteria": f"=AND(ISNA({corner}),NOT(ISERROR({anchor})))"}
        hidden_format = self.workbook.add_format({"font_color": "#FFFFFF", "bg_color": "#FFFFFF"})
        self.sheet.conditional_format(*cells.chart_reference[1:], rule | {"format": hidden_format})


def _choose_number_format(row_label: Cell, value: Cell, column_format: str) -> str:
    """Return `column_format`, unless the row holds percentages or counts, or `value` needs rounding."""
    if row_label in _PERCENTAGE_METRICS:
        return "0.0%"
    if str(row_label).startswith("Cases"):
        return "#,##0"
    if column_format == "General" and isinstance(value, float) and value != round(value, 4):
        return "0.0000"
    return column_format


AddPage = Callable[[str, Sequence[int]], LivePage]
"""Takes the name of the sheet and the widths of its columns."""


def build_bullet_formula(call: str, headline_cell: str) -> str:
    """Return a formula that joins the lines of `call` as bullets, without the first, which is in `headline_cell`."""
    return f'MID(_xlfn.TEXTJOIN(CHAR(10)&"• ",TRUE,{call}),LEN({headline_cell})+2,32000)'


def add_cell_series(chart: Chart, categories: CellBlock, values: CellBlock, series_style: dict[str, Any]) -> None:
    """Add a series to `chart` from two columns that start with their headers."""
    name = values.chart_reference[:3]
    chart.add_series(
        {
            "name": name,
            "categories": categories.select_rows(1).chart_reference,
            "values": values.select_rows(1).chart_reference,
            **series_style,
        }
    )
