"""Diagnostics that a ranking does not show: bias, heavy tails, constant predictors that win, and weight effects."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from regxl.analysis.conflict import compute_squared_error_shares
from regxl.analysis.metric_ranking import build_metric_ranking
from regxl.core.metric import Metric
from regxl.core.metrics import BIAS, MAE, MAXAE, ME, MEDAE, RMSE, TRACKING
from regxl.core.scores import Scorer
from regxl.errors import InputError

# RMSE is 1.5 times the median error for normal errors, and 2 times for Laplace ones.
_MIN_TAIL_RATIO = 2.5
_MIN_BIAS_SHARE_OF_OBSERVED = 0.05
_MIN_BIAS_SHARE_OF_MAE = 0.5
_MIN_OUTLIER_SHARE = 0.5
_MIN_OUTLIER_RMSE_OVER_MAE = 1.3


@dataclass(frozen=True)
class Bias:
    model: str
    mean_error: float
    """Positive for under-prediction, and 0 where the errors cancel up to rounding."""
    share_of_observed: float | None
    """`mean_error` divided by the mean observed value. None if that is 0, or any observed value is negative."""


def find_biases(scorer: Scorer, mean_observed: float) -> list[Bias]:
    """Return the bias of each model."""
    has_share = scorer.cases.observed.min() >= 0 and mean_observed != 0
    biases = []
    for model, name in enumerate(scorer.cases.names):
        mean_error = scorer.get_score(ME, model)
        if abs(mean_error) <= scorer.compute_tie_margin(MAE, scorer.get_score(MAE, model)):
            mean_error = 0.0
        biases.append(Bias(name, mean_error, mean_error / mean_observed if has_share else None))
    return biases


def is_material_bias(bias: Bias, mae: float) -> bool:
    return (
        abs(bias.share_of_observed or 0) >= _MIN_BIAS_SHARE_OF_OBSERVED
        or abs(bias.mean_error) > _MIN_BIAS_SHARE_OF_MAE * mae
    )


@dataclass(frozen=True)
class Tail:
    """A model whose median error is far below its RMSE."""

    model: str
    median: float
    largest: float
    row: Hashable
    key: str


def find_tails(scorer: Scorer, models: Sequence[int]) -> list[Tail]:
    """Return those of `models` that have heavy-tailed errors, each with its largest error."""
    cases = scorer.cases
    tails = []
    for model in models:
        median = scorer.get_score(MEDAE, model)
        if scorer.get_score(RMSE, model) > _MIN_TAIL_RATIO * median + scorer.error_tolerance:
            case_index = int(np.abs(cases.compute_errors(model)).argmax())
            row, key = cases.origin.get_label(case_index), cases.origin.format_key(case_index)
            tails.append(Tail(cases.names[model], median, scorer.get_score(MAXAE, model), row, key))
    return tails


@dataclass(frozen=True)
class Outlier:
    """One case that accounts for most of the squared error of the only model."""

    row: Hashable
    key: str
    share: float
    rmse_over_mae: float


def find_outlier(scorer: Scorer) -> Outlier | None:
    """Return the outlier, or None if there is none or there are several models."""
    if len(scorer.cases.names) > 1 or scorer.get_score(MAE, 0) <= scorer.error_tolerance:
        return None
    shares = compute_squared_error_shares(scorer, 0)
    case_index = int(shares.argmax())
    share = float(shares[case_index])
    rmse_over_mae = scorer.get_score(RMSE, 0) / scorer.get_score(MAE, 0)
    if share > _MIN_OUTLIER_SHARE and rmse_over_mae > _MIN_OUTLIER_RMSE_OVER_MAE:
        origin = scorer.cases.origin
        return Outlier(origin.get_label(case_index), origin.format_key(case_index), share, rmse_over_mae)
    return None


class ConstantPredictor(StrEnum):
    """A prediction that needs no model. The values are published as `constant_wins[].constant`."""

    ZERO = "zero"
    MEAN = "the mean"


@dataclass(frozen=True)
class ConstantWin:
    """A constant prediction that beats every model on a metric."""

    constant: str
    """Either "zero" or "the mean"."""
    value: float
    metric: str
    score: float
    best_model_score: float


def compute_constant_predictors(scorer: Scorer) -> dict[str, float]:
    """Return the value of each ConstantPredictor; none for signed errors, or if all observed values are equal."""
    observed = scorer.cases.observed
    if scorer.cases.errors_only or (observed[0] == observed[-1] and observed.min() == observed.max()):
        return {}
    return {ConstantPredictor.MEAN: float(scorer.overall.mean(observed)), ConstantPredictor.ZERO: 0.0}


def score_constant(scorer: Scorer, metric: Metric, value: float) -> float:
    """Return the score of predicting `value` (the observed mean, or 0) for every case; NaN if it is undefined."""
    if metric in (ME, BIAS, TRACKING) and value:
        return 0.0  # The mean is unbiased, so any other result would be rounding error.
    try:
        return scorer.score_predictions(metric, np.broadcast_to(value, len(scorer.cases)))
    except InputError:
        return math.nan


def find_constant_wins(scorer: Scorer, metrics: Sequence[Metric]) -> list[ConstantWin]:
    """Return, for each of `metrics`, the better constant predictor if it beats every model."""
    predictors = compute_constant_predictors(scorer)
    wins = []
    for metric in metrics:
        best_model_score = scorer.get_score(metric, scorer.find_best_models(metric)[0])
        candidates = []
        for name, value in predictors.items():
            score = score_constant(scorer, metric, value)
            if scorer.is_better(metric, score, best_model_score):
                candidates.append(ConstantWin(name, value, metric.label, score, best_model_score))
        if candidates:
            wins.append(max(candidates, key=lambda win: abs(win.score - win.best_model_score)))
    return wins


@dataclass(frozen=True)
class WeightEffect:
    """The winners on a metric with and without the weights."""

    metric: str
    weighted: tuple[str, ...]
    unweighted: tuple[str, ...]


def find_weight_effects(weighted: Scorer, unweighted: Scorer, metrics: Sequence[Metric]) -> list[WeightEffect]:
    """Return an entry for each of `metrics` on which the weights change the winners."""
    effects = []
    for metric in metrics:
        weighted_winners = build_metric_ranking(weighted, metric).best
        unweighted_winners = build_metric_ranking(unweighted, metric).best
        if unweighted_winners and weighted_winners != unweighted_winners:
            effects.append(WeightEffect(metric.label, weighted_winners, unweighted_winners))
    return effects
