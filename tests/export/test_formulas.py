"""Each kind of formula is exported as a plain formula, or as regxl's value with a `FreezeReason`."""

import openpyxl
import pytest
from pytest import approx

from regxl.errors import ErrorValue, InputError
from regxl.export import FreezeReason
from tests.export.workbooks import NEW_MAE, OLD_MAE, ROWS, ExportedCopy, edit_parts, mark_calculated, write_workbook

SHEET_PART = "xl/worksheets/sheet1.xml"


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source.xlsx"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=1+ROUND(REG_MAE(A1:A5,B1:B5)/REG_MAE(A1:A5,C1:C5),1)", 2.8),
        ('="REG_MAE(A:A) is "&reg_mae(A:A,B:B)', "REG_MAE(A:A) is 3.5"),
        (r"='C:\Users\O''Neil\XLSTART\regxl.xlam'!REG_MAE(A1:A5,B1:B5)", OLD_MAE),
        ("=regxl.xlam!REG_MAE(A1:A5,B1:B5)", OLD_MAE),
        ("=REG_MAE(REG_CELLS(A:A),REG_CELLS(B:B))", OLD_MAE),
        ("=IF(A2>0,REG_MAE(A1:A5,B1:B5),REG_RMSE(A1:A5,B1:B5))", OLD_MAE),
        ("=IFERROR(REG_R2(A2:A2,B2:B2),REG_MAE(A1:A5,C1:C5))", NEW_MAE),
        ("=REG_MAE(A1:A5,AVERAGE(A2:A5))", 13),
        ("=REG_MAE(A1:INDEX(A:A,MATCH(9E+307,A:A)),OFFSET(B1,0,0,5))", OLD_MAE),
        ("{=REG_MAE(A2:A5-B2:B5)}", OLD_MAE),
        ('{=REG_MAE(IF(A2:A5>15,A2:A5,""),B2:B5)}', 13 / 3),
        ("{=_xlfn.LET(_xlpm.y,A1:A5,REG_MAE(_xlpm.y,B1:B5))}", OLD_MAE),
        ("=REG_PINBALL(A1:A5,B1:B5,50%)", OLD_MAE / 2),
    ],
)
def test_nested_and_qualified_calls_stay_live(source, formula, expected):
    copy = ExportedCopy(write_workbook(source, {"E1": formula}))
    assert copy.get_value("E1") == approx(expected)
    assert (copy.result.live_count, copy.result.frozen) == (1, ())
    assert "REG_" not in copy.get_formula("E1").replace('"REG_MAE(A:A) is "', "").upper()


