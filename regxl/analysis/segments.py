"""Searches the factors for segments in which a model is biased, has larger errors, or beats the leader."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regxl.analysis.metric_ranking import rank_models
from regxl.core.aggregators import OverallAggregator
from regxl.core.cases import Cases, Floats, Labels
from regxl.core.groups import compute_unchecked_scores
from regxl.core.losses import Losses
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.core.segments import (
    MAX_SEARCHED_LEVELS,
    MIN_SEGMENT_CASES,
    Factor,
    SegmentFinder,
    SegmentKind,
    SignificantSegment,
    is_derived_from_outcome,
)

__all__ = ["PREDICTION_SIZE_FACTOR", "Segment", "SegmentKind", "SegmentSearch", "find_segments"]

PREDICTION_SIZE_FACTOR = "Size of prediction"


@dataclass(frozen=True)
class Segment:
    factor: str
    """A heading, or `PREDICTION_SIZE_FACTOR`."""
    level: str | float
    finding: SegmentKind
    model: str
    """For a reversed ranking, the model that beats the leader in this segment."""
    cases: int
    weight_share: float
    observed: float | None
    """The weighted mean; None, like `predicted`, for signed errors."""
    predicted: float | None
    mean_error: float
    actual_to_expected: float | None
    """None unless both means are 0 or more and the predicted one is above 0."""
    actual_to_expected_elsewhere: float | None
    error_ratio: float | None
    """For larger errors: their mean size over that of the other cases with similar predictions."""
    metric: str
    score: float
    leader: str
    """The leader on `metric` over all cases."""
    leader_score: float
    """The leader's score in this segment."""
    p_value: float
    """Adjusted for the whole search."""


@dataclass(frozen=True)
class SegmentSearch:
    metric: str
    segments: tuple[Segment, ...]
    """The leader's segments first, and the most significant first among those."""
    searched: tuple[str, ...]
    skipped: Mapping[str, str]
    """By heading, why a factor was not searched, or not all of it."""


def find_segments(
    scorer: Scorer, metric: Metric, columns: Mapping[str, Labels | Floats], independent: bool = False
) -> SegmentSearch:
    """Return the significant segments of `columns` and of the prediction size.

    `independent` is the option of that name. Raise InputError if `metric` scores no model."""
    cases = scorer.cases
    losses = Losses(scorer, metric)
    models = rank_models(scorer, metric)
    if not models:
        scorer.get_score(metric, 0)  # Raises the InputError that explains why the score is undefined.
    factors, skip_reasons = _select_searchable_factors(cases, columns, models)
    significant_segments = SegmentFinder(losses, models, factors, independent).find_segments()
    segments = tuple(_summarize_segment(segment, scorer, metric, models[0]) for segment in significant_segments)
    searched_headings = tuple(factors) if cases.errors_only else (*factors, PREDICTION_SIZE_FACTOR)
    return SegmentSearch(metric.label, segments, searched_headings, skip_reasons)


def _select_searchable_factors(
    cases: Cases, columns: Mapping[str, Labels | Floats], models: list[int]
) -> tuple[dict[str, Factor], dict[str, str]]:
    """Return the factors to search, and `SegmentSearch.skipped`. Both are keyed by heading."""
    factors = {}
    skip_reasons = {}
    for heading, column in columns.items():
        if is_derived_from_outcome(column, cases, models):
            skip_reasons[heading] = "it follows from the observed values or the errors"
            continue
        factor = Factor.from_column(column, cases.weights)
        level_count = len(factor.labels)
        if level_count < 2:
            skip_reasons[heading] = "it has one level"
        elif not len(factor.searched_levels):
            skip_reasons[heading] = f"no level has {MIN_SEGMENT_CASES} cases both in it and outside it"
        else:
            factors[heading] = factor
            if len(factor.searched_levels) == MAX_SEARCHED_LEVELS < level_count:
                skip_reasons[heading] = (
                    f"only the largest {MAX_SEARCHED_LEVELS} of its {level_count:,} levels were searched"
                )
    return factors, skip_reasons


def _summarize_segment(segment: SignificantSegment, scorer: Scorer, metric: Metric, leader: int) -> Segment:
    cases = scorer.cases
    # Zero weights outside the mask reduce each mean to a dot product, which is faster than summing by label.
    weights = cases.weights_or_ones
    inside, outside = (
        OverallAggregator(int(np.count_nonzero(mask)), np.multiply(weights, mask))
        for mask in (segment.case_mask, ~segment.case_mask)
    )
    predicted = cases.predicted[segment.model]
    mean_observed = float(inside.mean(cases.observed))
    mean_predicted = float(inside.mean(predicted))

    def compute_ratio(actual: float, expected: float) -> float | None:
        return actual / expected if actual >= 0 and expected > 0 and not cases.errors_only else None

    return Segment(
        PREDICTION_SIZE_FACTOR if segment.factor is None else segment.factor,
        segment.level,
        segment.kind,
        cases.names[segment.model],
        cases=inside.count,
        weight_share=inside.total_weight / (inside.total_weight + outside.total_weight),
        observed=None if cases.errors_only else mean_observed,
        predicted=None if cases.errors_only else mean_predicted,
        mean_error=mean_observed - mean_predicted,
        actual_to_expected=compute_ratio(mean_observed, mean_predicted),
        actual_to_expected_elsewhere=compute_ratio(float(outside.mean(cases.observed)), float(outside.mean(predicted))),
        error_ratio=segment.error_ratio,
        metric=metric.label,
        score=float(compute_unchecked_scores(cases, inside, metric, segment.model)),
        leader=cases.names[leader],
        leader_score=float(compute_unchecked_scores(cases, inside, metric, leader)),
        p_value=segment.p_value,
    )
