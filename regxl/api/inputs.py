"""Conversion of Python arguments and DataFrames to a Table, so that the cell rules apply to them."""

import reprlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from regxl.api.columns import ArrayLike, convert_to_column, convert_to_range, get_column_labels, split_frame
from regxl.cells.area import Column
from regxl.cells.labels import format_cell_label
from regxl.cells.locators import LineLocator
from regxl.cells.python_values import DURATION_TYPES, convert_to_cell
from regxl.cells.table import Table
from regxl.dataset.build import get_model_names
from regxl.errors import InputError
from regxl.formulas.pairing import get_argument_name
from regxl.formulas.ranges import build_data_table
from regxl.options import NUMERIC_ROLES, Role
from regxl.schema import ColumnSchema

_QUANTITY_TYPES = (float, int, *DURATION_TYPES, Real)
_TYPE_SAMPLE_SIZE = 50

_ValuesByRole = dict[Role, Sequence[ArrayLike]]


@dataclass(slots=True)
class _IndexLocator:
    name: str
    index: Any
    noun: str = "index"

    def get_label(self, position: int) -> Hashable:
        return self.index[position : position + 1].tolist()[0]

    def get_address(self, position: int) -> str:
        return f"{self.name} at index {self.get_label(position)}"


def build_table_from_values(
    values_by_role: _ValuesByRole, split: bool, model_names: Sequence[str] = ()
) -> tuple[Table, ColumnSchema]:
    """Return the arguments as a table, and each column's role. A role whose value is None is omitted.

    With `split`, one value may hold several models, and the numbers are copied because the result is read lazily.
    Raise InputError if the values cannot be paired."""
    if any(values is None for values in values_by_role[Role.MODEL]):
        raise InputError("The predictions are None. Pass a list or an array.")
    values_by_role = {role: arguments for role, arguments in values_by_role.items() if arguments[0] is not None}
    scored_roles = (Role.OBSERVED, Role.MODEL, Role.MASE_SCALE)
    check_time_units(*(values for role in scored_roles for values in values_by_role.get(role, ())))
    values_by_role = _align_frames(values_by_role, split)
    index = get_shared_index(values for arguments in values_by_role.values() for values in arguments)
    # Labels are encoded immediately, so they need no copy.
    ranges = {
        role: tuple(convert_to_range(values, copy=split and role in NUMERIC_ROLES) for values in arguments)
        for role, arguments in values_by_role.items()
    }
    table, schema = build_data_table(ranges, split, start=None if index is None else 0)
    frame_labels = get_column_labels(values_by_role[Role.MODEL][0])
    if split and not model_names and len(frame_labels) == len(schema[Role.MODEL]):
        model_names = list(map(str, frame_labels))
    _set_headings(table, schema, values_by_role, model_names)
    names_by_column = dict(zip(schema[Role.MODEL], get_model_names(table, schema), strict=True)) if split else {}
    _set_locators(table, schema, index, names_by_column, has_model_names=bool(model_names))
    return table, schema


def _align_frames(values_by_role: _ValuesByRole, split: bool) -> _ValuesByRole:
    """Return the values with each frame's columns in the order of the observed frame, or else of the predictions."""
    labels = get_column_labels(values_by_role[Role.OBSERVED][0]) if Role.OBSERVED in values_by_role else []
    if not labels and not split:
        labels = get_column_labels(values_by_role[Role.MODEL][0])
    if len(labels) <= 1:
        return values_by_role
    return {
        role: [_reorder_columns(values, labels) for values in arguments] for role, arguments in values_by_role.items()
    }


def _reorder_columns(values: ArrayLike, expected_labels: list[Any]) -> ArrayLike:
    """Return `values` with its columns in the order of `expected_labels`, if pairing by position would mismatch them.

    Raise InputError if the labels overlap only in part."""
    labels = get_column_labels(values)
    if len(labels) != len(expected_labels):
        return values
    label_pairs = zip(labels, expected_labels, strict=True)
    if all(label == expected or label not in expected_labels for label, expected in label_pairs):
        return values
    if set(labels) != set(expected_labels) or len(set(labels)) < len(labels):
        raise InputError(
            f"The frames have different column labels: {reprlib.repr(expected_labels)} and {reprlib.repr(labels)}. "
            "Align them first, or pass their values to pair by position."
        )
    return values[expected_labels] if hasattr(values, "iloc") else values.select(expected_labels)


