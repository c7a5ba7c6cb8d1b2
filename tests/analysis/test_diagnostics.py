"""Bias, tails, outliers, constant predictors, weight effects and unit mismatches."""

import numpy as np
import pytest
from pytest import approx

from regxl.analysis.diagnostics import Bias, ConstantPredictor, WeightEffect
from tests.analysis.helpers import compute_findings

OBSERVED = np.arange(10.0, 110.0, 10)


def test_bias_share_requires_nonnegative_observed_values():
    assert compute_findings([0, 20], {"A": [0, 16]}).biases == [Bias("A", 2, 0.2)]
    assert compute_findings([-1, 21], {"A": [-1, 17]}).biases == [Bias("A", 2, None)]


def test_rounding_error_is_not_bias():
    assert compute_findings({"A": [0.1, 0.2, -0.3]}).biases[0].mean_error == 0


@pytest.mark.parametrize(
    ("errors", "metric", "is_material"),
    [
        pytest.param([25, -15], None, True, id="5% of the mean"),
        pytest.param([24, -16], None, False, id="4% of the mean"),
        pytest.param([3.2, -1], None, True, id="over half of MAE"),
        pytest.param([3, -1], None, False, id="half of MAE"),
        pytest.param([25, -15], "MAE", True, id="median metric"),
        pytest.param([25, -15], "Pinball(0.9)", False, id="quantile metric"),
    ],
)
def test_bias_is_material_relative_to_the_mean_or_mae(errors, metric, is_material):
    observed = np.array([90, 110])
    assert bool(compute_findings(observed, observed - errors, metric=metric).material_biases) is is_material


def test_tail_requires_rmse_above_2_5_medians():
    (tail,) = compute_findings({"Heavy": [1, -7, 1, 1, 1, 1, 1], "Light": [1, 1, 1, 1, 1, 1, 6]}).tails
    assert (tail.model, tail.median, tail.largest) == ("Heavy", 1, 7)


def test_outlier_requires_one_model_and_most_of_its_squared_error():
    outlier = compute_findings({"A": [1, 1, 1, 9]}).outlier
    assert (outlier.share, outlier.rmse_over_mae) == approx((81 / 84, 21**0.5 / 3))
    assert compute_findings({"A": [1, 2]}).outlier is None
    assert compute_findings({"A": [0, 0, 0, 0, 9, 9, 9]}).outlier is None
    assert compute_findings({"A": [1, 1, 1, 9], "B": [1, 1, 1, 8]}).outlier is None


def test_better_constant_predictor_is_reported_for_each_metric():
    findings = compute_findings([0, 0, 0, 8], {"A": [5, 5, 5, 5], "B": [6, 6, 6, 6]}, metric="MAE")
    wins = {win.metric: (win.constant, win.score, win.best_model_score) for win in findings.constant_wins}
    assert wins == {
        "MAE": (ConstantPredictor.ZERO, 2, 4.5),
        "RMSE": (ConstantPredictor.MEAN, approx(12**0.5), approx(21**0.5)),
        "MedAE": (ConstantPredictor.ZERO, 0, 5),
    }
    assert findings.metrics_won_by_zero == {"MAE", "MedAE", "Accuracy"}
    assert [lead.metric for lead in findings.leads] == ["MAE", "RMSE"]
    assert findings.gain_over_mean == approx(1 - (21 / 12) ** 0.5)


def test_constant_observed_values_have_no_constant_predictor():
    assert compute_findings([3, 3, 3], [4, 5, 6]).constant_wins == []


def test_weight_effects_list_the_metrics_whose_winner_changes():
    errors = {"A": [1, 3, 3], "B": [3, 1, 1]}
    expected = [WeightEffect(metric, ("A",), ("B",)) for metric in ("MAE", "RMSE", "MedAE")]
    assert compute_findings(errors, weights=[9, 1, 1]).weight_effects == expected
    assert compute_findings(errors, weights=[1, 2, 2]).weight_effects == []


@pytest.mark.parametrize(
    ("predicted", "expected_remedy"),
    [
        (OBSERVED / 1000, "multiplied by 1,000"),
        (OBSERVED * 10, "divided by 10"),
        (np.log(OBSERVED), "read as natural logs"),
        (np.log10(OBSERVED), "read as logs to base 10"),
        (np.exp(OBSERVED), "turned into natural logs"),
    ],
)
def test_scale_mismatch_names_the_transformation(predicted, expected_remedy):
    (mismatch,) = compute_findings(OBSERVED, predicted).other_scales
    assert mismatch.remedy == expected_remedy
    assert (mismatch.rmse, mismatch.rmse_after) == approx((np.mean((OBSERVED - predicted) ** 2) ** 0.5, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("observed", "predicted", "is_reported"),
    [
        pytest.param(OBSERVED[:8], OBSERVED[:8] / 10, True, id="tenfold in 8 cases"),
        pytest.param(OBSERVED[:7], OBSERVED[:7] / 10, False, id="tenfold in 7 cases"),
        pytest.param(OBSERVED[:3], OBSERVED[:3] / 100, True, id="hundredfold in 3 cases"),
        pytest.param(OBSERVED, np.full(10, 5.5), False, id="tenfold with a poor fit"),
        pytest.param(OBSERVED, np.full(10, 0.55), True, id="hundredfold with a poor fit"),
        pytest.param(OBSERVED, OBSERVED / 200, False, id="no transformation fits"),
        pytest.param(OBSERVED, OBSERVED * 0, False, id="all zero"),
    ],
)
def test_mild_scale_mismatch_requires_more_evidence(observed, predicted, is_reported):
    assert bool(compute_findings(observed, predicted).other_scales) is is_reported


@pytest.mark.parametrize("amounts", ["observed", "predicted", None])
def test_amounts_on_one_side_of_weighted_rates_are_reported(amounts):
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.1, 1, 200)
    rate = rng.uniform(50, 150, 200)
    rates = {"observed": rate * rng.gamma(50, 1 / 50, 200), "predicted": rate}
    observed, predicted = (values * weights if side == amounts else values for side, values in rates.items())
    mismatch = compute_findings(observed, predicted, weights).amounts_against_rates
    if amounts is None:
        assert mismatch is None
    else:
        assert (mismatch.amounts, mismatch.actual_to_expected) == (
            amounts,
            approx(observed @ weights / (predicted @ weights)),
        )
        assert mismatch.actual_to_expected_as_amounts == approx(rates["observed"] @ weights / (rate @ weights))