@pytest.mark.parametrize(
    ("rows", "formula", "expected", "reason"),
    [
        ([*ROWS, ["1,000.5", 1001]], "=REG_MAE(A:A,B:B)", 14.5 / 5, FreezeReason.TEXT_NUMBERS),
        ([*ROWS, ["=NA()", 1]], "=REG_MAE(A:A,B:B)", ErrorValue.NA, FreezeReason.INVALID_DATA),
        ([*ROWS, ["closed", 1]], "=REG_MAE(A:A,B:B)", ErrorValue.VALUE, FreezeReason.INVALID_DATA),
        ([*ROWS, [112, 108]], "=REG_MAE(A:A,B:B)", ErrorValue.VALUE, FreezeReason.DIFFERENT_RESULT),
        ([[3e200, 0], [4e200, 7e200]], "=REG_RMSE(A:A,B:B)", 3e200, FreezeReason.DIFFERENT_RESULT),
        ([[3e-200, 0], [4e-200, 7e-200]], "=REG_RMSE(A:A,B:B)", 3e-200, FreezeReason.DIFFERENT_RESULT),
        ([["Forecast", "Actual"], *ROWS[1:]], "=REG_MAPE(A:A,B:B)", ErrorValue.VALUE, FreezeReason.DIFFERENT_RESULT),
        ([[2, 1, 3]] * 1_001, "=REG_MEDAE(A:A,B:B,C:C)", 1, FreezeReason.PAIRWISE_SIZE),
        (ROWS, "=REG_MAE((A2:A3,A4:A5),(B2:B3,B4:B5))", OLD_MAE, FreezeReason.RANGE_SHAPE),
        (ROWS, "=REG_MAE(A2:A5,B2:B4)", ErrorValue.VALUE, FreezeReason.INVALID_DATA),
        (ROWS, "=REG_MAE()", ErrorValue.VALUE, FreezeReason.INVALID_DATA),
        (ROWS, '=REG_FLIP(A:A,B:B,C:C,,"MAE")', 1, FreezeReason.NO_PLAIN_FORM),
        (ROWS, "=INDEX(REG_COMPARE(A:A,B:C),3,2)", OLD_MAE, FreezeReason.NESTED_TABLE),
        (ROWS, "=REG_MAE(A:A,B:B)*A1:A5", OLD_MAE * 20, FreezeReason.DIFFERENT_RESULT),
        (ROWS, "=" + "+".join(["REG_MAE(A:A,B:B)"] * 30), OLD_MAE * 30, FreezeReason.FORMULA_LENGTH),
    ],
)
def test_formula_without_an_exact_translation_is_frozen_with_its_reason(source, rows, formula, expected, reason):
    copy = ExportedCopy(write_workbook(source, {"E3": formula}, rows))
    assert copy.get_formula("E3") is None
    is_error = isinstance(expected, ErrorValue)
    assert copy.get_value("E3") == (expected if is_error else approx(expected, rel=1e-12, abs=0))
    assert copy.reasons == {"Data!E3": reason}
    assert list(copy.values["Frozen cells"].values)[-1] == ("Data!E3", formula, reason.value)
    assert copy.get_formula("B4", "Frozen cells") is None


def test_period_header_and_total_column_of_a_block_are_excluded(source):
    header = [2021, 2022, 2023, "Total"]
    rows = [header, [5, 7, 11, "=SUM(A2:C2)"], [13, 2, 8, "=SUM(A3:C3)"], [], header]
    rows += [[6, 9, 8, "=SUM(A6:C6)"], [9, 7, 14, "=SUM(A7:C7)"]]
    copy = ExportedCopy(write_workbook(source, {"F1": "=REG_MAE(A1:C3,A5:C7)", "F2": "=REG_MAE(A2:D3,A6:D7)"}, rows))
    assert (copy.get_value("F1"), copy.get_value("F2")) == (3.5, 3.5)
    assert "ROW(A1:C3)<>ROW($A$1)" in copy.get_formula("F1")
    assert "COLUMN(A2:D3)<>COLUMN($D$2)" in copy.get_formula("F2")


def test_totals_row_with_a_blank_is_excluded(source):
    def add_table(_workbook, sheet):
        columns = [{"header": "Actual", "total_function": "sum"}, {"header": "Old"}, {"header": "New"}]
        sheet.add_table("A1:C6", {"columns": columns, "total_row": True})

    copy = ExportedCopy(write_workbook(source, {"E1": "=REG_MAE(A1:A6,B1:B6)"}, prepare=add_table))
    assert copy.get_value("E1") == OLD_MAE and "ROW(A1:A6)<>ROW($A$6)" in copy.get_formula("E1")


def test_stale_results_are_recalculated_with_their_dependents(source):
    def write_stale_results(_workbook, sheet):
        sheet.write_formula("E1", "=REG_MAE(A1:A5,B1:B5)", None, 99)
        sheet.write_formula("E2", "=E1*2", None, 198)
        sheet.write_formula("E3", "=REG_MAE(A2:A5,E2)", None, 170)

    copy = ExportedCopy(mark_calculated(write_workbook(source, {}, prepare=write_stale_results)))
    assert [copy.get_value(f"E{row}") for row in (1, 2, 3)] == [OLD_MAE, 7, 21]
    assert copy.get_formula("E2") == "=E1*2"


def test_missing_results_of_a_long_chain_are_calculated(source):
    """The chain is longer than the recursion limit."""
    book = openpyxl.Workbook()
    book.active.title = "Data"
    book.active["D1"] = "=REG_MAE(A1:A1100,B1:B1100)"
    for row in range(1, 1101):
        book.active[f"A{row}"] = f"=A{row + 1}+1"
        book.active[f"B{row}"] = 1103 - row
    book.save(source)
    assert ExportedCopy(source).get_value("D1") == 2


