"""Forecast value added: each model's gain over the baseline, and over the previous step of a forecasting process."""

from dataclasses import dataclass
from itertools import pairwise

from regxl.analysis.metric_ranking import rank_models
from regxl.core.metric import Metric
from regxl.core.metrics import BIAS
from regxl.core.scores import Scorer
from regxl.errors import InputError


@dataclass(frozen=True)
class ValueAdded:
    model: str
    metric: str
    gain: float
    """How much better than the baseline, in the metric's units; negative where the model is worse."""
    share: float | None
    """`gain` as a share of the baseline's score, where that is a loss above 0."""


@dataclass(frozen=True)
class ForecastStep:
    """One forecast against the one before it, in the order of the columns and with the baseline first."""

    model: str
    previous: str
    metric: str
    score: float
    previous_score: float
    gain: float
    """In the metric's units: negative where the step makes things worse, and 0 for a tie."""
    share: float | None
    """`gain` as a share of `previous_score`, where that is a loss above 0."""
    bias: float | None
    """Positive means over-forecasting."""


def find_value_added(scorer: Scorer, metric: Metric, baseline: int) -> list[ValueAdded]:
    """Return the gain over `baseline` of each other model that has a score; nothing if `baseline` has none."""
    scored_models = sorted(rank_models(scorer, metric))
    if baseline not in scored_models:
        return []
    return [
        ValueAdded(scorer.cases.names[model], metric.label, *_compute_gain(scorer, metric, model, baseline))
        for model in scored_models
        if model != baseline
    ]


def find_forecast_steps(scorer: Scorer, metric: Metric, baseline: int) -> list[ForecastStep]:
    """Return a step for each consecutive pair of scored models, in column order with `baseline` first."""
    scored_models = sorted(rank_models(scorer, metric), key=lambda model: (model != baseline, model))
    steps = []
    for previous_model, model in pairwise(scored_models):
        gain, share = _compute_gain(scorer, metric.ranking_metric, model, previous_model)
        bias = scorer.get_score_or_error(BIAS, model)
        steps.append(
            ForecastStep(
                model=scorer.cases.names[model],
                previous=scorer.cases.names[previous_model],
                metric=metric.label,
                score=scorer.get_score(metric, model),
                previous_score=scorer.get_score(metric, previous_model),
                gain=gain,
                share=share,
                bias=None if isinstance(bias, InputError) else bias,
            )
        )
    return steps


def _compute_gain(scorer: Scorer, metric: Metric, model: int, reference_model: int) -> tuple[float, float | None]:
    """Return the gain of `model` over `reference_model` (0 for a tie), and that as a share of the latter's loss."""
    reference_score = scorer.get_score(metric, reference_model)
    difference = abs(reference_score - scorer.get_score(metric, model))
    leader = scorer.find_leader(metric, model, reference_model)
    if leader is None:
        gain = 0.0
    elif leader == model:
        gain = difference
    else:
        gain = -difference
    is_positive_loss = metric.better == "lower" and reference_score > 0
    return gain, gain / reference_score if is_positive_loss else None
