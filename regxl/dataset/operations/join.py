"""Joins two tables by key or by position. A many-to-many join is an error."""

from functools import reduce
from operator import mul

import numpy as np

from regxl.cells.area import Column
from regxl.cells.keys import Codes, encode_key_pair
from regxl.cells.locators import Locator, StackedLocator, SubsetLocator
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table, normalize_header
from regxl.cells.text import format_count, format_list
from regxl.cells.values import format_cell
from regxl.core.cases import Indexes
from regxl.dataset.operations.builder import TableBuilder, check_table_size, collect_remarks, take_rows
from regxl.dataset.operations.duplicates import describe_repeated_key, encode_values, find_conflicts
from regxl.errors import InputError
from regxl.schema import Join

_MAX_KEYS_LISTED = 3

type Pair[Item] = tuple[Item, Item]


def join_tables(join: Join, left: Table, right: Table) -> Table:
    """Return the columns of `left`, then the others of `right`. A column on which both agree is kept once."""
    tables = left, right
    remarks = [*collect_remarks(left), *collect_remarks(right)]
    row_sets, codes = (
        _match_rows_by_key(join, tables, remarks) if join.keys else _match_rows_by_position(join, tables, remarks)
    )
    positions = _pair_positions(codes, join.keeps_left_rows)
    check_table_size(len(positions[0]), len(left.columns) + len(right.columns))
    left_rows, right_rows = (
        np.where(side_positions < 0, -1, row_set.rows[side_positions])
        for row_set, side_positions in zip(row_sets, positions, strict=True)
    )
    rows = left_rows, right_rows
    key_columns = (left.headings.index(join.keys[0]), right.headings.index(join.keys[0])) if join.keys else (0, 0)
    _, case_locator = _coalesce_columns(tables, key_columns, rows, left_rows >= 0)

    builder = TableBuilder(dict.fromkeys(remarks))
    right_columns = {normalize_header(heading): index for index, heading in enumerate(right.headings) if heading}
    merged_columns = set()
    for index, heading in enumerate(left.headings):
        right_index = None if heading in left.pivot_labels else right_columns.get(normalize_header(heading))
        merged = None if right_index is None else _merge_columns(join, tables, (index, right_index), rows)
        if merged is None:
            builder.copy_column(heading, left, index, left_rows, case_locator)
        else:
            builder.add_column(heading, *merged)
            merged_columns.add(right_index)
    for index, heading in enumerate(right.headings):
        if index not in merged_columns:
            name = f"{join.titles[1]} {heading}" if heading and heading in left.headings else heading
            builder.copy_column(name, right, index, right_rows, case_locator)
    return builder.table


def _match_rows_by_position(join: Join, tables: Pair[Table], remarks: list[str]) -> tuple[list[RowSet], list[Codes]]:
    """Return each table's filled rows and their positions as codes, and append a remark to `remarks`.

    Raise InputError unless the same positions are filled in both tables."""
    filled_masks = [table.find_filled_rows()[table.build_case_mask()] for table in tables]
    if not np.array_equal(np.flatnonzero(filled_masks[0]), np.flatnonzero(filled_masks[1])):
        counts = [format_count(int(is_filled.sum()), "row") for is_filled in filled_masks]
        sizes = " and ".join(f"{title} has {count}" for title, count in zip(join.titles, counts, strict=True))
        raise InputError(
            f"The tables share no key, and cannot be paired by position: {sizes}. "
            "Name the columns that identify a case with the option key."
        )
    remarks.append(f"{' and '.join(join.titles)} share no key, so the rows are paired by position.")
    row_sets = [RowSet(table).select(is_filled) for table, is_filled in zip(tables, filled_masks, strict=True)]
    return row_sets, [Codes(np.arange(len(rows)), len(rows)) for rows in row_sets]


def _match_rows_by_key(join: Join, tables: Pair[Table], remarks: list[str]) -> tuple[list[RowSet], list[Codes]]:
    """Return each table's rows that have a key, and codes that are equal where the keys are. Append to `remarks`."""
    row_sets = [RowSet(table) for table in tables]
    key_codes = [
        encode_key_pair(*(rows.get_column(rows.table.headings.index(key)) for rows in row_sets)) for key in join.keys
    ]
    all_codes = reduce(mul, key_codes)
    has_key = np.logical_or.reduce([codes.codes > 0 for codes in key_codes])
    codes = []
    for side, side_slice in enumerate((slice(len(row_sets[0])), slice(len(row_sets[0]), None))):
        keyless_count = np.count_nonzero(tables[side].find_filled_rows()[row_sets[side].rows] & ~has_key[side_slice])
        if keyless_count:
            remarks.append(f"Rows of {join.titles[side]} that have no key are left out: {keyless_count:,}.")
        row_sets[side] = row_sets[side].select(has_key[side_slice])
        codes.append(all_codes.take(side_slice).take(has_key[side_slice]))
    _check_duplicate_keys(join, row_sets, codes)
    remarks += _describe_unmatched_keys(join, row_sets, codes)
    remarks.append(f"{' and '.join(join.titles)} are joined by {format_list(join.keys)}.")
    return row_sets, codes


def _find_columns(table: Table, headings: tuple[str, ...]) -> list[int]:
    return [table.headings.index(heading) for heading in headings if heading in table.headings]


