"""The errors of the seasonal naive forecast, which are the denominators of MASE and RMSSE."""

import numpy as np

from regxl.core.aggregators import GroupAggregator
from regxl.core.cases import Floats, Indexes, Labels
from regxl.core.metrics import MAE, MASE, RMSE, RMSSE
from regxl.core.sums import EPSILON
from regxl.errors import InputError


@np.errstate(all="ignore")
def compute_naive_scales(values: Floats, series: Labels, periods: Indexes, season: int) -> dict[str, Floats]:
    """Return by metric name a scale per series: 0 if it is constant, and NaN without two values `season` apart.

    Raise InputError if a series has two values for one period."""
    positions = series.codes.astype(np.int64) * (int(periods.max(initial=0)) + 1 + season) + periods
    order = np.argsort(positions, kind="stable")
    positions, values = positions[order], values[order]
    if not np.diff(positions).all():
        raise InputError("history has two values for the same series and period. Remove the duplicate rows.")
    lagged_indexes = positions.searchsorted(positions - season)
    is_known = (positions[lagged_indexes] == positions - season) & ~np.isnan(values - values[lagged_indexes])
    current, previous = values[is_known], values[lagged_indexes[is_known]]
    by_series = GroupAggregator(Labels(series.codes[order][is_known], series.names), None)
    mae, rmse = (metric.compute(by_series, current, previous) for metric in (MAE, RMSE))
    is_constant = mae <= 2 * EPSILON * by_series.max(np.abs(current))
    return {MASE.name: np.where(is_constant, 0, mae), RMSSE.name: np.where(is_constant, 0, rmse)}


def compute_scales_before(
    values: Floats, series: Indexes, periods: Indexes, season: int, case_series: Indexes, case_ends: Indexes
) -> dict[str, Floats]:
    """Return by metric name a scale per case, from the `values` of its series in periods before its `case_ends`."""
    labels = Labels(series, range(max(series.max(initial=0), case_series.max()) + 1))
    scales = {metric.name: np.full(len(case_series), np.nan) for metric in (MASE, RMSSE)}
    # Pass k handles the k-th distinct end period of every series.
    stride = int(case_ends.max()) + 1
    pairs, pair_indexes = np.unique(case_series.astype(np.int64) * stride + case_ends, return_inverse=True)
    pair_series, pair_ends = np.divmod(pairs, stride)
    ranks = np.arange(len(pairs)) - np.searchsorted(pair_series, pair_series)
    for rank in range(ranks.max() + 1):
        ends = np.zeros(len(labels), np.int64)
        ends[pair_series[ranks == rank]] = pair_ends[ranks == rank]
        is_in_pass = ranks[pair_indexes] == rank
        known_values = np.where(periods < ends[series], values, np.nan)
        for name, scale in compute_naive_scales(known_values, labels, periods, season).items():
            scales[name][is_in_pass] = scale[case_series[is_in_pass]]
    return scales
