"""Delimited text files: separators, encodings, decimal marks and malformed rows."""

import random
import subprocess
import sys
import textwrap
from contextlib import suppress

import numpy as np
import pytest

from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.dataset.sources import FileSource
from regxl.errors import InputError
from regxl.options import LoadOptions
from tests.readers.reading import (
    get_case_cells,
    get_error_message,
    read_group_labels,
    read_numbers,
    read_table,
    read_visible_sheets,
)

CLEAN = "town,actual,A\nZürich,1200.5,1100.25\nGenève,-12.5,-3\nBâle,2500,2400.125\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = {"actual": [1200.5, -12.5, 2500], "A": [1100.25, -3, 2400.125]}


def write_data(directory, content, encoding="utf-8", name="data.csv"):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        EUROPEAN,
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\r\r\n", ",\n", "\n  \n")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ; ")),
        EUROPEAN.replace(";", "\t"),
        EUROPEAN.replace("1200", "1.200").replace("2500", "2.500"),
        EUROPEAN.replace("1200", "1\u00a0200").replace(",25", ",25 €"),
        "sep=;\n" + EUROPEAN,
        CLEAN.replace("1200.5", '"$1,200.50"').replace("2500", '"2,500"').replace("-3", "(3)"),
        "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
        "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
        CLEAN.replace("Genève", '"Genève,\nCH"').replace("Bâle", '12" pipe'),
        "Sales, by town, in francs, final; do not edit\n\n" + CLEAN + "Total,3688,3497.375\n\nSource: us\n,,\n",
        "Sales, 2024\n" + EUROPEAN + "\nIn francs, rounded\n",
    ],
)
def test_formatting_variants_give_the_same_numbers(tmp_path, text):
    assert read_numbers(write_data(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "system_encoding", "town"),
    [
        *((encoding, "cp1251", "£ Zürich") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *(("cp1252", "utf-8", town) for town in ("Naïve", "£", "Año €", "Größe")),
        ("cp1250", "cp1250", "Łódź, Gdańsk i Wrocław"),
        ("cp1251", "cp1251", "Москва"),
        ("cp932", "cp932", "東京と大阪"),
    ],
)
def test_encoding_is_detected_from_the_whole_file(tmp_path, monkeypatch, encoding, system_encoding, town):
    monkeypatch.setattr("locale.getencoding", lambda: system_encoding)
    path = write_data(tmp_path, "town;actual;A\n" + "x;1;2\n" * 20_000 + f"{town};3;4\n", encoding)
    towns = read_visible_sheets(path)[0].columns[0]
    assert (towns.get_cell(0), towns.get_cell(len(towns) - 1)) == ("town", town)


def test_row_numbers_match_a_spreadsheet(tmp_path):
    assert "B7" in get_error_message(
        write_data(tmp_path, 'A title\n\nnote,actual,A\n"two\nlines",1,2\n\nx,5,4\ny,12a,6\nz,9,9\n')
    )


def test_ragged_rows_keep_their_index_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("regxl.readers.delimited._BLOCK_BYTES", 4096)
    observed = np.random.default_rng(0).random(1500).round(6).tolist()
    predicted = [value + 1 if number % 400 else None for number, value in enumerate(observed, 1)]
    lines = [f"{actual},{forecast}".removesuffix(",None") for actual, forecast in zip(observed, predicted, strict=True)]
    table, _ = read_table(write_data(tmp_path, "\n".join(["Title, with, commas", "", "actual,A", *lines, "A note"])))
    assert table.address == "A3:B1503"
    assert get_case_cells(table, 0) == observed
    assert get_case_cells(table, 1) == predicted


def test_decimal_mark_is_inferred_from_the_data(tmp_path):
    assert read_numbers(write_data(tmp_path, "actual;A\n1.234;2,5\n2.345;3\n"))["actual"] == [1234, 2345]
    assert read_numbers(write_data(tmp_path, "Sales;Forecast\n1.234;1.200,5\n2.345;2.400\n"))["Sales"] == [1234, 2345]
    assert read_numbers(write_data(tmp_path, "actual;A\n1.234;2.5\n2.345;3\n"))["actual"] == [1.234, 2.345]
    assert read_numbers(write_data(tmp_path, "actual,A\n1.234,2.345\n2.345,3.456\n"))["actual"] == [1.234, 2.345]
    assert read_numbers(write_data(tmp_path, "actual\tA\n1,234\t2\n0,5\t3\n"))["actual"] == [1.234, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        "actual;A\n1.234;2.345\n2.345;3\n",
        "1.5;Version\n\nactual;A\n1.234;2.345\n2.345;3\n",
        "actual;A\n1.5;2,5\n1.234;3\n",
        "actual;A\n" + "1.5;2\n" * 500 + "1,5;2\n1.234;2\n",
    ],
)
def test_ambiguous_decimal_mark_is_rejected(tmp_path, text):
    assert "decimal or a thousands separator" in get_error_message(write_data(tmp_path, text))


