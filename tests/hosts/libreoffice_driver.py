"""Drives LibreOffice for libreoffice.py, one JSON line per call. Runs in the system's Python, which has `uno`."""

import contextlib
import importlib
import json
import re
import sys
import threading
import time
import traceback
import types
from pathlib import Path

import uno
import unohelper
from com.sun.star.accessibility.AccessibleRole import LABEL, PUSH_BUTTON, TEXT
from com.sun.star.awt import KeyEvent, XCallback
from com.sun.star.awt.Key import DOWN, RETURN, UP
from com.sun.star.awt.KeyModifier import MOD1, SHIFT
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.lang import DisposedException, Locale
from com.sun.star.sheet import TableFilterField
from com.sun.star.sheet.AddressConvention import XL_OOX
from com.sun.star.sheet.FormulaLanguage import XL_ENGLISH
from com.sun.star.table import CellAddress

ERRORS_BY_CODE = {
    503: "#NUM!",
    519: "#VALUE!",
    521: "#NULL!",
    524: "#REF!",
    525: "#NAME?",
    532: "#DIV/0!",
    0x7FFF: "#N/A",
}
FILTERS_BY_SUFFIX = {
    ".xlsx": "Calc MS Excel 2007 XML",
    ".xls": "MS Excel 97",
    ".ods": "calc8",
    ".fods": "OpenDocument Spreadsheet Flat XML",
    ".csv": "Text - txt - csv (StarCalc)",
    ".slk": "SYLK",
    ".dif": "DIF",
    ".pdf": "calc_pdf_Export",
}
ALL_MAP_GROUPS = 0x7FFFFFFF
ALL_CONTENT_FLAGS = 1 | 2 | 4 | 16
"""com.sun.star.sheet.CellFlags: VALUE, DATETIME, STRING and FORMULA"""
MAIN_THREAD_TIMEOUT_SECONDS = 300
DIALOG_TIMEOUT_SECONDS = 3
POLL_SECONDS = 0.05


def build_properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


class MainThreadCallback(unohelper.Base, XCallback):
    """Sets `event` when LibreOffice's main loop has processed everything queued before it."""

    def __init__(self):
        self.event = threading.Event()

    def notify(self, _data):
        self.event.set()


