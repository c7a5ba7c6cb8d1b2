"""Compare models and Refresh on a side-by-side table."""

import copy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import regxl
from regxl import ErrorValue, InputError, commands
from regxl.cells.addresses import Reference
from regxl.commands.requests import Request
from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.dataset.sources import FileSource
from regxl.options import OPTIONS, LoadOptions, Role
from regxl.render.sheet.context import SETTINGS
from regxl.role_edits import get_role_label
from tests.commands.fake_host import FakeHost
from tests.layouts.holdouts import write_workbook

ROWS = [
    ["Forecast review"],
    [],
    ["Region", "Actual", "Old", "Note", "New"],
    ["North", 10, 11, None, 10],
    ["North", 20, 22, "late", 20],
    ["North total", 30, 33, None, 30],
    ["South", 30, 33, None, 30],
    ["South", 40, 44, None, 52],
    ["South total", 70, 77, None, 82],
    [],
    ["Source", "the ledger"],
]
POLICY_COUNT = 60


def generate_motor_policies(policy_count=POLICY_COUNT):
    """Return the rows of a sheet, and the same data by heading. Claims are amounts, and the predictions are rates."""
    rng = np.random.default_rng(1)
    years = rng.uniform(0.1, 1, policy_count).round(2)
    rate = rng.uniform(200, 900, policy_count)
    claims, glm, gbm = ((rate * rng.gamma(shape, 1 / shape, policy_count)).round(2) for shape in (9, 60, 200))
    columns = {
        "Area": rng.choice(["N", "S", "E"], policy_count),
        "Exposure": years,
        "Actual": (claims * years).round(2),
        "GLM": glm,
        "GBM": gbm,
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [list(columns), *map(list, rows)], columns


def compute_expected_maes(observed, columns, weights):
    return approx({name: np.average(abs(observed - columns[name]), weights=weights) for name in ("GLM", "GBM")})


def pick_columns(host, range_template, letters="BCE"):
    """Return the sheet for the picked columns `letters` of Data. The first is observed, and the others are models."""
    observed, *models = ("Data!" + range_template.format(letter) for letter in letters)
    return host.compare_ranges(observed, models)


@pytest.fixture(scope="module")
def sheet():
    """The comparison sheet of ROWS. Tests must not change its defined names."""
    return FakeHost(Data=ROWS).compare_models("Data", 5, 3)


@pytest.fixture(scope="module")
def picked_sheet():
    return pick_columns(FakeHost(Data=ROWS), "{0}4:{0}8")


def test_proposal_finds_non_adjacent_model_columns():
    proposal = FakeHost(Data=ROWS).propose_request("Data", 5, 3)
    assert proposal.ranges == [["'Data'!$B$3:$B$9"], ["'Data'!$C$3:$C$9", "'Data'!$E$3:$E$9"], []]
    assert proposal.is_settled


def test_proposal_without_a_table_has_a_note_and_no_request():
    proposal = FakeHost(Data=[["Notes"], ["None yet"]]).propose_request()
    assert (proposal.request, proposal.ranges) == ("", [[], [], []]) and proposal.note


@pytest.mark.parametrize(
    ("rows", "needs_confirmation"),
    [
        pytest.param(ROWS, False, id="subtotals"),
        pytest.param(generate_motor_policies()[0], True, id="ambiguous exposure"),
    ],
)
def test_sheet_matches_compare_table_before_and_after_refresh(rows, needs_confirmation, tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", Data=rows)
    outcome = load_or_confirm([FileSource(path)], LoadOptions())
    assert isinstance(outcome, ConfirmationRequest) is needs_confirmation
    host = FakeHost.from_file(path, draws_reports=True)
    if needs_confirmation:
        expected = regxl.compare_table(path, **outcome.proposals[0].keywords)
        sheet = host.render_setup().refresh()
    else:
        expected = regxl.compare_table(path)
        sheet = host.compare_models("Data", 5, 3)
    assert sheet.mae == approx(expected.scores.loc["MAE"].to_dict())
    refreshed_sheet = sheet.refresh()
    assert (refreshed_sheet.mae, refreshed_sheet.roles) == (sheet.mae, sheet.roles)


@pytest.mark.parametrize("range_template", ["Data!{0}1:{0}61", "Data!{0}:{0}"], ids=["table columns", "whole columns"])
def test_picked_weights_headed_as_exposure_divide_the_amounts(range_template):
    rows, columns = generate_motor_policies()
    exposure, observed, *models = map(range_template.format, "BCDE")
    sheet = FakeHost(Data=rows).compare_ranges(observed, models, exposure)
    years = columns["Exposure"]
    assert sheet.roles == {
        "Area": "No role",
        "Exposure": "Exposure",
        "Actual": "Observed",
        "GLM": "Model",
        "GBM": "Model",
    }
    assert sheet.mae == sheet.refresh().mae == compute_expected_maes(columns["Actual"] / years, columns, years)


def test_exposure_settings_and_role_edits_take_effect():
    rows, columns = generate_motor_policies()
    amounts, years = columns["Actual"], columns["Exposure"]
    sheet = FakeHost(Data=rows).render_setup().refresh(amounts="observed")
    capped_rates = np.minimum(amounts, 300) / years
    assert sheet.refresh(cap="300").refresh().mae == compute_expected_maes(capped_rates, columns, years)
    rebased = {name: columns[name] * amounts.sum() / (columns[name] @ years) for name in ("GLM", "GBM")}
    assert sheet.refresh(rebase="Yes").mae == compute_expected_maes(amounts / years, rebased, years)
    assert sheet.refresh({"Exposure": "Weights"}).refresh().mae == compute_expected_maes(amounts, columns, years)
    assert sheet.refresh({"Exposure": "No role"}).refresh().mae == compute_expected_maes(amounts, columns, None)


def test_ambiguous_role_is_marked_and_corrected_with_one_drop_down():
    rows, columns = generate_motor_policies()
    setup = FakeHost(Data=rows).render_setup()
    assert setup.ambiguous_entries == {"Exposure"} and "may be the exposure" in setup.text
    assert setup.refresh({"Exposure": "No role"}).mae == compute_expected_maes(columns["Actual"], columns, None)


def test_data_check_proposes_a_setting_and_explains_the_override():
    rows = [["Actual", "GLM"], *([40 + index * 7 % 13, 41 + index * 7 % 13] for index in range(30))]
    rows[5][0] = rows[17][0] = -999
    setup = FakeHost(Data=rows).render_setup()
    assert setup.ambiguous_entries == {"missing_value"} and setup.get_setting("missing_value") == "-999"
    assert setup.refresh().refresh().mae == {"GLM": 1}
    assert 'enter missing_value_code under "Checks to ignore"' in setup.text
    sheet = setup.refresh(missing_value=None, ignore_check="missing_value_code")
    assert sheet.refresh().mae == approx({"GLM": np.mean([abs(actual - model) for actual, model in rows[1:]])})


@pytest.mark.parametrize("range_template", ["{0}1:{0}21", "{0}4:{0}15"], ids=["table columns", "some rows"])
def test_leak_is_detected_in_picked_ranges_and_after_refresh(range_template):
    values = ([40 + index * 7 % 13, 41 + index * 5 % 13, 42 + index * 3 % 11] for index in range(20))
    host = FakeHost(Data=[["Actual", "Naive", "MA3"], *values])
    sheet = pick_columns(host, range_template, "ABC")
    host.formulas = {(row, 3): f"=AVERAGE(A{row - 2}:A{row})" for row in range(4, 22)}
    for setup in (pick_columns(host, range_template, "ABC"), sheet.refresh()):
        assert "C4 (=AVERAGE(A2:A4))" in setup.text
        assert (setup.ambiguous_entries, setup.roles["MA3"]) == ({"MA3"}, "No role")
    assert setup.refresh({"MA3": "Model"}, ignore_check="leak").refresh().mae == sheet.mae


def test_setup_panel_is_below_the_print_area():
    sheet = FakeHost(draws_reports=True, Data=ROWS).compare_models("Data", 5, 3)
    last_printed_row = Reference.parse(sheet.sheet.print_area.split(",")[-1]).bottom
    entries = [sheet.get_cell(name) for name in sheet.defined_names if name.startswith(("regxl_set_", "regxl_role_"))]
    assert min(cell.row for cell in entries) > last_printed_row > sheet.read_table("Model", "MAE")["MAE"][-1].row


def test_model_can_be_removed_and_restored(sheet):
    reduced_sheet = sheet.refresh({"Old": "No role"}).refresh()
    assert reduced_sheet.mae == {"New": 3}
    assert reduced_sheet.refresh({"Old": "model"}).mae == {"Old": 2.5, "New": 3}
    assert sheet.load_request({"Old": None}) == sheet.load_request({"Old": "No role"})


def test_groups_are_removed_by_the_drop_down_or_the_setting(sheet):
    grouped_sheet = sheet.refresh({"Region": "Groups"})
    assert list(grouped_sheet.refresh().findings.cases.groups.names) == ["North", "South"]
    assert grouped_sheet.refresh({"Region": "No role"}).findings.cases.groups is None
    assert grouped_sheet.refresh(groups=None).findings.cases.groups is None


def test_role_edit_keeps_a_column_typed_in_the_setting(sheet):
    request = Request.parse(sheet.load_request({"Region": "Groups"}, groups="Note"))
    assert request.options["by"] == ["'Data'!$A$3:$A$9", "Note"]


def test_making_a_model_observed_swaps_the_roles(sheet):
    assert sheet.refresh({"New": "Observed"}).mae == {"Actual": 3, "Old": 3.5}


def test_signed_errors_need_no_observed_column(sheet):
    assert sheet.refresh({"Actual": "No role"}, errors="yes").mae == {"Old": 27.5, "New": 28}


def test_models_keep_their_picked_order_after_refresh():
    assert list(pick_columns(FakeHost(Data=ROWS), "{0}3:{0}9", "BEC").refresh().mae) == ["New", "Old"]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"Old": "Champion"}, '"Champion" is not a role'),
        ({"Actual": "No role"}, "role Observed"),
        ({"Old": "No role", "New": "No role"}, "role Model"),
        ({"Old": "Observed", "New": "Observed"}, "Only one column"),
    ],
)
def test_invalid_roles_are_rejected(sheet, roles, message):
    with pytest.raises(InputError, match=message):
        sheet.refresh(roles)


