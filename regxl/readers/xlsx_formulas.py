"""A sample of the formulas in a worksheet's XML. Part 1 of ECMA-376, section 18.3.1.40."""

import html
import re
from collections import Counter
from itertools import product

from regxl.cells.addresses import Reference, parse_column_letters
from regxl.cells.formula_parser import MAX_FORMULA_LENGTH
from regxl.cells.formula_text import AGGREGATE_FUNCTIONS, shift_formula
from regxl.readers.formula_sampling import (
    MAX_EXPANDED_COLUMNS,
    MAX_FORMULA_COUNT,
    EdgeBuffer,
    Formulas,
    add_array_formula,
    sample_rows,
)

_EDGE_BLOCK_COUNT = 2
"""Blocks with formulas that are sampled at each end of a sheet. The last block alone may hold a single row."""
_EXPANDED_ROW_COUNT = 3
"""Enough rows of a shared formula to tell a moving average from a total."""

_CELL = rb' r="([A-Z]{1,3})(\d{1,7})"[^<>]*>\s*<(?:\w+:)?f\b([^<>]*)>'
_FORMULA = re.compile(_CELL + rb"([^<]*)<")
_OWN_COLUMN_FORMULA = re.compile(_CELL + rb"((?=[^<]*\b\1\$?\d+[:,+]\$?\1\$?\d)[^<]*)<")
_RANGE = re.compile(rb'\bref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_SHARED_INDEX = re.compile(rb'\bsi="(\d+)"')
_AGGREGATE_NAMES = AGGREGATE_FUNCTIONS.encode().split(b"|")


class XlsxFormulaReader:
    """Collects formulas from one worksheet, which is passed to `add_block` in order."""

    def __init__(self) -> None:
        self._formulas: Formulas = {}
        self._edge_blocks = EdgeBuffer[bytes](_EDGE_BLOCK_COUNT)

    def add_block(self, block: bytes) -> None:
        """Scan `block`, which holds the next whole rows of the XML."""
        # A single-byte search is the fastest, and rows of numbers contain no "f".
        if b"f" not in block or (b"<f" not in block and b":f>" not in block):
            return
        self._edge_blocks.append(block)
        if len(self._formulas) < MAX_FORMULA_COUNT and any(name in block for name in (b"+", *_AGGREGATE_NAMES)):
            for letters, digits, attributes, text in _OWN_COLUMN_FORMULA.findall(block):
                self._add_possible_total(
                    int(digits), parse_column_letters(letters.decode()), attributes, _decode_formula(text)
                )

    def get_formulas(self) -> Formulas:
        """Return the possible totals, and a sample of the other formulas, by row and column."""
        cells = [cell for block in self._edge_blocks for cell in _FORMULA.findall(block)]
        sampled_rows = set(sample_rows(Counter(int(cell[1]) for cell in cells)))
        shared_formulas: dict[bytes, tuple[int, int, str]] = {}
        for letters, digits, attributes, text in cells:
            row = int(digits)
            if row not in sampled_rows and b"ref=" not in attributes:
                continue
            column, shared_index = parse_column_letters(letters.decode()), _SHARED_INDEX.search(attributes)
            if text.strip():
                self._add_formula(row, column, attributes, _decode_formula(text), row in sampled_rows)
                if shared_index and len(text) <= MAX_FORMULA_LENGTH:
                    shared_formulas[shared_index[1]] = row, column, _decode_formula(text)
            elif shared_index and shared_index[1] in shared_formulas:
                # Only the first cell of a shared formula holds its text.
                first_row, first_column, formula = shared_formulas[shared_index[1]]
                self._formulas[row, column] = shift_formula(formula, row - first_row, column - first_column)
        return self._formulas

    def _add_formula(self, row: int, column: int, attributes: bytes, formula: str, is_sampled: bool) -> None:
        range_match = _RANGE.search(attributes)
        if range_match and b'"array"' in attributes:
            add_array_formula(self._formulas, formula, Reference.parse(range_match[1].decode()))
        elif is_sampled:
            self._formulas[row, column] = formula

    def _add_possible_total(self, row: int, column: int, attributes: bytes, formula: str) -> None:
        """Store `formula`, and its first few copies if it is a shared formula."""
        self._formulas[row, column] = formula
        if b"shared" in attributes and (range_match := _RANGE.search(attributes)):
            bounds = Reference.parse(range_match[1].decode())
            row_offsets = range(min(bounds.bottom - row + 1, _EXPANDED_ROW_COUNT))
            column_offsets = range(min(bounds.right - column + 1, MAX_EXPANDED_COLUMNS))
            for row_offset, column_offset in product(row_offsets, column_offsets):
                self._formulas.setdefault(
                    (row + row_offset, column + column_offset), shift_formula(formula, row_offset, column_offset)
                )


def _decode_formula(text: bytes) -> str:
    return "=" + html.unescape(text.decode(errors="replace"))
