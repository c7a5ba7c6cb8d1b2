"""The Setup panel: the role of each column, and the settings. Refresh finds each cell by a defined name."""

import re
from collections.abc import Sequence
from typing import Any

from xlsxwriter import Workbook

from regxl.analysis.metric_selection import PRIORITIES
from regxl.cells.addresses import Reference
from regxl.dataset.dataset import Dataset
from regxl.options import NO, SIDES, YES, Option, Role
from regxl.render.formatting import shorten_text
from regxl.render.sheet.context import FORMAT_VERSION, SETTINGS, Controls, HostAdditions
from regxl.render.sheet.page import Page, TableCell, TableColumn
from regxl.render.sheet.styles import Styles
from regxl.role_edits import NO_ROLE, get_role_label, sort_roles
from regxl.version import __version__

STAMP = f"regxl {__version__}, sheet format {FORMAT_VERSION}"
"""Marks a sheet as regxl's output, so that the search for data skips it."""
_COLUMN_WIDTHS = (170, 112, 96, 96, 96, 112, 112, 112, 112)
_MARGIN_COLUMN = -1
_SETTING_SPAN = 2
_LABEL_SPAN = 2
_MAX_CELL_LENGTH = 30_000
_MAX_LIST_LENGTH = 255
_MAX_REASON_LENGTH = 1_500
_HINTS = {
    "history": "The sheet or range that holds each series' past, for MASE and RMSSE.",
    "previous": 'The sheet to report changes against, or "none". If it is empty, Refresh uses this one.',
    "only": "Use just these rows: Region=North. Also with !=, <, <=, > and >=.",
}
# Calc discards an entry that is not in the list, unless it has a message to show for it.
_NON_RESTRICTIVE_VALIDATION = {
    "error_type": "information",
    "error_title": "Not in the list",
    "error_message": "That is allowed here. Press OK to keep it, and Refresh to use it.",
}


def draw_setup_sheet(
    workbook: Workbook, name: str, dataset: Dataset, controls: Controls, reasons: Sequence[str], proposal: str
) -> HostAdditions:
    """Draw a sheet that holds only the panel, filled with a proposal that the user is asked to confirm."""
    page = Page(workbook, Styles(workbook), name, _COLUMN_WIDTHS)
    additions = HostAdditions()
    page.write_paragraph("Confirm how to read this data", "title")
    instruction = "Nothing is scored yet. Check the orange cells, then press Refresh on the regxl tab or menu."
    page.write_paragraph(instruction, "headline")
    page.write_heading("Why regxl asks", "subheading")
    page.write_paragraphs((shorten_text(reason, _MAX_REASON_LENGTH) for reason in reasons), "warning")
    page.write_heading("If you change nothing, Refresh will", "subheading")
    page.write_paragraph(f"{shorten_text(proposal, _MAX_REASON_LENGTH)}.", "callout")
    draw_setup_panel(page, dataset, controls, additions)
    page.write_paragraph(STAMP, "note")
    page.finish_layout()
    return additions


def draw_setup_panel(page: Page, dataset: Dataset, controls: Controls, additions: HostAdditions) -> None:
    """Draw the ambiguous settings, then the roles, then the other settings."""
    page.write_heading("Setup: change any coloured cell, then press Refresh")
    ambiguous_keys = [key for key, option in SETTINGS.items() if option.name in controls.ambiguous_options]
    setting_rows = _draw_settings(page, ambiguous_keys, controls)
    headings_formula = _draw_roles(page, dataset, controls, additions)
    page.write_paragraph(
        "Where a setting is empty, regxl goes by the data. Put a semicolon between values.",
        "note",
        keeps_with_next=True,
    )
    _store_record(page, controls.record, additions)
    setting_rows |= _draw_settings(page, [key for key in SETTINGS if key not in ambiguous_keys], controls)
    for key, row in setting_rows.items():
        if drop_down := _build_drop_down(SETTINGS[key], headings_formula):
            page.sheet.data_validation(row, 0, row, 0, drop_down)
        additions.names.append((f"regxl_set_{key}", f"={_build_reference(page, row, _MARGIN_COLUMN)}"))
    additions.names.append(("regxl_format", f"={FORMAT_VERSION}"))


