"""Headings that show that the observed values and the predictions were passed in the wrong order."""

import pandas as pd
import pytest
from pytest import approx

import regxl
from regxl import ErrorValue, evaluate
from tests.ranges import make_column

ACTUAL = [10.0, 20, 30]
FORECAST = [12.0, 21, 36]


@pytest.mark.parametrize(
    ("first_heading", "second_heading"), [("Forecast", "Actual"), ("y_pred", "y_true"), ("ETS", "y")]
)
def test_swapped_arguments_are_an_error_for_asymmetric_metrics(first_heading, second_heading):
    ranges = make_column(first_heading, *FORECAST), make_column(second_heading, *ACTUAL)
    series = pd.Series(FORECAST, name=first_heading), pd.Series(ACTUAL, name=second_heading)
    for name in ("REG_ME", "REG_MAPE", "REG_WAPE", "REG_R2", "REG_AE"):
        assert evaluate(name, *ranges) is ErrorValue.VALUE
    assert evaluate("REG_PINBALL", *ranges, 0.9) is ErrorValue.VALUE
    with pytest.raises(regxl.InputError, match="swapped"):
        regxl.mean_error(*series)
    assert evaluate("REG_MAE", *ranges) == regxl.mae(*series) == 3
    assert evaluate("REG_PINBALL", *ranges, 0.5) == 1.5
    assert "swapped" in repr(regxl.compare(*series))
    assert "swapped" in " ".join(line for (line,) in evaluate("REG_EXPLAIN", *ranges))


@pytest.mark.parametrize(
    ("first_heading", "second_heading"),
    [("Actual", "Forecast"), ("Sales", "Target"), ("2024", "Actual 2023"), ("Forecast v2", "Forecast v1")],
)
def test_other_headings_are_not_reported_as_swapped(first_heading, second_heading):
    series = pd.Series(ACTUAL, name=first_heading), pd.Series(FORECAST, name=second_heading)
    assert regxl.mean_error(*series) == approx(-3)
    assert "swapped" not in repr(regxl.compare(*series))
