"""Sentences on what changed since an earlier comparison sheet."""

from collections.abc import Iterator

from regxl.analysis.changes import ActionListStatus, SettingChange, SincePrevious
from regxl.analysis.findings import Findings
from regxl.analysis.snapshot import SET_TO_UNKNOWN
from regxl.cells.text import format_count
from regxl.options import OPTIONS
from regxl.render.formatting import capitalize_first_letter, format_list, format_periods, shorten_text
from regxl.render.sentences import format_model_names, format_scores

_MAX_SOURCE_LENGTH = 60
_MAX_VALUE_LENGTH = 40
_MAX_LISTED_COUNT = 3


def summarize_changes(findings: Findings) -> list[str]:
    """Return at most three sentences: on the cases and models, the scores, and the action list."""
    changes = findings.since_previous
    if changes is None:
        return []
    sentences = [
        _describe_cases(findings, changes),
        _describe_scores(findings, changes),
        _describe_action_list(changes),
    ]
    return list(filter(None, sentences))


def format_latest_period(findings: Findings) -> str:
    """Return the display text of the latest period, or "" if there are no periods."""
    return "".join(format_periods(findings.snapshot.last_periods)[-1:])


def _describe_cases(findings: Findings, changes: SincePrevious) -> str:
    cases = format_count(changes.case_count, "case")
    if changes.previous_case_count == changes.case_count:
        cases = f"still {cases}"
    elif changes.previous_case_count is not None:
        direction = "up" if changes.case_count > changes.previous_case_count else "down"
        cases += f", {direction} from {changes.previous_case_count:,}"
    if changes.period is not None and changes.previous_period not in (None, changes.period):
        previous_period, *_, period = format_periods([changes.previous_period, *findings.snapshot.last_periods])
        cases += f", to {period} instead of {previous_period}"
    clauses = [cases, *_describe_models(findings, changes)]
    return f'Since "{shorten_text(changes.source, _MAX_SOURCE_LENGTH)}": {"; ".join(clauses)}.'


def _describe_models(findings: Findings, changes: SincePrevious) -> Iterator[str]:
    if changes.new_models:
        verb = "is new and has" if len(changes.new_models) == 1 else "are new and have"
        names = format_model_names(findings, *changes.new_models, max_count=_MAX_LISTED_COUNT)
        yield f"{names} {verb} no earlier score"
    if changes.removed_models:
        verb = "is" if len(changes.removed_models) == 1 else "are"
        yield f"{_format_labels(changes.removed_models)} {verb} no longer scored"


def _describe_scores(findings: Findings, changes: SincePrevious) -> str:
    if changes.changed_settings:
        settings = format_list(map(_describe_setting, changes.changed_settings), _MAX_LISTED_COUNT)
        return f"The scores cannot be compared, because {settings}."
    if not changes.previous_leaders:
        return f"The scores cannot be compared, because that sheet has no {changes.metric}."
    leaders = format_model_names(findings, *changes.leaders)
    verb = "leads" if len(changes.leaders) == 1 else "lead"
    clauses = list(_describe_score_change(findings, changes))
    if set(changes.leaders) != set(changes.previous_leaders):
        previous_leaders = _format_labels(changes.previous_leaders)
        clauses.append(f"{leaders} now {verb} on {changes.metric} instead of {previous_leaders}")
    elif len(findings.models) > 1:
        clauses.append(f"{leaders} still {verb}")
    return f"{'; '.join(clauses)}."


def _describe_score_change(findings: Findings, changes: SincePrevious) -> Iterator[str]:
    change = changes.scores[findings.reviewed_model]
    subject = f"{format_model_names(findings, findings.reviewed_model)}'s {changes.metric}"
    if (
        change.previous_score is None
        or findings.reviewed_model not in findings.get_ranking(findings.deciding_metric).order
    ):
        return
    tie_margin = findings.scorer.compute_tie_margin(findings.deciding_metric, change.score)
    if abs(change.score - change.previous_score) <= tie_margin:
        yield f"{subject} is unchanged at {format_scores(findings, changes.metric, change.score)}"
    else:
        yield f"{subject} is {format_scores(findings, changes.metric, change.score, change.previous_score)} before"


def _describe_setting(change: SettingChange) -> str:
    previous_value, value = map(_format_setting, (change.previous_value, change.value))
    return f"{capitalize_first_letter(OPTIONS[change.option].label)} was {previous_value} and is now {value}"


def _format_setting(value: str) -> str:
    return {"": "not set", SET_TO_UNKNOWN: "set"}.get(value) or f'"{shorten_text(value, _MAX_VALUE_LENGTH)}"'


def _describe_action_list(changes: SincePrevious) -> str:
    if changes.action_list is ActionListStatus.ABSENT or changes.changed_settings:
        return ""
    if changes.action_list is ActionListStatus.NOT_RECORDED:
        return "That sheet has no action list to compare with."
    if changes.action_list is ActionListStatus.DIFFERENT:
        return "The action lists cannot be compared, because their models, series or unit values differ."
    clauses = [
        f"{verb} {_format_labels(groups)}"
        for verb, groups in (("gains", changes.entered), ("loses", changes.left))
        if groups
    ]
    return f"The action list {', and '.join(clauses) or 'has the same entries'}."


def _format_labels(labels: tuple[str, ...]) -> str:
    return format_list(map(shorten_text, labels), _MAX_LISTED_COUNT)
