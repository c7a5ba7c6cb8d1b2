"""Reads a workbook's sheets for the menu, and imports a rendered comparison sheet."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.sheet.AddressConvention import XL_OOX
from com.sun.star.sheet.FillDirection import TO_BOTTOM
from com.sun.star.sheet.FormulaLanguage import XL_ENGLISH
from com.sun.star.table import CellAddress

from . import metadata, ranges
from .connection import WorkerError
from .ranges import RangeAddress
from .wire import Block

_ALL_SYMBOL_GROUPS = 0x7FFFFFFF
"""Every bit of com.sun.star.sheet.FormulaMapGroup."""
_PRINT_AREA = "_xlnm.Print_Area"
_PAGE_STYLE = "regxl comparison"
_PAGE_SETTINGS = (
    "ScaleToPagesX",
    "ScaleToPagesY",
    "LeftMargin",
    "RightMargin",
    "TopMargin",
    "BottomMargin",
    "HeaderIsOn",
    "FooterIsOn",
    "FooterHeight",
    "FooterBodyDistance",
    "RightPageFooterContent",
)
_LOAD_ATTEMPT_COUNT = 2


def read_used_range(document: Any, sheet_name: str, required_ranges: list[RangeAddress]) -> Block:
    """Return the used range of a sheet, with its metadata and visible rows.

    If it exceeds `MAX_CELLS`, return only the columns of the tables that contain `required_ranges`.
    Raise WorkerError if the sheet is missing or is still too large.
    """
    if not document.Sheets.hasByName(sheet_name):
        raise WorkerError(f"This workbook has no sheet named '{sheet_name}'. Run Compare models on the data again.")
    whole_sheet = RangeAddress.from_cells(document.Sheets.getByName(sheet_name))
    address = ranges.trim_empty_edges(document, whole_sheet)
    regions = [required_range for required_range in required_ranges if required_range.sheet == sheet_name]
    if regions and address.height * address.width > ranges.MAX_CELLS:
        regions += [_find_current_region(document, region) for region in regions]
        left = min(region.left for region in regions)
        right = max(region.right for region in regions)
        address = ranges.trim_empty_edges(document, whole_sheet._replace(left=left, right=right))
    block = ranges.read_block(document, address)
    block.metadata = metadata.read_records(document, address)
    block.visible_runs = ranges.find_visible_runs(document, address)
    return block


def _find_current_region(document: Any, address: RangeAddress) -> RangeAddress:
    """Return the contiguous block of filled cells around the first cell of `address`."""
    cell = address.first_cell.get_cells(document)
    cursor = cell.Spreadsheet.createCursorByRange(cell)
    cursor.collapseToCurrentRegion()
    return RangeAddress.from_cells(cursor)


def is_comparison_sheet(sheet: Any) -> bool:
    return bool(sheet.NamedRanges.hasByName("regxl_format"))


def read_defined_names(context: Any, document: Any, sheet: Any) -> dict[str, str]:
    """Return the current formula of each regxl name on `sheet`, in Excel's syntax."""
    parser = _create_excel_parser(context, document)
    names = [name for name in sheet.NamedRanges if name.Name.startswith("regxl_")]

    def format_formula(name: Any) -> str:
        # A reference to a deleted sheet has no tokens to print.
        return "=" + (parser.printFormula(name.getTokens(), name.ReferencePosition) or "#REF!")

    return {name.Name: format_formula(name) for name in names}


def open_file(context: Any, path: str, **options: Any) -> Any:
    """Return the document at `path`, loaded with the MediaDescriptor `options`. Raise WorkerError on failure."""
    desktop = context.getValueByName("/singletons/com.sun.star.frame.theDesktop")
    properties = tuple(PropertyValue(Name=name, Value=value) for name, value in options.items())
    # LibreOffice reports a failed load only by returning None, which it does intermittently for a valid file.
    for _ in range(_LOAD_ATTEMPT_COUNT):
        document = desktop.loadComponentFromURL(uno.systemPathToFileUrl(path), "_blank", 0, properties)
        if document is not None:
            return document
    raise WorkerError(
        f"LibreOffice could not open regxl's temporary file {path}. Your workbook is unchanged; try again."
    )


