"""Sentences on the inputs: the cases used, suspected scale errors and undefined scores."""

import re
from collections.abc import Iterator

from regxl.analysis.findings import Findings
from regxl.cells.text import format_count
from regxl.render.formatting import format_distinct_pair, format_list, format_number, shorten_text
from regxl.render.sentences import format_model_names, format_scores


def summarize_exclusions(excluded_counts: dict[str, int]) -> str:
    """Return text such as `blank: 2, missing value: 1`."""
    return ", ".join(f"{re.sub('^an? ', '', reason)}: {row_count:,}" for reason, row_count in excluded_counts.items())


def describe_cases_used(findings: Findings) -> Iterator[str]:
    """Yield the case count with the units, weights and exclusions, then the dataset's remarks."""
    model_count = len(findings.models)
    cases = format_count(len(findings.cases), "case")
    if model_count > 1:
        subject = "Both models" if model_count == 2 else f"All {model_count} models"
        clauses = [f"{subject} are scored on the same {cases.removeprefix('1 ')}"]
    else:
        clauses = [f"The model is scored on {cases}"]
    if findings.cases.errors_only:
        clauses.append("read as signed errors")
    if findings.options.units:
        clauses.append(f"in {shorten_text(findings.options.units, 60)}")
    if findings.cases.weights is None:
        clauses.append("unweighted")
    elif findings.weights_meaning:
        clauses.append(f"weighted by {shorten_text(findings.weights_meaning, 60)}")
    else:
        clauses.append("with weights")
    text = f"{', '.join(clauses)}."
    exclusions = findings.dataset.excluded_counts
    if row_count := sum(exclusions.values()):
        verb = "is" if row_count == 1 else "are"
        text += f" {format_count(row_count, 'more row')} {verb} left out ({summarize_exclusions(exclusions)})."
    yield text
    yield from findings.dataset.remarks


def describe_input_warnings(findings: Findings) -> Iterator[str]:
    """Yield the warnings on scale mismatches, amounts that are read as rates, and an undefined priority metric."""
    if findings.other_scales:
        first, *others = findings.other_scales
        other_names = format_model_names(findings, *(other.model for other in others))
        suffix = f" Check {other_names} as well." if others else ""
        before, after = format_distinct_pair(first.rmse, first.rmse_after)
        yield (
            f"{format_model_names(findings, first.model)} looks as if it is on another scale: with its predictions "
            f"{first.remedy}, its RMSE falls from {before} to {after}. If so, its scores mean nothing.{suffix}"
        )
    if mismatch := findings.amounts_against_rates:
        side_names = {"observed": "observed values", "predicted": "predictions"}
        side = side_names.get(mismatch.amounts, "values on both sides")
        ratio = format_number(mismatch.actual_to_expected, 3)
        ratio_as_amounts = format_number(mismatch.actual_to_expected_as_amounts, 3)
        yield (
            f"The numbers suggest that the {side} are amounts, which the weights then count a second time: A/E is "
            f"{ratio} as given, and {ratio_as_amounts} read that way. If so, divide the {side} by the weights."
        )
    yield from describe_undefined_scores(findings, for_priority=True)


def describe_undefined_scores(findings: Findings, for_priority: bool = False) -> Iterator[str]:
    """Yield why scores are undefined: on the priority metric if `for_priority`, otherwise on the other metrics."""
    priority = findings.options.priority
    for metric, reasons in findings.undefined.items():
        is_priority = priority is not None and metric == priority.label
        if is_priority != for_priority:
            continue
        if len(reasons) == len(findings.models):
            subject = "No model has an"
        else:
            subject = f"{format_model_names(findings, *reasons)} {'has' if len(reasons) == 1 else 'have'} no"
        yield f"{subject} overall score on {metric}. {next(iter(reasons.values()))}"
        wape = findings.mape_substitute if metric == "MAPE" else None
        if wape:
            scores = (
                f"{format_model_names(findings, model)} {format_scores(findings, 'WAPE', wape.scores[model])}"
                for model in wape.order
            )
            yield f"WAPE stands in for it, since it divides by the total observed: {format_list(scores, 6)}."
