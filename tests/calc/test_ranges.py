"""The extension's range geometry, and the text of ranges in the Compare models dialog."""

import pytest

from regxl import commands
from regxl.calc.extension.ranges import RangeAddress, mark_booleans
from regxl.calc.extension.wire import Block
from regxl.calc.menu_operations import build_range_request, format_ranges
from regxl.errors import InputError

SHEET_NAMES = ["Data", "It's; other"]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        pytest.param(("Data", 1, 1, 2, 3), True, id="top left corner"),
        pytest.param(("Data", 5, 4, 9, 9), True, id="bottom right corner"),
        pytest.param(("Data", 1, 3, 1, 4), False, id="above"),
        pytest.param(("Data", 6, 3, 9, 4), False, id="below"),
        pytest.param(("Data", 2, 1, 5, 2), False, id="left"),
        pytest.param(("Data", 2, 5, 5, 9), False, id="right"),
        pytest.param(("Other", 2, 3, 5, 4), False, id="other sheet"),
    ],
)
def test_ranges_intersect_if_they_share_a_cell(other, expected):
    assert RangeAddress("Data", 2, 3, 5, 4).intersects(RangeAddress(*other)) is expected


def test_only_zero_and_one_in_a_boolean_format_become_booleans():
    block = Block([[1.0] * 5, [1.0, 0.0, 2.0, 1.0, 1.0], [1.0] * 5], 5, 3, "Data", 2, 3)
    mark_booleans(block, [RangeAddress("Data", 3, 4, 5, 4)])
    assert repr(block.columns) == repr([[1.0] * 5, [1.0, False, 2.0, True, 1.0], [1.0] * 5])


@pytest.mark.parametrize(
    ("addresses", "expected"),
    [
        pytest.param([("Data", 1, 2, 7, 2), ("Data", 1, 3, 7, 4)], "B1:D7", id="adjacent"),
        pytest.param([("Data", 1, 2, 7, 2), ("Data", 1, 4, 7, 4)], "B1:B7; D1:D7", id="separate"),
        pytest.param([("Data", 1, 2, 7, 2), ("Data", 1, 3, 6, 3)], "B1:B7; C1:C6", id="different rows"),
        pytest.param([("Plan", 1, 2, 7, 2)], "'Plan'!$B$1:$B$7", id="other sheet"),
    ],
)
def test_adjacent_columns_are_merged_in_a_dialog_field(addresses, expected):
    assert format_ranges("Data", addresses) == expected


@pytest.mark.parametrize(("weights_text", "weights"), [(" ", ""), ("Data!D1:D7", "Data!$D$1:$D$7")])
def test_dialog_fields_accept_calc_and_excel_syntax(weights_text, weights):
    request = build_range_request("Data", SHEET_NAMES, "$data.A1:A7", "B1:B7 ~ $'It''s; other'.$C$1:$C$7", weights_text)
    models = ["Data!$B$1:$B$7", "'It''s; other'!$C$1:$C$7"]
    assert request == commands.build_range_request("Data!$A$1:$A$7", models, weights)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (("", "B1:B7", ""), "Observed has 0"),
        (("A1:A7;C1:C7", "B1:B7", ""), "Observed has 2"),
        (("A1:A7", "", ""), "Models"),
        (("A1:A7", "B1:B7", "C1:C7,D1:D7"), "Weights has 2"),
        (("Missing.A1:A7", "B1:B7", ""), "'Missing'"),
    ],
)
def test_invalid_dialog_field_is_named(texts, message):
    with pytest.raises(InputError, match=message):
        build_range_request("Data", SHEET_NAMES, *texts)
