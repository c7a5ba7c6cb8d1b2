"""Summary rows that the workbook declares: by their formulas, or as totals of a Table or a PivotTable."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from regxl.cells.formula_text import is_aggregate_formula, shift_formula
from regxl.cells.locators import LineLocator
from regxl.cells.table import Table


def find_declared_rows(table: Table, columns: Sequence[int]) -> dict[int, bool]:
    """Map each declared summary row of `table` to whether it is a total. Only the metadata of `columns` is read."""
    declared_rows: dict[int, bool] = {}
    formula_counts = Counter[int]()
    is_total: dict[int, bool] = {}
    for locator in (table.locators[index] for index in columns):
        if isinstance(locator, LineLocator):
            declared_rows |= dict.fromkeys(_find_totals_rows(locator, len(table)), True)
            for row, formula in _find_aggregate_formulas(locator, len(table)).items():
                formula_counts[row] += 1
                is_total[row] = is_total.get(row, False) or any(name in formula for name in ("SUM(", "SUBTOTAL(", "+"))
    for row, formula_count in formula_counts.items():
        # One formula among constants may only fill a gap with its column's average.
        if 2 * formula_count > sum(not np.isnan(table.columns[index].numbers[row]) for index in columns):
            declared_rows[row] = is_total[row]
    return declared_rows


def _get_line_origin(locator: LineLocator) -> tuple[int, int]:
    """Return the sheet column of `locator` and the sheet row of its first case, transposed if it is horizontal."""
    if locator.is_horizontal:
        return locator.area.top + locator.index, locator.area.left + locator.start
    return locator.area.left + locator.index, locator.area.top + locator.start


def _find_totals_rows(locator: LineLocator, row_count: int) -> list[int]:
    sheet_column, first_row = _get_line_origin(locator)
    rows = []
    for bounds in locator.area.metadata.totals if locator.area.metadata else ():
        top, left, bottom, right = (bounds[1], bounds[0], bounds[3], bounds[2]) if locator.is_horizontal else bounds
        if top == bottom and left <= sheet_column <= right and 0 <= top - first_row < row_count:
            rows.append(top - first_row)
    return rows


def _find_aggregate_formulas(locator: LineLocator, row_count: int) -> dict[int, str]:
    """Map rows to the formulas that aggregate their own column, except filled formulas, which are moving averages."""
    sheet_column, first_row = _get_line_origin(locator)
    cells = {}
    for cell, formula in locator.area.metadata.formulas.items() if locator.area.metadata else ():
        row, column = cell[::-1] if locator.is_horizontal else cell
        if column == sheet_column and 0 <= row - first_row < row_count:
            cells[row - first_row] = (formula, *cell)

    def is_filled_to(row: int, step: int) -> bool:
        offset = (0, step) if locator.is_horizontal else (step, 0)
        return row + step in cells and cells[row + step][0] == shift_formula(cells[row][0], *offset)

    return {
        row: cell[0]
        for row, cell in cells.items()
        if is_aggregate_formula(*cell, locator.is_horizontal) and not (is_filled_to(row, -1) or is_filled_to(row, 1))
    }
