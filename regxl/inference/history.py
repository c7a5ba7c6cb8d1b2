"""Schema inference for the history table, which is either long or has one row for each series."""

import re

from regxl.cells.periods import is_period
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table, normalize_header
from regxl.dataset.sources import Source
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.derived_table import DerivedTable
from regxl.inference.profile import ColumnType, Profile, profile_columns
from regxl.inference.roles.keys import is_time
from regxl.inference.rows import infer_exclusions
from regxl.inference.tables import select_tables
from regxl.options import LoadOptions, Role
from regxl.schema import PERIOD_HEADING, VALUE_HEADING, ColumnSchema, HistorySchema, Layout, Melt

_MIN_WIDE_COLUMNS = 3


def infer_history(source: Source, table: Table, columns: ColumnSchema, season: int) -> HistorySchema:
    """Return the schema of the history in `source`. Raise InputError if it is ambiguous.

    `table` and `columns` describe the holdout."""
    derived_table = _extract_history(source)
    series_headings = _find_series_headings(derived_table.table, table, columns)
    profiles = [
        column for column in profile_columns(derived_table.table) if column.heading not in series_headings.values()
    ]
    numeric_columns = [column for column in profiles if column.type is ColumnType.NUMBER]
    series = RowSet(derived_table.table).combine_codes(
        map(derived_table.table.headings.index, series_headings.values())
    )
    time_column: int | None
    if len(numeric_columns) >= _MIN_WIDE_COLUMNS and not series.duplicate_count:
        derived_table, time_column, value_column = _melt_history(derived_table, numeric_columns)
    else:
        time_column, value_column = _find_long_columns(
            derived_table.table, profiles, table.headings[columns.get_columns(*Role)[0]]
        )
    series_columns = {index: derived_table.table.headings.index(heading) for index, heading in series_headings.items()}
    cutoffs = [
        column.index
        for column in profile_columns(table)
        if lexicon.is_cutoff(column.heading) and (is_time(column) or column.is_integer)
    ]
    return HistorySchema(
        derived_table.layout, value_column, series_columns, time_column, next(iter(cutoffs), None), season
    )


def _extract_history(source: Source) -> DerivedTable:
    tables, ambiguities = select_tables([source], LoadOptions())
    exclusions, row_ambiguities = infer_exclusions([tables[0].table], [None], LoadOptions())
    if len(tables) > 1 or ambiguities:
        raise InputError("The history must be one table of numbers, and it has several. Remove the other tables.")
    if row_ambiguities:
        raise InputError(f"In the history: {row_ambiguities[0].reason} Remove the summaries from it.")
    return DerivedTable(Layout(tables[0].build_extract()), tables[0].table).apply_operation(exclusions[0])


def _find_series_headings(history: Table, table: Table, columns: ColumnSchema) -> dict[int, str]:
    """Map each holdout column that identifies a series to the matching heading of `history`.

    Raise InputError if the holdout has clusters and no heading matches."""
    headings = {
        normalize_header(column.heading): column.heading
        for column in profile_columns(history)
        if column.heading and not is_time(column)
    }
    label_columns = [
        index for index in columns.get_columns(Role.CLUSTER, Role.KEY, Role.GROUP) if index not in columns[Role.TIME]
    ]
    shared_headings = {
        index: headings[name]
        for index in label_columns
        if (name := normalize_header(table.headings[index])) in headings
    }
    if columns[Role.CLUSTER] and not shared_headings:
        raise InputError(
            f"The history has no column like {table.describe_columns(columns[Role.CLUSTER])} to name its series. "
            "Add that column to the history."
        )
    return shared_headings


def _melt_history(derived_table: DerivedTable, numeric_columns: list[Profile]) -> tuple[DerivedTable, int, int]:
    """Return the history as a long table, and its columns of periods and values. Undated periods are numbered."""
    columns = [
        column
        for column in numeric_columns
        if re.search(r"\d", column.heading) or is_period(column.heading) or not derived_table.table.has_header
    ]
    if not columns:
        raise InputError(
            "No heading of the history is a period. Use dates or numbers as its headings. "
            f"{derived_table.table.describe_all_columns()}"
        )
    is_dated = all(is_period(column.heading) for column in columns)
    periods = {
        column.index: (column.heading if is_dated else f"Step {number}", "") for number, column in enumerate(columns, 1)
    }
    derived_table = derived_table.apply_operation(Melt(periods))
    return (
        derived_table,
        derived_table.table.headings.index(PERIOD_HEADING),
        derived_table.table.headings.index(VALUE_HEADING),
    )


def _find_long_columns(history: Table, profiles: list[Profile], observed_heading: str) -> tuple[int | None, int]:
    """Return the indexes of the period column (or None) and of the value column.

    Raise InputError unless exactly one column can hold the values."""
    time_column = next((column for column in profiles if is_time(column)), None)
    numeric_columns = [column for column in profiles if column.type is ColumnType.NUMBER and column is not time_column]
    value_columns = (
        [column for column in numeric_columns if normalize_header(column.heading) == normalize_header(observed_heading)]
        or [column for column in numeric_columns if lexicon.is_observed(column.heading)]
        or [column for column in numeric_columns if not column.is_row_number]
    )
    if len(value_columns) != 1:
        raise InputError(
            f'The value column of the history is ambiguous. Give it the heading "{observed_heading}". '
            f"{history.describe_all_columns()}"
        )
    return time_column.index if time_column else None, value_columns[0].index
