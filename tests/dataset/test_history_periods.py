"""MASE from a history whose periods are text that is not a full date."""

import numpy as np
import pandas as pd
import pytest

import regxl

MONTHS = pd.date_range("2022-01-01", periods=30, freq="MS")
HOLDOUT_LENGTH = 3
FORECAST_ERROR = 2


def make_series(periods):
    return pd.DataFrame({"Period": periods, "Actual": np.arange(len(periods), dtype=float) ** 2})


def compute_mase(series, history):
    holdout = series[-HOLDOUT_LENGTH:].assign(Forecast=lambda rows: rows.Actual + FORECAST_ERROR)
    return regxl.compare_table(holdout, time="Period", history=history, also="MASE").scores.Forecast["MASE"]


@pytest.mark.parametrize("month_format", ["%b-%y", "%b %y", "%y-%b"])
def test_two_digit_years_with_a_missing_month_lag_by_date(month_format):
    series = make_series(MONTHS.strftime(month_format))
    series.loc[7, "Actual"] = np.nan
    expected = FORECAST_ERROR / series.Actual[:-HOLDOUT_LENGTH].diff().abs().mean()
    assert compute_mase(series, series.dropna()) == pytest.approx(expected)


def test_undated_history_may_end_before_the_holdout():
    series = make_series(MONTHS[:12].strftime("%b"))
    history = series[:-HOLDOUT_LENGTH]
    assert compute_mase(series, history) == pytest.approx(FORECAST_ERROR / history.Actual.diff().abs().mean())


def test_undated_history_that_includes_the_holdout_is_rejected():
    series = make_series(MONTHS[:12].strftime("%b"))
    with pytest.raises(regxl.InputError, match='history ends at "Dec"'):
        compute_mase(series, series)


def test_undated_history_out_of_calendar_order_is_rejected():
    series = make_series(MONTHS[:12].strftime("%b"))
    with pytest.raises(regxl.InputError, match="do not show their order"):
        compute_mase(series, series[:-HOLDOUT_LENGTH].sort_values("Period"))
