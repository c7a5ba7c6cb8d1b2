"""Sheet metadata: formulas, totals, date formats and hidden rows, as hosts and file readers report them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bounds = Sequence[int]
"""A rectangle's top, left, bottom and right on its sheet, from 1."""


@dataclass(slots=True)
class SheetMetadata:
    """All fields but `hidden_runs` may be incomplete: a long column's formulas and dates are only sampled."""

    formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and column, in English and A1 style."""
    totals: list[Bounds] = field(default_factory=list)
    """A Table's totals row, and a PivotTable's subtotals and grand totals."""
    dates: list[Bounds] = field(default_factory=list)
    """Cells in a date format."""
    date_scan_bounds: Bounds | None = None
    """Where `dates` is complete; everywhere if None."""
    hidden_runs: list[tuple[int, int]] | None = None
    """The first and last of each run of hidden or filtered rows. None where that is not known."""
    date_offset: int = 0
    """Days to add to a stored serial to get the 1900 date system: 1462 in a 1904 workbook."""
    sheet_name: str = ""
    """A reference that is qualified with this name is to the formula's own sheet."""
    table_ranges: dict[str, Bounds] | None = None
    """The sheet's Tables, by case-folded name. None where the source does not list them."""

    @classmethod
    def from_records(cls, records: Iterable[Sequence[Any]]) -> SheetMetadata:
        """Return the metadata in a host's `records`, ignoring unknown kinds.

        A record is a kind, then top, left, bottom and right, then the date offset or the formulas if it has those."""
        metadata = cls()
        for kind, *fields in records:
            bounds = tuple(map(int, fields[:4]))
            match kind:
                case "totals":
                    metadata.totals.append(bounds)
                case "dates":
                    metadata.dates.append(bounds)
                case "dates sought":
                    metadata.date_scan_bounds = bounds
                case "date offset":
                    metadata.date_offset = int(fields[4])
                case "formulas":
                    metadata._add_formulas(bounds, fields[4])
        return metadata

    def _add_formulas(self, bounds: Bounds, cells: Iterable[Any]) -> None:
        """Store the formulas among `cells`, which lists the rectangle `bounds` column by column."""
        top, left, bottom, _ = bounds
        for index, text in enumerate(cells):
            if isinstance(text, str) and text.startswith(("=", "{=")):
                column_offset, row_offset = divmod(index, max(bottom - top + 1, 1))
                self.formulas[top + row_offset, left + column_offset] = text

    def is_date(self, row: int, column: int) -> bool:
        return any(top <= row <= bottom and left <= column <= right for top, left, bottom, right in self.dates)

    def has_mostly_dates(self, numbers: NDArray[np.float64], top: int, column: int) -> bool | None:
        """Return whether most `numbers`, from row `top` of `column`, are dates, or None if none was scanned."""
        is_scanned = ~np.isnan(numbers)
        if self.date_scan_bounds:
            is_scanned &= build_run_mask([self.date_scan_bounds[::2]], top, len(numbers))
        runs = [bounds[::2] for bounds in self.dates if bounds[1] <= column <= bounds[3]]
        date_count = np.count_nonzero(is_scanned & build_run_mask(runs, top, len(numbers))) if runs else 0
        return bool(2 * date_count > np.count_nonzero(is_scanned)) if is_scanned.any() else None


def compute_hidden_runs(visible_runs: Iterable[tuple[int, int]], last_row: int) -> list[tuple[int, int]]:
    """Return the gaps between `visible_runs` of rows, down to `last_row`.

    `visible_runs` may repeat, since hidden columns split a run into several areas."""
    hidden_runs = []
    next_row = 1
    for first, last in [*sorted(visible_runs), (last_row + 1, last_row + 1)]:
        if first > next_row:
            hidden_runs.append((next_row, first - 1))
        next_row = max(next_row, last + 1)
    return hidden_runs


def build_run_mask(runs: Sequence[Sequence[int]], start: int, length: int) -> NDArray[np.bool_]:
    """Return which of the `length` integers from `start` lie in one of `runs`, each an inclusive (first, last)."""
    mask = np.zeros(length, np.bool_)
    for first, last in runs:
        mask[max(first - start, 0) : max(last - start + 1, 0)] = True
    return mask


def find_runs(mask: NDArray[np.bool_], start: int) -> list[tuple[int, int]]:
    """Return the inclusive (first, last) of each run of True in `mask`, counted from `start`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)) + start
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))
