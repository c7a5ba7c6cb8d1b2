"""Sentences for a periodic review: the latest period, the action list and the dislocation."""

import math

from regxl.analysis.findings import Findings
from regxl.analysis.latest_period import LatestPeriod
from regxl.analysis.review_findings import LARGE_CHANGE
from regxl.analysis.top_errors import TopError
from regxl.render.formatting import format_percent, format_ratio, shorten_text
from regxl.render.sentences import format_label, format_model_names, format_scores

_MAX_PERIOD_LENGTH = 20


def get_reported_period(findings: Findings) -> LatestPeriod | None:
    """Return the latest period if it has a score, unless it is one case of a long series, such as its last hour."""
    latest, over_time = findings.latest_period, findings.over_time
    if latest is None or over_time is None or math.isnan(latest.score):
        return None
    return latest if latest.case_count > 1 or over_time.span == 1 else None


def format_period(findings: Findings, period: str | float) -> str:
    return shorten_text(format_label(findings, period), _MAX_PERIOD_LENGTH)


def describe_usual_range(findings: Findings, latest: LatestPeriod) -> str:
    """Return where the latest score is in relation to the usual range, such as `within the usual 15% to 21%`."""
    if math.isnan(latest.usual_lower):
        return "too few periods for a usual range"
    lower, upper = (format_scores(findings, latest.metric, bound) for bound in (latest.usual_lower, latest.usual_upper))
    side = "above" if latest.score > latest.usual_upper else "below"
    return f"{side if latest.is_unusual else 'within'} the usual {lower} to {upper}"


def describe_previous_period(findings: Findings, latest: LatestPeriod) -> str:
    score = "no score"
    if not math.isnan(latest.previous_score):
        score = format_scores(findings, latest.metric, latest.previous_score)
    return f"{score} in {format_period(findings, latest.previous_period)}"


def describe_latest_period(findings: Findings, latest: LatestPeriod) -> str:
    score, period = format_scores(findings, latest.metric, latest.score), format_period(findings, latest.period)
    return (
        f"{format_model_names(findings, latest.model)}'s {latest.metric} was {score} in {period}, after "
        f"{describe_previous_period(findings, latest)}: {describe_usual_range(findings, latest)}."
    )


def describe_persistence(top_error: TopError) -> str:
    """Return whether the bias persists, with the number of periods in which the error has its sign."""
    if not top_error.is_bias_persistent:
        return "no"
    return f"yes, {top_error.same_sign_count} of {top_error.period_count}"


def get_error_basis_label(findings: Findings) -> str:
    """Return the name of the quantity by which the action list is ranked."""
    return "absolute error" if findings.top_errors[0].error_value is None else "error in money"


def format_action_list_title(findings: Findings) -> str:
    share = format_percent(sum(top_error.share for top_error in findings.top_errors))
    subject = format_model_names(findings, findings.reviewed_model)
    basis = get_error_basis_label(findings)
    return f"Action list: the top {len(findings.top_errors)}, with {share} of {subject}'s {basis}"


def describe_large_changes(findings: Findings, challenger: str) -> str:
    lowered, raised = findings.large_changes[challenger]
    return (
        f"{format_model_names(findings, challenger)} moves {format_percent(lowered + raised)} of policies by more than "
        f"{format_percent(LARGE_CHANGE)}: {format_ratio(raised)} up and {format_ratio(lowered)} down."
    )
