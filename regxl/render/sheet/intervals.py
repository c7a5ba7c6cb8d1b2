"""The section on quantile forecasts: the coverage of their intervals and quantiles."""

from collections.abc import Mapping
from typing import Any

from xlsxwriter.chart import Chart

from regxl.analysis.findings import Findings
from regxl.analysis.quantiles import select_interval_widths
from regxl.cells.python_values import Cell
from regxl.render.formatting import shorten_names
from regxl.render.sheet.charts import SHARE_AXIS
from regxl.render.sheet.page import Page, TableColumn
from regxl.render.sheet.plots import add_stored_series, create_chart, get_line_style

_COVERAGE_AXIS = SHARE_AXIS | {"major_unit": 0.2}
_MAX_MODELS = 5


def draw_intervals(page: Page, findings: Findings) -> None:
    if not findings.quantiles:
        return
    charted_models = [findings.models[index] for index in findings.charted_models]
    models = [model for model in dict.fromkeys([*charted_models, *findings.quantiles]) if model in findings.quantiles]
    scores_by_model = {model: findings.quantiles[model] for model in models[:_MAX_MODELS]}
    page.write_heading("Quantiles and intervals")
    page.write_paragraph(
        "A model on the grey line is right as often as it claims to be. An interval below the line is too narrow, and "
        "one above it is wider than it need be. A quantile below the line is too low.",
        "note",
        keeps_with_next=True,
    )
    interval_lines = {
        model: ([interval.level for interval in scores.intervals], [interval.coverage for interval in scores.intervals])
        for model, scores in scores_by_model.items()
        if scores.intervals
    }
    quantile_lines = {model: (scores.levels, scores.at_or_below) for model, scores in scores_by_model.items()}
    charts = []
    if interval_lines:
        titles = "Coverage of the intervals", "Interval", "Observed inside"
        charts.append(_plot_coverage(page, findings, *titles, interval_lines))
    titles = "Coverage of the quantiles", "Quantile level", "Observed at or below"
    charts.append(_plot_coverage(page, findings, *titles, quantile_lines))
    page.draw_charts(charts)

    names = shorten_names(findings.models)
    listed_levels = select_interval_widths(findings.cases)
    rows: list[list[Cell]] = [
        [names[model], interval.level, interval.coverage, interval.mean_width, scores.crossed]
        for model, scores in scores_by_model.items()
        for interval in scores.intervals
        if interval.level in listed_levels
    ]
    if rows:
        columns = [
            TableColumn("Interval", 2, "0%"),
            TableColumn("Observed inside", 2, "0.0%"),
            TableColumn("Mean width", 2),
        ]
        page.write_table(
            [TableColumn("Model", 1, is_text=True), *columns, TableColumn("Quantiles out of order", 2, "#,##0")], rows
        )


def _plot_coverage(
    page: Page, findings: Findings, title: str, x_title: str, y_title: str, lines: Mapping[str, tuple[Any, Any]]
) -> Chart:
    chart = create_chart(page, "scatter", title, {"name": x_title} | _COVERAGE_AXIS, {"name": y_title} | _COVERAGE_AXIS)
    names = shorten_names(findings.models, 20)
    order = list(dict.fromkeys([*(findings.models[index] for index in findings.charted_models), *lines]))
    for model, (xs, ys) in lines.items():
        add_stored_series(page, chart, names[model], xs, ys, get_line_style(order.index(model), has_markers=True))
    add_stored_series(page, chart, "Ideal", [0, 1], [0, 1], get_line_style(None))
    return chart
