"""The one entry point of every spreadsheet host."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np

from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue, InputError
from regxl.formulas.arguments import read_argument
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.declaration import FormulaResult, check_spill_size
from regxl.limits import MAX_TEXT_LENGTH
from regxl.render.tables import Rows


def evaluate(name: str, *arguments: Any) -> FormulaResult:
    """Return the value that the formula `name` shows in a cell: a number, rows of cells, or an ErrorValue.

    A range is rows of cell values, and None is an omitted argument.

    >>> evaluate("REG_MAE", [[10], [20], [30]], [[11], [None], [33]])
    2.0
    >>> print(evaluate("REG_MAPE", [[0], [10]], [[50], [11]]))
    #DIV/0!
    """
    formula = FORMULAS.get(name.strip().upper())
    if formula is None:
        return ErrorValue.NAME
    try:
        if any(extra is not None for extra in arguments[len(formula.arguments) :]):
            raise InputError(
                f"There are too many arguments for {formula.signature}: {len(arguments)}. Remove the extra ones."
            )
        argument_values = zip_longest(formula.arguments, arguments[: len(formula.arguments)])
        with np.errstate(all="ignore"):
            result = formula.compute(*(read_argument(argument, value) for argument, value in argument_values))
        return _normalize_table(result) if isinstance(result, list) else result
    except InputError as error:
        return [[error.error, _normalize_cell(str(error))]] if formula.spills else error.error


def _normalize_table(rows: Rows) -> Rows:
    """Return `rows` padded to a rectangle of cells that a host accepts. Raise InputError if there are too many."""
    check_spill_size(len(rows))
    width = max(map(len, rows))
    # The inline test for a finite float avoids a function call for most cells.
    return [
        [cell if type(cell) is float and cell - cell == 0 else _normalize_cell(cell) for cell in row]
        + [""] * (width - len(row))
        for row in rows
    ]


def _normalize_cell(cell: Cell) -> Cell:
    """Return `cell` with text truncated to MAX_TEXT_LENGTH code units, and `#NUM!` for a non-finite number."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return ErrorValue.NUM
    # Excel counts UTF-16 code units, so a character outside the basic plane, such as an emoji, counts as two.
    if isinstance(cell, str) and len(cell) > MAX_TEXT_LENGTH // 2:
        encoded = cell.encode("utf-16-le", "replace")
        if len(encoded) > 2 * MAX_TEXT_LENGTH:
            return encoded[: 2 * MAX_TEXT_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
    return cell
