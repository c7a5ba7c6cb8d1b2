"""The headline, checked against numpy, SciPy and scikit-learn."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import mean_tweedie_deviance

import regxl
from regxl.cells.area import Area
from tests.cli_runner import run_compare_json
from tests.ranges import join_columns
from tests.render.sheet_reader import write_report
from tests.support import get_shared_path


@pytest.mark.parametrize("seed", range(30))
def test_recommendation_requires_agreeing_metrics_and_a_significant_lead(seed):
    rng = np.random.default_rng(seed)
    case_count = rng.choice([12, 60, 400])
    observed = rng.normal(100, 30, case_count)
    errors = {
        "A": rng.standard_t(rng.choice([3, 30]), case_count),
        "B": rng.normal(0, rng.uniform(0.7, 2), case_count),
    }
    headline = regxl.compare(observed, {name: observed - error for name, error in errors.items()}).headline
    mae_winner, rmse_winner = (min(errors, key=lambda name: np.sum(np.abs(errors[name]) ** power)) for power in (1, 2))
    p_value = stats.ttest_rel(errors["A"] ** 2, errors["B"] ** 2).pvalue
    if mae_winner != rmse_winner:
        assert headline.startswith(
            f"The metrics disagree: choose {mae_winner} if every unit of error costs the same (MAE), or {rmse_winner}"
        )
    elif recommendation := re.match(
        r"Use (.)\. It is best on both MAE and RMSE, and its ([\d.]+)% RMSE lead over . is real", headline
    ):
        best_rmse, worst_rmse = sorted(np.sqrt(np.mean(error**2)) for error in errors.values())
        assert (recommendation[1], float(recommendation[2])) == (
            rmse_winner,
            approx(100 * (1 - best_rmse / worst_rmse), abs=0.5),
        ) and p_value < 0.05
    else:
        assert headline.startswith(f"{rmse_winner} is ahead on both MAE and RMSE, but")
        assert "too close to call" in headline and p_value > 1e-4
    if cases := re.search(r"Without rows? (.*?), (.) loses its RMSE lead", headline):
        differences = np.delete(
            errors["A"] ** 2 - errors["B"] ** 2, [int(row) - 1 for row in re.findall(r"\d+", cases[1])]
        )
        assert cases[2] == rmse_winner != ("A" if differences.sum() < 0 else "B")


@pytest.mark.parametrize("seed", range(10))
def test_headline_with_long_model_names_has_at_most_60_words(seed):
    rng = np.random.default_rng(seed)
    observed = rng.gamma(1, 9, 90) * (rng.random(90) < rng.choice([0.3, 1]))
    word = rng.choice(["a ", "long"])

    models = {
        f"{index} {word * 30}{index}": observed * rng.uniform(0, 2) + rng.gamma(1, 3, 90)
        for index in range(2 + seed % 5)
    }
    result = regxl.compare(
        observed, models, metric=rng.choice([None, "MAE", "MAPE", "Gini"]), baseline=next(iter(models))
    )
    assert 5 < len(result.headline.split()) <= 60


def test_every_interface_starts_with_the_same_headline(tmp_path):
    rng = np.random.default_rng(1)
    rate, exposure = rng.uniform(200, 900, 400), rng.uniform(0.2, 1, 400)
    columns = {
        "Observed": rng.gamma(0.3, rate / 0.3),
        "Old": rate.mean() + rate / 9,
        "New": rate * 0.8,
        "Exposure": exposure,
    }
    options = "--weights", "Exposure", "--model", "Old", "--model", "New"
    report = write_report(tmp_path, columns, *options)
    rows = join_columns(*([name, *values] for name, values in columns.items()))
    ranges = ([row[columns_slice] for row in rows] for columns_slice in (slice(1), slice(1, 3), slice(3, 4)))
    frame = pd.DataFrame(columns)
    result = regxl.compare(frame.Observed, frame[["Old", "New"]], exposure=frame.Exposure, amounts="none")
    headlines = {
        regxl.evaluate("REG_EXPLAIN", *ranges)[0][0],
        report.terminal.splitlines()[0],
        report.text.splitlines()[1],
        run_compare_json(tmp_path / "data.csv", *options)["headline"],
        result.headline,
        result.explanation[0],
    }
    assert len(headlines) == 1 and "Deviance(1.5), which suits rates with exposure" in headlines.pop()


def test_motor_data_is_decided_on_deviance_and_reports_actual_to_expected():
    path = get_shared_path("data/datacar_holdout.csv")
    data, document = pd.read_csv(path), run_compare_json(path)
    best = min(
        ("flat", "glm", "gbm"),
        key=lambda model: mean_tweedie_deviance(data.pure_premium, data[model], sample_weight=data.exposure, power=1.5),
    )
    assert document["headline"].startswith(f"Use {best}. It is best on Deviance(1.5)")
    assert f"A/E is {data.claim_cost.sum() / (data.glm @ data.exposure):.1%}" in document["headline"]
    assert "best on MAE" not in " ".join(document["explanation"])
    assert "MaxAE (" not in " ".join(document["explanation"])


def test_claim_counts_are_decided_on_poisson_deviance():
    rng = np.random.default_rng(0)
    rate, exposure = rng.uniform(0.05, 0.9, 20_000), rng.uniform(0.6, 1, 20_000)
    counts = rng.poisson(rate * exposure)
    headline = regxl.compare(counts, {"True": rate, "Low": rate * 0.82}, exposure=exposure, amounts="observed").headline
    assert headline.startswith("Use True. It is best on Deviance(1), which suits")


@pytest.fixture
def intermittent_demand():
    rng = np.random.default_rng(0)
    rate = rng.uniform(0.1, 0.6, 4000)
    return rng.poisson(rate), {"Mean": rate, "Low": rate / 2}


def test_metric_won_by_zero_prediction_falls_back_to_rmse(intermittent_demand):
    observed, models = intermittent_demand
    assert observed.mean() < np.abs(observed - models["Low"]).mean() < np.abs(observed - models["Mean"]).mean()
    assert regxl.compare(observed, models).headline.startswith(
        "Use Mean. It is best on RMSE, which suits data that is mostly"
    )
    result = regxl.compare(observed, models, metric="MAE")
    assert result.headline.startswith(
        "MAE cannot choose here: no model beats predicting zero. Use Mean. It is best on RMSE"
    )
    assert "choose Low" not in " ".join(result.explanation)


def test_zero_observed_value_replaces_mape_with_wape():
    observed, models = [0, 10, 20, 30], {"A": [1, 11, 22, 27], "B": [4, 15, 12, 39]}
    result = regxl.compare(observed, models, metric="MAPE")
    assert "on WAPE (an observed 0 leaves MAPE undefined)" in result.headline
    assert "A 11.7% and B 43.3%" in " ".join(result.explanation)
    table = regxl.evaluate("REG_COMPARE", join_columns(observed), join_columns(*models.values()), None, "MAPE")
    assert table[-1] == ["WAPE, in place of MAPE", approx(7 / 60), approx(26 / 60), "Model 1"]


def test_harmful_forecast_step_is_the_first_concern():
    headline = run_compare_json(get_shared_path("inputs/value_added.csv"), "--baseline", "Naive", "--metric", "WAPE")[
        "headline"
    ]
    assert headline.startswith("Replace Consensus with Stat Fcst.")
    assert headline.endswith(
        "Consensus loses to the step before it, Stat Fcst (WAPE 28.2% against 23.1%), and over-forecasts by 15.3%."
    )


@pytest.mark.parametrize(("factor", "concern"), [(1.1, "A over-predicts by 10%."), (0.8, "A under-predicts by 20%.")])
def test_leader_bias_is_the_first_concern(factor, concern):
    observed = np.linspace(10, 90, 50)
    assert regxl.compare(observed, {"A": observed * factor, "B": observed * 1.3}).headline.endswith(concern)
    assert (
        "predicts by"
        not in regxl.compare(observed, {"A": observed * factor, "B": observed * 1.3}, metric="Pinball(0.9)").headline
    )


def test_scale_mismatch_suppresses_the_recommendation():
    observed = np.random.default_rng(0).lognormal(6, 0.5, 80)
    headline = regxl.compare(observed, {"A": observed * 1.1, "B": observed / 1000}).headline
    assert headline.startswith("Check the data") and "B looks as if it is on another scale" in headline


def test_short_offset_table_gives_case_number_and_row():
    errors = pd.DataFrame({"A": [0, 0, 0, 8], "B": [3] * 4})
    cells = Area.from_rows([["A", "B"], *errors.values.tolist()], 6, 3, "Sheet")
    assert regxl.evaluate("REG_EXPLAIN", cells)[0][0].endswith("Without case 4 (row 10), B loses its RMSE lead.")


def test_case_is_identified_by_its_key(tmp_path):
    columns = {"Policy": [f"P{index}" for index in range(6)], "Actual": [50, 61, 72, 83, 94, 99]}
    columns |= {"A": [50, 61, 72, 83, 94, 89], "B": [53, 58, 75, 80, 97, 96]}
    report = write_report(tmp_path, columns, "--key", "Policy")
    assert "Without P5 (row 7), B loses its RMSE lead." in report.text.splitlines()[1]
    assert report.read_frame("Row", "Share of the gap").index[0] == "P5 (7)"


@pytest.mark.parametrize(("spread", "diagnosis"), [(0.5, "narrow"), (2, "wide")])
def test_quantiles_are_scored_on_wis_and_miscoverage_is_reported(tmp_path, spread, diagnosis):
    rng = np.random.default_rng(0)
    median = rng.uniform(50, 150, 500)
    observed, half_width = median + rng.normal(0, 1, 500), 1.28 * spread
    report = write_report(
        tmp_path, {"Actual": observed, "q10": median - half_width, "q50": median, "q90": median + half_width}
    )
    coverage = np.mean(np.abs(observed - median) <= half_width)
    assert report.text.splitlines()[1].startswith("Quantile forecast has WIS")
    assert (
        f"80% interval holds {coverage:.0%} of the observed values, so it is too {diagnosis}."
        in report.text.splitlines()[1]
    )
    row = report.read_frame("Interval", "Observed inside", "Mean width").loc[0.8]
    assert row[["Observed inside", "Mean width", "Quantiles out of order"]].tolist() == approx(
        [coverage, 2 * half_width, 0]
    )


def test_single_model_is_compared_with_the_mean():
    observed, predicted = np.array([10, 20, 30, 40]), np.array([12, 18, 33, 37])
    gain = 1 - np.sqrt(np.mean((observed - predicted) ** 2)) / observed.std()
    assert f"Its RMSE is {gain:.0%} below that of predicting the mean." in regxl.compare(observed, predicted).headline
    assert "Predicting the mean, 25, every time does better" in regxl.compare(observed, predicted[::-1]).headline


def test_winner_that_depends_on_weights_or_pooling_is_a_concern():
    headline = regxl.compare({"P": [0, 0, 5], "Q": [2, -2, 2]}, weights=[1, 1, 4]).headline
    assert headline.startswith("Q is ahead") and headline.endswith("Without the weights, MAE would pick P.")
    errors = {"A": [1, -1] * 18 + [4, -4] * 2, "B": [2, -2] * 18 + [1, -1] * 2}
    headline = regxl.compare(errors, groups=["x"] * 36 + ["y"] * 4, metric="MAE").headline
    assert "When each group counts once, MAE picks B." in headline


def test_tables_qualify_an_immaterial_or_misleading_winner(tmp_path, intermittent_demand):
    observed, models = intermittent_demand
    columns = {"Actual": observed, "A": models["Mean"], "B": models["Mean"] * 0.97}
    report = write_report(tmp_path, columns, "--observed", "Actual", "--model", "A", "--model", "B")
    best = report.read_frame("Metric", "Best").Best
    rmse_winner = min("AB", key=lambda model: np.sum((observed - columns[model]) ** 2))
    assert (f"{rmse_winner}, by under 0.5%", "no model beats predicting zero") == (best.RMSE, best.MAE)
    assert best.RMSE in report.terminal and best.MAE in report.terminal
    assert not [cell for cell in report.read_table("Model", "MAE", under="3. The scores")["MAE"] if cell.font.b]


def test_sample_size_is_omitted_for_an_untested_priority():
    errors = np.tile([1.0, -1, 1, -1], 100)
    errors = {"A": errors, "B": errors * np.tile([0.9, 0.9, 1.1, 1.1], 100)}
    assert "would settle" in regxl.compare(errors).headline
    assert "would settle" not in regxl.compare(errors, metric="MedAE").headline