def _draw_settings(page: Page, keys: Sequence[str], controls: Controls) -> dict[str, int]:
    """Draw each setting's cell, label and hint on a row of its own. Return the rows, by key.

    Calc's AutoInput completes an entry from any text in its column that starts alike. So the cells start in the margin
    column, which holds no other text, their initial values start with a space, and numbers are not stored as text."""
    rows = {key: row for row, key in enumerate(keys, page.row)}
    for key, row in rows.items():
        option, text = SETTINGS[key], controls.texts.get(key, "")
        style = "ambiguous" if option.name in controls.ambiguous_options else "input"
        number_format = "General" if option.metavar == "N" else "@"
        cell_format = page.styles(style, num_format=number_format)
        page.sheet.merge_range(row, 0, row, _SETTING_SPAN, "", cell_format)
        if text:
            page.sheet.write_string(row, 0, f" {text}", cell_format)
            page.fit_row_height(row, text, style, 0, _SETTING_SPAN)
        page.write_cell(row, _SETTING_SPAN, option.label, "cell", _LABEL_SPAN, indent=1)
        hint = re.sub(r" ?Repeat it[^.]*\.", "", _HINTS.get(option.name, option.help))
        if option.name in controls.inferred_models:
            model = shorten_text(controls.inferred_models[option.name])
            hint = f'Taken by its heading: {model}. Enter another, or "none".'
        hint_column = _SETTING_SPAN + _LABEL_SPAN
        page.write_cell(row, hint_column, hint, "hint", len(page.widths) - hint_column)
    page.advance_rows(len(rows))
    page.add_spacing()
    return rows


def _draw_roles(page: Page, dataset: Dataset, controls: Controls, additions: HostAdditions) -> str:
    """Draw the table of roles, and return a formula for the range of its headings.

    A drop-down list that refers to that range keeps each heading as one entry, whatever characters it contains."""
    rows = [_build_role_row(dataset, index, controls) for index in controls.columns]
    spans = {"Column": 1, "Role": 2, "Cells": 2, "Note": 4}
    first_row = page.write_table([TableColumn(text, span, is_text=True) for text, span in spans.items()], rows)
    roles = [*map(get_role_label, Role), NO_ROLE]
    page.sheet.data_validation(first_row, 2, first_row + len(rows) - 1, 2, {"validate": "list", "source": roles})
    additions.names += [
        (f"regxl_role_{number}", f"={_build_reference(page, first_row + number - 1, 1)}")
        for number in range(1, len(rows) + 1)
    ]
    if unlisted_count := len(dataset.columns) - len(rows):
        page.write_paragraph(f"Columns that have no role and are not listed: {unlisted_count:,}.", "note")
    return f"={_build_reference(page, first_row, 0, len(rows)).absolute_address}"


def _build_role_row(dataset: Dataset, index: int, controls: Controls) -> list[str | TableCell]:
    column, case_rows = dataset.columns[index], dataset.validation.rows
    labels = list(map(get_role_label, sort_roles(column.roles))) or [NO_ROLE]
    is_ambiguous = column.heading in controls.ambiguous_headings
    notes = ["check this role" if is_ambiguous else column.unused_reason]
    if len(labels) > 1:
        notes.append(f"also {', '.join(labels[1:])}")
    if index in dataset.column_schema.amount_columns:
        notes.append("an amount, divided by the exposure")
    first_row = 0 if case_rows is None else int(case_rows[0])
    cells = column.address or f"{dataset.validation.get_address(index, first_row)} and so on"
    role = TableCell(labels[0], "ambiguous" if is_ambiguous else "input")
    return [shorten_text(column.heading, 200) or column.letter, role, cells, "; ".join(filter(None, notes))]


def _build_drop_down(option: Option, headings_formula: str) -> dict[str, Any]:
    """Return the data validation of the setting for `option`, or an empty dict if it has no list."""
    if not option.metavar or option.metavar == "SIDES":
        return {"validate": "list", "source": list(SIDES) if option.metavar else [YES, NO]}
    if option.name == "metric":
        list_text = ",".join(PRIORITIES)[: _MAX_LIST_LENGTH + 1]
        metrics = list_text.split(",")[: -1 if len(list_text) > _MAX_LIST_LENGTH else None]
        return {"validate": "list", "source": metrics} | _NON_RESTRICTIVE_VALIDATION
    if option.name in ("baseline", "current") or option in [role.value for role in Role]:
        return {"validate": "list", "source": headings_formula} | _NON_RESTRICTIVE_VALIDATION
    return {}


def _store_record(page: Page, record: str, additions: HostAdditions) -> None:
    column = len(page.widths) + 1
    cell_count = write_hidden_text(page, page.row, column + 1, record)
    additions.names.append(("regxl_record", f"={_build_reference(page, page.row, column, cell_count)}"))


def write_hidden_text(page: Page, top_row: int, sheet_column: int, text: str, prefix: str = "|") -> int:
    """Write `text` in chunks down a column, with a number format that hides it. Return the cell count."""
    chunks = [text[start : start + _MAX_CELL_LENGTH] for start in range(0, len(text), _MAX_CELL_LENGTH)]
    cell_format = page.styles("note", text_wrap=False, num_format=";;;")
    for row, chunk in enumerate(chunks, top_row):
        page.sheet.write_string(row, sheet_column, f"{prefix}{chunk}|", cell_format)
    return len(chunks)


def _build_reference(page: Page, row: int, column: int, height: int = 1) -> Reference:
    return Reference(page.name, row + 1, column + 2, row + height, column + 2)
