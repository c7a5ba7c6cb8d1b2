"""The cell rules as formula text: which rows of a call's ranges are cases, and when a plain formula must give an error.

The same rules are applied here to the current data, to check that they select the rows that regxl selects."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regxl.cells.locators import LineLocator, StackedLocator
from regxl.core.cases import Floats, Mask
from regxl.dataset.validation import RowValidation
from regxl.errors import ErrorValue
from regxl.export.operands import Operand
from regxl.export.result import FreezeReason, FreezeRequiredError
from regxl.limits import MAX_EXCLUDED_ROWS, MAX_PAIRWISE_ROWS
from regxl.options import Role

# An array formula reads every row of a whole column, so it gets twice the rows in use, and at least this many.
_MIN_ROW_CAPACITY = 10_000
_MIN_PAIRWISE_CAPACITY = 200
# Among fewer numbers, one is too often the sum of the rest by chance.
_MIN_ROWS_WITH_TOTAL = 4


@dataclass(frozen=True)
class CaseColumn:
    """One column of regxl's table: a row, a column or a block of cells, or one value for every case."""

    role: Role
    operand: Operand
    lines: Sequence[LineLocator]
    is_constant: bool
    numbers: Floats
    """A row for each position along the lines, and a column for each line. NaN where there is no number."""

    @property
    def is_horizontal(self) -> bool:
        return self.lines[0].is_horizontal

    def format_cells(self, length: int) -> str:
        """Return the text of the first `length` cells of each line."""
        if self.is_constant:
            return self.operand.format_range()
        line_indexes = range(self.lines[0].index, self.lines[-1].index + 1)
        if self.is_horizontal:
            return self.operand.format_subrange(line_indexes, range(length))
        return self.operand.format_subrange(range(length), line_indexes)


