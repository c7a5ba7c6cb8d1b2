"""Vectorized classification of cells by kind, which is the only input to table shape detection."""

import numpy as np
from numpy.typing import NDArray

from regxl.cells.area import Area, Column
from regxl.cells.number_text import NumberText, parse_cell_text
from regxl.cells.values import CellKind
from regxl.errors import ErrorValue

Kinds = NDArray[np.uint8]
"""Each cell's approximate `CellKind`: dates and errors are NUMBER, and punctuation alone (a dash) is MISSING."""

# Bit flags for the classes of bytes.
_DIGIT = 1
_LETTER = 2
_EXPONENT = 4
_PUNCTUATION = 8
_HASH = 16
_FIRST_LEAD_BYTE = 0xC2
_SAMPLE_SIZE = 200
_MAX_MISSING_LENGTH = len(" <NA> ")


def _classify_byte(byte: int) -> int:
    """Return the flag of a UTF-8 `byte`, or 0 for whitespace, a control character or a continuation byte."""
    character = chr(byte)
    if not character.isascii():
        if byte < _FIRST_LEAD_BYTE:
            return 0
        # C2 and E2 start the currency signs, dashes and special spaces; the other lead bytes start letters.
        return _PUNCTUATION if byte in (0xC2, 0xE2) else _LETTER
    if character.isdigit():
        return _DIGIT
    if character.isalpha():
        return _EXPONENT if character in "eE" else _LETTER
    if character <= " ":
        return 0
    return _HASH if character == "#" else _PUNCTUATION


_BYTE_FLAGS = bytes(map(_classify_byte, range(256)))


class _TextBuffer:
    """A column's distinct texts in one byte string, so that a million IDs are classified without a Python loop."""

    def __init__(self, non_numbers: list[str | bool | ErrorValue]) -> None:
        self.non_numbers = non_numbers
        try:
            joined_text = "\0".join(non_numbers)  # type: ignore[arg-type]
        except TypeError:
            joined_text = "\0".join(map(str, non_numbers))
        if joined_text.count("\0") >= len(non_numbers):
            joined_text = "\0".join(str(cell).replace("\0", " ") for cell in non_numbers)
        self.bytes = f"{joined_text}\0".lower().replace("\u00a0", " ").encode(errors="replace")
        self.ends = np.flatnonzero(np.frombuffer(self.bytes, np.uint8) == 0)

    def classify(self) -> Kinds:
        starts = np.concatenate([[0], self.ends[:-1] + 1])
        byte_flags = np.frombuffer(self.bytes.translate(_BYTE_FLAGS), np.uint8)
        flags, first_flags = np.bitwise_or.reduceat(byte_flags, starts), byte_flags[starts]
        kinds = np.where(flags == 0, CellKind.BLANK, CellKind.MISSING).astype(np.uint8)
        kinds[flags & _DIGIT > 0] = CellKind.NUMBER
        kinds[(flags & _LETTER > 0) | (first_flags == _EXPONENT)] = CellKind.TEXT
        is_short = (self.ends - starts <= _MAX_MISSING_LENGTH) & (flags & _DIGIT == 0)
        for index in np.flatnonzero(is_short | (first_flags == _HASH)).tolist():
            parsed_cell = parse_cell_text(str(self.non_numbers[index]))
            if not isinstance(parsed_cell, str):
                kinds[index] = CellKind.BLANK if parsed_cell is None else CellKind.NUMBER
        return kinds


def classify_cells(sheet: Area) -> Kinds:
    """Return the kind of each cell of `sheet`, indexed by column and then by row."""
    kinds = np.empty((len(sheet.columns), sheet.stored_height), np.uint8)
    for column, column_kinds in zip(sheet.columns, kinds, strict=True):
        np.multiply(np.isnan(column.numbers).view(np.uint8), CellKind.BLANK, out=column_kinds)
        if column.non_numbers and column.codes is not None:
            kinds_by_code = np.append(_TextBuffer(column.non_numbers).classify(), np.uint8(CellKind.BLANK))
            np.copyto(column_kinds, kinds_by_code.take(column.codes), where=column_kinds == CellKind.BLANK)
    return kinds


def estimate_numbers(column: Column, likely_decimal_mark: str = "") -> NDArray[np.float64]:
    """Return the numbers of `column`, parsing numeric text with the more likely decimal mark.

    The result is only for classifying the column, and must not be scored."""
    if column.codes is None:
        return column.numbers
    text_rows = np.flatnonzero(column.codes >= 0)
    if not len(text_rows):
        return column.numbers
    codes = column.codes[text_rows]
    # A sample of a column of IDs has few of its texts, and a column of dates has each many times.
    used_codes = np.unique(codes) if len(codes) < len(column.non_numbers) else np.flatnonzero(np.bincount(codes))
    parsed_texts = [parse_cell_text(str(column.non_numbers[code])) for code in used_codes.tolist()]
    decimal_marks = {parsed.implied_decimal_mark for parsed in parsed_texts if isinstance(parsed, NumberText)}
    decimal_mark = "," if "," in decimal_marks.union(column.decimal_marks, likely_decimal_mark) else "."
    values = [parsed.get_value(decimal_mark) if isinstance(parsed, NumberText) else None for parsed in parsed_texts]
    numbers = column.numbers.copy()
    numbers_by_code = np.empty(len(column.non_numbers))
    numbers_by_code[used_codes] = np.array(values, np.float64)
    numbers[text_rows] = numbers_by_code.take(codes)
    return numbers


def find_filled_lines(kinds: Kinds, axis: int) -> NDArray[np.bool_]:
    """Return for each row (`axis` 0) or column (`axis` 1) of the sheet whether any cell is filled."""
    return np.asarray((kinds != CellKind.BLANK).any(axis=axis))


def count_kind(kinds: Kinds, kind: int) -> NDArray[np.uint16]:
    """Return for each row how many of its cells are of `kind`."""
    counts = np.zeros(kinds.shape[1], np.uint16)
    for column in kinds:
        counts += (column == kind).view(np.uint8)
    return counts


def find_numeric_columns(kinds: Kinds, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Return a mask of the columns that hold mostly numbers in a sample of `rows`.

    The stride is odd, since rows may alternate between two kinds."""
    sample = kinds[:, rows[:: len(rows) // _SAMPLE_SIZE | 1]]
    return np.asarray((sample == CellKind.NUMBER).sum(axis=1) >= np.maximum((sample == CellKind.TEXT).sum(axis=1), 1))
