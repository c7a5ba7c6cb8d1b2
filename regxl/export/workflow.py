"""The steps of an export, for the command and both hosts."""

from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

import numpy as np

from regxl.errors import InputError
from regxl.export import references
from regxl.export.archive import WORKBOOK, find_elements, get_text, remove_element
from regxl.export.calculation import Calculation
from regxl.export.engine import EngineBook
from regxl.export.list_sheet import add_list_sheet
from regxl.export.macros import WORKBOOK_TYPES, convert_file_type
from regxl.export.result import ExportResult
from regxl.export.rewriting import Rewriter
from regxl.export.syntax import calls_regxl
from regxl.export.workbook import Workbook
from regxl.export.worksheet import apply_edits
from regxl.formulas.ranges import reuse_formula_tables
from regxl.limits import MAX_EXPORT_FORMULAS
from regxl.readers.errors import build_corruption_error
from regxl.readers.formats import wrap_file_errors
from regxl.readers.workbook import WorkbookReader

_ZIP_SIGNATURE = b"PK\x03\x04"
_COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0"


def export_workbook(source: Path, destination: Path) -> ExportResult:
    """Atomically write a copy of `source` that needs no add-in. `source` is only read.

    Raise InputError if `source` is not an .xlsx or .xlsm that can be read, or if `destination` exists."""
    _check_destination(destination)
    with wrap_file_errors(source), np.errstate(all="ignore"), reuse_formula_tables():
        workbook = _open_workbook(source)
        macros_removed = convert_file_type(workbook.archive, destination.suffix.lower())
        rewriter = _rewrite_workbook(workbook)
        _apply_edits(workbook, rewriter)
        references.check_no_calls_remain(workbook)
        references.replace_spill_references(workbook, rewriter.split_array_ranges)
        references.remove_addin_links(workbook.archive)
        list_sheet = add_list_sheet(workbook, rewriter.frozen) if rewriter.frozen else ""
    workbook.archive.save(destination)
    return ExportResult(destination, rewriter.live_count, tuple(rewriter.frozen), list_sheet, macros_removed)


def _check_destination(path: Path) -> None:
    if path.suffix.lower() not in WORKBOOK_TYPES:
        raise InputError(f"{path}: the copy's name must end in .xlsx, or in .xlsm to keep macros.")
    if path.exists(follow_symlinks=False):
        raise InputError(f"{path} exists already, and an export replaces no file. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no directory {path.parent}. Create it, or choose another destination.")


def _open_workbook(path: Path) -> Workbook:
    signature = b""
    if path.is_file() or not path.exists():
        with path.open("rb") as file:
            signature = file.read(len(_ZIP_SIGNATURE))
    # The reader gives the errors for encrypted and damaged files.
    if signature in (_ZIP_SIGNATURE, _COMPOUND_SIGNATURE):
        reader = WorkbookReader(path, signature == _ZIP_SIGNATURE, lambda _: None)
        if reader.package and reader.package.suffix == ".xlsx":
            try:
                return Workbook(path, reader)
            except (BadZipFile, ExpatError, LookupError, UnicodeDecodeError) as error:
                raise build_corruption_error(error) from None
    raise InputError("Only an .xlsx or .xlsm workbook can be exported. Save it as one in Excel or LibreOffice first.")


def _rewrite_workbook(workbook: Workbook) -> Rewriter:
    regxl_formulas = [formula for formula in workbook.formulas if workbook.uses_regxl(formula.text)]
    if len(regxl_formulas) > MAX_EXPORT_FORMULAS:
        raise InputError(
            f"The workbook has {len(regxl_formulas):,} formulas that use regxl, and the limit for an export is "
            f"{MAX_EXPORT_FORMULAS:,}. Replace some with their values, or split the workbook."
        )
    calculation = Calculation(EngineBook(workbook))
    if regxl_formulas or any(calls_regxl(name.text) for name in workbook.names):
        calculation.update_results(regxl_formulas)
    rewriter = Rewriter(calculation)
    rewriter.rewrite_names()
    for formula in regxl_formulas:
        rewriter.rewrite_formula(formula)
    rewritten_formulas = set(regxl_formulas)
    for formula in workbook.formulas:
        if formula in rewritten_formulas:
            continue
        # The members of a shared formula refer to different spill ranges, which may not all remain.
        if formula.is_shared and rewriter.split_array_ranges and references.SPILL_FUNCTION in formula.text:
            rewriter.unshare_formula(formula)
        else:
            rewriter.update_result(formula)
    return rewriter


def _apply_edits(workbook: Workbook, rewriter: Rewriter) -> None:
    archive = workbook.archive
    for sheet, edits in rewriter.cell_edits.items():
        part = workbook.worksheet_parts[sheet]
        archive[part] = apply_edits(archive[part].decode(), sheet, edits).encode()
    with archive.edit_part(WORKBOOK) as document:
        for name, element in zip(workbook.names, find_elements(document, "definedName"), strict=True):
            if name in rewriter.name_texts:
                element.childNodes[:] = [document.createTextNode(rewriter.name_texts[name])]
        if rewriter.calculation.changed_formulas:
            # Other results may be stale too, such as those that call a macro, so the spreadsheet must recalculate.
            for element in find_elements(document, "calcPr"):
                element.setAttribute("fullCalcOnLoad", "1")
    for part in workbook.table_parts:
        with archive.edit_part(part) as document:
            _remove_table_formulas(document)
    # Excel rebuilds the calculation chain, and reports corruption if it lists a cell that has no formula.
    for relationship in archive.list_relationships(WORKBOOK):
        if relationship.kind == "calcChain" and rewriter.cell_edits:
            archive.remove_part(WORKBOOK, relationship)


def _remove_table_formulas(document: minidom.Document) -> None:
    """Remove the REG_ formulas that a Table would put in new rows. Its cells hold their own copies."""
    for column in find_elements(document, "tableColumn"):
        for name in ("calculatedColumnFormula", "totalsRowFormula"):
            for element in find_elements(column, name):
                if calls_regxl(get_text(element)):
                    remove_element(element)
                    if name == "totalsRowFormula" and column.hasAttribute("totalsRowFunction"):
                        column.removeAttribute("totalsRowFunction")
