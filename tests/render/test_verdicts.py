"""The sentences for given results of the paired test."""

from dataclasses import replace

import pytest

from regxl.analysis.leads import Lead, Verdict
from regxl.core.significance import FixedEffect
from regxl.render.sentences import verdicts
from tests.render.sheet_reader import build_findings


@pytest.fixture(scope="module")
def findings():
    errors = {"A": [1, 2, 1, 3], "B": [2, 1, 4, 4], "C": [3, 5, 2, 4], "D": [5, 3, 6, 2]}
    return build_findings(errors, metric="MAE", independent=True)


@pytest.fixture(scope="module")
def make_test(findings):
    def replace_fields(rival="B", verdict=Verdict.TOO_CLOSE, p_value=0.2, **fields):
        fields = {"cases_needed": None} | fields
        return replace(findings.leads[0].duels[0], rival=rival, verdict=verdict, adjusted_p_value=p_value, **fields)

    return replace_fields


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        pytest.param([(Verdict.REAL, 0.01)], "over B is real (p = 0.01)", id="one rival"),
        pytest.param(
            [(Verdict.REAL, 0.01), (Verdict.TOO_CLOSE, 0.3)],
            "over C is too close to call (adjusted p = 0.3); its lead over B is real (adjusted p = 0.01)",
            id="beaten rival last",
        ),
        pytest.param(
            [(Verdict.REAL, 1e-5)] * 3, "over every other model is real (adjusted p < 0.001)", id="all beaten"
        ),
        pytest.param([(Verdict.TOO_CLOSE, 1)] * 2, "over B and C is too close to call (adjusted p = 1)", id="p of 1"),
        pytest.param(
            [(Verdict.FEW_CASES, 0.05)],
            "over B is too close to call (p = 0.05), as it rests on a few cases",
            id="few cases",
        ),
        pytest.param(
            [(Verdict.FEW_CASES, 0.01)],
            "over B rests on a few cases, which the plain test that you asked for (p = 0.01) does not allow for",
            id="significant with few cases",
        ),
    ],
)
def test_lead_has_a_clause_for_each_verdict(findings, make_test, results, expected):
    tests = tuple(make_test(rival, *result) for rival, result in zip("BCD", results, strict=False))
    text = verdicts.describe_lead(findings, Lead("MAE", "A", tests))
    assert text == f"A's MAE lead {expected}, assuming independent rows."


def test_tied_rival_shares_the_lead(findings, make_test):
    tests = make_test("B", difference=0), make_test("C", Verdict.UNTESTABLE)
    text = verdicts.describe_lead(findings, Lead("MAE", "A", tests))
    assert text == "The MAE lead of A and B over C cannot be tested, as the gap is the same in every case."


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"serial": True}, "correlation between neighbouring rows"),
        ({"cycle": 12}, "correlation between rows 12 apart"),
        ({"repeats": 3}, "3 rows for each observed value"),
        ({"single_origin": True}, "errors that accumulate from one forecast origin"),
    ],
)
def test_dependence_of_any_test_is_reported(findings, make_test, fields, expected):
    assert verdicts.describe_dependence(findings, [make_test(), make_test(**fields)]) == f"allowing for {expected}"


@pytest.mark.parametrize(
    ("cases_needed", "short_of", "expected"),
    [
        (None, "cases", ""),
        (4000, "cases", "About 4,000 cases would settle a gap of that size."),
        (40, "periods", "About 40 cases, from more periods, would settle a gap of that size."),
        (4001, "cases", "Not even 1,000 times as many cases would settle a gap of that size."),
    ],
)
def test_required_sample_is_reported_up_to_a_limit(findings, make_test, cases_needed, short_of, expected):
    test = make_test(cases_needed=cases_needed, short_of=short_of)
    assert verdicts.describe_required_sample(findings, [test]) == expected


@pytest.mark.parametrize(
    ("exceptions", "expected"), [((), "holds in each of them"), (("y",), "does not hold over B in y")]
)
def test_conditional_test_reports_its_exceptions(findings, make_test, exceptions, expected):
    tests = [make_test(conditional_on=(FixedEffect("periods", ("x", "y"), exceptions),))]
    assert verdicts.describe_dependence(findings, tests) == "assuming independent rows, for these 2 periods only"
    assert list(verdicts.describe_scope(findings, tests)) == [
        f"With only 2 periods, the result may not extend to others. The lead {expected}."
    ]


@pytest.mark.parametrize(
    ("verdict", "p_value", "expected"),
    [
        (Verdict.REAL, 0.01, "the lead is real"),
        (Verdict.FEW_CASES, 0.01, Verdict.FEW_CASES.value),
        (Verdict.FEW_CASES, 0.05, f"too close to call, and {Verdict.FEW_CASES.value}"),
    ],
)
def test_short_verdict_depends_on_significance(make_test, verdict, p_value, expected):
    assert verdicts.format_short_verdict(make_test("B", verdict, p_value)) == expected
