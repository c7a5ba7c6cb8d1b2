"""The shipped wrappers, run in the interpreter against the real `evaluate`."""

import pytest

from regxl.cells.addresses import SHEET_ROWS
from regxl.formulas.catalogue import FORMULAS
from tests.benchmarks.com import pack_range
from tests.hosts import vba_packing
from tests.hosts.vba import OMITTED
from tests.hosts.wine_values import Array, Error

DIV0 = Error(2007)
VALUE = Error(2015)
NUM = Error(2036)
SAMPLE_ROWS = [["Actual", "A", "Note", "B"], *([10, predicted, "x", 7] for predicted in (10, 10, 10, 2))]


def count_sent_cells(excel):
    _, arguments = excel.bridge.calls[-1]
    areas = [area for argument in arguments.items if argument is not None for area in argument.items]
    return sum(len(block.items[2].items) for area in areas for block in area.items[5].items)


def test_whole_columns_send_only_used_rows(create_excel):
    excel = create_excel(SAMPLE_ROWS)
    assert excel.evaluate_formula("REG_RMSE", excel.get_range("A:A"), excel.get_range("B:B")) == 4
    assert count_sent_cells(excel) == 10


def test_stray_cell_outside_the_range_is_not_sent(create_excel):
    excel = create_excel(SAMPLE_ROWS, prepare=lambda _, sheet: sheet.write("XFD1048576", "stray"))
    assert excel.evaluate_formula("REG_RMSE", excel.get_range("A:A"), excel.get_range("B:B")) == 4
    assert count_sent_cells(excel) == 10


def test_multi_area_range_spills_a_table(create_excel):
    excel = create_excel(SAMPLE_ROWS)
    table = excel.evaluate_formula("REG_COMPARE", excel.get_range("A:A"), excel.get_range("B:B,D:D"))
    assert table[0] == ["Metric", "A", "B", "Best"]
    assert table[2:4] == [["MAE", 2, 3, "A"], ["RMSE", 4, 3, "B"]]


def test_trimming_preserves_row_alignment(create_excel):
    excel = create_excel([[], [], [None, 10, None], [None, 20, 21], [None, 30, 33]])
    assert excel.evaluate_formula("REG_MAE", excel.get_range("B:B"), excel.get_range("C:C")) == 2
    assert excel.evaluate_formula("REG_MAE", excel.get_range("B4:B9003"), excel.get_range("C4:C9003")) == 2
    assert excel.evaluate_formula("REG_MAE", excel.get_range("B4:B9003"), excel.get_range("C4:C9004")) == VALUE


def test_long_columns_of_different_lengths_stay_aligned(create_excel):
    rows = [[row, row + 1 if row <= 4500 else None, None if row % 7 == 0 else row + 2] for row in range(1, 5001)]
    excel = create_excel([["y", "A", "B"], *rows])
    table = {
        row[0]: row[1:3]
        for row in excel.evaluate_formula("REG_COMPARE", excel.get_range("A:A"), excel.get_range("B:C"))
    }
    assert table["MaxAE"] == table["MAE"] == [1, 2]
    assert table["Cases used"][0] == 4500 - 4500 // 7


def test_empty_range_differs_from_omitted_argument(create_excel):
    excel = create_excel([[1], [-5]])
    assert excel.evaluate_formula("REG_MAE", excel.get_range("A:A")) == 3
    assert excel.evaluate_formula("REG_MAE", excel.get_range("A:A"), excel.get_range("Z:Z")) == DIV0
    assert excel.evaluate_formula("REG_MAE", excel.get_range("A1"), excel.get_range("Z1")) == DIV0


def test_middle_argument_can_be_omitted(create_excel):
    excel = create_excel([[1, 1], [5, "3"]])
    assert excel.evaluate_formula("REG_MAE", excel.get_range("A:A"), OMITTED, excel.get_range("B:B")) == 4


def test_row_arrays_column_arrays_and_scalars_are_accepted(excel):
    column = Array("Variant", [(1, 3), (1, 1)], [1.0, 2.0, 3.0])
    row = Array("Variant", [(1, 3)], [1.0, 2.0, 6.0])
    assert excel.evaluate_formula("REG_MAE", column, row) == 1
    assert excel.evaluate_formula("REG_MAE", row, 2.0) == pytest.approx(5 / 3)
    assert excel.evaluate_formula("REG_MAE", Array.of(1, -5)) == 3