def test_ambiguous_observed_column_gives_a_setup_sheet_and_the_choice_persists():
    values = ([number**2, number**2 + 2, number**2 + number % 3] for number in range(3, 12))
    setup = FakeHost(Data=[["Actual", "Observed", "A"], *values]).render_setup()
    assert {"Actual", "Observed"} <= setup.ambiguous_entries and "The scores" not in setup.text
    assert setup.refresh().refresh().roles["Actual"] == "Observed"
    assert setup.refresh({"Observed": "Observed"}).refresh().roles["Observed"] == "Observed"


@pytest.mark.parametrize("range_template", ["{0}3:{0}9", "{0}4:{0}9", "{0}:{0}", "{0}1:{0}10"])
def test_subtotals_titles_and_notes_are_excluded_from_picked_ranges(range_template):
    sheet = pick_columns(FakeHost(Data=ROWS), range_template)
    assert sheet.mae == sheet.refresh().mae == {"Old": 2.5, "New": 3}


def test_picked_rows_also_apply_to_an_added_model():
    sheet = FakeHost(Data=ROWS).compare_ranges("Data!B7:B8", ["Data!E7:E8"])
    assert sheet.refresh({"Old": "Model"}).mae == {"New": 6, "Old": 3.5}


def test_picked_columns_get_unique_headings():
    rows = [
        ["Actual", "Fit", "Note", "Note", "None"],
        [10, 11, "a", "x", "p"],
        [20, 23, "b", "y", "q"],
        [9, 7, "c", "z", "r"],
    ]
    sheet = FakeHost(Data=rows).compare_ranges("Data!A2:A3", ["Data!B2:B3"])
    assert list(sheet.roles) == ["Actual", "Fit", "Note", "Note (column D)", "None (column E)"]


