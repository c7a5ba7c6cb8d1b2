"""The output of other tools loads without options. Headings and label formats are those of a real run of each."""

import numpy as np
import pandas as pd
import pytest

import regxl
from tests.layouts.holdouts import get_maes, write_table_csv
from tests.support import get_shared_path

RNG = np.random.default_rng(5)
OBSERVED = RNG.uniform(10, 35, 32).round(1)
FOLDS = [f"Fold{number % 4 + 1}" for number in range(32)]


def add_noise(observed):
    return observed + RNG.normal(0, 2, len(observed))


def compute_group_maes(frame, observed, predicted, by):
    return pytest.approx((frame[observed] - frame[predicted]).abs().groupby(by).mean().to_dict())


def build_rolling_windows():
    days = pd.date_range("2024-01-01", periods=32)
    return pd.concat(
        pd.DataFrame({"ds": days[start : start + 14], "cutoff": days[start - 1], "y": OBSERVED[start : start + 14]})
        for start in (1, 8, 15)
    )


def test_nixtla_cross_validation_is_scored():
    frame = pd.concat(
        [build_rolling_windows().assign(unique_id=number).eval(f"y = y + {number}") for number in range(3)]
    )[["unique_id", "ds", "cutoff", "y"]]
    frame = frame.assign(AutoETS=add_noise(frame.y), HistoricAverage=frame.y.mean() + frame.unique_id)
    frame = frame.assign(**{"AutoETS-lo-80": frame.AutoETS - 3, "AutoETS-hi-80": frame.AutoETS + 3})
    assert get_maes(frame) == pytest.approx({name: (frame.y - frame[name]).abs().mean() for name in frame.columns[4:6]})


def test_prophet_cross_validation_is_scored():
    frame = build_rolling_windows()
    frame = frame.assign(yhat=add_noise(frame.y)).eval("yhat_lower = yhat - 3").eval("yhat_upper = yhat + 3")
    assert get_maes(frame[["ds", "yhat", "yhat_lower", "yhat_upper", "y", "cutoff"]]) == compute_group_maes(
        frame, "y", "yhat", ["yhat"] * 42
    )


def test_caret_predictions_are_scored_by_hyperparameters(tmp_path):
    frame = pd.concat(
        pd.DataFrame(
            {"pred": add_noise(OBSERVED), "obs": OBSERVED, "rowIndex": range(1, 33), "alpha": alpha, "lambda": size}
        ).assign(Resample=[f"{fold}.Rep{repeat}" for fold in FOLDS])
        for alpha in (0.1, 0.55)
        for size in (0.01, 0.1)
        for repeat in (1, 2)
    )
    frame.insert(0, "", range(1, len(frame) + 1))
    names = ("alpha=" + frame.alpha.astype(str) + " lambda=" + frame["lambda"].astype(str)).tolist()
    assert get_maes(write_table_csv(tmp_path / "pred.csv", frame)) == compute_group_maes(frame, "obs", "pred", names)


def test_tidymodels_predictions_are_scored_by_configuration():
    def build_predictions(**extra_columns):
        return pd.DataFrame(
            {".pred": add_noise(OBSERVED), "id": FOLDS, "mpg": OBSERVED, ".row": range(1, 33), **extra_columns}
        )

    tuned = pd.concat(
        build_predictions(min_n=number, **{".config": f"pre0_mod{number}_post0"}) for number in (2, 8, 30)
    )
    assert get_maes(tuned) == compute_group_maes(tuned, "mpg", ".pred", tuned[".config"].tolist())
    runs = [("a_lm", "linear_reg", 0), ("b_lm", "linear_reg", 0), ("a_tree", "tree", 1), ("a_tree", "tree", 2)]
    workflow_set = pd.concat(
        build_predictions(wflow_id=name, **{".config": f"mod{number}"}, preproc="formula", model=kind)
        for name, kind, number in runs
    )
    assert get_maes(workflow_set) == compute_group_maes(
        workflow_set, "mpg", ".pred", (workflow_set.wflow_id + " " + workflow_set[".config"]).tolist()
    )


