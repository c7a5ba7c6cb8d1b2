"""The action list: the series or groups that hold most of one model's absolute error."""

from dataclasses import dataclass

import numpy as np

from regxl.core.bands import BLANK_LABEL
from regxl.core.cases import Cases, Floats, Indexes, Labels
from regxl.core.metrics import MAE
from regxl.core.scores import Scorer
from regxl.core.top_errors import DEFAULT_TOP_COUNT, BiasPersistence, measure_bias_persistence, rank_group_errors
from regxl.dataset.conversions import get_shared_labels
from regxl.dataset.dataset import Dataset
from regxl.inference import lexicon
from regxl.options import Role


@dataclass(frozen=True)
class TopError:
    """Totals are weighted sums, in which an actual that was forecast at several lags counts once."""

    group: str | float
    description: str
    """Empty unless a column describes each series."""
    observed: float
    absolute_error: float
    share: float
    """The group's share of the total absolute error, or of its value where there are unit values."""
    bias: float
    """Positive means over-forecasting. NaN where the observed values add up to 0."""
    best_model: str
    """The one with the least absolute error in this group. The listed model wins a tie."""
    best_absolute_error: float
    error_value: float | None
    """The absolute error in money; None without unit values."""
    is_bias_persistent: bool
    period_count: int
    """0 without periods."""
    same_sign_count: int
    """The periods whose error has the sign of `bias`."""


def get_series_role(cases: Cases) -> Role:
    """Return the role whose labels the action list goes by: the user's groups, or else the series."""
    return Role.GROUP if cases.groups else Role.CLUSTER


def find_top_errors(
    dataset: Dataset, model: int, weights: Floats, top_count: int = DEFAULT_TOP_COUNT
) -> list[TopError]:
    """Return the action list of `model`; empty without two series or groups. `weights` are those of the totals."""
    cases, unit_values = dataset.cases, dataset.unit_values
    groups = cases.groups or cases.clusters
    if groups is None or len(groups) == 1:
        return []
    group_errors = rank_group_errors(cases, model, groups, top_count, unit_values)
    descriptions = _find_descriptions(dataset, groups)
    scorer = Scorer(cases)
    top_errors = []
    for position, index in enumerate(group_errors.group_indexes.tolist()):
        rows = np.flatnonzero(groups.codes == index)
        errors = np.array([(cases.observed[rows] - predicted[rows]) * weights[rows] for predicted in cases.predicted])
        totals = np.abs(errors).sum(axis=1)
        costs = totals if unit_values is None else np.abs(errors) @ unit_values[rows]
        best_models = scorer.find_best_scores(MAE, costs)
        # Totals that overflow have no best.
        best_model = best_models[0] if best_models and model not in best_models else model
        persistence = _measure_persistence(cases.periods, rows, errors[model])
        description = "" if descriptions is None else str(descriptions.names[descriptions.codes[index]])
        top_errors.append(
            TopError(
                group=groups.names[index],
                description="" if description == BLANK_LABEL else description,
                observed=float(group_errors.observed[position] / dataset.weight_unit),
                absolute_error=float(totals[model]),
                share=float(group_errors.share[position]),
                bias=float(group_errors.bias[position]),
                best_model=cases.names[best_model],
                best_absolute_error=float(totals[best_model]),
                error_value=None if unit_values is None else float(costs[model]),
                is_bias_persistent=persistence.is_persistent,
                period_count=persistence.period_count,
                same_sign_count=persistence.same_sign_count,
            )
        )
    return top_errors


def _measure_persistence(periods: Labels | None, rows: Indexes, errors: Floats) -> BiasPersistence:
    if periods is None:
        return BiasPersistence(0, 0, False)
    _, period_codes = np.unique(periods.codes[rows], return_inverse=True)
    return measure_bias_persistence(np.bincount(period_codes, errors))


def _find_descriptions(dataset: Dataset, groups: Labels) -> Labels | None:
    """Return a label for each group, from a column of text that is constant in each and is headed as a description."""
    group_headings = [dataset.columns[index].heading for index in dataset.column_schema[get_series_role(dataset.cases)]]
    for heading, column in dataset.factors.items():
        if isinstance(column, Labels) and heading not in group_headings and lexicon.is_description(heading):
            descriptions = get_shared_labels(column, groups)
            if descriptions is not None and len(descriptions) > 1:
                return descriptions
    return None