def test_hidden_rows_require_confirmation_once():
    setup = pick_columns(FakeHost([(8, 8)], Data=ROWS), "{0}3:{0}9")
    assert setup.is_setup and setup.ambiguous_entries == {"visible"}
    visible_rows_sheet = setup.refresh()
    assert visible_rows_sheet.mae == visible_rows_sheet.refresh().mae == {"Old": 2, "New": 0}
    setup.host.draws_reports = True
    all_rows_sheet = setup.refresh(visible="no")
    assert all_rows_sheet.refresh().mae["New"] == 3 and "1 hidden or filtered row" in all_rows_sheet.text


def test_unlabelled_total_is_excluded_when_rows_are_filtered():
    rows = [["Actual", "A"], *([number * 37, number * 37 + 1] for number in range(1, 8)), [1036, 1043]]
    assert FakeHost([(3, 3)], Data=rows).render_setup().refresh().mae == {"A": 1}


def test_new_sheet_gets_an_unused_name():
    host = FakeHost(Data=ROWS, COMPARISON=[], **{"Comparison 2": []})
    assert host.compare_models("Data", 5, 3).rendered.sheet_name == "Comparison 3"


def test_settings_persist_across_refreshes():
    sheet = pick_columns(FakeHost(Data=ROWS), "{0}:{0}")
    sheet = sheet.refresh(units="=tonnes", priority="mae", groups="region", baseline="old")
    sheet.host.draws_reports = True
    text = sheet.refresh().text
    for expected in ("in =tonnes", "your priority", "2 groups (Region)", "the baseline, Old"):
        assert expected in text


