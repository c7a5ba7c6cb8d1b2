"""Parquet files: column types, nulls and corruption."""

import datetime
import random
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from regxl.dataset.build import build_dataset
from regxl.errors import ErrorValue, InputError
from regxl.options import Role
from tests.readers.reading import (
    get_case_cells,
    get_error_message,
    read_group_labels,
    read_numbers,
    read_table,
    read_visible_sheets,
)

BASE_COLUMNS = {"actual": [12.5, 15, 20], "A": [14, 15, 18]}


def write_data(directory, columns):
    path = directory / "data.parquet"
    pq.write_table(pa.table(columns), path, row_group_size=2)
    return path


@pytest.mark.parametrize(
    "model",
    [
        *(
            pa.array([14, 15, 18]).cast(data_type)
            for data_type in (pa.uint8(), pa.float16(), pa.float32(), pa.string())
        ),
        pa.array([Decimal("14.000"), Decimal("15.000"), Decimal("18.000")]),
    ],
)
def test_every_numeric_type_is_read(tmp_path, model):
    assert read_numbers(write_data(tmp_path, BASE_COLUMNS | {"A": model})) == BASE_COLUMNS


def test_null_is_blank_and_nan_is_missing(tmp_path):
    table, _ = read_table(write_data(tmp_path, BASE_COLUMNS | {"A": [None, float("nan"), 18]}))
    assert get_case_cells(table, 1) == [None, ErrorValue.NA, 18]
    assert table.address == "A1:B4"


def test_other_types_are_not_models(tmp_path):
    day = datetime.date(2024, 1, 1)
    other_columns = {
        "sold": [day, None, day],
        "seen": pa.array([datetime.datetime(2024, 1, 1, 12)] * 3, pa.timestamp("ns", "UTC")),
        "duration": [datetime.timedelta(hours=6)] * 3,
        "open": [True, None, False],
        "tags": [[1], [], None],
        "extra": [{"x": 1, "y": "z"}] * 3,
        "blob": [b"\xff", b"", b"\x00"],
        "void": pa.nulls(3),
        "name": ["x", None, "y"],
        "__index_level_0__": [13, 17, 19],
    }
    table, schema = read_table(write_data(tmp_path, other_columns | BASE_COLUMNS))
    assert schema.get_columns(Role.OBSERVED, Role.MODEL) == [10, 11]
    assert [get_case_cells(table, index)[0] for index in range(4)] == [45292, 45292.5, 0.25, True]


@pytest.mark.parametrize("labels", [["007", "7", "07"], [2**60, 2**60 + 1, 2**60 + 2], [0.5, 1.5, 2.5]])
def test_numeric_labels_stay_distinct(tmp_path, labels):
    assert len(read_group_labels(write_data(tmp_path, BASE_COLUMNS | {"sku": labels}), "sku")) == 3


def test_corrupt_byte_gives_cells_or_input_error(tmp_path):
    path = write_data(tmp_path, BASE_COLUMNS | {"name": ["x", "y", "z"]})
    original = path.read_bytes()
    rng = random.Random(0)
    error_count = 0
    for _ in range(150):
        corrupted = bytearray(original)
        corrupted[rng.randrange(len(original))] = rng.randrange(256)
        path.write_bytes(corrupted)
        try:
            (sheet,) = read_visible_sheets(path)
        except InputError:
            error_count += 1
        else:
            assert {len(column) for column in sheet.columns} == {sheet.height}
    assert error_count > 10


def test_invalid_file_error_names_the_cause(tmp_path):
    assert "no table" in get_error_message(write_data(tmp_path, {"actual": pa.array([], pa.float64())}))
    assert "Duplicate headers" in get_error_message(
        write_data(tmp_path, pa.table([[1, 5], [2, 4], [3, 3]], names=["actual", "A", "A"]))
    )
    path = write_data(tmp_path, BASE_COLUMNS)
    assert "Only a workbook has sheets" in get_error_message(path, "Data")
    path.write_bytes(path.read_bytes()[:-20])
    assert "damaged" in get_error_message(path)


def test_timestamp_labels_use_local_time(tmp_path):
    tokyo = datetime.timezone(datetime.timedelta(hours=9))
    days = [datetime.datetime(2024, month, 1, tzinfo=tokyo) for month in (1, 2, 3)]
    assert read_group_labels(write_data(tmp_path, BASE_COLUMNS | {"month": days}), "month") == [
        "2024-01-01",
        "2024-02-01",
        "2024-03-01",
    ]


def test_decimal_type_is_never_ambiguous(tmp_path):
    path = write_data(tmp_path, {"actual": [1234, 2345, 3456], "A": list(map(Decimal, ["1.234", "2.345", "3.456"]))})
    assert build_dataset(*read_table(path, model=["A"])).cases.predicted[0].tolist() == [1.234, 2.345, 3.456]


@pytest.mark.parametrize("expected", [["2023-01", "2023-02", "2023-03"], ["2023Q4", "2024Q1", "2024Q2"]])
def test_pandas_periods_are_read_as_their_text(tmp_path, expected):
    path = tmp_path / "periods.parquet"
    pd.DataFrame({"period": [*map(pd.Period, expected), None]}).to_parquet(path)

    def read_periods():
        return list(map(read_visible_sheets(path)[0].columns[0].get_cell, range(1, 5)))

    assert read_periods() == [*expected, None]
    # Writing registered the extension type. A process that only reads has just the field's metadata.
    period_type = pq.read_schema(path).field("period").type
    pa.unregister_extension_type(period_type.extension_name)
    try:
        assert read_periods() == [*expected, None]
    finally:
        pa.register_extension_type(period_type)
