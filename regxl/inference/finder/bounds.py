"""Detection of each table's bounds and headings."""

import numpy as np
from numpy.typing import NDArray

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.cells.values import CellKind, format_cell
from regxl.dataset.operations.extract import crop_table
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.finder.kinds import classify_cells, find_filled_lines
from regxl.inference.finder.periods import fill_right, is_period_header, read_period_headings
from regxl.inference.finder.sections import Band, Section
from regxl.inference.finder.skipped import skip_text_rows
from regxl.limits import MAX_TABLES
from regxl.schema import Extract

_MAX_DISTANCE = 3
"""A cell at most this many rows or columns outside a table, such as its title, selects that table."""


def find_tables(sheet: Area) -> list[Table]:
    """Return every table that holds numbers, in reading order."""
    return sorted(_TableFinder(sheet).find_tables(), key=lambda table: (table.range.top, table.range.left))


def find_table_at(sheet: Area, row: int, column: int) -> Table:
    """Return the table at or near the cell (`row`, `column`), or the only table.

    Raise InputError if there is neither."""

    def compute_distance(table: Table) -> int:
        reference = table.range
        return max(reference.top - row, row - reference.bottom, reference.left - column, column - reference.right, 0)

    tables = find_tables(sheet)
    if not tables:
        raise InputError("This sheet has no table of numbers. Select a cell in the data, on the sheet that holds it.")
    nearest = min(tables, key=compute_distance)
    if len(tables) > 1 and compute_distance(nearest) > _MAX_DISTANCE:
        raise InputError(f"This sheet has {len(tables)} tables. Click a cell in the one to compare.")
    return nearest


def _find_runs(is_used: NDArray[np.bool_], start: int = 0) -> list[slice]:
    """Return a slice for each run of True in `is_used`, offset by `start`."""
    edges = (np.flatnonzero(np.diff(is_used, prepend=False, append=False)) + start).tolist()
    return [slice(left, right) for left, right in zip(edges[::2], edges[1::2], strict=True)]


def _is_overlapping(first: slice, second: slice) -> bool:
    return first.start < second.stop and second.start < first.stop


