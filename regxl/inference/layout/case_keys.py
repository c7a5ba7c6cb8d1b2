"""Selection of the key columns that identify a case in a table that repeats each case for each label."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce
from operator import mul

import numpy as np

from regxl.cells.keys import Codes
from regxl.cells.row_set import RowSet
from regxl.inference import lexicon
from regxl.inference.profile import ColumnType, Profile
from regxl.inference.roles.keys import is_time

_MAX_CANDIDATES = 16
_SAMPLE_SIZE = 6_000
_MIN_SAMPLED_LABELS = 3


def rank_key_candidates(profiles: list[Profile], excluded: Collection[int]) -> list[int]:
    """Return the columns that could be keys, the likeliest first."""
    columns = [column for column in profiles if column.type is not ColumnType.EMPTY and column.index not in excluded]
    columns = [column for column in columns if not lexicon.is_case_attribute(column.heading)]
    dates = sorted(filter(is_time, columns), key=lambda column: lexicon.is_origin(column.heading))

    def compute_rank(column: Profile) -> tuple[bool, ...]:
        is_decimal = column.type is ColumnType.NUMBER and not column.is_integer
        # A second date is the forecast origin, which may differ between models.
        may_differ = column in dates[1:] or lexicon.is_model_column(column.heading)
        return is_decimal or is_file_index(column), column.is_measure, may_differ, not column.is_key_like

    return [column.index for column in sorted(columns, key=compute_rank)][:_MAX_CANDIDATES]


def is_file_index(column: Profile) -> bool:
    """Return whether `column` is the row index that pandas or R writes. It cannot be a key between files."""
    return lexicon.split_words(column.heading)[:1] in ((), ("unnamed",), ("index",)) and column.is_row_number


def sample_cases(rows: RowSet, keys: Sequence[int]) -> RowSet:
    """Return the `rows` that have a random subset of the labels of `keys`, so that each sampled case is complete."""
    for index in keys:
        if len(rows) <= 2 * _SAMPLE_SIZE:
            break
        codes = rows.get_codes(index)
        if codes.level_count > _MIN_SAMPLED_LABELS and 4 * codes.duplicate_count > len(codes):
            labels = np.flatnonzero(codes.sizes)
            label_count = max(len(labels) * _SAMPLE_SIZE // len(rows), _MIN_SAMPLED_LABELS)
            is_kept = np.zeros(codes.count, np.bool_)
            is_kept[np.random.default_rng(0).choice(labels, label_count, replace=False)] = True
            rows = rows.select(is_kept.take(codes.codes))
    return rows


def count_matched_rows(cases: Codes, labels: Codes) -> int:
    """Return how many rows can be matched with a row of the same case under another label."""
    case_labels = cases * labels
    max_sizes, is_used = np.zeros(cases.count, np.intp), case_labels.sizes > 0
    np.maximum.at(max_sizes, cases.codes[case_labels.first_rows[is_used]], case_labels.sizes[is_used])
    return len(cases) - int(max_sizes.sum())


def choose_keys(
    get_codes: Callable[[int], Codes], labels: Codes, candidates: Sequence[int], required: Sequence[int] = ()
) -> list[int]:
    """Return `required` plus a minimal set of `candidates` that is unique within a label and shared across `labels`."""

    def combine_codes(keys: Iterable[int]) -> Codes:
        return reduce(mul, map(get_codes, keys), Codes(np.zeros(len(labels), np.intp), 1))

    keys, cases = list(required), combine_codes(required)
    duplicate_count = (cases * labels).duplicate_count
    if not duplicate_count:
        return keys
    matched_count = count_matched_rows(cases, labels)
    matched_shares = {
        index: round(count_matched_rows(cases * get_codes(index), labels) / max(matched_count, 1), 1)
        for index in candidates
        if index not in required
    }
    for index in sorted(matched_shares, key=matched_shares.__getitem__, reverse=True):
        refined_cases = cases * get_codes(index)
        remaining_count = (refined_cases * labels).duplicate_count if duplicate_count else 0
        if remaining_count == duplicate_count:
            continue
        # A column that differs between the labels would resolve a few repeats by splitting most cases.
        kept_count = count_matched_rows(refined_cases, labels)
        if 2 * kept_count >= matched_count or (kept_count and 4 * (duplicate_count - remaining_count) > len(labels)):
            keys, cases, duplicate_count, matched_count = [*keys, index], refined_cases, remaining_count, kept_count
    for index in reversed(keys[len(required) : -1]):
        other_keys = [key for key in keys if key != index]
        if combine_codes(other_keys).level_count == cases.level_count:
            keys = other_keys
    return keys
