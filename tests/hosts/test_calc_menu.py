"""The regxl menu in a real Calc, from the dialog to the added sheet and its check formulas."""

import csv
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from regxl.analysis.previous_sheets import load_previous_file
from regxl.cells.addresses import format_cell_address
from regxl.errors import ErrorValue
from regxl.render.sheet.check import STALE_DATA_NOTICE
from tests.analysis.plans import compute_wape
from tests.analysis.test_changes import DECEMBER_PLAN, NOVEMBER_PLAN, list_rows
from tests.commands.test_compare_and_refresh import generate_motor_policies
from tests.commands.test_layouts import WORKBOOK_LAYOUTS
from tests.commands.test_stored_sheets import FORMAT_1_PATH
from tests.hosts.workbooks import SHEET, write_error_formula_workbook, write_moving_average_workbook
from tests.layouts.holdouts import Holdout
from tests.layouts.test_every_layout import LAYOUTS
from tests.render.test_page_one import make_demand
from tests.support import get_shared_path, require_available

DATA = "My data's; 1"
REPORT = "Comparison"
SETUP = "Setup"
HEADER = ["Actual", "A", "B", "Case weight"]
ROWS = [[10, 11, 13, 1], [20, 20, 17, 2], [30, 31, 27, 1], [40, 32, 37, 3], [50, 52, 47, 1], [60, 60, 64, 2]]


@pytest.fixture
def book(book):
    book.add_sheet(DATA)
    return book


def open_dialog(book, rows, cell="A2"):
    book.write(DATA, "A1", rows)
    book.select_ranges(DATA, cell)
    return book.choose_menu_item("Compare models…")


def add_comparison(book, rows, cell="A2"):
    open_dialog(book, rows, cell)
    assert book.press_button("Compare") is None


def refresh_sheet(book, sheet=REPORT):
    book.select_ranges(sheet, "A1")
    return book.choose_menu_item("Refresh")


def read_checked_scores(book, sheet=REPORT):
    """Assert that every check formula agrees with the sheet, and return Calc's MAE and RMSE by model."""
    rows = [[cell for cell in row[:10] if cell != ""] for row in book.read(sheet)]
    assert [STALE_DATA_NOTICE] not in rows
    check_section = rows[rows.index(["Reviewer's check"]) :]
    checks = [row for row in check_section if row and row[-1] in ("yes", "NO")]
    for _, *numbers, verdict in checks:
        assert numbers[1::2] == pytest.approx(numbers[::2], abs=1e-9)
        assert verdict == "yes"
    return {row[0]: pytest.approx([row[2], row[4]]) for row in checks if len(row) == 8}


def compute_expected_scores(rows, is_weighted=True):
    """Return the MAE and RMSE by model for `rows` in the layout of `HEADER`."""
    observed, model_a, model_b, weights = np.array(rows, float).T
    weights = weights if is_weighted else None
    return {
        name: [np.average(abs(errors), weights=weights), np.average(errors**2, weights=weights) ** 0.5]
        for name, errors in (("A", observed - model_a), ("B", observed - model_b))
    }


def read_sheet_text(book, sheet=REPORT):
    return " ".join(cell for row in book.read(sheet) for cell in row if isinstance(cell, str))


def get_setting_cell(book, key, sheet=REPORT):
    return book.read_names(sheet)[f"regxl_set_{key}"].rpartition("!")[2]


def get_role_cell(book, heading, sheet=REPORT):
    """Return the address of the drop-down that sets the role of the column `heading`."""
    names = book.read_names(sheet)
    cells = (target.rpartition("!")[2] for name, target in names.items() if name.startswith("regxl_role_"))
    return next(cell for cell in cells if book.get_value(sheet, cell.replace("C", "B")) == heading)


def read_printed_text(book, directory):
    """Return the text of the printed workbook, with a form feed after each page."""
    require_available(shutil.which("pdftotext"), "pdftotext (poppler-utils) is not installed")
    book.save(directory / "pages.pdf")
    return subprocess.check_output(["pdftotext", directory / "pages.pdf", "-"], text=True)


def find_cells(book, sheet, value):
    """Return the address of each cell that equals `value`."""
    return [
        format_cell_address(row, column)
        for row, cells in enumerate(book.read(sheet), 1)
        for column, cell in enumerate(cells, 1)
        if cell == value
    ]


