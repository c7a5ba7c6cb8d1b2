"""The Parquet reader. A file becomes a sheet whose first row holds the column names."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from regxl.cells.area import Area, Column
from regxl.core.cases import Floats
from regxl.errors import InputError
from regxl.readers.arrow import build_label_column, build_text_column, convert_to_floats, convert_to_numpy
from regxl.readers.errors import ProgressCallback, build_corruption_error, build_encryption_error, check_size

_SERIAL_OF_1970 = 25_569
_TICKS_PER_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def read_parquet(path: Path, progress: ProgressCallback) -> Area:
    """Return the cells of the Parquet file `path`. Raise InputError if it is corrupt, encrypted or too large."""
    try:
        with _open_file(path) as file:
            metadata = file.metadata
            unpacked_bytes = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
            check_size(metadata.num_rows, metadata.num_columns, unpacked_bytes)
            progress(f"Reading {metadata.num_rows:,} rows of {path.name}")
            columns = [_read_column(file, index) for index in range(len(file.schema_arrow.names))]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        if "crypt" in str(error):
            raise build_encryption_error() from None
        raise build_corruption_error(error) from None
    if any(len(column) != metadata.num_rows + 1 for column in columns):
        raise build_corruption_error("its columns differ in length")
    for index, column in enumerate(columns):
        column.read_verbatim = cache(partial(_read_label_column, path, index))
    return Area(columns, metadata.num_rows + 1, len(columns), 1, 1)


def _read_label_column(path: Path, index: int) -> Column:
    with _open_file(path) as file:
        return _read_column(file, index, as_labels=True)


def _open_file(path: Path) -> pq.ParquetFile:
    # As a dictionary, a text that millions of rows repeat is stored once.
    leaf_columns = range(pq.read_metadata(path).num_columns)
    return pq.ParquetFile(path, read_dictionary=list(leaf_columns), page_checksum_verification=True)


def _read_column(file: pq.ParquetFile, index: int, as_labels: bool = False) -> Column:
    """Return the column `index` under its name. With `as_labels`, numbers that would lose digits stay text."""
    field = file.schema_arrow.field(index)
    if pa.types.is_nested(field.type) or not file.metadata.num_rows:
        body = Column(np.full(file.metadata.num_rows, np.nan))
    else:
        occurrence = file.schema_arrow.names[:index].count(field.name)
        values = file.read([field.name]).column(occurrence)
        frequency = _get_period_frequency(field)
        body = _convert_periods(values, frequency) if frequency else _convert_to_column(values, as_labels)
    return Column.concatenate([Column.from_cells([field.name]), body])


def _convert_to_column(values: pa.ChunkedArray, as_labels: bool) -> Column:
    """Return `values` as cells. A type that has no text form gives blanks."""
    data_type = values.type
    if pa.types.is_dictionary(data_type):
        array = values.unify_dictionaries().combine_chunks()
        array.validate(full=True)
        entries = _convert_to_column(pa.chunked_array([array.dictionary]), as_labels)
        entries_with_blank = entries.pad_to_length(len(entries) + 1)
        return entries_with_blank.take(np.nan_to_num(convert_to_floats(array.indices), nan=-1).astype(np.intp))
    if pa.types.is_temporal(data_type):
        return _convert_temporal(values)
    if pa.types.is_boolean(data_type):
        codes = np.nan_to_num(convert_to_floats(values.combine_chunks()), nan=-1).astype(np.int32)
        return Column(np.full(len(codes), np.nan), codes, [False, True])
    if pa.types.is_floating(data_type) or (pa.types.is_integer(data_type) and not as_labels):
        array = values.combine_chunks()
        column = Column.from_numbers(convert_to_floats(array))
        if array.null_count and column.codes is not None:
            return replace(column, codes=np.where(convert_to_numpy(array.is_valid()), column.codes, np.int32(-1)))
        return column
    try:
        texts = values.cast(pa.large_string())
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return Column(np.full(len(values), np.nan))
    if pa.types.is_decimal(data_type) and not as_labels:
        # Conversion through text rounds correctly.
        return Column(convert_to_floats(texts.combine_chunks()))
    return build_label_column(texts) if as_labels else build_text_column(texts)


def _convert_temporal(values: pa.ChunkedArray) -> Column:
    """Return dates as serials, in local time where they have a time zone, and times and durations as days."""
    data_type = values.type
    days = _convert_to_days(values)
    if not (pa.types.is_date(data_type) or pa.types.is_timestamp(data_type)):
        return Column(days)
    if not getattr(data_type, "tz", None):
        return Column(days + _SERIAL_OF_1970, has_dates=True)
    # Midnight in Tokyo is the previous day in UTC, so local time is used. An unknown zone falls back to UTC.
    with suppress(pa.ArrowInvalid):
        values = pc.local_timestamp(values)
    local_days = _convert_to_days(values)
    return Column(local_days + _SERIAL_OF_1970, has_dates=True, utc_offsets=local_days - days)


def _convert_to_days(values: pa.ChunkedArray) -> Floats:
    data_type = values.type
    ticks = values.combine_chunks().view(pa.int32() if data_type.bit_width == 32 else pa.int64())
    return convert_to_floats(ticks) / (
        1 if pa.types.is_date32(data_type) else _TICKS_PER_DAY[getattr(data_type, "unit", "ms")]
    )


def _get_period_frequency(field: pa.Field) -> str | None:
    """Return the frequency of a column of pandas Periods. Its extension type is known only once pandas registers it."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return field.type.freq
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None


def _convert_periods(values: pa.ChunkedArray, frequency: str) -> Column:
    """Return pandas' ordinals as the text that it shows, such as 2023-01."""
    import pandas as pd

    ordinals = values.combine_chunks().cast(pa.int64()).dictionary_encode()
    try:
        texts = pd.PeriodIndex.from_ordinals(convert_to_numpy(ordinals.dictionary), freq=frequency).astype(str)
    except ValueError as error:
        raise InputError(f'pandas cannot read periods of frequency "{frequency}". Save them as dates.') from error
    return build_label_column(pa.chunked_array([pa.array(list(texts), pa.large_string()).take(ordinals.indices)]))
