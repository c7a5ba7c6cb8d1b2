"""One instant is one key, whatever its UTC offset and its source."""

import datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from regxl.cells.area import Column
from regxl.cells.keys import encode_key_pair, encode_keys
from regxl.cells.labels import read_labels
from regxl.readers.parquet import read_parquet

# 02:00 occurs twice in Berlin on this night.
INSTANTS = [datetime.datetime(2024, 10, 27, hour, tzinfo=datetime.UTC) for hour in range(4)]
BERLIN_TIMES = [instant.astimezone(ZoneInfo("Europe/Berlin")) for instant in INSTANTS]
SOURCES = ["text", "text with a space", "parquet", "python"]


@pytest.fixture
def column_factory(tmp_path):
    def build_from_source(source, timestamps):
        if source == "parquet":
            path = tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet"
            pq.write_table(pa.table({"time": timestamps}), path)
            return read_parquet(path, lambda message: None).columns[0].take(slice(1, None))
        if source == "python":
            # Python itself treats the two occurrences of a repeated local hour as equal.
            return Column.from_cells([datetime.datetime.fromisoformat(str(time)) for time in timestamps])
        if source == "text":
            return Column.from_cells([time.isoformat() for time in timestamps])
        return Column.from_cells([time.strftime("%Y-%m-%d %H:%M %z").replace("+0000", "UTC") for time in timestamps])

    return build_from_source


@pytest.mark.parametrize("first_source", SOURCES)
@pytest.mark.parametrize("second_source", SOURCES)
def test_equal_instants_match(column_factory, first_source, second_source):
    codes = encode_key_pair(column_factory(first_source, BERLIN_TIMES), column_factory(second_source, INSTANTS[::-1]))
    assert codes.renumber_by_appearance().codes.tolist() == [0, 1, 2, 3, 3, 2, 1, 0]


@pytest.mark.parametrize("source", SOURCES)
def test_repeated_local_hour_is_two_keys_and_two_labels(column_factory, source):
    column = column_factory(source, BERLIN_TIMES)
    assert encode_keys(column).level_count == len(set(read_labels(column).names)) == len(INSTANTS)


def test_equal_instants_are_one_label():
    labels = read_labels(Column.from_cells(["2024-01-01T01:00+01:00", "2024-01-01T00:00Z", "2024-01-01T01:00Z"]))
    assert (labels.codes.tolist(), labels.names) == ([0, 0, 1], ["2024-01-01T01:00+01:00", "2024-01-01T01:00Z"])


@pytest.mark.parametrize("convert", [str, lambda date: date])
def test_dates_without_an_offset_match_local_time(column_factory, convert):
    midnights = [datetime.datetime(2024, 1, day, tzinfo=ZoneInfo("Asia/Tokyo")) for day in (1, 2)]
    dates = Column.from_cells([convert(midnight.date()) for midnight in midnights])
    keys = encode_key_pair(column_factory("parquet", midnights), dates)
    assert keys.renumber_by_appearance().codes.tolist() == [0, 1, 0, 1]


def test_rounding_error_in_a_serial_does_not_split_a_key():
    serials = Column.from_cells([45_000 + 2 / 24, 45_000 + 1 / 24 + 1 / 24, 45_000 + 1 / 24])
    serials.has_dates = True
    assert encode_keys(serials).renumber_by_appearance().codes.tolist() == [0, 0, 1]
