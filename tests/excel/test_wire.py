"""Decoding of well-formed and malformed arguments, in the form that pywin32 passes them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regxl.cells.metadata import compute_hidden_runs
from regxl.errors import ErrorValue, InputError
from regxl.excel import wire
from regxl.excel.bridge import call_procedure
from regxl.formulas.catalogue import FORMULAS

SPILL = -2146826243
NOT_AVAILABLE = -2146826246
seeded_settings = settings(max_examples=100, deadline=None, derandomize=True, database=None)

numbers = st.floats(allow_nan=False, allow_infinity=False)
cells = st.one_of(
    numbers, st.none(), st.booleans(), st.text("a1 .#é", max_size=5), st.sampled_from([SPILL, NOT_AVAILABLE])
)
grids = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=7)
)
atoms = st.one_of(cells, st.floats(), st.integers(-2, 5), st.integers(), st.binary(max_size=3))
arbitrary_values = st.recursive(atoms, lambda inner: st.lists(inner, max_size=6).map(tuple), max_leaves=25)


def pack_rows(rows):
    flat = [row[index] for index in range(len(rows[0])) for row in rows]
    non_numeric = {position: cell for position, cell in enumerate(flat) if type(cell) is not float}
    values = tuple(0.0 if position in non_numeric else cell for position, cell in enumerate(flat))
    block = (len(rows), len(rows[0]), values, tuple(non_numeric) or None, tuple(non_numeric.values()) or None)
    return (("Data", 1, 1, len(rows), len(rows[0]), (block,)),)


@st.composite
def corrupt_value(draw, value):
    """Return `value` with one element, at any depth, replaced."""
    if not isinstance(value, tuple) or not draw(st.integers(0, 9)):
        return draw(arbitrary_values)
    index = draw(st.integers(0, len(value) - 1))
    return (*value[:index], draw(corrupt_value(value[index])), *value[index + 1 :])


@seeded_settings
@given(grids)
def test_decoding_preserves_cell_values_and_positions(rows):
    area = wire.decode_argument(pack_rows(rows))
    decoded_values = {SPILL: ErrorValue.SPILL, NOT_AVAILABLE: ErrorValue.NA, "": None}
    expected = [[cell if isinstance(cell, float) else decoded_values.get(cell, cell) for cell in row] for row in rows]
    assert [[column.get_cell(row) for column in area.columns] for row in range(len(rows))] == expected


@seeded_settings
@given(
    st.sampled_from(sorted(FORMULAS)),
    st.lists(grids.map(pack_rows).flatmap(corrupt_value) | arbitrary_values, min_size=1, max_size=2),
)
def test_malformed_arguments_give_a_value_or_a_decoding_error(name, arguments):
    height, width, *reply_cells = call_procedure(name, *arguments)
    if height:
        assert len(reply_cells) == height * width
        assert all(type(cell) in (float, str) or cell in wire.ERROR_NUMBERS.values() for cell in reply_cells)
    else:
        assert "could not read the cells" in reply_cells[0]


def test_number_equal_to_an_error_code_stays_a_number():
    assert call_procedure("REG_ME", pack_rows([[float(NOT_AVAILABLE)]])) == [1, 1, float(NOT_AVAILABLE)]
    assert type(call_procedure("REG_ME", pack_rows([[2042.0]]))[2]) is float


def test_unknown_error_code_decodes_as_an_error():
    assert wire.decode_argument(NOT_AVAILABLE + 40) is ErrorValue.UNKNOWN


def test_padding_beyond_the_cell_limit_is_rejected():
    tall_block = (50_000, 1, (0.0,) * 50_000, None, None)
    short_block = (1, 1, (0.0,), None, None)
    with pytest.raises(InputError):
        wire.decode_argument((("Data", 1, 1, 50_000, 16_000, (tall_block, *[short_block] * 15_999)),))


@seeded_settings
@given(st.lists(st.booleans(), min_size=1, max_size=20), st.integers(1, 3))
def test_hidden_runs_are_the_complement_of_visible_runs(visible, repeat_count):
    runs = [(row, row) for row, is_visible in enumerate(visible, 1) if is_visible] * repeat_count
    hidden = [row for first, last in compute_hidden_runs(runs, len(visible)) for row in range(first, last + 1)]
    assert hidden == [row for row, is_visible in enumerate(visible, 1) if not is_visible]
