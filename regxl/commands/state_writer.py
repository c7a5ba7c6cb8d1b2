"""Builds the state that a new sheet stores for Refresh: its setting texts, its record and its defined names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from regxl.cells.addresses import SHEET_COLUMNS, SHEET_ROWS, Reference
from regxl.cells.table import Table, normalize_header
from regxl.commands.picking import get_column_reference
from regxl.commands.requested_tables import RequestedTables
from regxl.commands.requests import resolve_reference
from regxl.commands.sheet_record import (
    COLUMN_PREFIX,
    TRACKED_PREFIX,
    SheetRecord,
    StoredColumn,
    format_setting_reference,
)
from regxl.dataset.dataset import Dataset
from regxl.errors import InputError
from regxl.inference.conditions import split_condition
from regxl.inference.rows import ROW_NUMBERS
from regxl.options import NO, NONE, NUMERIC_ROLES, OPTIONS, Role
from regxl.render.sheet.context import SETTINGS, Controls
from regxl.role_edits import sort_roles
from regxl.schema import UnusedReason

_MAX_LISTED_COLUMNS = 300
_MIN_LISTED_UNUSED_COLUMNS = 20
_MARGIN_ROWS_ABOVE = 2


class _SettingValue(NamedTuple):
    text: str
    """The value as the setting cell shows it."""
    reference: Reference | None = None
    """The cells to track when rows or columns are inserted, if the value refers to any."""


def serialize_sheet_state(source: RequestedTables, dataset: Dataset) -> tuple[Controls, list[tuple[str, str]]]:
    """Return the contents of the Setup panel, and each defined name that tracks the source, with its formula."""
    is_side_by_side = source.is_picked or dataset.table.area is not None
    column_indexes = _select_listed_columns(dataset)
    values_by_key = _list_setting_values(source, is_side_by_side)
    tracked_values = [(key, value) for key, values in values_by_key.items() for value in values if value.reference]
    record = SheetRecord(
        columns=[
            StoredColumn(column.heading, [role.value.name for role in sort_roles(column.roles)])
            for column in (dataset.columns[index] for index in column_indexes)
        ],
        explicit_roles={
            key: [value.text for value in values] for key, values in values_by_key.items() if key not in SETTINGS
        },
        tracked_values=[(key, value.text) for key, value in tracked_values],
        is_picked=source.is_picked,
        treats_quantiles_as_models=source.request.treats_quantiles_as_models,
    )
    defined_names = []
    if is_side_by_side:
        for number, index in enumerate(column_indexes, 1):
            defined_names.append((f"{COLUMN_PREFIX}{number}", f"={get_column_reference(dataset.table, index)}"))
    for number, (_, value) in enumerate(tracked_values, 1):
        defined_names.append((f"{TRACKED_PREFIX}{number}", f"={value.reference}"))
    setting_texts = {key: _format_setting(key, values) for key, values in values_by_key.items()}
    source_areas = [source.sheets[bounds.sheet].crop(_add_margin(bounds)) for bounds in _list_table_ranges(source)]
    filter_headings = [heading for text in source.options.get("only", []) for heading, _, _ in split_condition(text)]
    return Controls(setting_texts, column_indexes, record.serialize(), source_areas, filter_headings), defined_names


def _select_listed_columns(dataset: Dataset) -> list[int]:
    """Return the indexes of the columns that get a drop-down: all with a role, and others up to the limit."""
    used_indexes = [index for index, column in enumerate(dataset.columns) if column.roles]
    unused_indexes = [
        index
        for index, column in enumerate(dataset.columns)
        if not column.roles and column.unused_reason != UnusedReason.EMPTY
    ]
    unused_count = max(_MAX_LISTED_COLUMNS - len(used_indexes), _MIN_LISTED_UNUSED_COLUMNS)
    indexes = sorted(used_indexes + unused_indexes[:unused_count])
    # The models keep the order in which they were given, within the positions that they occupy.
    model_indexes = dataset.column_schema[Role.MODEL]
    remaining_models = iter(model_indexes)
    return [next(remaining_models) if index in model_indexes else index for index in indexes]


def _list_table_ranges(source: RequestedTables) -> list[Reference]:
    return [] if source.is_picked else [table.range for table in source.tables]


def _add_margin(bounds: Reference) -> Reference:
    """Return `bounds` extended above, for rows of years or labels, and below and to the right, for new cases."""
    return replace(
        bounds,
        top=max(bounds.top - _MARGIN_ROWS_ABOVE, 1),
        bottom=min(bounds.bottom + 1, SHEET_ROWS),
        right=min(bounds.right + 1, SHEET_COLUMNS),
    )


def _list_setting_values(source: RequestedTables, is_side_by_side: bool) -> dict[str, list[_SettingValue]]:
    """Return the values of each setting by key, followed for reshaped data by the explicit numeric roles."""
    option_names = {key: option.name for key, option in SETTINGS.items()}
    if not is_side_by_side:
        role_names = (role.value.name for role in NUMERIC_ROLES)
        option_names |= {name: name for name in role_names if source.options.get(name)}
    options = source.options | {"sheet": list(map(format_setting_reference, _list_table_ranges(source)))}
    return {
        key: [
            value
            for text in options.get(name, [])
            for value in _resolve_setting_value(source, name, text, is_side_by_side)
        ]
        for key, name in option_names.items()
    }


def _format_setting(key: str, values: list[_SettingValue]) -> str:
    text = "; ".join(value.text for value in values)
    is_switch = key in SETTINGS and not SETTINGS[key].metavar
    return NO if is_switch and not text else text


def _resolve_setting_value(
    source: RequestedTables, option_name: str, text: str, is_side_by_side: bool
) -> Iterator[_SettingValue]:
    """Yield `text` with the cells that it refers to. A list of row numbers yields one value for each span."""
    metavar = OPTIONS[option_name].metavar
    if option_name in ("sheet", "history"):
        yield _SettingValue(text, resolve_reference(text, list(source.sheets)))
    elif metavar == "ROWS" and (match := ROW_NUMBERS.fullmatch(text)):
        yield from _resolve_row_spans(source.tables, match)
    elif metavar in ("COL", "COL=VALUE") and len(source.tables) == 1 and text.casefold() != NONE:
        column_name, operator, operand = (text, "", "") if metavar == "COL" else split_condition(text)[0]
        table = source.tables[0]
        index = _find_column(table, column_name)
        if index is None:
            yield _SettingValue(text)
        elif _find_column(table, table.headings[index]) != index:
            # The heading does not identify the column, so only the reference can.
            yield _SettingValue(text, get_column_reference(table, index))
        else:
            reference = get_column_reference(table, index) if is_side_by_side and not operator else None
            yield _SettingValue(table.headings[index] + operator + operand, reference)
    else:
        yield _SettingValue(text)


def _resolve_row_spans(tables: list[Table], match: re.Match[str]) -> Iterator[_SettingValue]:
    """Yield each span of `match`, a match of ROW_NUMBERS, with its rows in the first column of its table."""
    sheet_name, spans = match.groups()
    first_columns = [get_column_reference(table, 0) for table in tables]
    column: Reference | None = first_columns[0]
    prefix = ""
    if sheet_name:
        columns_by_sheet = {normalize_header(reference.sheet): reference for reference in first_columns}
        column = columns_by_sheet.get(normalize_header(sheet_name))
        prefix = f"{sheet_name}!"
    for span in spans.split(","):
        row_numbers = [max(int(number), 1) for number in span.split("-")]
        top, bottom = min(row_numbers), min(max(row_numbers), SHEET_ROWS)
        yield _SettingValue(prefix + span.strip(), replace(column, top=top, bottom=bottom) if column else None)


def _find_column(table: Table, name: str) -> int | None:
    try:
        return table.find_column(name, "")
    except InputError:
        return None
