"""The appendix sections on pricing, planning and diagnosis, checked against numpy and pandas."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.isotonic import IsotonicRegression

import regxl
from regxl.render.sentences.advice import describe_murphy_dominance
from tests.cli_runner import run_compare_json
from tests.render.sheet_reader import build_findings, write_report
from tests.support import get_shared_path

POLICY_COUNT = 3000
FORECAST_STEPS = ["Naive", "Stat", "Consensus"]


@pytest.fixture(scope="module")
def policies():
    """Both models use the driver's age, Old only in part. Neither uses the doubled cost in the Coast area."""
    rng = np.random.default_rng(2)
    area, age = rng.choice(["Coast", "Hills", "Plain", "Town"], POLICY_COUNT), rng.integers(18, 80, POLICY_COUNT)
    rate, exposure = 20_000 / age, rng.uniform(0.3, 1, POLICY_COUNT)
    observed = rng.gamma(2, rate * np.where(area == "Coast", 1, 0.5))
    return pd.DataFrame(
        {
            "Area": area,
            "Age": age,
            "Exposure": exposure,
            "Observed": observed,
            "Old": 300 + rate / 2,
            "New": rate * 1.25,
        }
    )


@pytest.fixture(scope="module")
def pricing(policies, tmp_path_factory):
    options = "--observed Observed --model Old --model New --exposure Exposure --amounts none"
    return write_report(tmp_path_factory.mktemp("pricing"), policies, *options.split())


def compute_actual_to_expected(policies, model):
    return policies.Observed @ policies.Exposure / (policies[model] @ policies.Exposure)


def test_experience_table_and_chart_match_the_data_and_precede_the_steps(pricing, policies):
    table, by_area = pricing.read_frame("Area", "A/E"), dict(list(policies.groupby("Area")))
    assert sorted(table.index) == sorted(by_area) and pricing.text.index("by Area") < pricing.text.index("1. The cases")
    chart = pricing.find_chart("A/E by Area").series
    for index, (area, row) in enumerate(table.iterrows()):
        rows = by_area[area]
        means = [np.average(rows[column], weights=rows.Exposure) for column in ("Observed", "New")]
        assert row.tolist() == approx([rows.Exposure.sum(), *means, compute_actual_to_expected(rows, "New")])
        assert chart["New"].x[index] == area and chart["Exposure"].y[index] == approx(rows.Exposure.sum())
        assert [chart[model].y[index] for model in ("Old", "New")] == approx(
            [compute_actual_to_expected(rows, model) for model in ("Old", "New")]
        )
        influence_values = rows.Exposure * (rows.Observed - row["A/E"] * rows.New)
        margin = 1.96 * np.sqrt(influence_values @ influence_values) / (rows.New @ rows.Exposure)
        assert [side[index] for side in chart["New"].error_bars["y"]] == approx([margin, margin], rel=0.25)


def test_experience_chart_error_bars_match_the_asymmetric_intervals(pricing, policies):
    table = regxl.compare_table(policies, observed="Observed", model="New", exposure="Exposure", amounts="none").ave(
        "Area"
    )
    points = pricing.find_chart("A/E by Area").series["New"]
    below, above = points.error_bars["y"]
    assert (points.y - below, points.y + above) == (
        approx(table["Lower 95%"].values),
        approx(table["Upper 95%"].values),
    )
    assert below != approx(above)


def test_numeric_factor_is_binned_in_ascending_order(pricing, policies):
    table = pricing.read_frame("Age", "A/E")
    bands = [[int(bound) for bound in level.split(" to ")] for level in table.index]
    assert bands == sorted(bands) and len(bands) == 10
    assert table["A/E"].tolist() == approx(
        [compute_actual_to_expected(policies[policies.Age.between(*band)], "New") for band in bands]
    )


def test_biased_segment_is_in_the_headline_and_the_table(pricing, policies):
    is_coast = policies.Area == "Coast"
    coast_ratio, other_ratio = (compute_actual_to_expected(policies[side], "New") for side in (is_coast, ~is_coast))
    figures = f"A/E {coast_ratio:.0%}, against {other_ratio:.0%} elsewhere"
    assert f"New under-predicts where Area is Coast ({figures})." in pricing.text.splitlines()[1]
    assert pricing.read_frame("Factor", "Finding").iloc[0].tolist() == [
        "Coast",
        "New under-predicts",
        figures,
        is_coast.sum(),
    ]


