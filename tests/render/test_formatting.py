"""The text of numbers, names and lists, and the choice of number formats and axes."""

import math

import pytest
from pytest import approx

from regxl.render import formatting
from regxl.render.sheet.charts import build_enclosing_axis, build_offset_axis, build_percent_axis
from regxl.render.sheet.styles import choose_number_format
from regxl.render.tables import format_tie


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0, "0"),
        (1.23456, "1.235"),
        (123456.7, "123,457"),
        (100, "100"),
        (-1000.5, "-1,001"),
        (1e-5, "0.00001"),
        (9e-6, "9e-06"),
        (1e13, "1e+13"),
    ],
)
def test_number_has_four_significant_digits(value, expected):
    assert formatting.format_number(value) == expected


@pytest.mark.parametrize(
    ("value", "expected"), [(9_999_999, "9,999,999"), (1e7, "10m"), (-12_345_678, "-12.3m"), (1e13, "1e+13")]
)
def test_large_amount_is_in_millions(value, expected):
    assert formatting.format_amount(value) == expected


def test_pair_has_enough_digits_to_differ():
    assert formatting.format_distinct_pair(1.00001, 1.00002) == ("1.00001", "1.00002")
    assert formatting.format_distinct_pair(1.23456, 1.23456) == ("1.235", "1.235")


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (0, "0%"),
        (0.0009, "under 0.1%"),
        (0.001, "0.1%"),
        (0.05, "5%"),
        (0.094, "9.4%"),
        (0.126, "13%"),
        (0.995, "over 99%"),
        (1, "100%"),
        (1000, "100,000%"),
        (1001, "over 100,000%"),
    ],
)
def test_percent_is_never_rounded_to_0_or_100(share, expected):
    assert formatting.format_percent(share) == expected


@pytest.mark.parametrize(("ratio", "expected"), [(1.125, "112.5%"), (0.5, "50%"), (1e4, "over 1,000,000%")])
def test_ratio_has_at_most_one_decimal(ratio, expected):
    assert formatting.format_ratio(ratio) == expected


@pytest.mark.parametrize(
    ("p_value", "expected"),
    [
        (0.0009, "p < 0.001"),
        (0.001, "p = 0.001"),
        (0.04996, "p = 0.04996"),
        (0.05004, "p = 0.05004"),
        (0.123, "p = 0.12"),
    ],
)
def test_p_value_shows_its_side_of_the_significance_level(p_value, expected):
    assert formatting.format_p_value(p_value) == expected


@pytest.mark.parametrize(
    ("items", "expected"),
    [("", ""), ("A", "A"), ("AB", "A and B"), ("ABCD", "A, B, C and D"), ("ABCDE", "A, B, C and 2 others")],
)
def test_long_list_is_truncated(items, expected):
    assert formatting.format_list(items) == expected


def test_location_noun_agrees_with_the_count():
    assert formatting.format_locations("row", [4]) == "row 4"
    assert formatting.format_locations("index", [4, 9]) == "index labels 4 and 9"


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["2025-12", "2026-01"], ["Dec 2025", "Jan 2026"]),
        (["2024-01-31 00:00:00", "2024-02-29 00:00:00"], ["Jan 2024", "Feb 2024"]),
        (["2024-01-01", "2024-01-31"], ["2024-01-01", "2024-01-31"]),
        ([1.0, "Q2"], ["1", "Q2"]),
    ],
)
def test_only_monthly_periods_are_formatted_as_months(labels, expected):
    assert formatting.format_periods(labels) == expected


def test_long_text_loses_its_middle():
    assert formatting.shorten_text("abcdef", 6) == "abcdef"
    assert formatting.shorten_text("abcdefg", 6) == "abc…fg"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        pytest.param(("boosted tree v1 final", "boosted tree v2 final"), ["…tree v1", "…tree v2"], id="common words"),
        pytest.param(("aaaaaaaXaaaaaaa", "aaaaaaaYaaaaaaa"), ["aaaaa…aaaa (#1)", "aaaaa…aaaa (#2)"], id="collision"),
        pytest.param(("short name", "GLM"), ["short name", "GLM"], id="within the limit"),
    ],
)
def test_shortened_names_remain_distinct(names, expected):
    assert list(formatting.shorten_names(names, 10).values()) == expected


def test_long_tie_is_counted():
    assert format_tie(["A", "B"]) == "A = B"
    assert format_tie(["A" * 110, "B" * 110]) == "2 models tie"


@pytest.mark.parametrize(
    ("values", "min_difference", "expected"),
    [
        pytest.param([0, math.nan, "text"], 0, "0", id="no magnitude"),
        pytest.param([1.23456], 0, "#,##0.000", id="four digits"),
        pytest.param([1.5, 2], 0, "#,##0.0", id="trailing zeros"),
        pytest.param([0.123456, 12.3456, 123.456], 0, "#,##0.00", id="median magnitude"),
        pytest.param([1.234567], 0.0002, "#,##0.00000", id="small gap"),
        pytest.param([0.123456, 123456.7], 0, "#,##0.0", id="width limit"),
        pytest.param([1e8], 0, "0.00E+00", id="large"),
        pytest.param([9e-5], 0, "0.00E+00", id="small"),
    ],
)
def test_number_format_fits_the_values(values, min_difference, expected):
    assert choose_number_format(values, min_difference=min_difference) == expected


@pytest.mark.parametrize(("extent", "expected"), [([103, 148], {"min": 100}), ([0, 48], {}), ([5, 5], {})])
def test_offset_axis_starts_at_a_round_positive_value(extent, expected):
    assert build_offset_axis(extent) == expected


def test_enclosing_axis_has_round_limits():
    assert build_enclosing_axis([-3, 14]) == approx({"min": -5, "max": 15, "major_unit": 5})
    assert build_enclosing_axis([0, 10]) == approx({"min": 0, "max": 10, "major_unit": 2})
    assert build_enclosing_axis([1, 1]) == {}


@pytest.mark.parametrize(("extent", "expected"), [([0, 0.1], "0%"), ([-0.01, 0], "0.0%"), ([0, 0], "0%")])
def test_percent_axis_distinguishes_its_ticks(extent, expected):
    assert build_percent_axis(extent) == {"num_format": expected}


def test_ratio_past_the_display_range_keeps_its_sign():
    assert formatting.format_ratio(-20_000.0) == "under -1,000,000%"