def test_currency_cells_keep_full_precision(create_excel):
    def write_currency(workbook, sheet):
        sheet.write_row("A1", [0.00014, 0.00006], workbook.add_format({"num_format": "$#,##0.00"}))

    excel = create_excel([], prepare=write_currency)
    assert excel.evaluate_formula("REG_MAE", excel.get_range("A1"), excel.get_range("B1")) == pytest.approx(0.00008)


def test_error_values_are_propagated(excel):
    for error in map(Error, (2000, 2007, 2015, 2023, 2029, 2036, 2042, 2045, 2050)):
        assert excel.evaluate_formula("REG_MAE", Array.of(1.0, error, 3.0), Array.of(1.0, 2.0, 3.0)) == error


def test_table_distinguishes_error_values_from_error_like_text(create_excel):
    excel = create_excel([["y", "Error 2042", "B"], [0, 1, 2], [2, 2, 2]])
    table = excel.evaluate_formula("REG_COMPARE", excel.get_range("A:A"), excel.get_range("B:C"), OMITTED, "MAPE")
    assert table[0][1] == "Error 2042"
    assert table[1][:3] == ["MAPE", DIV0, DIV0]


def test_failed_table_spills_the_error_message(create_excel):
    excel = create_excel([[1, 2, 2], [5, 2, -1]])
    [[error, message]] = excel.evaluate_formula(
        "REG_COMPARE", excel.get_range("A:A"), excel.get_range("B:B"), excel.get_range("C:C")
    )
    assert error == NUM
    assert "negative" in message


def test_wrappers_pass_arguments_in_declared_order(excel):
    for name, formula in FORMULAS.items():
        argument_names = [argument.name for argument in formula.arguments]
        excel.evaluate_formula(name, *argument_names)
        assert excel.bridge.calls[-1] == (name, Array.of(*argument_names))


def test_benchmark_packing_matches_the_vba(create_excel):
    cells = ["Actual", 1.5, None, 2.5]
    excel = create_excel([[cell] for cell in cells])
    excel.evaluate_formula("REG_MAE", excel.get_range("A:A"))
    assert excel.bridge.calls[-1][1].items[0] == pack_range(cells, height=SHEET_ROWS)


@pytest.mark.parametrize("address", ["A:XFD", "1:1048576", "XFD:XFD", "1048576:1048576", "XFD1048576"])
def test_boundary_ranges_of_an_empty_sheet_have_no_cases(excel, address):
    assert excel.evaluate_formula("REG_MAE", excel.get_range(address)) in (DIV0, VALUE)
    assert excel.bridge.calls[-1][0] == "REG_MAE"


@pytest.mark.usefixtures("bits")
def test_full_sheet_is_rejected_without_overflow(create_excel):
    excel = create_excel(SAMPLE_ROWS, prepare=lambda _, sheet: sheet.write("XFD1048576", "stray"))
    error, message = excel.evaluate_formula("REG_COMPARE", excel.get_range("A:XFD"))
    assert error == VALUE
    assert "$XFD$1048576" in message
    assert "25 million" in message


def test_last_rows_and_column_of_a_sheet_are_read(create_excel):
    excel = create_excel([], prepare=lambda _, sheet: sheet.write_column("XFD1048575", [1, -5]))
    assert excel.evaluate_formula("REG_MAE", excel.get_range("XFD1040000:XFD1048576")) == 3


@pytest.mark.parametrize(
    "cells", [[1.5, 2.0, -3.0, 0.0], [1.5, None, "text", True, DIV0] * 8], ids=["numbers", "mixed"]
)
def test_python_packing_matches_the_vba_loop(excel, monkeypatch, cells):
    values = Array("Variant", [(1, len(cells) // 2), (1, 2)], cells)
    excel.evaluate_formula("REG_MAE", values)
    monkeypatch.setattr(vba_packing, "MAX_INTERPRETED_CELLS", 0)
    excel.evaluate_formula("REG_MAE", values)
    assert excel.bridge.calls[-1] == excel.bridge.calls[-2]


def test_empty_array_gives_an_error(excel):
    assert excel.evaluate_formula("REG_MAE", Array.of()) == VALUE
