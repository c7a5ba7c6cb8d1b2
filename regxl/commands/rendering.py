"""Renders a sheet to a temporary file, for the host to copy into the user's workbook."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from regxl.analysis.findings import Findings
from regxl.analysis.resolution import resolve_options
from regxl.cells.area import Area
from regxl.commands.requested_tables import RequestedTables
from regxl.commands.requests import Request
from regxl.commands.state_writer import serialize_sheet_state
from regxl.confirmation import ConfirmationRequest
from regxl.examples import build_example_sheets
from regxl.inference.ambiguity import Ambiguity
from regxl.options import OPTIONS, Role
from regxl.render.proposals import describe_proposal
from regxl.render.sheet.changes import choose_comparison_name, choose_sheet_name
from regxl.render.sheet.context import SheetContext
from regxl.render.sheet.output import write_report, write_workbook
from regxl.render.sheet.setup_panel import draw_setup_sheet

_DIRECTORY_PREFIX = "regxl-"
_OVERRIDE_OPTIONS = frozenset({"ignore_check", "keep"})


@dataclass(frozen=True)
class RenderedSheet:
    path: str
    """A workbook of one sheet, which refers to no other. The host must call `delete_temporary_file` on it."""
    sheet_name: str
    defined_names: list[tuple[str, str]]
    """Each name to define on the copied sheet, with its formula, in order."""
    formulas: list[tuple[str, str, bool]]
    """To write after the names: each cell or range to fill down, its formula, and whether that is an array formula."""


@np.errstate(all="ignore")
def render_request(request: str, sheets: Sequence[Area], taken_names: Sequence[str]) -> RenderedSheet:
    """Return a comparison sheet, or a Setup sheet if `request` needs confirmation. Raise InputError for invalid input.

    `sheets` are the used ranges of the sheets of `list_required_ranges`. The new name is not in `taken_names`."""
    source = RequestedTables(Request.parse(request), sheets)
    outcome = source.load()
    if isinstance(outcome, ConfirmationRequest):
        return _render_setup_sheet(source, outcome, choose_sheet_name("Setup", taken_names))
    controls, defined_names = serialize_sheet_state(source, outcome.dataset)
    options = resolve_options(outcome.dataset, source.analysis_options)
    findings = Findings(outcome.dataset, options, adds_suggested_metrics=True)
    controls = replace(controls, inferred_models={name: getattr(options, name) for name in options.inferred})
    sheet_name = choose_comparison_name(findings, taken_names)
    row_filters = tuple(source.options.get("only", ()))
    context = SheetContext(sheet_names=_list_source_sheets(source), row_filters=row_filters, controls=controls)
    with create_temporary_path() as path:
        (additions,) = write_report(path, {sheet_name: (findings, context)})
    return RenderedSheet(str(path), sheet_name, defined_names + additions.names, additions.formulas)


def _list_source_sheets(source: RequestedTables) -> tuple[str, ...]:
    names = [table.area.sheet for table in source.tables if table.area]
    names += [reference.sheet for reference in source.request.columns]
    return tuple(dict.fromkeys(names))


def _render_setup_sheet(source: RequestedTables, confirmation: ConfirmationRequest, sheet_name: str) -> RenderedSheet:
    proposal = confirmation.proposals[0]
    dataset = proposal.data.dataset
    # The Setup sheet passes the previous sheet on to the comparison that it leads to.
    source.add_keywords(proposal.keywords | {"previous": tuple(source.previous)})
    controls, defined_names = serialize_sheet_state(source, dataset)
    options = {name for ambiguity in proposal.ambiguities for name in (ambiguity.field, *ambiguity.candidates[0])}
    headings = {heading for ambiguity in proposal.ambiguities for heading in _list_ambiguous_headings(ambiguity)}
    controls = replace(controls, ambiguous_options=frozenset(options), ambiguous_headings=frozenset(headings))
    reasons = list(dict.fromkeys(map(_explain_ambiguity, proposal.ambiguities)))
    with create_temporary_path() as path, write_workbook(path) as workbook:
        additions = draw_setup_sheet(workbook, sheet_name, dataset, controls, reasons, describe_proposal(proposal))
    return RenderedSheet(str(path), sheet_name, defined_names + additions.names, additions.formulas)


def _list_ambiguous_headings(ambiguity: Ambiguity) -> list[str]:
    """Return the headings of the columns whose drop-downs answer `ambiguity`."""
    if ambiguity.field == Role.OBSERVED.value.name:
        return [heading for keywords in ambiguity.candidates for heading in keywords.get(ambiguity.field, ())]
    return list(ambiguity.headings)


def _explain_ambiguity(ambiguity: Ambiguity) -> str:
    """Return the reason, and the entry that rejects the proposal where undoing it would only repeat the question."""
    for keywords in ambiguity.candidates[1:]:
        for name in keywords.keys() & _OVERRIDE_OPTIONS:
            entry = f'enter {"; ".join(keywords[name])} under "{OPTIONS[name].label}"'
            return f"{ambiguity.reason} To score the data as it is, undo the orange entry and {entry}."
    return ambiguity.reason


def render_examples() -> str:
    """Return the path of a temporary workbook of the worked examples."""
    with create_temporary_path() as path:
        write_report(path, build_example_sheets())
    return str(path)


@contextmanager
def create_temporary_path(name: str = "") -> Iterator[Path]:
    """Yield a path in a new temporary directory. The directory is deleted only if the block raises.

    Otherwise the host opens the file, and then calls `delete_temporary_file`."""
    directory = Path(tempfile.mkdtemp(prefix=_DIRECTORY_PREFIX))
    # Excel cannot open two workbooks of one name, so by default the file takes its directory's random one.
    path = directory / (name or f"{directory.name}.xlsx")
    try:
        yield path
    except BaseException:
        delete_temporary_file(str(path))
        raise


def delete_temporary_file(path: str) -> None:
    """Delete the directory of `path` if `create_temporary_path` could have created it. Otherwise do nothing."""
    directory = Path(path).parent
    if directory.name.startswith(_DIRECTORY_PREFIX) and directory.parent == Path(tempfile.gettempdir()):
        shutil.rmtree(directory, ignore_errors=True)