def test_motor_data_gets_a_comparison_with_charts(book, plain_calc, tmp_path):
    with get_shared_path("data/datacar_holdout.csv").open() as file:
        header, *rows = csv.reader(file)
    rows = [header, *([cell if cell.isalpha() else float(cell) for cell in row] for row in rows)]
    assert open_dialog(book, rows)["fields"] == ["G1:G13572", "H1:J13572", "D1:D13572"]
    assert book.press_button("Compare") is None

    assert book.list_sheets() == ["Sheet1", DATA, REPORT]
    assert book.read(DATA) == rows
    assert read_checked_scores(book) == {
        "flat": [554.217981, 3947.880304],
        "glm": [551.574171, 3946.056575],
        "gbm": [552.455777, 3947.213695],
    }
    charts = book.list_chart_ranges(REPORT)
    assert len(charts) >= 4
    assert all(chart and all(source.startswith(f"${REPORT}.") for source in chart) for chart in charts)

    book.save(tmp_path / "saved.xlsx")
    with zipfile.ZipFile(tmp_path / "saved.xlsx") as archive:
        assert not [name for name in archive.namelist() if "externalLink" in name]
        names = re.findall(r'<definedName [^>]*name="([^"]+)"', archive.read("xl/workbook.xml").decode())
    assert len(names) == len(set(names))
    with plain_calc.open_book(tmp_path / "saved.xlsx") as reopened_book:
        reopened_book.recalculate()
        assert read_checked_scores(reopened_book)["glm"] == [551.574171, 3946.056575]
        assert len(reopened_book.list_chart_ranges(REPORT)) == len(charts)


def test_other_sheets_print_unchanged(book, tmp_path):
    book.write(DATA, "A1", [HEADER, *ROWS])
    (original_page,) = book.render(tmp_path, "before")
    add_comparison(book, [HEADER, *ROWS])
    data_page, *report_pages = book.render(tmp_path, "after")
    assert data_page.read_bytes() == original_page.read_bytes()
    assert 1 <= len(report_pages) <= 4


def test_setup_panel_is_not_printed(book, tmp_path):
    add_comparison(book, [HEADER, *ROWS])
    printed = read_printed_text(book, tmp_path)
    assert "Source and conventions" in printed
    assert "Priority metric" in read_sheet_text(book) and "Priority metric" not in printed


def test_summary_prints_on_one_page(book, tmp_path):
    demand = make_demand().drop(columns="Price")
    add_comparison(book, [demand.columns.tolist(), *demand.to_numpy().tolist()])
    pages = read_printed_text(book, tmp_path).split("\f")
    index = next(index for index, text in enumerate(pages) if "Model comparison: " in text)
    assert all(
        text in pages[index] for text in ("Jan 2025 to Dec 2025", "Replace Consensus", "Best model", "unweighted")
    )
    assert "Appendix" not in pages[index] and pages[index + 1].startswith("Appendix")


EXCLUDED_ROWS = {
    "a blank": [70, None, 75, 1],
    "#N/A": [70, 71, ErrorValue.NA, 1],
    "text NA": [70, "n/a", 75, 1],
    "a zero weight": [ErrorValue.DIV0, 71, 75, 0],
}


@pytest.mark.parametrize("kind", EXCLUDED_ROWS)
def test_check_excludes_the_same_rows(book, kind):
    excluded_row = ["Policy", *EXCLUDED_ROWS[kind]]
    labelled_rows = [["Policy", *row] for row in ROWS]
    add_comparison(
        book, [["Holdout 2026"], [None], ["Item", *HEADER], *labelled_rows[:3], excluded_row, *labelled_rows[3:]], "B5"
    )
    assert read_checked_scores(book) == compute_expected_scores(ROWS)


def test_check_excludes_a_confirmed_subtotal(book):
    labelled_rows = [["Policy", *row] for row in ROWS]
    assert (
        open_dialog(book, [["Item", *HEADER], *labelled_rows[:3], ["Subtotal", 67, 71, 69, 4], *labelled_rows[3:]])
        is None
    )
    assert 'enter Subtotal under "Rows to keep"' in read_sheet_text(book, SETUP)
    assert refresh_sheet(book, SETUP) is None
    assert read_checked_scores(book) == compute_expected_scores(ROWS)


