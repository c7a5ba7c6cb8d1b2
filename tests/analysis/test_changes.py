"""Changes since a previous sheet: with `--previous`, with Refresh, and from each stored format."""

from dataclasses import replace

import pandas as pd
import pytest
from pytest import approx

import regxl
from regxl.analysis.changes import ActionListStatus, SettingChange
from regxl.analysis.previous_sheets import load_previous_file, read_snapshot
from regxl.analysis.snapshot import SET_TO_UNKNOWN
from regxl.render.sheet.changes import choose_sheet_name
from tests.analysis.plans import FORECASTS, build_plan, compute_wape, sum_absolute_errors
from tests.cli_runner import run_cli, run_compare_json
from tests.commands.fake_host import FakeHost
from tests.commands.test_stored_sheets import FORMAT_1_PATH, FORMAT_2_DIRECTORY, FORMAT_2_PATH, HIDDEN_ROWS, MODELS
from tests.render.sheet_reader import load_workbook_cells, write_report

DECEMBER_PLAN = build_plan().drop(columns="Price")
DECEMBER_PLAN.loc[(DECEMBER_PLAN.Month == "2026-12-01") & (DECEMBER_PLAN.SKU == "SKU-1003"), "Consensus"] += 5000
NOVEMBER_PLAN = DECEMBER_PLAN[DECEMBER_PLAN.Month < "2026-12-01"]


@pytest.fixture(scope="module")
def november_report(tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("november"), NOVEMBER_PLAN).path


@pytest.fixture(scope="module")
def november_snapshots(november_report):
    return load_previous_file(november_report)


def list_rows(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def test_previous_reports_the_change_in_cases_scores_and_action_list(november_report, tmp_path):
    sheet = write_report(tmp_path, DECEMBER_PLAN, "--previous", str(november_report))
    findings = run_compare_json(tmp_path / "data.csv", "--previous", november_report)["findings"]
    assert findings["changes"] == {
        model: approx(
            {"score": compute_wape(DECEMBER_PLAN, model), "previous_score": compute_wape(NOVEMBER_PLAN, model)}
        )
        for model in FORECASTS
    }
    previous_groups, groups = (
        set(sum_absolute_errors(plan, "Consensus").index[:10]) for plan in (NOVEMBER_PLAN, DECEMBER_PLAN)
    )
    since_previous = findings["since_previous"]
    assert (set(since_previous["entered"]), set(since_previous["left"])) == (
        groups - previous_groups,
        previous_groups - groups,
    )
    assert "SKU-1003" in since_previous["entered"]
    assert sheet.sheet.title == "Comparison Dec 2026"
    for text in (sheet.text, sheet.terminal):
        assert 'Since "report.xlsx": 360 cases, up from 330, to Dec 2026 instead of Nov 2026.' in text
        assert "Stat still leads" in text and "The action list gains SKU-1003" in text
    assert sheet.read_frame("Model", "WAPE before")["WAPE before"]["Sales"] == approx(
        compute_wape(NOVEMBER_PLAN, "Sales")
    )


def test_new_and_removed_models_and_a_new_leader_are_reported(november_snapshots):
    plan = DECEMBER_PLAN.drop(columns="Sales").assign(ML=DECEMBER_PLAN.Actual + 1)
    result = regxl.compare_table(plan, previous=november_snapshots)
    changes = result.since_previous
    assert (changes.new_models, changes.removed_models) == (("ML",), ("Sales",))
    assert (changes.leaders, changes.previous_leaders) == (("ML",), ("Stat",))
    assert result.changes["ML"].previous_score is None and "Sales" not in result.changes
    text = " ".join(result.explanation)
    assert "ML is new and has no earlier score; Sales is no longer scored" in text
    assert "ML now leads on WAPE instead of Stat" in text


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cap": 300}, 'Cap was not set and is now "300"'),
        ({"sum_to": "Month"}, 'Sum to was not set and is now "Month"'),
        ({"only": "SKU!=SKU-1000"}, 'Only was not set and is now "SKU!=SKU-1000"'),
        ({"last": 1}, 'Last periods was not set and is now "1"'),
        ({"missing_value": -999}, 'Missing-value codes was not set and is now "-999"'),
        ({"leave_out": "SKU-1000"}, "Rows to leave out was not set and is now set"),
        ({"metric": "sMAPE"}, "that sheet has no sMAPE"),
    ],
)
def test_scores_are_not_compared_after_a_setting_change(november_snapshots, options, reason):
    result = regxl.compare_table(DECEMBER_PLAN, previous=november_snapshots, **options)
    assert [change.previous_score for change in result.changes.values()] == [None] * len(FORECASTS)
    assert f"The scores cannot be compared, because {reason}." in result.explanation


