"""The limits of what is sent to and from Excel: area bounds, non-finite numbers, help text and range lists."""

import math

import pytest

from regxl.cells.addresses import SHEET_COLUMNS, SHEET_ROWS, Reference
from regxl.errors import InputError
from regxl.excel import wire
from regxl.excel.ribbon_procedures import _format_ranges
from regxl.excel.wrappers import _format_help_expression

BLOCK = (2, 3, (1.0,) * 6, None, None)


def pack_area(sheet="Data", top=1, left=1, height=2, width=3, block=BLOCK):
    return sheet, top, left, height, width, (block,)


@pytest.mark.parametrize(("top", "left"), [(0, 0), (SHEET_ROWS - 1, SHEET_COLUMNS - 2)])
def test_area_may_be_on_no_sheet_or_end_in_the_last_cell(top, left):
    area = wire.decode_area(pack_area(top=top, left=left))
    assert (area.top, area.left, area.height, area.width) == (top, left, 2, 3)


@pytest.mark.parametrize(("size", "expected"), [((1, 1), (2, 3)), ((9, 7), (9, 7))])
def test_area_covers_its_declared_size_and_its_values(size, expected):
    area = wire.decode_area(pack_area(height=size[0], width=size[1]))
    assert (area.height, area.width) == expected


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"top": SHEET_ROWS}, id="past the last row"),
        pytest.param({"left": SHEET_COLUMNS - 1}, id="past the last column"),
        pytest.param({"top": -1}, id="negative row"),
        pytest.param({"left": -1}, id="negative column"),
        pytest.param({"top": 1.0}, id="float row"),
        pytest.param({"sheet": None}, id="no sheet name"),
        pytest.param({"block": (0, 1, (), None, None)}, id="empty block"),
        pytest.param({"block": (2, 1, (1.0, 1.0), (-1,), ("a",))}, id="negative position"),
    ],
)
def test_invalid_area_is_rejected(fields):
    with pytest.raises(InputError, match="could not read the cells"):
        wire.decode_area(pack_area(**fields))


def test_area_is_accepted_up_to_the_cell_limit(monkeypatch):
    monkeypatch.setattr(wire, "MAX_CELLS", 6)
    assert wire.decode_area(pack_area()).width == 3
    monkeypatch.setattr(wire, "MAX_CELLS", 5)
    with pytest.raises(InputError):
        wire.decode_area(pack_area())


def test_non_finite_number_is_encoded_as_the_num_error():
    assert wire.encode_reply([[math.inf, math.nan, 1.5]]) == [1, 3, 2036, 2036, 1.5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('R² is "good"', '"R" & ChrW(178) & " is ""good"""'),
        ("~\n", '"~" & ChrW(10)'),
        pytest.param("x" * 255, f'"{"x" * 255}"', id="longest"),
    ],
)
def test_help_text_becomes_an_ascii_expression(text, expected):
    assert _format_help_expression("REG_R2", text) == expected


@pytest.mark.parametrize("text", ["", "x" * 256, "²" * 255], ids=["empty", "too long", "line too long"])
def test_help_text_that_vba_cannot_hold_is_rejected(text):
    with pytest.raises(ValueError, match="REG_R2"):
        _format_help_expression("REG_R2", text)


@pytest.mark.parametrize(("range_count", "suffix"), [(12, ""), (15, " and 3 more")])
def test_message_lists_twelve_ranges_and_counts_the_rest(range_count, suffix):
    addresses = [f"A{row}:B{row}" for row in range(1, range_count + 1)]
    assert _format_ranges(list(map(Reference.parse, addresses))) == ", ".join(addresses[:12]) + suffix
