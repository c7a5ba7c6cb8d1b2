"""Classification of cells as numbers, missing values or invalid input, and the choice of a decimal mark."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from regxl.cells.area import Column
from regxl.cells.decimal_marks import count_magnitude_outliers, has_decimal_fraction, may_hold_thousands
from regxl.cells.number_text import NumberText, parse_cell_text
from regxl.cells.python_values import Cell, convert_to_cell
from regxl.core.cases import Floats
from regxl.core.sums import are_all_finite
from regxl.errors import ErrorValue, InputError

ParsedCell = NumberText | ErrorValue | str | bool | None
type _CellsByCode = dict[int, ParsedCell]

_SAMPLE_SIZE = 4_000
_SAMPLE_STRIDE = 15_485_863
"""A large prime, since a short stride could coincide with a period in the data."""


class CellKind:
    """Cell classes, ordered so that those above CONVERTED have no number, and those above MISSING are input errors.

    They are ints because numpy compares an array with an enum member several times slower."""

    NUMBER = 0
    CONVERTED = 1
    BLANK = 2
    MISSING = 3
    ERROR = 4
    TEXT = 5
    AMBIGUOUS = 6
    NEGATIVE_WEIGHT = 7


@dataclass(slots=True)
class ParsedColumn:
    """The numbers of a column after its text has been parsed, and the CellKind of each cell."""

    numbers: Floats
    """NaN wherever the kind is above CONVERTED."""
    kinds: NDArray[np.int8] | None
    """None when every cell is a NUMBER."""
    has_converted: bool = False

    @property
    def all_kinds(self) -> NDArray[np.int8]:
        return np.zeros(len(self.numbers), np.int8) if self.kinds is None else self.kinds

    def get_kind(self, row: int) -> int:
        return CellKind.NUMBER if self.kinds is None else int(self.kinds[row])


def parse_cell(cell: str | bool | ErrorValue) -> ParsedCell:
    return parse_cell_text(cell) if isinstance(cell, str) else cell


def read_columns(columns: Iterable[Column], comparable_count: int = 0) -> tuple[list[ParsedColumn], str]:
    """Return the parsed `columns`, and the decimal mark that their text implies ("" if it implies none or both).

    The first `comparable_count` columns measure one quantity. Where their magnitudes contradict the mark, text that
    depends on it is AMBIGUOUS."""
    columns = list(columns)
    file_marks = {column.decimal_marks for column in columns} - {""}
    parsed_cells = list(map(_parse_non_numbers, columns))
    marks = _find_implied_marks(parsed_cells) | file_marks
    is_overruled = len(file_marks) == 1 < len(marks) and any(
        map(_has_frequent_mark, columns, parsed_cells, repeat(marks - file_marks))
    )
    if file_marks and (len(file_marks) > 1 or _may_be_misparsed(columns, comparable_count, is_overruled)):
        columns = [column.verbatim for column in columns]
        parsed_cells = list(map(_parse_non_numbers, columns))
        marks = _find_implied_marks(parsed_cells) | (set() if is_overruled else file_marks)
    mark = marks.pop() if len(marks) == 1 else ""
    results = [_build_parsed_column(column, cells, mark) for column, cells in zip(columns, parsed_cells, strict=True)]
    comparable = slice(comparable_count)
    if mark and _has_ambiguous_text(parsed_cells[comparable]):
        _flag_magnitude_conflicts(columns[comparable], parsed_cells[comparable], results[comparable], mark)
    return results, mark


def _find_implied_marks(parsed_cells: Iterable[_CellsByCode]) -> set[str]:
    numbers = (cell for cells in parsed_cells for cell in cells.values() if isinstance(cell, NumberText))
    return {number.implied_decimal_mark for number in numbers} - {""}


def _has_frequent_mark(column: Column, cells: _CellsByCode, marks: set[str]) -> bool:
    """Return whether over 10% of the filled cells imply one of `marks`. Fewer do not overrule the file's format."""
    codes = [
        code for code, cell in cells.items() if isinstance(cell, NumberText) and cell.implied_decimal_mark in marks
    ]
    return column.codes is not None and bool(10 * np.isin(column.codes, codes).sum() > column.is_filled.sum())


