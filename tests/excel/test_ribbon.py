"""The shipped ribbon macros, run in the interpreter through the real `regxl.commands`."""

import datetime
import re

import pytest
from pyopenvba.apps.excel import Worksheet
from pyopenvba.apps.excel._model import Names
from pyopenvba.interpreter._values import VBAInt, error

from regxl.excel.template import REFERENCE_SHEET
from tests.hosts.vba import CANCEL, NO, OK, YES, Excel
from tests.hosts.workbooks import write_error_formula_workbook, write_moving_average_workbook

pytestmark = pytest.mark.usefixtures("empty_temp_directory")

# The errors are 0, 0, 0, 8 for A and 3 throughout for B.
SAMPLE_ROWS = [["Actual", "A", "Note", "B"], [10, 10, "x", 7], [25, 25, "y", 22], [30, 30, "x", 27], [47, 39, "y", 44]]
SETTINGS = ("ScreenUpdating", "EnableEvents", "DisplayAlerts", "Calculation", "EnableCancelKey", "StatusBar")


def capture_state(excel):
    book = excel.app.workbook
    return {
        "settings": [excel.application.vba_get(name) for name in SETTINGS],
        "open": [workbook.name for workbook in excel.app.workbooks()],
        "sheets": {
            sheet.name: {position: (cell.value, cell.formula) for position, cell in sheet.cells_.items()}
            for sheet in book.sheets_
        },
        "names": [(entry.name, entry.refers_to) for entry in book.names_.entries],
        "active": book.active_sheet.name,
        "saved": book.saved,
    }


def read_score_rows(excel, label):
    """Return the numbers in each row that starts with `label`, from the active sheet's table of scores down."""
    sheet = excel.app.sheet(excel.app.workbook.active_sheet.name)
    rows = [[cell for cell in row[:9] if cell not in (None, "")] for row in sheet.rows()]
    rows = rows[rows.index(["3. The scores"]) :]
    numbers = ([cell for cell in row if isinstance(cell, int | float)] for row in rows if row[:1] == [label])
    return list(filter(None, numbers))


def get_name_target(excel, name):
    return excel.app.workbook.active_sheet.vba_get("Names", [f"regxl_{name}"]).vba_get("RefersTo")


def read_text(excel, sheet_name):
    return " ".join(cell for row in excel.app.sheet(sheet_name).rows() for cell in row if isinstance(cell, str))


def set_entry(excel, name, text):
    sheet_name, _, address = get_name_target(excel, name).lstrip("=").partition("!")
    excel.app.sheet(sheet_name.strip("'")).set_value(address, text)


def run_compare(excel):
    assert len(excel.click_button("Compare", YES)) == 1
    return excel


def test_compare_adds_one_sheet_and_changes_nothing_else(create_excel):
    excel = create_excel(
        SAMPLE_ROWS, "Ann's data", lambda workbook, _: workbook.add_worksheet("comparison").write("A1", "mine")
    )
    excel.application.vba_set("EnableEvents", False)
    before = capture_state(excel)
    [prompt] = excel.click_button("Compare", YES)
    assert "Observed: A1:A5\nModels: B1:B5, D1:D5\nWeights: none" in prompt
    after = capture_state(excel)
    assert list(after["sheets"]) == ["Ann's data", "comparison", "Comparison 2"]
    assert after["active"] == "Comparison 2"
    assert {name: after["sheets"][name] for name in before["sheets"]} == before["sheets"]
    assert (after["settings"], after["open"]) == (before["settings"], before["open"])
    assert all(name.startswith("'Comparison 2'!") for name, _ in after["names"])
    assert get_name_target(excel, "column_1") == "='Ann''s data'!$A$1:$A$5"
    assert read_score_rows(excel, "A")[0][:3] == [2, 2, 4]
    assert read_score_rows(excel, "B")[0][:3] == [3, 3, 3]


def test_check_formulas_follow_the_source_data(create_excel):
    excel = run_compare(create_excel(SAMPLE_ROWS))
    sheet = excel.app.sheet("Comparison")
    formula_positions = [position for position, cell in sheet.sheet.cells_.items() if cell.formula]

    def read_check_values():
        return [sheet.sheet.vba_get("Cells", list(position)).vba_get("Value2") for position in formula_positions]

    assert {2, 3, 4} <= set(read_check_values())
    excel.app.sheet("Data").set_value("B5", 27)
    assert {5, 10} <= set(read_check_values())


