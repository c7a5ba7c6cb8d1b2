"""Each operation of a Layout, applied to a small table with an explicit schema."""

import numpy as np
import pytest

from regxl.dataset.gaps import describe_gaps
from regxl.dataset.operations import apply_operation, builder
from regxl.errors import ErrorValue, InputError
from regxl.options import Role
from regxl.schema import ColumnSchema, Exclude, FillDown, Join, Melt, Pivot, Rename, Stack, Sum
from tests.dataset.loading import make_table

TITLES = ("Left", "Right")
LONG = {"SKU": ["a", "b", "b", "a", "c"], "Model": ["x", "x", "y", "y", "y"], "Value": [1, 2, 3, 4, 5]}


def apply_to_columns(operation, *tables):
    return apply_operation(operation, [make_table(columns) for columns in tables])


def list_columns(table):
    """Return the cells of `table` by heading, with None for a blank."""
    return {
        heading: [column.get_cell(row) for row in range(len(table))]
        for heading, column in zip(table.headings, table.columns, strict=True)
    }


def get_address(table, heading, row):
    return table.locators[table.headings.index(heading)].get_address(row).rpartition("!")[2]


def test_fill_down_repeats_labels_and_their_exclusion():
    table = make_table({"Area": ["n", None, None, "Total", None], "Value": [1, 2, None, 3, 4]})
    table = apply_operation(Exclude({"a total": np.array([3])}, ("remark",)), [table])
    result = apply_operation(FillDown((0,)), [table])
    assert list_columns(result)["Area"] == ["n", "n", None, "Total", "Total"]
    assert (list(result.excluded_rows["a total"]), result.remarks) == ([3, 4], ["remark"])
    assert get_address(result, "Area", 1) == "A2"


def test_stack_aligns_columns_by_heading():
    first = {"b": [1], "Source": ["p"], "a": [2]}
    second = {"A": [5, 6], "B": [3, 4], "Source": ["q", "r"]}
    assert list_columns(apply_to_columns(Stack(TITLES), first, second)) == {
        "b": [1, 3, 4],
        "Source (1)": ["p", "q", "r"],
        "a": [2, 5, 6],
        "Source": ["Left", "Right", "Right"],
    }


@pytest.mark.parametrize(("missing_is_zero", "expected"), [(False, None), (True, 2)])
def test_sum_propagates_missing_values_and_codes(missing_is_zero, expected):
    columns = {"SKU": list("babacc"), "Units": [1, 2, 3, None, -999, 5]}
    result = apply_to_columns(Sum((0,), (1,), "Sales", missing_is_zero, (-999,)), columns)
    assert list_columns(result) == {"SKU": ["b", "a", "c"], "Units": [4, expected, -999]}
    assert result.remarks == ["6 rows of Sales are summed to 3, by SKU."]


def test_sum_names_an_invalid_cell():
    with pytest.raises(InputError, match="B3"):
        apply_to_columns(Sum((0,), (1,), "Sales"), {"SKU": list("aaa"), "Units": ["#N/A", "x", 2]})


def test_melt_gives_a_row_for_each_period():
    columns = {"SKU": ["a", "b", "c"], "Jan": [1, None, 3], "Feb": [2, None, None], "Total": [3, 0, 3]}
    result = apply_to_columns(Melt({1: ("Jan", ""), 2: ("Feb", "")}, total_columns=(3,)), columns)
    assert list_columns(result) == {"SKU": list("aacc"), "Period": ["Jan", "Feb"] * 2, "Value": [1, 2, 3, None]}
    assert (get_address(result, "Value", 2), get_address(result, "Period", 3)) == ("B4", "C1")
    assert "from Jan to Feb are read as 2 periods" in result.remarks[0] and result.remarks[1].endswith("Total.")


def test_melt_labels_each_row_with_its_block():
    columns = {"Actual": ["a", "Plan", "a"], "Jan": [1, "Jan", 2]}
    result = apply_to_columns(Melt({1: ("Jan", "")}, block_labels={-1: "Actual", 1: "Plan"}), columns)
    expected = {"Item": ["a", "a"], "Period": ["Jan", "Jan"], "Block": ["Actual", "Plan"], "Value": [1, 2]}
    assert list_columns(result) == expected


@pytest.mark.parametrize(
    ("second_label", "second_keys", "expected"),
    [
        pytest.param("Actual", ["a", "b"], "period is repeated", id="duplicate period"),
        pytest.param("Plan", ["a", "c"], 'A3="b", C3="c"', id="different keys"),
    ],
)
def test_melt_rejects_inconsistent_blocks(second_label, second_keys, expected):
    columns = {"SKU": ["a", "b"], "Jan": [1, 2], "Plan SKU": second_keys, "Plan Jan": [3, 4]}
    with pytest.raises(InputError, match=expected):
        apply_to_columns(Melt({1: ("Jan", "Actual"), 3: ("Jan", second_label)}), columns)


