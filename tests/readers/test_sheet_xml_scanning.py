"""Extents, hidden rows, totals and formulas in fragments of a workbook's parts."""

import io
import struct
import zipfile
from xml.etree import ElementTree

import pytest

from regxl.cells.metadata import SheetMetadata
from regxl.errors import InputError
from regxl.readers import ods
from regxl.readers.extent import Extent, measure_ods_extents, measure_xlsb_extent, measure_xlsx_extent
from regxl.readers.formula_sampling import sample_rows
from regxl.readers.ods_metadata import read_ods_metadata
from regxl.readers.stored_numbers import copy_ods_with_serials, find_ods_date_offset
from regxl.readers.uncalculated import find_missing_results
from regxl.readers.xlsx_formulas import XlsxFormulaReader
from regxl.readers.xlsx_metadata import read_hidden_rows, read_table_definition

ODS_VALUE = '<table:table-cell office:value-type="float"/>'
ODS_EMPTY_RUN = '<table:table-cell table:number-columns-repeated="500"/>'
ODS_EMPTY_ROWS = '<table:table-row table:number-rows-repeated="5000"><table:table-cell/></table:table-row>'


def build_ods_row(cells, attributes=""):
    return f"<table:table-row {attributes}>{cells}</table:table-row>"


def build_ods_sheet(*rows):
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    namespaces = f'xmlns:table="{prefix}:table:1.0" xmlns:office="{prefix}:office:1.0"'
    return f'<table:table table:name="Data" {namespaces}>{"".join(rows)}</table:table>'.encode()


@pytest.mark.parametrize(
    ("attribute", "date_offset", "expected"),
    [
        ('time-value="PT06H00M00S"', 0, 0.25),
        ('time-value="-P1DT2H3M4.5S"', 1462, -(86_400 + 7_200 + 180 + 4.5) / 86_400),
        ('date-value="1970-01-01T18:00:00"', 0, 25_569.75),
        ('date-value="1904-01-03"', 1462, 2),
    ],
)
def test_ods_temporal_value_is_converted_to_serial(attribute, date_offset, expected):
    with zipfile.ZipFile(copy_ods_with_serials([f"office:{attribute}".encode()], date_offset)) as archive:
        name, value, _ = archive.read("content.xml").decode().split('"')
    assert name == "office:value="
    assert float(value) == pytest.approx(expected, rel=1e-14)


def test_ods_null_date_sets_date_offset():
    assert find_ods_date_offset(b'<table:null-date table:date-value="1904-01-01"/>') == 1462


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param([build_ods_row(ODS_EMPTY_RUN + ODS_VALUE)], True, id="value after columns"),
        pytest.param([build_ods_row(ODS_EMPTY_RUN), build_ods_row(ODS_VALUE)], False, id="trailing columns"),
        pytest.param([ODS_EMPTY_ROWS, build_ods_row(ODS_VALUE)], True, id="value after rows"),
        pytest.param([build_ods_row(ODS_VALUE), ODS_EMPTY_ROWS], False, id="trailing rows"),
        pytest.param(["<table:table-row>", ODS_EMPTY_RUN], True, id="unterminated row"),
        pytest.param([ODS_EMPTY_RUN.replace("-cell", "-column"), build_ods_row(ODS_VALUE)], False, id="column style"),
    ],
)
def test_only_value_after_long_repeat_requires_ods_scan(rows, expected):
    assert ods.may_have_distant_value(build_ods_sheet(*rows)) == expected


def test_ods_extent_counts_repeated_values_only():
    repeated_value = '<table:table-cell office:value-type="float" table:number-columns-repeated="3"/>'
    sheet = build_ods_sheet(
        ODS_EMPTY_ROWS,
        build_ods_row(ODS_EMPTY_RUN + repeated_value, 'table:number-rows-repeated="2"'),
        build_ods_row('<table:table-cell table:formula="of:=1"/>'),
    )
    assert measure_ods_extents(io.BytesIO(sheet)) == {"Data": Extent(5001, 501, 5002, 503, 6)}


def test_ods_formula_is_uncalculated_without_value_or_text():
    cells = (
        '<table:table-cell table:formula="of:=1" office:value-type="float"/>'
        '<table:table-cell table:formula="of:=1"><p/></table:table-cell>'
        '<table:table-cell/><table:table-cell table:formula="of:=1"/>'
    )
    runs = ods.iterate_cell_runs(io.BytesIO(build_ods_sheet(build_ods_row(cells))))
    assert [run.column for run in runs if run.is_uncalculated] == [4]


def test_ods_metadata_follows_repeats_and_matrix_spans():
    spans = 'table:number-matrix-rows-spanned="2" table:number-matrix-columns-spanned="3"'
    sheet = build_ods_sheet(
        '<table:table-row table:visibility="collapse" table:number-rows-repeated="2"/>',
        build_ods_row(f'{ODS_EMPTY_RUN}<table:table-cell {spans} table:formula="of:=[.A1:.C2]"/>'),
        build_ods_row(ODS_VALUE, 'table:visibility="filter"'),
    )
    metadata = read_ods_metadata([sheet])["Data"]
    assert metadata.hidden_runs == [(1, 2), (4, 4)]
    assert metadata.formulas == {(row, column): "{=A1:C2}" for row in (3, 4) for column in (501, 502, 503)}


