import pytest
import xlsxwriter

from regxl.errors import ErrorValue
from regxl.formulas.catalogue import FORMULAS
from regxl.selftest_cases import CASES, TemplateFormula, describe_mismatch, list_template_formulas


@pytest.mark.parametrize(
    "case", [case for case in CASES if not FORMULAS[case.function].spills], ids=lambda case: case.name
)
def test_scalar_case_matches_its_known_result(case):
    assert describe_mismatch(case.compute_expected(), [[case.known_result]]) == ""


@pytest.mark.parametrize(
    ("actual", "expected"),
    [(2.0001, 2), ("2", 2), ("#N/A", ErrorValue.NA), (ErrorValue.NUM, ErrorValue.NA), (None, 0), (0, ""), (True, 1)],
)
def test_different_cells_are_a_mismatch(actual, expected):
    assert "row 1, column 2" in describe_mismatch([[1, actual]], [[1, expected]])


def test_mismatch_checks_shape_but_ignores_rounding_and_blank_type():
    assert describe_mismatch([[1]], [[1], [1]])
    assert not describe_mismatch([[0.1 + 0.2, None]], [[0.3, ""]])


def test_cached_values_are_read_for_each_reg_formula(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        workbook.add_worksheet("Start").write_formula("A1", "=1+1", None, 2)
        sheet = workbook.add_worksheet("Scores")
        sheet.write_formula("A1", "=REG_MAPE(B:B)", None, "#DIV/0!")
        sheet.write_array_formula("C1:D2", "{=REG_COMPARE(B:B)}", None, "Metric")
        sheet.write_column("D1", ["A", 2.5])
        sheet.write_blank("C2", None, workbook.add_format())
    assert list_template_formulas(tmp_path / "book.xlsx") == [
        TemplateFormula("Scores", "A1", "=REG_MAPE(B:B)", [[ErrorValue.DIV0]]),
        TemplateFormula("Scores", "C1:D2", "=REG_COMPARE(B:B)", [["Metric", "A"], [None, 2.5]]),
    ]
