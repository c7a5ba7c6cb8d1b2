"""Notes on the cells that are invalid, excluded or converted, each with its address and the reason."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from regxl.cells.table import ExclusionReason
from regxl.cells.values import CellKind, describe_cell_kind
from regxl.dataset.validation import RowValidation
from regxl.options import Role

NoteAction = Literal["refused", "left out", "converted"]


@dataclass(frozen=True)
class CellNote:
    address: str
    action: NoteAction
    reason: str
    """The predicate that follows the address, such as "is blank"."""


def iterate_all_notes(validation: RowValidation) -> Iterator[CellNote]:
    """Yield the notes on invalid cells, then excluded rows, then converted cells, each kind in row order."""
    for row in validation.invalid_rows:
        yield from _iterate_cell_notes(validation, int(row), "refused", CellKind.ERROR, CellKind.NEGATIVE_WEIGHT)
    yield from iterate_exclusion_notes(validation)
    for row in validation.find_converted_rows():
        yield from _iterate_cell_notes(validation, int(row), "converted", CellKind.CONVERTED, CellKind.CONVERTED)


def iterate_exclusion_notes(validation: RowValidation) -> Iterator[CellNote]:
    """Yield the notes on every excluded row, in row order."""
    if not validation.excluded_rows:
        return
    reasons = list(validation.excluded_rows)
    rows = np.concatenate(list(validation.excluded_rows.values()))
    reason_indexes = np.repeat(np.arange(len(reasons)), [len(indexes) for indexes in validation.excluded_rows.values()])
    for index in np.argsort(rows):
        yield from iterate_row_notes(validation, int(rows[index]), reasons[reason_indexes[index]])


def iterate_row_notes(validation: RowValidation, row: int, reason: str) -> Iterator[CellNote]:
    """Yield a note for each cell that caused `row` to be excluded for `reason`."""
    if reason in (ExclusionReason.BLANK, ExclusionReason.MISSING):
        yield from _iterate_cell_notes(validation, row, "left out", CellKind.BLANK, CellKind.MISSING)
    elif reason == ExclusionReason.ZERO_WEIGHT:
        yield CellNote(validation.get_address(validation.columns[Role.WEIGHTS][0], row), "left out", "is a weight of 0")
    else:
        yield CellNote(
            validation.get_address(validation.required_columns[0], row), "left out", f"is not a case: {reason}"
        )


def _iterate_cell_notes(
    validation: RowValidation, row: int, action: NoteAction, min_kind: int, max_kind: int
) -> Iterator[CellNote]:
    """Yield a note for each required cell of `row` whose CellKind is from `min_kind` to `max_kind`."""
    for index in validation.required_columns:
        values = validation.values[index]
        kind = values.get_kind(row)
        if min_kind <= kind <= max_kind:
            reason = describe_cell_kind(kind, validation.get_cell(index, row))
            if kind == CellKind.CONVERTED:
                reason += f", read as {values.numbers[row]:.15g}"
            yield CellNote(validation.get_address(index, row), action, reason)
