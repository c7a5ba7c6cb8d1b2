"""The positions, sizes and limits of a sheet's pages, charts, tables and check formulas."""

import math
from types import SimpleNamespace as Stub
from unittest.mock import MagicMock, Mock

import numpy as np
import pytest
from xlsxwriter import Workbook

from regxl.render import tables
from regxl.render.sheet import charts, check_sources, figures, planning, score_tables, summary_prose
from regxl.render.sheet.page import Page, Table, TableColumn, count_wrapped_lines
from regxl.render.sheet.styles import Styles, choose_number_format
from tests.render.findings_stub import build_stub


def create_page(widths=(96, 100)):
    """Return a page after its 10-pixel top row. With the default `widths` it is 1.29 × 210 = 270.9 pixels high."""
    workbook = Workbook()
    return Page(workbook, Styles(workbook), "Report", widths)


@pytest.mark.parametrize(
    ("row_counts", "expected_breaks", "expected_pixels"),
    [
        pytest.param([13], [], 0, id="exact fit"),
        pytest.param([10, 6], [11], 150, id="short block moves"),
        pytest.param([10, 7], [14], 190, id="long block is split"),
        pytest.param([27], [14, 27], 250, id="three pages"),
    ],
)
def test_overflowing_block_adds_page_breaks(row_counts, expected_breaks, expected_pixels):
    page = create_page()
    for row_count in row_counts:
        page.advance_rows(row_count)
    page.finish_layout()
    assert (page.sheet.hbreaks, page.remaining_pixels) == (expected_breaks, expected_pixels)


def test_print_areas_partition_the_printed_rows():
    page = create_page()
    for _ in range(2):
        page.advance_rows(3)
        page.break_page()
    page.advance_rows(5)
    page.finish_layout(9)
    assert page.sheet.print_area_range == "Report!$A$1:$C$4,Report!$A$5:$C$7,Report!$A$8:$C$9"


def test_charts_in_a_row_share_the_width():
    page = create_page()
    page.insert_chart = Mock()
    page.draw_charts(["a", None, "b", "c"], row_count=3)
    expected = [("a", 1, 0, 92, 60), ("b", 1, 100, 92, 60), ("c", 5, 0, 92, 60)]
    assert [call.args for call in page.insert_chart.call_args_list] == expected


@pytest.mark.parametrize(("row_count", "chart_height", "table_height"), [(2, 301, 309), (20, 421, 429), (40, 600, 829)])
def test_side_chart_follows_the_table_height(row_count, chart_height, table_height):
    # The bold header takes round(19 × 1.06) + 1 = 21 pixels, a row 20, and the spacing below 8.
    page, table = create_page([100] * 9), Table("", [TableColumn("n")], [[1]] * row_count)
    page.insert_chart = Mock()
    assert page.measure_table(table, "chart") == table_height
    page.draw_table(table, "chart")
    page.insert_chart.assert_called_once_with("chart", 1, 510, 388, chart_height)


@pytest.mark.parametrize(("text", "expected"), [("0" * 14, 1), ("0" * 15, 2), ("0000000 0000000", 2), ("0" * 29, 3)])
def test_text_wraps_at_the_usable_width(text, expected):
    # A digit is 7 pixels wide, and the usable width is (117 - 14) / 1.03 = 100.
    assert count_wrapped_lines(text, 117) == expected


@pytest.mark.parametrize("extent", [[5, 5], [5, math.inf]])
def test_degenerate_extent_sets_no_axis_limits(extent):
    assert charts.build_offset_axis(extent) == charts.build_enclosing_axis(extent) == {}


def test_axis_limits_depend_on_the_range():
    assert charts.build_offset_axis([1013, 1018]) == {"min": 1013}
    assert charts.build_enclosing_axis([101, 109]) == {"min": 100, "max": 110, "major_unit": 2}
    assert charts.build_percent_axis([0, 0.02]) == {"num_format": "0.0%"}
    assert charts.build_percent_axis([0, 1e-12]) == {"num_format": "0.000000%"}