class _TableFinder:
    """Finds the tables of one sheet. The cells of each detected table are set to BLANK in `kinds`."""

    def __init__(self, sheet: Area) -> None:
        self.sheet = sheet
        self.kinds = classify_cells(sheet)

    def find_tables(self) -> list[Table]:
        tables: list[Table] = []
        table_bounds: list[tuple[slice, slice]] = []
        pending_bands = self._find_bands(slice(0, len(self.kinds)))
        section_count = 0
        while pending_bands:
            band = pending_bands.pop()
            for section in Band(self.sheet.columns[band], self.kinds[band]).find_sections():
                section_count += 1
                if section_count > MAX_TABLES:
                    raise InputError(
                        f"The sheet has more than {MAX_TABLES:,} separate blocks of numbers, the limit. "
                        "Copy the table to its own sheet."
                    )
                rows, columns = slice(section.top, section.last_row + 1), self._find_columns(band, section)
                # The title above a detected table and the note below it do not form another table.
                overlaps_table = any(
                    _is_overlapping(rows, claimed_rows) and _is_overlapping(columns, claimed_columns)
                    for claimed_rows, claimed_columns in table_bounds
                )
                if not overlaps_table and (section.header is not None or section.last_row > section.first_row):
                    tables.append(self._build_table(section, columns))
                    table_bounds.append((rows, columns))
                self.kinds[columns, rows] = CellKind.BLANK
            pending_bands = self._find_bands(band) + pending_bands
        return tables

    def _find_bands(self, columns: slice) -> list[slice]:
        """Return the runs of filled `columns` that hold numbers, sorted by having labels, then by number count."""
        runs = _find_runs(find_filled_lines(self.kinds[columns], 1), columns.start)
        bands = [band for band in runs if (self.kinds[band] == CellKind.NUMBER).any()]
        if len(bands) > 1:
            bands.sort(
                key=lambda band: ((self.kinds[band] == CellKind.TEXT).any(), self._count_numbers(band), -band.start)
            )
        return bands

    def _count_numbers(self, columns: slice, rows: slice = slice(None)) -> int:
        return int(np.count_nonzero(self.kinds[columns, rows] == CellKind.NUMBER))

    def _find_columns(self, band: slice, section: Section) -> slice:
        """Return the main run of columns of `section`, extended across empty columns to the runs that align with it."""
        rows = slice(section.top, section.last_row + 1)
        runs = _find_runs(find_filled_lines(self.kinds[:, rows], 1))
        band_run_indexes = [index for index, run in enumerate(runs) if _is_overlapping(run, band)]
        main_index = (
            band_run_indexes[0]
            if len(band_run_indexes) == 1
            else max(band_run_indexes, key=lambda index: self._count_numbers(runs[index], rows))
        )
        columns = runs[main_index]
        for adjacent_runs in (reversed(runs[:main_index]), runs[main_index + 1 :]):
            for run in adjacent_runs:
                if not self._is_aligned(run, columns, section):
                    break
                columns = slice(min(run.start, columns.start), max(run.stop, columns.stop))
        return columns

    def _is_aligned(self, run: slice, columns: slice, section: Section) -> bool:
        """Return whether the columns `run` belong to the same table as `columns` in `section`."""
        rows = slice(section.first_row, section.last_row + 1)
        body = self.kinds[run, rows]
        is_filled = find_filled_lines(body, 0)
        if not (body == CellKind.NUMBER).any():
            return run.start < columns.start or bool(is_filled[-1]) or not is_filled.any()
        if self._has_own_rows(run, columns, section):
            return False
        headings = self._read_row(section.header, run)
        other_headings = {heading.casefold() for heading in self._read_row(section.header, columns)}
        shared_headings = [heading for heading in headings if heading and heading.casefold() in other_headings]
        # Each method may have its own block, which repeats only the headings of its errors.
        has_errors = any(map(lexicon.is_error, shared_headings)) and headings[0] not in shared_headings
        is_method_block = has_errors and not any(map(lexicon.rate_observed_heading, shared_headings))
        if not (is_method_block or all(map(lexicon.is_error, shared_headings))):
            # A second block of the same periods, with no labels of its own, uses those of the first.
            return is_period_header(self.sheet.columns[run], section.top, from_first_column=True)
        row_count = np.count_nonzero(find_filled_lines(self.kinds[columns, rows], 0))
        return bool(2 * np.count_nonzero(is_filled) >= row_count) or any(map(lexicon.is_model_name, headings))

    def _has_own_rows(self, run: slice, columns: slice, section: Section) -> bool:
        """Return whether the numbers in `run` start above `section`, continue far below it, or have row labels."""
        if (self.kinds[run, max(section.top - 1, 0) : section.top] == CellKind.NUMBER).any():
            return True
        body = self.kinds[run, section.first_row : section.last_row + 1]
        margin = body.shape[1] // 2 + 2
        has_numbers_below = (
            self.kinds[run, section.last_row + 1 : section.last_row + 1 + margin] == CellKind.NUMBER
        ).any(axis=0)
        if len(has_numbers_below) == margin and has_numbers_below.all():
            return True
        is_filled = find_filled_lines(body, 0)
        has_labels = 2 * np.count_nonzero(body[0] == CellKind.TEXT) > np.count_nonzero(is_filled)
        return bool(has_labels and (has_numbers_below[:1].any() or (run.start > columns.start and not is_filled[-1])))

    def _read_row(self, row: int | None, columns: slice) -> list[str]:
        return [
            "" if row is None else format_cell(column.get_cell_as_typed(row)) for column in self.sheet.columns[columns]
        ]

    def _read_headings(self, section: Section, columns: slice) -> list[str]:
        headings = self._read_row(section.header, columns)
        if section.header is None:
            return headings
        header_rows = range(max(section.header - 2, 0), min(section.first_row, section.header + 3))
        if period_headings := read_period_headings(self.sheet.columns[columns], header_rows):
            return period_headings
        # In a header of two rows, a heading may be in either row: a merged cell keeps its text in the top one.
        kinds_above = self.kinds[columns, max(section.header - 1, 0) : section.header]
        if np.count_nonzero(kinds_above != CellKind.BLANK) > 1 and not (kinds_above == CellKind.NUMBER).any():
            headings = _merge_upper_row(headings, self._read_row(section.header - 1, columns))
        if section.header + 1 < section.first_row:
            lower_row = self._read_row(section.header + 1, columns)
            headings = [heading or lower for heading, lower in zip(headings, lower_row, strict=True)]
        return headings

    def _build_table(self, section: Section, columns: slice) -> Table:
        top, left = max(self.sheet.top, 1), max(self.sheet.left, 1)
        reference = Reference(
            self.sheet.sheet, top + section.top, left + columns.start, top + section.last_row, left + columns.stop - 1
        )
        headings = tuple(self._read_headings(section, columns))
        table = crop_table(self.sheet, Extract(0, reference, headings, section.header is not None))
        table.caption = section.caption
        skip_text_rows(table, self.kinds[columns, section.top : section.last_row + 1], section.first_row - section.top)
        return table


def _merge_upper_row(headings: list[str], upper_row: list[str]) -> list[str]:
    """Merge two header rows: `Sales, Sales` under `Actual, Forecast` become `Actual Sales, Forecast Sales`."""
    headings = [heading or upper_heading for heading, upper_heading in zip(headings, upper_row, strict=True)]
    return [
        f"{group} {heading}".strip() if heading and heading != group and headings.count(heading) > 1 else heading
        for heading, group in zip(headings, fill_right(upper_row), strict=True)
    ]
