"""The two registry values with which Excel starts this Python, and a test of that launch from outside Excel."""

# mypy knows winreg and WinDLL only when it runs for Windows.
# mypy: disable-error-code=attr-defined

import ctypes
import importlib.metadata
import subprocess
import sys
import uuid
import winreg
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pythoncom
import win32api
import win32com.client

from regxl import interpreter
from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.errors import InputError
from regxl.excel import automation, registry
from regxl.excel.constants import FORMULA_PROTOCOL, UDF_MODULE, XLWINGS_VERSION

# The key that VBA's GetSetting("regxl", "Bridge", ...) reads.
_REGXL_KEY = r"Software\VB and VBA Program Settings\regxl"
_BRIDGE_KEY = rf"{_REGXL_KEY}\Bridge"
_DLL_NAME = f"xlwings{64 if sys.maxsize > 2**32 else 32}-{XLWINGS_VERSION}.dll"
_START_SERVER = 1
_STOP_SERVER = -1
_TIMEOUT_SECONDS = 60
_REPAIR_FIX = (
    "In regxl's directory, run: uv sync --reinstall, then uv run regxl install. "
    "If that does not help, ask whether security software blocks that Python."
)


class _Variant(ctypes.Structure):
    _fields_ = (("type", ctypes.c_ushort), ("reserved", ctypes.c_ushort * 3), ("pointers", ctypes.c_void_p * 2))


@dataclass(frozen=True)
class LaunchSettings:
    command: str
    dll_directory: str
    """The directory of xlwings' 32-bit and 64-bit DLLs."""

    @classmethod
    def from_current_interpreter(cls) -> LaunchSettings:
        interpreter.require_persistent_environment("regxl install")
        isolation_flags = " ".join(interpreter.get_isolation_flags())
        python = _make_dll_safe_path(Path(sys.executable))
        return cls(
            f'"{python}" {isolation_flags} -m regxl.excel.server $(CLSID)', _make_dll_safe_path(_find_dll().parent)
        )

    @classmethod
    def load(cls) -> LaunchSettings | None:
        registry_values = registry.read_values(rf"HKCU\{_BRIDGE_KEY}")
        return (
            cls(str(registry_values["command"]), str(registry_values.get("folder", "")))
            if "command" in registry_values
            else None
        )

    def save(self) -> None:
        try:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _BRIDGE_KEY) as key:
                winreg.SetValueEx(key, "Command", 0, winreg.REG_SZ, self.command)
                winreg.SetValueEx(key, "Folder", 0, winreg.REG_SZ, self.dll_directory)
        except OSError as error:
            raise InputError(f"Could not write HKCU\\{_BRIDGE_KEY}: {error.strerror}. Ask IT to allow it.") from error

    @staticmethod
    def delete() -> None:
        for key in (_BRIDGE_KEY, _REGXL_KEY):
            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)

    @property
    def python(self) -> str:
        return self.command.removeprefix('"').partition('"')[0]

    @property
    def dll(self) -> Path:
        return Path(self.dll_directory, _DLL_NAME)

    @contextmanager
    def start_server(self) -> Iterator[Any]:
        """Yield the COM server, started by xlwings' DLL as the add-in starts it. Raise OSError if it does not start."""
        activate = ctypes.WinDLL(str(self.dll)).XLPyDLLActivateAuto
        # The DLL keeps one class ID for each command line, and COM may still have a stopped server under it.
        command = f"{self.command} {uuid.uuid4()}".encode("mbcs")
        result = _Variant()
        try:
            if activate(ctypes.byref(result), command, _START_SERVER):
                raise OSError(" ".join(ctypes.wstring_at(result.pointers[0]).split()))
            interface = pythoncom.ObjectFromAddress(result.pointers[0], pythoncom.IID_IDispatch)
            yield win32com.client.dynamic.DumbDispatch(interface)
        finally:
            activate(ctypes.byref(result), command, _STOP_SERVER)

    def check_connection(self) -> Diagnostic:
        """Calculate a formula through xlwings' DLL and the COM server, without Excel or the VBA."""
        subject = "Excel bridge"
        try:
            reply = automation.run_in_com_thread(self._call_test_formula).result(_TIMEOUT_SECONDS)
        except TimeoutError:
            return Diagnostic(
                subject,
                DiagnosticStatus.FAILED,
                f"Python did not respond within {_TIMEOUT_SECONDS} seconds.",
                _REPAIR_FIX,
            )
        except (OSError, pythoncom.com_error) as error:
            return Diagnostic(
                subject, DiagnosticStatus.FAILED, self._diagnose_startup_failure() or str(error), _REPAIR_FIX
            )
        row_count, _, value = reply[:3]
        detail = f"REG_MAE({{1,-5}}) gave {value} outside Excel." if row_count else value
        if value == 3:
            return Diagnostic(subject, DiagnosticStatus.FOUND, detail)
        return Diagnostic(subject, DiagnosticStatus.FAILED, detail, _REPAIR_FIX)

    def _call_test_formula(self) -> Any:
        """Return the encoded reply to REG_MAE({1,-5}), or the error reply to the protocol check."""
        packed_errors = (1, 2, (1.0, -5.0), None, None)
        with self.start_server() as server:
            reply = server.CallUDF(UDF_MODULE, "greet", (FORMULA_PROTOCOL,))
            if not reply[0]:
                return reply
            return server.CallUDF(UDF_MODULE, "REG_MAE", _build_variant_array([[["", 0, 0, 0, 0, [packed_errors]]]]))

    def _diagnose_startup_failure(self) -> str:
        """Return why Python fails to start, or an empty string if the cause is unknown.

        The DLL discards Python's output, so this repeats the server's imports in a subprocess.
        """
        command = f'{self.command.rpartition(" -m ")[0]} -c "import {UDF_MODULE}"'
        try:
            process = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            return ""
        except OSError as error:
            return f"Windows could not run {self.python}: {error.strerror}."
        error_lines = process.stderr.splitlines()
        return f"Python stopped with {error_lines[-1]}." if error_lines else ""


def _build_variant_array(items: Sequence[Any]) -> Any:
    """Return `items` as nested VARIANT arrays, as VBA sends them. pywin32 would make nested lists one 2-D array."""
    elements = [_build_variant_array(item) if isinstance(item, list | tuple) else item for item in items]
    return win32com.client.VARIANT(pythoncom.VT_ARRAY | pythoncom.VT_VARIANT, elements)


def _find_dll() -> Path:
    """Return the path of xlwings' DLL, or raise InputError.

    A wheel's data files are installed in the environment's root, or in the user base for `pip install --user`.
    """
    for file in importlib.metadata.files("xlwings") or ():
        # Some installers record Windows paths with backslashes, which `file.name` does not split.
        if str(file).endswith(_DLL_NAME):
            path = Path(str(file.locate())).resolve()
            if path.exists():
                return path
    raise InputError(f"{_DLL_NAME} is missing. Run: pip install --force-reinstall xlwings=={XLWINGS_VERSION}")


def _make_dll_safe_path(path: Path) -> str:
    """Return `path` or its 8.3 short form, whichever the DLL accepts. Raise InputError if it accepts neither.

    The DLL takes its command in the system's code page, and expands `$(...)` in it.
    """
    for candidate in (str(path), win32api.GetShortPathName(str(path))):
        if "$(" not in candidate and candidate.encode("mbcs", "replace").decode("mbcs") == candidate:
            return candidate
    raise InputError(f"Excel cannot start a program in {path}. Move regxl to a path of ASCII characters without '$('.")
