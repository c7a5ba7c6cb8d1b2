"""Export copy on the ribbon, run in the interpreter through the real `regxl.export`."""

import openpyxl
import pytest

from regxl.commands import suggest_export_path
from tests.excel.test_ribbon import SAMPLE_ROWS, capture_state

pytestmark = pytest.mark.usefixtures("empty_temp_directory")


@pytest.fixture
def excel(create_excel):
    def add_formulas(_workbook, sheet):
        sheet.write_formula("F1", "=REG_MAE(A1:A5,B1:B5)", None, 2)
        sheet.write_formula("F2", '=REG_FLIP(A1:A5,B1:B5,D1:D5,,"RMSE")', None, 1)

    return create_excel(SAMPLE_ROWS, prepare=add_formulas)


def test_export_includes_unsaved_edits_and_preserves_the_workbook(excel, tmp_path):
    source, destination = tmp_path / "analysis.xlsx", tmp_path / "analysis export.xlsx"
    excel.app.sheet("Data").set_value("B2", 14)
    excel.app.workbook.Calculate()
    before = capture_state(excel), source.read_bytes()
    excel.stand_ins.selections = [str(destination)]
    [message] = excel.click_button("Export")
    assert excel.stand_ins.dialog_defaults == [str(destination)]
    assert "1 live formula" in message and "Data!F2" in message
    assert (capture_state(excel), source.read_bytes()) == before
    assert openpyxl.load_workbook(destination, data_only=True)["Data"]["F1"].value == (4 + 8) / 4
    assert suggest_export_path(str(source), "") == str(tmp_path / "analysis export 2.xlsx")


@pytest.mark.parametrize(
    ("file_name", "expected_message"),
    [(None, "Cancelled"), ("analysis.xlsx", "exists already"), ("copy.csv", "must end in .xlsx")],
)
def test_rejected_export_writes_nothing(excel, tmp_path, file_name, expected_message):
    def read_files():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    before = capture_state(excel), read_files()
    excel.stand_ins.selections = [str(tmp_path / file_name) if file_name else False]
    [message] = excel.click_button("Export")
    assert expected_message in message
    assert (capture_state(excel), read_files()) == before


def test_export_error_names_the_workbook_instead_of_its_snapshot(excel, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.hosts.vba_stand_ins.save_workbook", lambda _, path: path.write_text("Actual,A\n1,2\n"))
    excel.stand_ins.selections = [str(tmp_path / "copy.xlsx")]
    [message] = excel.click_button("Export")
    assert "This workbook: Only an .xlsx or .xlsm" in message


@pytest.mark.parametrize("workbook_path", ["Plan", "https://example.com/Documents/Plan.xlsx"])
def test_non_local_workbook_exports_to_the_default_directory(tmp_path, workbook_path):
    assert suggest_export_path(workbook_path, str(tmp_path)) == str(tmp_path / "Plan export.xlsx")
