"""The paired test against scipy and statsmodels, the consistency of its outputs, and its edge cases."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

import regxl
from regxl import ErrorValue, Verdict
from tests.benchmarks import verdicts
from tests.cli_runner import run_compare_json


def simulate_holdout(design, seed=0, **options):
    return design(np.random.default_rng(seed), **options)


def run_mse_test(arguments, **options):
    return regxl.compare(**arguments | options).test("0", "1", "MSE")


def compute_loss_differences(arguments):
    return arguments["obs"][0] ** 2 - arguments["obs"][1] ** 2


def compute_statsmodels_standard_error(arguments, cov_type, weights=1.0, **options):
    differences = compute_loss_differences(arguments)
    return sm.WLS(differences, np.ones(len(differences)), weights).fit(cov_type=cov_type, cov_kwds=options).bse[0]


def get_standard_error(paired_test):
    return paired_test.difference / paired_test.statistic


def compute_small_sample_factor(unit_count, horizon):
    """Return the factor of Harvey, Leybourne and Newbold (1997), equation 9."""
    return np.sqrt((unit_count + 1 - 2 * horizon + horizon * (horizon - 1) / unit_count) / unit_count)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_short_input_matches_the_paired_t_test_in_any_unit(unit):
    a, b = np.array([[1, 2, 3, 4, 5], [2, 1, 2, 2, 3]])
    paired_test = regxl.compare({"a": a * unit, "b": b * unit}).test("a", "b")
    assert (paired_test.statistic, paired_test.p_value) == approx(tuple(stats.ttest_rel(a**2, b**2)))


@pytest.mark.parametrize("options", [{"independent": True}, {"horizon": 1}])
def test_independent_option_overrides_detected_autocorrelation(options):
    series = simulate_holdout(verdicts.simulate_ar1_series, row_count=200, rho=0.9)
    t_test = stats.ttest_1samp(compute_loss_differences(series), 0)
    assert run_mse_test(series, **options).p_value == approx(t_test.pvalue)
    assert run_mse_test(series, time=np.arange(200), **options).p_value == approx(t_test.pvalue)
    assert regxl.compare(**series, time=np.arange(200), **options).dependence.time is None
    assert run_mse_test(series).serial and abs(run_mse_test(series).statistic) < abs(t_test.statistic) / 1.5


@pytest.mark.parametrize(("row_count", "horizon"), [(6, 2), (9000, 5)])
def test_horizon_matches_statsmodels_hac(row_count, horizon):
    series = simulate_holdout(verdicts.simulate_ar1_series, row_count=row_count, rho=0.5)
    paired_test = run_mse_test(series, horizon=horizon)
    assert get_standard_error(paired_test) == approx(
        compute_statsmodels_standard_error(series, "HAC", maxlags=horizon - 1)
        / compute_small_sample_factor(row_count, horizon)
    )
    assert paired_test.p_value == approx(2 * stats.t.sf(abs(paired_test.statistic), row_count - 1))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_unequal_clusters_match_statsmodels(is_weighted):
    arguments = simulate_holdout(
        verdicts.simulate_panel, series_count=80, period_count=12, series_effect=1, order="ragged", labels="cluster"
    )
    row_count = len(arguments["cluster"])
    weights = np.random.default_rng(1).random(row_count) if is_weighted else np.ones(row_count)
    paired_test = run_mse_test(arguments, weights=weights)
    assert get_standard_error(paired_test) == approx(
        compute_statsmodels_standard_error(arguments, "cluster", weights, groups=arguments["cluster"])
    )
    assert paired_test.p_value == approx(2 * stats.t.sf(abs(paired_test.statistic), 79))


@pytest.mark.parametrize("cases_per_cell", [1, 2])
def test_two_way_clustering_matches_statsmodels(cases_per_cell):
    panel = simulate_holdout(
        verdicts.simulate_panel, series_count=60, period_count=40, series_effect=1, period_shock=0.5, horizon=1
    )
    panel["cluster"] //= cases_per_cell
    cluster_columns = np.column_stack([panel["cluster"], panel["time"]])
    assert get_standard_error(run_mse_test(panel)) == approx(
        compute_statsmodels_standard_error(panel, "cluster", groups=cluster_columns)
    )


def test_periods_with_a_horizon_match_statsmodels_driscoll_kraay():
    panel = simulate_holdout(
        verdicts.simulate_panel, series_count=20, period_count=60, period_shock=1, rho=0.5, labels="time", horizon=3
    )
    expected = compute_statsmodels_standard_error(
        panel, "hac-groupsum", time=panel["time"], maxlags=2, use_correction=False
    )
    assert get_standard_error(run_mse_test(panel)) == approx(expected / compute_small_sample_factor(60, 3))


def test_cosine_variance_matches_its_definition():
    series = simulate_holdout(verdicts.simulate_ar1_series, row_count=300, rho=0.7)
    paired_test = run_mse_test(series)
    term_count = int(0.4 * 300 ** (2 / 3))
    basis = np.sqrt(2 / 300) * np.cos(np.pi * np.outer(np.arange(1, term_count + 1), np.arange(300) + 0.5) / 300)
    assert get_standard_error(paired_test) == approx(
        np.sqrt(np.mean((basis @ compute_loss_differences(series)) ** 2) / 300)
    )
    assert paired_test.p_value == approx(2 * stats.t.sf(abs(paired_test.statistic), term_count))


def test_long_series_matches_the_theoretical_variance():
    """Squares of AR(1) errors have variance 2 and autocorrelation ρ²."""
    paired_test = run_mse_test(simulate_holdout(verdicts.simulate_ar1_series, row_count=200_000, rho=0.8))
    assert get_standard_error(paired_test) == approx(np.sqrt(4 * (1 + 0.64) / (1 - 0.64) / 200_000), rel=0.08)


def test_dominant_cluster_uses_the_jackknife():
    arguments = simulate_holdout(verdicts.simulate_dominant_cluster, cluster_count=30)
    differences = compute_loss_differences(arguments)
    leave_one_out_means = np.array([differences[arguments["cluster"] != label].mean() for label in range(30)])
    paired_test = run_mse_test(arguments)
    sizes = np.bincount(arguments["cluster"])
    assert get_standard_error(paired_test) == approx(
        np.sqrt(29 / 30 * np.sum((leave_one_out_means - differences.mean()) ** 2))
    )
    assert paired_test.p_value == approx(2 * stats.t.sf(abs(paired_test.statistic), sizes.sum() ** 2 / (sizes @ sizes)))


def test_holm_p_values_and_intervals_match_statsmodels():
    errors = dict(zip("abcd", np.random.default_rng(4).normal(size=(4, 200)) * [[1], [1.1], [1.2], [1.4]], strict=True))
    (lead,) = regxl.compare(errors, metric="MAE", independent=True).leads
    t_tests = {pair: stats.ttest_rel(*(np.abs(errors[name]) for name in pair)) for pair in combinations("dcba", 2)}
    holm_p_values = dict(
        zip(t_tests, multipletests([t_test.pvalue for t_test in t_tests.values()], method="holm")[1], strict=True)
    )
    assert lead.leader == "a"
    for paired_test in lead.duels:
        t_test, adjusted_p_value = t_tests[paired_test.rival, "a"], holm_p_values[paired_test.rival, "a"]
        bounds = t_test.confidence_interval(1 - 0.05 * t_test.pvalue / adjusted_p_value)
        assert (paired_test.lower, paired_test.upper, paired_test.adjusted_p_value) == approx(
            (*bounds, adjusted_p_value)
        )


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        (partial(verdicts.simulate_normal_errors, row_count=100, model_count=4, effect_size=4), Verdict.REAL),
        (
            partial(
                verdicts.simulate_panel,
                series_count=30,
                period_count=12,
                series_effect=1,
                period_shock=0.3,
                model_count=3,
                effect_size=8,
            ),
            Verdict.REAL,
        ),
        (partial(verdicts.simulate_opposite_biases, row_count=1000, sigma=2), Verdict.FEW_CASES),
        (partial(verdicts.simulate_opposite_biases, row_count=400, sigma=2), Verdict.FEW_CLAIMS),
    ],
    ids=["independent rows", "panel", "heavy tail", "few claims"],
)
def test_interval_p_value_verdict_and_best_set_agree(design, expected):
    seen_verdicts = set()
    for arguments in verdicts.generate_holdouts(design, 15):
        result = regxl.compare(**arguments | {"metric": "RMSE"})
        for paired_test in result.leads[0].duels:
            is_significant = paired_test.verdict is Verdict.REAL
            assert (paired_test.lower > 0) == is_significant
            assert (paired_test.adjusted_p_value < 0.05) == is_significant
            assert (paired_test.rival not in result.best_set) == is_significant
            seen_verdicts.add(paired_test.verdict)
    assert seen_verdicts >= {expected, Verdict.TOO_CLOSE}


@pytest.mark.parametrize("sign", [1, -1])
def test_skewness_against_the_leader_widens_only_the_bound_nearer_zero(sign):
    differences = np.random.default_rng(0).permutation([*[1.0] * 60, *[0.5] * 39, -25])
    models = [30 + differences, np.full(100, 30.0)][::sign]
    arguments = verdicts.build_error_arguments(models)
    paired_test = regxl.compare(**arguments).test("0", "1", "MAE")
    t_test = stats.ttest_1samp(differences, 0)
    penalty = 10 * (-stats.skew(differences) - 0.5) / 100**0.5
    lower, upper = t_test.confidence_interval()
    assert t_test.pvalue < 0.05
    assert paired_test.verdict is Verdict.FEW_CASES
    expected = [lower - penalty * stats.sem(differences), upper]
    assert sorted([sign * paired_test.lower, sign * paired_test.upper]) == approx(expected)
    textbook_test = regxl.compare(**arguments, independent=True).test("0", "1", "MAE")
    assert (textbook_test.verdict, textbook_test.p_value) == (Verdict.FEW_CASES, approx(t_test.pvalue))


def test_cases_needed_match_a_power_analysis():
    errors = simulate_holdout(verdicts.simulate_normal_errors, row_count=200, seed=3)
    differences, paired_test = compute_loss_differences(errors), run_mse_test(errors)
    expected = sm.stats.TTestPower().solve_power(
        abs(differences.mean()) / differences.std(ddof=1), alpha=0.05, power=0.8
    )
    assert paired_test.cases_needed == approx(expected, rel=0.05)
    assert f"About {paired_test.cases_needed:,} cases would settle" in " ".join(
        regxl.compare(**errors, metric="MSE").explanation
    )


@pytest.mark.parametrize(
    ("claim_count", "expected"), [(0, Verdict.FEW_CLAIMS), (29, Verdict.FEW_CLAIMS), (30, Verdict.REAL)]
)
def test_verdict_requires_thirty_claims(claim_count, expected):
    observed = np.random.default_rng(0).permutation(np.arange(500) < claim_count) * 10.0
    result = regxl.compare(observed, {"near": 0.6, "far": 3.0}, metric="RMSE")
    assert result.leads[0].duels[0].verdict is expected
    is_reported = f"too few claims to tell: {claim_count} values above 0" in " ".join(result.explanation)
    assert is_reported == (expected is Verdict.FEW_CLAIMS)
    assert result.test("near", "far", "MAE").verdict is not Verdict.FEW_CLAIMS


@pytest.mark.parametrize(("row_count", "has_caveat"), [(100, True), (1000, False)])
def test_significant_lead_on_few_cases_has_a_caveat(row_count, has_caveat):
    result = regxl.compare(
        **simulate_holdout(verdicts.simulate_normal_errors, row_count=row_count, effect_size=row_count**0.5)
    )
    assert result.leads[0].duels[0].verdict is Verdict.REAL
    assert ("one rare, large error could still overturn the lead" in " ".join(result.explanation)) == has_caveat


@pytest.mark.parametrize("key", ["observed", "prediction", "error", "size"])
@pytest.mark.parametrize("sign", [1, -1])
def test_sorted_rows_are_not_treated_as_a_time_series(key, sign):
    rng = np.random.default_rng(2)
    means = rng.gamma(2, 2, 400)
    observed, a, b = means + rng.normal(size=400), means, 0.7 * means + 1.2
    keys = {"observed": observed, "prediction": a, "error": observed - b, "size": np.abs(observed - b)}
    order = np.argsort(sign * keys[key])
    paired_test = regxl.compare(observed[order], {"a": a[order], "b": b[order]}).test("a", "b")
    assert paired_test.statistic == approx(stats.ttest_rel((observed - a) ** 2, (observed - b) ** 2).statistic)


@pytest.mark.parametrize("horizon", [None, 4])
def test_shuffled_dates_give_the_test_of_rows_in_time_order(horizon):
    series, order = (
        simulate_holdout(verdicts.simulate_ar1_series, row_count=96, rho=0.8),
        np.random.default_rng(1).permutation(96),
    )
    shuffled = verdicts.build_error_arguments([errors[order] for errors in series["obs"].values()])
    dates = pd.Series(pd.date_range("2020-01-01", periods=96, freq="MS")[order])
    in_order = run_mse_test(series, time=np.arange(96), horizon=horizon)
    assert run_mse_test(shuffled, time=dates, horizon=horizon).p_value == approx(in_order.p_value)
    assert in_order.p_value != approx(run_mse_test(series, independent=True).p_value)


def test_constant_cluster_or_period_column_is_ignored():
    panel = simulate_holdout(verdicts.simulate_panel, series_count=40, period_count=12, series_effect=1, period_shock=1)
    constant = np.zeros(480)
    assert run_mse_test(panel, time=constant) == run_mse_test(panel, time=None)
    assert run_mse_test(panel, cluster=constant) == run_mse_test(panel, cluster=None)
    assert regxl.compare(**panel | {"time": constant}).dependence.time is None
    assert run_mse_test(panel, cluster=constant, time=constant).verdict is Verdict.UNTESTABLE


@pytest.mark.parametrize("labels", ["both", "cluster"])
@pytest.mark.parametrize("horizon", [2, 12, 18])
def test_horizon_never_lowers_the_p_value_of_clusters(labels, horizon):
    panel = simulate_holdout(verdicts.simulate_panel, series_count=40, period_count=12, series_effect=1, labels=labels)
    assert run_mse_test(panel, time=None).p_value <= run_mse_test(panel, horizon=horizon).p_value * (1 + 1e-12) < 1


@pytest.mark.parametrize("options", [{"horizon": 2}, {"cluster": [1, 1, 2, 2]}])
def test_independent_conflicts_with_horizon_and_cluster(options):
    with pytest.raises(regxl.InputError, match="both independent and"):
        regxl.compare({"a": [1, 2, 3, 9], "b": [2, 2, 2, 2]}, independent=True, **options)


@pytest.mark.parametrize("row_count", [1, 2, 3, 5, 12, 48])
def test_small_inputs_have_a_p_value_unless_untestable(row_count):
    rng = np.random.default_rng(row_count)
    horizons = [None, 1, max(row_count // 2, 1)]
    for roles, horizon in product([(), ("cluster",), ("time",), ("cluster", "time")], horizons):
        labels = {role: rng.integers(0, rng.integers(1, 15), row_count) for role in roles}
        errors = rng.integers(0, rng.integers(1, 5), (3, row_count))
        arguments = verdicts.build_error_arguments(errors, weights=rng.integers(1, 4, row_count))
        result = regxl.compare(**arguments, **labels, horizon=horizon)
        assert "nan" not in " ".join(result.explanation)
        assert result.best_set
        for paired_test in (paired_test for lead in result.leads for paired_test in lead.duels):
            assert np.isnan(paired_test.p_value) == (paired_test.verdict in (Verdict.UNTESTABLE, Verdict.NO_DIFFERENCE))


@pytest.fixture(scope="module")
def panel_frame():
    panel = simulate_holdout(
        verdicts.simulate_panel, series_count=40, period_count=12, series_effect=1, model_count=3, effect_size=20
    )
    actual = np.random.default_rng(1).uniform(50, 150, 480)
    months = [f"2024-{month + 1:02}" for month in panel["time"]]
    models = {name: actual - panel["obs"][model] for model, name in enumerate(("ETS", "ARIMA", "Naive"))}
    return pd.DataFrame(
        {"sku": [f"S{index}" for index in panel["cluster"]], "month": months, "actual": actual, **models}
    )


def test_rank_lists_the_models_with_their_gaps(panel_frame):
    obs, sku, month = ([[name], *([cell] for cell in panel_frame[name])] for name in ("actual", "sku", "month"))
    preds = [["ETS", "ARIMA", "Naive"], *panel_frame.iloc[:, 3:].to_numpy().tolist()]
    header, *rows = regxl.evaluate("REG_RANK", obs, preds, None, "MAE", sku, month)
    losses = panel_frame.iloc[:, 3:].sub(panel_frame.actual, axis=0).abs()
    scores = losses.mean().sort_values()
    assert header == ["Model", "MAE", "Gap", "Lower 95%", "Upper 95%", "Verdict"]
    assert [row[0] for row in rows] == list(scores.index)
    assert np.array([row[1:3] for row in rows]) == approx(np.column_stack([scores, scores - scores.iloc[0]]))
    assert [row[5] for row in rows[1:]] == ["too close to call", "the lead is real"]
    assert "40 clusters (sku) and 12 periods (month)" in rows[0][5]
    by_sku = losses.groupby(panel_frame.sku).mean()
    by_sku_row = regxl.evaluate("REG_RANK", obs, preds, None, "MAE", sku)[2]
    assert by_sku_row[3:5] == approx(
        list(stats.ttest_rel(by_sku[by_sku_row[0]], by_sku[rows[0][0]]).confidence_interval())
    )
    rank_frame = regxl.compare(
        panel_frame.actual, panel_frame.iloc[:, 3:], cluster=panel_frame.sku, time=panel_frame.month
    ).rank("MAE")
    assert rank_frame.to_numpy().tolist() == rows


def test_rank_handles_metrics_without_a_test_score_or_direction():
    obs = [["y"], [1], [2], [4]]
    preds = [["A", "B"], [1, 0], [3, 4], [4, 7]]
    untested_row = regxl.evaluate("REG_RANK", obs, preds, None, "MaxAE")[2]
    assert untested_row == ["B", 3, 2, ErrorValue.NA, ErrorValue.NA, "MaxAE has no test"]
    assert regxl.evaluate("REG_RANK", obs, preds, None, "Deviance(2)")[2][:2] == ["B", ErrorValue.NUM]
    assert regxl.evaluate("REG_RANK", obs, preds, None, "ME")[0][0] is ErrorValue.VALUE


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--cluster", "sku", "--time", "month"], {"clusters": "sku", "time": "month"}),
        (["--independent"], {"clusters": None, "time": None}),
    ],
)
def test_json_reports_the_dependence_and_the_best_set(panel_frame, tmp_path, options, expected):
    panel_frame.to_csv(tmp_path / "panel.csv", index=False)
    findings = run_compare_json(tmp_path / "panel.csv", *options)["findings"]
    assert findings["dependence"] == expected
    assert findings["best_set"][0] == (panel_frame.iloc[:, 3:].sub(panel_frame.actual, axis=0) ** 2).mean().idxmin()
    assert "Naive" not in findings["best_set"]
