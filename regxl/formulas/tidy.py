"""REG_TIDY, which rearranges a long or wide table into a side-by-side one."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

import numpy as np

from regxl.cells.area import Column
from regxl.cells.python_values import Cell
from regxl.cells.table import Table
from regxl.cells.values import format_cell
from regxl.errors import InputError
from regxl.formulas.declaration import check_spill_size
from regxl.formulas.pairing import Range
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.finder import find_tables
from regxl.inference.layout.infer import arrange_tables
from regxl.inference.tables import SourceTable
from regxl.options import read_options
from regxl.render.tables import Rows


def tabulate_tidy(areas: Range, model_column: str | None, keys: str | None) -> Rows:
    """Return the table in `areas` with a row for each case. Raise InputError if its layout is ambiguous."""
    tables = [table for area in areas for table in find_tables(area)]
    if not tables or not all(table.has_header for table in tables):
        raise InputError("table must be a range of numbers with a header. Include the header row in the range.")
    keywords = {"model_column": _split_names(model_column, tables[0]), "key": _split_names(keys, tables[0])}
    ambiguities: list[Ambiguity] = []
    source_tables = [SourceTable(0, "", table) for table in tables]
    derived_table = arrange_tables(source_tables, read_options(keywords)[0], ambiguities).derived_table
    if ambiguities:
        raise InputError(f"{ambiguities[0].reason} Give model_column and keys, or leave such rows out of the range.")
    table = derived_table.table
    rows = np.flatnonzero(table.build_case_mask() & table.find_filled_rows())
    check_spill_size(len(rows) + 1)
    # The observed values come just before the models, so that each is one range.
    ranks = dict.fromkeys(derived_table.keys, 0) | dict.fromkeys(table.pivot_labels, 3)
    ranks |= dict.fromkeys(
        [derived_table.observed] if derived_table.observed else filter(lexicon.is_observed, table.headings), 2
    )
    order = list(range(len(table.columns)))
    if table.pivot_labels:
        order.sort(key=lambda index: ranks.get(table.headings[index], 1))
    columns = [_list_cells(table.columns[index].take(rows)) for index in order]
    return [[table.headings[index] for index in order], *map(list, zip(*columns, strict=True))]


def _split_names(text: str | None, table: Table) -> list[str]:
    """Return the comma-separated headings in `text`, or `text` whole if it is one heading of `table`."""
    if not text:
        return []
    return [text] if table.find_optional_column(text) is not None else [name.strip() for name in text.split(",")]


def _list_cells(column: Column) -> list[Cell]:
    """Return the cells of `column`. Dates become text that sorts by time, since a formula cannot format its cells."""
    cells = column.numbers.astype(object)
    if column.has_dates:
        distinct_dates, inverse = np.unique(column.numbers, return_inverse=True)
        cells = np.array(list(map(column.format_date, distinct_dates.tolist())), object)[inverse]
    cells[np.isnan(column.numbers)] = ""
    if column.codes is not None:
        non_numbers = [format_cell(cell) if isinstance(cell, bool) else cell for cell in column.non_numbers]
        cells = np.where(column.codes < 0, cells, np.array([*non_numbers, ""], object)[column.codes])
    return cells.tolist()
