"""The phases that turn the selected tables into one side-by-side table: layout, summary rows and filters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regxl.cells.table import Table, normalize_header
from regxl.cells.text import format_list
from regxl.dataset.operations.columns import fill_labels_down
from regxl.dataset.operations.extract import qualify_addresses
from regxl.dataset.operations.rows import exclude_rows
from regxl.errors import InputError
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.conditions import parse_conditions
from regxl.inference.derived_table import DerivedTable
from regxl.inference.layout.join import infer_join
from regxl.inference.layout.join_keys import find_key_column
from regxl.inference.layout.labels import find_block_label_columns, find_observed_label, find_series_column
from regxl.inference.layout.long import pivot_long_table
from regxl.inference.layout.titles import choose_titles, format_address_prefixes, has_titles_in_corners
from regxl.inference.layout.wide import align_steps, infer_melt, is_dated, is_labelled
from regxl.inference.profile import Profile, find_labels, profile_columns
from regxl.inference.rows import infer_exclusions
from regxl.inference.tables import SourceTable
from regxl.options import NONE, LoadOptions, Role
from regxl.schema import FillDown, Filter, Layout, Melt, Rename, Stack


@dataclass(frozen=True)
class Arrangement:
    derived_table: DerivedTable
    unfiltered: Table
    """The table before the option `only` is applied, or the final table if it was rearranged afterwards."""
    options: LoadOptions
    """The options with column names translated to the derived table, and with the roles that the layout determines."""
    source_tables: list[Table]
    """The tables in their original layout, with the rows that are not cases excluded."""


def arrange_tables(tables: list[SourceTable], options: LoadOptions, ambiguities: list[Ambiguity]) -> Arrangement:
    """Rearrange `tables` into one side-by-side table.

    Each phase appends to `ambiguities`, so that they remain available if a later phase raises InputError."""
    derived_tables, source_tables = _prepare_tables(tables, options, ambiguities)
    derived_tables = _stack_matching_tables(derived_tables)
    _check_named_columns([derived_table.table for derived_table in derived_tables], options)
    unfiltered = derived_tables[0].table
    filtered_tables = [_filter_rows(derived_table, options.only, options) for derived_table in derived_tables]
    if len(derived_tables) > 1:
        derived_table = infer_join(filtered_tables, options, ambiguities)
    else:
        derived_table = pivot_long_table(filtered_tables[0], options, ambiguities)
    is_rearranged = derived_table.table is not filtered_tables[0].table
    # A condition may name a column that a pivot creates. Rows added by `missing_as_zero` must meet every condition.
    pending_conditions = [
        text for text in options.only if not any(parse_conditions(source.table, [text]) for source in derived_tables)
    ]
    if unmatched_conditions := [
        text for text in pending_conditions if not parse_conditions(derived_table.table, [text])
    ]:
        raise InputError(f'only="{unmatched_conditions[0]}" names no column. {unfiltered.describe_all_columns()}')
    derived_table = _filter_rows(
        derived_table, options.only if is_rearranged and options.missing_as_zero else pending_conditions, options
    )
    translated_options = _translate_options(derived_table, unfiltered, options)
    return Arrangement(
        derived_table, derived_table.table if is_rearranged else unfiltered, translated_options, source_tables
    )


def verify_cells(table: Table, indexes: Sequence[int] | None = None) -> None:
    """Raise InputError if the file reader could not read a case's cell in the columns `indexes` (default: all)."""
    area = table.area
    if area and area.check_used_cells:
        rows = np.flatnonzero(table.build_case_mask()) + area.reference.bottom - len(table) + 1
        area.check_used_cells(area.top, rows, [area.left + index for index in indexes or range(len(table.columns))])


def _prepare_tables(
    sources: list[SourceTable], options: LoadOptions, ambiguities: list[Ambiguity]
) -> tuple[list[DerivedTable], list[Table]]:
    """Return each table with its summary rows excluded, melted if it is wide. Also return the tables before melting."""
    tables = [source.table for source in sources]
    profiles = [profile_columns(table) for table in tables]
    melts = align_steps([infer_melt(table, columns, options) for table, columns in zip(tables, profiles, strict=True)])
    if len(tables) == 1 and melts[0]:
        melts = [_require_labels(melts[0], tables[0], profiles[0], options)]
    label_columns = [
        _find_label_columns(table, columns, melt, options)
        for table, columns, melt in zip(tables, profiles, melts, strict=True)
    ]
    filled_tables = [
        replace(fill_labels_down(FillDown(block_columns), table), locators=table.locators) if block_columns else table
        for table, (_, block_columns) in zip(tables, label_columns, strict=True)
    ]
    exclusions, row_ambiguities = infer_exclusions(
        filled_tables, [series_column for series_column, _ in label_columns], options
    )
    ambiguities += row_ambiguities
    file_names = [source.file_name for source in sources]
    titles = choose_titles(tables, file_names) if len(tables) > 1 else [""]
    prefixes = format_address_prefixes(tables, file_names, titles) if len(tables) > 1 else [None]
    source_tables = list(map(exclude_rows, exclusions, tables, strict=True))
    if not options[Role.MODEL]:
        # Any column may be a model.
        for table in source_tables:
            verify_cells(table)
    derived_tables = []
    for index, (source, melt) in enumerate(zip(sources, melts, strict=True)):
        table = qualify_addresses(source.table, prefixes[index])
        derived_table = DerivedTable(Layout(source.build_extract(prefixes[index])), table, titles[index])
        derived_table = derived_table.apply_operation(exclusions[index])
        if block_columns := label_columns[index][1]:
            derived_table = derived_table.apply_operation(FillDown(block_columns))
        if len(tables) > 1 and has_titles_in_corners(tables):
            derived_table = derived_table.apply_operation(Rename(("Item", *table.headings[1:])))
        derived_tables.append(
            derived_table.apply_operation(replace(melt, title=derived_table.title)) if melt else derived_table
        )
    return derived_tables, source_tables


