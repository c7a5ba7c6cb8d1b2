"""Scores by group. An undefined score in one group does not affect the others."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regxl.core.aggregators import Aggregator, GroupAggregator, OverallAggregator, Score
from regxl.core.cases import Cases, Floats, Indexes, Mask
from regxl.core.metric import Metric
from regxl.core.scores import (
    Scorer,
    build_domain_error,
    build_non_finite_error,
    build_scale_error,
    collect_extra_arguments,
)
from regxl.core.threads import map_models
from regxl.core.ties import RoundingTolerance, find_winners
from regxl.errors import InputError


@dataclass(frozen=True)
class GroupScores:
    metric: Metric
    scores: Floats
    """One row per model and one column per group; NaN where undefined."""
    score_errors: dict[tuple[int, int], InputError]
    """The error of each (model, group) that has no score."""
    averages: Floats
    """Each model's unweighted mean over the groups in which all models have a score, ignoring models with none."""
    skipped_count: int
    pooled: Floats | None
    """Each model's score on all cases, where that follows from the groups' scores without another pass."""
    _rounding: RoundingTolerance
    _ranking_scores: Floats

    @cached_property
    def winners(self) -> Mask:
        return find_winners(self.metric, self._ranking_scores, self._rounding)


@np.errstate(all="ignore")
def compute_unchecked_scores(cases: Cases, aggregator: Aggregator, metric: Metric, model: int) -> Score:
    """Return the score of `model` without checking the domain rules of `metric`."""
    return metric.compute(
        aggregator, cases.observed, metric.select_predictions(cases, model), *collect_extra_arguments(metric, cases)
    )


def score_groups(scorer: Scorer, metric: Metric) -> GroupScores:
    """Return each model's score in each group. Raise InputError if the cases cannot support `metric` by group."""
    cases = scorer.cases
    assert cases.groups is not None
    by_group = GroupAggregator(cases.groups, cases.weights)
    extra_arguments = collect_extra_arguments(metric, cases)
    if metric.needs_scale and np.ndim(extra_arguments[0]) == 0 and len(cases.groups) > 1:
        raise InputError(
            f"{metric.name} by group needs a scale for each group, and one history gives only one. "
            "Pass mase_scale, or a history with a column of series."
        )

    scores = np.empty((len(cases.names), len(cases.groups)))

    def score_model(model: int) -> dict[int, InputError]:
        """Fill the model's row of `scores`, and return its errors by group."""
        try:
            scores[model] = compute_unchecked_scores(cases, by_group, metric, model)
        except InputError as error:
            return dict.fromkeys(range(scores.shape[1]), error)
        return _find_group_errors(cases, metric, model, scores[model])

    score_errors: dict[tuple[int, int], InputError] = {}
    for model, group_errors in enumerate(map_models(score_model, cases.model_indexes, len(cases))):
        for group, group_error in group_errors.items():
            score_errors[model, group] = group_error
            scores[model, group] = math.nan

    is_undefined = np.isnan(scores)
    has_any_score = ~is_undefined.all(axis=1)
    is_shared = ~is_undefined[has_any_score].any(axis=0) & has_any_score.any()
    averages = scores[:, is_shared].mean(axis=1) if is_shared.any() else np.full(len(scores), math.nan)
    ranking_scores = scores if metric.floor is None else score_groups(scorer, metric.ranking_metric).scores
    rounding = RoundingTolerance(by_group, cases.observed)
    pooled = None if score_errors else _pool_scores(metric, scores, by_group.total_weight)
    return GroupScores(
        metric, scores, score_errors, averages, int((~is_shared).sum()), pooled, rounding, ranking_scores
    )


def _find_group_errors(cases: Cases, metric: Metric, model: int, scores: Floats) -> dict[int, InputError]:
    """Return the error of each group in which `model` has no valid score.

    A violated domain rule takes precedence over an invalid scale, and that over a non-finite value in `scores`."""
    assert cases.groups is not None
    codes = cases.groups.codes
    errors = {
        group: build_non_finite_error(metric, scores[group]) for group in np.flatnonzero(~np.isfinite(scores)).tolist()
    }
    if metric.needs_scale:
        is_valid_scale = np.atleast_1d(cases.scales[metric.name]) > 0
        for group, case in _find_first_cases(codes, ~is_valid_scale).items():
            errors[group] = build_scale_error(metric, cases, case)
    for rule in reversed(metric.rules):
        for group, case in _find_first_cases(
            codes, rule.find_violations(cases.observed, cases.predicted[model])
        ).items():
            errors[group] = build_domain_error(metric, rule, cases, case, model)
    return errors


def _find_first_cases(group_codes: Indexes, case_mask: Mask) -> dict[int, int]:
    """Return by group the index of its first case in `case_mask`."""
    case_indexes = np.flatnonzero(case_mask)
    groups, first_indexes = np.unique(group_codes[case_indexes], return_index=True)
    return dict(zip(groups.tolist(), case_indexes[first_indexes].tolist(), strict=True))


@np.errstate(all="ignore")
def _pool_scores(metric: Metric, scores: Floats, group_weights: Floats) -> Floats | None:
    """Return each model's overall score from its group `scores`, or None if `metric` cannot be pooled that way."""
    if metric.term is None or metric.relative_to or metric.floor is not None:
        return None
    aggregator = OverallAggregator(len(group_weights), group_weights / group_weights.sum())
    if metric.form != "root mean square":
        return np.array([aggregator.mean(row) for row in scores])
    mean_squares = (aggregator.compute_mean_square(np.copy, row) for row in scores)
    return np.array([np.sqrt(mean_square) * unit for mean_square, unit in mean_squares])
