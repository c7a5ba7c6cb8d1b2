"""Curves, scales, ranges and group summaries, against manual calculations and scipy."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from regxl import InputError
from regxl.core.absolute_errors import build_error_distributions
from regxl.core.curves import compute_binned_means, compute_lorenz_curve
from regxl.core.dislocation import compute_dislocation
from regxl.core.losses import find_largest_indexes
from regxl.core.naive import compute_naive_scales, compute_scales_before
from regxl.core.quantiles import count_crossed_cases, list_interval_widths
from regxl.core.scores import Scorer
from regxl.core.sums import are_all_finite
from regxl.core.top_errors import BiasPersistence, compute_total_weights, measure_bias_persistence, rank_group_errors
from regxl.core.usual_range import compute_usual_range
from tests.core.builders import build_cases, build_labels


def test_lorenz_curve_pools_tied_predictions():
    observed, predicted, weights = np.array([[4.0, 1, 2], [9, 0.1 + 0.2, 0.3], [1, 2, 1]])
    weight_shares, observed_shares = compute_lorenz_curve(observed, predicted, weights)
    assert (weight_shares.tolist(), observed_shares.tolist()) == ([0, 0.75, 1], [0, 0.5, 1])
    assert compute_lorenz_curve(np.array([1.0, -1, 0]), predicted, None) is None


def test_binned_means_are_weighted():
    key, values, weights = np.array([[3.0, 1, 2], [5, 10, 2], [4, 1, 3]])
    assert compute_binned_means(key, [values], weights, 2).tolist() == [[4, 4], [4, 5]]


@pytest.mark.parametrize(("row_count", "tolerance"), [(100, 1e-12), (5000, 0.004)], ids=["exact", "binned"])
def test_error_distribution_matches_numpy(row_count, tolerance):
    errors, weights = np.random.default_rng(0).gamma(2, 3, (2, row_count))
    (distribution,) = build_error_distributions(Scorer(build_cases(errors, 0 * errors, weights=weights)), [0])
    levels = np.array([0.1, 0.5, 1])
    expected = np.quantile(errors, levels, weights=weights, method="inverted_cdf")
    assert distribution.compute_quantiles(levels) == approx(expected, rel=tolerance)
    assert distribution.compute_score(3) == approx(np.average(errors**3, weights=weights) ** (1 / 3), rel=1e-9)


def test_dislocation_edge_belongs_to_the_band_nearer_zero():
    cases = build_cases([50] * 5, [100, 100, 100, 100, 0], [110, 111, 90, 100, 1], weights=[1, 2, 3, 3, 1])
    bands = [band for band in compute_dislocation(cases, 0, 1) if band.case_count]
    assert [(band.lower, band.upper, band.weight_share) for band in bands] == [
        (-0.1, -0.05, 0.3),
        (-0.05, 0.05, 0.3),
        (0.05, 0.1, 0.1),
        (0.1, 0.2, 0.2),
        (0.5, None, 0.1),
    ]
    assert (bands[0].case_share, bands[0].actual_to_expected, bands[0].challenger_actual_to_expected) == approx(
        (0.2, 0.5, 5 / 9)
    )


def test_naive_scales_pair_values_one_season_apart_within_a_series():
    values = np.array([1.0, 9, 4, 5, 7, 7, 7, 3])
    series = build_labels(list("aaaabbbc"))
    scales = compute_naive_scales(values, series, np.array([0, 1, 2, 3, 0, 1, 2, 0]), 2)
    assert scales["MASE"] == approx([3.5, 0, np.nan], nan_ok=True)
    assert scales["RMSSE"] == approx([12.5**0.5, 0, np.nan], nan_ok=True)
    with pytest.raises(InputError, match="two values"):
        compute_naive_scales(values, series, np.zeros(8, np.intp), 1)


def test_scales_use_only_periods_before_each_case():
    values = np.array([1.0, 3, 9, 19, 0, 5])
    series, periods = np.array([[0, 0, 0, 0, 1, 1], [0, 1, 2, 3, 0, 1]])
    case_series, case_ends = np.array([[0, 1, 0, 0], [3, 2, 2, 1]])
    scales = compute_scales_before(values, series, periods, 1, case_series, case_ends)
    assert scales["MASE"] == approx([4, 5, 2, np.nan], nan_ok=True)


def test_group_errors_are_weighted_ranked_and_omit_exact_groups():
    cases = build_cases([10, 10, 20, 5], [12, 9, 16, 5], weights=[1, 3, 2, 1])
    groups = build_labels(list("aabc"))
    errors = rank_group_errors(cases, 0, groups)
    assert (errors.group_indexes.tolist(), errors.absolute_error.tolist()) == ([1, 0], [8, 5])
    assert np.array([errors.observed, errors.share, errors.bias]) == approx(
        np.array([[40, 40], [8 / 13, 5 / 13], [-0.2, -0.025]])
    )
    by_value = rank_group_errors(cases, 0, groups, top_count=1, unit_values=np.array([4.0, 4, 1, 1]))
    assert (by_value.group_indexes.tolist(), by_value.share.tolist()) == ([0], [approx(20 / 28)])


@pytest.mark.parametrize(("observed", "expected"), [([5, 5, 7], [1, 1, 3]), ([5, 6, 7], [2, 2, 3])])
def test_actual_repeated_within_a_period_counts_once(observed, expected):
    cases = build_cases(observed, [0, 0, 0], weights=[2, 2, 3], periods=build_labels([1, 1, 2]))
    assert compute_total_weights(cases).tolist() == expected


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        pytest.param([2, 3, 2, 3, 2, 3], BiasPersistence(6, 6, True), id="both tests reject"),
        pytest.param([-2, -3, -2, -3, -2, -3], BiasPersistence(6, 6, True), id="negative bias"),
        pytest.param([2, 3, 2, 3, 2, 0], BiasPersistence(6, 5, False), id="only the t-test rejects"),
        pytest.param([1, 1, 1, 1, 1, 90], BiasPersistence(6, 6, False), id="only the sign test rejects"),
    ],
)
def test_persistent_bias_requires_the_sign_test_and_the_t_test(errors, expected):
    assert measure_bias_persistence(np.array(errors, float)) == expected


@pytest.mark.parametrize(("next_case_count", "variance_ratio"), [(20, 1), (5, 2)])
def test_usual_range_is_the_prediction_interval_of_cube_roots(next_case_count, variance_ratio):
    roots = np.array([5.0, 6, 5.5, 7])
    scale = roots.std(ddof=1) * np.sqrt(variance_ratio + 1 / 4)
    expected = np.array(stats.t.interval(0.95, 3, roots.mean(), scale)) ** 3
    assert compute_usual_range(np.append(roots**3, np.nan), np.full(5, 10.0), next_case_count) == approx(expected)


def test_usual_range_uses_between_4_and_36_periods():
    assert np.isnan(compute_usual_range(np.arange(3.0), np.ones(3), 1)).all()
    assert compute_usual_range(np.array([1000, *[8.0] * 36]), np.ones(37), 1) == approx((8, 8))


def test_largest_indexes_keep_ties_in_order():
    assert find_largest_indexes(np.array([2.0, 5, 2, 7, 2]), 4).tolist() == [3, 1, 0, 2]


def test_only_symmetric_levels_form_intervals_and_equal_quantiles_do_not_cross():
    quantiles = dict(
        zip([0.05, 0.1, 0.25, 0.5, 0.75, 0.9], np.array([[0, 1, 1, 2, 3, 4], [3, 2, 1, 4, 5, 6]]).T, strict=True)
    )
    assert list_interval_widths(quantiles) == [0.5, 0.8]
    assert count_crossed_cases(quantiles) == 1


def test_finite_values_whose_sum_overflows_are_finite():
    assert are_all_finite(np.array([1e308, 1e308]))
    assert not are_all_finite(np.array([1, np.nan]))
