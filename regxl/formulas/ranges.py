"""Builds a Table from a formula's ranges, without their titles and header."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

import numpy as np

from regxl.cells.area import Column
from regxl.cells.locators import LineLocator
from regxl.cells.table import Table
from regxl.cells.values import format_cell, read_number
from regxl.core.cases import Indexes
from regxl.errors import InputError
from regxl.formulas.blocks import has_period_column, has_period_header
from regxl.formulas.pairing import RangesByRole, pair_lines
from regxl.formulas.summary_cells import SummaryNotes, exclude_summaries
from regxl.inference import lexicon
from regxl.inference.header import find_first_case_row, is_year
from regxl.options import NUMERIC_ROLES, Role
from regxl.schema import ColumnSchema

type FormulaTable = tuple[Table, ColumnSchema, SummaryNotes]

# The table of a block holds a copy of its cells.
_MAX_CACHED_TABLES = 32
_table_cache = ContextVar[dict[Hashable, tuple[RangesByRole, FormulaTable]] | None]("table_cache", default=None)


def build_data_table(
    ranges: RangesByRole, split_models: bool, start: int | None = None, excluded_rows: dict[str, Indexes] | None = None
) -> tuple[Table, ColumnSchema]:
    """Return the ranges as a table in which no number is a heading or a summary, and each column's role.

    With `split_models`, one range may hold several models. `start` is the index of the first case in the ranges, where
    the caller knows it, and `excluded_rows` lists by reason the indexes that are not cases."""
    paired_ranges = _PairedRanges(ranges, split_models)
    parts = paired_ranges.split_parts(start)
    for part in parts:
        assert isinstance(part.locators[0], LineLocator)
        for reason, rows in (excluded_rows or {}).items():
            case_rows = rows - part.locators[0].start
            part.exclude_rows(reason, case_rows[(case_rows >= 0) & (case_rows < len(part))])
    return paired_ranges.stack_parts(parts), paired_ranges.columns


@contextmanager
def reuse_formula_tables() -> Iterator[None]:
    """Within the block, formulas that get the same Area objects share one search for summaries."""
    token = _table_cache.set({})
    try:
        yield
    finally:
        _table_cache.reset(token)


def build_formula_table(ranges: RangesByRole, split_models: bool) -> FormulaTable:
    """Return the ranges as a table that skips their summaries, each column's role, and the undeclared summaries."""
    cache = _table_cache.get()
    if cache is None:
        return _build_formula_table(ranges, split_models)
    key = split_models, frozenset((role, tuple(tuple(map(id, areas)) for areas in ranges[role])) for role in ranges)
    if key not in cache:
        if len(cache) == _MAX_CACHED_TABLES:
            del cache[next(iter(cache))]
        # The entry keeps its areas, so that no other object can get their ids.
        cache[key] = ranges, _build_formula_table(ranges, split_models)
    _, (table, columns, notes) = cache[key]
    return table.copy(), columns, notes


def _build_formula_table(ranges: RangesByRole, split_models: bool) -> FormulaTable:
    paired_ranges = _PairedRanges(ranges, split_models)
    blocks = [[part[index] for part in paired_ranges.cells] for index in paired_ranges.numeric_indexes]
    # The first column of a block may hold labels, so the second shows the header's format.
    header_lines = [paired_ranges.lines[index][:2][-1] for index in paired_ranges.numeric_indexes]
    has_header = paired_ranges.is_block and has_period_header(header_lines, blocks)
    parts = scored_parts = paired_ranges.split_parts(1 if has_header else None)
    is_block = paired_ranges.is_block and len(set(map(len, parts))) == 1
    if is_block and has_period_column(parts):
        parts[0].exclude_rows("a date that labels its row", np.flatnonzero(parts[0].columns[0].is_filled))
        scored_parts = parts[1:]
    notes = exclude_summaries(scored_parts, paired_ranges.numeric_indexes, is_block and len(scored_parts) > 1)
    return paired_ranges.stack_parts(parts), paired_ranges.columns, notes