def test_number_format_counts_a_leading_zero_in_its_width():
    assert choose_number_format([0.000123456789]) == "#,##0.000000"
    assert choose_number_format([1.5, 1.25]) == "#,##0.00"


@pytest.mark.parametrize(("min_difference", "expected"), [(0, "0.0%"), (0.0009, "0.00%"), (0.001, "0.0%")])
def test_percent_score_shows_a_small_gap(min_difference, expected):
    assert score_tables.choose_score_format(Stub(as_percent=True, sign_convention=""), [], min_difference) == expected


@pytest.mark.parametrize(("lag_count", "expected"), [(4, [[2] * 4]), (5, [[1] * 5]), (9, [[1] * 8, [1]])])
def test_lag_tables_fit_eight_columns(lag_count, expected):
    lags = [Stub(lag=float(lag), accuracy={"A": 0.9}, bias={"A": 0.1}) for lag in range(lag_count)]
    lag_tables = planning.build_lag_tables(build_stub(is_planning=True, by_lag=lags), ["A"])
    assert [[column.span for column in table.columns[1:]] for table in lag_tables] == expected
    assert [table.title for table in lag_tables] == ["Accuracy and bias by lag", ""][: len(expected)]


@pytest.mark.parametrize("totals", [None, Stub(observed_value=None), Stub(observed_value=math.nan)])
def test_error_in_money_requires_a_defined_value(totals):
    assert figures._list_error_value(build_stub(totals=totals)) == []


def test_long_warning_is_truncated_to_the_word_limit():
    assert summary_prose._truncate_words("a b c d e", 5) == "a b c d e"
    assert summary_prose._truncate_words("a b c d e f", 5) == "a b … (see appendix)"


def test_word_budget_can_be_spent_exactly():
    budget = summary_prose._WordBudget(["word " * (summary_prose.MAX_PROSE_WORDS - 3)])
    assert [budget.try_spend(text) for text in ("a b c d", "a b", "c", "d")] == [False, True, True, False]


@pytest.mark.parametrize(("case_count", "expected"), [(100, []), (103, [["… 3 more"]])])
def test_steps_table_lists_100_cases(case_count, expected):
    dataset = Stub(cases=build_stub(case_count).cases, excluded_counts={})
    scores = dict.fromkeys(["ME", "MAE", "MSE", "RMSE", "MedAE"], 1.0)
    columns = dict.fromkeys(["Error", "Absolute", "Squared"], np.ones(case_count))
    steps = Stub(columns=columns, scores=scores, sums=[case_count] * 3, total_weight=case_count)
    rows = tables.build_steps_table(dataset, steps)
    assert rows[100:-6] == [[101, 1, 1, 1], *expected]


@pytest.mark.parametrize(("note_count", "is_truncated"), [(1000, False), (1001, True)])
def test_check_table_lists_1000_notes(monkeypatch, note_count, is_truncated):
    notes = [Stub(address="A1", action="left out", reason="blank")] * note_count
    monkeypatch.setattr(tables, "iterate_all_notes", lambda validation: notes)
    validation = Stub(excluded_rows={"blank": notes}, invalid_rows=[], find_converted_rows=list)
    footer = ["…", "more", "Rows in all: 0 refused, 1,001 left out, 0 converted."]
    assert tables.build_check_table(validation)[1000:] == [["A1", "left out", "blank"], *[footer] * is_truncated]


@pytest.mark.parametrize(
    ("has_interpolated_median", "zero_filled_columns", "reason"),
    [(True, (), "from its quantiles"), (False, (1,), "missing values are read as 0")],
)
def test_derived_values_are_uncheckable(has_interpolated_median, zero_filled_columns, reason):
    dataset = MagicMock(has_interpolated_median=has_interpolated_median, sum_labels=None)
    dataset.column_schema.zero_filled_columns = zero_filled_columns
    with pytest.raises(check_sources.UncheckableError, match=reason):
        check_sources.SourceNames(None, Stub(dataset=dataset), None)
