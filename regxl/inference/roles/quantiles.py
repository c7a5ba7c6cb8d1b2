"""Assignment of quantile columns to models."""

import math
import re
from dataclasses import replace

import numpy as np

from regxl.cells.table import Table
from regxl.cells.text import format_list
from regxl.cells.values import read_columns
from regxl.core.cases import Floats
from regxl.dataset.build import get_model_names
from regxl.dataset.quantiles import MEDIAN_LEVEL, UNNAMED_MODEL, check_level_count
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.quantile_headings import find_quantile_columns, has_quantile_heading
from regxl.options import Role
from regxl.schema import ColumnSchema, QuantileSet

_POINT_SUFFIX = r"(?:[\s_.-]+(?:mean|point|pred|prediction|forecast|fcst))?"
_GENERIC_PREFIXES = (("yhat",), ("pred",), ("conf",))
"""Tools use these prefixes for bounds, whatever the heading of the point forecast."""
_MIN_INSIDE_SHARE = 0.99


def infer_quantile_sets(table: Table, columns: ColumnSchema) -> ColumnSchema:
    """Return `columns` with the models' columns of quantiles in sets, and without bounds of no stated width."""
    names = dict(zip(columns[Role.MODEL], get_model_names(table, columns), strict=True))
    if columns.has_signed_errors or not any(map(has_quantile_heading, names.values())):
        return columns
    all_values = read_columns(table.columns[index] for index in names)[0]
    values = {index: column_values.numbers for index, column_values in zip(names, all_values, strict=True)}
    quantiles = find_quantile_columns({index: (names[index], values[index]) for index in names})
    point_names = {index: name for index, name in names.items() if index not in quantiles}
    quantile_sets = []
    remarks = list(columns.remarks)
    for model_name in dict.fromkeys(name for name, level in quantiles.values() if not math.isnan(level)):
        levels = {
            index: level for index, (name, level) in quantiles.items() if name == model_name and not math.isnan(level)
        }
        columns_by_level = _index_columns_by_level(levels, names, values)
        point_column = _find_point_column(model_name, columns_by_level, point_names, values)
        if point_column is None:
            quantile_sets.append(
                QuantileSet(model_name or UNNAMED_MODEL, columns_by_level, columns_by_level.get(MEDIAN_LEVEL))
            )
            continue
        quantile_sets.append(QuantileSet(point_names.pop(point_column), columns_by_level, point_column))
        if not model_name:
            headings = format_list([names[index] for index in levels])
            remarks.append(f"{headings} are taken as the quantiles of {names[point_column]}.")
    quantile_indexes = {index for quantile_set in quantile_sets for index in quantile_set.columns_by_level.values()}
    models = [index for index in names if index not in quantiles or index in quantile_indexes]
    if bounds := [names[index] for index, (_, level) in quantiles.items() if math.isnan(level)]:
        remarks.append(
            f"{format_list(bounds)} are bounds of no stated width, and are not scored. To score them, end their "
            'headings with the width, as in "lower 95".'
        )
    if not models:
        raise InputError(remarks[-1])
    unused = columns.unused_reasons | {
        index: "a bound or a repeated quantile" for index in names if index not in models
    }
    return replace(
        columns.with_role(Role.MODEL, models),
        quantile_sets=tuple(quantile_sets),
        remarks=tuple(remarks),
        unused_reasons=unused,
    )


def _index_columns_by_level(
    levels: dict[int, float], names: dict[int, str], values: dict[int, Floats]
) -> dict[float, int]:
    """Map each level to its column, in ascending order. Raise InputError if two columns of one level differ."""
    check_level_count(len(levels))
    columns_by_level: dict[float, int] = {}
    for index, level in levels.items():
        first_index = columns_by_level.setdefault(level, index)
        if not np.array_equal(values[first_index], values[index], equal_nan=True):
            raise InputError(
                f"{names[first_index]} and {names[index]} are both the {level:g} quantile, and differ. "
                "Add the model's name to each heading."
            )
    return dict(sorted(columns_by_level.items()))


def _find_point_column(
    model_name: str, columns_by_level: dict[float, int], point_names: dict[int, str], values: dict[int, Floats]
) -> int | None:
    """Return the point forecast column of `model_name`, or None.

    Unnamed quantiles belong to a column `mean` or, if they have no median, to the only model that lies between them."""
    pattern = re.escape(model_name) + _POINT_SUFFIX if model_name else "mean"
    matches = [index for index, name in point_names.items() if re.fullmatch(pattern, name, re.IGNORECASE)]
    if matches or (model_name and lexicon.split_words(model_name) not in _GENERIC_PREFIXES):
        return min(matches, key=lambda index: len(point_names[index]), default=None)
    lowest, highest = min(columns_by_level), max(columns_by_level)
    if MEDIAN_LEVEL in columns_by_level or not lowest < MEDIAN_LEVEL < highest:
        return None
    lower, upper = values[columns_by_level[lowest]], values[columns_by_level[highest]]
    enclosed_indexes = [
        index
        for index in point_names
        if np.mean(~((values[index] < lower) | (values[index] > upper))) >= _MIN_INSIDE_SHARE
    ]
    return enclosed_indexes[0] if len(enclosed_indexes) == 1 else None
