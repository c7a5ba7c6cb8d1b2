"""Restores what Calc drops from a function's arguments, by finding the formula that made the call.

An optional argument reaches an add-in as values only: no address, TRUE as 1, and a single blank cell as 0. Calc does
not identify the calling cell either. So the workbook's calls of the function are compared with the received values.
"""

from __future__ import annotations

import contextlib
import math
import time
from functools import lru_cache
from typing import Any, NamedTuple

import unohelper
from com.sun.star.lang import DisposedException
from com.sun.star.uno import Exception as UnoException
from com.sun.star.util import XModifyListener

from . import formula_text, metadata, ranges
from .ranges import RangeAddress
from .sources import (
    RELATIVE_TOLERANCE,
    ArgumentSource,
    Call,
    find_matching_calls,
    get_first_number,
    is_formula,
    restore_argument,
)
from .wire import Block

# Calc may recalculate after an edit before it notifies listeners, so the index also expires when no call arrives for
# a timeout. The timeout grows with the time that the recalculation has spent building the index, since Calc pauses
# between calls to convert long ranges. It is always shorter than a manual edit.
_MIN_IDLE_SECONDS = 0.0001
_MAX_IDLE_SECONDS = 0.05
_IDLE_TO_BUILD_TIME_RATIO = 0.05
_MAX_FULLY_TRACED_CELLS = 2000
"""For a call with more cells, scalar arguments are not traced to their cells: see `_CallQuery.from_arguments`."""

_SheetFormulas = list[tuple[Any, set[str]]]
"""Each sheet, with the texts of some of its formulas."""


class _CallQuery(NamedTuple):
    """Selects the calls of `function`, without resolving the arguments at `ignored_indexes`."""

    function: str
    ignored_indexes: tuple[int, ...]

    @classmethod
    def from_arguments(cls, function: str, arguments: list[Any]) -> _CallQuery:
        """Return the query for a call that received `arguments`.

        Long ranges suffice to distinguish calls. With them, a scalar that Calc cannot have converted is not traced
        to its cell, since each of a thousand filled-down formulas references a different one.
        """
        cell_count = sum(len(column) for block in arguments if isinstance(block, Block) for column in block.columns)
        if cell_count <= _MAX_FULLY_TRACED_CELLS:
            return cls(function, ())
        scalar_indexes = (
            index
            for index, argument in enumerate(arguments)
            if isinstance(argument, (float, str)) and argument not in (0, 1, "")
        )
        return cls(function, tuple(scalar_indexes))


