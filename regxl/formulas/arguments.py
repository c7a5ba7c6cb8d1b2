"""Converts the values that a host passes to the arguments of a formula's function."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regxl.cells.area import Area, Column
from regxl.cells.python_values import Cell, convert_to_serials
from regxl.cells.values import CellKind, build_cell_error, format_cell, parse_cell, read_number
from regxl.errors import ErrorValue, InputError
from regxl.formulas.declaration import Argument

_MAX_LIST_CELLS = 10_000


def read_argument(argument: Argument, value: Any) -> Any:
    """Return a host's `value` as a list of areas, a number or text, according to `argument.kind`.

    Return None for an omitted argument or a blank setting, and raise InputError if that argument is required."""
    result: Any = None
    if value is not None:
        areas = convert_to_areas(value)
        result = areas if argument.kind == "range" else _read_setting(areas, argument)
    if result is None and not argument.is_optional:
        raise InputError(f"{argument.name} is missing. {argument.help}")
    return result


def convert_to_areas(value: Any) -> list[Area]:
    """Return an Area, an array, a scalar, or a list of areas, rows or cells as a list of areas.

    Raise InputError if a list mixes rows with scalars."""
    if isinstance(value, Area):
        return [value]
    if isinstance(value, np.ndarray):
        value = (convert_to_serials(value) if value.dtype.kind in "mM" else value).tolist()
    if not isinstance(value, list | tuple):
        value = [value]
    if value and isinstance(value[0], Area):
        return list(value)
    if value and isinstance(value[0], list | tuple):
        try:
            area = Area.from_rows(value)
        except TypeError:
            raise InputError("A range mixes rows with single values. Pass a list of rows, or a flat list.") from None
        area.width = max(area.width, 1)
        return [area]
    return [Area([Column.from_cells(value)], len(value), 1)]


def _read_setting(areas: Sequence[Area], argument: Argument) -> float | str | None:
    """Return the number or the comma-separated text in `areas`, or None if they are blank."""
    cells = _list_filled_cells(areas, argument)
    if not cells:
        return None
    if argument.kind == "number":
        return read_number(cells[0], argument.name)
    return ", ".join(map(format_cell, cells))


def _list_filled_cells(areas: Sequence[Area], argument: Argument) -> list[Cell]:
    """Return the non-blank cells by row. Raise InputError for an error value, or more cells than `argument` takes."""
    cell_count = sum(area.stored_height * len(area.columns) for area in areas)
    is_list = argument.kind == "texts"
    if cell_count > (_MAX_LIST_CELLS if is_list else 1):
        expected = f"at most {_MAX_LIST_CELLS:,} cells" if is_list else "one cell"
        raise InputError(f"{argument.name} takes {expected}, not {cell_count:,}. {argument.help}")
    cells = [column.get_cell(row) for area in areas for row in range(area.stored_height) for column in area.columns]
    filled_cells = []
    for cell in cells:
        parsed = cell if cell is None or isinstance(cell, float) else parse_cell(cell)
        # Text such as "NA" parses as an error value, but is valid for an argument such as units.
        if isinstance(parsed, ErrorValue) and str(cell).startswith("#"):
            raise build_cell_error(argument.name, CellKind.ERROR, cell)
        if parsed is not None:
            filled_cells.append(cell)
    return filled_cells
