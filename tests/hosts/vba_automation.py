"""Expose the interpreter as pywin32 exposes Excel, with REG_ formulas in cells calling the shipped VBA."""

from dataclasses import replace
from functools import partial

from pyopenvba._a1 import Area
from pyopenvba.apps.excel import Range
from pyopenvba.apps.excel._engine_book import scalar
from pyopenvba.formula._calc import registry, values
from pyopenvba.formula._calc.functions import lookup
from pyopenvba.formula._calc.nodes import Missing
from pyopenvba.interpreter._objects import VBAObject
from pyopenvba.interpreter._values import EMPTY, MISSING, NOTHING, VBAArray, VBAErrorValue, VBAInt

from regxl.cells.addresses import SHEET_ROWS
from regxl.errors import ErrorValue
from regxl.excel.wire import ERROR_NUMBERS
from regxl.formulas.catalogue import FORMULAS
from tests.hosts.wine_values import Error


def _create_worksheet_function(name):
    def call_wrapper(context, *nodes):
        book = context.book.book
        result = book.application.interpreter.run(name, [_evaluate_argument(context, book, node) for node in nodes])
        if not isinstance(result, VBAArray):
            return scalar(result)
        height = result.bounds[0][1] if result.dimensions == 2 else 1
        return values.Array([[scalar(item) for item in result.items[row::height]] for row in range(height)])

    return call_wrapper


def _evaluate_argument(context, book, node):
    if isinstance(node, Missing):
        return MISSING
    value = context.evaluate_array(node)
    if isinstance(value, values.Reference):
        areas = [Area(area.top, area.left, area.bottom, area.right, area.sheet) for area in value.areas]
        return Range(book.sheet_named(areas[0].sheet), areas)
    if isinstance(value, values.Array):
        items = [_to_variant(row[column]) for column in range(value.width) for row in value.rows]
        bounds = [(1, value.height), (1, value.width)] if value.height > 1 else [(1, value.width)]
        return VBAArray(bounds, items=items)
    return _to_variant(value)


def _to_variant(value):
    if isinstance(value, values.CellError):
        return VBAErrorValue(ERROR_NUMBERS[ErrorValue(value.code)])
    return EMPTY if isinstance(value, values.Empty) else value


for _name, _formula in FORMULAS.items():
    registry.function(_name, *[registry.LAZY] * len(_formula.arguments), minimum=0)(_create_worksheet_function(_name))


def _read_used_vector(context, value, read_vector=lookup._vector):
    """Return the cells for a lookup. The engine would build all 1,048,576 rows of a whole column for each MATCH."""
    area = value.area if isinstance(value, values.Reference) else None
    if area and area.height == SHEET_ROWS:
        last_row, _ = context.book.used(area.sheet)
        value = replace(value, areas=(replace(area, bottom=max(last_row, 1)),))
    return read_vector(context, value)


lookup._vector = _read_used_vector


class Dispatch:
    """A property is read as an attribute, a method is called, and calling an object calls its default member."""

    def __init__(self, target):
        vars(self)["target"] = target

    def __getattr__(self, name):
        member = self.target.vba_member(name)
        if member is None:
            raise AttributeError(name)
        if member.kind == "method" or name == "Range":
            return partial(self._call_method, name)
        return _to_python(self.target.vba_get(name))

    def _call_method(self, name, *arguments, **keywords):
        named = {keyword: _to_vba(value) for keyword, value in keywords.items()}
        return _to_python(self.target.vba_get(name, list(map(_to_vba, arguments)), named))

    def __setattr__(self, name, value):
        self.target.vba_set(name, _to_vba(value))

    def __call__(self, *arguments):
        return _to_python(self.target.vba_get("Item", list(map(_to_vba, arguments))))


def _to_vba(value):
    if isinstance(value, Dispatch):
        return value.target
    return VBAInt(value) if type(value) is int else value


def _to_python(value):
    if isinstance(value, VBAArray):
        items = tuple(map(_to_python, value.items))
        height = value.bounds[0][1]
        return items if value.dimensions == 1 else tuple(items[row::height] for row in range(height))
    if isinstance(value, VBAErrorValue):
        return Error(value.number).scode
    if value is EMPTY or value is NOTHING:
        return None
    if isinstance(value, VBAObject):
        return Dispatch(value)
    return int(value) if isinstance(value, VBAInt) else value
