"""The precedents of one cell's formula, direct and indirect, for tables of any layout."""

from collections.abc import Iterator
from dataclasses import dataclass

from regxl.cells.formula_evidence import MAX_PRECEDENT_COUNT, MAX_PRECEDENT_DEPTH, iterate_read_ranges, parse_evidence
from regxl.cells.formula_parser import CellRange, ForeignRange, Opaque
from regxl.cells.metadata import SheetMetadata

type Position = tuple[int, int]
"""A sheet's row and column, from 1."""


@dataclass(frozen=True, slots=True)
class Precedent:
    """Cells that a formula depends on."""

    sheet: str
    """The name of another sheet, or "" for the formula's own."""
    rows: range
    columns: range
    path: tuple[Position, ...]
    """The formulas that lead to these cells, from the dependent one on."""


def iterate_precedents(metadata: SheetMetadata, cell: Position, is_filled_across: bool) -> Iterator[Precedent]:
    """Yield the cells that the formula at `cell` reads, breadth first, following the formulas of its own sheet.

    A reference that is absolute in the direction of the fill is a parameter or a fit, and is not yielded."""
    visited: set[Position] = {cell}
    paths: list[tuple[Position, ...]] = [(cell,)]
    for _ in range(MAX_PRECEDENT_DEPTH):
        precedents = [
            precedent for path in paths for precedent in _iterate_direct_precedents(metadata, path, is_filled_across)
        ]
        yield from precedents
        paths = []
        for precedent in precedents:
            for position in _list_formula_cells(metadata, precedent):
                if position not in visited and len(visited) < MAX_PRECEDENT_COUNT:
                    visited.add(position)
                    paths.append((*precedent.path, position))


def _iterate_direct_precedents(
    metadata: SheetMetadata, path: tuple[Position, ...], is_filled_across: bool
) -> Iterator[Precedent]:
    """Yield the ranges that the last formula of `path` reads through a relative reference."""
    row, _ = path[-1]
    tree = parse_evidence(metadata.formulas[path[-1]], row, metadata.sheet_name, lambda *_: Opaque())
    range_types: tuple[type[CellRange | ForeignRange], ...] = (CellRange, ForeignRange)
    for node in iterate_read_ranges(tree, range_types):
        sheet, cells = (node.sheet, node.cells) if isinstance(node, ForeignRange) else ("", node)
        if not (cells.has_absolute_columns if is_filled_across else cells.is_absolute):
            yield Precedent(sheet, cells.get_rows(row), cells.columns, path)


def _list_formula_cells(metadata: SheetMetadata, precedent: Precedent) -> list[Position]:
    """Return the cells of `precedent` that hold formulas, unless it is on another sheet or too large."""
    if precedent.sheet or len(precedent.rows) * len(precedent.columns) > MAX_PRECEDENT_COUNT:
        return []
    positions = ((row, column) for row in precedent.rows for column in precedent.columns)
    return [position for position in positions if position in metadata.formulas]
