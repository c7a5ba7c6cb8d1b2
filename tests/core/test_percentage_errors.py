"""MPE, MdAPE, MAAPE and WQL against published values and utilsforecast."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from utilsforecast.losses import scaled_crps

import regxl
from regxl import ErrorValue, evaluate
from tests.cli_runner import run_compare_json, write_csv


def test_mpe_matches_r_on_the_beer_holdout():
    """The expected value is from `forecast::accuracy`, in Hyndman and Athanasopoulos's beer example."""
    observed = [420, 390, 410, 488, 415, 398, 419, 488, 414, 374]
    assert regxl.mpe(observed, [473] * 10) == approx(-0.129549160, abs=1e-9)


def test_mdape_and_maape_match_the_examples_of_sktime():
    assert regxl.mdape([3, -0.5, 2, 7, 2], [2.5, 0, 2, 8, 1.25]) == approx(0.16666666666666666)
    assert regxl.maape([1, 2, 3], [1, 2, 4]) == approx(0.107, abs=5e-4)


def test_maape_is_defined_at_zeros():
    assert evaluate("REG_MAAPE", [0, 0, -2], [0, 7, -4]) == approx((0 + math.pi / 2 + math.pi / 4) / 3)


@pytest.mark.parametrize("formula", ["REG_MPE", "REG_MDAPE"])
def test_observed_zero_is_a_division_by_zero(formula):
    assert evaluate(formula, [4, 0, 2, 9], [5, 1, 3, 7]) is ErrorValue.DIV0


def test_wql_matches_the_scaled_crps_of_utilsforecast(tmp_path):
    rng = np.random.default_rng(0)
    levels = [0.1, 0.5, 0.9]
    frame = pd.DataFrame({"unique_id": np.repeat(["a", "b"], 20), "y": rng.normal(3, 4, 40)})
    headings = ["q10", "q50", "q90"]
    frame[headings] = np.sort(rng.normal(3, 4, (40, 3)))
    by_series = scaled_crps(frame, {"model": headings}, np.array(levels)).model.tolist()
    expected = scaled_crps(frame.assign(unique_id="all"), {"model": headings}, np.array(levels)).model.item()

    assert regxl.wql(frame.y, frame[headings], levels) == approx(expected)
    cells = frame[["y"]].to_numpy().tolist(), frame[headings].to_numpy().tolist()
    assert evaluate("REG_WQL", *cells, "0.1, 0.5, 0.9") == approx(expected)
    result = regxl.compare_table(frame, observed="y", by="unique_id", metric="WQL")
    assert result.scores.loc["WQL"].item() == approx(expected)
    assert result.by_group("WQL").iloc[:2, 0].tolist() == approx(by_series)
    report = run_compare_json(write_csv(tmp_path / "data.csv", dict(frame)), "--observed", "y", "--also", "WQL")
    assert [scores["WQL"] for scores in report["scores"].values()] == approx([expected])


def test_wql_is_undefined_where_every_observed_value_is_zero():
    assert evaluate("REG_WQL", [[0], [0]], [[1, 2], [1, 3]], "0.1, 0.9") is ErrorValue.DIV0