def _is_ambiguous(cell: ParsedCell) -> bool:
    return isinstance(cell, NumberText) and cell.get_value("") is None


def _has_ambiguous_text(parsed_cells: Iterable[_CellsByCode]) -> bool:
    return any(_is_ambiguous(cell) for cells in parsed_cells for cell in cells.values())


def _may_be_misparsed(columns: Sequence[Column], comparable_count: int, is_overruled: bool) -> bool:
    """Return whether the file's reader may have converted text such as 1.200 with the wrong decimal mark."""
    length = len(columns[0])
    rows = (np.arange(min(length, _SAMPLE_SIZE), dtype=np.int64) * _SAMPLE_STRIDE % max(length, 1)).astype(np.intp)
    samples = [column.numbers[rows] for column in columns]
    if is_overruled and not any(map(has_decimal_fraction, samples)):
        return True
    if not (comparable_count and may_hold_thousands(np.array(samples[:comparable_count]))):
        return False
    # The number 1.25 may have been written 1.250. The sample's text shows that at far less cost than all the text.
    return _has_ambiguous_text(_parse_non_numbers(column.verbatim.take(rows)) for column in columns[:comparable_count])


def _flag_magnitude_conflicts(
    columns: Sequence[Column], parsed_cells: Sequence[_CellsByCode], results: Sequence[ParsedColumn], mark: str
) -> None:
    """Set a column's ambiguous text to AMBIGUOUS in `results` if most of it fits the mark other than `mark`."""
    alternatives = np.full((len(columns), len(columns[0])), np.nan)
    for index, (column, cells) in enumerate(zip(columns, parsed_cells, strict=True)):
        alternatives_by_code = np.full(len(column.non_numbers) + 1, np.nan)
        for code, cell in cells.items():
            if isinstance(cell, NumberText) and _is_ambiguous(cell):
                alternatives_by_code[code] = cell.get_value("," if mark == "." else ".")
        alternatives[index] = alternatives_by_code[-1 if column.codes is None else column.codes]
    numbers = np.array([result.numbers for result in results])
    outlier_counts, compared_counts = count_magnitude_outliers(numbers, alternatives)
    for index, result in enumerate(results):
        if 2 * outlier_counts[index] > compared_counts[index]:
            is_ambiguous = ~np.isnan(alternatives[index])
            result.numbers[is_ambiguous] = np.nan
            result.all_kinds[is_ambiguous] = CellKind.AMBIGUOUS


def read_number(cell: Cell, subject: str) -> float:
    """Return `cell` as a number. Raise InputError, naming `subject`, if it is not one."""
    if isinstance(cell, float):
        return cell
    number, kind = _classify_cell(None if cell is None else parse_cell(cell), "")
    if kind > CellKind.CONVERTED:
        raise build_cell_error(subject, kind, cell)
    return number


def read_positive_integer(value: object, name: str, default: int, maximum: int = 1_000_000) -> int:
    """Return `value`, or `default` for None. Raise InputError, naming `name`, unless it is from 1 to `maximum`."""
    number = default if value is None else read_number(convert_to_cell(value), name)
    if not (1 <= number <= maximum and number == int(number)):
        raise InputError(f"{name} must be a whole number from 1 to {maximum:,}, not {number:g}.", ErrorValue.NUM)
    return int(number)


def build_cell_error(subject: str, kind: int, cell: Cell) -> InputError:
    return InputError(f"{subject} {describe_cell_kind(kind, cell)}.", get_error_value(kind, cell))


