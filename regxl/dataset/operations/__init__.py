"""The operations of a Layout. Each returns a new table, whose columns keep a locator to their original cells."""

from collections.abc import Callable, Sequence

from regxl.cells.table import Table
from regxl.dataset.operations.columns import fill_labels_down, rename_columns
from regxl.dataset.operations.join import join_tables
from regxl.dataset.operations.melt import melt_table
from regxl.dataset.operations.pivot import pivot_table
from regxl.dataset.operations.rows import exclude_rows, filter_rows, stack_tables, sum_rows
from regxl.schema import Exclude, FillDown, Filter, Join, Melt, Operation, Pivot, Rename, Stack, Sum

_FUNCTIONS_BY_OPERATION: dict[type, Callable[..., Table]] = {
    Exclude: exclude_rows,
    FillDown: fill_labels_down,
    Filter: filter_rows,
    Join: join_tables,
    Melt: melt_table,
    Pivot: pivot_table,
    Rename: rename_columns,
    Stack: stack_tables,
    Sum: sum_rows,
}


def apply_operation(operation: Operation, tables: Sequence[Table]) -> Table:
    """Return the result of any operation but `Extract`, which takes a source."""
    return _FUNCTIONS_BY_OPERATION[type(operation)](operation, *tables)
