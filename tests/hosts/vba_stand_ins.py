"""Stand-ins for the members of Excel's object model that pyopenvba's interpreter lacks.

Dialogs give scripted answers, settings are stored values, and a second VBA project is a second interpreter.
"""

import re
import zipfile
from pathlib import Path

from pyopenvba.apps.excel import Application, Range, Workbook, Worksheet
from pyopenvba.apps.excel._io import save_workbook
from pyopenvba.apps.excel._model import Workbooks
from pyopenvba.interpreter._objects import MemberSpec, VBAObject, member, method
from pyopenvba.interpreter._runtime import Collection
from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, VBAInt, error

XL_INTERRUPT = 1
XL_A1 = 1
XL_LIST_SEPARATOR = 5
XL_OPEN_XML_WORKBOOK = 51
XL_PIVOT_CELL_VALUE = 0
XL_PIVOT_CELL_BLANK = 9


class StandInState:
    """The state behind the stand-ins, for a test to set and read."""

    def __init__(self, app, is_addin):
        app.application.stand_ins = self
        self.is_addin = is_addin
        self.cancel_key = XL_INTERRUPT
        self.status_history = [False]
        """Every value that the status bar has had."""
        self.list_separator = ","
        self.compatibility_mode = False
        self.file_format = VBAInt(XL_OPEN_XML_WORKBOOK)
        self.date_1904 = False
        self.selections = []
        """What the user selects in each range box or file dialog: a Range, a path, or False for Cancel."""
        self.dialog_defaults = []
        """The text that each range box or file dialog opened with."""
        self.help_by_macro = {}
        self.rejects_hidden_macros = False
        self.links = {}
        """Each workbook's links, by its name."""
        self.opened_paths = []
        self.saved_copies = []
        self.copied_series_prefix = ""
        """The workbook that a copied chart's series still name, if any."""
        self.addins = {}
        """Other loaded projects, by file name."""
        self.to_local_path = Path
        """Converts a path from the bridge to a path on this system."""

    def get_callback_name(self, suffix):
        return f"Regxl{'Addin' if self.is_addin else 'Template'}{suffix}"

    def create_control(self, tag):
        return IRibbonControl(tag)


class IRibbonControl(VBAObject):
    def __init__(self, tag):
        self.tag = tag

    @member
    def Tag(self):
        return self.tag


class Series(VBAObject):
    def __init__(self, cells):
        self.cells = cells

    @member
    def Formula(self):
        return f"=SERIES(,,{self.cells},1)"


class PivotTable(VBAObject):
    """`depths` has the number of row items for each row of `values`, or None for a blank line."""

    def __init__(self, values, depths):
        self.values, self.depths = values, depths

    @member
    def DataBodyRange(self):
        return self.values

    @member
    def DataFields(self):
        return _create_collection(["Sum of values"])


class PivotCell(VBAObject):
    def __init__(self, cell):
        [pivot] = cell.sheet.pivots
        self.depth = pivot.depths[cell.vba_get("Row") - pivot.values.vba_get("Row")]

    @member
    def PivotCellType(self):
        return VBAInt(XL_PIVOT_CELL_BLANK if self.depth is None else XL_PIVOT_CELL_VALUE)

    @member
    def RowItems(self):
        if self.depth is None:
            raise error(1004)
        return _create_collection(["item"] * self.depth)


class Chart(VBAObject):
    """Also stands in for its ChartObject."""

    def __init__(self, series):
        self.series = series

    @member
    def Chart(self):
        return self

    @method
    def SeriesCollection(self):
        return _create_collection(self.series)


def _create_collection(items):
    collection = Collection()
    for item in items:
        collection.Add(item)
    return collection


def _get_state(excel_object):
    return getattr(excel_object, "application", excel_object).stand_ins


def _register_member(owner, name, getter, setter=None, parameters="", replace=False):
    assert replace or name.lower() not in owner._vba_members, f"the interpreter now has {name}"
    kind = "method" if parameters else "property"
    owner._vba_members[name.lower()] = MemberSpec(name, kind, getter, setter, parameters=tuple(parameters.split()))


def _register_stored_property(owner, name, attribute):
    _register_member(
        owner,
        name,
        lambda self: getattr(_get_state(self), attribute),
        lambda self, new: setattr(_get_state(self), attribute, new),
    )


def _show_input_box(application, prompt, title, default, left, top, help_file, help_id, kind):
    assert kind == 8
    assert len(prompt) <= 255
    _get_state(application).dialog_defaults.append(default)
    return _get_state(application).selections.pop(0)


def _get_save_as_filename(application, initial_name, file_filter, filter_index, title):
    assert file_filter.count(",") % 2, "the filter is pairs of a label and a pattern"
    _get_state(application).dialog_defaults.append(initial_name)
    return _get_state(application).selections.pop(0)


def _save_copy_as(book, filename):
    path = _get_state(book).to_local_path(filename)
    save_workbook(book, path)
    _get_state(book).saved_copies.append(path)
    return EMPTY


def _show_status(application, text):
    _get_state(application).status_history.append(text)


