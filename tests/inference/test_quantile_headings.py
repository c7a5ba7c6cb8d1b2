"""Headings that name quantiles, and similar headings that do not."""

import math

import numpy as np
import pytest

from regxl.inference.quantile_headings import find_quantile_columns

CENTRE = np.random.default_rng(0).normal(100, 20, 60)


def find_quantiles(headings, columns):
    return find_quantile_columns(dict(enumerate(zip(headings, columns, strict=False))))


def make_ascending_columns(count):
    return [CENTRE + 3 * step for step in range(count)]


def make_unordered_columns(count):
    return list(CENTRE + np.random.default_rng(1).normal(size=(count, 60)))


@pytest.mark.parametrize(
    ("headings", "model", "levels"),
    [
        ("q10|q50|q90", "", [0.1, 0.5, 0.9]),
        ("P10|P50|P90", "", [0.1, 0.5, 0.9]),
        ("P50|P80|P95", "", [0.5, 0.8, 0.95]),
        ("0.1|0.5|0.9", "", [0.1, 0.5, 0.9]),
        ("2.5%|97.5%", "", [0.025, 0.975]),
        ("q0.05|median|q0.95", "", [0.05, 0.5, 0.95]),
        ("q.05|q.95", "", [0.05, 0.95]),
        ("q025|q975", "", [0.025, 0.975]),
        ("q2_5|q97_5", "", [0.025, 0.975]),
        ("quantile_0.1|quantile_0.9", "", [0.1, 0.9]),
        ("10th percentile|90th percentile", "", [0.1, 0.9]),
        ("Lo 95|Lo 80|Hi 80|Hi 95", "", [0.025, 0.1, 0.9, 0.975]),
        ("Lo.80|Hi.80", "", [0.1, 0.9]),
        ("80%_lower|80%_upper", "", [0.1, 0.9]),
        ("Lower 95% CI|Upper 95% CI", "", [0.025, 0.975]),
        ("lwr|upr", "", [0.025, 0.975]),
        ("ETS-lo-80|ETS-hi-80", "ETS", [0.1, 0.9]),
        ("ETS-q-10|ETS-q-90", "ETS", [0.1, 0.9]),
        ("N-BEATS-lo-80.0|N-BEATS-median|N-BEATS-hi-80.0", "N-BEATS", [0.1, 0.5, 0.9]),
        ("ARIMA(1,1,1) P10|ARIMA(1,1,1) P90", "ARIMA(1,1,1)", [0.1, 0.9]),
        ("Model 2 (5%)|Model 2 (95%)", "Model 2", [0.05, 0.95]),
        ("gbm_0.05|gbm_0.95", "gbm", [0.05, 0.95]),
        ("p10_gbm|p90_gbm", "gbm", [0.1, 0.9]),
        ("yhat_lower|yhat_upper", "yhat", [0.1, 0.9]),
        (".pred_lower|.pred_upper", ".pred", [0.025, 0.975]),
        ("ETS q0.5|ETS q1|ETS q2.5|ETS q99.5", "ETS", [0.005, 0.01, 0.025, 0.995]),
        ("ETS q90", "ETS", [0.9]),
    ],
)
def test_quantile_headings_give_model_and_levels(headings, model, levels):
    quantiles = find_quantiles(["actual", *headings.split("|")], [CENTRE, *make_ascending_columns(len(levels))])
    assert quantiles == {index: (model, level) for index, level in enumerate(levels, 1)}


@pytest.mark.parametrize(
    "headings",
    ["Q1|Q2|Q3|Q4", "Sales q1|Sales q2", "P1|P2", "P1|P2|P3|P4|P5|P6", "p10", "ma3|ma12", "Low|High", "median",
     "Growth 5%|Growth 10%", "ses_0.1|ses_0.9", "v0.1|v0.9", "Q1 2024|Q2 2024", "q100|q0"],
)  # fmt: skip
def test_other_headings_are_not_quantiles_despite_ordered_values(headings):
    assert find_quantiles(headings.split("|"), make_ascending_columns(6)) == {}


@pytest.mark.parametrize("headings", ["P10|P20", "0.1|0.9", "net_0.2|net_0.8"])
def test_unordered_columns_are_not_quantiles(headings):
    assert find_quantiles(headings.split("|"), make_unordered_columns(2)) == {}


def test_pivoted_headings_are_quantiles_in_any_value_order():
    assert find_quantiles(["A q10", "A q90"], make_ascending_columns(2)[::-1]) == {0: ("A", 0.1), 1: ("A", 0.9)}


def test_quantiles_tolerate_crossings_and_missing_values():
    low, high = make_ascending_columns(2)
    high[:10], high[10:20] = 0, np.nan
    assert len(find_quantiles(["q10", "q90"], [low, high])) == 2


def test_exceedance_levels_are_reversed():
    assert find_quantiles(["P90", "P50", "P10"], make_ascending_columns(3)) == {
        0: ("", 0.1),
        1: ("", 0.5),
        2: ("", 0.9),
    }


def test_bounds_without_width_have_nan_level():
    quantiles = find_quantiles(["gbm_lower", "gbm", "gbm_upper"], make_ascending_columns(3))
    assert list(quantiles) == [0, 2] and all(
        model == "gbm" and math.isnan(level) for model, level in quantiles.values()
    )


def test_single_quantile_requires_point_forecast():
    assert find_quantiles(["gbm", "gbm_q95"], make_ascending_columns(2)) == {1: ("gbm", 0.95)}
    assert find_quantiles(["glm", "gbm_q95"], make_ascending_columns(2)) == {}