def _set_headings(
    table: Table, schema: ColumnSchema, values_by_role: _ValuesByRole, model_names: Sequence[str]
) -> None:
    """Name the columns of `table` after their Series, and the model columns after `model_names` if there are any."""
    for role, columns in schema.roles.items():
        if len(columns) == len(values_by_role[role]):
            for column, values in zip(columns, values_by_role[role], strict=True):
                table.headings[column] = get_series_name(values) or table.headings[column]
    model_columns = schema[Role.MODEL]
    if model_names and len(model_names) != len(model_columns):
        raise InputError(
            f"preds has {len(model_columns)} columns for the model names {reprlib.repr(list(model_names))}. "
            "Pass one series of predictions for each name."
        )
    for column, name in zip(model_columns, model_names, strict=False):
        table.headings[column] = name


def _set_locators(
    table: Table, schema: ColumnSchema, index: Any, names_by_column: dict[int, str], has_model_names: bool
) -> None:
    """Make the addresses of `table` use the labels of the pandas `index`, if any, and the models' names."""
    for role, columns in schema.roles.items():
        for column in columns:
            locator = table.locators[column]
            if not isinstance(locator, LineLocator):
                continue
            if index is not None and len(index) == locator.length > 0:
                table.locators[column] = _IndexLocator(names_by_column.get(column, get_argument_name(role)), index)
            elif has_model_names and role is Role.MODEL:
                locator.argument = names_by_column[column]


def build_table_from_frame(frame: ArrayLike) -> Table:
    """Return a copy of `frame` as a Table. An index level that is named or not of integers becomes a column.

    Raise InputError unless `frame` is a Series or a DataFrame with columns."""
    if hasattr(frame, "to_frame"):
        frame = frame.to_frame(get_series_name(frame) or "value")
    labels = get_column_labels(frame)
    if not labels:
        raise InputError(f"A table must be a DataFrame with columns, or a file's path, not {type(frame).__name__}.")
    series_list = split_frame(frame)
    index: Any = frame.index if hasattr(frame, "iloc") else np.arange(len(frame))
    for level, label in reversed(list(enumerate(getattr(index, "names", ())))):
        values = index.get_level_values(level)
        if label not in labels and (label is not None or values.dtype.kind not in "iu"):
            labels.insert(0, label or "Index")
            series_list.insert(0, values.to_series())
    headings = list(map(_format_heading, labels))
    columns = [convert_to_column(series, copy=True) for series in series_list]
    return Table(columns, headings, [_IndexLocator(heading, index) for heading in headings])


def _format_heading(label: Any) -> str:
    """Return a column `label` as text. The non-empty levels of a MultiIndex label are joined with spaces."""
    levels = label if isinstance(label, tuple) else [label]
    texts = (format_cell_label(Column.from_cells([level]), 0) for level in levels)
    return " ".join(filter(None, texts))


def get_series_name(values: ArrayLike) -> str:
    """Return the name of a Series or the label of a frame's only column, or "" unless that is a string."""
    labels = get_column_labels(values) or [getattr(values, "name", None)]
    return labels[0] if len(labels) == 1 and isinstance(labels[0], str) else ""


def check_time_units(*arguments: ArrayLike) -> None:
    """Raise InputError if `arguments` mix durations with numbers, or mix time zones.

    Durations are converted to days, which may not be the unit of the numbers. Times are read as local times."""
    samples = [
        _get_sample_value(column)
        for values in arguments
        for column in (split_frame(values) if get_column_labels(values) else [values])
    ]
    is_duration = [isinstance(sample, DURATION_TYPES) for sample in samples if isinstance(sample, _QUANTITY_TYPES)]
    if any(is_duration) and not all(is_duration):
        raise InputError(
            "Durations cannot be scored against numbers of unknown unit. Pass only durations, or only numbers."
        )
    time_zones = {str(sample.tzinfo) for sample in samples if isinstance(sample, datetime)}
    if len(time_zones) > 1:
        raise InputError(
            f"The times are in different time zones: {', '.join(sorted(time_zones))}. Convert them to one."
        )


def _get_sample_value(values: ArrayLike) -> Any:
    """Return a number, date or duration with the type of `values`, or None if its first elements include none."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fium":
        return np.zeros((), dtype)[()]
    if isinstance(values, list | tuple) or hasattr(values, "to_list"):
        cells = islice(values, _TYPE_SAMPLE_SIZE)
        return next((cell for cell in cells if type(cell) is float or type(convert_to_cell(cell)) is float), None)
    # A scalar 0 is the same in every unit.
    return values if isinstance(values, _QUANTITY_TYPES) and values else None


def get_shared_index(arguments: Iterable[ArrayLike]) -> Any:
    """Return the index of the pandas `arguments`, or None if there are none. Raise InputError if indexes differ."""
    indexes = [values.index for values in arguments if hasattr(values, "iloc")]
    for index in indexes[1:]:
        if not indexes[0].equals(index):
            raise InputError(
                f"The Series have different indexes: {reprlib.repr(indexes[0].tolist())} and "
                f"{reprlib.repr(index.tolist())}. Align them first, or pass their values to pair by position."
            )
    return indexes[0] if indexes else None
