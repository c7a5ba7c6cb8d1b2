"""`regxl install`, `uninstall` and `doctor` for Excel: one file in the user's startup directory and two settings."""

import os
import sys
import sysconfig
import tempfile
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.errors import InputError
from regxl.excel.constants import ADDIN_NAME

if TYPE_CHECKING:
    from regxl.excel.launch import LaunchSettings

NOT_WINDOWS_MESSAGE = (
    "Excel runs regxl's formulas only on Windows. Here, use regxl compare FILE, "
    "or get the same formulas in LibreOffice with regxl install --calc."
)
_REINSTALL_FIX = "Close Excel and run: regxl install"
_UNSUPPORTED_PLATFORMS = {"win32": "32-bit", "win-arm64": "ARM64"}


def install() -> list[str]:
    """Install the add-in and return the lines to print. On failure, restore the previous state and raise InputError."""
    if sys.platform != "win32":
        raise InputError(NOT_WINDOWS_MESSAGE)
    if platform_failure := _check_python_platform():
        raise InputError(platform_failure.message)
    from regxl.excel import policies
    from regxl.excel.launch import LaunchSettings

    settings = LaunchSettings.from_current_interpreter()
    previous_settings = LaunchSettings.load()
    path = get_addin_path()
    is_current = _is_current(path)
    blocking_policies = policies.find_blocking_policies(path, settings.python, is_current and _is_signed(path))
    _raise_on_failure(
        [
            Diagnostic("Security setting", DiagnosticStatus.FAILED, policy.description, policy.fix)
            for policy in blocking_policies
            if policy.is_certain
        ]
    )
    with ExitStack() as rollback:
        # Excel keeps a loaded add-in locked, so an up-to-date one is not rewritten.
        if not is_current:
            previous_content = path.read_bytes() if path.is_file() else None
            _replace_file(path, _build_addin_bytes())
            rollback.callback(_replace_file, path, previous_content)
        settings.save()
        rollback.callback(previous_settings.save if previous_settings else LaunchSettings.delete)
        diagnostics = _run_functional_checks(settings, path)
        _raise_on_failure(diagnostics)
        rollback.pop_all()
    python_note = f"Excel will use the Python at {settings.python}. If you move or delete it, run regxl install again."
    smoke_test_result = diagnostics[-1]
    if smoke_test_result.status is DiagnosticStatus.OK:
        return [f"Installed {path}", smoke_test_result.detail, python_note, "Restart Excel and look for the regxl tab."]
    return [
        f"Wrote {path}",
        python_note,
        *(
            f"Not checked. {diagnostic.message}"
            for diagnostic in diagnostics
            if diagnostic.status is DiagnosticStatus.UNCHECKED
        ),
    ]


def uninstall() -> list[str]:
    """Remove the add-in and its settings, and return the lines to print."""
    if sys.platform != "win32":
        return ["There is no Excel add-in to remove: it installs only on Windows."]
    from regxl.excel.launch import LaunchSettings

    path = get_addin_path()
    if not path.exists() and LaunchSettings.load() is None:
        return ["The Excel add-in is not installed."]
    _replace_file(path, None)
    LaunchSettings.delete()
    return [f"Removed {path} and its settings."]


def run_diagnostics() -> list[Diagnostic]:
    if sys.platform != "win32":
        return [Diagnostic("Excel", DiagnosticStatus.UNCHECKED, NOT_WINDOWS_MESSAGE)]
    if platform_failure := _check_python_platform():
        return [platform_failure]
    from regxl.excel.launch import LaunchSettings

    path = get_addin_path()
    settings = LaunchSettings.load()
    diagnostics = [_diagnose_file("Excel add-in", path, _describe_addin_problem(path))]
    if settings is None:
        diagnostics.append(
            Diagnostic(
                "Excel's Python",
                DiagnosticStatus.FAILED,
                "the registry has no Python command for this user.",
                _REINSTALL_FIX,
            )
        )
    else:
        for subject, file in (("Excel's Python", Path(settings.python)), ("xlwings' DLL", settings.dll)):
            diagnostics.append(_diagnose_file(subject, file, "" if file.is_file() else "is missing"))
    has_missing_component = any(diagnostic.has_failed for diagnostic in diagnostics)
    return diagnostics + _run_functional_checks(None if has_missing_component else settings, path)


def get_addin_path() -> Path:
    """Return the path in XLSTART, which every version and language of Excel loads at startup and trusts by default."""
    return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", ADDIN_NAME)


