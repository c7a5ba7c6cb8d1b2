"""Scores and summaries on inputs that select a special path."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from regxl.core.absolute_errors import build_error_distributions, find_crossovers
from regxl.core.decomposition import Decomposer, get_additive_metric
from regxl.core.dislocation import compute_dislocation
from regxl.core.groups import score_groups
from regxl.core.isotonic import Recalibration
from regxl.core.medians import compute_median
from regxl.core.metrics import ACCURACY, DEVIANCE, MAE, MASE, MAXAE, MSE, R2, RMSE, RMSSE, WAPE
from regxl.core.murphy import find_worst_threshold
from regxl.core.quantiles import COVERAGE, WIS, get_quantile_or_point, get_shared_levels
from regxl.core.scores import Scorer
from regxl.core.sums import EPSILON
from regxl.errors import InputError
from tests.core.builders import build_cases, build_labels


def build_quantile_cases(*level_lists):
    quantiles = tuple({level: np.array([level]) for level in levels} for levels in level_lists)
    return build_cases([1], *[[7]] * len(quantiles), quantiles=quantiles)


def test_missing_median_falls_back_to_the_point_prediction():
    cases = build_quantile_cases([0.1, 0.9])
    assert get_quantile_or_point(cases, 0, 0.5) == [7]
    with pytest.raises(InputError, match=r"not the 0\.8 quantile"):
        get_quantile_or_point(cases, 0, 0.8)


def test_interval_score_requires_a_shared_level():
    assert get_shared_levels(build_quantile_cases([], [])) == []
    with pytest.raises(InputError, match="share none"):
        Scorer(build_quantile_cases([0.1], [0.9])).get_score(WIS, 0)


@pytest.mark.parametrize("level", [0.1, 0.9])
def test_coverage_requires_both_bounds(level):
    with pytest.raises(InputError, match=r"quantiles 0\.1 and 0\.9"):
        Scorer(build_quantile_cases([level])).get_score(COVERAGE.bind_parameter(0.8), 0)


def test_binned_errors_without_weights_give_the_power_mean():
    errors = np.linspace(1, 3, 5000)
    (distribution,) = build_error_distributions(Scorer(build_cases(errors, np.zeros(5000))), [0])
    assert distribution.compute_score(1.5) == approx(np.mean(errors**1.5) ** (1 / 1.5), rel=1e-10)


def test_exact_model_has_zero_error_at_any_power():
    (distribution,) = build_error_distributions(Scorer(build_cases([1, 2], [1, 2])), [0])
    assert distribution.compute_score(1.5) == 0


@pytest.mark.parametrize("rival", [[3, 4], [2.5, 2.5]], ids=["equal RMSE", "equal MAE"])
def test_tie_has_no_crossover(rival):
    assert find_crossovers(Scorer(build_cases([0, 0], [0, 5], rival)), 0, 1) == []


def test_equal_predictions_have_no_worst_threshold():
    assert find_worst_threshold(build_cases([1, 2], [3, 4], [3, 4]), 0, 1) is None


@pytest.mark.parametrize("offset", [-1e6, 1e6])
def test_median_is_exact_when_the_sample_is_unrepresentative(offset):
    values = np.arange(9000.0)
    values[::9] += offset
    assert compute_median(values, None, 9000) == np.median(values)


def test_one_scale_serves_only_a_single_group():
    cases = build_cases([1, 2], [3, 8], groups=build_labels([0, 0]), scales={MASE.name: 2.0})
    assert score_groups(Scorer(cases), MASE).scores.tolist() == [[2]]
    with pytest.raises(InputError, match="a scale for each group"):
        score_groups(Scorer(replace(cases, groups=build_labels([0, 1]))), MASE)


@pytest.mark.parametrize(("metric", "expected"), [(MAE, 14 / 4), (RMSE, math.sqrt(74 / 4))])
def test_pooled_score_weights_the_groups(metric, expected):
    cases = build_cases([6, 1, 1], [0, 0, 0], weights=[2, 1, 1], groups=build_labels([0, 0, 1]))
    assert score_groups(Scorer(cases), metric).pooled == approx([expected])


def test_dislocation_shares_are_by_case_and_by_weight():
    cases = build_cases([90, 100, 110], [100] * 3, [100, 100, 200], weights=[1, 2, 5])
    bands = [band for band in compute_dislocation(cases, 0, 1) if band.case_count]
    assert [(band.case_share, band.weight_share) for band in bands] == [(2 / 3, 3 / 8), (1 / 3, 5 / 8)]


def test_root_mean_square_without_a_squared_form_is_not_decomposable():
    assert get_additive_metric(RMSSE) is None


@pytest.mark.parametrize(
    ("scale", "weights", "expected"),
    [
        pytest.param(2.0, None, (1 + 0 + 8) / 2 / 3, id="one scale"),
        pytest.param(np.array([1.0, 1, 2]), [1, 1, 6], (9 + 8 + 0) / 8, id="weights over scales"),
    ],
)
def test_uncertainty_of_mase_is_the_score_of_the_weighted_median(scale, weights, expected):
    cases = build_cases([1, 2, 10], [3, 3, 3], weights=weights, scales={MASE.name: scale})
    assert Decomposer(Scorer(cases), MASE).decompose_model(0).uncertainty == approx(expected)


@pytest.mark.parametrize(
    ("metric", "case_noise"),
    [(MSE, 36), (MAE, 6), (WAPE, 6 / 10), (DEVIANCE.bind_parameter(0), 36), (DEVIANCE.bind_parameter(1), 2 * 36 / 4)],
)
def test_null_gain_is_the_noise_of_one_case_per_step(metric, case_noise):
    cases = build_cases([10] * 30, [4] * 30, weights=[1] * 10 + [3] * 20)
    fit = Recalibration(np.arange(30), np.array([0, 10]), np.zeros(2))
    assert Decomposer(Scorer(cases), metric)._estimate_null_gain(fit, 0) == approx(case_noise * (1 + 3) / 70)


@pytest.mark.parametrize(
    ("metric", "score", "expected_epsilons"),
    [
        pytest.param(MAE, 0, 4 * 100, id="mean magnitude"),
        pytest.param(MAXAE, 0, 4 * 101, id="largest magnitude"),
        pytest.param(WAPE, 0, 4, id="relative error"),
        pytest.param(ACCURACY, 1, 4, id="one minus relative error"),
        pytest.param(MSE, 9, 400 * 2 * 3, id="square"),
        pytest.param(R2, 0.75, 400 * 2 * 0.5, id="one minus relative square"),
        pytest.param(DEVIANCE.bind_parameter(0), 9, 400 * 2 * 3, id="normal deviance"),
        pytest.param(DEVIANCE.bind_parameter(1), 9, 400 / 10 * 2 * 3, id="Poisson deviance"),
    ],
)
def test_tie_margin_propagates_the_rounding_of_the_observed_values(metric, score, expected_epsilons):
    margin = Scorer(build_cases([99, 101], [0, 0])).compute_tie_margin(metric, score)
    assert (margin - 1e-13 * score) / EPSILON == approx(expected_epsilons)
