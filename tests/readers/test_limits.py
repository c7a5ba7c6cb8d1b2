"""Input past a size limit gives a quick error, and large valid input is read, within caps on memory and time."""

import json
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from regxl.errors import InputError
from regxl.readers.errors import check_size
from tests.readers.file_writers import build_cells, read_zip, write_file, write_zip
from tests.readers.reading import get_error_message, read_visible_sheets
from tests.support import ROOT

DATA = build_cells([["Actual", "A"], [12.5, 14], [15, 15.25], [20, 18]])
DATA_RESULT = {"case_count": 3, "model_count": 1}
SHEET_PARTS = {".xlsx": "xl/worksheets/sheet1.xml", ".xlsb": "xl/worksheets/sheet1.bin", ".ods": "content.xml"}


@pytest.fixture(scope="module")
def reader_process():
    """One process for all the tests. The system kills it if it exceeds a cap, and the remaining tests then fail."""
    if sys.platform != "linux":
        pytest.skip("the caps are Linux resource limits")
    command = [sys.executable, "-m", "tests.readers.capped_reader"]
    environment = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment, cwd=ROOT) as process:
        yield process


def read_with_resource_limits(process, *paths):
    """Return the case and model counts of `paths`, or the error message, as `capped_reader` reports them."""
    print(json.dumps(list(map(str, paths))), file=process.stdin, flush=True)
    response = process.stdout.readline()
    assert response, f"The reader process ended with status {process.wait()}."
    return json.loads(response)


def build_long_table(case_count, model_count):
    rng = np.random.default_rng(0)
    case_ids, model_ids = np.indices((case_count, model_count)).reshape(2, -1)
    actual = rng.gamma(5, 20, case_count).round(2)[case_ids]
    forecast = (actual + rng.normal(0, 3, len(case_ids))).round(2)
    return pd.DataFrame({"id": case_ids, "model": model_ids, "actual": actual, "forecast": forecast})


@pytest.mark.parametrize(
    ("largest_allowed", "smallest_rejected", "unit"),
    [
        ((12_000_000, 1), (12_000_001, 1), "rows"),
        ((1, 16_384), (1, 16_385), "columns"),
        ((1_000_000, 130), (1_000_001, 130), "cells"),
        ((1, 1, 4_000_000_000), (1, 1, 4_000_000_001), "bytes once unpacked"),
    ],
)
def test_size_limits_are_inclusive(largest_allowed, smallest_rejected, unit):
    check_size(*largest_allowed)
    with pytest.raises(InputError, match=unit):
        check_size(*smallest_rejected)


@pytest.mark.parametrize("suffix", SHEET_PARTS)
@pytest.mark.parametrize(("column", "address"), [(16_383, "XFD1048576"), (25, "Z1048576")])
def test_distant_stray_cell_is_named(reader_process, tmp_path, suffix, column, address):
    path = tmp_path / f"stray{suffix}"
    if suffix == ".xlsx":
        # XlsxWriter would loop over the million empty rows, so the cell is moved in the XML.
        parts = read_zip(write_file(path, {"Data": DATA | {(98, column): "x"}}))
        write_zip(path, parts | {SHEET_PARTS[suffix]: parts[SHEET_PARTS[suffix]].replace(b'99"', b'1048576"')})
    else:
        write_file(path, {"Data": DATA | {(1_048_575, column): "x"}})
    message = read_with_resource_limits(reader_process, path)["error"]
    assert address in message
    assert "limit of 20,000,000" in message


