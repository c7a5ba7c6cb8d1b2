"""Reads the formulas, totals rows and date formats of a range, as records for regxl's `SheetMetadata`.

Nothing here reads a cell outside the range or calculates one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import Any

from com.sun.star.table import CellAddress

from . import ranges
from .ranges import RangeAddress

_DATE_FORMATS = 2 | 4
"""com.sun.star.util.NumberFormat"""
_PIVOT_VALUE_RANGE = 2
"""com.sun.star.sheet.DataPilotOutputRangeType.RESULT"""
_PIVOT_VALUE_CELL = 1
"""com.sun.star.sheet.DataPilotTablePositionType.RESULT"""
_PIVOT_SUBTOTAL = 2
"""com.sun.star.sheet.DataResultFlags.SUBTOTAL"""
_EPOCH_1900 = date(1899, 12, 30)
_POSSIBLE_SUMMARY = re.compile(r"\b(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|COUNT|MEDIAN|MIN|MAX|STDEV)[A-Z.]*\(|\d\+\$?[A-Z]")
_RELATIVE_ROW = re.compile(r"(?<=[A-Z])\d+\b(?!\()")
_RUN_END_ROWS = 8
"""How many formulas are reported at each end of a run of filled-down copies."""
_MAX_SCANNED_CELLS = 4096
"""A larger block of formulas is read only for a call whose range overlaps it, so that other calls stay fast."""


def read_records(document: Any, address: RangeAddress) -> list[list[Any]]:
    """Return the metadata records of `address`."""
    records = [
        *(record for block in _find_formula_blocks(document, address) for record in _read_formulas(document, block)),
        *(["dates", *dates.bounds] for dates in ranges.find_formatted_ranges(document, address, _DATE_FORMATS)),
        *(["totals", *row.bounds] for row in _find_totals_rows(document, address.sheet) if row.intersects(address)),
        *(["totals", *row.bounds] for row in _find_pivot_totals(document, address)),
    ]
    epoch = document.NullDate
    date_offset = (date(epoch.Year, epoch.Month, epoch.Day) - _EPOCH_1900).days
    if date_offset:
        records.append(["date offset", 1, 1, 1, 1, date_offset])
    return records


def find_possible_summaries(document: Any, sheet: Any) -> list[RangeAddress]:
    """Return the ranges that may hold summary rows. A call whose ranges overlap none needs no metadata."""
    blocks = [
        block
        for block in _find_formula_blocks(document, RangeAddress.from_cells(sheet))
        if _may_hold_summary(document, block)
    ]
    pivots = [RangeAddress.from_uno_address(sheet.Name, pivot.getOutputRange()) for pivot in sheet.getDataPilotTables()]
    return blocks + pivots + _find_totals_rows(document, sheet.Name)


def describe_summaries(document: Any, column: RangeAddress, records: list[list[Any]]) -> set[tuple[Any, ...]]:
    """Return the rows of a one-column range that may be summaries, in a form that is equal for a copy of the column."""
    letters = column.get_cells(document).Columns.ElementNames[0]
    column_reference = re.compile(rf"\b{letters}(?=\$?\d)")
    summaries: set[tuple[Any, ...]] = set()
    for kind, top, _, bottom, _, *contents in records:
        if kind == "totals":
            summaries.add((kind, top - column.top, bottom - column.top))
        elif kind == "formulas":
            indexed_formulas = enumerate(contents[0], top - column.top)
            for key, run in groupby(indexed_formulas, lambda item: _get_run_key(item[1], item[0])):
                (index, formula), *copies = run
                if key and not copies and column_reference.search(formula):
                    summaries.add((index, column_reference.sub("@", formula)))
    return summaries


def _may_hold_summary(document: Any, block: RangeAddress) -> bool:
    if block.height * block.width > _MAX_SCANNED_CELLS:
        return True
    return any(
        _POSSIBLE_SUMMARY.search(formula) for row in block.get_cells(document).getFormulaArray() for formula in row
    )


def _find_totals_rows(document: Any, sheet_name: str) -> list[RangeAddress]:
    """Return the totals row of each database range on the sheet `sheet_name`."""
    sheet_index = document.Sheets.getByName(sheet_name).RangeAddress.Sheet
    areas = [table.DataArea for table in document.DatabaseRanges if table.TotalsRow]
    return [
        RangeAddress.from_uno_address(sheet_name, area)._replace(top=area.EndRow + 1)
        for area in areas
        if area.Sheet == sheet_index
    ]


def _find_pivot_totals(document: Any, address: RangeAddress) -> Iterator[RangeAddress]:
    """Yield the pivot subtotal and grand total rows in `address`."""
    for pivot in document.Sheets.getByName(address.sheet).getDataPilotTables():
        if not RangeAddress.from_uno_address(address.sheet, pivot.getOutputRange()).intersects(address):
            continue
        uno_address = pivot.getOutputRangeByType(_PIVOT_VALUE_RANGE)
        value_range = RangeAddress.from_uno_address(address.sheet, uno_address)
        rows = range(max(value_range.top, address.top), min(value_range.bottom, address.bottom) + 1)
        total_rows = [
            row
            for row in rows
            if _is_pivot_total(pivot, CellAddress(uno_address.Sheet, uno_address.StartColumn, row - 1))
        ]
        # If the range contains only totals, they are the cases to score.
        if len(total_rows) < len(rows):
            yield from (value_range._replace(top=row, bottom=row) for row in total_rows)


def _is_pivot_total(pivot: Any, cell: Any) -> bool:
    position = pivot.getPositionData(cell)
    return position.PositionType == _PIVOT_VALUE_CELL and bool(position.PositionData.Result.Flags & _PIVOT_SUBTOTAL)


def _find_formula_blocks(document: Any, address: RangeAddress) -> list[RangeAddress]:
    """Return the rectangles of formula cells in `address`."""
    uno_addresses = address.get_cells(document).queryContentCells(ranges.FORMULA_CELLS).RangeAddresses
    return [RangeAddress.from_uno_address(address.sheet, uno_address) for uno_address in uno_addresses]


def _read_formulas(document: Any, block: RangeAddress) -> Iterator[list[Any]]:
    """Yield "formulas" records for `block`, which is all formulas, omitting the middle of each long run."""
    for column in range(block.left, block.right + 1):
        rows = block._replace(left=column, right=column).get_cells(document).getFormulaArray()
        formulas = [formula for (formula,) in rows]
        for start, stop in _find_run_ends(formulas):
            yield ["formulas", block.top + start, column, block.top + stop - 1, column, formulas[start:stop]]


def _find_run_ends(formulas: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the (start, stop) slices of one column's `formulas` that remain without the middle of each long run."""
    slice_start = run_start = 0
    for _, run in groupby(_get_run_key(formula, index) for index, formula in enumerate(formulas)):
        run_stop = run_start + len(list(run))
        if run_stop - run_start > 2 * _RUN_END_ROWS:
            yield slice_start, run_start + _RUN_END_ROWS
            slice_start = run_stop - _RUN_END_ROWS
        run_start = run_stop
    yield slice_start, len(formulas)


def _get_run_key(formula: str, row_index: int) -> str:
    """Return a key that filled-down copies share. Formulas that cannot be summaries all share the empty one."""
    if not _POSSIBLE_SUMMARY.search(formula):
        return ""
    return _RELATIVE_ROW.sub(lambda match: f"[{int(match[0]) - row_index}]", formula)
