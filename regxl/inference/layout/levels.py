"""Detection of the quantile level column of a long table."""

import numpy as np

from regxl.cells.row_set import RowSet
from regxl.cells.table import Table
from regxl.inference import lexicon
from regxl.inference.derived_table import DerivedTable
from regxl.inference.finder.kinds import estimate_numbers
from regxl.inference.profile import ColumnType, Profile
from regxl.options import NONE, LoadOptions
from regxl.schema import Exclude

_DECILE_COUNT = 10
_PERCENT = 100
_MAX_OUTPUT_TYPES = 9


def find_level_column(table: Table, profiles: list[Profile], options: LoadOptions) -> int | None:
    if options.quantile_column:
        is_disabled = options.quantile_column.casefold() == NONE
        return None if is_disabled else table.find_optional_column(options.quantile_column)
    return next(
        (
            column.index
            for column in profiles
            if lexicon.is_level_column(column.heading) and _has_quantile_levels(column)
        ),
        None,
    )


def _has_quantile_levels(column: Profile) -> bool:
    """Return whether `column` holds fractions or percentages, rather than decile or quartile numbers 1, 2, 3."""
    values = column.values
    if not (len(values) and column.has_repeats):
        return False
    are_percentages = values.min() >= 1 and max(column.level_count, _DECILE_COUNT) < values.max() < _PERCENT
    return bool(are_percentages or 2 * np.count_nonzero((values > 0) & (values < 1)) > len(values))


def exclude_other_output_types(derived_table: DerivedTable, profiles: list[Profile], level_column: int) -> DerivedTable:
    """Exclude the rows of a forecast hub table whose output type is not `quantile`.

    If exactly one type has rows with no level in `level_column`, those rows are point forecasts and are kept."""
    rows = RowSet(derived_table.table)
    for column in profiles:
        labels = rows.list_labels(column.index, _MAX_OUTPUT_TYPES) if column.type is ColumnType.TEXT else []
        if "quantile" in map(str.casefold, labels):
            is_excluded = ~rows.match_label(column.index, "quantile")
            is_point = is_excluded & np.isnan(estimate_numbers(rows.get_column(level_column)))
            if rows.get_codes(column.index).take(is_point).level_count == 1:
                is_excluded &= ~is_point
            return derived_table.apply_operation(Exclude({"no quantile": rows.rows[is_excluded]}))
    return derived_table
