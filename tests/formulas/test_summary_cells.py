"""Summaries and headers within the ranges of a formula, which depends only on the cells in its arguments."""

import numpy as np
import pytest
from pytest import approx

from regxl.cells.area import Area
from regxl.cells.metadata import SheetMetadata
from regxl.errors import ErrorValue
from regxl.formulas.evaluation import evaluate
from tests.ranges import index_by_label, make_column

VALUE = ErrorValue.VALUE
ACTUAL = [120, 135, 143, 98, 167, 74, 151, 109, 88, 131]
FORECAST = [118, 140, 151, 91, 160, 79, 149, 118, 80, 137]
MAE = np.abs(np.subtract(ACTUAL, FORECAST)).mean()
TOTALS = sum(ACTUAL), sum(FORECAST)


def build_ranges(last_row, metadata=None):
    """Return the columns B and C, with a header in row 1 and `last_row` in row 12."""
    areas = [
        Area.from_rows(make_column("Actual", *ACTUAL, last_row[0]), 1, 2),
        Area.from_rows(make_column("Forecast", *FORECAST, last_row[1]), 1, 3),
    ]
    for area in areas:
        area.metadata = metadata
    return areas


@pytest.mark.parametrize(
    "metadata",
    [
        SheetMetadata(formulas={(12, 2): "=SUM(B2:B11)", (12, 3): "=SUM(C2:C11)"}),
        SheetMetadata(formulas={(12, 2): "=SUBTOTAL(9,B2:B11)", (12, 3): "=AVERAGE(C2:C11)"}),
        SheetMetadata(totals=[(12, 1, 12, 3)]),
    ],
)
def test_declared_summary_is_skipped(metadata):
    ranges = build_ranges(TOTALS, metadata)
    assert evaluate("REG_MAE", *ranges) == approx(MAE)
    assert index_by_label(evaluate("REG_COMPARE", *ranges))["Cases used"][0] == 10
    assert evaluate("REG_MASE", make_column(2, 0), make_column(1, 1), ranges[0]) == approx(
        1 / np.abs(np.diff(ACTUAL)).mean()
    )


def test_pasted_total_is_an_error_that_reg_check_explains():
    ranges = build_ranges(TOTALS)
    assert evaluate("REG_MAE", *ranges) is evaluate("REG_COVERAGE", *ranges, ranges[1]) is VALUE
    assert evaluate("REG_MASE", make_column(2, 0), make_column(1, 1), ranges[0]) is VALUE
    assert index_by_label(evaluate("REG_COMPARE", *ranges))["MAE"][0] == approx(MAE)
    [_, (address, action, reason)] = evaluate("REG_CHECK", *ranges)
    assert (address, action) == ("B12", "left out")
    assert "pasted" in reason and "Replace it with a SUM" in reason


@pytest.mark.parametrize(
    "records",
    [[], [["labels", 2, 1, 12, 1, "\x1f".join([*"abcdefghij", "Total"])]], [["formulas", 1500, 11, 1500, 11, ["=1"]]]],
)
def test_stale_total_is_an_error_regardless_of_outside_cells(records):
    ranges = build_ranges((1130, 1140), SheetMetadata.from_records(records))
    assert evaluate("REG_MAE", *ranges) is VALUE
    address, action, reason = evaluate("REG_CHECK", *ranges)[1]
    assert (address, action, "may be a case or a summary" in reason) == ("B12", "refused", True)


def test_formulas_outside_the_ranges_are_ignored():
    formulas = {
        (row, index): f"=SUM({letter}{row - 10}:{letter}{row - 1})"
        for row in (12, 13)
        for index, letter in ((2, "B"), (3, "C"))
    }
    assert evaluate("REG_MAE", *build_ranges(TOTALS, SheetMetadata(formulas=formulas))) == approx(MAE)


def test_total_of_one_column_is_excluded_as_a_blank_row():
    assert evaluate("REG_MAE", *build_ranges((None, TOTALS[1]))) == approx(MAE)


@pytest.mark.parametrize(
    ("observed", "predicted", "expected"),
    [
        ([2000, 150, 300, 420], [2000, 160, 280, 400], 12.5),
        ([45292, 150, 300, 420], [45292, 160, 280, 400], 12.5),
        ([13, 21, 34, 55, 89, 144], [12, 20, 32, 52, 84, 136], 10 / 3),
        (np.outer([1200, 310, 85, 540], [1, 2, 3]).flat, np.outer([1150, 300, 100, 500], [1, 2, 3]).flat, 57.5),
    ],
)
def test_values_that_resemble_headers_or_subtotals_are_cases(observed, predicted, expected):
    assert evaluate("REG_MAE", make_column(*observed), make_column(*predicted)) == approx(expected)


BLOCKS = [np.random.default_rng(seed).normal(1000, 150, (8, 4)).round() for seed in (1, 2)]


