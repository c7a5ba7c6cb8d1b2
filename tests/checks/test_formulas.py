"""The checks that read formulas: `leak` and `in_sample_fit`."""

import numpy as np
import pandas as pd
import pytest

from regxl.cells.formula_text import shift_formula
from tests.checks.datasets import get_results

FRAME = pd.DataFrame({"Month": np.arange(1, 21)} | dict.fromkeys(["Sales", "Work", "Plan", "Naive"], 0.0))
FRAME.iloc[:, 1:] = np.random.default_rng(7).normal(400, 50, (20, 4)).round()
ROLES = {"observed": "Sales", "models": ["Plan", "Naive"], "time": ["Month"]}


def fill_down(**formulas):
    """Return the sheet formulas from filling down `formulas`, which map a column letter to its formula in row 4."""
    return {
        (row, " ABCDE".index(letter)): shift_formula(text, row - 4, 0)
        for letter, text in formulas.items()
        for row in range(4, 22)
    }


def test_leak_names_cell_and_proposes_other_models():
    results = get_results(FRAME, **ROLES, formulas=fill_down(D="=AVERAGE(B2:B4)", E="=B3"))
    assert list(results) == ["leak"]
    assert (results["leak"].severity, results["leak"].remedy) == ("confirm", {"model": ("Naive",)})
    assert "D4 (=AVERAGE(B2:B4)) reads Sales (column B)" in results["leak"].message


def test_indirect_leak_names_path():
    result = get_results(FRAME, **ROLES, formulas=fill_down(C="=0.4*B4+0.6*C3", D="=C4*1.02"))["leak"]
    assert "through Work (column C), C4 (=0.4*B4+0.6*C3)" in result.message


def test_leak_in_every_model_has_no_remedy():
    result = get_results(FRAME, **ROLES, formulas=fill_down(D="=B5", E="=B4"))["leak"]
    assert result.remedy == {}
    assert "Naive E4" in result.message


@pytest.mark.parametrize(
    "formulas",
    [{"C": "=0.4*B4+0.6*C3", "D": "=C3"}, {"D": '=IF(B4="","",B3)'}, {"D": "=AVERAGE(B$2:B3)"}, {"C": "=B4-D4"}],
    ids=["smoothing", "presence test", "expanding window", "error column"],
)
def test_forecasts_from_earlier_rows_are_not_flagged(formulas):
    assert get_results(FRAME, **ROLES, formulas=fill_down(**formulas)) == {}


def test_leak_follows_time_in_newest_first_table():
    frame = FRAME.assign(Month=np.arange(20, 0, -1))
    result = get_results(frame, **ROLES, formulas=fill_down(D="=AVERAGE(B4:B6)", E="=B5"))["leak"]
    assert result.remedy == {"model": ("Naive",)}


@pytest.mark.parametrize(
    "formulas",
    [
        fill_down(D="=FORECAST(A4,$B$2:$B$21,$A$2:$A$21)"),
        fill_down(D="=$H$1*A4") | {(1, 8): "=SLOPE(B2:B21,A2:A21)"},
        fill_down(C="=TREND($B$2:$B$21,$A$2:$A$21,A4)", D="=C4*1.1"),
        fill_down(C="=LN(B4)", D="=EXP(AVERAGE($C$4:$C$21))"),
    ],
    ids=["direct", "parameter cell", "through a column", "on a derived column"],
)
def test_in_sample_fit_is_a_warning(formulas):
    results = get_results(FRAME, **ROLES, formulas=formulas)
    assert list(results) == ["in_sample_fit"]
    assert (results["in_sample_fit"].severity, results["in_sample_fit"].remedy) == ("warning", {})
    assert "Plan (column D) are in-sample: D4" in results["in_sample_fit"].message


def test_fit_on_unscored_rows_is_out_of_sample():
    formulas = fill_down(D="=FORECAST(A4,$B$2:$B$13,$A$2:$A$13)")
    assert get_results(FRAME, **ROLES, formulas=formulas, is_skipped=FRAME["Month"] <= 12) == {}
