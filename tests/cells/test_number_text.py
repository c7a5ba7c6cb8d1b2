"""Parsing of numbers and error values that are stored as text."""

import math
import random

import pytest

from regxl import ErrorValue
from regxl.cells.number_text import NumberText, parse_cell_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("+12", NumberText(12, 12)),
        ("1,234", NumberText(1234, 1.234)),
        ("0,123", NumberText(None, 0.123)),
        ("1.1%", NumberText(0.011, None)),
        ("($1,200.50)", NumberText(-1200.5, None)),
        ("$(3)", NumberText(-3, -3)),
        ("−1 234,5 €", NumberText(None, -1234.5)),
        ("12,34,567", NumberText(1234567, None)),
        ("2e3%", NumberText(20, 20)),
        (" n/a ", ErrorValue.NA),
        ("#div/0!", ErrorValue.DIV0),
        (" ", None),
    ],
)
def test_formatted_text_has_expected_value(text, expected):
    assert parse_cell_text(text) == expected


@pytest.mark.parametrize("text", ["(3", "3)", "(-3)", "-$-3", "$3%", "1,23,4", "1e999", "1" * 65])
def test_malformed_number_stays_text(text):
    assert parse_cell_text(f" {text} ") == text


def test_random_text_gives_finite_number_or_stays_text():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("0123456789.,()%$€-+−eE '\u00a0#N/A٣\0", k=rng.randrange(10)))
        parsed = parse_cell_text(text)
        if isinstance(parsed, NumberText):
            values = [value for value in (parsed.with_dot, parsed.with_comma) if value is not None]
            assert values and all(map(math.isfinite, values)), text
        else:
            assert parsed == (text.strip() or None) or isinstance(parsed, ErrorValue), text


@pytest.mark.parametrize("decimal_mark", ".,")
@pytest.mark.parametrize("grouping", ["", ","])
def test_formatted_numbers_round_trip(decimal_mark, grouping):
    rng = random.Random(0)
    for _ in range(400):
        decimal_count = rng.randrange(5)
        magnitude = 10 ** rng.randrange(13)
        number = rng.randint(-magnitude, magnitude) / 10**decimal_count
        text = f"{number:{grouping}.{decimal_count}f}"
        if decimal_mark == ",":
            text = text.translate(str.maketrans(".,", ",."))
        assert parse_cell_text(text).get_value(decimal_mark) == number


def test_float_repr_round_trips():
    rng = random.Random(0)
    numbers = [math.ldexp(rng.uniform(-1, 1), rng.randint(-1074, 1023)) for _ in range(1000)]
    for number in [0.0, 5e-324, 1.7976931348623157e308, *numbers]:
        assert parse_cell_text(repr(number)).get_value(".") == number
