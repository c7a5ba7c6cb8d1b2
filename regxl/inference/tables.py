"""Selection of the source tables that hold the data."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import PurePath

import numpy as np

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.formula_dependencies import get_table_formulas
from regxl.cells.table import Table, normalize_header
from regxl.cells.text import format_list
from regxl.dataset.sources import FileSource, FrameSource, Source, WorkbookSource
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.finder import find_tables
from regxl.inference.layout.join_keys import infer_join_keys
from regxl.inference.layout.labels import find_observed_label
from regxl.inference.layout.titles import choose_titles
from regxl.inference.layout.wide import infer_melt, is_labelled
from regxl.inference.profile import find_measures, profile_columns
from regxl.inference.roles.evidence import Evidence
from regxl.limits import MAX_SOURCES
from regxl.options import Keywords, LoadOptions, Role
from regxl.readers.errors import SheetNotFoundError
from regxl.schema import Extract

_RANGE_PATTERN = re.compile(r"(?:(.*)!)?(\$?[A-Z]{1,3}\$?\d*:\$?[A-Z]{1,3}\$?\d*)", re.IGNORECASE)
_AGGREGATE_PATTERN = re.compile(r"^(Sum|Average) of |(SUMIFS?|AVERAGEIFS?|GETPIVOTDATA)\(")
_COMPARISON_STAMP_PATTERN = re.compile(r"regxl \S+, sheet format \d")
_MAX_COMPARISON_ROWS = 20_000
_MAX_SUMMARY_ROWS = 5
"""A table this short with headings such as Actual and Forecast may only summarize a longer table."""
_MIN_DETAIL_RATIO = 5
"""The minimum length of that longer table, as a multiple of the summary's length."""
_MAX_TABLES_LISTED = 12


class Completeness(IntEnum):
    """The strength of the evidence, in headings, labels and formulas, that a table is a holdout."""

    NONE = 0
    NUMBERS = 1
    """Two columns of numbers or more."""
    HOLDOUT = 2
    """Observed values or predictions by name, and another column of numbers."""


@dataclass(frozen=True, eq=False)
class SourceTable:
    source_index: int
    file_name: str
    table: Table
    is_frame: bool = False

    def build_extract(self, address_prefix: str | None = None) -> Extract:
        if self.is_frame or self.table.area is None:
            return Extract(self.source_index, address_prefix=address_prefix)
        has_header = len(self.table) < self.table.area.height
        return Extract(self.source_index, self.table.range, tuple(self.table.headings), has_header, address_prefix)


def select_tables(sources: Sequence[Source], options: LoadOptions) -> tuple[list[SourceTable], list[Ambiguity]]:
    """Return the tables that hold the data, and the ambiguities. Raise InputError if a source has no table.

    Each location in `options.sheet` is read from every workbook that has it. Any other source contributes its
    highest-rated tables."""
    _check_sources(sources, options)
    source_tables, ambiguities = [], []
    errors_by_location: dict[str, list[InputError]] = {location: [] for location in options.sheet}
    for index, source in enumerate(sources):
        if isinstance(source, FrameSource):
            source_tables.append(SourceTable(index, source.name, source.table, is_frame=True))
            continue
        tables_by_location = {}
        for location in options.sheet:
            try:
                tables_by_location[location] = _find_tables_at(source, location)
            except SheetNotFoundError as error:
                errors_by_location[location].append(error)
        for location, tables in (tables_by_location or {"": _search_source(source, options)}).items():
            if not tables:
                source_name = location or PurePath(source.name).name or "the source"
                raise InputError(f"There is no table of numbers in {source_name}. Choose a file or sheet that has one.")
            other_locations = tuple(text for text in options.sheet if text != location)
            chosen_tables, table_ambiguities = _choose_tables(tables, source.name, options, other_locations)
            source_tables += [SourceTable(index, source.name, table) for table in chosen_tables]
            ambiguities += table_ambiguities
    file_count = sum(not isinstance(source, FrameSource) for source in sources)
    for location, errors in errors_by_location.items():
        if len(errors) == file_count:
            raise errors[-1] if errors else InputError(f'Only a workbook has sheets. Omit sheet="{location}".')
    return source_tables, ambiguities


def is_comparison_sheet(sheet: Area) -> bool:
    """Return whether regxl generated `sheet`. Its tables repeat some of the data, and are not sources."""
    columns = [column for column in sheet.columns[:3] if len(column) < _MAX_COMPARISON_ROWS]
    return any(_COMPARISON_STAMP_PATTERN.match(str(text)) for column in columns for text in column.non_numbers)