@pytest.mark.parametrize("suffix", SHEET_PARTS)
def test_sparse_extent_limit_is_inclusive(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("regxl.readers.extent.MAX_SPARSE_CELLS", 6_000)
    (sheet,) = read_visible_sheets(write_file(tmp_path / f"within{suffix}", {"Data": DATA | {(1_999, 2): "x"}}))
    assert (sheet.height, sheet.width) == (2_000, 3)
    with pytest.raises(InputError, match="C2001: 6,003 cells"):
        read_visible_sheets(write_file(tmp_path / f"past{suffix}", {"Data": DATA | {(2_000, 2): "x"}}))


def test_large_extent_is_accepted_if_five_percent_is_filled(tmp_path, monkeypatch):
    monkeypatch.setattr("regxl.readers.extent.MAX_SPARSE_CELLS", 10)
    (sheet,) = read_visible_sheets(write_file(tmp_path / "within.xlsx", {"Data": DATA | {(59, 2): "x"}}))
    assert (sheet.height, sheet.width) == (60, 3)
    with pytest.raises(InputError, match="C61"):
        read_visible_sheets(write_file(tmp_path / "past.xlsx", {"Data": DATA | {(60, 2): "x"}}))


@pytest.mark.parametrize(("suffix", "position"), [(".xls", (999, 255)), (".xlsx", (49_999, 3))])
def test_stray_cell_within_the_limit_is_ignored(reader_process, tmp_path, suffix, position):
    path = write_file(tmp_path / f"stray{suffix}", {"Data": DATA | {position: "x"}})
    assert read_with_resource_limits(reader_process, path) == DATA_RESULT


def test_distant_formatted_blank_is_ignored(reader_process, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "formatted.xlsx", {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for (row, column), cell in DATA.items():
            sheet.write(row, column, cell)
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))
    assert read_with_resource_limits(reader_process, tmp_path / "formatted.xlsx") == DATA_RESULT


@pytest.mark.parametrize("suffix", SHEET_PARTS)
@pytest.mark.parametrize(
    ("declared_size", "cause"),
    [
        (4_100_000_000, "bytes once unpacked"),
        (2_000_000_000, "limit of 100 times its own size"),
        (2_000, "exceeds its declared size"),
    ],
)
def test_oversized_zip_part_is_rejected(reader_process, tmp_path, suffix, declared_size, cause):
    actual_size = 3_000_001
    path = write_file(tmp_path / f"oversized{suffix}", {"Data": DATA})
    write_zip(path, read_zip(path) | {SHEET_PARTS[suffix]: b" " * actual_size})
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", actual_size), struct.pack("<I", declared_size)))
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo(SHEET_PARTS[suffix]).file_size == declared_size
    assert cause in read_with_resource_limits(reader_process, path)["error"]


def test_long_shared_string_counts_once_for_each_use(reader_process, tmp_path):
    path = write_file(tmp_path / "notes.xlsx", {"Data": DATA | {(row, 3): "x" * 32_000 for row in range(1, 3)}})
    assert read_with_resource_limits(reader_process, path) == DATA_RESULT
    parts = read_zip(path)
    rows = b"".join(b'<row r="%d"><c r="D%d" t="s"><v>2</v></c></row>' % (row, row) for row in range(5, 126_000))
    sheet = parts[SHEET_PARTS[".xlsx"]].replace(b"</sheetData>", rows + b"</sheetData>")
    write_zip(path, parts | {SHEET_PARTS[".xlsx"]: sheet})
    assert "bytes once unpacked" in read_with_resource_limits(reader_process, path)["error"]


def test_repeated_ods_text_counts_once_for_each_row(reader_process, tmp_path):
    path = write_file(tmp_path / "repeated.ods", {"Data": {(0, 0): "x" * 32_000}})
    parts = read_zip(path)
    repeated_row = b'<table:table-row table:number-rows-repeated="999999">'
    write_zip(path, parts | {"content.xml": parts["content.xml"].replace(b"<table:table-row>", repeated_row)})
    assert "bytes once unpacked" in read_with_resource_limits(reader_process, path)["error"]


@pytest.mark.parametrize(
    ("build_content", "cause"),
    [
        (lambda: b"actual,A\n" + b"1,2\n" * 12_000_001, "12,000,001 rows, which is past the limit of 12,000,000"),
        (lambda: b"1," * 20_000 + b"1\n", "columns, which is past the limit of 16,384"),
        (lambda: b"actual,A\n1,2\n" + b"\n" * 8_000 + b"," * 16_383 + b"x\n", "cells, which is past the limit"),
        (lambda: b"actual,A\n1," + b"2" * 3_000_000, "line is too long"),
    ],
    ids=["rows", "columns", "cells", "line length"],
)
def test_text_past_a_limit_is_rejected(reader_process, tmp_path, build_content, cause):
    (tmp_path / "large.csv").write_bytes(build_content())
    assert cause in read_with_resource_limits(reader_process, tmp_path / "large.csv")["error"]


def test_text_file_past_the_byte_limit_is_rejected(reader_process, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.write(b"actual,A\n")
        file.truncate(3_000_000_000)
    assert "limit of 2,000,000,000" in read_with_resource_limits(reader_process, tmp_path / "large.csv")["error"]


@pytest.mark.parametrize(("row_count", "column_count", "unit"), [(12_000_001, 1, "rows"), (1_000_000, 131, "cells")])
def test_parquet_past_a_limit_is_rejected(reader_process, tmp_path, row_count, column_count, unit):
    nulls = pa.nulls(row_count, pa.int8())
    pq.write_table(pa.table({f"m{index}": nulls for index in range(column_count)}), tmp_path / "large.parquet")
    assert (
        f"{unit}, which is past the limit"
        in read_with_resource_limits(reader_process, tmp_path / "large.parquet")["error"]
    )


def test_repeated_parquet_text_is_stored_once(reader_process, tmp_path):
    """Expanded, the text would take 4 GB."""
    rows = np.arange(20_000)
    notes = pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int32), ["x" * 200_000])
    table = pa.table({"note": notes, "actual": rows % 7, "A": rows % 5})
    pq.write_table(table, tmp_path / "notes.parquet", store_schema=False)
    assert read_with_resource_limits(reader_process, tmp_path / "notes.parquet") == {
        "case_count": len(rows),
        "model_count": 1,
    }


