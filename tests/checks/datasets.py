"""Datasets with explicit roles, and a reference implementation of remedies."""

import operator
import re

import numpy as np
import pandas as pd

from regxl.cells.area import Area, Column
from regxl.cells.metadata import SheetMetadata
from regxl.cells.table import Table
from regxl.checks import run_checks
from regxl.dataset.build import build_dataset
from regxl.options import Role
from regxl.schema import ColumnSchema, UnusedReason

OPERATORS = {"=": operator.eq, "!=": operator.ne, "<=": operator.le}


def make_table(frame, formulas=None, top=1, left=1):
    """Return `frame` as a table on a sheet. `formulas` maps (row, column) on that sheet to formula text."""
    columns = [
        Column.from_cells([heading, *values.astype(object).where(values.notna(), None)])
        for heading, values in frame.items()
    ]
    area = Area(columns, len(frame) + 1, len(columns), top, left, "Data", metadata=SheetMetadata(formulas or {}))
    return Table.from_area(area, list(frame.columns), has_header=True)


def make_dataset(frame, observed, models, formulas=None, is_skipped=(), **roles):
    """`roles` maps the lowercase names of other roles to lists of headings. Columns without a role are factors."""
    table = make_table(frame, formulas)
    table.exclude_rows("filtered", np.flatnonzero(is_skipped))
    roles = {"observed": [observed], "model": models, **roles}
    indexes = {Role[role.upper()]: tuple(map(frame.columns.get_loc, headings)) for role, headings in roles.items()}
    factors = set(range(frame.shape[1])).difference(*indexes.values())
    return build_dataset(
        table, ColumnSchema(indexes, unused_reasons=dict.fromkeys(sorted(factors), UnusedReason.FACTOR))
    )


def get_results(frame, *arguments, **keywords):
    """Return the results of the checks by name."""
    return {result.check: result for result in run_checks(make_dataset(frame, *arguments, **keywords))}


def select_rows(frame, remedy):
    """Return the mask of the rows that `remedy` keeps. Several `=` conditions on one column are alternatives."""
    masks = {}
    for condition in remedy.get("only", ()):
        heading, symbol, value = re.fullmatch("(.+?)(=|!=|<=)(.*)", condition).groups()
        column = frame[heading]
        if column.dtype.kind in "if":
            mask = OPERATORS[symbol](column, float(value))
        else:
            mask = OPERATORS[symbol](column.fillna("").astype(str).str.casefold(), value.casefold())
        key = heading if symbol == "=" else condition
        masks[key] = masks.get(key, False) | mask
    has_code = frame.select_dtypes("number").isin([float(code) for code in remedy.get("missing_value", ())])
    return pd.concat([~has_code.any(axis=1), *masks.values()], axis=1).all(axis=1)


def shuffle_table(frame, seed=0):
    """Return `frame` with its rows and its columns in a random order."""
    return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed).reset_index(drop=True)


def make_panel(observed, names=None, seed=0, noise=0.1):
    """Return a long table of `observed` (series by months), with the forecasts `A` and `B`."""
    rng = np.random.default_rng(seed)
    series_count, period_count = observed.shape
    names = names or [f"SKU {index}" for index in range(series_count)]
    months = pd.period_range("2023-01", periods=period_count, freq="M").astype(str)
    frame = pd.DataFrame({"series": np.repeat(names, period_count), "month": np.tile(months, series_count)})
    frame["y"] = observed.ravel().astype(float)
    for model, deviation in (("A", noise), ("B", 2 * noise)):
        frame[model] = frame["y"] * rng.lognormal(0, deviation, len(frame))
    return frame


PANEL_ROLES = {"observed": "y", "models": ["A", "B"], "time": ["month"], "cluster": ["series"]}
