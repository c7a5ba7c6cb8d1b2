"""Conversion of Arrow arrays to columns of cells.

Arrow's own conversions to numpy and from Python objects import pandas, which takes longer than reading most files."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from regxl.cells.area import Column
from regxl.cells.number_text import NumberText, parse_cell_text

_INTEGER_PATTERN = r"^[-+]?[0-9]{1,300}$"
_NUMBER_PATTERNS = {"": _INTEGER_PATTERN} | {
    mark: rf"^[-+]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$" for mark in ".,"
}
"""By decimal mark. Without one, only integers are converted."""
_LABEL_NUMBER_PATTERN = r"^(0|-?[1-9][0-9]{0,14})$"
"""The numbers with exactly one spelling. 007, 1.10 and a 17-digit ID stay text, so that they remain distinct labels."""
_MARK_SWAP_TABLE = bytes.maketrans(b",.", b".,")
_EDGE_ROW_COUNT = 64
"""Titles, headers and notes lie within this many rows of an end. Separate chunks for them keep the rest fast."""
_SAMPLE_SIZE = 100


def convert_to_numpy(array: pa.Array) -> NDArray[Any]:
    """Return a numpy view of `array`, which must hold numbers or booleans without nulls."""
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def convert_to_floats(array: pa.Array) -> NDArray[np.float64]:
    """Return `array` as floats, with NaN for a null."""
    array = array.cast(pa.float64(), safe=False)
    if not array.null_count:
        return convert_to_numpy(array)
    numbers = np.full(len(array), np.nan)
    if array.null_count < len(array):
        numbers[convert_to_numpy(array.is_valid())] = convert_to_numpy(array.drop_null())
    return numbers


def build_text_column(texts: pa.ChunkedArray, decimal_mark: str = "") -> Column:
    """Return `texts` with unambiguous numbers converted. `decimal_mark` is the mark of the file's format, if any."""
    mark = decimal_mark or _detect_decimal_mark(texts)
    column = _build_column(_split_chunks(texts), _NUMBER_PATTERNS[mark], mark)
    fractions = (text for text in map(str, column.non_numbers) if re.search(r"\d[.,]\d", text))
    if mark != decimal_mark and _find_implied_marks(fractions) - {mark}:
        # The marks conflict, so every fraction stays text for `read_columns` to resolve.
        column = _build_column(_split_chunks(texts), _INTEGER_PATTERN, "")
    if not np.isnan(column.numbers).all():
        column.read_verbatim = cache(lambda: build_label_column(texts))
        column.top_texts = texts[:_EDGE_ROW_COUNT].to_pylist()
    return column


def build_label_column(texts: pa.ChunkedArray) -> Column:
    """Return `texts` as labels: only integers with a single spelling are converted to numbers."""
    return _build_column(_split_chunks(texts), _LABEL_NUMBER_PATTERN, "")


def _split_chunks(texts: pa.ChunkedArray) -> list[pa.Array]:
    """Return the non-empty chunks of `texts`, with its first and last _EDGE_ROW_COUNT rows in separate chunks."""
    end = max(len(texts) - _EDGE_ROW_COUNT, _EDGE_ROW_COUNT)
    parts = (
        (texts,)
        if len(texts) <= 2 * _EDGE_ROW_COUNT
        else (texts[:_EDGE_ROW_COUNT], texts[_EDGE_ROW_COUNT:end], texts[end:])
    )
    return [chunk for part in parts for chunk in part.chunks if len(chunk)]


def _find_implied_marks(texts: Iterable[str]) -> set[str]:
    cells = map(parse_cell_text, texts)
    return {cell.implied_decimal_mark for cell in cells if isinstance(cell, NumberText)} - {""}


def _detect_decimal_mark(texts: pa.ChunkedArray) -> str:
    """Return the decimal mark that the first fractions in `texts` imply, or "" if they conflict or imply none.

    In a long column one fraction is not enough, since it may be part of a title."""
    for chunk in _split_chunks(texts):
        fractions = chunk.filter(pc.match_substring_regex(chunk, r"^[^a-zA-Z]*[.,][^a-df-zA-DF-Z]*$"))
        marks = [mark for text in fractions[:_SAMPLE_SIZE].to_pylist() for mark in _find_implied_marks([text])]
        if len(marks) > 1 or len(marks) == len(fractions) == 1 < len(texts) == len(chunk):
            return marks[0] if len(set(marks)) == 1 else ""
        if len(fractions) > _SAMPLE_SIZE or (
            len(chunk) > _EDGE_ROW_COUNT and not pc.any(pc.utf8_is_digit(chunk)).as_py()
        ):
            break
    return ""


