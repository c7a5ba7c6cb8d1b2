"""Workbooks in every format: sheet selection, uncalculated formulas, encryption and corruption."""

import datetime
import io
import random
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile

from regxl.analysis.findings import Findings
from regxl.dataset.build import build_dataset
from regxl.dataset.sources import FileSource
from regxl.errors import ErrorValue, InputError
from regxl.inference.infer import infer_schema
from regxl.options import AnalysisOptions, LoadOptions, Role
from regxl.render.sheet.context import SheetContext
from regxl.render.sheet.output import write_report
from tests.readers.file_writers import (
    WORKBOOK_WRITERS,
    WRITERS,
    build_cells,
    read_zip,
    write_file,
    write_xlsx,
    write_zip,
)
from tests.readers.reading import (
    get_case_cells,
    get_error_message,
    list_proposals,
    read_numbers,
    read_table,
    read_visible_sheets,
)

ROWS = [["Actual", "A"], [12.5, 14], [15, 15.25], [20, 18]]
EXPECTED = {"Actual": [12.5, 15, 20], "A": [14, 15.25, 18]}
DATA = build_cells(ROWS)
NOTES = build_cells([["Read me"], ["Item", "Cost"], ["Licence", 3], ["Travel", 4]])
FORMULAS = [[*ROWS[0], "Smith"], *([*row, f"=B{number}+1"] for number, row in enumerate(ROWS[1:], 2))]


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, suffix):
    rows = [
        ["Holdout"],
        [],
        ["Part", " ACTUAL ", None, 2023],
        ["p", 0.00014, None, 2],
        [],
        ["q", 7, None, ErrorValue.NA],
    ]
    rows += [["r", "3", None, 4], ["Total", 10, None, 6], [], ["Source: ledger"]]
    path = write_file(tmp_path / f"data{suffix}", {"Data": build_cells(rows, top=2, left=1)})
    original_bytes = path.read_bytes()
    table, _ = read_table(path)
    assert (table.area.top, table.area.left, table.area.height) == (5, 2, 6)
    assert read_numbers(path) == {"ACTUAL": [0.00014, 3], "2023": [2, 4]}
    assert str(get_case_cells(table, 3)[2]) == "#N/A"
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (original_bytes, [path])


@pytest.mark.parametrize("suffix", WORKBOOK_WRITERS)
def test_error_cell_is_not_read_as_blank(tmp_path, suffix):
    path = write_file(tmp_path / f"data{suffix}", {"Data": DATA | {(2, 1): ErrorValue.DIV0}})
    assert "B3 holds the error #DIV/0!" in get_error_message(path)


@pytest.mark.parametrize("suffix", WORKBOOK_WRITERS)
@pytest.mark.parametrize("name", ["data.csv", "DATA.XLSX", "data.xls"])
def test_workbook_with_wrong_suffix_is_read(tmp_path, suffix, name):
    assert read_numbers(write_file(tmp_path / f"saved{suffix}", {"Data": DATA}).rename(tmp_path / name)) == EXPECTED


def test_date_column_is_read_as_serials_and_not_scored(tmp_path):
    data_rows = [
        [datetime.date(2024, 1, 1) + datetime.timedelta(index * index % 97), index % 7, index % 5]
        for index in range(1100)
    ]
    rows = [[None, datetime.date(2025, 1, 1)], [], ["When", "Actual", "A"], *data_rows]
    table, schema = read_table(write_file(tmp_path / "data.xlsx", {"Data": build_cells(rows)}))
    assert schema.get_columns(Role.OBSERVED, Role.MODEL) == [1, 2]
    assert get_case_cells(table, 0)[:2] == [45292, 45293]


def test_sheet_with_scorable_table_is_selected(tmp_path):
    path = write_file(tmp_path / "data.xlsx", {"Notes": NOTES, "Empty": {}, "Holdout": DATA})
    messages = []
    assert infer_schema([FileSource(path, messages.append)], LoadOptions()).table.area.sheet == "Holdout"
    assert "Reading the sheet Holdout" in messages
    assert "The worksheets are: Notes, Empty, Holdout" in get_error_message(path, "Test")


