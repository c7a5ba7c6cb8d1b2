"""Create and style native spreadsheet charts."""

from typing import Any

import numpy as np
from xlsxwriter.chart import Chart

from regxl.render.sheet.page import Page
from regxl.render.sheet.styles import DASHES, GREY, INK, NAVY, RULE, SERIES

FONT = {"name": "Calibri", "size": 9, "color": INK, "bold": False}
GRIDLINES = {"visible": True, "line": {"color": "#E8ECF1"}}


def create_chart(
    page: Page,
    chart_type: str,
    title: str,
    x_axis: dict[str, Any],
    y_axis: dict[str, Any],
    has_legend: bool = True,
    description: str = "",
) -> Chart:
    """Return an empty chart. `x_axis` and `y_axis` are XlsxWriter axis options that override the defaults."""
    chart = page.workbook.add_chart({"type": chart_type})
    font = {**FONT, "size": 11, "bold": True, "color": NAVY}
    chart.set_title({"name": _escape_title(page, title), "name_font": font} if title else {"none": True})
    chart.description = description or title
    x_axis, y_axis = (
        axis | {"name": _escape_title(page, axis["name"]) or None} if "name" in axis else axis
        for axis in (x_axis, y_axis)
    )
    defaults = {"name_font": FONT, "num_font": FONT, "line": {"color": RULE}, "label_position": "low"}
    chart.set_x_axis(defaults | {"major_gridlines": {"visible": False}} | x_axis)
    chart.set_y_axis(defaults | {"major_gridlines": GRIDLINES} | y_axis)
    chart.set_legend({"position": "bottom", "font": FONT} if has_legend else {"none": True})
    chart.set_chartarea({"border": {"color": RULE}})
    return chart


def _escape_title(page: Page, title: str) -> str | list[Any]:
    """Return `title`, or a cell that holds it if XlsxWriter could parse it as a reference, as with `Sheet!A1`."""
    return page.store_column(title, [])[0] if "!" in title or "=" in title else title


def get_line_style(colour_index: int | None, has_markers: bool = False) -> dict[str, Any]:
    """Return the series options of a model's line, or of a grey reference line if `colour_index` is None."""
    colour = _get_colour(colour_index, GREY)
    line = {
        "color": colour,
        "width": 1 if colour_index is None else 2,
        "dash_type": DASHES[(colour_index or 0) % len(DASHES)],
    }
    return {"line": line, "marker": _build_marker(colour_index, colour) if has_markers else {"type": "none"}}


def get_point_style(colour_index: int | None, size: int) -> dict[str, Any]:
    colour = _get_colour(colour_index, INK)
    return {"line": {"none": True}, "marker": _build_marker(colour_index, colour) | {"size": size}}


def get_bar_style(colour_index: int | None) -> dict[str, Any]:
    return {"fill": {"color": _get_colour(colour_index, GREY)}, "gap": 60}


def add_stored_series(page: Page, chart: Chart, name: str, xs: Any, ys: Any, style: dict[str, Any]) -> None:
    """Add a series to `chart`, and store `xs` and `ys` in the page's data columns."""
    _, categories = page.store_column("x", xs)
    label, values = page.store_column(name, ys)
    chart.add_series({"name": label, "categories": categories, "values": values, **style})


def build_error_bars(page: Page, values: Any, lower: Any, upper: Any, colour_index: int | None) -> dict[str, Any]:
    """Return the options of error bars from `lower` to `upper`. An undefined bound gives a length of 0."""
    below, above = (np.nan_to_num(np.abs(np.subtract(bound, values)), posinf=0).tolist() for bound in (lower, upper))
    minus = f"={page.store_range('Below', below)}"
    plus = f"={page.store_range('Above', above)}"
    bars = {"minus_values": minus, "plus_values": plus, "minus_data": below, "plus_data": above}
    return {"type": "custom", "line": {"color": _get_colour(colour_index, INK), "width": 1.5}, **bars}


def _get_colour(colour_index: int | None, default: str) -> str:
    return default if colour_index is None else SERIES[colour_index % len(SERIES)]


def _build_marker(colour_index: int | None, colour: str) -> dict[str, Any]:
    shape = "diamond" if colour_index is None else ("circle", "square", "triangle")[colour_index % 3]
    return {"type": shape, "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