def test_settings_that_differ_only_in_punctuation_are_changed(tmp_path):
    plan = build_plan(6, 6, (1, 2)).drop(columns="Price")
    model_options = [f"--model={name}" for name in FORECASTS]
    report = write_report(tmp_path, plan, "--only", "Lag<=1", "--cap", "150.5", *model_options).path
    changes = regxl.compare_table(plan, model=FORECASTS, only="Lag>=1", cap=1505, previous=report).since_previous
    assert changes.changed_settings == (
        SettingChange("cap", "1505", "150.5"),
        SettingChange("only", "Lag>=1", "Lag<=1"),
    )
    assert changes.action_list is ActionListStatus.DIFFERENT


def test_scores_are_compared_after_a_period_filter_or_metric_change(november_snapshots):
    changes = regxl.compare_table(
        DECEMBER_PLAN, previous=november_snapshots, only="Month>=2026-02", metric="MAE"
    ).changes
    assert changes["Stat"].previous_score == approx((NOVEMBER_PLAN.Stat - NOVEMBER_PLAN.Actual).abs().mean())


def test_previous_sheet_is_the_last_that_shares_most_models(november_snapshots):
    (snapshot,) = november_snapshots.values()
    candidates = {"First": snapshot, "Second": snapshot, "Third": replace(snapshot, scores={"WAPE": {"Stat": 0.1}})}
    assert regxl.compare_table(DECEMBER_PLAN, previous=candidates).since_previous.source == "Second"


@pytest.mark.parametrize(("cap", "is_changed"), [(300, False), (None, True)])
def test_setting_with_an_unrecorded_value_matches_any_value(november_snapshots, cap, is_changed):
    (snapshot,) = november_snapshots.values()
    previous = {"Old": replace(snapshot, settings={"cap": SET_TO_UNKNOWN})}
    assert (
        bool(regxl.compare_table(DECEMBER_PLAN, previous=previous, cap=cap).since_previous.changed_settings)
        is is_changed
    )


def test_action_list_of_another_model_is_not_compared(november_snapshots):
    result = regxl.compare_table(DECEMBER_PLAN, previous=november_snapshots, current="Sales")
    assert (result.since_previous.action_list, result.since_previous.entered) == (ActionListStatus.DIFFERENT, ())
    assert "The action lists cannot be compared" in " ".join(result.explanation)


@pytest.mark.parametrize("file_name", ["data.csv", "data.xlsx", "absent.xlsx"])
def test_previous_file_without_a_comparison_sheet_is_an_error(file_name, tmp_path):
    NOVEMBER_PLAN[:3].to_csv(tmp_path / "data.csv", index=False)
    NOVEMBER_PLAN[:3].to_excel(tmp_path / "data.xlsx", index=False)
    with pytest.raises(regxl.InputError, match=file_name):
        load_previous_file(tmp_path / file_name)


def test_previous_must_be_a_path():
    with pytest.raises(regxl.InputError, match=r"previous.*int"):
        regxl.compare_table(NOVEMBER_PLAN, previous=3)


def test_previous_report_is_never_overwritten(november_report):
    content = november_report.read_bytes()
    data_path = november_report.with_name("data.csv")
    status, _, errors = run_cli("compare", data_path, "--previous", november_report, "-o", november_report)
    assert status == 2 and november_report.name in errors
    assert november_report.read_bytes() == content


def test_snapshot_spanning_several_cells_is_read_completely(tmp_path):
    models = {f"Forecast {index} {'x' * 150}": [1 + index, 2, 4] for index in range(45)}
    report = write_report(tmp_path, {"Actual": [1, 2, 3], **models}, *(f"--model={name}" for name in models)).path
    assert load_workbook_cells(report).active["Y2"].value
    assert list(load_previous_file(report)["report.xlsx"].scores["MAE"]) == list(models)


def test_format_1_snapshot_has_its_weighted_scores_and_case_count():
    data = pd.read_excel(FORMAT_1_PATH, "Data", engine="openpyxl").drop([row - 2 for row in HIDDEN_ROWS])
    weights = data["Price weight"]
    options = {"observed": "Actual", "model": MODELS, "metric": "MAE", "previous": f"{FORMAT_1_PATH}!Comparison 2"}
    result = regxl.compare_table(data[:30], weights="Price weight", **options)
    assert {model: change.previous_score for model, change in result.changes.items()} == approx(
        {model: (data[model] - data.Actual).abs() @ weights / weights.sum() for model in MODELS}
    )
    assert result.since_previous.previous_case_count == len(data)
    unweighted = regxl.compare_table(data, weights="none", **options)
    assert 'Weights was "Price weight" and is now not set' in " ".join(unweighted.explanation)


