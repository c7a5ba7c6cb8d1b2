"""Converts ranges of quantiles or bounds with explicit levels to the cases of one model."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regxl.cells.values import read_number
from regxl.core.cases import Cases, Floats
from regxl.core.quantiles import round_level
from regxl.dataset.quantiles import check_level_count
from regxl.errors import ErrorValue, InputError
from regxl.inference.quantile_headings import find_quantile_columns

BOUNDS_WIDTH = 0.5
"""The nominal coverage assigned to a pair of bounds. It is arbitrary, since the score does not depend on it."""


def read_levels(text: str) -> list[float]:
    """Return the quantile levels in `text`: `0.1, 0.5, 0.9`, `10%; 90%`, or headings such as `q10, q90`.

    Raise InputError for an item that is not a level."""
    items = [item.strip() for item in re.split(r";|,\s|,(?=\d*\.)", text) if item.strip()]
    check_level_count(len(items))
    columns = {index: (item, np.zeros(1)) for index, item in enumerate(items)}
    # The letter e may be an exponent.
    has_letters = re.search("[a-df-zA-DF-Z]", text)
    quantile_columns = find_quantile_columns(columns) if has_letters else {}
    levels = [level for _, level in quantile_columns.values()]
    if len(levels) == len(items) and not np.isnan(levels).any():
        return levels
    return [read_number(item, "A level") for item in items]


def assign_levels(cases: Cases, levels: Sequence[float]) -> Cases:
    """Return `cases`, which has a model for each of `levels`, as one model with those quantiles."""
    quantiles = map_columns_by_level(levels, cases.predicted)
    return replace(cases, names=cases.names[:1], predicted=cases.predicted[:1], quantiles=(quantiles,))


def map_columns_by_level(levels: Sequence[float], columns: Sequence[Floats]) -> dict[float, Floats]:
    """Return `columns` by level. Raise InputError unless each has its own level from 0 to 1."""
    if len(levels) != len(columns):
        raise InputError(
            f"quantiles has {len(columns)} columns, and levels has {len(levels)} values. "
            "Give one level for each column."
        )
    for level in levels:
        if not 0 <= level <= 1:
            raise InputError(f"levels must be from 0 to 1, such as 0.9 or 90%, not {level:g}.", ErrorValue.NUM)
    quantiles: dict[float, Floats] = {}
    for level, column in zip(map(round_level, levels), columns, strict=True):
        if level in quantiles:
            raise InputError(f"levels has {level:g} twice. Give each column its own level.", ErrorValue.NUM)
        quantiles[level] = column
    return quantiles


def assign_bounds(cases: Cases) -> Cases:
    """Return `cases`, whose two models are the lower and upper bounds, as one model with two quantiles.

    Raise InputError if the lower bound exceeds the upper in most cases."""
    lower, upper = cases.predicted
    crossed_count = np.count_nonzero(lower > upper)
    if crossed_count > len(cases) / 2:
        message = f"lower is above upper in {crossed_count:,} of {len(cases):,} cases. Give the lower bound first."
        raise InputError(message, ErrorValue.NUM)
    return assign_levels(cases, [(1 - BOUNDS_WIDTH) / 2, (1 + BOUNDS_WIDTH) / 2])
