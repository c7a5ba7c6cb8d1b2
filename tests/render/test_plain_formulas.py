"""The text of expanded formulas. tests/hosts evaluates them in LibreOffice."""

import pytest

from regxl.render.plain_formulas import FormulaScope


@pytest.mark.parametrize(
    ("formula", "weight", "expected"),
    [
        ("MEAN[ABS(error)]", "", 'AVERAGE(IF(u,ABS(e),""))'),
        ("MEAN[error]", "w", "(SUM(IF(u,w*(e),0))/SUM(IF(u,w,0)))"),
        ("TOTAL[error]", "", "SUM(IF(u,e,0))"),
        ("COUNT[weight]", "", "SUM(IF(u,1,0))"),
        ("MAXIMUM[error]", "w", 'IF(SUM(u),MAX(IF(u,e,"")),#DIV/0!)'),
        ("MEDIAN[error]", "", 'IF(SUM(u),MEDIAN(IF(u,e,"")),#DIV/0!)'),
        ("LAGGED[error]", "w", 'AVERAGE(IF(h,d,""))'),
    ],
)
def test_aggregate_is_expanded_over_the_used_rows(formula, weight, expected):
    scope = FormulaScope("u", {"error": "e"}, weight, lagged=FormulaScope("h", {"error": "d"}))
    assert scope.expand(formula) == expected


def test_unknown_aggregate_is_rejected():
    with pytest.raises(ValueError, match="MODE"):
        FormulaScope("u", {}).expand("MODE[1]")
