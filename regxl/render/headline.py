"""The headline: which model to use, whether its lead is significant, and the most severe concern."""

from collections.abc import Sequence

import numpy as np

from regxl.analysis.conflict import Conflict
from regxl.analysis.decision import Decision
from regxl.analysis.findings import Findings
from regxl.analysis.leads import SIGNIFICANCE_LEVEL, Lead, PairedTest, Verdict
from regxl.analysis.metric_selection import MetricSelection, SelectionReason
from regxl.limits import MAX_TEXT_LENGTH
from regxl.render.formatting import format_percent
from regxl.render.sentences import format_model_names, verdicts
from regxl.render.sentences.concerns import list_concerns
from regxl.render.sentences.data_checks import format_invalid_headline
from regxl.render.sentences.decision import describe_decision
from regxl.render.sentences.ranking import describe_model_scores

MAX_HEADLINE_WORDS = 60

_TOO_CLOSE_PHRASE = "is too close to call"
_REASON_CLAUSES = {
    SelectionReason.PRIORITY: ", your priority",
    SelectionReason.MAPE_SUBSTITUTE: " (an observed 0 leaves MAPE undefined)",
    SelectionReason.QUANTILES: ", which scores all the quantiles",
    SelectionReason.EXPOSURE: ", which suits rates with exposure",
    SelectionReason.ZEROS: ", which suits data that is mostly zeros",
    SelectionReason.SCALED: ", which puts all series on one scale",
    SelectionReason.PLAN_REVIEW: ", the share of volume missed",
}


@np.errstate(all="ignore")
def build_headline(findings: Findings) -> str:
    """Return the verdict and the first concern.

    If they exceed MAX_TEXT_LENGTH or MAX_HEADLINE_WORDS, the verdict is abbreviated or the concern is omitted."""
    if invalid_headline := format_invalid_headline(findings):
        return invalid_headline
    if findings.are_all_exact:
        return (
            "Every error is 0, so no metric can rank or fault anything. Check that the ranges are the ones you meant."
        )
    full, brief = _format_verdict(findings, is_verbose=True), _format_verdict(findings, is_verbose=False)
    concern = next((concern.finding for concern in list_concerns(findings)), "")
    for text in (f"{full} {concern}".strip(), f"{brief} {concern}".strip(), full):
        if len(text) <= MAX_TEXT_LENGTH and len(text.split()) <= MAX_HEADLINE_WORDS:
            return text
    return " ".join(brief.split()[:MAX_HEADLINE_WORDS])


def _format_verdict(findings: Findings, is_verbose: bool) -> str:
    selection, conflict = findings.metric_selection, findings.conflict
    if findings.other_scales or findings.amounts_against_rates:
        return "Check the data before you choose a model."
    if len(findings.models) == 1:
        return _describe_single_model(findings, is_verbose)
    if findings.are_all_identical:
        names = format_model_names(findings, *findings.models, max_count=3)
        return f"{names} are identical, so there is nothing to choose."
    prefix = ""
    if findings.fallback_selection:
        prefix = f"{selection.metric.label} cannot choose here: no model beats predicting zero. "
    if findings.decision:
        return prefix + _format_decision(findings, findings.decision)
    if findings.fallback_selection:
        return prefix + _describe_leader(findings, findings.fallback_selection, is_verbose=False)
    if selection.reason is SelectionReason.DEFAULT and conflict and conflict.lenient_metric == "MAE":
        return _describe_conflict(findings, conflict, is_verbose)
    return _describe_leader(findings, selection, is_verbose)


def _describe_single_model(findings: Findings, is_verbose: bool) -> str:
    labels = ["MAE", "RMSE"]
    if findings.deciding_metric.label not in labels:
        labels.insert(0, findings.deciding_metric.label)
    scores = describe_model_scores(findings, findings.leader, *labels)
    text = f"{format_model_names(findings, findings.leader)} has {scores}."
    if is_verbose and findings.gain_over_mean > 0:
        text += f" Its RMSE is {format_percent(findings.gain_over_mean)} below that of predicting the mean."
    return text


def _format_decision(findings: Findings, decision: Decision) -> str:
    lead = findings.get_lead((findings.fallback_selection or findings.metric_selection).metric)
    tests = [test for test in lead.duels if test.rival in (decision.current, decision.challenger)] if lead else []
    return describe_decision(findings, decision, _qualify_scope(tests))


