"""Conversion of lists, arrays, Series and DataFrames to columns of cells."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from regxl.cells.area import Area, Column
from regxl.cells.python_values import convert_to_serials, has_long_integers
from regxl.errors import InputError
from regxl.formulas.arguments import convert_to_areas
from regxl.formulas.pairing import Range

ArrayLike = Any
"""A list, a numpy array, a Series or DataFrame of pandas or polars, or one number."""

_MAX_SHEET_COLUMNS = 16_384


def get_column_labels(values: ArrayLike) -> list[Any]:
    """Return the column labels of a pandas or polars DataFrame or an Arrow table, or [] for any other value."""
    value_type = type(values)
    if hasattr(value_type, "column_names"):
        return list(values.column_names)
    return list(values.columns) if hasattr(value_type, "columns") and hasattr(value_type, "__array__") else []


def split_frame(frame: ArrayLike) -> list[ArrayLike]:
    if hasattr(frame, "iloc"):
        return [frame.iloc[:, index] for index in range(frame.shape[1])]
    return [frame[label] for label in get_column_labels(frame)]


def convert_to_range(values: ArrayLike, copy: bool = False) -> Range:
    """Return `values` as a range. Raise InputError for an unordered collection or an array of over two dimensions."""
    if get_column_labels(values) or (hasattr(values, "iloc") and values.ndim == 2):
        columns = [convert_to_column(series, copy) for series in split_frame(values)]
        if not columns:
            columns = [Column(np.full(len(values), np.nan))]
        return [Area(columns, len(values), len(columns))]
    # np.ndim would convert a polars or Arrow series to an array.
    if hasattr(values, "to_numpy") and hasattr(values, "__len__") and getattr(values, "ndim", 1) == 1:
        return [Area([convert_to_column(values, copy)], len(values), 1)]
    if not hasattr(values, "__array__") or np.ndim(values) == 0:
        if isinstance(values, Mapping | set | frozenset):
            raise InputError(f"A {type(values).__name__} cannot be paired by position. Pass a list or an array.")
        needs_list = isinstance(values, Iterable) and not isinstance(values, list | str | bytes | np.ndarray)
        return convert_to_areas(list(values) if needs_list else values)
    array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    if array.ndim > 2:
        raise InputError(f"An array has shape {array.shape}. Reshape it to one or two dimensions.")
    if array.ndim == 1:
        return [Area([convert_to_column(array, copy)], len(array), 1)]
    if len(array) == 1 and array.shape[1] > _MAX_SHEET_COLUMNS:
        return convert_to_range(array[0], copy)
    return [Area([convert_to_column(column, copy=True) for column in array.T], len(array), max(array.shape[1], 1))]


def convert_to_column(values: Any, copy: bool = False) -> Column:
    """Return a one-dimensional array or a Series as a Column. Without `copy`, it may share memory with `values`."""
    if not hasattr(values, "iloc") and not isinstance(values, np.ndarray):
        if (column := _convert_arrow_strings(values)) is not None:
            return column
        values = _convert_to_array(values)
    kind = values.dtype.kind
    if kind in "mM" and isinstance(values.dtype, np.dtype):
        days = np.where(np.ma.getmaskarray(values), np.nan, convert_to_serials(np.asarray(values)))
        return replace(Column.from_numbers(days), has_dates=kind == "M")
    if kind in "fiu":
        return _convert_numbers(values, copy)
    if hasattr(values, "iloc") and values.dtype != object:
        return _convert_typed_series(values)
    return Column.from_cells(values.tolist())


def _convert_numbers(values: Any, copy: bool) -> Column:
    """Return a numeric array or pandas Series as a Column that keeps the exact digits of long integers."""
    numbers = values.to_numpy(np.float64, na_value=np.nan) if hasattr(values, "iloc") else values
    if isinstance(numbers, np.ma.MaskedArray):
        numbers = np.ma.filled(numbers.astype(np.float64), np.nan)
    column = Column.from_numbers(np.array(numbers, np.float64, copy=True if copy else None, order="C"))
    if values.dtype.kind != "f" and has_long_integers(column.numbers):
        integers = values.copy()
        column.read_verbatim = cache(lambda: Column.from_cells(integers.tolist()).verbatim)
    return column


def _convert_typed_series(series: Any) -> Column:
    """Return a pandas Series of a string, categorical or similar dtype as a Column, converting each value once."""
    if getattr(series.dtype, "storage", "") == "pyarrow":
        string_column = _convert_arrow_strings(series)
        if string_column is not None:
            return string_column
    codes, distinct_values = series.factorize(use_na_sentinel=False)
    column = Column.from_cells(distinct_values.tolist())
    if column.codes is not None and np.isnan(column.numbers).all():
        return Column(np.broadcast_to(np.nan, len(codes)), column.codes.take(codes), column.non_numbers)
    return column.take(codes)


def _convert_arrow_strings(series: Any) -> Column | None:
    """Return Arrow strings without nulls as a Column, creating no object per row. Return None for other values."""
    if not hasattr(series, "__arrow_c_stream__") or not len(series):
        return None
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.chunked_array(series)
    if texts.type not in (pa.string(), pa.large_string(), pa.string_view()) or texts.null_count:
        return None
    texts = texts.cast(pa.large_string()).combine_chunks()
    # Only the first value of each run needs encoding.
    run_starts = np.append(0, np.flatnonzero(pc.not_equal(texts[1:], texts[:-1]).to_numpy(zero_copy_only=False)) + 1)
    has_long_runs = len(run_starts) < len(texts) / 2
    encoded = (texts.take(run_starts) if has_long_runs else texts).dictionary_encode()
    codes = encoded.indices.to_numpy()
    distinct_texts = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    if has_long_runs:
        codes = codes.repeat(np.diff(run_starts, append=len(texts)))
    if "" in distinct_texts:
        return Column.from_cells(distinct_texts).take(codes)
    return Column(np.broadcast_to(np.nan, len(codes)), codes, distinct_texts)


def _convert_to_array(series: Any) -> Any:
    """Return a polars or Arrow series as an array, with dtype object if floats would round its integers.

    Both libraries convert integers to floats if there is a null, which corrupts long IDs."""
    array = np.asarray(series)
    to_list = next(
        (getattr(series, name) for name in ("to_pylist", "to_list", "tolist") if hasattr(series, name)), None
    )
    if to_list and array.dtype.kind == "f" and has_long_integers(array):
        return np.array([np.nan if cell is None else cell for cell in to_list()], object)
    return array
