"""Group and cluster labels. 1001 and "1001" are one label, as are texts that differ only in case or spacing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np

from regxl.cells.area import Column
from regxl.cells.keys import Codes
from regxl.cells.timestamps import convert_to_utc, format_timestamp, get_key_numbers, get_utc_offsets
from regxl.cells.values import CellKind, ParsedColumn, format_cell
from regxl.core.bands import BLANK_LABEL
from regxl.core.cases import Floats, Indexes, Labels
from regxl.errors import ErrorValue

_INVALID_LABEL_KINDS = {str(error): CellKind.ERROR for error in ErrorValue} | {
    str(ErrorValue.NA): CellKind.MISSING,
    "": CellKind.BLANK,
}


def validate_labels(column: Column) -> ParsedColumn:
    """Return the CellKind of each cell of `column` as a label. The text "NA" is valid: it may mean North America."""
    if column.is_all_numeric:
        return ParsedColumn(column.numbers, None)
    texts = list(map(str.strip, map(str, column.non_numbers)))
    if column.codes is not None and _INVALID_LABEL_KINDS.keys().isdisjoint(texts) and column.codes.min(initial=0) >= 0:
        return ParsedColumn(column.numbers, None)
    # One more entry than there are codes, for the -1 of a number or a blank.
    kinds = np.array([_INVALID_LABEL_KINDS.get(text, 0) for text in texts] + [0], np.int8)
    codes = np.full(len(column), -1) if column.codes is None else column.codes
    cell_kinds = np.where(np.isnan(column.numbers) & (codes < 0), np.int8(CellKind.BLANK), kinds[codes])
    return ParsedColumn(column.numbers, cell_kinds if cell_kinds.any() else None)


def read_labels(column: Column) -> Labels:
    """Return the labels of `column`, in order of first appearance. Every cell must be a valid label."""
    column = column.verbatim
    if column.codes is None:
        labels = Codes.from_numbers(get_key_numbers(column)).renumber_by_appearance()
        return Labels(labels.codes, _get_number_labels(column, labels.first_rows))

    codes = column.codes.astype(np.intp)
    cells = list[str | float](_convert_to_texts(column.non_numbers))
    number_rows = np.flatnonzero(codes < 0)
    if len(number_rows):
        number_codes = Codes.from_numbers(get_key_numbers(column)[number_rows]).renumber_by_appearance()
        codes[number_rows] = number_codes.codes + len(cells)
        cells += _get_number_labels(column, number_rows[number_codes.first_rows])
    labels = Codes(codes, len(cells)).renumber_by_appearance()
    return _merge_equivalent_labels(labels.codes, list(map(cells.__getitem__, codes[labels.first_rows].tolist())))


def _get_number_labels(column: Column, rows: Indexes) -> list[str | float]:
    """Return the label names of the numbers in `rows`: ISO text for dates, and otherwise the numbers."""
    numbers = (column.numbers[rows] + 0.0).tolist()
    if not column.has_dates:
        return numbers
    names = list[str | float](map(column.format_date, numbers))
    # A local hour occurs twice when daylight saving time ends.
    return names if len(set(names)) == len(names) else [format_timestamp(column, row) for row in rows.tolist()]


def combine_labels(parts: Sequence[Labels]) -> Labels:
    """Return one label for each combination of `parts` that occurs, sorted by the codes of `parts`."""
    if len(parts) == 1:
        return parts[0]
    codes = parts[0].codes
    for part in parts[1:]:
        pairs = np.multiply(codes, len(part), dtype=np.int64) + part.codes
        _, first_rows, codes = np.unique(pairs, return_index=True, return_inverse=True)
    texts = [np.array(list(map(format_cell, part.names)), object)[part.codes[first_rows]] for part in parts]
    return Labels(codes, list(map(", ".join, zip(*texts, strict=True))))


def format_cell_label(column: Column, row: int) -> str:
    cell = column.verbatim.get_cell(row)
    return column.format_date(cell) if column.has_dates and isinstance(cell, float) else format_cell(cell)


def read_factor(column: Column) -> Labels | Floats:
    """Return `column` as numbers, with NaN for other cells, unless it holds dates or mostly text.

    Those are returned as labels, with BLANK_LABEL for every blank or error."""
    text_count = 0 if column.codes is None else np.count_nonzero(column.codes >= 0)
    if not column.has_dates and text_count <= np.count_nonzero(~np.isnan(column.numbers)):
        return column.numbers
    column = column.verbatim
    if (kinds := validate_labels(column).kinds) is not None:
        codes = np.where(kinds > 0, len(column.non_numbers), -1 if column.codes is None else column.codes)
        non_numbers = [*column.non_numbers, BLANK_LABEL]
        column = replace(
            column, codes=codes.astype(np.int32), non_numbers=non_numbers, read_verbatim=None, parsed_texts={}
        )
    return read_labels(column)


def _convert_to_texts(cells: Sequence[Any]) -> Sequence[str]:
    return cells if set(map(type, cells)) == {str} else list(map(format_cell, cells))


def _merge_equivalent_labels(codes: Indexes, cells: Sequence[str | float]) -> Labels:
    """Return labels in which `cells` that differ only in case, spacing, Unicode form or UTC offset share a code."""
    names = cells
    texts = _convert_to_texts(cells)
    # One scan of the joined text shows which steps can be skipped. For IDs, most can.
    joined = "\0".join(texts)
    if joined.split(maxsplit=1) != [joined]:
        texts = [" ".join(text.split()) for text in texts]
        names = [text if isinstance(cell, str) else cell for text, cell in zip(texts, cells, strict=True)]
    if not joined.isascii():
        texts = [normalize("NFKC", text) for text in texts]
    if len(get_utc_offsets(joined)) > 1:
        texts = list(map(convert_to_utc, texts))
    keys = list(map(str.casefold, texts))
    if len(set(keys)) == len(keys):
        return Labels(codes, names)
    codes_by_key: dict[str, int] = {}
    renumbered = np.array([codes_by_key.setdefault(key, len(codes_by_key)) for key in keys])
    return Labels(renumbered[codes], [names[index] for index in np.unique(renumbered, return_index=True)[1].tolist()])