def test_pivot_matches_rows_by_key():
    columns = LONG | {"Actual": [None, 20, 20.000001, 10, 30], "Note": list("pqrst")}
    result = apply_to_columns(Pivot((1,), None, {2: ""}, (0,), constant_columns=(3,)), columns)
    assert list_columns(result) == {"SKU": list("abc"), "Actual": [10, 20, 30], "x": [1, 2, None], "y": [4, 3, 5]}
    assert get_address(result, "y", 0) == "C5"
    assert "5 rows make 3 cases, matched by SKU" in result.remarks[0] and result.remarks[1].endswith("Note.")
    renamed = apply_operation(Rename(("SKU", "Actual", "X", "Y")), [result])
    assert renamed.pivot_labels == {"X": "x", "Y": "y"}


def test_pivot_matches_rows_by_position():
    columns = {"Alpha": [0.1, 0.1, 2, 2, 2], "Value": [1, 2, 3, None, 4]}
    result = apply_to_columns(Pivot((0,), None, {1: ""}, (), matches_by_position=True), columns)
    assert list_columns(result) == {"Alpha=0.1": [1, 2], "Alpha=2": [3, 4]}
    assert result.remarks[1].endswith("left out: 1.")


@pytest.mark.parametrize("levels", [[0.1, 0.9, None], [10, 90, None]])
def test_pivot_heads_quantiles_with_their_level(levels):
    columns = {"SKU": list("aaa"), "Model": list("xxx"), "Level": levels, "Value": [1, 3, 2]}
    result = apply_to_columns(Pivot((1,), 2, {3: ""}, (0,)), columns)
    assert list_columns(result) == {"SKU": ["a"], "x q10": [1], "x q90": [3], "x": [2]}


def test_pivot_shares_an_observed_row_between_horizons():
    columns = {"SKU": list("aaa"), "Measure": ["x", "Actual", "x"], "Lag": [1, None, 2], "Value": [11, 10, 12]}
    pivot = Pivot((1,), None, {3: ""}, (0, 2), observed_label="actual", forecast_key_columns=(2,))
    result = list_columns(apply_to_columns(pivot, columns))
    assert list(result.items()) == [("SKU", ["a", "a"]), ("Lag", [1, 2]), ("Actual", [10, 10]), ("x", [11, 12])]


@pytest.mark.parametrize(
    ("pivot", "changed_columns", "expected"),
    [
        pytest.param(Pivot((1,), None, {2: ""}, (0,)), {"SKU": list("abbab")}, "A4 and A6", id="duplicate key"),
        pytest.param(Pivot((1,), None, {2: ""}, (0,)), {"Model": ["x", None, *"yyy"]}, "B3 is blank", id="no model"),
        pytest.param(Pivot((1,), None, {2: ""}, (0,)), {"Value": [None] * 5}, "no numbers", id="no values"),
        pytest.param(
            Pivot((1,), None, {2: ""}, (), matches_by_position=True), {}, "x has 2, y has 3", id="unequal counts"
        ),
        pytest.param(Pivot((1,), 3, {2: ""}, (0,)), {"Level": [0.1, 0, 0.5, 0.5, 0.5]}, "D3", id="level 0"),
        pytest.param(Pivot((1,), 3, {2: ""}, (0,)), {"Level": [0.1, 0.5, 1, 0.5, 0.5]}, "D4", id="level 1"),
        pytest.param(
            Pivot((1,), None, {2: ""}, (0,), constant_columns=(3,)),
            {"Actual": [10, 20, 20.001, 10, 30]},
            "D3 holds 20 and D4 holds 20.001",
            id="conflicting observed values",
        ),
    ],
)
def test_pivot_names_the_invalid_cells(pivot, changed_columns, expected):
    with pytest.raises(InputError, match=expected):
        apply_to_columns(pivot, LONG | changed_columns)


@pytest.mark.parametrize(
    ("keeps_left_rows", "expected"),
    [
        (True, {"SKU": list("abc"), "Actual": [1, 2, None], "Plan": [None, 20, 30]}),
        (False, {"SKU": list("cb"), "Actual": [None, 2], "Plan": [30, 20]}),
    ],
)
def test_join_keeps_unmatched_rows(keeps_left_rows, expected):
    left = {"SKU": ["a", "b", None], "Actual": [1, 2, 3]}
    right = {"SKU": ["c", "b"], "Plan": [30, 20]}
    result = apply_to_columns(Join(("SKU",), TITLES, keeps_left_rows=keeps_left_rows), left, right)
    assert list_columns(result) == expected
    assert result.remarks == [
        "Rows of Left that have no key are left out: 1.",
        "Rows of Left whose keys are not in Right: 1, a.",
        "Rows of Right whose keys are not in Left: 1, c.",
        "Left and Right are joined by SKU.",
    ]


