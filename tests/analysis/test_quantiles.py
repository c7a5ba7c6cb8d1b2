"""Quantiles and intervals, from a table's headings to scores, tests and groups."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import mean_pinball_loss

import regxl
from regxl import ErrorValue, InputError, evaluate
from regxl.analysis.quantiles import Interval, QuantileScores, find_miscovered_interval, select_quantile_metrics
from tests.analysis.helpers import build_range, compute_findings
from tests.cli_runner import run_compare_json
from tests.render.sheet_reader import write_report
from tests.support import get_shared_path

SMALL_TABLE = pd.DataFrame(
    {"actual": [10, 20, 30, 40], "q10": [6, 15, 24, 33], "q50": [11, 19, 33, 38], "q90": [15, 26, 37, 47]}
)
SMALL_QUANTILES = SMALL_TABLE.drop(columns="actual")
SMALL_WIS = 41 / 30


@pytest.fixture
def table():
    """Two models with 80% and 95% intervals, headed as in Nixtla's libraries, and one model without intervals."""
    rng = np.random.default_rng(0)
    mean = rng.uniform(50, 150, 200)
    columns = {"region": rng.choice(["North", "South"], 200), "y": mean + rng.normal(0, 10, 200)}
    for name, sigma in (("ETS", 10), ("ARIMA", 4)):
        columns[name] = mean + rng.normal(0, 2, 200)
        for width, z_score in ((80, 1.28), (95, 1.96)):
            columns[f"{name}-lo-{width}"] = columns[name] - z_score * sigma
            columns[f"{name}-hi-{width}"] = columns[name] + z_score * sigma
    return pd.DataFrame(columns | {"Naive": mean + rng.normal(0, 9, 200)})


def compute_interval_scores(table, model):
    """Return each case's weighted interval score, in the form of Bracher, Ray, Gneiting and Reich (2021)."""
    total = 0
    for width in (80, 95):
        lower, upper = table[f"{model}-lo-{width}"], table[f"{model}-hi-{width}"]
        alpha = 1 - width / 100
        total += alpha / 2 * (upper - lower + 2 / alpha * ((lower - table.y).clip(0) + (table.y - upper).clip(0)))
    return total / 2


def compute_coverage(table, model, width):
    return table.y.between(table[f"{model}-lo-{width}"], table[f"{model}-hi-{width}"]).mean()


def compare_models(table, **options):
    return regxl.compare(table.y, table.drop(columns=["region", "y"]), **options)


def test_unnamed_quantiles_are_one_model_in_every_interface():
    scores = regxl.compare_table(SMALL_TABLE).scores
    assert list(scores) == ["Quantile forecast"]
    assert scores["Quantile forecast"][["WIS", "Coverage(0.8)", "MAE"]].tolist() == approx([SMALL_WIS, 1, 1.75])
    observed, quantiles = build_range(SMALL_TABLE, "actual"), build_range(SMALL_QUANTILES)
    assert ["WIS", approx(SMALL_WIS)] in [row[:2] for row in evaluate("REG_COMPARE", observed, quantiles)]
    for levels in ([[0.1, 0.5, 0.9]], quantiles[:1], "0.1,0.5,0.9", "10%; 50%; 90%", "0,1; 0,5; 0,9"):
        assert evaluate("REG_WIS", observed, quantiles, levels) == approx(SMALL_WIS)
    assert regxl.wis(SMALL_TABLE.actual, SMALL_QUANTILES.iloc[:, ::-1], [0.9, 0.5, 0.1]) == approx(SMALL_WIS)


def test_header_of_numeric_levels_is_not_a_case():
    quantiles = [[0.1, 0.5, 0.9], *build_range(SMALL_QUANTILES)[1:]]
    assert evaluate("REG_WIS", build_range(SMALL_TABLE, "actual"), quantiles, quantiles[:1]) == approx(SMALL_WIS)


