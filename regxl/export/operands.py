"""Formats a range argument of a REG_ call, or a subrange of it, as formula text."""

from dataclasses import dataclass, replace

from pyopenvba.formula._calc import nodes
from pyopenvba.formula._calc.nodes import Node
from pyopenvba.formula._calc.reference import AxisRef, CellRef

from regxl.cells.area import Area
from regxl.export.syntax import format_operand


@dataclass(frozen=True, eq=False)
class Operand:
    """One area of an argument: a reference, a name, or an expression that gives an array or one value."""

    node: Node
    area: Area

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operand) and self.node == other.node and self.area is other.area

    def __hash__(self) -> int:
        return id(self.area)

    @property
    def is_reference(self) -> bool:
        return bool(self.area.top)

    @property
    def is_literal(self) -> bool:
        return isinstance(self.node, nodes.Number)

    def format_range(self) -> str:
        return format_operand(self.node)

    def format_subrange(self, rows: range, columns: range) -> str:
        """Return the text of the 0-based `rows` and `columns`, keeping any defined name or Table reference."""
        has_all_rows = len(rows) == self.area.height
        has_all_columns = len(columns) == self.area.width
        if has_all_rows and has_all_columns:
            return self.format_range()
        if isinstance(self.node, nodes.AreaReference | nodes.AxisReference):
            return nodes.render(self._crop_reference(self.node, rows, columns))
        text = self.format_range()
        if has_all_rows and len(columns) == 1:
            return f"INDEX({text},0,{columns.stop})"
        if has_all_columns and len(rows) == 1:
            return f"INDEX({text},{rows.stop},0)"
        return f"INDEX({text},{rows.start + 1},{columns.start + 1}):INDEX({text},{rows.stop},{columns.stop})"

    def format_cell(self, row_index: int, column_index: int) -> str:
        """Return the absolute address of one cell of a reference."""
        cell = CellRef(self.area.top + row_index, self.area.left + column_index, True, True)
        is_direct = isinstance(self.node, nodes.AreaReference | nodes.AxisReference)
        return nodes.render(nodes.CellReference(cell, self.node.prefix if is_direct else nodes.Prefix(self.area.sheet)))

    def _crop_reference(self, node: Node, rows: range, columns: range) -> Node:
        """Return `node` limited to `rows` and `columns`, keeping its `$` signs so that it fills the same way."""
        if isinstance(node, nodes.AreaReference):
            first, last = node.first, node.last
        else:
            first, last = _get_corners(node.ref)
        first = replace(first, row=self.area.top + rows[0], column=self.area.left + columns[0])
        last = replace(last, row=self.area.top + rows[-1], column=self.area.left + columns[-1])
        return nodes.AreaReference(first, last, node.prefix)


def _get_corners(axis: AxisRef) -> list[CellRef]:
    """Return two placeholder corners that have the `$` signs of `axis`."""
    absolute_flags = axis.absolute_low, axis.absolute_high
    return [
        CellRef(1, 1, is_absolute, True) if axis.is_row else CellRef(1, 1, True, is_absolute)
        for is_absolute in absolute_flags
    ]
