"""Analysis of the references in formulas that are filled down columns. Rows and columns are the sheet's, from 1."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise

from regxl.cells.addresses import format_cell_address
from regxl.cells.error_formulas import match_error_measure
from regxl.cells.formula_parser import (
    FIRST_SHEET_ROW,
    LAST_SHEET_ROW,
    OWN_ROW,
    Call,
    CellRange,
    Constant,
    FormulaSyntaxError,
    Node,
    Opaque,
    RowIndex,
    StructuredResolver,
    parse_formula,
)
from regxl.cells.formula_text import is_aggregate_formula
from regxl.cells.metadata import SheetMetadata

MAX_PRECEDENT_DEPTH = 8
"""How many formulas in a chain are followed from a column to its parameters."""
MAX_PRECEDENT_COUNT = 500
"""How many parameter formulas are followed at each depth: enough for a seasonal index for each day of a year."""
SAMPLED_ROW_COUNT = 32
"""Formulas parsed at each end of a column: a year of monthly seed rows stays a minority."""
_MIN_FITTED_ROW_COUNT = 2
"""One cell of a column is a starting value, not a fit."""

_DYNAMIC_REFERENCE = re.compile(r"\b(?:OFFSET|INDIRECT)\(", re.IGNORECASE)
_PRESENCE_FUNCTIONS = {
    "ISBLANK",
    "ISNUMBER",
    "ISTEXT",
    "ISNA",
    "ISERR",
    "ISERROR",
    "COUNT",
    "COUNTA",
    "COUNTBLANK",
    "LEN",
}
_POSITION_FUNCTIONS = {"ROW", "ROWS", "COLUMN", "COLUMNS"}
_ELEMENTWISE_FUNCTIONS = {"ABS", "EXP", "IF", "IFERROR", "IFNA", "LN", "POWER", "ROUND", "SQRT"}
_BLANK = Constant("")
_NOT_AVAILABLE = Call("NA", ())
_SPECIFIER_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*+)\]")

type _Position = tuple[int, int]


@dataclass(frozen=True, slots=True)
class RelativeReference:
    column: int
    last_offset: int
    """The latest row that is read, relative to the formula's: 0 for its own row, -1 for the previous one."""
    first_offset: int
    """The same for the topmost row that is read."""


@dataclass(frozen=True, slots=True)
class ColumnFormula:
    """The prevailing formula of a column. Every column that it names is one of the table's."""

    cell: str
    """The address of the first cell with this formula."""
    text: str
    references: tuple[RelativeReference, ...]
    """One for each column whose values are read through a relative reference, in column order."""
    fitted_columns: frozenset[int]
    """Columns read as a whole, directly or through parameter cells, in rows that include some of `rows`."""
    difference: tuple[int, int] | None
    """The minuend and the subtrahend, if the formula is an error measure of two cells of its row and nothing else."""
    divisor: int | None
    """The column that this error is divided by."""
    rows: range = range(0)
    """From the first to the last row with this formula."""


def get_column_formulas(
    metadata: SheetMetadata, first_row: int, last_row: int, headings: Mapping[int, str]
) -> dict[int, ColumnFormula]:
    """Return the prevailing formula of each column in `headings` that has one filled down within the given rows.

    A column has no entry if that formula cannot be parsed, or uses OFFSET or INDIRECT."""
    table = _TableFormulas(metadata, range(first_row, last_row + 1), headings)
    formula_rows = defaultdict[int, list[int]](list)
    for row, column in sorted(metadata.formulas):
        if table.contains(row, column):
            formula_rows[column].append(row)
    formulas = {column: _analyze_column(table, column, rows) for column, rows in sorted(formula_rows.items())}
    return {column: formula for column, formula in formulas.items() if formula}


def parse_evidence(text: str, row: int, sheet_name: str, resolve_structured: StructuredResolver) -> Node | None:
    """Return the tree of a formula, or None if its references are not known."""
    try:
        return None if _DYNAMIC_REFERENCE.search(text) else parse_formula(text, row, sheet_name, resolve_structured)
    except FormulaSyntaxError:
        return None


