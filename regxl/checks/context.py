"""The inputs that several checks read from one Dataset, each computed once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regxl.cells.formula_dependencies import get_table_formulas
from regxl.cells.formula_evidence import ColumnFormula
from regxl.cells.table import Table
from regxl.core.cases import Floats, Indexes, Mask
from regxl.dataset.build import build_dataset
from regxl.dataset.dataset import Dataset
from regxl.errors import InputError
from regxl.options import Role


@dataclass(frozen=True, eq=False)
class CheckContext:
    """Arrays have one element for each scored row of the table, before any sum, cap or division by exposure."""

    dataset: Dataset

    @property
    def table(self) -> Table:
        return self.dataset.table

    @cached_property
    def rows(self) -> Indexes:
        """The table index of each scored row."""
        return np.arange(len(self.table))[self.dataset.validation.get_case_rows()]

    @property
    def observed_column(self) -> int | None:
        """The index of the observed column, or None if the model columns hold signed errors."""
        return next(iter(self.get_columns(Role.OBSERVED)), None)

    @cached_property
    def formulas(self) -> dict[int, ColumnFormula]:
        """A map from each column to the formula that is filled down from the first scored row to the last."""
        return get_table_formulas(self.table, range(self.rows[0], self.rows[-1] + 1))

    @cached_property
    def unfiltered(self) -> CheckContext | None:
        """The context with `table.excluded_rows` restored. None if there are none, or if they cannot be scored."""
        # Rebasing depends on the rows, so its scores would not match those of the filtered Dataset.
        if not self.table.excluded_rows or self.dataset.column_schema.rebase:
            return None
        try:
            return CheckContext(build_dataset(replace(self.table, excluded_rows={}), self.dataset.column_schema))
        except InputError:
            return None

    def get_columns(self, *roles: Role) -> list[int]:
        return list(dict.fromkeys(column for role in roles for column in self.dataset.column_schema[role]))

    def get_numbers(self, column: int) -> Floats:
        validation = self.dataset.validation
        return validation.values[column].numbers[validation.get_case_rows()]

    def get_first_cell(self, column: int, mask: Mask) -> str:
        """Return the address of `column` in the first scored row that `mask` selects."""
        return self.table.locators[column].get_address(int(self.rows[mask.argmax()]))
