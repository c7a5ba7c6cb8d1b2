"""REG_TIDY, and REG_BYGROUP on several columns and on blocks."""

import numpy as np
import pytest

from regxl import ErrorValue, evaluate
from regxl.cells.area import Area
from tests.layouts.holdouts import Holdout

LONG = [["Month", "Who", "Actual", "Forecast"], ["Jan", "Ann", 10, 11], ["Feb", "Ann", 20, 22], ["Feb", "Bo", 20, 25]]


def test_tidy_returns_keys_observed_and_models_with_empty_missing_cells():
    expected = [["Month", "Actual", "Ann", "Bo"], ["Jan", 10, 11, ""], ["Feb", 20, 22, 25]]
    assert evaluate("REG_TIDY", LONG, "Who") == evaluate("REG_TIDY", LONG, "Who", "Month") == expected
    assert evaluate("REG_TIDY", expected) == expected
    assert evaluate("REG_MAE", [row[1:2] for row in expected], [row[3:] for row in expected]) == 5


def test_tidy_melts_titled_wide_table_and_formats_dates():
    holdout = Holdout.generate(1, 3, 4, ["ETS"])
    header, *rows = evaluate(
        "REG_TIDY",
        Area.from_rows([["Plan"], [], *holdout.build_wide_rows(has_merged_labels=True)], 1, 1, "S", (1_048_576, 9)),
    )
    assert header == ["SKU", "Period", "Actual", "ETS"]
    assert (
        rows[5] == ["P-1", "2024-02-01", holdout.values["Actual"][1, 1], holdout.values["ETS"][1, 1]]
        and len(rows) == 12
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((LONG,), "may name models"),
        (([*LONG, LONG[1]], "Who"), "is repeated for Ann"),
        ((LONG, "Model"), 'no column "Model"'),
        ((LONG, "Who", "Month, Shop"), 'no column "Shop"'),
        (([[1, 2], [3, 4]],), "header"),
    ],
)
def test_tidy_returns_error_with_reason(arguments, cause):
    ((error, reason),) = evaluate("REG_TIDY", *arguments)
    assert error is ErrorValue.VALUE and cause in reason


def compute_group_maes(observed, predicted, groups):
    return {row[0]: row[-2] for row in evaluate("REG_BYGROUP", observed, predicted, groups, None, "MAE")[1:]}


def test_bygroup_scores_each_combination_of_group_columns():
    groups = [["Area", "Age"], ["N", 2], ["S", 1], ["N", 1], ["N", 2]]
    maes = compute_group_maes([["Actual"], [0], [0], [0], [0]], [["A"], [1], [2], [4], [8]], groups)
    assert list(maes.items())[:3] == [("N, 1", 4), ("N, 2", 4.5), ("S, 1", 2)]
    assert list(compute_group_maes([[0, 0, 0, 0]], [[1, 2, 4, 8]], np.transpose(groups[1:]).tolist()).values())[:3] == [
        4.5,
        4,
        2,
    ]


def test_bygroup_groups_block_by_row_or_column_labels():
    observed, predicted = np.zeros((3, 3)).tolist(), [[1, 2, 3], [4, 5, 6], [10, 20, 30]]
    assert list(compute_group_maes(observed, predicted, [["a"], ["b"], ["a"]]).items())[:2] == [("a", 11), ("b", 5)]
    assert list(compute_group_maes(observed, predicted, [["x", "y", "z"]]).items())[:3] == [
        ("x", 5),
        ("y", 9),
        ("z", 13),
    ]
    row_and_column_groups = [Area.from_rows([["a"], ["b"], ["a"]]), Area.from_rows([["x", "y", "z"]])]
    assert compute_group_maes(observed, predicted, row_and_column_groups)["a, z"] == 16.5
    for mismatched_groups in ([["a"], ["b"]], [["a", "b", "c"]] * 2):
        assert "differ in size" in evaluate("REG_BYGROUP", observed, predicted, mismatched_groups)[0][1]
