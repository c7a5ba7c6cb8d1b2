"""Runs under Wine as a stand-in for Excel: a COM server that runs the opened add-in's VBA in the strict interpreter.

Usage: `python -m tests.hosts.wine_excel DIRECTORY CLSID [shared]`. DIRECTORY/behaviour selects the faults to simulate,
and each call is logged in DIRECTORY/PID.log. It has only the members that `regxl.excel.smoke_test` uses. `shared`
simulates the user's own Excel, which Windows returns to other programs.
"""

import os
import sys
import threading
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pythoncom
import pywintypes
import win32api
import win32con
import win32gui
import winerror
from win32com.server import policy, util
from win32com.server.exception import COMException

NAME_ERROR = 0x800A0000 + 2029 - 2**32
open_call_counter = count()


def write_log(*fields):
    with (directory / f"{os.getpid()}.log").open("a", encoding="utf-8") as file:
        print(*fields, file=file)


def inject_fault(stage):
    if f"hangs {stage}" in behaviour:
        threading.Event().wait()
    if f"crashes {stage}" in behaviour:
        os._exit(1)
    if f"raises {stage}" in behaviour:
        raise COMException("Excel cannot open this file.")


class ComObject:
    """Base class that declares the members that late-bound clients can use, and logs each property assignment."""

    _public_methods_ = _public_attrs_ = ()

    def __setattr__(self, name, value):
        if name in self._public_attrs_:
            write_log(name, "=", value)
        super().__setattr__(name, value)


class Application(ComObject):
    _public_methods_ = ("Quit",)
    _public_attrs_ = ("Hwnd", "Version", "Workbooks", "AutomationSecurity", "DisplayAlerts", "Visible", "UserControl")

    def __init__(self):
        security = 3 if "automation policy" in behaviour else 1
        vars(self).update(
            Hwnd=0 if "no window" in behaviour else window,
            Version="16.0",
            Workbooks=util.wrap(Workbooks()),
            AutomationSecurity=security,
            DisplayAlerts=True,
            Visible=False,
            UserControl=False,
        )

    def Quit(self):
        write_log("Quit")
        inject_fault("on quitting")
        win32api.PostThreadMessage(win32api.GetCurrentThreadId(), win32con.WM_QUIT, 0, 0)


class Workbooks(ComObject):
    _public_methods_ = ("Open", "Add")
    _public_attrs_ = ("Count",)
    Count = 0

    def Open(self, path, update_links, read_only):
        from tests.hosts import wine_host
        from tests.hosts.vba import Excel

        write_log("Open", Path(path).name, "read-only" if read_only else "writable")
        if "the user opens a workbook" in behaviour:
            vars(self)["Count"] = 1
        inject_fault("on opening")
        bridge = SimpleNamespace(**vars(wine_host))
        if "no child processes" in behaviour:
            bridge.activate_server = lambda *_: (
                -1,
                "Could not create Python process.\nError message: Access is denied.",
            )
        released_template = Path(__file__).parents[1] / "excel" / "released" / "template-0.1.xlsm"
        self.excel = Excel(released_template if "released macros" in behaviour else path, bridge)

    def Add(self):
        self.excel.app.add_workbook()
        return util.wrap(Book(self.excel))


class Book(ComObject):
    """Also stands in for its only sheet."""

    _public_methods_ = ("Worksheets", "Range", "Close")

    def __init__(self, excel):
        self.excel = excel

    def Worksheets(self, index):
        return util.wrap(self)

    def Range(self, address):
        from tests.hosts.vba_automation import Dispatch

        return util.wrap(Cell(Dispatch(self.excel.get_range(address))))

    def Close(self, save_changes):
        write_log("Close", save_changes)


class Cell:
    _public_methods_ = ()
    _public_attrs_ = ("Value2", "Formula")

    def __init__(self, cell):
        vars(self)["cell"] = cell

    def __getattr__(self, name):
        if name not in self._public_attrs_:
            raise AttributeError(name)
        if name == "Value2" and "macros disabled" in behaviour:
            return NAME_ERROR
        return 2.0 if "wrong number" in behaviour else getattr(self.cell, name)

    def __setattr__(self, name, value):
        setattr(self.cell, name, value)


class Factory(policy.DesignatedWrapPolicy):
    """The class factory, and the dispatch policy of every object of the stand-in."""

    def _getidsofnames_(self, names, locale):
        if "busy at first" in behaviour and names[0] == "Open" and next(open_call_counter) < 3:
            write_log("Busy")
            raise COMException(hresult=winerror.RPC_E_CALL_REJECTED)
        return super()._getidsofnames_(names, locale)

    def _CreateInstance_(self, class_id, interface):
        inject_fault("on starting")
        return util.wrap(Application(), interface)


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    class_id = pywintypes.IID(sys.argv[2])
    is_shared = "shared" in sys.argv
    behaviour = (directory / "behaviour").read_text()
    # Detach from the inherited streams, as a real Excel does, so that no reader blocks on them.
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    window_class = win32gui.WNDCLASS()
    window_class.lpszClassName, window_class.lpfnWndProc = "XLMAIN", {}
    # Without a display, Wine creates only message-only windows.
    window = win32gui.CreateWindow(
        win32gui.RegisterClass(window_class), "", 0, 0, 0, 9, 9, win32con.HWND_MESSAGE, 0, 0, None
    )
    policy.DefaultPolicy = Factory
    registration_flags = pythoncom.REGCLS_MULTIPLEUSE if is_shared else pythoncom.REGCLS_SINGLEUSE
    pythoncom.CoRegisterClassObject(
        class_id, pythoncom.MakePyFactory(class_id), pythoncom.CLSCTX_LOCAL_SERVER, registration_flags
    )
    write_log("Started")
    pythoncom.PumpMessages()
    os._exit(0)
