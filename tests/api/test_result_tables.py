"""The tables of a Result, and the shapes of input that bypass the fast path."""

import numpy as np
import pandas as pd
import pytest

import regxl
from regxl import InputError
from regxl.api.cases import validate_cases
from regxl.api.columns import convert_to_range
from regxl.core.metrics import MAE


@pytest.fixture(scope="module")
def result():
    return regxl.compare([1, 3, 6, 10], {"A": [2, 4, 5, 9], "B": [1, 1, 10, 12]}, groups=["x", "x", "y", "y"])


def test_lift_averages_each_models_bins(result):
    assert result.lift(2).to_numpy().tolist() == [
        ["A", 1, 2, 2, 3],
        ["A", 2, 2, 8, 7],
        ["B", 1, 2, 2, 1],
        ["B", 2, 2, 8, 11],
    ]


def test_double_lift_orders_bins_by_ratio_of_first_model_to_second(result):
    assert result.double_lift("A", "B", 2)[["Observed", "A", "B"]].to_numpy().tolist() == [[8, 7, 11], [2, 3, 1]]


def test_ave_error_says_that_there_are_no_factors():
    with pytest.raises(InputError, match="The factors are: none"):
        regxl.compare([1, 3], [2, 5]).ave("Age")


@pytest.mark.parametrize("models", [None, {}])
def test_compare_requires_model(models):
    with pytest.raises(InputError, match="has no model"):
        regxl.compare(models)


@pytest.mark.parametrize(
    ("observed", "predicted"),
    [(np.ones(3), np.ones(2)), (np.ones(0), np.ones(0)), ([], [])],
    ids=["different lengths", "empty arrays", "empty lists"],
)
def test_arrays_must_have_same_positive_length(observed, predicted):
    with pytest.raises(InputError):
        validate_cases(MAE, observed, [predicted], None)


@pytest.mark.parametrize("model_count", [1, 2])
def test_matrix_has_one_model_per_column(model_count):
    matrix = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])[:, :model_count]
    cases = validate_cases(MAE, np.ones(3), [matrix], None, split=True)
    assert [values.tolist() for values in cases.predicted] == [[1, 3, 5], [2, 4, 6]][:model_count]


@pytest.mark.parametrize(
    ("values", "expected_shape"),
    [
        pytest.param(np.array(2.0), (1, 1), id="zero dimensions"),
        pytest.param(np.ones((1, 16_385)), (16_385, 1), id="row wider than sheet"),
        pytest.param(pd.Series([1, "a", 2], dtype="category"), (3, 1), id="mixed categories"),
    ],
)
def test_range_shape(values, expected_shape):
    (area,) = convert_to_range(values)
    assert (area.height, area.width) == expected_shape


def test_mixed_categories_keep_their_numbers():
    (area,) = convert_to_range(pd.Series([1, "a", 2], dtype="category"))
    assert [area.columns[0].get_cell(row) for row in range(3)] == [1, "a", 2]


def test_frames_with_reordered_duplicate_labels_are_rejected():
    observed, predicted = (pd.DataFrame(np.ones((2, 3)), columns=list(labels)) for labels in ("aab", "aba"))
    with pytest.raises(InputError, match="different column labels"):
        regxl.compare(observed, {"A": predicted})