def test_check_reads_numbers_stored_as_text(book):
    # The outlier makes the models' roles ambiguous.
    open_dialog(book, [HEADER, *ROWS, [" 70 ", "$1,234.5", "(7)", "2"], [1, "12%", 2, 1]])
    for heading in ("A", "B"):
        book.write(SETUP, get_role_cell(book, heading, SETUP), [["Model"]])
    assert refresh_sheet(book, SETUP) is None
    assert read_checked_scores(book) == compute_expected_scores([*ROWS, [70, 1234.5, -7, 2], [1, 0.12, 2, 1]])


@pytest.mark.parametrize(("setting", "rows"), [("yes", ROWS[::2]), ("no", ROWS)])
def test_filtered_rows_require_confirmation_once(book, setting, rows):
    table = [[*HEADER, "Region"], *([*row, "South" if index % 2 else "North"] for index, row in enumerate(ROWS))]
    book.write(DATA, "A1", table)
    book.filter_rows(DATA, "A1:E7", 4, "North")
    book.select_ranges(DATA, "A2")
    assert book.choose_menu_item("Compare models…") is None
    assert "in this data: 3." in read_sheet_text(book, SETUP)
    book.write(SETUP, get_setting_cell(book, "visible", SETUP), [[setting]])
    assert refresh_sheet(book, SETUP) is None
    assert read_checked_scores(book) == compute_expected_scores(rows)
    assert refresh_sheet(book) is None
    assert read_checked_scores(book, f"{REPORT} 2") == compute_expected_scores(rows)


def test_manually_hidden_rows_require_confirmation(book):
    book.hide_rows(DATA, 3, 4)
    assert open_dialog(book, [HEADER, *ROWS]) is None
    assert book.list_sheets() == ["Sheet1", DATA, SETUP]
    assert "in this data: 2." in read_sheet_text(book, SETUP)


@pytest.mark.parametrize(("cell", "value"), [("A3", 21), ("C7", 63.5), ("D2", 9), ("B4", None), ("B4", "x")])
def test_edited_source_cell_shows_the_stale_notice(book, cell, value):
    add_comparison(book, [HEADER, *ROWS])
    assert STALE_DATA_NOTICE not in read_sheet_text(book)
    book.write(DATA, cell, [[value]])
    assert STALE_DATA_NOTICE in read_sheet_text(book)


def test_refresh_follows_inserted_rows_and_changed_settings(book):
    add_comparison(book, [HEADER, *ROWS])
    book.insert_rows(DATA, 4)
    book.write(DATA, "A4", [[25, 45, 26, 2]])
    book.insert_rows(DATA, 1, 2)
    book.write(REPORT, get_setting_cell(book, "units"), [["pallets"]])
    book.write(REPORT, get_setting_cell(book, "metrics"), [["WAPE"]])
    assert STALE_DATA_NOTICE in read_sheet_text(book)

    assert refresh_sheet(book) is None
    assert book.list_sheets()[2:] == [REPORT, f"{REPORT} 2"]
    assert read_checked_scores(book, f"{REPORT} 2") == compute_expected_scores([*ROWS, [25, 45, 26, 2]])
    for word in ("pallets", "WAPE"):
        assert read_sheet_text(book, f"{REPORT} 2").count(word) > read_sheet_text(book).count(word)


def test_refresh_works_after_saving_and_reopening(calc, book, tmp_path):
    add_comparison(book, [HEADER, *ROWS])
    for path in (tmp_path / "saved.xlsx", tmp_path / "saved.ods"):
        book.save(path)
        with calc.open_book(path) as reopened_book:
            assert read_checked_scores(reopened_book) == compute_expected_scores(ROWS)
            assert refresh_sheet(reopened_book) is None
            assert read_checked_scores(reopened_book, f"{REPORT} 2") == compute_expected_scores(ROWS)


def test_format_1_sheet_refreshes_with_the_same_scores(calc):
    with calc.open_book(FORMAT_1_PATH) as book:
        stored_scores = read_checked_scores(book, "Comparison 2")
        assert refresh_sheet(book, "Comparison 2") is None
        refreshed_scores = read_checked_scores(book, book.list_sheets()[-1])
        assert len(refreshed_scores) == 3
        assert refreshed_scores == {model: scores.expected for model, scores in stored_scores.items()}


