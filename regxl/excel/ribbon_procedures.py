"""The ribbon's procedures, which adapt calls from vba/RegxlCommands.bas to `regxl.commands`."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

import sys
from collections.abc import Callable, Sequence
from typing import Any

from regxl import __version__, commands
from regxl.cells.addresses import Reference
from regxl.errors import InputError
from regxl.excel import wire
from regxl.excel.constants import FORMULA_PROTOCOL
from regxl.render.formatting import shorten_text

SelectedAreas = Sequence[tuple[str, str, str]]
"""Role, sheet name and address, for each area that the user picked."""
ReplyRows = list[list[Any]]

NEWER_MACROS_MESSAGE = "This file's macros are from a newer regxl. Upgrade regxl, close Excel and run: regxl install"
_ROLE_LABELS = {"observed": "Observed", "model": "Models", "weights": "Weights"}
# MsgBox shows about 1,000 characters.
_MAX_RANGES_SHOWN = 12
_MAX_NOTE_LENGTH = 600


def check_protocol(protocol: int) -> str:
    """Return regxl's version. Raise InputError if the macros' `protocol` is newer than FORMULA_PROTOCOL."""
    if protocol > FORMULA_PROTOCOL:
        raise InputError(NEWER_MACROS_MESSAGE)
    return __version__


def report_setup(macro_file: str, excel_version: str, test_mae: Any) -> str:
    """Return the message of Check setup. Raise InputError unless `test_mae`, the VBA's REG_MAE({1,-5}), is 3."""
    if test_mae != 3:
        raise InputError(
            f"Python started, but REG_MAE({{1,-5}}) gave {test_mae}, not 3. In a terminal, run: regxl doctor"
        )
    return (
        f"regxl {__version__} is working in Excel {excel_version}.\n\n"
        f"Macros: {macro_file}\nPython: {sys.executable}\n\n"
        "If formulas still show #NAME?, press Ctrl+Alt+F9."
    )


def propose_request(sheets: Sequence[Any], row: int, column: int) -> ReplyRows:
    """Return a row of the prompt, is_settled, the request and needs_setup, then a row for each proposed range.

    A reply is a rectangle, so those rows end in an empty cell."""
    proposal = commands.propose_request(list(map(wire.decode_sheet, sheets)), row, column)
    ranges = dict(zip(_ROLE_LABELS, ([*map(Reference.parse, texts)] for texts in proposal.ranges), strict=True))
    paragraphs = [shorten_text(proposal.note, _MAX_NOTE_LENGTH)]
    if ranges["model"]:
        paragraphs.append("\n".join(f"{label}: {_format_ranges(ranges[role])}" for role, label in _ROLE_LABELS.items()))
    if proposal.request:
        paragraphs.append("Yes: compare these.\nNo: pick the ranges yourself.")
    return [
        ["\n\n".join(paragraphs), proposal.is_settled, proposal.request, proposal.needs_setup],
        *(
            [role, reference.sheet, reference.absolute_address, ""]
            for role in _ROLE_LABELS
            for reference in ranges[role]
        ),
    ]


def build_range_request(areas: SelectedAreas) -> str:
    references_by_role: dict[str, list[str]] = {role: [] for role in _ROLE_LABELS}
    for role, sheet, address in areas:
        references_by_role[role].append(str(Reference.parse(address, sheet)))
    if len(references_by_role["observed"]) != 1 or len(references_by_role["weights"]) > 1:
        observed, weights = (", ".join(references_by_role[role]) or "none" for role in ("observed", "weights"))
        raise InputError(
            f"The selection has observed={observed} and weights={weights}. "
            "Select one contiguous range of observed values, and at most one range of weights."
        )
    return commands.build_range_request(
        references_by_role["observed"][0], references_by_role["model"], "".join(references_by_role["weights"])
    )


def get_state_range(names_and_targets: Sequence[str] | None) -> str:
    return commands.get_state_range(_decode_defined_names(names_and_targets)).absolute_address


def load_request(packed_area: Any, names_and_targets: Sequence[str] | None) -> str:
    return commands.load_request(wire.decode_area(packed_area), _decode_defined_names(names_and_targets))


def _decode_defined_names(names_and_targets: Sequence[str] | None) -> dict[str, str]:
    """Return each name's target, by the name without its sheet prefix. Names and targets alternate in the input."""
    items = names_and_targets or ()
    return {name.rpartition("!")[2]: target for name, target in zip(items[::2], items[1::2], strict=True)}


def list_required_sheets(request: str, sheet_names: Sequence[str]) -> ReplyRows:
    """Return a row for each sheet to read: its name and the last column that `request` needs from it."""
    references = sorted(commands.list_required_ranges(request, sheet_names), key=lambda reference: reference.right)
    last_column_by_sheet = {reference.sheet: reference.right for reference in references}
    return [[name, last_column] for name, last_column in last_column_by_sheet.items()]


def render_request(request: str, sheets: Sequence[Any], existing_sheet_names: Sequence[str]) -> ReplyRows:
    """Return a row for the rendered file, then one for each of its names and formulas."""
    rendered = commands.render_request(request, list(map(wire.decode_sheet, sheets)), list(existing_sheet_names))
    return [
        ["file", rendered.path, rendered.sheet_name],
        *(["name", name, target] for name, target in rendered.defined_names),
        *(["array" if is_array else "formula", cell, formula] for cell, formula, is_array in rendered.formulas),
    ]


def write_template_copy() -> ReplyRows:
    """Write a temporary copy of the template. Return its path and the name of its function reference sheet."""
    from regxl.excel.template import REFERENCE_SHEET, build_template

    with commands.create_temporary_path("regxl examples.xlsm") as path:
        build_template(path)
    return [[str(path), REFERENCE_SHEET]]


def _format_ranges(ranges: list[Reference]) -> str:
    addresses = ", ".join(reference.relative_address for reference in ranges[:_MAX_RANGES_SHOWN]) or "none"
    return addresses if len(ranges) <= _MAX_RANGES_SHOWN else f"{addresses} and {len(ranges) - _MAX_RANGES_SHOWN} more"


# The keys are the names that the VBA calls. Saved templates contain them, so they never follow a Python rename.
# The lambdas defer the import of `commands`, which a formula does not need.
STABLE_PROCEDURES: dict[str, Callable[..., Any]] = {
    "greet": check_protocol,
    "report_setup": report_setup,
    "template": write_template_copy,
    "discard": lambda *arguments: commands.delete_temporary_file(*arguments),
}
"""Macros of every release call these, so their arguments and replies never change."""
VERSIONED_PROCEDURES: dict[str, Callable[..., Any]] = {
    "propose": propose_request,
    "picked": build_range_request,
    "cells_to_recall": get_state_range,
    "recall": load_request,
    "needed": list_required_sheets,
    "build": render_request,
    "suggest_export_path": lambda *arguments: commands.suggest_export_path(*arguments),
    "reserve_snapshot": lambda *arguments: commands.reserve_snapshot(*arguments),
    "export_snapshot": lambda *arguments: commands.export_snapshot(*arguments),
}
"""Only macros of the current RIBBON_PROTOCOL can call these, through CallVersionedProcedure."""
