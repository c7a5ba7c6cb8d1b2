"""Detects duplicate keys, and conflicting values for one case. Neither is ever resolved by averaging."""

from collections.abc import Sequence

import numpy as np

from regxl.cells.area import Column
from regxl.cells.keys import Codes, encode_keys
from regxl.cells.row_set import RowSet
from regxl.cells.values import read_columns
from regxl.core.cases import Floats, Indexes

_SINGLE_PRECISION_TOLERANCE = 1e-6


def describe_repeated_key(rows: RowSet, codes: Codes, keys: Sequence[int], model_columns: Sequence[int] = ()) -> str:
    """Return a sentence that names the first two rows with the same code."""
    second_position = int(np.argmax(codes.first_rows[codes.codes] != np.arange(len(codes))))
    first_position = int(codes.first_rows[codes.codes[second_position]])
    column = [*keys, *model_columns, 0][0]
    model_clause = f" for {rows.format_key(model_columns, second_position)}" if model_columns else ""
    return (
        f"The key {rows.format_key(keys, second_position)} is repeated{model_clause}: "
        f"see {rows.get_address(column, first_position)} and {rows.get_address(column, second_position)}. "
        f"Repeats in all: {codes.duplicate_count:,}."
    )


def encode_values(column: Column, is_numeric: bool) -> Floats:
    """Return numbers that are equal where the cells are, with NaN for a missing value."""
    if is_numeric:
        return read_columns([column])[0][0].numbers
    codes = encode_keys(column).codes
    return np.where(codes > 0, codes, np.nan)


def find_conflicts(first: Floats, second: Floats, is_numeric: bool) -> Indexes:
    """Return the indexes at which `first` and `second` differ, ignoring NaN and single-precision rounding."""
    rows = np.flatnonzero(first != second)
    tolerance = _SINGLE_PRECISION_TOLERANCE * np.abs(first[rows]) if is_numeric else 0
    return rows[np.abs(first[rows] - second[rows]) > tolerance]
