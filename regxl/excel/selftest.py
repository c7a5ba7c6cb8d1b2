"""`regxl doctor --excel`: checks that need real Excel, run in temporary workbooks of a hidden Excel process."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from regxl import __version__
from regxl.cells.python_values import Cell
from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.errors import ErrorValue, InputError
from regxl.excel import install, wire
from regxl.excel.constants import ADDIN_NAME
from regxl.excel.template import REFERENCE_SHEET, build_template
from regxl.render.tables import Rows
from regxl.selftest_cases import CASES, FORMULA_CELL, SelfTestCase, describe_mismatch, list_template_formulas

_BUG_REPORT_FIX = "Paste this whole report into a bug report."
# Members of Excel's enumerations.
_XL_COUNTRY_SETTING = 2
_XL_DECIMAL_SEPARATOR = 3
_XL_LIST_SEPARATOR = 5
_XL_EXCEL_LINKS = 1
_XL_WORKBOOK = 51
_XL_VERY_HIDDEN = 2
_XL_MANUAL = -4135
_XL_SOURCE_RANGE = 1
_XL_YES = 1

_MAX_MISMATCHES_SHOWN = 5
_TIMEOUT_SECONDS = 600
# More than the 65,536 rows of an .xls sheet.
_LONG_ARRAY_ROW_COUNT = 66_000
# The errors are 0, 0, 0, 8 for A and 3 throughout for B.
_SAMPLE_TABLE: Rows = [["Actual", "A", "B"], [10, 10, 7], [25, 25, 22], [30, 30, 27], [47, 39, 44]]
_WIDE_TABLE: Rows = [
    ["Item", "Measure", "Jan", "Feb", "Mar"],
    ["P1", "Actual", 10, 24, 31],
    ["P1", "Forecast", 12, 23, 35],
    ["P2", "Actual", 52, 47, 68],
    ["P2", "Forecast", 49, 47, 61],
]


class _CheckFailedError(Exception):
    """Excel's behaviour differs from what a self-test step expects."""


def run_self_test() -> list[Diagnostic]:
    if sys.platform != "win32":
        raise InputError(install.NOT_WINDOWS_MESSAGE)
    diagnostics = install.run_diagnostics()
    if any(diagnostic.has_failed for diagnostic in diagnostics):
        return diagnostics
    from regxl.excel import automation

    with tempfile.TemporaryDirectory(prefix="regxl-", ignore_cleanup_errors=True) as directory:
        try:
            automation.run_in_hidden_excel(
                lambda excel: diagnostics.extend(
                    SelfTest(excel, install.get_addin_path(), Path(directory)).run_checks()
                ),
                _TIMEOUT_SECONDS,
            )
        except automation.ExcelUnavailableError as error:
            return [
                *diagnostics,
                Diagnostic("Self-test", DiagnosticStatus.FAILED, str(error), "It needs Excel for Windows."),
            ]
        except TimeoutError:
            detail = f"Excel stopped responding at the next step. The timeout is {_TIMEOUT_SECONDS} seconds."
            return [*diagnostics, Diagnostic("Self-test", DiagnosticStatus.FAILED, detail, _BUG_REPORT_FIX)]
    return diagnostics


