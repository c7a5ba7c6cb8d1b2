"""The regxl menu. The logic is in `regxl.commands`; this module reads cells, shows dialogs and adds the sheet."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import unohelper
from com.sun.star.task import XJobExecutor

from . import dialogs, files, ranges, sheets
from .connection import WorkerError
from .ranges import RangeAddress
from .settings import WORKER
from .wire import Block

_WORKBOOK_FILTERS = ("calc8", "Flat XML", "MS Excel", "Office Open XML")
"""Substrings of the file filters that save every sheet. CSV, DIF, SYLK and dBASE save only the active one."""
_FIELD_LABELS = ("Observed", "Models", "Weights")


class Menu(unohelper.Base, XJobExecutor):
    """The UNO service that LibreOffice calls when a menu item is chosen."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def trigger(self, command: str) -> None:
        document = self._context.getValueByName("/singletons/com.sun.star.frame.theDesktop").CurrentComponent
        actions = MenuActions(self._context, document)
        handlers = {
            "compare": actions.compare_models,
            "refresh": actions.refresh_comparison,
            "export": actions.export_copy,
            "examples": actions.open_examples,
            "check": actions.check_setup,
        }
        actions.wrap_errors(handlers[command])()


class MenuActions:
    """The menu's commands for one workbook."""

    def __init__(self, context: Any, document: Any) -> None:
        self._context = context
        self._document = document

    def wrap_errors(self, action: Callable[[], None]) -> Callable[[], None]:
        """Return `action`, wrapped to show any exception in a dialog. LibreOffice would discard it silently."""

        def run_action() -> None:
            try:
                action()
            except WorkerError as error:
                self._show_message(str(error))
            except Exception as error:
                self._show_message(f"regxl failed unexpectedly: {error!r}")

        return run_action

    def compare_models(self) -> None:
        """Show the proposed ranges in a dialog, or add a Setup sheet if the proposal needs one."""
        self._check_can_add_sheet()
        active_cell = self._get_active_cell()
        proposal = self._propose_request(active_cell)
        if proposal["needs_setup"]:
            self._add_comparison(proposal["request"])
        else:
            self._show_range_dialog(proposal, active_cell.sheet)

    def _show_range_dialog(self, proposal: dict[str, Any], active_sheet: str) -> None:
        dialog = dialogs.Dialog(self._context, self._document, "Compare models")
        dialog.add_text(proposal["note"])
        dialog.add_text(
            f"To {'use other' if proposal['request'] else 'give the'} ranges, type them, or select cells on the sheet "
            "and press Use selection. Models can be several ranges. Weights are optional."
        )

        def format_selection() -> str:
            return WORKER.call_operation("spell", active_sheet, self._get_selection())

        fields = [
            dialog.add_field(label, proposal["field_texts"][index], "Use selection", format_selection)
            for index, label in enumerate(_FIELD_LABELS)
        ]

        def submit_ranges() -> None:
            texts = [field.Text for field in fields]
            if proposal["request"] and texts == proposal["field_texts"]:
                request = proposal["request"]
            else:
                request = WORKER.call_operation("picked", active_sheet, self._document.Sheets.ElementNames, *texts)
            self._add_comparison(request)
            dialog.close()

        dialog.show({"Compare": self.wrap_errors(submit_ranges), "Cancel": dialog.close})

    def refresh_comparison(self) -> None:
        """Add a new comparison from the request that the active sheet stores."""
        self._check_can_add_sheet()
        sheet_name = self._get_active_cell().sheet
        defined_names = sheets.read_defined_names(self._context, self._document, self._document.Sheets[sheet_name])
        state_range = RangeAddress(*WORKER.call_operation("cells_to_recall", defined_names))
        state_block = ranges.read_block(self._document, state_range._replace(sheet=sheet_name))
        self._add_comparison(WORKER.call_operation("recall", state_block, defined_names))

    def export_copy(self) -> None:
        """Show the Export copy dialog. Raise WorkerError if the workbook is encrypted."""
        if files.is_encrypted(self._document):
            raise WorkerError("This workbook has a password, and its copy would have none. Save it without one first.")
        default_path = WORKER.call_operation(
            "suggest_export_path", files.get_path_or_title(self._document), files.get_default_directory(self._context)
        )
        dialog = dialogs.Dialog(self._context, self._document, "Export copy")
        dialog.add_text(
            "Saves a copy that needs no add-in. Scores become plain formulas, and other REG_ results values."
        )

        def choose_path() -> str:
            return files.choose_save_path(self._context, path_field.Text)

        path_field = dialog.add_field("Save as", default_path, "Browse…", choose_path)

        def submit_path() -> None:
            message = self._export_workbook(path_field.Text.strip())
            dialog.close()
            self._show_message(message)

        dialog.show({"Export": self.wrap_errors(submit_path), "Cancel": dialog.close})

    def _export_workbook(self, destination: str) -> str:
        """Export the workbook, with its unsaved edits, to `destination`. Return the message to show."""
        snapshot_path = WORKER.call_operation("reserve_snapshot", destination)
        try:
            with dialogs.show_progress(self._document, step_count=2) as report_step:
                report_step("exporting")
                files.save_snapshot(self._document, snapshot_path)
                return WORKER.call_operation("export_snapshot", snapshot_path, destination)
        finally:
            WORKER.call_operation("discard", snapshot_path)

    def open_examples(self) -> None:
        with dialogs.show_progress(self._document, step_count=2) as report_step:
            report_step("drawing the examples")
            path = WORKER.call_operation("examples")
        try:
            sheets.open_file(self._context, path, AsTemplate=True)
        finally:
            WORKER.call_operation("discard", path)

    def check_setup(self) -> None:
        self._show_message(f"{WORKER.call_operation('describe')}\nPython: {WORKER.python_path}")

    def _show_message(self, message: str) -> None:
        dialogs.show_message(self._context, self._document, message)

    def _propose_request(self, active_cell: RangeAddress) -> dict[str, Any]:
        """Return the worker's proposal. The other sheets are read only if the active sheet does not determine it."""
        with dialogs.show_progress(self._document, step_count=3) as report_step:
            report_step("looking at the data")
            active_block = sheets.read_used_range(self._document, active_cell.sheet, [active_cell])
            proposal = WORKER.call_operation("propose", [active_block], active_cell.top, active_cell.left)
            if proposal["is_settled"]:
                return proposal
            report_step("looking at the other sheets")
            other_blocks = self._read_other_sheets(active_cell.sheet)
            if not other_blocks:
                return proposal
            return WORKER.call_operation("propose", [active_block, *other_blocks], active_cell.top, active_cell.left)

    def _read_other_sheets(self, active_sheet: str) -> list[Block]:
        """Return the used range of each visible data sheet except `active_sheet`."""
        blocks = []
        for sheet in self._document.Sheets:
            if sheet.IsVisible and sheet.Name != active_sheet and not sheets.is_comparison_sheet(sheet):
                # A sheet that is too large to read must not prevent the user from selecting ranges.
                with suppress(WorkerError):
                    blocks.append(sheets.read_used_range(self._document, sheet.Name, []))
        return blocks

    def _add_comparison(self, request: str) -> None:
        self._check_can_add_sheet()
        sheet_names = self._document.Sheets.ElementNames
        with dialogs.show_progress(self._document, step_count=4) as report_step:
            report_step("reading the data")
            required_ranges = [
                RangeAddress(*address) for address in WORKER.call_operation("needed", request, sheet_names)
            ]
            blocks = [
                sheets.read_used_range(self._document, sheet_name, required_ranges)
                for sheet_name in {address.sheet for address in required_ranges}
            ]
            report_step("scoring the models")
            rendered_sheet = WORKER.call_operation("build", request, blocks, sheet_names)
            try:
                report_step("adding the sheet")
                sheets.add_sheet(self._context, self._document, rendered_sheet)
            finally:
                WORKER.call_operation("discard", rendered_sheet["path"])

    def _check_can_add_sheet(self) -> None:
        """Raise WorkerError if the workbook is protected, read-only, or in a single-sheet format."""
        if self._document.isProtected():
            raise WorkerError(
                "This workbook's structure is protected, so no sheet can be added. "
                "Turn off Tools > Protect Spreadsheet Structure."
            )
        if not self._can_save_all_sheets():
            raise WorkerError(
                f"{self._document.Title} is not in a workbook format, so saving it with a new sheet could overwrite "
                "your data. Use File > Save As to save it as .ods or .xlsx, then try again."
            )
        if self._document.isReadonly():
            raise WorkerError("This workbook is read-only, so no sheet can be added. Turn on Edit > Edit Mode.")

    def _can_save_all_sheets(self) -> bool:
        """Return whether Save keeps every sheet. For a document without a location, Save prompts for the format."""
        if not self._document.hasLocation():
            return True
        filter_name = {argument.Name: argument.Value for argument in self._document.Args}["FilterName"]
        return any(substring in filter_name for substring in _WORKBOOK_FILTERS)

    def _get_selection(self) -> list[RangeAddress]:
        """Return the selected ranges: none while a chart or a shape is selected."""
        selection = self._document.CurrentSelection
        if hasattr(selection, "getRangeAddresses"):
            return [RangeAddress.from_cells(cells) for cells in selection]
        return [RangeAddress.from_cells(selection)] if hasattr(selection, "getRangeAddress") else []

    def _get_active_cell(self) -> RangeAddress:
        """Return the first selected cell, or A1 of the active sheet while a chart or a shape is selected."""
        selection = self._get_selection()
        address = selection[0] if selection else RangeAddress.from_cells(self._document.CurrentController.ActiveSheet)
        return address.first_cell