@pytest.mark.parametrize("cell", ["inf", "1e999", "0x10", "1_0", "TRUE"])
def test_non_decimal_literals_are_rejected(tmp_path, cell):
    # `cell` is in the middle chunk, on which the reader first tries its fast cast.
    rows_above = 100
    text = "actual,A\n" + "1.5,2\n" * rows_above + f"{cell},2\n" + "1,2\n" * rows_above
    assert f"A{rows_above + 2}" in get_error_message(write_data(tmp_path, text))


def test_numeric_labels_stay_distinct(tmp_path):
    labels = ["007", "7", "1.1", "1.10", "1e3", "1000", "12345678901234567", "12345678901234568"]
    path = write_data(tmp_path, "sku,actual,A\n" + "".join(f"{label},1,2\n" for label in labels))
    assert read_group_labels(path, "sku") == ["007", 7, "1.1", "1.10", "1e3", 1000, *labels[-2:]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("actual,A\n", "no table of numbers"),
        ("actual,A\n900,950\n1,200.5,1100\n800,700\n", "Row 3 has 3 fields, but row 1 has 2"),
        ("actual,A\n1,5,2,5\n3,5,4,5\n", "Row 2 has 4 fields"),
        ('name,actual,A\nx,1,2\n"y,3,4\nz,5,6\n', "row 3 is never closed"),
        ('actual,A,name\n1,2,x\n3,4,"y\n5,6,z\n7,8,"w"\n9,9,v\n', "row 3 is never closed"),
        ("<html><table><tr><td>1</td></tr></table>", "a web page"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_unreadable_content_error_names_the_cause(tmp_path, content, cause):
    assert cause in get_error_message(write_data(tmp_path, content))


def test_text_file_with_workbook_suffix_is_read(tmp_path):
    assert read_numbers(write_data(tmp_path, CLEAN.replace(",", "\t"), "utf-16", "export.xls")) == EXPECTED


def test_reading_does_not_import_pandas(tmp_path):
    script = textwrap.dedent("""
        import pathlib, sys
        from regxl.confirmation import load_or_confirm
        from regxl.dataset.sources import FileSource
        from regxl.options import read_options
        load_or_confirm([FileSource(pathlib.Path(sys.argv[1]))], read_options({"by": "town"})[0])
        print(sorted({"pandas", "scipy", "python_calamine"} & set(sys.modules)))
    """)
    path = write_data(tmp_path, "Title\n" + EUROPEAN + "x;;NA\n")
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "[]"


TOKENS = ["actual", "A", "Total", "1", "2.5", "1,234", *',,,;\t\n\n\n\r"- \0é']


def test_random_text_gives_cases_or_input_error(tmp_path):
    rng = random.Random(0)
    loaded_count = 0
    for header in ["actual,A\n1,2\n", ""] * 30:
        path = write_data(tmp_path, header + "".join(rng.choices(TOKENS, k=rng.randrange(25))))
        with suppress(InputError):
            outcome = load_or_confirm([FileSource(path)], LoadOptions())
            data = outcome.proposals[0].data if isinstance(outcome, ConfirmationRequest) else outcome
            assert len(data.dataset.cases) and data.dataset.cases.names
            loaded_count += 1
    assert loaded_count
