"""Sheet metadata identifies totals, hidden rows and dates in tables too small for arithmetic to identify them."""

import datetime

import pytest
import xlsxwriter
from pytest import approx

import regxl
from regxl.cells.addresses import Reference
from regxl.cells.formula_text import is_aggregate_formula, shift_formula
from regxl.errors import InputError
from regxl.formulas.evaluation import evaluate
from tests.readers.file_writers import ODS_NAMESPACES, build_cells, read_zip, write_xls, write_zip
from tests.readers.reading import read_model_columns, read_visible_sheets

ROWS = [["Shop", "Actual", "Forecast"], ["p", 1, 2], ["q", 0, 1], ["r", 2, 2], ["s", 1, 3]]
EXPECTED_MAE = 1


def write_workbook(path, rows=ROWS, prepare=lambda sheet: None):
    """Write `rows` after calling `prepare` on the sheet, and return `path`. A tuple is a formula and its result."""
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet("Data")
        prepare(sheet)
        for (row, column), cell in build_cells(rows).items():
            if isinstance(cell, tuple):
                formula, result = cell
                sheet.write_formula(row, column, formula, None, result)
            else:
                sheet.write(row, column, cell)
    return path


def compute_mae(path, **options):
    return regxl.compare_table(path, **options).scores.loc["MAE"].iloc[0]


def write_with_hidden_rows(path, row_indexes):
    def hide_rows(sheet):
        for index in row_indexes:
            sheet.set_row(index, options={"hidden": True})

    return write_workbook(path, prepare=hide_rows)


@pytest.mark.parametrize(
    "formula",
    [
        *("=SUM(B2:B9)", "=SUBTOTAL(109,B$2:B$9)", "=ROUND(AVERAGE(B2:B9),0)", "=B4+B8", "=(B4+B8)/2", "=SUM(B4;B8)"),
        *("=SUMPRODUCT(B2:B9,D2:D9)/D10", "=SUMIF(A2:A9,A10,B2:B9)", "=COUNT(B2:B9)", "{=SUM(B11:B20)}"),
    ],
)
def test_column_aggregates_are_recognized(formula):
    assert is_aggregate_formula(formula, 10, 2, is_horizontal=False)
    assert not is_aggregate_formula(formula, 10, 3, is_horizontal=False)


@pytest.mark.parametrize(
    "formula",
    [
        *("=SUM(Other!B2:B9)", "=SUM($Other.B2:B9)", "=SUM('a b'!B2:B9)", "=B9+A10", "=B9*1.1", "=2*B9-B8"),
        *("=MAX(B9,0)", "=AVERAGE(B7:B9)*C10", '="SUM(B2:B9)"', "=FORECAST(10,B2:B9,A2:A9)", "=SUM(C10:F10)"),
    ],
)
def test_other_formulas_are_not_aggregates(formula):
    assert not is_aggregate_formula(formula, 10, 2, is_horizontal=False)


def test_shift_formula_moves_only_relative_references():
    assert shift_formula("=LOG10(B2)+SUM($B2:B$9)", 1, 25) == "=LOG10(AA3)+SUM($B3:AA$9)"


@pytest.mark.parametrize(
    "total_cells",
    [[("=SUM(B2:B5)", 4), ("=SUM(C2:C5)", 8)], [("=SUBTOTAL(109,B2:B5)", 2), ("=SUBTOTAL(109,C2:C5)", 5)]],
)
def test_row_of_aggregate_formulas_is_excluded(tmp_path, total_cells):
    assert compute_mae(write_workbook(tmp_path / "a.xlsx", [*ROWS, ["t", *total_cells]])) == EXPECTED_MAE
    assert compute_mae(write_workbook(tmp_path / "b.xlsx", [*ROWS, ["t", 2, 5]])) == approx(7 / 5)


def test_row_of_shared_aggregate_formulas_is_excluded(tmp_path):
    parts = read_zip(write_workbook(tmp_path / "a.xlsx", [*ROWS, ["t", ("=SUM(B2:B4)", 3), ("=X", 5)]]))
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b"<f>SUM", b'<f t="shared" ref="B6:C6" si="0">SUM')
    parts["xl/worksheets/sheet1.xml"] = sheet.replace(b"<f>X</f>", b'<f t="shared" si="0"/>')
    write_zip(tmp_path / "a.xlsx", parts)
    assert compute_mae(tmp_path / "a.xlsx") == EXPECTED_MAE


def test_imputed_and_moving_average_rows_are_cases(tmp_path):
    assert compute_mae(write_workbook(tmp_path / "a.xlsx", [*ROWS, ["t", ("=AVERAGE(B2:B5)", 1), 7]])) == 2
    moving_averages = [
        [f"t{row}", (f"=AVERAGE(B{row}:B{row + 3})", 3), (f"=AVERAGE(C{row}:C{row + 3})", 7)] for row in (2, 3)
    ]
    assert compute_mae(write_workbook(tmp_path / "b.xlsx", [*ROWS, *moving_averages])) == 2


def test_table_totals_row_is_excluded(tmp_path):
    def add_table(sheet):
        sheet.add_table("A1:C6", {"total_row": True, "columns": [{"header": name} for name in ROWS[0]]})

    assert compute_mae(write_workbook(tmp_path / "a.xlsx", [*ROWS, ["t", 2, 7]], add_table)) == EXPECTED_MAE


