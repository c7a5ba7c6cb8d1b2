"""The evidence about a table's columns from which their roles are inferred."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regxl.cells.formula_dependencies import find_leak_paths, get_table_formulas
from regxl.cells.formula_evidence import ColumnFormula
from regxl.cells.table import Table
from regxl.inference import lexicon
from regxl.inference.profile import ColumnType, Profile, find_measures
from regxl.inference.quantile_headings import find_quantile_columns
from regxl.inference.roles.scale import Scale, compare_scale
from regxl.inference.tools import Tool, find_tool
from regxl.options import Role

_LOSS_PATTERN = re.compile(r"ABS\(|POWER\(|\^", re.IGNORECASE)
_RATE_TOLERANCE = 1e-4
"""The rounding error allowed in a rate times an exposure, relative to the largest amount."""


@dataclass(frozen=True)
class Evidence:
    table: Table
    profiles: list[Profile]
    user_roles: dict[Role, tuple[int, ...]]
    layout_models: tuple[int, ...] = ()
    """The columns that the layout shows to be models."""
    _derived_columns: dict[int, set[int]] = field(default_factory=dict, init=False)

    @cached_property
    def tool(self) -> Tool:
        return find_tool(self.table.headings)

    @cached_property
    def formulas(self) -> dict[int, ColumnFormula]:
        return get_table_formulas(self.table)

    @cached_property
    def error_pairs(self) -> dict[int, tuple[int, int]]:
        """A map from each error column to the two columns that its formula subtracts.

        A difference may also be a profit or a change. It counts as an error if its heading names one, or if a formula
        takes its absolute value or a power of it."""
        losses = [formula for formula in self.formulas.values() if _LOSS_PATTERN.search(formula.text)]
        loss_inputs = {reference.column for formula in losses for reference in formula.references}
        return {
            index: formula.difference
            for index, formula in self.formulas.items()
            if formula.difference
            and (formula in losses or index in loss_inputs or lexicon.is_error(self.table.headings[index]))
        }

    @cached_property
    def measures(self) -> list[Profile]:
        """The columns that may be observed or predicted, and that the user gave no other role."""
        assigned_indexes = {index for indexes in self.user_roles.values() for index in indexes}
        declared_indexes = {*self.layout_models, *(index for pair in self.error_pairs.values() for index in pair)}
        measures = find_measures(self.profiles)
        return [
            column
            for column in self.profiles
            if column.index not in assigned_indexes
            and (column in measures or (column.index in declared_indexes and column.type is not ColumnType.EMPTY))
        ]

    @cached_property
    def quantiles(self) -> dict[int, tuple[str, float]]:
        """A map from each column of quantiles or bounds to its model's name and its level."""
        numeric_columns = {column.index: column for column in self.profiles if column.type is ColumnType.NUMBER}
        return find_quantile_columns(
            {index: (column.heading, column.numbers) for index, column in numeric_columns.items()}
        )

    @cached_property
    def exposure(self) -> Profile | None:
        """The column that the user names as the exposure, or else the first with an exposure heading."""
        user_columns = [self.profiles[index] for index in self.user_roles.get(Role.EXPOSURE, ())]
        exposure_columns = [
            column
            for column in self.profiles
            if column.type is ColumnType.NUMBER and lexicon.is_exposure(column.heading)
        ]
        return next(iter(user_columns + exposure_columns), None)

    @cached_property
    def rate_columns(self) -> dict[int, int]:
        """A map from each column of amounts to the column of rates that equals it when multiplied by the exposure."""
        if self.exposure is None or self.exposure.level_count <= 1:
            return {}
        columns = [column for column in find_measures(self.profiles) if column.level_count > 1]
        if not columns:
            return {}
        amounts = np.nan_to_num([column.numbers for column in columns])
        totals = np.abs(amounts).sum(axis=1)
        rates_by_amount = {}
        for rate in columns:
            product = np.nan_to_num(rate.numbers * self.exposure.numbers)
            for column_index in np.flatnonzero(np.isclose(totals, np.abs(product).sum(), rtol=0.01, atol=0)).tolist():
                is_equal = np.abs(amounts[column_index] - product).max() <= _RATE_TOLERANCE * np.abs(product).max()
                if is_equal and columns[column_index] is not rate:
                    rates_by_amount[columns[column_index].index] = rate.index
        return rates_by_amount

    def is_named_model(self, column: Profile) -> bool:
        """Return whether the layout, a known tool or the heading identifies `column` as predictions."""
        heading = column.heading
        if column.index in self.layout_models or heading in self.tool.models:
            return True
        if lexicon.is_error(heading) or lexicon.is_cumulative(heading) or lexicon.is_component(heading):
            return False
        if lexicon.is_weak_model_name(heading):
            other_headings = (other.heading for other in self.measures if other is not column)
            return not (self.error_pairs or self.layout_models or any(map(lexicon.is_prediction, other_headings)))
        return column.index in self.quantiles or lexicon.is_model_name(heading)

    def find_derived_columns(self, source: int) -> set[int]:
        """Return the columns whose formulas read the column `source` in their own row, in either time order."""
        if source not in self._derived_columns:
            downward, upward = (
                find_leak_paths(self.formulas, source, is_newest_first) for is_newest_first in (False, True)
            )
            self._derived_columns[source] = downward.keys() & upward.keys()
        return self._derived_columns[source]

    def find_paired_columns(self, observed: Profile) -> set[int]:
        """Return the columns that an error formula compares with `observed`."""
        pairs = [pair for pair in self.error_pairs.values() if observed.index in pair]
        return {index for pair in pairs for index in pair} - {observed.index}

    def compare_scale(self, column: Profile, observed: Profile) -> Scale:
        """Compare the scales of `column` and `observed`.

        With an exposure, either may hold amounts and the other rates."""
        scale = compare_scale(column.values, observed.values)
        if self.exposure is None or not len(self.exposure.values):
            return scale
        is_usable = np.isfinite(observed.numbers + self.exposure.numbers)
        values, exposure = observed.numbers[is_usable], self.exposure.numbers[is_usable]
        rescaled_observed = (
            values / self.exposure.values.mean(),
            values * exposure,
            values * exposure / exposure.mean(),
        )
        return max(scale, *(compare_scale(column.values, rescaled) for rescaled in rescaled_observed))

    def format_names(self, columns: list[Profile]) -> tuple[str, ...]:
        """Return the names of `columns` as option values."""
        return tuple(self.table.get_column_name(column.index) for column in columns)

    def describe_columns(self, columns: list[Profile]) -> str:
        return self.table.describe_columns(column.index for column in columns)
