"""An intermediate table of layout inference, with the Layout that produces it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from regxl.cells.table import Table
from regxl.dataset.operations import apply_operation
from regxl.schema import Layout, Operation


@dataclass(frozen=True)
class DerivedTable:
    """Columns are identified by their headings, which are distinct after any rearrangement."""

    layout: Layout
    table: Table
    title: str = ""
    """The name that distinguishes the table from the others: its caption, or the name of its sheet or file."""
    keys: tuple[str, ...] = ()
    observed: str = ""
    models: tuple[str, ...] = ()
    """The columns that the layout shows to be models, whatever their headings and scale."""
    consumed: tuple[str, ...] = ()
    """The columns whose labels became headings, and the value columns that were pivoted under those headings."""

    def apply_operation(self, operation: Operation, others: Sequence[DerivedTable] = ()) -> DerivedTable:
        """Return the result of applying `operation` to this table and `others`."""
        operands = [self, *others]
        table = apply_operation(operation, [operand.table for operand in operands])
        return replace(self, layout=Layout(operation, tuple(operand.layout for operand in operands)), table=table)
