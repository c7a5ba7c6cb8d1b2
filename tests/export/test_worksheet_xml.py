"""The export reads formulas from a worksheet's XML, and edits its cells in place."""

from pathlib import Path

import pytest

from regxl.cells.addresses import Reference
from regxl.errors import ErrorValue, InputError
from regxl.export.list_sheet import _format_sheet
from regxl.export.result import ExportResult, FreezeReason, FrozenFormula, describe_export
from regxl.export.worksheet import CellEdit, apply_edits, read_formulas


def format_sheet(rows, dimension="B2:C4"):
    return f'<worksheet><dimension ref="{dimension}"/><sheetData>{rows}</sheetData></worksheet>'


def format_row(row, value):
    return f'<row r="{row}"><c r="B{row}"><v>{value}</v></c></row>'


def test_new_rows_are_inserted_in_order():
    source = format_sheet(format_row(2, 20) + format_row(4, 40))
    edits = {(row, 2): CellEdit(float(row)) for row in (6, 3, 5)}
    rows = [(2, 20), (3, 3.0), (4, 40), (5, 5.0), (6, 6.0)]
    assert apply_edits(source, "Data", edits) == format_sheet("".join(format_row(*row) for row in rows), "B2:C6")


def test_row_without_a_number_follows_the_previous_row():
    source = format_sheet('<row r="2"/><row ht="30" spans="2:3"/><row/>')
    expected = format_sheet('<row r="2"/><row ht="30"><c r="E3"><v>1.0</v></c></row><row/>', "B2:E4")
    assert apply_edits(source, "Data", {(3, 5): CellEdit(1.0)}) == expected


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (CellEdit(True), ' t="b"><v>1</v>'),
        (CellEdit(False), ' t="b"><v>0</v>'),
        (CellEdit(ErrorValue.SPILL), ' t="e"><v>#VALUE!</v>'),
        (CellEdit(" a<"), ' t="str"><v xml:space="preserve"> a&lt;</v>'),
        (CellEdit(""), ">"),
        (CellEdit("", "A1"), ' t="str"><f>A1</f><v></v>'),
        (CellEdit(2.0, keeps_formula=True), "><f>1+1</f><v>2.0</v>"),
        (
            CellEdit(2.0, "A1:A2", Reference.parse("B2:B3"), is_dynamic=True),
            ' cm="1"><f t="array" ref="B2:B3">A1:A2</f><v>2.0</v>',
        ),
    ],
)
def test_edited_cell_keeps_its_style_and_gets_its_type(edit, expected):
    source = format_sheet('<row r="2"><c r="B2" s="7" cm="1" t="n"><f>1+1</f><v>9</v></c></row>')
    assert apply_edits(source, "Data", {(2, 2): edit}) == format_sheet(
        f'<row r="2"><c r="B2" s="7"{expected}</c></row>'
    )


@pytest.mark.parametrize("original", ["", '<c r="B2"/>', '<c r="B2"><v>9</v></c>'])
def test_later_cell_of_an_array_gets_only_its_value(original):
    source = format_sheet(f'<row r="2">{original}</row>')
    edits = {(2, 2): CellEdit(2.0, keeps_formula=True)}
    assert apply_edits(source, "Data", edits) == format_sheet(format_row(2, 2.0))


def test_shared_formula_has_its_offset_from_the_first_cell():
    xml = (
        '<c r="B3"><f t="shared" si="0">A1</f></c><c r="C8"><f t="shared" si="0"/></c>'
        '<c r="D8"><f t="dataTable" ref="D8:D9"/></c>'
    )
    formulas = [(formula.text, formula.offset) for formula in read_formulas(xml, "Data")]
    assert formulas == [("A1", (0, 0)), ("A1", (5, 1))]


def test_formula_cell_without_an_address_is_an_error():
    with pytest.raises(InputError, match="Data has cells without addresses"):
        read_formulas("<c><f>A1</f></c>", "Data")


def test_list_sheet_columns_fit_their_text_up_to_the_maximum_width():
    xml = _format_sheet("namespace", [FrozenFormula("Data!A1", "=" + "1" * 300, FreezeReason.NO_PLAIN_FORM)])
    assert f'<col min="1" max="1" width="{len("Cells or name") + 4}"' in xml
    assert '<col min="2" max="2" width="255"' in xml


@pytest.mark.parametrize(
    ("max_listed", "listed_count", "remainder"), [(None, 3, []), (3, 3, []), (1, 1, ["  and 2 more"]), (0, 0, [])]
)
def test_summary_counts_the_frozen_formulas_that_it_omits(max_listed, listed_count, remainder):
    entry = FrozenFormula("Data!A1", "=REG_FLIP()", FreezeReason.NO_PLAIN_FORM)
    result = ExportResult(Path("copy.xlsx"), 0, (entry,) * 3, "Frozen cells", macros_removed=False)
    _, heading, *lines = describe_export(result, max_listed)
    assert "lists 3 formulas" in heading
    assert lines == [f"  Data!A1  =REG_FLIP()  {entry.reason.value}"] * listed_count + remainder


def test_summary_reports_removed_macros_and_the_absence_of_formulas():
    _, *lines = describe_export(ExportResult(Path("copy.xlsx"), 0, (), "", macros_removed=True))
    assert lines == ["The workbook has no REG_ formula.", "Its macros were removed, since an .xlsx file holds none."]
