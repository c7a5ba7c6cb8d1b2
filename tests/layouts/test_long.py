"""Long tables are pivoted rather than pooled, and other tables are not reshaped."""

import numpy as np
import pandas as pd
import pytest

import regxl
from tests.layouts.holdouts import (
    Holdout,
    get_error_message,
    get_explanation,
    get_maes,
    list_proposed_keywords,
    write_table_csv,
)


@pytest.fixture
def holdout():
    return Holdout.generate(1, 6, 8, ["ETS", "ARIMA", "Theta"])


def build_expected_maes(holdout, *models):
    return pytest.approx({name: holdout.compute_expected_scores()[name][0] for name in models or holdout.models})


def compute_pooled_mae(frame):
    return pytest.approx({"Forecast": (frame.Actual - frame.Forecast).abs().mean()})


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("Horizon", [1, 2, 3]),
        ("Made", ["M-1", "M-2", "M-3"]),
        ("target", ["1 wk ahead", "2 wk ahead", "3 wk ahead"]),
        ("cutoff", ["2023-10-01", "2023-11-01", "2023-12-01"]),
        ("id", ["Fold1", "Fold2", "Fold3"]),
        ("Resample", ["a", "b", "c"]),
    ],
)
def test_folds_and_horizons_are_not_models(holdout, heading, labels):
    frame = holdout.build_long_frame(heading)
    frame[heading] = frame[heading].map(dict(zip(holdout.models, labels, strict=True)))
    assert get_maes(frame) == compute_pooled_mae(frame)


@pytest.mark.parametrize(
    ("heading", "rate"), [("Region", 0.3), ("Who", 0.03), ("Who", 2), ("Model", 0.03), ("Model", 50)]
)
def test_labels_with_different_observed_values_are_not_models(heading, rate):
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([["Golf", "Polo", "Up"], range(1, 301)], names=[heading, "Day"])
    frame = keys.to_frame(index=False)
    means = np.tile(rng.uniform(0.5, 1.5, 300) * rate, 3)
    frame = frame.assign(Actual=rng.poisson(means), Forecast=means * rng.normal(1, 0.02, 900), Heat=frame.Day % 7 + 0.5)
    assert get_maes(frame, model="Forecast") == compute_pooled_mae(frame)


def test_one_model_per_series_is_proposed_as_side_by_side(holdout):
    frame = holdout.build_long_frame()
    frame = frame[frame.Model == frame.SKU.map(dict(zip(holdout.skus, holdout.models * 2, strict=True)))]
    assert list_proposed_keywords(frame) == [{"model_column": "none"}]
    assert get_maes(frame, model_column="none") == compute_pooled_mae(frame)


def test_mostly_zero_observed_values_are_matched_by_key():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame({"policy": range(1000), "Actual": rng.poisson(0.05, 1000), "a": rng.uniform(0, 0.1, 1000)})
    frame = wide.assign(b=0.0, c=wide.a / 2).melt(["policy", "Actual"], var_name="Who", value_name="Forecast")
    errors = {name: (group.Actual - group.Forecast).abs().mean() for name, group in frame.groupby("Who")}
    assert get_maes(frame.sample(frac=1, random_state=0)) == pytest.approx(errors)


def test_keys_missed_by_sample_are_added_from_whole_table(monkeypatch):
    monkeypatch.setattr("regxl.inference.layout.case_keys._SAMPLE_SIZE", 60)
    regions = ["North"] * 300 + ["South"]
    wide = pd.DataFrame({"id": [*range(300), 17], "Region": regions, "Actual": np.arange(301) % 97 + 0.5})
    frame = wide.assign(A=wide.Actual + 1, B=wide.Actual - 2).melt(list(wide), var_name="model", value_name="Forecast")
    result = regxl.compare_table(frame)
    assert (result.scores.loc["MAE"].to_dict(), result.cases_used) == ({"A": 1, "B": 2}, 301)


@pytest.mark.parametrize(
    ("heading", "labels", "proposed"),
    [("depth", [2, 4, 6], ["depth", "none"]), ("Region", ["North", "South", "West"], ["none", "Region"])],
)
def test_ambiguous_label_column_requires_confirmation(holdout, heading, labels, proposed):
    frame = holdout.build_long_frame(heading)
    frame[heading] = frame[heading].map(dict(zip(holdout.models, labels, strict=True)))
    assert list_proposed_keywords(frame) == [{"model_column": name} for name in proposed]
    assert sorted(get_maes(frame, model_column=heading).values()) == pytest.approx(
        sorted(scores[0] for scores in holdout.compute_expected_scores().values())
    )
    assert get_maes(frame, model_column="none") == compute_pooled_mae(frame)


def test_recurring_cases_with_several_models_require_confirmation(holdout):
    frame = pd.concat([holdout.build_side_by_side_frame().assign(Scenario=name) for name in ("Low", "High")])
    assert {"model_column": "none"} in list_proposed_keywords(frame)


