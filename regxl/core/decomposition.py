"""Score = miscalibration − discrimination + uncertainty.

Dimitriadis, Gneiting and Jordan (2021), and Gneiting and Resin (2023) for means and quantiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regxl.core.cases import Floats
from regxl.core.isotonic import Recalibration, fit_recalibration
from regxl.core.metric import Metric
from regxl.core.metrics import ACCURACY, DEVIANCE, MSE, R2, RMSE, WAPE
from regxl.core.scores import Scorer, collect_extra_arguments
from regxl.core.terms import compute_tweedie_deviance
from regxl.core.threads import map_models
from regxl.errors import InputError

# `needs_recalibrating` requires this multiple of the null gain, this share of the score, and this many nonzero cases.
_MIN_NULL_GAIN_MULTIPLE = 3
_MIN_GAIN_SHARE = 0.02
_MIN_NONZERO_CASES = 30


@dataclass(frozen=True)
class Decomposition:
    metric: str
    """MSE stands for RMSE and R2, and WAPE for Accuracy."""
    score: float
    miscalibration: float
    """The in-sample reduction of the score by the best monotone recalibration."""
    discrimination: float
    """The best constant's score minus the recalibrated model's. Recalibration cannot increase it."""
    uncertainty: float
    """The best constant's score."""
    gain_metric: str
    """`metric`, or RMSE for MSE."""
    most_gain: float
    """The upper bound on the gain from recalibration, as a share of the model's score on `gain_metric`."""
    needs_recalibrating: bool
    """Whether the gain is large and significant. False with too few cases, and if `fits_zeros` is true."""
    fits_zeros: bool
    """Whether the recalibrated model would predict 0 for most cases."""


def get_additive_metric(metric: Metric) -> Metric | None:
    """Return the decomposable metric that ranks models as `metric` does, or None. A square root is not additive."""
    metric = {RMSE.name: MSE, R2.name: MSE, ACCURACY.name: WAPE}.get(metric.name, metric)
    return metric if metric.functional and metric.form != "root mean square" else None


class Decomposer:
    """Decomposes scores, and caches each model's result because it requires a sort.

    Raises InputError if `metric` is not decomposable, or if the cases are signed errors."""

    def __init__(self, scorer: Scorer, metric: Metric) -> None:
        additive_metric = get_additive_metric(metric)
        if additive_metric is None:
            raise InputError(
                f"{metric.label} cannot be decomposed: that needs a mean loss that rewards the mean or a quantile. "
                "Use MSE, MAE, WAPE, MASE, Deviance or Pinball."
            )
        scorer.cases.require_observed("A decomposition")
        self.metric = additive_metric
        self._scorer = scorer
        self._cases = scorer.cases
        self._extra_arguments = collect_extra_arguments(additive_metric, self._cases)
        self._decompositions: dict[int, Decomposition] = {}
        # In the fit, a per-case scale acts as an inverse weight.
        self._weights = self._cases.weights
        if additive_metric.needs_scale and np.ndim(self._extra_arguments[0]):
            with np.errstate(all="ignore"):
                self._weights = (1.0 if self._weights is None else self._weights) / self._extra_arguments[0]

    def decompose_models(self, models: Sequence[int]) -> dict[str, Decomposition]:
        """Return the decompositions of those `models` that have a score, by name.

        If none has a score, raise the InputError of the first."""
        scores = self._scorer.get_scores(self.metric)
        scored_models = [model for model in models if not math.isnan(scores[model])] or models[:1]
        new_models = [model for model in scored_models if model not in self._decompositions]
        decompositions = map_models(self.decompose_model, new_models, len(self._cases))
        self._decompositions.update(zip(new_models, decompositions, strict=True))
        return {self._cases.names[model]: self._decompositions[model] for model in scored_models}

    @np.errstate(all="ignore")
    def decompose_model(self, model: int) -> Decomposition:
        score = self._scorer.get_score(self.metric, model)
        fit = self._fit_recalibration(self.metric.select_predictions(self._cases, model))
        fitted = fit.predicted
        # Apart from rounding, the fit is no worse than the model or a constant.
        fitted_score = min(self._compute_score(fitted), score, self._uncertainty)
        tolerance = self._scorer.compute_tie_margin(self.metric, fitted_score)
        miscalibration, discrimination = (
            difference if difference > tolerance else 0.0
            for difference in (score - fitted_score, self._uncertainty - fitted_score)
        )
        is_significant = (
            miscalibration > _MIN_GAIN_SHARE * score
            and miscalibration > _MIN_NULL_GAIN_MULTIPLE * self._estimate_null_gain(fit, model)
        )
        fits_zeros = self.metric.level is not None and int(np.count_nonzero(fitted)) <= len(fitted) / 2
        remaining_share = 1 - miscalibration / score if score else 1.0
        return Decomposition(
            self.metric.label,
            score,
            miscalibration,
            discrimination,
            self._uncertainty,
            gain_metric=(RMSE if self.metric is MSE else self.metric).label,
            most_gain=1 - (math.sqrt(remaining_share) if self.metric is MSE else remaining_share),
            needs_recalibrating=bool(is_significant) and not fits_zeros,
            fits_zeros=fits_zeros,
        )

    @cached_property
    def _uncertainty(self) -> float:
        observed = self._cases.observed
        if self.metric.level is None:
            return self._compute_score(np.full(len(observed), np.average(observed, weights=self._weights)))
        return self._compute_score(self._fit_recalibration(np.zeros(len(observed))).predicted)

    def _fit_recalibration(self, predicted: Floats) -> Recalibration:
        return fit_recalibration(self._cases.observed, predicted, self._weights, self.metric.level)

    def _compute_score(self, fitted: Floats) -> float:
        if self.metric.name == DEVIANCE.name and self.metric.value:
            # A step of cases that are all 0 is fitted with 0, where the deviance is defined only as a limit.
            losses = compute_tweedie_deviance(self._cases.observed, np.where(fitted > 0, fitted, 1), self.metric.value)
            return float(self._scorer.overall.mean(np.where(fitted > 0, losses, 0)))
        return float(self.metric.compute(self._scorer.overall, self._cases.observed, fitted, *self._extra_arguments))

    def _estimate_null_gain(self, fit: Recalibration, model: int) -> float:
        """Return the expected gain of `fit` if `model` were calibrated: about one case's noise per fitted step."""
        cases, metric = self._cases, self.metric
        if np.count_nonzero(cases.observed) < _MIN_NONZERO_CASES:
            return math.inf
        assert metric.term is not None
        if metric.functional == "mean":
            noise = cases.compute_errors(model) ** 2 / cases.predicted[model] ** (metric.value or 0)
        else:
            noise = metric.term(cases.observed, metric.select_predictions(cases, model), *self._extra_arguments)
            if metric.relative_to:
                noise /= metric.relative_to(self._scorer.overall, cases.observed)
        weights = np.ones(len(cases)) if cases.weights is None else cases.weights[fit.order] / cases.weights.max()
        step_gains = np.add.reduceat(noise[fit.order] * weights**2, fit.starts) / np.add.reduceat(weights, fit.starts)
        # A step of zeros gains more deviance than its Pearson residuals suggest.
        return float(step_gains.sum() / weights.sum()) * (2 if metric.name == DEVIANCE.name and metric.value else 1)