class _ChunkTexts(NamedTuple):
    """The cells of a dictionary-encoded chunk that are not numbers."""

    first_row: int
    entry_indexes: NDArray[np.int32]
    """The dictionary entry of each row."""
    entry_count: int
    text_entries: NDArray[np.intp]
    """The entries that hold text."""
    texts: pa.Array


def _build_column(chunks: list[pa.Array], pattern: str, mark: str) -> Column:
    """Return the cells of `chunks`. Text that matches `pattern` is converted with the decimal `mark`."""
    numbers = np.empty(sum(map(len, chunks)))
    chunk_texts = []
    first_row = 0
    should_try_cast = bool(mark)
    for chunk in chunks:
        output = numbers[first_row : first_row + len(chunk)]
        if not (should_try_cast and _try_cast_chunk(chunk, mark, output)):
            # Labels repeat, so each distinct text is parsed once.
            encoded = chunk.dictionary_encode(null_encoding="encode")
            entry_indexes = convert_to_numpy(encoded.indices)
            entry_numbers = np.empty(len(encoded.dictionary))
            text_entries, texts = _parse_matching_texts(encoded.dictionary, pattern, mark, entry_numbers)
            output[:] = entry_numbers.take(entry_indexes)
            chunk_texts.append(_ChunkTexts(first_row, entry_indexes, len(entry_numbers), text_entries, texts))
            # A failed cast costs more than the pattern, so it is tried only after a header or a chunk without text.
            is_header = len(chunk) <= _EDGE_ROW_COUNT and 2 * np.count_nonzero(
                np.isin(entry_indexes, text_entries)
            ) < len(chunk)
            should_try_cast = bool(mark and (not len(text_entries) or is_header))
        first_row += len(chunk)
    column = Column(numbers, decimal_marks=mark)
    if any(len(part.texts) for part in chunk_texts):
        _encode_texts(column, chunk_texts)
    return column


def _encode_texts(column: Column, parts: list[_ChunkTexts]) -> None:
    """Set `column.non_numbers` and `column.codes` from the texts of all `parts`."""
    texts = pa.chunked_array([part.texts for part in parts]).cast(pa.large_string())
    encoded = texts.combine_chunks().dictionary_encode()
    column.non_numbers = encoded.dictionary.to_pylist()
    column.codes = np.full(len(column), -1, np.int32)
    remaining_codes = convert_to_numpy(encoded.indices)
    for part in parts:
        entry_codes = np.full(part.entry_count, -1, np.int32)
        entry_codes[part.text_entries] = remaining_codes[: len(part.text_entries)]
        remaining_codes = remaining_codes[len(part.text_entries) :]
        column.codes[part.first_row : part.first_row + len(part.entry_indexes)] = entry_codes.take(part.entry_indexes)


def _parse_floats(texts: pa.Array, mark: str) -> NDArray[np.float64]:
    """Return `texts` as floats. Raise ArrowInvalid unless all are numbers with the decimal `mark`."""
    if mark == ",":
        # Swapping the marks in the raw bytes is ten times faster than Arrow's replace, and makes a dot fail.
        validity, offsets, characters = texts.buffers()
        swapped = pa.py_buffer(characters.to_pybytes().translate(_MARK_SWAP_TABLE))
        texts = pa.Array.from_buffers(texts.type, len(texts), [validity, offsets, swapped], offset=texts.offset)
    return convert_to_floats(texts)


def _try_cast_chunk(chunk: pa.Array, mark: str, output: NDArray[np.float64]) -> bool:
    """Cast `chunk` into `output`, and return whether every cell that is not null is a finite number."""
    if chunk.null_count == len(chunk):
        return False
    try:
        output[:] = _parse_floats(chunk, mark)
    except pa.ArrowInvalid:
        return False
    return np.count_nonzero(np.isfinite(output)) == len(chunk) - chunk.null_count


def _parse_matching_texts(
    chunk: pa.Array, pattern: str, mark: str, output: NDArray[np.float64]
) -> tuple[NDArray[np.intp], pa.Array]:
    """Write the numbers that match `pattern` to `output`. Return the rows that hold other text, and that text."""
    rows = np.flatnonzero(convert_to_numpy(chunk.is_valid()))
    texts = pc.utf8_trim(chunk.drop_null(), " \t\r\n\0\u00a0")
    output[:] = np.nan
    if not len(rows):
        return rows, texts
    is_number = pc.match_substring_regex(texts, pattern)
    if pc.any(is_number).as_py():
        output[rows[convert_to_numpy(is_number)]] = _parse_floats(texts.filter(is_number), mark)
        output[np.isinf(output)] = np.nan
    is_text = np.isnan(output[rows]) & (convert_to_numpy(pc.binary_length(texts)) > 0)
    mask = pa.Array.from_buffers(pa.bool_(), len(rows), [None, pa.py_buffer(np.packbits(is_text, bitorder="little"))])
    return rows[is_text], texts.filter(mask)
