"""The references, error measures and fits that are detected in a filled-down formula."""

import random

import pytest

from regxl.cells.formula_evidence import MAX_PRECEDENT_DEPTH, get_column_formulas
from regxl.cells.formula_parser import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from regxl.cells.formula_text import shift_formula
from regxl.cells.metadata import SheetMetadata

A, B, C, F, G, H = 1, 2, 3, 6, 7, 8
HEADINGS = {A: "Month", B: "Actual", C: "Plan [old]", F: "My model", G: "Result"}
FIRST_ROW, LAST_ROW = 2, 25


def analyze_cells(formulas, **metadata):
    return get_column_formulas(SheetMetadata(formulas, sheet_name="Data", **metadata), FIRST_ROW, LAST_ROW, HEADINGS)


def fill_down(text):
    """Return column G filled down with `text`, which is the formula of G5."""
    return {(row, G): shift_formula(text, row - 5, 0) for row in range(5, LAST_ROW + 1)}


def analyze_formula(text, other_cells=None, **metadata):
    return analyze_cells(fill_down(text) | (other_cells or {}), **metadata).get(G)


def get_offsets(formula):
    return {reference.column: reference.last_offset for reference in formula.references}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=AVERAGE(B3:B5)", {B: 0}),
        ("=AVERAGE($B$2:B4)", {B: -1}),
        ("=AVERAGE(B5:$B$25)", {B: 20}),
        ("=(B4+B6)/2", {B: 1}),
        ("=$H$1*B4+(1-$H$1)*G4", {B: -1, G: -1}),
        ("=alpha*B4+K5+$B$2", {B: -1}),
        ("=SUM(A5:C5)", {A: 0, B: 0, C: 0}),
        ("=[@Actual]*1.1", {B: 0}),
        ("=Table1[[#This Row],[Actual]]+Table1[@[Plan '[old']]]", {B: 0, C: 0}),
        ("=SUM(Table1[[#This Row];[Month]:[Actual]])", {A: 0, B: 0}),
        ('=IF(B5="","",B4)', {B: -1}),
        ('=IF(B5<>"",F4,C4)', {C: -1, F: -1}),
        ("=IF(ISBLANK(B5);NA();B4)", {B: -1}),
        ('=IF(B5=0,"",B4)', {B: -1}),
        ("=IF(ISNUMBER(B5),B5,F5)", {B: 0, F: 0}),
        ("=IF(B5>0,F4,G4)", {B: 0, F: -1, G: -1}),
        ("=ROW(B5)*2+ROWS($B$2:B5)", {}),
        ("=Other!B5+'a b'!B5:C6+$Other.B5+$'a b'.B5:C6+[1]Data!B5+Other!rate+F4", {F: -1}),
        ("=Data!B5+$Data.F4", {B: 0, F: -1}),
        ('=_xlfn.STDEV.S(B2:B4)*LOG10(F4)*1E-3*5%&"B5"', {B: -1, F: -1}),
        ("=SUMPRODUCT(B2:B4,{0.2;0.3;0.5})", {B: -1}),
    ],
)
def test_relative_references_have_row_offsets(text, expected):
    formula = analyze_formula(text)
    assert (formula.cell, formula.text, get_offsets(formula)) == ("G5", text, expected)
    assert not formula.fitted_columns


@pytest.mark.parametrize(
    ("text", "difference", "divisor"),
    [
        ("=B5-F5", (B, F), None),
        ("=+ABS( $F5 - B5 )", (F, B), None),
        ("=(B5-F5)^2", (B, F), None),
        ("=(B5-F5)*(B5-F5)", (B, F), None),
        ("=POWER(B5-F5;2)", (B, F), None),
        ("=ABS(B5-F5)/B5*100", (B, F), B),
        ("=100*ABS((F5-B5)/ABS(B5))", (F, B), B),
        ("=F5/B5-1", (F, B), B),
        ("=1-F5/B5", (B, F), B),
        ("=MAX(0,1-ABS(B5-F5)/B5)", (B, F), B),
        ("=ABS(B5-F5)/((B5+F5)/2)", (B, F), None),
        ('=IF(OR(B5="",F5=""),"",IFERROR(ROUND((B5-F5)/F5,2),NA()))', (B, F), F),
        ("=IF(B5>F5,B5-F5,F5-B5)", (B, F), None),
        ("=[@Actual]-[@[My model]]", (B, F), None),
    ],
)
def test_error_measures_name_their_columns(text, difference, divisor):
    formula = analyze_formula(text)
    assert (formula.difference, formula.divisor) == (difference, divisor)


@pytest.mark.parametrize(
    "text",
    [
        *("=B5-F4", "=B5+F5", "=B5-F5+A5", "=B5-Other!F5", "=EXP(B5-F5)", "=B5-1", "=B5-B5", "=B5-K5", "=F5/B5"),
        *("=(B5-F5)/A5", "=(B5-F5)*$H$1", "=F5+0.3*(B5-F5)", "=IF(A5>3,B5-F5,C5)", "=IF(A5>3,B5-F5,B5-C5)"),
    ],
)
def test_other_formulas_are_not_error_measures(text):
    formula = analyze_formula(text)
    assert (formula.difference, formula.divisor) == (None, None)