@pytest.mark.parametrize("source_fixture", ["sheet", "picked_sheet"])
@pytest.mark.parametrize("groups", ["A", "Data!$A$3:$A$9", "A:A"])
def test_column_setting_accepts_letters_and_ranges(request, source_fixture, groups):
    assert (
        request.getfixturevalue(source_fixture).refresh(groups=groups).findings.dataset.get_heading(Role.GROUP)
        == "Region"
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"priority": "best"}, '"best"'),
        ({"groups": "H3:H9"}, '"Groups".*H3:H9'),
        ({"groups": "A3:B9"}, '"Groups".*A3:B9'),
        ({"groups": "Zone"}, '"Zone"'),
        ({"baseline": "x"}, '"x"'),
        ({"horizon": "soon"}, "soon"),
        ({"rebase": "maybe"}, "yes or no"),
        ({"history": "Past"}, 'no sheet "Past"'),
        ({"sheet": None}, '"Sheet" is empty'),
        ({"sheet": "Data; Data!A3:E9"}, "given twice"),
        ({"sheet": "Data!H1:J9"}, "Data!H1:J9"),
        ({"units": ErrorValue.NA}, '"Units".*#N/A'),
    ],
)
def test_invalid_setting_is_named_in_the_error(sheet, settings, message):
    with pytest.raises(InputError, match=message):
        sheet.refresh(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"groups": "A6:A8"}, '"Groups".*A6:A8'),
        ({"groups": "A4:A6"}, '"Groups".*A4:A6'),
        ({"groups": "Other!A4:A8"}, '"Groups".*Other!A4:A8'),
        ({"model_column": "Region"}, '"Model column"'),
    ],
)
def test_invalid_setting_for_picked_ranges_is_named_in_the_error(picked_sheet, settings, message):
    with pytest.raises(InputError, match=message):
        picked_sheet.refresh(**settings)


