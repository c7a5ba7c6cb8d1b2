"""The exported package: unchanged parts, external links, macros, and the command's errors."""

import re
import shutil
from unittest import mock

import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from openxml_audit import OpenXmlValidator

from regxl.errors import InputError
from regxl.export import export_workbook
from tests.cli_runner import run_cli
from tests.export.workbooks import OLD_MAE, ExportedCopy, edit_parts, read_parts, write_workbook
from tests.render.sheet_reader import load_workbook_cells
from tests.support import ROOT, get_shared_path

MAIN_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
RIBBON_RELATIONSHIP = "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"
TEMPLATE = ROOT / "workbook_template.xlsm"
INDEX_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"}
REAL_WORKBOOKS = sorted(path.name for path in (ROOT.parent / "shared/workbooks").glob("*.xls[xm]")) or ["none.xlsx"]


def list_validation_errors(path):
    return {error.description for error in OpenXmlValidator().validate(path).errors}


@pytest.mark.parametrize("name", REAL_WORKBOOKS)
def test_real_workbook_keeps_its_other_parts(tmp_path, name):
    original = get_shared_path(f"workbooks/{name}")
    source = tmp_path / name
    shutil.copyfile(original, source)
    parts = read_parts(source)
    assert read_parts(export_workbook(source, tmp_path / f"plain{source.suffix}").destination) == parts

    sheet = min(name for name in parts if re.fullmatch(r"xl/worksheets/sheet\d*\.xml", name))
    calls = "REG_MAE({1,5,9},{2,7,6})", "REG_FLIP({1,5,9},{2,7,6},{1,5,8})"
    cells = "".join(rf'<\1c r="{column}999"><\1f>{call}</\1f></\1c>' for column, call in zip("AB", calls, strict=True))
    edit_parts(source, [(sheet, r"</(\w+:|)sheetData>", rf'<\1row r="999">{cells}</\1row>\g<0>')])
    result = export_workbook(source, tmp_path / f"copy{source.suffix}")
    copied_parts = read_parts(result.destination)
    assert (result.live_count, len(result.frozen)) == (1, 1)
    assert {name for name in parts if copied_parts.get(name) != parts[name]} <= {
        *INDEX_PARTS,
        sheet,
        "xl/calcChain.xml",
    }
    if errors := list_validation_errors(result.destination):
        assert errors <= list_validation_errors(original)


def add_external_links(path, targets):
    """Add external links and a calculation chain, as Excel saves them."""
    new_parts = {"xl/calcChain.xml": f'<calcChain xmlns="{MAIN_NAMESPACE}"><c r="E1" i="1"/></calcChain>'}
    kinds = {"calcChain.xml": "calcChain"}
    for number, target in enumerate(targets, 1):
        kinds[f"externalLinks/externalLink{number}.xml"] = "externalLink"
        new_parts[f"xl/externalLinks/externalLink{number}.xml"] = (
            f'<externalLink xmlns="{MAIN_NAMESPACE}">'
            f'<externalBook xmlns:r="{RELATIONSHIP_NAMESPACE}" r:id="rId1"/></externalLink>'
        )
        new_parts[f"xl/externalLinks/_rels/externalLink{number}.xml.rels"] = (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship '
            f'Id="rId1" Type="{RELATIONSHIP_NAMESPACE}/externalLinkPath" Target="{target}" TargetMode="External"/>'
            "</Relationships>"
        )
    relationships = "".join(
        f'<Relationship Id="x{index}" Type="{RELATIONSHIP_NAMESPACE}/{kind}" Target="{part}"/>'
        for index, (part, kind) in enumerate(kinds.items())
    )
    overrides = "".join(
        f'<Override PartName="/xl/{part}" ContentType="{CONTENT_TYPE.format(kind)}"/>' for part, kind in kinds.items()
    )
    references = "".join(f'<externalReference r:id="x{index + 1}"/>' for index in range(len(targets)))
    replacements = [
        ("xl/_rels/workbook.xml.rels", "(?=</Relationships>)", relationships),
        ("[Content_Types].xml", "(?=</Types>)", overrides),
        ("xl/workbook.xml", "(?<=</sheets>)", f"<externalReferences>{references}</externalReferences>"),
    ]
    return edit_parts(path, replacements, new_parts)


ADDIN_URL = "file:///C:/Users/Ann%20Lee/AppData/Roaming/Microsoft/Excel/XLSTART/regxl.xlam"


def test_addin_link_and_calculation_chain_are_removed(tmp_path):
    source = add_external_links(
        write_workbook(tmp_path / "source.xlsx", {"E1": "=[1]!REG_MAE(A1:A5,B1:B5)"}), [ADDIN_URL]
    )
    copy = ExportedCopy(source)
    assert copy.get_value("E1") == OLD_MAE
    assert not re.search("external|calcChain|regxl", repr(read_parts(copy.path)))
    assert not list_validation_errors(copy.path)


def test_other_links_are_renumbered(tmp_path):
    formulas = {"E1": "=[1]!REG_MAE(A1:A5,B1:B5)", "E2": "=[2]Plan!A1&'[2]Q1 plan'!A1&\"[2]Plan!\"&[2]!rate"}
    copy = ExportedCopy(
        add_external_links(write_workbook(tmp_path / "source.xlsx", formulas), [ADDIN_URL, "budget.xlsx"])
    )
    assert copy.get_formula("E2") == "=[1]Plan!A1&'[1]Q1 plan'!A1&\"[2]Plan!\"&[1]!rate"
    assert [link.file_link.Target for link in copy.book._external_links] == ["budget.xlsx"]
    assert not list_validation_errors(copy.path)