class PlainCases:
    """The cases of a call, with the formula text that selects them."""

    def __init__(
        self,
        validation: RowValidation,
        columns: Sequence[tuple[Role, Sequence[LineLocator]]],
        operands: Mapping[int, Operand],
        is_pairwise: bool,
        skips_missing: bool,
    ) -> None:
        """Raise FreezeRequiredError unless plain formulas select the same cases as `validation`.

        `operands` is keyed by the `id` of each area. With `skips_missing`, #N/A excludes a row, as in a score table.
        """
        if any(line.area is not lines[0].area for _, lines in columns for line in lines):
            raise FreezeRequiredError(FreezeReason.RANGE_SHAPE)
        if len(validation.find_converted_rows()):
            raise FreezeRequiredError(FreezeReason.TEXT_NUMBERS)
        height = max(1, *(len(lines[0].cells) for _, lines in columns))
        self.columns = [
            CaseColumn(
                role,
                operands[id(lines[0].area)],
                lines,
                index in validation.table.constants,
                _stack_numbers(lines, height),
            )
            for index, (role, lines) in enumerate(columns)
        ]
        self.ranges = [column for column in self.columns if not column.is_constant and column.role is not Role.GROUP]
        """The numeric columns that are not constants."""
        self.groups = [column for column in self.columns if column.role is Role.GROUP]
        self.models = [column for column in self.columns if column.role is Role.MODEL]
        self.validation = validation
        self._group_label = ""
        self.primary_column = self.ranges[0]
        """The column whose shape and addresses identify the cases."""
        self.weights = next((column for column in self.columns if column.role is Role.WEIGHTS), None)
        self._skips_missing = skips_missing
        self._is_horizontal = self.primary_column.is_horizontal and not is_pairwise
        self.length = self._choose_length(is_pairwise)
        self._text_count = sum(self._count_texts(line) for column in self.ranges for line in column.lines)
        self.case_mask = self._build_mask(slice(None) if validation.rows is None else validation.rows)
        self._exclusions = self._list_exclusions()
        self.conditions = self._list_conditions()

    @property
    def is_sliceable(self) -> bool:
        """Whether INDEX can select consecutive rows of every range."""
        return all(
            column.operand.is_reference and len(column.lines) == 1 and column.is_horizontal == self._is_horizontal
            for column in self.ranges
        )

    def select_group(self, label: str, is_member: Mask) -> PlainCases:
        """Return the cases of one group. `label` is a formula for the trimmed text of its label."""
        group = copy(self)
        group.case_mask = self.case_mask & is_member
        group._group_label = label
        return group

    def get_values(self, column: CaseColumn) -> Floats:
        """Return a column's number for each row, whether or not it is a case."""
        return np.full(self.case_mask.shape, column.numbers[0, 0]) if column.is_constant else column.numbers

    def format_column(self, column: CaseColumn) -> str:
        """Return the text of `column`, transposed if its orientation differs from that of the cases."""
        text = column.format_cells(self.length)
        if column.is_constant or column.is_horizontal == self._is_horizontal:
            return text
        return f'TRANSPOSE(IF(ISBLANK({text}),"",{text}))'

    def format_case_mask(self, slice_range: Callable[[str], str] = str) -> str:
        """Return an array formula that is 1 for each case. `slice_range` is applied to the text of each range."""
        factors = []
        for column in self.ranges:
            text = slice_range(self.format_column(column))
            factors.append(f"IF(ISNUMBER({text}),{text}>0)" if column is self.weights else f"ISNUMBER({text})")
        comparison = f"={self._group_label}" if self._group_label else '<>""'
        factors += [f"(TRIM({slice_range(self.format_column(column))}){comparison})" for column in self.groups]
        primary_text = slice_range(self.primary_column.format_cells(self.length))
        for function, cell in self._exclusions:
            factor = f"({function}({primary_text})<>{function}({cell}))"
            factors.append(factor if self.primary_column.is_horizontal == self._is_horizontal else f"TRANSPOSE{factor}")
        return "*".join(factors) if len(factors) > 1 else f"1*{factors[0]}"

    def format_filled_count(self) -> tuple[str, int]:
        """Return a formula for the number of rows that are not blank, and its current value."""
        terms = "+".join(self._format_filled_mask(column, 1) for column in self.ranges)
        is_filled = reduce(np.logical_or, map(_find_filled_cells, self.ranges))
        return f"SUM(1*({terms}>0))", int(is_filled.sum())

    def _list_conditions(self) -> list[str]:
        """Return the conditions under which the plain formula still selects regxl's cases after an edit."""
        cells = ",".join(column.format_cells(self.length) for column in self.ranges)
        filled_terms = "+".join(self._format_filled_mask(column, 0) for column in self.ranges)
        # The only text is the current headings.
        conditions = [f"SUM({filled_terms}+0)-COUNT({cells})={self._text_count}"]
        if self.length < self.primary_column.lines[0].length:
            whole_ranges = ",".join(dict.fromkeys(column.operand.format_range() for column in self.ranges))
            conditions.append(f"COUNTA({whole_ranges})=COUNTA({','.join(self._list_bounded_operands())})")
        conditions += [
            condition
            for column in self.columns
            if column.is_constant
            for condition in build_number_conditions(column.operand)
        ]
        return conditions + self._list_total_conditions()

    def _list_bounded_operands(self) -> list[str]:
        """Return the text of each operand limited to `length` cases, once even if it holds several models."""
        subranges = {}
        for column in self.ranges:
            operand = column.operand
            row_count = operand.area.height if column.is_horizontal else self.length
            column_count = self.length if column.is_horizontal else operand.area.width
            subranges[operand.format_range()] = operand.format_subrange(range(row_count), range(column_count))
        return list(subranges.values())

    def _list_total_conditions(self) -> list[str]:
        """Return the condition that no row holds half of each column's sum, as a total that is added later would."""
        columns = [column for column in self.ranges[:2] if column is not self.weights]
        if not all(
            column.operand.is_reference and column.is_horizontal == self.primary_column.is_horizontal
            for column in columns
        ):
            return []
        is_half = [np.isclose(column.numbers, np.nansum(column.numbers) / 2, 1e-12, 0) for column in columns]
        is_total = reduce(np.logical_and, is_half, self.primary_column.numbers != 0)
        if is_total.any() and np.count_nonzero(~np.isnan(self.primary_column.numbers)) >= _MIN_ROWS_WITH_TOTAL:
            return []
        texts = [column.format_cells(self.length) for column in columns]
        total_template = 'SUMIF({0},"<1E+307")' if self._skips_missing else "SUM({0})"
        criteria = ",".join(f"{text},{total_template.format(text)}/2" for text in texts)
        return [f'OR(COUNT({texts[0]})<{_MIN_ROWS_WITH_TOTAL},COUNTIFS({criteria},{texts[0]},"<>0")=0)']

    def _format_filled_mask(self, column: CaseColumn, missing_value: int) -> str:
        """Return an array formula for whether each cell is filled. A skipped #N/A gives `missing_value`."""
        text = self.format_column(column)
        is_filled = f'(TRIM({text})<>"")'
        return f"IF(ISNA({text}),{missing_value},{is_filled})" if self._skips_missing else is_filled

    def _choose_length(self, is_pairwise: bool) -> int:
        """Return how many cells of each line the formula reads."""
        lines = [line for column in self.ranges for line in column.lines]
        filled_length = max(len(np.trim_zeros(line.cells.is_filled, "b")) for line in lines)
        if is_pairwise and len(self.primary_column.lines) > 1:
            raise FreezeRequiredError(FreezeReason.RANGE_SHAPE)
        length = lines[0].length
        is_reference = all(column.operand.is_reference for column in [*self.ranges, *self.groups])
        if is_pairwise and length > MAX_PAIRWISE_ROWS:
            if filled_length > MAX_PAIRWISE_ROWS or not is_reference:
                raise FreezeRequiredError(FreezeReason.PAIRWISE_SIZE)
            return min(max(2 * filled_length, _MIN_PAIRWISE_CAPACITY), MAX_PAIRWISE_ROWS)
        return min(max(2 * filled_length, _MIN_ROW_CAPACITY), length) if is_reference else length

    def _count_texts(self, line: LineLocator) -> int:
        """Return how many cells of `line` hold text other than spaces.

        Raise FreezeRequiredError for an error value that is not skipped, or a boolean, which Calc counts as a number.
        """
        cells = line.cells
        if cells.codes is None:
            return 0
        text_count = 0
        codes, counts = np.unique(cells.codes[cells.codes >= 0], return_counts=True)
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            cell = cells.non_numbers[code]
            if isinstance(cell, str):
                text_count += count if cell.strip(" ") else 0
            elif not (cell is ErrorValue.NA and self._skips_missing):
                raise FreezeRequiredError(FreezeReason.INVALID_DATA)
        return text_count

    def _build_mask(self, rows: slice | NDArray[Any]) -> Mask:
        """Return which cells are in `rows` of regxl's table, by position along the lines and by line."""
        is_selected = np.zeros(len(self.validation.table), np.bool_)
        is_selected[rows] = True
        locator = self.validation.table.locators[0]
        lines, starts = (locator.parts, locator.starts) if isinstance(locator, StackedLocator) else ([locator], [0])
        mask = np.zeros(self.primary_column.numbers.shape, np.bool_)
        for index, (line, line_mask) in enumerate(zip(lines, np.split(is_selected, starts[1:]), strict=True)):
            assert isinstance(line, LineLocator)
            mask[line.start + np.flatnonzero(line_mask), index] = True
        return mask

    def _list_exclusions(self) -> list[tuple[str, str]]:
        """Return (ROW or COLUMN, cell) for each numeric row or column that is not a case, such as a total or years."""
        is_complete = reduce(np.logical_and, (~np.isnan(column.numbers) for column in self.ranges))
        if self.weights:
            is_complete &= self.weights.numbers > 0
        for column in self.groups:
            is_complete &= _find_filled_cells(column)
        # A summary row with a blank must stay excluded when the blank is filled.
        is_complete |= self._build_mask(~self.validation.table.build_case_mask())
        if np.array_equal(is_complete, self.case_mask):
            return []
        is_excluded_position = is_complete.any(axis=1) & ~self.case_mask.any(axis=1)
        is_excluded_line = is_complete.any(axis=0) & ~self.case_mask.any(axis=0)
        is_selected = is_complete & ~is_excluded_position[:, None] & ~is_excluded_line
        operand = self.primary_column.operand
        if not (np.array_equal(is_selected, self.case_mask) and self.case_mask.any() and operand.is_reference):
            raise FreezeRequiredError(FreezeReason.DIFFERENT_RESULT)
        positions = np.flatnonzero(is_excluded_position).tolist()
        line_indexes = np.flatnonzero(is_excluded_line).tolist()
        if len(positions) + len(line_indexes) > MAX_EXCLUDED_ROWS:
            raise FreezeRequiredError(FreezeReason.SUMMARY_ROWS)
        first_line_index = self.primary_column.lines[0].index
        if self.primary_column.is_horizontal:
            return [("COLUMN", operand.format_cell(first_line_index, position)) for position in positions]
        exclusions = [("ROW", operand.format_cell(position, first_line_index)) for position in positions]
        return exclusions + [("COLUMN", operand.format_cell(0, line_index)) for line_index in line_indexes]


def build_number_conditions(operand: Operand) -> list[str]:
    """Return the condition that the scalar `operand` stays a number, or none for a literal.

    Raise FreezeRequiredError if it is not a number now.
    """
    if not isinstance(operand.area.get_column(0).get_cell(0), float):
        raise FreezeRequiredError(FreezeReason.TEXT_NUMBERS)
    return [] if operand.is_literal else [f"ISNUMBER({operand.format_range()})"]


def _find_filled_cells(column: CaseColumn) -> Mask:
    """Return which cells hold anything but spaces."""
    masks = []
    for line in column.lines:
        cells = line.cells.pad_to_length(len(column.numbers))
        # A number or a blank has the code -1, which indexes the last entry.
        is_space = np.array([*(isinstance(cell, str) and not cell.strip(" ") for cell in cells.non_numbers), False])
        masks.append(cells.is_filled & ~is_space[-1 if cells.codes is None else cells.codes])
    return np.column_stack(masks)


def _stack_numbers(lines: Sequence[LineLocator], height: int) -> Floats:
    return np.column_stack([line.cells.pad_to_length(height).numbers for line in lines])
