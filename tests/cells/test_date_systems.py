"""Serials of a 1904 workbook are labelled as the correct dates, and are scored as stored."""

import datetime

from regxl.cells.area import Area, Column
from regxl.cells.keys import encode_key_pair
from regxl.cells.labels import format_cell_label, read_factor, read_labels
from regxl.cells.metadata import SheetMetadata
from regxl.cells.values import read_columns

DATES = [datetime.date(2024, 1, 31), datetime.date(2024, 2, 29), datetime.date(2024, 3, 31)]
SERIALS_1904 = [float((date - datetime.date(1904, 1, 1)).days) for date in DATES]
ISO_DATES = list(map(str, DATES))


def build_1904_column(values):
    area = Area.from_rows([[value] for value in values], 1, 1)
    area.metadata = SheetMetadata.from_records([("date offset", 1, 1, 1, 1, 1462), ("dates", 1, 1, len(values), 1)])
    area.mark_dates()
    return area.columns[0]


def test_labels_use_the_date_offset():
    column = build_1904_column(SERIALS_1904)
    assert read_labels(column).names == ISO_DATES
    assert format_cell_label(column.take(slice(1, None)), 0) == ISO_DATES[1]
    assert read_factor(column.pad_to_length(4)).names[:3] == ISO_DATES


def test_keys_match_across_date_systems_and_text():
    for other_column in (Column.from_cells(DATES[::-1]), Column.from_cells(ISO_DATES[::-1])):
        keys = encode_key_pair(build_1904_column(SERIALS_1904), other_column)
        assert keys.renumber_by_appearance().codes.tolist() == [0, 1, 2, 2, 1, 0]


def test_scored_values_and_times_stay_as_stored():
    stored = [-0.25, 0.5, 1.1, *SERIALS_1904]
    column = build_1904_column(stored)
    assert read_columns([column])[0][0].numbers.tolist() == stored
    assert format_cell_label(column, 2) == "1.1"
