"""The sheet metadata that the VBA sends. These tables are too small for totals to be detected by arithmetic alone."""

import datetime

import pytest

from regxl import commands
from regxl.excel import wire
from tests.hosts import workbooks
from tests.hosts.vba_stand_ins import PivotTable

ROWS = [["Actual", "Forecast"], [1, 2], [0, 1], [2, 2], [1, 3]]


def compute_scores(excel, *addresses):
    """Return REG_MAE, then the MAE and the case count from REG_COMPARE."""
    ranges = [excel.get_range(address) for address in addresses or ("A:A", "B:B")]
    table = {row[0]: row[1] for row in excel.evaluate_formula("REG_COMPARE", *ranges)}
    return excel.evaluate_formula("REG_MAE", *ranges), table["MAE"], table["Cases used"]


def test_constant_last_row_is_a_case(create_excel):
    assert compute_scores(create_excel([*ROWS, [4, 8]])) == (1.6, 1.6, 5)


@pytest.mark.parametrize("repeat_count", [1, 30])
@pytest.mark.parametrize("cell_template", ["{}", "={}"], ids=["typed", "calculated"])
def test_subtotal_formula_row_is_skipped(create_excel, repeat_count, cell_template):
    def write_formulas(_, sheet):
        for column, (letter, total) in enumerate((("A", 3), ("B", 5))):
            for row, cells in enumerate(ROWS[1:] * repeat_count if "=" in cell_template else (), 1):
                sheet.write_formula(row, column, cell_template.format(cells[column]), None, cells[column])
            sheet.write_formula(4 * repeat_count + 1, column, f"=SUBTOTAL(9,{letter}2:{letter}4)", None, total)

    assert compute_scores(create_excel([ROWS[0], *ROWS[1:] * repeat_count], prepare=write_formulas)) == (
        1,
        1,
        4 * repeat_count,
    )


@pytest.mark.parametrize("calculated", [False, True])
@pytest.mark.parametrize(("group_size", "group_count"), [(40, 3), (4, 30)])
def test_subtotals_are_skipped_anywhere_in_a_long_column(excel, tmp_path, group_size, group_count, calculated):
    expected_mae, _ = workbooks.write_subtotal_workbook(tmp_path / "data.xlsx", group_size, group_count, calculated)
    excel.open_workbook(tmp_path / "data.xlsx")
    assert excel.evaluate_formula("REG_MAE", excel.get_range("C:C"), excel.get_range("D:D")) == pytest.approx(
        expected_mae
    )


def test_cells_outside_the_arguments_do_not_affect_the_request(create_excel):
    def add_surroundings(_, sheet):
        sheet.write("A6", "Total")
        sheet.write("K1500", "A note")
        sheet.write_formula("D3", "=SUM(B2:B5)", None, 4)
        sheet.add_table("F1:G6", {"total_row": True})

    calls = []
    for prepare in (lambda *_: None, add_surroundings):
        excel = create_excel([[None, *row] for row in [*ROWS, [4, 8]]], prepare=prepare)
        assert excel.evaluate_formula("REG_MAE", excel.get_range("B:B"), excel.get_range("C:C")) == 1.6
        calls.append(excel.bridge.calls[-1])
    assert calls[0] == calls[1]


def test_total_column_is_skipped_in_horizontal_ranges(create_excel):
    def write_totals(_, sheet):
        for row, total in ((1, 3), (2, 5)):
            sheet.write_formula(f"F{row}", f"=SUM(B{row}:D{row})", None, total)

    excel = create_excel(list(zip(*ROWS, strict=True)), prepare=write_totals)
    assert compute_scores(excel, "A1:F1", "A2:F2") == (1, 1, 4)


def test_table_totals_row_is_skipped(create_excel):
    def add_table(_, sheet):
        sheet.add_table("A1:B6", {"total_row": True, "columns": [{"header": name} for name in ROWS[0]]})
        sheet.write_row("A6", [2, 7])

    assert compute_scores(create_excel(ROWS, prepare=add_table)) == (1, 1, 4)


def test_pivot_subtotals_and_grand_total_are_skipped(create_excel):
    excel = create_excel([ROWS[0], [1, 3], *ROWS[1:3], [], [3, 5], *ROWS[3:], [4, 8]])
    excel.app.workbook.sheets_[0].pivots = [PivotTable(excel.get_range("A2:B9"), [1, 2, 2, None, 1, 2, 2, 0])]
    assert compute_scores(excel) == (1, 1, 4)


def test_date_row_is_read_as_a_header(create_excel):
    days = [datetime.date(2024, 1, 5), datetime.date(2024, 1, 9)]
    excel = create_excel([[*days, *days], [40_000, 50_000, 41_000, 53_000], [30_000] * 4])
    assert compute_scores(excel, "A1:B3", "C1:D3") == (1000, 1000, 4)


@pytest.fixture
def received_sheets(monkeypatch):
    """Each sheet that a command sends, as Python decodes it."""
    decode_sheet = wire.decode_sheet
    sheets = []

    def record_sheet(packed):
        sheets.append(decode_sheet(packed))
        return sheets[-1]

    monkeypatch.setattr(wire, "decode_sheet", record_sheet)
    return sheets


def test_command_receives_formula_run_ends_and_single_formulas(excel, tmp_path, received_sheets, monkeypatch):
    monkeypatch.setattr(commands, "propose_request", lambda *_: commands.RequestProposal("The test ends here."))
    expected_cells = workbooks.write_formula_columns_workbook(tmp_path / "data.xlsx", column_count=10)
    excel.open_workbook(tmp_path / "data.xlsx")
    excel.click_button("CompareUnasked")
    assert expected_cells <= received_sheets[0].metadata.formulas.keys()


@pytest.mark.parametrize("date_1904", [False, True])
def test_command_reads_dates_in_both_date_systems(create_excel, date_1904):
    first_serial = (datetime.date(2024, 1, 15) - datetime.date(1899, 12, 30)).days - (1462 if date_1904 else 0)

    def write_dates(workbook, sheet):
        serials = [first_serial + 31 * (index // 2) for index in range(8)]
        sheet.write_column("A2", serials, workbook.add_format({"num_format": "yyyy-mm-dd"}))

    rows = [[None, observed, observed + 2] for observed in (14, 25, 31, 12, 47, 28, 19, 36)]
    excel = create_excel([["Date", *ROWS[0]], *rows], prepare=write_dates)
    excel.stand_ins.date_1904 = date_1904
    assert excel.click_button("CompareUnasked") == []
    assert "2024-01-15" in str(excel.app.sheet("Comparison").rows())


def test_command_receives_dates_and_hidden_rows(create_excel, received_sheets):
    rows = [[datetime.date(2024, 1, 9), None, None], ["Day", *ROWS[0]]]
    rows += [[datetime.date(2024, 1, day), *cells] for day, cells in zip((9, 2, 30, 17), ROWS[1:], strict=True)]
    rows[0].reverse()
    excel = create_excel(rows, prepare=lambda _, sheet: sheet.set_row(3, options={"hidden": True}))
    excel.click_button("CompareUnasked")
    assert [column.has_dates for column in received_sheets[0].columns] == [True, False, False]
    assert received_sheets[0].metadata.hidden_runs == [(4, 4)]
