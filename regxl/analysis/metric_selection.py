"""Selects the metrics that suit the data, and the metric that decides the comparison."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from regxl.core.cases import Cases, Floats
from regxl.core.metric import Metric
from regxl.core.metric_names import format_metric_name
from regxl.core.metrics import ACCURACY, AE, BIAS, DEVIANCE, GINI, MAPE, MASE, METRICS, RMSE, TRACKING, WAPE
from regxl.core.quantiles import WIS
from regxl.core.scores import Scorer
from regxl.options import AnalysisOptions

PRIORITIES = [format_metric_name(metric) for metric in METRICS if metric.better]
"""The metrics that can decide, as a user types them."""

MAJORITY_SHARE = 0.5
"""With more than this share of the weight on zeros, zero is the median."""

_CLAIM_COST_DEVIANCE = DEVIANCE.bind_parameter(1.5)
_CLAIM_COUNT_DEVIANCE = DEVIANCE.bind_parameter(1)
_PLANNING_METRICS = (WAPE, ACCURACY, BIAS, TRACKING)
_FORECAST_HEADING = re.compile(r"forecast|fcst|demand|sales|consensus|naive", re.IGNORECASE)
_COUNT_TOLERANCE = 0.01
_MAX_SMALLEST_COUNT = 5.5


class SelectionReason(Enum):
    """Why a metric decides."""

    PRIORITY = auto()
    MAPE_SUBSTITUTE = auto()
    QUANTILES = auto()
    EXPOSURE = auto()
    ZEROS = auto()
    SCALED = auto()
    PLAN_REVIEW = auto()
    DEFAULT = auto()


@dataclass(frozen=True)
class MetricSelection:
    metric: Metric
    reason: SelectionReason


def is_pricing(metrics: Iterable[Metric]) -> bool:
    return any(metric.name in (DEVIANCE.name, AE.name, GINI.name) for metric in metrics)


def suggest_metrics(
    cases: Cases, options: AnalysisOptions, is_exposure_weighted: bool, observed_heading: str
) -> list[Metric]:
    """Return the metrics of insurance pricing or of demand planning, if the data or `options` indicate either."""
    if cases.errors_only or not cases.observed.min() >= 0 < cases.observed.max():
        return []
    requested_metrics = [metric for metric in (options.priority, *options.also) if metric]
    if is_exposure_weighted or is_pricing(requested_metrics):
        return [*_select_deviances(cases, requested_metrics, is_exposure_weighted), AE, GINI]
    has_forecast_heading = any(map(_FORECAST_HEADING.search, (observed_heading, *cases.names)))
    has_planning_metric = any(metric in (*_PLANNING_METRICS, MAPE) for metric in requested_metrics)
    if has_forecast_heading or has_planning_metric or cases.periods or cases.scales or options.baseline:
        return list(_PLANNING_METRICS)
    return [WAPE] if cases.groups else []


def _select_deviances(cases: Cases, requested_metrics: list[Metric], is_exposure_weighted: bool) -> list[Metric]:
    """Return the first requested deviance, or else the deviances that suit claim counts or claim costs."""
    for metric in requested_metrics:
        if metric.name == DEVIANCE.name:
            return [metric]
    if is_exposure_weighted and are_counts(cases.observed * cases.weights_or_ones):
        return [_CLAIM_COUNT_DEVIANCE, _CLAIM_COST_DEVIANCE]
    return [_CLAIM_COST_DEVIANCE]


def are_counts(amounts: Floats) -> bool:
    """Return whether `amounts`, the observed rates times their exposure, are small whole numbers and not all 0."""
    are_integers = np.abs(amounts - np.rint(amounts)).max() < _COUNT_TOLERANCE
    return bool(are_integers and amounts.max() > _COUNT_TOLERANCE and amounts[amounts > 0].min() < _MAX_SMALLEST_COUNT)


def find_mape_substitute(scorer: Scorer, requested_metrics: Iterable[Metric | None]) -> Metric | None:
    """Return WAPE if MAPE is requested and an observed 0 leaves it undefined; otherwise None."""
    if MAPE in requested_metrics and not scorer.find_best_models(MAPE) and scorer.find_best_models(WAPE):
        return WAPE
    return None


def iterate_metric_selections(
    scorer: Scorer, priority: Metric | None, exposure_metrics: list[Metric], zero_share: float, is_plan_review: bool
) -> Iterator[MetricSelection]:
    """Yield the metrics that could decide, in order of precedence. One inferred from the data must score every model.

    `is_plan_review` means that the data is a demand plan, and that one of its forecasts is the current model."""
    cases = scorer.cases
    if priority and scorer.find_best_models(priority):
        yield MetricSelection(priority, SelectionReason.PRIORITY)
    if find_mape_substitute(scorer, [priority]):
        yield MetricSelection(WAPE, SelectionReason.MAPE_SUBSTITUTE)
    candidates = []
    if cases.quantiles:
        candidates.append(MetricSelection(WIS, SelectionReason.QUANTILES))
    if exposure_metrics:
        candidates.append(MetricSelection(exposure_metrics[0], SelectionReason.EXPOSURE))
    if zero_share > MAJORITY_SHARE and not cases.errors_only:
        candidates.append(MetricSelection(RMSE, SelectionReason.ZEROS))
    if has_per_case_scale(cases, MASE):
        candidates.append(MetricSelection(MASE, SelectionReason.SCALED))
    if is_plan_review:
        candidates.append(MetricSelection(WAPE, SelectionReason.PLAN_REVIEW))
    yield from (candidate for candidate in candidates if not np.isnan(scorer.get_scores(candidate.metric)).any())
    yield MetricSelection(RMSE, SelectionReason.DEFAULT)


def has_per_case_scale(cases: Cases, metric: Metric) -> bool:
    """Return whether `metric` has a scale for each case, rather than one scale for all cases or none."""
    return np.ndim(cases.scales.get(metric.name, 0)) > 0