class Book:
    def __init__(self, context, document):
        self._context = context
        self._document = document
        mapper = context.ServiceManager.createInstance("com.sun.star.sheet.FormulaOpCodeMapper")
        self._parser = document.createInstance("com.sun.star.sheet.FormulaParser")
        self._parser.CompileEnglish = True
        self._parser.FormulaConvention = XL_OOX
        self._parser.OpCodeMap = mapper.getAvailableMappings(XL_ENGLISH, ALL_MAP_GROUPS)

    def _get_sheet(self, name):
        return self._document.Sheets.getByName(name)

    def _get_range(self, sheet, address):
        return self._get_sheet(sheet).getCellRangeByName(address)

    def _parse_formula(self, formula, origin):
        return self._parser.parseFormula(re.sub(r"^=|_xlfn\.|_xlws\.", "", formula), origin)

    def list_sheets(self):
        return self._document.Sheets.ElementNames

    def add_sheet(self, name):
        self._document.Sheets.insertNewByName(name, self._document.Sheets.Count)

    def remove_sheet(self, name):
        self._document.Sheets.removeByName(name)

    def write(self, sheet, first_cell, rows):
        """Write `rows` of numbers, text (never parsed as a formula), booleans, error values, and None for a blank."""
        start = self._get_range(sheet, first_cell).RangeAddress
        width = max(map(len, rows))
        cells = self._get_sheet(sheet).getCellRangeByPosition(
            start.StartColumn, start.StartRow, start.StartColumn + width - 1, start.StartRow + len(rows) - 1
        )
        padded_rows = [[*row, *[None] * (width - len(row))] for row in rows]
        cells.setDataArray([[cell if type(cell) in (int, float, str) else "" for cell in row] for row in padded_rows])
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                if isinstance(cell, dict):
                    cells.getCellByPosition(column_index, row_index).Formula = "=" + cell["error"]
                elif isinstance(cell, bool):
                    cells.getCellByPosition(column_index, row_index).FormulaLocal = str(cell).upper()

    def set_formula(self, sheet, address, text, is_array=False):
        """Enter the formula `text` in the first cell of `address`, or with `is_array` in all of it."""
        cells = self._get_range(sheet, address)
        first_cell = cells.getCellByPosition(0, 0)
        tokens = self._parse_formula(text, first_cell.CellAddress)
        if is_array:
            cells.setArrayTokens(tokens)
        else:
            first_cell.setTokens(tokens)

    def clear_range(self, sheet, address):
        self._get_range(sheet, address).clearContents(ALL_CONTENT_FLAGS)

    def fill_down(self, sheet, address):
        self._get_range(sheet, address).fillAuto(uno.Enum("com.sun.star.sheet.FillDirection", "TO_BOTTOM"), 1)

    def get_displayed_text(self, sheet, address):
        return self._get_range(sheet, address).String

    def set_number_format(self, sheet, address, code):
        formats = self._document.NumberFormats
        locale = Locale("en", "US", "")
        key = formats.queryKey(code, locale, False)
        self._get_range(sheet, address).NumberFormat = key if key >= 0 else formats.addNew(code, locale)

    def add_name(self, sheet, name, text):
        """Define `name` in the scope of `sheet`, or of the workbook if that is None."""
        owner = self._get_sheet(sheet) if sheet else self._document
        origin = CellAddress(owner.RangeAddress.Sheet if sheet else 0, 0, 0)
        owner.NamedRanges.addNewByName(name, "0", origin, 0)
        owner.NamedRanges.getByName(name).setTokens(self._parse_formula(text, origin))

    def read_names(self, sheet):
        names = (self._get_sheet(sheet) if sheet else self._document).NamedRanges
        return {name.Name: "=" + self._parser.printFormula(name.getTokens(), name.ReferencePosition) for name in names}

    def insert_rows(self, sheet, row, count=1):
        self._get_sheet(sheet).Rows.insertByIndex(row - 1, count)

    def insert_columns(self, sheet, column, count=1):
        self._get_sheet(sheet).Columns.insertByIndex(column - 1, count)

    def rename_sheet(self, name, new_name):
        self._get_sheet(name).Name = new_name

    def read_validation(self, sheet, address):
        """Return the source of a cell's validation list, and the alert style for an entry that is not in it."""
        rule = self._get_range(sheet, address).Validation
        return [rule.getFormula1(), rule.ErrorAlertStyle.value if rule.ShowErrorMessage else None]

    def add_pivot_table(self, source_sheet, address, sheet, function, layout):
        """Add to `sheet` a pivot table of `address`, which aggregates each column after the first two with `function`.

        The first two are row fields, and the first has subtotals.
        """
        tables = self._get_sheet(sheet).getDataPilotTables()
        descriptor = tables.createDataPilotDescriptor()
        source_range = self._get_range(source_sheet, address)
        descriptor.SourceRange = source_range.RangeAddress
        descriptor.ShowFilterButton = False
        fields = [descriptor.DataPilotFields.getByIndex(index) for index in range(source_range.Columns.Count)]
        for index, field in enumerate(fields):
            field.Orientation = uno.Enum("com.sun.star.sheet.DataPilotFieldOrientation", "DATA" if index > 1 else "ROW")
            field.Function = uno.Enum("com.sun.star.sheet.GeneralFunction", ["AUTO", "NONE", function][min(index, 2)])
        fields[0].LayoutInfo = uno.createUnoStruct("com.sun.star.sheet.DataPilotFieldLayoutInfo", layout, False)
        descriptor.DataLayoutField.Orientation = uno.Enum("com.sun.star.sheet.DataPilotFieldOrientation", "COLUMN")
        tables.insertNewByName("Pivot", self._get_range(sheet, "A1").CellAddress, descriptor)

    def hide_rows(self, sheet, first, last):
        self._get_range(sheet, f"A{first}:A{last}").Rows.IsVisible = False

    def filter_rows(self, sheet, address, column_index, text):
        """Filter `address`, which has a header, to the rows whose 0-based `column_index` equals `text`."""
        cells = self._get_range(sheet, address)
        descriptor = cells.createFilterDescriptor(True)
        descriptor.ContainsHeader = True
        equal = uno.Enum("com.sun.star.sheet.FilterOperator", "EQUAL")
        descriptor.setFilterFields([TableFilterField(Field=column_index, Operator=equal, StringValue=text)])
        cells.filter(descriptor)

    def protect_structure(self):
        self._document.protect("")

    def select_ranges(self, sheet, *addresses):
        selection = self._document.createInstance("com.sun.star.sheet.SheetCellRanges")
        selection.addRangeAddresses([self._get_range(sheet, address).RangeAddress for address in addresses], False)
        self._document.CurrentController.setActiveSheet(self._get_sheet(sheet))
        self._document.CurrentController.select(selection if addresses[1:] else selection[0])

    def list_open_workbooks(self):
        """Return the sheet names of each workbook that is open in this Calc."""
        return [document.Sheets.ElementNames for document in get_desktop(self._context).Components]

    def recalculate(self):
        """Run a hard recalculation, and return its duration in seconds."""
        start = time.perf_counter()
        self._document.calculateAll()
        return time.perf_counter() - start

    def read(self, sheet, address=None):
        """Return rows of values, from A1 to the last used cell by default. A blank is "", an error an ErrorValue."""
        if address:
            cells = self._get_range(sheet, address)
        else:
            cells = self._get_sheet(sheet).createCursor()
            cells.gotoStartOfUsedArea(False)
            cells.gotoEndOfUsedArea(False)
            end = cells.RangeAddress
            cells = self._get_sheet(sheet).getCellRangeByPosition(0, 0, end.EndColumn, end.EndRow)

        def read_error(row_index, column_index):
            code = cells.getCellByPosition(column_index, row_index).getError()
            return {"error": ERRORS_BY_CODE.get(code, f"Err:{code}")}

        return [
            [read_error(row_index, column_index) if cell is None else cell for column_index, cell in enumerate(row)]
            for row_index, row in enumerate(cells.getDataArray())
        ]

    def get_value(self, sheet, address):
        return self.read(sheet, address)[0][0]

    def list_chart_ranges(self, sheet):
        """Return the data ranges of each chart on `sheet`."""
        return [
            [
                sequence.Values.SourceRangeRepresentation
                for sequence in chart.EmbeddedObject.getUsedData().DataSequences
                if sequence.Values
            ]
            for chart in self._get_sheet(sheet).Charts
        ]

    def choose_menu_item(self, title):
        """Dispatch the command that LibreOffice has registered for the menu item `title`. Return `read_dialog()`."""
        provider = self._context.ServiceManager.createInstance("com.sun.star.configuration.ConfigurationProvider")
        path = build_properties(nodepath="/org.openoffice.Office.Addons/AddonUI/OfficeMenuBar/org.regxl.calc/Submenu")
        items = provider.createInstanceWithArguments("com.sun.star.configuration.ConfigurationAccess", path)
        commands = {items[name].Title: items[name].URL for name in items.ElementNames}
        frame = self._document.CurrentController.Frame
        frame.activate()
        dispatcher = self._context.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
        dispatcher.executeDispatch(frame, commands[title], "", 0, build_properties(OnMainThread=True))
        return self.read_dialog()

    def _list_dialogs(self):
        """Return the dialogs that are open after the last click has been processed, newest first."""
        toolkit = self._document.CurrentController.Frame.ContainerWindow.Toolkit
        while True:
            callback = MainThreadCallback()
            self._context.ServiceManager.createInstance("com.sun.star.awt.AsyncCallback").addCallback(callback, None)
            if not callback.event.wait(MAIN_THREAD_TIMEOUT_SECONDS):
                raise TimeoutError(f"LibreOffice's main thread was busy for {MAIN_THREAD_TIMEOUT_SECONDS} s")
            windows = [toolkit.getTopWindow(index) for index in range(toolkit.TopWindowCount)]
            dialogs = [window for window in windows if hasattr(window, "endExecute") and window.isVisible()]
            if all(dialog.isEnabled() for dialog in dialogs):
                return dialogs
            time.sleep(POLL_SECONDS)

    def _list_controls(self, role):
        """Return the newest dialog's controls that have the accessibility `role`."""
        dialogs = [dialog.AccessibleContext for dialog in self._list_dialogs()[:1]]
        controls = [
            dialog.getAccessibleChild(index).AccessibleContext
            for dialog in dialogs
            for index in range(dialog.AccessibleChildCount)
        ]
        return [control for control in controls if control.AccessibleRole == role]

    def read_dialog(self):
        """Return the first label, the field texts and the button labels of the newest dialog, or None."""
        labels = self._list_controls(LABEL)
        if not labels:
            return None
        return {
            "text": labels[0].AccessibleName,
            "fields": [field.getText() for field in self._list_controls(TEXT)],
            "buttons": [button.AccessibleName for button in self._list_controls(PUSH_BUTTON)],
        }

    def set_field_text(self, index, text):
        self._list_controls(TEXT)[index].setText(text)

    def type_in_cell(self, sheet, address, text, is_array=False):
        """Type `text` and Enter, or Ctrl+Shift+Enter, key by key, so that AutoInput and validation apply."""
        self.select_ranges(sheet, address)
        window = self._document.CurrentController.Frame.ComponentWindow
        # An array formula would be limited to the selection. Moving the cursor clears that, as a click would.
        keys = [{"KeyCode": DOWN}, {"KeyCode": UP}] if is_array else []
        keys += [{"KeyChar": uno.Char(character)} for character in text]
        keys.append({"KeyCode": RETURN, "Modifiers": MOD1 | SHIFT if is_array else 0})
        for key in keys:
            window.Toolkit.keyPress(KeyEvent(Source=window, **key))
            window.Toolkit.keyRelease(KeyEvent(Source=window, **key))
        window.Toolkit.processEventsToIdle()

    def press_button(self, label, index=0):
        """Press a button of the newest dialog, and return `read_dialog()`."""
        previous_dialogs = self._list_dialogs()
        deadline = time.monotonic() + DIALOG_TIMEOUT_SECONDS
        buttons = [button for button in self._list_controls(PUSH_BUTTON) if button.AccessibleName == label]
        buttons[index].doAccessibleAction(0)
        # A closed dialog stays visible until the current iteration of its event loop ends.
        while self._list_dialogs() == previous_dialogs and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return self.read_dialog()

    def read_function_help(self):
        """Return each REG_ function's description and its (argument name, help) pairs from the Function Wizard."""
        functions = self._context.ServiceManager.createInstance("com.sun.star.sheet.FunctionDescriptions")
        records = ({field.Name: field.Value for field in function} for function in functions)
        return {
            record["Name"]: [
                record["Description"],
                [[argument.Name, argument.Description] for argument in record["Arguments"]],
            ]
            for record in records
            if record["Name"].startswith("REG_")
        }

    def save(self, path):
        """Save a copy, in the format of the suffix of `path`."""
        path = Path(path)
        self._document.storeToURL(path.as_uri(), build_properties(FilterName=FILTERS_BY_SUFFIX[path.suffix]))

    def save_as(self, path, password=None):
        """Run File > Save As. Unlike with `save`, the open document takes the new path and format."""
        path = Path(path)
        options = {"Password": password} if password else {}
        self._document.storeAsURL(path.as_uri(), build_properties(FilterName=FILTERS_BY_SUFFIX[path.suffix], **options))

    def is_modified(self):
        return self._document.isModified()

    def read_metadata(self, sheet):
        """Return the records that the extension's menu sends with `sheet`, by running its code in this process."""
        extension = types.ModuleType("regxl_calc")
        extension.__path__ = [str(Path(__file__).parents[2] / "regxl" / "calc" / "extension")]
        sys.modules["regxl_calc"] = extension
        return importlib.import_module("regxl_calc.sheets").read_used_range(self._document, sheet, []).metadata

    def close(self):
        self._document.close(True)


