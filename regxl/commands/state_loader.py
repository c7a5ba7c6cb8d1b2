"""Loads the Request for a Refresh from a sheet's stored state, with any edits to its settings and roles."""

import re
from dataclasses import replace

from regxl.cells.addresses import Reference, format_column_letters
from regxl.cells.area import Area
from regxl.commands.requests import Options, Request, parse_reference
from regxl.commands.role_options import RoleOptionReader, list_previous_roles
from regxl.commands.sheet_record import (
    FORMAT_NAME,
    RECORD_NAME,
    ROLE_PREFIX,
    SETTING_PREFIX,
    TRACKED_PREFIX,
    SheetRecord,
    format_setting_reference,
)
from regxl.commands.stored_sheet import StoredSheet
from regxl.errors import InputError
from regxl.inference.conditions import split_condition
from regxl.options import NO, NONE, OPTIONS, YES, Role
from regxl.render.sheet.context import FORMAT_VERSION, SETTINGS

# Format 1 has no record. These defined names hold its source ranges.
_OBSERVED_NAME = "regxl_observed"
_WEIGHTS_NAME = "regxl_weights"
_MODEL_PREFIX = "regxl_model_"


def get_state_range(defined_names: dict[str, str]) -> Reference:
    """Return the range of a comparison sheet that the host must pass to `load_request`."""
    prefixes = (SETTING_PREFIX, ROLE_PREFIX, RECORD_NAME)
    formulas = (formula for name, formula in defined_names.items() if name.startswith(prefixes))
    references = [reference for reference in map(parse_reference, formulas) if reference]
    bottom = max((reference.bottom for reference in references), default=1)
    right = max((reference.right for reference in references), default=1)
    return Reference("", 1, 1, bottom, right)


def load_request(cells: Area, defined_names: dict[str, str]) -> str:
    """Return the serialized Request for a comparison or Setup sheet, from its current roles and settings.

    Raise InputError for any other sheet, a newer format, deleted source cells, or an invalid role or setting."""
    version = defined_names.get(FORMAT_NAME, "").lstrip("=")
    if version.isdigit() and int(version) > FORMAT_VERSION:
        raise InputError(
            f"This sheet was made by a newer regxl: its format is {version}, and this version reads up to "
            f"{FORMAT_VERSION}. Update regxl to refresh it."
        )
    sheet = StoredSheet(cells, defined_names)
    if RECORD_NAME in defined_names:
        request = _load_recorded_request(sheet)
    elif _OBSERVED_NAME in defined_names:
        request = _load_format_1_request(sheet)
    else:
        raise InputError("Refresh works on a comparison sheet. Go to one, or press Compare models in your data.")
    return str(replace(request, refreshed_sheet=cells.sheet))


def _load_format_1_request(sheet: StoredSheet) -> Request:
    """Return the request of format 1: picked ranges, plain weights, and no inferred series, periods or quantiles."""

    def get_address(name: str) -> str:
        return str(sheet.get_source_reference(name))

    suffixes = (name.removeprefix(_MODEL_PREFIX) for name in sheet.defined_names)
    model_numbers = sorted(int(suffix) for suffix in suffixes if suffix.isdigit())
    options = {
        "observed": [get_address(_OBSERVED_NAME)],
        "model": [get_address(f"{_MODEL_PREFIX}{number}") for number in model_numbers],
        "weights": [get_address(_WEIGHTS_NAME) if _WEIGHTS_NAME in sheet.defined_names else NONE],
        "time": [NONE],
        "cluster": [NONE],
        "mase_scale": [NONE],
    }
    for key, option in (SETTINGS | {"mase_scale": Role.MASE_SCALE.value}).items():
        if text := sheet.read_text(SETTING_PREFIX + key, option.label):
            options[option.name] = [text]
    rows_setting = sheet.read_text(f"{SETTING_PREFIX}rows", "Rows")
    if rows_setting.casefold() not in ("", "all", "visible"):
        raise InputError(f'The setting "Rows" must be all or visible, not "{rows_setting}".')
    options["visible"] = [YES if rows_setting.casefold() == "visible" else NO]
    return Request(options=options, treats_quantiles_as_models=True)