def test_refresh_reports_a_missing_comparison_or_data_sheet(book):
    add_comparison(book, [HEADER, *ROWS])
    assert "comparison sheet" in refresh_sheet(book, DATA)["text"]
    book.press_button("OK")
    book.remove_sheet(DATA)
    assert "deleted" in refresh_sheet(book)["text"]
    assert book.list_sheets() == ["Sheet1", REPORT]


def test_proposed_ranges_can_be_replaced(book):
    open_dialog(book, [["Actual", "A", "Other", "B", "Case weight"], *([*row[:2], "x", *row[2:]] for row in ROWS)])
    book.select_ranges(DATA, "B1:B7", "D1:D7")
    assert book.press_button("Use selection", 1)["fields"][1] == "B1:B7; D1:D7"
    book.set_field_text(0, "$'my DATA''s; 1'.$A$1:$A$7")
    book.set_field_text(2, " ")
    assert book.press_button("Compare") is None
    assert read_checked_scores(book) == compute_expected_scores(ROWS, is_weighted=False)


def test_whole_columns_can_be_selected_on_another_sheet(book):
    book.write(DATA, "A1", [HEADER, *ROWS])
    book.select_ranges("Sheet1", "A1")
    assert book.choose_menu_item("Compare models…")["fields"] == ["", "", ""]
    for field_index, columns in enumerate(("A:A", "B:C", "D:D")):
        book.select_ranges(DATA, columns)
        book.press_button("Use selection", field_index)
    assert book.press_button("Compare") is None
    assert read_checked_scores(book) == compute_expected_scores(ROWS)


@pytest.mark.parametrize(
    ("field_index", "text", "message"),
    [
        (0, "", "observed"),
        (1, "", "Models"),
        (1, "B1:B5", "differ in size"),
        (2, "No.D1:D7", "'No'"),
        (0, "?", "not a range"),
    ],
)
def test_invalid_range_is_reported_and_the_dialog_stays_open(book, field_index, text, message):
    open_dialog(book, [HEADER, *ROWS])
    book.set_field_text(field_index, text)
    assert message in book.press_button("Compare")["text"]
    assert "Compare" in book.press_button("OK")["buttons"]
    assert book.press_button("Cancel") is None
    assert book.list_sheets() == ["Sheet1", DATA]


@pytest.mark.parametrize("invalid_value", [True, ErrorValue.REF, "12a"])
def test_invalid_cell_is_reported_by_address(book, invalid_value):
    assert "B20" in open_dialog(book, [HEADER, *ROWS * 3, [70, invalid_value, 75, 1], *ROWS])["text"]
    assert book.list_sheets() == ["Sheet1", DATA]


def test_dates_are_not_proposed_as_a_model(book):
    book.set_number_format(DATA, "A2:A7", "YYYY-MM-DD")
    rows = [[46_000 + 9 * row[index] for index in (1, 0, 2)] for row in ROWS]
    assert open_dialog(book, [["P", "Actual", "Q"], *rows])["fields"] == ["B1:B7", "C1:C7", ""]


def test_model_names_stay_text(book):
    add_comparison(book, [["Actual", "=1+1", "A'\"B", "Case weight"], *ROWS])
    assert list(read_checked_scores(book)) == ["=1+1", "A'\"B"]


def test_stray_cell_far_from_the_table_is_ignored(book):
    book.write(DATA, "XFD1048576", [["x"]])
    add_comparison(book, [HEADER, *ROWS])
    assert refresh_sheet(book) is None
    assert read_checked_scores(book, f"{REPORT} 2") == compute_expected_scores(ROWS)


def test_protected_workbook_is_rejected(book):
    book.protect_structure()
    assert "protected" in open_dialog(book, [HEADER, *ROWS])["text"]
    assert book.list_sheets() == ["Sheet1", DATA]


def test_csv_is_rejected_until_saved_as_a_workbook(calc, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in [HEADER, *ROWS]))
    with calc.open_book(path) as book:
        for item in ("Compare models…", "Refresh"):
            assert "Save As" in book.choose_menu_item(item)["text"]
            book.press_button("OK")
        assert (book.list_sheets(), book.is_modified()) == (["scores"], False)
        book.save_as(tmp_path / "scores.xlsx")
        book.choose_menu_item("Compare models…")
        assert book.press_button("Compare") is None
        assert read_checked_scores(book) == compute_expected_scores(ROWS)


