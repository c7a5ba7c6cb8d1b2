"""Theil's U matches R, and has no value where the time order or the series is unknown."""

import math
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regxl
from regxl import ErrorValue, InputError, evaluate
from tests.cli_runner import run_cli, run_compare_json, write_csv

# The beer holdout of Hyndman and Athanasopoulos, and what R's `forecast::accuracy` prints for it.
OBSERVED = [420, 390, 410, 488, 415, 398, 419, 488, 414, 374]
NAIVE, SEASONAL = [473] * 10, [427, 383, 394, 473, 427, 383, 394, 473, 427, 383]
NAIVE_U, SEASONAL_U = approx(1.254009, abs=1e-6), approx(0.298728, abs=1e-6)
DATES = pd.date_range("2008-01-01", periods=10, freq="QS")
MONTHS = ["Nov", "Dec", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug"]
GAP_INDEX = 4


def compute_expected_with_gap():
    pairs = [(previous, current) for previous, current in pairwise(range(10)) if GAP_INDEX not in (previous, current)]
    model_loss = sum(((OBSERVED[current] - SEASONAL[current]) / OBSERVED[previous]) ** 2 for previous, current in pairs)
    naive_loss = sum((OBSERVED[current] / OBSERVED[previous] - 1) ** 2 for previous, current in pairs)
    return math.sqrt(model_loss / naive_loss)


def build_series(periods=DATES):
    return pd.DataFrame({"Period": periods, "Actual": OBSERVED, "Forecast": SEASONAL})


def build_panel():
    first, second = build_series().assign(SKU="A"), build_series().assign(SKU="B", Forecast=NAIVE)
    second[["Actual", "Forecast"]] *= 3
    return pd.concat([first, second]).sort_values("Period", kind="stable", ignore_index=True)


def compare_frame(frame, **options):
    return regxl.compare_table(frame, observed="Actual", model="Forecast", also="TheilU", **options)


def get_score(result):
    return result.scores.loc["TheilU"].item()


def test_each_interface_matches_r(tmp_path):
    assert regxl.theil_u(OBSERVED, SEASONAL) == SEASONAL_U
    assert evaluate("REG_THEILU", OBSERVED, 473) == NAIVE_U
    assert (
        evaluate("REG_COMPARE", [[value] for value in OBSERVED], [[value] for value in NAIVE], None, "Theil's U")[1][1]
        == NAIVE_U
    )
    path = write_csv(
        tmp_path / "beer.csv", {"Date": DATES.date, "Actual": OBSERVED, "Naive": NAIVE, "Seasonal": SEASONAL}
    )
    assert run_compare_json(path, "--metric", "TheilU")["scores"]["Seasonal"]["TheilU"] == SEASONAL_U
    assert run_cli("compare", path, "--metric", "TheilU", "-o", tmp_path / "report.xlsx")[0] == 0


def test_shuffled_rows_are_ordered_by_period():
    shuffled = build_series().sample(frac=1, random_state=0)
    assert get_score(compare_frame(shuffled)) == SEASONAL_U
    dated = shuffled.set_index("Period")
    assert regxl.theil_u(dated.Actual, dated.Forecast) == SEASONAL_U
    with pytest.raises(InputError, match="index"):
        regxl.theil_u(shuffled.Actual, shuffled.Forecast)


@pytest.mark.parametrize(
    "periods", [DATES, DATES.to_period("Q").astype(str), range(10), MONTHS, [f"Week {week}" for week in range(5, 15)]]
)
def test_missing_period_is_a_gap(periods):
    assert get_score(compare_frame(build_series(periods).drop(GAP_INDEX), time="Period")) == approx(
        compute_expected_with_gap()
    )


def test_blank_value_is_a_gap():
    observed, predicted = ([*values[:GAP_INDEX], None, *values[GAP_INDEX + 1 :]] for values in (OBSERVED, SEASONAL))
    assert evaluate("REG_THEILU", observed, SEASONAL) == approx(compute_expected_with_gap())
    assert evaluate("REG_THEILU", observed, predicted) == approx(compute_expected_with_gap())


def test_excluded_row_is_a_gap_and_a_subtotal_is_not(tmp_path):
    columns = {"Actual": OBSERVED, "Forecast": SEASONAL}
    report = run_compare_json(
        write_csv(tmp_path / "beer.csv", columns), "--also", "TheilU", "--leave-out", GAP_INDEX + 2
    )
    assert report["scores"]["Forecast"]["TheilU"] == approx(compute_expected_with_gap())
    for heading, values in columns.items():
        columns[heading] = [*values[:4], sum(values[:4]), *values[4:8], sum(values[4:8]), *values[8:]]
    report = run_compare_json(write_csv(tmp_path / "subtotals.csv", columns), "--also", "TheilU")
    assert report["scores"]["Forecast"]["TheilU"] == SEASONAL_U


def test_panel_has_a_score_only_by_series(tmp_path):
    panel = build_panel().sample(frac=1, random_state=0)
    result = compare_frame(panel, by="SKU")
    by_series = result.by_group("TheilU").iloc[:, 0]
    assert (by_series["A"], by_series["B"]) == (SEASONAL_U, NAIVE_U)
    assert np.isnan([get_score(result), by_series["Pooled"], get_score(compare_frame(panel))]).all()
    path = write_csv(tmp_path / "panel.csv", dict(panel))
    status, stdout, _ = run_cli("compare", path, "--metric", "TheilU", "--by", "SKU", "-o", tmp_path / "report.xlsx")
    assert status == 0 and "needs one series" in " ".join(stdout.split())


def test_interleaved_series_keep_their_own_gaps():
    panel = build_panel().astype({"Actual": object})
    panel.loc[2 * GAP_INDEX, "Actual"] = None
    table = evaluate(
        "REG_BYGROUP", *([[cell] for cell in panel[name]] for name in ("Actual", "Forecast", "SKU")), None, "TheilU"
    )
    scores = {row[0]: row[1] for row in table}
    assert (scores["A"], scores["B"], scores["Pooled"]) == (
        approx(compute_expected_with_gap()),
        NAIVE_U,
        ErrorValue.DIV0,
    )


@pytest.mark.parametrize(
    ("frame", "options", "reason_pattern"),
    [
        (build_panel().drop(columns="Period"), {}, "no period|one series"),
        (build_panel().drop(columns="SKU"), {"time": "Period"}, "one row a period"),
        (build_series(sorted(MONTHS)), {"time": "Period"}, "do not show their order"),
        (build_series().assign(Year=2008), {"time": ["Year", "Period"]}, "several columns"),
        (build_series().assign(Weight=range(1, 11)), {"weights": "Weight"}, "weighted"),
    ],
)
def test_table_that_is_not_one_ordered_series_has_no_score(frame, options, reason_pattern):
    result = compare_frame(frame, **options)
    assert math.isnan(get_score(result))
    assert re.search(reason_pattern, result.undefined["TheilU"]["Forecast"])


@pytest.mark.parametrize(
    ("observed", "predicted", "error"),
    [
        ([[1, 2], [3, 4]], [[2, 2], [4, 5]], ErrorValue.VALUE),
        ([5, 0, 3], [4, 1, 2], ErrorValue.DIV0),
        ([5, 5, 5], [4, 1, 2], ErrorValue.DIV0),
        ([5], [4], ErrorValue.DIV0),
    ],
)
def test_matrix_zero_and_constant_inputs_are_errors(observed, predicted, error):
    assert evaluate("REG_THEILU", observed, predicted) is error