def rate_completeness(table: Table, options: LoadOptions) -> Completeness:
    profiles = profile_columns(table)
    measures = find_measures(profiles)
    if melt := infer_melt(table, profiles, options):
        labels = [*melt.block_labels.values(), *(label for _, label in melt.periods.values())]
        row_labels = [column for column in profiles if column.index not in melt.periods]
        if any(labels) or find_observed_label(table, row_labels, options):
            return Completeness.HOLDOUT
        measures = [column for column in measures if column.index in melt.periods]
    elif measures and find_observed_label(table, profiles, options):
        return Completeness.HOLDOUT
    names = [*options[Role.OBSERVED], *options[Role.MODEL]]
    has_names = [table.find_optional_column(name) is not None for name in names]
    if names and not any(has_names):
        return Completeness.NONE
    if len(measures) <= 1 or not table.has_header:
        return Completeness.NONE
    evidence = Evidence(table, profiles, {})
    scored_columns = [
        column for column in measures if not (lexicon.is_error(column.heading) or lexicon.is_bound(column.heading))
    ]
    has_observed = any(lexicon.is_observed(column.heading) for column in scored_columns)
    has_named_role = (
        (bool(names) and all(has_names))
        or has_observed
        or 0 < sum(map(evidence.is_named_model, scored_columns)) < len(scored_columns)
    )
    has_cases = np.count_nonzero(sum(np.isfinite(column.numbers) for column in scored_columns) > 1) > 1
    return Completeness.HOLDOUT if evidence.error_pairs or (has_named_role and has_cases) else Completeness.NUMBERS


def find_table_group(tables: Sequence[Table], file_name: str, options: LoadOptions) -> list[Table]:
    """Return those of a workbook's `tables` that may form one holdout together, or an empty list.

    They are wide, or have the same headings, or one holds only observed values and shares a key with the rest."""
    tables = [table for table in tables if table.has_header and table.build_case_mask().any()]
    if not 1 < len(tables) <= MAX_SOURCES:
        return []
    titles = choose_titles(tables, [file_name] * len(tables))
    profiles = [profile_columns(table) for table in tables]
    melts = [infer_melt(table, columns, options) for table, columns in zip(tables, profiles, strict=True)]
    wide_melts = {index: melt for index, melt in enumerate(melts) if melt}
    # None equals no title or heading, whereas "" would equal an empty one.
    observed_name = normalize_header(options.get_name(Role.OBSERVED)) or None
    is_observed = [lexicon.is_observed_title(title) or normalize_header(title) == observed_name for title in titles]
    if len(wide_melts) > 1:
        has_role_title = any(is_observed[index] or lexicon.is_model_name(titles[index]) for index in wide_melts)
        are_labelled = all(
            is_labelled(melt, tables[index], profiles[index], options) for index, melt in wide_melts.items()
        )
        return [tables[index] for index in wide_melts] if has_role_title or are_labelled else []
    for index, table in enumerate(tables):
        headings = [column.heading for column in find_measures(profiles[index])]
        if len(headings) == 1 and (
            is_observed[index] or lexicon.is_observed(headings[0]) or normalize_header(headings[0]) == observed_name
        ):
            joinable_tables = [
                other
                for other, columns in zip(tables, profiles, strict=True)
                if find_measures(columns) and _has_shared_key(table, other, options)
            ]
            return joinable_tables if len(joinable_tables) > 1 else []
    return tables if len({tuple(sorted(map(normalize_header, table.headings))) for table in tables}) == 1 else []


def _has_shared_key(first: Table, second: Table, options: LoadOptions) -> bool:
    with suppress(InputError):
        return first is second or bool(infer_join_keys(first, second, options)[0])
    return False


def _check_sources(sources: Sequence[Source], options: LoadOptions) -> None:
    source_count = max(len(sources), len(options.sheet))
    if source_count > MAX_SOURCES:
        raise InputError(
            f"There are {source_count:,} files or tables to join, and the limit is {MAX_SOURCES}. "
            "Combine some of them first."
        )
    paths = [source.path.resolve() for source in sources if isinstance(source, FileSource)]
    for names in (paths, options.sheet):
        if duplicates := [name for name, count in Counter(map(str, names)).items() if count > 1]:
            raise InputError(f'The file or sheet "{PurePath(duplicates[0]).name}" is given twice. Give it once.')