def test_models_are_pivoted_and_horizons_are_pooled(holdout):
    frame = pd.concat(
        [holdout.build_long_frame().assign(h=1), holdout.build_long_frame().assign(h=2).eval("Forecast = Actual + 4")]
    )
    assert get_maes(frame) == pytest.approx(
        {name: (scores[0] + 4) / 2 for name, scores in holdout.compute_expected_scores().items()}
    )
    assert get_maes(frame, only="h=1") == build_expected_maes(holdout)


@pytest.mark.parametrize("models", [["ETS"], ["ETS", "Theta"]])
def test_observed_row_is_shared_by_all_horizons(holdout, models):
    rows = holdout.build_observed_rows_frame()
    forecasts = [rows[rows.Measure.isin(models)].assign(Lag=lag) for lag in (1, 2)]
    frame = holdout.shuffle_rows(pd.concat([rows[rows.Measure == "Actual"], *forecasts]))
    result = regxl.compare_table(frame)
    assert (result.scores.loc["MAE"].to_dict(), result.cases_used) == (build_expected_maes(holdout, *models), 96)


def test_role_options_accept_labels(holdout):
    assert get_maes(holdout.build_long_frame(), model=["ets", "Theta"]) == build_expected_maes(holdout, "ETS", "Theta")
    assert get_maes(holdout.build_long_frame(), observed="Actual", model="Forecast", by="Model") == build_expected_maes(
        holdout
    )
    frame = holdout.build_observed_rows_frame().replace({"Actual": "Shipped"})
    assert get_maes(frame, observed="Shipped") == build_expected_maes(holdout)
    assert get_maes(frame, observed="Shipped", model="ETS", baseline="Theta") == build_expected_maes(
        holdout, "ETS", "Theta"
    )
    assert '"Prophet"' in get_error_message(holdout.build_long_frame(), model="Prophet")
    assert '"Who"' in get_error_message(holdout.build_long_frame(), model_column="Who")


def test_labels_and_keys_match_in_any_case_or_spacing(holdout):
    frame = holdout.build_long_frame()
    frame.loc[::3, "Model"] = frame.Model[::3].str.lower() + " "
    frame.loc[::5, "SKU"] = frame.SKU[::5].str.lower()
    assert {name.upper(): error for name, error in get_maes(frame).items()} == {
        name.upper(): pytest.approx(scores[0]) for name, scores in holdout.compute_expected_scores().items()
    }


def test_keys_with_different_leading_zeros_are_distinct(tmp_path):
    rows = [
        ["id", "model", "actual", "pred"],
        ["007", "A", 1, 2],
        ["7", "A", 5, 6],
        ["7", "B", 5, 8],
        ["007", "B", 1, 4],
    ]
    assert get_maes(write_table_csv(tmp_path / "long.csv", rows)) == {"A": 1, "B": 3}


def test_explanation_counts_missing_cases_of_each_model(holdout):
    frame = holdout.build_long_frame()
    frame = frame[(frame.Model != "Theta") | (frame.SKU == "P-2")]
    assert get_maes(frame)["ETS"] == pytest.approx(np.abs(holdout.values["Actual"] - holdout.values["ETS"])[2].mean())
    text = get_explanation(frame)
    assert "Theta lacks 40" in text and "gaps of Theta remove most" in text and "would be 48" in text
    assert get_maes(frame, model=["ETS", "ARIMA"]) == build_expected_maes(holdout, "ETS", "ARIMA")


def test_models_with_no_case_in_common_are_not_pooled(holdout):
    frame = holdout.build_long_frame().query("(Model == 'ETS' and SKU == 'P-0') or (Model == 'ARIMA' and SKU == 'P-1')")
    assert list_proposed_keywords(frame) == [{"model_column": "none"}]


def test_duplicate_key_error_names_both_cells(holdout, tmp_path):
    frame = holdout.build_long_frame()
    path = write_table_csv(tmp_path / "long.csv", pd.concat([frame, frame[:1].assign(Forecast=1.0)]))
    assert f"{frame.SKU[0]}, {frame.Month[0]} is repeated for {frame.Model[0]}: see A2 and A146" in get_error_message(
        path
    )


@pytest.mark.parametrize("heading", ["Actual", "Weights"])
def test_conflicting_values_for_one_case_raise_error(holdout, tmp_path, heading):
    frame = holdout.build_long_frame().assign(Weights=2.0).sort_values(["SKU", "Month"], ignore_index=True)
    frame.loc[1, heading] += 1
    letter = "C" if heading == "Actual" else "F"
    message = get_error_message(write_table_csv(tmp_path / "long.csv", frame))
    assert f"{letter}2 holds" in message and f"{letter}3 holds" in message


def test_observed_value_may_be_stored_once_or_in_single_precision(holdout):
    frame = holdout.build_long_frame()
    assert get_maes(frame.assign(Actual=frame.Actual.where(frame.Model == "Theta"))) == build_expected_maes(holdout)
    rounded = (frame.Actual + 0.1).astype("float32").astype(float).where(frame.Model == "ETS", frame.Actual + 0.1)
    assert get_maes(frame.assign(Actual=rounded, Forecast=frame.Forecast + 0.1)) == pytest.approx(
        build_expected_maes(holdout).expected, rel=1e-5
    )