def test_unsupported_formula_requires_a_saved_value(source):
    def write_call(_workbook, sheet):
        sheet.write_formula("E1", "=MyMacro(REG_MAE(A1:A5,B1:B5))", None, 7)

    with pytest.raises(InputError, match="Data!E1 has no current result"):
        ExportedCopy(write_workbook(source, {}, prepare=write_call))
    copy = ExportedCopy(mark_calculated(source))
    assert (copy.get_value("E1"), copy.reasons) == (7, {"Data!E1": FreezeReason.SAVED_VALUE})


def test_circular_call_is_an_error(source):
    with pytest.raises(InputError, match="Data!A9"):
        ExportedCopy(write_workbook(source, {"A9": "=REG_MAE(A:A,B:B)"}))


def test_shared_formula_is_translated_in_each_cell(source):
    write_workbook(source, {"E1": "=REG_MAE($A:$A,B:B)", "F1": "=1"})
    replacements = [("<f>REG", '<f t="shared" ref="E1:F1" si="0">REG'), ("<f>1</f>", '<f t="shared" si="0"/>')]
    copy = ExportedCopy(edit_parts(source, [(SHEET_PART, *replacement) for replacement in replacements]))
    assert (copy.get_value("E1"), copy.get_value("F1")) == (OLD_MAE, NEW_MAE)
    assert "$A$1:$A$10000-C$1:C$10000" in copy.get_formula("F1")


def test_score_table_keeps_live_numbers_and_its_spill_references(source):
    def define_name(workbook, _sheet):
        workbook.define_name("scores", "=_xlfn.ANCHORARRAY(Data!$E$1)")

    formulas = {
        "E1#": "=REG_COMPARE(A1:A5,(B1:B5,C1:C5))",
        "K1#": "=A2:A5*2",
        "J1#": "=INDEX(ANCHORARRAY(E1),3,3)+SUM(ANCHORARRAY(K1))",
    }
    copy = ExportedCopy(write_workbook(source, formulas, prepare=define_name))
    assert [copy.get_value(f"{column}3") for column in "EFGH"] == ["MAE", OLD_MAE, NEW_MAE, "New"]
    assert [bool(copy.get_formula(f"{column}3")) for column in "EFGH"] == [False, True, True, True]
    assert copy.reasons == {"Data!E1:H8": FreezeReason.TABLE_TEXT}
    assert copy.get_formula("J1") == "=INDEX($E$1:$H$8,3,3)+SUM(_xlfn.ANCHORARRAY(K1))"
    assert copy.get_value("J1") == NEW_MAE + 224
    assert copy.book.defined_names["scores"].value == "Data!$E$1:$H$8"


def test_frozen_scores_of_a_live_table_are_listed_by_cell(source):
    rows = [["Actual", "Old", "New"], *([value, value + 1, value + 2] for value in range(1_001))]
    copy = ExportedCopy(write_workbook(source, {"E1#": '=REG_COMPARE(A:A,B:C,,"MAE, Gini")'}, rows))
    frozen_scores = dict.fromkeys(["Data!F3", "Data!G3"], FreezeReason.PAIRWISE_SIZE)
    assert copy.reasons == {"Data!E1:H5": FreezeReason.TABLE_TEXT} | frozen_scores
    assert copy.get_formula("F2") and copy.get_formula("F3") is None


def test_table_with_a_table_in_its_arguments_is_frozen(source):
    copy = ExportedCopy(
        write_workbook(source, {"E1#": "=REG_COMPARE(INDEX(REG_COMPARE(A1:A5,B1:C5),3,2)+A2:A5,B2:C5)"})
    )
    assert copy.reasons == {"Data!E1:H8": FreezeReason.NESTED_TABLE}
    assert copy.get_value("F3") == (2.5 + 0.5 + 5.5 + 10.5) / 4