class SelfTest:
    """The self-test's steps. Each returns a summary, or raises _CheckFailedError.

    `excel` is Excel's Application object. Under automation, it loads no add-in until one is opened.
    """

    def __init__(self, excel: Any, addin: Path, directory: Path) -> None:
        self.excel = excel
        self.addin = addin
        self.directory = directory

    def run_checks(self) -> Iterator[Diagnostic]:
        steps: dict[str, Callable[[], str]] = {
            "Excel": self.describe_excel,
            "Template alone": self.check_template,
            "A colleague's workbook": self.check_foreign_addin_link,
            "Template beside the add-in": self.check_template,
            "Formulas": self.check_cases,
            "Formats, filters and errors": self.check_cell_context,
            "Summary rows": self.check_summary_rows,
            "A long calculated array": self.check_long_array,
            "Inputs not yet calculated": self.check_uncalculated_inputs,
            "Compare models and Refresh": self.check_compare_button,
            "A wide table": self.check_wide_table,
            "A very hidden last sheet": self.check_very_hidden_sheet,
            "Function help and Check setup": self.check_other_commands,
        }
        for subject, step in steps.items():
            try:
                yield Diagnostic(subject, DiagnosticStatus.OK, step())
            except _CheckFailedError as failure:
                yield Diagnostic(subject, DiagnosticStatus.FAILED, str(failure), _BUG_REPORT_FIX)
            except Exception as error:
                yield Diagnostic(
                    subject, DiagnosticStatus.FAILED, f"stopped with {type(error).__name__}: {error}", _BUG_REPORT_FIX
                )

    def describe_excel(self) -> str:
        excel = self.excel
        # pywin32 returns this indexed property as a zero-based array.
        country, decimal, separator = (
            excel.International[index - 1] for index in (_XL_COUNTRY_SETTING, _XL_DECIMAL_SEPARATOR, _XL_LIST_SEPARATOR)
        )
        with self._open_temporary_sheet([]) as sheet:
            array_support = "with" if _has_dynamic_arrays(sheet) else "without"
        return (
            f"{excel.Version} build {excel.Build} on {excel.OperatingSystem}, {array_support} dynamic arrays; country "
            f"{country}, decimal mark {decimal!r}, list separator {separator!r}; regxl {__version__}."
        )

    def check_template(self) -> str:
        path = self.directory / "template.xlsm"
        if not path.exists():
            build_template(path)
        formulas = list_template_formulas(path)
        with self._close_after_use(self.excel.Workbooks.Open(str(path))) as workbook:
            self.excel.CalculateFull()
            return _require_no_mismatches(
                {
                    f"{formula.sheet}!{formula.address}": describe_mismatch(
                        _read_range(workbook.Worksheets(formula.sheet).Range(formula.address)), formula.expected
                    )
                    for formula in formulas
                }
            )

    def check_foreign_addin_link(self) -> str:
        """Save a formula with a copy of the add-in, and reopen it with the installed add-in, which stays loaded."""
        path = self.directory / "colleague.xlsx"
        try:
            foreign_addin = self.excel.Workbooks.Open(str(shutil.copy(self.addin, self.directory)))
            with self._close_after_use(foreign_addin), self._open_temporary_sheet(_SAMPLE_TABLE) as sheet:
                sheet.Range(FORMULA_CELL).Formula = "=REG_MAE(A:A,B:B)"
                sheet.Parent.SaveAs(str(path), _XL_WORKBOOK)
        finally:
            self.excel.Workbooks.Open(str(self.addin))
        with self._close_after_use(self.excel.Workbooks.Open(str(path), 0)) as workbook:
            links = [Path(link) for link in workbook.LinkSources(_XL_EXCEL_LINKS) or ()]
            _require_condition(set(links) <= {self.addin}, f"the workbook still links to {', '.join(map(str, links))}.")
            workbook.Worksheets(1).Range("B5").Value2 = 43
            mismatch = describe_mismatch(_read_range(workbook.Worksheets(1).Range(FORMULA_CELL)), [[1]])
            _require_condition(not mismatch, mismatch)
        return "its formula calculates with this add-in."

    def check_cases(self) -> str:
        return _require_no_mismatches({case.name: self._run_case(case) for case in CASES})

    def _run_case(self, case: SelfTestCase) -> str:
        """Return the mismatch between Excel's result for `case` and Python's, or an empty string."""
        with self._open_temporary_sheet(case.cells) as sheet:
            if _has_dynamic_arrays(sheet):
                result = sheet.Range(FORMULA_CELL)
                result.Formula2 = case.formula
                result = result.SpillingToRange if result.HasSpill else result
            else:
                result = sheet.Range(case.get_result_address(sheet.Name))
                result.FormulaArray = case.formula
            return describe_mismatch(_read_range(result), case.compute_expected(sheet.Name))

    def check_cell_context(self) -> str:
        """Check number formats, filters and error handling, which the values-only `CASES` cannot cover."""
        with self._open_temporary_sheet([*_SAMPLE_TABLE, [], [0.00014, 0.00006]]) as sheet:
            sheet.Range("A7:B7").NumberFormat = "$#,##0.00"
            sheet.Range("A1:C5").AutoFilter(1, "<40")
            expected: dict[str, Cell] = {
                "=REG_MAE(A7,B7)": 0.00008,
                "=REG_MAXAE(A1:A5,B1:B5)": 8,
                "=REG_MAE(A2:A5*1,B2:B5)": 2,
                '=IFERROR(REG_MAPE(0,1),"caught")': "caught",
            }
            if _has_dynamic_arrays(sheet):
                sheet.Range("E11").Value2 = 1
                sheet.Range("E10").Formula2 = "=A2:A5"
                expected["=ISERROR(REG_MAE(E10:E11))"] = True
            mismatches = {}
            for row, (formula, value) in enumerate(expected.items(), 20):
                sheet.Range(f"K{row}").FormulaArray = formula
                mismatches[formula] = describe_mismatch(_read_range(sheet.Range(f"K{row}")), [[value]])
            return _require_no_mismatches(mismatches)

    def check_summary_rows(self) -> str:
        """Check that Excel lets a worksheet function read the formulas and the totals row of its ranges."""
        with self._open_temporary_sheet(_SAMPLE_TABLE) as sheet:
            for column in "AB":
                sheet.Range(f"{column}6").Formula = f"=SUBTOTAL(9,{column}3:{column}4)"
            mismatches = {"the SUBTOTAL row": _check_mae_of_data(sheet)}
        with self._open_temporary_sheet(_SAMPLE_TABLE) as sheet:
            table = sheet.ListObjects.Add(
                SourceType=_XL_SOURCE_RANGE, Source=sheet.Range("A1:C5"), XlListObjectHasHeaders=_XL_YES
            )
            table.ShowTotals = True
            sheet.Range("A6").Value2, sheet.Range("B6").Value2 = 23, 36
            mismatches["the Table's totals row"] = _check_mae_of_data(sheet)
        return _require_no_mismatches(mismatches)

    def check_long_array(self) -> str:
        with self._open_temporary_sheet([]) as sheet:
            sheet.Range(FORMULA_CELL).FormulaArray = f"=REG_MAE(ROW(A1:A{_LONG_ARRAY_ROW_COUNT})*1)"
            mismatch = describe_mismatch(_read_range(sheet.Range(FORMULA_CELL)), [[(_LONG_ARRAY_ROW_COUNT + 1) / 2]])
            _require_condition(not mismatch, f"{mismatch}. Put such a calculation in cells, and pass their range.")
        return f"all {_LONG_ARRAY_ROW_COUNT:,} rows arrive."

    def check_uncalculated_inputs(self) -> str:
        """Check that Excel repeats a call that it made with uncalculated inputs, which read as blank."""
        formulas = {"A1": "=REG_MAE(B2:B3)", "A2": "=REG_MAE(B:B)"}
        with self._open_temporary_sheet([]) as sheet:
            calculation_mode = self.excel.Calculation
            self.excel.Calculation = _XL_MANUAL
            try:
                for address, formula in {"B3": "=-5*C1", "B2": "=B3/-5", **formulas}.items():
                    sheet.Range(address).Formula = formula
                sheet.Range("C1").Value2 = 2
                self.excel.Calculate()
                return _require_no_mismatches(
                    {
                        formula: describe_mismatch(_read_range(sheet.Range(address)), [[6]])
                        for address, formula in formulas.items()
                    }
                )
            finally:
                self.excel.Calculation = calculation_mode

    def check_very_hidden_sheet(self) -> str:
        with self._open_temporary_sheet(_SAMPLE_TABLE) as sheet:
            workbook = sheet.Parent
            workbook.Worksheets.Add()
            hidden_sheet = workbook.Sheets(workbook.Sheets.Count)
            name = "Very hidden"
            # The new sheet is inserted first, so write the data there and hide the last sheet.
            _write_rows(workbook.ActiveSheet, _SAMPLE_TABLE)
            hidden_sheet.Name = name
            hidden_sheet.Visible = _XL_VERY_HIDDEN
            workbook.ActiveSheet.Range("B3").Select()
            self._check_command_adds_sheet(workbook, "CompareUnasked")
            sheet_after_command = workbook.Worksheets(name)
            _require_condition(
                sheet_after_command.Visible == _XL_VERY_HIDDEN
                and not describe_mismatch(_read_range(sheet_after_command.UsedRange), _SAMPLE_TABLE),
                f"Compare models changed the sheet {name!r}.",
            )
        return "the new sheet is added, and the hidden one is as it was."

    def check_compare_button(self) -> str:
        with self._open_temporary_sheet(_SAMPLE_TABLE) as sheet:
            workbook = sheet.Parent
            settings = self._get_settings()
            sheet.Range("B3").Select()
            for command in ("CompareUnasked", "Refresh"):
                self._check_command_adds_sheet(workbook, command)
            _require_condition(not workbook.LinkSources(_XL_EXCEL_LINKS), "the workbook gained an external link.")
            _require_condition(
                not describe_mismatch(_read_range(sheet.UsedRange), _SAMPLE_TABLE),
                "the commands changed the source data.",
            )
            _require_condition(self._get_settings() == settings, "Excel's settings or open workbooks changed.")
        return "each added a sheet whose charts draw its own cells, and no external link."

    def check_wide_table(self) -> str:
        with self._open_temporary_sheet(_WIDE_TABLE) as sheet:
            sheet.Range("C3").Select()
            self._check_command_adds_sheet(sheet.Parent, "CompareUnasked")
            added_sheet = sheet.Parent.ActiveSheet
            sheet.Range("D3").Value2 = 99
            added_sheet.Calculate()
            _require_condition(
                any("NO" in row for row in _read_range(added_sheet.UsedRange)), "the reviewer's check missed an edit."
            )
        return "the reviewer's check agrees, and then notices an edit."

    def _check_command_adds_sheet(self, workbook: Any, command: str) -> None:
        sheet_count = workbook.Sheets.Count
        message = self._run_command(command)
        _require_condition(
            not message and workbook.Sheets.Count == sheet_count + 1, f"{command} added no sheet. {message}"
        )
        added_sheet = workbook.ActiveSheet
        charts = [chart.Chart for chart in _list_items(added_sheet.ChartObjects())]
        series_formulas = " ".join(
            series.Formula for chart in charts for series in _list_items(chart.SeriesCollection())
        )
        source_sheets = {name.strip("'") for name in re.findall(r"('[^']+'|[^,(!']+)!", series_formulas)}
        _require_condition(bool(source_sheets), "the new sheet has no charts.")
        _require_condition(
            source_sheets == {added_sheet.Name}, f"the new sheet's charts draw from {', '.join(sorted(source_sheets))}."
        )
        cells = {cell for row in _read_range(added_sheet.UsedRange) for cell in row}
        errors = [str(cell) for cell in cells if isinstance(cell, ErrorValue)]
        _require_condition(not errors, f"the new sheet shows {', '.join(errors)}.")
        _require_condition(
            "yes" in cells and "NO" not in cells, "the reviewer's check does not agree with the new sheet."
        )

    def check_other_commands(self) -> str:
        message = self._run_command("Help")
        _require_condition(not message, message)
        with self._close_after_use(self.excel.ActiveWorkbook) as workbook:
            _require_condition(
                workbook.ActiveSheet.Name == REFERENCE_SHEET, f"Function help opened {workbook.ActiveSheet.Name}."
            )
        message = self._run_command("Setup")
        _require_condition(__version__ in message, message)
        return "both work."

    def _run_command(self, name: str) -> str:
        """Run the ribbon command `name`, and return its message on one line."""
        return " ".join((self.excel.Run(f"'{ADDIN_NAME}'!RegxlCommand", name) or "").split())

    def _get_settings(self) -> tuple[Any, ...]:
        excel = self.excel
        return excel.ScreenUpdating, excel.EnableEvents, excel.Calculation, excel.Workbooks.Count

    @contextmanager
    def _close_after_use(self, workbook: Any) -> Iterator[Any]:
        try:
            yield workbook
        finally:
            workbook.Close(False)

    @contextmanager
    def _open_temporary_sheet(self, rows: Any) -> Iterator[Any]:
        with self._close_after_use(self.excel.Workbooks.Add()) as workbook:
            sheet = workbook.Worksheets(1)
            _write_rows(sheet, rows)
            yield sheet


