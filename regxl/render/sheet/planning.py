"""The tables and the appendix sections for planning: scores over time and by lag, and value added."""

import math
from collections.abc import Sequence

from regxl.analysis.findings import Findings
from regxl.cells.python_values import Cell
from regxl.cells.values import format_cell
from regxl.render.explanation import collect_sentences
from regxl.render.formatting import shorten_names, shorten_text
from regxl.render.sentences import caveats, format_model_names
from regxl.render.sheet.charts import Charts, Dimension
from regxl.render.sheet.page import Page, Table, TableCell, TableColumn
from regxl.render.sheet.styles import PERCENT, SIGNED_PERCENT

VALUE_COLUMN_COUNT = 8
"""The page's columns to the right of the names."""
_MAX_LAG_LENGTH = 12
_MAX_NAME_LENGTH = 17


def draw_over_time(page: Page, findings: Findings, charts: Charts) -> None:
    models = charts.models
    time_charts = [
        charts.plot_means_over_time(),
        charts.plot_scores(Dimension.TIME, models),
        charts.plot_bias(Dimension.TIME, models),
    ]
    if any(time_charts):
        page.write_heading("Over time")
        page.draw_charts(time_charts)
    horizon_charts = [charts.plot_scores(Dimension.HORIZON, models), charts.plot_bias(Dimension.HORIZON, models)]
    lag_tables = build_lag_tables(findings, models)
    if any(horizon_charts) or lag_tables:
        page.write_heading("By horizon")
        page.draw_charts(horizon_charts)
    for table in lag_tables:
        page.draw_table(table)


def build_lag_tables(findings: Findings, models: Sequence[str]) -> list[Table]:
    """Return the accuracy and bias of `models` with a column for each lag, split into tables that fit the page."""
    if not findings.is_planning:
        return []
    tables = []
    names = shorten_names(findings.models, _MAX_NAME_LENGTH)
    for start in range(0, len(findings.by_lag), VALUE_COLUMN_COUNT):
        lags = findings.by_lag[start : start + VALUE_COLUMN_COUNT]
        rows: list[list[Cell | TableCell]] = [
            [f"Accuracy: {names[model]}", *(TableCell(lag.accuracy[model], "", PERCENT) for lag in lags)]
            for model in models
        ]
        rows += [
            [f"Bias: {names[model]}", *(TableCell(lag.bias[model], "", SIGNED_PERCENT) for lag in lags)]
            for model in models
        ]
        span = 2 if 2 * len(findings.by_lag) <= VALUE_COLUMN_COUNT else 1
        headings = [TableColumn("Lag", is_text=True, is_label=True)]
        headings += [TableColumn(shorten_text(format_cell(lag.lag), _MAX_LAG_LENGTH), span) for lag in lags]
        tables.append(Table("" if start else "Accuracy and bias by lag", headings, rows))
    return tables


def collect_value_added(findings: Findings) -> dict[tuple[str, str], TableCell]:
    """Return each gain over the baseline as a cell, by model and metric."""
    return {(value.model, value.metric): _build_gain_entry(value.gain, value.share) for value in findings.value_added}


def draw_value_added(page: Page, findings: Findings) -> None:
    if findings.baseline is None or not findings.value_added:
        return
    baseline, gains = findings.models[findings.baseline], collect_value_added(findings)
    page.write_heading(f"Value added over the baseline, {format_model_names(findings, baseline)}")
    page.write_paragraphs(collect_sentences(findings, caveats.describe_baseline), keeps_with_next=True)
    note = "Positive is better. A percentage is the share of the other model's error that is removed."
    if findings.is_forecast_process and len(findings.value_added_steps) > 1:
        note += " The steps are the columns in order. A positive bias is over-forecasting."
        _draw_steps(page, findings, baseline, gains)
    omitted_labels = {"MaxAE", "Accuracy"} | ({"MedAE"} if findings.metrics_won_by_zero else set())
    labels = [label for label in findings.rankings if label not in omitted_labels][:VALUE_COLUMN_COUNT]
    page.write_table(
        [TableColumn("Model", is_text=True), *map(TableColumn, labels)],
        [
            (model, *(gains.get((model, label), math.nan) for label in labels))
            for model in findings.models
            if model != baseline
        ],
    )
    page.write_paragraph(note, "note")


def _draw_steps(page: Page, findings: Findings, baseline: str, gains: dict[tuple[str, str], TableCell]) -> None:
    metric = findings.deciding_metric
    headings = [
        TableColumn("Step", is_text=True),
        TableColumn(metric.label, 1, PERCENT if metric.as_percent else ""),
        TableColumn("Bias", 1, SIGNED_PERCENT),
        TableColumn("Over the baseline", 2),
        TableColumn("Over the step before", 2),
        TableColumn("", 2, is_text=True),
    ]
    scores = findings.get_ranking(metric).scores[baseline], findings.forecast_biases[baseline]
    rows: list[tuple[Cell | TableCell, ...]] = [(format_model_names(findings, baseline), *scores, None, None, None)]
    for step in findings.value_added_steps:
        step_gains = gains.get((step.model, metric.label)), _build_gain_entry(step.gain, step.share)
        remark = TableCell("makes things worse", "flagged") if step in findings.harmful_steps else None
        rows.append((format_model_names(findings, step.model), step.score, step.bias, *step_gains, remark))
    page.write_table(headings, rows)


def _build_gain_entry(gain: float, share: float | None) -> TableCell:
    return TableCell(gain) if share is None else TableCell(share, "", SIGNED_PERCENT)
