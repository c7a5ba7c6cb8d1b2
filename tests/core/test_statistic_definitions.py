"""Contrasts, rival p-values, sample sizes and likelihoods, against their definitions."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from regxl.core import exposure_basis
from regxl.core.contrasts import Contrast, RatioEstimator, _build_blocks, _estimate_contrast_variance, compute_contrast
from regxl.core.dependence import Dependence
from regxl.core.losses import Losses
from regxl.core.metrics import MAE, RMSE
from regxl.core.scores import Scorer
from regxl.core.segments import Factor, SegmentFinder, SegmentKind, _is_zero_indicator
from regxl.core.significance import Verdict, _compute_rival_p_values, _ModelPair, run_paired_tests
from tests.core.builders import build_cases, build_labels


def build_losses(*errors, metric=MAE, **fields):
    return Losses(Scorer(build_cases(np.zeros(len(errors[0])), *errors, **fields)), metric)


def build_pair(differences):
    """Return the pair whose absolute errors differ by `differences`."""
    losses = build_losses(np.full(len(differences), 100), np.add(100, differences))
    return _ModelPair(losses, 1, 0, Dependence(losses.cases, independent=True))


@pytest.mark.parametrize(
    ("bases", "mask"),
    [([0, 1, 1], [1, 0, 0]), ([1, 1, 0], [1, 1, 0]), ([1, 1, 1], [1, 1, 1])],
    ids=["no base inside", "no base outside", "no case outside"],
)
def test_contrast_with_an_empty_side_is_not_significant(bases, mask):
    ratio = RatioEstimator(np.array([1.0, 5, 2]), np.array(bases, float))
    assert compute_contrast(ratio, np.array(mask, bool), []) == Contrast(0, 1, 0)


def test_statistic_bound_uses_the_variance_of_all_cases():
    # The overall ratio is 2, so the residuals are 3, -1 and -2.
    ratio = RatioEstimator(np.array([7.0, 5, 8]), np.array([2.0, 3, 5]))
    expected = 3 / math.sqrt(14 * 0.2 * 0.8)
    assert ratio.compute_statistic_bounds(build_labels([0, 1, 1])) == approx([expected, -expected])


def test_statistic_against_zero_uses_the_standard_error_of_the_subset():
    # The residuals are 6 inside and -2 outside, so the variance of all cases is 192 / 16 per case.
    mask = np.arange(16) < 4
    contrast = compute_contrast(RatioEstimator(np.where(mask, 9.0, 1), np.ones(16)), mask, [])
    assert contrast.statistic_against_zero == approx(9 / math.sqrt(12 / 4))


@pytest.mark.parametrize(
    ("inside_bases", "outside_bases", "expected_degrees_of_freedom"),
    [
        pytest.param([1, 2, 3, 0, 0], [0, 1, 0, 4, 9], 196 / 98 - 1, id="fewer groups outside"),
        pytest.param([1, 2, 3, 0, 0], [0, 2, 2, 4, 6], 36 / 14 - 1, id="fewer groups inside"),
        pytest.param([1, 5, 0, 0, 0], [0, 2, 2, 4, 6], 36 / 26 - 1, id="under two groups"),
        pytest.param([1, 1, 1, 1, 2], [2, 2, 3, 3, 4], 20, id="balanced"),
    ],
)
def test_contrast_variance_is_the_larger_of_two_estimates(inside_bases, outside_bases, expected_degrees_of_freedom):
    inside_bases, outside_bases = np.array(inside_bases), np.array(outside_bases)
    bases = np.array([inside_bases, outside_bases])
    group_count = (bases.sum(axis=1) ** 2 / (bases**2).sum(axis=1)).min()
    for amounts in np.random.default_rng(0).normal(size=(10, 2, 5)) * bases:
        inside, outside = amounts - bases * amounts.sum() / 20
        side_residuals = amounts - bases * (amounts.sum(axis=1) / [6, 14])[:, None]
        robust = np.sum(([0.7, -0.3] @ side_residuals) ** 2) * group_count / max(group_count - 1, 1)
        pooled = np.sum((inside + outside) ** 2) * np.sum(([0.7, -0.3] @ bases) ** 2) / np.sum(bases.sum(axis=0) ** 2)
        columns = np.array([inside, inside_bases, outside, outside_bases])
        estimate = _estimate_contrast_variance(columns @ columns.T, 0.3, inside.sum(), 20)
        assert estimate == approx((max(robust, pooled), expected_degrees_of_freedom))


@pytest.mark.parametrize(("period_count", "block_count"), [(5, 5), (24, 12), (1000, 25)])
def test_blocks_of_periods_have_equal_lengths(period_count, block_count):
    blocks = _build_blocks(np.arange(period_count), period_count)
    assert blocks.counts.tolist() == [period_count // block_count] * block_count


@np.errstate(invalid="ignore")
def compute_rival_p_values(losses, dependence):
    return _compute_rival_p_values([_ModelPair(losses, rival, 0, dependence) for rival in (1, 2)], dependence)


def test_rival_p_value_is_that_of_the_paired_t_test():
    errors = np.random.default_rng(1).uniform(1, 5, (3, 8))
    losses = build_losses(*errors)
    dependence = Dependence(losses.cases, independent=True)
    assert compute_rival_p_values(losses, dependence) == approx([stats.ttest_rel(*errors[1:]).pvalue])


def test_rival_p_value_with_a_horizon_equals_that_of_the_direct_test():
    losses = build_losses(*np.random.default_rng(1).uniform(1, 5, (3, 8)))
    dependence = Dependence(losses.cases, horizon=2)
    (direct_test,) = run_paired_tests(losses, 1, [2], dependence)
    assert compute_rival_p_values(losses, dependence) == approx([direct_test.p_value])


@pytest.mark.parametrize(
    ("differences", "penalty", "expected"),
    [
        # t = 1: 4 × ((1.960 + 0.842 + penalty)² + 1.960² / 8) is 33.3 without a penalty, and 59.7 with one of 1.
        ([0, 0, 0, 4], 0, 33),
        ([0, 0, 0, 4], 1, 60),
        pytest.param([50, 50, 50, 51], 0, 6, id="minimum factor of 1.5"),
    ],
)
def test_cases_needed_follow_guenther(differences, penalty, expected):
    assert build_pair(differences)._estimate_cases_needed(1, penalty) == expected


@pytest.mark.parametrize("sign", [1, -1])
def test_skewness_penalty_is_ten_times_the_excess_adverse_skewness(sign):
    differences = np.array([5] * 8 + [-4])
    expected = 10 * (-stats.skew(differences) - 0.5) / math.sqrt(9)
    assert build_pair(sign * differences)._compute_skewness_penalty() == approx(expected)
    assert build_pair(sign * (10 - differences))._compute_skewness_penalty() == 0


@pytest.mark.parametrize(("rival_error", "expected"), [(2, Verdict.NO_DIFFERENCE), (-2, Verdict.UNTESTABLE)])
def test_tie_on_one_case_is_no_difference_only_for_equal_predictions(rival_error, expected):
    losses = build_losses([2], [rival_error])
    assert run_paired_tests(losses, 0, [1], Dependence(losses.cases))[0].verdict is expected


def test_rmse_slope_converts_the_mse_difference():
    assert build_losses([3, 3], [5, 5], metric=RMSE).compute_score_slope(0, 1) == approx((5 - 3) / (25 - 9))


def test_clusters_are_downweighted_by_their_total_plus_the_median_total():
    losses = build_losses(np.ones(5), clusters=build_labels([0, 0, 1, 2, 3]))
    ratio = RatioEstimator(np.ones(5), np.array([0.5, 0.5, 2, 6, 0]))
    reweighted = SegmentFinder(losses, [0], {}, independent=False)._downweight_large_clusters(ratio)
    assert reweighted.amounts == approx([2 / 3, 2 / 3, 1 / 2, 1 / 4, 1])
    assert reweighted.bases == approx([1 / 3, 1 / 3, 1, 3 / 2, 0])


@pytest.mark.parametrize(
    ("zero_count", "case_count", "flipped_cases", "expected"),
    [(10, 20, [], True), (9, 20, [], False), (11, 20, [], False), (10, 20, [0], False), (10, 20, [19], False)],
)
def test_zero_indicator_must_agree_on_ten_cases_of_each_kind(zero_count, case_count, flipped_cases, expected):
    is_zero = np.arange(case_count) < zero_count
    values = is_zero ^ np.isin(np.arange(case_count), flipped_cases)
    assert _is_zero_indicator(values.astype(float), is_zero) is expected


def test_total_log_likelihood_is_that_of_t_with_four_degrees_of_freedom():
    # Scaled to the actual total, each expected value misses by a quarter of that total.
    statistic = math.log(2) / math.sqrt(0.2**2 + 2 * 2 / 16)
    expected = stats.t.logpdf(statistic, 4) - stats.t.logpdf(0, 4)
    assert exposure_basis._compute_total_log_likelihood(np.array([2.0, 6]), np.array([2.0, 2])) == approx(expected)
    assert exposure_basis._compute_total_log_likelihood(np.zeros(2), np.ones(2)) == 0


@pytest.mark.parametrize(("zero_count", "expected_slope"), [(0, 1), (2, 1 + math.log(0.25) / 3)])
def test_expected_slope_falls_with_the_share_of_zeros(zero_count, expected_slope):
    exposure = np.arange(1.0, 9)
    rates = 10 - exposure
    amounts = np.where(exposure > zero_count, rates * exposure**2, 0)
    expected = -(((2 - expected_slope) / 0.22) ** 2) / 2
    assert exposure_basis._compute_slope_log_likelihood(amounts, rates, exposure) == approx(expected)


def test_constant_exposure_is_no_evidence_of_proportionality():
    assert exposure_basis.compute_proportionality_log_odds(np.arange(1.0, 9), np.full(8, 0.5)) == 0


def find_segments(errors, prediction):
    """Return the segments of a constant `prediction`, for a factor whose levels are the two halves of `errors`."""
    cases = build_cases(prediction + errors, np.full(len(errors), prediction))
    factor = Factor.from_column(build_labels(np.arange(len(errors)) * 2 // len(errors)), None)
    return SegmentFinder(Losses(Scorer(cases), MAE), [0], {"half": factor}, independent=True).find_segments()


@pytest.mark.parametrize(
    ("prediction", "bias", "expected"),
    [
        pytest.param(1000, 1.05, [SegmentKind.UNDER], id="above a tenth of the errors"),
        pytest.param(1000, 0.95, [], id="below a tenth of the errors"),
        pytest.param(1000, -1.05, [SegmentKind.OVER], id="negative and above a tenth"),
        pytest.param(1000, -0.95, [], id="negative and below a tenth"),
        pytest.param(15, 0.85, [SegmentKind.UNDER], id="above a twentieth of the observed values"),
        pytest.param(15, 0.75, [], id="below a twentieth of the observed values"),
    ],
)
def test_significant_bias_must_also_be_material(prediction, bias, expected):
    errors = np.resize([10.0, -10], 12_000)
    errors[:6000] += bias
    assert [segment.kind for segment in find_segments(errors, prediction)] == expected


def test_error_ratio_is_undefined_if_the_other_cases_are_exact():
    (segment,) = find_segments(np.append(np.resize([1.0, -1], 20), np.zeros(20)), 10)
    assert (segment.kind, segment.level, segment.error_ratio) == (SegmentKind.LARGER, 0, None)
    # t = √40 on 19 degrees of freedom, one-sided, for 2 searches, 2 factors (with the prediction) and 2 levels.
    assert segment.p_value == approx(8 * stats.t.sf(math.sqrt(40), 19))
