"""Sentences on the segments in which a model fails, and on the source of the gap between two models."""

from collections.abc import Iterator

from regxl.analysis.findings import Findings
from regxl.analysis.segments import PREDICTION_SIZE_FACTOR, Segment, SegmentKind
from regxl.cells.text import format_count
from regxl.render.formatting import (
    format_distinct_pair,
    format_list,
    format_number,
    format_percent,
    format_ratio,
    shorten_text,
)
from regxl.render.sentences import format_label, format_model_names, format_scores

_MAX_DESCRIBED_SEGMENTS = 3


def describe_segment(findings: Findings, segment: Segment) -> str:
    subject, level = shorten_text(segment.factor, 24), format_label(findings, segment.level)
    if segment.factor == PREDICTION_SIZE_FACTOR:
        bounds = [float(bound) for bound in level.split(" to ")]
        subject, level = "the prediction", " to ".join(dict.fromkeys(format_distinct_pair(bounds[0], bounds[-1])))
    condition = f"where {subject} is {shorten_text(level, 24)}"
    return f"{format_segment_finding(findings, segment)} {condition} ({format_segment_figures(findings, segment)})."


def format_segment_finding(findings: Findings, segment: Segment) -> str:
    verbs = {
        SegmentKind.REVERSAL: f"beats {format_model_names(findings, segment.leader)}",
        SegmentKind.LARGER: "has larger errors",
    }
    return f"{format_model_names(findings, segment.model)} {verbs.get(segment.finding, segment.finding.value)}"


def format_segment_figures(findings: Findings, segment: Segment) -> str:
    ratio, ratio_elsewhere = segment.actual_to_expected, segment.actual_to_expected_elsewhere
    if segment.finding is SegmentKind.REVERSAL:
        return f"{segment.metric} {format_scores(findings, segment.metric, segment.score, segment.leader_score)}"
    if segment.finding is SegmentKind.LARGER:
        error_ratio = segment.error_ratio or 0
        if 0 < error_ratio < 1000:
            return f"{format_number(error_ratio, 2)} times the usual size"
        return "far above the usual size"
    if findings.is_pricing and ratio is not None and ratio_elsewhere is not None:
        return f"A/E {format_ratio(ratio, 0)}, against {format_ratio(ratio_elsewhere, 0)} elsewhere"
    if segment.observed is None or segment.predicted is None:
        return f"mean error {format_number(segment.mean_error, 3)}"
    observed, predicted = format_distinct_pair(segment.observed, segment.predicted, 3)
    return f"observed {observed} against {predicted} predicted"


def list_leader_segments(findings: Findings) -> list[Segment]:
    """Return the segments in which the leader has a fault or loses to a rival."""
    return [
        segment
        for segment in findings.segments
        if segment.model == segment.leader or segment.finding is SegmentKind.REVERSAL
    ]


def describe_segments(findings: Findings) -> Iterator[str]:
    """Yield the first segments as one paragraph.

    A formula without factors skips the search by prediction size, which the advice on recalibration covers."""
    if not (findings.adds_suggested_metrics or findings.dataset.factors):
        return
    segments = (list_leader_segments(findings) or findings.segments)[:_MAX_DESCRIBED_SEGMENTS]
    sentences = [describe_segment(findings, segment) for segment in segments]
    if omitted_count := len(findings.segments) - len(segments):
        verb = "stands" if omitted_count == 1 else "stand"
        sentences.append(f"{format_count(omitted_count, 'more segment')} {verb} out (REG_SEGMENTS lists them).")
    if sentences:
        yield " ".join(sentences)


def describe_segment_search(findings: Findings) -> Iterator[str]:
    """Yield the factors that were searched and skipped, so that the absence of findings can be interpreted."""
    searched = [
        "the size of the prediction" if name == PREDICTION_SIZE_FACTOR else shorten_text(name)
        for name in findings.segment_search.searched
    ]
    if searched and findings.segments:
        yield (
            f"Searched: {format_list(searched, 8)}. "
            "The chance that any of these findings is a false alarm is 5% at most."
        )
    elif searched:
        yield f"No value of {format_list(searched, 8)} shows a bias or a different winner beyond chance."
    if skipped := findings.segment_search.skipped:
        factors = (f"{shorten_text(name)} ({reason})" for name, reason in skipped.items())
        yield f"Not searched in full: {format_list(factors)}."


def describe_gap_sources(findings: Findings) -> Iterator[str]:
    for source in findings.gap_sources:
        leader, rival = format_model_names(findings, source.leader), format_model_names(findings, source.rival)
        subset = f"the {format_count(source.cases, 'case')} {source.part}"
        if source.gap_share > 1.005:
            yield f"{leader}'s {source.metric} lead over {rival} arises in {subset}. On the rest, {rival} is better."
        else:
            share = format_percent(min(source.gap_share, 1))
            yield f"{share} of {leader}'s {source.metric} lead over {rival} arises in {subset}."