def _set_macro_options(application, macro, description, *other_arguments):
    if _get_state(application).rejects_hidden_macros and _get_state(application).is_addin:
        raise error(1004, "Cannot edit a macro on a hidden workbook.")
    _get_state(application).help_by_macro[macro] = (description, other_arguments[4], list(other_arguments[-1].items))
    return EMPTY


def _get_link_sources(book, kind):
    links = _get_state(book).links.get(book.name)
    return VBAArray([(1, len(links))], items=list(links)) if links else EMPTY


def _change_link(book, old, new, kind):
    if any(sheet.protection for sheet in book.sheets_):
        raise error(1004, "Method 'ChangeLink' failed.")
    links = _get_state(book).links[book.name]
    links[links.index(old)] = new
    book.saved = False
    return EMPTY


def _open_workbook(books, filename, *options):
    """Open `filename` and ignore `options`, which the interpreter's Open does not accept."""
    path = _get_state(books).to_local_path(filename)
    _get_state(books).opened_paths.append(path)
    return books.Open(str(path))


def _get_workbook(books, index):
    """Return a workbook or an add-in. Excel finds an add-in by name, but does not count it among the workbooks."""
    addin = _get_state(books).addins.get(index)
    return addin.this_workbook if addin else books.Item(index)


def _run_macro(application, macro, *arguments):
    file_name, _, name = macro.partition("!")
    addin = _get_state(application).addins.get(file_name.strip("'"))
    assert addin, f"Excel would look for {file_name} in the working directory"
    if not addin.app.interpreter.find_procedure(name)[0]:
        raise error(1004, f"Cannot run the macro {macro}.")
    return addin.app.interpreter.run(name, arguments)


def _add_workbook(books, template):
    """Add a workbook from `template`, which the interpreter's Add does not accept."""
    if template is MISSING:
        return books.Add()
    book = _open_workbook(books, template)
    book.name, book.path = f"{Path(book.name).stem}1", ""
    return book


def _copy_sheet(sheet, before, after):
    """Copy `sheet` without charts, validation or conditional formats, which the interpreter cannot copy."""
    assert after.vba_get("Visible") == -1, "Microsoft does not document a copy after a hidden sheet"
    with zipfile.ZipFile(_get_state(sheet.book).opened_paths[-1]) as archive:
        parts = [archive.read(name).decode() for name in archive.namelist() if name.startswith("xl/charts/chart")]
    prefix = _get_state(sheet.book).copied_series_prefix
    charts = [Chart([Series(prefix + cells) for cells in re.findall("<c:f>(.*?)</c:f>", part)]) for part in parts]
    sheet.shapes_.clear()
    sheet.validations.clear()
    sheet.part_name = ""
    sheet.Copy(before, after)
    after.book.active_sheet.charts = _create_collection(charts)
    return EMPTY


_register_stored_property(Application, "EnableCancelKey", "cancel_key")
_register_member(Application, "StatusBar", lambda self: _get_state(self).status_history[-1], _show_status, replace=True)
_register_stored_property(Workbook, "IsAddin", "is_addin")
_register_stored_property(Workbook, "Excel8CompatibilityMode", "compatibility_mode")
_register_stored_property(Workbook, "FileFormat", "file_format")
_register_stored_property(Workbook, "Date1904", "date_1904")
_register_member(Application, "Visible", lambda _: True, replace=True)
_register_member(Application, "ReferenceStyle", lambda _: VBAInt(XL_A1))
_register_member(
    Application,
    "International",
    lambda self, index: {XL_LIST_SEPARATOR: _get_state(self).list_separator}[index],
    None,
    "Index",
)
_register_member(
    Application, "InputBox", _show_input_box, None, "Prompt Title Default Left Top HelpFile HelpContextID Type"
)
_register_member(
    Application,
    "MacroOptions",
    _set_macro_options,
    None,
    "Macro Description HasMenu MenuText HasShortcutKey ShortcutKey Category StatusBar HelpContextID HelpFile "
    "ArgumentDescriptions",
)
_register_member(Application, "DefaultFilePath", lambda _: str(Path.home()))
_register_member(
    Application, "GetSaveAsFilename", _get_save_as_filename, None, "InitialFilename FileFilter FilterIndex Title"
)
_register_member(Workbook, "SaveCopyAs", _save_copy_as, None, "Filename")
_register_member(Workbook, "LinkSources", _get_link_sources, None, "Type")
_register_member(Workbook, "ChangeLink", _change_link, None, "Name NewName Type")
Application._vba_members["run"] = MemberSpec("Run", "method", _run_macro, varargs=True)
Workbooks._vba_members["item"] = MemberSpec("Item", "property", _get_workbook, default=True, parameters=("Index",))
_register_member(Workbooks, "Open", _open_workbook, None, "Filename UpdateLinks ReadOnly AddToMru", replace=True)
_register_member(Workbooks, "Add", _add_workbook, None, "Template", replace=True)
_register_member(Worksheet, "ChartObjects", lambda sheet, index: sheet.charts, None, "Index")
_register_member(
    Worksheet, "PivotTables", lambda sheet, index: _create_collection(getattr(sheet, "pivots", ())), None, "Index"
)
_register_member(Range, "PivotCell", PivotCell)
_register_member(Worksheet, "Copy", _copy_sheet, None, "Before After", replace=True)
