"""The .xlsx and .ods readers report enough formulas for `get_column_formulas`."""

import re

import pytest
import xlsxwriter

from regxl.cells.formula_evidence import RelativeReference, get_column_formulas
from tests.readers.file_writers import convert_with_libreoffice, read_zip, write_zip
from tests.readers.reading import read_visible_sheets

HEADINGS = dict(enumerate(["Month", "Actual", "Moving", "Trend", "Error", "Array"], 1))
MONTH, ACTUAL, MOVING, TREND, ERROR, ARRAY = HEADINGS


def write_workbook(path, header_row, row_count):
    """Write a Table under `header_row - 1` rows of other numbers, with a parameter cell below it."""
    first, last = header_row + 1, header_row + row_count
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("My data")
        for row in range(1, header_row - 1):
            sheet.write_row(f"A{row}", [row] * 6)
        columns = [{"header": heading} for heading in HEADINGS.values()][:ERROR]
        columns[-1]["formula"] = "=ABS({0}[Actual]]-{0}[Trend]])/{0}[Actual]]".format("Sales[[#This Row],")
        sheet.add_table(f"A{header_row}:E{last}", {"name": "Sales", "columns": columns})
        sheet.write_array_formula(f"F{first}:F{last}", f"{{=B{first}:B{last}-D{first}:D{last}}}", None, 1)
        for row in range(first, last + 1):
            sheet.write_row(f"A{row}", [row, 10 + row % 7])
            sheet.write_formula(f"D{row}", f"=$H${last + 3}*'My data'!A{row}+Other!B{row}", None, 1)
            if row >= first + 2:
                sheet.write_formula(f"C{row}", f"=AVERAGE(B{row - 2}:B{row})", None, 1)
        sheet.write_formula(f"H{last + 3}", f"=SLOPE(B{first}:B{last},A{first}:A{last})", None, 1)
        workbook.add_worksheet("Other")
    return path


def check_evidence(path, header_row, row_count):
    (sheet,) = read_visible_sheets(path, "My data")
    first, last = header_row + 1, header_row + row_count
    formulas = get_column_formulas(sheet.metadata, first, last, HEADINGS)
    assert list(formulas) == [MOVING, TREND, ERROR, ARRAY]
    assert (formulas[MOVING].cell, formulas[MOVING].rows) == (f"C{first + 2}", range(first + 2, last + 1))
    assert formulas[MOVING].references == (RelativeReference(ACTUAL, 0, -2),)
    assert formulas[TREND].references == (RelativeReference(MONTH, 0, 0),)
    assert formulas[TREND].fitted_columns == {MONTH, ACTUAL}
    assert (formulas[ERROR].difference, formulas[ERROR].divisor) == ((ACTUAL, TREND), ACTUAL)
    assert formulas[ARRAY].difference == (ACTUAL, TREND)
    return sheet.metadata


@pytest.mark.parametrize("header_row", [1, 300])
def test_xlsx_formulas_are_reported_at_any_table_position(tmp_path, header_row):
    check_evidence(write_workbook(tmp_path / "a.xlsx", header_row, 24), header_row, 24)


def test_long_shared_formula_is_sampled_at_both_ends(tmp_path, monkeypatch):
    monkeypatch.setattr("regxl.readers.package._BLOCK_BYTES", 1 << 14)
    row_count = 800
    path = write_workbook(tmp_path / "a.xlsx", 1, row_count)
    parts = read_zip(path)
    first_formula = f'<f t="shared" ref="C4:C{row_count + 1}" si="0">AVERAGE(B2:B4)'
    xml = parts["xl/worksheets/sheet1.xml"].decode().replace("<f>AVERAGE(B2:B4)", first_formula)
    write_zip(path, parts | {"xl/worksheets/sheet1.xml": re.sub("<f>AVERAGE.*?</f>", '<f t="shared" si="0"/>', xml)})
    assert len(check_evidence(path, 1, row_count).formulas) < row_count  # Each row has four formulas.


@pytest.mark.host
@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_formulas_saved_by_libreoffice_are_reported(tmp_path, suffix):
    check_evidence(convert_with_libreoffice(write_workbook(tmp_path / "a.xlsx", 300, 200), suffix), 300, 200)
