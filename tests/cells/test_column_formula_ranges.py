"""The rows and columns that a column's formula reads through Table references and array formulas."""

import pytest

from regxl.cells.formula_evidence import RelativeReference, get_column_formulas
from regxl.cells.metadata import SheetMetadata


def analyze_formula(text, table_ranges=None):
    """Return the analysis of `text`, which fills D2:D5."""
    metadata = SheetMetadata({(row, 4): text for row in range(2, 6)}, table_ranges=table_ranges)
    return get_column_formulas(metadata, 2, 5, {2: "Actual", 3: "Price", 4: "Forecast"})[4]


@pytest.mark.parametrize(
    ("text", "read_columns", "fitted_columns"),
    [
        ("=Sales[[#This Row],[Actual]:[Price]]", [2, 3], set()),
        ("=[@Price]*SUM(Sales[Actual])", [3], {2}),
        ("=[@Price]*SUM(Sales[[#Headers],[Actual]])", [3], set()),
        ("=[@Price]*SUM(Sales[#All])", [3], set()),
        ("=[@Price]*SUM(Sales[[Actual]:[Unknown]])", [3], set()),
        ("{=C2:C5*AVERAGE(ABS(B2:B5))}", [3], {2}),
        ('=IF([@Actual]="",0,[@Price])', [3], set()),
        ("=IF([@Actual]=0,0,[@Price])", [2, 3], set()),
        ("=[@Price]*SUM($B$5:$B$9)", [3], set()),
        ("=[@Price]*SUM($B$4:$B$9)", [3], {2}),
    ],
)
def test_columns_are_read_by_row_or_fitted(text, read_columns, fitted_columns):
    formula = analyze_formula(text)
    assert formula.references == tuple(RelativeReference(column, 0, 0) for column in read_columns)
    assert formula.fitted_columns == fitted_columns


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        pytest.param((1, 1, 2, 2), {2}, id="shares first cell"),
        pytest.param((5, 4, 9, 9), {2}, id="shares last cell"),
        pytest.param((6, 2, 9, 4), set(), id="below"),
        pytest.param((1, 5, 5, 9), set(), id="beside"),
    ],
)
def test_table_reference_counts_only_if_table_overlaps_data(bounds, expected):
    assert analyze_formula("=[@Price]*SUM(Sales[Actual])", {"sales": bounds}).fitted_columns == expected