def list_proposed_sheets(path):
    return [keywords["sheet"] for keywords in list_proposals(path)]


def test_several_scorable_sheets_require_confirmation(tmp_path):
    ambiguous_cells = build_cells([[*row, cell] for row, cell in zip(ROWS, ["A", 1, 5, 2], strict=True)])
    for other_cells in (DATA, ambiguous_cells):
        path = write_file(tmp_path / "data.xlsx", {"Train": other_cells, "It's new": DATA})
        assert list_proposed_sheets(path)[:2] == [("Train",), ("It's new",)]
        assert read_numbers(path, "it's NEW") == read_numbers(path, "'It''s new'!A1:B4") == EXPECTED


def test_small_summary_sheet_is_not_selected_automatically(tmp_path):
    data = build_cells([["Ours", "Theirs"], *([index % 7, index % 5] for index in range(40))])
    path = write_file(tmp_path / "data.xlsx", {"Data": data, "Summary": DATA})
    assert set(list_proposed_sheets(path)) == {("Summary",), ("Data",)}
    assert read_table(path, observed="Ours", model=["Theirs"])[0].area.sheet == "Data"


def test_comparison_sheet_is_not_selected_as_data(tmp_path):
    data_path = write_file(
        tmp_path / "data.xlsx", {"Data": build_cells([[*row, row[1]] for row in ROWS]) | {(0, 2): "B"}}
    )
    findings = Findings(build_dataset(*read_table(data_path)), AnalysisOptions(), adds_suggested_metrics=True)
    write_report(tmp_path / "report.xlsx", {"Comparison": (findings, SheetContext())})
    report = openpyxl.load_workbook(tmp_path / "report.xlsx", data_only=True).active.values
    path = write_file(tmp_path / "both.xlsx", {"Data": DATA, "Comparison": build_cells(report)})
    assert read_table(path, model=["B"], errors=True)[0].area.sheet == "Data"


def test_hidden_sheet_is_only_a_fallback(tmp_path):
    path = tmp_path / "data.xlsx"
    for visible_cells, expected in ((DATA, "Shown"), (NOTES, "Old")):
        write_xlsx(path, {"Shown": visible_cells, "Old": DATA}, hidden_sheets=["Old"])
        assert read_table(path)[0].area.sheet == expected


def test_range_selects_one_of_several_tables(tmp_path):
    path = write_file(
        tmp_path / "data.xlsx", {"Data": build_cells([["Actual", "A"], [1, 2], [5, 4]]) | build_cells(ROWS, left=3)}
    )
    assert list_proposed_sheets(path)[:2] == [("Data!D1:E4",), ("Data!A1:B3",)]
    assert read_numbers(path, "Data!D1:E4") == read_numbers(path, "d:e") == EXPECTED


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_uncalculated_formula_error_names_the_cell(tmp_path, suffix):
    """XlsxWriter stores the placeholder 0."""
    path = write_file(tmp_path / f"data{suffix}", {"Notes": NOTES, "Data": build_cells(FORMULAS)})
    assert "Data!C2 and 2 more was never calculated" in get_error_message(path)
    assert read_numbers(path, model=["A"]) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "cell"),
    [(FORMULAS, "C2"), ([*ROWS, [16, "=B4"]], "B5"), ([ROWS[0], ["=1", "=2"], ["=3", "=4"]], "A2")],
)
def test_uncalculated_openpyxl_formulas_are_rejected(tmp_path, rows, cell):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(tmp_path / "data.xlsx")
    assert f"Sheet!{cell} " in get_error_message(tmp_path / "data.xlsx")


def test_uncalculated_total_is_ignored(tmp_path):
    rows = [["Part", *ROWS[0]], *(["p", *row] for row in ROWS[1:]), ["Total", "=SUM(B2:B4)", "=SUM(C2:C4)"]]
    assert read_numbers(write_file(tmp_path / "data.xlsx", {"Data": build_cells(rows)})) == EXPECTED


