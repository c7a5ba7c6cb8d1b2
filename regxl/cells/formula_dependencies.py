"""Dependencies between a table's columns, from the formulas that are filled down them. Indexes are the table's."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from regxl.cells.formula_evidence import ColumnFormula, RelativeReference, get_column_formulas
from regxl.cells.locators import LineLocator
from regxl.cells.metadata import SheetMetadata
from regxl.cells.table import Table


def get_table_formulas(table: Table, rows: range | None = None) -> dict[int, ColumnFormula]:
    """Return the prevailing formula of each column in `rows` of the table, by default all.

    Every column is given by its index in the table, and references to other columns are dropped. `cell` and `rows`
    remain the sheet's. The result is empty unless each column is a vertical range, and all are on one sheet."""
    lines = _get_vertical_lines(table)
    metadata = _merge_metadata(lines)
    rows = range(len(table)) if rows is None else rows
    if metadata is None or not rows:
        return {}
    first_rows = {index: line.area.top + line.start for index, line in lines.items()}
    sheet_columns = {index: line.area.left + line.index for index, line in lines.items()}
    # Where two ranges share a sheet column, references go to the first.
    indexes = {column: index for index, column in reversed(sheet_columns.items())}
    headings = {column: table.headings[index] for column, index in indexes.items()}
    first_row, last_row = min(first_rows.values()) + rows[0], max(first_rows.values()) + rows[-1]
    formulas = get_column_formulas(metadata, first_row, last_row, headings)
    return {
        index: _reindex_formula(formulas[column], indexes, first_rows, first_rows[index])
        for index, column in sheet_columns.items()
        if column in formulas
    }


def _get_vertical_lines(table: Table) -> dict[int, LineLocator]:
    """Return the locators of the non-constant columns by index, or none unless all are vertical and on one sheet."""
    locators = {index: locator for index, locator in enumerate(table.locators) if index not in table.constants}
    lines = {
        index: line
        for index, line in locators.items()
        if type(line) is LineLocator and line.area.top and not line.is_horizontal
    }
    is_one_sheet = len({line.area.sheet for line in lines.values()}) == 1
    return lines if is_one_sheet and len(lines) == len(locators) else {}


def _merge_metadata(lines: Mapping[int, LineLocator]) -> SheetMetadata | None:
    """Return the combined metadata of `lines`, whose areas each have their own, or None if there is no formula."""
    sources = {id(line.area.metadata): line.area.metadata for line in lines.values() if line.area.metadata}.values()
    formulas = {cell: text for metadata in sources for cell, text in metadata.formulas.items()}
    return replace(next(iter(sources)), formulas=formulas) if formulas else None


def _reindex_formula(
    formula: ColumnFormula, indexes: Mapping[int, int], first_rows: Mapping[int, int], first_row: int
) -> ColumnFormula:
    """Return `formula`, whose range starts in `first_row`, with its sheet columns replaced by table `indexes`."""
    references = []
    for reference in formula.references:
        index = indexes[reference.column]
        # A formula's ranges may start in different rows, which shifts the rows that are paired.
        shift = first_row - first_rows[index]
        references.append(RelativeReference(index, reference.last_offset + shift, reference.first_offset + shift))
    return replace(
        formula,
        references=tuple(references),
        fitted_columns=frozenset(indexes[column] for column in formula.fitted_columns),
        difference=(indexes[formula.difference[0]], indexes[formula.difference[1]]) if formula.difference else None,
        divisor=None if formula.divisor is None else indexes[formula.divisor],
    )


def find_reachable(start: Iterable[int], get_neighbours: Callable[[int], set[int]]) -> set[int]:
    """Return the columns of `start`, and those that any chain of `get_neighbours` leads to."""
    reached, pending = set[int](), set(start)
    while pending:
        column = pending.pop()
        reached.add(column)
        pending |= get_neighbours(column) - reached
    return reached


def find_leak_paths(
    formulas: Mapping[int, ColumnFormula], observed: int, is_newest_first: bool = False
) -> dict[int, tuple[int, ...]]:
    """Return the columns that read `observed` in their own or a later row, each with its path to `observed`.

    With `is_newest_first`, the later rows are those above."""
    edges = [
        (column, reference.column, -reference.first_offset if is_newest_first else reference.last_offset)
        for column, formula in formulas.items()
        for reference in formula.references
        if column != observed
    ]
    # Bellman-Ford for the longest path. An offset that still grows after one pass a column lies on a recursion that
    # runs forward in time, and has no bound.
    offsets: dict[int, float] = {observed: 0}
    paths: dict[int, tuple[int, ...]] = {observed: (observed,)}
    for pass_index in range(2 * len(formulas) + 1):
        previous_offsets = dict(offsets)
        for column, source, offset in edges:
            if source in offsets and offsets[source] + offset > offsets.get(column, -math.inf):
                offsets[column] = offsets[source] + offset if pass_index < len(formulas) else math.inf
                paths[column] = tuple(dict.fromkeys((column, *paths[source])))
        if offsets == previous_offsets:
            break
    return {column: paths[column] for column in formulas if column != observed and offsets.get(column, -1) >= 0}