class CallIndex(unohelper.Base, XModifyListener):
    """A workbook's REG_ calls, cached for the duration of one recalculation."""

    def __init__(self, document: Any, service: str) -> None:
        self.document = document
        self._service = service
        self._build_seconds = 0.0
        self._last_call_time = -math.inf
        self._clear_caches()
        document.addModifyListener(self)

    def _clear_caches(self) -> None:
        self._formulas: dict[str, _SheetFormulas] = {}
        self._has_bare_calls: dict[str, bool] = {}
        self._calls: dict[_CallQuery, list[Call]] = {}
        self._first_numbers: dict[_CallQuery, list[float]] = {}
        self._lossy_calls: dict[_CallQuery, list[Call]] = {}
        self._summary_calls: dict[_CallQuery, tuple[list[Call], list[float]]] = {}
        self._summary_ranges: list[RangeAddress] | None = None
        self._cached_has_booleans: bool | None = None

    def modified(self, _event: Any) -> None:
        self._last_call_time = -math.inf

    disposing = modified

    def close(self) -> None:
        with contextlib.suppress(DisposedException):
            self.document.removeModifyListener(self)

    def begin_call(self) -> None:
        """Clear the caches if they have expired. They expire again unless `end_call` follows."""
        idle_seconds = time.perf_counter() - self._last_call_time
        if idle_seconds > _MAX_IDLE_SECONDS:
            self._build_seconds = 0.0
        if idle_seconds > max(self._build_seconds * _IDLE_TO_BUILD_TIME_RATIO, _MIN_IDLE_SECONDS):
            self._clear_caches()
        self._last_call_time = -math.inf

    def end_call(self) -> None:
        """Keep the caches valid for a call that follows within the idle timeout."""
        self._last_call_time = time.perf_counter()

    def restore_arguments(self, function: str, arguments: list[Any], needs_addresses: bool) -> list[Any]:
        """Return `arguments` with their blanks and booleans restored, and their addresses where unambiguous."""
        start_time = time.perf_counter()
        matches = find_matching_calls(self._select_candidate_calls(function, arguments, needs_addresses), arguments)
        restored_arguments = [
            restore_argument(argument, [call[index] for call in matches if index < len(call)], needs_addresses)
            for index, argument in enumerate(arguments)
        ]
        self._build_seconds += time.perf_counter() - start_time
        return restored_arguments

    def is_bare_call(self, function: str, arguments: list[Any]) -> bool:
        """Return whether every formula that matches `arguments` is only the call, and is not an array formula."""
        if function not in self._has_bare_calls:
            bare_formulas = self._select_formulas(function, is_bare=True)
            self._has_bare_calls[function] = any(formulas for _, formulas in bare_formulas)
        if not self._has_bare_calls[function] or self._is_in_defined_name(function):
            return False
        query = _CallQuery.from_arguments(function, arguments)
        bare_calls = self._parse_calls(self._select_formulas(function, is_bare=True), query)
        other_calls = self._parse_calls(self._select_formulas(function, is_bare=False), query)
        return bool(find_matching_calls(bare_calls, arguments)) and not find_matching_calls(other_calls, arguments)

    def _select_candidate_calls(self, function: str, arguments: list[Any], needs_addresses: bool) -> list[Call]:
        """Return the calls to compare with `arguments`: none if no call could change their interpretation."""
        query = _CallQuery.from_arguments(function, arguments)
        # If a call with a summary row matches, compare all similar calls, so that its row is not excluded from theirs.
        if needs_addresses or find_matching_calls(self._find_summary_calls(query, arguments[0]), arguments):
            return self._find_calls_by_first_number(query, arguments[0])
        may_have_blank = any(argument == 0.0 for argument in arguments)
        if may_have_blank or (_has_zero_or_one(arguments) and self._has_booleans()):
            return self._find_lossy_calls(query)
        return []

    def _is_in_defined_name(self, function: str) -> bool:
        scopes = [self.document, *self.document.Sheets]
        return any(function in name.Content for scope in scopes for name in scope.NamedRanges)

    def _has_booleans(self) -> bool:
        """Return whether any cell of the workbook has a boolean format."""
        if self._cached_has_booleans is None:
            self._cached_has_booleans = any(
                ranges.find_formatted_ranges(self.document, address, ranges.BOOLEAN_FORMATS)
                for address in map(RangeAddress.from_cells, self.document.Sheets)
            )
        return self._cached_has_booleans

    def _find_summary_calls(self, query: _CallQuery, first_argument: Any) -> list[Call]:
        """Return the calls with a range that may hold a summary row. Only they need metadata."""
        if self._summary_ranges is None:
            self._summary_ranges = [
                address
                for sheet in self.document.Sheets
                for address in metadata.find_possible_summaries(self.document, sheet)
            ]
        if not self._summary_ranges:
            return []
        if query not in self._summary_calls:
            calls = [
                call
                for call in self._find_calls(query)
                if any(
                    source.is_dynamic or any(map(source.address.intersects, self._summary_ranges))
                    for source in call
                    if isinstance(source, ArgumentSource)
                )
            ]
            self._summary_calls[query] = calls, [get_first_number(call[0]) for call in calls]
        return _filter_by_first_number(*self._summary_calls[query], first_argument)

    def _find_calls_by_first_number(self, query: _CallQuery, first_argument: Any) -> list[Call]:
        calls = self._find_calls(query)
        if query not in self._first_numbers:
            self._first_numbers[query] = [get_first_number(call[0]) for call in calls]
        return _filter_by_first_number(calls, self._first_numbers[query], first_argument)

    def _find_lossy_calls(self, query: _CallQuery) -> list[Call]:
        """Return the calls with a single blank cell or a possible boolean, both of which Calc passes as numbers."""
        if query not in self._lossy_calls:
            self._lossy_calls[query] = [
                call
                for call in self._find_calls(query)
                if any(
                    source.is_blank_cell or (self._has_booleans() and (source.is_dynamic or source.boolean_ranges))
                    for source in call
                    if isinstance(source, ArgumentSource)
                )
            ]
        return self._lossy_calls[query]

    def _find_calls(self, query: _CallQuery) -> list[Call]:
        if query not in self._calls:
            self._calls[query] = self._parse_calls(self._find_formulas(query.function), query)
        return self._calls[query]

    def _find_formulas(self, function: str) -> _SheetFormulas:
        """Return each sheet with its formulas that contain `function`."""
        if function not in self._formulas:
            self._formulas[function] = [(sheet, _search_formulas(sheet, function)) for sheet in self.document.Sheets]
        return self._formulas[function]

    def _select_formulas(self, function: str, is_bare: bool) -> _SheetFormulas:
        """Return the formulas that are a bare call of `function`, or if `is_bare` is false, its other formulas."""
        qualified_name = f"{self._service}.{function}"
        return [
            (sheet, {formula for formula in formulas if formula_text.is_bare_call(formula, qualified_name) == is_bare})
            for sheet, formulas in self._find_formulas(function)
        ]

    def _parse_calls(self, formulas_by_sheet: _SheetFormulas, query: _CallQuery) -> list[Call]:
        """Return each sheet's distinct calls. Equal argument texts on a sheet share one `ArgumentSource`."""
        qualified_name = f"{self._service}.{query.function}"
        calls = []
        for sheet, formulas in formulas_by_sheet:
            call_texts = {
                call for formula in formulas for call in _split_calls(formula, qualified_name, query.ignored_indexes)
            }
            argument_texts = {text for call in call_texts for text in call}
            sources = {text: self._resolve_source(sheet, text) for text in argument_texts}
            calls += [[sources[text] for text in call] for call in call_texts]
        return calls

    def _resolve_source(self, sheet: Any, text: str) -> ArgumentSource | str:
        """Return the range that the argument `text` references, or `text` if it is not a resolvable range."""
        # Text can have the syntax of an address and be invalid, and one such formula must not fail the others.
        with contextlib.suppress(UnoException):
            if address := formula_text.resolve_range(self.document, sheet, text):
                return ArgumentSource(self.document, address)
            if address := formula_text.find_dynamic_range_start(self.document, sheet, text):
                source = ArgumentSource(self.document, address, is_dynamic=True)
                first_entry = source.first_entries[0][0]
                # Only a constant in the first cell can confirm that the range starts there.
                if first_entry and not is_formula(first_entry):
                    return source
        return text