@pytest.mark.parametrize("suffix", [".csv", ".slk", ".dif", ".ods", ".fods", ".xls"])
def test_only_multi_sheet_formats_are_accepted(book, tmp_path, suffix):
    book.write("Sheet1", "A1", [HEADER, *ROWS])
    book.save_as(tmp_path / f"scores{suffix}")
    dialog = book.choose_menu_item("Compare models…")
    book.press_button(dialog["buttons"][-1])
    assert ("Save As" in dialog["text"]) == (suffix in (".csv", ".slk", ".dif"))


def test_check_setup_computes_a_value(book):
    assert "RMSE of 4" in book.choose_menu_item("Check setup")["text"]


def test_examples_open_as_a_new_workbook(book):
    assert book.choose_menu_item("Open examples") is None
    assert any("Basketball" in name for sheets in book.list_open_workbooks() for name in sheets)


def test_refresh_follows_inserted_columns_renamed_sheets_and_changed_roles(book):
    add_comparison(book, [[*HEADER, "Zone"], *([*row, "NS"[index % 2]] for index, row in enumerate(ROWS))])
    book.write(REPORT, get_role_cell(book, "Zone"), [["Groups"]])
    assert refresh_sheet(book) is None
    book.insert_columns(DATA, 2)
    book.write(DATA, "B1", [["C"], *([row[0] + 1] for row in ROWS)])
    book.write(DATA, "F1", [["Region"]])
    book.rename_sheet(DATA, "Moved")
    book.write(f"{REPORT} 2", get_role_cell(book, "Case weight", f"{REPORT} 2"), [["No role"]])
    assert refresh_sheet(book, f"{REPORT} 2") is None
    assert read_checked_scores(book, f"{REPORT} 3") == compute_expected_scores(ROWS, is_weighted=False)
    assert "2 groups (Region)" in read_sheet_text(book, f"{REPORT} 3")


def test_appended_row_shows_the_stale_notice_and_refresh_includes_it(book):
    add_comparison(book, [HEADER, *ROWS])
    book.write(DATA, "A8", [[70, 71, 75, 1]])
    assert STALE_DATA_NOTICE in read_sheet_text(book)
    assert refresh_sheet(book) is None
    assert read_checked_scores(book, f"{REPORT} 2") == compute_expected_scores([*ROWS, [70, 71, 75, 1]])


def test_validation_lists_allow_other_entries_and_reference_their_own_sheet(book):
    add_comparison(book, [HEADER, *ROWS])
    assert book.read_validation(REPORT, get_setting_cell(book, "priority"))[1] == "INFO"
    cells, alert = book.read_validation(REPORT, get_setting_cell(book, "baseline"))
    assert (book.read(REPORT, cells), alert) == ([[heading] for heading in HEADER], "INFO")
    assert '"Exposure"' in book.read_validation(REPORT, get_role_cell(book, "A"))[0]


def test_proposal_is_corrected_with_a_role_drop_down(book):
    rows = [["Actual", "Observed", "A"], *([base**2, base**2 + 2, base**2 + base % 3] for base in range(3, 12))]
    assert open_dialog(book, rows) is None
    assert book.list_sheets() == ["Sheet1", DATA, SETUP]
    assert "against Actual" in read_sheet_text(book, SETUP)
    cell = get_role_cell(book, "Observed", SETUP)
    assert '"Observed"' in book.read_validation(SETUP, cell)[0]
    book.write(SETUP, cell, [["Observed"]])
    assert refresh_sheet(book, SETUP) is None
    assert read_checked_scores(book)["A"] == [1, (5 / 3) ** 0.5]


def read_maes(book, sheet=REPORT):
    return {model: scores.expected[0] for model, scores in read_checked_scores(book, sheet).items()}


