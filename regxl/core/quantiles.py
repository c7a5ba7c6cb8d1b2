"""Scores of quantiles and intervals: the weighted interval score, coverage, and crossings."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from regxl.core.aggregators import compute_mean_magnitude
from regxl.core.cases import Cases, Floats
from regxl.core.metric import Metric, Parameter
from regxl.errors import ErrorValue, InputError

Quantiles = Mapping[float, Floats]
"""The predicted values by ascending level."""


def round_level(value: float) -> float:
    """Return `value` rounded to 10 decimals, so that (1 − 0.8) / 2 equals the level 0.1."""
    return round(value, 10)


def get_shared_levels(cases: Cases) -> list[float]:
    """Return the levels common to all models that have quantiles. Means over different levels are not comparable."""
    level_sets = [set(quantiles) for quantiles in cases.quantiles if quantiles]
    return sorted(set.intersection(*level_sets)) if level_sets else []


def list_interval_widths(quantiles: Quantiles) -> list[float]:
    """Return the nominal coverage of each central interval of `quantiles`, in ascending order."""
    return sorted(
        round_level(1 - 2 * level) for level in quantiles if level < 0.5 and round_level(1 - level) in quantiles
    )


def count_crossed_cases(quantiles: Quantiles) -> int:
    """Return the number of cases in which a quantile exceeds that of the next level."""
    return int(np.count_nonzero(sum(lower > upper for lower, upper in pairwise(quantiles.values()))))


def get_quantile_or_point(cases: Cases, model: int, level: float | None) -> Floats:
    """Return the `level` quantile of `model`, or its point prediction if it has no quantiles or lacks the median.

    Raise InputError with #N/A if `model` has quantiles but lacks any other `level`."""
    quantiles = cases.get_quantiles(model)
    level = round_level(level or 0)
    if quantiles and level not in quantiles and level != 0.5:
        message = f"{cases.names[model]} has quantiles, but not the {level:g} quantile. Choose one of its levels."
        raise InputError(message, ErrorValue.NA)
    return quantiles.get(level, cases.predicted[model])


def _select_shared_quantiles(metric_name: str, cases: Cases, model: int, _: float | None) -> Quantiles:
    quantiles = cases.get_quantiles(model)
    if not quantiles:
        message = f"{metric_name} needs quantiles, such as q10 and q90, and {cases.names[model]} has none."
        raise InputError(message, ErrorValue.NA)
    levels = get_shared_levels(cases)
    if not levels:
        message = f"{metric_name} needs the same quantile levels for each model, and these share none."
        raise InputError(message, ErrorValue.NA)
    return {level: quantiles[level] for level in levels}


def _select_bounds(cases: Cases, model: int, width: float | None) -> tuple[Floats, Floats]:
    assert width is not None
    quantiles = cases.get_quantiles(model)
    lower, upper = round_level((1 - width) / 2), round_level((1 + width) / 2)
    if lower not in quantiles or upper not in quantiles:
        requirement = f"Coverage({width:g}) needs the quantiles {lower:g} and {upper:g}"
        raise InputError(f"{requirement}, and {cases.names[model]} does not have both.", ErrorValue.NA)
    return quantiles[lower], quantiles[upper]


def _compute_interval_score(observed: Floats, quantiles: Quantiles) -> Floats:
    """Return for each case twice the mean pinball loss over `quantiles`."""
    losses = np.zeros(len(observed))
    for level, values in quantiles.items():
        # Pinball loss is level × error − min(error, 0).
        errors = observed - values
        losses -= np.minimum(errors, 0)
        losses += np.multiply(errors, level, out=errors)
    losses *= 2 / len(quantiles)
    return losses


def _compute_coverage_indicator(observed: Floats, bounds: tuple[Floats, Floats], *_: float) -> Floats:
    return ((bounds[0] <= observed) & (observed <= bounds[1])).astype(np.float64)


WIS = Metric(
    "WIS",
    "Weighted interval score",
    "Twice the mean pinball loss over the levels. Crossed quantiles are scored as given.",
    _compute_interval_score,
    rewards_override="intervals that are narrow and still hold the observed values",
    needs_observed=True,
    prediction_selector=partial(_select_shared_quantiles, "WIS"),
    formula="2*MEAN[LEVELS[error*(level-(error<0))]]",
)
WQL = Metric(
    "WQL",
    "Weighted quantile loss",
    "WIS over the weighted mean of |observed|.",
    _compute_interval_score,
    relative_to=compute_mean_magnitude,
    rewards_override=WIS.rewards_override,
    units="none",
    needs_observed=True,
    undefined_reason="every observed value is 0",
    prediction_selector=partial(_select_shared_quantiles, "WQL"),
    formula="2*TOTAL[LEVELS[error*(level-(error<0))]]/TOTAL[ABS(observed)]",
)
COVERAGE = Metric(
    "Coverage",
    "Interval coverage",
    "The weighted share of observed values inside the bounds, ends included. It has a target, not a winner.",
    _compute_coverage_indicator,
    better=None,
    rewards_override="nothing: a wide enough interval covers every case",
    as_percent=True,
    units="none",
    needs_observed=True,
    parameter=Parameter("level", "The level is between 0 and 1, such as 0.8.", lambda value: 0 < value < 1, 0.8),
    prediction_selector=_select_bounds,
    formula="IF(2*COUNT[1*(lower>upper)]>COUNT[1],#NUM!,MEAN[(lower<=observed)*(observed<=upper)])",
)