@pytest.mark.parametrize(("results", "recalculate"), [([0, 0, 0], False), ([0, 16, 19], True)])
def test_calculated_zeros_are_accepted(tmp_path, results, recalculate):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as workbook:
        workbook.calc_on_load = recalculate
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ROWS[0])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, ROWS[row][0])
            sheet.write_formula(row, 1, "=D1", None, result)
    assert read_numbers(tmp_path / "data.xlsx")["A"] == results


def test_empty_text_result_is_blank(tmp_path):
    path = write_file(tmp_path / "data.xlsx", {"Data": build_cells([*ROWS, [16, 777]])})
    parts = read_zip(path)
    name = "xl/worksheets/sheet1.xml"
    write_zip(path, parts | {name: parts[name].replace(b"><v>777</v>", b' t="str"><f>""</f><v></v>')})
    assert get_case_cells(read_table(path)[0], 1) == [14, 15.25, 18, None]


def test_encrypted_workbooks_are_rejected(tmp_path):
    unencrypted_path = write_file(
        tmp_path / "plain.xlsx", {"Data": build_cells([[index, index] for index in range(500)])}
    )
    with (tmp_path / "secret.xlsx").open("wb") as file:
        OOXMLFile(io.BytesIO(unencrypted_path.read_bytes())).encrypt("secret", file)
    ods_path = write_file(tmp_path / "secret.ods", {"Data": DATA})
    write_zip(
        ods_path,
        read_zip(ods_path) | {"META-INF/manifest.xml": "<manifest:encryption-data/>", "content.xml": b"\x93\x01"},
    )
    for path in (tmp_path / "secret.xlsx", ods_path):
        assert "encrypted with a password" in get_error_message(path)


def test_open_failure_error_names_the_cause(tmp_path, monkeypatch):
    assert "no such file" in get_error_message(tmp_path / "absent.xlsx")
    assert "a directory" in get_error_message(tmp_path)
    assert "lock file" in get_error_message(write_file(tmp_path / "~$data.xlsx", {"Data": DATA}))
    write_zip(tmp_path / "letter.xlsx", {"word/document.xml": "<document/>"})
    assert "not a workbook" in get_error_message(tmp_path / "letter.xlsx")

    def raise_permission_error(*arguments):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "open", raise_permission_error)
    assert "locked by another program" in get_error_message(tmp_path / "letter.xlsx")


@pytest.mark.parametrize("suffix", WORKBOOK_WRITERS)
def test_truncated_file_is_reported_as_damaged(tmp_path, suffix):
    path = write_file(tmp_path / f"data{suffix}", {"Data": DATA})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "damaged" in get_error_message(path)


@pytest.mark.parametrize("suffix", [".xlsx", ".xlsb", ".ods"])
def test_corrupt_byte_never_changes_a_number(tmp_path, suffix):
    path = write_file(tmp_path / f"data{suffix}", {"Data": DATA})
    original = path.read_bytes()
    rng = random.Random(0)
    error_count = 0
    for _ in range(50):
        corrupted = bytearray(original)
        corrupted[rng.randrange(len(original))] ^= 1 << rng.randrange(8)
        path.write_bytes(corrupted)
        try:
            (sheet,) = read_visible_sheets(path)
        except InputError:
            error_count += 1
        else:
            assert [column.numbers[1:].tolist() for column in sheet.columns] == list(EXPECTED.values())
    assert error_count > 5


def test_sensitivity_label_is_not_reported_as_a_password(tmp_path):
    stream_names = "EncryptedPackage\0DRMEncryptedDataSpace".encode("utf-16-le")
    (tmp_path / "labelled.xlsx").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0") + stream_names)
    message = get_error_message(tmp_path / "labelled.xlsx")
    assert "sensitivity label" in message and "password" not in message
