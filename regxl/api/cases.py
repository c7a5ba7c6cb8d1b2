"""Validation of the arguments of the functions that return one number."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regxl.api.columns import ArrayLike
from regxl.api.inputs import build_table_from_values, get_shared_index
from regxl.cells.area import Column
from regxl.core.cases import Cases, Floats, Timeline
from regxl.core.metric import Metric
from regxl.core.sums import are_all_finite
from regxl.dataset.build import build_dataset, rescale_weights
from regxl.formulas.datasets import check_argument_order
from regxl.limits import MAX_MODELS, MAX_ROWS
from regxl.options import Role

_UNLABELLED_TYPES = frozenset({np.ndarray, list})


def validate_cases(
    metric: Metric, obs: ArrayLike, preds: Sequence[ArrayLike], weights: ArrayLike, split: bool = False
) -> Cases:
    """Return the arguments as Cases. Raise InputError, naming the row, for a value that the cell rules reject.

    `obs` is None for signed errors. With `split`, each of `preds` has a column for each model.
    """
    is_model_matrix = (
        split and type(preds[0]) is np.ndarray and preds[0].ndim > 1 and 1 < preds[0].shape[1] <= MAX_MODELS
    )
    columns = list(preds[0].T) if is_model_matrix else preds
    arguments = [values for values in (obs, *columns, weights) if values is not None]
    arrays = _convert_to_finite_arrays(arguments)
    if arrays is None or columns[0] is None or (weights is not None and arrays[-1].min() <= 0):
        return _apply_cell_rules(metric, obs, preds, weights, split)
    index = None
    if not _UNLABELLED_TYPES.issuperset(map(type, arguments)):
        # The name of a Series may show that it holds observed values, or that the arguments are swapped.
        # Its index may give the time order.
        if obs is None or metric.needs_timeline:
            return _apply_cell_rules(metric, obs, preds, weights, split)
        index = get_shared_index(arguments)
        check_argument_order(metric, str(getattr(obs, "name", "")), [str(getattr(columns[0], "name", ""))])
    case_weights = None if weights is None else rescale_weights(arrays.pop())
    if obs is None:
        arrays = [np.zeros(len(arrays[0])), -arrays[0]]
    origin = _ArgumentOrigin(index, "row" if index is None else "index")
    return Cases(arrays[0], tuple(arrays[1:]), ("",) * len(columns), origin, case_weights, errors_only=obs is None)


def _convert_to_finite_arrays(arguments: Sequence[ArrayLike]) -> list[Floats] | None:
    """Return the arguments as float arrays, or None unless they are finite numbers in one dimension and length."""
    arrays: list[Floats] = []
    for values in arguments:
        array = _get_array(values)
        if type(array) is not np.ndarray or array.ndim != 1 or array.dtype.kind not in "fiu":
            return None
        arrays.append(array.astype(np.float64, copy=False))
        if not 0 < len(array) == len(arrays[0]) <= MAX_ROWS or not are_all_finite(arrays[-1]):
            return None
    return arrays


def _get_array(values: ArrayLike) -> Any:
    """Return the array that holds `values`, or None unless they are an array, a pandas object or a list of numbers."""
    if type(values) is np.ndarray:
        return values
    if type(values) is list and values and isinstance(values[0], float | int):
        column = Column.from_cells(values)
        return column.numbers if column.is_all_numeric else None
    is_numpy_series = hasattr(values, "iloc") and isinstance(getattr(values, "dtype", None), np.dtype)
    return values.values if is_numpy_series else None


@np.errstate(all="ignore")
def _apply_cell_rules(
    metric: Metric, obs: ArrayLike, preds: Sequence[ArrayLike], weights: ArrayLike, split: bool
) -> Cases:
    table, schema = build_table_from_values({Role.OBSERVED: [obs], Role.MODEL: preds, Role.WEIGHTS: [weights]}, split)
    cases = build_dataset(table, schema, strict=True).cases
    if obs is not None:
        check_argument_order(metric, table.headings[0], (table.headings[index] for index in schema[Role.MODEL]))
    return cases


@dataclass(slots=True)
class _ArgumentOrigin:
    index: Any
    """The Series' index, or None for lists and arrays."""
    noun: str

    def get_label(self, case: int) -> Hashable:
        return case + 1 if self.index is None else self.index[case : case + 1].tolist()[0]

    def format_key(self, case: int) -> str:
        return ""

    def get_address(self, case: int, model: int | None) -> str:
        argument = "obs" if model is None else "pred"
        return f"{argument} {'row' if self.index is None else 'at index'} {self.get_label(case)}"

    def build_timeline(self, cases: Cases) -> Timeline:
        return Timeline(np.zeros(len(cases), np.intp), np.arange(len(cases)))
