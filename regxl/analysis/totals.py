"""Totals over all cases: exposure, claims, actual and expected amounts, and errors in money."""

from dataclasses import dataclass

import numpy as np

from regxl.core.cases import Floats
from regxl.core.sums import compute_weighted_sum
from regxl.dataset.dataset import Dataset
from regxl.inference import lexicon


@dataclass(frozen=True)
class Totals:
    """Weighted sums, in which an actual that was forecast at several lags counts once. Rates become amounts."""

    exposure: float | None
    """None unless the weights are an exposure."""
    claim_count: int | None
    """With an exposure: the observed total if that is a count, or else the sum of a column of claim counts."""
    nonzero_count: int
    """The cases whose observed value is not 0: the policies with a claim."""
    is_count: bool
    """Whether the observed values are claim counts, so that the totals are not money."""
    observed: float
    predicted: dict[str, float]
    absolute_error: dict[str, float]
    observed_value: float | None
    error_value: dict[str, float]
    """`observed` and `absolute_error` in money. None and empty without unit values."""


def compute_totals(dataset: Dataset, weights: Floats, is_exposure_weighted: bool, is_count: bool) -> Totals:
    """Return the totals under `weights`, which turn each case's values into amounts."""
    cases, unit_values = dataset.cases, dataset.unit_values
    observed = compute_weighted_sum(cases.observed, weights)
    value_weights = None if unit_values is None else weights * unit_values
    absolute_errors, error_values = {}, {}
    for model, name in enumerate(cases.names):
        case_errors = np.abs(cases.compute_errors(model))
        absolute_errors[name] = compute_weighted_sum(case_errors, weights)
        if value_weights is not None:
            error_values[name] = compute_weighted_sum(case_errors, value_weights)
    claim_count = None
    if is_count:
        claim_count = round(observed)
    elif is_exposure_weighted:
        claim_count = _sum_claim_counts(dataset)
    return Totals(
        exposure=compute_weighted_sum(weights) if is_exposure_weighted else None,
        claim_count=claim_count,
        nonzero_count=int(np.count_nonzero(cases.observed)),
        is_count=is_count,
        observed=observed,
        predicted={
            name: compute_weighted_sum(values, weights)
            for name, values in zip(cases.names, cases.predicted, strict=True)
        },
        absolute_error=absolute_errors,
        observed_value=None if value_weights is None else compute_weighted_sum(cases.observed, value_weights),
        error_value=error_values,
    )


def _sum_claim_counts(dataset: Dataset) -> int | None:
    """Return the sum of the one column that is headed as a claim count and holds whole numbers, or None."""
    table, rows = dataset.table, dataset.validation.get_case_rows()
    columns = [
        table.columns[index].numbers[rows]
        for index, heading in enumerate(table.headings)
        if lexicon.is_claim_count(heading)
    ]
    count_columns = [numbers for numbers in columns if (numbers == np.abs(np.rint(numbers))).all()]
    return int(count_columns[0].sum()) if len(count_columns) == 1 else None
