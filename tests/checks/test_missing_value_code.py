"""The check `missing_value_code`."""

import numpy as np
import pandas as pd
import pytest

from tests.checks.datasets import get_results, select_rows, shuffle_table

ROLES = {"observed": "y", "models": ["A", "B"]}


def make_frame(row_count=30, mean=150.0, deviation=30.0):
    rng = np.random.default_rng(3)
    observed = rng.normal(mean, deviation, row_count)
    errors = rng.normal(0, deviation / 4, (2, row_count))
    return pd.DataFrame({"y": observed, "A": observed + errors[0], "B": observed + 2 * errors[1]}).round(2)


@pytest.mark.parametrize(
    ("code", "columns", "row_count", "code_count"),
    [
        (-999, ["y"], 10, 1),
        (-9999, ["B"], 30, 3),
        (-99.9, ["y", "A", "B"], 10, 1),
        (-99.9, ["y"], 60, 35),
        (9999, ["y"], 10, 1),
        (9999, ["B"], 60, 35),
        (9999, ["y", "A", "B"], 10, 1),
        (999999, ["y"], 2000, 1),
        (-32768, ["B"], 10, 1),
        (1e20, ["y", "A", "B"], 60, 35),
    ],
)
def test_remedy_excludes_rows_with_code(code, columns, row_count, code_count):
    frame = make_frame(row_count).assign(has_code=np.arange(row_count) < code_count)
    frame.loc[frame["has_code"], columns] = code
    frame = shuffle_table(frame)
    result = get_results(frame, **ROLES)["missing_value_code"]
    assert result.severity == "confirm"
    assert select_rows(frame, result.remedy).equals(~frame["has_code"])


@pytest.mark.parametrize(
    ("mean", "deviation", "code"),
    [(0, 10, -999), (0, 1e-4, 999), (50_000, 9_000, -999), (500, 20, -1), (5e4, 2e3, 9999)],
)
def test_code_is_found_on_any_scale(mean, deviation, code):
    frame = make_frame(40, 0, 100) * deviation / 100 + mean
    frame.loc[5, "y"] = code
    result = get_results(frame, **ROLES)["missing_value_code"]
    assert result.remedy == {"missing_value": (str(code),)}
    assert result.cell == "A7"


def test_several_codes_are_found_at_once():
    frame = make_frame()
    frame.loc[[1, 2], "y"] = [-999, -9999]
    frame.loc[3, "A"] = 999999
    assert get_results(frame, **ROLES)["missing_value_code"].remedy == {"missing_value": ("-9999", "-999", "999999")}


def test_code_is_found_when_forecasts_are_computed_from_it():
    frame = make_frame()
    frame.loc[10, "y"] = 9999
    frame = frame.assign(A=frame["y"].shift(), B=frame["y"].rolling(3).mean().shift())
    assert get_results(frame, **ROLES)["missing_value_code"].remedy == {"missing_value": ("9999",)}


def test_predicted_extreme_value_is_not_a_code():
    frame = make_frame()
    frame.loc[0] = [9999, 9700, 10400]
    assert get_results(frame, **ROLES) == {}


def test_cap_is_not_a_code():
    frame = make_frame(500, 800, 200)
    assert get_results(frame.assign(y=frame["y"].clip(upper=999)), **ROLES) == {}


def test_other_outlier_is_not_a_code():
    frame = make_frame()
    frame.loc[0, "y"] = 48_213
    assert get_results(frame, **ROLES) == {}
