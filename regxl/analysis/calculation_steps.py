"""The intermediate columns and sums from which one model's scores are calculated."""

from dataclasses import dataclass

import numpy as np

from regxl.core.cases import Floats
from regxl.core.metrics import MAE, ME, MEDAE, MSE, RMSE
from regxl.core.scores import Scorer
from regxl.core.sums import compute_weighted_sum


@dataclass(frozen=True)
class CalculationSteps:
    columns: dict[str, Floats]
    sums: list[float]
    """The sums of the trailing `columns`. The last three, divided by `total_weight`, are ME, MAE and MSE."""
    total_weight: float
    scores: dict[str, float]


def compute_calculation_steps(scorer: Scorer) -> CalculationSteps:
    """Return the steps for the first model of `scorer`."""
    cases, weights = scorer.cases, scorer.cases.weights
    scores = {metric.label: scorer.get_score(metric, 0) for metric in (ME, MAE, MSE, RMSE, MEDAE)}
    errors = cases.compute_errors(0) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    error_heading = "Signed error" if cases.errors_only else "Error"
    input_columns = {} if cases.errors_only else {"Observed": cases.observed, "Predicted": cases.predicted[0]}
    summed_columns = {error_heading: errors, "|Error|": np.abs(errors), "Error²": errors**2}
    if weights is not None:
        input_columns[error_heading] = errors
        weighted_columns = {f"Weight × {heading}": weights * terms for heading, terms in summed_columns.items()}
        summed_columns = {"Weight": weights} | weighted_columns
    sums = [compute_weighted_sum(column) for column in summed_columns.values()]
    return CalculationSteps(input_columns | summed_columns, sums, scorer.overall.total_weight, scores)