def _run_functional_checks(settings: LaunchSettings | None, path: Path) -> list[Diagnostic]:
    """Return diagnostics for the bridge, for each blocking policy and, last, for the smoke test in Excel.

    `settings` is None if a component is missing. The bridge and the smoke test are then skipped.
    """
    from regxl.excel import automation, policies, smoke_test

    diagnostics = [settings.check_connection()] if settings else []
    blocking_policies = policies.find_blocking_policies(
        path, settings.python if settings else sys.executable, _is_signed(path)
    )
    is_connected = settings is not None and not diagnostics[0].has_failed
    can_run_smoke_test = is_connected and not any(policy.is_certain for policy in blocking_policies)
    if can_run_smoke_test:
        smoke_test_result = smoke_test.run_smoke_test(path)
    else:
        smoke_test_result = Diagnostic(smoke_test.SUBJECT, DiagnosticStatus.UNCHECKED, "fix the failure above first.")
    for policy in blocking_policies:
        if smoke_test_result.status is DiagnosticStatus.OK:
            diagnostics.append(
                Diagnostic(
                    "Security setting", DiagnosticStatus.FOUND, f"{policy.description} It did not stop the formula."
                )
            )
        else:
            # If Excel only rejects automation, a user who is exempt from the policy must still be able to install.
            is_inconclusive = can_run_smoke_test and not smoke_test_result.has_failed and automation.has_excel()
            status = DiagnosticStatus.UNCHECKED if is_inconclusive else DiagnosticStatus.FAILED
            diagnostics.append(Diagnostic("Security setting", status, policy.description, policy.fix))
    return [*diagnostics, smoke_test_result]


def _raise_on_failure(diagnostics: list[Diagnostic]) -> None:
    """Raise InputError with the failures that have the same subject as the first, if there are any."""
    if failures := [diagnostic for diagnostic in diagnostics if diagnostic.has_failed]:
        causes = [diagnostic.message for diagnostic in failures if diagnostic.subject == failures[0].subject]
        raise InputError(f"Nothing was changed, since regxl would not work in Excel. {' '.join(causes)}")


def _check_python_platform() -> Diagnostic | None:
    """Return a failure if xlwings has no DLL for this Python's architecture."""
    if architecture := _UNSUPPORTED_PLATFORMS.get(sysconfig.get_platform()):
        detail = (
            f"this Python is {architecture}, and xlwings has its DLLs only for x64 Python, "
            "which serves 32-bit Excel too."
        )
        fix = "In regxl's directory, run: uv run --python cpython-3.15-windows-x86_64-none regxl install"
        return Diagnostic("Excel's Python", DiagnosticStatus.FAILED, detail, fix)
    return None


def _describe_addin_problem(path: Path) -> str:
    """Return why the add-in at `path` must be reinstalled, or an empty string if it is current."""
    if _is_current(path):
        return ""
    return "is from another version of regxl" if path.exists() else "is missing"


def _diagnose_file(subject: str, file: Path, problem: str) -> Diagnostic:
    if problem:
        return Diagnostic(subject, DiagnosticStatus.FAILED, f"{file} {problem}.", _REINSTALL_FIX)
    return Diagnostic(subject, DiagnosticStatus.FOUND, str(file))


def _replace_file(path: Path, content: bytes | None) -> None:
    """Replace `path` atomically, or delete it if `content` is None. Raise InputError on failure."""
    # Write in the parent directory, since Excel opens every file in the startup directory.
    temporary_path = path.parent.parent / f"{ADDIN_NAME}.new"
    try:
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary_path.write_bytes(content)
            temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        raise InputError(f"Could not change {path}: {error.strerror}. Close Excel and try again.") from error


def _build_addin_bytes() -> bytes:
    from regxl.excel.project import build_addin

    with tempfile.TemporaryDirectory(prefix="regxl-") as directory:
        build_addin(Path(directory, ADDIN_NAME))
        return Path(directory, ADDIN_NAME).read_bytes()


def _is_signed(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as package:
        return any(name.startswith("xl/vbaProjectSignature") for name in package.namelist())
    return False


def _is_current(path: Path) -> bool:
    """Return whether `path` is this version's add-in, signed or unsigned."""
    from regxl.excel.project import compute_fingerprint

    if _is_signed(path):
        # Signing rewrites the file, but keeps its properties.
        with zipfile.ZipFile(path) as package:
            properties_part = "docProps/core.xml"
            return properties_part in package.namelist() and compute_fingerprint().encode() in package.read(
                properties_part
            )
    return path.is_file() and path.read_bytes() == _build_addin_bytes()
