"""The sentences of page one, chosen to fit its word limit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from regxl.analysis.decision import Action
from regxl.analysis.findings import Findings
from regxl.checks import Severity
from regxl.render.explanation import collect_sentences
from regxl.render.formatting import format_list, format_number, format_percent, shorten_text
from regxl.render.headline import build_headline
from regxl.render.sentences import format_label, format_model_names, inputs, ranking, review
from regxl.render.sentences.changes import summarize_changes
from regxl.render.sentences.concerns import Concern, list_concerns
from regxl.render.sheet.context import SheetContext

MAX_PROSE_WORDS = 200
_MAX_WARNING_WORDS = 60
"""Shared equally by the warnings. The appendix has each in full."""
_MAX_ACTIONS = 4
_ESSENTIAL_ACTION_COUNT = 2
_NAMED_GROUP_COUNT = 3
_MAX_TITLE_PART_LENGTH = 48
_TIME_OF_DAY = re.compile(r"[T ]\d\d:\d\d.*")


@dataclass(frozen=True)
class SummaryProse:
    headline: str
    warnings: list[tuple[str, str]]
    """Each text with its style."""
    changes: list[str]
    actions: list[Concern]
    legend: list[str]
    sample: list[str]


class _WordBudget:
    def __init__(self, spent_texts: Iterable[str]) -> None:
        self._remaining = MAX_PROSE_WORDS - sum(len(text.split()) for text in spent_texts)

    def try_spend(self, *texts: str) -> bool:
        """Deduct the words of `texts` and return True, unless they exceed the remaining words."""
        word_count = sum(len(text.split()) for text in texts)
        if word_count > self._remaining:
            return False
        self._remaining -= word_count
        return True


def format_title(findings: Findings, context: SheetContext) -> str:
    """Return the title with the data's name, the options that restrict or adjust it, and its periods."""
    schema, periods = findings.dataset.column_schema, findings.dataset.period_sequence
    qualifiers = [*context.row_filters]
    if schema.cap is not None:
        qualifiers.append(f"capped at {format_number(schema.cap)}")
    if schema.rebase:
        qualifiers.append("rebased")
    parts = [context.file_name or ", ".join(context.sheet_names), ", ".join(qualifiers)]
    if periods:
        bounds = (_TIME_OF_DAY.sub("", format_label(findings, periods[index])) for index in (0, -1))
        parts.append(" to ".join(dict.fromkeys(bounds)))
    subject = ", ".join(shorten_text(part, _MAX_TITLE_PART_LENGTH) for part in parts if part)
    return f"{context.title}: {subject}" if subject else context.title


def list_warnings(findings: Findings) -> list[tuple[str, str]]:
    """Return the messages that bear on the comparison's validity, each with its style."""
    checks = [(check.message, "note" if check.severity is Severity.INFO else "warning") for check in findings.checks]
    return checks + [(text, "warning") for text in collect_sentences(findings, inputs.describe_input_warnings)]


def select_prose(findings: Findings, headings: Iterable[str], legend: list[str]) -> SummaryProse:
    """Return the sentences that fit in MAX_PROSE_WORDS beside `headings`, taken in order of importance."""
    headline, warnings = build_headline(findings), list_warnings(findings)
    warnings = [(_truncate_words(text, _MAX_WARNING_WORDS // len(warnings)), style) for text, style in warnings]
    budget = _WordBudget([*headings, headline, *(text for text, _ in warnings)])
    candidates = list(islice(_list_actions(findings), _MAX_ACTIONS))

    def select_actions(actions: list[Concern]) -> list[Concern]:
        return [action for action in actions if budget.try_spend(action.action, action.finding)]

    sample = list(filter(budget.try_spend, islice(inputs.describe_cases_used(findings), 1)))
    changes = list(filter(budget.try_spend, summarize_changes(findings)))
    actions = select_actions(candidates[:_ESSENTIAL_ACTION_COUNT])
    legend = list(filter(budget.try_spend, legend))
    actions += select_actions(candidates[_ESSENTIAL_ACTION_COUNT:])
    return SummaryProse(headline, warnings, changes, actions, legend, sample)


def _truncate_words(text: str, max_word_count: int) -> str:
    words, suffix = text.split(), ["…", "(see", "appendix)"]
    return text if len(words) <= max_word_count else " ".join(words[: max_word_count - len(suffix)] + suffix)


def _list_actions(findings: Findings) -> Iterator[Concern]:
    """Yield the first concern, then the actions of a periodic review, then the other concerns."""
    if findings.are_all_exact:
        return iter(())
    concerns = list_concerns(findings)
    return chain(islice(concerns, 1), _list_review_actions(findings), concerns)


def _list_review_actions(findings: Findings) -> Iterator[Concern]:
    decision, latest = findings.decision, review.get_reported_period(findings)
    if decision is None and findings.is_conflict_material and len(findings.leads) > 1:
        yield from (Concern("Decide what a large miss costs", text) for text in ranking.describe_crossover(findings))
    if latest and latest.is_unusual:
        period = review.format_period(findings, latest.period)
        yield Concern(f"Find out what changed in {period}", review.describe_latest_period(findings, latest))
    is_repricing = findings.is_pricing and decision is not None and decision.action is not Action.KEEP
    if decision and is_repricing and any(findings.large_changes[decision.challenger]):
        yield Concern("Plan for large rate changes", review.describe_large_changes(findings, decision.challenger))
    if len(findings.top_errors) > _NAMED_GROUP_COUNT and not findings.is_pricing:
        top_errors = findings.top_errors[:_NAMED_GROUP_COUNT]
        groups = format_list(shorten_text(format_label(findings, top_error.group)) for top_error in top_errors)
        share = format_percent(sum(top_error.share for top_error in top_errors))
        basis = review.get_error_basis_label(findings)
        subject = format_model_names(findings, findings.reviewed_model)
        yield Concern("Work through the action list", f"{groups} alone hold {share} of {subject}'s {basis}.")