def get_desktop(context):
    return context.getValueByName("/singletons/com.sun.star.frame.theDesktop")


def load_document(context, url):
    """Return the document at `url`, with its macros disabled."""
    document = get_desktop(context).loadComponentFromURL(url, "_blank", 0, build_properties(MacroExecutionMode=0))
    if document is None:
        raise OSError(f"LibreOffice cannot open {url}")
    return document


def connect_to_office(pipe_name):
    resolver = uno.getComponentContext().ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(1200):
        with contextlib.suppress(NoConnectException):
            return resolver.resolve(f"uno:pipe,name={pipe_name};urp;StarOffice.ComponentContext")
        time.sleep(0.1)
    raise TimeoutError(f"LibreOffice did not accept a connection on the pipe {pipe_name}")


def main(pipe_name):
    context = connect_to_office(pipe_name)
    books = []
    for line in sys.stdin:
        book_index, method, arguments = json.loads(line)
        try:
            if book_index is None:
                books.append(Book(context, load_document(context, *arguments)))
                reply = [None, len(books) - 1]
            else:
                reply = [None, getattr(books[book_index], method)(*arguments)]
        except Exception:
            reply = [traceback.format_exc(), None]
        print(json.dumps(reply), flush=True)
    with contextlib.suppress(DisposedException):
        for document in list(get_desktop(context).Components):
            if hasattr(document, "close"):
                document.close(True)
        get_desktop(context).terminate()


if __name__ == "__main__":
    main(sys.argv[1])