def test_leaking_helper_column_is_reported_by_cell(calc, tmp_path):
    write_moving_average_workbook(tmp_path / "leak.xlsx", "Smoothed")
    with calc.open_book(tmp_path / "leak.xlsx") as book:
        book.select_ranges(SHEET, "B4")
        assert re.search(r"Not scored: .*Smoothed .*C4", book.choose_menu_item("Compare models…")["text"])
        assert book.press_button("Compare") is None
        assert list(read_maes(book)) == ["Naive"]


def test_leaking_forecast_is_reported_on_every_refresh(calc, tmp_path):
    expected = write_moving_average_workbook(tmp_path / "leak.xlsx")
    with calc.open_book(tmp_path / "leak.xlsx") as book:
        book.select_ranges(SHEET, "B4")
        assert book.choose_menu_item("Compare models…") is None
        assert re.search(r"C4\b.*=AVERAGE\(B2:B4\)", read_sheet_text(book, SETUP))
        assert refresh_sheet(book, SETUP) is None
        assert read_maes(book) == pytest.approx({"Naive": expected["Naive"]})

        book.write(REPORT, get_role_cell(book, "MA3 forecast"), [["Model"]])
        assert refresh_sheet(book) is None
        assert "=AVERAGE(B2:B4)" in read_sheet_text(book, f"{SETUP} 2")


@pytest.mark.parametrize("notation", ["shared", "structured"])
def test_error_formulas_identify_observed_and_model_columns(calc, tmp_path, notation):
    expected = write_error_formula_workbook(tmp_path / "errors.xlsx", notation)
    with calc.open_book(tmp_path / "errors.xlsx") as book:
        book.select_ranges(SHEET, "B5")
        assert book.choose_menu_item("Compare models…")["fields"] == ["B4:B24", "E4:F24", ""]
        assert book.press_button("Compare") is None
        assert refresh_sheet(book) is None
        for sheet in (REPORT, f"{REPORT} 2"):
            assert read_maes(book, sheet) == pytest.approx(expected)
            assert "an error of a model" in read_sheet_text(book, sheet)


def test_autoinput_does_not_change_typed_settings(book):
    add_comparison(book, [["Actual", "Current", "B", "Case weight"], *ROWS])
    book.type_in_cell(DATA, "B9", "Cur")
    assert book.get_value(DATA, "B9") == "Current", "AutoInput is off, so this test would prove nothing"
    entries = {"baseline": "Current", "rebase": "no", "units": "M", "season": "12", "horizon": "1"}
    for key, text in entries.items():
        book.type_in_cell(REPORT, get_setting_cell(book, key), text)
    assert {key: book.get_displayed_text(REPORT, get_setting_cell(book, key)) for key in entries} == entries
    book.type_in_cell(REPORT, get_role_cell(book, "Actual"), "Model")
    assert book.get_value(REPORT, get_role_cell(book, "Actual")) == "Model"


def test_check_applies_exposure_cap_and_rebase(book):
    table, columns = generate_motor_policies(60)
    open_dialog(book, [*table, ["N", 0, 5, 1, 1], ["N", 0.5, None, 1, 1]])
    assert refresh_sheet(book, SETUP) is None
    for key, value in (("cap", "300"), ("rebase", "yes")):
        book.write(REPORT, get_setting_cell(book, key), [[value]])
    assert refresh_sheet(book) is None
    years = columns["Exposure"]
    for sheet, amounts in ((REPORT, columns["Actual"]), (f"{REPORT} 2", np.minimum(columns["Actual"], 300))):
        factors = [1 if sheet == REPORT else amounts.sum() / (columns[name] @ years) for name in ("GLM", "GBM")]
        rows = np.column_stack([amounts / years, columns["GLM"] * factors[0], columns["GBM"] * factors[1], years])
        assert list(read_checked_scores(book, sheet).values()) == list(compute_expected_scores(rows).values())
    book.write(DATA, "D5", [[1]])
    assert STALE_DATA_NOTICE in read_sheet_text(book) and STALE_DATA_NOTICE in read_sheet_text(book, f"{REPORT} 2")


def test_check_detects_an_edited_quantile_in_a_long_table(book):
    shifts = {level: 30 * (level - 0.5) for level in (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)}
    rows = [
        [f"c{case}", name, level, row[0], row[column_index] + shift]
        for case, row in enumerate(ROWS)
        for column_index, name in enumerate("AB", 1)
        for level, shift in shifts.items()
    ]
    add_comparison(book, [["id", "model", "quantile", "observed", "predicted"], *rows])
    assert read_checked_scores(book) == compute_expected_scores(ROWS, is_weighted=False)
    book.write(DATA, "E2", [[rows[0][4] - 1]])
    assert STALE_DATA_NOTICE in read_sheet_text(book)


