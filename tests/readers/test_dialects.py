"""Text separated by spaces, under comment lines, or with a header that lacks its first field."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl.dataset.build import build_dataset
from tests.readers.reading import get_error_message, read_group_labels, read_numbers, read_table
from tests.support import get_shared_path

EXPECTED = {"obs": [1200.5, -12.5, 250], "fcst": [1100.25, -3, 240]}
FRAME = pd.DataFrame({"town": ["New York", "Oslo", "Rome"], **EXPECTED})
SPACED = "obs fcst\n1200.5 1100.25\n-12.5 -3\n250 240\n"
R_TABLE = '"town" "obs" "fcst"\n"1" "New York" 1200.5 1100.25\n"4" "Oslo" -12.5 -3\n"7" "Rome" 250 240\n'
COMMENTS = '# variable: T, in "degrees\n#\n# 10 20 30\n\n#made 2024-01-01; 1,2,3,4\n'


def write_data(directory, text):
    path = directory / "data.txt"
    path.write_bytes(text.encode())
    return path


def format_with_numpy(**options):
    output = io.StringIO()
    np.savetxt(output, FRAME[["obs", "fcst"]].to_numpy(), **options)
    return output.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        SPACED,
        SPACED.strip(),
        SPACED.replace(".", ","),
        SPACED.replace(" ", "       "),
        SPACED.replace(" ", " \t "),
        SPACED.replace(" ", "  ", 2),
        *(SPACED.replace("\n", ending) for ending in ("\r\n", "\r", " \n ", "   \r\n    ", "\n\n")),
        SPACED.replace(" ", "   ").replace("1200", "1 200").replace("1100", "1 100"),
        SPACED.replace("250", "# 7 8\n250"),
        "Run of 3 May\n\n" + SPACED,
        *(COMMENTS + SPACED.replace(" ", separator) for separator in " ,;\t"),
        "# two words\n" * 500 + SPACED,
        "# obs fcst run\n" + "1200.5 1100.25 a\n-12.5 -3 b\n250 240 c\n",
        "#,obs,fcst\n#1,1200.5,1100.25\n#2,-12.5,-3\n#3,250,240\n",
        "# obs fcst\n1 1200.5 1100.25\n2 -12.5 -3\n3 250 240\n",
        format_with_numpy(header="made by a model\nobs fcst"),
        "#colour,obs,fcst\n#ff0000,1200.5,1100.25\n#a0a0a0,-12.5,-3\n#fff,250,240\n",
        "# of shop,obs,fcst\n,EUR,EUR\na,1200.5,1100.25\nb,-12.5,-3\nc,250,240\n",
        R_TABLE,
        *(R_TABLE.replace(" ", separator) for separator in ",;\t"),
        "obs fcst\n1 1200.5 1100.25\n2 -12.5 -3\n3 250 240\n",
        FRAME[["obs", "fcst"]].to_string(),
        FRAME.to_string(),
        FRAME.to_string(index=False, col_space=12),
        FRAME.to_csv(sep=" ", index=False),
        FRAME.to_csv(sep=" ", index_label=False, quoting=1),
    ],
)
def test_each_dialect_gives_the_same_numbers(tmp_path, text):
    assert read_numbers(write_data(tmp_path, text)) == EXPECTED


def test_label_spaces_and_row_numbers_are_preserved(tmp_path):
    assert read_group_labels(write_data(tmp_path, R_TABLE), "town") == list(FRAME.town)
    assert "B8" in get_error_message(write_data(tmp_path, COMMENTS + SPACED.replace("-3", "12a") + "7 8\n"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("error\n1 234\n-2 345\n", [1234, -2345]),
        ("forecast error\n1 234\n2 345\n3 456\n", [1234, 2345, 3456]),
        ("forecast error\n123 456\n934 067\n345 978\n", [123456, 934067, 345978]),
        ("forecast error\n1 234,5\n950\n1 002 345\n", [1234.5, 950, 1002345]),
        ("error\n1,5\n-2,25\n3,125\n", [1.5, -2.25, 3.125]),
        ("1,5\n7\n-2,25\n", [1.5, 7, -2.25]),
        ("error in euros\n12 €\n1 300 €\n- 5 €\n", [12, 1300, -5]),
        ("1 234\n2 345\n7 100\n", [1234, 2345, 7100]),
    ],
)
def test_space_grouped_numbers_are_one_column(tmp_path, text, expected):
    assert list(read_numbers(write_data(tmp_path, text), errors=True).values()) == [expected]


@pytest.mark.parametrize("separator", ",;\t|")
def test_space_grouped_numbers_between_separators_are_not_split(tmp_path, separator):
    text = "obs,fcst\n1 234,1 300\n2 345,2 100\n5 000,4 900\n".replace(",", separator)
    assert read_numbers(write_data(tmp_path, text)) == {"obs": [1234, 2345, 5000], "fcst": [1300, 2100, 4900]}


def test_two_three_digit_columns_are_not_merged(tmp_path):
    assert read_numbers(write_data(tmp_path, "obs fcst\n100 110\n250 240\n180 185\n")) == {
        "obs": [100, 250, 180],
        "fcst": [110, 240, 185],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("obs A B\n1 2 3\n4   6\n7 8 9\n5 5 4\n", "Row 3 has only 2 of the 3 fields"),
        ("obs  A  B\n1.5  2  3\n     5  6\n7.5  8  9\n5.5  5  4\n", "Row 3 has only 2 of the 3 fields"),
        ("obs fcst\n950 940\n1 234 1 300\n80 85\n70 75\n", "Row 3 has 4 fields"),
        ("id,obs,fcst\n1,10,11,0.5\n2,20,22,0.7\n3,30,31,0.1\n", "Row 2 has 4 fields"),
    ],
)
def test_row_with_shifted_fields_is_rejected(tmp_path, text, cause):
    assert cause in get_error_message(write_data(tmp_path, text))


def test_commented_csv_header_is_preserved(tmp_path):
    assert list(read_numbers(write_data(tmp_path, format_with_numpy(header="obs,fcst", delimiter=",")))) == [
        "# obs",
        "fcst",
    ]


def test_integers_under_a_subheading_are_two_columns(tmp_path):
    assert read_numbers(write_data(tmp_path, "obs,fcst\nNorth\n10,12\n25,24\n31,35\n")) == {
        "obs": [10, 25, 31],
        "fcst": [12, 24, 35],
    }


def test_numeric_heading_keeps_its_spelling(tmp_path):
    table, _ = read_table(write_data(tmp_path, "actual,007,1.10,1.1\n1,2,2,1\n5,4,6,5\n9,9,8,8\n"))
    assert table.headings[1:] == ["007", "1.10", "1.1"]


def test_verif_file_has_expected_cases_and_mae():
    cases = build_dataset(*read_table(get_shared_path("data/verif_raw.txt"), model=["fcst"])).cases
    assert (len(cases), np.abs(cases.compute_errors(0)).mean()) == (1525, approx(2.196748, abs=1e-6))
