"""Inference of the key columns that two tables share."""

from functools import cache

import numpy as np

from regxl.cells.keys import Codes, encode_key_pair
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table, normalize_header
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.layout.case_keys import choose_keys, is_file_index
from regxl.inference.profile import ColumnType, Profile, find_labels, find_measures, profile_columns
from regxl.options import NONE, Keywords, LoadOptions, Role

_MAX_COMPARED_COLUMNS = 8

type KeyPair = tuple[Profile, Profile]


def infer_join_keys(left: Table, right: Table, options: LoadOptions) -> tuple[list[tuple[int, int]], list[Ambiguity]]:
    """Return the pairs of column indexes to join on, and the ambiguities. No pairs means a join by row position."""
    if Role.KEY in options.roles:
        return _find_named_keys(left, right, options[Role.KEY]), []
    matcher = _KeyMatcher(left, right)
    pairs = matcher.match_by_heading()
    alternatives = matcher.match_by_values(pairs)
    unmatched_pairs = [] if pairs or alternatives else matcher.list_unmatched_key_pairs()
    if not (alternatives or unmatched_pairs):
        return [(first.index, second.index) for first, second in pairs], []
    choices = [[*pairs, pair] for pair in alternatives or unmatched_pairs]
    if not pairs:
        choices.insert(1 if alternatives else 0, [])
    candidates: list[Keywords] = [
        {"key": tuple(_format_pair(left, right, pair) for pair in choice) or (NONE,)} for choice in choices
    ]
    names = " or ".join(
        f"{first.heading} and {second.heading}" for first, second in (alternatives or unmatched_pairs)[:4]
    )
    ambiguity = Ambiguity(
        "key", tuple(candidates), f"It is not clear whether these are the same key in both tables: {names}."
    )
    return [(first.index, second.index) for first, second in choices[0]], [ambiguity]


def find_key_column(table: Table, key: str, prefers_last: bool = False) -> int | None:
    """Return the index of the column `key`, or None.

    `key` is a name, or `a=b` if two tables name the column differently."""
    names = [key, *(key.split("=")[::-1] if prefers_last else key.split("="))]
    return next(
        (index for name in names if name.strip() and (index := table.find_optional_column(name)) is not None), None
    )


def _find_named_keys(left: Table, right: Table, keys: tuple[str, ...]) -> list[tuple[int, int]]:
    indexes = [(find_key_column(left, key), find_key_column(right, key, prefers_last=True)) for key in keys]
    pairs = [(first, second) for first, second in indexes if first is not None and second is not None]
    if keys and not pairs:
        table = left if indexes[0][0] is None else right
        raise InputError(
            f'The key "{keys[0]}" is not in both tables. Name a column that both have. {table.describe_all_columns()}'
        )
    return pairs


def _format_pair(left: Table, right: Table, pair: KeyPair) -> str:
    return "=".join(dict.fromkeys([left.get_column_name(pair[0].index), right.get_column_name(pair[1].index)]))


def _list_key_columns(table: Table) -> list[Profile]:
    """Return the candidate keys of `table`: labels, and integer measures except the last, which has the values."""
    profiles = profile_columns(table)
    integer_columns = [
        column
        for column in find_measures(profiles)[:-1]
        if column.is_integer
        and not (lexicon.rate_observed_heading(column.heading) or lexicon.is_model_name(column.heading))
    ]
    return [
        column
        for column in find_labels(profiles) + integer_columns
        if not (
            is_file_index(column) or lexicon.is_model_column(column.heading) or lexicon.is_level_column(column.heading)
        )
    ]


class _KeyMatcher:
    def __init__(self, left: Table, right: Table) -> None:
        self.rows = RowSet(left), RowSet(right)
        self.left, self.right = _list_key_columns(left), _list_key_columns(right)
        """The columns that are not matched yet."""
        self.get_codes = cache(self._compute_codes)

    def match_by_heading(self) -> list[KeyPair]:
        """Return the pairs with equal headings that are key-like or are needed to make the rows unique."""
        pairs = [
            (first, second)
            for first in self.left
            for second in self.right
            if first.heading and normalize_header(first.heading) == normalize_header(second.heading)
        ]
        self.left = [column for column in self.left if column not in dict(pairs)][:_MAX_COMPARED_COLUMNS]
        self.right = [column for column in self.right if column not in dict(pairs).values()][:_MAX_COMPARED_COLUMNS]
        table_codes = Codes(np.repeat([0, 1], [len(rows) for rows in self.rows]), 2)
        required = [pair_index for pair_index, pair in enumerate(pairs) if any(column.is_key_like for column in pair)]
        chosen_indexes = choose_keys(
            lambda pair_index: self.get_codes(*pairs[pair_index]), table_codes, range(len(pairs)), required
        )
        return [pairs[pair_index] for pair_index in sorted(chosen_indexes)] or pairs

    def match_by_values(self, pairs: list[KeyPair]) -> list[KeyPair]:
        """Append to `pairs` the columns that share most of their labels.

        Return the alternatives of the first ambiguous one."""
        for column in self.left:
            cases = self.rows[0].combine_codes(first.index for first, _ in pairs)
            if (cases * self.rows[0].get_codes(column.index)).level_count == cases.level_count:
                continue
            matches = [other for other in self.right if self._has_shared_labels(column, other)]
            if len(matches) > 1:
                matches = [other for other in matches if not lexicon.is_origin(other.heading)] or matches
            if len(matches) == 1 and _is_unambiguous_match(column, matches[0]):
                pairs.append((column, matches[0]))
                self.right.remove(matches[0])
            elif matches:
                return [(column, other) for other in matches]
        return []

    def list_unmatched_key_pairs(self) -> list[KeyPair]:
        return [
            (first, second) for first in self.left for second in self.right if first.is_key_like and second.is_key_like
        ]

    def _compute_codes(self, first: Profile, second: Profile) -> Codes:
        return encode_key_pair(self.rows[0].get_column(first.index), self.rows[1].get_column(second.index))

    def _has_shared_labels(self, first: Profile, second: Profile) -> bool:
        if (first.type is ColumnType.DATE) != (second.type is ColumnType.DATE):
            return False
        codes, left_row_count = self.get_codes(first, second), len(self.rows[0])
        left, right = (codes.take(side).sizes[1:] > 0 for side in (slice(left_row_count), slice(left_row_count, None)))
        return 2 * int((left & right).sum()) >= max(min(int(left.sum()), int(right.sum())), 1)


def _is_unambiguous_match(first: Profile, second: Profile) -> bool:
    """Return whether two columns with shared labels are the same key.

    Any two counters from 1 overlap, so integer columns also need a common word in their headings."""
    if any(column.type is ColumnType.TEXT or column.is_date for column in (first, second)):
        return True
    return not set(lexicon.split_words(first.heading)).isdisjoint(lexicon.split_words(second.heading))
