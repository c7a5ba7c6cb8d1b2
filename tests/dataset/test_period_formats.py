"""Periods keep their calendar order in each format that a spreadsheet saves."""

import numpy as np
import pandas as pd
import pytest

import regxl

DAY_FORMATS = ["{0.day}-{0:%b}", "{0:%d-%b}", "{0:%b} {0.day}", "{0:%b %d}", "{0:%d/%m/%Y}"]
SERIES = {
    "weeks": pd.date_range("2024-01-05", periods=8, freq="7D"),
    "two weeks": pd.date_range("2024-01-26", periods=2, freq="7D"),
    "weeks into a new year": pd.date_range("2024-11-29", periods=8, freq="7D"),
    "days": pd.date_range("2023-01-15", periods=60),
    "working days": pd.bdate_range("2023-01-02", "2023-12-29").drop(["2023-04-07", "2023-04-10"]),
    "month starts": pd.date_range("2023-10-01", periods=8, freq="MS"),
    "month ends": pd.date_range("2023-10-31", periods=12, freq="ME"),
}


def make_frame(dates, label_format):
    rng = np.random.default_rng(0)
    observed = rng.uniform(50, 99, len(dates)).round(1)
    labels = [label_format.format(date) for date in dates]
    return pd.DataFrame({"Period": labels, "Actual": observed, "Forecast": observed + rng.normal(0, 5, len(dates))})


@pytest.mark.parametrize("label_format", DAY_FORMATS)
@pytest.mark.parametrize("series", SERIES)
def test_last_row_of_a_sorted_series_is_the_latest_period(series, label_format):
    frame = make_frame(SERIES[series], label_format)
    result = regxl.compare_table(frame, time="Period")
    assert result.latest_period.period == frame["Period"].iloc[-1]
    last_error = abs(frame["Actual"] - frame["Forecast"]).iloc[-1]
    assert regxl.compare_table(frame, time="Period", last=1).scores.at["MAE", "Forecast"] == pytest.approx(last_error)


@pytest.mark.parametrize("label_format", DAY_FORMATS[:4])
def test_shuffled_days_without_a_year_have_no_latest_period(label_format):
    frame = make_frame(SERIES["weeks"], label_format).sample(frac=1, random_state=0)
    assert regxl.compare_table(frame, time="Period").latest_period is None


@pytest.mark.parametrize("label_format", ["{0:%b-%y}", "{0:%y-%b}", "{0:%b %Y}"])
@pytest.mark.parametrize("start", ["2022-10-01", "1998-10-01"])
def test_shuffled_months_with_a_year_are_sorted(start, label_format):
    frame = make_frame(pd.date_range(start, periods=20, freq="MS"), label_format)
    result = regxl.compare_table(frame.sample(frac=1, random_state=0), time="Period", also="TheilU")
    assert result.latest_period.period == frame["Period"].iloc[-1]
    previous = frame["Actual"].shift()
    model_loss, naive_loss = (
        (((frame["Actual"] - forecast) / previous) ** 2).sum() for forecast in (frame["Forecast"], previous)
    )
    assert result.scores.at["TheilU", "Forecast"] == pytest.approx(np.sqrt(model_loss / naive_loss))


def test_theil_u_requires_the_year_of_each_day():
    result = regxl.compare_table(make_frame(SERIES["weeks"], DAY_FORMATS[0]), time="Period", also="TheilU")
    assert "Use full dates or numbers" in result.undefined["TheilU"]["Forecast"]