def test_check_supports_signed_errors_and_detects_filter_label_edits(book):
    add_comparison(book, [[*HEADER, "Zone"], *([*row, "NS"[index % 2]] for index, row in enumerate(ROWS))])
    for key, value in (("errors", "yes"), ("only", "Zone=N")):
        book.write(REPORT, get_setting_cell(book, key), [[value]])
    book.write(REPORT, get_role_cell(book, "Actual"), [["No role"]])
    assert refresh_sheet(book) is None
    assert read_checked_scores(book, f"{REPORT} 2") == compute_expected_scores([[0, *row[1:]] for row in ROWS[::2]])
    book.write(DATA, "E3", [["N"]])
    assert STALE_DATA_NOTICE in read_sheet_text(book, f"{REPORT} 2")


def test_check_converts_exposure_in_days_to_yearly_rates(book):
    rng = np.random.default_rng(3)
    days, rates = rng.integers(90, 366, 80), rng.uniform(0.5, 3, 80).round(3)
    claims = rng.poisson(rates * days / 365)
    add_comparison(book, [["Earned exposure", "Actual", "GLM"], *np.column_stack([days, claims, rates]).tolist()])
    errors = claims / days * 365 - rates
    expected = [np.average(abs(errors), weights=days), np.average(errors**2, weights=days) ** 0.5]
    assert read_checked_scores(book)["GLM"] == expected


@pytest.mark.parametrize("layout", WORKBOOK_LAYOUTS)
def test_reshaped_data_is_checked_and_refresh_follows_an_edit(calc, layout, tmp_path):
    data = Holdout.generate(1)
    with calc.open_book(LAYOUTS[layout](data, tmp_path)) as book:
        source = book.list_sheets()[-1]
        book.select_ranges(source, "B4")
        book.choose_menu_item("Compare models…")
        assert book.press_button("Compare") is None
        assert read_checked_scores(book) == data.compute_expected_scores()

        label_cell = find_cells(book, source, data.skus[1])[0]
        book.write(source, label_cell, [[data.skus[0]]])
        assert STALE_DATA_NOTICE in read_sheet_text(book)
        book.write(source, label_cell, [[data.skus[1]]])
        assert STALE_DATA_NOTICE not in read_sheet_text(book)

        cells = find_cells(book, source, data.values["Actual"][1, 2])
        data.values["Actual"][1, 2] += 17
        for cell in cells:
            book.write(source, cell, [[data.values["Actual"][1, 2]]])
        assert STALE_DATA_NOTICE in read_sheet_text(book)
        book.insert_rows(source, 1, 2)
        assert refresh_sheet(book) is None
        assert read_checked_scores(book, book.list_sheets()[-1]) == data.compute_expected_scores()


def test_refresh_after_a_new_month_reports_the_changes(book, tmp_path):
    add_comparison(book, list_rows(NOVEMBER_PLAN))
    book.write(DATA, "A1", list_rows(DECEMBER_PLAN))
    assert refresh_sheet(book) is None
    name = "Comparison Dec 2026"
    assert book.list_sheets() == ["Sheet1", DATA, REPORT, name]
    text = read_sheet_text(book, name)
    assert 'Since "Comparison": 360 cases, up from 330, to Dec 2026 instead of Nov 2026.' in text
    previous_wape, current_wape = (
        f"{100 * compute_wape(plan, 'Consensus'):.3g}%" for plan in (NOVEMBER_PLAN, DECEMBER_PLAN)
    )
    assert f"Consensus's WAPE is {current_wape} against {previous_wape} before; Stat still leads." in text
    assert "The action list gains SKU-1003" in text

    assert refresh_sheet(book, name) is None
    assert f'Since "{name}": still 360 cases.' in read_sheet_text(book, f"{name} (2)")
    book.save(tmp_path / "plan.xlsx")
    assert load_previous_file(tmp_path / "plan.xlsx")[f"plan.xlsx!{name}"].case_count == len(DECEMBER_PLAN)
