"""Actual-against-expected tables, one for each factor."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regxl.cells.period_order import find_time_order
from regxl.cells.periods import is_period
from regxl.core.aggregators import GroupAggregator
from regxl.core.bands import BLANK_LABEL, build_bands
from regxl.core.cases import Cases, Floats, Labels
from regxl.core.contrasts import list_groupings
from regxl.core.experience import ModelExperience, compute_experience
from regxl.core.segments import is_derived_from_outcome

DEFAULT_BAND_COUNT = 10
MAX_FACTOR_LEVELS = 30
MAX_LISTED_LEVELS = 500
MAX_FACTORS = 8
MAX_UNBANDED_LEVELS = 2 * DEFAULT_BAND_COUNT
# Among fewer rows, a measurement in whole numbers can be distinct by chance.
_MIN_UNSORTED_IDENTIFIERS = 1000


@dataclass(frozen=True)
class Experience:
    """One factor's table. Each tuple has one value per level. Observed and predicted values are weighted means."""

    factor: str
    levels: tuple[str | float, ...]
    cases: tuple[int, ...]
    weight: tuple[float, ...]
    observed: tuple[float, ...]
    models: dict[str, ModelExperience]


def build_experience_tables(
    cases: Cases, columns: Mapping[str, Labels | Floats], models: Sequence[int], leading_headings: Sequence[str]
) -> list[Experience]:
    """Return the tables of up to MAX_FACTORS of `columns`, starting with `leading_headings`.

    Skip a column that has one level, identifies the cases, or is derived from the observed values or the errors."""
    if cases.errors_only:
        return []
    headings = dict.fromkeys([*(heading for heading in leading_headings if heading in columns), *columns])
    tables: list[Experience] = []
    for heading in headings:
        if len(tables) == MAX_FACTORS:
            break
        column = columns[heading]
        if _is_identifier(column) or is_derived_from_outcome(column, cases, models):
            continue
        table = build_experience_table(cases, heading, column, models)
        if 1 < len(table.levels) <= len(cases) / 2:
            tables.append(table)
    return tables


def _is_identifier(column: Labels | Floats) -> bool:
    """Return whether `column` holds too many labels to list, or integers that always increase or never repeat."""
    if isinstance(column, Labels):
        listed_case_count = np.sort(np.bincount(column.codes))[-MAX_FACTOR_LEVELS:].sum()
        return bool(listed_case_count < len(column.codes) / 2)
    if not (column == np.rint(column)).all():
        return False
    values = np.sort(column) if len(column) >= _MIN_UNSORTED_IDENTIFIERS else column
    return bool((np.diff(values) > 0).all())


def build_experience_table(
    cases: Cases,
    heading: str,
    column: Labels | Floats,
    models: Sequence[int],
    bins: int | None = None,
    max_levels: int = MAX_FACTOR_LEVELS,
) -> Experience:
    """Return the table for one factor. Raise InputError for signed errors.

    Numbers are banded, unless they take few values and `bins` is None. Labels are pooled down to `max_levels`."""
    cases.require_observed("Actual against expected")
    if isinstance(column, Labels):
        levels = _pool_smallest_levels(column, cases.weights, max_levels)
    else:
        levels = build_bands(column, cases.weights, bins or DEFAULT_BAND_COUNT, 0 if bins else MAX_UNBANDED_LEVELS)
    by_level = GroupAggregator(levels, cases.weights)
    cluster_codes = [grouping.codes for grouping in list_groupings(cases)]
    experiences = compute_experience(cases, models, levels, cluster_codes)
    return Experience(
        factor=heading,
        levels=tuple(levels.names),
        cases=tuple(by_level.count.tolist()),
        weight=tuple(by_level.total_weight.tolist()),
        observed=tuple(by_level.mean(cases.observed).tolist()),
        models={cases.names[model]: experience for model, experience in zip(models, experiences, strict=True)},
    )


def _pool_smallest_levels(labels: Labels, weights: Floats | None, max_levels: int) -> Labels:
    """Return `labels` in display order. Beyond `max_levels`, the levels of least weight become one last level."""
    kept_levels = np.arange(len(labels))
    if len(labels) > max_levels:
        levels_by_weight = np.argsort(-np.bincount(labels.codes, weights), kind="stable")
        kept_levels = np.sort(levels_by_weight[: max_levels - 1])
    kept_levels = kept_levels[_find_display_order([labels.names[level] for level in kept_levels.tolist()])]
    new_codes = np.full(len(labels), len(kept_levels))
    new_codes[kept_levels] = np.arange(len(kept_levels))
    names = [labels.names[level] for level in kept_levels.tolist()]
    if pooled_count := len(labels) - len(kept_levels):
        names.append(f"({pooled_count:,} others)")
    return Labels(new_codes[labels.codes], names)


def _find_display_order(names: list[str | float]) -> list[int]:
    """Return the indexes of `names`: periods in time order, other text in natural order, and blanks last."""
    indexes = [index for index, name in enumerate(names) if name != BLANK_LABEL]
    time_order = find_time_order([names[index] for index in indexes])
    if time_order is not None:
        indexes = [indexes[position] for position in time_order]
    elif not all(is_period(str(names[index])) for index in indexes):
        indexes.sort(key=lambda index: _build_natural_sort_key(str(names[index])))
    return indexes + [index for index, name in enumerate(names) if name == BLANK_LABEL]


def _build_natural_sort_key(text: str) -> str:
    """Return a key that ignores case and sorts "Band 9" before "Band 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold())
