"""The declaration of a metric: a per-case term, an aggregation, a direction and a domain."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from regxl.core.aggregators import Aggregator, Score
from regxl.core.cases import Cases, Floats
from regxl.errors import ErrorValue, InputError

_REWARDS = {
    "mean": "getting the mean right, and counts a large miss far more than a small one",
    "median": "getting the median right, and counts every unit of error alike",
    "quantile": "getting that quantile right",
    None: "nothing: opposite errors cancel",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    is_valid: Callable[[float], bool]
    example: float
    condition: str = ""
    """`is_valid` as formula text, where the metric's `formula` uses the parameter."""


@dataclass(frozen=True)
class DomainRule:
    """A condition that each case must meet for a metric to be defined."""

    side: Literal["observed", "predicted"]
    is_violated: Callable[[Floats], Any]
    requirement: str
    error: ErrorValue = ErrorValue.NUM

    def find_violations(self, observed: Floats, predicted: Floats) -> NDArray[np.bool_]:
        return self.is_violated(observed if self.side == "observed" else predicted)


@dataclass(frozen=True)
class Metric:
    """A metric requires its texts, a `term` or an `aggregate`, and a `functional` or a `rewards_override`."""

    name: str
    title: str
    definition: str
    term: Callable[..., Floats] | None = None
    """Returns a new array of per-case values. The score is monotone in their weighted mean or mean square."""
    functional: Literal["mean", "median", "quantile"] | None = None
    """The statistic that the optimal prediction equals, or None if it is none of these."""
    form: Literal["mean", "mean square", "root mean square"] = "mean"
    relative_to: Callable[[Aggregator, Floats], Score] | None = None
    """Returns the statistic of the observed values by which the term is divided."""
    aggregate: Callable[..., Score] | None = None
    """Returns the score of a metric that has no `term`."""
    better: Literal["lower", "higher"] | None = "lower"
    """None for a measure of bias, which has no winner. With a term, "higher" means one minus its mean."""
    units: Literal["response", "squared", "none"] = "response"
    needs_observed: bool = False
    needs_scale: bool = False
    counts_actuals_once: bool = False
    """Whether `aggregate` takes `Cases.repeated_actuals` as a further argument."""
    needs_timeline: bool = False
    """Whether `aggregate` takes `Cases.timeline` as a further argument. Such a metric takes no weights."""
    parameter: Parameter | None = None
    value: float | None = None
    domain: Callable[[float], tuple[DomainRule, ...]] | None = None
    undefined_reason: str = ""
    """Why the score can come out as NaN."""
    rewards_override: str = ""
    """The text of `rewards`, if the default for `functional` does not apply."""
    prediction_selector: Callable[[Cases, int, float | None], Any] | None = None
    """Returns the values to score from (cases, model, `value`), if they are not the point predictions."""
    floor: float | None = None
    """The lowest score shown. Models below it are still ranked, by `ranking_metric`."""
    as_percent: bool = False
    """Whether sentences and the sheet show it as a percentage. Formulas always give the fraction."""
    sign_convention: str = ""
    """What a positive score means, displayed with every score."""
    python_name: str = ""
    """Its name in Python, if that is not `name` in lower case."""
    formula: str = field(kw_only=True)
    """The score as a classic spreadsheet formula, which `render/plain_formulas.py` expands.

    It names one case's `observed`, `predicted`, `error` and `weight`, and the parameter. Square brackets run over the
    cases: MEAN, TOTAL and MEDIAN are weighted, COUNT is the unweighted sum, MAXIMUM the largest term, and VALUES the
    array of terms. LAGGED is the mean over the cases of the history, or of the series itself, that have a `previous`
    value. Inside one of these, LEVELS is the mean over the quantiles, each with its `level`."""
    special_formulas: tuple[tuple[float, str], ...] = ()
    """The formula for each value of the parameter at which `formula` does not hold."""

    @property
    def level(self) -> float | None:
        """The quantile level of `functional`, or None if it is not a quantile."""
        return {"median": 0.5, "quantile": self.value}.get(self.functional or "")

    @property
    def rewards(self) -> str:
        """The phrase that follows "it rewards" in reports."""
        return self.rewards_override or _REWARDS[self.functional]

    @cached_property
    def label(self) -> str:
        return self.name if self.value is None else f"{self.name}({self.value:.12g})"

    @cached_property
    def ranking_metric(self) -> Metric:
        """The metric that orders and tests the models: this one, without its floor."""
        return self if self.floor is None else replace(self, name=f"{self.name} before its floor", floor=None)

    @cached_property
    def rules(self) -> tuple[DomainRule, ...]:
        return self.domain(self.value or 0.0) if self.domain else ()

    @property
    def sums_losses(self) -> bool:
        """Whether models are ranked by a weighted sum of per-case losses, as tests, flips and drivers need."""
        return self.term is not None and self.better is not None

    def bind_parameter(self, value: float) -> Metric:
        """Return a copy whose parameter is `value`. Raise InputError with #NUM! if `value` is out of range."""
        assert self.parameter is not None
        if not (math.isfinite(value) and self.parameter.is_valid(value)):
            message = f"{self.parameter.name}={value:g} is invalid for {self.name}. {self.parameter.help}"
            raise InputError(message, ErrorValue.NUM)
        return replace(self, value=float(value))

    def select_predictions(self, cases: Cases, model: int) -> Any:
        """Return the `predicted` argument of the term. Raise InputError if `model` lacks a required quantile."""
        if self.prediction_selector:
            return self.prediction_selector(cases, model, self.value)
        return cases.predicted[model]

    @property
    def needs_quantiles(self) -> bool:
        return self.prediction_selector is not None and self.functional is None

    def get_extra_arguments(self, scale: float | Floats | None) -> tuple[Any, ...]:
        """Return the arguments of the term after `observed` and `predicted`: `scale`, the parameter, or none."""
        if self.needs_scale:
            return (scale,)
        return () if self.value is None else (self.value,)

    def compute(self, aggregator: Aggregator, observed: Floats, predicted: Floats, *extra_arguments: Any) -> Score:
        """Return the score without validation. It is NaN or infinite where it is undefined."""
        if self.aggregate:
            return self.aggregate(aggregator, observed, predicted, *extra_arguments)
        assert self.term is not None
        divisor = self.relative_to(aggregator, observed) if self.relative_to else None
        if self.form == "mean":
            score = aggregator.sum_terms(self.term, observed, predicted, *extra_arguments) / aggregator.total_weight
            if divisor is not None:
                score = score / divisor
        else:
            mean_square, unit = aggregator.compute_mean_square(self.term, observed, predicted, *extra_arguments)
            if divisor is not None:
                unit = unit / divisor
            score = np.sqrt(mean_square) * unit if self.form == "root mean square" else mean_square * unit * unit
            if self.units == "squared":
                # A square that underflows to 0 would be reported as a perfect fit.
                score = np.where((score == 0) & (mean_square > 0), np.nan, score)[()]
        if self.better == "higher":
            score = 1 - score
        # Adding score − score turns an infinite score into NaN instead of the floor.
        return score if self.floor is None else np.maximum(score, self.floor) + (score - score)
