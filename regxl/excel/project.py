"""Build the add-in and the template's macros reproducibly from the VBA source in this package."""

import datetime
import hashlib
import io
import re
import tempfile
import zipfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import xlsxwriter
from pyopenvba import ExcelFile, VBAModuleKind

from regxl.excel import constants, wrappers
from regxl.formulas.catalogue import FORMULAS

_CREATION_TIME = datetime.datetime(2026, 1, 1)
# Excel recalculates on opening a file from an older engine, which would show #NAME? until macros are enabled.
_CURRENT_CALCULATION_ENGINE = 191029
_WORKBOOK_CONTENT_TYPE = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_ADDIN_CONTENT_TYPE = b"application/vnd.ms-excel.addin.macroEnabled.main+xml"


def build_addin(path: str | Path) -> None:
    def draw_sheets(workbook: xlsxwriter.Workbook) -> None:
        workbook.set_properties(
            {"title": "regxl", "comments": "REG_ formulas and Compare models.", "keywords": compute_fingerprint()}
        )
        workbook.add_worksheet("regxl")

    write_macro_workbook(path, draw_sheets, is_addin=True)


def compute_fingerprint() -> str:
    """Return a hash of the add-in's macros and ribbon, which identifies the version of a signed copy."""
    sources = build_vba_modules(is_addin=True), _render_source("ribbon.xml", is_addin=True)
    return hashlib.sha256(repr(sources).encode()).hexdigest()


def write_macro_workbook(
    path: str | Path, draw_sheets: Callable[[xlsxwriter.Workbook], None], is_addin: bool = False
) -> None:
    """Write the sheets that `draw_sheets` adds, with regxl's VBA project and ribbon, as an .xlsm or an .xlam."""
    package = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="regxl-") as directory:
        workbook = xlsxwriter.Workbook(package, {"in_memory": True})
        draw_sheets(workbook)
        workbook.set_properties({**workbook.doc_properties, "created": _CREATION_TIME})
        workbook.calc_on_load = False
        workbook.calc_id = _CURRENT_CALCULATION_ENGINE
        workbook.add_vba_project(io.BytesIO(_build_vba_project(workbook, Path(directory), is_addin)), is_stream=True)
        ribbon_path = Path(directory, "ribbon.xml")
        ribbon_path.write_bytes(_render_source("ribbon.xml", is_addin).encode())
        workbook.add_custom_ui(ribbon_path)
        workbook.close()
    Path(path).write_bytes(_repack_archive(package, is_addin))


def build_vba_modules(is_addin: bool) -> dict[str, str]:
    """Return the source of each VBA module, by file name."""
    file_names = sorted(file.name for file in files(__package__).joinpath("vba").iterdir())
    return {
        **{name: _render_source(f"vba/{name}", is_addin) for name in file_names if name.endswith((".bas", ".cls"))},
        "RegxlFunctions.bas": wrappers.generate_functions_module(FORMULAS.values()),
        "RegxlHelp.bas": wrappers.generate_help_module(FORMULAS.values()),
    }


def _render_source(file_name: str, is_addin: bool) -> str:
    """Return the text of a package file with its `{{NAME}}` placeholders substituted."""
    substitutions = {**vars(constants), "HOST": "Addin" if is_addin else "Template", "IN_ADDIN": is_addin}
    text = files(__package__).joinpath(file_name).read_text("ascii")
    return re.sub(r"\{\{(\w+)\}\}", lambda match: str(substitutions[match[1]]), text)


def _build_vba_project(workbook: xlsxwriter.Workbook, directory: Path, is_addin: bool) -> bytes:
    """Return the bytes of vbaProject.bin for `workbook`. Raise ValueError if it has a chart sheet.

    Every sheet's code name needs a module, which pyopenvba writes for a draft workbook with the same sheets.
    """
    draft_path = directory / "draft.xlsm"
    with xlsxwriter.Workbook(draft_path) as draft:
        for sheet_number, sheet in enumerate(workbook.worksheets(), start=1):
            if sheet.is_chartsheet:
                raise ValueError(f"Sheet {sheet.name!r} is a chart sheet. A macro workbook supports only worksheets.")
            for worksheet in (sheet, draft.add_worksheet()):
                worksheet.set_vba_name(f"Sheet{sheet_number}")
    with ExcelFile(draft_path) as draft_file:
        project = draft_file.add_vba_project()
        for file_name, text in build_vba_modules(is_addin).items():
            name, extension = file_name.split(".")
            source = text.replace("\n", "\r\n")
            if name == "ThisWorkbook":
                draft_file.set_module(name, source)
            else:
                kind = VBAModuleKind.other if extension == "cls" else VBAModuleKind.standard
                project.add_module(name, source, kind=kind)
        draft_file.save()
    with zipfile.ZipFile(draft_path) as archive:
        return archive.read("xl/vbaProject.bin")


def _repack_archive(package: io.BytesIO, is_addin: bool) -> bytes:
    """Return `package` with reproducible ZIP metadata and, if `is_addin`, the content type of an add-in."""
    output = io.BytesIO()
    with zipfile.ZipFile(package) as source, zipfile.ZipFile(output, "w") as target:
        for name in source.namelist():
            part = source.read(name)
            if is_addin and name == "[Content_Types].xml":
                part = part.replace(_WORKBOOK_CONTENT_TYPE, _ADDIN_CONTENT_TYPE)
            entry = zipfile.ZipInfo(name)
            # ZipInfo would record the system that it runs on.
            entry.create_system = 0
            target.writestr(entry, part, zipfile.ZIP_DEFLATED)
    return output.getvalue()
