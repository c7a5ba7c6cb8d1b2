"""The large figures on page one."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

from regxl.analysis.findings import Findings
from regxl.analysis.metric_ranking import Metric
from regxl.analysis.review_findings import LARGE_CHANGE
from regxl.analysis.totals import Totals
from regxl.cells.text import format_count
from regxl.render.formatting import (
    format_amount,
    format_number,
    format_percent,
    format_ratio,
    shorten_names,
    shorten_text,
)
from regxl.render.sentences import review
from regxl.render.sheet.page import Page

_MAX_FIGURES = 5
_MAX_NAME_LENGTH = 20
_SEPARATOR = {"right": 5, "right_color": "#FFFFFF"}


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    caption: str


def draw_figures(page: Page, findings: Findings) -> None:
    """Draw the figures side by side, with their edges at the column boundaries nearest to equal widths."""
    totals = findings.totals
    figures = _list_pricing_figures(findings, totals) if totals and totals.exposure else _list_score_figures(findings)
    offsets = [0, *accumulate(page.widths)]
    edges = [
        min(range(len(offsets)), key=lambda column: abs(offsets[column] - offsets[-1] * index / len(figures)))
        for index in range(len(figures) + 1)
    ]
    for figure, (start, end) in zip(figures, pairwise(edges), strict=True):
        texts = {"figure_label": figure.label, "figure": figure.value, "figure_caption": figure.caption}
        for row, (style, text) in enumerate(texts.items(), page.row):
            page.write_cell(row, start, text, style, end - start, 4, **(_SEPARATOR if end < len(page.widths) else {}))
    page.advance_rows(len(texts))


def _format_name(findings: Findings, model: str) -> str:
    return shorten_names(findings.models, _MAX_NAME_LENGTH)[model]


def _list_pricing_figures(findings: Findings, totals: Totals) -> list[Figure]:
    subject, noun = findings.reviewed_model, "claims" if totals.is_count else "cost"
    figures = [Figure("Exposure", format_amount(totals.exposure or 0), format_count(len(findings.cases), "row"))]
    if totals.claim_count is None or totals.is_count:
        figures.append(Figure("Rows with a claim", format_amount(totals.nonzero_count), f"of {len(findings.cases):,}"))
    else:
        figures.append(
            Figure("Claims", format_amount(totals.claim_count), f"in {format_count(totals.nonzero_count, 'row')}")
        )
    mean = f"{format_number(findings.mean_observed)} per unit of exposure"
    figures.append(Figure(f"Actual {noun}", format_amount(totals.observed), mean))
    name = _format_name(findings, subject)
    actual_to_expected = findings.actual_to_expected.get(subject)
    caption = f"{name}: A/E {format_ratio(actual_to_expected)}" if actual_to_expected else name
    figures.append(Figure(f"Expected {noun}", format_amount(totals.predicted[subject]), caption))
    if findings.decision:
        challenger = findings.decision.challenger
        share = format_percent(sum(findings.large_changes[challenger]))
        caption = f"policies, under {_format_name(findings, challenger)}"
        figures.append(Figure(f"Moved by over {format_percent(LARGE_CHANGE)}", share, caption))
    else:
        figures.append(_build_score_figure(findings, findings.deciding_metric))
    return figures


def _list_score_figures(findings: Findings) -> list[Figure]:
    """Return the subject's key scores, then the figures of a review, and the case count if there is room."""
    metrics = [
        metric for metric in findings.key_metrics if findings.reviewed_model in findings.get_ranking(metric).order
    ]
    if any(metric.label == "Accuracy" for metric in metrics):
        # Planners report accuracy with the bias. WAPE is 1 − accuracy.
        metrics = [metric for metric in metrics if metric.label != "WAPE"]
        metrics.sort(key=lambda metric: metric.label not in ("Accuracy", "Bias"))
    review_figures = [*_list_latest_period(findings), *_list_value_added(findings), *_list_error_value(findings)]
    figures = [_build_score_figure(findings, metric) for metric in metrics[: _MAX_FIGURES - len(review_figures)]]
    case_count = Figure("Cases", format_amount(len(findings.cases)), format_count(len(findings.models), "model"))
    return [*figures, *review_figures, case_count][:_MAX_FIGURES]


def _build_score_figure(findings: Findings, metric: Metric) -> Figure:
    score = findings.get_ranking(metric).scores[findings.reviewed_model]
    caption = _format_name(findings, findings.reviewed_model)
    if findings.options.units and not metric.as_percent:
        caption += f", in {shorten_text(findings.options.units, _MAX_NAME_LENGTH)}"
    return Figure(metric.label, _format_score(metric, score), caption)


def _format_score(metric: Metric, score: float) -> str:
    if not metric.as_percent:
        return format_amount(score)
    return _format_signed_share(score) if metric.sign_convention else format_ratio(score)


def _format_signed_share(share: float) -> str:
    return f"{'−' if share < 0 else '+'}{format_ratio(abs(share))}"


def _list_latest_period(findings: Findings) -> list[Figure]:
    latest = review.get_reported_period(findings)
    if latest is None:
        return []
    caption = f"{review.describe_previous_period(findings, latest)}; {review.describe_usual_range(findings, latest)}"
    label = f"{latest.metric} in {review.format_period(findings, latest.period)}"
    return [Figure(label, _format_score(findings.deciding_metric, latest.score), caption)]


def _list_value_added(findings: Findings) -> list[Figure]:
    if findings.baseline is None:
        return []
    metric, baseline = findings.deciding_metric.label, _format_name(findings, findings.models[findings.baseline])
    return [
        Figure("Value added", _format_signed_share(value.share), f"on {metric}, over {baseline}")
        for value in findings.value_added
        if (value.model, value.metric) == (findings.reviewed_model, metric) and value.share is not None
    ]


def _list_error_value(findings: Findings) -> list[Figure]:
    totals = findings.totals
    if totals is None or totals.observed_value is None or math.isnan(totals.observed_value):
        return []
    caption = f"on a volume worth {format_amount(totals.observed_value)}"
    return [Figure("Error in money", format_amount(totals.error_value[findings.reviewed_model]), caption)]
