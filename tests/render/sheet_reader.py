"""Write a comparison sheet with the command, and read its tables, figures and charts back by label."""

import io
import math
import zipfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
from click.testing import CliRunner
from openpyxl.reader.drawings import find_images
from openpyxl.worksheet._reader import WorksheetReader

import regxl
from regxl.cli.commands import app

_PRINTED_COLUMNS = range(2, 11)
"""Columns B to J."""
_FIGURE_FONT_SIZE = 24
DRAWING_PART = "xl/drawings/drawing1.xml"


class Series(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    error_bars: dict
    """By direction, "x" or "y": the lengths below and above each point."""


class Chart(NamedTuple):
    title: str
    x_title: str
    y_title: str
    series: dict


def build_findings(*arguments, **options):
    """Return the Findings of `regxl.compare(*arguments, **options)`."""
    return regxl.compare(*arguments, **options)._findings


def write_report(directory, columns, *options):
    """Run `regxl compare` on `columns`, saved as data.csv in `directory`, and return a reader of its report."""
    pd.DataFrame(columns).to_csv(directory / "data.csv", index=False)
    arguments = ["compare", str(directory / "data.csv"), *options, "-o", str(directory / "report.xlsx")]
    with np.errstate(all="ignore"):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return SheetReader(directory / "report.xlsx", result.stdout)


def load_workbook_cells(file, **options):
    """Return `openpyxl.load_workbook(file, **options)` without charts and merged ranges, which are slow to load."""
    with (
        mock.patch("openpyxl.reader.excel.find_images", return_value=([], [])),
        mock.patch.object(WorksheetReader, "bind_merged_cells"),
    ):
        return openpyxl.load_workbook(file, **options)


class SheetReader:
    """A workbook's active sheet. Cells and charts are each parsed on first use, even if the file is deleted by then."""

    def __init__(self, path, terminal=""):
        self.path = path
        self.terminal = terminal
        self._content = Path(path).read_bytes()

    @cached_property
    def sheet(self):
        return load_workbook_cells(io.BytesIO(self._content)).active

    @cached_property
    def rows(self):
        """The filled cells of each row, in the printed columns."""
        rows = [[] for _ in range(self.sheet.max_row)]
        for (row, column), cell in sorted(self.sheet._cells.items()):
            if column in _PRINTED_COLUMNS and cell.value is not None:
                rows[row - 1].append(cell)
        return rows

    @cached_property
    def text(self):
        return _join_text(self.rows)

    @property
    def page_one(self):
        """The filled cells of each row before the first page break."""
        return self.rows[: self.sheet.row_breaks.brk[0].id]

    @property
    def page_one_text(self):
        return _join_text(self.page_one)

    @property
    def figures(self):
        """The text and caption of each large figure, by label."""
        cells = [cell for row in self.page_one for cell in row if cell.font.sz == _FIGURE_FONT_SIZE]
        return {cell.offset(-1).value: (cell.value, cell.offset(1).value) for cell in cells}

    def read_table(self, *headings, under=""):
        """Return the cells, by heading, of the first table with `headings` below the text `under`."""
        rows = iter(self.rows)
        if under:
            next(row for row in rows if any(under in str(cell.value) for cell in row))
        header = next(row for row in rows if set(headings) <= {cell.value for cell in row})
        header_row = header[0].row
        row_count = [len(row) > 1 for row in [*self.rows[header_row:], []]].index(False)
        columns = {}
        for cell in header:
            cells = [self.sheet.cell(header_row + 1 + index, cell.column) for index in range(row_count)]
            columns.setdefault(cell.value, cells)
        return columns

    def read_frame(self, *headings, under=""):
        """Return the values of `read_table` as a DataFrame that is indexed by the first heading."""
        columns = self.read_table(*headings, under=under)
        frame = pd.DataFrame({heading: [cell.value for cell in cells] for heading, cells in columns.items()})
        return frame.set_index(headings[0])

    def read_part(self, name):
        """Return the text of the package part `name`, or "" if there is none."""
        with zipfile.ZipFile(io.BytesIO(self._content)) as package:
            return package.read(name).decode() if name in package.namelist() else ""

    @cached_property
    def native_charts(self):
        """The openpyxl charts of the first sheet."""
        with zipfile.ZipFile(io.BytesIO(self._content)) as package:
            return find_images(package, DRAWING_PART)[0] if self.read_part(DRAWING_PART) else []

    @cached_property
    def charts(self):
        return [self._read_chart(chart) for chart in self.native_charts]

    def find_chart(self, title):
        return next(chart for chart in self.charts if title in chart.title)

    def _read_chart(self, chart):
        series_by_name = {}
        for series in (series for plot in chart._charts for series in plot.series):
            x, y = (series.xVal, series.yVal) if series.yVal else (series.cat, series.val)
            error_bars = {}
            if bars := series.errBars:
                error_bars[bars.errDir or "y"] = [self._read_values(bars.minus), self._read_values(bars.plus)]
            name = self._read_values(series.tx)[0]
            series_by_name[name] = Series(self._read_values(x), self._read_values(y), error_bars)
        titles = [self._read_title(element.title) for element in (chart, chart.x_axis, chart.y_axis)]
        return Chart(*titles, series_by_name)

    def _read_title(self, title):
        if title is None:
            return ""
        if title.tx.strRef:
            return self._read_values(title.tx)[0]
        return "".join(run.t for paragraph in title.tx.rich.p for run in paragraph.r)

    def _read_values(self, source):
        reference = getattr(source, "numRef", None) or source.strRef
        cells = self.sheet[reference.f.rpartition("!")[2].replace("$", "")]
        values = [cell.value for row in cells for cell in row] if isinstance(cells, tuple) else [cells.value]
        if any(isinstance(value, str) for value in values):
            return np.array(values, object)
        return np.array([math.nan if value is None else value for value in values])


def _join_text(rows):
    return "\n".join(cell.value for row in rows for cell in row if isinstance(cell.value, str))
