"""Scores columns whose roles the caller gave: a formula's ranges, or Python's arrays."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

import math
from collections.abc import Iterable

import numpy as np

from regxl.cells.table import Table
from regxl.core.aggregators import OverallAggregator
from regxl.core.metric import Metric
from regxl.core.quantiles import get_quantile_or_point
from regxl.core.scores import Scorer
from regxl.dataset.build import build_dataset
from regxl.errors import InputError
from regxl.inference.roles.quantiles import infer_quantile_sets
from regxl.inference.swapped import add_swap_remark, describe_swap
from regxl.options import Role
from regxl.schema import ColumnSchema

_SYMMETRY_PROBE = np.array([1.0, 4.0, 9.0]), np.array([3.0, 2.0, 14.0])


def read_model_headings(table: Table, columns: ColumnSchema) -> ColumnSchema:
    """Return `columns` with the quantile sets, and any remark on swapped arguments, that the headings imply."""
    return infer_quantile_sets(table, add_swap_remark(table, columns))


def compute_scalar_score(
    table: Table, columns: ColumnSchema, metric: Metric, scales: dict[str, float] | None = None
) -> float:
    """Return `metric` for one model. Raise InputError for `#N/A`, since a scalar result cannot carry warnings."""
    cases = build_dataset(table, columns, strict=True, scales=scales).cases
    if not columns.has_signed_errors:
        observed_heading, model_heading = (table.headings[columns[role][0]] for role in (Role.OBSERVED, Role.MODEL))
        check_argument_order(metric, observed_heading, [model_heading])
    return Scorer(cases).get_score(metric, 0)


def check_argument_order(metric: Metric, observed_heading: str, model_headings: Iterable[str]) -> None:
    """Raise InputError if the headings show swapped arguments and the swap would change `metric`."""
    remark = describe_swap(observed_heading, model_headings)
    if remark and not _is_symmetric(metric):
        raise InputError(remark)


def _is_symmetric(metric: Metric) -> bool:
    """Return whether `metric` is unchanged when the observed values and the predictions are swapped."""
    if metric.needs_timeline or metric.prediction_selector not in (None, get_quantile_or_point):
        return False
    score, swapped_score = (
        metric.compute(OverallAggregator(3, None), *arrays, *metric.get_extra_arguments(1.0))
        for arrays in (_SYMMETRY_PROBE, _SYMMETRY_PROBE[::-1])
    )
    return math.isclose(score, swapped_score)
