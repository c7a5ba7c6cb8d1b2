"""The tables that the formulas, the command and the Python API return. Each starts with a header row."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

import math
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from regxl.analysis.calculation_steps import CalculationSteps
from regxl.analysis.drivers import Drivers
from regxl.analysis.findings import Findings
from regxl.analysis.groups import GroupComparison
from regxl.analysis.leads import PairedTest
from regxl.analysis.lift import Lift
from regxl.analysis.metric_ranking import MetricRanking
from regxl.cells.python_values import Cell
from regxl.cells.text import format_count
from regxl.dataset.dataset import Dataset
from regxl.dataset.notes import CellNote, iterate_all_notes
from regxl.dataset.validation import RowValidation
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_TEXT_LENGTH
from regxl.render.formatting import format_number, shorten_names
from regxl.render.sentences.inputs import summarize_exclusions

Rows = list[list[Cell]]

_MAX_STEP_ROWS = 100
_MAX_NOTES = 1000


def build_score_table(findings: Findings) -> Rows:
    """Return a row for each metric, the case counts, and the reason for each undefined score."""
    model_count = len(findings.models)
    rows: Rows = [["Metric", *findings.models, "Best"]]
    footer: Rows = []
    for ranking in map(findings.get_ranking, findings.metrics):
        label, best = ranking.metric.label, format_tie(ranking.best)
        messages = {model: str(error) for model, error in ranking.score_errors.items()}
        distinct_messages = set(messages.values())
        if len(messages) == model_count and len(distinct_messages) == 1:
            best = distinct_messages.pop()
        else:
            footer += [[f"No {label} for {model}", *[""] * model_count, text] for model, text in messages.items()]
        rows.append([label, *_list_score_cells(ranking), best or ranking.metric.sign_convention])
    input_note = "read as signed errors" if findings.cases.errors_only else ""
    rows.append(["Cases used", *[len(findings.cases)] * model_count, input_note])
    exclusions = findings.dataset.excluded_counts
    rows.append(["Cases left out", *[sum(exclusions.values())] * model_count, summarize_exclusions(exclusions)])
    wape = findings.mape_substitute
    if wape and wape.metric not in findings.metrics:
        footer.append(["WAPE, in place of MAPE", *_list_score_cells(wape), format_tie(wape.best)])
    return rows + footer


def build_check_table(
    validation: RowValidation, summary_notes: Sequence[CellNote] = (), warnings: Sequence[list[Cell]] = ()
) -> Rows:
    """Return a row for each cell note, up to `_MAX_NOTES`.

    The notes that explain an error value come first: invalid cells, then `summary_notes`. `warnings`, the rows of the
    data checks, follow those."""
    summary_cells = {note.address for note in summary_notes}
    other_notes = (note for note in iterate_all_notes(validation) if note.address not in summary_cells)
    notes = list(islice(other_notes, _MAX_NOTES + 1))
    refused_count = sum(note.action == "refused" for note in notes)
    notes[refused_count:refused_count] = summary_notes
    rows: Rows = [["Cell", "Action", "Reason"]]
    rows += [[note.address, note.action, note.reason] for note in notes[:_MAX_NOTES]]
    warning_index = 1 + refused_count + len(summary_notes)
    rows[warning_index:warning_index] = warnings
    if len(notes) > _MAX_NOTES:
        excluded_count = sum(map(len, validation.excluded_rows.values()))
        counts = f"{len(validation.invalid_rows):,} refused, {excluded_count:,} left out"
        rows.append(["…", "more", f"Rows in all: {counts}, {len(validation.find_converted_rows()):,} converted."])
    if not notes and not warnings:
        input_note = ", read as signed errors" if validation.columns.has_signed_errors else ""
        cases = format_count(len(np.arange(len(validation.table))[validation.get_case_rows()]), "case")
        rows.append(["", "none", f"Nothing to report in {cases}{input_note}."])
    return rows


def build_steps_table(dataset: Dataset, steps: CalculationSteps) -> Rows:
    """Return each case's errors, their sums, and then each metric with its calculation."""
    cases, columns, scores = dataset.cases, steps.columns, steps.scores
    rows: Rows = [[cases.origin.noun.capitalize(), *columns]]
    for case_index in range(min(len(cases), _MAX_STEP_ROWS)):
        rows.append(
            [
                _convert_label(cases.origin.get_label(case_index)),
                *(float(column[case_index]) for column in columns.values()),
            ]
        )
    if len(cases) > _MAX_STEP_ROWS:
        rows.append([f"… {len(cases) - _MAX_STEP_ROWS:,} more"])
    rows.append(["Sum", *[""] * (len(columns) - len(steps.sums)), *steps.sums])
    texts = [f"{format_number(numerator, 6)} / {format_number(steps.total_weight, 6)}" for numerator in steps.sums[-3:]]
    texts += [f"√{format_number(scores['MSE'], 6)}", "middle |error|"]
    rows += [[label, text, score] for (label, score), text in zip(scores.items(), texts, strict=True)]
    return [*rows, ["Left out", summarize_exclusions(dataset.excluded_counts)]] if dataset.excluded_counts else rows


