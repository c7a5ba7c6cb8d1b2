"""Refresh must always read the workbooks in stored/, whose data is made up. Never rewrite them.

In format_1.xlsx, "Comparison 2" has every setting filled, and "Comparison 3" a horizon of 3 in place of the clusters.
In format_2.xlsx, the table of "Pricing" was moved afterwards, and "Demand" has a changed role that awaits Refresh.
format_2/ has a workbook for each other layout, with the values and names that regxl 0.2.0 wrote for it.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.commands.fake_host import FakeHost, read_maes
from tests.commands.test_compare_and_refresh import generate_motor_policies
from tests.render.sheet_reader import SheetReader
from tests.support import ROOT

FORMAT_1_PATH = ROOT / "tests" / "stored" / "format_1.xlsx"
FORMAT_2_PATH = FORMAT_1_PATH.with_name("format_2.xlsx")
FORMAT_2_DIRECTORY = FORMAT_1_PATH.with_name("format_2")
MODELS = ["Naive", "Planner", "Model"]
HIDDEN_ROWS = (10, 11)


def refresh_format_1(sheet_name):
    return FakeHost.from_file(FORMAT_1_PATH, [HIDDEN_ROWS], draws_reports=True).refresh(sheet_name)


@pytest.fixture(scope="module")
def sheet_with_all_settings():
    return refresh_format_1("Comparison 2")


@pytest.fixture(scope="module")
def data():
    """The sheet Data of format_1.xlsx, indexed by row number."""
    return pd.read_excel(FORMAT_1_PATH, "Data", engine="openpyxl").rename(index=lambda index: index + 2)


def test_every_setting_of_format_1_takes_effect(sheet_with_all_settings, data):
    sheet = sheet_with_all_settings
    data = data.drop(list(HIDDEN_ROWS))
    weights = data["Price weight"]
    errors = data[MODELS].rsub(data.Actual, axis=0)

    def compute_mean(losses, rows=slice(None)):
        return np.average(losses.loc[rows], weights=weights.loc[rows], axis=0)

    variance = compute_mean((data.Actual - compute_mean(data.Actual)) ** 2)
    expected = {
        "MAE": compute_mean(errors.abs()),
        "R2": 1 - compute_mean(errors**2) / variance,
        "Pinball(0.9)": compute_mean(np.maximum(0.9 * errors, -0.1 * errors)),
        "MASE": compute_mean(errors.abs().div(data["Naive MAE"], axis=0)),
    }
    for metric, scores in expected.items():
        assert sheet.read_frame("Model", metric, under="3. The scores")[metric][MODELS].tolist() == approx(scores)
    assert sheet.read_frame("Group", *MODELS).loc["East", MODELS].tolist() == approx(
        compute_mean(errors.abs(), data.Region == "East")
    )
    value_added = sheet.read_frame("Model", "MAE", under="Value added over").MAE["Model"]
    assert value_added == approx(1 - expected["MAE"][2] / expected["MAE"][0])
    assert "in tonnes" in sheet.text and "price per tonne" in sheet.text

    gaps = errors.Naive.abs() - errors.Model.abs()
    influence_values = (weights * (gaps - compute_mean(gaps)) / weights.sum()).groupby(data.Product).sum()
    # This is the most significant of three pairs, so Holm's method gives it a third of the 5%.
    margin = stats.t.isf(0.025 / 3, 11) * np.sqrt(12 / 11 * (influence_values**2).sum())
    assert sheet.read_frame("Model", "Lower 95%")["Lower 95%"]["Naive"] == approx(compute_mean(gaps) - margin)


def test_format_1_horizon_takes_effect_and_hidden_rows_are_used(data):
    sheet = refresh_format_1("Comparison 3")
    mae = np.average((data.Actual - data.Planner).abs(), weights=data["Price weight"])
    assert sheet.read_frame("Model", "MAE").MAE["Planner"] == approx(mae)
    assert "horizon of 3" in sheet.text


def test_format_1_becomes_format_3_with_the_same_scores(sheet_with_all_settings):
    first_sheet = sheet_with_all_settings
    second_sheet = first_sheet.refresh()
    assert first_sheet.defined_names["regxl_format"] == "=3" and first_sheet.roles["Price weight"] == "Weights"
    assert second_sheet.read_frame("Model", "MASE").equals(first_sheet.read_frame("Model", "MASE"))


def test_format_1_keeps_exposure_as_weights_and_quantiles_as_models():
    table, columns = generate_motor_policies()
    table[0][3:] = "P10", "P90"
    host = FakeHost(Data=table, Old=[["tonnes"]])
    letters = {"weights": "B", "observed": "C", "model_1": "D", "model_2": "E"}
    host.defined_names = {
        "Old": {f"regxl_{name}": f"=Data!${letter}$1:${letter}${len(table)}" for name, letter in letters.items()}
    }
    errors = {"P10": columns["Actual"] - columns["GLM"], "P90": columns["Actual"] - columns["GBM"]}
    expected = {name: np.average(abs(values), weights=columns["Exposure"]) for name, values in errors.items()}
    assert host.refresh("Old").refresh().mae == approx(expected)


def test_format_2_with_an_exposure_tracks_its_moved_table():
    sheet = FakeHost.from_file(FORMAT_2_PATH, draws_reports=True).refresh("Pricing")
    data = pd.read_excel(FORMAT_2_PATH, "Motor", header=2, engine="openpyxl").drop(3)
    amounts, years = data.Actual.clip(upper=300), data.Exposure
    errors = {name: amounts / years - data[name] * amounts.sum() / (data[name] @ years) for name in ("GLM", "GBM")}
    assert sheet.mae == approx({name: np.average(values.abs(), weights=years) for name, values in errors.items()})
    expected_settings = {
        "units": "euros",
        "priority": "Deviance(1)",
        "baseline": "GLM",
        "groups": "Area",
        "leave_out": "7",
    }
    assert {key: sheet.get_setting(key) for key in expected_settings} == expected_settings


def test_format_2_with_a_wide_sheet_per_model_keeps_its_settings():
    sheet = FakeHost.from_file(FORMAT_2_PATH).refresh("Demand")
    data = pd.read_excel(FORMAT_2_PATH, ["Actual", "ETS", "Planner"], index_col=0, nrows=3, engine="openpyxl")
    assert sheet.mae == approx(
        {name: (data["Actual"] - data[name]).abs().mean(axis=None) for name in ("ETS", "Planner")}
    )
    assert sheet.get_setting("groups") == "SKU"


@pytest.mark.parametrize("path", sorted(FORMAT_2_DIRECTORY.iterdir()), ids=lambda path: path.stem)
def test_format_2_of_every_layout_refreshes_to_its_stored_scores(path):
    expected = read_maes(SheetReader(path))
    assert expected and FakeHost.from_file(path, draws_reports=True).refresh("Comparison").mae == approx(expected)