def test_setting_splits_at_semicolons_outside_headings():
    sheet = FakeHost(Data=[["Area; old", "Actual", "A"], ["N", 20, 21], ["S", 26, 23], ["N", 31, 41]]).compare_models()
    assert Request.parse(sheet.load_request(groups="Area; old ; Other;")).options["by"] == ["Area; old", "Other"]


def test_every_option_has_a_setting_cell_or_a_drop_down_entry(sheet):
    role_rule = next(rule for rule in sheet.sheet.data_validations.dataValidation if "No role" in (rule.formula1 or ""))
    assert all(cell.coordinate in role_rule.sqref for cell in sheet.role_cells.values())
    role_labels = role_rule.formula1.strip('"').split(",")
    role_options = {role.value.name for role in Role if get_role_label(role) in role_labels}
    setting_options = {option.name for key, option in SETTINGS.items() if f"regxl_set_{key}" in sheet.defined_names}
    assert role_options | setting_options >= set(OPTIONS)


def test_drop_downs_warn_on_invalid_entries_and_contain_no_user_text():
    sheet = FakeHost(Data=[["Actual", "=1+1", 'a,"b'], [10, 11, 12], [25, 22, 27], [33, 35, 30]]).compare_models()
    list_rules = [rule for rule in sheet.sheet.data_validations.dataValidation if rule.type == "list"]
    assert all(rule.showErrorMessage and "1+1" not in rule.formula1 for rule in list_rules)
    (priority_rule,) = (rule for rule in list_rules if sheet.get_cell("regxl_set_priority").coordinate in rule.sqref)
    assert priority_rule.errorStyle == "information"
    findings = sheet.refresh(priority="Pinball(0.95)", baseline="=1+1").refresh().findings
    assert (findings.deciding_metric.label, findings.options.baseline) == ("Pinball(0.95)", "=1+1")
    assert all(cell.offset(column=-1).data_type == "s" for cell in sheet.role_cells.values())


@pytest.mark.parametrize(("history", "expected_setting"), [("past year", "Past year"), ("'Past year'!A1:A5",) * 2])
def test_history_setting_names_a_sheet_or_range(history, expected_setting):
    sheets = {
        "Data": [["Actual", "A"], [20, 21], [26, 23], [31, 33]],
        "Past year": [["Actual"], [10], [14], [12], [18]],
    }
    sheet = FakeHost(**sheets).compare_models().refresh(history=history).refresh(metrics="MASE")
    assert sheet.findings.rankings["MASE"].scores["A"] == approx(2 / 4)
    assert sheet.get_setting("history") == expected_setting


def test_excluded_row_is_tracked_when_a_row_is_inserted():
    host = FakeHost(Data=[["Actual", "A"], [20, 21], [26, 23], [31, 41], [45, 43]])
    sheet = host.compare_models().refresh(leave_out="4")
    assert sheet.mae == {"A": 2}
    host.sheets["Data"].insert(1, [15, 13])
    sheet.move_source_cells(("$5", "$6"), ("$4", "$5"))
    refreshed_sheet = sheet.refresh()
    assert (refreshed_sheet.mae, refreshed_sheet.get_setting("leave_out")) == ({"A": 2}, "5")
    sheet.defined_names["regxl_follow_2"] = "=Data!#REF!"
    with pytest.raises(InputError, match=r'"4".*"Rows to leave out"'):
        sheet.refresh()


@pytest.mark.parametrize("rows_setting", ["3-4", "Data!3; Data!4"])
def test_excluded_row_spans_persist_across_refreshes(rows_setting):
    host = FakeHost(Data=[["Actual", "A"], [20, 21], [26, 36], [31, 41], [45, 42]])
    sheet = host.compare_models().refresh(leave_out=rows_setting).refresh()
    assert (sheet.mae, sheet.get_setting("leave_out")) == ({"A": (1 + 3) / 2}, rows_setting)


