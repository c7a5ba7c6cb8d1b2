"""Figures printed in the tutorials, by yardstick and forecast, or computed with scikit-learn and numpy."""

import pandas as pd
import pytest
from pytest import approx

import regxl
from tests.support import get_shared_path

PREDICTED = [14, 15, 18, 19, 25, 18, 12, 12, 15, 22]
OBSERVED = [12, 15, 20, 16, 20, 19, 16, 20, 16, 16]


def read_dataset(name):
    return pd.read_csv(get_shared_path(f"data/{name}.csv"))


def test_basketball_scores_match_the_tutorial():
    assert (regxl.mae(OBSERVED, PREDICTED), regxl.rmse(OBSERVED, PREDICTED)) == approx((3.2, 4))


def test_basketball_outlier_scores_match_the_corrected_tutorial():
    # The tutorial prints 16.4356, but one error of 54 in ten rows already forces RMSE above 17.07.
    observed = [*OBSERVED[:-1], 76]
    assert (regxl.mae(observed, PREDICTED), regxl.rmse(observed, PREDICTED)) == approx((8, 17.4356), abs=5e-5)


@pytest.mark.parametrize(
    ("errors", "weights", "expected"),
    [
        ([0, 0, 0, 8], None, {"mean_error": 2, "mae": 2, "mse": 16, "rmse": 4}),
        ([3, 3, 3, 3], None, {"mean_error": 3, "mae": 3, "mse": 9, "rmse": 3}),
        ([0, 1, 1, 2, 11], None, {"mae": 3, "mse": 25.4, "rmse": 5.040, "medae": 1, "maxae": 11}),
        ([3.5] * 5, None, {"mae": 3.5, "mse": 12.25, "rmse": 3.5, "medae": 3.5}),
        ([0, 0, 5], None, {"mae": 1.667, "rmse": 2.887}),
        ([0, 0, 5], [1, 1, 4], {"mae": 3.333, "rmse": 4.082}),
        ([2, 2, 2], None, {"mae": 2, "rmse": 2}),
        ([2, 2, 2], [1, 1, 4], {"mae": 2, "rmse": 2}),
        ([0, 2, 2, 2], None, {"mae": 1.5, "rmse": 1.732}),
        ([1.5] * 4, None, {"mae": 1.5, "rmse": 1.5}),
        ([-3, -1, 2, 2], None, {"mean_error": 0, "mae": 2, "mse": 4.5, "rmse": 2.121}),
        ([1, 1, 6], None, {"mae": 2.667}),
        ([1, 1, 6], [1, 1, 2], {"mae": 3.5}),
        ([3, 3, 3], None, {"mae": 3}),
        ([3, 3, 3], [1, 1, 2], {"mae": 3}),
        ([1, 1, 1, 9, 10], None, {"medae": 1, "mae": 4.4, "mse": 36.8, "rmse": 6.066}),
    ],
)
def test_insurer_scores_match_the_tutorial(errors, weights, expected):
    assert {name: getattr(regxl, name)(errors, weights=weights) for name in expected} == approx(expected, abs=5e-4)


def test_insurer_crossovers_and_flips_match_reference_values():
    result = regxl.compare({"A": [0, 0, 0, 8], "B": [3] * 4})
    assert result.crossover("A", "B") == approx(1.413390, abs=5e-7)
    assert (result.flip("A", "B"), result.flip("A", "B", "MAE")) == (1, 2)
    assert regxl.compare({"A": [0, 1, 1, 2, 11], "B": [3.5] * 5}).crossover("A", "B") == approx(1.224632, abs=5e-7)


def test_solubility_scores_match_yardstick():
    obs, pred, weights = (column for _, column in read_dataset("solubility_test").items())
    unweighted = [function(obs, pred) for function in (regxl.rmse, regxl.mae, regxl.smape, regxl.r2)]
    assert [*unweighted, regxl.huber(obs, pred, 1)] == approx([0.722, 0.545, 0.367, 0.879, 0.234], abs=5e-4)
    assert regxl.mean_error(obs, pred) == approx(-0.0143, abs=5e-5)
    weighted = [function(obs, pred, weights) for function in (regxl.mae, regxl.rmse, regxl.r2)]
    assert weighted == approx([0.568293834116623, 0.75389617854456, 0.87379334808769], rel=1e-12)
    with pytest.raises(regxl.InputError, match="WAPE"):
        regxl.mape(obs, pred)