def test_wis_is_twice_scikit_learns_mean_pinball_loss():
    rng = np.random.default_rng(0)
    levels = [0.05, 0.3, 0.5, 0.99]
    observed = rng.normal(size=70_000)
    quantiles = rng.normal(size=(70_000, 4))
    weights = rng.random(70_000)
    losses = [
        mean_pinball_loss(observed, predicted, alpha=level, sample_weight=weights)
        for level, predicted in zip(levels, quantiles.T, strict=True)
    ]
    assert regxl.wis(observed, quantiles, levels, weights) == approx(2 * np.mean(losses), rel=1e-10)
    assert regxl.wis(observed, quantiles[:, 0], 0.5) == approx(np.abs(observed - quantiles[:, 0]).mean())


def test_coverage_includes_the_bounds_and_is_weighted():
    assert regxl.coverage([1, 2, 3, 9], [1, 0, 4, 0], [2, 2, 5, 8], [1, 2, 3, 4]) == approx(0.3)
    assert evaluate("REG_COVERAGE", [1, 2, 3, 9], 0, [2, 2, 5, 8]) == 0.75
    assert evaluate("REG_COVERAGE", [1, 2, 3], [5, 5, 5], [0, 0, 0]) is ErrorValue.NUM


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ([0.1, 0.9], "3 columns"),
        ([10, 50, 90], "from 0 to 1"),
        ([0.1, 0.1, 0.9], "twice"),
        (np.arange(201) / 201, "limit is 200"),
    ],
)
def test_invalid_levels_are_rejected(levels, message):
    with pytest.raises(InputError, match=message):
        regxl.wis(SMALL_TABLE.actual, SMALL_QUANTILES, levels)


def test_electricity_prices_match_the_reference_scores():
    scores = regxl.compare_table(get_shared_path("data/omie_backtest.csv")).scores
    assert set(scores) == {"naive_24h", "point", "Quantile forecast", "point_price_only", "lasso"}
    assert scores["Quantile forecast"][["WIS", "Coverage(0.8)"]].tolist() == approx([6.528935, 0.838542], abs=5e-7)
    assert np.isnan(scores.point["WIS"]) and scores.point["MAE"] == approx(9.668644)


def test_interval_bounds_are_scored_with_their_models(table, tmp_path):
    table.to_csv(tmp_path / "data.csv", index=False)
    document = run_compare_json(tmp_path / "data.csv")
    assert list(document["scores"]) == ["ETS", "ARIMA", "Naive"]
    for model in ("ETS", "ARIMA"):
        scores = document["scores"][model]
        assert scores["WIS"] == approx(compute_interval_scores(table, model).mean())
        assert scores["Coverage(0.95)"] == approx(compute_coverage(table, model, 95))
        assert scores["Pinball(0.9)"] == approx(mean_pinball_loss(table.y, table[f"{model}-hi-80"], alpha=0.9))
        assert scores["MAE"] == approx((table.y - table[model]).abs().mean())
    assert list(document["undefined"]["WIS"]) == ["Naive"]
    assert document["findings"]["quantiles"]["ETS"]["intervals"][0]["mean_width"] == approx(25.6)


def test_paired_test_drivers_flips_and_groups_support_wis(table):
    result = compare_models(table, metric="WIS", groups=table.region)
    ets_scores = compute_interval_scores(table, "ETS")
    gaps = compute_interval_scores(table, "ARIMA") - ets_scores
    test = result.test("ARIMA", "ETS", "WIS")
    assert (test.difference, test.statistic) == approx((gaps.mean(), stats.ttest_1samp(gaps, 0).statistic))
    assert result.drivers("ARIMA", "ETS", "WIS").iloc[0, 0] == gaps.abs().idxmax()
    assert result.flip("ARIMA", "ETS", "WIS") == (gaps.sort_values().cumsum() > 0).sum()
    by_group = result.by_group("WIS")
    assert by_group.ETS["North"] == approx(ets_scores[table.region == "North"].mean())
    assert by_group.Naive.isna().all()
    assert result.leads[0].leader == "ETS" and "WIS" in " ".join(result.explanation)


