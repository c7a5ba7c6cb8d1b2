"""The check `trailing_zeros`."""

import numpy as np
import pytest

from tests.checks.datasets import PANEL_ROLES, get_results, make_panel, select_rows, shuffle_table


def make_frame(series_count, period_count, open_count, unit=1.0):
    observed = np.random.default_rng(1).normal(150, 15, (series_count, period_count)).round() * unit
    frame = make_panel(observed)
    is_open = np.tile(np.arange(period_count) >= period_count - open_count, series_count)
    frame.loc[is_open, "y"] = 0.0
    return frame.assign(is_open=is_open)


@pytest.mark.parametrize(
    ("shape", "unit"),
    [((3, 12, 5), 1.0), ((1, 12, 1), 1e-6), ((1, 12, 8), -1e6), ((40, 24, 1), 1.0), ((2, 6, 2), 1e-6)],
)
def test_remedy_selects_closed_periods(shape, unit):
    frame = shuffle_table(make_frame(*shape, unit))
    result = get_results(frame, **PANEL_ROLES)["trailing_zeros"]
    assert result.severity == "confirm"
    assert select_rows(frame, result.remedy).equals(~frame["is_open"])


def test_message_names_first_period_and_cell():
    result = get_results(make_frame(3, 12, 5), **PANEL_ROLES)["trailing_zeros"]
    assert "last 5 periods, from 2023-08 (C9)" in result.message
    assert result.remedy == {"only": ("month<=2023-07",)}


def test_open_period_is_found_among_many_intermittent_series():
    frame = make_panel(np.random.default_rng(2).poisson(0.3, (300, 12))).assign(A=0.3, B=0.4)
    frame.loc[frame["month"] == "2023-12", "y"] = 0.0
    assert get_results(frame, **PANEL_ROLES)["trailing_zeros"].remedy == {"only": ("month<=2023-11",)}


def test_naive_forecast_that_follows_zeros_does_not_hide_them():
    frame = make_frame(1, 12, 4)
    frame["A"] = frame["y"].shift()
    assert "trailing_zeros" in get_results(frame, **PANEL_ROLES | {"models": ["A"]})


def test_periods_without_an_order_are_excluded_by_name():
    frame = make_frame(1, 6, 2).assign(month=["Jan", "Feb", "Mar", "Apr", "May", "Jun"])
    assert get_results(frame, **PANEL_ROLES)["trailing_zeros"].remedy == {"only": ("month!=May", "month!=Jun")}


def test_periods_in_two_columns_are_excluded_by_value():
    frame = make_frame(2, 18, 3)
    frame = frame.assign(year=frame["month"].str[:4].astype(int), month=frame["month"].str[5:].astype(int))
    result = get_results(frame, **PANEL_ROLES | {"time": ["year", "month"]})["trailing_zeros"]
    assert result.remedy == {"missing_value": ("0",)}


@pytest.mark.parametrize(
    "observed",
    [[0, 2, 0, 0, 1, 3, 0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0], [9, 9, 9, 0, 0, 0] * 6, [0] * 12],
    ids=["intermittent", "binary", "closed season", "no demand"],
)
def test_ordinary_zeros_are_not_flagged(observed):
    frame = make_panel(np.array([observed])).assign(A=np.mean(observed), B=1.0)
    assert get_results(frame, **PANEL_ROLES) == {}


def test_predicted_zeros_are_not_flagged():
    frame = make_frame(3, 12, 3)
    frame["A"] = frame["y"] * 1.01
    assert get_results(frame, **PANEL_ROLES) == {}
