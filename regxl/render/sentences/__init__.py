"""Sentence generators, one module for each topic, and their shared formatting of models, cases and scores."""

from collections.abc import Sequence

from regxl.analysis.findings import Findings
from regxl.cells.values import format_cell
from regxl.render.formatting import (
    capitalize_first_letter,
    format_distinct_pair,
    format_list,
    format_locations,
    format_number,
    format_periods,
    shorten_names,
    shorten_text,
)

_MAX_NUMBERED_CASES = 20
_MAX_MONTHS = 1200
"""More periods than a century of months are assumed not to be monthly, and are too slow to format for one label."""


def format_model_names(findings: Findings, *models: str, max_count: int = 4) -> str:
    return format_list(map(shorten_names(findings.models).__getitem__, models), max_count)


def format_label(findings: Findings, label: str | float) -> str:
    """Return the text of a factor's level or of a case's key, with each monthly period in it written as a month."""
    periods = findings.cases.periods.names if findings.cases.periods else ()
    if len(periods) > _MAX_MONTHS:
        return format_cell(label)
    months = dict(zip(map(format_cell, periods), format_periods(periods), strict=True))
    return ", ".join(months.get(part, part) for part in format_cell(label).split(", "))


def format_case_names(
    findings: Findings, labels: Sequence[object], keys: Sequence[str], starts_sentence: bool = False
) -> str:
    """Return the cases with the row `labels` as a list, by their `keys` if they have any: `P5 (row 7)`.

    A short table that starts below row 2 also gets case numbers: `case 4 (row 10)`. `starts_sentence` capitalizes the
    text, unless it starts with a key."""
    origin, case_count = findings.cases.origin, len(findings.cases)
    if any(keys):
        return format_list(
            f"{shorten_text(format_label(findings, key), 40)} ({format_locations(origin.noun, [label])})"
            for key, label in zip(keys, labels, strict=True)
        )
    text = format_locations(origin.noun, labels)
    first_row = origin.get_label(0)
    if origin.noun == "row" and isinstance(first_row, int) and case_count <= _MAX_NUMBERED_CASES:
        offset = first_row - 1
        is_contiguous = origin.get_label(case_count - 1) == offset + case_count
        if is_contiguous and offset > 1:
            text = f"{format_locations('case', [int(str(label)) - offset for label in labels])} ({text})"
    return capitalize_first_letter(text) if starts_sentence else text


def format_scores(findings: Findings, metric: str, *scores: float) -> str:
    """Return one score, or two as `3 against 4` with enough digits to differ. A ratio is formatted as a percentage."""
    is_percent = metric in findings.rankings and findings.rankings[metric].metric.as_percent
    factor, digits, suffix = (100, 3, "%") if is_percent else (1, 4, "")
    if len(scores) == 2:
        first, second = format_distinct_pair(factor * scores[0], factor * scores[1], digits)
        return f"{first}{suffix} against {second}{suffix}"
    return format_number(factor * scores[0], digits) + suffix
