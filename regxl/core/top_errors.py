"""The groups with the largest absolute error, and whether their bias persists across periods."""

from dataclasses import dataclass

import numpy as np

from regxl.core.aggregators import GroupAggregator, OverallAggregator
from regxl.core.cases import Cases, Floats, Indexes, Labels
from regxl.core.losses import find_largest_indexes
from regxl.core.metrics import BIAS
from regxl.core.significance import SIGNIFICANCE_LEVEL

DEFAULT_TOP_COUNT = 10


@dataclass(frozen=True)
class GroupErrors:
    """One value for each listed group, largest error first. Totals are weighted sums."""

    group_indexes: Indexes
    """Indexes into the names of the groups."""
    observed: Floats
    absolute_error: Floats
    share: Floats
    """The share of the total absolute error, or of its value if unit values were given."""
    bias: Floats
    """As the metric Bias: positive means over-forecasting. NaN where the observed values add up to 0."""


@dataclass(frozen=True)
class BiasPersistence:
    period_count: int
    same_sign_count: int
    """The number of periods whose error has the sign of the total."""
    is_persistent: bool


def compute_total_weights(cases: Cases) -> Floats:
    """Return the weights under which a total counts each actual once, though it was forecast at several lags."""
    if cases.repeated_actuals is None:
        return cases.weights_or_ones
    return (
        cases.weights_or_ones * OverallAggregator(len(cases), None).compute_duplicate_shares(cases.repeated_actuals)[0]
    )


@np.errstate(all="ignore")
def rank_group_errors(
    cases: Cases, model: int, groups: Labels, top_count: int = DEFAULT_TOP_COUNT, unit_values: Floats | None = None
) -> GroupErrors:
    """Return at most `top_count` groups by `model`'s absolute error, or its value. Omit groups without error."""
    by_group = GroupAggregator(groups, compute_total_weights(cases))
    case_errors = np.abs(cases.compute_errors(model))
    absolute_errors = by_group.sum(case_errors)
    costs = absolute_errors if unit_values is None else by_group.sum(case_errors * unit_values)
    indexes = find_largest_indexes(costs, min(top_count, int(np.count_nonzero(costs))))
    observed = np.full(len(groups), np.nan) if cases.errors_only else by_group.sum(cases.observed)
    bias = BIAS.compute(by_group, cases.observed, cases.predicted[model])
    return GroupErrors(
        indexes, observed[indexes], absolute_errors[indexes], costs[indexes] / costs.sum(), bias[indexes]
    )


def measure_bias_persistence(period_errors: Floats) -> BiasPersistence:
    """Return whether the `period_errors` of one series have a significant tendency to one sign.

    Both the sign test and the t-test must reject at SIGNIFICANCE_LEVEL. The sign test alone would flag an unbiased
    forecast of skewed demand, which is too high in most periods. The t-test alone would flag a bias that is due to a
    few periods."""
    from scipy.special import bdtrc, stdtr

    period_count = len(period_errors)
    mean = period_errors.mean()
    same_sign_count = int(np.count_nonzero(period_errors * np.sign(mean) > 0))
    sign_p_value = 2 * bdtrc(same_sign_count - 1, np.count_nonzero(period_errors), 0.5)
    if sign_p_value >= SIGNIFICANCE_LEVEL:
        return BiasPersistence(period_count, same_sign_count, False)
    with np.errstate(all="ignore"):
        statistic = np.sqrt(period_count) / (period_errors / mean).std(ddof=1)
    return BiasPersistence(
        period_count, same_sign_count, bool(2 * stdtr(period_count - 1, -statistic) < SIGNIFICANCE_LEVEL)
    )
