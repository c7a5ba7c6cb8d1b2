"""A saved template keeps its macros permanently, so they must work with the current Python package and add-in."""

import re

import pytest

from regxl.excel import bridge, constants, project
from regxl.formulas.catalogue import FORMULAS
from regxl.selftest_cases import describe_mismatch, list_template_formulas
from tests.excel.released import TEMPLATE_0_1, TEMPLATE_0_2
from tests.hosts.vba import Excel, LocalBridge
from tests.hosts.vba_automation import Dispatch
from tests.hosts.wine_values import Array
from tests.support import ROOT

ERRORS = Array.of(1.0, -5.0)
# The errors are 0, 0, 0, 8 for A and 3 throughout for B.
SAMPLE_ROWS = [["Actual", "A", "B"], [10, 10, 7], [25, 25, 22], [30, 30, 27], [47, 39, 44]]


def add_sample_workbook(excel):
    excel.app.add_workbook()
    for row, cells in enumerate(SAMPLE_ROWS, 1):
        for column, cell in zip("ABC", cells, strict=True):
            excel.get_range(f"{column}{row}").vba_set("Value2", cell)
    return excel


def open_released(path):
    """Return an Excel with a released template's macros. Those of 0.1 overflow in DateDiff, so are not run strictly."""
    return Excel(path, strict=path != TEMPLATE_0_1)


@pytest.fixture(params=[TEMPLATE_0_1, TEMPLATE_0_2], ids=lambda path: path.stem)
def released_path(request):
    return request.param


@pytest.fixture
def released(released_path):
    return open_released(released_path)


@pytest.fixture
def template():
    return Excel(ROOT / "workbook_template.xlsm")


def test_released_template_recalculates_to_its_cached_values(released, released_path):
    released.open_workbook(released_path)
    for sheet in released.app.workbook.sheets_:
        for cell in sheet.cells_.values():
            cell.stale = bool(cell.formula)
    released.application.vba_get("Calculate")
    numeric_count = 0
    for formula in list_template_formulas(released_path):
        actual = Dispatch(released.get_range(formula.address, formula.sheet)).Value2
        [first_cell, *_] = actual[0] if isinstance(actual, tuple) else [actual]
        expected = formula.expected[0][0]
        # Sentences may be reworded and tables may grow, but a value must not become an error.
        if isinstance(expected, float):
            assert not describe_mismatch([[first_cell]], [[expected]]), formula
            numeric_count += 1
        elif type(expected) is str:
            assert isinstance(first_cell, str), formula
    assert numeric_count > 20
    assert len(released.bridge.calls) > numeric_count


def test_released_formulas_keep_names_and_argument_order(released):
    wrappers = released.app.interpreter.module("RegxlFunctions").parsed.procedures
    assert len(wrappers) > 20
    for wrapper in wrappers:
        released_names = [parameter.name for parameter in wrapper.params]
        current_arguments = FORMULAS[wrapper.name].arguments
        assert [argument.name for argument in current_arguments[: len(released_names)]] == released_names
        assert all(argument.is_optional for argument in current_arguments[len(released_names) :])


def test_released_macros_load_the_installed_dll(released):
    requested_paths = []
    released.bridge.load_library = lambda path: requested_paths.append(path) or 1
    released.evaluate_formula("REG_MAE", ERRORS)
    assert requested_paths == [rf"Folder\xlwings64-{constants.XLWINGS_VERSION}.dll"]


@pytest.mark.usefixtures("small_template")
def test_released_ribbon_redirects_to_the_addin_tab(released):
    excel = add_sample_workbook(released)
    assert all("add-in's regxl tab" in excel.click_button(command)[0] for command in ("Compare", "Refresh"))
    table = {
        row[0]: row[1:]
        for row in excel.evaluate_formula(
            "REG_COMPARE", excel.get_range("A:A", "Sheet1"), excel.get_range("B:C", "Sheet1")
        )
    }
    assert (table["MAE"], table["RMSE"]) == ([2, 3, "A"], [4, 3, "B"])
    assert "is working" in excel.click_button("Setup")[0]
    assert excel.click_button("Examples") == []


def test_released_template_delegates_formulas_to_the_addin(addin):
    excel = add_sample_workbook(open_released(TEMPLATE_0_2))
    excel.load_addin(Excel(addin))
    assert excel.evaluate_formula("REG_MAE", excel.get_range("A:A"), excel.get_range("B:B")) == 2
    assert excel.bridge.calls == []


def test_versioned_procedures_are_called_with_the_protocol():
    source = "".join(project.build_vba_modules(is_addin=True).values())
    assert set(re.findall(r'CallVersionedProcedure[( ]"(\w+)"', source)) == set(bridge.VERSIONED_PROCEDURES)
    assert set(re.findall(r'CallPython[( ]"(\w+)"', source)) <= set(bridge.STABLE_PROCEDURES)


def test_addin_fix_applies_to_a_saved_template(template, tmp_path, monkeypatch):
    modules = project.build_vba_modules(is_addin=True)
    modules["RegxlCells.bas"] = modules["RegxlCells.bas"].replace(
        "CalculateFormula = table(1, 1)", 'CalculateFormula = "fixed"'
    )
    monkeypatch.setattr(project, "build_vba_modules", lambda is_addin: modules)
    project.build_addin(tmp_path / "regxl.xlam")
    assert template.evaluate_formula("REG_MAE", ERRORS) == 3
    template.load_addin(Excel(tmp_path / "regxl.xlam"))
    assert template.evaluate_formula("REG_MAE", ERRORS) == "fixed"


def test_delegation_preserves_ranges_omissions_tables_and_errors(template, addin):
    excel = add_sample_workbook(template)
    loaded_addin = Excel(addin)

    def evaluate_formulas():
        return [
            excel.evaluate_formula(name, *map(excel.get_range, ranges))
            for name in ("REG_MAE", "REG_COMPARE")
            for ranges in (["A:A", "B:B"], ["A2:A5", "B2:C3"])
        ]

    standalone_results = evaluate_formulas()
    excel.bridge.calls.clear()
    excel.load_addin(loaded_addin)
    assert evaluate_formulas() == standalone_results
    assert (standalone_results[0], excel.bridge.calls) == (2, [])


def test_template_calculates_itself_if_the_addin_is_too_old(template):
    released = open_released(TEMPLATE_0_1)
    released.this_workbook.name = "regxl.xlam"
    template.load_addin(released)
    assert template.evaluate_formula("REG_MAE", ERRORS) == 3
    assert released.bridge.calls == []


def test_unknown_trailing_packed_items_are_ignored():
    block = (1, 2, (1.0, -5.0), None, None, "later")
    assert bridge.call_procedure("REG_MAE", (("", 0, 0, 0, 0, (block,), "later"),), *[None] * 9) == [1, 1, 3]


@pytest.mark.parametrize("call", [("REG_LATER",), (f"propose@{constants.RIBBON_PROTOCOL + 1}",), ("greet", 2)])
def test_macros_from_a_newer_release_are_rejected(call):
    name, *arguments = call
    reply = LocalBridge().call_method(1, "CallUDF", constants.UDF_MODULE, name, Array.of(*arguments))
    assert "newer regxl" in reply.items[2]
