"""Run a function in a new hidden Excel process, with a timeout. The user's own Excel is never used or terminated."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import pythoncom
import win32api
import win32com.client
import win32con
import win32event
import win32gui
import win32process

from regxl.excel import registry

_QUIT_TIMEOUT_SECONDS = 10


class ExcelUnavailableError(Exception):
    """Excel could not be automated, so the add-in was not tested."""


def has_excel() -> bool:
    return bool(registry.read_values(r"HKCR\Excel.Application\CLSID"))


def run_in_com_thread[T](task: Callable[[], T]) -> Future[T]:
    """Start `task` in a daemon thread with COM initialized, and return its future.

    A COM call cannot be interrupted, so a timeout can only abandon the thread.
    """
    future: Future[T] = Future()

    def run_task() -> None:
        pythoncom.CoInitialize()
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run_task, daemon=True).start()
    return future


def run_in_hidden_excel[T](task: Callable[[Any], T], timeout_seconds: float) -> T:
    """Return the result of `task`, which receives Excel's Application and must close the workbooks that it opens.

    Raise TimeoutError after `timeout_seconds`, and ExcelUnavailableError if Excel cannot be automated.
    """
    if not has_excel():
        raise ExcelUnavailableError("no desktop Excel was found on this computer.")
    session = _ExcelSession()
    thread_future = run_in_com_thread(lambda: session.run_task(task))
    try:
        return session.result_future.result(timeout_seconds)
    finally:
        with suppress(TimeoutError):
            thread_future.exception(_QUIT_TIMEOUT_SECONDS if session.result_future.done() else 0)
        session.terminate_process(_QUIT_TIMEOUT_SECONDS if thread_future.done() else 0)


def describe_com_error(error: Any) -> str:
    """Return Excel's description of a COM error, or the generic COM message if there is none."""
    description = error.excepinfo[2] if error.excepinfo else None
    return str(description or error.strerror).strip().rstrip(".") + "."


class _ExcelSession:
    def __init__(self) -> None:
        self.result_future: Future[Any] = Future()
        self.process_id = 0
        self.process_handle: Any = None
        """Set only while regxl is known to be the only user of the process."""

    def run_task(self, task: Callable[[Any], Any]) -> None:
        try:
            excel, initial_workbook_count = self._start_excel()
        except Exception as error:
            self.result_future.set_exception(error)
            return
        try:
            self.result_future.set_result(task(excel))
        except Exception as error:
            self.result_future.set_exception(error)
        # Windows may send a workbook that the user opens meanwhile to this Excel.
        if excel.Workbooks.Count > initial_workbook_count:
            self.process_handle = None
            excel.DisplayAlerts = excel.Visible = excel.UserControl = True
        else:
            excel.Quit()

    def _start_excel(self) -> tuple[Any, int]:
        """Return a new Excel's Application and its workbook count, or raise ExcelUnavailableError."""
        from regxl.excel.safe_xlwings import RetryProxy

        existing_process_ids = set(win32process.EnumProcesses())
        try:
            # Unlike Dispatch, this asks for a new process.
            excel = RetryProxy(win32com.client.DispatchEx("Excel.Application"))
            # A thread ID of 0 means that the window handle is invalid, and so is the process ID.
            thread_id, self.process_id = win32process.GetWindowThreadProcessId(excel.Hwnd)
            if not thread_id or self.process_id in existing_process_ids:
                raise ExcelUnavailableError(
                    "Windows returned an Excel process that may be yours, so regxl did not use it."
                )
            with suppress(win32api.error):
                access_rights = win32con.PROCESS_TERMINATE | win32con.SYNCHRONIZE
                self.process_handle = win32api.OpenProcess(access_rights, False, self.process_id)
            excel.DisplayAlerts = False
            return excel, excel.Workbooks.Count
        except pythoncom.com_error as error:
            raise ExcelUnavailableError(
                f"Excel failed to start through COM automation: {describe_com_error(error)}"
            ) from error
        except AttributeError as error:
            # pywin32 raises AttributeError for a member that it could not look up.
            raise ExcelUnavailableError("Excel started, but did not respond to COM automation.") from error

    def terminate_process(self, timeout_seconds: int) -> None:
        """Terminate regxl's Excel if it is still running after `timeout_seconds` and has no visible window."""
        if self.process_handle and not self._wait_for_exit(timeout_seconds) and not self._has_visible_window():
            with suppress(win32api.error):
                win32api.TerminateProcess(self.process_handle, 1)
            # The add-in file stays locked until the process exits.
            self._wait_for_exit(_QUIT_TIMEOUT_SECONDS)

    def _wait_for_exit(self, timeout_seconds: int) -> bool:
        return win32event.WaitForSingleObject(self.process_handle, timeout_seconds * 1000) == win32event.WAIT_OBJECT_0

    def _has_visible_window(self) -> bool:
        windows: list[int] = []
        win32gui.EnumWindows(lambda window, _: windows.append(window) or True, None)  # type: ignore[func-returns-value]
        return any(
            win32process.GetWindowThreadProcessId(window)[1] == self.process_id
            and win32gui.IsWindowVisible(window)
            and win32gui.GetClassName(window) == "XLMAIN"
            for window in windows
        )