def test_segment_reversal_and_blend_are_reported(tmp_path):
    rng = np.random.default_rng(0)
    observed, is_north = rng.normal(100, 20, 2000), rng.random(2000) < 0.25
    errors = {"A": rng.normal(0, np.where(is_north, 4, 2)), "B": rng.normal(0, np.where(is_north, 2, 4))}
    columns = {"Zone": np.where(is_north, "North", "South"), "Actual": observed} | {
        model: observed - error for model, error in errors.items()
    }
    rmse_a, rmse_b = (np.sqrt(np.mean(errors[model][is_north] ** 2)) for model in "AB")
    report = write_report(tmp_path, columns)
    reversal = re.search(
        r"B beats A where Zone is North \(RMSE ([\d.]+) against ([\d.]+)\)", report.text.splitlines()[1]
    )
    assert [float(reversal[1]), float(reversal[2])] == approx([rmse_b, rmse_a], abs=1e-3)
    blend = re.search(r"The plain average of A and B beats both \(RMSE ([\d.]+) against", report.text)
    assert float(blend[1]) == approx(np.sqrt(np.mean((errors["A"] / 2 + errors["B"] / 2) ** 2)), abs=1e-3)
    assert "★" in report.read_table("Model", "RMSE")["RMSE"][0].number_format


@pytest.mark.parametrize(
    ("slope", "advice"), [(1.6, "Recalibrating A is worth trying"), (1, "A needs new input variables")]
)
def test_recalibration_advice_matches_the_decomposition(tmp_path, slope, advice):
    rng = np.random.default_rng(0)
    signal = rng.normal(0, 10, 1500)
    observed, predicted = 100 + signal + rng.normal(0, 5, 1500), 100 + slope * signal
    recalibrated = IsotonicRegression().fit_transform(predicted, observed)
    before, after = (np.mean((observed - values) ** 2) for values in (predicted, recalibrated))
    report = write_report(tmp_path, {"Actual": observed, "A": predicted}, "--observed", "Actual", "--model", "A")
    gain = re.search(rf"{advice}.*?at most ([\d.]+)% off its RMSE", report.text)
    assert float(gain[1]) == approx(100 * (1 - np.sqrt(after / before)), abs=0.5)
    expected = [before, before - after, observed.var() - after, observed.var(), 1 - np.sqrt(after / before)]
    assert report.read_frame("Model", "Miscalibration").loc["A"].tolist() == approx(expected)


def test_large_insignificant_recalibration_gain_is_inconclusive():
    rng = np.random.default_rng(0)
    predicted = rng.normal(100, 30, 60)
    observed = predicted + rng.normal(0, 5, 60)
    recalibrated = IsotonicRegression().fit_transform(predicted, observed)
    gain = 1 - np.linalg.norm(observed - recalibrated) / np.linalg.norm(observed - predicted)
    text = " ".join(regxl.compare(observed, {"A": predicted}).explanation)
    assert f"too few cases to tell whether recalibrating A would help. It takes {gain:.0%} off its RMSE" in text
    assert "new input variables" not in text


def test_recalibration_gain_from_predicting_zeros_is_identified():
    rng = np.random.default_rng(0)
    rate = rng.uniform(0.1, 0.4, 5000)
    observed = rng.poisson(rate)
    gain = 1 - observed.mean() / np.abs(observed - rate).mean()
    text = " ".join(regxl.compare(observed, {"A": rate}, metric="MAE").explanation)
    assert f"could take {gain:.0%} off its MAE, but only by predicting mostly zeros" in text


def test_exposure_is_not_also_displayed_as_weights(pricing):
    assert "Exposure: Exposure" in pricing.terminal and "Weights:" not in pricing.terminal
    record = pricing.text.partition("Source and conventions")[2].splitlines()
    assert "Exposure" in record and "Weights" not in record
    options = "--model Old --model New --exposure Exposure --amounts none"
    columns = run_compare_json(pricing.path.with_name("data.csv"), *options.split())["columns"]
    assert columns["weights"] == columns["exposure"] == ["Exposure"]


