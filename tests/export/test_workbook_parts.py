"""The export reads a workbook's settings, and keeps the links and macro sheets that are not regxl's."""

from xml.dom import minidom

import pytest

from regxl.errors import InputError
from regxl.export.archive import WORKBOOK, Archive, Relationship, find_elements
from regxl.export.macros import convert_file_type
from regxl.export.references import remove_addin_links
from regxl.export.workbook import _read_table
from regxl.export.workflow import _open_workbook, _remove_table_formulas
from tests.export.test_package import add_external_links
from tests.export.workbooks import ExportedCopy, edit_parts, write_workbook


@pytest.fixture
def source(tmp_path):
    return write_workbook(tmp_path / "source.xlsx", {})


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [('calcMode="manual"', True), ('fullCalcOnLoad="true"', True), ('calcMode="auto"', False)],
)
def test_manual_calculation_marks_results_as_stale(source, attribute, expected):
    edit_parts(source, [(WORKBOOK, 'fullCalcOnLoad="1"', attribute)])
    assert _open_workbook(source).needs_calculation is expected


@pytest.mark.parametrize(("name", "is_kept"), [("REG_MAE", False), ("rate", True)])
def test_unused_link_is_removed_only_if_it_lists_a_regxl_function(source, name, is_kept):
    part = "xl/externalLinks/externalLink1.xml"
    add_external_links(source, ["scores.xlam"])
    archive = Archive(edit_parts(source, [(part, "(?=</externalLink>)", f'<definedName name="{name}"/>')]))
    remove_addin_links(archive)
    assert (part in archive) is is_kept


def test_macro_sheet_requires_an_xlsm(source):
    archive = Archive(source)
    relationship = Relationship("rId99", "relationships/xlMacrosheet", "xl/macrosheets/sheet1.xml")
    archive.add_part(WORKBOOK, relationship, "application/vnd.ms-excel.macrosheet+xml", b"")
    with pytest.raises(InputError, match="macro sheets"):
        convert_file_type(archive, ".xlsx")
    assert convert_file_type(archive, ".xlsm") is False


def test_name_is_translated_when_no_cell_calls_regxl(tmp_path):
    def define_name(workbook, _sheet):
        workbook.define_name("score", "=REG_MAE(Data!$A$1:$A$5,Data!$B$1:$B$5)")

    copy = ExportedCopy(write_workbook(tmp_path / "source.xlsx", {"B5": "=20*2"}, prepare=define_name))
    assert (copy.result.live_count, copy.get_value("B5")) == (1, 40)


@pytest.mark.parametrize(("attributes", "expected"), [("", (1, 0)), ('headerRowCount="0" totalsRowCount="1"', (0, 1))])
def test_table_has_its_header_and_totals_row_counts(attributes, expected):
    xml = f'<table displayName="Sales" ref="B2:B9" {attributes}><tableColumn name="Net_x000a_sales"/></table>'
    table = _read_table(minidom.parseString(xml), "Data")
    assert (table.headers, table.totals) == expected
    assert table.columns == ("Net\nsales",)


@pytest.mark.parametrize(
    ("element", "formula", "expected"),
    [
        ("totalsRowFormula", "REG_MAE(A:A)", (0, "")),
        ("totalsRowFormula", "SUM(A:A)", (1, "custom")),
        ("calculatedColumnFormula", "REG_MAE(A:A)", (0, "custom")),
    ],
)
def test_totals_function_is_removed_only_with_its_regxl_formula(element, formula, expected):
    xml = f'<tableColumn totalsRowFunction="custom"><{element}>{formula}</{element}></tableColumn>'
    document = minidom.parseString(xml)
    _remove_table_formulas(document)
    totals_function = document.documentElement.getAttribute("totalsRowFunction")
    assert (len(find_elements(document, element)), totals_function) == expected
