"""Builders of the small inputs that the layout inference functions take."""

import numpy as np

from regxl.cells.area import Area
from regxl.cells.keys import Codes
from regxl.cells.table import Table
from regxl.inference.derived_table import DerivedTable
from regxl.inference.profile import profile_columns
from regxl.options import read_options
from regxl.schema import Extract, Layout


def build_table(columns, sheet="Data", top=1, left=1):
    """Return the Table of `columns`, a dict of cells by heading, whose header starts at row `top`, column `left`."""
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    return Table.from_area(Area.from_rows(rows, top, left, sheet), list(columns), has_header=True)


def build_derived_table(columns, title="", **fields):
    return DerivedTable(Layout(Extract(0)), build_table(columns), title, **fields)


def build_profiles(columns):
    return profile_columns(build_table(columns))


def build_options(**keywords):
    return read_options(keywords)[0]


def build_codes(labels):
    distinct_labels, codes = np.unique(list(labels), return_inverse=True)
    return Codes(codes, len(distinct_labels))


def build_measures(*headings, row_count=2):
    """Return a column of distinct non-integers for each of `headings`."""
    return {heading: [10.5 + row + index / 8 for row in range(row_count)] for index, heading in enumerate(headings)}


def list_cells(table, heading):
    column = table.columns[table.headings.index(heading)]
    return [column.get_cell(row) for row in range(len(table))]
