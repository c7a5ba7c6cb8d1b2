"""The message format between Calc and the worker: two lengths, JSON, then every range's numbers as raw doubles."""

from __future__ import annotations

import json
import struct
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

_HEADER = struct.Struct("<QQ")
_MAX_READ_BYTES = 1 << 24
_TRIM_STEPS = (4096, 64, 1)
"""How many blank rows are compared at once."""


@dataclass
class Block:
    """A rectangle of cells as Calc passes them: floats, text, and "" for a blank."""

    columns: list[list[Any]]
    """Without the blank rows at the bottom. May also hold booleans and {"error": "#N/A"}."""
    height: int
    width: int
    sheet: str = ""
    top: int = 0
    left: int = 0
    metadata: list[list[Any]] = field(default_factory=list)
    visible_runs: list[tuple[int, int]] | None = None
    """The (first, last) rows that are not hidden. Only menu commands set it."""

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[Any, ...]]) -> Block:
        """Return a block of `rows`, without storing the blank rows at the bottom."""
        width = len(rows[0])
        blank_row = ("",) * width
        stop = len(rows)
        for step in _TRIM_STEPS:
            while stop >= step and rows[stop - step : stop].count(blank_row) == step:
                stop -= step
        used_rows = rows[:stop]
        return cls([[row[index] for row in used_rows] for index in range(width)], len(rows), width)


def send_message(stream: IO[bytes], message: Any) -> None:
    """Write `message` to `stream`. It is any JSON value, in which a `Block` may also appear."""
    numbers = array("d")

    def encode_block(block: Block) -> dict[str, Any]:
        columns = []
        for cells in block.columns:
            non_numeric_rows = [row for row, cell in enumerate(cells) if type(cell) is not float]
            columns.append([len(numbers), non_numeric_rows, [cells[row] for row in non_numeric_rows]])
            if non_numeric_rows:
                cells = cells.copy()
                for row in non_numeric_rows:
                    cells[row] = 0.0
            numbers.fromlist(cells)
        stored_row_count = len(block.columns[0]) if block.columns else 0
        return {**vars(block), "columns": columns, "stored_row_count": stored_row_count}

    json_bytes = json.dumps(message, default=encode_block).encode()
    stream.write(_HEADER.pack(len(json_bytes), len(numbers) * numbers.itemsize) + json_bytes)
    stream.write(numbers)
    stream.flush()


def receive_message(stream: IO[bytes]) -> tuple[bytes, bytes]:
    """Return the next message's JSON and doubles. Raise EOFError if `stream` ends first."""
    json_length, numbers_length = _HEADER.unpack(_read_bytes(stream, _HEADER.size))
    return _read_bytes(stream, json_length), _read_bytes(stream, numbers_length)


def _read_bytes(stream: IO[bytes], length: int) -> bytes:
    # Read in chunks, so that a corrupt length cannot allocate more memory than the data needs.
    chunks = []
    while length:
        chunks.append(stream.read(min(length, _MAX_READ_BYTES)))
        if not chunks[-1]:
            raise EOFError(f"the stream closed with {length} bytes of a message unread")
        length -= len(chunks[-1])
    return b"".join(chunks)