@dataclass(slots=True)
class _TableFormulas:
    """A sheet's formulas, parsed on demand in the context of one table."""

    metadata: SheetMetadata
    rows: range
    headings: Mapping[int, str]
    trees: dict[_Position, Node | None] = field(default_factory=dict)
    columns_by_heading: dict[str, int] = field(init=False)
    parameter_rows: dict[int, list[int]] = field(default_factory=dict)
    """By column, the sorted rows of the formulas that are not cases: those outside the table, and its final total."""

    def __post_init__(self) -> None:
        names = {column: _normalize_name(heading) for column, heading in self.headings.items()}
        name_counts = Counter(names.values())
        self.columns_by_heading = {name: column for column, name in names.items() if name_counts[name] == 1}
        for (row, column), text in sorted(self.metadata.formulas.items()):
            if not self.contains(row, column) or (
                row == self.rows[-1] and is_aggregate_formula(text, row, column, is_horizontal=False)
            ):
                self.parameter_rows.setdefault(column, []).append(row)

    def iterate_parameter_cells(self, rows: range, columns: range) -> Iterator[_Position]:
        for column in filter(columns.__contains__, self.parameter_rows):
            column_rows = self.parameter_rows[column]
            for index in range(bisect_left(column_rows, rows.start), bisect_left(column_rows, rows.stop)):
                yield column_rows[index], column

    def contains(self, row: int, column: int) -> bool:
        return row in self.rows and column in self.headings

    def get_tree(self, row: int, column: int) -> Node | None:
        if (row, column) not in self.trees:
            text = self.metadata.formulas[row, column]
            self.trees[row, column] = parse_evidence(
                text, row, self.metadata.sheet_name, self._resolve_structured_reference
            )
        return self.trees[row, column]

    def _resolve_structured_reference(self, table_name: str, specifier: str) -> CellRange | Opaque:
        """Return the cells of the reference `table_name[specifier]`, or Opaque if they are not this table's."""
        items = _SPECIFIER_ITEM.findall(specifier) or [specifier.removeprefix("@")]
        keywords = {item.casefold() for item in items if item.startswith("#")}
        names = [_normalize_name(re.sub("'(.)", r"\1", item)) for item in items if not item.startswith("#")]
        columns = [self.columns_by_heading[name] for name in names if name in self.columns_by_heading]
        if not names or len(columns) < len(names) or keywords == {"#headers"} or self._is_other_table(table_name):
            return Opaque()
        column_range = range(min(columns), max(columns) + 1)
        if specifier.startswith("@") or "#this row" in keywords:
            return CellRange(OWN_ROW, OWN_ROW, column_range)
        return CellRange(FIRST_SHEET_ROW, LAST_SHEET_ROW, column_range)

    def _is_other_table(self, table_name: str) -> bool:
        if not table_name or self.metadata.table_ranges is None:
            return False
        if table_name.casefold() not in self.metadata.table_ranges:
            return True
        top, left, bottom, right = self.metadata.table_ranges[table_name.casefold()]
        shares_columns = any(left <= column <= right for column in self.headings)
        return not (shares_columns and _count_shared_rows(self.rows, range(top, bottom + 1)))


def _normalize_name(name: str) -> str:
    return " ".join(name.split()).casefold()


def _count_shared_rows(first: range, second: range) -> int:
    return len(range(max(first.start, second.start), min(first.stop, second.stop)))


def _analyze_column(table: _TableFormulas, column: int, formula_rows: list[int]) -> ColumnFormula | None:
    tree, rows = _find_prevailing_pattern(table, column, formula_rows)
    if tree is None:
        return None
    measure = match_error_measure(tree)
    if measure and not measure.columns <= table.headings.keys():
        measure = None
    cell_ranges = list(iterate_read_ranges(tree, (CellRange,)))
    return ColumnFormula(
        cell=format_cell_address(rows.start, column),
        text=table.metadata.formulas[rows.start, column],
        references=_get_relative_references(cell_ranges, rows.start, table.headings),
        fitted_columns=_find_fitted_columns(table, cell_ranges, rows),
        difference=(measure.minuend, measure.subtrahend) if measure else None,
        divisor=measure.divisor if measure else None,
        rows=rows,
    )


def _find_prevailing_pattern(table: _TableFormulas, column: int, formula_rows: list[int]) -> tuple[Node | None, range]:
    """Return the most frequent tree among those that fill adjacent rows, which subtotals do not, and its rows."""
    rows_by_text = defaultdict[str, list[int]](list)
    for row in sorted({*formula_rows[:SAMPLED_ROW_COUNT], *formula_rows[-SAMPLED_ROW_COUNT:]}):
        rows_by_text[table.metadata.formulas[row, column]].append(row)
    rows_by_tree = defaultdict[Node | None, list[int]](list)
    for rows in rows_by_text.values():
        tree = table.get_tree(rows[0], column)
        # Every cell of an array formula has the same text.
        if tree and len(rows) > 1:
            tree = _convert_array_formula(tree, rows[0], is_elementwise=True)
        rows_by_tree[tree] += rows
    patterns = [(tree, sorted(rows)) for tree, rows in rows_by_tree.items()]
    patterns = [(tree, rows) for tree, rows in patterns if any(below == above + 1 for above, below in pairwise(rows))]
    if not patterns:
        return None, range(0)
    # Seed rows come first, so the later pattern wins a tie.
    tree, rows = max(patterns, key=lambda pattern: (len(pattern[1]), pattern[1][0]))
    return tree, range(rows[0], rows[-1] + 1)