def test_user_can_replace_the_proposed_ranges(create_excel):
    rows = [[*row, weight] for row, weight in zip(SAMPLE_ROWS, ["Weights", 1, 1, 1, 5], strict=True)]
    excel = create_excel(rows)
    excel.stand_ins.list_separator = ";"
    excel.stand_ins.selections = [excel.get_range("A:A"), excel.get_range("D:D,B:B"), excel.get_range("E:E")]
    assert len(excel.click_button("Compare", NO, YES)) == 2
    assert excel.stand_ins.dialog_defaults == ["$A$1:$A$5", "$B$1:$B$5;$D$1:$D$5", "$E$1:$E$5"]
    assert [get_name_target(excel, name) for name in ("column_2", "column_3", "column_4")] == [
        f"='Data'!${letter}:${letter}" for letter in "DBE"
    ]
    assert read_score_rows(excel, "A")[0][:2] == [5, 5]


def test_user_selects_ranges_on_any_sheet_when_no_table_is_found(create_excel):
    def add_source_sheets(workbook, _):
        for name, values in (("2024", [1, 2, 3]), ("Fit", [1, 2, 6])):
            workbook.add_worksheet(name).write_column("C3", values)

    excel = create_excel([], prepare=add_source_sheets)
    excel.stand_ins.selections = [excel.get_range("C3:C5", "2024"), excel.get_range("C3:C5", "Fit")]
    assert len(excel.click_button("Compare", OK, NO)) == 2
    assert read_score_rows(excel, "Model 1")[0][:2] == [-1, 1]


def test_dates_are_not_proposed_as_a_model(create_excel):
    days = [datetime.date(2024, 1, day) for day in (9, 2, 30, 17)]
    rows = [
        ["Actual", "A", "Seen"],
        *([45_000 + index * index, 45_001 + index * index, day] for index, day in enumerate(days)),
    ]
    assert "Models: B1:B5\n" in create_excel(rows).click_button("Compare", CANCEL)[0]


@pytest.mark.parametrize(
    ("answer", "expected_mae", "is_protected"), [("yes", 0, False), ("yes", 0, True), ("no", 2, False)]
)
def test_filtered_rows_require_confirmation(create_excel, monkeypatch, answer, expected_mae, is_protected):
    excel = create_excel(SAMPLE_ROWS)
    excel.get_range("A1:D5").vba_get("AutoFilter", [1, "<40"])
    excel.get_range("C:C").vba_set("Hidden", True)
    if is_protected:
        monkeypatch.setattr(type(excel.get_range("A1"))._vba_members["specialcells"], "getter", raise_excel_error)
    assert excel.click_button("Compare") == []
    assert "in this data: 1." in read_text(excel, "Setup")
    set_entry(excel, "set_visible", answer)
    assert excel.click_button("Refresh") == []
    assert read_score_rows(excel, "A")[0][1] == expected_mae


def test_hidden_rows_outside_the_table_need_no_confirmation(create_excel):
    excel = create_excel([*SAMPLE_ROWS, [], [], ["A note"]])
    excel.get_range("7:7").vba_set("Hidden", True)
    assert run_compare(excel).app.workbook.active_sheet.name == "Comparison"


def test_stray_cell_in_the_last_column_is_ignored(create_excel):
    excel = run_compare(create_excel(SAMPLE_ROWS, prepare=lambda _, sheet: sheet.write("XFD1048576", "stray")))
    assert read_score_rows(excel, "B")[0][:3] == [3, 3, 3]


def test_oversized_table_is_rejected_instead_of_truncated(create_excel):
    wide_rows = [[f"Model {index}" for index in range(30)], list(range(30))]
    excel = create_excel(wide_rows, prepare=lambda _, sheet: sheet.write("A1048576", "stray"))
    assert "$AD$1048576" in excel.click_button("Compare")[0]


def test_refresh_follows_inserted_rows_and_adds_a_sheet(create_excel):
    excel = run_compare(create_excel(SAMPLE_ROWS))
    excel.get_range("3:3", "Data").vba_get("Insert")
    for address, value in {"A3": 20, "B3": 18, "D3": 17}.items():
        excel.app.sheet("Data").set_value(address, value)
    assert excel.click_button("Refresh") == []
    assert [sheet.name for sheet in excel.app.sheets()] == ["Data", "Comparison", "Comparison 2"]
    assert get_name_target(excel, "column_1") == "='Data'!$A$1:$A$6"
    assert read_score_rows(excel, "A")[0][1] == (8 + 2) / 5


