"""The state that a sheet stores for Refresh: its record, its listed columns and its tracked references."""

import json

import pytest

from regxl import InputError
from regxl.commands import load_request, state_writer
from regxl.commands.requests import Request
from regxl.commands.role_options import list_previous_roles
from regxl.commands.sheet_record import SheetRecord, StoredColumn
from tests.commands.fake_host import FakeHost

ROWS = [
    ["Area", "Note", "Note", "Actual", "A"],
    ["N", "p", "x", 20, 21],
    ["S", "q", "y", 26, 23],
    ["N", "r", "x", 31, 41],
]


def test_record_keeps_the_json_keys_of_the_stored_format():
    record = SheetRecord([StoredColumn("A", ["model"])], {"model": ["A"]}, [("sheet", "Data")], is_picked=True)
    assert json.loads(record.serialize()) == {
        "columns": [["A", ["model"]]],
        "said": {"model": ["A"]},
        "followed": [["sheet", "Data"]],
        "is_picked": True,
        "rivals": False,
    }
    assert SheetRecord.parse(record.serialize()) == record


@pytest.mark.parametrize(
    ("weight_roles", "options", "expected"),
    [
        ([], {}, {"observed": ["Y"], "model": ["A"], "weights": ["none"]}),
        (["weights"], {"model": ["B"]}, {"observed": ["Y"], "weights": ["W"]}),
        (["exposure"], {}, {"observed": ["Y"], "model": ["A"], "exposure": ["W"]}),
        (["exposure"], {"weights": ["none"]}, {"observed": ["Y"], "model": ["A"]}),
    ],
)
def test_previous_roles_are_those_that_the_options_leave_to_inference(weight_roles, options, expected):
    columns = [StoredColumn("Y", ["observed"]), StoredColumn("A", ["model"]), StoredColumn("W", weight_roles)]
    assert list_previous_roles(SheetRecord(columns, {}), options) == expected


@pytest.mark.parametrize(("max_count", "min_unused_count", "expected_count"), [(4, 1, 4), (2, 1, 3)])
def test_unused_columns_are_listed_up_to_the_limit(monkeypatch, max_count, min_unused_count, expected_count):
    monkeypatch.setattr(state_writer, "_MAX_LISTED_COLUMNS", max_count)
    monkeypatch.setattr(state_writer, "_MIN_LISTED_UNUSED_COLUMNS", min_unused_count)
    rows = [["P", "Q", "R", "Actual", "A"], *([*"xyz", *row[3:]] for row in ROWS[1:])]
    assert len(FakeHost(Data=rows).compare_models().roles) == expected_count


def test_filter_on_a_repeated_heading_tracks_its_column():
    sheet = FakeHost(Data=ROWS).compare_models().refresh(only="C=x")
    assert sheet.mae == {"A": 5.5}
    sheet.move_source_cells(("$C", "$B"))
    assert Request.parse(sheet.load_request()).options["only"] == ["B:B=x"]


def test_deleted_drop_down_keeps_its_role():
    sheet = FakeHost(Data=ROWS).compare_models()
    expected = sheet.load_request()
    sheet.defined_names["regxl_role_5"] = "=Comparison!#REF!"
    cells = sheet.host.read_sheet("Comparison")
    assert load_request(cells, sheet.defined_names) == expected


def test_format_1_rejects_an_unknown_rows_setting():
    defined_names = {"regxl_observed": "=Data!$D$1:$D$4", "regxl_set_rows": "=Old!$A$1"}
    with pytest.raises(InputError, match=r'"Rows".*"some"'):
        load_request(FakeHost(Old=[["some"]]).read_sheet("Old"), defined_names)
