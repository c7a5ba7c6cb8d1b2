"""Pivot tables created by Calc, scored through a formula and through the command line."""

import json

import numpy as np
import pytest

from tests.cli_runner import parse_suggested_commands, run_cli

TABULAR, SUBTOTALS_ON_TOP, SUBTOTALS_BELOW, COMPACT = range(4)
RNG = np.random.default_rng(4)
ROWS = [
    [f"Part {part}", f"2024-{month:02}", int(RNG.poisson(rate)), int(RNG.poisson(rate))]
    for part, rate in enumerate([0.4, 2, 0.1, 1, 0, 0.6, 3, 0.3])
    for month in range(1, RNG.integers(2, 9))
]
EXPECTED_MAE = np.mean([abs(actual - forecast) for *_, actual, forecast in ROWS])


@pytest.fixture(params=[TABULAR, SUBTOTALS_ON_TOP, SUBTOTALS_BELOW, COMPACT])
def layout(request):
    return request.param


@pytest.fixture(params=["SUM", "AVERAGE"])
def book(calc, layout, request):
    with calc.create_book() as book:
        book.add_sheet("Pivot")
        book.write("Sheet1", "A1", [["Part", "Month", "Actual", "Forecast"], *ROWS])
        book.add_pivot_table("Sheet1", f"A1:D{len(ROWS) + 1}", "Pivot", request.param, layout)
        yield book


def test_formula_excludes_pivot_subtotals(book, layout):
    ranges = "Pivot!B2:B200,Pivot!C2:C200" if layout == COMPACT else "Pivot!C2:C200,Pivot!D2:D200"
    book.set_formula("Sheet1", "H1:I8", f"=REG_COMPARE({ranges})", True)
    table = dict(book.read("Sheet1", "H1:I8"))
    assert table.get("MAE") == pytest.approx(EXPECTED_MAE), table


@pytest.mark.parametrize("suffix", [".ods", ".xlsx"])
def test_command_excludes_pivot_subtotals(book, layout, suffix, tmp_path):
    path = tmp_path / f"pivot{suffix}"
    book.save(path)
    status, stdout, stderr = run_cli("compare", path, "--sheet", "Pivot", "--json")
    if (suffix, layout) == (".ods", COMPACT) and status != 0:
        # Such a file marks no subtotal, and small counts may add up by chance.
        status, stdout, stderr = run_cli(*parse_suggested_commands(stderr)[0])
    assert status == 0, stderr
    result = json.loads(stdout)
    assert result["cases"]["used"] == len(ROWS)
    assert [scores["MAE"] for scores in result["scores"].values()] == [pytest.approx(EXPECTED_MAE)]