def _find_tables_at(source: FileSource | WorkbookSource, location: str) -> list[Table]:
    """Return the tables at `location`, which is a sheet name or a range.

    A range that equals a detected table's range gives that table, with its caption and upper header rows."""
    match = _RANGE_PATTERN.fullmatch(location.strip())
    if match is None:
        return find_tables(source.read_sheet(location))
    reference = Reference.parse(match[2])
    sheets = [source.read_sheet(match[1])] if match[1] else source.read_sheets()
    tables = []
    for sheet in sheets:
        exact_matches = [
            table for table in find_tables(sheet) if table.range.relative_address == reference.relative_address
        ]
        tables += exact_matches or find_tables(sheet.crop(reference))
    return tables


def _search_source(source: FileSource | WorkbookSource, options: LoadOptions) -> list[Table]:
    """Return the tables of the visible sheets, plus those of the hidden sheets if every visible one is rated NONE."""

    def list_tables(is_hidden: bool) -> list[Table]:
        sheets = source.read_sheets(is_hidden)
        return [table for sheet in sheets if not is_comparison_sheet(sheet) for table in find_tables(sheet)]

    tables = list_tables(is_hidden=False)
    if any(rate_completeness(table, options) for table in tables):
        return tables
    return tables + list_tables(is_hidden=True)


def _choose_tables(
    tables: list[Table], file_name: str, options: LoadOptions, other_locations: tuple[str, ...]
) -> tuple[list[Table], list[Ambiguity]]:
    """Return the most likely table or group of `tables`, and an Ambiguity if there are alternatives."""
    if len(tables) == 1:
        return tables, []
    ratings = [rate_completeness(table, options) for table in tables]
    ranked_indexes = sorted(
        range(len(tables)), key=lambda index: (ratings[index], _compute_priority(tables[index])), reverse=True
    )
    best_tables = [tables[index] for index in ranked_indexes if ratings[index] == max(ratings)]
    # If the detail data is present, its aggregates are neither alternatives nor members of a group.
    aggregate_ids = set() if all(map(_is_aggregate, best_tables)) else set(map(id, filter(_is_aggregate, best_tables)))
    best_tables = [table for table in best_tables if id(table) not in aggregate_ids]
    if max(ratings) is Completeness.HOLDOUT and len(best_tables[0]) <= _MAX_SUMMARY_ROWS:
        longer_indexes = [
            index for index in ranked_indexes if len(tables[index]) >= _MIN_DETAIL_RATIO * (len(best_tables[0]) + 1)
        ]
        best_tables += [tables[index] for index in longer_indexes if ratings[index] is Completeness.NUMBERS]
    choices = [[table] for table in best_tables[: _MAX_TABLES_LISTED if max(ratings) else 1]]
    group = find_table_group([table for table in tables if id(table) not in aggregate_ids], file_name, options)
    is_complete = (
        len(best_tables) == 1
        and max(ratings) is Completeness.HOLDOUT
        and bool(Evidence(best_tables[0], [], {}).error_pairs)
    )
    if group and not (is_complete and any(table is best_tables[0] for table in group)):
        # A table that is not a holdout by itself is not an alternative to the group.
        choices = [choice for choice in choices if max(ratings) is Completeness.HOLDOUT]
        choices.insert(min(len(choices), 2), group)
    if len(choices) == 1:
        return choices[0], []
    return choices[0], [_build_table_ambiguity(tables, choices, other_locations)]


def _build_table_ambiguity(
    tables: list[Table], choices: list[list[Table]], other_locations: tuple[str, ...]
) -> Ambiguity:
    """Return the Ambiguity between `choices`. The only table on a sheet is identified by the sheet name."""
    sheets = [table.range.sheet for table in tables]
    locations = [
        tuple(
            table.range.sheet if table.range.sheet and sheets.count(table.range.sheet) == 1 else table.address
            for table in choice
        )
        for choice in choices
    ]
    candidates: list[Keywords] = [{"sheet": (*other_locations, *names)} for names in locations]
    names = list(dict.fromkeys(name for names in locations for name in names))
    reason = f"Several tables could hold the data: {format_list(names, _MAX_TABLES_LISTED)}."
    return Ambiguity("sheet", tuple(candidates), reason)


def _is_aggregate(table: Table) -> bool:
    """Return whether `table` is a PivotTable, or its formulas aggregate another table."""
    formulas = [formula.text for formula in get_table_formulas(table).values()]
    return sum(bool(_AGGREGATE_PATTERN.search(text)) for text in (*table.headings, *formulas)) > 1


def _compute_priority(table: Table) -> tuple[bool, int]:
    """Return the sort key of `table`: first whether its formulas compute errors, then its length."""
    return bool(Evidence(table, [], {}).error_pairs), len(table)