def test_two_hundred_models_are_read(reader_process, tmp_path):
    headings = ["Actual", *(f"Model {index}" for index in range(200))]
    pd.DataFrame(np.random.default_rng(0).random((20, 201)), columns=headings).to_parquet(tmp_path / "wide.parquet")
    assert read_with_resource_limits(reader_process, tmp_path / "wide.parquet") == {
        "case_count": 20,
        "model_count": 200,
    }


def test_long_table_with_too_many_models_is_rejected(reader_process, tmp_path):
    table = build_long_table(5, 2000)
    table.assign(model=table.model.map("m{}".format)).to_csv(tmp_path / "long.csv", index=False)
    assert (
        "2,000 models, and the limit is 250"
        in read_with_resource_limits(reader_process, tmp_path / "long.csv")["error"]
    )


def test_long_table_with_too_many_quantile_levels_is_rejected(reader_process, tmp_path):
    table = build_long_table(5, 2000)
    table["quantile"] = (table.pop("model") + 1) / 2001
    table.to_csv(tmp_path / "long.csv", index=False)
    assert "2,000 quantile levels" in read_with_resource_limits(reader_process, tmp_path / "long.csv")["error"]


def test_long_table_that_pivots_to_too_many_cells_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr("regxl.dataset.operations.builder.MAX_CELLS", 5_000)
    table = build_long_table(50, 20)
    # The models share only ten cases, so the pivoted table is mostly blank.
    table["id"] += 50 * table.model * (table.id > 9)
    table.assign(model=table.model.map("m{}".format)).to_csv(tmp_path / "long.csv", index=False)
    assert "5,000 cells" in get_error_message(tmp_path / "long.csv", model_column=["model"])


def test_join_on_repeated_keys_is_rejected(reader_process, tmp_path):
    """The join would have 300 million rows."""
    table = build_long_table(30_000, 1).assign(id=np.arange(30_000) % 3)
    paths = tmp_path / "actuals.parquet", tmp_path / "forecasts.parquet"
    table[["id", "actual"]].to_parquet(paths[0], index=False)
    table[["id", "forecast"]].sample(frac=1, random_state=0).to_parquet(paths[1], index=False)
    assert "multiply the rows" in read_with_resource_limits(reader_process, *paths)["error"]