def test_legacy_array_keeps_its_range_and_blocked_spill_is_an_error(source):
    formulas = {"E1:F3": "{=REG_COMPARE(A1:A5,B1:C5)}", "H1#": "=REG_COMPARE(A1:A5,B1:C5)", "I2": "=5"}
    copy = ExportedCopy(write_workbook(source, formulas))
    assert [copy.get_value(address) for address in ("F3", "G3", "F4")] == [OLD_MAE, None, None]
    assert [copy.get_value(address) for address in ("H1", "I1", "I2")] == [ErrorValue.VALUE, None, 5]


def test_text_that_looks_like_a_formula_stays_text(source):
    def write_texts(_workbook, sheet):
        sheet.write_string("B1", "=1+1 <b> _x0041_")
        sheet.write_string("K1", "=REG_MAE(A:A,B:B)")

    copy = ExportedCopy(write_workbook(source, {"E1#": "=REG_COMPARE(A1:A5,B1:C5)"}, prepare=write_texts))
    assert copy.get_formula("F1") is None and copy.get_value("F1").startswith("=1+1 <b> _")
    assert (copy.get_formula("K1"), copy.get_value("K1")) == (None, "=REG_MAE(A:A,B:B)")


def test_structured_references_are_kept_and_calculated_columns_removed(source):
    def add_table(_workbook, sheet):
        columns = [{"header": heading} for heading in ROWS[0]]
        columns.append({"header": "Error", "formula": "=REG_MAE([@Actual],[@Old])"})
        sheet.add_table("A1:D5", {"name": "Sales", "columns": columns})

    formulas = {"F1": "=REG_MAE(Sales[Actual],Sales[Old])", "H1#": "=REG_COMPARE(Sales[Actual],Sales[[Old]:[New]])"}
    copy = ExportedCopy(write_workbook(source, formulas, prepare=add_table))
    assert [copy.get_value(address) for address in ("F1", "J3", "D5")] == [OLD_MAE, NEW_MAE, 7]
    assert "Sales[Actual]-Sales[Old]" in copy.get_formula("F1")
    assert "INDEX(Sales[[Old]:[New]],0,2)" in copy.get_formula("J3")
    assert copy.book["Data"].tables["Sales"].tableColumns[3].calculatedColumnFormula is None


def test_defined_names_stay_live_or_become_values(source):
    def define_names(workbook, _sheet):
        workbook.define_name("actual", "=Data!$A$1:$A$5")
        workbook.define_name("score", "=REG_MAE(actual,Data!$B$1:$B$5)")
        workbook.define_name("flips", '=REG_FLIP(actual,Data!$B$1:$B$5,Data!$C$1:$C$5,,"MAE")')
        workbook.define_name("twice", "=2*flips")
        workbook.define_name("model_mae", "=_xlfn.LAMBDA(_xlpm.p,REG_MAE(actual,_xlpm.p))")

    copy = ExportedCopy(
        write_workbook(source, {"E1": "=score*2", "E2": "=twice", "E3": "=model_mae(C1:C5)"}, prepare=define_names)
    )
    names = {name: definition.value for name, definition in copy.book.defined_names.items()}
    assert "actual-Data!$B$1:$B$5" in names["score"] and (names["flips"], names["model_mae"]) == ("1", "#N/A")
    assert [(copy.get_formula(f"E{row}"), copy.get_value(f"E{row}")) for row in (1, 2, 3)] == [
        ("=score*2", 7),
        (None, 2),
        (None, NEW_MAE),
    ]
    assert copy.reasons.keys() == {"flips", "model_mae", "Data!E2", "Data!E3"}
    assert "=LAMBDA(p,REG_MAE(actual,p))" in [frozen.formula for frozen in copy.result.frozen]


def test_call_in_a_conditional_format_is_an_error(source):
    def add_rule(workbook, sheet):
        rule = {"type": "formula", "criteria": "=REG_MAE($A$2:$A$5,$B$2:$B$5)>1", "format": workbook.add_format()}
        sheet.conditional_format("A1", rule)

    with pytest.raises(InputError, match=r"conditional format.* in Data"):
        ExportedCopy(write_workbook(source, {}, prepare=add_rule))


