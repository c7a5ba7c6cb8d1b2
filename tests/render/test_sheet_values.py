"""The values and chart series in a written report, checked against numpy, pandas and SciPy."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.render.sheet_reader import write_report

MODELS = ("Sharp", "Twin", "Blunt")
ROLE_OPTIONS = ("--observed", "Actual", *(argument for model in MODELS for argument in ("--model", model)))


@pytest.fixture(scope="module")
def data():
    """Sharp and Twin are about equally accurate. Blunt has far larger errors, and under-predicts."""
    rng = np.random.default_rng(5)
    region = np.arange(180) % 12
    level = rng.uniform(40, 100, 180) * (1 + region / 6)
    noise = {name: rng.normal(1, spread, 180) for name, spread in zip(MODELS, (0.03, 0.035, 0.1), strict=True)}
    return pd.DataFrame(
        {
            "Region": [f"R{number:02}" for number in region],
            "Actual": level * rng.normal(1, 0.08, 180),
            **{name: level * noise[name] * (0.8 if name == "Blunt" else 1) for name in MODELS},
        }
    )


@pytest.fixture(scope="module")
def errors(data):
    return pd.DataFrame({model: data.Actual - data[model] for model in MODELS})


@pytest.fixture(scope="module")
def report(data, tmp_path_factory):
    options = ("--metric", "MAE", "--by", "Region", "--baseline", "Blunt", "--also", "A/E, Gini", "--independent")
    return write_report(tmp_path_factory.mktemp("sheet"), data, *ROLE_OPTIONS, *options)


def test_score_table_matches_the_data(report, data, errors):
    table = report.read_frame("Model", "MAE", "RMSE", under="3. The scores")
    assert table.MAE[list(MODELS)].tolist() == approx(errors.abs().mean().tolist())
    assert table.RMSE[list(MODELS)].tolist() == approx(((errors**2).mean() ** 0.5).tolist())
    assert table.MAE["Always the mean"] == approx((data.Actual - data.Actual.mean()).abs().mean())
    assert report.read_frame("Model", "A/E", under="3. The")["A/E"]["Blunt"] == approx(
        data.Actual.sum() / data.Blunt.sum()
    )


def test_lead_table_has_holm_intervals_and_verdicts(report, errors):
    leader, close_rival, distant_rival = errors.abs().mean().sort_values().index
    table = report.read_frame("Model", "Lower 95%", "Upper 95%")
    p_values = [
        stats.ttest_rel(errors[first].abs(), errors[second].abs()).pvalue for first, second in combinations(MODELS, 2)
    ]
    for rival, is_real in ((close_rival, False), (distant_rival, True)):
        test = stats.ttest_rel(errors[rival].abs(), errors[leader].abs())
        assert test.pvalue < 1e-6 if is_real else test.pvalue > 0.1
        # Holm's method divides the 5% level by the number of pairs whose p-value is at least this one's.

        remaining_count = sum(p_value >= test.pvalue * (1 - 1e-9) for p_value in p_values)
        bounds = list(test.confidence_interval(1 - 0.05 / remaining_count))
        assert [table["Lower 95%"][rival], table["Upper 95%"][rival]] == approx(bounds)
        assert table.Difference[rival] == approx(errors[rival].abs().mean() - errors[leader].abs().mean())
        assert ("real" in table.Verdict[rival], "too close" in table.Verdict[rival]) == (is_real, not is_real)


def test_drivers_table_lists_the_largest_loss_differences(report, data, errors):
    leader, rival = errors.abs().mean().sort_values().index[:2]
    gains = errors[rival].abs() - errors[leader].abs()
    table = report.read_frame("Row", "Share of the gap")
    cases = gains.abs().nlargest(len(table)).index
    assert [int(row) for row in table.index] == [case + 2 for case in cases]
    assert table["Share of the gap"].tolist() == approx((gains[cases] / gains.sum()).tolist())
    assert table[f"{leader} error"].tolist() == approx(errors[leader][cases].tolist())


def test_paired_difference_bars_belong_to_the_better_model(report, errors):
    leader, rival = errors.abs().mean().sort_values().index[:2]
    contributions = np.sort(errors[rival].abs() - errors[leader].abs()).reshape(20, -1).sum(axis=1) / len(errors)
    series = report.find_chart("Paired differences").series
    assert series[f"{leader} is better"].y == approx(np.maximum(contributions, 0))
    assert series[f"{rival} is better"].y == approx(np.minimum(contributions, 0))


def test_scatter_plots_observed_against_predicted(report, data):
    chart = report.find_chart("Observed against predicted")
    assert (chart.x_title, chart.y_title) == ("Predicted", "Observed")
    for model in MODELS:
        assert (chart.series[model].x, chart.series[model].y) == (
            approx(data[model].values),
            approx(data.Actual.values),
        )


def test_distribution_and_residual_charts_match_the_errors(report, data, errors):
    for model in MODELS:
        absolute_errors, line = errors[model].abs().values, report.find_chart("Distribution").series[model]
        assert line.x == approx(np.quantile(absolute_errors, np.maximum(line.y - 1e-9, 0), method="inverted_cdf"))
        points = report.find_chart("Residuals").series[model]
        assert (points.x, points.y) == (approx(data[model].values), approx(errors[model].values))


def test_penalty_power_chart_marks_the_crossover(tmp_path):
    errors = {"A": np.array([0, 0, 0, 8]), "B": np.array([3, 3, 3, 3])}
    series = write_report(tmp_path, errors, "--errors").find_chart("large misses").series
    for model, absolute_errors in errors.items():
        assert series[model].y == approx([np.mean(absolute_errors**power) ** (1 / power) for power in series[model].x])
    crossover = series["Crossover at 1.41"]
    assert (crossover.x, crossover.y) == (approx([np.log(4) / np.log(8 / 3)]), approx([3]))


def test_gap_chart_has_each_lead_with_its_interval(report, errors):
    scores = errors.abs().mean().sort_values()
    (bars,) = report.find_chart("Gap to the best").series.values()
    leader, close_rival, distant_rival = scores.index
    assert bars.x[::-1].tolist() == [f"{leader}: best", f"{close_rival}: too close to call", f"{distant_rival}: worse"]
    ((below, above),) = bars.error_bars.values()
    for index, rival in enumerate((distant_rival, close_rival)):
        bounds = report.read_frame("Model", "Lower 95%").loc[rival, ["Lower 95%", "Upper 95%"]].to_numpy(float)
        assert bars.y[index] == approx(1 - scores[leader] / scores[rival])
        assert [bars.y[index] - below[index], bars.y[index] + above[index]] == approx(bounds / scores[rival])


def test_many_groups_are_listed_in_order_at_the_end(data, errors, tmp_path):
    data = data.assign(Depot=np.arange(180) * 7 % 60)
    report, by_depot = (
        write_report(tmp_path, data, *ROLE_OPTIONS, "--metric", "MAE", "--by", "Depot"),
        errors.abs().groupby(data.Depot).mean(),
    )
    table = report.read_frame("Group", *MODELS, under="in every group")
    assert table.index.tolist() == [str(depot) for depot in range(60)]
    assert table[list(MODELS)].values == approx(by_depot.values)


def test_few_groups_are_listed_inline_with_their_winners(report, data, errors):
    by_region = errors.abs().groupby(data.Region).mean()
    table = report.read_frame("Group", *MODELS)
    assert table.index.tolist() == by_region.index.tolist()
    assert [cell.font.b for cell in report.read_table("Group", *MODELS)["Twin"]] == (
        by_region.idxmin(axis=1) == "Twin"
    ).tolist()
    assert table[list(MODELS)].values == approx(by_region.loc[table.index].values)
    summary = report.read_frame("Model", "Average of groups")
    assert summary["Average of groups"].tolist() == approx(by_region.mean().tolist())
    assert summary["Groups won"].tolist() == [(by_region.idxmin(axis=1) == model).sum() for model in MODELS]


def test_value_added_is_positive_for_a_better_model(report, errors):
    scores = errors.abs().mean()
    assert report.read_frame("Model", "MAE", under="Value added over").MAE["Sharp"] == approx(
        1 - scores.Sharp / scores.Blunt
    )


def compute_decile_means(data, key):
    return data.drop(columns="Region").groupby(pd.qcut(key, 10, labels=False)).mean()


def test_lift_and_double_lift_match_decile_means(report, data, errors):
    leader = errors.abs().mean().idxmin()
    bins, table = compute_decile_means(data, data[leader]), report.read_frame("Bin", "A/E")
    assert table["A/E"].tolist() == approx((bins.Actual / bins[leader]).tolist())
    for model in MODELS:
        bins, series = compute_decile_means(data, data[model]), report.find_chart(f"Lift: {model}").series
        assert (series["Observed"].y, series[model].y) == (approx(bins.Actual.values), approx(bins[model].values))
    assert report.find_chart("Double lift").x_title.endswith(f"ratio of {leader} to Blunt")
    bins, series = compute_decile_means(data, data[leader] / data.Blunt), report.find_chart("Double lift").series
    for name, column in (("Observed", "Actual"), (leader, leader), ("Blunt", "Blunt")):
        assert series[name].y == approx(bins[column].values)


def test_lorenz_and_murphy_curves_match_their_definitions(report, data, errors):
    line = report.find_chart("Lorenz").series["Blunt"]
    cumulative_share = np.append(0, data.sort_values("Blunt").Actual.cumsum() / data.Actual.sum())
    assert line.y == approx(np.interp(line.x, np.linspace(0, 1, len(cumulative_share)), cumulative_share))

    assert report.find_chart("Lorenz").series["No lift"].y.tolist() == [0, 1]

    def compute_elementary_score(model, threshold):
        return ((data.Actual - threshold).abs() * ((data[model] >= threshold) != (data.Actual >= threshold))).mean()

    line, leader = report.find_chart("Murphy").series["Blunt"], errors.abs().mean().idxmin()
    thresholds = line.x[1:-1]
    assert line.y[1:-1] == approx(
        [
            compute_elementary_score("Blunt", threshold) - compute_elementary_score(leader, threshold)
            for threshold in thresholds
        ],
        abs=1e-9,
    )


def test_headline_distinguishes_beaten_from_unbeaten_rivals(report, errors):
    leader, close_rival, distant_rival = errors.abs().mean().sort_values().index
    prefix = f"{leader} is ahead on MAE, your priority, but its lead over {close_rival} is too close to call."
    assert f"{prefix} It does beat {distant_rival}." in report.text.splitlines()[1]
