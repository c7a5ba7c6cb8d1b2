"""The installation's smoke test: Excel itself calculates one formula through the installed add-in."""

from pathlib import Path
from typing import Any

import pythoncom

from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.errors import ErrorValue
from regxl.excel import automation, wire

SUBJECT = "Formula in Excel"
TIMEOUT_SECONDS = 90
_TEST_FORMULA = "=REG_MAE(A1:A2)"
_INPUT_ERRORS = {"A1": 1.0, "A2": -5.0}
_EXPECTED_MAE = 3
# Only a table function returns the message beside its error value.
_ERROR_MESSAGE_FORMULA = "=INDEX(REG_COMPARE(A1:A2),1,2)"
# MsoAutomationSecurity: enable all macros, follow the Trust Center, or disable all macros.
_SECURITY_LOW = 1
_SECURITY_BY_UI = 2
_SECURITY_FORCE_DISABLE = 3
_MANUAL_CHECK_FIX = "Start Excel, and press Check setup on its regxl tab."
_DISMISS_DIALOGS_FIX = "Start Excel, answer any sign-in, activation or security dialog, close it and try again."


def run_smoke_test(addin: Path) -> Diagnostic:
    try:
        return automation.run_in_hidden_excel(lambda excel: _calculate_test_formula(excel, addin), TIMEOUT_SECONDS)
    except automation.ExcelUnavailableError as error:
        return Diagnostic(
            SUBJECT, DiagnosticStatus.UNCHECKED, str(error), _MANUAL_CHECK_FIX if automation.has_excel() else ""
        )
    except TimeoutError:
        return Diagnostic(
            SUBJECT,
            DiagnosticStatus.FAILED,
            f"Excel did not respond within {TIMEOUT_SECONDS} seconds.",
            _DISMISS_DIALOGS_FIX,
        )
    except (pythoncom.com_error, AttributeError) as error:
        cause = (
            f"the member {error} was not available."
            if isinstance(error, AttributeError)
            else automation.describe_com_error(error)
        )
        return Diagnostic(
            SUBJECT, DiagnosticStatus.FAILED, f"Excel failed while testing the add-in: {cause}", _DISMISS_DIALOGS_FIX
        )


def _calculate_test_formula(excel: Any, addin: Path) -> Diagnostic:
    # Under automation Excel enables every macro, whatever the Trust Center says. This only tightens that setting.
    if excel.AutomationSecurity == _SECURITY_LOW:
        excel.AutomationSecurity = _SECURITY_BY_UI
    if excel.AutomationSecurity == _SECURITY_FORCE_DISABLE:
        raise automation.ExcelUnavailableError(
            'the policy "Automation Security" disables macros when a program starts Excel.'
        )
    # Under automation Excel skips its startup directory. Open read-only, since the user's Excel may have the file open.
    excel.Workbooks.Open(str(addin), 0, True)
    workbook = excel.Workbooks.Add()
    try:
        sheet = workbook.Worksheets(1)
        for address, error in _INPUT_ERRORS.items():
            sheet.Range(address).Value2 = error
        result = _evaluate_cell_formula(sheet.Range("C1"), _TEST_FORMULA)
        error_message = (
            None if result == _EXPECTED_MAE else _evaluate_cell_formula(sheet.Range("C2"), _ERROR_MESSAGE_FORMULA)
        )
    finally:
        workbook.Close(False)
    result_text = f"{result:g}" if isinstance(result, float) else result
    detail = f"Excel {excel.Version} gave {result_text} for {_TEST_FORMULA} on the errors 1 and -5"
    if result == _EXPECTED_MAE:
        return Diagnostic(SUBJECT, DiagnosticStatus.OK, f"{detail}.")
    if type(error_message) is str and not isinstance(result, float):
        return Diagnostic(
            SUBJECT,
            DiagnosticStatus.FAILED,
            f"{detail}. The add-in reported: {' '.join(error_message.split())}",
            _format_it_request(addin),
        )
    if result is ErrorValue.NAME:
        fix = f"In Excel, under File > Options > Trust Center, check that {addin.parent} is a trusted location."
        return Diagnostic(
            SUBJECT,
            DiagnosticStatus.FAILED,
            f"{detail}, so it does not run the add-in's macros.",
            f"{fix} {_format_it_request(addin)}",
        )
    return Diagnostic(
        SUBJECT, DiagnosticStatus.FAILED, f"{detail}; expected {_EXPECTED_MAE}.", "Paste this into a bug report."
    )


def _format_it_request(addin: Path) -> str:
    return (
        f"On a work computer, ask IT whether security software stops {addin.name} or the Python that it starts. "
        "Meanwhile, regxl compare FILE needs no macro."
    )


def _evaluate_cell_formula(cell: Any, formula: str) -> Any:
    cell.Formula = formula
    return wire.decode_cell(cell.Value2)