@pytest.mark.parametrize(("case_count", "is_live"), [(5, True), (6, False)])
def test_pairwise_formula_is_live_up_to_the_row_limit(source, monkeypatch, case_count, is_live):
    monkeypatch.setattr("regxl.export.cases.MAX_PAIRWISE_ROWS", 5)
    copy = ExportedCopy(write_workbook(source, {"E1": "=REG_MEDAE(A:A,B:B,C:C)"}, [[2, 1, 3]] * case_count))
    assert copy.reasons == ({} if is_live else {"Data!E1": FreezeReason.PAIRWISE_SIZE})


@pytest.mark.parametrize(("limit", "is_live"), [(1, True), (0, False)])
def test_formula_is_live_up_to_the_summary_row_limit(source, monkeypatch, limit, is_live):
    monkeypatch.setattr("regxl.export.cases.MAX_EXCLUDED_ROWS", limit)
    rows = [*ROWS, ["=SUM(A2:A5)", "=SUM(B2:B5)"]]
    copy = ExportedCopy(write_workbook(source, {"E1": "=REG_MAE(A1:A6,B1:B6)"}, rows))
    assert copy.get_value("E1") == OLD_MAE
    assert copy.reasons == ({} if is_live else {"Data!E1": FreezeReason.SUMMARY_ROWS})


@pytest.mark.parametrize(("limit", "reason"), [(20, FreezeReason.TABLE_TEXT), (19, FreezeReason.TABLE_SIZE)])
def test_group_table_is_live_up_to_the_read_limit(source, monkeypatch, limit, reason):
    """Two groups and two models read five rows each."""
    monkeypatch.setattr("regxl.export.score_table.MAX_TABLE_READS", limit)
    rows = [[*row, region] for row, region in zip(ROWS, ["Region", "N", "S", "N", "S"], strict=True)]
    copy = ExportedCopy(write_workbook(source, {"F1#": "=REG_BYGROUP(A1:A5,B1:C5,D1:D5)"}, rows))
    assert list(copy.reasons.values()) == [reason]


def test_volatile_formula_keeps_its_stored_result(source):
    def write_volatile_formula(_workbook, sheet):
        sheet.write_formula("B2", "=RAND()", None, 15)

    copy = ExportedCopy(write_workbook(source, {"E1": "=REG_MAE(A1:A5,B1:B5)"}, prepare=write_volatile_formula))
    assert (copy.get_value("B2"), copy.get_value("E1")) == (15, (5 + 4 + 2 + 7) / 4)


def test_list_sheet_gets_an_unused_name(source):
    def add_sheet(workbook, _sheet):
        workbook.add_worksheet("frozen CELLS")

    copy = ExportedCopy(write_workbook(source, {"E1": "=REG_FLIP(A:A,B:B,C:C)"}, prepare=add_sheet))
    assert copy.result.list_sheet == copy.book.sheetnames[-1] == "Frozen cells 2"


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("_xlfn.STDEV.S(A2:A5)", "STDEV.S(A2:A5)"),
        ("SUM(_xlfn._xlws.SORT(A2:A5))", "SUM(SORT(A2:A5))"),
        ("_xlfn.LET(_xlpm.x,2,_xlpm.x)", "LET(x,2,x)"),
        ("SUM(_xlfn.ANCHORARRAY(K1))", "SUM(K1#)"),
        ("_xlfn.SINGLE(INDEX(A2:A5,1))", "@INDEX(A2:A5,1)"),
        ('LEN("_xlfn.SINGLE(")', 'LEN("_xlfn.SINGLE(")'),
    ],
)
def test_frozen_formula_is_listed_as_typed(source, stored, typed):
    write_workbook(source, {"E1": "=REG_FLIP(A:A,B:B,C:C)+OPERAND", "K1#": "=A2:A5*2"})
    copy = ExportedCopy(edit_parts(source, [(SHEET_PART, "OPERAND", stored)]))
    assert copy.get_value("B4", "Frozen cells") == f"=REG_FLIP(A:A,B:B,C:C)+{typed}"
