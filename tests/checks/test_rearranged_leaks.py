"""The check `leak` on wide workbooks, and on actuals and forecasts in separate sheets or files."""

import numpy as np
import pytest
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from regxl.cells.formula_text import shift_formula
from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.dataset.sources import FileSource
from regxl.options import LoadOptions

MONTHS = [f"2025-{month:02}" for month in range(1, 9)]
VALUES = np.random.default_rng(5).normal(300, 40, (4, 3, 8)).round()


def write_row(sheet, row, values, formula=""):
    """Write from column C on. `formula` is that of column E, and is filled from there to the right."""
    sheet.write_row(row, 2, values)
    for offset, value in enumerate(values[2:] if formula else ()):
        sheet.write_formula(row, 4 + offset, shift_formula(formula, 0, offset), None, value)


def write_plan(path, formulas):
    """Write four rows for each of three products. `formulas` are those of the first product, by label."""
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Plan")
        sheet.write_row("A1", ["SKU", "Measure", *MONTHS])
        for product in range(3):
            for index, label in enumerate(["Actual", "Stat forecast", "Final forecast", "Naive"]):
                row = 1 + 4 * product + index
                sheet.write_row(row, 0, [f"P{product}", label])
                write_row(sheet, row, VALUES[index, product], shift_formula(formulas.get(label, ""), 4 * product, 0))
    return path


def write_sheets(path, formula):
    with xlsxwriter.Workbook(path) as workbook:
        for name in ("Actuals", "Forecast"):
            sheet = workbook.add_worksheet(name)
            sheet.write_row("A1", ["Region", "SKU", *MONTHS])
            for product in range(3):
                sheet.write_row(1 + product, 0, ["North", f"P{product}"])
                text = shift_formula(formula, product, 0) if name == "Forecast" else ""
                write_row(sheet, 1 + product, VALUES[int(name == "Forecast"), product], text)
    return path


def load_files(*paths):
    return load_or_confirm(list(map(FileSource, paths)), LoadOptions(), proposal_count=1)


@pytest.mark.parametrize("formula", ["=AVERAGE($C2:E2)", "=F2*0.9"])
def test_row_reading_current_or_later_actual_is_not_proposed(tmp_path, formula):
    request = load_files(write_plan(tmp_path / "plan.xlsx", {"Stat forecast": formula, "Naive": "=D2"}))
    assert f"E3 ({formula}) reads Actual" in request.reasons[0]
    assert request.proposals[0].data.dataset.cases.names == ("Final forecast", "Naive")


def test_indirect_leak_message_names_intermediate_cell(tmp_path):
    request = load_files(
        write_plan(tmp_path / "plan.xlsx", {"Stat forecast": "=E4+5", "Final forecast": "=0.4*E2+0.6*D4"})
    )
    assert "E3 (=E4+5) reads Actual of its own or a later period, through E4 (=0.4*E2+0.6*D4)" in request.reasons[0]
    assert request.proposals[0].data.dataset.cases.names == ("Naive",)


@pytest.mark.parametrize(
    "formula", ["=0.3*D2+0.7*D3", "=AVERAGE($C2:D2)", "=AVERAGE($C2:$J2)", '=IF(E2="","",D2)', "=Other!E2"]
)
def test_earlier_actuals_and_fitted_parameters_are_not_leaks(tmp_path, formula):
    outcome = load_files(write_plan(tmp_path / "plan.xlsx", {"Stat forecast": formula}))
    assert len(outcome.dataset.cases.names) == 3


@pytest.mark.parametrize(("formula", "is_leak"), [("=AVERAGE(Actuals!C2:E2)", True), ("=Actuals!D2", False)])
def test_leak_is_traced_across_sheets(tmp_path, formula, is_leak):
    outcome = load_files(write_sheets(tmp_path / "plan.xlsx", formula))
    assert isinstance(outcome, ConfirmationRequest) == is_leak
    assert not is_leak or "Forecast!E2" in outcome.reasons[0]


def test_same_address_in_another_file_is_not_leak(tmp_path):
    """Each forecast reads the forecast to its right, whose address holds a later actual in the other file."""
    paths = [tmp_path / "actuals.xlsx", tmp_path / "forecast.xlsx"]
    for index, path in enumerate(paths):
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row("A1", ["Region", "SKU", *MONTHS])
            for row in (1, 2, 3):
                sheet.write_row(row, 0, ["North", f"P{row}"])
                write_row(sheet, row, VALUES[index, row - 1], f"={xl_rowcol_to_cell(row, 5)}" if index else "")
    assert len(load_files(*paths).dataset.cases) == 24