def test_quantile_model_is_listed_once(tmp_path):
    observed = np.random.default_rng(0).normal(100, 20, 40)
    medians = observed + np.random.default_rng(1).normal(0, 5, (3, 40))
    columns = {
        f"{name} q{level}": medians[index] + level / 5 - 10 for index, name in enumerate("AB") for level in (10, 50, 90)
    }
    output = write_report(tmp_path, {"Actual": observed, **columns, "Forecast": medians[2]}).terminal
    assert "Models: A (3 quantiles), B (3 quantiles), Forecast" in output.splitlines()


def test_gap_without_drivers_is_attributed_to_zero_observations():
    data = pd.read_csv(get_shared_path("data/carparts_holdout.csv"))
    gains = (data.actual - data.ses).abs() - (data.actual - data.ma12).abs()
    assert gains[data.actual == 0].sum() > 0 > gains[data.actual > 0].sum()
    text = " ".join(regxl.compare(data.actual, data[["naive", "ma12", "ses"]]).explanation)
    assert (
        f"ma12's MAE lead over ses arises in the {(data.actual == 0).sum():,} cases whose observed value is 0" in text
    )
    assert "of its squared error" not in text


def test_murphy_dominance_is_reported_only_if_it_holds():
    crossing = pd.read_csv(get_shared_path("inputs/murphy.csv"))
    findings = build_findings(crossing.Actual, crossing[["A", "B"]], exposure=crossing.exposure, amounts="none")
    assert next(describe_murphy_dominance(findings)).startswith("No model is best for every size of risk")
    observed = np.arange(10.0, 30)
    findings = build_findings(observed, {"A": observed + 1, "B": observed + 3}, exposure=[1] * 20, amounts="none")
    assert next(describe_murphy_dominance(findings)).startswith("A is best for low and high risks alike")


@pytest.fixture(scope="module")
def demand():
    rng = np.random.default_rng(3)
    index = pd.MultiIndex.from_product(
        [[f"S{index}" for index in range(6)], pd.period_range("2024-01", periods=8, freq="M"), [1, 2, 3]]
    )
    data = index.to_frame(index=False, name=["SKU", "Month", "Lag"]).astype({"Month": str})
    data["Actual"] = rng.gamma(9, 20, 48).repeat(3)
    data["Naive"], data["Stat"] = (data.Actual * rng.normal(1, spread * data.Lag) for spread in (0.15, 0.04))
    return data.assign(Consensus=data.Stat * 1.15)


@pytest.fixture(scope="module")
def planning(demand, tmp_path_factory):
    options = "--model Naive --model Stat --model Consensus --baseline Naive --metric WAPE --time Month --by SKU"
    return write_report(tmp_path_factory.mktemp("planning"), demand, *options.split())


def compute_wape(rows, model):
    return (rows.Actual - rows[model]).abs().sum() / rows.Actual.sum()


def compute_bias(rows, model):
    return rows[model].sum() / rows.Actual.sum() - 1


def test_accuracy_and_bias_are_percentages_on_page_one(planning, demand):
    table = planning.read_frame("Model", "Accuracy", "Bias")
    assert table.index.tolist() == sorted(FORECAST_STEPS, key=lambda model: compute_wape(demand, model))
    for model in FORECAST_STEPS:
        assert [table.Accuracy[model], table.Bias[model]] == approx(
            [1 - compute_wape(demand, model), compute_bias(demand, model)]
        )
    assert all("%" in cell.number_format for cell in planning.read_table("Model", "Bias")["Bias"])
    assert "Bias: positive means over-forecasting" in planning.text


def test_value_added_table_has_each_forecast_step(planning, demand):
    table, scores = (
        planning.read_frame("Step", "Over the step before"),
        [compute_wape(demand, model) for model in FORECAST_STEPS],
    )
    assert (table.index.tolist(), table.WAPE.tolist()) == (FORECAST_STEPS, approx(scores))
    assert table["Over the step before"][1:].tolist() == approx([1 - scores[1] / scores[0], 1 - scores[2] / scores[1]])
    assert table["Over the baseline"]["Consensus"] == approx(1 - scores[2] / scores[0])
    assert [row[0].value for row in planning.rows if row and row[-1].value == "makes things worse"] == ["Consensus"]


