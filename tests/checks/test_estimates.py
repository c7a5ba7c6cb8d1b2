"""The probability estimates and formatting that the checks use, against values computed by hand."""

import math

import numpy as np
import pytest
from pytest import approx

from regxl.checks.formatting import format_formula, format_number
from regxl.checks.hierarchy import _compute_log_binomial, _is_sum
from regxl.checks.missing_value_code import _estimate_tail_probability, _estimate_value_probability
from regxl.checks.resolution import estimate_resolution
from regxl.checks.trailing_zeros import _estimate_run_probability


@pytest.mark.parametrize(
    ("values", "expected"), [([10, 16, 13], 3), ([2, 10], 2), ([0.3, 0.1 + 0.2, 0.5], 0.2), ([0, 0], 0)]
)
def test_resolution_is_smallest_gap_including_zero(values, expected):
    assert estimate_resolution(np.array(values)) == approx(expected)


def test_tail_probability_follows_renyi_representation():
    # The bound for a tail index above 1, the ratio of the two largest values, is the smaller estimate.
    assert _estimate_tail_probability(16 * 2**9, np.array([2.0, 4, 8, 16])) == approx(2**-9)
    # The weighted log spacings are 9 log 1.1, and the extreme is 27 log 1.1 above the tail.
    assert _estimate_tail_probability(1.1**30, 1.1 ** np.arange(4)) == approx(4**-3)
    assert _estimate_tail_probability(16, np.array([2.0, 16])) == 1


def test_value_probability_uses_sign_only_for_multi_digit_codes():
    assert _estimate_value_probability(-999, np.array([0.0, 5])) == approx(1 / 1998)
    # Reflected and shifted to start at 0, the code is 6 and the only positive value is 2.
    assert _estimate_value_probability(-1, np.array([3.0, 5])) == approx(2 / 6)


def test_run_probability_follows_rule_of_succession():
    assert _estimate_run_probability(np.array([4.0, 0, 5, 6]), 2, 3.0) == approx(2 / 6 * 3 / 7)


def test_run_probability_uses_persistence_of_earlier_zeros():
    assert _estimate_run_probability(np.array([0.0, 0, 0, 0, 5, 6]), 2, 3.0) == approx(5 / 8 * 3 / 4)


def test_first_zero_has_t_tail_probability():
    # The tabulated 0.5% critical value of the t distribution with 4 degrees of freedom is 4.604.
    assert _estimate_run_probability(np.array([4.0, 7, 5, 6]), 2, 4.604) == approx(0.005 * 2 / 7, rel=1e-3)


@pytest.mark.parametrize(
    ("discrepancy", "hypothesis_count", "expected"),
    [(0, 900, True), (0, 1100, False), (1.5, 1, True), (1.5, 100, False), (1.6, 1, False)],
)
def test_sum_must_be_within_rounding_and_significant(discrepancy, hypothesis_count, expected):
    # The standard deviation is 1000, so an exact match in both periods has probability 1e-6.
    total = np.array([1000.0, 3000])
    assert _is_sum(total, total + discrepancy, 2, 1.0, math.log(hypothesis_count)) is expected


def test_log_binomial_matches_exact_value():
    assert _compute_log_binomial(10, 3) == approx(math.log(120))


def test_numbers_keep_four_digits_or_their_integer_part():
    assert list(map(format_number, [0.123456, 999.4, 1000, -123456.7])) == ["0.1235", "999.4", "1,000", "-123,457"]


def test_long_formula_is_truncated():
    assert format_formula("C4", "1" * 80) == f"C4 ({'1' * 80})"
    assert format_formula("C4", "1" * 81) == f"C4 ({'1' * 80}…)"
