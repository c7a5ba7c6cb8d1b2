"""The UNO add-in that implements the REG_ formulas by calling the worker."""

from __future__ import annotations

import re
import struct
import uuid
from dataclasses import replace
from functools import partial
from typing import Any

import unohelper
from org.regxl import XFormulas

from . import metadata, ranges
from .callers import CallIndex
from .connection import WorkerError
from .settings import FORMULA_SERVICE, SPILLS_BY_FORMULA, WORKER
from .wire import Block

_HANDLE = re.compile(r"<cells [0-9a-f]{32}>")
_MAX_HANDLES = 1000
_MAX_MESSAGE_LENGTH = 255
_QUIET_NAN_BITS = 0x7FF8 << 48
_ARRAY_HINT = " (to see the whole table, retype the formula and press Ctrl+Shift+Enter)"


class Formulas(unohelper.Base, XFormulas):
    def __init__(self, _context: Any) -> None:
        self._call_index: CallIndex | None = None
        self._ranges_by_handle: dict[str, Any] = {}
        for function in SPILLS_BY_FORMULA:
            setattr(self, function, partial(self._evaluate_formula, function))

    def REG_CELLS(self, cells: Any) -> str:
        """Return a single-use handle for `cells`, which the enclosing REG_ formula resolves.

        Calc does not call a formula whose argument is a range that contains an error value.
        """
        if len(self._ranges_by_handle) > _MAX_HANDLES:
            oldest_handle = next(iter(self._ranges_by_handle))
            del self._ranges_by_handle[oldest_handle]
        handle = f"<cells {uuid.uuid4().hex}>"
        self._ranges_by_handle[handle] = cells
        return handle

    def _evaluate_formula(self, function: str, document: Any, *values: Any) -> Any:
        """Return the rows of `function` if it spills, and otherwise its single value."""
        spills = SPILLS_BY_FORMULA[function]
        call_index = self._get_call_index(document)
        arguments = [Block.from_rows(value) if isinstance(value, tuple) else value for value in values]
        is_bare_table = call_index is not None and spills and call_index.is_bare_call(function, arguments)
        try:
            if call_index:
                arguments = call_index.restore_arguments(function, arguments, needs_addresses=spills)
            arguments = [self._resolve_handles(document, argument) for argument in arguments]
            result = WORKER.call_operation("evaluate", function, *arguments)
        except WorkerError as error:
            result = [[{"error": "#VALUE!"}, str(error)[:_MAX_MESSAGE_LENGTH]]]
        # Ctrl+Shift+Enter calls once while the bare formula is still in its cell, so that index must not be reused.
        if call_index and not is_bare_table:
            call_index.end_call()
        rows = result if isinstance(result, list) else [[result]]
        # A single column gets no hint, since its first cell, such as REG_EXPLAIN's headline, is useful alone.
        if is_bare_table and len(rows[0]) > 1 and isinstance(rows[0][0], str):
            rows[0][0] += _ARRAY_HINT
        cells = tuple(tuple(map(_convert_cell, row)) for row in rows)
        return cells if spills else cells[0][0]

    def _get_call_index(self, document: Any) -> CallIndex | None:
        """Return the call index of `document`, reusing the previous call's if it is for the same workbook."""
        if self._call_index and self._call_index.document == document:
            self._call_index.begin_call()
            return self._call_index
        if self._call_index:
            self._call_index.close()
        # A script can call a formula without a workbook.
        self._call_index = CallIndex(document, FORMULA_SERVICE) if hasattr(document, "getSheets") else None
        return self._call_index

    def _resolve_handles(self, document: Any, argument: Any) -> Any:
        """Return a list of blocks if `argument` is concatenated REG_CELLS handles, and otherwise `argument`.

        Raise WorkerError if a handle is unknown or already used.
        """
        text = argument.columns[0][0] if _is_single_cell(argument) else argument
        handles = _HANDLE.findall(text) if isinstance(text, str) else []
        if not handles or "".join(handles) != text:
            return argument
        if not all(handle in self._ranges_by_handle for handle in handles):
            raise WorkerError(
                "REG_CELLS works only when written inside another REG_ formula, as in =REG_MAE(REG_CELLS(A:A))."
            )
        addresses = [ranges.RangeAddress.from_cells(self._ranges_by_handle.pop(handle)) for handle in handles]
        return [
            replace(ranges.read_block(document, address), metadata=metadata.read_records(document, address))
            for address in addresses
        ]


def _is_single_cell(argument: Any) -> bool:
    return isinstance(argument, Block) and argument.height == argument.width == len(argument.columns[0]) == 1


def _convert_cell(value: Any) -> float | str:
    """Return a cell of the worker's result in Calc's representation."""
    if isinstance(value, dict):
        # Calc represents an error as a NaN with the error code in its low bits.
        code = ranges.ERROR_CODES.get(value["error"], ranges.ERROR_CODES["#VALUE!"])
        return struct.unpack("<d", struct.pack("<Q", _QUIET_NAN_BITS | code))[0]
    return value if isinstance(value, str) else float(value)
