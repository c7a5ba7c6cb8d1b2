"""Inference of the time, cluster and key roles from the columns that are not scored."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from regxl.cells.labels import validate_labels
from regxl.cells.periods import YEARS
from regxl.cells.table import Table
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.profile import ColumnType, Profile
from regxl.options import NONE, Role
from regxl.schema import ColumnSchema, UnusedReason

_MAX_SERIES_CANDIDATES = 8
_MAX_SERIES_COLUMNS = 3
_MAX_STEP_CANDIDATES = 3
_MAX_SPARSITY = 5
"""A column with many values can make cases unique by chance, but a real series fills at least 1/5 of the periods."""
# With fewer labels, and no periods to show that they are series, a column is a rating factor.
_MIN_KEY_LEVELS = 10
_MIN_NUMBER_LEVELS = 20
_MIN_TEXT_LEVELS = 50
_MAX_GROUP_LEVELS = 30
"""A measure with more values is cut into bands."""
_DAYS_IN_YEAR = 366
_YEAR_PATTERN = re.compile(r"\d{4}|[A-Za-z]\W\d\d|\d\W\d+\W\d")


def infer_keys(
    table: Table, profiles: list[Profile], columns: ColumnSchema, independent: bool
) -> tuple[ColumnSchema, list[Ambiguity]]:
    """Return `columns` with the roles TIME, CLUSTER and KEY where the user left them open, and with the factors."""
    assigned_indexes = {*columns.get_columns(*Role), *columns.unused_reasons}
    user_indexes = columns.get_columns(Role.KEY, Role.GROUP, Role.CLUSTER, Role.SUM_TO)
    unassigned_columns = [column for column in profiles if column.index not in assigned_indexes]
    labels = [
        column
        for column in profiles
        if (column in unassigned_columns or column.index in user_indexes)
        and column.index not in columns[Role.TIME]
        and _is_label(column)
    ]
    dates = sorted(filter(is_time, labels), key=lambda column: (lexicon.is_origin(column.heading), -column.level_count))
    steps = [column for column in labels if column not in dates and _is_step(column)]
    series_candidates = [column for column in labels if column not in dates + steps]
    series_candidates.sort(
        key=lambda column: (not lexicon.is_key(column.heading), column.type is not ColumnType.TEXT, -column.level_count)
    )

    time_columns = [profiles[index] for index in columns[Role.TIME]] or _choose_time(dates)
    step_candidates = [column for column in dates + steps if column not in time_columns][:_MAX_STEP_CANDIDATES]
    series, case_keys = _find_panel(series_candidates[:_MAX_SERIES_CANDIDATES], time_columns, step_candidates)
    is_ordered = bool(time_columns) and _is_in_order(time_columns)
    proposed_roles = {
        Role.TIME: time_columns
        if series or is_ordered or (time_columns and time_columns[-1].type is ColumnType.DATE)
        else [],
        Role.CLUSTER: series or [column for column in series_candidates if _has_clusters(column)][:1],
        Role.KEY: series + case_keys or _find_identifier(series_candidates, time_columns),
    }
    # Without periods the test follows the order of the rows, so periods that are in order add nothing to it.
    is_required = {Role.TIME: bool(series) or not is_ordered, Role.CLUSTER: True, Role.KEY: False}
    ambiguities = []
    for role, role_columns in proposed_roles.items():
        if role in columns.roles or not role_columns:
            continue
        unlabelled_rows, case_count = _find_unlabelled_rows(table, columns, role_columns)
        if len(unlabelled_rows) and is_required[role] and not independent and 2 * len(unlabelled_rows) < case_count:
            ambiguities.append(_build_missing_label_ambiguity(table, role, role_columns, unlabelled_rows))
        elif len(unlabelled_rows):
            continue
        columns = columns.with_role(role, [column.index for column in role_columns])
    return _assign_factors(profiles, columns), ambiguities


def is_time(column: Profile) -> bool:
    is_numbered = column.is_integer or (
        column.type is ColumnType.NUMBER and column.values.min(initial=np.inf) > YEARS[0]
    )
    return column.is_date or bool(is_numbered and lexicon.is_time(column.heading))


def _is_label(column: Profile) -> bool:
    # Some systems write a month as 2024.03.
    is_period = lexicon.is_time(column.heading) and column.has_repeats
    return column.level_count > 1 and (column.type is not ColumnType.NUMBER or column.is_integer or is_period)


def _is_step(column: Profile) -> bool:
    """Return whether `column` is a key within a series that has no time order: a horizon, or text like `FY24 P3`."""
    return lexicon.is_horizon(column.heading) or lexicon.is_time(column.heading)


def _choose_time(dates: list[Profile]) -> list[Profile]:
    """Return the finest of `dates`, preceded by the year column if the year is stored separately."""
    years = [
        column
        for column in dates
        if column.is_integer and YEARS[0] < column.values.min() and column.values.max() < YEARS[1]
    ]
    other_dates = [column for column in dates if column not in years]
    if any(
        _YEAR_PATTERN.search(str(column.cells.get_cell(int(column.cells.is_filled.argmax())))) for column in other_dates
    ):
        return dates[:1]
    subyear_columns = [column for column in other_dates if column.level_count <= _DAYS_IN_YEAR]
    return (
        [years[0], subyear_columns[0]]
        if years and subyear_columns and not _is_unique(subyear_columns[:1])
        else dates[:1]
    )


def _is_unique(columns: Sequence[Profile]) -> bool:
    codes = np.stack([column.codes for column in columns])
    codes = codes[:, (codes >= 0).all(axis=0)]
    if not 1 < codes.shape[1] <= math.prod(column.level_count for column in columns):
        return False
    return bool(np.diff(codes[:, np.lexsort(codes)]).any(axis=0).all())


def _is_in_order(time_columns: list[Profile]) -> bool:
    """Return whether `time_columns` are sorted or unique, as periods are and a year of manufacture is not."""
    return _is_unique(time_columns) or bool((np.diff(time_columns[0].values) >= 0).all())


def _find_panel(
    series_candidates: list[Profile], time_columns: list[Profile], step_candidates: list[Profile]
) -> tuple[list[Profile], list[Profile]]:
    """Return the fewest columns that identify a series, and the columns that identify a case within a series."""
    step_combinations = [
        list(steps) for count in range(_MAX_STEP_CANDIDATES) for steps in combinations(step_candidates, count)
    ]
    case_key_choices = [
        time_columns + steps
        for steps in step_combinations
        if time_columns + steps and not _is_unique(time_columns + steps)
    ]
    repeating_columns = [candidate for candidate in series_candidates if not _is_unique([candidate])]
    for count in range(1, _MAX_SERIES_COLUMNS + 1):
        for case_keys, series in product(case_key_choices, combinations(repeating_columns, count)):
            cell_count = math.prod(column.level_count for column in (*series, case_keys[0]))
            is_plausible = cell_count <= _MAX_SPARSITY * case_keys[0].case_count or all(map(_is_name, series))
            if is_plausible and _is_unique([*series, *case_keys]):
                return list(series), case_keys
    return [], []


def _is_name(column: Profile) -> bool:
    return column.type is ColumnType.TEXT or lexicon.is_key(column.heading)


def _has_clusters(column: Profile) -> bool:
    """Return whether `column` has many repeated labels, and is a key, text, or in contiguous or equal-sized groups."""
    sizes = np.bincount(column.codes[column.codes >= 0])
    sizes = sizes[sizes > 0]
    if sizes.max() == 1:
        return False
    if lexicon.is_key(column.heading):
        return column.level_count >= _MIN_KEY_LEVELS
    has_many_texts = column.type is ColumnType.TEXT and column.level_count >= _MIN_TEXT_LEVELS
    is_contiguous = column.has_repeats and np.count_nonzero(np.diff(column.codes)) < column.level_count
    return has_many_texts or (
        column.level_count >= _MIN_NUMBER_LEVELS and bool(is_contiguous or sizes.min() == sizes.max())
    )


def _find_identifier(series_candidates: list[Profile], time_columns: list[Profile]) -> list[Profile]:
    names = [column for column in series_candidates if _is_name(column) and _is_unique([column])]
    return names[:1] or (time_columns if time_columns and _is_unique(time_columns) else [])


def _find_unlabelled_rows(table: Table, columns: ColumnSchema, labels: list[Profile]) -> tuple[np.ndarray, int]:
    """Return the cases that lack one of `labels`, and the number of cases."""
    all_kinds = (validate_labels(table.columns[column.index]).kinds for column in labels)
    kinds = [column_kinds for column_kinds in all_kinds if column_kinds is not None]
    if not kinds:
        return np.empty(0, np.intp), len(table)
    scored_indexes = [*columns[Role.OBSERVED], columns[Role.MODEL][0]]
    is_case = np.logical_and.reduce(
        [table.build_case_mask(), *(table.columns[index].is_filled for index in scored_indexes)]
    )
    return np.flatnonzero(is_case & np.any(kinds, axis=0)), int(is_case.sum())


def _build_missing_label_ambiguity(table: Table, role: Role, labels: list[Profile], rows: np.ndarray) -> Ambiguity:
    """Return the Ambiguity between excluding the unlabelled `rows` and not assigning `role`.

    Exclusion is proposed first, since testing related rows as independent would overstate a lead."""
    row = int(rows[0])
    index = next(column.index for column in labels if validate_labels(table.columns[column.index]).get_kind(row))
    count_suffix = f" and {len(rows) - 1:,} more rows" if len(rows) > 1 else ""
    reason = (
        f"{table.describe_column(index)} shows which cases are related, which the test of a lead must know, "
        f"but it has no label in {table.locators[index].get_address(row)}{count_suffix}. "
        "If it is used, those rows are left out."
    )
    names = tuple(table.get_column_name(column.index) for column in labels)
    return Ambiguity(
        role.value.name, ({role.value.name: names}, {role.value.name: (NONE,)}), reason, (table.headings[index],)
    )


def _assign_factors(profiles: list[Profile], columns: ColumnSchema) -> ColumnSchema:
    assigned_indexes = set(columns.get_columns(*Role))
    key_indexes = columns.get_columns(Role.KEY, Role.CLUSTER, Role.TIME)
    banded_indexes = [
        index
        for index in columns[Role.GROUP]
        if index not in key_indexes and profiles[index].is_measure and profiles[index].level_count > _MAX_GROUP_LEVELS
    ]
    unused = {}
    for column in profiles:
        if column.index not in assigned_indexes:
            unused[column.index] = columns.unused_reasons.get(column.index) or _get_unused_reason(column)
    return replace(columns, unused_reasons=unused, banded_columns=tuple(banded_indexes))


def _get_unused_reason(column: Profile) -> str:
    if column.type is ColumnType.EMPTY:
        return UnusedReason.EMPTY
    is_row_number = column.is_row_number or column.heading.startswith("__index_level_")
    return "a row number" if is_row_number else UnusedReason.FACTOR