@pytest.mark.parametrize(("row_count", "column_count"), [(0, 1), (0, 5), (1, 0), (9, 0)])
def test_inserted_empty_rows_and_columns_do_not_change_the_scores(row_count, column_count):
    rows = [["Actual", "A", "B"], [20, 21, 25], [26, 23, 20], [31, 41, 30], [45, 43, 49]]
    host = FakeHost(Data=rows)
    sheet = host.compare_models()
    widened_rows = [[*row[:2], *[None] * column_count, row[2]] for row in rows]
    host.sheets["Data"] = [*widened_rows[:4], *[[]] * row_count, widened_rows[4]]
    sheet.move_source_cells(("$C", f"${'CDEFGH'[column_count]}"), ("$5", f"${5 + row_count}"))
    assert sheet.refresh().mae == {"A": 4, "B": 4}


@pytest.mark.parametrize(
    ("name", "formula", "message"),
    [
        ("regxl_column_3", "=Data!#REF!", "deleted.*regxl_column_3"),
        ("regxl_format", "=4", "newer regxl"),
        ("regxl_record", "=Comparison!$A$1", "regxl_record"),
    ],
)
def test_refresh_rejects_deleted_sources_newer_formats_and_edited_records(sheet, name, formula, message):
    edited_sheet = copy.copy(sheet)
    edited_sheet.defined_names = sheet.defined_names | {name: formula}
    with pytest.raises(InputError, match=message):
        edited_sheet.refresh()


def test_refresh_rejects_a_data_sheet():
    with pytest.raises(InputError, match="comparison sheet"):
        commands.load_request(FakeHost(Data=ROWS).read_sheet("Data"), {})


@pytest.mark.parametrize(
    ("observed", "models", "message"),
    [
        ("Data!B3:C9", ["Data!E3:E9"], "one column"),
        ("Data!B3:B9", ["Data!C4:C9"], "differ in size"),
        ("Data!B3:B9", ["Data!B3:C9"], "twice"),
        ("Data!B3:B9", [], "not 0"),
        ("Data!A3:A9", ["Data!B3:ZZ9"], "not 701"),
    ],
)
def test_ranges_that_cannot_be_paired_are_rejected(observed, models, message):
    with pytest.raises(InputError, match=message):
        commands.build_range_request(observed, models, "")


def test_delete_temporary_file_ignores_other_directories(tmp_path):
    (tmp_path / "regxl-mine").mkdir()
    commands.delete_temporary_file(str(tmp_path / "regxl-mine" / "book.xlsx"))
    assert (tmp_path / "regxl-mine").exists()


def test_temporary_directory_is_deleted_if_the_block_raises():
    with pytest.raises(OSError), commands.create_temporary_path() as path:
        raise OSError
    assert not path.parent.exists()


def test_export_snapshot_keeps_the_workbook_suffix_and_requires_a_full_path():
    snapshot_path = commands.reserve_snapshot("Plan.xlsm")
    commands.delete_temporary_file(snapshot_path)
    assert Path(snapshot_path).suffix == ".xlsm"
    with pytest.raises(InputError, match=r'"copy\.xlsx" is not a full path'):
        commands.export_snapshot(snapshot_path, "copy.xlsx")


def test_check_formulas_weight_only_the_used_rows():
    rows = [["Actual", "A", "Case weight"], [20, 21, 1], [26, 23, 2], [31, None, 8], [45, 43, 3]]
    observed, predicted, weights = np.array(rows[1:], float).T
    namespace = {
        "check_observed": observed,
        "check_model_1": predicted,
        "check_weight": weights,
        "check_used": ~np.isnan(predicted),
    } | {"SUM": np.sum, "ABS": np.abs, "SQRT": np.sqrt, "IF": np.where}
    sheet = FakeHost(draws_reports=True, Data=rows).compare_models()
    formulas = [text for _, text, _ in sheet.rendered.formulas if "check_model_1" in text]
    scores = [eval(text[1:].replace("^", "**"), namespace) for text in formulas]
    assert scores == approx([(1 + 6 + 6) / 6, ((1 + 18 + 12) / 6) ** 0.5, (-1 + 6 + 6) / 6])
