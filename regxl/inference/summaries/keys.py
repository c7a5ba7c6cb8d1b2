"""Evidence of summary rows in the key columns: a summary label, a missing key, or an atypical key."""

import re
from collections.abc import Sequence

import numpy as np

from regxl.cells.area import Column
from regxl.cells.labels import format_cell_label
from regxl.cells.periods import is_period
from regxl.cells.summary_labels import classify_labels
from regxl.core.cases import Indexes, Mask

# Groups have two or more cases, so summaries are at most about a third of the rows.
_MAX_SUMMARY_SHARE = 0.4
_MAX_KEY_COLUMNS = 4
_PERIOD_SAMPLE_SIZE = 25
_PERIOD_HEADING_PATTERN = re.compile(r"year|quarter|month|week|day|period|time|date|ds|t", re.IGNORECASE)


class RowKeys:
    """The key evidence of each row. `key_indexes` are the columns that hold no measurements."""

    def __init__(self, columns: Sequence[Column], headings: Sequence[str], key_indexes: Sequence[int]) -> None:
        self.label_kinds = np.zeros(len(columns[0]), np.uint8)
        for column in columns:
            if column.codes is not None:
                np.maximum(self.label_kinds, classify_labels(column), out=self.label_kinds)
        self._keys = [(columns[index], headings[index]) for index in key_indexes[:_MAX_KEY_COLUMNS]]
        self.is_missing_key = np.zeros(len(columns[0]), np.bool_)
        is_labelled = self.label_kinds > 0
        for column in columns if is_labelled.any() else ():
            # A column that only labelled rows leave blank is treated as a key.
            if (column.is_filled | is_labelled).all() and not is_labelled.all():
                self.is_missing_key |= ~column.is_filled
        self.minority_masks: list[Mask] = [is_labelled]
        """Masks of the rows that differ from the majority in one respect."""
        for index in sorted({0, *key_indexes[:_MAX_KEY_COLUMNS]}):
            if not columns[index].is_all_numeric:
                self._add_minority_masks(columns[index], is_key=index in key_indexes)

    def _add_minority_masks(self, column: Column, is_key: bool) -> None:
        is_number, is_blank = ~np.isnan(column.numbers), ~column.is_filled
        # Among numbered or dated cases, text stands for a missing key.
        is_missing = ~is_number if _is_rare(~is_number) else is_blank
        if _is_rare(is_missing):
            self.is_missing_key |= is_missing & (is_key | (self.label_kinds > 0))
        minority_masks = [is_blank, is_number, ~is_number, ~is_blank]
        if column.codes is not None:
            is_unique = (np.bincount(column.codes + 1) == 1)[column.codes + 1]
            minority_masks += [is_unique, ~is_unique]
        for mask in filter(_is_rare, minority_masks):
            if not any(np.array_equal(mask, other) for other in self.minority_masks):
                self.minority_masks.append(mask)

    def has_complete_key(self, rows: Indexes) -> Mask:
        """Return which of `rows` have a period in the cases' format, and no key that is missing or labels a summary."""
        is_complete = (self.label_kinds[rows] == 0) & ~self.is_missing_key[rows]
        has_period = False
        for column, heading in self._keys:
            sample = np.unique(np.linspace(0, len(column) - 1, _PERIOD_SAMPLE_SIZE).astype(np.intp))
            texts = [format_cell_label(column, row) for row in sample.tolist()]
            formats = list(map(_get_format, texts))
            modal_format = max(formats, key=formats.count)
            is_numbered = modal_format == "9" and is_period_heading(heading)
            if len(set(texts)) > 1 and (is_numbered or is_period(texts[formats.index(modal_format)])):
                has_period = True
                row_texts = [format_cell_label(column, row) for row in rows.tolist()]
                is_complete &= [_get_format(text) == modal_format for text in row_texts]
            elif column.codes is not None:
                # A series has several periods, so its name occurs more than once.
                is_complete &= np.bincount(column.codes + 1)[column.codes[rows] + 1] > 1
        return is_complete & has_period


def is_period_heading(heading: str) -> bool:
    return bool(_PERIOD_HEADING_PATTERN.fullmatch(heading.strip()))


def _is_rare(mask: Mask) -> bool:
    return bool(0 < np.count_nonzero(mask) <= _MAX_SUMMARY_SHARE * len(mask))


def _get_format(text: str) -> str:
    """Return `9-9` for 2024-03 and `9 a9` for 2024 Q1. Periods and other words differ in format."""
    text_format = re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))
    return text_format if is_period(text) or text.isdigit() else ""
