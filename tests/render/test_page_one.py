"""The first printed page: its limits, and its figures against pandas."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import regxl
from regxl.render.sheet.context import SheetContext
from regxl.render.sheet.summary_prose import format_title
from tests.render.page_one import assert_page_one_meets_limits
from tests.render.sheet_reader import build_findings, write_report

FORECASTS = ["Naive", "Stat", "Consensus"]
PRICING_OPTIONS = "--observed Incurred --exposure Exposure --amounts observed --model Flat --model GLM --current Flat"


def make_demand(series_count=14, lags=(1, 2)):
    """Consensus adds 12% to Stat. The series differ in size, and so does their value."""
    rng = np.random.default_rng(1)
    months = pd.date_range("2025-01-01", periods=12, freq="MS").strftime("%Y-%m-%d")
    keys = [[f"S{number}" for number in range(series_count)], months, lags]
    data = pd.MultiIndex.from_product(keys, names=["SKU", "Month", "Lag"]).to_frame(index=False)
    number = data.SKU.str[1:].astype(int)
    data["Description"], data["Price"] = "Item " + data.SKU, 40.0 - 2 * number
    data["Actual"] = rng.gamma(30, 3, len(data) // len(lags)).repeat(len(lags)).round() * (1 + number)
    data["Naive"], data["Stat"] = (data.Actual * rng.normal(1, spread * data.Lag) for spread in (0.2, 0.05))
    return data.assign(Consensus=data.Stat * 1.12)


def make_policies():
    rng = np.random.default_rng(1)
    area, exposure = rng.integers(0, 4, 3000), rng.uniform(0.3, 1, 3000)
    rate = 150 * (1 + area) * rng.uniform(0.8, 1.2, 3000)
    claims = rng.poisson(rate * exposure / 1000)
    data = pd.DataFrame({"Area": np.array(list("NESW"))[area], "Exposure": exposure, "Claim count": claims})
    return data.assign(Incurred=claims * rng.gamma(4, 250, 3000), Flat=375.0, GLM=rate)


def compute_wape(rows, model):
    return (rows.Actual - rows[model]).abs().sum() / rows.Actual.sum()


def parse_figure(report, label):
    return float(report.figures[label][0].replace(",", "").replace("−", "-").removesuffix("%"))


@pytest.fixture(scope="module")
def demand():
    return make_demand()


@pytest.fixture(scope="module")
def planning(demand, tmp_path_factory):
    options = "--observed Actual --model Naive --model Stat --model Consensus --current Consensus"
    return write_report(tmp_path_factory.mktemp("planning"), demand, *options.split())


@pytest.fixture(scope="module")
def policies():
    return make_policies()


@pytest.fixture(scope="module")
def pricing(policies, tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("pricing"), policies, *PRICING_OPTIONS.split())


def test_page_one_meets_its_limits(planning, pricing):
    assert_page_one_meets_limits(planning)
    assert_page_one_meets_limits(pricing)


def test_title_names_the_file_and_months(planning):
    assert planning.text.splitlines()[0] == "Model comparison: data.csv, Jan 2025 to Dec 2025"


def test_title_lists_filters_cap_and_rebase():
    findings = build_findings([1, 2, 9], {"A": [1, 3, 4]}, cap=5, rebase=True)
    context = SheetContext(sheet_names=("Data",), row_filters=("Lag=1",))
    assert format_title(findings, context) == "Model comparison: Data, Lag=1, capped at 5, rebased"


def test_planning_figures_describe_the_current_model(planning, demand):
    wapes = demand.groupby("Month").apply(compute_wape, "Consensus")
    wape = compute_wape(demand, "Consensus")
    expected = {
        "Accuracy": 1 - wape,
        "Bias": demand.Consensus.sum() / demand.Actual.sum() - 1,
        "WAPE in Dec 2025": wapes.iloc[-1],
        "Value added": 1 - wape / compute_wape(demand, "Naive"),
    }
    assert {label: parse_figure(planning, label) / 100 for label in expected} == approx(expected, abs=5.1e-4)
    previous = re.match(r"([\d.]+)% in Nov 2025; within the usual", planning.figures["WAPE in Dec 2025"][1])
    assert float(previous[1]) / 100 == approx(wapes.iloc[-2], abs=5.1e-4)


def test_lag_table_has_accuracy_and_bias(planning, demand):
    table = planning.read_frame("Lag", "1", "2")
    for lag, rows in demand.groupby("Lag"):
        assert table[str(lag)]["Accuracy: Consensus"] == approx(1 - compute_wape(rows, "Consensus"))
        assert table[str(lag)]["Bias: Stat"] == approx(rows.Stat.sum() / rows.Actual.sum() - 1)
    assert "Accuracy and bias by lag" in planning.page_one_text


@pytest.mark.parametrize("has_unit_value", [False, True])
def test_action_list_is_ranked_by_share_of_error(tmp_path, has_unit_value):
    data = make_demand(lags=(1,)).drop(columns="Lag")
    options = "--observed Actual --model Naive --model Stat --model Consensus"
    if has_unit_value:
        options += " --unit-value Price"
    report = write_report(tmp_path, data, *options.split())
    errors = data[FORECASTS].sub(data.Actual, axis=0).abs().mul(data.Price if has_unit_value else 1, axis=0)
    errors, totals = errors.groupby(data.SKU).sum(), data.groupby("SKU")[["Actual", "Consensus"]].sum()
    largest, table = errors.Consensus.nlargest(10), report.read_frame("SKU", "Share")
    assert table.index.tolist() == largest.index.tolist()
    assert table.Description.tolist() == [f"Item {sku}" for sku in largest.index]
    assert table["Error in money" if has_unit_value else "Abs. error"].tolist() == approx(largest.tolist())
    assert table.Share.tolist() == approx((largest / errors.Consensus.sum()).tolist())
    assert table.Volume.tolist() == approx(totals.Actual[largest.index].tolist())
    assert table.Bias.tolist() == approx((totals.Consensus / totals.Actual - 1)[largest.index].tolist())
    assert table["Best model"].tolist() == errors.idxmin(axis=1)[largest.index].tolist()
    assert table["Bias persists"].str.startswith("yes").all()
    assert re.search(rf"^{largest.index[0]} .* {table.Share.iloc[0]:.1%}", report.terminal, re.MULTILINE)
    assert "Consensus's WAPE was" in report.terminal
    if has_unit_value:
        assert parse_figure(report, "Error in money") == approx(errors.Consensus.sum(), abs=0.5)


def test_unusual_latest_period_is_an_action(planning, demand, tmp_path):
    data = demand.drop(columns="Price")
    data.loc[data.Month == "2025-12-01", "Consensus"] *= 1.5
    text = write_report(tmp_path, data).page_one_text
    assert "Find out what changed in Dec 2025" in text and "above the usual" in text
    assert "Find out what changed" not in planning.page_one_text


def test_pricing_figures_are_totals_in_money(pricing, policies):
    expected = {
        "Exposure": policies.Exposure.sum(),
        "Claims": policies["Claim count"].sum(),
        "Actual cost": policies.Incurred.sum(),
        "Expected cost": policies.Flat @ policies.Exposure,
        "Moved by over 20%": 100 * ((policies.GLM / policies.Flat - 1).abs() > 0.2).mean(),
    }
    assert {label: parse_figure(pricing, label) for label in expected} == approx(expected, abs=0.5)


def test_dislocation_table_has_each_band_with_both_models(pricing, policies):
    edges = [-np.inf, -0.5, -0.2, -0.1, -0.05, 0.05, 0.1, 0.2, 0.5, np.inf]
    costs = policies[["Flat", "GLM"]].mul(policies.Exposure, axis=0).assign(Actual=policies.Incurred, Count=1)
    bands = costs.groupby(pd.cut(policies.GLM / policies.Flat - 1, edges), observed=True).sum()
    table = pricing.read_frame("Change of rate", "Policies")
    assert (table.index[0], table.index[-1]) == ("Below −50%", "Above +50%")
    assert table.Policies.tolist() == bands.Count.tolist()
    for model in ("Flat", "GLM"):
        assert table[f"A/E of {model}"].tolist() == approx((bands.Actual / bands[model]).tolist())
    assert pricing.find_chart("Double lift").x_title.endswith("GLM to Flat")


def test_flat_rate_has_no_lift_chart(pricing):
    assert [chart.title for chart in pricing.charts if chart.title.startswith("Lift")] == ["Lift: GLM"]


def test_intervals_stay_inside_the_plot_and_exposure_has_its_own_axis(pricing):
    plots = [pair for pair in zip(pricing.charts, pricing.native_charts, strict=True) if "A/E by" in pair[0].title]
    assert len(plots) >= 2
    for chart, source in plots:
        points, (lines, bars) = chart.series["Flat"], sorted(source._charts, key=lambda plot: plot.tagname)[::-1]
        below, above = points.error_bars["y"]
        assert lines.y_axis.scaling.min <= min(points.y - below) and max(points.y + above) <= lines.y_axis.scaling.max
        assert bars.y_axis.axId != lines.y_axis.axId and bars.y_axis.tickLblPos is not None


@pytest.mark.parametrize(
    ("current_spread", "prefix"),
    [(1.5, "Replace Old with New. It is"), (1.03, "Keep Old for now. New is"), (0.7, "Keep Old. The best alternative")],
)
def test_headline_recommends_keeping_or_replacing_the_current_model(current_spread, prefix):
    rng = np.random.default_rng(0)
    observed, noise = rng.normal(0, 30, 400), stats.zscore(rng.normal(size=(2, 400)), axis=1)
    errors = {"Old": noise[0] * current_spread, "New": noise[1]}
    predictions = {name: observed - error for name, error in errors.items()}
    text = regxl.compare(observed, predictions, metric="MSE", current="Old", independent=True).headline
    old, new = errors["Old"] ** 2, errors["New"] ** 2
    test = stats.ttest_rel(*((old, new) if current_spread > 1 else (new, old)))
    numbers = re.search(r"([\d.]+)% (?:better|worse) on MSE .* interval (\S+)% to (\S+)%\)", text.replace("−", "-"))
    expected = [abs(old.mean() - new.mean()), *test.confidence_interval()]
    assert text.startswith(prefix)
    assert [float(number) for number in numbers.groups()] == approx(100 * np.array(expected) / old.mean(), abs=0.5)
    assert ("the gap is real" in text) == (test.pvalue < 0.05)


def test_headline_gives_a_gain_in_accuracy_as_a_share_of_the_error():
    text = regxl.compare([100] * 4, {"Old": [80] * 4, "New": [85] * 4}, metric="Accuracy", current="Old").headline
    assert "better on Accuracy (85% against 80%), with 25% less error" in text


def test_largest_errors_are_listed_without_series(tmp_path):
    data = pd.DataFrame({"Actual": [12, 15, 20, 16, 20, 19, 30], "Predicted": [14, 15, 17, 23, 25, 18, 20]})
    report, errors = write_report(tmp_path, data), data.Actual - data.Predicted
    largest, table = errors.abs().nlargest(5), report.read_frame("Case", "Error")
    assert table.index.tolist() == [f"Row {index + 2}" for index in largest.index]
    assert table.Error.tolist() == errors[largest.index].tolist()
    assert table["Share of absolute error"].tolist() == approx((largest / errors.abs().sum()).tolist())
    assert "5. What it means" not in report.text


def test_warning_is_on_page_one(tmp_path):
    observed = np.random.default_rng(0).lognormal(6, 0.5, 80)
    columns = {"Actual": observed, "A": observed * 1.1, "B": observed / 1000}
    report = write_report(tmp_path, columns, "--observed", "Actual", "--model", "A", "--model", "B")
    assert "its scores mean nothing" in report.page_one_text


@pytest.mark.parametrize(
    ("label", "model_count"),
    [pytest.param("=a b " * 32, 9, id="formula with many words"), pytest.param("W" * 200, 2, id="one word")],
)
def test_long_labels_and_many_models_fit_page_one(tmp_path, label, model_count):
    demand = make_demand(series_count=5)
    rng = np.random.default_rng(0)
    names = [f"{label}{number}" for number in range(model_count)]
    models = {name: demand.Actual * rng.normal(1.1, 0.05 + 0.01 * names.index(name), len(demand)) for name in names}
    data = demand[["SKU", "Month", "Lag", "Description", "Actual"]].assign(**models)
    data[["SKU", "Description"]] = label + data[["SKU", "Description"]]
    options = [word for name in names for word in ("--model", name)]
    report = write_report(
        tmp_path, data, "--observed", "Actual", *options, "--current", names[-1], "--baseline", names[0]
    )
    assert_page_one_meets_limits(report)
    assert not [cell for row in report.sheet for cell in row if cell.data_type in "fe"]
    assert "(current)" in report.page_one_text and "Action list" in report.page_one_text
