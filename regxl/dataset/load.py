"""Loads a Dataset from sources and a Schema."""

from collections.abc import Sequence

import numpy as np

from regxl.cells.table import Table
from regxl.dataset.build import build_dataset
from regxl.dataset.dataset import Dataset
from regxl.dataset.gaps import describe_gaps
from regxl.dataset.missing import apply_missing_value_options
from regxl.dataset.operations import apply_operation
from regxl.dataset.operations.extract import extract_table
from regxl.dataset.periods import keep_last_periods
from regxl.dataset.series_scales import History
from regxl.dataset.sources import Source
from regxl.schema import Extract, Join, Layout, Pivot, Schema


def load_table(sources: Sequence[Source], layout: Layout) -> Table:
    """Return the table that results from applying `layout` to `sources`."""
    if isinstance(layout.operation, Extract):
        return extract_table(sources[layout.operation.source_index], layout.operation)
    return apply_operation(layout.operation, [load_table(sources, input_layout) for input_layout in layout.inputs])


@np.errstate(all="ignore")
def load_dataset(
    sources: Sequence[Source], schema: Schema, history_source: Source | None = None, table: Table | None = None
) -> Dataset:
    """Return the cases that `schema` describes. Raise InputError, naming the cell, where the cells do not fit it.

    `table` is the result of `load_table` for this schema, if the caller has it already."""
    if table is None:
        table = load_table(sources, schema.layout)
    table = keep_last_periods(apply_missing_value_options(table, schema.columns), schema.columns)
    if any(isinstance(operation, Pivot | Join) for operation in schema.layout.list_operations()):
        table = table.copy_with_remarks(describe_gaps(table, schema.columns))
    history = None
    if schema.history and history_source:
        history = History(load_table([history_source], schema.history.layout), schema.history)
    return build_dataset(table, schema.columns, history=history)
