"""Confirmation requests on the command line, at a terminal prompt and in Python."""

import io
import json
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl.confirmation import LoadedData
from tests.cli_runner import parse_suggested_commands, run_cli, run_compare_json
from tests.layouts.holdouts import (
    Holdout,
    get_error_message,
    get_first_keywords,
    get_maes,
    list_proposed_keywords,
    load_source,
    write_table_csv,
    write_workbook,
)

HOLDOUT = Holdout.generate(1, 5, 8, ["ETS", "ARIMA"])
FRAME = HOLDOUT.build_side_by_side_frame()
EXPECTED = {name: scores[0] for name, scores in HOLDOUT.compute_expected_scores().items()}


def write_unnamed_observed(directory):
    return [
        write_table_csv(directory / "my data.csv", FRAME.rename(columns={"Actual": "-Ist's", "ETS": "P", "ARIMA": "Q"}))
    ]


def write_several_ambiguities(directory):
    weights = np.linspace(1, 9, len(FRAME)).round(2)
    frame = FRAME.rename(columns={"ETS": "Forecast"}).assign(Budget=FRAME.Actual[::-1].to_numpy(), Weight=weights)
    return [write_workbook(directory / "plan.xlsx", North=frame, South=frame[:30])]


def write_numbered_models(directory):
    return [write_table_csv(directory / "grid.csv", HOLDOUT.build_long_frame("depth").replace({"ETS": 2, "ARIMA": 4}))]


def write_finer_sales(directory):
    sales = pd.concat(FRAME[["SKU", "Month"]].assign(Customer=name, Actual=FRAME.Actual / 2) for name in "xy")
    return [
        write_table_csv(directory / "sales.csv", sales),
        write_table_csv(directory / "plan.csv", FRAME.drop(columns="Actual")),
    ]


def write_keyless_submission(directory):
    observed = FRAME[["Actual"]].assign(row_id=range(len(FRAME)))
    return [
        write_table_csv(directory / "truth.csv", observed),
        write_table_csv(directory / "mine.csv", FRAME.drop(columns="Actual")),
    ]


def write_missing_value_code(directory):
    return [
        write_table_csv(directory / "coded.csv", FRAME.assign(Actual=FRAME.Actual.mask(FRAME.index % 20 == 3, -999)))
    ]


@pytest.mark.parametrize("write_files", [write_several_ambiguities, write_numbered_models])
def test_proposals_load_without_further_confirmation(write_files, tmp_path):
    files = write_files(tmp_path)
    proposals = list_proposed_keywords(files)
    assert 1 <= len(proposals) <= 3
    assert isinstance(load_source(files, **proposals[-1]), LoadedData)


def test_suggested_commands_run_and_keep_user_options(tmp_path):
    status, printed, errors = run_cli("compare", *write_unnamed_observed(tmp_path), "--units", "kg", "--json")
    commands = parse_suggested_commands(errors)
    assert (status, printed, len(commands)) == (2, "", 3)
    assert sum(line.startswith("regxl compare ") for line in errors.splitlines()) == len(commands)
    assert all("kg" in command for command in commands)
    status, printed, errors = run_cli(*commands[0])
    assert status == 0, errors
    assert {name: scores["MAE"] for name, scores in json.loads(printed)["scores"].items()} == approx(
        {"P": EXPECTED["ETS"], "Q": EXPECTED["ARIMA"]}
    )


def test_python_error_lists_keywords_merged_with_user_values(tmp_path):
    lines = get_error_message(write_missing_value_code(tmp_path), missing_value=-1).splitlines()
    assert [line.rpartition(": ")[2] for line in lines[1:]] == [
        "missing_value=['-1', '-999']",
        "ignore_check='missing_value_code'",
    ]


def test_python_error_formats_several_values_as_list(tmp_path):
    assert "sum_to=['SKU', 'Month']" in get_error_message(write_finer_sales(tmp_path))


def test_join_by_position_with_unmatched_keys_requires_confirmation(tmp_path):
    files = write_keyless_submission(tmp_path)
    assert get_first_keywords(files) == {"key": "none"}
    assert get_maes(files, key="none") == approx(EXPECTED)


def test_control_characters_in_headings_are_escaped_in_commands(tmp_path):
    frame = FRAME.rename(columns={"Actual": "P\nregxl compare x", "ETS": "Q\x1b[2J", "ARIMA": "R"})
    _, _, errors = run_cli("compare", write_table_csv(tmp_path / "control_characters.csv", frame))
    commands = parse_suggested_commands(errors)
    assert "\x1b" not in errors and 1 <= len(commands) <= 3
    assert len(run_compare_json(*commands[0][1:])["scores"]) == 2


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


def run_in_terminal(path, *typed_lines):
    with mock.patch("sys.stdin", FakeTerminal("".join(f"{line}\n" for line in typed_lines))):
        status, printed, errors = run_cli("compare", path, "--json", errors=FakeTerminal())
    scores = json.loads(printed[printed.index("{") :])["scores"] if "{" in printed else {}
    return status, {name: values["MAE"] for name, values in scores.items()}, errors


@pytest.fixture
def cars(tmp_path):
    path = tmp_path / "cars.csv"
    path.write_text("Weight,Actual,Predicted,Tag\x1b[31m[bold]\n1000,30,33,a\n3000,20,25,b\n")
    return path


@pytest.mark.parametrize(
    ("typed_lines", "expected"),
    [
        (["b", ""], {"Predicted": 4.5}),
        (["1 weights", ""], {"Predicted": 4.5}),
        (["3 observed", ""], {"Actual": 4}),
        (["9 model", "1 colour", "what", ""], {"Predicted": 4}),
    ],
)
def test_prompt_accepts_proposal_or_changes_role(cars, typed_lines, expected):
    status, scores, errors = run_in_terminal(cars, *typed_lines)
    assert (status, scores) == (0, expected)
    command = errors.partition("without the question: ")[2].splitlines()[0]
    document = run_compare_json(*parse_suggested_commands(command)[0][1:])
    assert {name: values["MAE"] for name, values in document["scores"].items()} == scores


def test_prompt_can_be_cancelled_and_escapes_headings(cars):
    status, scores, errors = run_in_terminal(cars, "q")
    assert (status, scores) == (2, {})
    assert "\x1b[31m" not in errors and "[31m[bold]" in errors


def test_invalid_role_edit_returns_to_prompt(cars):
    status, scores, errors = run_in_terminal(cars, "3 none", "", "3 model", "")
    assert (status, scores) == (0, {"Predicted": 4}) and "No column has the role Model" in errors
