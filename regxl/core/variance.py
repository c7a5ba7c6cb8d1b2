"""Estimators of the variance of a sum of influence values.

A case's influence value is its weight times its deviation from the weighted mean. docs/methods.md gives the sources,
and docs/validation.md the simulated error rates.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from regxl.core.cases import Floats
from regxl.core.sums import compute_weighted_sum

Unit = Literal["cases", "clusters", "periods"]

MIN_SERIES_LENGTH = 10
"""A shorter series has too little power for a test of autocorrelation."""

# Up to this share of the weight, a unit's leverage changes the variance too little to depart from the textbook one.
_MAX_LEVERAGE = 0.05
_SERIAL_ALPHA = 0.05
# Below this length, autocorrelation is tested at twice the significance level, since the test has little power.
_SHORT_SERIES_LENGTH = 50
_NEGLIGIBLE_AUTOCORRELATION = 0.05
# With fewer degrees of freedom, a 95% interval is several times as wide as the range of the data.
_MIN_COSINE_TERMS = 4
# Averaging over a sloping spectrum biases the variance down, which costs more than a few degrees of freedom do.
_SPECTRUM_ALPHA = 0.25
_MAX_BATCHES = 4096


@dataclass(frozen=True)
class VarianceEstimate:
    variance: float
    degrees_of_freedom: float
    unit_sums: Floats
    """The influence values, summed within each sampling unit."""
    unit: Unit = "cases"
    """The kind of unit whose count limits the precision."""
    serial: bool = False
    """Whether the estimate allows for autocorrelation."""
    cycle: int = 0
    """The distance between rows that were clustered together, or 0."""
    repeats: int = 0
    """The number of rows of one observed value that were clustered together, or 0."""
    single_origin: bool = False
    """Whether the values were modelled as a random walk."""


def estimate_iid_variance(unit_sums: Floats, unit: Unit = "cases") -> VarianceEstimate:
    """Return the estimate of the paired t-test, or of its cluster-robust form. The variance is NaN for one unit."""
    unit_count = len(unit_sums)
    variance = (
        compute_weighted_sum(unit_sums, unit_sums) * unit_count / (unit_count - 1) if unit_count > 1 else math.nan
    )
    return VarianceEstimate(variance, unit_count - 1, unit_sums, unit)


def estimate_robust_variance(unit_sums: Floats, unit_weights: Floats | None, unit: Unit) -> VarianceEstimate:
    """Return the jackknife (CR3) estimate if a unit has high leverage, and the iid estimate otherwise.

    Such a unit draws the mean towards itself, so its own influence value understates its deviation. The degrees of
    freedom are then Kish's effective number of units."""
    estimate = estimate_iid_variance(unit_sums, unit)
    unit_count = len(unit_sums)
    if unit_weights is None or unit_weights.max() <= max(_MAX_LEVERAGE, 2 / unit_count) * unit_weights.sum():
        return estimate
    leverages = unit_weights / unit_weights.sum()
    leave_one_out = unit_sums / (1 - leverages)
    variance = compute_weighted_sum(leave_one_out, leave_one_out) * (1 - 1 / unit_count)
    effective_count = 1 / compute_weighted_sum(leverages, leverages)
    return replace(estimate, variance=variance, degrees_of_freedom=min(effective_count, unit_count - 1))


def estimate_bartlett_variance(iid: VarianceEstimate, horizon: int) -> VarianceEstimate:
    """Return the Bartlett estimate over `horizon` − 1 lags, with the Harvey-Leybourne-Newbold factor."""
    if horizon <= 1:
        return iid
    unit_count = len(iid.unit_sums)
    windows = compute_moving_sums(iid.unit_sums, horizon)
    small_sample_factor = unit_count * unit_count / ((unit_count - horizon) * (unit_count - horizon + 1))
    return replace(iid, variance=compute_weighted_sum(windows, windows) / horizon * small_sample_factor)


def compute_moving_sums(values: Floats, length: int) -> Floats:
    """Return window sums, whose products equal the lagged products of `values` under Bartlett weights."""
    cumulative = np.cumsum(np.pad(values, (length, length - 1)))
    return cumulative[length:] - cumulative[:-length]


def estimate_random_walk_variance(iid: VarianceEstimate) -> VarianceEstimate:
    """Return the estimate for a random walk that starts one step before the first unit."""
    unit_count = len(iid.unit_sums)
    steps = np.diff(iid.unit_sums)
    # The step that is k units from the end is part of k values.
    variance = float(np.mean(steps * steps)) * unit_count * (unit_count + 1) * (2 * unit_count + 1) / 6
    return replace(iid, variance=max(variance, iid.variance), single_origin=True)


