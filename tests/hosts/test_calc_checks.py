"""The data checks in a real Calc."""

import pytest

SHEET = "Sheet1"
SALES = [409, 487, 420, 325, 447, 501, 388, 452, 430, 366, 475, 412]


@pytest.fixture
def book(book):
    """A sheet whose moving average includes the observed value of its own row."""
    book.write(SHEET, "A1", [["Month", "Sales", "MA3 forecast", "Naive"]])
    book.write(SHEET, "A2", [[month, sales] for month, sales in enumerate(SALES, 1)])
    for row in range(4, 14):
        book.set_formula(SHEET, f"C{row}", f"=AVERAGE(B{row - 2}:B{row})", False)
        book.set_formula(SHEET, f"D{row}", f"=B{row - 1}", False)
    return book


@pytest.mark.parametrize(("function", "address"), [("REG_CHECK", "H1:J3"), ("REG_EXPLAIN", "L1:L3")])
def test_formula_names_leaking_cell(book, function, address):
    book.set_formula(SHEET, address, f"={function}(B1:B13,C1:D13)", True)
    assert "C4 (=AVERAGE(B2:B4))" in str(book.read(SHEET, address))