def _require_labels(melt: Melt, table: Table, profiles: list[Profile], options: LoadOptions) -> Melt | None:
    """Return `melt` if `table` labels its observed or predicted values, and None if its periods are only numbered.

    Without labels, columns such as V1 and V2 are not periods. Raise InputError for dated columns without labels, since
    either the observed values or the predictions are missing."""
    if is_labelled(melt, table, profiles, options):
        return melt
    if not is_dated(melt):
        return None
    periods = [period for period, _ in melt.periods.values()]
    raise InputError(
        f"The columns from {periods[0]} to {periods[-1]} are periods, but no label says which rows are observed "
        "and which predicted. Give the table that holds the others too, or name the column of labels."
    )


def _find_label_columns(
    table: Table, profiles: list[Profile], melt: Melt | None, options: LoadOptions
) -> tuple[int | None, tuple[int, ...]]:
    """Return the series label column of a long or wide table, and the columns with one label per block of rows."""
    if melt:
        profiles = [column for column in profiles if column.index < min(melt.periods)]
    series_column = find_series_column(table, profiles, options)
    if series_column is None and melt is None:
        return None, ()
    labels = profiles if melt else find_labels(profiles)
    return series_column, find_block_label_columns(table, (column.index for column in labels))


def _stack_matching_tables(derived_tables: list[DerivedTable]) -> list[DerivedTable]:
    """Stack the tables that have the same headings.

    They hold either more cases or other models, which long-table inference then determines."""
    groups: dict[tuple[str, ...], list[DerivedTable]] = {}
    for derived_table in derived_tables:
        groups.setdefault(tuple(sorted(map(normalize_header, derived_table.table.headings))), []).append(derived_table)
    stacked_tables = []
    for first, *others in groups.values():
        titles = (first.title, *(derived_table.title for derived_table in others))
        stacked_tables.append(
            replace(first.apply_operation(Stack(titles), others), title=format_list(titles, 2)) if others else first
        )
    return stacked_tables


def _check_named_columns(tables: list[Table], options: LoadOptions) -> None:
    """Raise InputError if `model_column`, `quantile_column` or `key` names a column that none of `tables` has."""
    purposes = dict.fromkeys(options.model_column, "the models' names") | {options.quantile_column: "quantile levels"}
    for name, purpose in (purposes | dict.fromkeys(options[Role.KEY], "the key")).items():
        if name and name.casefold() != NONE and all(find_key_column(table, name) is None for table in tables):
            tables[-1].find_column(name, purpose)


def _filter_rows(derived_table: DerivedTable, texts: tuple[str, ...] | list[str], options: LoadOptions) -> DerivedTable:
    conditions = parse_conditions(derived_table.table, texts)
    if not conditions:
        return derived_table
    return derived_table.apply_operation(
        Filter(conditions, find_observed_label(derived_table.table, profile_columns(derived_table.table), options))
    )


def _translate_options(derived_table: DerivedTable, source: Table, options: LoadOptions) -> LoadOptions:
    """Return `options` with each role's names translated to the headings of `derived_table`."""
    table = derived_table.table
    roles = {}
    for role, names in options.roles.items():
        headings = tuple(heading for name in names for heading in _translate_name(derived_table, source, role, name))
        if headings or not names:
            roles[role] = headings
    if derived_table.keys:
        roles[Role.KEY] = tuple(key for key in derived_table.keys if key in table.headings)
    if derived_table.observed:
        roles.setdefault(Role.OBSERVED, (derived_table.observed,))
    return replace(options, roles=roles)


def _translate_name(derived_table: DerivedTable, source: Table, role: Role, name: str) -> list[str]:
    """Return the headings for `name`: a pivot label gives its columns, and a column consumed by a pivot gives none."""
    table, normalized_name = derived_table.table, normalize_header(name)
    if role is Role.MODEL:
        # A model that a hyperparameter identifies can be named `depth=4` or `4`.
        labels = {heading: normalize_header(label) for heading, label in table.pivot_labels.items()}
        if headings := [
            heading for heading, label in labels.items() if normalized_name in (label, label.partition("=")[2])
        ]:
            return headings
    if table.find_optional_column(name) is not None:
        return [name]
    for candidate in (table, source):
        if (index := find_key_column(candidate, name)) is not None:
            name = candidate.headings[index]
            break
    if normalize_header(name) in map(normalize_header, derived_table.consumed):
        return [derived_table.observed] if role is Role.OBSERVED and derived_table.observed else []
    return [name]