def test_join_merges_equal_columns_and_renames_different_ones():
    left = {"SKU": list("ab"), "Actual": [None, 2], "Plan": [5, 6]}
    right = {"SKU": list("ba"), "Actual": [2, 1], "Plan": [8, 7]}
    result = apply_to_columns(Join(("SKU",), TITLES, observed_heading="Actual"), left, right)
    assert list_columns(result) == {"SKU": list("ab"), "Actual": [1, 2], "Plan": [5, 6], "Right Plan": [7, 8]}
    assert (get_address(result, "Actual", 0), get_address(result, "Right Plan", 1)) == ("B3", "C2")


def test_join_repeats_a_row_for_each_extra_key():
    right = {"SKU": list("bab"), "Lag": [1, 1, 2], "Plan": [5, 6, 7]}
    result = apply_to_columns(Join(("SKU",), TITLES, ("Lag",)), {"SKU": list("ab"), "Actual": [1, 2]}, right)
    assert list_columns(result) == right | {"Actual": [2, 1, 2]}


def test_join_without_keys_pairs_rows_by_position():
    result = apply_to_columns(Join((), TITLES), {"Actual": [1, 2]}, {"Plan": [3, 4]})
    assert list_columns(result) == {"Actual": [1, 2], "Plan": [3, 4]}


@pytest.mark.parametrize(
    ("keys", "left_keys", "right_keys", "expected"),
    [
        pytest.param(("SKU",), "aab", "aaa", "multiply the rows, to 6", id="many to many"),
        pytest.param(("SKU",), "abc", "abb", "A3 and A4. Repeats in all: 1", id="duplicate key"),
        pytest.param(("SKU",), "ab", "cd", "Left has a; b, and Right has c; d", id="no shared key"),
        pytest.param(("SKU",), "ab", "ba", "B2 holds 0 and B3 holds 1", id="conflicting observed values"),
        pytest.param((), "ab", "abc", "Left has 2 rows and Right has 3 rows", id="unequal counts"),
    ],
)
def test_join_rejects_tables_that_do_not_match(keys, left_keys, right_keys, expected):
    tables = ({"SKU": list(labels), "Actual": range(len(labels))} for labels in (left_keys, right_keys))
    with pytest.raises(InputError, match=expected):
        apply_to_columns(Join(keys, TITLES, observed_heading="Actual"), *tables)


@pytest.mark.parametrize(("row_count", "column_count"), [(11, 1), (7, 3)])
def test_rearranged_table_size_is_limited(monkeypatch, row_count, column_count):
    monkeypatch.setattr(builder, "MAX_ROWS", 10)
    monkeypatch.setattr(builder, "MAX_CELLS", 20)
    builder.check_table_size(10, 2)
    with pytest.raises(InputError) as exception_info:
        builder.check_table_size(row_count, column_count)
    assert exception_info.value.error is ErrorValue.NUM


def test_missing_cases_are_counted_by_model():
    schema = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1, 2)})
    columns = {"Actual": [None, 1, 1, 1, 1], "A": [1, 1, 1, 1, None], "B": [None, 1, None, None, None]}
    remarks = describe_gaps(make_table(columns), schema)
    assert remarks[0].endswith("left out: 1.")
    assert remarks[1] == "Of 4 cases, every model has 1: A lacks 1, B lacks 3."
    assert "gaps of B" in remarks[2] and "would be 3" in remarks[2]
    assert len(describe_gaps(make_table(columns | {"B": [1, 1, 1, None, 1]}), schema)) == 2
    assert describe_gaps(make_table({heading: [1] for heading in columns}), schema) == []
    with pytest.raises(InputError, match="no case in common"):
        describe_gaps(make_table(columns | {"B": [None] * 4 + [1]}), schema)


def test_pivot_omits_the_value_columns_that_a_model_lacks():
    columns = {"SKU": list("abab"), "Model": list("xxyy"), "Mean": [1, 2, 3, 4], "High": [5, 6, None, None]}
    result = apply_to_columns(Pivot((1,), None, {2: "mean", 3: "high"}, (0,)), columns)
    assert list_columns(result) == {"SKU": list("ab"), "x mean": [1, 2], "x high": [5, 6], "y mean": [3, 4]}
    joined = apply_operation(Join(("SKU",), TITLES), [make_table({"SKU": list("ab")}), result])
    assert joined.pivot_labels == {"x mean": "x", "x high": "x", "y mean": "y"}
