"""Detection of a text file's dialect: its separator, its comment lines, and whether its header lacks a field."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from regxl.cells.number_text import NumberText, parse_cell_text

SAMPLE_BYTES = 400_000

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 120
_SAMPLE_FIELDS = 600
_LINE = re.compile(rb"([^\r\n]*)(\r\n|\r|\n|\Z)")
_COMMENT = re.compile(rb"#(?:[ #]|(?!\d|N/A)[^,;\t|]*$)")
"""#1 and #ff0000 may be labels, and #N/A is a value."""
_QUOTED = re.compile(r'"([^"]*)"')

Records = list[list[str]]


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int
    """The usual number of fields in a row."""
    is_spaced: bool
    """Whether the separator replaces runs of spaces, which cannot represent an empty field."""


def normalize_delimited_text(data: bytes) -> tuple[bytes, Dialect]:
    """Return `data` with one separator, no comments and a header field for every column, and its dialect.

    Comment lines become blank lines, so that the row numbers do not change."""
    if declaration := re.match(rb'"?sep=([,;\t|])"?[,;\t]*(\r\n|\r|\n)', data, re.IGNORECASE):
        data = data[declaration.end() :]
    comments, start = _split_leading_comments(data)
    sample = data[start : start + SAMPLE_BYTES]
    text = sample.decode(errors="ignore")
    separator = (
        declaration[1].decode()
        if declaration
        else max(_SEPARATORS, key=lambda candidate: _score_separator(text, candidate))
    )
    if not declaration and separator == "," and _is_decimal_comma_column(text):
        separator = ";"
    body = data[start:]
    space_separator = "" if declaration else _detect_space_separator(sample, separator)
    if space_separator:
        separator = space_separator
        body = _collapse_spaces(body, space_separator)
    elif f'{separator} "' in text:
        body = body.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    text = body[:SAMPLE_BYTES].decode(errors="ignore")
    records = [record for record in _parse_records(text, separator) if record]
    dialect = Dialect(separator, _find_usual_width(records), bool(space_separator))
    if _has_row_names(text, records, dialect):
        body = re.sub(rb"\A[\r\n]*", lambda blank_lines: blank_lines[0] + f"Row{separator}".encode(), body)
    if not comments:
        return body, dialect
    return b"\n" * (len(comments) - 1) + _convert_comment_to_header(
        comments[-1], records, dialect
    ) + b"\n" + body, dialect


def _split_leading_comments(data: bytes) -> tuple[list[bytes], int]:
    """Return the lines of `data` up to its last leading comment, and the offset of the rest."""
    lines = []
    line_count = body_start = 0
    for line in _LINE.finditer(data):
        if line[1].strip() and not _COMMENT.match(line[1]):
            break
        lines.append(line[1])
        if line[1].strip():
            line_count = len(lines)
            body_start = line.end()
    return lines[:line_count], body_start


def _convert_comment_to_header(comment: bytes, records: Records, dialect: Dialect) -> bytes:
    """Return `comment` as a header line if it has enough fields, and otherwise an empty line.

    numpy writes its header as a comment, and # may itself be a heading."""
    candidates = [comment]
    if dialect.is_spaced:
        is_above_numbers = any(map(_is_number, records[0]))
        candidates = [_collapse_spaces(line, dialect.separator) for line in (comment[1:], comment) if is_above_numbers]
    for line in candidates:
        fields = _parse_records(line.decode(errors="ignore") + "\n", dialect.separator)[0]
        if len(fields) >= dialect.width and not line.count(b'"') % 2:
            return line
    return b""


def _parse_records(text: str, separator: str) -> Records:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, _SAMPLE_ROWS))