def _check_duplicate_keys(join: Join, row_sets: list[RowSet], codes: list[Codes]) -> None:
    """Raise InputError if both tables have duplicate keys, or `join.extra_keys` do not distinguish those of one."""
    if codes[0].duplicate_count and codes[1].duplicate_count:
        row_count = int(codes[0].sizes.astype(np.int64) @ codes[1].sizes)
        example = describe_repeated_key(row_sets[0], codes[0], _find_columns(row_sets[0].table, join.keys))
        raise InputError(
            f"{' and '.join(join.titles)} both repeat their keys, so joining them would multiply the rows, "
            f"to {row_count:,}. {example} Name the columns that identify a case with the option key."
        )
    for rows, key_codes in zip(row_sets, codes, strict=True):
        if key_codes.duplicate_count:
            extra_columns = _find_columns(rows.table, join.extra_keys)
            case_codes = key_codes * rows.combine_codes(extra_columns)
            if case_codes.duplicate_count:
                keys = [*_find_columns(rows.table, join.keys), *extra_columns]
                message = describe_repeated_key(rows, case_codes, keys)
                raise InputError(f"{message} Remove them, or sum them with the option sum_to.")


def _describe_unmatched_keys(join: Join, row_sets: list[RowSet], codes: list[Codes]) -> list[str]:
    """Return remarks on the keys that only one table has. Raise InputError if the tables share no key."""
    remarks = []
    examples = []
    unmatched = [np.flatnonzero(codes[1 - side].sizes[codes[side].codes] == 0) for side in (0, 1)]
    for side, (rows, positions) in enumerate(zip(row_sets, unmatched, strict=True)):
        keys = _find_columns(rows.table, join.keys)
        example = "; ".join(rows.format_key(keys, position) for position in positions[:_MAX_KEYS_LISTED].tolist())
        examples.append(f"{join.titles[side]} has {example}")
        if len(positions):
            example = f"such as {example}" if len(positions) > _MAX_KEYS_LISTED else example
            subject = f"Rows of {join.titles[side]} whose keys are not in {join.titles[1 - side]}"
            remarks.append(f"{subject}: {len(positions):,}, {example}.")
    if len(unmatched[0]) == len(codes[0]):
        raise InputError(
            f"No key of {format_list(join.keys)} is in both tables: {', and '.join(examples)}. "
            "Write the keys alike, or name other columns with the option key."
        )
    return remarks


def _pair_positions(codes: list[Codes], keeps_left_rows: bool) -> list[Indexes]:
    """Return each new row's position in either table, or −1. The table that repeats its keys gives the order."""
    primary = 0 if codes[0].duplicate_count or (keeps_left_rows and not codes[1].duplicate_count) else 1
    secondary = 1 - primary
    positions = {primary: np.arange(len(codes[primary])), secondary: codes[secondary].first_rows[codes[primary].codes]}
    if keeps_left_rows:
        unmatched = np.flatnonzero(codes[primary].sizes[codes[secondary].codes] == 0)
        positions[primary] = np.append(positions[primary], np.full(len(unmatched), -1))
        positions[secondary] = np.append(positions[secondary], unmatched)
    return [positions[0], positions[1]]


def _coalesce_columns(
    tables: Pair[Table], indexes: Pair[int], rows: Pair[Indexes], prefers_left: np.ndarray
) -> tuple[Column, Locator]:
    """Return one column, with the left table's cell where `prefers_left` or the right table has no row."""
    columns = [table.columns[index] for table, index in zip(tables, indexes, strict=True)]
    locators = [table.locators[index] for table, index in zip(tables, indexes, strict=True)]
    if prefers_left.all():
        return take_rows(columns[0], rows[0]), SubsetLocator(locators[0], rows[0])
    positions = np.where(prefers_left | (rows[1] < 0), rows[0], rows[1] + len(tables[0]))
    locator = SubsetLocator(StackedLocator(locators, [0, len(tables[0])]), positions)
    return take_rows(Column.concatenate(columns), positions), locator


def _merge_columns(
    join: Join, tables: Pair[Table], indexes: Pair[int], rows: Pair[Indexes]
) -> tuple[Column, Locator] | None:
    """Return one column for two of the same heading, or None if they differ.

    Raise InputError if they differ and hold the observed values."""
    heading = tables[0].headings[indexes[0]]
    if heading in join.keys:
        return _coalesce_columns(tables, indexes, rows, rows[0] >= 0)
    columns = [
        take_rows(table.columns[index], table_rows)
        for table, index, table_rows in zip(tables, indexes, rows, strict=True)
    ]
    is_observed = heading == join.observed_heading
    left_values, right_values = np.split(encode_values(Column.concatenate(columns), is_observed), 2)
    conflicts = find_conflicts(left_values, right_values, is_observed)
    if not len(conflicts):
        return _coalesce_columns(tables, indexes, rows, ~np.isnan(left_values))
    if not is_observed:
        return None
    case = int(conflicts[0])
    cells = " and ".join(
        f"{table.locators[index].get_address(int(table_rows[case]))} holds {format_cell(column.get_cell(case))}"
        for table, index, table_rows, column in zip(tables, indexes, rows, columns, strict=True)
    )
    raise InputError(
        f"{heading} has two values for one case: {cells}. Cases that differ in this way: {len(conflicts):,}. "
        "Correct the values, or keep the column in only one table."
    )
