"""The scales of MASE and RMSSE. The naive forecast lags by date, and uses only the values that precede a forecast."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regxl
from tests.cli_runner import run_compare_json, write_csv
from tests.dataset.loading import get_load_error, load_dataset

VALUES = np.random.default_rng(3).normal(100, 20, 24).round(1)
SERIES_HOLDOUT = {"t": [6, 7], "Actual": [10, 12], "A": [11, 15]}

SKUS = ["S0", "S1", "S2", "S3"]
PANEL_VALUES = np.random.default_rng(5).normal(3000, 400, (len(SKUS), 30)).round(1)
PANEL_MONTHS = pd.period_range("2022-01", periods=30, freq="M").astype(str)
PANEL = pd.MultiIndex.from_product([SKUS, PANEL_MONTHS], names=["sku", "month"]).to_frame(index=False)
PANEL["Actual"] = PANEL_VALUES.ravel()
PANEL_HISTORY = PANEL[PANEL.month < "2024"]
PANEL_HOLDOUT = PANEL[PANEL.month >= "2024"].assign(
    A=lambda frame: (frame.Actual * np.random.default_rng(6).lognormal(0, 0.1, len(frame))).round(1)
)
HISTORIES_BY_LAYOUT = {
    "long": PANEL_HISTORY,
    "shuffled": PANEL_HISTORY.sample(frac=1, random_state=0),
    "undated": PANEL_HISTORY.drop(columns="month").rename(columns={"Actual": "units"}),
    "wide": {"sku": SKUS, **{f"V{index}": PANEL_VALUES[:, index] for index in range(24)}},
    "with the holdout": PANEL,
}


def assert_scaled_scores(result, errors, naive_errors_by_case):
    maes = [np.nanmean(np.abs(naive_errors)) for naive_errors in naive_errors_by_case]
    mses = [np.nanmean(naive_errors**2) for naive_errors in naive_errors_by_case]
    assert result.scores.loc["MASE", "Forecast"] == approx(np.mean(np.abs(errors) / maes))
    assert result.scores.loc["RMSSE", "Forecast"] == approx(np.sqrt(np.mean(errors**2 / mses)))


@pytest.mark.parametrize(
    ("frequency", "date_format"),
    [
        ("D", None),
        ("B", None),
        ("W", "%Y-%m-%d"),
        ("ME", None),
        ("MS", "%b-%y"),
        ("MS", "%Y%m"),
        ("MS", "%Y%m%d"),
        ("MS", "%d/%m/%Y"),
        ("D", "%m/%d/%Y"),
        ("QS", "%d/%m/%Y"),
    ],
)
def test_lag_counts_a_date_that_has_no_row(frequency, date_format):
    dates = pd.date_range("2020-01-01", periods=len(VALUES), freq=frequency)
    series = pd.DataFrame({"Date": dates.strftime(date_format) if date_format else dates, "Actual": VALUES})
    errors = np.array([3, -5, 8, 1.5])
    holdout = series[20:].assign(Forecast=VALUES[20:] - errors)
    history_values = series.Actual[:20].mask(lambda values: values.index == 6)
    result = regxl.compare_table(holdout, history=series[:20].drop(6), season=4)
    assert_scaled_scores(result, errors, [history_values.diff(4)] * len(errors))


def test_each_cutoff_uses_its_own_history():
    dates = pd.date_range("2024-01-01", periods=len(VALUES))
    values = {"a": VALUES, "b": VALUES[::-1] * np.linspace(1, 9, len(VALUES))}
    history = pd.concat(pd.DataFrame({"unique_id": name, "ds": dates, "y": y}) for name, y in values.items())
    cases = [(name, cutoff, cutoff + step) for name in values for cutoff in (9, 14, 19) for step in (1, 2, 3)]
    rows = [(name, dates[target], dates[cutoff], values[name][target]) for name, cutoff, target in cases]
    holdout = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff", "y"])
    errors = np.random.default_rng(4).normal(0, 9, len(cases))
    result = regxl.compare_table(holdout.assign(Forecast=holdout.y - errors), history=history)
    assert_scaled_scores(result, errors, [np.diff(values[name][: cutoff + 1]) for name, cutoff, _ in cases])


@pytest.mark.parametrize("season", [1, 12])
@pytest.mark.parametrize("layout", HISTORIES_BY_LAYOUT)
def test_each_series_has_its_own_scale(layout, season):
    cases = load_dataset(PANEL_HOLDOUT, history=HISTORIES_BY_LAYOUT[layout], season=season).cases
    naive_errors = PANEL_VALUES[:, season:24] - PANEL_VALUES[:, : 24 - season]
    assert cases.scales["MASE"] == approx(np.repeat(np.abs(naive_errors).mean(axis=1), 6))


def test_history_may_be_a_frame_or_a_path(tmp_path):
    history = {"t": [1, 2, 3, 4, 5], "Actual": [1, 3, 4, 8, 13]}
    for source in (pd.DataFrame(history), write_csv(tmp_path / "history.csv", history)):
        result = regxl.compare_table(pd.DataFrame(SERIES_HOLDOUT), history=source)
        assert result.scores.loc["MASE", "A"] == approx(2 / 3)


@pytest.mark.parametrize("missing_cell", [None, "#N/A", -999])
def test_missing_history_value_keeps_its_position(missing_cell):
    history = {"t": [1, 2, 3, 4, 5], "Actual": [1, 3, missing_cell, 8, 12]}
    assert list(load_dataset(SERIES_HOLDOUT, history=history, missing_value=-999).cases.scales["MASE"]) == [3, 3]


@pytest.mark.parametrize(
    ("history", "keywords", "expected"),
    [
        pytest.param(PANEL_HISTORY.rename(columns={"sku": "other"}), {}, "sku", id="no series column"),
        pytest.param(pd.concat([PANEL_HISTORY, PANEL_HISTORY[:1]]), {}, "two values", id="duplicate period"),
        pytest.param(PANEL_HISTORY.replace({PANEL_VALUES[0, 1]: "#REF!"}), {}, "C3", id="error value"),
        pytest.param(PANEL_HISTORY.replace({"2022-02": None}), {}, "no period", id="blank period"),
        pytest.param(PANEL_HISTORY, {"mase_scale": "Scale"}, "mase_scale", id="mase_scale"),
        pytest.param(PANEL_HISTORY, {"sum_to": "sku"}, "sum_to", id="sum_to"),
    ],
)
def test_unusable_history_is_an_error(history, keywords, expected):
    holdout = PANEL_HOLDOUT.assign(Scale=2) if "mase_scale" in keywords else PANEL_HOLDOUT
    assert expected in str(get_load_error(holdout, history=history, **keywords))


def test_history_that_changes_only_by_rounding_gives_no_scale(tmp_path):
    holdout = {"sku": list("aabb"), "t": [4, 5, 4, 5], "Actual": [10, 12, 1, 3], "A": [11, 15, 2, 1]}
    history = {"sku": list("aaabbb"), "t": [1, 2, 3] * 2, "Actual": [1, 3, 8, 0.3, 0.1 + 0.2, 0.3]}
    files = write_csv(tmp_path / "holdout.csv", holdout), "--history", write_csv(tmp_path / "history.csv", history)
    document = run_compare_json(*files, "--observed", "Actual", "--model", "A", "--by", "sku", "--metric", "MASE")
    assert document["groups"]["scores"]["A"] == [approx(2 / 3.5), None]
    assert "1 series lack a history" in str(document)