def _search_formulas(sheet: Any, function: str) -> set[str]:
    """Return the distinct formulas on `sheet` that contain `function`."""
    matches = sheet.queryContentCells(ranges.FORMULA_CELLS)
    # Calc's search is faster than reading every formula, but it skips filtered rows.
    if matches.Count and matches.queryVisibleCells().RangeAddressesAsString == matches.RangeAddressesAsString:
        search = matches.createSearchDescriptor()
        search.SearchString = function
        matches = matches.findAll(search) or ()
    return {text for cells in matches for row in cells.getFormulaArray() for text in row if function in text}


@lru_cache(maxsize=20_000)
def _split_calls(formula: str, function: str, ignored_indexes: tuple[int, ...]) -> list[tuple[str, ...]]:
    """Return the argument texts of each call of `function`, with "?" for a non-empty one at `ignored_indexes`."""
    return [
        tuple("?" if text and index in ignored_indexes else text for index, text in enumerate(call))
        for call in formula_text.iterate_calls(formula, function)
    ]


def _filter_by_first_number(calls: list[Call], first_numbers: list[float], first_argument: Any) -> list[Call]:
    """Return the `calls` whose first cell may equal that of `first_argument`.

    This prefilter saves each of a thousand table formulas from comparing a thousand calls in full.
    """
    if not isinstance(first_argument, Block) or not first_argument.columns[0]:
        return calls
    value = first_argument.columns[0][0]
    if isinstance(value, str):
        return calls
    tolerance = abs(value) * RELATIVE_TOLERANCE
    # The negated comparison keeps NaN, which represents anything but a numeric constant.
    return [call for call, number in zip(calls, first_numbers, strict=True) if not abs(number - value) > tolerance]


def _has_zero_or_one(arguments: list[Any]) -> bool:
    """Return whether a scalar is 1, or a range contains 0 or 1."""
    columns = (column for block in arguments if isinstance(block, Block) for column in block.columns)
    return any(argument == 1.0 for argument in arguments) or any(0.0 in column or 1.0 in column for column in columns)