def get_error_value(kind: int, cell: Cell) -> ErrorValue:
    """Return the error that a formula shows for an invalid `cell` of `kind`: the cell's own, if it holds one."""
    parsed_cell = parse_cell(cell) if isinstance(cell, str | ErrorValue) else None
    if isinstance(parsed_cell, ErrorValue):
        return parsed_cell
    return ErrorValue.NUM if kind == CellKind.NEGATIVE_WEIGHT else ErrorValue.VALUE


def describe_cell_kind(kind: int, cell: Cell) -> str:
    """Return the problem with `cell`, such as `is blank`, to follow its address in a message."""
    text = format_cell(cell)
    text = text if len(text) <= 40 else text[:39] + "…"
    match kind:
        case CellKind.BLANK:
            return "is blank"
        case CellKind.MISSING:
            return f"is missing ({text})"
        case CellKind.ERROR:
            return f"holds the error {text}"
        case CellKind.AMBIGUOUS:
            return f'holds "{text}", and it is not clear whether that mark is a decimal or a thousands separator'
        case CellKind.NEGATIVE_WEIGHT:
            return f"is a negative weight ({text})"
        case CellKind.CONVERTED:
            return f'holds the text "{text}"'
    text = text if isinstance(cell, bool) else f'"{text}"'
    return f"holds {text}, which is not a number"


def format_cell(cell: Cell) -> str:
    """Return `cell` as one line of text, for a name or a label."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell + 0.0:.0f}" if cell.is_integer() and abs(cell) < 1e17 else repr(cell)
    return " ".join(str(cell).split()) if cell is not None else ""


def _list_used_codes(column: Column) -> list[int]:
    """Return the codes that occur in `column`. A slice keeps all the `non_numbers` of its source."""
    if column.codes is None:
        return []
    return np.flatnonzero(np.bincount(column.codes[column.codes >= 0], minlength=1)).tolist()


def _parse_non_numbers(column: Column) -> _CellsByCode:
    """Return the parsed value of each code in `column`, cached in `column.parsed_texts`."""
    cache = column.parsed_texts
    codes = _list_used_codes(column)
    cache.update({code: parse_cell(column.non_numbers[code]) for code in codes if code not in cache})
    return {code: cache[code] for code in codes}


def _classify_cell(cell: ParsedCell, decimal_mark: str) -> tuple[float, int]:
    """Return the number in `cell`, or NaN, and its CellKind."""
    if isinstance(cell, NumberText):
        number = cell.get_value(decimal_mark)
        return (math.nan, CellKind.AMBIGUOUS) if number is None else (number, CellKind.CONVERTED)
    if isinstance(cell, ErrorValue):
        return math.nan, CellKind.MISSING if cell is ErrorValue.NA else CellKind.ERROR
    return math.nan, CellKind.BLANK if cell is None else CellKind.TEXT


def _build_parsed_column(column: Column, cells: _CellsByCode, decimal_mark: str) -> ParsedColumn:
    if column.is_all_numeric or (not cells and are_all_finite(column.numbers)):
        return ParsedColumn(column.numbers, None)
    rows = np.flatnonzero(np.isnan(column.numbers))
    # One more entry than there are codes, for the -1 of a blank.
    entry_count = len(column.non_numbers) + 1
    numbers = [math.nan] * entry_count
    kinds = bytearray([CellKind.BLANK]) * entry_count
    for code, cell in cells.items():
        numbers[code], kinds[code] = _classify_cell(cell, decimal_mark)
    codes = -1 if column.codes is None else column.codes[rows]
    cell_kinds = np.zeros(len(column), np.int8)
    cell_kinds[rows] = np.frombuffer(kinds, np.int8)[codes]
    if CellKind.CONVERTED not in kinds:
        return ParsedColumn(column.numbers, cell_kinds if len(rows) else None)
    converted = column.numbers.copy()
    converted[rows] = np.array(numbers)[codes]
    return ParsedColumn(converted, cell_kinds, has_converted=True)
