"""The cells that one formula reads, and whether it aggregates its own line."""

import pytest

from regxl.cells.cell_dependencies import iterate_precedents
from regxl.cells.formula_evidence import MAX_PRECEDENT_COUNT
from regxl.cells.formula_text import is_aggregate_formula
from regxl.cells.metadata import SheetMetadata


def list_first_cells(formulas, is_filled_across=False):
    """Return the sheet, top row and left column of each precedent of E5."""
    precedents = iterate_precedents(SheetMetadata(formulas), (5, 5), is_filled_across)
    return sorted((precedent.sheet, precedent.rows[0], precedent.columns[0]) for precedent in precedents)


@pytest.mark.parametrize(("is_filled_across", "expected"), [(False, ("", 2, 1)), (True, ("", 1, 2))])
def test_reference_that_is_absolute_along_fill_is_skipped(is_filled_across, expected):
    assert list_first_cells({(5, 5): "=$A2+B$1+$C$3"}, is_filled_across) == [expected]


def test_circular_reference_is_followed_once():
    assert list_first_cells({(5, 5): "=A1", (1, 1): "=E5"}) == [("", 1, 1), ("", 5, 5)]


def test_other_sheet_is_not_followed_into_own_formulas():
    assert list_first_cells({(5, 5): "=Other!A1", (1, 1): "=B2"}) == [("Other", 1, 1)]


@pytest.mark.parametrize(("extra_row_count", "is_followed"), [(0, True), (1, False)])
def test_range_is_followed_up_to_cell_limit(extra_row_count, is_followed):
    formulas = {(5, 5): f"=SUM(A1:B{MAX_PRECEDENT_COUNT // 2 + extra_row_count})", (1, 1): "=G9"}
    assert (("", 9, 7) in list_first_cells(formulas)) == is_followed


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SUM(B3:B4)", True),
        ("=SUM(B4:B4)", False),
        ("=B3+B4", True),
        ("=B3+B4+A4", False),
        ("=B3*B4", False),
        ("=SUM(B2:B4)+A4", False),
        ("=SUMPRODUCT(B2:B4,A2:A4)/A5", True),
    ],
)
def test_aggregate_reads_several_cells_of_own_column(formula, expected):
    assert is_aggregate_formula(formula, 5, 2, is_horizontal=False) == expected
