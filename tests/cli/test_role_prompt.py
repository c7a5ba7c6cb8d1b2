"""The prompt that edits roles, and the command lines that confirm a proposal."""

from unittest import mock

import pytest

from regxl.cli.confirmation import prompt_for_keywords
from regxl.cli.options import format_command
from regxl.confirmation import ConfirmationRequest, LoadedData, Proposal
from regxl.dataset.build import build_dataset
from regxl.options import NONE, Role
from regxl.schema import ColumnSchema, Extract, Layout, Schema
from tests.dataset.loading import make_table


def run_prompt(*responses):
    """Return the keywords after `responses` and Enter, for columns that are observed, model, weights and unused."""
    table = make_table({"Actual": [1, 5], "Forecast": [2, 3], "Size": [1, 2], "Years": [3, 4]})
    columns = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1,), Role.WEIGHTS: (2,)})
    data = LoadedData(Schema(Layout(Extract(0)), columns), build_dataset(table, columns))
    with mock.patch("click.prompt", side_effect=[*responses, ""]), mock.patch("regxl.cli.confirmation._print_proposal"):
        return prompt_for_keywords(ConfirmationRequest([Proposal({}, data, ())]), "data.csv")


@pytest.mark.parametrize("response", ["0 model", "5 model"])
def test_column_number_out_of_range_changes_nothing(response, capsys):
    assert run_prompt(response) == {}
    assert "is not a column number from 1 to 4" in capsys.readouterr().err


def test_last_column_can_be_edited():
    assert run_prompt("4 model")["model"] == ("Forecast", "Years")


def test_removing_weights_prevents_their_inference():
    keywords = run_prompt("3 none")
    assert (keywords["weights"], keywords["amounts"]) == ((NONE,), ())


def test_exposure_replaces_weights():
    keywords = run_prompt("4 exposure")
    assert (keywords["exposure"], keywords["weights"]) == (("Years",), ())
    assert "amounts" not in keywords


@pytest.mark.parametrize(
    ("value", "expected"),
    [("A&B", '"A&B"'), ('A & "B"', r'"A & \"B\""'), ("A", "A")],
    ids=["special", "quote", "plain"],
)
def test_windows_command_quotes_values(value, expected):
    with mock.patch("sys.platform", "win32"):
        command = format_command(["data.csv"], {"model": (value,)}, [])
    assert command == f"regxl compare data.csv --model {expected}"
