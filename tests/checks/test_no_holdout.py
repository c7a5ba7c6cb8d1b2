"""The check `no_holdout`."""

import numpy as np
import pandas as pd
import pytest

from tests.checks.datasets import get_results, shuffle_table


def make_forecast_sheet(holdout_count=0):
    """Return twelve actuals, and a forecast that starts with a copy of the last actual before the holdout."""
    sales = np.r_[np.arange(800.0, 920.0, 10), [np.nan] * 4]
    start = 11 - holdout_count
    forecast = np.r_[[np.nan] * start, sales[start] + 7.5 * np.arange(16 - start)]
    margin = forecast - sales[start]
    return pd.DataFrame({"Sales": sales, "Forecast": forecast, "Lower": forecast - margin, "Upper": forecast + margin})


@pytest.mark.parametrize("models", [["Forecast"], ["Forecast", "Lower", "Upper"]])
def test_forecast_sheet_is_an_error(models):
    result = get_results(make_forecast_sheet(), "Sales", models)["no_holdout"]
    assert (result.severity, result.remedy) == ("error", {})
    assert result.cell == "B13"
    assert "B14" in result.message


def test_stacked_forecast_sheets_are_an_error():
    frame = shuffle_table(pd.concat([make_forecast_sheet(), make_forecast_sheet() * 3]))
    assert list(get_results(frame, "Sales", ["Forecast"])) == ["no_holdout"]


def test_forecast_sheet_with_holdout_is_scored():
    assert get_results(make_forecast_sheet(holdout_count=3), "Sales", ["Forecast"]) == {}


def test_exact_predictions_without_future_rows_are_scored():
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4], "A": [None, 2.0, 3, 4]})
    assert get_results(frame, "y", ["A"]) == {}