class _PairedRanges:
    """The ranges' cells side by side. A block or a multi-area range has several parts, scored end to end."""

    def __init__(self, ranges: RangesByRole, split_models: bool) -> None:
        roles, self.lines = pair_lines(ranges, split_models)
        indexes = {
            role: tuple(index for index, column_role in enumerate(roles) if column_role is role)
            for role in dict.fromkeys(roles)
        }
        self.columns = ColumnSchema(indexes, has_signed_errors=Role.OBSERVED not in indexes)
        self.constants = self._read_constants()
        self.numeric_indexes = [
            index for index in self.columns.get_columns(*NUMERIC_ROLES) if index not in self.constants
        ]
        self.cells = [self._read_cells(lines) for lines in zip(*self.lines, strict=True)]
        """By part, then by column."""
        self.is_block = len(self.cells) > 1 and self.lines[0][0].area is self.lines[0][-1].area
        if self.is_block:
            height = max(len(part[0]) for part in self.cells)
            self.cells = [[column.pad_to_length(height) for column in part] for part in self.cells]

    def _read_constants(self) -> dict[int, float]:
        """Return by column the predictions that are one cell for all cases."""
        case_count = sum(line.length for line in self.lines[0])
        constants = {}
        for index in self.columns[Role.MODEL]:
            first_line = self.lines[index][0]
            is_one_cell = first_line.area.height == first_line.area.width == 1
            if is_one_cell and case_count > 1 and all(line is first_line for line in self.lines[index]):
                constants[index] = read_number(
                    first_line.cells.get_cell(0), f"The prediction ({first_line.get_address(0)})"
                )
        return constants

    def _read_cells(self, lines: Sequence[LineLocator]) -> list[Column]:
        columns = [line.cells for line in lines]
        length = max(1, *map(len, columns))
        for index, constant in self.constants.items():
            columns[index] = Column(np.full(length, constant), is_all_numeric=True)
        return [column.pad_to_length(length) for column in columns]

    def split_parts(self, start: int | None) -> list[Table]:
        """Return each part from index `start` on, or from below its header of text if `start` is None."""
        lines_by_part = zip(*self.lines, strict=True)
        return [
            self._build_part(lines, columns, start) for lines, columns in zip(lines_by_part, self.cells, strict=True)
        ]

    def _build_part(self, lines: Sequence[LineLocator], columns: list[Column], start: int | None) -> Table:
        if start is None:
            numeric_columns = [columns[index] for index in self.numeric_indexes]
            start = find_first_case_row(numeric_columns)
            if start:
                _check_alignment([lines[index] for index in self.numeric_indexes], numeric_columns, start - 1)
        headings = [format_cell(column.get_cell(start - 1)) if start else "" for column in columns]
        if start:
            columns = [column.take(slice(start, None)) for column in columns]
            lines = [replace(line, start=start) for line in lines]
        return Table(columns, headings, list(lines), constants=frozenset(self.constants))

    def stack_parts(self, parts: Sequence[Table]) -> Table:
        """Return the parts as one table. Raise InputError if signed errors are headed as observed values."""
        table = parts[0] if len(parts) == 1 else Table.concatenate(parts, [""] * len(self.lines))
        for index, constant in self.constants.items():
            table.headings[index] = f"Always {constant:.6g}"
        if not self.columns.has_signed_errors:
            return table
        for heading in table.headings[: len(self.columns[Role.MODEL])]:
            # Among signed errors, `Actual - B` is a difference whatever B is called.
            if lexicon.is_observed(heading) and " - " not in heading:
                raise InputError(
                    f'The column "{heading[:40]}" looks like observed values, and with no predictions given the range '
                    "is read as signed errors. Give the observed range and the predictions separately."
                )
        return table


def _check_alignment(lines: list[LineLocator], columns: list[Column], header_row: int) -> None:
    """Raise InputError if a number in `header_row` is a first case, because its range starts later or ends sooner."""

    def get_start(line: LineLocator) -> int:
        return line.area.left if line.is_horizontal else line.area.top

    def find_last_row(column: Column) -> int:
        return int(np.flatnonzero(column.is_filled)[-1])

    text_index = next(
        (index for index, column in enumerate(columns) if isinstance(column.get_cell(header_row), str)), 0
    )
    text_line = lines[text_index]
    for line, column in zip(lines, columns, strict=True):
        number = column.get_cell(header_row)
        if not isinstance(number, float):
            continue
        ends_sooner = find_last_row(column) < find_last_row(columns[text_index])
        is_parallel = line.is_horizontal == text_line.is_horizontal and line.area.sheet == text_line.area.sheet
        starts_later = is_parallel and get_start(line) > get_start(text_line) > 0
        # A year is a common name for a model, so both conditions are required for one.
        is_misaligned = (ends_sooner and starts_later) if is_year(number) else (ends_sooner or starts_later)
        if is_misaligned:
            raise InputError(
                f"The ranges are misaligned: {text_line.get_address(header_row)} is a heading, but "
                f"{line.get_address(header_row)} beside it seems to be a value. "
                "Start every range at its heading, or each at its first value."
            )