def _load_recorded_request(sheet: StoredSheet) -> Request:
    """Return the request of format 2, or of format 3, which only adds settings."""
    record = sheet.read_record()
    values_by_key = record.explicit_roles | _read_settings(sheet, record)
    sources = values_by_key["sheet"]
    if not sources and not record.is_picked:
        raise InputError('The setting "Sheet" is empty. Give the sheet or range that holds the data.')
    tracking_names = {value: f"{TRACKED_PREFIX}{number}" for number, value in enumerate(record.tracked_values, 1)}
    original_sources = [text for key, text in tracking_names if key == "sheet"]
    is_same_source = sources == original_sources
    tables = [
        str(sheet.get_source_reference(tracking_names["sheet", text])) for text in sources if text in original_sources
    ]
    values_by_key["sheet"] = [text for text in sources if text not in original_sources]

    options: Options = {"visible": [NO]}
    for key, texts in values_by_key.items():
        option_name = SETTINGS[key].name if key in SETTINGS else key
        # In other tables than the original ones, columns are matched by heading.
        is_tracked = is_same_source or OPTIONS[option_name].metavar != "COL"
        if texts:
            options[option_name] = [
                _update_tracked_value(sheet, option_name, text, tracking_names[key, text])
                if is_tracked and (key, text) in tracking_names
                else text
                for text in texts
            ]
    options |= RoleOptionReader(sheet, record, is_same_source).build_options(options)
    return Request(
        tables,
        options,
        treats_quantiles_as_models=record.treats_quantiles_as_models,
        previous_roles=list_previous_roles(record, options),
    )


def _read_settings(sheet: StoredSheet, record: SheetRecord) -> dict[str, list[str]]:
    """Return the values in each setting cell, by key."""
    headings = [column.heading for column in record.columns]
    values_by_key = {}
    for key, option in SETTINGS.items():
        text = sheet.read_text(SETTING_PREFIX + key, option.label)
        if option.is_repeatable:
            tracked_texts = [value for tracked_key, value in record.tracked_values if tracked_key == key]
            values_by_key[key] = _split_values(text, known_values=tracked_texts + headings)
        else:
            values_by_key[key] = [text] if text else []
    return values_by_key


def _split_values(text: str, known_values: list[str]) -> list[str]:
    """Split `text` at semicolons, except those inside one of `known_values`, such as a heading or a sheet name."""
    alternatives = [re.escape(value) for value in sorted(known_values, key=len, reverse=True) if ";" in value]
    value_pattern = "|".join([*alternatives, "[^;]+"])
    return [value.strip() for value in re.findall(rf"\s*({value_pattern})\s*(?:;|$)", text) if value.strip()]


def _update_tracked_value(sheet: StoredSheet, option_name: str, text: str, tracking_name: str) -> str:
    """Return `text` rewritten for the cells that `tracking_name` now refers to. Raise InputError if there are none."""
    option = OPTIONS[option_name]
    if not sheet.has_valid_name(tracking_name):
        raise InputError(f'The cells that "{text}" referred to are deleted. Change the setting "{option.label}".')
    reference = sheet.get_source_reference(tracking_name)
    if option.metavar == "ROWS":
        span = str(reference.top) if reference.top == reference.bottom else f"{reference.top}-{reference.bottom}"
        return f"{reference.sheet}!{span}" if "!" in text else span
    if option.metavar == "COL=VALUE":
        letters = format_column_letters(reference.left)
        _, operator, operand = split_condition(text)[0]
        return f"{letters}:{letters}{operator}{operand}"
    if option_name == "history":
        return format_setting_reference(reference) if parse_reference(text) else reference.sheet
    return str(reference)
