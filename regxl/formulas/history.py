"""The history that MASE and RMSSE are scaled by: one series, oldest first, in which a blank keeps its position."""

import numpy as np

from regxl.cells.locators import LineLocator
from regxl.cells.table import Table
from regxl.core.cases import Labels
from regxl.core.naive import compute_naive_scales
from regxl.dataset.validation import RowValidation
from regxl.errors import ErrorValue, InputError
from regxl.formulas.pairing import Range, format_shapes
from regxl.inference.header import find_first_case_row
from regxl.options import Role
from regxl.schema import ColumnSchema


def build_history_table(history: Range) -> Table:
    """Return the values below any header of text. Raise InputError unless `history` is one row or one column."""
    area = history[0]
    if len(history) > 1 or min(area.height, area.width) > 1:
        raise InputError(
            f"history must be one row or one column, not {format_shapes(history)} cells. Select one series."
        )
    line = LineLocator(area, 0, area.width > 1, "history", includes_sheet_name=True)
    cells = line.cells.pad_to_length(1)
    line.start = find_first_case_row([cells])
    return Table([cells.take(slice(line.start, None))], [""], [line])


def compute_history_scales(table: Table, season: int, strict: bool = True) -> dict[str, float]:
    """Return the naive forecast's error by metric name. Raise InputError if it is undefined or 0."""
    validation = RowValidation(table, ColumnSchema({Role.OBSERVED: (0,)}))
    validation.check_cells(strict)
    values = validation.values[0].numbers[table.build_case_mask()]
    scales = compute_naive_scales(values, Labels(np.zeros(len(values), np.intp), [""]), np.arange(len(values)), season)
    if np.isnan(scales["MASE"]):
        raise InputError(
            f"history needs two values that are {season} apart. Use a longer history or a shorter season.",
            ErrorValue.DIV0,
        )
    if not scales["MASE"]:
        cause = "never changes" if season == 1 else f"repeats exactly every {season} periods"
        raise InputError(
            f"The history {cause}, so there is no naive error to scale by. Use another metric.", ErrorValue.DIV0
        )
    return {name: scale.item() for name, scale in scales.items()}
