"""Detection of summary rows: summaries are excluded or ambiguous, and clean rows are cases."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from regxl.cells.area import Area
from regxl.cells.metadata import SheetMetadata
from regxl.cells.summary_labels import has_summary_label
from regxl.cells.table import Table
from regxl.errors import ErrorValue
from regxl.formulas.evaluation import evaluate
from regxl.inference.summaries import find_summary_columns, find_summary_rows
from tests.benchmarks.summaries import KINDS, count_false_positives, find_rows, insert_summaries
from tests.inference.synthetic_tables import generate_table
from tests.ranges import index_by_label, make_column

RNG = np.random.default_rng(12)
ACTUAL = RNG.normal(1000, 150, 24).round()
DATA = np.array([ACTUAL, (ACTUAL + RNG.normal(0, 30, 24)).round(), (ACTUAL + RNG.normal(0, 60, 24)).round(2)]).T
HEADER = ["Name", "Actual", "ETS", "ARIMA"]
CASES = [[f"Shop {number}", *row] for number, row in enumerate(DATA.tolist())]


def build_table(rows, header=HEADER):
    return Table.from_area(Area.from_rows([header, *rows], 1, 1), header, has_header=True)


def classify_rows(rows, header=HEADER, series_column=None):
    """Return the excluded rows and the ambiguous rows."""
    result = find_summary_rows(build_table(rows, header), series_column)
    return sorted([*result.totals, *result.averages]), result.ambiguous.tolist()


def build_summary_row(rows, label="x", function=np.sum, decimals=12):
    return [label, *function(np.array([row[1:] for row in rows]), axis=0).round(decimals).tolist()]


def add_subtotals(sizes, is_above=False, rows=CASES, **options):
    result = []
    start = 0
    for number, size in enumerate(sizes):
        group = rows[start : start + size]
        summary = build_summary_row(group, f"G{number}", **options)
        result += [summary, *group] if is_above else [*group, summary]
        start += size
    return result + rows[start:]


YEARS = (CASES[:12], CASES[12:])
LAYOUTS = {
    "total below": [*CASES, build_summary_row(CASES)],
    "total above": [build_summary_row(CASES), *CASES],
    "total rounded": [*CASES, build_summary_row(CASES, decimals=0)],
    "average below": [*CASES, build_summary_row(CASES, function=np.mean)],
    "average above, rounded": [build_summary_row(CASES, function=np.mean, decimals=2), *CASES],
    "total and average": [*CASES, build_summary_row(CASES), build_summary_row(CASES, function=np.mean)],
    "total above and average below": [build_summary_row(CASES), *CASES, build_summary_row(CASES, function=np.mean)],
    "quarters": add_subtotals([3] * 8),
    "the last group unfinished": add_subtotals([5] * 4),
    "first half only": add_subtotals([12]),
    "unequal groups": add_subtotals([2, 7, 1, 4, 10]),
    "unequal groups above": add_subtotals([2, 7, 1, 4, 10], is_above=True),
    "one subtotal in the middle": [*CASES[:14], build_summary_row(CASES[9:14]), *CASES[14:]],
    "a short first group": add_subtotals([2, 4, 4, 4, 4, 4, 2], is_above=True),
    "a short last group": add_subtotals([5, 5, 5, 5, 4]),
    "group averages": add_subtotals([6] * 4, function=np.mean, decimals=1),
    "group averages above": add_subtotals([8, 5, 11], True, function=np.mean),
    "a grand total below": [*add_subtotals([6] * 4), build_summary_row(CASES)],
    "a grand total above": [build_summary_row(CASES), *add_subtotals([6] * 4)],
    "pivot": [*add_subtotals([6] * 4, is_above=True), build_summary_row(CASES)],
    "quarters and years": [
        row for year in YEARS for row in (*add_subtotals([3] * 4, rows=year), build_summary_row(year))
    ],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_pasted_summaries_are_excluded(name):
    rows = LAYOUTS[name]
    assert classify_rows(rows) == ([index for index, row in enumerate(rows) if row not in CASES], [])


@pytest.mark.parametrize("name", ["total below", "average below", "pivot"])
def test_formulas_exclude_or_reject_pasted_summaries(name):
    rows = LAYOUTS[name]
    ranges = [make_column(*(row[index] for row in rows)) for index in (1, 3)]
    table = index_by_label(evaluate("REG_COMPARE", *ranges))
    assert (table["MAE"][0], table["Cases used"][0]) == (approx(np.abs(DATA[:, 0] - DATA[:, 2]).mean()), 24)
    assert evaluate("REG_MAE", *ranges) is ErrorValue.VALUE


def test_totals_and_averages_are_distinguished_ignoring_excluded_rows():
    table = build_table([["units", 7, 7, 7], *LAYOUTS["total and average"]])
    table.exclude_rows("a row of units", np.array([0]))
    result = find_summary_rows(table)
    assert (result.totals.tolist(), result.averages.tolist()) == ([25], [26])
    assert list(table.excluded_rows) == ["a row of units"]


@pytest.mark.parametrize("row_count", [60, 3_000])
def test_exposure_weighted_mean_row_is_excluded(row_count):
    values = np.array(KINDS["rates with exposure"](np.random.default_rng(3), row_count))
    summary = [*np.average(values[:2], axis=1, weights=values[2]).round(4), values[2].sum()]
    assert find_rows(np.column_stack([values, summary])) == ([row_count], [])


@pytest.mark.parametrize("group_size", [None, 12, 700, 2_500])
@pytest.mark.parametrize("is_above", [False, True])
def test_subtotals_of_long_tables_are_excluded(group_size, is_above):
    columns = KINDS["amounts, two decimals"](np.random.default_rng(1), 10_000)
    columns, expected = insert_summaries(columns, np.sum, group_size, is_above)
    assert find_rows(columns) == (expected, [])


def test_pivot_subtotals_of_intermittent_demand_are_excluded():
    rng = np.random.default_rng(0)
    demand = rng.poisson(np.repeat(rng.choice([0, 0.1, 0.4, 1.5], 150), 13)).reshape(150, 13) * 1.0
    columns, expected = insert_summaries([demand[:, 1:].ravel(), demand[:, :-1].ravel()], np.sum, 12, True)
    assert find_rows([np.append(values, values.sum() / 2) for values in columns]) == ([*expected, 150 * 13], [])


def test_labelled_total_of_small_counts_is_excluded():
    actual = [1, 2, *[0] * 8, 1, 0, 0, 0, 0, 1, *[0] * 8]
    rows = [[f"P{index}", value, [0, *actual][index]] for index, value in enumerate(actual)]
    assert classify_rows([*rows, ["All parts", 5, 5]], HEADER[:3]) == ([24], [])


def test_summaries_of_synthetic_tables_are_never_cases():
    for seed in range(15):
        columns = generate_table(seed).columns
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        expected = [index for index, row in enumerate(rows) if not row[0].startswith("c")]
        excluded, ambiguous = classify_rows(rows, list(columns))
        assert set(excluded) <= set(expected) <= {*excluded, *ambiguous}, seed


@pytest.mark.parametrize(
    "last_row",
    [
        ["Total", 21_000, 21_300, 20_950],
        ["Shop 24", 22_000, 22_300, 21_950],
        ["Total", 1200, 1190, 1230],
        ["Weighted average", 1010, 1020, 1030],
        [None, 9_000, 9_100, 9_200],
        [*build_summary_row(CASES)[:2], 9_100, 9_200],
    ],
)
def test_row_with_one_weak_signal_is_ambiguous(last_row):
    assert classify_rows([*CASES, last_row]) == ([], [24])


def test_stale_subtotal_among_others_is_ambiguous():
    rows = add_subtotals([3] * 8)
    rows[11] = ["G2", *(value + 99 for value in rows[11][1:])]
    assert classify_rows(rows) == ([3, 7, 15, 19, 23, 27, 31], [11])


@pytest.mark.parametrize(("name", "index"), [("Sum", 2), ("Mean", 9), ("Mae", 23), ("Total Recall", 0)])
def test_rows_with_summary_like_names_are_cases(name, index):
    assert classify_rows([*CASES[:index], [name, 1200, 1190, 1230], *CASES[index:23]]) == ([], [])


def test_category_named_total_is_not_summary():
    rows = [["Total", 2008 + index, *row[1:]] for index, row in enumerate(CASES)]
    assert classify_rows(rows, ["Category", "Year", *HEADER[1:]]) == ([], [])


@pytest.mark.parametrize("sort_column", [0, 1])
def test_rows_with_complete_keys_are_cases_in_any_order(sort_column):
    rows = []
    for month in range(8):
        regions = [[name, *row[1:]] for name, row in zip("BCD", CASES[3 * month :], strict=False)]
        rows += [[row[0], f"2024-0{month + 1}-01", *row[1:]] for row in [build_summary_row(regions, "A"), *regions]]
    assert classify_rows(sorted(rows, key=lambda row: row[sort_column]), ["Series", "Date", *HEADER[1:]]) == ([], [])


def test_quarter_subtotals_among_months_are_excluded():
    rows = add_subtotals([3] * 4, rows=CASES[:12])
    months = iter(range(1, 13))
    rows = [[f"2024-{next(months):02}" if row in CASES else f"2024 Q{row[0][1]}", *row[1:]] for row in rows]
    assert classify_rows(rows) == ([3, 7, 11, 15], [])


def test_series_totals_are_excluded_and_ensemble_rows_are_kept():
    rows = []
    for index in range(0, 24, 3):
        models = [[name, *row[1:]] for name, row in zip(("ets", "arima", "theta"), CASES[index:], strict=False)]
        rows += [[f"Item {index}", *row] for row in [*models, build_summary_row(models, "Mean", np.mean)]]
    rows += [
        ["Company", *build_summary_row([row[1:] for row in rows[start:32:4]], rows[start][1])] for start in range(4)
    ]
    assert classify_rows(rows, ["Item", "Model", "Jan", "Feb", "Mar"], series_column=1) == ([32, 33, 34, 35], [])


@pytest.mark.parametrize(
    "values",
    [
        [10, 20, 30] * 40,
        np.repeat(ACTUAL, 2),
        np.repeat(ACTUAL, 4),
        np.arange(50),
        2 ** np.arange(12),
        [7.25] * 30,
        [13, 21, 34, 55, 89, 144],
        [1, -2, 3, -1, 2, 3],
        np.outer([1200, 310, 85, 540], [1, 2, 3]).ravel(),
    ],
)
def test_arithmetic_patterns_are_not_summaries(values):
    values = np.array(values, float)
    assert find_rows([values]) == find_rows([values, 1.1 * values]) == ([], [])


def test_clean_tables_are_rarely_flagged():
    rng = np.random.default_rng(0)
    excluded_count, ambiguous_count = sum(count_false_positives(kind, 4, rng) for kind in KINDS)
    assert excluded_count == 0
    assert ambiguous_count <= 1


def test_summary_columns_of_wide_table_are_detected():
    quarters = DATA[:, 0].reshape(4, 2, 3)
    values = np.concatenate([quarters, quarters.sum(axis=2, keepdims=True)], axis=2).reshape(4, 8)
    table = build_table([["x", *row] for row in values.tolist()], ["Item", *(f"P{number}" for number in range(8))])
    assert find_summary_columns(table, range(1, 9)) == [4, 8]


@pytest.mark.parametrize(("bounds", "expected"), [((26, 1, 26, 4), [24]), ((26, 5, 26, 6), []), ((25, 1, 26, 4), [])])
def test_declared_totals_row_is_excluded_whatever_its_values(bounds, expected):
    area = Area.from_rows([HEADER, *CASES, ["x", 1200, 1190, 1230]], 1, 1)
    area = replace(area, metadata=SheetMetadata(totals=[bounds]))
    result = find_summary_rows(Table.from_area(area, HEADER, has_header=True))
    assert result.totals.tolist() == result.declared.tolist() == expected


def test_summary_labels_are_recognized():
    assert all(map(has_summary_label, ["Total", "Q1 total", "Ave.", "合計"]))
    assert not any(map(has_summary_label, ["Summer", "Totally Ltd", "All others", "2024-01", ""]))