def test_fable_forecasts_are_joined_to_their_data(tmp_path):
    quarters = [f"{2010 + number // 4} Q{number % 4 + 1}" for number in range(16)]
    data = pd.DataFrame({"Quarter": quarters * 2, "Region": np.repeat(["Adelaide", "Perth"], 16), "Trips": OBSERVED})
    holdout = pd.concat(data[data.Quarter > "2012"].assign(**{".model": name}) for name in ("ets", "mean"))
    holdout[".mean"] = add_noise(holdout.Trips)
    forecasts = holdout.assign(Trips=holdout[".mean"].map("N({:.0f}, 40)".format))
    expected = compute_group_maes(holdout, "Trips", ".mean", holdout[".model"].tolist())
    assert (
        get_maes([write_table_csv(tmp_path / "fc.csv", forecasts), write_table_csv(tmp_path / "tourism.csv", data)])
        == expected
    )
    assert (
        get_maes(holdout.rename(columns={".mean": ".fitted"}).assign(**{".resid": holdout.Trips - holdout[".mean"]}))
        == expected
    )


HUB_MODELS = ["EuroCOVIDhub-ensemble", "EuroCOVIDhub-baseline", "epiforecasts-EpiNow2", "UMass-MechBayes"]


@pytest.mark.parametrize(
    ("files", "options", "metric", "case_count", "expected"),
    [
        (["data/scoringutils_point.csv"], {}, "RMSE", 119, [83.092234, 325.618081, 162.225204, 101.701698]),
        (["data/scoringutils_quantile.csv"], {}, "WIS", 119, [41.306419, 158.926825, 66.642821, 49.580077]),
        (["data/hub_forecast.csv", "data/hub_truth.csv"], {}, "WIS", 216, {"Quantile forecast": 85.365808}),
        (["data/verif_raw.txt"], {}, "MAE", 1525, {"fcst": 2.196748}),
    ],
)
def test_scores_match_published_values(files, options, metric, case_count, expected):
    result = regxl.compare_table(list(map(get_shared_path, files)), **options)
    expected = expected if isinstance(expected, dict) else dict(zip(HUB_MODELS, expected, strict=False))
    assert result.scores.loc[metric].to_dict() == pytest.approx(expected, rel=1e-7, abs=1e-6)
    assert result.cases_used == case_count


def test_quantile_and_point_scores_match_published_values():
    scores = regxl.compare_table(get_shared_path("data/omie_backtest.csv")).scores
    published = {"naive_24h": 16.277395, "lasso": 15.387560, "point_price_only": 15.368574, "point": 9.668644}
    assert scores.loc["MAE", list(published)].to_dict() == pytest.approx(published)
    assert scores.loc[["WIS", "Coverage(0.8)"], "Quantile forecast"].tolist() == pytest.approx(
        [6.528935, 0.838542], abs=1e-6
    )


def test_autogluon_predictions_are_joined_to_test_data(tmp_path):
    keys = {"item_id": np.repeat(["cup", "jug"], 16), "timestamp": [*pd.date_range("2024-01-01", periods=16)] * 2}
    levels, mean = np.arange(1, 10) / 10, add_noise(OBSERVED).round(2)
    quantiles = mean[:, None] + 10 * (levels - 0.6)
    predictions = pd.DataFrame(keys | {"mean": mean} | dict(zip(map(str, levels), quantiles.T, strict=True)))
    files = [
        write_table_csv(tmp_path / "test.csv", pd.DataFrame(keys | {"target": OBSERVED})),
        write_table_csv(tmp_path / "out.csv", predictions),
    ]
    errors = OBSERVED[:, None] - quantiles
    scores = regxl.compare_table(files).scores
    assert scores.loc["MAE", "mean"] == pytest.approx(np.abs(OBSERVED - mean).mean())
    assert scores.loc["WIS"].dropna().tolist() == pytest.approx(
        [2 * np.maximum(levels * errors, (levels - 1) * errors).mean()]
    )
