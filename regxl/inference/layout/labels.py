"""Detection of label columns: the one that marks observed rows, and those with one label per block of rows."""

from collections.abc import Iterable

import numpy as np

from regxl.cells.labels import validate_labels
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table, normalize_header
from regxl.inference import lexicon
from regxl.inference.profile import ColumnType, Profile, find_measures
from regxl.limits import MAX_MODELS
from regxl.options import LoadOptions, Role
from regxl.schema import SOURCE_HEADING


def find_observed_label(table: Table, profiles: list[Profile], options: LoadOptions) -> tuple[int, str] | None:
    """Return the index of the column that has a label such as `Actual`, and that label.

    Return None if there is none, or if a heading names the observed values or one of several measures as a
    prediction."""
    observed_name = options.get_name(Role.OBSERVED)
    measures = find_measures(profiles)
    if table.find_columns_by_heading(observed_name) or (
        not observed_name and len(measures) > 1 and any(map(_is_scored_heading, measures))
    ):
        return None
    rows = RowSet(table, is_verbatim=False)
    matches = []
    for column in profiles:
        if column.type is ColumnType.TEXT and 1 < column.level_count <= MAX_MODELS + 1:
            is_observed = lexicon.is_observed_title if column.heading == SOURCE_HEADING else lexicon.is_observed_label
            for label in rows.list_labels(column.index, MAX_MODELS + 1):
                if normalize_header(label) == normalize_header(observed_name) if observed_name else is_observed(label):
                    matches.append((column.level_count, column.index, label))
    # The column with the most labels also distinguishes the forecasts.
    return max(matches, key=lambda match: match[0])[1:] if matches else None


def _is_scored_heading(column: Profile) -> bool:
    is_observed = lexicon.rate_observed_heading(column.heading) is lexicon.ObservedEvidence.STRONG
    return is_observed or lexicon.is_prediction(column.heading)


def find_series_column(table: Table, profiles: list[Profile], options: LoadOptions) -> int | None:
    """Return the column whose labels name the observed values or the models, judged by headings and labels only."""
    if observed_label := find_observed_label(table, profiles, options):
        return observed_label[0]
    user_columns = [index for name in options.model_column if (index := table.find_optional_column(name)) is not None]
    model_columns = [
        column.index
        for column in profiles
        if column.type is ColumnType.TEXT and lexicon.is_model_column(column.heading)
    ]
    # Summary rows are searched for in each series, which would be slow for more than MAX_MODELS series.
    oversized_columns = {column.index for column in profiles if column.level_count > MAX_MODELS + 1}
    return next((index for index in user_columns + model_columns if index not in oversized_columns), None)


def find_block_label_columns(table: Table, indexes: Iterable[int]) -> tuple[int, ...]:
    """Return those of `indexes` that have one label per block: a label, then a blank, and no equal adjacent labels."""
    rows = np.flatnonzero(table.find_filled_rows())
    block_columns = []
    for index in indexes:
        column = table.columns[index]
        if column.is_all_numeric or validate_labels(column.take(rows[:1])).kinds is not None:
            continue
        cells = column.take(rows)
        is_repeat = cells.numbers[1:] == cells.numbers[:-1]
        kinds = validate_labels(cells).kinds
        if kinds is not None and cells.codes is not None:
            is_repeat |= (cells.codes[1:] == cells.codes[:-1]) & (cells.codes[1:] >= 0) & (kinds[1:] == 0)
        if kinds is not None and kinds[1] and not is_repeat.any():
            block_columns.append(index)
    return tuple(block_columns)