@pytest.mark.parametrize(("unit", "column"), [("over time", "Month"), ("by horizon", "Lag")])
def test_trend_charts_match_the_error_and_bias(planning, demand, unit, column):
    rows_by_key = dict(list(demand.groupby(column)))
    for title, compute_score in (("WAPE", compute_wape), ("Bias", compute_bias)):
        labels = [pd.Period(key).strftime("%b %Y") if column == "Month" else str(key) for key in rows_by_key]
        series = [chart.series for chart in planning.charts if chart.title == f"{title} {unit}"][-1]
        for model in FORECAST_STEPS:
            line = series[model]
            assert line.x.tolist() == labels
            assert line.y == approx([compute_score(rows, model) for rows in rows_by_key.values()])
    means = planning.find_chart("Observed and predicted over time").series
    assert means["Observed"].y == approx(demand.groupby("Month").Actual.mean().values)
    assert means["Stat"].y == approx(demand.groupby("Month").Stat.mean().values)


def test_group_table_has_the_current_model_bias_and_tracking_signal(planning, demand):
    table = planning.read_frame("Group", "Tracking")
    for sku, rows in demand.groupby("SKU"):
        errors = rows.Actual - rows.Consensus
        assert [table.Bias[sku], table.Tracking[sku]] == approx(
            [compute_bias(rows, "Consensus"), errors.sum() / rows.Lag.nunique() / errors.abs().mean()]
        )


def test_groups_can_be_scored_on_a_bias_metric(tmp_path, demand):
    report = write_report(
        tmp_path, demand, "--observed", "Actual", "--model", "Stat", "--metric", "A/E", "--by", "SKU", "--by", "Lag"
    )
    totals = demand.groupby(["SKU", "Lag"])[["Actual", "Stat"]].sum()
    assert report.read_frame("Group", "Stat").Stat.tolist() == approx((totals.Actual / totals.Stat).tolist())
    assert "A/E by group" in report.terminal


@pytest.mark.parametrize("name", [pytest.param("=1+<b>&", id="formula"), pytest.param("'x'!$A$1:$A$2", id="range")])
def test_user_labels_remain_text_in_cells_and_charts(tmp_path, policies, name):
    data = policies[:100].replace("Coast", name).rename(columns={"New": name, "Area": f"{name} "[::-1].strip() + "!"})
    report = write_report(
        tmp_path, data, "--observed", "D", "--model", "E", "--model", "F", "--exposure", "C", "--amounts", "none"
    )
    assert not [cell for row in report.sheet for cell in row if cell.data_type in "fe"]
    assert name in report.find_chart(f"Lift: {name}").series and name in report.find_chart("A/E by").series["Old"].x


def test_constant_sparse_and_high_cardinality_factors_keep_the_sheet_short(tmp_path, policies):
    factors = {
        "Same": "x",
        "Street": [f"s{index * 7 % 501}" for index in range(1002)],
        "Rare": np.where(np.arange(1002) % 50, "", "y"),
    }
    options = "--observed Observed --model Old --model New --exposure Exposure --amounts none --by Street"
    report = write_report(tmp_path, policies[:1002].assign(**factors), *options.split())
    assert "Street (no level has 10 cases" in report.text and "All 501 groups are too many to list" in report.text
    assert len(report.text.splitlines()) < 500


def test_poisson_error_bars_are_longer_above_than_below(tmp_path):
    rng = np.random.default_rng(0)
    area, rate = np.arange(900) % 3, rng.uniform(0.05, 0.15, 900)
    columns = {"Area": np.array(["Coast", "Hills", "Town"])[area], "Exposure": rng.uniform(0.9, 1, 900)}
    claims = rng.poisson(rate * columns["Exposure"])
    options = "--observed Claims --model GLM --exposure Exposure --amounts observed"
    report = write_report(tmp_path, columns | {"Claims": claims, "GLM": rate}, *options.split())
    below, above = next(chart for chart in report.charts if "Exposure" in chart.series).series["GLM"].error_bars["y"]
    actual, expected = np.bincount(area, claims), np.bincount(area, rate * columns["Exposure"])
    # The score interval of a Poisson count.
    half_width, shift = 1.96 * np.sqrt(actual + 1.96**2 / 4), 1.96**2 / 2
    assert (above > below).all()
    assert [*below, *above] == approx([*(half_width - shift) / expected, *(half_width + shift) / expected], rel=0.15)