def test_pivot_preserves_weights_groups_and_cell_addresses(holdout, tmp_path):
    frame = holdout.build_long_frame()
    frame = frame.assign(Weights=frame.SKU.str[2:].astype(int) + 1, Family=frame.SKU > "P-2")
    errors = (frame.Actual - frame.Forecast).abs()[frame.Model == "ETS"]
    assert get_maes(frame, by="Family")["ETS"] == pytest.approx(np.average(errors, weights=frame.Weights[errors.index]))
    frame = frame.astype({"Forecast": object})
    frame.loc[30, "Forecast"] = "12a"
    assert 'E32 holds "12a"' in get_error_message(write_table_csv(tmp_path / "long.csv", frame))


def test_keyless_shuffled_rows_match_only_by_distinct_observed_values():
    observed = np.arange(20) * 1.5
    frame = pd.DataFrame({"model": ["A"] * 20 + ["B"] * 20, "actual": [*observed, *observed[::-1]]})
    assert get_maes(frame.assign(predicted=frame.actual + np.repeat([1, 2], 20))) == {"A": 1, "B": 2}
    frame = frame.replace({"A": "glm", "B": "gbm"}).assign(actual=frame.actual // 6, predicted=np.linspace(0, 4, 40))
    assert list_proposed_keywords(frame) == [{"model_column": "none"}]


def test_only_option_normalizes_values_and_lists_valid_ones(holdout):
    frame = holdout.build_long_frame().astype({"Month": "datetime64[us]"})
    assert regxl.compare_table(frame, only=["sku=p-1", "SKU=P-2", "Month=2024-03"]).cases_used == 2
    assert regxl.compare_table(holdout.build_side_by_side_frame(), only="SKU=P-1").cases_left_out == 40
    assert "P-3" in get_error_message(frame, only="SKU=P-9")
    assert 'only="Shop=1"' in get_error_message(frame, only="Shop=1")


def build_quantile_frame(holdout, levels):
    frame = holdout.build_long_frame()
    return holdout.shuffle_rows(
        pd.concat([frame.assign(quantile=level, Forecast=frame.Forecast + 40 * (level - 0.5)) for level in levels])
    )


@pytest.mark.parametrize("scale", [1, 100])
def test_long_quantiles_belong_to_their_model(holdout, scale):
    frame = build_quantile_frame(holdout, [0.025, 0.5, 0.975])
    errors = frame.Actual - frame.Forecast
    wis = 2 * np.maximum(frame["quantile"] * errors, (frame["quantile"] - 1) * errors).groupby(frame.Model).mean()
    frame["quantile"] *= scale
    assert regxl.compare_table(frame).scores.loc["WIS"].to_dict() == pytest.approx(wis.to_dict())
    assert get_maes(frame, model="ETS") == build_expected_maes(holdout, "ETS")
    single_model_frame = frame[frame.Model == "ETS"].drop(columns="Model").rename(columns={"quantile": "p"})
    scores = regxl.compare_table(single_model_frame, quantile_column="p").scores.loc["WIS"].to_dict()
    assert scores == pytest.approx({"Quantile forecast": wis["ETS"]})


def test_long_bounds_belong_to_their_model(holdout):
    frame = (
        holdout.build_long_frame()
        .rename(columns={"Forecast": "yhat"})
        .eval("yhat_lower = yhat - 20")
        .eval("yhat_upper = yhat + 20")
    )
    scores = regxl.compare_table(frame).scores
    coverage = ((frame.Actual - frame.yhat).abs() <= 20).groupby(frame.Model).mean()
    assert scores.loc["Coverage(0.8)"].to_dict() == pytest.approx(coverage.to_dict())


def test_pivot_above_model_or_cell_limit_raises_error(monkeypatch):
    frame = pd.DataFrame(
        {"id": np.tile([1, 2], 300), "model": np.repeat(range(300), 2).astype(str), "actual": 1.0, "pred": 2.0}
    )
    assert "300 models" in get_error_message(frame)
    monkeypatch.setattr("regxl.dataset.operations.builder.MAX_CELLS", 50)
    frame = frame[:80].assign(id=np.arange(80) // 4 * 2 + np.arange(80) % 2)
    assert "Rearranged" in get_error_message(frame, model_column="model")


def test_two_value_columns_with_observed_rows_require_confirmation(holdout):
    frame = holdout.build_observed_rows_frame().eval("Revenue = Units * 3.1")
    assert list_proposed_keywords(frame) == [{"model": "Units"}, {"model": "Revenue"}]
    assert get_maes(frame, model="Units") == build_expected_maes(holdout)


def test_key_as_model_column_raises_error(holdout):
    assert "is a key" in get_error_message(holdout.build_long_frame(), key="Model", model_column="Model")


def test_labels_with_few_shared_cases_require_confirmation(holdout):
    frame = holdout.build_long_frame()
    is_own_series = frame.Model == frame.SKU.map(dict(zip(holdout.skus, holdout.models * 2, strict=True)))
    frame = frame[is_own_series | (holdout.skus[0] == frame.SKU)]
    assert list_proposed_keywords(frame) == [{"model_column": "Model"}, {"model_column": "none"}]
