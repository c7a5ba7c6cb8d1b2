"""Scores by period and by forecast horizon."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regxl.core.aggregators import GroupAggregator
from regxl.core.bands import build_bands
from regxl.core.cases import Floats, Labels
from regxl.core.groups import compute_unchecked_scores
from regxl.core.metric import Metric
from regxl.core.metrics import BIAS
from regxl.core.scores import Scorer
from regxl.inference.lexicon import is_horizon_heading

MAX_PERIODS = 60


@dataclass(frozen=True)
class ScoreTrend:
    """Each tuple has one value per period, in time order. A score is NaN where it is undefined in its period."""

    metric: str
    periods: tuple[str | float, ...]
    """Above MAX_PERIODS periods, each entry stands for `span` consecutive periods and names the first."""
    span: int
    observed: tuple[float, ...]
    """Weighted means, like `predicted`."""
    predicted: dict[str, tuple[float, ...]]
    scores: dict[str, tuple[float, ...]]
    bias: dict[str, tuple[float, ...]]
    """Positive means over-forecasting."""


def find_horizons(factors: Mapping[str, Labels | Floats]) -> Labels | None:
    """Return the labels of the first factor whose heading names a forecast horizon or lag, or None."""
    for heading, column in factors.items():
        if is_horizon_heading(heading):
            return column if isinstance(column, Labels) else build_bands(column, None, MAX_PERIODS)
    return None


def compute_score_trend(
    scorer: Scorer, metric: Metric, models: Sequence[int], labels: Labels | None
) -> ScoreTrend | None:
    """Return the scores by `labels`, which are periods or horizons; None without two of them.

    Each of `models` must have a score on `metric`."""
    cases = scorer.cases
    if labels is None or len(labels) < 2:
        return None
    span = math.ceil(len(labels) / MAX_PERIODS)
    periods = Labels(labels.codes // span, labels.names[::span])
    by_period = GroupAggregator(periods, cases.weights)

    def score_periods(period_metric: Metric) -> dict[str, tuple[float, ...]]:
        scores = {
            cases.names[model]: compute_unchecked_scores(cases, by_period, period_metric, model) for model in models
        }
        return {name: tuple(np.where(np.isfinite(row), row, np.nan).tolist()) for name, row in scores.items()}

    return ScoreTrend(
        metric.label,
        tuple(periods.names),
        span,
        observed=tuple(by_period.mean(cases.observed).tolist()),
        predicted={cases.names[model]: tuple(by_period.mean(cases.predicted[model]).tolist()) for model in models},
        scores=score_periods(metric),
        bias={} if cases.errors_only else score_periods(BIAS),
    )