@pytest.mark.parametrize("axes", [[0], [1], [0, 1]])
def test_totals_of_a_block_are_excluded(axes):
    blocks = BLOCKS
    for axis in axes:
        blocks = [np.concatenate([block, block.sum(axis, keepdims=True)], axis) for block in blocks]
    table = index_by_label(evaluate("REG_COMPARE", *(block.tolist() for block in blocks)))
    assert (table["MAE"][0], table["Cases used"][0]) == (approx(np.abs(BLOCKS[0] - BLOCKS[1]).mean()), 32)
    assert evaluate("REG_MAE", *(block.tolist() for block in blocks)) is VALUE


@pytest.mark.parametrize(
    "header", [[45292, 45323, 45352, 45383], [2021, 2022, 2023, 2024], [202411, 202412, 202501, 202502]]
)
def test_header_of_periods_is_excluded_from_a_block(header):
    expected = np.abs(BLOCKS[0] - BLOCKS[1]).sum() / BLOCKS[0].sum()
    assert evaluate("REG_WAPE", *([header, *block.tolist()] for block in BLOCKS)) == approx(expected)


@pytest.mark.parametrize("last_cell", [None, 99])
def test_misaligned_ranges_are_an_error(last_cell):
    ranges = (
        Area.from_rows(make_column("Actual", *ACTUAL), 1, 1),
        Area.from_rows(make_column(*FORECAST, last_cell), 2, 2),
    )
    assert evaluate("REG_MAE", *ranges) is VALUE
    assert "A1 is a heading, but B2" in evaluate("REG_CHECK", *ranges)[0][1]


@pytest.mark.parametrize(
    ("header", "is_header"),
    [
        pytest.param([45292, 45300, 45400, 45401], True, id="uneven dates far above the values"),
        pytest.param([2021, 2022, 2030, 2044], False, id="uneven years near the values"),
        pytest.param([45401, 45400, 45300, 45292], False, id="descending dates"),
        pytest.param([202413, 202414, 202415, 202416], False, id="invalid months"),
        pytest.param([2021.5, 2022.5, 2023.5, 2024.5], False, id="fractions"),
    ],
)
def test_first_row_of_a_block_is_a_header_only_if_it_holds_periods(header, is_header):
    case_count = 32 if is_header else 36
    expected = np.abs(BLOCKS[0] - BLOCKS[1]).sum() / case_count
    assert evaluate("REG_MAE", *([header, *block.tolist()] for block in BLOCKS)) == approx(expected)


@pytest.mark.parametrize(("step", "case_count"), [(7, 32), (9, 40)])
def test_first_column_of_a_block_is_excluded_if_it_holds_regular_dates(step, case_count):
    blocks = (np.column_stack([45292 + step * np.arange(8), block]).tolist() for block in BLOCKS)
    assert evaluate("REG_MAE", *blocks) == approx(np.abs(BLOCKS[0] - BLOCKS[1]).sum() / case_count)


@pytest.mark.parametrize(
    ("top", "cells", "is_aligned"),
    [
        pytest.param(1, [0.5, *FORECAST], True, id="numeric heading"),
        pytest.param(1, [*FORECAST, None], False, id="ends sooner"),
        pytest.param(2, [2024, *FORECAST], True, id="year that only starts later"),
        pytest.param(2, [2024, *FORECAST[:-1], None], False, id="year that starts later and ends sooner"),
    ],
)
def test_number_in_the_header_row_is_a_heading_only_if_aligned(top, cells, is_aligned):
    observed = Area.from_rows(make_column("Actual", *ACTUAL), 1, 1)
    result = evaluate("REG_MAE", observed, Area.from_rows(make_column(*cells), top, 2))
    assert result == (approx(MAE) if is_aligned else VALUE)


@pytest.mark.parametrize(
    ("first_row", "first_column", "date_bounds", "case_count"),
    [
        pytest.param([900, 1100, 950, 1000], None, (1, 1, 1, 4), 32, id="header row"),
        pytest.param([900, 1100, 950, 1000], None, (1, 1, 9, 4), 36, id="every row"),
        pytest.param(None, [900, 1100, 950, 1000, 870, 990, 1210, 905], (1, 1, 8, 1), 32, id="first column"),
        pytest.param(None, [900, 1100, 950, 1000, 870, 990, 1210, 905], (1, 1, 8, 5), 40, id="every column"),
    ],
)
def test_date_format_marks_the_periods_of_a_block(first_row, first_column, date_bounds, case_count):
    areas = []
    for block in BLOCKS:
        cells = np.vstack([first_row, block]) if first_row else np.column_stack([first_column, block])
        areas.append(Area.from_rows(cells.tolist(), 1, 1))
        areas[-1].metadata = SheetMetadata(dates=[date_bounds])
    assert evaluate("REG_MAE", *areas) == approx(np.abs(BLOCKS[0] - BLOCKS[1]).sum() / case_count)


def test_cached_search_follows_an_edit_of_one_cell():
    observed = [*ACTUAL[:5], sum(ACTUAL[:5]), *ACTUAL[5:]]
    predicted = [*FORECAST[:5], sum(FORECAST[:5]), *FORECAST[5:]]
    edited = [*observed[:5], 140, *observed[6:]]
    results = [evaluate("REG_MAE", make_column(*values), make_column(*predicted)) for values in (observed, edited) * 2]
    assert results == [VALUE, approx(np.abs(np.subtract(edited, predicted)).mean())] * 2
