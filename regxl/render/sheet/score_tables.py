"""The tables of scores by model, and of the cases that contribute most to a gap."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import batched

from regxl.analysis.drivers import Drivers
from regxl.analysis.findings import Findings
from regxl.analysis.metric_ranking import MATERIAL_SHARE, Metric, MetricRanking
from regxl.render.formatting import shorten_text
from regxl.render.sentences import format_label, format_model_names
from regxl.render.sheet.page import Page, TableCell, TableColumn
from regxl.render.sheet.styles import PERCENT, SIGNED_PERCENT, WINNER_MARK, choose_number_format

_MAX_SCORE_COLUMNS = 8
_STANDARD_METRIC_COUNT = 5


def draw_score_tables(page: Page, findings: Findings) -> None:
    """Draw every metric's scores, with a row for each model so that any number of models fits the page width."""
    metrics = list(findings.metrics)
    constants = [TableCell(f"Always {name}", "quiet") for name in findings.score_constants(findings.deciding_metric)]
    for weighted_metrics, unweighted_metrics in _split_metrics(findings, metrics):
        columns = [_build_metric_column(findings, findings, metric) for metric in weighted_metrics]
        if findings.unweighted:
            _write_weighting_header(page, len(weighted_metrics), len(unweighted_metrics))
            columns += [_build_metric_column(findings, findings.unweighted, metric) for metric in unweighted_metrics]
        headings = [TableColumn("Model", is_text=True)]
        headings += [TableColumn(metric.label) for metric in (*weighted_metrics, *unweighted_metrics)]
        page.write_table(headings, [*zip([*findings.models, *constants], *columns, strict=True)])
    note = " ".join(list_legend_notes(findings, metrics))
    if constants:
        note += " The rows in grey predict one value for every case: a useful model should beat them."
    page.write_paragraph(note, "note")


def _write_weighting_header(page: Page, weighted_count: int, unweighted_count: int) -> None:
    page.write_cell(page.row, 0, "", "header")
    page.write_cell(page.row, 1, "Weighted", "header", weighted_count, align="center")
    page.write_cell(page.row, 1 + weighted_count, "Unweighted", "header", unweighted_count, align="center", left=1)
    page.keep_with_next()


def _build_metric_column(findings: Findings, source: Findings, metric: Metric) -> list[TableCell]:
    """Return the scores in `source`, which is `findings` or its unweighted variant, whose leads are not tested."""
    tested_label = metric.label if source is findings else ""
    constant_scores = source.score_constants(metric).values()
    return build_score_column(findings, tested_label, source.get_ranking(metric), findings.models, constant_scores)


def _split_metrics(findings: Findings, metrics: list[Metric]) -> list[tuple[Sequence[Metric], Sequence[Metric]]]:
    """Return each table's metrics, and those that it repeats unweighted. The standard metrics share a table."""
    standard, others = metrics[:_STANDARD_METRIC_COUNT], metrics[_STANDARD_METRIC_COUNT:]
    if findings.unweighted:
        repeated = [findings.rankings[label].metric for label in ("MAE", "RMSE", "MedAE")]
        batches = batched(others, _MAX_SCORE_COLUMNS // 2, strict=False)
        return [(standard, repeated), *((batch, batch) for batch in batches)]
    if len(metrics) <= _MAX_SCORE_COLUMNS:
        return [(metrics, [])]
    return [(standard, []), *((batch, []) for batch in batched(others, _MAX_SCORE_COLUMNS, strict=False))]


def list_legend_notes(findings: Findings, metrics: Iterable[Metric]) -> list[str]:
    """Return a sentence for each sign convention among `metrics`, and for each mark in a score table."""
    default_conventions = {"ME": "positive means under-predicting", "A/E": "above 100% means under-predicting"}
    notes = []
    for metric in metrics:
        if convention := metric.sign_convention or default_conventions.get(metric.label):
            notes.append(f"{metric.label}: {convention}.")
    if any(lead.is_real for lead in findings.leads):
        notes.append(f"{WINNER_MARK} marks a lead that is real.")
    if len(findings.models) > 1:
        notes.append(f"Green is best by {MATERIAL_SHARE:.1%} or more.")
    return notes


def build_score_column(
    findings: Findings,
    tested_label: str,
    ranking: MetricRanking,
    models: Sequence[str],
    constant_scores: Collection[float] = (),
) -> list[TableCell]:
    """Return the scores of `models`, with a clear winner highlighted, then `constant_scores`.

    A significant lead on the metric `tested_label` gets WINNER_MARK in its number format, so it stays a number."""
    scores, runner_up = ranking.scores, ranking.runner_up
    gap = abs(scores[runner_up] - scores[ranking.best[0]]) if runner_up else 0
    number_format = choose_score_format(ranking.metric, [*scores.values(), *constant_scores], gap)
    has_real_lead = any(lead.metric == tested_label and lead.is_real for lead in findings.leads)
    is_marked = has_real_lead and tested_label not in findings.metrics_won_by_zero
    is_material = ranking.margin >= MATERIAL_SHARE and ranking.metric.label not in findings.metrics_won_by_zero
    winners = ranking.best if is_marked or is_material else ()
    winner_format = f'"{WINNER_MARK} "{number_format};"{WINNER_MARK} "-{number_format}' if is_marked else number_format
    cells = [
        TableCell(scores[model], "best", winner_format)
        if model in winners
        else TableCell(scores[model], "", number_format)
        for model in models
    ]
    return cells + [TableCell(score, "quiet", number_format) for score in constant_scores]


def choose_score_format(metric: Metric, scores: Iterable[float], min_difference: float = 0.0) -> str:
    """Return a number format for `scores` with enough decimals to show `min_difference`."""
    if not metric.as_percent:
        return choose_number_format(scores, 3 if metric.better is None else 4, min_difference)
    if metric.sign_convention:
        return SIGNED_PERCENT
    return "0.00%" if 0 < min_difference < 0.001 else PERCENT


def draw_drivers(page: Page, findings: Findings, drivers: Drivers) -> None:
    cases = findings.cases
    leader, rival = (format_model_names(findings, model) for model in drivers.errors)
    page.write_heading(f"The rows that move the {drivers.metric} gap between {leader} and {rival} most", "subheading")
    input_columns = {} if cases.errors_only else {"Observed": cases.observed[drivers.case_indexes].tolist()}
    if cases.weights is not None:
        input_columns["Weight"] = cases.weights[drivers.case_indexes].tolist()
    number_format = choose_number_format(error for errors in drivers.errors.values() for error in errors)
    columns = [TableColumn(cases.origin.noun.capitalize(), 2, is_text=True), *map(TableColumn, input_columns)]
    columns += [TableColumn(f"{name} error", 2, number_format) for name in (leader, rival)]
    keys = map(cases.origin.format_key, drivers.case_indexes)
    labels = [
        f"{shorten_text(format_label(findings, key), 40)} ({row})" if key else str(row)
        for key, row in zip(keys, drivers.labels, strict=True)
    ]
    page.write_table(
        [*columns, TableColumn("Share of the gap", 3 - len(input_columns), PERCENT)],
        [*zip(labels, *input_columns.values(), *drivers.errors.values(), drivers.shares, strict=True)],
    )
    if not math.isnan(drivers.shares[0]):
        page.write_paragraph(f"A positive share favours {leader}. The shares of all the rows add up to 100%.", "note")
