"""Which key cells identify the same row."""

from dataclasses import replace

import numpy as np
import pytest

from regxl.cells.area import Column
from regxl.cells.keys import encode_key_pair, encode_keys


def build_parsed_column(texts):
    """Return `texts` as a text file's reader does: as numbers, with the text available on demand."""
    return replace(Column.from_cells(list(map(float, texts))), read_verbatim=lambda: Column.from_cells(texts))


def list_codes(codes):
    return codes.renumber_by_appearance().codes.tolist()


def test_leading_zeros_are_significant_if_either_column_has_both_spellings():
    both_spellings, one_spelling = build_parsed_column(["007", "7"]), build_parsed_column(["7"])
    assert list_codes(encode_key_pair(both_spellings, one_spelling)) == [0, 1, 1]
    assert list_codes(encode_key_pair(one_spelling, both_spellings)) == [0, 1, 0]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["007", "000", "0a"], [0, 1, 2, 0, 1]),
        (["007", "7", "0"], [0, 1, 2, 1, 2]),
        (["007", "0a", "a"], [0, 1, 2, 0, 3]),
    ],
)
def test_digit_strings_match_numbers_unless_two_would_merge(texts, expected):
    assert list_codes(encode_key_pair(Column.from_cells(texts), Column.from_cells([7, 0]))) == expected


@pytest.mark.parametrize("missing_key", [" ", "#N/A", None])
def test_missing_key_has_code_zero(missing_key):
    codes = encode_keys(Column.from_cells(["A", missing_key, "B"])).codes
    assert np.flatnonzero(codes == 0).tolist() == [1]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        pytest.param(["01/02/2024", "2024-02-01"], [0, 0], id="day first"),
        pytest.param(["01/02/2024", "2024-01-02"], [0, 0], id="month first"),
        pytest.param(["01/02/2024", "2024-01-02", "2024-02-01"], [0, 1, 2], id="tie"),
    ],
)
def test_ambiguous_date_takes_field_order_with_more_matches(texts, expected):
    assert list_codes(encode_keys(Column.from_cells(texts))) == expected
