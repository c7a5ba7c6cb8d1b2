"""A plain formula selects regxl's cases in each layout, or the call is frozen with its reason."""

import pytest
from pytest import approx

from regxl.errors import ErrorValue
from regxl.export import FreezeReason
from tests.export.memory_workbook import evaluate_formula, export_formula

# The errors of Old are -1, -4, 2 and 7, and those of New are 1, -2, 4 and -1.
ROWS = [
    ["Actual", "Old", "New", "Region"],
    [10, 11, 9, "N"],
    [20, 24, 22, "S"],
    [35, 33, 31, "N"],
    [47, 40, 48, "S"],
]
HORIZONTAL_ROWS = [list(column) for column in zip(*ROWS, strict=True)]
MIXED_ROWS = [[10, None, 11, 24, 33, 40], *([value, *[None] * 5] for value in (20, 35, 47))]


def get_plain_formula(rows, text):
    rewriter = export_formula(rows, text)
    assert rewriter.frozen == []
    return rewriter.cell_edits["Data"][1, 26].formula


def get_live_cells(rewriter):
    return {position: edit.formula for position, edit in rewriter.cell_edits["Data"].items() if edit.formula}


@pytest.mark.parametrize(
    ("rows", "text", "expected"),
    [
        pytest.param(HORIZONTAL_ROWS, "REG_MAE(A1:E1,A2:E2)", 3.5, id="rows"),
        pytest.param(MIXED_ROWS, "REG_MAE(A1:A4,C1:F1)", 3.5, id="column and row"),
        pytest.param(ROWS, "REG_MAE({10;20},{11;24})", 2.5, id="literals"),
        pytest.param(ROWS, "REG_MASE(A2:A5,B2:B5,C2:C5,2)", 3.5 / ((22 + 26) / 2), id="season"),
        pytest.param(HORIZONTAL_ROWS, "REG_MASE(B1:E1,B2:E2,B3:E3)", 3.5 / (39 / 3), id="history in a row"),
    ],
)
def test_plain_formula_gives_the_score(rows, text, expected):
    assert evaluate_formula(rows, get_plain_formula(rows, text)) == approx(expected)


@pytest.mark.parametrize(
    ("rows", "ranges"),
    [
        pytest.param([[10, 20, 35, 47, 112], [11, 24, 33, 40, 108]], "A1:E1,A2:E2", id="rows"),
        pytest.param([*[[None] * 2] * 8, *(row[:2] for row in ROWS), [112, 108]], "A9:A14,B9:B14", id="columns"),
    ],
)
def test_score_table_excludes_a_pasted_total(rows, ranges):
    live_cells = get_live_cells(export_formula(rows, f'REG_COMPARE({ranges},,"MAE")', "H1"))
    assert [evaluate_formula(rows, live_cells[row, 9]) for row in (2, 3, 4)] == [3.5, 4, 1]


def test_changed_quantile_level_is_an_error():
    """At the level 0.5, the weighted interval score is the MAE."""
    formula = get_plain_formula([[10, 11, 0.5], [20, 24, None]], "REG_WIS(A1:A2,B1:B2,C1)")
    assert evaluate_formula([[10, 11, 0.5], [20, 24, None]], formula) == approx(2.5)
    assert evaluate_formula([[10, 11, 0.9], [20, 24, None]], formula) is ErrorValue.VALUE


def test_constant_prediction_is_not_sliced_with_the_lagged_rows():
    """The relative errors are -5/10 and 15/20, and both relative changes are 1."""
    rows = [[10], [20], [40]]
    formula = get_plain_formula(rows, "REG_THEILU(A1:A3,25)")
    assert evaluate_formula(rows, formula) ** 2 == approx((0.5**2 + 0.75**2) / 2)


@pytest.mark.parametrize(
    ("rows", "text", "reason"),
    [
        (ROWS, "REG_MAE(,B2:B5)", FreezeReason.INVALID_DATA),
        (ROWS, "REG_WIS(A2:A5,B2:C5,{0.1,0.5,0.9})", FreezeReason.INVALID_DATA),
        (ROWS, "REG_MAPE(A2:A5)", FreezeReason.INVALID_DATA),
        (ROWS, 'REG_PINBALL(A2:A5,B2:B5,"0.5")', FreezeReason.TEXT_NUMBERS),
        (ROWS, "REG_MASE(A2:A5,B2:B5,{1;3;7})", FreezeReason.RANGE_SHAPE),
        (ROWS, "REG_MEDAE(A2:B3,A4:B5,B2:C3)", FreezeReason.RANGE_SHAPE),
        (ROWS, "REG_BYGROUP(A2:A5,B2:C5,C2:D5)", FreezeReason.RANGE_SHAPE),
        (ROWS, "REG_COMPARE(A2:A5,B2:C4)", FreezeReason.NO_PLAIN_FORM),
    ],
)
def test_call_without_equivalent_cases_is_frozen(rows, text, reason):
    rewriter = export_formula(rows, text)
    assert ([entry.reason for entry in rewriter.frozen], rewriter.live_count) == ([reason], 0)