def test_pivot_subtotals_are_excluded_regardless_of_value(tmp_path):
    rows = [ROWS[0], ["North", 1, 2], *ROWS[1:3], ["South", 2, 9], *ROWS[3:], ["All", 2, 9]]
    parts = read_zip(write_workbook(tmp_path / "a.xlsx", rows))
    group = '<i><x/></i><i r="1"><x/></i><i r="1"><x v="1"/></i>'
    parts["xl/pivotTables/pivotTable1.xml"] = (
        '<pivotTableDefinition xmlns="m"><location ref="A1:C8" firstHeaderRow="0" firstDataRow="1" firstDataCol="1"/>'
        f'<rowItems>{group * 2}<i t="grand"><x/></i></rowItems><colItems><i><x/></i><i i="1"><x v="1"/></i></colItems>'
        "</pivotTableDefinition>"
    )
    parts["xl/worksheets/_rels/sheet1.xml.rels"] = (
        '<Relationships><Relationship Type="r/pivotTable" Target="../pivotTables/pivotTable1.xml"/></Relationships>'
    )
    write_zip(tmp_path / "a.xlsx", parts)
    assert compute_mae(tmp_path / "a.xlsx") == EXPECTED_MAE


def test_error_formula_column_is_not_a_model(tmp_path):
    pairs = [(50, 21), (60, 33), (44, 20), (71, 36), (58, 25), (66, 35), (49, 27), (62, 30)]
    rows = [
        [observed, predicted, (f"=A{row}-B{row}", observed - predicted)]
        for row, (observed, predicted) in enumerate(pairs, 2)
    ]
    assert read_model_columns(write_workbook(tmp_path / "a.xlsx", [["Actual", "Kim", "Lee"], *rows])) == (1,)


def test_hidden_rows_are_reported_or_excluded(tmp_path):
    path = write_with_hidden_rows(tmp_path / "a.xlsx", [4, 9])
    assert read_visible_sheets(path)[0].metadata.hidden_runs == [(5, 5), (10, 10)]
    assert "includes 1 hidden or filtered row." in str(regxl.compare_table(path))
    assert (compute_mae(path), compute_mae(path, visible=True)) == (EXPECTED_MAE, approx(2 / 3))
    assert "hidden" not in str(regxl.compare_table(write_workbook(tmp_path / "b.xlsx")))


def test_adjacent_hidden_rows_form_one_run(tmp_path):
    (sheet,) = read_visible_sheets(write_with_hidden_rows(tmp_path / "a.xlsx", [1, 2, 4]))
    assert sheet.metadata.hidden_runs == [(2, 3), (5, 5)]


def test_xls_reports_that_hidden_rows_are_unknown(tmp_path):
    write_xls(tmp_path / "a.xls", {"Data": build_cells(ROWS)})
    assert "if there are any" in str(regxl.compare_table(tmp_path / "a.xls"))
    with pytest.raises(InputError, match="hidden"):
        compute_mae(tmp_path / "a.xls", visible=True)


def test_ods_reports_filtered_rows_and_subtotals(tmp_path):
    def format_row(cell_elements, attributes=""):
        return f"<table:table-row{attributes}>{''.join(cell_elements)}</table:table-row>"

    def format_cell(value, formula=""):
        value_type = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell {formula} office:value-type={value_type}><text:p>{value}</text:p></table:table-cell>"

    rows = [
        format_row(["<table:table-cell/>"], ' table:number-rows-repeated="2"'),
        *(format_row(map(format_cell, row)) for row in ROWS[:4]),
        format_row(map(format_cell, ROWS[4]), ' table:visibility="filter"'),
        format_row(
            [
                format_cell("t"),
                format_cell(3, 'table:formula="of:=SUBTOTAL(109;[.B4:.B7])"'),
                format_cell(5, 'table:formula="of:=SUBTOTAL(109;[.C4:.C7])"'),
            ]
        ),
    ]
    content = (
        f"<office:document-content {ODS_NAMESPACES}><office:body><office:spreadsheet>"
        f'<table:table table:name="A &amp; B">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    write_zip(tmp_path / "a.ods", parts | {"content.xml": content})
    metadata = read_visible_sheets(tmp_path / "a.ods")[0].metadata
    assert metadata.hidden_runs == [(7, 7)]
    assert metadata.formulas == {(8, 2): "=SUBTOTAL(109;B4:B7)", (8, 3): "=SUBTOTAL(109;C4:C7)"}
    assert (compute_mae(tmp_path / "a.ods"), compute_mae(tmp_path / "a.ods", visible=True)) == (
        EXPECTED_MAE,
        approx(2 / 3),
    )


def test_date_cells_are_headers_above_similar_numbers(tmp_path):
    days = [datetime.date(2024, 1, 5), datetime.date(2024, 1, 9)]
    path = write_workbook(tmp_path / "a.xlsx", [[*days, *days], [40_000, 50_000, 41_000, 53_000], [30_000] * 4])
    (sheet,) = read_visible_sheets(path)
    assert evaluate("REG_MAE", *(sheet.crop(Reference.parse(address)) for address in ("A1:B3", "C1:D3"))) == 1000


def test_visible_row_between_hidden_rows_is_scored(tmp_path):
    path = write_with_hidden_rows(tmp_path / "a.xlsx", [2, 4])
    assert compute_mae(path, visible=True) == (abs(1 - 2) + abs(2 - 2)) / 2