def test_setup_sheet_resolves_an_ambiguous_role(create_excel):
    excel = create_excel(
        [
            ["Actual", "Observed", "A"],
            *([index * index, index * index + 2, index * index + index % 3] for index in range(3, 12)),
        ]
    )
    assert excel.click_button("Compare") == []
    assert "against Actual" in read_text(excel, "Setup")
    set_entry(excel, "role_2", "Observed")
    assert excel.click_button("Refresh") == []
    assert read_score_rows(excel, "A")[0][:2] == [1, 1]


@pytest.mark.parametrize("notation", ["shared", "structured"])
def test_error_formulas_identify_observed_and_model_columns(addin, tmp_path, notation):
    expected = write_error_formula_workbook(tmp_path / "errors.xlsx", notation)
    excel = Excel(addin)
    excel.open_workbook(tmp_path / "errors.xlsx")
    excel.get_range("B5").vba_get("Select")
    [prompt] = excel.click_button("Compare", YES)
    assert "Observed: B4:B24\nModels: E4:E24, F4:F24\nWeights: none" in prompt
    assert excel.click_button("Refresh") == []
    assert {model: read_score_rows(excel, model)[0][1] for model in expected} == pytest.approx(expected)


def test_leaking_moving_average_is_reported_with_its_cell(addin, tmp_path):
    write_moving_average_workbook(tmp_path / "leak.xlsx")
    excel = Excel(addin)
    excel.open_workbook(tmp_path / "leak.xlsx")
    assert excel.click_button("Compare") == []
    assert re.search(r"C4\b.*=AVERAGE\(B2:B4\)", read_text(excel, "Setup"))


def test_wide_tables_are_joined_across_sheets(create_excel):
    header = ["SKU", "Jan", "Feb", "Mar"]
    actual = [["P1", 10, 24, 31], ["P2", 52, 47, 68]]

    def add_source_sheets(workbook, _):
        for name, offset in (("Actual", 0), ("Planner", 3)):
            sheet = workbook.add_worksheet(name)
            for row_index, row in enumerate(
                [header, *([sku, *(value + offset for value in values)] for sku, *values in actual[::-1])]
            ):
                sheet.write_row(row_index, 0, row)

    excel = create_excel(
        [header, *([sku, *(value - 1 for value in values)] for sku, *values in actual)], "ETS", add_source_sheets
    )
    assert "against Actual" in excel.click_button("Compare", YES)[0]
    excel.app.sheet("Planner").set_value("B2", 52 + 9)
    assert excel.click_button("Refresh") == []
    assert (read_score_rows(excel, "ETS")[0][1], read_score_rows(excel, "Planner")[0][1]) == (1, 4)


def test_status_bar_shows_each_step(create_excel):
    *statuses, final_status = run_compare(create_excel(SAMPLE_ROWS)).stand_ins.status_history
    assert {"regxl: reading Data...", "regxl: scoring the models...", "regxl: adding the sheet..."} <= set(statuses)
    assert final_status is False


def raise_excel_error(*_):
    raise error(1004, "Simulated Excel error.")


def script_dialogs(*answers, selections=()):
    def apply_script(excel, monkeypatch):
        excel.stand_ins.selections = [excel.get_range(address) if address else False for address in selections]
        return answers

    return apply_script


def inject_member_error(owner, member):
    def apply_patch(excel, monkeypatch):
        monkeypatch.setattr(owner._vba_members[member], "getter", raise_excel_error)
        return [YES]

    return apply_patch


def protect_structure(excel, monkeypatch):
    excel.app.workbook.vba_get("Protect", ["", True])


def enable_compatibility_mode(excel, monkeypatch):
    excel.stand_ins.compatibility_mode = True


def select_non_numeric_data(excel, monkeypatch):
    excel.app.sheet("Data").set_value("B4", "12a")
    excel.stand_ins.selections = [excel.get_range("A1:A5"), excel.get_range("B1:B5")]
    return [OK, NO]


def select_in_another_workbook(excel, monkeypatch):
    book = excel.app.workbook
    excel.app.add_workbook()
    excel.stand_ins.selections = [excel.get_range("A1:A5")]
    book.Activate()
    return [NO]


def remove_python_setting(excel, monkeypatch):
    excel.bridge.get_setting = lambda *_: ""


