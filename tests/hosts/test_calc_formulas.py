"""The REG_ formulas in a real Calc."""

import re
import zipfile

import pytest
import xlsxwriter

from regxl.errors import ErrorValue
from regxl.formulas.catalogue import FORMULAS
from regxl.render.sheet.check import STALE_DATA_NOTICE
from regxl.selftest_cases import CASES, describe_mismatch, format_argument
from tests.hosts.libreoffice import Calc, TemporaryOffice

SHEET = "Sheet1"
# The insurer's errors: 0, 0, 0, 8 for A and 3 throughout for B.
TABLE = [["Actual", "A", "B"], [10, 10, 7], [20, 20, 17], [30, 30, 27], [40, 32, 37]]
TABLE_WITH_TEXT_NUMBER = [["Actual", "A"], [10, 11], [20, "21"], [30, 33]]
GERMAN_WITH_R1C1 = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale"><value>de-DE</value></prop></item>
<item oor:path="/org.openoffice.Office.Calc/Formula/Syntax"><prop oor:name="Grammar"><value>2</value></prop></item>
</oor:items>"""


def evaluate_formula(book, formula, address="K2", is_array=False):
    """Enter `formula` and return its value, or its rows if `address` is a range."""
    book.set_formula(SHEET, address, formula, is_array or ":" in address)
    return book.read(SHEET, address) if ":" in address else book.get_value(SHEET, address)


def is_rejected_by_calc(case):
    """Return whether an argument has an error value or is a union. Calc does not call an add-in with either."""
    has_errors = any(isinstance(cell, ErrorValue) for row in case.cells for cell in row)
    return has_errors or any(isinstance(argument, tuple) for argument in case.arguments)


def format_with_reg_cells(case):
    """Return the formula of `case`, with each range wrapped in REG_CELLS."""

    def wrap_argument(argument):
        areas = (argument,) if isinstance(argument, str) else argument
        if not isinstance(areas, tuple):
            return format_argument(argument)
        return "&".join(f"REG_CELLS({area})" for area in areas)

    return f"={case.function}({','.join(map(wrap_argument, case.arguments))})"


def evaluate_case(book, case, formula):
    book.write(SHEET, "A1", case.cells)
    address = case.get_result_address(SHEET)
    book.set_formula(SHEET, address, formula, FORMULAS[case.function].spills)
    return book.read(SHEET, address)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_self_test_case_gives_the_python_value_or_err_504(book, case):
    actual = evaluate_case(book, case, case.formula)
    if is_rejected_by_calc(case):
        assert actual[0][0] == "Err:504"
    else:
        assert describe_mismatch(actual, case.compute_expected(SHEET)) == ""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_self_test_case_gives_the_python_value_through_reg_cells(book, case):
    assert describe_mismatch(evaluate_case(book, case, format_with_reg_cells(case)), case.compute_expected(SHEET)) == ""


def test_function_wizard_lists_every_formula_with_its_help(book):
    book.write(SHEET, "A1", TABLE)
    assert evaluate_formula(book, "=REG_MAE(A2:A5,B2:B5)") == 2
    function_help = book.read_function_help()
    assert set(function_help) == {*FORMULAS, "REG_CELLS"}
    for name, formula in FORMULAS.items():
        assert function_help[name][0].startswith(formula.summary)
        for (argument_name, argument_help), argument in zip(function_help[name][1], formula.arguments, strict=True):
            assert argument_name == argument.name
            assert argument_help == argument.help or "(C:C,F:F)" in argument.help


def test_help_example_for_separate_ranges_works(book):
    book.write(SHEET, "A1", [[observed, None, model_a, None, None, model_b] for observed, model_a, model_b in TABLE])
    example = re.search(r"\S*C:C\S*(?=\.)", dict(book.read_function_help()["REG_COMPARE"][1])["preds"])[0]
    assert ["MAE", 2, 3] in evaluate_formula(book, f"=REG_COMPARE(REG_CELLS(A:A),{example})", "K1:M8")


def test_error_results_are_native_error_values(book):
    assert evaluate_formula(book, '=IFERROR(REG_MAPE({0;10},{50;11}),"caught")') == "caught"
    assert evaluate_formula(book, '=ISNA(REG_MAE({1;"NA";3},{1;2;3}))') == 1


def test_edit_triggers_recalculation(book):
    book.write(SHEET, "A1", TABLE)
    book.set_formula(SHEET, "K1", "=REG_MAE(A2:A5,B2:B5)")
    book.set_formula(SHEET, "K2", "=REG_MAE(REG_CELLS(A:A),REG_CELLS(B:B))")
    assert book.read(SHEET, "K1:K2") == [[2], [2]]
    book.write(SHEET, "B5", [[36]])
    assert book.read(SHEET, "K1:K2") == [[1], [1]]


def test_computed_arrays_are_accepted(book):
    book.write(SHEET, "A1", TABLE)
    assert evaluate_formula(book, "=REG_RMSE(A2:A5-B2:B5)", is_array=True) == 4
    assert evaluate_formula(book, "=REG_MAE(FILTER(A2:A5,A2:A5>25),FILTER(B2:B5,A2:A5>25))", "K3") == 4


def test_cleared_cell_is_blank_instead_of_zero(book):
    book.write(SHEET, "A1", [[10, 0], [20, 0]])
    book.set_formula(SHEET, "K1", "=REG_MAE(A1,B1)")
    book.fill_down(SHEET, "K1:K2")
    assert book.read(SHEET, "K1:K2") == [[10], [20]]
    book.recalculate()
    book.write(SHEET, "B2", [[None]])
    assert book.read(SHEET, "K1:K2") == [[10], [ErrorValue.DIV0]]


def test_edit_immediately_after_a_long_recalculation_invalidates_the_call_index(book):
    """The call index lasts for one recalculation, and long ranges lengthen the idle time between calls."""
    observed = [10 + row * row % 97 / 7 for row in range(30_000)]
    book.write(SHEET, "A1", [[value] for value in observed])
    book.write(SHEET, "B1", [[0], [0]])
    book.set_formula(SHEET, "K1", "=REG_MAXAE($A$1:$A$30000,B1)")
    book.fill_down(SHEET, "K1:K2")
    assert book.read(SHEET, "K1:K2") == [[max(observed)]] * 2
    book.recalculate()
    book.write(SHEET, "B2", [[None]])
    assert isinstance(book.get_value(SHEET, "K2"), ErrorValue)
    book.write(SHEET, "B2", [[1]])
    book.write(SHEET, "A15000", [[25]])
    assert book.read(SHEET, "K1:K2") == [[25], [24]]


def test_blank_in_a_filtered_row_is_not_zero(book):
    book.write(SHEET, "A1", [["Key", "Actual", "Model"], ["a", 10, 11], ["b", 20, None], ["a", 5, 5]])
    book.set_formula(SHEET, "D2", "=REG_MAE(B2,C2)")
    book.fill_down(SHEET, "D2:D4")
    book.filter_rows(SHEET, "A1:D4", 0, "a")
    book.recalculate()
    assert book.read(SHEET, "D2:D4") == [[1], [ErrorValue.DIV0], [0]]


def test_invalid_call_does_not_affect_other_calls(book):
    book.write(SHEET, "A1", TABLE)
    book.add_sheet("Deleted")
    for row, arguments in enumerate(("Deleted!A1:A3", "ZZZ1", "NoSuchTable[x]", "A0:A3", "A1:INDEX(A:A,0.5)"), 20):
        book.set_formula(SHEET, f"K{row}", f"=REG_MAE({arguments},0)")
    book.remove_sheet("Deleted")
    assert evaluate_formula(book, "=REG_MAE(A2:A5,0)") == 25


def test_blank_parameter_uses_the_default(book):
    book.write(SHEET, "A1", TABLE)
    assert evaluate_formula(book, "=REG_FLIP(A1:A5,B1:B5,C1:C5,,H1)") == 1


def test_false_from_a_formula_is_not_scored_as_zero(book):
    book.write(SHEET, "A1", TABLE)
    book.set_formula(SHEET, "B3", "=IF(A3>100,A3)")
    assert evaluate_formula(book, "=REG_MAE(A2:A5,B2:B5)") == ErrorValue.VALUE
    assert evaluate_formula(book, "=REG_MAE(A2:A5,C2:C5)", "K3") == 3
    assert evaluate_formula(book, "=REG_MAE({0;1},{1;1})", "K4") == 0.5


def list_reported_cells(book, formula, address="K2:M3"):
    """Return the cell addresses that the REG_CHECK `formula` reports."""
    return [str(row[0]) for row in evaluate_formula(book, formula, address)[1:]]


@pytest.mark.parametrize("arguments", ["'It''s; (data'!C5:C8,'It''s; (data'!$D$5:$D$8", "actual,model"])
def test_addresses_are_reported_for_other_sheets_and_defined_names(book, arguments):
    book.add_sheet("It's; (data")
    book.write("It's; (data", "C5", TABLE_WITH_TEXT_NUMBER)
    book.add_name(None, "actual", "='It''s; (data'!$C$5:$C$8")
    book.add_name(SHEET, "model", "='It''s; (data'!$D$5:$D$8")
    assert list_reported_cells(book, f"=REG_CHECK({arguments})")[0].endswith("D7")


@pytest.mark.parametrize(
    "arguments", ["Scores[Actual],Scores[Model A]", "Scores[[#All],[Actual]],Scores[[#All],[Model A]]"]
)
def test_addresses_are_reported_for_table_references(calc, tmp_path, arguments):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as workbook:
        sheet = workbook.add_worksheet(SHEET)
        columns = [{"header": "Actual"}, {"header": "Model A"}]
        sheet.add_table(
            "C5:D9", {"name": "Scores", "data": TABLE_WITH_TEXT_NUMBER[1:], "columns": columns, "total_row": True}
        )
        sheet.write_array_formula("K2:M3", f"{{=REG_CHECK({arguments})}}")
    with calc.open_book(tmp_path / "table.xlsx") as book:
        book.recalculate()
        assert book.get_value(SHEET, "K3").endswith("D7")


@pytest.mark.parametrize("model", ["D5:INDEX(D:D,8)", "dynamic"])
def test_addresses_are_reported_for_dynamic_ranges(book, model):
    book.write(SHEET, "C5", TABLE_WITH_TEXT_NUMBER)
    book.add_name(None, "dynamic", "=Sheet1!$D$5:INDEX(Sheet1!$D:$D,4+COUNTA(Sheet1!$C:$C))")
    assert list_reported_cells(book, f"=REG_CHECK(C5:C8,{model})")[0] == "D7"


def test_locale_and_formula_syntax_do_not_affect_results():
    office = TemporaryOffice.create()
    (office.profile / "user").mkdir(parents=True)
    (office.profile / "user/registrymodifications.xcu").write_text(GERMAN_WITH_R1C1)
    with Calc(extension=True, office=office) as calc:
        book = calc.create_book()
        book.write(SHEET, "A1", [["Actual", "A"], [10.5, 11.25], [20.5, "21,5"], [30.5, 33.75]])
        assert list_reported_cells(book, "=REG_CHECK(A1:A4,B1:B4)")[0] == "B3"
        assert evaluate_formula(book, "=REG_MAE(A2,C2)", "K9") == ErrorValue.DIV0
        assert book.get_displayed_text(SHEET, "A2") == "10,5"
        book.choose_menu_item("Compare models…")
        assert book.press_button("Compare") is None
        assert not {"NO", STALE_DATA_NOTICE} & {cell for row in book.read("Comparison") for cell in row}


def test_distinct_calls_report_their_own_addresses(book):
    book.write(SHEET, "A1", TABLE_WITH_TEXT_NUMBER)
    book.write(SHEET, "D11", [["Actual", "A"], [1, 2], [2, 2], [3, "4"]])
    book.set_formula(SHEET, "K2:M3", "=REG_CHECK(A1:A4,B1:B4)", True)
    book.set_formula(SHEET, "K5:M6", "=REG_CHECK(D11:D14,E11:E14)", True)
    book.recalculate()
    assert (book.get_value(SHEET, "K3"), book.get_value(SHEET, "K6")) == ("B3", "E14")


def test_ambiguous_calls_report_no_sheet_address(book):
    book.write(SHEET, "A1", TABLE_WITH_TEXT_NUMBER)
    book.write(SHEET, "D11", TABLE_WITH_TEXT_NUMBER)
    book.set_formula(SHEET, "K2:M3", "=REG_CHECK(A1:A4,B1:B4)", True)
    book.set_formula(SHEET, "K5:M6", "=REG_CHECK(D11:D14,E11:E14)", True)
    book.recalculate()
    assert book.get_value(SHEET, "K3") == book.get_value(SHEET, "K6")
    assert book.get_value(SHEET, "K3") not in ("B3", "E13")


def test_result_can_feed_another_call_without_a_circular_reference(book):
    book.write(SHEET, "A1", TABLE)
    book.set_formula(SHEET, "K1", "=INDEX(REG_COMPARE(A2:A5,C2:C5),2,2)")
    book.set_formula(SHEET, "D2", "=C2+$K$1")
    book.fill_down(SHEET, "D2:D5")
    book.set_formula(SHEET, "K2", "=INDEX(REG_COMPARE(A2:A5,D2:D5),2,2)")
    book.recalculate()
    assert book.read(SHEET, "K1:K2") == [[3], [0]]


def test_reg_cells_handle_is_single_use(book):
    book.write(SHEET, "A1", [[1], [3]])
    book.set_formula(SHEET, "H1", "=REG_CELLS(A1:A2)")
    book.write(SHEET, "H2", [[book.get_value(SHEET, "H1")]])
    assert evaluate_formula(book, "=REG_MAE(H1)") == 2
    assert evaluate_formula(book, "=REG_MAE(H2)", "K3") == ErrorValue.VALUE


def test_range_past_the_cell_limit_gives_an_error(book):
    book.write(SHEET, "A1", TABLE)
    book.write(SHEET, "XFD1048576", [[1]])
    book.add_sheet("Results")
    book.set_formula("Results", "A1:B1", "=REG_COMPARE(REG_CELLS(Sheet1!A:A),REG_CELLS(Sheet1!B:XFD))", True)
    ((error, message),) = book.read("Results", "A1:B1")
    assert error == ErrorValue.VALUE
    assert "25,000,000" in message


def test_formulas_survive_saving_and_reopening(book, tmp_path):
    book.write(SHEET, "A1", TABLE)
    book.set_formula(SHEET, "K1", "=REG_RMSE(A2:A5,B2:B5)")
    book.set_formula(SHEET, "K2:N9", "=REG_COMPARE(A1:A5,B1:C5)", True)
    paths = [tmp_path / "saved.xlsx", tmp_path / "saved.ods"]
    for path in paths:
        book.save(path)
    with zipfile.ZipFile(paths[0]) as archive:
        sheet_xml = archive.read("xl/worksheets/sheet1.xml").decode()
    assert ">REG_RMSE(A2:A5,B2:B5)<" in sheet_xml
    assert ">REG_COMPARE(A1:A5,B1:C5)<" in sheet_xml
    # A new process has not loaded the add-in when it opens the first file.
    with Calc(extension=True) as new_calc:
        for path in paths:
            with new_calc.open_book(path) as reopened_book:
                reopened_book.write(SHEET, "B5", [[36]])
                assert reopened_book.get_value(SHEET, "K1") == 2
                assert reopened_book.read(SHEET, "K4:N4") == [["MAE", 1, 3, "A"]]


def test_wide_table_is_tidied_and_grouped_by_month(book):
    plan = [["SKU", "Measure", "Jan", "Feb"], ["A", "Actual", 100, 120], [None, "Forecast", 110, 115]]
    book.write(SHEET, "A1", [*plan, ["B", "Actual", 10, 12], [None, "Forecast", 11, 15]])
    tidy_rows = evaluate_formula(book, "=REG_TIDY(A1:D5)", "K1:N5")
    assert tidy_rows[0] == ["SKU", "Period", "Actual", "Forecast"] and tidy_rows[4] == ["B", "Feb", 12, 15]
    assert evaluate_formula(book, "=REG_MAE(M1:M5,N1:N5)", "P1") == 19 / 4
    by_month = evaluate_formula(book, '=REG_BYGROUP(C2:D3,C4:D5,C1:D1,,"MAE")', "K8:N10")
    assert [(row[0], row[1]) for row in by_month[1:]] == [("Jan", 94.5), ("Feb", 104)]


@pytest.mark.parametrize("ranges", ["A1:A6,B1:B6", "REG_CELLS(A1:A6),REG_CELLS(B1:B6)"])
def test_subtotal_formula_marks_a_summary_row(book, ranges):
    book.write(SHEET, "A1", [["Actual", "A"], [1, 2], [0, 1], [2, 2], [1, 3], [3, 5]])
    assert evaluate_formula(book, f"=REG_MAE({ranges})") == pytest.approx(6 / 5)
    for column in "AB":
        book.set_formula(SHEET, f"{column}6", f"=SUBTOTAL(9,{column}2:{column}4)")
    book.recalculate()
    assert book.get_value(SHEET, "K2") == 1
    assert ["MAE", 1] in evaluate_formula(book, f"=REG_COMPARE({ranges})", "M1:N8")


@pytest.mark.parametrize("ranges", ["B1:B6,C1:C6", "B:B,C:C", "REG_CELLS(B:B),REG_CELLS(C:C)"])
def test_label_outside_the_arguments_is_ignored(book, ranges):
    book.write(
        SHEET, "A1", [["Month", "Actual", "A"], ["J", 1, 2], ["F", 0, 1], ["M", 2, 2], ["A", 1, 3], ["May", 4, 8]]
    )
    assert evaluate_formula(book, f"=REG_MAE({ranges})") == pytest.approx(8 / 5)
    book.write(SHEET, "A6", [["Total"]])
    book.recalculate()
    assert book.get_value(SHEET, "K2") == pytest.approx(8 / 5)


def test_table_formula_without_array_entry_shows_a_hint(book):
    book.write(SHEET, "A1", TABLE)
    book.type_in_cell(SHEET, "K2", "=REG_COMPARE(A1:A5;B1:C5)")
    assert re.fullmatch(r"Metric \(.*Ctrl\+Shift\+Enter\)", book.get_value(SHEET, "K2"))
    book.type_in_cell(SHEET, "K2", "=REG_COMPARE(A1:A5;B1:C5)", True)
    assert book.read(SHEET, "K2:M4") == [["Metric", "A", "B"], ["ME", 2, 3], ["MAE", 2, 3]]


@pytest.mark.parametrize("bare_range", ["B1:C5", "B1:B5"], ids=["with an identical call", "with a different call"])
def test_nested_array_and_named_calls_get_no_hint(book, bare_range):
    book.write(SHEET, "A1", TABLE)
    call = "REG_COMPARE(A1:A5,B1:C5)"
    book.set_formula(SHEET, "E1", f"=REG_COMPARE(A1:A5,{bare_range})")
    assert evaluate_formula(book, f"=INDEX({call},1,1)") == "Metric"
    assert evaluate_formula(book, f"=INDEX({call},3,2)") == 2
    assert evaluate_formula(book, f'={call}&("!")') == "Metric!"
    assert evaluate_formula(book, f"={call}", is_array=True) == "Metric"
    book.clear_range(SHEET, "K2")
    book.add_name(None, "scores", "=REG_COMPARE(Sheet1!$A$1:$A$5,Sheet1!$B$1:$C$5)")
    assert evaluate_formula(book, "=INDEX(scores,1,1)") == "Metric"


def test_headline_and_error_get_no_hint(book):
    book.write(SHEET, "A1", TABLE)
    assert "Ctrl" not in evaluate_formula(book, "=REG_EXPLAIN(A1:A5,B1:C5)")
    assert evaluate_formula(book, "=REG_COMPARE(A1:A5,B1:C3)") is ErrorValue.VALUE
