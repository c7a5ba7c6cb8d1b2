"""Python values as columns of cells, and those as numbers, keys and labels."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pytest

from regxl.cells.addresses import Reference
from regxl.cells.area import Area, Column
from regxl.cells.keys import Codes, encode_key_pair, encode_keys
from regxl.cells.labels import combine_labels, read_labels, validate_labels
from regxl.cells.metadata import SheetMetadata, compute_hidden_runs
from regxl.cells.summary_labels import LabelKind, classify_labels
from regxl.cells.values import CellKind, read_columns, read_positive_integer
from regxl.errors import ErrorValue, InputError


def list_cells(column):
    return list(map(column.get_cell, range(len(column))))


def list_codes(keys):
    return keys.renumber_by_appearance().codes.tolist()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, None),
        ("", None),
        ("1.5", "1.5"),
        (True, True),
        (Decimal("0.1"), 0.1),
        (float("nan"), ErrorValue.NA),
        (float("inf"), ErrorValue.NUM),
        pytest.param(10**400, ErrorValue.NUM, id="overflow"),
        (datetime.date(1900, 1, 1), 1.0),
        (datetime.date(1900, 2, 28), 59.0),
        (datetime.date(1900, 3, 1), 61.0),
        (np.datetime64("1900-01-01"), 1.0),
        (np.datetime64("1900-03-01T06"), 61.25),
        (datetime.time(6), 0.25),
        (datetime.timedelta(hours=36), 1.5),
    ],
)
@pytest.mark.parametrize("padding_count", [1, 300])
def test_python_value_becomes_spreadsheet_cell(value, expected, padding_count):
    padding = [2.5] * padding_count
    cells = list_cells(Column.from_cells([*padding, value, *padding]))
    assert cells == [*padding, expected, *padding]
    assert type(cells[padding_count]) is type(expected)


def test_long_integers_stay_distinct_labels_after_pickling():
    column = pickle.loads(pickle.dumps(Column.from_cells([2**53, 2**53 + 1])))
    assert read_labels(column).names == ["9007199254740992", "9007199254740993"]


def test_crop_pads_with_blanks():
    area = Area.from_rows([[1, "a"], [2, "b"], [3]], top=2, left=2)
    assert list(map(list_cells, area.crop(Reference.parse("A1:B3")).columns)) == [[None] * 3, [None, 1, 2]]
    assert list(map(list_cells, area.crop(Reference.parse("C3:E9")).columns)) == [["b", None]]


def test_cells_are_classified_by_kind():
    (column,), mark = read_columns([Column.from_cells([1.0, "2", None, "NA", ErrorValue.REF, "x", True, "1,234"])])
    assert mark == ""
    assert column.numbers[:2].tolist() == [1, 2]
    assert column.kinds.tolist() == [
        *(CellKind.NUMBER, CellKind.CONVERTED, CellKind.BLANK, CellKind.MISSING, CellKind.ERROR),
        *(CellKind.TEXT, CellKind.TEXT, CellKind.AMBIGUOUS),
    ]


@pytest.mark.parametrize(("value", "expected"), [(None, 3), (1, 1), ("12", 12)])
def test_positive_integer_is_parsed(value, expected):
    assert read_positive_integer(value, "season", default=3, maximum=12) == expected


@pytest.mark.parametrize(
    ("value", "expected"), [(0, ErrorValue.NUM), (13, ErrorValue.NUM), (1.5, ErrorValue.NUM), ("x", ErrorValue.VALUE)]
)
def test_invalid_positive_integer_names_the_option(value, expected):
    with pytest.raises(InputError, match="season") as caught:
        read_positive_integer(value, "season", default=3, maximum=12)
    assert caught.value.error is expected


def test_labels_ignore_case_spacing_and_number_type():
    column = Column.from_cells(["New  York", 1001, "new york ", "1001", "Ｏslo", "oslo"])
    assert read_labels(column).codes.tolist() == list_codes(encode_keys(column)) == [0, 1, 0, 1, 2, 2]


def test_blanks_and_errors_are_invalid_labels():
    kinds = validate_labels(Column.from_cells(["NA", 1, " ", None, ErrorValue.NA, ErrorValue.REF])).kinds
    assert kinds.tolist() == [0, 0, CellKind.BLANK, CellKind.BLANK, CellKind.MISSING, CellKind.ERROR]


def test_combined_labels_cover_only_occurring_pairs():
    labels = combine_labels([read_labels(Column.from_cells(cells)) for cells in (["a", "b", "a"], [1, 2, 2])])
    assert [labels.names[code] for code in labels.codes] == ["a, 1", "b, 2", "a, 2"]
    assert len(labels.names) == 3


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        pytest.param(["007", "08"], [8, 7], [0, 1, 1, 0], id="leading zeros"),
        pytest.param(["007", "7"], [7], [0, 1, 1], id="both spellings"),
        pytest.param(["01/02/2024"], ["2024-02-01"], [0, 0], id="day first"),
        pytest.param(["01/02/2024"], ["2024-01-02"], [0, 0], id="month first"),
        pytest.param(["01/02/2024"], ["2024-01-02", "2024-02-01"], [0, 1, 2], id="ambiguous date"),
        pytest.param([None, "a"], [ErrorValue.NA, "A"], [0, 1, 0, 1], id="missing"),
    ],
)
def test_keys_match_across_columns(first, second, expected):
    assert list_codes(encode_key_pair(Column.from_cells(first), Column.from_cells(second))) == expected


@pytest.mark.parametrize("scale", [1, 0.5, 1000])
@pytest.mark.parametrize("level_count", [3, 60])
def test_combined_codes_match_brute_force(scale, level_count):
    first, second = np.random.default_rng(0).integers(level_count, size=(2, 200)) * float(scale)
    pairs = list(zip(first.tolist(), second.tolist(), strict=True))
    distinct_pairs = list(dict.fromkeys(pairs))
    keys = Codes.from_numbers(first) * Codes.from_numbers(second)
    assert list_codes(keys) == list(map(distinct_pairs.index, pairs))
    assert keys.duplicate_count == len(pairs) - len(distinct_pairs)


def test_summary_label_on_adjacent_inner_rows_is_a_category():
    kinds = classify_labels(
        Column.from_cells(["All other", "Sum", "Sum", "North total", 1, "MAE", "Mae", "Grand Total"])
    )
    assert kinds.tolist() == [0, 0, 0, LabelKind.QUALIFIED, 0, LabelKind.STATISTIC, 0, LabelKind.TOTAL]


def test_host_records_are_stored_by_kind():
    records = [
        ("totals", 9, 1, 9, 3),
        ("dates", 2, 1, 8, 1),
        ("dates sought", 1, 1, 5, 3),
        ("formulas", 2, 3, 3, 4, ["=A2", 5.0, "text", "{=B3}"]),
        ("unknown", 1, 1, 1, 1),
    ]
    assert SheetMetadata.from_records(records) == SheetMetadata(
        formulas={(2, 3): "=A2", (3, 4): "{=B3}"},
        totals=[(9, 1, 9, 3)],
        dates=[(2, 1, 8, 1)],
        date_scan_bounds=(1, 1, 5, 3),
    )


@pytest.mark.parametrize(("top", "column", "expected"), [(3, 1, True), (1, 1, False), (3, 2, False), (6, 1, None)])
def test_date_majority_counts_only_scanned_rows(top, column, expected):
    metadata = SheetMetadata(dates=[(3, 1, 4, 1)], date_scan_bounds=(1, 1, 5, 2))
    assert metadata.has_mostly_dates(np.ones(4), top, column) is expected


def test_hidden_runs_are_the_gaps_between_visible_runs():
    assert compute_hidden_runs([(7, 8), (2, 4), (2, 4), (5, 5)], last_row=10) == [(1, 1), (6, 6), (9, 10)]
