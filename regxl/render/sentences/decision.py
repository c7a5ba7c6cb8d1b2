"""Sentences on whether to replace the current model."""

import math

from regxl.analysis.decision import Action, Decision
from regxl.analysis.findings import Findings
from regxl.analysis.leads import Verdict
from regxl.render.formatting import format_list, format_percent
from regxl.render.sentences import format_model_names, format_scores
from regxl.render.sentences.verdicts import UNPROVEN_PHRASES


def get_advised_model(findings: Findings) -> str:
    """Return the model that will be in use if the headline is followed."""
    decision = findings.decision
    return decision.challenger if decision and decision.action is Action.REPLACE else findings.reviewed_model


def describe_decision(findings: Findings, decision: Decision, scope: str) -> str:
    """Return whether to replace the current model, the challenger's gap, and whether the gap is significant.

    `scope` is the clause that limits a conditional test's result, or empty."""
    current = format_model_names(findings, decision.current)
    challenger = format_model_names(findings, decision.challenger)
    if not decision.gain:
        return f"Keep {current}. {challenger} only ties with it on {decision.metric}."
    certainty = f"and the gap is real{scope}"
    if decision.verdict is not Verdict.REAL:
        certainty = f"but the gap {UNPROVEN_PHRASES.get(decision.verdict, 'could be chance')}"
    result = f"{_describe_difference(findings, decision)}, {certainty}{_format_interval(decision)}."
    if decision.action is Action.KEEP:
        return f"Keep {current}. The best alternative, {challenger}, {result}"
    if decision.action is Action.UNPROVEN:
        return f"Keep {current} for now. {challenger} {result}"
    tradeoff = f" {current} stays ahead on {format_list(decision.current_wins_on)}." if decision.current_wins_on else ""
    return f"Replace {current} with {challenger}. It {result}{tradeoff}"


def _describe_difference(findings: Findings, decision: Decision) -> str:
    """Return the challenger's gap. Its share is of the loss, which for Accuracy and R2 is not the score."""
    scores = format_scores(findings, decision.metric, decision.challenger_score, decision.current_score)
    quality, quantity = ("better", "less") if decision.gain > 0 else ("worse", "more")
    comparison, share = f"{quality} on {decision.metric} ({scores})", abs(decision.gain_share)
    if math.isnan(share):
        return f"is {comparison}"
    if (findings.fallback_selection or findings.metric_selection).metric.better == "lower":
        return f"is {format_percent(share)} {comparison}"
    return f"is {comparison}, with {format_percent(share)} {quantity} error"


def _format_interval(decision: Decision) -> str:
    """Return the interval of the gap in the direction that the sentence gives it, or "" without one."""
    sign = math.copysign(1, decision.gain)
    lower, upper = sorted(sign * bound for bound in decision.gain_share_interval)
    if not (math.isfinite(lower) and math.isfinite(upper)):
        return ""
    return f" (95% interval {lower:.1%} to {upper:.1%})".replace("-", "−")