def _check_mae_of_data(sheet: Any) -> str:
    """Return how REG_MAE over whole columns differs from the MAE of `_SAMPLE_TABLE` alone, or "" if it does not."""
    sheet.Range(FORMULA_CELL).Formula = "=REG_MAE(A:A,B:B)"
    return describe_mismatch(_read_range(sheet.Range(FORMULA_CELL)), [[2]])


def _write_rows(sheet: Any, rows: Any) -> None:
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells, 1):
            if isinstance(cell, ErrorValue):
                sheet.Cells(row, column).Formula = f"={cell}"
            elif cell is not None:
                # The apostrophe keeps text that looks like a number as text.
                sheet.Cells(row, column).Value2 = f"'{cell}" if isinstance(cell, str) else cell


def _list_items(collection: Any) -> list[Any]:
    return [collection.Item(index) for index in range(1, collection.Count + 1)]


def _has_dynamic_arrays(sheet: Any) -> bool:
    try:
        return sheet.Range("A1").HasSpill is not None
    except Exception:
        return False


def _read_range(cell_range: Any) -> Rows:
    values = cell_range.Value2
    rows = values if isinstance(values, tuple) else ((values,),)
    return [[wire.decode_cell(value) for value in row] for row in rows]


def _require_condition(condition: bool, message: str) -> None:
    if not condition:
        raise _CheckFailedError(message)


def _require_no_mismatches(mismatches: dict[str, str]) -> str:
    """Return a summary if every value of `mismatches` is empty, and raise _CheckFailedError otherwise."""
    failures = [f"{name}: {mismatch}" for name, mismatch in mismatches.items() if mismatch]
    _require_condition(
        not failures, f"{len(failures)} of {len(mismatches)} differ. {'; '.join(failures[:_MAX_MISMATCHES_SHOWN])}."
    )
    return f"all {len(mismatches)} formulas give Python's values."
