"""`regxl install`, `uninstall` and `doctor` for LibreOffice: per user, through LibreOffice's own `unopkg`."""

import csv
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from regxl import interpreter
from regxl.calc.office import Office, find_office, format_version
from regxl.calc.oxt import EXTENSION_IDENTIFIER, FORMULA_SERVICE, MIN_LIBREOFFICE_VERSION, build_extension
from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.errors import InputError

_INSTALL_LIBREOFFICE_HINT = (
    f"Install LibreOffice {format_version(MIN_LIBREOFFICE_VERSION)} or newer from libreoffice.org, or put the "
    "directory of its soffice program on PATH. The Snap and Flatpak editions cannot start regxl's Python."
)
_INSTALL_EXTENSION_HINT = "Run 'regxl install --calc', then restart LibreOffice."
_CLOSE_LIBREOFFICE_HINT = "Close LibreOffice and try again."
_PYTHON_SUPPORT_HINT = (
    "LibreOffice needs its Python support: python3-uno on Debian and Ubuntu, libreoffice-pyuno on Fedora."
)
_UNOPKG_HINTS = {
    "as root": "Run this as the user who runs Calc, without sudo.",
    "lock": _CLOSE_LIBREOFFICE_HINT,
    "already running": _CLOSE_LIBREOFFICE_HINT,
}
"""By a substring of unopkg's error message."""
_FORMULAS_SUBJECT = "Calc formulas"
_UTF8_CSV_FILTER = "csv:Text - txt - csv (StarCalc):44,34,76"
# The first cell is an RMSE of 4. On failure the second holds the error message, which only a table formula returns.
_SMOKE_TEST_WORKBOOK = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
    xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
    xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2"
    office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table table:name="Test"><table:table-row>