def build_drivers_table(noun: str, drivers: Drivers) -> Rows:
    """Return each driver's errors and share of the gap. Raise InputError for `#N/A` if there is no driver."""
    if not drivers.case_indexes:
        reason = f"No case drives a difference: the models have the same {drivers.metric} loss on each."
        raise InputError(reason, ErrorValue.NA)
    columns = map(_convert_label, drivers.labels), *drivers.errors.values(), map(replace_nan, drivers.shares)
    return _transpose_columns([noun.capitalize(), *(f"{model} error" for model in drivers.errors), "Share"], *columns)


def build_test_table(test: PairedTest, verdict: str) -> Rows:
    """Return a label and a value for each statistic of `test`. This table has no header row."""
    values = (test.difference, test.lower, test.upper, test.statistic, test.p_value)
    labelled_values = zip(("Difference", "Lower 95%", "Upper 95%", "Statistic", "p-value"), values, strict=True)
    return [
        *([label, replace_nan(value, ErrorValue.NA)] for label, value in labelled_values),
        ["Verdict", verdict],
    ]


def build_group_table(
    findings: Findings, comparison: GroupComparison, lists_groups: bool = True, shortens_names: bool = False
) -> Rows:
    """Return each group's scores if `lists_groups`, then the pooled and average scores."""
    table = comparison.table
    display_names = shorten_names(findings.models) if shortens_names else {model: model for model in findings.models}
    names = np.array(list(display_names.values()), object)
    has_single_winner = table.winners.sum(axis=0) == 1
    best = np.where(has_single_winner, names[table.winners.argmax(axis=0)], "")
    for group in np.flatnonzero(~has_single_winner & table.winners.any(axis=0)).tolist():
        best[group] = format_tie(names[table.winners[:, group]].tolist())
    header, *body = _transpose_columns(
        ["Group", *names, "Best"], comparison.labels, *table.scores.tolist(), best.tolist()
    )
    for (model, group), error in table.score_errors.items():
        body[group][model + 1] = error.error
        body[group][-1] = body[group][-1] or str(error)

    pooled = format_tie([display_names[name] for name in comparison.pooled.best])
    average = format_tie([display_names[name] for name in comparison.average.best])
    pooled = pooled or str(next(iter(comparison.pooled.score_errors.values()), ""))
    if findings.cases.errors_only:
        pooled += " (read as signed errors)"
    if table.skipped_count:
        average = f"{average} ({format_count(table.skipped_count, 'undefined group')} skipped)".strip()
    return [
        header,
        *(body if lists_groups else []),
        ["Pooled", *_list_score_cells(comparison.pooled), pooled],
        ["Average of groups", *_list_score_cells(comparison.average), average],
    ]


def build_lift_table(lifts: Iterable[Lift]) -> Rows:
    rows: Rows = [["Model", "Bin", "Weight", "Observed", "Predicted"]]
    for lift in lifts:
        for model, means in lift.predicted.items():
            rows += [[model, *row] for row in _build_numbered_rows(lift.weight, lift.observed, means)]
    return rows


def build_double_lift_table(lift: Lift) -> Rows:
    columns = lift.weight, lift.observed, *lift.predicted.values(), lift.ratio
    return [["Bin", "Weight", "Observed", *lift.predicted, "Ratio"], *_build_numbered_rows(*columns)]


def build_murphy_table(thresholds: np.ndarray, scores: dict[str, np.ndarray]) -> Rows:
    return [["Threshold", *scores], *np.column_stack([thresholds, *scores.values()]).tolist()]


def append_exclusion_row(rows: Rows, dataset: Dataset) -> Rows:
    """Return `rows`, followed by a row that counts the excluded cases of `dataset` if there are any."""
    note: list[Cell] = ["Cases left out", summarize_exclusions(dataset.excluded_counts), *[""] * (len(rows[0]) - 2)]
    return [*rows, note] if dataset.excluded_counts else rows


def format_tie(names: Sequence[str]) -> str:
    """Return `A = B`, or the number of `names` if that text would be too long for a cell."""
    text = " = ".join(names)
    return text if len(text) <= MAX_TEXT_LENGTH - 40 else f"{len(names)} models tie"


def _list_score_cells(ranking: MetricRanking) -> list[Cell]:
    score_errors = ranking.score_errors
    return [
        score_errors[model].error if model in score_errors else replace_nan(score)
        for model, score in ranking.scores.items()
    ]


def replace_nan(value: float, error: ErrorValue = ErrorValue.DIV0) -> Cell:
    """Return `error` if `value` is NaN, otherwise `value`."""
    return error if math.isnan(value) else value


def _convert_label(label: object) -> Cell:
    return label if isinstance(label, int | float | str) else str(label)


def _transpose_columns(header: list[Cell], *columns: Iterable[Cell]) -> Rows:
    return [header, *map(list, zip(*columns, strict=True))]


def _build_numbered_rows(*columns: np.ndarray) -> Rows:
    return [[number, *row] for number, row in enumerate(np.column_stack(columns).tolist(), 1)]
