"""Headers that lack a field for the row names, or that are written as a comment."""

import pytest

from regxl.readers.dialect import normalize_delimited_text


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        pytest.param(b"a b\n0 1.5 2.5\n1 3.5 4.5\n2 5.5 6.5\n", True, id="row numbers from 0"),
        pytest.param(b"a b\n1 1.5 2.5\n2 3.5 4.5\n3 5.5 6.5\n", True, id="row numbers from 1"),
        pytest.param(b"a b\nx 1.5 2.5\ny 3.5 4.5\nz 5.5 6.5\n", True, id="text names"),
        pytest.param(b"a b\n1 1.5 2.5\n2 3.5 4.5\n", False, id="only two row numbers"),
        pytest.param(b"a b\nx 1.5 2.5\n7 3.5 4.5\n9 5.5 6.5\n", False, id="other numbers"),
        pytest.param(b"a b\nx 1.5 2.5\nx 3.5 4.5\nz 5.5 6.5\n", False, id="duplicate names"),
        pytest.param(b"a,b\nx,1.5,2.5\ny,3.5,4.5\n", False, id="unquoted with commas"),
        pytest.param(b'"a","b"\n"x",1.5,2.5\n"y",3.5,\n', True, id="quoted"),
        pytest.param(b'"a","b"\n"x",1.5,\n"y",3.5,\n', False, id="trailing separators"),
    ],
)
def test_heading_is_added_only_for_row_names(data, expected):
    assert normalize_delimited_text(data)[0].startswith(b"Row") == expected


@pytest.mark.parametrize(("comment", "expected"), [(b"# a,b", b"# a,b"), (b"# note", b""), (b'# a,b 5"', b"")])
def test_last_comment_is_header_if_it_has_enough_fields(comment, expected):
    data, _ = normalize_delimited_text(b"# title\n" + comment + b"\n1.5,2.5\n3.5,4.5\n")
    assert data.split(b"\n") == [b"", expected, b"1.5,2.5", b"3.5,4.5", b""]
