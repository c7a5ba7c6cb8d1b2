"""The limits of the checks, and the cases in which they give no result or no remedy."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl.checks import hierarchy
from regxl.checks.context import CheckContext
from regxl.checks.formatting import format_subset_scores
from regxl.checks.leak import _find_cell_leaks, _find_unseen_cases
from regxl.checks.missing_value_code import _find_outlying_codes
from regxl.checks.no_holdout import check_no_holdout
from regxl.checks.total_series import (
    _build_conditions,
    _build_matrix,
    _build_result,
    _encode_keys,
    _Hierarchy,
    check_total_series,
)
from regxl.checks.trailing_zeros import _build_remedy, _standardize_next_forecast
from regxl.checks.training_rows import _classify_labels, check_training_rows
from tests.checks.datasets import make_dataset
from tests.core.builders import build_cases, build_labels


def build_context(columns, **keywords):
    frame = pd.DataFrame(columns)
    values = np.arange(1.0, len(frame) + 1)
    return CheckContext(make_dataset(pd.DataFrame({"y": values, "A": values + 1, **columns}), "y", ["A"], **keywords))


@pytest.mark.parametrize(("model_count", "ending"), [(12, "; m12 12."), (14, "; m12 12; 2 more models.")])
def test_subset_scores_list_twelve_models(model_count, ending):
    models = {f"m{error}": [1.0 + error, 2.0 + error] for error in range(1, model_count + 1)}
    dataset = make_dataset(pd.DataFrame({"y": [1.0, 2.0], **models}), "y", list(models))
    assert format_subset_scores(dataset, {"all": np.ones(2, bool)}).endswith(ending)


@pytest.mark.parametrize(
    ("roles", "expected"),
    [({}, [1]), ({"time": ["year"]}, [1, 2, 5]), ({"time": ["year"], "cluster": ["series"]}, [1, 2])],
    ids=["no periods", "periods", "periods and series"],
)
def test_leak_covers_the_own_case_and_later_cases_of_the_series(roles, expected):
    context = build_context({"series": list("aaabbb"), "year": [2021, 2022, 2023] * 2}, **roles)
    assert sorted(_find_unseen_cases(context, 1)) == expected


@pytest.mark.parametrize(
    ("heading", "labels", "expected"),
    [
        ("split", ["train", "valid", "other"], (["train"], ["valid"])),
        ("split", ["train", "test", "valid", "other"], (["train"], ["test"])),
        ("phase", ["train", "valid"], (["train"], ["valid"])),
        ("phase", ["train", "valid", "test"], (["train"], ["test"])),
    ],
)
def test_test_labels_precede_validation_labels_and_those_precede_others(heading, labels, expected):
    assert _classify_labels(heading, labels) == expected


@pytest.mark.parametrize(("label_count", "expected"), [(1, False), (12, True), (13, False)])
def test_split_has_two_to_twelve_labels(label_count, expected):
    context = build_context({"split": ["train", "train", *"abcdefghijkl"[: label_count - 1]]})
    assert (check_training_rows(context) is not None) is expected


@pytest.mark.parametrize(("is_skipped", "expected"), [([1, 0, 0], True), ([1, 1, 0], False)])
def test_training_info_requires_exactly_the_test_rows(is_skipped, expected):
    context = build_context({"split": ["train", "test", "test"]}, is_skipped=is_skipped)
    assert (check_training_rows(context) is not None) is expected


@pytest.mark.parametrize(("skipped_series", "expected"), [(["Total"], True), (["Total", "a"], False)])
def test_hierarchy_info_requires_exactly_the_lowest_level(skipped_series, expected):
    series = np.repeat(["a", "b", "Total"], 3).tolist()
    columns = {"series": series, "year": [2021, 2022, 2023] * 3, "y": [1.0, 5, 2, 7, 3, 9, 8, 8, 11]}
    context = build_context(columns, is_skipped=np.isin(series, skipped_series), time=["year"], cluster=["series"])
    assert (check_total_series(context) is not None) is expected


def test_totals_that_no_label_isolates_have_no_conditions():
    context = build_context({"series": list("aabc")}, cluster=["series"])
    assert _build_conditions(context, [2], np.array([0, 0, 1, 0], bool)) == ("series!=b",)
    assert _build_conditions(context, [2], np.array([1, 0, 1, 0], bool)) == ()


@pytest.mark.parametrize(
    ("levels", "expected"), [([1, 0, 0], "Score only the lowest level"), ([2, -1, -1], "Other series are subtotals")]
)
def test_unidentified_totals_have_no_remedy(levels, expected):
    context = build_context({"series": list("aab")}, cluster=["series"])
    result = _build_result(context, _Hierarchy([2], np.array(levels), ["a"]))
    assert expected in result.message
    assert result.remedy == {}


@pytest.mark.parametrize(
    ("labels", "total", "member_count", "expected"),
    [
        pytest.param(["North", "Total"], [4, 9], 2, True, id="never below the sum"),
        pytest.param(["Total"], [4, math.nan], 2, True, id="missing period"),
        pytest.param(["Total"], [3, 9], 2, False, id="once below the sum"),
        pytest.param(["Total"], [math.nan, math.nan], 2, False, id="no values"),
        pytest.param(["Total"], [4, 9], 1, False, id="one member"),
        pytest.param(["North"], [4, 9], 2, False, id="no total label"),
    ],
)
def test_labelled_total_may_cover_unlisted_series(labels, total, member_count, expected):
    members = np.full((member_count, 2), 2.0)
    assert hierarchy._is_total_of_more_series(labels, np.array(total), members) is expected


def test_subtotals_without_a_matching_subset_have_an_unknown_level():
    # The first four series sum to twice the last, but no subset of them sums to the last.
    values = 1000.0 * np.array([[1, 1, 3], [1, 3, 5], [1, 5, 7], [7, 9, 11], [5, 9, 13]])
    assert hierarchy._find_balanced_levels(values, 1.0).tolist() == [hierarchy.UNKNOWN_LEVEL] * 4 + [2]


def test_zero_total_without_resolution_is_not_a_sum():
    assert not hierarchy._is_sum(np.zeros(3), np.zeros(3), 2, 0.0, 0.0)


@pytest.mark.parametrize(
    ("code_error", "other_error", "expected"),
    [(498, 1, []), (499, 1, [999]), (990, math.nan, [999]), (math.nan, 1, [999])],
)
def test_code_is_real_if_predicted_within_half_its_gap(code_error, other_error, expected):
    numbers = np.array([999, 0.5, 1])
    errors = np.array([code_error, other_error, other_error], float)
    assert _find_outlying_codes(numbers, numbers == 999, errors) == expected


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        pytest.param([16, 14, 36, 60], 60 / 6, id="model"),
        pytest.param([0, 0, 0, 0], 20 / math.sqrt(200 / 3), id="mean"),
        pytest.param([10, 20, 30, 60], 60 / 5, id="half the resolution"),
    ],
)
def test_next_forecast_is_divided_by_the_smallest_rmse(predicted, expected):
    observed = np.array([10.0, 20, 30, 0])
    cases = build_cases(observed, predicted)
    assert _standardize_next_forecast(cases, build_labels(range(4)), observed[:3]) == approx(expected)


@pytest.mark.parametrize(
    ("observed", "predicted", "expected"),
    [([1, 2, 0], [1, 2, 3], {"missing_value": ("0",)}), ([0, 2, 0], [1, 2, 3], {}), ([1, 2, 0], [0, 2, 3], {})],
)
def test_zero_is_a_missing_value_only_if_no_closed_period_has_one(observed, predicted, expected):
    context = build_context({"y": observed, "A": predicted})
    assert _build_remedy(context, build_labels(range(3)), 2, np.arange(3) == 2) == expected


@pytest.mark.parametrize(
    ("leak_count", "formula_count", "expected"), [(1, 1, False), (2, 3, True), (2, 4, False), (3, 5, True)]
)
def test_most_formulas_and_at_least_two_must_leak(leak_count, formula_count, expected):
    formulas = {(row, 2): f"=A{row}+1" if row - 2 < leak_count else f"=C{row}" for row in range(2, 2 + formula_count)}
    context = build_context({"x": [2.0, 3, 4, 5, 6]}, formulas=formulas)
    assert bool(_find_cell_leaks(context, 0, [1])) is expected


@pytest.mark.parametrize(("predicted", "expected"), [([1, 2, 3, 4], True), ([1, 2, 5, 4], False)])
def test_holdout_is_absent_only_if_every_model_copies_the_observed_values(predicted, expected):
    frame = pd.DataFrame({"y": [1, 2, 3, math.nan], "A": [1, 2, 3, 4], "B": predicted})
    assert (check_no_holdout(CheckContext(make_dataset(frame, "y", ["A", "B"]))) is not None) is expected


def test_series_matrix_orders_periods_by_row_count_and_then_by_volume():
    context = build_context({"series": list("aaabb"), "period": list("pqrpq"), "y": [1.0, -5, 90, 2, 3]})
    matrix = _build_matrix(context.get_numbers(0), _encode_keys(context, [2]), _encode_keys(context, [3]))
    np.testing.assert_array_equal(matrix, [[-5, 1, 90], [3, 2, math.nan]])
