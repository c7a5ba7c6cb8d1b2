"""Page one: the headline, large figures, actions, scores, charts and one detail table."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from xlsxwriter.chart import Chart

from regxl.analysis.findings import Findings
from regxl.cells.python_values import Cell
from regxl.render.formatting import shorten_names
from regxl.render.sheet import planning, pricing
from regxl.render.sheet.action_list import build_action_list, build_case_list
from regxl.render.sheet.charts import Dimension, get_verdict_label
from regxl.render.sheet.figures import draw_figures
from regxl.render.sheet.page import ROW_PIXELS, Page, Table, TableCell, TableColumn
from regxl.render.sheet.pricing_charts import PricingCharts
from regxl.render.sheet.score_tables import build_score_column, list_legend_notes
from regxl.render.sheet.styles import choose_number_format
from regxl.render.sheet.summary_prose import SummaryProse, select_prose

_MAX_MODELS = 6
_MAX_NAME_LENGTH = 26
_MAX_LEVELS = 12
"""A factor with more levels than this is left to the appendix."""
_CHART_COUNT = 2
_COMPARED_MODEL_COUNT = 2
"""The subject and the best other model."""
_MIN_CHART_ROWS = 9
_MAX_CHART_ROWS = 17
_FOOTER_PIXELS = 64
"""The note on the cases, which can take two lines, and the gap under the charts."""
_ACTION_SPAN = 2
_CHANGES_HEADING = "What changed"
_ACTIONS_HEADING = "What to do"


def draw_summary(page: Page, findings: Findings, charts: PricingCharts, title: str) -> None:
    """Draw page one below `title`. The charts use the remaining height, or move to the appendix if it is too small."""
    scores = _build_score_table(findings)
    lag_tables = planning.build_lag_tables(findings, charts.models[:_COMPARED_MODEL_COUNT])
    tables = lag_tables if len(lag_tables) == 1 else []
    details, side_chart = _build_details(findings, charts)
    headings = [title, _CHANGES_HEADING, _ACTIONS_HEADING, scores.title, details.title if details else ""]
    legend = list_legend_notes(findings, findings.key_metrics)
    prose = select_prose(findings, [*headings, *(table.title for table in tables)], legend)

    _draw_conclusions(page, findings, prose)
    page.draw_table(scores, note=" ".join(prose.legend))
    for table in tables:
        page.draw_table(table)
    reserved_pixels = _FOOTER_PIXELS + (page.measure_table(details, side_chart) if details else 0)
    chart_rows = min((page.remaining_pixels - reserved_pixels) // ROW_PIXELS, _MAX_CHART_ROWS)
    if chart_rows >= _MIN_CHART_ROWS:
        page.draw_charts(list(islice(_plot_charts(findings, charts), _CHART_COUNT)), row_count=chart_rows)
    if details:
        page.draw_table(details, side_chart)
    page.write_paragraphs(prose.sample, "note")


def _draw_conclusions(page: Page, findings: Findings, prose: SummaryProse) -> None:
    page.write_paragraph(prose.headline, "headline")
    for text, style in prose.warnings:
        page.write_paragraph(text, style)
    page.add_spacing()
    draw_figures(page, findings)
    if prose.changes:
        page.write_heading(_CHANGES_HEADING)
        page.write_paragraphs(prose.changes)
    if prose.actions:
        page.write_heading(_ACTIONS_HEADING)
    for action in prose.actions:
        page.write_cell(page.row, 0, action.action, "action", _ACTION_SPAN, padding=8)
        page.write_cell(page.row, _ACTION_SPAN, action.finding, "reason", len(page.widths) - _ACTION_SPAN, padding=8)
        page.advance_rows(1)


def _build_score_table(findings: Findings) -> Table:
    """Return the key scores of the best models and the subject, best first, with the verdict on each."""
    metric = (findings.fallback_selection or findings.metric_selection).metric
    order = list(dict.fromkeys([*findings.get_ranking(metric).order, *findings.models]))
    listed_models = list(dict.fromkeys([findings.reviewed_model, *order]))[:_MAX_MODELS]
    models = [model for model in order if model in listed_models]
    names = shorten_names(findings.models, _MAX_NAME_LENGTH)
    headings = [TableColumn("Model", is_text=True, is_label=True)]
    columns: list[list[Cell | TableCell]] = [[names[model] for model in models]]
    for key_metric in findings.key_metrics:
        headings.append(TableColumn(key_metric.label))
        columns.append([*build_score_column(findings, key_metric.label, findings.get_ranking(key_metric), models)])
    for heading, cells in _list_review_columns(findings, models):
        headings.append(heading)
        columns.append(cells)
    if len(models) > 1:
        span = planning.VALUE_COLUMN_COUNT + 1 - len(headings)
        headings.append(TableColumn(f"Verdict on {metric.label}", span, is_text=True))
        columns.append([_format_model_verdict(findings, model) for model in models])
    title = "Scores" if len(models) == len(order) else f"Scores of {len(models)} of the {len(order)} models"
    return Table(title, headings, [*zip(*columns, strict=True)])


def _list_review_columns(findings: Findings, models: list[str]) -> Iterator[tuple[TableColumn, list[Cell | TableCell]]]:
    totals = findings.totals
    if findings.value_added:
        gains = planning.collect_value_added(findings)
        yield TableColumn("Value added"), [gains.get((model, findings.deciding_metric.label)) for model in models]
    if totals and (totals.error_value or totals.exposure):
        text, amounts = ("Error in money", totals.error_value) if totals.error_value else ("Expected", totals.predicted)
        yield TableColumn(text, 1, choose_number_format(amounts.values(), 3)), [amounts[model] for model in models]


def _format_model_verdict(findings: Findings, model: str) -> str:
    metric = (findings.fallback_selection or findings.metric_selection).metric
    ranking, lead = findings.get_ranking(metric), findings.get_lead(metric)
    verdicts = {test.rival: test.verdict for test in lead.duels} if lead else {}
    if model in ranking.best:
        text = get_verdict_label(None)
    elif model in verdicts:
        text = get_verdict_label(verdicts[model])
    else:
        text = "behind, untested" if model in ranking.order else "no score"
    return f"{text} (current)" if findings.current is not None and model == findings.reviewed_model else text


def _build_details(findings: Findings, charts: PricingCharts) -> tuple[Table | None, Chart | None]:
    """Return the detail table (dislocation, A/E by factor, or the largest errors) and its side chart."""
    if findings.is_pricing and findings.decision:
        challenger = findings.decision.challenger
        return pricing.build_dislocation_table(findings, challenger), charts.plot_dislocation(challenger)
    if findings.is_pricing:
        for index, experience in enumerate(findings.experience):
            if len(experience.levels) <= _MAX_LEVELS:
                return pricing.build_experience_table(findings, index, charts), charts.plot_experience(index)
    if findings.top_errors:
        return build_action_list(findings), None
    return build_case_list(findings, charts.data), None


def _plot_charts(findings: Findings, charts: PricingCharts) -> Iterator[Chart]:
    """Lazily yield the charts that apply, the most relevant first."""
    models = charts.models[:_COMPARED_MODEL_COUNT]
    plots: list[Callable[[], Chart | None]] = []
    if findings.is_pricing:
        plots.append(charts.plot_double_lift)
        if findings.experience:
            plots.append(partial(charts.plot_experience, 0))
    if findings.is_planning:
        plots += [partial(plot, Dimension.TIME, models) for plot in (charts.plot_scores, charts.plot_bias)]
    plots.append(charts.plot_gaps)
    plots += [partial(charts.plot_scores, dimension, models) for dimension in Dimension]
    plots += [charts.plot_penalty_powers, charts.plot_observed_against_predicted, charts.plot_residuals]
    return filter(None, (plot() for plot in plots))