@pytest.mark.parametrize(("case_count", "capacity"), [(2, 6), (4, 8), (6, 10)])
@pytest.mark.parametrize(
    ("text", "minimum_name"),
    [
        ("REG_MAE(A1:A10,B1:B10)", "_MIN_ROW_CAPACITY"),
        ("REG_MEDAE(A1:A20,B1:B20,C1:C20)", "_MIN_PAIRWISE_CAPACITY"),
    ],
)
def test_formula_reads_twice_the_filled_rows_within_its_bounds(monkeypatch, text, minimum_name, case_count, capacity):
    monkeypatch.setattr(f"regxl.export.cases.{minimum_name}", 6)
    monkeypatch.setattr("regxl.export.cases.MAX_PAIRWISE_ROWS", 10)
    assert f"(A1:A{capacity}-B1:B{capacity})" in get_plain_formula([[2, 1, 3]] * case_count, text)


@pytest.mark.parametrize(("index", "expected"), [(3, 3), (4, ErrorValue.VALUE)])
def test_case_added_past_the_capacity_of_a_row_is_an_error(monkeypatch, index, expected):
    monkeypatch.setattr("regxl.export.cases._MIN_ROW_CAPACITY", 4)
    rows = [[10, 20, None, None, None], [11, 24, None, None, None]]
    formula = get_plain_formula(rows, "REG_MAE(A1:H1,A2:H2)")
    rows[0][index], rows[1][index] = 50, 46
    assert evaluate_formula(rows, formula) == expected


@pytest.mark.parametrize(("text", "is_live"), [("A1:A3,B1:B3,C1:C3", True), ("A1:A4,B1:B4,C1:C4", False)])
def test_computed_array_is_live_up_to_the_pairwise_limit(monkeypatch, text, is_live):
    monkeypatch.setattr("regxl.export.cases.MAX_PAIRWISE_ROWS", 3)
    observed, other_arguments = text.split(",", 1)
    rewriter = export_formula([[2, 1, 3]] * 3, f'REG_MEDAE(IF({observed}>0,{observed},""),{other_arguments})')
    assert [entry.reason for entry in rewriter.frozen] == ([] if is_live else [FreezeReason.PAIRWISE_SIZE])


def test_total_added_below_three_cases_is_an_error_even_if_one_case_is_half_the_sum():
    rows = [[1, 2], [2, 3], [3, 5]]
    formula = get_plain_formula(rows, "REG_MAE(A1:A6,B1:B6)")
    assert evaluate_formula(rows, formula) == approx(4 / 3)
    assert evaluate_formula([*rows, [6, 10]], formula) is ErrorValue.VALUE


def test_score_table_counts_a_row_with_a_missing_value_as_excluded():
    rows = [*ROWS, [50, ErrorValue.NA, 52, "N"], [60, 61, None, "S"]]
    live_cells = get_live_cells(export_formula(rows, 'REG_COMPARE(A1:A7,B1:C7,,"MAE")', "F1"))
    assert [evaluate_formula(rows, live_cells[row, 7]) for row in (2, 3, 4)] == [3.5, 4, 2]


def test_undefined_score_freezes_only_the_best_model_of_its_row():
    rows = [["Actual", "Old", "New"], [10, -1, 9], [20, 24, 22]]
    rewriter = export_formula(rows, 'REG_COMPARE(A1:A3,B1:C3,,"MAE, Poisson")', "F1")
    assert [entry.location for entry in rewriter.frozen[1:]] == ["Data!I3"]
    assert {(2, 9), (3, 7), (3, 8)} <= get_live_cells(rewriter).keys()


def test_best_model_formula_names_every_tied_model():
    live_cells = get_live_cells(export_formula(ROWS, 'REG_COMPARE(A1:A5,B1:C5,,"MAE, R2")', "A7"))
    table = [*[[None] * 3] * 6, [None, "Old", "New"], [None, 2, 2], [None, 0.9, 0.8]]
    assert [evaluate_formula(table, live_cells[row, 4]) for row in (8, 9)] == ["Old = New", "Old"]


def test_group_average_covers_exactly_the_group_rows():
    live_cells = get_live_cells(export_formula(ROWS, 'REG_BYGROUP(A1:A5,B1:C5,D1:D5,,"MAE")', "F2"))
    assert [evaluate_formula(ROWS, live_cells[row, 7]) for row in (3, 4, 5)] == [1.5, 5.5, 3.5]
    assert "AVERAGE(G3:G4)" in live_cells[6, 7]
    assert "MIN(G6:H6)" in live_cells[6, 9]


def test_group_average_that_skips_an_undefined_group_is_frozen():
    rewriter = export_formula([*ROWS, [50, 51, 52, "W"]], 'REG_BYGROUP(A1:A6,B1:C6,D1:D6,,"R2")', "F1")
    assert {"Data!G6", "Data!H6"} <= {entry.location for entry in rewriter.frozen}
    assert {(2, 7), (3, 7), (5, 7)} <= get_live_cells(rewriter).keys()