def test_models_with_different_levels_are_scored_on_the_shared_ones(table):
    uneven_table = table.drop(columns=["ARIMA-lo-95", "ARIMA-hi-95"])
    even_table = uneven_table.drop(columns=["ETS-lo-95", "ETS-hi-95"])
    assert compare_models(uneven_table).scores.ETS["WIS"] == compare_models(even_table).scores.ETS["WIS"]
    assert list(compare_models(uneven_table, metrics="Pinball(0.975)").undefined["Pinball(0.975)"]) == ["ARIMA"]


def test_crossed_quantiles_are_scored_unsorted_and_counted():
    result = regxl.compare(SMALL_TABLE.actual, SMALL_QUANTILES.assign(q50=[10, 19, 33, 50]))
    scores = result.quantiles["Quantile forecast"]
    assert (scores.crossed, scores.at_or_below) == (1, (0, 0.75, 1))
    assert result.scores.iloc[:, 0]["WIS"] == approx(SMALL_WIS + 7 / 12)


@pytest.mark.parametrize(
    ("percentiles", "expected_labels"),
    [
        ([10, 90], ["Coverage(0.8)", "Pinball(0.1)", "Pinball(0.9)"]),
        ([10, 20, 30, 70, 80, 90], ["Coverage(0.4)", "Coverage(0.6)", "Coverage(0.8)"]),
        ([10, 20, 30, 40, 60, 70, 80, 90], ["Coverage(0.8)"]),
        ([15, 20, 30, 40, 60, 70, 80, 85], ["Coverage(0.4)", "Coverage(0.6)", "Coverage(0.7)"]),
    ],
)
def test_score_table_lists_few_quantile_metrics(percentiles, expected_labels):
    quantiles = {f"q{percentile}": [percentile, percentile + 1] for percentile in percentiles}
    metrics = select_quantile_metrics(compute_findings([40, 60], quantiles).cases)
    assert [metric.label for metric in metrics] == ["WIS", *expected_labels]


@pytest.mark.parametrize(
    ("coverage", "case_count", "is_reported"),
    [(0.74, 1000, True), (0.76, 1000, False), (0.86, 1000, True), (0.74, 100, False)],
)
def test_miscoverage_must_be_material_and_beyond_chance(coverage, case_count, is_reported):
    interval = Interval(0.8, coverage, 1)
    scores = QuantileScores((), (), (), (Interval(0.5, 0.51, 1), interval), 0)
    assert find_miscovered_interval(scores, case_count) == (interval if is_reported else None)


@pytest.mark.parametrize(
    ("headings", "model", "coverage_metric"),
    [
        (["yhat_lower", "yhat", "yhat_upper"], "yhat", "Coverage(0.8)"),
        (["Lo 80", "Point Forecast", "Hi 80"], "Point Forecast", "Coverage(0.8)"),
        (["lwr", "fit", "upr"], "fit", "Coverage(0.95)"),
        (["ETS q2.5", "ETS q50", "ETS q97.5"], "ETS", "Coverage(0.95)"),
        (["0.1", "0.5", "0.9"], "Quantile forecast", "Coverage(0.8)"),
        (["lower", "forecast", "upper"], "forecast", None),
    ],
)
def test_interval_headings_of_common_tools_need_no_option(table, tmp_path, headings, model, coverage_metric):
    frame = table[["y", "ETS-lo-80", "ETS", "ETS-hi-80"]].set_axis(["actual", *headings], axis=1)
    frame.to_csv(tmp_path / "data.csv", index=False)
    scores = regxl.compare_table(tmp_path / "data.csv").scores
    assert list(scores) == [model]
    assert scores[model]["MAE"] == approx((table.y - table.ETS).abs().mean())
    if coverage_metric:
        assert scores[model][coverage_metric] == approx(compute_coverage(table, "ETS", 80))
    else:
        assert "WIS" not in scores.index


