"""The message format between the extension and the worker, and the worker's handling of invalid messages."""

import io
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regxl.calc.decoding import decode_message
from regxl.calc.extension import wire
from regxl.calc.extension.wire import Block
from regxl.calc.worker import handle_request
from regxl.cells.addresses import Reference
from regxl.errors import ErrorValue, InputError
from regxl.formulas.catalogue import FORMULAS

PROPERTY_SETTINGS = settings(derandomize=True, deadline=None, max_examples=40, database=None)
CELLS = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=6),
    st.booleans(),
    st.sampled_from([{"error": "#N/A"}, {"error": "#DIV/0!"}, "", 0.0, 1.0]),
)
ROWS = st.integers(1, 3).flatmap(lambda width: st.lists(st.tuples(*[CELLS] * width), min_size=1, max_size=8))
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["error", "columns", "x"]), inner),
    max_leaves=8,
)


def encode_message(message):
    stream = io.BytesIO()
    wire.send_message(stream, message)
    return stream.getvalue()


def encode_request(operation, *arguments):
    """Return the JSON and the doubles that the worker receives."""
    return wire.receive_message(io.BytesIO(encode_message([operation, arguments])))


def convert_cell(cell):
    if isinstance(cell, dict):
        return ErrorValue(cell["error"])
    return None if cell == "" else cell


@PROPERTY_SETTINGS
@given(ROWS)
def test_cells_survive_a_round_trip(rows):
    _, (area,) = decode_message(*encode_request("evaluate", Block.from_rows(rows)))
    assert (area.height, area.width) == (len(rows), len(rows[0]))
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            expected = convert_cell(cell)
            actual = area.get_column(column_index).get_cell(row_index)
            assert (actual, type(actual)) == (expected, type(expected))


@pytest.mark.parametrize("last_filled_row", [0, 1, 63, 64, 4096, 4097, 10_000])
def test_only_blank_rows_at_the_bottom_are_trimmed(last_filled_row):
    rows = [("", "")] * 10_000
    if last_filled_row:
        rows[last_filled_row - 1] = ("", 0.0)
    block = Block.from_rows(rows)
    assert (block.height, len(block.columns[0])) == (10_000, last_filled_row)


@PROPERTY_SETTINGS
@given(st.sampled_from(sorted(FORMULAS)), st.lists(st.none() | CELLS | ROWS.map(Block.from_rows), max_size=5))
def test_every_formula_gives_a_json_result_for_any_cells(name, arguments):
    error_message, result = handle_request(*encode_request("evaluate", name, *arguments))
    assert error_message is None
    json.dumps(result, allow_nan=False)


def assert_valid_reply(json_bytes, number_bytes):
    error_message, result = handle_request(json_bytes, number_bytes)
    assert (error_message is None) != (result is None)
    encode_message([error_message, result])


@PROPERTY_SETTINGS
@given(st.binary(max_size=60), st.binary(max_size=40))
def test_random_bytes_give_an_error_message(json_bytes, number_bytes):
    assert handle_request(json_bytes, number_bytes)[0]


@PROPERTY_SETTINGS
@given(ROWS, st.data())
def test_corrupt_byte_gives_a_valid_reply(rows, data):
    json_bytes, number_bytes = encode_request("evaluate", "REG_COMPARE", Block.from_rows(rows))
    index = data.draw(st.integers(0, len(json_bytes) - 1))
    corrupt_json = json_bytes[:index] + data.draw(st.binary(max_size=2)) + json_bytes[index + 1 :]
    assert_valid_reply(corrupt_json, number_bytes[: data.draw(st.integers(0, len(number_bytes)))])


@PROPERTY_SETTINGS
@given(ROWS, JSON_VALUES, st.data())
def test_corrupt_field_gives_a_valid_reply(rows, value, data):
    json_bytes, number_bytes = encode_request("evaluate", "REG_MAE", Block.from_rows(rows))
    message = json.loads(json_bytes)
    record = message[1][1]
    container = data.draw(st.sampled_from([record, record["columns"][0]]))
    container[data.draw(st.sampled_from(sorted(container) if isinstance(container, dict) else [0, 1, 2]))] = value
    assert_valid_reply(json.dumps(message).encode(), number_bytes)


@pytest.mark.parametrize("operation", ["eval", "__import__", "os.system", "main"])
def test_only_listed_operations_run(operation):
    assert handle_request(*encode_request(operation, "1"))[0]


@pytest.mark.parametrize("data", [b"", b"\x01", b"\xff" * 20], ids=["empty", "truncated header", "corrupt length"])
def test_incomplete_message_raises_eof_error(data):
    with pytest.raises(EOFError):
        wire.receive_message(io.BytesIO(data))


def test_worker_replies_and_exits_at_the_end_of_its_input():
    request = encode_message(["evaluate", ["REG_RMSE", Block.from_rows([(0.0,), (0.0,), (0.0,), (8.0,)])]])
    command = [sys.executable, "-m", "regxl.calc.worker"]
    worker = subprocess.run(command, input=request, capture_output=True, timeout=60)
    assert (worker.returncode, worker.stderr) == (0, b"")
    assert json.loads(wire.receive_message(io.BytesIO(worker.stdout))[0]) == [None, 4]


def test_menu_block_has_its_address_hidden_rows_and_dates():
    block = Block([[46_000.0, 46_001.0, 46_002.0]], 3, 1, "Data", 2, 3, [["dates", 2, 3, 4, 3]], [(2, 2), (4, 4)])
    _, (area,) = decode_message(*encode_request("propose", block))
    assert area.reference == Reference("Data", 2, 3, 4, 3)
    assert list(map(tuple, area.metadata.hidden_runs))[-1] == (3, 3)
    assert area.get_column(0).has_dates


def test_formula_block_keeps_dates_as_numbers():
    block = Block([[46_000.0]], 1, 1, "Data", 2, 3, [["dates", 2, 3, 2, 3], ["date offset", 1, 1, 1, 1, 1462]])
    _, (area,) = decode_message(*encode_request("evaluate", block))
    assert not area.get_column(0).has_dates
    assert area.get_column(0).date_offset == 1462


@pytest.mark.parametrize(
    "changes",
    [{"height": 1}, {"width": 0}, {"top": -1}, {"left": 0.5}, {"height": 3, "stored_row_count": 3}],
    ids=["too many rows", "too many columns", "negative", "fractional", "too few numbers"],
)
def test_inconsistent_block_dimensions_are_rejected(changes):
    json_bytes, number_bytes = encode_request("evaluate", Block.from_rows([(1.0,), (2.0,)]))
    operation, (record,) = json.loads(json_bytes)
    with pytest.raises(InputError):
        decode_message(json.dumps([operation, [record | changes]]).encode(), number_bytes)


def test_error_value_is_encoded_as_a_record():
    block = Block.from_rows([(0.0,), (0.0,)])
    assert handle_request(*encode_request("evaluate", "REG_MAPE", block, block)) == (None, {"error": "#DIV/0!"})
