"""The Dataset: the output of loading, and the input of every statistic."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regxl.cells.labels import read_factor
from regxl.cells.locators import LineLocator
from regxl.cells.period_order import sort_period_labels
from regxl.cells.table import Table
from regxl.core.bands import build_bands
from regxl.core.cases import Cases, Floats, Labels
from regxl.dataset.conversions import get_shared_labels
from regxl.dataset.notes import CellNote, iterate_all_notes
from regxl.dataset.validation import RowValidation
from regxl.options import Role
from regxl.schema import ColumnSchema


@dataclass(frozen=True)
class SourceColumn:
    heading: str
    letter: str
    """Empty, as is `address`, for a column that does not correspond to one column of a sheet."""
    address: str
    roles: tuple[Role, ...]
    unused_reason: str
    """Why the column has no role."""


@dataclass(frozen=True)
class Dataset:
    cases: Cases
    validation: RowValidation = field(repr=False)
    """The table and roles that the cases came from, and the result of the cell rules for each row."""
    remarks: tuple[str, ...] = ()
    """Sentences that describe how the data was transformed."""
    sum_labels: Labels | None = None
    """With `sum_to`, the case into which each valid row was summed."""
    model_columns: tuple[int, ...] = ()
    """For each model, the column of its point forecast, or else of its lowest quantile."""
    unit_values: Floats | None = None
    """For each case, the value of one unit of its observed value."""
    has_period_order: bool = False
    """Whether `cases.periods` are known to run from the earliest to the latest."""

    @property
    def period_sequence(self) -> Sequence[str | float]:
        """The periods from the earliest to the latest; empty where their order is unknown."""
        return self.cases.periods.names if self.cases.periods and self.has_period_order else ()

    @property
    def table(self) -> Table:
        return self.validation.table

    @property
    def column_schema(self) -> ColumnSchema:
        return self.validation.columns

    @property
    def has_interpolated_median(self) -> bool:
        """Whether some model has neither a point forecast nor a median."""
        return any(quantile_set.point_column is None for quantile_set in self.column_schema.quantile_sets)

    @property
    def weight_unit(self) -> float:
        """The weight that a rate refers to: 365 for yearly rates with exposure in days.

        Summed weights are already in that unit."""
        return self.column_schema.exposure_unit if self.sum_labels is None else 1.0

    @property
    def address(self) -> str:
        return self.validation.table.address

    @cached_property
    def columns(self) -> list[SourceColumn]:
        table = self.validation.table
        columns = self.column_schema
        return [
            SourceColumn(
                heading,
                table.get_column_letter(index),
                str(locator.reference).replace("$", "")
                if isinstance(locator, LineLocator) and locator.area.top
                else "",
                tuple(role for role, indexes in columns.roles.items() if index in indexes),
                columns.unused_reasons.get(index, ""),
            )
            for index, (heading, locator) in enumerate(zip(table.headings, table.locators, strict=True))
        ]

    @property
    def unscored_columns(self) -> list[str]:
        """Each column that has no role, with the reason."""
        table = self.validation.table
        return [
            f"{table.headings[index] or table.describe_column(index)} ({reason})"
            for index, reason in self.column_schema.unused_reasons.items()
        ]

    def get_heading(self, role: Role) -> str:
        """Return the headings of the columns that have `role`, joined by "and"."""
        return " and ".join(filter(None, (self.validation.table.headings[index] for index in self.column_schema[role])))

    @cached_property
    def factors(self) -> dict[str, Labels | Floats]:
        """The columns that describe the cases, by heading: labels, or numbers with NaN for a missing value.

        After `sum_to`, a factor that varies within a sum is omitted."""
        table = self.validation.table
        rows = self.validation.get_case_rows()
        roles = (Role.GROUP, Role.CLUSTER, Role.TIME, Role.KEY, Role.SUM_TO)
        factors = {
            table.headings[index] or table.describe_column(index): read_factor(table.columns[index].take(rows))
            for index in sorted({*self.column_schema.get_columns(*roles), *self.column_schema.factor_columns})
        }
        if self.sum_labels is None:
            return {
                name: factor if isinstance(factor, np.ndarray) else sort_period_labels(factor)
                for name, factor in factors.items()
            }
        summed_factors: dict[str, Labels | Floats] = {}
        for name, factor in factors.items():
            labels = build_bands(factor, None, len(factor)) if isinstance(factor, np.ndarray) else factor
            if shared_labels := get_shared_labels(labels, self.sum_labels):
                summed_factors[name] = sort_period_labels(shared_labels)
        return summed_factors

    @property
    def excluded_counts(self) -> dict[str, int]:
        """The number of excluded rows, by reason."""
        return {reason: len(rows) for reason, rows in self.validation.excluded_rows.items()}

    def sum_absolute_errors(self, columns: list[int]) -> float:
        """Return the sum of |observed − value| over the cases and `columns`, before any conversion."""
        rows = self.validation.get_case_rows()
        values = self.validation.values
        observed = values[self.column_schema[Role.OBSERVED][0]].numbers[rows]
        return float(sum(np.abs(observed - values[index].numbers[rows]).sum() for index in columns))

    def iterate_notes(self) -> Iterator[CellNote]:
        return iterate_all_notes(self.validation)
