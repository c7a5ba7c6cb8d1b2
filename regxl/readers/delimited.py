"""The reader of delimited text files. Each row has the number that a spreadsheet would give it."""

import csv
import locale
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from regxl.cells.area import Area, Column
from regxl.errors import InputError
from regxl.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_TEXT_FILE_BYTES
from regxl.readers.arrow import build_text_column
from regxl.readers.dialect import SAMPLE_BYTES, Dialect, normalize_delimited_text
from regxl.readers.errors import SUPPORTED_FORMATS, ProgressCallback, check_size

_BLOCK_BYTES = 1 << 20


def _check_row_widths(
    columns: list[Column],
    widths: NDArray[np.int32],
    dialect: Dialect,
    header_row: int,
    rows: NDArray[np.intp],
    _used_columns: Sequence[int],
) -> None:
    """Raise InputError if the fields of one of `rows` may be shifted into the wrong columns.

    An unquoted separator in a value causes that, and so does an empty field between space separators."""
    width = widths[header_row - 1]
    separator = " " if dialect.is_spaced else dialect.separator
    if dialect.is_spaced:
        short_rows = rows[(widths[rows - 1] < width) & columns[0].take(rows - 1).is_filled]
        if len(short_rows):
            raise InputError(
                f"Row {short_rows[0]:,} has only {widths[short_rows[0] - 1]} of the {width} fields of row "
                f"{header_row:,}, and space separators do not show which is missing. Write NA for a missing value, "
                "and quote any text that contains a space."
            )
    long_rows = rows[widths[rows - 1] > width]
    for column in columns[width:]:
        shifted_rows = long_rows[column.take(long_rows - 1).is_filled]
        if len(shifted_rows):
            raise InputError(
                f"Row {shifted_rows[0]:,} has {widths[shifted_rows[0] - 1]} fields, "
                f"but row {header_row:,} has {width}. "
                f"Quote any value that contains {separator!r}, and give every column a header."
            )


def read_delimited_file(path: Path, progress: ProgressCallback) -> Area:
    """Return the cells of the text file `path`. Raise InputError if it is empty, malformed or too large."""
    size = path.stat().st_size
    if size > MAX_TEXT_FILE_BYTES:
        raise InputError(
            f"The file has {size:,} bytes, which is past the limit of {MAX_TEXT_FILE_BYTES:,} for text. "
            "Save it as Parquet, or score part of the data."
        )
    progress(f"Reading {path.name}")
    data = _convert_to_utf8(path.read_bytes())
    if not data or data.isspace():
        raise InputError("The file is empty: it has only blank lines. Choose a file with data.")
    try:
        data, dialect = normalize_delimited_text(data)
        _check_line_count(data, dialect.width)
        texts, widths = _split_columns(data, dialect.separator, dialect.width)
    except csv.Error, pa.ArrowInvalid:
        raise InputError(
            "A line is too long, or a quotation mark is never closed. Check the file's line breaks and quotation marks."
        ) from None
    has_quotes = b'"' in data
    del data
    progress(f"Reading the numbers in {len(widths):,} lines")
    mark = _get_format_decimal_mark(dialect.separator, len(texts))
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        columns = list(pool.map(lambda column: build_text_column(column, mark), texts))
    if has_quotes:
        _check_quotes(columns, dialect.separator, dialect.width)
    check_row_widths = partial(_check_row_widths, columns, widths, dialect)
    return Area(columns, len(widths), len(columns), 1, 1, check_used_cells=check_row_widths)


def _get_format_decimal_mark(separator: str, width: int) -> str:
    """Return the decimal mark that the format implies: a dot between comma separators, and otherwise ""."""
    return "." if separator == "," and width > 1 else ""


def _convert_to_utf8(data: bytes) -> bytes:
    """Return `data` re-encoded as UTF-8. Raise InputError if it is not text."""
    if not data.isascii():
        from bs4 import UnicodeDammit

        # Use this machine's code page, as Excel does. A file of numbers has too few letters to detect one from.
        text = UnicodeDammit(data, user_encodings=["utf-8", locale.getencoding(), "cp1252", "latin-1"]).unicode_markup
        data = (text or "").encode()
    if b"\0" in data[:SAMPLE_BYTES]:
        raise InputError(f"The file is not text, or is UTF-16 without a byte order mark. {SUPPORTED_FORMATS}")
    return data


