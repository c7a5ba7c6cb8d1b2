"""The extension's parsing of formulas in the syntax of Calc's API."""

import pytest

from regxl.calc.extension.formula_text import is_bare_call, iterate_calls


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=F(A1:A9;;B1)", [["A1:A9", "", "B1"]]),
        ('{=1+f( {1;2|3;4} ;"a;"")";SUM(A1;B1))}', [["{1;2|3;4}", '"a;"")"', "SUM(A1;B1)"]]),
        ("=F($'a;''(b'.A1;T[[x;(]:[y]])", [["$'a;''(b'.A1", "T[[x;(]:[y]]"]]),
        ("=F(F(A1);B1)", [["F(A1)", "B1"], ["A1"]]),
        ('=FF(A1)&"F(B1)"', []),
    ],
)
def test_call_arguments_are_split_at_top_level_separators(formula, expected):
    assert list(iterate_calls(formula, "F")) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('=f(SUM(A1);{1;2};")") ', True),
        ("{=F(A1)}", False),
        ("=F(A1)+1", False),
        ("=F(A1)&(B1)", False),
        ("=INDEX(F(A1);1)", False),
    ],
)
def test_bare_call_is_the_whole_formula(formula, expected):
    assert is_bare_call(formula, "F") is expected
