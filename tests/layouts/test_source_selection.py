"""The selection of source tables, of their rows, and of the history's columns."""

from dataclasses import replace

import numpy as np
import pytest

from regxl.cells.metadata import SheetMetadata
from regxl.dataset.sources import FrameSource, WorkbookSource
from regxl.errors import InputError
from regxl.inference import rows, tables
from regxl.inference.conditions import parse_conditions
from regxl.inference.history import infer_history
from regxl.inference.layout.infer import verify_cells
from regxl.inference.layout.titles import format_address_prefixes
from regxl.limits import MAX_SOURCES
from regxl.options import Role
from regxl.schema import ColumnSchema, Condition
from tests.layouts.small_tables import build_measures, build_options, build_table


def build_cases(sheet="Data", hidden_runs=None):
    """Return a table whose header is at B3, and whose cases a to e are in rows 4 to 8."""
    table = build_table({"SKU": list("abcde"), "Actual": [11.5, 17.25, 13.5, 19.75, None]}, sheet, top=3, left=2)
    table.area.metadata = SheetMetadata(hidden_runs=hidden_runs)
    return table


def infer_exclusions(source_tables, **keywords):
    return rows.infer_exclusions(source_tables, [None] * len(source_tables), build_options(**keywords))[0]


def list_rows(exclusion):
    return sorted(row for indexes in exclusion.rows_by_reason.values() for row in indexes.tolist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [("4", [0]), ("5-6", [1, 2]), ("2-4", [0]), ("7-99", [3, 4]), ("4, 8", [0, 4]), ("data!5", [1]), ("C;4", [0, 2])],
)
def test_leave_out_names_sheet_rows(text, expected):
    assert list_rows(infer_exclusions([build_cases()], leave_out=text)[0]) == expected


@pytest.mark.parametrize("text", ["3", "1-2", "9", "Other!5", "z"])
def test_leave_out_rejects_absent_row(text):
    with pytest.raises(InputError, match=r"a number such as 4\."):
        infer_exclusions([build_cases()], leave_out=text)


@pytest.mark.parametrize(
    ("sheets", "prefix"), [(("Sales", "Plan"), "Sales"), (("Data", "Data"), "1"), (("", "B"), "1")]
)
def test_row_numbers_of_several_tables_need_prefix(sheets, prefix):
    source_tables = list(map(build_cases, sheets))
    assert list(map(list_rows, infer_exclusions(source_tables, leave_out=f"{prefix}!5"))) == [[1], []]
    with pytest.raises(InputError, match=f"such as {prefix}!4"):
        infer_exclusions(source_tables, leave_out="5")


def test_hidden_rows_are_reported_or_excluded():
    source_tables = [build_cases("Sales", [(4, 5), (8, 8)]), build_cases("Plan", [])]
    first, second = infer_exclusions(source_tables, leave_out="Sales!4")
    assert (first.remarks, second.remarks) == (("Table Sales includes 1 hidden or filtered row.",), ())
    assert list(map(list_rows, infer_exclusions(source_tables, visible=True))) == [[0, 1, 4], []]


def test_visible_requires_visibility_of_every_workbook():
    with pytest.raises(InputError, match="visible requires"):
        infer_exclusions([build_cases("Sales", []), build_cases("Plan")], visible=True)
    assert rows.count_hidden_cases(build_cases()) == 0


@pytest.mark.parametrize(
    ("table_name", "indexes", "option_value", "reason"),
    [
        ("", [1], "b", 'Row 5 ("b") may be a summary or a case.'),
        ("Plan", [1], "Plan!5", 'Row 5 ("b") of table Plan may be a summary or a case.'),
        ("", [1, 3], "5,7", 'Rows 5 ("b"), 7 ("d") may be summaries or cases.'),
    ],
)
def test_ambiguous_rows_are_named_by_label_or_number(table_name, indexes, option_value, reason):
    ambiguity = rows._build_ambiguity(build_cases(), table_name, np.array(indexes))
    assert ambiguity.candidates == ({"leave_out": (option_value,)}, {"keep": (option_value,)})
    assert ambiguity.reason == reason


@pytest.mark.parametrize(("indexes", "expected_columns"), [(None, [2, 3]), ([1], [3])])
def test_reader_verifies_sheet_coordinates_of_cases(indexes, expected_columns):
    table, calls = build_cases(), []
    table.area.check_used_cells = lambda top, row_numbers, columns: calls.append((top, row_numbers.tolist(), columns))
    table.exclude_rows("excluded", np.array([1]))
    verify_cells(table, indexes)
    assert calls == [(3, [4, 6, 7, 8], expected_columns)]


def test_condition_takes_longest_heading():
    table = build_table({"Age": [1], "Age>65": [1]})
    assert parse_conditions(table, ["Age>65=1", "Age<=3", "Age>65= 0"]) == (
        Condition(1, "=", ("1", "0")),
        Condition(0, "<=", ("3",)),
    )


@pytest.mark.parametrize(
    ("file_names", "expected"),
    [
        (["a.xlsx", "a.xlsx"], ["Data!", "Data!"]),
        (["x/a.xlsx", "y/b.xlsx"], ["a.xlsx Data!", "b.xlsx Data!"]),
        (["x/a.xlsx", "y/a.xlsx"], ["x/a.xlsx Data!", "y/a.xlsx Data!"]),
    ],
)
def test_address_prefix_distinguishes_files(file_names, expected):
    prefixes = format_address_prefixes([build_cases()] * 2, file_names, ["first", "second"])
    assert [prefix.replace("\\", "/") for prefix in prefixes] == expected