def _sample_last_records(records: Records) -> Records:
    """Return the last of `records`, which follow any titles: about _SAMPLE_FIELDS fields, and at least 3 records."""
    return records[-max(_SAMPLE_FIELDS // max(map(len, records), default=1), 3) :]


def _is_number(field: str) -> bool:
    return isinstance(parse_cell_text(field), NumberText)


def _score_separator(sample: str, separator: str) -> tuple[int, int]:
    """Return the number of rows that `separator` splits: weighted by their numeric share, then unweighted.

    The correct separator leaves most digits in numeric fields, whereas commas split `1,5;2,5` into 1, 5;2 and 5."""
    if separator not in sample:
        return 0, 0
    try:
        records = [record for record in _parse_records(sample, separator) if len(record) > 1]
    except csv.Error:
        return -1, 0
    return round(_compute_numeric_share(_sample_last_records(records)) * len(records)), len(records)


def _compute_numeric_share(records: Records) -> float:
    """Return the share of the digits in `records` that are in numeric fields."""
    fields = [(sum(map(str.isdigit, field)), _is_number(field)) for record in records for field in record]
    return sum(count for count, is_number in fields if is_number) / max(sum(count for count, _ in fields), 1)


def _find_usual_width(records: Records) -> int:
    """Return the field count of the `records` that hold the most fields in total."""
    width_counts = Counter(map(len, records))
    return max(width_counts, key=lambda width: (width_counts[width] * width, width), default=1)


def _is_decimal_comma_column(sample: str) -> bool:
    """Return whether `sample` is one column with decimal commas, such as `1,5` and `3` under a single heading.

    A spreadsheet saves a single column without any separator."""
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    first_number_index = next((index for index, line in enumerate(lines) if _is_number(line)), len(lines))
    rows = [line for line in lines[first_number_index:] if re.search(r"\d", line)]
    if not rows or not all(map(_is_number, rows)):
        return False
    if not first_number_index:
        return not all("," in row for row in rows)
    # A title has a space after each comma, and a header may have.
    return "," not in lines[first_number_index - 1] and not any(
        re.search(r",(?! )", line) for line in lines[:first_number_index]
    )


def _collapse_spaces(data: bytes, separator: str) -> bytes:
    """Return `data` with each run of spaces or tabs replaced by `separator`, and without comment lines.

    If `separator` is a tab, a single space stays in its field, as in `New York` or `1 234`."""
    data = data.replace(b"\t", b"  ")
    while b"   " in data:
        data = data.replace(b"    ", b"  ").replace(b"   ", b"  ")
    data = data.replace(b"  ", separator.encode())
    for line_ending in (b"\n", b"\r"):
        for space in dict.fromkeys((b" ", separator.encode())) if line_ending in data else ():
            data = data.replace(line_ending + space, line_ending).replace(space + line_ending, line_ending)
    data = data.strip(b" \t")
    return re.sub(rb"(?<=[\r\n])#[ \t#][^\r\n]*", b"", data) if b"#" in data else data


def _detect_space_separator(sample: bytes, other_separator: str) -> str:
    """Return " " if any run of spaces separates the fields of `sample`, or a tab if only runs of two or more do.

    Return "" if spaces do not separate them clearly better than `other_separator`."""
    if b" " not in sample:
        return ""
    head = b"".join(line[0] for line in islice(_LINE.finditer(sample), _SAMPLE_ROWS))
    head_text = head.decode(errors="ignore")
    lines = [line for line in head_text.splitlines() if line.strip() and line[:2] != "# "]
    rows = [line for line in lines if re.search(r"\d", line)]
    unquoted_rows = [_QUOTED.sub(lambda match: "0" if _is_number(match[1]) else "x", row) for row in rows]
    records = _sample_last_records([row.split() for row in unquoted_rows])
    if 2 * sum(map(_is_numeric_record, records)) <= len(records) or _is_one_column(lines, rows):
        return ""
    scores = {separator: _score_space_separator(head, separator) for separator in "\t "}
    best_separator = max(scores, key=scores.__getitem__)
    return best_separator if scores[best_separator][0] > 1.1 * _score_separator(head_text, other_separator)[0] else ""


def _is_numeric_record(fields: list[str]) -> bool:
    """Return whether `fields` has two or more numbers and no other separator outside them, unlike a title or note."""
    has_several_numbers = sum(map(_is_number, fields)) > 1
    return has_several_numbers and all(_is_number(field) or not re.search("[,;|]", field) for field in fields)


def _score_space_separator(sample: bytes, separator: str) -> tuple[float, int]:
    """Return the number of rows that have the usual width: weighted by their numeric share, then unweighted."""
    text = _collapse_spaces(sample, separator).decode(errors="ignore")
    records = [record for record in _parse_records(text, separator) if record]
    width = _find_usual_width(records)
    regular_records = [record for record in records if len(record) == width > 1]
    return round(_compute_numeric_share(_sample_last_records(regular_records)) * len(regular_records), 6), len(
        regular_records
    )


def _is_one_column(lines: list[str], rows: list[str]) -> bool:
    """Return whether the spaces in `rows`, which are the `lines` with digits, are thousands separators.

    `123 456` is one number, unless it is under two headings and its two parts are usually of similar size."""
    number_rows = [row for row in rows if _is_number(row)]
    if any(len(row.split()) > 1 and all(map(_is_number, row.split())) for row in set(rows) - set(number_rows)):
        return False
    integer_parts = [
        [int(re.sub(r"\D", "", re.split("[.,]", part)[0]) or 0) for part in row.split()] for row in number_rows
    ]
    if (
        len(integer_parts) < 3
        or {len(line.split()) for line in lines} != {len(integer_parts[0])}
        or lines[0] in number_rows
    ):
        return 2 * len(number_rows) >= len(rows)
    return sum(max(integers) < 1.5 * min(integers) for integers in integer_parts) < 0.8 * len(integer_parts)


def _has_row_names(text: str, records: Records, dialect: Dialect) -> bool:
    """Return whether the first column holds row names without a heading, as R's write.table and pandas write them."""
    if len(records) < 2 or {len(record) for record in records[1:]} != {len(records[0]) + 1}:
        return False
    names = [record[0] for record in records[1:]]
    if not any(record[-1] for record in records[1:]) or len(set(names)) < len(names):
        return False
    if all(line.startswith('"') for line in text.strip().splitlines()[:2]):
        return True
    # Among other separators, a column without a heading is as likely to be the last.
    is_row_number = any(names == list(map(str, range(first, first + len(names)))) for first in (0, 1))
    return dialect.is_spaced and ((is_row_number and len(names) > 2) or not any(map(_is_number, names)))