<table:table-cell table:formula="of:={FORMULA_SERVICE.upper()}.REG_RMSE({{0|0|0|8}})"/>
<table:table-cell table:formula="of:=INDEX({FORMULA_SERVICE.upper()}.REG_COMPARE({{0|0|0|8}});1;2)"/>
</table:table-row></table:table></office:spreadsheet></office:body></office:document>
"""


def install(office: Office | None = None) -> list[str]:
    """Install the extension for this user, and return the lines to print.

    Raise InputError, with nothing changed, if LibreOffice is missing or too old or the smoke test fails.
    """
    office = _require_office(office)
    version = _require_supported_version(office)
    interpreter.require_persistent_environment("regxl install --calc")
    with tempfile.TemporaryDirectory(prefix="regxl-", ignore_cleanup_errors=True) as directory:
        # Test on a temporary profile first: a failure changes nothing, and a running LibreOffice does not interfere.
        test_office = replace(office, profile=Path(directory, "profile"))
        add_extension(test_office)
        diagnostic = _run_smoke_test(test_office)
    if diagnostic.has_failed:
        raise InputError(f"Nothing was changed, since regxl would not work in Calc. {diagnostic.detail}")
    add_extension(office)
    return [
        f"Installed the regxl extension in LibreOffice {version}, for this user. {diagnostic.detail}",
        f"It runs {sys.executable}. Install again after moving or upgrading regxl.",
        "Restart LibreOffice. Calc then has the REG_ formulas and a regxl menu.",
    ]


def add_extension(office: Office) -> None:
    """Build the extension and add it to the profile of `office`, replacing any earlier version."""
    with tempfile.TemporaryDirectory() as directory:
        extension_path = Path(directory, "regxl.oxt")
        build_extension(extension_path)
        _run_unopkg(office, "add", "--force", extension_path)


def uninstall(office: Office | None = None) -> list[str]:
    """Remove the extension if it is installed, and return the lines to print."""
    office = office or find_office()
    if not office or not _is_installed(office):
        return ["The regxl extension for LibreOffice is not installed."]
    _run_unopkg(office, "remove", EXTENSION_IDENTIFIER)
    return ["Removed the regxl extension from LibreOffice. Restart LibreOffice if it is open."]


def run_diagnostics(office: Office | None = None) -> list[Diagnostic]:
    """Return the diagnostics up to the first failure, since each depends on the previous one."""
    diagnostics = []
    subject = "LibreOffice"
    try:
        office = _require_office(office)
        detail = f"version {_require_supported_version(office)} in {office.program_directory}."
        diagnostics.append(Diagnostic(subject, DiagnosticStatus.FOUND, detail))
        subject = "Calc extension"
        if not _is_installed(office):
            diagnostics.append(Diagnostic(subject, DiagnosticStatus.FAILED, "not installed.", _INSTALL_EXTENSION_HINT))
            return diagnostics
        diagnostics.append(Diagnostic(subject, DiagnosticStatus.FOUND, "installed."))
        subject = _FORMULAS_SUBJECT
        diagnostics.append(_run_smoke_test(office))
    except InputError as error:
        diagnostics.append(Diagnostic(subject, DiagnosticStatus.FAILED, str(error)))
    return diagnostics


def _require_office(office: Office | None) -> Office:
    """Return `office`, or by default the installed LibreOffice. Raise InputError if there is none."""
    office = office or find_office()
    if not office:
        raise InputError(f"LibreOffice was not found. {_INSTALL_LIBREOFFICE_HINT}")
    return office


def _require_supported_version(office: Office) -> str:
    """Return the version of `office` as text. Raise InputError if it is below `MIN_LIBREOFFICE_VERSION`."""
    version = office.read_version()
    if version < MIN_LIBREOFFICE_VERSION:
        raise InputError(
            f"LibreOffice {format_version(version)} in {office.program_directory} is too old: older versions can lose "
            f"REG_ formulas when they open an .xlsx file. {_INSTALL_LIBREOFFICE_HINT}"
        )
    return format_version(version)


def _run_unopkg(office: Office, command: str, *arguments: str | Path) -> str:
    """Return the output of `unopkg command`. Raise InputError with its error message if it fails."""
    process = office.run_program("unopkg", command, *arguments)
    if process.returncode:
        message = " ".join((process.stderr or process.stdout).split())
        hint = next((hint for substring, hint in _UNOPKG_HINTS.items() if substring in message.lower()), "")
        raise InputError(f"LibreOffice's extension manager failed (unopkg {command}): {message} {hint}".strip())
    return process.stdout


def _is_installed(office: Office) -> bool:
    # On Windows unopkg writes UTF-16.
    return EXTENSION_IDENTIFIER in _run_unopkg(office, "list").replace("\0", "")


def _run_smoke_test(office: Office) -> Diagnostic:
    """Return whether Calc itself computes a formula, through the installed extension and its worker."""
    with tempfile.TemporaryDirectory() as directory:
        workbook_path = Path(directory, "smoke_test.fods")
        workbook_path.write_text(_SMOKE_TEST_WORKBOOK, "utf-8")
        office.run_program(
            "soffice", "--headless", "--convert-to", _UTF8_CSV_FILTER, "--outdir", directory, workbook_path
        )
        csv_path = workbook_path.with_suffix(".csv")
        if not csv_path.exists():
            detail = "Calc did not open a test workbook. Check that Calc is installed."
            return Diagnostic(_FORMULAS_SUBJECT, DiagnosticStatus.FAILED, detail, _CLOSE_LIBREOFFICE_HINT)
        score, error_message = next(csv.reader(csv_path.read_text("utf-8").splitlines()))
    if score == "4":
        detail = "Calc computed an RMSE of 4 for the errors 0, 0, 0 and 8."
        return Diagnostic(_FORMULAS_SUBJECT, DiagnosticStatus.OK, detail)
    # An error code instead of a message means that the extension's code did not run.
    if error_message.startswith(("#", "Err:")):
        detail = f"REG_RMSE gave {score}. {_PYTHON_SUPPORT_HINT}"
        hint = f"{_INSTALL_EXTENSION_HINT} Check that regxl is enabled under Tools > Extensions."
        return Diagnostic(_FORMULAS_SUBJECT, DiagnosticStatus.FAILED, detail, hint)
    return Diagnostic(_FORMULAS_SUBJECT, DiagnosticStatus.FAILED, f"REG_RMSE gave {score}. {error_message}")
