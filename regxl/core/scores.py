"""Validated scores, and the best models by score."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np

from regxl.core.aggregators import OverallAggregator
from regxl.core.cases import Cases, Floats, Timeline
from regxl.core.metric import DomainRule, Metric
from regxl.core.threads import map_models
from regxl.core.ties import RoundingTolerance, find_winners
from regxl.errors import ErrorValue, InputError


class Scorer:
    """Computes and caches the scores of the models on `cases`."""

    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self.overall = OverallAggregator(len(cases), cases.weights)
        self._best_models: dict[str, tuple[int, ...]] = {}
        self._scores: dict[tuple[str, int], float | InputError] = {}

    def get_score_or_error(self, metric: Metric, model: int) -> float | InputError:
        key = (metric.label, model)
        if key not in self._scores:
            try:
                self._scores[key] = self.score_predictions(metric, metric.select_predictions(self.cases, model), model)
            except InputError as error:
                self._scores[key] = error
        return self._scores[key]

    def get_score(self, metric: Metric, model: int) -> float:
        """Return the score of `model`. Raise InputError if it is undefined."""
        score = self.get_score_or_error(metric, model)
        if isinstance(score, InputError):
            raise score
        return score

    def get_scores(self, metric: Metric) -> Floats:
        """Return the score of each model, or NaN where it is undefined."""
        new_models = [model for model in self.cases.model_indexes if (metric.label, model) not in self._scores]
        map_models(partial(self.get_score_or_error, metric), new_models, len(self.cases))
        scores = (self.get_score_or_error(metric, model) for model in self.cases.model_indexes)
        return np.array([math.nan if isinstance(score, InputError) else score for score in scores])

    @np.errstate(all="ignore")
    def score_predictions(self, metric: Metric, predicted: Floats, model: int = 0) -> float:
        """Return the score of `predicted`. If it is undefined, raise InputError with the addresses of `model`."""
        cases = self.cases
        extra_arguments = collect_extra_arguments(metric, cases)
        if metric.needs_quantiles and isinstance(predicted, np.ndarray):
            raise InputError(f"{metric.label} needs quantiles, not one prediction a case.", ErrorValue.NA)
        for rule in metric.rules:
            violations = rule.find_violations(cases.observed, predicted)
            if violations.any():
                raise build_domain_error(metric, rule, cases, int(violations.argmax()), model)
        if metric.needs_scale and not np.all(extra_arguments[0] > 0):
            raise build_scale_error(metric, cases, int(np.argmin(extra_arguments[0] > 0)))
        score = float(metric.compute(self.overall, cases.observed, predicted, *extra_arguments))
        if not math.isfinite(score):
            raise build_non_finite_error(metric, score)
        # Adding 0.0 converts −0.0 to 0.0.
        return score + 0.0

    def find_best_models(self, metric: Metric) -> tuple[int, ...]:
        """Return the indexes of the models that tie for the best score. A measure of bias has none."""
        if metric.label not in self._best_models:
            self._best_models[metric.label] = self.find_best_scores(metric, self.get_scores(metric.ranking_metric))
        return self._best_models[metric.label]

    def find_best_scores(self, metric: Metric, scores: Floats) -> tuple[int, ...]:
        """Return the indexes of the `scores` that tie for the best."""
        return tuple(np.flatnonzero(find_winners(metric, scores, self._rounding)).tolist())

    def find_leader(self, metric: Metric, a: int, b: int) -> int | None:
        """Return the better of models `a` and `b`, or None if they tie."""
        best_indexes = self.find_best_scores(metric, np.array([self.get_score(metric, a), self.get_score(metric, b)]))
        return (a, b)[best_indexes[0]] if len(best_indexes) == 1 else None

    def is_better(self, metric: Metric, score: float, other_score: float) -> bool:
        return self.find_best_scores(metric, np.array([score, other_score])) == (0,)

    @np.errstate(all="ignore")
    def compute_tie_margin(self, metric: Metric, score: float) -> float:
        """Return the largest difference from `score` that counts as a tie."""
        return float(self._rounding.compute_tolerance(metric, score))

    @property
    def error_tolerance(self) -> float:
        """The largest error that rounding of the inputs can explain."""
        return float(self._rounding.error_tolerance)

    @cached_property
    def _rounding(self) -> RoundingTolerance:
        return RoundingTolerance(self.overall, self.cases.observed)


def collect_extra_arguments(metric: Metric, cases: Cases) -> tuple[Any, ...]:
    """Return the parameter, scale, timeline or repeated actuals of `metric`. Raise InputError if `cases` lack it."""
    if metric.needs_observed:
        cases.require_observed(metric.name)
    if metric.needs_scale and metric.name not in cases.scales:
        raise InputError(f"{metric.name} needs a history to scale by: use REG_{metric.name}(obs, pred, history).")
    if metric.counts_actuals_once:
        return (cases.repeated_actuals,)
    if metric.needs_timeline:
        return (_require_timeline(metric, cases),)
    return metric.get_extra_arguments(cases.scales.get(metric.name))


def _require_timeline(metric: Metric, cases: Cases) -> Timeline:
    if cases.weights is not None:
        raise InputError(f"{metric.name} is not defined for weighted cases. Omit the weights.")
    try:
        return cases.timeline
    except InputError as error:
        raise InputError(f"{metric.name} needs one series in time order, and {error}") from None


def build_domain_error(metric: Metric, rule: DomainRule, cases: Cases, case: int, model: int) -> InputError:
    if rule.side == "observed":
        value = cases.observed[case]
        address = cases.origin.get_address(case, None)
    else:
        value = cases.predicted[model][case]
        address = cases.origin.get_address(case, model)
    return InputError(f"{metric.label} needs {rule.requirement}, and {address} is {value:g}.", rule.error)


def build_scale_error(metric: Metric, cases: Cases, case: int) -> InputError:
    location = f"{cases.origin.noun} {cases.origin.get_label(case)}"
    return InputError(
        f"{metric.name} needs a scale above 0, and the scale at {location} is 0, negative or missing.", ErrorValue.DIV0
    )


def build_non_finite_error(metric: Metric, score: float) -> InputError:
    if metric.undefined_reason and math.isnan(score):
        return InputError(f"{metric.name} is undefined: {metric.undefined_reason}.", ErrorValue.DIV0)
    problem = "too large or too small" if math.isnan(score) else "too large"
    return InputError(f"{metric.label} is {problem} to hold in a number.", ErrorValue.NUM)