def add_sheet(context: Any, document: Any, rendered_sheet: dict[str, Any]) -> None:
    """Import `rendered_sheet` with its names and formulas. On any exception, restore `document` and re-raise."""
    name = rendered_sheet["sheet_name"]
    was_modified = document.isModified()
    if document.Sheets.hasByName(name):
        raise WorkerError(f"This workbook already has a sheet named '{name}'. Rename it and try again.")
    view = document.CurrentController
    previous_sheet = view.ActiveSheet
    source_document = open_file(context, rendered_sheet["path"], Hidden=True, ReadOnly=True)
    # Calc cannot undo an imported sheet, so Undo must not remove its formulas one by one.
    document.UndoManager.lock()
    try:
        parser = _create_excel_parser(context, document)
        with _suspend_calculation(document):
            sheet = document.Sheets.getByIndex(
                document.Sheets.importSheet(source_document, name, document.Sheets.Count)
            )
            _copy_page_setup(source_document, document, sheet)
            _add_names(parser, sheet, rendered_sheet["names"])
            # Calc then defers an earlier comparison's check formulas until that sheet is next displayed.
            view.setActiveSheet(sheet)
        _add_formulas(parser, sheet, rendered_sheet["formulas"])
    except Exception:
        if document.Sheets.hasByName(name):
            document.Sheets.removeByName(name)
        view.setActiveSheet(previous_sheet)
        document.setModified(was_modified)
        raise
    finally:
        document.UndoManager.unlock()
        source_document.close(True)
    # The view's ShowGrid property would change every sheet.
    dispatcher = context.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
    dispatcher.executeDispatch(view.Frame, ".uno:ToggleSheetGrid", "", 0, ())


@contextmanager
def _suspend_calculation(document: Any) -> Iterator[None]:
    """Turn off automatic calculation, since each new sheet or name recalculates every earlier comparison's check."""
    was_automatic = document.isAutomaticCalculationEnabled()
    document.enableAutomaticCalculation(False)
    try:
        yield
    finally:
        document.enableAutomaticCalculation(was_automatic)


def _copy_page_setup(source_document: Any, document: Any, sheet: Any) -> None:
    """Copy the page style, which prints one page wide, and the print area to `sheet`. Importing loses the style."""
    source_sheet = source_document.Sheets[0]
    source_style = source_document.StyleFamilies["PageStyles"][source_sheet.PageStyle]
    styles = document.StyleFamilies["PageStyles"]
    if not styles.hasByName(_PAGE_STYLE):
        style = document.createInstance("com.sun.star.style.PageStyle")
        styles.insertByName(_PAGE_STYLE, style)
        for setting in _PAGE_SETTINGS:
            style.setPropertyValue(setting, source_style.getPropertyValue(setting))
    sheet.PageStyle = _PAGE_STYLE
    sheet.PrintAreas = source_sheet.PrintAreas


def _add_names(parser: Any, sheet: Any, definitions: list[Any]) -> None:
    """Define each (name, Excel formula) of `definitions` in the scope of `sheet`."""
    origin = CellAddress(sheet.RangeAddress.Sheet, 0, 0)
    names = sheet.NamedRanges
    names.addActionLock()
    try:
        # Saving writes the print area under this name, and Excel rejects a name that is defined twice.
        if names.hasByName(_PRINT_AREA):
            names.removeByName(_PRINT_AREA)
        for name, formula in definitions:
            names.addNewByName(name, "0", origin, 0)
            names.getByName(name).setTokens(parser.parseFormula(formula[1:], origin))
    finally:
        names.removeActionLock()


def _add_formulas(parser: Any, sheet: Any, formulas: list[Any]) -> None:
    """Enter each (address, Excel formula, is_array) of `formulas` in its first cell, and fill it down."""
    for address, formula, is_array in formulas:
        cells = sheet.getCellRangeByName(address)
        first_cell = cells.getCellByPosition(0, 0)
        tokens = parser.parseFormula(formula[1:], first_cell.CellAddress)
        if is_array:
            first_cell.setArrayTokens(tokens)
        else:
            first_cell.setTokens(tokens)
        if cells.Rows.Count > 1:
            cells.fillAuto(TO_BOTTOM, 1)


def _create_excel_parser(context: Any, document: Any) -> Any:
    opcode_mapper = context.ServiceManager.createInstance("com.sun.star.sheet.FormulaOpCodeMapper")
    parser = document.createInstance("com.sun.star.sheet.FormulaParser")
    parser.CompileEnglish = True
    parser.FormulaConvention = XL_OOX
    parser.OpCodeMap = opcode_mapper.getAvailableMappings(XL_ENGLISH, _ALL_SYMBOL_GROUPS)
    return parser
