"""The variance estimators and their selection, against their definitions."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from regxl.core import row_structure, variance
from regxl.core.dependence import Dependence
from regxl.core.variance import VarianceEstimate, combine_two_way, estimate_iid_variance
from tests.core.builders import build_cases, build_labels


def build_noise_cases(case_count, **fields):
    return build_cases(*np.random.default_rng(0).normal(size=(3, case_count)), **fields)


def compute_bartlett_variance(values, horizon):
    count = len(values)
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    correction = (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / count
    return values @ np.maximum(1 - lags / horizon, 0) @ values / correction


@pytest.mark.parametrize(
    ("weights", "expected_degrees_of_freedom"),
    [
        pytest.param([6, 2, 1, 1], 100 / 42, id="Kish count"),
        pytest.param([7, 2, 1], 100 / 54, id="three units"),
    ],
)
def test_high_leverage_variance_is_the_jackknife(weights, expected_degrees_of_freedom):
    weights = np.array(weights, float)
    count = len(weights)
    values = np.arange(count) ** 2
    mean = np.average(values, weights=weights)
    deleted_means = [np.average(np.delete(values, i), weights=np.delete(weights, i)) for i in range(count)]
    expected = (count - 1) / count * np.sum((deleted_means - mean) ** 2) * weights.sum() ** 2
    estimate = variance.estimate_robust_variance(weights * (values - mean), weights, "cases")
    assert (estimate.variance, estimate.degrees_of_freedom) == approx((expected, expected_degrees_of_freedom))


@pytest.mark.parametrize(
    ("weights", "is_iid"),
    [([3, 1, 1, 1], True), ([3.1, 1, 1, 1], False), ([5] + [1] * 99, True), ([5.3] + [1] * 99, False)],
)
def test_jackknife_requires_twice_the_mean_weight_and_five_percent(weights, is_iid):
    count = len(weights)
    estimate = variance.estimate_robust_variance(np.resize([1.0, -1], count), np.array(weights, float), "cases")
    assert (estimate.variance == approx(count**2 / (count - 1))) is is_iid


def test_random_walk_variance_is_at_least_the_iid_variance():
    assert variance.estimate_random_walk_variance(VarianceEstimate(100.0, 2, np.array([-1.0, 0, 1]))).variance == 100


@pytest.mark.parametrize(
    ("spectrum", "expected_length"),
    [([9] * 3 + [1] * 3, 3), ([9] * 2 + [1] * 3, 5), ([1] * 3 + [9] * 3, 6), ([81] * 3 + [9] * 3 + [1] * 6, 3)],
)
def test_falling_spectrum_is_halved_down_to_three_terms(spectrum, expected_length):
    assert len(variance._trim_spectrum(np.array(spectrum, float))) == expected_length


@pytest.mark.parametrize(("factor", "expected"), [(0.99, False), (1.01, True)])
@pytest.mark.parametrize(("length", "excess_length"), [(3, 3), (12, 3), (12, 12)])
def test_low_frequency_excess_is_an_f_test_at_a_third_of_five_percent(length, excess_length, factor, expected):
    spectrum = np.zeros(length)
    spectrum[:excess_length] = 2 * factor * stats.f.isf(0.05 / 3, excess_length, 200)
    assert variance._has_low_frequency_excess(spectrum, VarianceEstimate(2.0, 200, np.zeros(201))) is expected


@pytest.mark.parametrize(("count", "critical_value"), [(12, 1.28155), (49, 1.28155), (50, 1.64485)])
def test_autocorrelation_test_uses_bias_corrected_ranks(count, critical_value):
    for values in np.random.default_rng(1).normal(size=(100, count)):
        ranks = values.argsort().argsort() - (count - 1) / 2
        statistic = (ranks[1:] @ ranks[:-1] / (ranks @ ranks) + 1 / count) * math.sqrt(count)
        assert variance._is_autocorrelated(values) == (statistic > critical_value)


def test_two_way_variance_is_at_least_that_of_each_dimension():
    fine = VarianceEstimate(3.0, 40, np.zeros(41))
    coarse = VarianceEstimate(8.0, 5, np.zeros(6), cycle=6, repeats=2)
    for pair in ((fine, coarse), (coarse, fine)):
        combined = combine_two_way(*pair, cell_variance=7.0)
        assert (combined.variance, combined.cycle, combined.repeats) == (8, 6, 2)


def test_two_way_variance_of_constant_values_is_zero():
    assert combine_two_way(estimate_iid_variance(np.zeros(5)), estimate_iid_variance(np.zeros(9)), 0.0).variance == 0


@pytest.mark.parametrize(("horizon", "expected_horizon"), [(2, 2), (9, 3)])
def test_panel_horizon_is_capped_at_half_the_periods(horizon, expected_horizon):
    period_sums = np.array([-3.0, -2, -1, 1, 2, 3])
    cases = build_noise_cases(12, periods=build_labels(np.arange(12) // 2))
    estimate = Dependence(cases, horizon).estimate_variance(period_sums.repeat(2) / 2, (0, 1))
    assert estimate.variance == approx(compute_bartlett_variance(period_sums, expected_horizon))


def test_weighted_fixed_effects_cost_one_degree_of_freedom_each():
    weights, codes = np.arange(11.0, 21), np.arange(10) // 5
    deviations = np.random.default_rng(2).normal(size=10)
    means = np.array([np.average(deviations[codes == code], weights=weights[codes == code]) for code in (0, 1)])
    dependence = Dependence(build_noise_cases(10, weights=weights, clusters=build_labels(codes)), horizon=1)
    expected = np.sum((weights * (deviations - means[codes])) ** 2) * 10 / 8
    assert dependence.estimate_variance(weights * deviations, (0, 1)).variance == approx(expected)


@pytest.mark.parametrize(("rows_per_period", "is_sorted", "expected"), [(8, 0, True), (7, 0, False), (8, 1, False)])
def test_unlabelled_series_need_eight_unsorted_rows_per_period(rows_per_period, is_sorted, expected):
    count = 6 * rows_per_period
    observed, *models = np.random.default_rng(3).normal(size=(3, count)) * [[1], [10], [10]]
    periods = build_labels(np.arange(count) % 6)
    cases = build_cases(np.sort(observed) if is_sorted else observed, *models, periods=periods)
    assert Dependence(cases).estimate_variance(np.linspace(-1, 1, count), (0, 1)).serial is expected


@pytest.mark.parametrize(
    ("counts", "expected_label_count"),
    [([2] * 10, 10), ([2] * 9, None), ([2] * 9 + [4], 11), ([2] * 9 + [3], 11), ([2] * 8 + [3, 3], None)],
)
def test_repeated_cases_need_ten_values_of_which_nine_in_ten_repeat(counts, expected_label_count):
    observed = np.arange(len(counts)).repeat(counts)
    labels = row_structure.find_repeated_cases(build_cases(observed, observed))
    assert (None if labels is None else len(labels)) == expected_label_count


@pytest.mark.parametrize(("shape", "expected_degrees_of_freedom"), [((8, 3), 2), ((4, 4), 3), ((3, 8), 4)])
def test_cycle_statistic_is_chi_squared(shape, expected_degrees_of_freedom):
    matrix = np.random.default_rng(4).normal(size=shape)
    is_long_cycle = shape[1] > shape[0]
    contrasts = np.diff(matrix)[:, ::2] if is_long_cycle else matrix - matrix.mean(axis=1)[:, None]
    statistic = expected_degrees_of_freedom * np.sum(contrasts.sum(axis=0) ** 2) / np.sum(contrasts**2)
    z_score = (statistic - expected_degrees_of_freedom) / math.sqrt(expected_degrees_of_freedom)
    expected = stats.chi2.sf(statistic, expected_degrees_of_freedom), -z_score
    assert row_structure._test_cycle([matrix.ravel()], shape[1], np.full((1, 1, 1), 9.0)) == approx(expected)


@pytest.mark.parametrize(("row_count", "column_count", "expected"), [(14, 1, 2), (14, 2, 0), (10, 1, 0)])
def test_cycle_p_value_is_multiplied_by_the_lengths_and_columns(row_count, column_count, expected):
    # Length 2 has the chi-squared statistic row_count / 2: p is 0.008 for 14 rows, and 0.025 for 10.
    assert row_structure.find_cycle_length([np.resize([1.0, -1], row_count)] * column_count) == expected


@pytest.mark.parametrize(("count", "expected"), [(6, True), (8, False)])
def test_unit_root_is_rejected_from_a_scaled_durbin_watson_ratio_of_27(count, expected):
    # The scaled ratio of alternating signs is 4 × (count − 1).
    assert row_structure.may_be_random_walk(np.resize([1.0, -1], count)) is expected


@pytest.mark.parametrize(
    ("observed", "expected"),
    [
        pytest.param(np.arange(10.0) ** 2, True, id="running total"),
        pytest.param(np.arange(9.0) ** 2, False, id="too short"),
        pytest.param(np.ones(10), False, id="constant"),
        pytest.param((np.arange(10.0) - 3) ** 2, False, id="not monotone"),
    ],
)
def test_single_origin_requires_ten_monotone_observed_values(observed, expected):
    predicted = observed - np.arange(len(observed)) ** 3
    assert row_structure.has_single_origin(observed, [predicted]) is expected


def test_clusters_with_a_horizon_take_the_larger_variance():
    values = np.linspace(-1, 1, 12)
    cases = build_noise_cases(12, clusters=build_labels(np.arange(12) % 6))
    assert Dependence(cases, 2).estimate_variance(values, (0, 1)).variance == approx(
        compute_bartlett_variance(values, 2)
    )


@pytest.mark.parametrize(("values", "expected"), [([0, 1, 4, 5], True), ([5, 4, 1, 0], True), ([0, 2, 5, 8], False)])
def test_sort_key_has_irregular_steps(values, expected):
    assert row_structure._is_sort_key(np.array(values, float)) is expected


@pytest.mark.parametrize("count", [30, 1000])
def test_white_noise_test_uses_the_autocorrelation_of_rank_differences(count):
    noise = np.random.default_rng(5).normal(size=count + 1)
    for coefficient in np.linspace(-0.5, 1, 31):
        errors = noise[1:] + coefficient * noise[:-1]
        steps = np.diff(errors.argsort().argsort())
        limit = {30: -0.35, 1000: -0.5 + 2.5 / math.sqrt(999)}[count]
        expected = steps[1:] @ steps[:-1] / (steps @ steps) < limit
        assert row_structure._has_white_noise_errors(errors, [np.zeros(count)]) == expected
