"""Static checks of the add-in and the committed template, by tools that share no code with the builder."""

import json
import re
import subprocess
import sys
import tomllib
import zipfile
from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pyopenvba
import pytest
from oletools.olevba import VBA_Parser

from regxl.excel import wrappers
from regxl.excel.constants import XLWINGS_VERSION
from regxl.excel.project import build_addin, build_vba_modules, write_macro_workbook
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.declaration import Argument
from tests.support import ROOT

TOOL_DIRECTORY = Path(sys.executable).parent


@pytest.fixture(params=["add-in", "template"])
def office_file(request, addin):
    return addin if request.param == "add-in" else ROOT / "workbook_template.xlsm"


def read_part(path, name):
    with zipfile.ZipFile(path) as package:
        return package.read(name).decode()


@cache
def extract_modules(path):
    parser = VBA_Parser(str(path))
    try:
        return {name: source for _, _, name, source in parser.extract_macros()}
    finally:
        parser.close()


def strip_attributes(source):
    return re.sub(r"(?m)^Attribute .*\n", "", source.replace("\r\n", "\n"))


def read_ribbon(path):
    return ElementTree.fromstring(read_part(path, "customUI/customUI14.xml"))


def collect_ribbon_values(path, attribute):
    return {element.get(attribute) for element in read_ribbon(path).iter() if attribute in element.attrib}


def run_vbalidator(sources, directory, win64=True):
    (directory / "source").mkdir()
    for name, source in sources.items():
        if strip_attributes(source).strip():
            (directory / "source" / name).write_text(source, newline="")
    # Its list of VBA's own functions lacks this one.
    extra_globals = {"GetSetting": {"type": "Function", "returns": "String", "min_args": 3, "max_args": 4}}
    (directory / "model.json").write_text(json.dumps({"globals": extra_globals}))
    options = ["--host", "excel", "--model", "model.json", "--define", f"VBA7=True,WIN64={win64}"]
    process = subprocess.run(
        [TOOL_DIRECTORY / "vbalidator", "source", *options], cwd=directory, capture_output=True, text=True
    )
    assert "Files scanned" in process.stdout, process.stderr
    return re.findall(r".*(?:ERROR|WARNING) .*", process.stdout)


def test_package_passes_the_file_check(office_file):
    report = pyopenvba.check_file(office_file)
    assert (report.complete, report.issues) == (True, ())


