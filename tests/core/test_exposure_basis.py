"""The evidence on whether values are amounts or rates per unit of exposure."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from regxl.core.exposure_basis import (
    DECISIVE_LOG_ODDS,
    compute_basis_log_odds,
    compute_proportionality_log_odds,
    compute_roundness_log_odds,
    infer_exposure_unit,
    list_periods_per_year,
)

EXPOSURE = np.array([0.31, 0.73, 0.97])
UNROUNDED = np.sqrt([2, 3, 5])


@pytest.mark.parametrize("expected", [(False, False), (True, False), (False, True), (True, True)])
def test_true_basis_has_decisive_log_odds(expected):
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.05, 1, 300)
    rates = rng.lognormal(4, 0.3, 300)
    is_observed_amount, is_predicted_amount = expected
    observed = rng.gamma(9, rates / 9) * (exposure if is_observed_amount else 1)
    log_odds = compute_basis_log_odds(observed, [rates * exposure if is_predicted_amount else rates], exposure)
    assert log_odds.pop(expected) > max(log_odds.values()) + DECISIVE_LOG_ODDS


@pytest.mark.parametrize(
    ("max_exposure", "expected"),
    [
        (5, ()),
        (6, (12,)),
        (13, (12,)),
        (14, ()),
        (25, ()),
        (26, (52,)),
        (53, (52,)),
        (54, ()),
        (179, ()),
        (180, (365,)),
        (1499, (365,)),
        (1500, ()),
    ],
)
def test_periods_per_year_follow_the_largest_exposure(max_exposure, expected):
    assert list_periods_per_year(np.array([1.0, max_exposure])) == expected


@pytest.mark.parametrize(("ratio", "expected"), [(3, 1), (300, 365), (1100, 1000), (0.0012, 0.001), (20, 1), (0, 1)])
def test_exposure_unit_is_the_round_number_near_the_ratio_of_totals(ratio, expected):
    days = np.array([100.0, 365])
    assert infer_exposure_unit(days, [np.full(2, ratio)], days) == expected


def test_proportionality_is_the_log_likelihood_ratio_of_slopes_one_and_zero():
    exposure = np.linspace(0.1, 1, 6)
    expected = stats.norm.logpdf(0.8, 1, 0.22) - stats.norm.logpdf(0.8, 0, 0.22)
    assert compute_proportionality_log_odds(7 * exposure**0.8, exposure) == approx(expected)
    assert compute_proportionality_log_odds(7 * exposure[:5] ** 0.8, exposure[:5]) == 0


@pytest.mark.parametrize(
    ("observed", "predicted", "expected"),
    [
        pytest.param([1, 2, 1], UNROUNDED, 6, id="counts"),
        pytest.param([0, 2, 1], UNROUNDED, 4, id="zeros are no evidence"),
        pytest.param([1, 2, 1] / EXPOSURE, UNROUNDED, -6, id="frequencies"),
        pytest.param([101.37, 57.19, 89.11], UNROUNDED, 3.5, id="cents"),
        pytest.param([101.37, 57.19, 89.11] / EXPOSURE, UNROUNDED, -6, id="cents per unit of exposure"),
        pytest.param([101.37, 57.19, 89.11], UNROUNDED.round(2), 0, id="all values rounded"),
        pytest.param(UNROUNDED, UNROUNDED, 0, id="no value rounded"),
    ],
)
def test_round_values_are_evidence_of_amounts(observed, predicted, expected):
    assert compute_roundness_log_odds(np.asarray(observed, float), predicted, EXPOSURE) == expected