def _convert_array_formula(tree: Node, first_row: int, is_elementwise: bool) -> Node:
    """Return the filled-down equivalent of a formula whose text is the same in each row from `first_row`."""
    if isinstance(tree, Call):
        is_operator = not tree.name[0].isalpha()
        is_elementwise = is_elementwise and (is_operator or tree.name in _ELEMENTWISE_FUNCTIONS)
        arguments = (_convert_array_formula(argument, first_row, is_elementwise) for argument in tree.arguments)
        return replace(tree, arguments=tuple(arguments))
    if not isinstance(tree, CellRange) or tree.top == tree.bottom == OWN_ROW:
        return tree
    rows = tree.get_rows(first_row)
    if is_elementwise and len(rows) > 1:
        element = OWN_ROW if tree.bottom == LAST_SHEET_ROW else RowIndex(rows.start - first_row, is_absolute=False)
        return CellRange(element, element, tree.columns)
    return CellRange(RowIndex(rows[0], is_absolute=True), RowIndex(rows[-1], is_absolute=True), tree.columns)


def iterate_read_ranges[Range](tree: Node | None, range_types: tuple[type[Range], ...]) -> Iterator[Range]:
    """Yield the nodes of `range_types` whose values are read, not just tested for presence or used for a position."""
    if isinstance(tree, range_types):
        yield tree
    elif isinstance(tree, Call):
        for argument in _get_value_arguments(tree):
            yield from iterate_read_ranges(argument, range_types)


def _get_value_arguments(call: Call) -> Sequence[Node]:
    """Return the arguments of `call` whose values can affect the value of its result."""
    if call.name in _PRESENCE_FUNCTIONS or call.name in _POSITION_FUNCTIONS:
        return ()
    if call.name in ("=", "<>") and _BLANK in call.arguments:
        return ()
    if call.name == "IF" and (_BLANK in call.arguments or _NOT_AVAILABLE in call.arguments):
        # The condition decides only whether there is a result.
        return call.arguments[1:]
    return call.arguments


def _get_relative_references(
    cell_ranges: Iterable[CellRange], row: int, headings: Mapping[int, str]
) -> tuple[RelativeReference, ...]:
    offsets = defaultdict[int, list[int]](list)
    for cell_range in cell_ranges:
        if not cell_range.is_absolute:
            for column in filter(cell_range.columns.__contains__, headings):
                offsets[column] += [cell_range.get_rows(row)[end] - row for end in (0, -1)]
    return tuple(RelativeReference(column, max(offsets[column]), min(offsets[column])) for column in sorted(offsets))


def _find_fitted_columns(table: _TableFormulas, cell_ranges: Sequence[CellRange], rows: range) -> frozenset[int]:
    """Return the columns of which the formula in `rows`, or one of its parameter cells, reads several of those rows."""
    absolute_ranges = [cell_range for cell_range in cell_ranges if cell_range.is_absolute]
    formulas = [(rows.start, absolute_ranges), *_iterate_precedents(table, cell_ranges, rows.start)]
    fitted_columns = set()
    for formula_row, read_ranges in formulas:
        row_counts = Counter[int]()
        for cell_range in set(read_ranges):
            for column in filter(cell_range.columns.__contains__, table.headings):
                row_counts[column] += _count_shared_rows(cell_range.get_rows(formula_row), rows)
        fitted_columns |= {column for column, count in row_counts.items() if count >= _MIN_FITTED_ROW_COUNT}
    return frozenset(fitted_columns)


def _iterate_precedents(
    table: _TableFormulas, cell_ranges: Sequence[CellRange], row: int
) -> Iterator[tuple[int, Sequence[CellRange]]]:
    """Yield the row and the read ranges of each parameter cell that `cell_ranges` depend on, breadth first."""
    visited: set[_Position] = set()
    level = [(row, cell_ranges)]
    for _ in range(MAX_PRECEDENT_DEPTH):
        blocks = dict.fromkeys(
            (cell_range.get_rows(formula_row), cell_range.columns)
            for formula_row, read_ranges in level
            for cell_range in read_ranges
        )
        candidates = chain.from_iterable(table.iterate_parameter_cells(*block) for block in blocks)
        cells = [cell for cell in dict.fromkeys(islice(candidates, MAX_PRECEDENT_COUNT)) if cell not in visited]
        visited.update(cells)
        level = [(cell[0], list(iterate_read_ranges(table.get_tree(*cell), (CellRange,)))) for cell in cells]
        yield from level
