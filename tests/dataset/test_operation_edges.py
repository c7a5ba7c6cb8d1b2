"""Boundary cases of the table operations, the conversions and their remarks."""

from dataclasses import replace

import numpy as np
import pytest

from regxl import InputError
from regxl.cells.area import Column
from regxl.cells.table import ExclusionReason
from regxl.dataset.build import build_dataset
from regxl.dataset.conversions import cap_observed
from regxl.dataset.gaps import describe_gaps
from regxl.dataset.missing import fill_rows_with_zero
from regxl.dataset.operations.builder import TableBuilder, check_table_size, take_rows
from regxl.dataset.operations.columns import fill_labels_down
from regxl.dataset.operations.join import join_tables
from regxl.dataset.operations.melt import melt_table
from regxl.dataset.operations.rows import filter_rows
from regxl.limits import MAX_CELLS, MAX_ROWS
from regxl.options import Role
from regxl.schema import ColumnSchema, Condition, FillDown, Filter, Join, Melt, QuantileSet
from tests.dataset.loading import make_table

ONE_MODEL = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1,)})
TWO_MODELS = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1, 2)})


def list_cells(column):
    return [column.get_cell(row) for row in range(len(column))]


def test_duplicate_and_blank_headings_are_numbered():
    source = make_table({"A": [1]})
    builder = TableBuilder([])
    headings = [builder.copy_column(heading, source, 0, np.array([0])) for heading in ("A", "a", "", "A")]
    assert headings == ["A", "a (2)", "Column 3", "A (3)"]


@pytest.mark.parametrize("cells", [["a", "b"], [1.0, 2.0], [1.0, "b"]], ids=["text", "numbers", "mixed"])
def test_row_minus_one_is_blank(cells):
    assert list_cells(take_rows(Column.from_cells(cells), np.array([1, -1, 0]))) == [cells[1], None, cells[0]]


