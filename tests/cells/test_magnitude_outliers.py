"""Evidence that a value such as 1.234 was meant to be 1,000 times larger."""

import numpy as np
import pytest

from regxl.cells.decimal_marks import count_magnitude_outliers, has_decimal_fraction, may_hold_thousands


@pytest.mark.parametrize(
    ("actual", "certain_forecasts", "expected"),
    [
        pytest.param([900, 900, 900, 1200], [900, 900, 900], 1, id="same scale"),
        pytest.param([9, 9, 9, 12], [900, 900, 900], 1, id="scale from three rows"),
        pytest.param([9, 9, np.nan, 12], [900, 900, 900], 0, id="two rows give no scale"),
        pytest.param([900, 900, 900, np.nan], [900, 900, 900], 1, id="own column without row evidence"),
        pytest.param([900, 900, 900, 1], [900, 900, 900], 0, id="row is small"),
        pytest.param([900, 900, 900, 1200], [900.5, 900.5, 900.5], 0, id="single outlier among decimals"),
        pytest.param([900, 900, 900, 1200], [900.5, 900.5, 900], 1, id="only two decimals"),
    ],
)
def test_alternative_is_compared_with_expected_magnitude(actual, certain_forecasts, expected):
    values = np.array([actual, [*certain_forecasts, 1.234]])
    alternatives = np.full(values.shape, np.nan)
    alternatives[1, 3] = 1234
    assert count_magnitude_outliers(values, alternatives) == ([0, expected], [0, 1])


@pytest.mark.parametrize(
    ("number", "expected"), [(0.5, True), (1.2345, True), (1000.5, True), (-1.234, False), (2000.0, False)]
)
def test_decimal_fraction_cannot_be_thousands_group(number, expected):
    assert has_decimal_fraction(np.array([1.5, number])) == expected


@pytest.mark.parametrize(("outlier_count", "expected"), [(2, False), (3, True)])
def test_text_is_checked_above_one_percent_of_outliers(outlier_count, expected):
    values = np.full((2, 200), 1200.0)
    values[1, :outlier_count] = 1.234
    assert may_hold_thousands(values) == expected
