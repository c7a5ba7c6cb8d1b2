"""Summary rows: the bounds of declared totals, the evidence of a matching run, and its significance."""

import math

import numpy as np
import pytest

from regxl.cells.area import Area, Column
from regxl.cells.locators import LineLocator
from regxl.cells.metadata import SheetMetadata
from regxl.cells.table import Table
from regxl.inference.summaries import find_summary_rows
from regxl.inference.summaries.declared import find_declared_rows
from regxl.inference.summaries.keys import RowKeys
from regxl.inference.summaries.matching import RunMatcher, Runs
from regxl.inference.summaries.search import AMBIGUOUS, CASE, TOTAL, SummarySearch

pytestmark = pytest.mark.filterwarnings("ignore:(invalid value|divide by zero) encountered:RuntimeWarning")


def match_last_row(*columns):
    """Return the evidence that the last row summarizes all the others."""
    last_row = np.array([len(columns[0]) - 1])
    return RunMatcher(np.array(columns, float)).match(Runs(last_row, np.array([0]), last_row))


@pytest.mark.parametrize("is_horizontal", [False, True])
@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        pytest.param((3, 6, 3, 6), {}, id="header"),
        pytest.param((4, 6, 4, 6), {0: True}, id="first row"),
        pytest.param((6, 5, 6, 7), {2: True}, id="last row"),
        pytest.param((7, 6, 7, 6), {}, id="below the table"),
        pytest.param((5, 6, 6, 6), {}, id="two rows"),
        pytest.param((6, 4, 6, 5), {}, id="left of the column"),
        pytest.param((6, 7, 6, 8), {}, id="right of the column"),
    ],
)
def test_declared_total_must_intersect_the_column(bounds, expected, is_horizontal):
    # The vertical table is E3:F6, and the horizontal one is its transpose, C5:F6.
    rows, origin = [["Name", "Actual"], ["p", 1], ["q", 2], ["r", 3]], (3, 5)
    if is_horizontal:
        top, left, bottom, right = bounds
        rows, origin, bounds = list(map(list, zip(*rows, strict=True))), (5, 3), (left, top, right, bottom)
    area = Area.from_rows(rows, *origin)
    area.metadata = SheetMetadata(totals=[bounds])
    table = Table([Column.from_cells([1, 2, 3])], ["Actual"], [LineLocator(area, 1, is_horizontal, start=1)])
    assert find_declared_rows(table, [0]) == expected


@pytest.mark.parametrize(
    ("cells", "is_match", "is_total"),
    [
        # Four rounded terms and their rounded sum may differ by (1 + sqrt(4)) / 2 units.
        pytest.param([110, 230, 370, 490, 1201], True, True, id="sum off by 1"),
        pytest.param([110, 230, 370, 490, 1202], False, False, id="sum off by 2"),
        pytest.param([11, 23, 37, 14, 86], False, False, id="sum off by more than 1%"),
        pytest.param([110, 230, 370, 492, 300], True, False, id="mean off by 0.5"),
        pytest.param([110, 230, 370, 493, 300], False, False, id="mean off by 0.75"),
        pytest.param([110, math.nan, 370, 420, 300], True, False, id="mean without the blank"),
    ],
)
def test_run_matches_within_rounding(cells, is_match, is_total):
    matches = match_last_row(cells)
    assert (matches.is_match.item(), matches.is_total.item()) == (is_match, is_total)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param([101, 233, 370, 496, 1200], 1 / 1200, id="exact sum"),
        pytest.param([101, 233, 370, 496, 1201], 2 / 1201, id="rounded sum"),
        pytest.param([10.1, 23.3, 37, 49.7, 120.1], 0.1 / 120.1, id="one decimal"),
        pytest.param([100, 250, 300, 550, 1200], 50 / 1200, id="multiples of 50"),
        # The changes between adjacent rows are 132, 137, 126 and 196.
        pytest.param([101, 233, 370, 496, 300], 1 / 196, id="mean"),
        pytest.param([101, 300, 303, 496, 300], 1 / 199 + 1 / 5, id="mean that another row equals"),
        pytest.param([101, 303, 496, 300, 300], 1, id="mean that repeats the adjacent row"),
    ],
)
def test_chance_probability_is_resolution_over_deviation(cells, expected):
    assert math.exp(match_last_row(cells).log_probability.item()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cases", "has_signal", "expected"),
    [
        # The probability of a match is 1 / total. Below 3e-3 it is ambiguous; both ends together must be below 1e-5.
        pytest.param([61, 83, 47, 139], False, CASE, id="total 330"),
        pytest.param([61, 83, 47, 149], False, AMBIGUOUS, id="total 340"),
        pytest.param([41_003, 52_117, 29_411, 76_469], False, AMBIGUOUS, id="total 199,000"),
        pytest.param([41_003, 52_117, 29_411, 78_469], False, TOTAL, id="total 201,000"),
        pytest.param([61, 83, 47, 139], True, TOTAL, id="total 330 with a label"),
    ],
)
def test_verdict_of_last_row_follows_significance_levels(cases, has_signal, expected):
    search = SummarySearch(RunMatcher(np.array([[*cases, sum(cases)]], float)), np.array([False] * 4 + [has_signal]))
    search.search_ends()
    assert search.verdicts.tolist() == [CASE] * 4 + [expected]


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        pytest.param("Week", [1, 2, 3, 4, "Total"], [True] * 4 + [False], id="numbered periods"),
        pytest.param("Shop", [1, 2, 3, 4, "Total"], [False] * 5, id="numbered names"),
        pytest.param("Week", [1] * 5, [False] * 5, id="constant"),
        pytest.param("Shop", ["2024-01", "2024-02", "2024-03", "2024-04", "2024 Q1"], [True] * 4 + [False], id="dates"),
    ],
)
def test_complete_key_requires_a_period_in_the_modal_format(heading, cells, expected):
    keys = RowKeys([Column.from_cells(cells)], [heading], [0])
    assert keys.has_complete_key(np.arange(5)).tolist() == expected