def test_model_name_selects_its_quantile_columns(table):
    scores = regxl.compare_table(table.drop(columns="ARIMA"), model=["ETS", "arima"], baseline="ARIMA").scores
    expected = {model: compute_interval_scores(table, model).mean() for model in ("ETS", "ARIMA")}
    assert scores.loc["WIS"].to_dict() == approx(expected)
    assert scores.ARIMA["MAE"] == approx((table.y - table.ARIMA).abs().mean())


def test_rebasing_scales_the_quantiles_and_summing_drops_them(table):
    factor = table.y.sum() / table.ETS.sum()
    rebased_table = table.assign(**{name: table[name] * factor for name in table if name.startswith("ETS")})
    expected = compute_interval_scores(rebased_table, "ETS").mean()
    assert regxl.compare_table(table, rebase=True).scores.ETS["WIS"] == approx(expected)
    assert "WIS" not in regxl.compare_table(table, sum_to="region").scores.index


def build_quantile_table(model_count, level_count):
    mean = np.random.default_rng(0).uniform(50, 150, 12)
    columns = {
        f"m{model} q{100 * (index + 1) / (level_count + 1):g}": mean + index / 10 + model
        for model in range(model_count)
        for index in range(level_count)
    }
    return pd.DataFrame({"actual": mean + 1} | columns)


def test_quantile_columns_do_not_count_towards_the_model_limit():
    assert regxl.compare_table(build_quantile_table(11, 19)).scores.shape[1] == 11


def test_quantile_level_count_is_limited():
    with pytest.raises(InputError, match="limit is 200"):
        regxl.compare_table(build_quantile_table(1, 249))


def test_paired_test_treats_quantile_headings_as_two_models():
    rows = evaluate("REG_TEST", *(build_range(SMALL_TABLE, name) for name in ("actual", "q10", "q90")), None, "MAE")
    assert rows[0] == ["Difference", approx(5.5 - 6.25)]


def test_coverage_chart_plots_observed_against_nominal_coverage(table, tmp_path):
    series = write_report(tmp_path, table).find_chart("Coverage of the intervals").series
    points = [(line.x.tolist(), line.y.tolist()) for line in series.values()]
    expected = [
        ([0.8, 0.95], approx([compute_coverage(table, model, width) for width in (80, 95)]))
        for model in ("ETS", "ARIMA")
    ]
    assert points == [*expected, ([0, 1], [0, 1])]


def test_missing_value_in_a_quantile_matrix_is_rejected():
    quantiles = SMALL_QUANTILES.to_numpy(float, copy=True)
    quantiles[2, 1] = np.nan
    with pytest.raises(InputError, match="row 3"):
        regxl.wis(SMALL_TABLE.actual.to_numpy(float), quantiles, [0.1, 0.5, 0.9])


def test_quantiles_of_amounts_are_divided_by_the_exposure():
    years = pd.Series([0.5, 0.25, 1, 0.8])
    scores = regxl.compare_table(SMALL_TABLE.assign(years=years), exposure="years", amounts="both").scores
    rates = SMALL_TABLE.div(years, axis=0)
    losses = [
        mean_pinball_loss(rates.actual, rates[f"q{percentile}"], sample_weight=years, alpha=percentile / 100)
        for percentile in (10, 50, 90)
    ]
    assert scores.loc["WIS"].iloc[0] == approx(2 * np.mean(losses))


def test_missing_median_is_interpolated_between_asymmetric_levels():
    table = SMALL_TABLE.drop(columns="q50").rename(columns={"q10": "q40"})
    medians = [np.interp(0.5, [0.4, 0.9], bounds) for bounds in zip(table.q40, table.q90, strict=True)]
    assert regxl.compare_table(table).scores.loc["ME"].iloc[0] == approx((table.actual - medians).mean())
