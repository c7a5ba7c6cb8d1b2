"""Selects the columns that the segment search and the actual-against-expected tables use."""

import numpy as np

from regxl.analysis.experience import MAX_UNBANDED_LEVELS
from regxl.core.cases import Floats, Labels
from regxl.dataset.dataset import Dataset
from regxl.inference import lexicon
from regxl.options import Role

# One column of a composite key with at most this many values, such as a region, is a category.
_MAX_CATEGORY_LEVELS = 12


def select_factors(dataset: Dataset) -> dict[str, Labels | Floats]:
    """Return `dataset.factors` without the keys that identify a case or a series, such as a policy number."""
    key_indexes = dataset.column_schema[Role.KEY]
    descriptive_indexes = dataset.column_schema.get_columns(Role.TIME, Role.GROUP)
    key_headings = {dataset.columns[index].heading for index in key_indexes if index not in descriptive_indexes}
    descriptive_headings = {dataset.columns[index].heading for index in descriptive_indexes}
    factors = {}
    for heading, column in dataset.factors.items():
        if heading in descriptive_headings or lexicon.is_horizon_heading(heading):
            is_factor = True
        elif heading in key_headings:
            is_factor = len(key_indexes) > 1 and _count_levels(column) <= _MAX_CATEGORY_LEVELS
        else:
            is_factor = not _is_identifier(heading, column)
        if is_factor:
            factors[heading] = column
    return factors


def _is_identifier(heading: str, column: Labels | Floats) -> bool:
    """Return whether `heading` names a key and `column` holds too many distinct integers to list without bands."""
    if isinstance(column, Labels) or not lexicon.is_identifier(heading):
        return False
    return bool((np.nan_to_num(column) % 1 == 0).all()) and _count_levels(column) > MAX_UNBANDED_LEVELS


def _count_levels(column: Labels | Floats) -> int:
    return len(column if isinstance(column, Labels) else np.unique(column))
