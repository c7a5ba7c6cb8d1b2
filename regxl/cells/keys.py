"""Keys encoded as small integers, so that rows are matched by indexing rather than by comparing cells."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from unicodedata import normalize

import numpy as np

from regxl.cells.area import Column
from regxl.cells.periods import is_period
from regxl.cells.timestamps import convert_to_utc, format_timestamp, get_key_numbers, get_utc_offsets
from regxl.cells.values import format_cell
from regxl.core.cases import Floats, Indexes
from regxl.errors import ErrorValue

_MAX_SPARSITY = 4
"""The largest ratio of possible codes to rows for which an array indexed by code is allocated."""
_MAX_CODES_FOR_BYTE_SEARCH = 32
_MISSING_KEYS = ("", str(ErrorValue.NA).casefold())
_DATE_FORMATS = ("%Y %m %d", "%Y %m", "%m %Y", "%Y %b", "%b %Y", "%b %y", "%d %b %Y", "%d %b %y", "%b %d %Y")


@dataclass(eq=False)
class Codes:
    """Rows with equal keys have equal codes. Not every code under `count` need be in use."""

    codes: Indexes
    count: int

    @classmethod
    def from_numbers(cls, numbers: Floats) -> Codes:
        """Return codes in the order of `numbers`, with 0 for NaN. Dense integers are encoded without sorting."""
        minimum, maximum = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
        if 0 <= maximum - minimum <= _MAX_SPARSITY * len(numbers):
            with np.errstate(invalid="ignore"):
                codes = numbers.astype(np.int64)
            non_integer_rows = np.flatnonzero(codes != numbers)
            if np.isnan(numbers[non_integer_rows]).all() and abs(minimum) < 1e15:
                codes -= int(minimum) - 1
                codes[non_integer_rows] = 0
                return cls(codes.astype(np.intp, copy=False), int(maximum - minimum) + 2)
        distinct, codes = np.unique(numbers, return_inverse=True)
        return cls(np.where(np.isnan(numbers), 0, codes + 1), len(distinct) + 1)

    def __len__(self) -> int:
        return len(self.codes)

    def __mul__(self, other: Codes) -> Codes:
        """Return a code for each combination of a code of `self` and a code of `other`."""
        if self.count == 1 or other.count == 1:
            return other if self.count == 1 else self
        if self.count * other.count > len(self):
            self, other = self.compact, other.compact
        count = self.count * other.count
        codes = np.multiply(self.codes, other.count, dtype=np.int64)
        codes += other.codes
        if count <= _MAX_SPARSITY * len(codes):
            return Codes(codes.astype(np.intp, copy=False), count)
        distinct, codes = np.unique(codes, return_inverse=True)
        return Codes(codes, len(distinct))

    def take(self, rows: slice | np.ndarray) -> Codes:
        return Codes(self.codes[rows], self.count)

    @cached_property
    def compact(self) -> Codes:
        """The codes renumbered without the unused ones, such as the days between weeks, if at least half are unused."""
        if 2 * self.level_count > self.count:
            return self
        return Codes((np.cumsum(self.sizes > 0) - 1).take(self.codes), self.level_count)

    @cached_property
    def sizes(self) -> Indexes:
        """The row count of each code."""
        return np.bincount(self.codes, minlength=self.count)

    @cached_property
    def level_count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def duplicate_count(self) -> int:
        """The number of rows whose code also occurs in an earlier row."""
        return len(self) - self.level_count

    @cached_property
    def first_rows(self) -> Indexes:
        """The first row of each code, or −1 for an unused code."""
        if self.count <= _MAX_CODES_FOR_BYTE_SEARCH:
            # A search that stops at the first match is quicker for the few labels of a long table.
            code_bytes = self.codes.astype(np.uint8).tobytes()
            return np.array([code_bytes.find(code) for code in range(self.count)])
        first_rows = np.full(self.count, -1)
        first_rows[self.codes[::-1]] = np.arange(len(self) - 1, -1, -1)
        return first_rows

    def renumber_by_appearance(self) -> Codes:
        """Return the codes renumbered consecutively from 0, in order of first appearance."""
        first_rows = np.sort(self.first_rows[self.first_rows >= 0])
        new_codes = np.full(self.count, -1)
        new_codes[self.codes[first_rows]] = np.arange(len(first_rows))
        is_in_order = np.array_equal(new_codes, np.arange(self.count))
        renumbered = Codes(self.codes if is_in_order else new_codes.take(self.codes), len(first_rows))
        renumbered.first_rows = first_rows
        return renumbered

    def compute_occurrence_indexes(self) -> Codes:
        """Return, for each row, the number of earlier rows with the same code."""
        occurrences = np.empty(len(self), np.intp)
        starts = np.cumsum(self.sizes) - self.sizes
        occurrences[np.argsort(self.codes, kind="stable")] = np.arange(len(self)) - np.repeat(starts, self.sizes)
        return Codes(occurrences, int(self.sizes.max(initial=1)))

    def is_determinant_of(self, other: Codes) -> bool:
        """Return whether rows with equal codes in `self` always have equal codes in `other`."""
        return bool((other.codes[self.first_rows[self.codes]] == other.codes).all())


def encode_keys(column: Column) -> Codes:
    """Return a code for each cell of `column`, with 0 for a blank or #N/A.

    Labels that `read_labels` merges get one code, and so do two spellings of one date or instant."""
    if column.codes is None or column.codes.max(initial=-1) < 0:
        return Codes.from_numbers(get_key_numbers(column))
    codes = np.add(column.codes, 1, dtype=np.intp)
    non_numbers = column.non_numbers
    if len(non_numbers) > len(codes):
        used_codes, codes = np.unique(np.append(codes, 0), return_inverse=True)
        codes = codes[:-1]
        non_numbers = [non_numbers[code - 1] for code in used_codes[1:].tolist()]
    texts = ["", *non_numbers]
    number_rows = np.flatnonzero(~np.isnan(column.numbers)) if column.codes.min() < 0 else np.empty(0, np.intp)
    if len(number_rows):
        if column.utc_offsets is not None and any(map(_is_naive_date, non_numbers)):
            column = replace(column, utc_offsets=None)
        number_codes = Codes.from_numbers(get_key_numbers(column)[number_rows]).renumber_by_appearance()
        codes[number_rows] = number_codes.codes + len(texts)
        texts += _format_numbers(column, number_rows[number_codes.first_rows])
    keys = _normalize_keys(texts, are_distinct=len(texts) == len(non_numbers) + 1)
    if keys is None:
        return Codes(codes, len(texts))
    codes_by_key = dict.fromkeys(_MISSING_KEYS, 0)
    renumbered = np.array([codes_by_key.setdefault(key, len(codes_by_key) - 1) for key in keys])
    return Codes(renumbered.take(codes), len(codes_by_key) - 1)


def _is_naive_date(cell: object) -> bool:
    return isinstance(cell, str) and is_period(cell) and not get_utc_offsets(cell)


def _format_numbers(column: Column, rows: Indexes) -> list[str]:
    if column.has_dates:
        return [format_timestamp(column, row) for row in rows.tolist()]
    return list(map(format_cell, column.numbers[rows].tolist()))


def encode_key_pair(first: Column, second: Column) -> Codes:
    """Return the codes of `first` followed by those of `second`. 007 matches 7 unless one column holds both."""
    if _needs_verbatim_keys(first) or _needs_verbatim_keys(second):
        parts = [first.verbatim, second.verbatim]
    elif (first.codes is None) != (second.codes is None):
        parts = [_strip_leading_zeros(first), _strip_leading_zeros(second)]
    else:
        parts = [first, second]
    return encode_keys(Column.concatenate(parts))


def _needs_verbatim_keys(column: Column) -> bool:
    """Return whether parsing `column` as numbers changed its number of distinct keys."""
    if column.read_verbatim is None:
        return False
    return encode_keys(column).level_count != encode_keys(column.verbatim).level_count


def _strip_leading_zeros(column: Column) -> Column:
    """Return `column` without leading zeros in its digit strings, or unchanged if that would merge two of them."""
    texts = [
        (cell.lstrip("0") or "0") if isinstance(cell, str) and cell.isdigit() else cell for cell in column.non_numbers
    ]
    if len(set(texts)) < len(texts):
        return column
    return replace(column, non_numbers=texts, read_verbatim=None, parsed_texts={})


def _normalize_keys(texts: Sequence[object], are_distinct: bool) -> list[str] | None:
    """Return the canonical form of each of `texts`, or None if they `are_distinct` and no two can be equivalent.

    The texts are processed as one NUL-separated string, so that a million IDs need no Python loop."""
    try:
        joined = "\0".join(texts)  # type: ignore[arg-type]
    except TypeError:
        joined = "\0".join(map(str, texts))
        are_distinct = False
    if joined.count("\0") >= len(texts):
        joined = "\0".join(str(text).replace("\0", " ") for text in texts)
        are_distinct = False
    folded = normalize("NFKC", joined).casefold()
    normalized = " ".join(folded.split()).replace(" \0", "\0").replace("\0 ", "\0")
    if any(is_period(str(text)) for text in (*texts[1:4], texts[-1])):
        date_formats = re.sub(r"[a-z]{1,3}", "a", re.sub(r"\d+", "9", normalized)).split("\0")[1:]
        if len(set(date_formats)) > 1:
            return _normalize_dates(normalized.split("\0"))
        if len(get_utc_offsets(normalized)) > 1:
            return list(map(convert_to_utc, normalized.split("\0")))
    is_single_case = joined == normalized or (joined.isascii() and joined == normalized.upper())
    if are_distinct and is_single_case and "#" not in joined and "\0\0" not in joined + "\0":
        return None
    return normalized.split("\0")


def _normalize_dates(texts: list[str]) -> list[str]:
    """Return `texts` with their dates in ISO format.

    01/02/2024 is parsed in the field order that matches more of the other dates, and is unchanged in a tie."""
    day_first = [_normalize_date(text, "%d %m %Y") for text in texts]
    month_first = [_normalize_date(text, "%m %d %Y") for text in texts]
    day_first_count, month_first_count = len(set(day_first)), len(set(month_first))
    if day_first_count != month_first_count:
        return day_first if day_first_count < month_first_count else month_first
    return [
        date if date == alternative else text
        for text, date, alternative in zip(texts, day_first, month_first, strict=True)
    ]


@lru_cache(maxsize=1 << 16)
def _normalize_date(text: str, fallback_format: str) -> str:
    """Return the date `text` in ISO format, trying `fallback_format` last. Text that is no period is unchanged."""
    if not is_period(text):
        return text
    text = convert_to_utc(text)
    with suppress(ValueError):
        return str(datetime.datetime.fromisoformat(text.upper()))
    words = " ".join(part[:3] if part.isalpha() else part for part in re.findall(r"[a-z]+|\d+", text))
    for date_format in (*_DATE_FORMATS, fallback_format):
        with suppress(ValueError):
            return str(datetime.datetime.strptime(words, date_format))
    return words
