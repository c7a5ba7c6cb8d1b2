"""Adapts `regxl.commands` to the extension's menu, which sends ranges as (sheet, top, left, bottom, right)."""

import re
from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any

from regxl import commands
from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.errors import InputError

_QUOTED_SHEET_NAME = r"'(?:[^']|'')+'"
_RANGE_LIST_ITEM = re.compile(rf"(?:{_QUOTED_SHEET_NAME}|[^;,~])+")
_CALC_SHEET_PREFIX = re.compile(rf"^=?\$?({_QUOTED_SHEET_NAME}|[^'!]+)\.(?=[$\w:]+$)")


def propose_request(sheets: list[Area], row: int, column: int) -> dict[str, Any]:
    """Return the proposal for the active cell of `sheets[0]`, with the text of each range field of the dialog."""
    proposal = commands.propose_request(sheets, row, column)
    field_texts = [
        format_ranges(sheets[0].sheet, [astuple(Reference.parse(address)) for address in addresses])
        for addresses in proposal.ranges
    ]
    return {
        "note": proposal.note,
        "request": proposal.request,
        "needs_setup": proposal.needs_setup,
        "is_settled": proposal.is_settled,
        "field_texts": field_texts,
    }


def render_request(request: str, sheets: list[Area], existing_sheet_names: list[str]) -> dict[str, Any]:
    """Render the sheet for `request`, and return what extension/sheets.py needs to add it to the workbook."""
    rendered = commands.render_request(request, sheets, existing_sheet_names)
    return {
        "path": rendered.path,
        "sheet_name": rendered.sheet_name,
        "names": rendered.defined_names,
        "formulas": rendered.formulas,
    }


def format_ranges(active_sheet: str, addresses: list[Any]) -> str:
    """Return `addresses` as text for a dialog field, merging adjacent columns and omitting `active_sheet`."""
    merged: list[Reference] = []
    for address in addresses:
        reference = Reference(*address)
        if merged and _is_right_neighbour(merged[-1], reference):
            merged[-1] = replace(merged[-1], right=reference.right)
        else:
            merged.append(reference)
    return "; ".join(
        reference.relative_address if reference.sheet == active_sheet else str(reference) for reference in merged
    )


def _is_right_neighbour(reference: Reference, candidate: Reference) -> bool:
    """Return whether `candidate` has the same rows as `reference` and starts in the next column."""
    return replace(reference, left=reference.right + 1, right=candidate.right) == candidate


def build_range_request(
    active_sheet: str, sheet_names: list[str], observed_text: str, models_text: str, weights_text: str
) -> str:
    """Return the request for the dialog's three fields, whose ranges are in Calc's syntax or Excel's.

    Raise InputError if a range is invalid, or a field has the wrong number of ranges.
    """
    observed = _parse_range_list(observed_text, active_sheet, sheet_names)
    models = _parse_range_list(models_text, active_sheet, sheet_names)
    weights = _parse_range_list(weights_text, active_sheet, sheet_names)
    if len(observed) != 1:
        raise InputError(f"Observed has {len(observed)} ranges. Choose one range for the observed values.")
    if not models:
        raise InputError("Models is empty. Choose at least one range of predictions.")
    if len(weights) > 1:
        raise InputError(f"Weights has {len(weights)} ranges. Choose one range for the weights, or none.")
    return commands.build_range_request(observed[0], models, weights[0] if weights else "")


def _parse_range_list(text: str, active_sheet: str, sheet_names: list[str]) -> list[str]:
    """Return the sheet-qualified address of each range in `text`, which separates them by `;`, `,` or `~`."""
    items = (item.strip() for item in _RANGE_LIST_ITEM.findall(text))
    return [str(_parse_range(item, active_sheet, sheet_names)) for item in items if item]


def _parse_range(text: str, active_sheet: str, sheet_names: list[str]) -> Reference:
    """Return the range `text`, matching its sheet case-insensitively. Raise InputError if there is no such sheet."""
    reference = Reference.parse(_CALC_SHEET_PREFIX.sub(r"\1!", text), active_sheet)
    for sheet_name in sheet_names:
        if sheet_name.lower() == reference.sheet.lower():
            return replace(reference, sheet=sheet_name)
    raise InputError(f"This workbook has no sheet named '{reference.sheet}'. Correct the range {text}.")


OPERATIONS: dict[str, Callable[..., Any]] = {
    "propose": propose_request,
    "spell": format_ranges,
    "picked": build_range_request,
    "needed": commands.list_required_ranges,
    "cells_to_recall": commands.get_state_range,
    "recall": commands.load_request,
    "build": render_request,
    "examples": commands.render_examples,
    "discard": commands.delete_temporary_file,
    "suggest_export_path": commands.suggest_export_path,
    "reserve_snapshot": commands.reserve_snapshot,
    "export_snapshot": commands.export_snapshot,
}
"""By the operation name that extension/menu.py sends."""
