"""The distribution of a model's absolute errors: scores at any penalty power, crossovers and dominance."""

import math

import numpy as np

from regxl.core.cases import Floats, Indexes
from regxl.core.medians import compute_weight_tolerance
from regxl.core.metrics import MAE, MAXAE, RMSE
from regxl.core.scores import Scorer
from regxl.core.sums import compute_weighted_sum
from regxl.core.terms import compute_absolute_error

# A float's leading bits approximate its logarithm: dropping 44 bits leaves 256 bins for each doubling.
_DROPPED_BITS = 44
_BIN_COUNT = 256 * 64
_MAX_UNBINNED_CASES = 4096
_SCANNED_POWERS = np.linspace(1, 2, 33)
_POWER_TOLERANCE = 1e-13


def _assign_bins(errors: Floats, max_error: float) -> Indexes:
    """Return the logarithmic bin of each of `errors`. Bin 0 includes those over 64 doublings below `max_error`."""
    bins = errors.view(np.int64) >> _DROPPED_BITS
    bins -= (int(np.float64(max_error).view(np.int64)) >> _DROPPED_BITS) - (_BIN_COUNT - 1)
    return np.maximum(bins, 0, out=bins)


class AbsoluteErrorDistribution:
    """One model's absolute errors, divided by `unit`.

    Above _MAX_UNBINNED_CASES cases, it stores narrow bins with their mean and variance, which gives any power sum to
    about ten digits."""

    def __init__(self, scorer: Scorer, model: int, unit: float) -> None:
        cases = scorer.cases
        self.unit = unit
        errors = compute_absolute_error(cases.observed, cases.predicted[model])
        errors /= unit
        if len(cases) <= _MAX_UNBINNED_CASES:
            order = np.argsort(errors)
            self._errors = errors[order]
            self._relative_variances = np.zeros(len(cases))
            self._weight_shares = cases.weights_or_ones[order] / scorer.overall.total_weight
            return
        bins = _assign_bins(errors, 1.0)
        weighted_errors = errors if cases.weights is None else errors * cases.weights
        summands = (cases.weights, weighted_errors, weighted_errors * errors)
        moments = np.array([np.bincount(bins, summand, _BIN_COUNT) for summand in summands])
        bin_weights, sums, square_sums = moments[:, moments[0] > 0]
        self._errors = sums / bin_weights
        self._weight_shares = bin_weights / scorer.overall.total_weight
        self._relative_variances = (
            np.divide(square_sums * bin_weights, sums**2, out=np.ones(len(bin_weights)), where=sums**2 > 0) - 1
        )

    def compute_power_mean(self, power: float) -> float:
        """Return the weighted mean of (absolute error / `unit`) ** `power`."""
        curvature = 1 + power * (power - 1) / 2 * self._relative_variances
        return compute_weighted_sum(self._errors**power * curvature, self._weight_shares)

    def compute_score(self, power: float) -> float:
        """Return the generalized mean of the absolute errors: MAE for `power=1`, and RMSE for `power=2`."""
        return float(self.compute_power_mean(power) ** (1 / power) * self.unit)

    def compute_quantiles(self, levels: Floats) -> Floats:
        """Return the quantiles at `levels`: exact for unbinned errors, and within 0.4% for binned ones."""
        indexes = np.cumsum(self._weight_shares).searchsorted(levels - 1e-12)
        return self._errors[np.minimum(indexes, len(self._errors) - 1)] * self.unit


def build_error_distributions(scorer: Scorer, models: list[int]) -> list[AbsoluteErrorDistribution]:
    """Return the distribution of each of `models`, with their largest error as the common unit."""
    unit = max(scorer.get_score(MAXAE, model) for model in models) or 1.0
    return [AbsoluteErrorDistribution(scorer, model, unit) for model in models]


def find_crossovers(scorer: Scorer, a: int, b: int) -> list[float]:
    """Return the powers between 1 and 2 at which the leader of `a` and `b` changes.

    The list is empty unless MAE and RMSE have opposite leaders."""
    mae_leader = scorer.find_leader(MAE, a, b)
    rmse_leader = scorer.find_leader(RMSE, a, b)
    if mae_leader is None or rmse_leader is None or mae_leader == rmse_leader:
        return []
    mae_leader_errors, rmse_leader_errors = build_error_distributions(scorer, [mae_leader, rmse_leader])

    def is_rmse_leader_better(power: float) -> bool:
        return rmse_leader_errors.compute_power_mean(power) < mae_leader_errors.compute_power_mean(power)

    is_better = [False, *map(is_rmse_leader_better, _SCANNED_POWERS[1:-1]), True]
    powers = []
    for index in np.flatnonzero(np.diff(is_better)):
        low, high = _SCANNED_POWERS[index : index + 2].tolist()
        while high - low > _POWER_TOLERANCE:
            middle = (low + high) / 2
            if is_rmse_leader_better(middle) == is_better[index]:
                low = middle
            else:
                high = middle
        powers.append((low + high) / 2)
    return powers


def has_dominant_errors(scorer: Scorer, leader: int, rival: int) -> bool:
    """Return whether the absolute errors of `leader` are no larger than those of `rival` at every quantile."""
    cases = scorer.cases
    weights = cases.weights_or_ones
    error_tolerance = scorer.compute_tie_margin(MAXAE, 0.0)
    weight_tolerance = compute_weight_tolerance(len(cases)) * scorer.overall.total_weight
    max_error = max(scorer.get_score(MAXAE, leader), scorer.get_score(MAXAE, rival)) + error_tolerance

    leader_errors = compute_absolute_error(cases.observed, cases.predicted[leader])
    rival_errors = compute_absolute_error(cases.observed, cases.predicted[rival])
    rival_errors += error_tolerance
    leader_bins = _assign_bins(leader_errors, max_error)
    rival_bins = _assign_bins(rival_errors, max_error)

    # Compare the cumulative distributions at the bin edges first. Only cases in inconclusive bins are sorted.
    leader_weights = np.bincount(leader_bins, weights, _BIN_COUNT)
    rival_weights = np.bincount(rival_bins, weights, _BIN_COUNT)
    cdf_differences = np.cumsum(leader_weights - rival_weights)
    if cdf_differences.min() < -weight_tolerance:
        return False
    is_inconclusive = (cdf_differences - leader_weights < -weight_tolerance) & (rival_weights > 0)
    leader_mask = is_inconclusive[leader_bins]
    rival_mask = is_inconclusive[rival_bins]
    errors = np.concatenate([leader_errors[leader_mask], rival_errors[rival_mask]])
    signed_weights = np.concatenate([weights[leader_mask], -weights[rival_mask]])
    order = np.argsort(errors, kind="stable")
    conclusive_sums = np.cumsum(np.where(is_inconclusive, 0, leader_weights - rival_weights))
    exact_differences = np.cumsum(signed_weights[order]) + conclusive_sums[_assign_bins(errors[order], max_error)]
    return bool(exact_differences.min(initial=math.inf) >= -weight_tolerance)
