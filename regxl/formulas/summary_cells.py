"""Finds and excludes the summary rows and columns within a formula's ranges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regxl.cells.area import Column
from regxl.cells.locators import LineLocator, Locator
from regxl.cells.table import ExclusionReason, Table
from regxl.core.cases import Indexes
from regxl.dataset.notes import CellNote
from regxl.inference.summaries import SummaryRows, find_summary_rows

_AMBIGUOUS_REASON = "a possible summary"
_AMBIGUOUS_NOTE = (
    "may be a case or a summary: it resembles a total of other cells, but the evidence is not conclusive. "
    "Replace a total with a SUM formula, or leave it out of the ranges."
)
_PASTED_NOTE = (
    "is {} pasted as a value, so one-number formulas give #VALUE!. "
    "Replace it with a SUM or AVERAGE formula, or leave it out of the ranges."
)
_MAX_NOTES = 100
# The largest rows of a block are the least likely to add up by chance.
_MAX_ROWS_COMPARED = 6


@dataclass(slots=True)
class SummaryNotes:
    """The summaries that the workbook does not declare, each at its first cell."""

    ambiguous: list[CellNote]
    pasted: list[CellNote]


def exclude_summaries(parts: Sequence[Table], scored_columns: Sequence[int], is_block: bool) -> SummaryNotes:
    """Exclude the summaries from `parts` in place, and return notes on the undeclared ones.

    `parts` are the columns of a block if `is_block`, and otherwise the areas of a range."""
    notes = SummaryNotes([], [])
    if not is_block:
        for part in parts:
            _exclude_rows(part, find_summary_rows(_select_evidence(part, scored_columns)), scored_columns, notes)
        return notes
    columns = [part.columns[index] for part in parts for index in scored_columns]
    locators = [part.locators[index] for part in parts for index in scored_columns]
    summary_rows = find_summary_rows(Table(columns, [""] * len(columns), locators))
    for part in parts:
        _exclude_rows(part, summary_rows, scored_columns, notes)
    if not parts[0].build_case_mask().any():
        return notes
    summary_columns = find_summary_rows(_transpose_block(parts, scored_columns))
    index_sets = (summary_columns.totals, summary_columns.averages, summary_columns.ambiguous, summary_columns.declared)
    for index in np.unique(np.concatenate(index_sets)).tolist():
        rows = np.flatnonzero(parts[index].columns[scored_columns[0]].is_filled)
        column_rows = SummaryRows(*(rows if index in indexes else rows[:0] for indexes in index_sets))
        _exclude_rows(parts[index], column_rows, scored_columns, notes)
    return notes


def _select_evidence(part: Table, scored_columns: Sequence[int]) -> Table:
    """Return the scored columns and the labels that every case has. A blank label is left to the cell rules."""
    indexes = [
        index
        for index, column in enumerate(part.columns)
        if index in scored_columns
        or (column.non_numbers and (column.is_filled | ~part.columns[scored_columns[0]].is_filled).all())
    ]
    columns, locators = [part.columns[index] for index in indexes], [part.locators[index] for index in indexes]
    return Table(columns, [""] * len(indexes), locators)


def _exclude_rows(part: Table, summary_rows: SummaryRows, scored_columns: Sequence[int], notes: SummaryNotes) -> None:
    """Exclude `summary_rows` from `part`, and append the undeclared ones to `notes`."""

    def list_addresses(rows: Indexes) -> list[str]:
        """Return the addresses of the `rows` that need a note. A row with a blank is excluded anyway."""
        rows = np.setdiff1d(rows[part.build_case_mask()[rows]], summary_rows.declared)
        return [
            part.locators[scored_columns[0]].get_address(row)
            for row in part.drop_blank_rows(rows, scored_columns)[:_MAX_NOTES].tolist()
        ]

    for reason, rows in (
        (ExclusionReason.TOTAL, summary_rows.totals),
        (ExclusionReason.AVERAGE, summary_rows.averages),
    ):
        if len(rows):
            notes.pasted += [
                CellNote(address, "left out", _PASTED_NOTE.format(reason)) for address in list_addresses(rows)
            ]
            part.exclude_rows(reason, rows)
    if len(summary_rows.ambiguous):
        notes.ambiguous += [
            CellNote(address, "refused", _AMBIGUOUS_NOTE) for address in list_addresses(summary_rows.ambiguous)
        ]
        part.exclude_rows(_AMBIGUOUS_REASON, part.drop_blank_rows(summary_rows.ambiguous, scored_columns))


def _transpose_block(parts: Sequence[Table], scored_columns: Sequence[int]) -> Table:
    """Return the first and the largest rows of a block as a table that has a row for each of its columns."""
    case_rows = np.flatnonzero(parts[0].build_case_mask())
    sizes = np.nansum(
        [np.abs(part.columns[scored_columns[0]].numbers[case_rows]) for part in (parts[0], parts[-1])], axis=0
    )
    # A host reports the formulas of a long column only at its ends.
    rows = np.union1d(case_rows[np.argsort(-sizes, kind="stable")[:_MAX_ROWS_COMPARED]], case_rows[:1])
    columns: list[Column] = []
    locators: list[Locator] = []
    for index in scored_columns:
        cells = Column.concatenate([part.columns[index].take(rows) for part in parts])
        line = parts[0].locators[index]
        assert isinstance(line, LineLocator)
        for position, row in enumerate(rows.tolist()):
            columns.append(cells.take(slice(position, None, len(rows))))
            locators.append(replace(line, index=line.start + row, is_horizontal=True, start=line.index))
    return Table(columns, [""] * len(columns), locators)