@pytest.mark.parametrize(("row_count", "column_count"), [(MAX_ROWS, 1), (MAX_CELLS // 100, 100)])
def test_table_size_limits_are_inclusive(row_count, column_count):
    check_table_size(row_count, column_count)
    with pytest.raises(InputError, match=f"{row_count + 1:,} rows"):
        check_table_size(row_count + 1, column_count)


def test_zero_replaces_text_in_numbers_and_verbatim_cells():
    column = Column.from_cells(["#N/A", 7.0])
    column.read_verbatim = lambda: Column.from_cells(["#N/A", "007"])
    result = fill_rows_with_zero(column, np.array([True, False]))
    assert list_cells(result) == [0, 7]
    assert list_cells(result.verbatim) == [0, "007"]


@pytest.mark.parametrize(
    ("reason", "expected_rows"), [(ExclusionReason.SUBHEADING, [0]), (ExclusionReason.TOTAL, [0, 1])]
)
def test_fill_down_extends_every_exclusion_except_subheading(reason, expected_rows):
    table = make_table({"Region": ["North", None, "South"], "Value": [1, 2, 3]})
    table.exclude_rows(reason, np.array([0]))
    result = fill_labels_down(FillDown((0,)), table)
    assert list_cells(result.columns[0]) == ["North", "North", "South"]
    assert result.excluded_rows[reason].tolist() == expected_rows


def test_join_does_not_merge_pivoted_model_with_equal_column():
    left, right = (make_table({"Id": ["x", "y"], "A": [1, 2]}) for _ in range(2))
    left.pivot_labels["A"] = "A"
    assert join_tables(Join(("Id",), ("Left", "Right")), left, right).headings == ["Id", "A", "Right A"]


@pytest.mark.parametrize(("keys", "expected"), [("abcd", ": 3, "), ("abcde", ": 4, such as ")])
def test_join_marks_truncated_list_of_unmatched_keys(keys, expected):
    left = make_table({"Id": list(keys), "Actual": range(len(keys))})
    result = join_tables(Join(("Id",), ("Left", "Right")), left, make_table({"Id": ["a"], "Forecast": [1]}))
    assert result.remarks[0].startswith(f"Rows of Left whose keys are not in Right{expected}")
    assert ("such as" in result.remarks[0]) == ("such as" in expected)


@pytest.mark.parametrize(
    ("heading", "cells"), [("Plan SKU", ["x", "y"]), ("Note", ["y", "x"])], ids=["same keys", "not a key"]
)
def test_melt_accepts_label_column_between_periods(heading, cells):
    table = make_table({"SKU": ["x", "y"], "Jan": [1, 2], heading: cells, "Feb": [3, 4]})
    result = melt_table(Melt({1: ("Jan", ""), 3: ("Feb", "")}), table)
    assert list_cells(result.columns[-1]) == [1, 3, 2, 4]


@pytest.mark.parametrize(
    ("cells", "operator", "value", "expected"),
    [
        pytest.param(["a", None, "b"], "=", "", {"X is not blank": [0, 2]}, id="blank"),
        pytest.param([1, 2, 3], "<", "2", {"X is not below 2": [1, 2]}, id="below"),
        pytest.param([1, 2, 3], "<=", "2", {"X is above 2": [2]}, id="at most"),
        pytest.param([1, 2, 3], ">", "2", {"X is not above 2": [0, 1]}, id="above"),
        pytest.param([1, 2, 3], ">=", "2", {"X is below 2": [0]}, id="at least"),
    ],
)
def test_filter_excludes_rows_with_negated_condition(cells, operator, value, expected):
    result = filter_rows(Filter((Condition(0, operator, (value,)),)), make_table({"X": cells, "Y": [1, 2, 3]}))
    assert {reason: rows.tolist() for reason, rows in result.excluded_rows.items()} == expected


def test_filter_rejects_comparison_of_text_with_number():
    with pytest.raises(InputError, match='"2" cannot be compared'):
        filter_rows(Filter((Condition(0, ">", ("2",)),)), make_table({"X": ["north", "south"]}))


@pytest.mark.parametrize(
    ("observed", "expected_ending"),
    [
        pytest.param([5, 15], "cuts 1 of them and takes 25.0% off the total.", id="positive total"),
        pytest.param([-12, 15], "cuts 1 of them.", id="negative capped total"),
        pytest.param([-10, 15], "cuts 1 of them.", id="zero capped total"),
        pytest.param([5, 10], "cuts 0 of them.", id="value at cap"),
    ],
)
def test_cap_reports_share_only_of_positive_total(observed, expected_ending):
    cases = build_dataset(make_table({"Actual": observed, "A": [1, 2]}), ONE_MODEL).cases
    assert cap_observed(cases, 10, None)[1].endswith(expected_ending)


@pytest.mark.parametrize(
    ("predictions", "expected_count"), [([1, 2, None, None], None), ([1, None, None, None], 4)], ids=["half", "most"]
)
def test_model_is_named_only_if_its_gaps_remove_most_cases(predictions, expected_count):
    table = make_table({"Actual": [1, 2, 3, 4], "A": [1, 2, 3, 4], "B": predictions})
    advice = [remark.split(". ")[0] for remark in describe_gaps(table, TWO_MODELS)[1:]]
    expected = f"The gaps of B remove most of the cases: without it there would be {expected_count}"
    assert advice == ([expected] if expected_count else [])


def test_notes_name_only_cells_that_caused_them():
    table = make_table({"Actual": [1, "1,234.5", 3, 4], "A": [1, None, "2,000.5", 4]})
    notes = build_dataset(table, ONE_MODEL).iterate_notes()
    assert [(note.address[-2:], note.action) for note in notes] == [("B3", "left out"), ("B4", "converted")]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        pytest.param((0.1, 0.4, 0.8), 25, id="two below"),
        pytest.param((0.2, 0.6, 0.9), 17.5, id="two above"),
        pytest.param((0.1, 0.2, 0.3), 40, id="all below"),
        pytest.param((0.7, 0.8, 0.9), 10, id="all above"),
    ],
)
def test_median_is_interpolated_between_nearest_levels(levels, expected):
    table = make_table({"Actual": [1], "Low": [10], "Middle": [20], "High": [40]})
    quantile_set = QuantileSet("A", dict(zip(levels, (1, 2, 3), strict=True)), None)
    columns = replace(ONE_MODEL.with_role(Role.MODEL, (1, 2, 3)), quantile_sets=(quantile_set,))
    assert build_dataset(table, columns).cases.predicted[0] == pytest.approx([expected])


def test_models_without_shared_level_get_no_remark_on_wis():
    table = make_table({"Actual": [1], "A": [10], "B": [20]})
    quantile_sets = QuantileSet("A", {0.1: 1}, None), QuantileSet("B", {0.9: 2}, None)
    remarks = build_dataset(table, replace(TWO_MODELS, quantile_sets=quantile_sets)).remarks
    assert len(remarks) == 1
    assert remarks[0].startswith("With no median or point forecast")


def test_only_numeric_key_is_preceded_by_its_heading():
    table = make_table({"Actual": [1, 2], "A": [2, 3], "Store": ["North", "South"], "Size": [3, 4.5]})
    origin = build_dataset(table, ONE_MODEL.with_role(Role.KEY, (2, 3))).cases.origin
    assert [origin.format_key(case) for case in range(2)] == ["North, Size 3", "South, Size 4.5"]
