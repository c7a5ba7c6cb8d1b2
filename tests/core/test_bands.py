"""Equal-weight bands of a numeric column."""

import numpy as np
import pytest
from pytest import approx

from regxl.core.bands import build_bands


def test_bands_have_equal_weight_and_are_named_by_their_bounds():
    rng = np.random.default_rng(0)
    numbers, weights = rng.permutation(1000) + 1.0, rng.uniform(0, 1, 1000)
    assert build_bands(numbers, None, 4).names == ["1 to 250", "251 to 500", "501 to 750", "751 to 1000"]
    codes = build_bands(numbers, weights * numbers, 4).codes
    assert np.bincount(codes, weights * numbers) == approx([weights @ numbers / 4] * 4, rel=0.01)
    assert (np.diff(codes[np.argsort(numbers)]) >= 0).all()


def test_equal_values_share_a_band_and_blanks_come_last():
    bands = build_bands(np.array([np.nan, 0, 0, 0, 0, 0, 0, 1, 2, 3]), None, 3)
    assert (bands.names, bands.codes.tolist()) == ([0, "1 to 3", "(blank)"], [2, 0, 0, 0, 0, 0, 0, 1, 1, 1])


def test_discrete_values_each_get_a_band_regardless_of_weight():
    assert build_bands(np.array([3.0, 1, 2]), np.array([100, 1, 1.0]), 3).names == [1, 2, 3]


def test_blank_column_is_one_band():
    for weights in (None, np.ones(2)):
        bands = build_bands(np.full(2, np.nan), weights, 3)
        assert (bands.names, bands.codes.tolist()) == (["(blank)"], [0, 0])


def test_band_names_have_enough_digits_to_be_distinct():
    assert build_bands(1 + np.arange(4) / 1e4, None, 2).names == ["1 to 1.0001", "1.0002 to 1.0003"]


@pytest.mark.parametrize("bin_count", [10, 50], ids=["linear search", "binary search"])
def test_value_on_an_edge_belongs_to_the_upper_band(bin_count):
    assert build_bands(np.arange(100.0), None, bin_count).codes.tolist() == (np.arange(100) * bin_count // 100).tolist()


@pytest.mark.parametrize(("max_discrete_values", "band_count"), [(5, 2), (6, 6)])
def test_max_discrete_values_is_inclusive(max_discrete_values, band_count):
    assert len(build_bands(np.arange(6.0), None, 2, max_discrete_values)) == band_count


def test_weights_of_equal_values_are_summed_and_those_of_blanks_ignored():
    bands = build_bands(np.array([np.nan, 1, 2, 1, 3, 4]), np.array([50.0, 1, 1, 2, 1, 1]), 2)
    assert bands.names == [1, "2 to 4", "(blank)"]
