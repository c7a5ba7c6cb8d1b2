"""Dependencies between the columns of a table, and the paths by which a forecast reads the observed value."""

from dataclasses import replace

import pytest

from regxl.cells.area import Area
from regxl.cells.formula_dependencies import find_leak_paths, get_table_formulas
from regxl.cells.formula_text import shift_formula
from regxl.cells.locators import LineLocator
from regxl.cells.metadata import SheetMetadata
from regxl.cells.table import Table

OBSERVED, FIRST, SECOND = 0, 1, 2


def make_table(*formulas):
    """Return the table C1:E30. `formulas` are those of D15 and E15, and are filled from row 14 to row 30."""
    cells = {
        (row, column): shift_formula(text, row - 15, 0)
        for column, text in enumerate(formulas, 4)
        for row in range(14, 31)
    }
    area = Area.from_rows([["y", "first", "second"], *[[1.0, 2.0, 3.0]] * 29], top=1, left=3, sheet="Data")
    area.metadata = SheetMetadata(cells)
    return Table.from_area(area, ["y", "first", "second"], has_header=True)


def test_columns_are_table_indexes():
    formulas = get_table_formulas(make_table("=AVERAGE($C$2:$C$30)+A15", "=(C15-D15)/C15"))
    assert (formulas[FIRST].cell, formulas[FIRST].references) == ("D14", ())
    assert formulas[FIRST].fitted_columns == {OBSERVED}
    assert [(reference.column, reference.last_offset) for reference in formulas[SECOND].references] == [(0, 0), (1, 0)]
    assert (formulas[SECOND].difference, formulas[SECOND].divisor) == ((OBSERVED, FIRST), OBSERVED)


@pytest.mark.parametrize(
    ("formulas", "expected"),
    [
        (["=AVERAGE(C13:C15)", "=AVERAGE(C12:C14)"], {FIRST: (FIRST, OBSERVED)}),
        (["=0.4*C15+0.6*D14", "=D14"], {FIRST: (FIRST, OBSERVED)}),
        (["=0.4*C15+0.6*D14", "=D15"], {FIRST: (FIRST, OBSERVED), SECOND: (SECOND, FIRST, OBSERVED)}),
        (["=AVERAGE(C14:C16)", "=D14"], {FIRST: (FIRST, OBSERVED), SECOND: (SECOND, FIRST, OBSERVED)}),
        (["=D14+0.3*E14", "=C15-D15"], {SECOND: (SECOND, OBSERVED)}),
        (["=0.4*C14+0.6*D14", "=D15"], {}),
        (["=0.4*C3+0.6*D16"], {FIRST: (FIRST, OBSERVED)}),
        (["=E15", "=D15"], {}),
    ],
    ids=["window", "level", "same-row level", "centred", "error correction", "smoothing", "backward", "circular"],
)
def test_offsets_add_along_leak_paths(formulas, expected):
    assert find_leak_paths(get_table_formulas(make_table(*formulas)), OBSERVED) == expected


def test_later_rows_are_above_in_newest_first_table():
    formulas = get_table_formulas(make_table("=AVERAGE(C15:C17)", "=AVERAGE(C16:C18)"))
    assert find_leak_paths(formulas, OBSERVED, is_newest_first=True) == {FIRST: (FIRST, OBSERVED)}


def test_offsets_follow_ranges_that_start_in_different_rows():
    """The forecast in row 15 is for the observed value in row 16."""
    table = make_table("=AVERAGE(C13:C15)")
    table.locators[OBSERVED] = replace(table.locators[OBSERVED], start=2)
    formulas = get_table_formulas(table)
    assert formulas[FIRST].references[0].last_offset == -1
    assert find_leak_paths(formulas, OBSERVED) == {}


@pytest.mark.parametrize(("sheet", "is_horizontal"), [("Other", False), ("Data", True)])
def test_columns_must_be_vertical_on_one_sheet(sheet, is_horizontal):
    table = make_table("=C15")
    table.locators[OBSERVED] = LineLocator(replace(table.area, sheet=sheet), 0, is_horizontal=is_horizontal)
    assert get_table_formulas(table) == {}
