"""Operations that keep a table's rows and change its columns."""

import numpy as np

from regxl.cells.labels import validate_labels
from regxl.cells.locators import SubsetLocator
from regxl.cells.table import ExclusionReason, Table
from regxl.schema import FillDown, Rename


def rename_columns(rename: Rename, table: Table) -> Table:
    result = table.copy()
    result.headings = list(rename.headings)
    new_headings = dict(zip(table.headings, rename.headings, strict=True))
    result.pivot_labels = {new_headings[heading]: label for heading, label in table.pivot_labels.items()}
    return result


def fill_labels_down(fill: FillDown, table: Table) -> Table:
    """Return `table` with each label of `fill.columns` repeated in the blanks below it.

    The rows under an excluded label, such as that of a total, are excluded with it."""
    result = table.copy()
    is_empty = ~np.logical_or.reduce([validate_labels(column).all_kinds == 0 for column in table.columns])
    for index in fill.columns:
        has_label = validate_labels(table.columns[index]).all_kinds == 0
        label_rows = np.maximum.accumulate(np.where(has_label, np.arange(len(table)), 0))
        label_rows[is_empty] = np.flatnonzero(is_empty)
        result.columns[index] = table.columns[index].take(label_rows)
        result.locators[index] = SubsetLocator(table.locators[index], label_rows)
        for reason, rows in table.excluded_rows.items():
            if reason != ExclusionReason.SUBHEADING:
                result.exclude_rows(reason, np.flatnonzero(np.isin(label_rows, rows)))
    return result
