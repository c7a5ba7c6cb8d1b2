"""Scores of one model's quantiles or bounds."""

import numpy as np

from regxl.api.cases import validate_cases
from regxl.api.columns import ArrayLike
from regxl.core.metric import Metric
from regxl.core.quantiles import COVERAGE, WIS, WQL
from regxl.core.scores import Scorer
from regxl.errors import InputError
from regxl.formulas.intervals import BOUNDS_WIDTH, assign_bounds, assign_levels, read_levels


def wis(obs: ArrayLike, quantiles: ArrayLike, levels: ArrayLike, weights: ArrayLike = None) -> float:
    """Return the weighted interval score: twice the mean pinball loss. `quantiles` has a column for each level."""
    return _score_quantiles(WIS, obs, quantiles, levels, weights)


def wql(obs: ArrayLike, quantiles: ArrayLike, levels: ArrayLike, weights: ArrayLike = None) -> float:
    """Return the weighted quantile loss: WIS over the mean of |observed|. `quantiles` has a column for each level."""
    return _score_quantiles(WQL, obs, quantiles, levels, weights)


def _score_quantiles(
    metric: Metric, obs: ArrayLike, quantiles: ArrayLike, levels: ArrayLike, weights: ArrayLike
) -> float:
    quantile_levels = read_levels("; ".join(map(str, np.ravel(levels).tolist())))
    _check_required_arguments(obs=obs, quantiles=quantiles)
    cases = validate_cases(metric, obs, [quantiles], weights, split=len(quantile_levels) > 1)
    return Scorer(assign_levels(cases, quantile_levels)).get_score(metric, 0)


def coverage(obs: ArrayLike, lower: ArrayLike, upper: ArrayLike, weights: ArrayLike = None) -> float:
    """Return the weighted share of observed values inside the bounds, ends included."""
    _check_required_arguments(obs=obs, lower=lower, upper=upper)
    cases = validate_cases(COVERAGE, obs, [lower, upper], weights)
    return Scorer(assign_bounds(cases)).get_score(COVERAGE.bind_parameter(BOUNDS_WIDTH), 0)


def _check_required_arguments(**arguments: ArrayLike) -> None:
    for name, values in arguments.items():
        if values is None:
            raise InputError(f"{name}=None is not allowed. Pass a list or an array.")
