"""Conditional tests on few clusters or periods, and dependence that is inferred from unlabelled rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

import regxl
from regxl import Verdict
from regxl.core.cases import Labels
from regxl.core.dependence import is_fixed_effect
from regxl.core.row_structure import has_single_origin
from regxl.core.variance import (
    VarianceEstimate,
    combine_two_way,
    compute_centered_ranks,
    estimate_iid_variance,
    estimate_serial_variance,
)
from tests.benchmarks import verdicts


def compare_errors(new_errors, old_errors, **options):
    return regxl.compare({"new": new_errors, "old": old_errors}, metric="MSE", **options)


@pytest.mark.parametrize(("role", "unit"), [("time", "periods"), ("cluster", "clusters")])
def test_few_units_are_fixed_effects(role, unit):
    rng = np.random.default_rng(0)
    new, old = rng.normal(size=(2, 900)) * [[1], [1.3]]
    labels = rng.choice(["2025-Q1", "2025-Q2", "2025-Q3"], 900)
    result = compare_errors(new, old, **{role: labels})
    (paired_test,) = result.leads[0].duels
    fit = sm.OLS(old**2 - new**2, pd.get_dummies(labels, dtype=float)).fit()
    assert paired_test.difference / paired_test.statistic == approx(np.sqrt(fit.mse_resid / 900))
    assert paired_test.verdict is Verdict.REAL
    assert [(effect.unit, effect.exceptions) for effect in paired_test.conditional_on] == [(unit, ())]
    assert f"is real in these 3 {unit}, and holds in each." in result.headline
    assert f"for these 3 {unit} only." in " ".join(result.explanation)


def test_conditional_test_lists_the_series_in_which_the_leader_is_behind():
    rng = np.random.default_rng(1)
    plant, week = np.repeat(["Leeds", "Porto", "Graz"], 60), np.tile(np.arange(60), 3)
    new, old = rng.normal(size=(2, 180))
    old *= np.where(plant == "Porto", 0.5, 2.5)
    result = compare_errors(new, old, cluster=plant, time=week)
    (paired_test,) = result.leads[0].duels
    weekly_differences = pd.Series(old**2 - new**2).groupby(week).mean()
    assert paired_test.statistic == approx(stats.ttest_1samp(weekly_differences, 0).statistic)
    assert [effect.exceptions for effect in paired_test.conditional_on] == [("Porto",)]
    assert "is real over these 3 clusters together, but does not hold in Porto." in result.headline
    assert "The lead does not hold over old in Porto." in " ".join(result.explanation)


def test_five_clusters_are_a_random_sample():
    new, old = np.random.default_rng(2).normal(size=(2, 200))
    (paired_test,) = compare_errors(new, old, cluster=np.arange(200) % 5).leads[0].duels
    cluster_means = (old**2 - new**2).reshape(-1, 5).mean(axis=0)
    assert paired_test.p_value == approx(stats.ttest_1samp(cluster_means, 0).pvalue)
    assert not paired_test.conditional_on


def test_seasonal_lead_has_an_interval_within_its_monthly_differences():
    rng = np.random.default_rng(3)
    store, month = np.indices((80, 12)).reshape(2, -1)
    new = rng.uniform(15, 25, len(month))
    old = new + 3 - 7 * np.cos(np.pi * month / 6) + rng.normal(size=len(month))
    paired_test = regxl.compare({"new": new, "old": old}, cluster=store, time=month).test("old", "new", "MAE")
    monthly_differences = pd.Series(old - new).groupby(month).mean()
    assert paired_test.serial
    assert monthly_differences.min() < paired_test.lower < paired_test.upper < monthly_differences.max()


def test_repeated_cross_validation_is_clustered_by_case():
    rng = np.random.default_rng(4)
    case = rng.permutation(np.tile(np.arange(70), 3))
    observed = rng.normal(size=70)[case]
    errors = rng.normal(size=(2, 70))[:, case] + rng.normal(0, 0.2, (2, 210))
    result = regxl.compare(observed, {"forest": observed - errors[0], "ridge": observed - errors[1]}, metric="MSE")
    case_means = pd.Series(errors[0] ** 2 - errors[1] ** 2).groupby(case).mean()
    assert result.leads[0].duels[0].statistic == approx(abs(stats.ttest_1samp(case_means, 0).statistic))
    assert result.leads[0].duels[0].repeats == 3
    assert "3 rows for each observed value" in " ".join(result.explanation)


def test_counts_with_ties_are_not_repeated_cases():
    rng = np.random.default_rng(5)
    for _ in range(20):
        observed = rng.poisson(12, 60)
        (lead,) = verdicts.find_leads(observed, dict(enumerate(rng.normal(12, 1, (2, 60)))), metric="MSE")
        assert not lead.duels[0].repeats


@pytest.mark.parametrize("is_dated", [False, True])
def test_constant_forecasts_use_the_random_walk_variance(is_dated):
    rng = np.random.default_rng(6)
    observed = 50 + rng.normal(size=9).cumsum()
    rows = rng.permutation(9) if is_dated else np.arange(9)
    options = {"time": rows} if is_dated else {}
    result = regxl.compare(observed[rows], {"last": 50.0, "mean": 47.0}, metric="MSE", **options)
    (paired_test,) = result.leads[0].duels
    step_variance = np.mean(np.diff((observed - 50) ** 2 - (observed - 47) ** 2) ** 2)
    covariance = step_variance * np.minimum.outer(np.arange(1, 10), np.arange(1, 10))
    assert paired_test.difference / paired_test.statistic == approx(np.sqrt(covariance.mean()))
    assert paired_test.single_origin
    assert paired_test.cases_needed is None
    assert "errors that accumulate from one forecast origin" in " ".join(result.explanation)


def test_far_worse_constant_forecast_is_excluded_from_the_best_set():
    observed = 50 + np.random.default_rng(7).normal(size=12).cumsum()
    assert regxl.compare(observed, {"near": 50.0, "far": 90.0}).best_set == ["near"]


@pytest.mark.parametrize(
    ("unit_count", "case_count", "expected"),
    [(1, 50, False), (2, 10, True), (2, 9, False), (4, 20, True), (5, 50, False)],
)
def test_fixed_effects_have_two_to_four_units_and_five_cases_per_unit(unit_count, case_count, expected):
    assert is_fixed_effect(Labels(np.arange(case_count) % unit_count, range(unit_count))) is expected


@pytest.mark.parametrize("series_count", [4, 100], ids=["short cycle", "long cycle"])
def test_interleaved_series_are_clustered_by_their_cycle(series_count):
    rng = np.random.default_rng(8)
    biases = rng.normal(0, 2, (2, 1, series_count))
    new, old = (biases + rng.normal(size=(2, 23, series_count))).reshape(2, -1)
    paired_test = compare_errors(new, old).test("new", "old", "MSE")
    series_means = (new**2 - old**2).reshape(-1, series_count).mean(axis=0)
    assert paired_test.cycle == series_count
    assert paired_test.statistic == approx(stats.ttest_1samp(series_means, 0).statistic, rel=0.05)


def test_horizon_must_be_below_the_case_count():
    new, old = [1, 2, 3, 9], [2, 2, 2, 2]
    assert compare_errors(new, old, horizon=3).test("new", "old", "MSE").difference == approx(95 / 4 - 4)
    with pytest.raises(regxl.InputError, match="horizon=4"):
        compare_errors(new, old, horizon=4).test("new", "old")


def test_two_way_variance_has_satterthwaite_degrees_of_freedom():
    by_cluster = VarianceEstimate(10.0, 40, np.zeros(41), "clusters")
    by_period = VarianceEstimate(8.0, 5, np.zeros(6), "periods", serial=True)
    combined = combine_two_way(by_cluster, by_period, cell_variance=2.0)
    assert (combined.variance, combined.degrees_of_freedom) == approx((16, 16**2 / (10**2 / 40 + 6**2 / 5)))
    assert (combined.unit, combined.serial, len(combined.unit_sums)) == ("periods", True, 41)
    without_excess = combine_two_way(by_cluster, by_period, cell_variance=9.0)
    assert (without_excess.variance, without_excess.degrees_of_freedom) == approx((10, 40))
    assert without_excess.unit == "clusters"


def test_centered_ranks_match_scipy():
    values = np.array([3.0, 1, 3, 7, 0, 3])
    assert compute_centered_ranks(values) == approx(stats.rankdata(values) - 3.5)


@pytest.mark.parametrize(("length", "expected"), [(9, False), (10, True)])
def test_autocorrelation_is_tested_from_ten_values(length, expected):
    trend = np.arange(length) - (length - 1) / 2
    assert estimate_serial_variance(estimate_iid_variance(trend)).serial is expected


@pytest.mark.parametrize(("length", "expected"), [(5, False), (6, True)])
def test_linear_forecasts_have_a_single_origin_from_six_values(length, expected):
    observed = np.resize([3.0, 1, 4], length)
    line = np.arange(length) * 2.0
    assert has_single_origin(observed, [line, -line]) is expected
    assert not has_single_origin(observed, [line, observed])