@pytest.mark.parametrize("path", sorted(FORMAT_2_DIRECTORY.glob("*.xlsx")), ids=lambda path: path.stem)
def test_format_2_snapshot_has_the_visible_scores(path):
    ((source, snapshot),) = load_previous_file(path).items()
    sheet = load_workbook_cells(path)[source.partition("!")[2]]
    rows = [[cell for cell in row if cell is not None] for row in sheet.iter_rows(max_col=10, values_only=True)]
    start = rows.index(["3. The scores"])
    visible_scores = {row[0]: row[2] for row in reversed(rows[start : start + 15]) if len(row) > 2}
    assert snapshot.scores["MAE"] and snapshot.scores["MAE"].items() <= visible_scores.items()
    assert snapshot.case_count and snapshot.action_list is None


def test_refresh_of_format_2_compares_scores_but_no_action_list():
    sheet = FakeHost.from_file(FORMAT_2_DIRECTORY / "wide_as_a_planner_keeps_it.xlsx", draws_reports=True).refresh(
        "Comparison"
    )
    assert 'Since "Comparison": still 40 cases.' in sheet.text and "WAPE is unchanged" in sheet.text
    assert "That sheet has no action list to compare with." in sheet.text


def test_refresh_reports_changes_against_its_own_sheet():
    host = FakeHost(draws_reports=True, Data=list_rows(NOVEMBER_PLAN))
    first_sheet = host.compare_models()
    assert "Taken by its heading: Consensus" in first_sheet.text and not first_sheet.get_setting("current")
    host.sheets["Data"] = list_rows(DECEMBER_PLAN)
    second_sheet = first_sheet.refresh(current="Consensus")
    assert second_sheet.rendered.sheet_name == "Comparison Dec 2026"
    assert 'Since "Comparison": 360 cases, up from 330' in second_sheet.text
    assert (second_sheet.get_setting("current"), second_sheet.get_setting("previous")) == ("Consensus", "")
    host.draws_reports = False
    changes = second_sheet.refresh().findings.since_previous
    assert (changes.source, changes.previous_case_count) == ("Comparison Dec 2026", 360)
    assert second_sheet.refresh(previous="comparison").findings.since_previous.source == "Comparison"
    assert second_sheet.refresh(previous="none").findings.since_previous is None
    with pytest.raises(regxl.InputError, match='"Data", which is no comparison sheet'):
        second_sheet.refresh(previous="Data")


def test_setup_sheet_retains_the_previous_sheet():
    host = FakeHost(draws_reports=True, Data=list_rows(NOVEMBER_PLAN))
    first_sheet = host.compare_models()
    host.sheets["Data"] = list_rows(
        DECEMBER_PLAN.assign(Actual=DECEMBER_PLAN.Actual.mask(DECEMBER_PLAN.index % 50 == 49, -999))
    )
    setup = first_sheet.refresh()
    assert setup.is_setup and setup.get_setting("previous") == "Comparison"
    host.draws_reports = False
    changes = setup.refresh().findings.since_previous
    assert (changes.source, changes.case_count, changes.previous_case_count) == ("Comparison", 353, 330)


def test_unit_value_role_persists_across_refreshes():
    sheet = FakeHost(Data=list_rows(build_plan(6, 6))).render_setup().refresh({"Price": "Unit value"})
    assert sheet.refresh().roles["Price"] == "Unit value"


@pytest.mark.parametrize(
    ("stem", "taken_names", "expected"),
    [
        ("Comparison 2026/12 [a]:*?\\'", [], "Comparison 2026-12 -a------"),
        ("Comparison Dec 2026", ["COMPARISON DEC 2026"], "Comparison Dec 2026 (2)"),
        ("x" * 40, ["x" * 31], "x" * 27 + " (2)"),
    ],
)
def test_sheet_names_are_valid_and_unique(stem, taken_names, expected):
    assert choose_sheet_name(stem, taken_names, " ({})") == expected


def test_format_2_snapshot_has_the_settings_that_its_sentences_state():
    snapshot = read_snapshot(FakeHost.from_file(FORMAT_2_PATH).read_sheet("Pricing"))
    expected = {"observed": "Actual", "weights": "Exposure", "cap": "300", "rebase": "yes", "sum_to": "", "errors": ""}
    assert {option: snapshot.settings[option] for option in expected} == expected
