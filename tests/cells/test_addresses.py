"""A1 addresses."""

import pytest

from regxl.cells.addresses import Reference, format_column_letters, parse_column_letters
from regxl.errors import ErrorValue, InputError


@pytest.mark.parametrize(("number", "letters"), [(1, "A"), (26, "Z"), (27, "AA"), (702, "ZZ"), (16_384, "XFD")])
def test_column_letters_round_trip(number, letters):
    assert format_column_letters(number) == letters
    assert parse_column_letters(letters.lower()) == number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b2", "'Default'!$B$2:$B$2"),
        ("=Data!$C$9:A1", "'Data'!$A$1:$C$9"),
        ("'It''s'!B:C", "'It''s'!$B:$C"),
        ("2:3", "'Default'!$A$2:$XFD$3"),
        ("XFD1048576", "'Default'!$XFD$1048576:$XFD$1048576"),
    ],
)
def test_reference_is_normalized(text, expected):
    assert str(Reference.parse(text, "Default")) == expected


@pytest.mark.parametrize("text", ["", "B", "2", "A0", "XFE1", "A1048577", "A1:B", "A1:2", ":"])
def test_invalid_reference_is_ref_error(text):
    with pytest.raises(InputError) as caught:
        Reference.parse(text)
    assert caught.value.error is ErrorValue.REF