@pytest.mark.parametrize("command", ["Compare", "Refresh"])
def test_single_sheet_file_format_requires_save_as(create_excel, command):
    excel = create_excel(SAMPLE_ROWS)
    before = capture_state(excel)
    # xlCSV, xlCSVUTF8, xlCurrentPlatformText, xlUnicodeText, xlSYLK, xlDIF, xlDBF4
    for file_format in (6, 62, -4158, 42, 2, 9, 11):
        excel.stand_ins.file_format = VBAInt(file_format)
        [message] = excel.click_button(command)
        assert "Save As" in message
        assert capture_state(excel) == before


def test_unsaved_workbook_skips_the_file_format_check(create_excel):
    excel = create_excel(SAMPLE_ROWS)
    excel.app.workbook.path = ""
    excel.stand_ins.file_format = VBAInt(6)
    assert len(run_compare(excel).app.workbook.sheets_) == 2


def test_alerts_are_disabled_during_python_calls(create_excel):
    excel = create_excel(SAMPLE_ROWS)
    call_method = excel.bridge.call_method
    alerts_by_procedure = {}

    def record_alerts(server, method, module, name, arguments):
        alerts_by_procedure[name.partition("@")[0]] = excel.application.vba_get("DisplayAlerts")
        return call_method(server, method, module, name, arguments)

    excel.bridge.call_method = record_alerts
    run_compare(excel)
    assert (alerts_by_procedure["propose"], alerts_by_procedure["build"]) == (False, False)
    assert excel.application.vba_get("DisplayAlerts") is True


@pytest.mark.parametrize(
    ("arrange", "expected_message"),
    [
        pytest.param(script_dialogs(CANCEL), "Cancelled", id="cancel at the proposal"),
        pytest.param(script_dialogs(NO, selections=[False]), "Cancelled", id="cancel at the observed range"),
        pytest.param(
            script_dialogs(NO, CANCEL, selections=["A1:A5", "B1:B5"]), "Cancelled", id="cancel at the weights prompt"
        ),
        pytest.param(
            script_dialogs(NO, YES, selections=["A1:A5", "B1:B5", False]), "Cancelled", id="cancel at the weights range"
        ),
        pytest.param(
            script_dialogs(NO, NO, selections=["A1:A2,A4:A5", "B1:B5"]), "$A$4:$A$5", id="two observed ranges"
        ),
        (select_in_another_workbook, "Pick ranges in analysis.xlsx"),
        (select_non_numeric_data, "B4"),
        (protect_structure, "structure is protected"),
        (enable_compatibility_mode, "compatibility mode"),
        (remove_python_setting, "regxl install"),
        pytest.param(inject_member_error(Worksheet, "copy"), "Simulated Excel error.", id="Worksheet.Copy fails"),
        pytest.param(inject_member_error(Names, "add"), "Simulated Excel error.", id="Names.Add fails"),
    ],
)
def test_cancel_or_failure_preserves_excel_state(create_excel, monkeypatch, arrange, expected_message):
    excel = create_excel(SAMPLE_ROWS, prepare=lambda workbook, _: workbook.add_worksheet("Last"))
    answers = arrange(excel, monkeypatch) or []
    excel.app.workbook.saved = True
    before = capture_state(excel)
    message = excel.click_button("Compare", *answers)[-1]
    assert expected_message in message
    assert message.endswith("Nothing was changed.")
    assert capture_state(excel) == before


def test_command_without_a_suitable_sheet_reports_the_cause(create_excel, addin):
    assert "Refresh works on a comparison sheet" in create_excel(SAMPLE_ROWS).click_button("Refresh")[0]
    assert "Open a workbook" in Excel(addin).click_button("Compare")[0]


@pytest.mark.parametrize(("command", "sheet"), [("Examples", "Start"), ("Help", REFERENCE_SHEET)])
@pytest.mark.usefixtures("small_template")
def test_examples_and_help_open_an_unsaved_template_copy(excel, command, sheet):
    assert excel.click_button(command) == []
    assert (excel.app.workbook.path, excel.app.workbook.active_sheet.name) == ("", sheet)


def test_check_setup_calculates_a_formula(excel):
    assert "is working" in excel.click_button("Setup")[0]
    assert "REG_MAE" in dict(excel.bridge.calls)


@pytest.mark.parametrize("visibility", [0, 2], ids=["hidden", "very hidden"])
def test_new_sheet_follows_the_last_visible_sheet(create_excel, visibility):
    excel = create_excel(SAMPLE_ROWS, prepare=lambda workbook, _: workbook.add_worksheet("Lookup"))
    excel.app.workbook.sheet_named("Lookup").vba_set("Visible", visibility)
    assert [sheet.name for sheet in run_compare(excel).app.sheets()] == ["Data", "Comparison", "Lookup"]