def _describe_conflict(findings: Findings, conflict: Conflict, is_verbose: bool) -> str:
    real_leads = [f"{format_model_names(findings, lead.leader)}'s lead" for lead in findings.leads if lead.is_real]
    certainty = ("Neither lead is proven", f"Only {''.join(real_leads)} is real", "Both leads are real")
    lenient_winner = format_model_names(findings, conflict.lenient_winner)
    strict_winner = format_model_names(findings, conflict.strict_winner)
    choice = f"{lenient_winner} on MAE, or {strict_winner} if large misses cost more"
    if is_verbose:
        choice = (
            f"{lenient_winner} if every unit of error costs the same (MAE), "
            f"or {strict_winner} if large misses cost more (RMSE)"
        )
    return f"The metrics disagree: choose {choice}. {certainty[len(real_leads)]}."


def _describe_leader(findings: Findings, selection: MetricSelection, is_verbose: bool) -> str:
    ranking = findings.get_ranking(selection.metric)
    lead = findings.get_lead(selection.metric)
    label = selection.metric.label
    leader = format_model_names(findings, *ranking.best, max_count=3)
    is_unanimous = selection.reason is SelectionReason.DEFAULT and ranking.best == findings.rankings["MAE"].best
    reason = _REASON_CLAUSES.get(selection.reason, "") if is_verbose else ""
    metrics = "both MAE and RMSE" if is_unanimous else label + reason
    if len(ranking.best) > 1:
        return f"{leader} tie on {metrics}."
    if ranking.runner_up is None:
        return f"Only {leader} has a score on {metrics}."
    if lead is None:
        return f"{leader} is ahead on {metrics}, but {label} has no test of a lead."
    if not lead.is_real:
        return f"{leader} is ahead on {metrics}, but {_describe_unproven_lead(findings, lead, is_verbose)}"
    margin = ""
    if ranking.margin and selection.metric.better == "lower":
        margin = f"{format_percent(ranking.margin)} RMSE " if is_unanimous else f"{format_percent(ranking.margin)} "
    rival = format_model_names(findings, ranking.runner_up)
    if len(lead.duels) > 1 and is_verbose:
        rival += ", the next best,"
    # A model that loses to a constant is not recommended, even if it is the best.
    loses_to_constant = any(win.metric == label for win in findings.constant_wins)
    prefix = f"{leader} is" if loses_to_constant else f"Use {leader}. It is"
    return f"{prefix} best on {metrics}, and its {margin}lead over {rival} is real{_qualify_scope(lead.duels)}."


def _qualify_scope(tests: Sequence[PairedTest]) -> str:
    """Return the clause that limits a conditional test's result, or an empty string."""
    scope = verdicts.format_scope(tests)
    if not scope:
        return ""
    exceptions = [label for effect in tests[0].conditional_on for label in effect.exceptions]
    if exceptions:
        return f" over {scope} together, but does not hold in {verdicts.format_labels(exceptions)}"
    return f" in {scope}, and holds in each"


def _describe_unproven_lead(findings: Findings, lead: Lead, is_verbose: bool) -> str:
    """Return the verdict on the nearest rival that is not beaten, and on the rivals with the same verdict."""
    phrases = {test.rival: _get_unproven_phrase(test) for test in lead.duels if test.verdict is not Verdict.REAL}
    phrase = next(iter(phrases.values()))
    rivals = format_model_names(findings, *(rival for rival in phrases if phrases[rival] == phrase), max_count=2)
    text = f"its lead over {rivals} {phrase}."
    beaten = [test.rival for test in lead.duels if test.rival not in phrases]
    if is_verbose and beaten:
        text += f" It does beat {format_model_names(findings, *beaten, max_count=2)}."
    return text


def _get_unproven_phrase(test: PairedTest) -> str:
    if test.verdict is Verdict.FEW_CASES and not test.adjusted_p_value < SIGNIFICANCE_LEVEL:
        return _TOO_CLOSE_PHRASE
    return verdicts.UNPROVEN_PHRASES.get(test.verdict, _TOO_CLOSE_PHRASE)
