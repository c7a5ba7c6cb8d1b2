"""The self-test's own logic, run against the interpreter. Only a user with Excel can show that it passes there."""

import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
import xlsxwriter
from pyopenvba.apps.excel import Range, Workbook, Worksheet
from pyopenvba.interpreter._values import error

from regxl.errors import InputError
from regxl.excel import bridge, selftest
from tests.hosts.vba import Excel
from tests.hosts.vba_automation import Dispatch
from tests.support import ROOT


class Application(Dispatch):
    """Excel's Application. One VBA project serves as the template and both add-ins, so `Open` loads no add-in."""

    International = (1, 1, ".", ",", ",")
    OperatingSystem = "an interpreter"

    def __init__(self, excel):
        super().__init__(excel.application)
        vars(self).update(excel=excel, loaded_addins=[], Workbooks=Workbooks(self))

    def CalculateFull(self):
        for sheet in self.excel.app.workbook.sheets_:
            for cell in sheet.cells_.values():
                cell.stale = bool(cell.formula)
        self.target.vba_get("Calculate")

    def Run(self, macro, *arguments):
        assert macro.startswith("'regxl.xlam'!")
        return self.excel.app.run(macro.partition("!")[2], *arguments)


class Workbooks(Dispatch):
    def __init__(self, application):
        super().__init__(application.target.workbooks_)
        vars(self)["application"] = application

    def Open(self, path, update_links=None):
        excel, loaded_addins = self.application.excel, self.application.loaded_addins
        if path.endswith(".xlam"):
            loaded_addins.append(path)
            return Dispatch(Workbook(excel.application, Path(path).name))
        book = excel.open_workbook(path)
        if book.name == "colleague.xlsx":
            excel.stand_ins.links[book.name] = [loaded_addins[0]]
            excel.app.run("ThisWorkbook.host_WorkbookOpen", book)
            excel.app.run("ThisWorkbook.host_WorkbookActivate", book)
        return Dispatch(book)


@pytest.fixture
def self_test(addin, tmp_path, monkeypatch):
    # The interpreter's SaveAs takes no format.
    save_as = Workbook._vba_members["saveas"]
    monkeypatch.setattr(save_as, "parameters", ("Filename", "FileFormat"))
    monkeypatch.setattr(save_as, "getter", lambda book, filename, _: book.SaveAs(filename))
    return selftest.SelfTest(Application(Excel(addin)), addin, tmp_path)


@pytest.mark.usefixtures("small_template")
def test_every_step_passes_and_closes_its_workbooks(self_test, monkeypatch):
    # With one VBA project, the two template steps would do the same work.
    monkeypatch.setattr(self_test, "check_template", cache(self_test.check_template))
    shutil.copy(ROOT / "workbook_template.xlsm", self_test.directory / "template.xlsm")
    diagnostics = list(self_test.run_checks())
    assert [str(diagnostic) for diagnostic in diagnostics if diagnostic.has_failed] == []
    assert len(diagnostics) == 13
    assert "with dynamic arrays" in diagnostics[0].detail
    assert self_test.excel.Workbooks.Count == 0


def test_excel_without_dynamic_arrays_gets_array_formulas(self_test, monkeypatch):
    for member in ("hasspill", "formula2"):
        monkeypatch.delitem(Range._vba_members, member)
    monkeypatch.setattr(
        selftest, "CASES", [case for case in selftest.CASES if case.name in ("Weights", "A table spills")]
    )
    assert "without dynamic arrays" in self_test.describe_excel()
    assert self_test.check_cases().startswith("all 2")
    assert self_test.check_cell_context().startswith("all")


@pytest.mark.usefixtures("small_template")
def test_wrong_result_is_reported_with_its_case(self_test, monkeypatch):
    monkeypatch.setitem(bridge.PROCEDURES, "REG_MAE", lambda *_: 99.0)
    monkeypatch.setattr(selftest, "CASES", selftest.CASES[:2])
    monkeypatch.setattr(selftest, "_LONG_ARRAY_ROW_COUNT", 70)
    monkeypatch.setattr(self_test, "check_compare_button", lambda: 1 / 0)
    for slow_step in ("check_wide_table", "check_very_hidden_sheet"):
        monkeypatch.setattr(self_test, slow_step, lambda: "skipped")
    with xlsxwriter.Workbook(self_test.directory / "template.xlsm") as workbook:
        sheet = workbook.add_worksheet("Scores")
        sheet.write_row("A1", ["Errors", 1, -5])
        sheet.write_formula("A2", "=REG_MAE(B1:C1)", None, 3)
    diagnostics = {diagnostic.subject: diagnostic for diagnostic in self_test.run_checks()}
    failures = {subject: diagnostic.detail for subject, diagnostic in diagnostics.items() if diagnostic.has_failed}
    assert "Scores!A2: 99.0" in failures["Template alone"]
    assert "One number: 99.0 in row 1, column 1, where Python has 2.0" in failures["Formulas"]
    assert "ZeroDivisionError" in failures["Compare models and Refresh"]
    assert diagnostics.keys() - failures.keys() == {"Excel", "A wide table", "A very hidden last sheet"}


@pytest.mark.parametrize(
    ("owner", "member", "failed_case"),
    [(Range, "hasformula", "SUBTOTAL row"), (Worksheet, "listobjects", "totals row")],
)
def test_unreadable_metadata_is_reported(self_test, monkeypatch, owner, member, failed_case):
    excel = self_test.excel.excel
    run_macro = excel.app.interpreter.run

    def raise_excel_error(*_):
        raise error(1004)

    def run_with_member_error(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(owner._vba_members[member], "getter", raise_excel_error)
            return run_macro(*arguments)

    monkeypatch.setattr(excel.app.interpreter, "run", run_with_member_error)
    with pytest.raises(Exception, match=f"1 of 2 differ. .*{failed_case}"):
        self_test.check_summary_rows()


def test_array_truncated_at_65536_rows_is_reported(self_test, monkeypatch):
    monkeypatch.setitem(bridge.PROCEDURES, "REG_MAE", lambda packed, *_: (packed[0][5][0][0] % 65_536 + 1) / 2)
    with pytest.raises(Exception, match=r"232\.5 .* 33000\.5"):
        self_test.check_long_array()


def test_chart_linked_to_the_temporary_file_is_reported(self_test):
    self_test.excel.excel.stand_ins.copied_series_prefix = "[regxl-1.xlsx]"
    with pytest.raises(Exception, match=r"charts draw from .*regxl-1\.xlsx"):
        self_test.check_compare_button()


def test_external_link_is_reported(self_test, monkeypatch):
    monkeypatch.setattr(self_test, "_check_command_adds_sheet", lambda *_: None)
    self_test.excel.excel.stand_ins.links["Book1"] = ["C:\\Temp\\regxl.xlsx"]
    with pytest.raises(Exception, match="external link"):
        self_test.check_compare_button()


@pytest.mark.skipif(sys.platform == "win32", reason="it would start Excel")
def test_non_windows_system_is_rejected():
    with pytest.raises(InputError, match="only on Windows"):
        selftest.run_self_test()