@pytest.mark.parametrize(
    ("text", "other_cells", "expected"),
    [
        ("=FORECAST(A5,$B$2:$B$25,$A$2:$A$25)", {}, {A, B}),
        ("=AVERAGE(B:B)", {}, {B}),
        ("=AVERAGE(Table1[Actual])", {}, {B}),
        ("=AVERAGE($B$2:$B$4)", {}, set()),
        ("=$H$1*A5", {(1, H): "=SLOPE(B2:B25,A2:A25)"}, {A, B}),
        ("=$H$1*A5", {(1, H): "=H2*2", (2, H): "=H1+AVERAGE(B2:B25)"}, {B}),
        ("=$H$1*A5", {(1, H): "=B7"}, set()),
        ("=$H$1*A5", {(1, H): "=AVERAGE(Other!B2:B25)"}, set()),
        ("=F5*VLOOKUP(A5,$J$2:$K$13,2)", {(9, 11): "=AVERAGE(C9,C21)"}, {C}),
        ("=$B$25", {(25, B): "=AVERAGE(B2:B24)"}, {B}),
    ],
)
def test_columns_read_as_a_whole_are_fitted(text, other_cells, expected):
    assert analyze_formula(text, other_cells).fitted_columns == expected


def test_precedent_depth_is_limited():
    def get_fitted_columns(depth):
        chain = {(row, H): f"=H{row + 1}" for row in range(1, depth)} | {(depth, H): "=AVERAGE(B2:B25)"}
        return analyze_formula("=$H$1", chain).fitted_columns

    assert get_fitted_columns(MAX_PRECEDENT_DEPTH) == {B}
    assert not get_fitted_columns(MAX_PRECEDENT_DEPTH + 1)


def test_structured_references_to_other_tables_are_ignored():
    table_ranges = {"own": (1, A, LAST_ROW, G), "beside": (1, 10, LAST_ROW, 12)}
    formula = analyze_formula("=SUM(Own[Month],Beside[Actual],Remote[My model])", table_ranges=table_ranges)
    assert formula.fitted_columns == {A}


def test_seed_rows_and_totals_are_not_the_pattern():
    other_cells = {(3, G): "=B3", (4, G): "=B4", (LAST_ROW, G): "=SUM(G2:G24)"}
    formula = analyze_formula("=0.3*B4+0.7*G4", other_cells)
    assert (formula.cell, formula.rows, get_offsets(formula)) == ("G5", range(5, LAST_ROW), {B: -1, G: -1})


def test_subtotals_and_rows_outside_the_table_are_not_filled_down():
    subtotals = {(row, B): f"=SUM(B{row - 3}:B{row - 1})" for row in (5, 9, 13)}
    assert analyze_cells(subtotals | {(row, G): f"=B{row}" for row in (30, 31, 32)}) == {}


def test_array_formulas_are_analyzed_elementwise():
    texts = {C: "{=TREND(B2:B25;A2:A25)}", F: "=B1:B24*H1", G: "{=ABS(B2:B25-F2:F25)}"}
    formulas = analyze_cells({(row, column): text for column, text in texts.items() for row in range(2, 26)})
    assert (formulas[C].fitted_columns, formulas[C].references) == ({A, B}, ())
    assert get_offsets(formulas[F]) == {B: -1}
    assert (formulas[G].difference, formulas[G].fitted_columns) == ((B, F), set())


@pytest.mark.parametrize(
    "text",
    [
        *("=AVERAGE(OFFSET(B5,-3,0,3))", '=INDIRECT("B"&ROW())', "=SUM(INDEX(B:B,2):B5)", "=B5-", "=ABS(B5", "=B5 F5"),
        "=" + "(" * 1100 + "B5" + ")" * 1100,
        "=" + "-" * 1100 + "B5",
        "=B5" + "+1" * (MAX_FORMULA_DEPTH + 1),
        '=B5&"' + "x" * MAX_FORMULA_LENGTH + '"',
        "=" + "[" * 8000,
    ],
    ids=lambda text: text[:20],
)
def test_unsupported_formulas_give_no_evidence(text):
    assert analyze_formula(text) is None


TOKENS = ["B5", "$B$2", "F:F", "IF(", "ABS(", "[@Actual]", "T[", "#", '"', "1", *"()[]{}',;:!.$@%^*/+-= "]


def test_random_formulas_reference_only_columns_in_their_text():
    rng = random.Random(0)
    texts = ["=" + "".join(rng.choices(TOKENS, k=rng.randrange(1, 6))) for _ in range(600)]
    formulas = list(filter(None, map(analyze_formula, texts)))
    assert formulas
    for formula in formulas:
        assert {*get_offsets(formula), *formula.fitted_columns} <= {B, C, F}, formula.text
