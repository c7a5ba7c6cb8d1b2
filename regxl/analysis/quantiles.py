"""Pinball loss and coverage of each model's quantiles, by level."""

from dataclasses import dataclass

from regxl.core.cases import Cases
from regxl.core.metric import Metric
from regxl.core.metrics import PINBALL
from regxl.core.quantiles import (
    COVERAGE,
    WIS,
    count_crossed_cases,
    get_shared_levels,
    list_interval_widths,
    round_level,
)
from regxl.core.scores import Scorer

_MIN_COVERAGE_ERROR = 0.05
_MAX_LISTED_LEVELS = 5
_MAX_LISTED_WIDTHS = 3
_STANDARD_WIDTHS = (0.5, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Interval:
    level: float
    """The nominal coverage."""
    coverage: float
    mean_width: float


@dataclass(frozen=True)
class QuantileScores:
    """One model's quantile scores. Means and shares are weighted."""

    levels: tuple[float, ...]
    pinball: tuple[float, ...]
    at_or_below: tuple[float, ...]
    """For each level, the share of observed values at or below that quantile."""
    intervals: tuple[Interval, ...]
    """The central intervals, narrowest first."""
    crossed: int
    """The number of cases in which some quantile is above the next."""


def find_miscovered_interval(scores: QuantileScores, case_count: int) -> Interval | None:
    """Return the interval whose coverage is furthest from nominal, if the error is material and beyond chance."""

    def get_coverage_error(interval: Interval) -> float:
        return abs(interval.coverage - interval.level)

    worst_interval = max(scores.intervals, key=get_coverage_error, default=None)
    # A share of n cases has a standard error of at most 1 / (2√n).
    if worst_interval and get_coverage_error(worst_interval) >= max(_MIN_COVERAGE_ERROR, case_count**-0.5):
        return worst_interval
    return None


def select_interval_widths(cases: Cases) -> list[float]:
    """Return the nominal coverages to report: of many, the standard ones, or else the widest."""
    widths = sorted({width for quantiles in cases.quantiles for width in list_interval_widths(quantiles)})
    if len(widths) <= _MAX_LISTED_WIDTHS:
        return widths
    return [width for width in widths if width in _STANDARD_WIDTHS] or widths[-_MAX_LISTED_WIDTHS:]


def select_quantile_metrics(cases: Cases) -> list[Metric]:
    """Return the quantile metrics of the score table. Pinball losses are omitted above _MAX_LISTED_LEVELS levels."""
    if not cases.quantiles:
        return []
    metrics = [WIS, *map(COVERAGE.bind_parameter, select_interval_widths(cases))]
    levels = get_shared_levels(cases)
    if len(levels) <= _MAX_LISTED_LEVELS:
        metrics += map(PINBALL.bind_parameter, levels)
    return metrics


def find_quantile_scores(scorer: Scorer) -> dict[str, QuantileScores]:
    """Return the scores of each model that has quantiles, by name."""
    cases = scorer.cases
    return {
        cases.names[model]: _score_quantiles(scorer, model)
        for model, quantiles in enumerate(cases.quantiles)
        if quantiles
    }


def _score_quantiles(scorer: Scorer, model: int) -> QuantileScores:
    observed, quantiles = scorer.cases.observed, scorer.cases.quantiles[model]
    intervals = []
    for width in list_interval_widths(quantiles):
        lower, upper = quantiles[round_level((1 - width) / 2)], quantiles[round_level((1 + width) / 2)]
        coverage = scorer.get_score(COVERAGE.bind_parameter(width), model)
        intervals.append(Interval(width, coverage, mean_width=float(scorer.overall.mean(upper - lower))))
    return QuantileScores(
        levels=tuple(quantiles),
        pinball=tuple(scorer.get_score(PINBALL.bind_parameter(level), model) for level in quantiles),
        at_or_below=tuple(
            float(scorer.overall.mean((observed <= values).astype(float))) for values in quantiles.values()
        ),
        intervals=tuple(intervals),
        crossed=count_crossed_cases(quantiles),
    )
