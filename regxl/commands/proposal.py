"""The request that Compare models proposes for the table at the selected cell."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.commands.picking import get_column_reference
from regxl.commands.requested_tables import RequestedTables
from regxl.commands.requests import Request
from regxl.confirmation import ConfirmationRequest
from regxl.dataset.dataset import Dataset
from regxl.errors import InputError
from regxl.inference.finder import find_table_at, find_tables
from regxl.inference.tables import Completeness, find_table_group, is_comparison_sheet, rate_completeness
from regxl.options import LoadOptions, Role
from regxl.render.formatting import format_list, shorten_text
from regxl.render.proposals import summarize_dataset
from regxl.schema import UnusedReason

PICKED_ROLES = (Role.OBSERVED, Role.MODEL, Role.WEIGHTS)
"""The roles for which a user can pick ranges."""
_MAX_NOTE_LENGTH = 500
_MAX_LISTED_COUNT = 6


@dataclass(frozen=True)
class RequestProposal:
    note: str
    """The text to show the user."""
    request: str = ""
    """Empty if the table cannot be read, and the user has to pick ranges."""
    needs_setup: bool = False
    """The request gives a Setup sheet, which is where the user confirms it. The host need not ask first."""
    ranges: list[list[str]] = field(default_factory=lambda: [[] for _ in PICKED_ROLES])
    """The addresses for each of `PICKED_ROLES`, if the table is side by side."""
    is_settled: bool = True
    """If False, the rest of the data may be on other sheets: the host reads those too, and calls once more."""


@np.errstate(all="ignore")
def propose_request(sheets: Sequence[Area], row: int, column: int) -> RequestProposal:
    """Return the proposal for the table at `row` and `column` of `sheets[0]`. An input error becomes its note."""
    try:
        table = find_table_at(sheets[0], row, column)
    except InputError as error:
        return RequestProposal(str(error))
    if rate_completeness(table, LoadOptions()) is Completeness.HOLDOUT:
        return _propose_tables([table], sheets)
    return replace(_propose_tables(_find_related_tables(table, sheets), sheets), is_settled=False)


def _find_related_tables(selected_table: Table, sheets: Sequence[Area]) -> list[Table]:
    """Return the tables that form one holdout with `selected_table`: from all sheets, or else from the first."""
    all_tables = [table for sheet in sheets if not is_comparison_sheet(sheet) for table in _list_tables(sheet)]
    first_sheet_tables = [table for table in all_tables if table.range.sheet == sheets[0].sheet]
    for candidates in (all_tables, first_sheet_tables):
        group = find_table_group(candidates, "", LoadOptions())
        if any(table.address == selected_table.address for table in group):
            return group
    return [selected_table]


def _list_tables(sheet: Area) -> list[Table]:
    with suppress(InputError):
        return find_tables(sheet)
    return []


def _propose_tables(tables: list[Table], sheets: Sequence[Area]) -> RequestProposal:
    request = Request([str(table.range) for table in tables])
    prefix = ""
    if len(tables) > 1:
        prefix = f"Tables: {format_list((table.address for table in tables), _MAX_LISTED_COUNT)}.\n"
    try:
        outcome = RequestedTables(request, sheets, tables).load()
    except InputError as error:
        return RequestProposal(f"{prefix}{error}")
    if isinstance(outcome, ConfirmationRequest):
        return RequestProposal(
            prefix + shorten_text(" ".join(outcome.reasons), _MAX_NOTE_LENGTH), str(request), needs_setup=True
        )
    table, schema = outcome.dataset.table, outcome.dataset.column_schema
    sentences = [f"{summarize_dataset(outcome.dataset)}.", *table.remarks[-1:]]
    if schema.amount_columns:
        sentences.insert(1, "Amounts and counts are divided by the exposure.")
    if unscored_columns := _list_unscored_columns(outcome.dataset):
        sentences.append(f"Not scored: {format_list(unscored_columns, _MAX_LISTED_COUNT)}.")
    ranges = [
        [str(get_column_reference(table, index)) for index in schema[role] if table.area] for role in PICKED_ROLES
    ]
    return RequestProposal(prefix + shorten_text(" ".join(sentences), _MAX_NOTE_LENGTH), str(request), ranges=ranges)


def _list_unscored_columns(dataset: Dataset) -> list[str]:
    """Return each headed column that has no role and is no factor, with the reason."""
    columns = [
        column for column in dataset.columns if column.heading and column.unused_reason not in ("", UnusedReason.FACTOR)
    ]
    return [f"{shorten_text(column.heading)} ({column.unused_reason})" for column in columns]