def estimate_serial_variance(iid: VarianceEstimate) -> VarianceEstimate:
    """Return the equal-weighted cosine estimate if the unit sums are autocorrelated, and `iid` otherwise."""
    from scipy.fft import dct

    unit_count = len(iid.unit_sums)
    if unit_count < MIN_SERIES_LENGTH or not 0 < iid.variance < math.inf:
        return iid
    # Only low frequencies are used, and batch sums preserve those.
    batches = iid.unit_sums
    if unit_count > _MAX_BATCHES:
        batches = np.add.reduceat(batches, np.arange(_MAX_BATCHES, dtype=np.int64) * unit_count // _MAX_BATCHES)
    spectrum = dct(batches, norm="ortho")[1:] ** 2 * len(batches)
    term_count = min(max(int(0.4 * unit_count ** (2 / 3)), _MIN_COSINE_TERMS), _MAX_BATCHES // 4)
    if not _is_autocorrelated(batches) and not _has_low_frequency_excess(spectrum[:term_count], iid):
        return iid
    spectrum = _trim_spectrum(spectrum[:term_count])
    variance = max(float(spectrum.mean()), iid.variance)
    return replace(iid, variance=variance, degrees_of_freedom=len(spectrum), serial=True)


def _is_autocorrelated(values: Floats) -> bool:
    from scipy.special import ndtri

    alpha = 2 * _SERIAL_ALPHA if len(values) < _SHORT_SERIES_LENGTH else _SERIAL_ALPHA
    threshold = max(-ndtri(alpha) / math.sqrt(len(values)), _NEGLIGIBLE_AUTOCORRELATION)
    ranks = compute_centered_ranks(values)
    # The sample autocorrelation of independent values has a mean of −1/n.
    return bool(ranks[1:] @ ranks[:-1] / (ranks @ ranks) + 1 / len(values) > threshold)


def compute_centered_ranks(values: Floats) -> Floats:
    """Return ranks with a mean of 0. Ties share their average rank."""
    _, indexes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + len(values)) / 2)[indexes]


def _has_low_frequency_excess(spectrum: Floats, iid: VarianceEstimate) -> bool:
    """Return whether `spectrum`, or its first quarter, shows dependence that is weak at lag 1 but persistent."""
    return any(
        _compute_f_p_value(band.mean(), len(band), iid.variance, iid.degrees_of_freedom) < _SERIAL_ALPHA / 3
        for band in (spectrum, spectrum[: len(spectrum) // 4])
        if len(band) >= _MIN_COSINE_TERMS - 1
    )


def _trim_spectrum(spectrum: Floats) -> Floats:
    """Return the lowest frequencies of `spectrum`, halved until the lower half no longer exceeds the upper half."""
    while len(spectrum) // 2 >= _MIN_COSINE_TERMS - 1:
        lower, upper = np.split(spectrum, [len(spectrum) // 2])
        if not _compute_f_p_value(lower.mean(), len(lower), upper.mean(), len(upper)) < _SPECTRUM_ALPHA:
            break
        spectrum = lower
    return spectrum


def _compute_f_p_value(numerator: float, numerator_df: float, denominator: float, denominator_df: float) -> float:
    from scipy.special import fdtrc

    return float(fdtrc(numerator_df, denominator_df, np.float64(numerator) / denominator))


def combine_two_way(first: VarianceEstimate, second: VarianceEstimate, cell_variance: float) -> VarianceEstimate:
    """Return the two-way clustered estimate: both variances less `cell_variance`, and at least either one.

    That is the more precise estimate plus any excess of the other. Satterthwaite's formula on those two components
    gives the degrees of freedom, so a dimension with few units costs them only in proportion to its excess."""
    coarse, fine = sorted((first, second), key=lambda estimate: estimate.degrees_of_freedom)
    excess = max(coarse.variance - min(cell_variance, fine.variance), 0.0)
    variance = fine.variance + excess
    if not 0 < variance < math.inf:
        return replace(fine, variance=variance)
    fine_term = (fine.variance / variance) ** 2 / fine.degrees_of_freedom
    coarse_term = (excess / variance) ** 2 / coarse.degrees_of_freedom
    return VarianceEstimate(
        variance,
        min(1 / (fine_term + coarse_term), fine.degrees_of_freedom),
        max(first.unit_sums, second.unit_sums, key=len),
        coarse.unit if coarse_term > fine_term else fine.unit,
        serial=first.serial or second.serial,
        cycle=first.cycle or second.cycle,
        repeats=first.repeats or second.repeats,
    )
