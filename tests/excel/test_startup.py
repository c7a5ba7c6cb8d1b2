"""What the add-in and the template do when they and other workbooks open."""

import pytest
from pyopenvba.interpreter._runtime import Slot

from regxl.formulas.catalogue import FORMULAS
from tests.hosts.vba import Excel
from tests.hosts.wine_values import Array
from tests.support import ROOT

FOREIGN_ADDIN_PATH = r"C:\Users\Other\AppData\Roaming\Microsoft\Excel\XLSTART\REGXL.XLAM"


def is_tab_visible(excel):
    visible = Slot()
    excel.app.run(excel.stand_ins.get_callback_name("TabVisible"), excel.stand_ins.create_control(""), visible)
    return visible.value


@pytest.mark.parametrize("rejects_hidden_macros", [False, True])
def test_help_and_category_are_registered_for_every_formula(excel, rejects_hidden_macros):
    excel.stand_ins.rejects_hidden_macros = rejects_hidden_macros
    excel.app.run("ThisWorkbook.Workbook_Open")
    assert list(excel.stand_ins.help_by_macro) == [f"'regxl.xlam'!{name}" for name in FORMULAS]
    for formula, (summary, category, argument_help) in zip(
        FORMULAS.values(), excel.stand_ins.help_by_macro.values(), strict=True
    ):
        assert (summary, category) == (formula.summary, "regxl")
        assert all(
            text.endswith(argument.help) for text, argument in zip(argument_help, formula.arguments, strict=True)
        )
    assert excel.stand_ins.is_addin is True
    assert excel.application.vba_get("ScreenUpdating") is True
    assert excel.start_count == 0


def test_help_registration_waits_for_an_active_workbook(addin):
    excel = Excel(addin)
    excel.app.run("ThisWorkbook.Workbook_Open")
    assert excel.stand_ins.help_by_macro == {}
    excel.app.run("ThisWorkbook.host_WorkbookActivate", excel.app.add_workbook())
    assert len(excel.stand_ins.help_by_macro) == len(FORMULAS)


@pytest.mark.parametrize("foreign_link", [FOREIGN_ADDIN_PATH, "https://files.example/shared/regxl.xlam"])
@pytest.mark.parametrize("is_already_open", [False, True])
def test_only_foreign_addin_links_are_repointed(excel, addin, foreign_link, is_already_open):
    other_links = [r"C:\data\claims.xlsx", r"C:\tools\myregxl.xlam"]
    links = excel.stand_ins.links[excel.app.workbook.name] = [other_links[0], foreign_link, other_links[1]]
    excel.app.workbook.saved = True
    if is_already_open:
        excel.app.run("ThisWorkbook.Workbook_Open")
    else:
        excel.app.run("ThisWorkbook.host_WorkbookOpen", excel.app.workbook)
        assert foreign_link in links, "object model calls can fail in WorkbookOpen"
        excel.app.run("ThisWorkbook.host_WorkbookActivate", excel.app.workbook)
    assert links == [other_links[0], str(addin), other_links[1]]
    assert excel.app.workbook.saved
    assert excel.app.dialogs == []


def test_failed_link_update_is_reported_once(excel):
    excel.stand_ins.links[excel.app.workbook.name] = [FOREIGN_ADDIN_PATH]
    excel.app.workbook.active_sheet.vba_get("Protect")
    excel.app.run("ThisWorkbook.host_WorkbookOpen", excel.app.workbook)
    for _ in range(2):
        excel.app.run("ThisWorkbook.host_WorkbookActivate", excel.app.workbook)
    [(_, message, *_)] = excel.app.dialogs
    assert "Unprotect" in message


def test_template_calculates_without_the_addin():
    assert Excel(ROOT / "workbook_template.xlsm").evaluate_formula("REG_MAE", Array.of(1.0, -5.0)) == 3


def test_template_tab_is_hidden_when_the_addin_is_loaded(excel):
    template = Excel(ROOT / "workbook_template.xlsm")
    assert is_tab_visible(template) is True
    for project in (template, excel):
        project.load_addin(excel)
    assert (is_tab_visible(template), is_tab_visible(excel)) == (False, True)
