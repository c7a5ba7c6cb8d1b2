"""Run the VBA of a built .xlam or .xlsm in pyopenvba's interpreter, with its Windows calls sent to a bridge."""

import re
from functools import cache
from pathlib import Path

from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication, Workbook
from pyopenvba.interpreter import _runtime
from pyopenvba.interpreter._objects import VBAObject, method
from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, VBAErrorValue, VBAInt, error

from regxl.excel.bridge import call_procedure
from regxl.excel.constants import UDF_MODULE
from tests.hosts.vba_packing import install_fast_packing
from tests.hosts.vba_stand_ins import StandInState
from tests.hosts.vba_strict import StrictInterpreter, preprocess_source
from tests.hosts.wine_values import Array, Error

OK = 1
CANCEL = 2
YES = 6
NO = 7
START_SERVER = 1
STOP_SERVER = -1
OMITTED = MISSING
MODULE_KINDS = {"ThisWorkbook": "document", "RegxlTransport": "class"}

# The interpreter cannot call a DLL, so this replaces the Declare statement of XLPyDLLActivateAuto.
DECLARE_REPLACEMENT = """
Public Function XLPyDLLActivateAuto(ByRef Result As Variant, ByVal Config As String, ByVal mode As Long) As Long
    Dim activationResult As Variant
    activationResult = BridgeActivate("{library}", Config, mode)
    If IsObject(activationResult(1)) Then Set Result = activationResult(1) Else Result = activationResult(1)
    XLPyDLLActivateAuto = activationResult(0)
End Function
"""


# Every test loads the same modules, and parsing them takes longer than most tests do.
_runtime.parse_module = cache(_runtime.parse_module)


class LocalBridge:
    """A bridge to regxl in this process. It converts arguments as pywin32 does, which test_wine.py verifies."""

    def __init__(self):
        self.calls = []

    def get_setting(self, application, section, name, default):
        return name

    def load_library(self, path):
        return 1

    def activate_server(self, library, command, mode):
        return 0, 1 if mode == START_SERVER else None

    def call_method(self, server, method, module, name, arguments):
        assert (method, module) == ("CallUDF", UDF_MODULE)
        self.calls.append((name, arguments))
        return Array.of(*call_procedure(name, *to_pywin32(arguments)))


def to_pywin32(value):
    if isinstance(value, Array):
        assert len(value.bounds) == 1, "the VBA sends flat arrays"
        return tuple(map(to_pywin32, value.items))
    return value.scode if isinstance(value, Error) else value


class Excel:
    """An interpreter with the VBA project of `macro_file` loaded. The file's sheets are not opened."""

    bits = 64
    """The bitness of Office. The `bits` fixture runs a test with each."""

    def __init__(self, macro_file, bridge=None, strict=True):
        self.bridge = bridge or LocalBridge()
        self.app = ExcelApplication()
        self.application = self.app.application
        if strict:
            self.app.interpreter = StrictInterpreter(self.app.interpreter.host, self.bits)
            self.application.interpreter = self.app.interpreter
        install_fast_packing(self.app.interpreter)
        self.start_count = 0
        self.server = None
        macro_file = Path(macro_file)
        self.this_workbook = Workbook(self.application, macro_file.name, str(macro_file.parent))
        self.application._this_workbook = self.this_workbook
        self.stand_ins = StandInState(self.app, is_addin=macro_file.suffix == ".xlam")
        self._load_modules(macro_file)

    def _load_modules(self, macro_file):
        with ExcelFile(macro_file) as macro_workbook:
            sources = macro_workbook.vba_modules()
        sources = {name: preprocess_source(source, self.bits) for name, source in sources.items()}
        library = re.search('XLPyDLLActivateAuto Lib "(.*?)"', sources["RegxlTransport"])[1]
        for name, source in sources.items():
            code = re.sub(r"(?m)^(Attribute|Private Declare) .*\n|WithEvents ", "", source)
            if not name.startswith("Sheet"):
                self.app.add_module(code, name=name, kind=MODULE_KINDS.get(name, "standard"))
        self.app.add_module(DECLARE_REPLACEMENT.format(library=library), name="Declared")
        self.app.interpreter._intrinsics = self.app.interpreter._intrinsics | {
            "getsetting": lambda _, arguments, __: self.bridge.get_setting(*arguments),
            "loadlibrary": lambda _, arguments, __: VBAInt(
                self.bridge.load_library(*arguments), "LongLong" if self.bits == 64 else "Long"
            ),
            "bridgeactivate": lambda _, arguments, __: self._activate_server(*map(from_vba, arguments)),
        }

    def _activate_server(self, library, command, mode):
        self.start_count += int(mode == START_SERVER)
        status, activation_result = self.bridge.activate_server(library, command, mode)
        result = to_vba(activation_result)
        if isinstance(activation_result, int):
            result = self.server = Server(self.bridge, activation_result)
        return VBAArray([(0, 1)], items=[VBAInt(status), result])

    def load_addin(self, addin):
        """Load `addin` as a second VBA project, which `Workbooks` finds by name and `Application.Run` can call."""
        self.stand_ins.addins[addin.this_workbook.name] = addin
        # In Excel both projects share one Application, whose functions see this project's workbooks.
        addin.application.worksheet_function = self.application.worksheet_function

    def open_workbook(self, path):
        return self.app.open_workbook(path)

    def get_range(self, address, sheet=None):
        target = self.app.workbook.sheet_named(sheet) if sheet else self.app.workbook.active_sheet
        return target.vba_get("Range", [address])

    def evaluate_formula(self, name, *arguments):
        """Return the result of the VBA function `name`. Pass a Range for each reference, as Excel does."""
        result = self.app.run(name, *map(to_vba, arguments))
        return _convert_errors(result)

    def click_button(self, command, *answers):
        """Run the ribbon's `command`, reply to its message boxes with `answers`, and return the text of each."""
        self.app.dialogs.clear()
        self.app.interpreter.answers[:] = [VBAInt(answer) for answer in answers]
        self.app.run(self.stand_ins.get_callback_name("Clicked"), self.stand_ins.create_control(command))
        assert not self.app.interpreter.answers, "an expected message box was not shown"
        return [prompt for _, prompt, _, _ in self.app.dialogs]


class Server(VBAObject):
    def __init__(self, bridge, pointer):
        self.bridge, self.pointer = bridge, pointer

    @method
    def CallUDF(self, *arguments):
        try:
            return to_vba(self.bridge.call_method(self.pointer, "CallUDF", *map(from_vba, arguments)))
        except OSError as os_error:
            raise error(440, str(os_error)) from None


def from_vba(value):
    if isinstance(value, VBAArray):
        return Array(value.element_type, list(value.bounds), [from_vba(item) for item in value.items])
    if isinstance(value, VBAErrorValue):
        return Error(value.number)
    if value is EMPTY:
        return None
    assert isinstance(value, int | float | str), f"{value!r} must not be sent to Python"
    return int(value) if isinstance(value, VBAInt) else value


def to_vba(value):
    if isinstance(value, Array):
        return VBAArray(value.bounds, element_type=value.element_type, items=[to_vba(item) for item in value.items])
    if isinstance(value, Error):
        return VBAErrorValue(value.number)
    if value is None:
        return EMPTY
    return VBAInt(value) if type(value) is int else value


def _convert_errors(result):
    if isinstance(result, list):
        return [_convert_errors(item) for item in result]
    return Error(result.number) if isinstance(result, VBAErrorValue) else result
