"""Compares the ranges that a formula references with the argument values that Calc passed.

Only constants are compared, because reading a formula's result during a calculation could start another calculation
that depends on the caller, which Calc would report as a circular reference.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from . import metadata, ranges
from .connection import WorkerError
from .ranges import RangeAddress
from .wire import Block

RELATIVE_TOLERANCE = 1e-13
"""`getFormulaArray` formats a numeric constant with 15 digits."""
_MAX_COMPARED_ROWS = 200
_MAX_COMPARED_COLUMNS = 20


@dataclass
class ArgumentSource:
    """A range that a formula passes as an argument."""

    document: Any
    address: RangeAddress
    is_dynamic: bool = False
    """Whether `address` is only the start of a range whose size is computed."""

    def resize_to_argument(self, argument: Any) -> ArgumentSource:
        """Return a source with the size of `argument` if this one is dynamic, and otherwise this one."""
        if not self.is_dynamic or not isinstance(argument, Block):
            return self
        whole_sheet = RangeAddress.from_cells(self.document.Sheets.getByName(self.address.sheet))
        bottom = min(self.address.top + argument.height - 1, whole_sheet.bottom)
        right = min(self.address.left + argument.width - 1, whole_sheet.right)
        return ArgumentSource(self.document, self.address._replace(bottom=bottom, right=right))

    @cached_property
    def first_entries(self) -> list[tuple[str, ...]]:
        """The constants and formulas of the compared cells, as text, by column."""
        bottom = min(self.address.bottom, self.address.top + _MAX_COMPARED_ROWS - 1)
        right = min(self.address.right, self.address.left + _MAX_COMPARED_COLUMNS - 1)
        rows = self.address._replace(bottom=bottom, right=right).get_cells(self.document).getFormulaArray()
        return list(zip(*rows, strict=True))

    @cached_property
    def boolean_ranges(self) -> list[RangeAddress]:
        return ranges.find_formatted_ranges(self.document, self.address, ranges.BOOLEAN_FORMATS)

    @cached_property
    def metadata_records(self) -> list[list[Any]]:
        return metadata.read_records(self.document, self.address)

    @cached_property
    def summaries(self) -> set[tuple[Any, ...]]:
        return metadata.describe_summaries(self.document, self.address, self.metadata_records)

    @property
    def is_blank_cell(self) -> bool:
        return self.address.height == self.address.width == 1 and self.first_entries == [("",)]

    def matches_argument(self, argument: Any) -> bool:
        """Return whether Calc could have passed this range as `argument`: a `Block`, a scalar or None."""
        if not isinstance(argument, Block):
            if argument is None or self.address.height * self.address.width > 1:
                return False
            return argument == 0.0 if self.is_blank_cell else _can_evaluate_to(self.first_entries[0][0], argument)
        if (argument.height, argument.width) != (self.address.height, self.address.width):
            return False
        return all(
            _can_evaluate_to(entry, column[row_index] if row_index < len(column) else "")
            for entries, column in zip(self.first_entries, argument.columns, strict=False)
            for row_index, entry in enumerate(entries)
        )


Call = list["ArgumentSource | str"]
"""The arguments of one call: each is a range, or the text of any other expression."""


def is_formula(entry: str) -> bool:
    return entry.startswith(("=", "{="))


def _can_evaluate_to(entry: str, value: float | str) -> bool:
    """Return whether a cell whose content is `entry` can have `value`. A formula can have any value."""
    if is_formula(entry):
        return True
    if isinstance(value, str):
        return entry in (value, f"'{value}")
    return math.isclose(_parse_number(entry), value, rel_tol=RELATIVE_TOLERANCE)


def get_first_number(source: ArgumentSource | str) -> float:
    """Return the numeric constant in the first cell of `source`, or NaN if there is none."""
    return _parse_number(source.first_entries[0][0]) if isinstance(source, ArgumentSource) else math.nan


def _parse_number(entry: str) -> float:
    """Return `entry` as a float, or NaN if it is not a number."""
    try:
        return float(entry)
    except ValueError:
        return math.nan


def find_matching_calls(calls: list[Call], arguments: list[Any]) -> list[Call]:
    """Return the `calls` that could have passed `arguments`, with their dynamic ranges resized."""
    argument_count = max((index + 1 for index, argument in enumerate(arguments) if argument is not None), default=0)
    calls = [call for call in calls if len(call) >= argument_count]
    for index, argument in enumerate(arguments):
        matches = _match_sources([call[index] for call in calls if index < len(call)], argument)
        calls = [
            [*call[:index], matches[id(call[index])], *call[index + 1 :]] if index < len(call) else call
            for call in calls
            if index >= len(call) or id(call[index]) in matches
        ]
    return calls


def _match_sources(sources: list[ArgumentSource | str], argument: Any) -> dict[int, ArgumentSource | str]:
    """Return the `sources` that match `argument`, resized to it, by their original `id`. Each is compared once."""
    matches: dict[int, ArgumentSource | str] = {}
    for source_id, source in {id(source): source for source in sources}.items():
        if isinstance(source, ArgumentSource):
            resized_source = source.resize_to_argument(argument)
            if resized_source.matches_argument(argument):
                matches[source_id] = resized_source
        # An omitted argument has empty text and is passed as None. Any other expression can have any value.
        elif (source == "") == (argument is None):
            matches[source_id] = source
    return matches


def restore_argument(argument: Any, candidates: list[ArgumentSource | str], needs_address: bool) -> Any:
    """Return `argument` with the blanks, booleans, metadata and address that its `candidates` imply.

    Where the candidates differ, a blank or a boolean takes precedence: that gives an error, never a wrong number.
    Raise WorkerError if they are columns with different summary rows.
    """
    sources = [source for source in candidates if isinstance(source, ArgumentSource)]
    if not sources:
        return argument
    block = argument if isinstance(argument, Block) else Block([[argument]], 1, 1)
    sources_by_address = {source.address: source for source in sources}
    if any(source.is_blank_cell for source in sources_by_address.values()):
        block.columns = [[""]]
    for source in sources_by_address.values():
        block.sheet, block.top, block.left = source.address[:3]
        ranges.mark_booleans(block, source.boolean_ranges)
    are_all_ranges = len(sources) == len(candidates)
    is_identified = are_all_ranges and len(sources_by_address) == 1
    if not needs_address and len(sources_by_address) > 1 and all(address.width == 1 for address in sources_by_address):
        _require_equal_summaries(sources)
        is_identified = are_all_ranges
    if is_identified and block is argument:
        block.sheet, block.top, block.left = sources[0].address[:3]
        block.metadata = sources[0].metadata_records
    if not (is_identified and (needs_address or block.metadata)):
        block.sheet, block.top, block.left = "", 0, 0
    return block


def _require_equal_summaries(sources: list[ArgumentSource]) -> None:
    """Raise WorkerError unless the columns `sources` have the same summary rows, which makes them interchangeable."""
    if any(source.summaries != sources[0].summaries for source in sources):
        raise WorkerError("Two calls have similar ranges with different summary rows. Wrap each range in REG_CELLS.")
