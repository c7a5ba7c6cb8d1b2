"""Evidence on whether values are amounts, which are proportional to the exposure, or rates per unit of exposure."""

import math
from collections.abc import Sequence

import numpy as np

from regxl.core.cases import Floats

AmountBasis = tuple[bool, bool]
"""Whether the observed values, and whether the predictions, are amounts."""

DECISIVE_LOG_ODDS = math.log(100)
"""The log odds above which one basis is preferred to another."""
# Real rates drift with exposure, and real models miss the total. Deviations below these sizes are not evidence.
_SLOPE_STANDARD_DEVIATION = 0.22
_LOG_TOTAL_STANDARD_DEVIATION = 0.2
# Observed rates with predicted amounts are rare.
_LOG_PRIORS = {(False, False): 0.0, (True, True): 0.0, (True, False): 0.0, (False, True): -5.0}
_UNIT_CONVERSION_PENALTY = 2.0
_ROUND_UNITS = (1e-6, 1e-3, 1e2, 1e3, 1e5)
"""Exposure in millions or thousands, and rates per hundred, thousand or hundred thousand."""
_MAX_MEDIAN_CLAIM_COUNT = 30
_MAX_SAMPLED_CASES = 50_000
_MAX_SAMPLED_MODELS = 5


def compute_basis_log_odds(observed: Floats, predicted: Sequence[Floats], exposure: Floats) -> dict[AmountBasis, float]:
    """Return the unnormalized log odds of each basis. All values must be finite, and `exposure` positive."""
    sample = slice(None, None, len(observed) // _MAX_SAMPLED_CASES + 1)
    observed, exposure = observed[sample], exposure[sample]
    predicted = [values[sample] for values in predicted[:_MAX_SAMPLED_MODELS]]
    model_log_odds = [compute_proportionality_log_odds(values, exposure) for values in predicted]
    has_consistent_sign = max(model_log_odds) * min(model_log_odds) >= 0
    proportionality = max(model_log_odds, key=abs) if has_consistent_sign else 0.0
    roundness = compute_roundness_log_odds(observed, predicted[0], exposure)
    log_odds = {}
    for (is_observed_amount, is_predicted_amount), log_prior in _LOG_PRIORS.items():
        model_rates = [values / exposure if is_predicted_amount else values for values in predicted]
        amounts = observed if is_observed_amount else observed * exposure
        is_amount_against_rate = is_observed_amount and not is_predicted_amount
        unit = infer_exposure_unit(amounts, model_rates, exposure) if is_amount_against_rate else 1
        evidence = max(_compute_total_log_likelihood(amounts, rates * exposure / unit) for rates in model_rates)
        evidence += _compute_slope_log_likelihood(amounts, model_rates[0], exposure)
        if unit != 1:
            evidence -= _UNIT_CONVERSION_PENALTY
        if is_predicted_amount:
            evidence += proportionality
        if is_observed_amount:
            evidence += roundness
        log_odds[is_observed_amount, is_predicted_amount] = log_prior + evidence
    return log_odds


def list_periods_per_year(exposure: Floats) -> tuple[int, ...]:
    """Return (12,), (52,) or (365,) if `exposure` may be in months, weeks or days, or else an empty tuple."""
    max_exposure = exposure.max(initial=0)
    if 6 <= max_exposure <= 13:
        return (12,)
    if 26 <= max_exposure <= 53:
        return (52,)
    if 180 <= max_exposure < 1500:
        return (365,)
    return ()


def infer_exposure_unit(amounts: Floats, rates: Sequence[Floats], exposure: Floats) -> float:
    """Return the quantity of `exposure` to which `rates` refer: usually 1, or 365 for annual rates and days."""
    actual_total = float(amounts.sum())
    expected_totals = [float(model_rates @ exposure) for model_rates in rates]
    ratios = [expected / actual_total for expected in expected_totals if actual_total > 0 and expected > 0]
    if not ratios or any(1 / 4 < ratio < 4 for ratio in ratios):
        return 1
    median_ratio = float(np.median(ratios))
    candidates = (*list_periods_per_year(exposure), *_ROUND_UNITS)
    return next((unit for unit in candidates if 1 / 1.7 < median_ratio / unit < 1.7), 1)


def compute_proportionality_log_odds(predicted: Floats, exposure: Floats) -> float:
    """Return the log odds that `predicted` is proportional to `exposure`, rather than independent of it."""
    is_positive = predicted > 0
    slope, variance = _fit_log_slope(np.log(predicted[is_positive]), exposure[is_positive])
    return (slope - 0.5) / (_SLOPE_STANDARD_DEVIATION**2 + variance)


def _fit_log_slope(log_values: Floats, exposure: Floats) -> tuple[float, float]:
    """Return the least-squares slope of `log_values` on the log of `exposure`, and its variance."""
    if len(log_values) < 6 or exposure.min() == exposure.max():
        return 0.0, math.inf
    x = np.log(exposure)
    x -= x.mean()
    y = log_values - log_values.mean()
    slope = float((x * y).sum() / (x * x).sum())
    return slope, float(((y - slope * x) ** 2).sum() / (len(x) - 5) / (x * x).sum())


def _compute_slope_log_likelihood(amounts: Floats, rates: Floats, exposure: Floats) -> float:
    """Return the log likelihood of the slope of log(`amounts` / `rates`) on the log of `exposure`.

    The expected slope falls from 1 as the share of zeros rises: more exposure then adds claims but not claim size."""
    is_positive = (amounts > 0) & (rates > 0)
    slope, variance = _fit_log_slope(np.log(amounts[is_positive] / rates[is_positive]), exposure[is_positive])
    zero_share = float(np.mean(amounts == 0))
    expected_slope = 1 + math.log(zero_share) * zero_share / (1 - zero_share) if 0 < zero_share < 1 else 1.0
    return -((slope - expected_slope) ** 2) / 2 / (_SLOPE_STANDARD_DEVIATION**2 + variance)


def _compute_total_log_likelihood(actual: Floats, expected: Floats) -> float:
    """Return the Student's t log likelihood of log(Σ`actual` / Σ`expected`), or 0 unless both sums are positive."""
    actual_total, expected_total = float(actual.sum()), float(expected.sum())
    if min(actual_total, expected_total) <= 0:
        return 0.0
    sampling_variance = float((((actual - expected * actual_total / expected_total) / actual_total) ** 2).sum())
    # A sample of a few claims often lacks the large ones, so its sampling variance is an underestimate.
    variance = _LOG_TOTAL_STANDARD_DEVIATION**2 + 2 * sampling_variance
    return -2.5 * math.log1p(math.log(actual_total / expected_total) ** 2 / variance / 4)


def compute_roundness_log_odds(observed: Floats, predicted: Floats, exposure: Floats) -> float:
    """Return the log odds that `observed` holds amounts. Counts are integers and money is in cents; rates are not."""
    is_informative = (observed != 0) & (exposure != 1)
    values = observed[is_informative]
    products = (observed * exposure)[is_informative]
    if not len(values):
        return 0.0
    max_log_odds = 2.0 * min(len(values), 10)
    is_count = _is_claim_count(values)
    if is_count != _is_claim_count(products):
        return max_log_odds if is_count else -max_log_odds
    if not _is_in_cents(values):
        return -max_log_odds if _is_in_cents(products) else 0.0
    # A rate may have been saved to two decimals, but then the predictions would be too.
    if _is_in_cents(products) or _is_in_cents(predicted):
        return 0.0
    return min(max_log_odds, 3.5)


def _is_claim_count(values: Floats) -> bool:
    return _is_multiple(values, 1, 0.005) and bool(np.median(values) <= _MAX_MEDIAN_CLAIM_COUNT)


def _is_in_cents(values: Floats) -> bool:
    return _is_multiple(values, 0.01, 0.02)


def _is_multiple(values: Floats, step: float, tolerance: float) -> bool:
    """Return whether all `values` are within `tolerance` × `step` of a multiple of `step`."""
    return bool((np.abs(values / step - (values / step).round()) < tolerance).all())