def _check_line_count(data: bytes, width: int) -> None:
    """Raise InputError if `data`, with `width` fields in a line, has too many rows, columns or cells."""
    check_size(1, width)
    if len(data) > min(MAX_ROWS, MAX_CELLS // width):
        line_ending = ord("\n" if b"\n" in data[:SAMPLE_BYTES] else "\r")
        all_bytes = np.frombuffer(data, np.uint8)
        blocks = (all_bytes[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
        check_size(sum(int(np.count_nonzero(block == line_ending)) for block in blocks) - 1, width)


def _parse_csv(
    data: bytes, separator: str, width: int, ragged_rows: list[arrow_csv.InvalidRow] | None = None
) -> pa.Table:
    """Return the rows of `data` that have `width` fields, as text.

    Other rows are appended to `ragged_rows`, or raise ArrowInvalid if that is None. Collecting them takes a single
    thread, since Arrow numbers them only then."""

    def collect_ragged_row(row: arrow_csv.InvalidRow) -> str:
        assert ragged_rows is not None
        ragged_rows.append(row)
        return "skip"

    names = list(map(str, range(width)))
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            column_names=names, use_threads=ragged_rows is None, block_size=_BLOCK_BYTES * (1 + width // 32)
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=None if ragged_rows is None else collect_ragged_row,
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )


def _split_columns(data: bytes, separator: str, width: int) -> tuple[list[pa.ChunkedArray], NDArray[np.int32]]:
    """Return the text of each column, and the field count of each row. `width` is the usual count."""
    try:
        table = _parse_csv(data, separator, width)
        return table.columns, np.broadcast_to(np.int32(width), len(table))
    except pa.ArrowInvalid:
        ragged_rows: list[arrow_csv.InvalidRow] = []
        table = _parse_csv(data, separator, width, ragged_rows)
    height = len(table) + len(ragged_rows)
    max_width = max([width, *(row.actual_columns for row in ragged_rows)])
    check_size(height, min(max_width, MAX_COLUMNS + 1))
    for row in ragged_rows:
        if row.text.count('"') % 2 and re.search(r"[\r\n]", row.text):
            raise _build_unclosed_quote_error(row.number)
    padded = "".join(f"{row.text}{separator * (max_width - row.actual_columns)}\n" for row in ragged_rows)
    ragged_table = _parse_csv(padded.encode(), separator, max_width)
    ragged_indexes = np.array([row.number - 1 for row in ragged_rows])
    widths = np.full(height, width, np.int32)
    widths[ragged_indexes] = [row.actual_columns for row in ragged_rows]
    is_ragged = widths != width
    order = np.where(is_ragged, len(table) + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
    indexes = pa.Array.from_buffers(pa.int64(), height, [None, pa.py_buffer(order.astype(np.int64))])
    regular_chunks = [column.chunks for column in table.columns] + [[pa.nulls(len(table), pa.string())]] * (
        max_width - width
    )
    merged = (
        pa.chunked_array(chunks + ragged_column.chunks).take(indexes)
        for chunks, ragged_column in zip(regular_chunks, ragged_table.columns, strict=True)
    )
    return list(merged), widths


def _check_quotes(columns: list[Column], separator: str, width: int) -> None:
    """Raise InputError if a cell contains whole rows, which an unmatched quotation mark causes."""
    embedded_row = re.compile(rf"[\r\n](?:[^\r\n{separator}]*[{separator}]){{{max(width - 1, 1)}}}")
    for column in columns:
        for code, text in enumerate(map(str, column.non_numbers)):
            if (
                ("\n" in text or "\r" in text)
                and re.search(rf"\d[{separator}]|[{separator}]\d", text)
                and embedded_row.search(text)
            ):
                raise _build_unclosed_quote_error(int(np.argmax(column.codes == code)) + 1)


def _build_unclosed_quote_error(row: int) -> InputError:
    return InputError(
        f"A quotation mark in row {row:,} is never closed, so the rows below are read as one cell. Remove it."
    )
