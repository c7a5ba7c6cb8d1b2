"""Speed up the macros' reading and packing of large ranges, which takes the interpreter seconds.

tests/excel/test_functions.py checks that packing in Python gives the same result as the VBA loop.
"""

from contextlib import contextmanager

from pyopenvba.apps.excel import Worksheet
from pyopenvba.interpreter._values import EMPTY, VBAArray, VBAInt, type_name

MAX_INTERPRETED_CELLS = 500
_MAX_INTERPRETED_DATE_ROWS = 50
# Each procedure's name in the current macros, and in the released templates.
_PACK_VALUES_NAMES = ("PackValues", "PackedValues")
_PACK_AREA_NAMES = ("PackArea", "PackedArea")


def install_fast_packing(interpreter):
    """Make `interpreter` pack large 2-D arrays in Python, and skip the date search in long columns without dates."""
    call_in_vba = interpreter.call

    def call_procedure(procedure, module, arguments, named_arguments, **options):
        if procedure.name in _PACK_AREA_NAMES:
            with _cache_used_bounds():
                return call_in_vba(procedure, module, arguments, named_arguments, **options)
        if procedure.name == "AddDates" and _is_long_without_dates(interpreter._by_value(arguments[1])):
            return EMPTY
        if procedure.name in _PACK_VALUES_NAMES:
            values = interpreter._by_value(arguments[0])
            if isinstance(values, VBAArray) and values.dimensions == 2 and len(values.items) > MAX_INTERPRETED_CELLS:
                return _pack_values(values)
        return call_in_vba(procedure, module, arguments, named_arguments, **options)

    interpreter.call = call_procedure


def _is_long_without_dates(column):
    if column.first.rows <= _MAX_INTERPRETED_DATE_ROWS:
        return False
    return all(type_name(cell) != "Date" for cell in column.vba_get("Value").items)


@contextmanager
def _cache_used_bounds():
    """Cache each sheet's used range, for which the interpreter scans every cell on every read of a range."""
    compute_bounds = Worksheet.used_bounds
    bounds_by_key = {}

    def get_bounds(sheet):
        # PackArea writes nothing, but reading a stale formula can spill new cells.
        key = id(sheet), len(sheet.cells_)
        if key not in bounds_by_key:
            bounds_by_key[key] = compute_bounds(sheet)
        return bounds_by_key[key]

    Worksheet.used_bounds = get_bounds
    try:
        yield
    finally:
        Worksheet.used_bounds = compute_bounds


def _pack_values(values):
    shape = [VBAInt(upper - lower + 1, "Long") for lower, upper in values.bounds]
    numbers = _create_array([cell if type(cell) is float else 0.0 for cell in values.items], "Double")
    non_numeric = {position: cell for position, cell in enumerate(values.items) if type(cell) is not float}
    if not non_numeric:
        return _create_array([*shape, numbers, EMPTY, EMPTY])
    positions = _create_array([VBAInt(position, "Long") for position in non_numeric], "Long")
    return _create_array([*shape, numbers, positions, _create_array(list(non_numeric.values()))])


def _create_array(items, element_type="Variant"):
    return VBAArray([(0, len(items) - 1)], element_type=element_type, items=items)
