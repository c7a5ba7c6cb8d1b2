"""Decodes a message from the extension (see extension/wire.py), converting each `Block` to an `Area`."""

import json
from typing import Any

import numpy as np

from regxl.cells.area import Area, Column
from regxl.cells.metadata import SheetMetadata, compute_hidden_runs
from regxl.errors import ErrorValue, InputError


def decode_message(json_bytes: bytes, number_bytes: bytes) -> tuple[str, list[Any]]:
    """Return the operation name and its arguments. Raise InputError if the message is malformed."""
    try:
        numbers = np.frombuffer(number_bytes, np.float64)
        operation, arguments = json.loads(json_bytes, object_hook=lambda record: _decode_object(record, numbers))
        return str(operation), list(arguments)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(
            f"Calc sent a malformed message ({error!r}). Run 'regxl install --calc' again, then restart LibreOffice."
        ) from error


def _decode_object(record: dict[str, Any], numbers: np.ndarray) -> Any:
    """Return the `ErrorValue` or `Area` that the JSON object `record` encodes, or else `record` itself."""
    if "error" in record:
        return ErrorValue(record["error"])
    if "columns" in record:
        return _decode_area(record, numbers)
    return record


def _decode_area(record: dict[str, Any], numbers: np.ndarray) -> Area:
    """Return the area for an encoded `Block`. Raise ValueError if its dimensions are inconsistent."""
    dimensions = [record[key] for key in ("stored_row_count", "height", "width", "top", "left")]
    if not all(type(dimension) is int and dimension >= 0 for dimension in dimensions):
        raise ValueError(f"block dimensions must be non-negative integers, not {dimensions}")
    stored_row_count, height, width, top, left = dimensions
    column_count = len(record["columns"])
    if stored_row_count > height or column_count > width:
        raise ValueError(f"{stored_row_count}×{column_count} stored cells do not fit a {height}×{width} block")
    columns = [_decode_column(encoded_column, stored_row_count, numbers) for encoded_column in record["columns"]]
    area = Area(columns, height, width, top, left, str(record["sheet"]))
    # Only a menu command sends the visible rows. A formula's dates stay numbers, as they are in Excel.
    if record["visible_runs"] is not None:
        area.metadata = SheetMetadata.from_records(record["metadata"])
        area.metadata.hidden_runs = compute_hidden_runs(record["visible_runs"], top + height - 1)
        area.mark_dates()
    elif record["metadata"]:
        area.metadata = SheetMetadata.from_records(record["metadata"])
        area.apply_date_offset()
    return area


def _decode_column(encoded_column: list[Any], row_count: int, numbers: np.ndarray) -> Column:
    """Return a column of `row_count` cells. Raise ValueError if `numbers` is too short."""
    offset, non_numeric_rows, non_numeric_cells = encoded_column
    values = numbers[offset : offset + row_count]
    if len(values) != row_count:
        raise ValueError(f"expected {row_count} numbers at offset {offset}, received {len(values)}")
    return Column.from_numbers(values, dict(zip(non_numeric_rows, non_numeric_cells, strict=True)))