@pytest.mark.parametrize(
    ("headings", "row_count", "keywords", "expected"),
    [
        (["Actual"], 2, {}, "NONE"),
        (["size", "age"], 2, {}, "NUMBERS"),
        (["Actual", "age"], 2, {}, "HOLDOUT"),
        (["Actual", "age"], 1, {}, "NUMBERS"),
        (["Forecast", "age"], 2, {}, "HOLDOUT"),
        (["ARIMA", "ETS"], 2, {}, "NUMBERS"),
        (["Actual", "Error"], 2, {}, "NUMBERS"),
        (["size", "age"], 2, {"observed": "size"}, "HOLDOUT"),
        (["size", "age"], 2, {"observed": "size", "model": "absent"}, "NUMBERS"),
        (["Actual", "age"], 2, {"observed": "absent"}, "NONE"),
    ],
)
def test_rates_completeness(headings, row_count, keywords, expected):
    table = build_table(build_measures(*headings, row_count=row_count))
    assert tables.rate_completeness(table, build_options(**keywords)).name == expected


@pytest.mark.parametrize(
    ("summary_length", "detail_length", "expected"), [(2, 15, 1), (2, 14, 0), (5, 30, 1), (6, 35, 0)]
)
def test_long_table_is_alternative_to_short_summary(summary_length, detail_length, expected):
    summary = build_table(build_measures("Actual", "Forecast", row_count=summary_length), "Summary")
    detail = build_table(build_measures("size", "age", row_count=detail_length), "Detail")
    (chosen,), ambiguities = tables._choose_tables([detail, summary], "", build_options(), ())
    assert chosen is summary
    assert len(ambiguities) == expected


@pytest.mark.parametrize(
    ("sheet", "heading", "keywords", "other_labels", "expected"),
    [
        ("Actual", "size", {}, "ab", 2),
        ("First", "Actual", {}, "ab", 2),
        ("First", "size", {"observed": "size"}, "ab", 2),
        ("First", "size", {}, "ab", 0),
        ("First", "Actual", {}, "yz", 0),
        pytest.param("First", "", {}, "ab", 0, id="an empty heading is not the observed name"),
    ],
)
def test_observed_table_is_grouped_with_tables_that_share_key(sheet, heading, keywords, other_labels, expected):
    first = build_table({"Fruit": ["a", "b"]} | build_measures(heading), sheet)
    second = build_table({"Crop": list(other_labels)} | build_measures("age", "cost"), "Second")
    assert len(tables.find_table_group([first, second], "", build_options(**keywords))) == expected


def test_source_limit_is_inclusive():
    source = FrameSource(build_cases())
    assert len(tables.select_tables([source] * MAX_SOURCES, build_options())[0]) == MAX_SOURCES
    with pytest.raises(InputError, match=f"the limit is {MAX_SOURCES}"):
        tables.select_tables([source] * (MAX_SOURCES + 1), build_options())


def test_frame_has_no_sheets():
    with pytest.raises(InputError, match="Only a workbook has sheets"):
        tables.select_tables([FrameSource(build_cases())], build_options(sheet="Data"))


def infer_history_schema(*history_tables, **holdout_columns):
    holdout = build_table({"SKU": ["a", "b"]} | build_measures("size", "Forecast") | holdout_columns)
    columns = ColumnSchema({Role.OBSERVED: (1,), Role.MODEL: (2,), Role.CLUSTER: (0,)})
    sheets = [
        replace(build_table(table).area, sheet=f"Sheet{number}") for number, table in enumerate(history_tables, 1)
    ]
    return infer_history(WorkbookSource(sheets), holdout, columns, 1)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        pytest.param(build_measures("age", "Actual", "Size", row_count=4), 3, id="heading-of-holdout"),
        pytest.param(build_measures("age", "Actual", row_count=4), 2, id="observed-heading"),
        pytest.param({"line": [1, 2, 3, 4]} | build_measures("age", row_count=4), 2, id="not-row-number"),
    ],
)
def test_finds_value_column_of_long_history(columns, expected):
    schema = infer_history_schema({"SKU": list("aabb")} | columns)
    assert (schema.value_column, schema.series_columns) == (expected, {0: 0})


@pytest.mark.parametrize(
    ("headings_by_table", "message"),
    [
        ([["age", "cost"]], "value column of the history is ambiguous"),
        ([["age", "cost", "mass"]], "No heading of the history is a period"),
        ([["Actual", "age"], ["Actual", "cost"]], "must be one table"),
    ],
)
def test_ambiguous_history_is_rejected(headings_by_table, message):
    with pytest.raises(InputError, match=message):
        infer_history_schema(*({"SKU": ["a", "b"]} | build_measures(*names) for names in headings_by_table))


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        (["2024-03", "2024-01", "2024-02"], ["2024-03", "2024-01", "2024-02"]),
        (["Jan", "Feb", "V9"], ["Step 1", "Step 2", "Step 3"]),
        (["Price", "V2", "V3"], ["Step 1", "Step 2"]),
    ],
)
def test_wide_history_periods_are_dated_or_numbered(headings, expected):
    schema = infer_history_schema({"SKU": ["a", "b"]} | build_measures(*headings))
    assert [period for period, _ in schema.layout.operation.periods.values()] == expected


@pytest.mark.parametrize(("cutoffs", "expected"), [(["2024-01"] * 2, 3), ([7, 7], 3), ([0.5, 0.25], None)])
def test_cutoff_column_holds_periods(cutoffs, expected):
    history = {"SKU": list("aabb")} | build_measures("size", row_count=4)
    assert infer_history_schema(history, cutoff=cutoffs).cutoff_column == expected
