"""Formulas that measure an error, whose columns must not be scored as models."""

import pytest

from regxl.cells.error_formulas import ErrorMeasure, match_error_measure
from regxl.cells.formula_parser import Opaque, parse_formula

DIFFERENCE = ErrorMeasure(1, 2)


def match_formula(text):
    return match_error_measure(parse_formula(text, 5, "Data", lambda *_: Opaque()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=SQRT((A5-B5)*(A5-B5))", DIFFERENCE),
        ("=ROUNDUP(A5-B5,1)", DIFFERENCE),
        ("=ROUNDDOWN(A5-B5,1)", DIFFERENCE),
        ("=MAX(0,A5-B5)", DIFFERENCE),
        ("=IFNA(A5-B5,0)", DIFFERENCE),
        ("=IF(A5=0,NA(),A5-B5)", DIFFERENCE),
        ("=IF(A5>B5,A5-B5,B5-A5)", DIFFERENCE),
        ("=ABS(A5-B5)/AVERAGE(A5,B5)", DIFFERENCE),
        ("=A5/B5-1", ErrorMeasure(1, 2, 2)),
        ("=1-A5/B5", ErrorMeasure(2, 1, 2)),
        ("=100-100*ABS(A5-B5)/A5", ErrorMeasure(1, 2, 1)),
    ],
)
def test_error_formula_is_matched(text, expected):
    assert match_formula(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "=A4-B5",
        "=A5-B4",
        "=A5-A5",
        "=A4:A5-B5",
        "=A5:A6-B5",
        "=A5:B5-C5",
        "=A5/B4-1",
        "=1-A5/B4",
        "=A5/B5-2",
        "=1-(A5-B5)",
        "=1-A5",
        "=(A5-B5)*C5",
        "=(A5-B5)/C5",
        "=(A5-B5)/LN(A5)",
        "=IF(A5>0,A5-B5,C5)",
        "=IF(A5>0,A5-B5,A5-C5)",
        "=IF(A5>0,1,0)",
    ],
)
def test_other_formula_is_not_matched(text):
    assert match_formula(text) is None