def copy_without_late_rows(path, destination):
    """Copy `path` without the rows from 300 on, which repeat the case studies' input rows and are slow to validate."""
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(destination, "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb'<row r="(?:[3-9]\d\d|\d{4})".*?</row>', b"", source.read(name)))
    return destination


def test_workbook_conforms_to_openxml_schemas(office_file, tmp_path):
    path = copy_without_late_rows(office_file, tmp_path / office_file.name)
    audit = subprocess.run([TOOL_DIRECTORY / "openxml-audit", path, "-o", "json"], capture_output=True, text=True)
    [report] = json.loads(audit.stdout)
    # Excel itself writes <dispNaAsBlank val="1"/>, which the Open XML SDK's schema does not declare.
    assert [error for error in report["errors"] if not error["path"].endswith("/dispNaAsBlank[1]")] == []


def test_ribbon_conforms_to_its_schema(office_file):
    """openxml-audit carries this schema but does not apply it, and one wrong attribute hides a whole tab."""
    schema = files("openxml_audit") / "data/openxml/schemas/schemas_microsoft_com_office_2009_07_customui.json"
    types = {entry["Name"]: entry for entry in json.loads(schema.read_text("utf-8"))["Types"]}

    def validate_element(element, allowed_types):
        tag = element.tag.removeprefix("{http://schemas.microsoft.com/office/2009/07/customui}")
        [declared] = [types[name] for name in allowed_types if name.endswith(f"/mso14:{tag}")]
        assert set(element.attrib) <= {entry["QName"].lstrip(":") for entry in declared.get("Attributes", [])}
        for child in element:
            validate_element(child, [entry["Name"] for entry in declared["Children"]])

    validate_element(read_ribbon(office_file), ["mso14:CT_CustomUI/mso14:customUI"])
    ids = [element.get("id") for element in read_ribbon(office_file).iter() if "id" in element.attrib]
    assert len(ids) == len(set(ids))


def test_standard_modules_cannot_start_a_process(office_file):
    with pyopenvba.ExcelFile(office_file) as workbook:
        modules = workbook.vba_project().modules
    standard_source = "".join(module.source for module in modules if module.kind is pyopenvba.VBAModuleKind.standard)
    assert "REG_MAE" in standard_source
    assert not re.search(r"\b(Declare|Shell|CreateObject|XLPyDLL\w+|CallUDF)\b", standard_source)


def test_olevba_extracts_every_module_unchanged(addin):
    modules = {name: strip_attributes(source) for name, source in extract_modules(addin).items()}
    assert modules == {"Sheet1.cls": "", **build_vba_modules(is_addin=True)}


@pytest.mark.parametrize(
    ("office_file", "win64"), [("add-in", True), ("add-in", False), ("template", True)], indirect=["office_file"]
)
def test_vba_passes_vbalidator(office_file, tmp_path, win64):
    assert run_vbalidator(extract_modules(office_file), tmp_path, win64) == []


def test_vbalidator_detects_a_misspelt_member(addin, tmp_path):
    misspelt_sources = {
        name: text.replace("book.ProtectStructure", "book.Protected") for name, text in extract_modules(addin).items()
    }
    assert "Protected" in "".join(run_vbalidator(misspelt_sources, tmp_path))


def test_vba_has_no_reserved_names_or_overlong_lines():
    for source in build_vba_modules(is_addin=True).values():
        code = re.sub(r'"[^"\n]*"|\'.*', "", source)
        declared = re.findall(r"(\w+)(?:\(\))? As |(?:Sub|Function) (\w+)", code)
        assert [name for pair in declared for name in pair if wrappers.RESERVED_WORDS.fullmatch(name)] == []
        assert max(map(len, source.splitlines())) < 1024


def test_dll_declarations_match_xlwings():
    def find_declarations(source):
        return set(re.findall(r"Declare PtrSafe Function XLPyDLLActivateAuto .*Long", source))

    expected = find_declarations(Path(find_spec("xlwings").origin).with_name("xlwings_custom_addin.bas").read_text())
    assert len(expected) == 2
    assert find_declarations(build_vba_modules(is_addin=True)["RegxlTransport.cls"]) == expected
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert any(line.startswith(f"xlwings=={XLWINGS_VERSION};") for line in dependencies)


def test_ribbon_callbacks_have_the_office_signatures(office_file):
    modules = extract_modules(office_file)
    source = modules["RegxlRibbon.bas"]
    [on_action] = collect_ribbon_values(office_file, "onAction")
    [get_visible] = collect_ribbon_values(office_file, "getVisible")
    assert f"Public Sub {on_action}(control As IRibbonControl)" in source
    assert f"Public Sub {get_visible}(control As IRibbonControl, ByRef returnedVal As Variant)" in source
    assert "Office" in [reference.name for reference in pyopenvba.ExcelFile(office_file).references()]
    labels = [element.get("label") for element in read_ribbon(office_file).iter() if element.tag.endswith("}button")]
    assert labels == ["Compare models", "Refresh", "Export copy", "Open examples", "Function help", "Check setup"]
    assert all(f'Case "{tag}"' in modules["RegxlCommands.bas"] for tag in collect_ribbon_values(office_file, "tag"))


@pytest.mark.parametrize("attribute", ["id", "onAction", "getVisible"])
def test_addin_and_template_ribbons_share_no_name(addin, attribute):
    assert not collect_ribbon_values(addin, attribute) & collect_ribbon_values(
        ROOT / "workbook_template.xlsm", attribute
    )


def test_vba_has_no_16_bit_integer_that_a_row_count_could_overflow():
    assert not re.search(r"As Integer\b|\bCInt\(", "".join(build_vba_modules(is_addin=True).values()))


def test_no_formula_is_volatile():
    assert "volatile" not in "".join(build_vba_modules(is_addin=True).values()).lower()


def test_addin_build_is_reproducible_across_processes(addin, tmp_path):
    assert "application/vnd.ms-excel.addin.macroEnabled.main+xml" in read_part(addin, "[Content_Types].xml")
    code = f"import sys, {build_addin.__module__} as project; project.build_addin(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, tmp_path / "again.xlam"], check=True)
    assert (tmp_path / "again.xlam").read_bytes() == addin.read_bytes()


def test_each_sheet_has_a_code_module_and_opens_without_recalculation(tmp_path):
    path = tmp_path / "book.xlsm"
    write_macro_workbook(path, lambda workbook: [workbook.add_worksheet(name) for name in ("One two", "Três", "3")])
    code_names = [re.search('codeName="(.*?)"', read_part(path, f"xl/worksheets/sheet{n}.xml"))[1] for n in (1, 2, 3)]
    assert len(set(code_names)) == 3
    assert {f"{name}.cls" for name in code_names} <= set(extract_modules(path))
    assert re.search("<calcPr.*?>", read_part(path, "xl/workbook.xml"))[0] == '<calcPr calcId="191029"/>'


@pytest.mark.parametrize(
    "overrides", [{"summary": "x" * 256}, {"arguments": (Argument("obs", "x" * 256),)}, {"summary": "😀" * 128}]
)
def test_overlong_help_text_fails_the_build(overrides):
    with pytest.raises(ValueError, match="256 characters"):
        wrappers.generate_help_module([replace(FORMULAS["REG_MAE"], **overrides)])


@pytest.mark.parametrize("name", ["type", "Scale", "two words"])
def test_invalid_vba_argument_name_fails_the_build(name):
    with pytest.raises(ValueError, match=name):
        wrappers.generate_functions_module([replace(FORMULAS["REG_MAE"], arguments=(Argument(name, "Help."),))])
