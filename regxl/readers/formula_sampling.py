"""Sampling of the formulas that a reader reports: the ends of each run of filled-down rows, and possible totals."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby, product

from regxl.cells.addresses import Reference
from regxl.cells.formula_evidence import SAMPLED_ROW_COUNT
from regxl.cells.formula_text import AGGREGATE_FUNCTIONS

type Formulas = dict[tuple[int, int], str]

MAX_FORMULA_COUNT = 200_000
"""Past this many on a sheet, no more totals are sought and no more array formulas are expanded."""
MAX_EXPANDED_COLUMNS = 64
"""How far to the right one shared or array formula is expanded."""
AGGREGATE_NAME = re.compile(AGGREGATE_FUNCTIONS.encode())


class EdgeBuffer[T]:
    """The first and the last `size` items of a stream."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._head: list[T] = []
        self._tail = deque[T](maxlen=size)

    def append(self, item: T) -> None:
        if len(self._head) < self._size:
            self._head.append(item)
        else:
            self._tail.append(item)

    def __iter__(self) -> Iterator[T]:
        return chain(self._head, self._tail)


def sample_rows(formula_counts: Mapping[int, int]) -> list[int]:
    """Return the rows at the ends of each run of consecutive rows with equally many formulas.

    A run ends wherever a column's formulas start or stop, and at a parameter cell."""
    runs = groupby(enumerate(formula_counts), key=lambda item: (item[1] - item[0], formula_counts[item[1]]))
    return [row for _, run in runs for row in _get_edge_rows([row for _, row in run])]


def add_array_formula(formulas: Formulas, text: str, bounds: Reference) -> None:
    """Store `text`, in braces as Calc reports it, in `formulas` for the first and last rows of `bounds`."""
    if len(formulas) < MAX_FORMULA_COUNT:
        rows = _get_edge_rows(range(bounds.top, bounds.bottom + 1))
        columns = range(bounds.left, bounds.right + 1)[:MAX_EXPANDED_COLUMNS]
        formulas.update(dict.fromkeys(product(rows, columns), f"{{{text}}}"))


def _get_edge_rows(rows: Sequence[int]) -> list[int]:
    """Return the first and the last SAMPLED_ROW_COUNT of `rows`, without duplicates."""
    return [*rows[:SAMPLED_ROW_COUNT], *rows[SAMPLED_ROW_COUNT:][-SAMPLED_ROW_COUNT:]]
