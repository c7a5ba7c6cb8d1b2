"""The cell rules: which rows are cases, which are excluded and why, and which are invalid."""

from functools import reduce

import numpy as np

from regxl.cells.labels import validate_labels
from regxl.cells.python_values import Cell
from regxl.cells.table import ExclusionReason, Table
from regxl.cells.values import CellKind, ParsedColumn, build_cell_error, read_columns
from regxl.core.cases import Indexes
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_ROWS
from regxl.options import NUMERIC_ROLES, Role
from regxl.schema import ColumnSchema

# The roles in which a missing value excludes a row. A missing MASE scale makes only MASE undefined, so that requesting
# one metric never changes the others. Keys and unit values affect no score; `read_unit_values` validates the latter.
_REQUIRED_ROLES = tuple(role for role in Role if role not in (Role.MASE_SCALE, Role.UNIT_VALUE, Role.KEY))


class RowValidation:
    """The result of applying the cell rules to a table. An excluded row has the first reason that applies to it."""

    def __init__(self, table: Table, columns: ColumnSchema) -> None:
        if len(table) > MAX_ROWS:
            raise InputError(
                f"There are {len(table):,} rows, and the limit is {MAX_ROWS:,}. Use fewer rows.", ErrorValue.NUM
            )
        self.table = table
        self.columns = columns
        numeric_columns = columns.get_columns(*NUMERIC_ROLES)
        scored_count = len(columns.get_columns(Role.OBSERVED, Role.MODEL))
        parsed_columns, self.decimal_mark = read_columns(
            (table.columns[index] for index in numeric_columns), scored_count
        )
        self.values: dict[int, ParsedColumn] = dict(zip(numeric_columns, parsed_columns, strict=True))
        """The parsed cells, by column index."""
        self.required_columns = [
            index for index in dict.fromkeys(columns.get_columns(*_REQUIRED_ROLES)) if index not in table.constants
        ]
        """The columns in which a missing value excludes a row."""
        self.values |= {
            index: validate_labels(table.columns[index]) for index in self.required_columns if index not in self.values
        }
        self.excluded_rows: dict[str, Indexes] = {}
        """The rows by reason for exclusion. A row that is empty throughout is not a case, and is not counted."""
        self.invalid_rows: Indexes = np.empty(0, np.intp)
        self._is_case: np.ndarray | None = None
        self._classify_rows()
        self.rows: Indexes | None = None if self._is_case is None else np.flatnonzero(self._is_case)
        """The rows that are cases; None when all are."""

    def get_address(self, column: int, row: int) -> str:
        return self.table.locators[column].get_address(row)

    def get_cell(self, column: int, row: int) -> Cell:
        """Return a cell's value, or its original text if the text was converted to a number or is ambiguous."""
        cells = self.table.columns[column]
        is_reread = self.values[column].get_kind(row) in (CellKind.CONVERTED, CellKind.AMBIGUOUS)
        return (cells.verbatim if is_reread and isinstance(cells.get_cell(row), float) else cells).get_cell(row)

    def check_cells(self, strict: bool) -> None:
        """Raise InputError for an unusable cell. `strict` adds #N/A, since a scalar result cannot carry warnings."""
        if len(self.invalid_rows):
            raise self._build_cell_error(self.invalid_rows, CellKind.ERROR)
        if strict and ExclusionReason.MISSING in self.excluded_rows:
            raise self._build_cell_error(self.excluded_rows[ExclusionReason.MISSING], CellKind.MISSING)

    def get_case_rows(self) -> slice | Indexes:
        """Return the rows that are cases, as a slice if contiguous to avoid copies. Raise InputError if there are
        none."""
        rows = self.rows
        if not len(self.table if rows is None else rows):
            raise InputError(self._explain_empty_result(), ErrorValue.DIV0)
        if rows is None:
            return slice(None)
        return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows

    def find_converted_rows(self) -> Indexes:
        """Return the rows of the cases in which a number was stored as text."""
        is_converted = np.zeros(len(self.table), np.bool_)
        for values in self.values.values():
            if values.kinds is not None:
                is_converted |= values.kinds == CellKind.CONVERTED
        return np.flatnonzero(is_converted if self._is_case is None else is_converted & self._is_case)

    def _explain_empty_result(self) -> str:
        """Return the error message for a table that has no case."""
        if len(self.table) and self.excluded_rows.keys() == {ExclusionReason.ZERO_WEIGHT}:
            return "The weights add up to 0. Give at least one case a weight above 0."
        for index, values in self.values.items():
            if len(self.table) and values.kinds is not None and values.kinds.min() > CellKind.CONVERTED:
                return (
                    f"The range has no usable value from {self.get_address(index, 0)} on, which leaves no row to "
                    "score. Fill it in, or leave it out."
                )
        return "No row has a number in every range. Select ranges whose values are in the same rows."

    def _classify_rows(self) -> None:
        """Fill `excluded_rows` and `invalid_rows`, and remove those rows and the empty ones from the cases."""
        for reason, rows in self.table.excluded_rows.items():
            self._exclude_rows(reason, rows)
        for weights in (self.values[index] for index in self.columns[Role.WEIGHTS]):
            if not weights.numbers.min(initial=1.0) > 0:
                self._exclude_rows(ExclusionReason.ZERO_WEIGHT, np.flatnonzero(weights.numbers == 0))
                is_negative = weights.numbers < 0
                if is_negative.any():
                    weights.kinds = np.where(is_negative, np.int8(CellKind.NEGATIVE_WEIGHT), weights.all_kinds)
        kinds = [
            self.values[index].all_kinds for index in self.required_columns if self.values[index].kinds is not None
        ]
        if not kinds:
            return
        worst_kinds = reduce(np.maximum, kinds)
        (rows,) = (worst_kinds > CellKind.CONVERTED).nonzero()
        worst_kinds = worst_kinds[rows]
        self.invalid_rows = self._remove_cases(rows[worst_kinds > CellKind.MISSING])
        self._exclude_rows(ExclusionReason.MISSING, rows[worst_kinds == CellKind.MISSING])
        rows = rows[worst_kinds == CellKind.BLANK]
        if len(kinds) == len(self.required_columns):
            self._remove_cases(rows[np.logical_and.reduce([column[rows] == CellKind.BLANK for column in kinds])])
        self._exclude_rows(ExclusionReason.BLANK, rows)

    def _remove_cases(self, rows: Indexes) -> Indexes:
        """Remove `rows` from the cases, and return those that had not been removed before."""
        if len(rows):
            if self._is_case is None:
                self._is_case = np.ones(len(self.table), np.bool_)
            rows = rows[self._is_case[rows]]
            self._is_case[rows] = False
        return rows

    def _exclude_rows(self, reason: str, rows: Indexes) -> None:
        rows = self._remove_cases(rows)
        if len(rows):
            self.excluded_rows[reason] = rows

    def _build_cell_error(self, rows: Indexes, kind: int) -> InputError:
        """Return the error for the first cell of `kind` in `rows`, or else for the first of a more severe kind.

        An error value in the data therefore takes precedence over regxl's own errors, as it does in Excel."""
        candidates = []
        for index in self.required_columns:
            all_kinds = self.values[index].kinds
            if all_kinds is not None:
                kinds = all_kinds[rows]
                position = int((kinds == kind).argmax() if (kinds == kind).any() else (kinds >= kind).argmax())
                if kinds[position] >= kind:
                    candidates.append((kinds[position] != kind, int(rows[position]), index))
        _, row, index = min(candidates)
        return build_cell_error(
            self.get_address(index, row), self.values[index].get_kind(row), self.get_cell(index, row)
        )