@pytest.mark.parametrize(
    ("dimension", "part_bytes", "is_scanned"),
    [
        pytest.param("A1:D9", 5_000_000, True, id="small part"),
        pytest.param("A1:D9", 5_000_001, False, id="small dimension"),
        pytest.param("A1:Z1000000", 5_000_001, True, id="sparse"),
        pytest.param("A1:Z1000000", 200_000_000, False, id="dense"),
        pytest.param("", 5_000_001, False, id="no dimension"),
    ],
)
def test_large_xlsx_part_is_scanned_only_if_it_may_be_sparse(dimension, part_bytes, is_scanned):
    head = f'<dimension ref="{dimension}"/><c r="D2"><v>1</v></c><c r="B3"><v>1</v></c>'.encode()
    extent = measure_xlsx_extent([head, b'<c r="C9"><v>1</v></c><c r="Z9"/>'], part_bytes)
    assert extent == (Extent(2, 2, 9, 4, 3) if is_scanned else Extent())


@pytest.mark.parametrize(("last_row", "expected"), [(20_002, Extent(5, 3, 5, 4, 2)), (20_001, Extent())])
def test_xlsb_values_are_measured_past_20_million_declared_cells(last_row, expected):
    dimension = b"\x94\x01\x10" + struct.pack("<4I", 2, last_row, 1, 1_000)
    row, blank, first_value_type, last_value_type, shared_string_item = 0, 1, 2, 11, 19
    records = [(row, 4), (blank, 1), (first_value_type, 2), (last_value_type, 3), (shared_string_item, 9)]
    part = dimension + b"".join(struct.pack("<BBI", record_type, 4, index) for record_type, index in records)
    assert measure_xlsb_extent(io.BytesIO(part), len(part)) == expected


def test_extent_is_rejected_only_if_large_and_sparse():
    Extent(3, 2, 20_002, 1_001, 2).check_limits("Data")
    Extent(3, 2, 20_003, 1_001, 1_000_051).check_limits("Data")
    with pytest.raises(InputError, match="ALM20003: 20,001,000 cells"):
        Extent(3, 2, 20_003, 1_001, 1_000_049).check_limits("Data")


@pytest.mark.parametrize(
    ("zero_count", "other_column", "recalculates_on_load", "expected"),
    [
        pytest.param(1, "", True, [(1, 2)], id="no calculated column"),
        pytest.param(2, "C", True, [], id="two zeros"),
        pytest.param(3, "C", True, [(1, 2), (2, 2), (3, 2)], id="three zeros"),
        pytest.param(3, "B", True, [], id="calculated in same column"),
        pytest.param(3, "", False, [], id="no recalculation"),
    ],
)
def test_zero_results_may_be_placeholders(zero_count, other_column, recalculates_on_load, expected):
    cells = [f'<c r="B{row + 1}"><f>A1</f><v>0</v></c>' for row in range(zero_count)]
    if other_column:
        cells.append(f'<c r="{other_column}9"><f>A1</f><v>7</v></c>')
    assert find_missing_results(["".join(cells).encode()], recalculates_on_load) == expected


def test_empty_text_is_calculated_result():
    block = (
        b'<c r="A1" t="str"><f>""</f><v></v></c><c r="A2" t="inlineStr"><f>""</f><is><t/></is></c>'
        b'<c r="A3" t="str"><f>""</f></c><c r="A4"><f>1</f><v></v></c>'
    )
    assert find_missing_results([block], False) == [(3, 1), (4, 1)]


def test_shared_formula_is_shifted_from_its_first_cell():
    reader = XlsxFormulaReader()
    reader.add_block(
        b'<c r="C2"><f t="shared" ref="C2:D3" si="0">A2*$A$1</f></c>'
        b'<c r="D3"><f t="shared" si="0"/></c><c r="E3"><f t="shared" si="7"/></c><c r="F3"><f/></c>'
    )
    assert reader.get_formulas() == {(2, 3): "=A2*$A$1", (3, 4): "=B3*$A$1"}


def test_shared_total_is_expanded_within_its_range():
    reader = XlsxFormulaReader()
    reader.add_block(b'<c r="B5"><f t="shared" ref="B5:C6" si="0">SUM(B1:B4)</f></c>')
    expected = {(5, 2): "=SUM(B1:B4)", (5, 3): "=SUM(C1:C4)", (6, 2): "=SUM(B2:B5)", (6, 3): "=SUM(C2:C5)"}
    assert reader.get_formulas() == expected


def test_32_rows_are_sampled_at_each_end_of_run():
    formula_counts = dict.fromkeys(range(1, 101), 1) | {101: 2, 200: 2}
    assert sample_rows(formula_counts) == [*range(1, 33), *range(69, 102), 200]


def test_consecutive_hidden_rows_form_one_run():
    metadata = SheetMetadata(hidden_runs=[])
    read_hidden_rows(metadata, b'<row r="2" hidden="true"/><row r="3" hidden="true"/><row r="5" hidden="true"/>')
    assert metadata.hidden_runs == [(2, 3), (5, 5)]


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        pytest.param("B3:E8", [(5, 3, 5, 5), (8, 3, 8, 5), (5, 5, 8, 5)], id="items match cells"),
        pytest.param("B3:F9", [], id="stale items"),
    ],
)
def test_pivot_totals_are_located_from_items(address, expected):
    definition = f"""<pivotTableDefinition xmlns="urn:test">
        <location ref="{address}" firstDataRow="2" firstDataCol="1"/>
        <rowItems><i><x/></i><i r="1"><x/></i><i r="1"><x/></i><i t="grand"><x/></i></rowItems>
        <colItems><i><x/></i><i><x/></i><i t="grand"><x/></i></colItems>
    </pivotTableDefinition>"""
    metadata = SheetMetadata()
    read_table_definition(metadata, ElementTree.fromstring(definition))
    assert metadata.totals == expected