@pytest.mark.parametrize(("blank_count", "expected"), [(4, [6, 7, 8, 9]), (5, [])])
def test_blank_keys_are_missing_in_at_most_40_percent_of_rows(blank_count, expected):
    column = Column.from_cells(["north"] * (10 - blank_count) + [None] * blank_count)
    assert np.flatnonzero(RowKeys([column], ["Shop"], [0]).is_missing_key).tolist() == expected


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        # The probability is the product of 1 / subtotal, times the number of ways to choose the matching groups.
        pytest.param([[3, 8, 6, 17], [9, 2, 7, 18]], [CASE] * 2, id="1 in 306"),
        pytest.param([[3, 8, 9, 20], [10, 4, 7, 21]], [AMBIGUOUS] * 2, id="1 in 420"),
        pytest.param([[93, 128, 89, 310], [140, 74, 97, 311]], [AMBIGUOUS] * 2, id="1 in 96,410"),
        pytest.param([[93, 138, 89, 320], [150, 74, 97, 321]], [TOTAL] * 2, id="1 in 102,720"),
        pytest.param([[93, 138, 89, 320], [150, 74, 97, 321], [61, 83, 47, 139]], [AMBIGUOUS] * 3, id="3 in 102,720"),
        pytest.param(
            [[193, 238, 129, 560], [250, 174, 137, 561], [61, 83, 47, 139]],
            [TOTAL, TOTAL, AMBIGUOUS],
            id="3 in 314,160",
        ),
        pytest.param(
            [[193, 238, 129, 560], [250, 174, 137, 561], [61, 83, 47, 139], [55, 91, 32, 117]],
            [CASE] * 4,
            id="half of the groups match",
        ),
    ],
)
def test_subtotals_are_significant_together(groups, expected):
    values = np.array(groups, float).reshape(1, -1)
    search = SummarySearch(RunMatcher(values), np.zeros(values.size, np.bool_))
    search.search_marked_rows([np.arange(values.size) % 4 == 3])
    assert search.verdicts.reshape(-1, 4).tolist() == [[CASE] * 3 + [verdict] for verdict in expected]


@pytest.mark.parametrize(
    ("row", "label", "value", "is_ambiguous"),
    [
        # The cases sum to 850, and |log(value / 850)| must be below log(value / 233 / 2.1) / 4.
        pytest.param(5, "x", 1000, True, id="last row near the sum"),
        pytest.param(0, "x", 1000, True, id="first row near the sum"),
        pytest.param(5, "x", 1100, False, id="far above the sum"),
        pytest.param(5, "x", 710, False, id="far below the sum"),
        # A labelled row must exceed 1.5 * 233.
        pytest.param(2, "North total", 350, True, id="large labelled row"),
        pytest.param(2, "North total", 349, False, id="ordinary labelled row"),
    ],
)
def test_row_that_matches_no_sum_is_ambiguous_with_one_signal(row, label, value, is_ambiguous):
    header, rows = ["Name", "Actual"], [["p", 101], ["q", 233], ["r", 170], ["s", 196], ["t", 150]]
    rows.insert(row, [label, value])
    summaries = find_summary_rows(Table.from_area(Area.from_rows([header, *rows], 1, 1), header, has_header=True))
    assert (summaries.ambiguous.tolist(), summaries.totals.tolist()) == ([row] * is_ambiguous, [])