def test_template_cannot_be_exported_with_its_macros(tmp_path):
    with pytest.raises(InputError, match=r"suffix \.xlsx"):
        export_workbook(TEMPLATE, tmp_path / "copy.xlsm")


def test_exported_template_keeps_its_charts_and_values(tmp_path):
    copy_path = export_workbook(TEMPLATE, tmp_path / "copy.xlsx").destination
    parts = read_parts(copy_path)
    assert not re.search("vbaProject|customUI|macroEnabled", repr(parts))
    assert all(parts[name] == content for name, content in read_parts(TEMPLATE).items() if "chart" in name)
    copy = load_workbook_cells(copy_path, data_only=True)
    for sheet in load_workbook_cells(TEMPLATE, data_only=True):
        expected = {cell.coordinate: cell.value for row in sheet for cell in row if cell.value not in (None, "")}
        assert {address: copy[sheet.title][address].value for address in expected} == pytest.approx(expected)


@pytest.fixture
def macro_workbook(tmp_path):
    """An .xlsm with a VBA project and a custom ribbon."""
    project_path = tmp_path / "project.bin"
    project_path.write_bytes(b"macros")
    path = write_workbook(
        tmp_path / "source.xlsm",
        {"E1": "=REG_MAE(A:A,B:B)"},
        prepare=lambda workbook, _sheet: workbook.add_vba_project(str(project_path)),
    )
    relationship = f'<Relationship Id="ui" Type="{RIBBON_RELATIONSHIP}" Target="customUI/customUI14.xml"/>'
    return edit_parts(
        path, [("_rels/.rels", "(?=</Relationships>)", relationship)], {"customUI/customUI14.xml": "<customUI/>"}
    )


def test_macros_and_ribbon_are_removed_from_an_xlsx(macro_workbook):
    copy = ExportedCopy(macro_workbook)
    assert copy.result.macros_removed
    assert not re.search("vbaProject|customUI|macroEnabled", repr(read_parts(copy.path)))
    assert not list_validation_errors(copy.path)


def test_user_macros_are_kept_in_an_xlsm(macro_workbook, tmp_path):
    result = export_workbook(macro_workbook, tmp_path / "copy.xlsm")
    assert not result.macros_removed
    assert read_parts(result.destination)["xl/vbaProject.bin"] == b"macros"


def test_command_lists_frozen_cells_and_leaves_the_source_unchanged(tmp_path):
    source = write_workbook(tmp_path / "source.xlsx", {"E1": "=REG_MAE(A:A,B:B)", "E2": "=REG_FLIP(A:A,B:B,C:C)"})
    content = source.read_bytes()
    status, stdout, _ = run_cli("export", source, "-o", tmp_path / "copy.xlsx")
    assert status == 0 and "1 live formula" in stdout and "Data!E2  =REG_FLIP(A:A,B:B,C:C)" in stdout
    assert source.read_bytes() == content


def write_encrypted_workbook(path):
    with write_workbook(path.with_name("plain.xlsx"), {}).open("rb") as plain_file, path.open("wb") as encrypted_file:
        OOXMLFile(plain_file).encrypt("secret", encrypted_file)


@pytest.mark.parametrize(
    ("write_source", "destination", "message"),
    [
        (write_encrypted_workbook, "copy.xlsx", "encrypted with a password"),
        (lambda path: path.write_text("Actual,Old\n1,2\n"), "copy.xlsx", "Only an .xlsx or .xlsm"),
        (lambda path: path.write_bytes(write_workbook(path, {}).read_bytes()[:900]), "copy.xlsx", "damaged"),
        (lambda path: None, "copy.xlsx", "no such file"),
        (lambda path: write_workbook(path, {}), "source.xlsx", "exists already"),
        (lambda path: write_workbook(path, {}), "copy.ods", "must end in .xlsx"),
        (lambda path: write_workbook(path, {}), "absent/copy.xlsx", "no directory"),
    ],
)
def test_invalid_source_or_destination_is_an_error(tmp_path, write_source, destination, message):
    write_source(tmp_path / "source.xlsx")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, stderr = run_cli("export", tmp_path / "source.xlsx", "-o", tmp_path / destination)
    assert status == 2 and message in stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize("target", ["zipfile.ZipFile.writestr", "pathlib.Path.replace"])
def test_failed_write_leaves_no_file(tmp_path, target):
    source = write_workbook(tmp_path / "source.xlsx", {})
    with mock.patch(target, side_effect=OSError(28, "No space left")), pytest.raises(InputError, match="No space"):
        export_workbook(source, tmp_path / "copy.xlsx")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("limit", ["archive.MAX_EXPORT_BYTES", "workflow.MAX_EXPORT_FORMULAS"])
def test_workbook_past_a_limit_is_an_error(tmp_path, limit):
    source = write_workbook(tmp_path / "source.xlsx", {"E1": "=REG_MAE(A:A,B:B)", "E2": "=REG_MAE(A:A,C:C)"})
    with mock.patch(f"regxl.export.{limit}", 1), pytest.raises(InputError, match="limit"):
        export_workbook(source, tmp_path / "copy.xlsx")
