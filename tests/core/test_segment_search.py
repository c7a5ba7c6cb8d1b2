"""Contrasts between subsets of cases, and the thresholds of the segment search."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from regxl.core.cases import Labels
from regxl.core.contrasts import (
    RatioEstimator,
    compute_contrast,
    infer_groupings_from_factors,
    infer_groupings_from_order,
    list_groupings,
)
from regxl.core.losses import Losses
from regxl.core.metric_names import parse_metric
from regxl.core.scores import Scorer
from regxl.core.segments import Factor, SegmentFinder, SegmentKind, is_derived_from_outcome
from tests.core.builders import build_cases, build_labels

ROW_COUNT = 4000
REGIONS = np.tile(list("abcd"), ROW_COUNT // 4)
IN_REGION_A = REGIONS == "a"
# Each region has errors of +1 and −1 in equal numbers.
UNIT_ERRORS = np.resize([1.0] * 4 + [-1.0] * 4, ROW_COUNT)


def find_segments(*model_errors, prediction=100.0, metric="MAE"):
    """Return the segments by region, where model 0 leads and has the constant `prediction`."""
    observed = prediction + model_errors[0]
    cases = build_cases(observed, *(observed - errors for errors in model_errors))
    factors = {"Region": Factor.from_column(build_labels(REGIONS), None)}
    finder = SegmentFinder(Losses(Scorer(cases), parse_metric(metric)), cases.model_indexes, factors, independent=True)
    return [segment for segment in finder.find_segments() if segment.factor == "Region"]


@pytest.mark.parametrize(("bias", "kind"), [(2, SegmentKind.UNDER), (-2, SegmentKind.OVER)])
def test_biased_level_is_reported_once_with_its_direction(bias, kind):
    (segment,) = find_segments(UNIT_ERRORS + np.where(IN_REGION_A, bias, 0))
    assert (segment.level, segment.kind, segment.model) == ("a", kind, 0)
    assert np.array_equal(segment.case_mask, IN_REGION_A)


def test_uniform_bias_is_not_a_segment():
    assert find_segments(UNIT_ERRORS + 2) == []


def test_bias_is_not_searched_for_an_upper_quantile():
    segments = find_segments(UNIT_ERRORS + np.where(IN_REGION_A, 0.9, 0), metric="Pinball(0.9)")
    assert segments == []


def test_p_value_is_multiplied_by_the_number_of_tests():
    errors = UNIT_ERRORS + np.where(IN_REGION_A, 0.2, 0)
    (segment,) = find_segments(errors)
    contrast = compute_contrast(RatioEstimator(errors, np.ones(ROW_COUNT)), IN_REGION_A, [])
    # Two searches (bias and error size), two factors (region and prediction), and four levels.
    assert segment.p_value == approx(contrast.p_value * 2 * 2 * 4)


@pytest.mark.parametrize(("error_ratio", "expected"), [(1.19, []), (1.21, [("a", SegmentKind.LARGER, approx(1.21))])])
def test_larger_errors_require_a_ratio_of_six_to_five(error_ratio, expected):
    segments = find_segments(UNIT_ERRORS * np.where(IN_REGION_A, error_ratio, 1))
    assert [(segment.level, segment.kind, segment.error_ratio) for segment in segments] == expected


@pytest.mark.parametrize(("rival_error", "expected"), [(0.995, []), (0.985, [("a", 1)])])
def test_reversal_requires_a_gain_of_one_percent(rival_error, expected):
    segments = find_segments(UNIT_ERRORS, UNIT_ERRORS * np.where(IN_REGION_A, rival_error, 1.02))
    assert [(segment.level, segment.model) for segment in segments if segment.kind is SegmentKind.REVERSAL] == expected


def test_segments_of_the_leader_precede_stronger_ones_of_a_rival():
    segments = find_segments(UNIT_ERRORS + np.where(IN_REGION_A, 0.3, 0), UNIT_ERRORS + np.where(REGIONS == "b", 5, 0))
    assert [(segment.model, segment.level) for segment in segments] == [(0, "a"), (1, "b")]


@pytest.mark.parametrize(("counts", "expected"), [([10, 11], [1, 0]), ([9, 30], []), ([9, 30, 10], [1, 2])])
def test_searched_level_needs_ten_cases_on_each_side(counts, expected):
    labels = build_labels(np.repeat(range(len(counts)), counts))
    assert Factor.from_column(labels, None).searched_levels.tolist() == expected


def test_columns_derived_from_the_outcome_are_detected():
    rng = np.random.default_rng(0)
    claim_counts = rng.poisson(0.5, 200)
    observed = claim_counts * rng.gamma(2, 50, 200)
    predicted = rng.uniform(20, 80, 200)
    cases = build_cases(observed, predicted)
    assert is_derived_from_outcome(build_labels(claim_counts), cases, [0])
    assert is_derived_from_outcome(np.abs(observed - predicted), cases, [0])
    assert not is_derived_from_outcome(rng.normal(size=200), cases, [0])
    assert not is_derived_from_outcome(build_labels(rng.poisson(0.5, 200)), cases, [0])


def test_contrast_of_a_noisy_subset_uses_the_variance_of_each_side():
    rng = np.random.default_rng(0)
    inside, outside = rng.normal(1, 5, 20), rng.normal(size=80)
    ratio = RatioEstimator(np.concatenate([inside, outside]), np.ones(100))
    contrast = compute_contrast(ratio, np.arange(100) < 20, [])
    standard_error = np.sqrt((inside.var() / 20 + outside.var() / 80) * 20 / 19)
    statistic = (inside.mean() - outside.mean()) / standard_error
    assert contrast.statistic == approx(statistic)
    assert contrast.p_value == approx(2 * stats.t.sf(abs(statistic), 19))


def test_contrast_of_a_constant_subset_uses_the_overall_variance():
    values = np.concatenate([np.ones(20), np.random.default_rng(0).normal(size=80)])
    ratio = RatioEstimator(values, np.ones(100))
    contrast = compute_contrast(ratio, np.arange(100) < 20, [])
    expected = (1 - values[20:].mean()) / (values.std() * np.sqrt(1 / 20 + 1 / 80))
    assert contrast.statistic == approx(expected)
    assert contrast.statistic_against_zero == approx(1 / (values.std() / np.sqrt(20)))
    assert ratio.compute_statistic_bounds(build_labels(np.arange(100) >= 20)) == approx([expected, -expected])


def test_clustered_contrast_uses_the_cluster_means_and_needs_three_clusters():
    inside = np.array([9.0, -4, 15, 2])
    outside = np.random.default_rng(0).normal(size=16)
    clusters = build_labels(np.arange(200) // 10)
    ratio = RatioEstimator(np.concatenate([inside, outside])[clusters.codes], np.ones(200))
    contrast = compute_contrast(ratio, clusters.codes < 4, [clusters])
    statistic = (inside.mean() - outside.mean()) / np.sqrt((inside.var() / 4 + outside.var() / 16) * 4 / 3)
    assert (contrast.statistic, contrast.p_value) == approx((statistic, 2 * stats.t.sf(statistic, 3)))
    assert compute_contrast(ratio, clusters.codes < 2, [clusters]).p_value == 1


@pytest.mark.parametrize(("period_count", "expected"), [(4, [10]), (12, [10, 12]), (13, [10, 13, 12])])
def test_groupings_omit_fixed_effects_and_add_blocks_of_periods(period_count, expected):
    clusters, periods = map(build_labels, np.indices((10, period_count)).reshape(2, -1))
    cases = build_cases(np.zeros(10 * period_count), clusters=clusters, periods=periods)
    assert [len(labels) for labels in list_groupings(cases)] == expected


def test_row_order_gives_runs_for_eight_runs_and_blocks_for_autocorrelation():
    levels = build_labels(np.arange(300) // 20 % 2)
    alternating = np.resize([1.0, 1, -1, -1, 1, -1], 300)
    by_level = infer_groupings_from_order([alternating], levels)
    assert [[len(labels) for labels in groupings] for groupings in by_level] == [[15], []]
    by_level = infer_groupings_from_order([np.sin(np.arange(300) / 30)], levels)
    assert [[len(labels) for labels in groupings] for groupings in by_level] == [[15, 12], [15, 12]]


def test_factors_that_are_constant_within_series_identify_the_series():
    rng = np.random.default_rng(0)
    series = np.arange(300) // 15
    (units,) = infer_groupings_from_factors(
        [Labels(codes[series], range(10)) for codes in rng.integers(0, 10, (5, 20))]
    )
    assert len(units) == len(units.encode_pairs(build_labels(series))) == 20
    assert infer_groupings_from_factors([Labels(codes, range(10)) for codes in rng.integers(0, 10, (5, 300))]) == []