def test_wwwusage_scores_and_tests_match_r_forecast():
    holdout, in_sample = (
        regxl.compare(frame.actual, frame[["ets", "arima"]], horizon=1)
        for frame in map(read_dataset, ("wwwusage_holdout", "wwwusage_insample"))
    )
    scores = holdout.scores.loc[["ME", "RMSE", "MAE"]]
    assert list(scores.ets) == approx([0.2100836, 3.24835, 2.570459], rel=1e-6)
    assert list(scores.arima) == approx([1.081679, 3.329012, 2.437119], rel=1e-6)
    for result, expected in ((in_sample, (1.9078, 0.05932)), (holdout, (-0.14392, 0.8871))):
        paired_test = result.test("ets", "arima")
        assert (paired_test.statistic, paired_test.p_value) == approx(expected, rel=1e-4)
    assert holdout.crossover("ets", "arima") == approx(1.607350, abs=5e-7)
    assert holdout.conflict.flips == {"RMSE": 1, "MAE": 2}


def test_motor_findings_match_reference_values():
    motor = read_dataset("datacar_holdout")
    metrics = "MAE, RMSE, MedAE, Deviance(1.5), A/E, Gini"
    result = regxl.compare(motor.pure_premium, motor[["flat", "glm", "gbm"]], motor.exposure, metrics)
    assert list(result.scores.flat) == approx([554.217981, 3947.880304, 285.975, 109.543391, 1.120719, 0], abs=6e-7)
    assert list(result.scores.glm) == approx(
        [551.574171, 3946.056575, 277.179, 107.405492, 1.125004, 0.192944], abs=6e-7
    )
    assert list(result.scores.gbm) == approx(
        [552.455777, 3947.213695, 279.2273, 108.213205, 1.125402, 0.168182], abs=6e-7
    )
    constant_win = result.constant_wins[0]
    assert (constant_win.constant, constant_win.metric, constant_win.score) == ("zero", "MAE", approx(320.5, abs=0.05))
    weight_effect = next(effect for effect in result.weight_effects if effect.metric == "RMSE")
    assert (weight_effect.unweighted, weight_effect.weighted) == (("flat",), ("glm",))
    assert (result.flip("glm", "flat"), result.flip("glm", "flat", "MAE")) == (16, 151)
    paired_test = result.test("glm", "flat")
    assert (paired_test.statistic, paired_test.p_value) == approx((-2.760779, 0.005774), abs=6e-7)


def test_motor_amounts_are_detected_and_rates_are_not():
    motor = read_dataset("datacar_holdout")
    assert regxl.compare(motor.claim_cost, motor.glm, motor.exposure).amounts_against_rates.amounts == "observed"
    assert regxl.compare(motor.pure_premium, motor.glm, motor.exposure).amounts_against_rates is None
    amounts = motor.glm * motor.exposure
    assert regxl.compare(motor.pure_premium, amounts, motor.exposure).amounts_against_rates.amounts == "predicted"


def test_clustering_by_series_enlarges_the_m3_best_set():
    m3 = read_dataset("m3_forecasts")
    by_row, by_series = (
        regxl.compare(m3.actual, m3.iloc[:, 3:], metric="MAE", **options)
        for options in ({"independent": True}, {"cluster": m3.series})
    )
    assert by_row.best_set == ["Theta"]
    assert by_series.best_set == ["Theta", "ForecastX", "ForecastPro"]


def test_car_parts_findings_match_reference_values():
    parts = read_dataset("carparts_holdout")
    models = parts[["naive", "ma12", "ses"]]
    result = regxl.compare(parts.actual, models, metrics="MAE, RMSE, WAPE", groups=parts.sku)
    expected = [0.625265, 1.477000, 1.458824, 0.594082, 1.110009, 1.386068, 0.605439, 1.106724, 1.412565]
    assert result.scores.T.to_numpy().ravel().tolist() == approx(expected, abs=6e-7)
    by_row = regxl.compare(parts.actual, models, independent=True)
    assert by_row.test("ma12", "ses", "MAE").p_value == approx(7.919e-06, rel=1e-4)
    assert regxl.compare(parts.actual, models, cluster=parts.sku).test("ma12", "ses", "MAE").p_value == approx(
        0.005465, abs=6e-7
    )
    assert result.crossover("ma12", "ses") == approx(1.449155, abs=6e-7)
    assert (result.pooling.groups, result.pooling.split_decisions) == (314, 141)
    assert {win.metric for win in result.constant_wins if win.constant == "zero"} == {"MAE", "WAPE"}
