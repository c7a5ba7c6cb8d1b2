"""Lift and double lift tables: the cases binned by one prediction, or by the ratio of two."""

from dataclasses import dataclass

import numpy as np

from regxl.core import curves
from regxl.core.cases import Cases, Floats
from regxl.errors import ErrorValue, InputError

DEFAULT_BIN_COUNT = 10


@dataclass(frozen=True)
class Lift:
    """Means in bins of equal weight."""

    weight: Floats
    observed: Floats
    predicted: dict[str, Floats]
    ratio: Floats
    """Observed over predicted, or the first model over the second. NaN where the denominator is 0."""


def compute_lift(cases: Cases, model: int, bins: int = DEFAULT_BIN_COUNT) -> Lift:
    """Return the means in `bins` bins of the predictions of `model`. Raise InputError for signed errors."""
    cases.require_observed("A lift table")
    predicted = cases.predicted[model]
    bin_means = curves.compute_binned_means(predicted, [cases.observed, predicted], cases.weights, bins)
    weight, observed_means, predicted_means = bin_means.T
    ratio = observed_means / np.where(predicted_means == 0, np.nan, predicted_means)
    return Lift(weight, observed_means, {cases.names[model]: predicted_means}, ratio)


def compute_double_lift(
    cases: Cases, numerator_model: int, denominator_model: int, bins: int = DEFAULT_BIN_COUNT
) -> Lift:
    """Return the means in `bins` bins of the ratio of the two models' predictions.

    Raise InputError for signed errors, a negative numerator, or a denominator that is not positive."""
    cases.require_observed("A double lift table")
    numerators, denominators = cases.predicted[numerator_model], cases.predicted[denominator_model]
    for model, is_invalid, requirement in (
        (numerator_model, numerators < 0, "0 or more"),
        (denominator_model, denominators <= 0, "above 0"),
    ):
        if is_invalid.any():
            case_index = int(is_invalid.argmax())
            address = cases.origin.get_address(case_index, model)
            raise InputError(
                f"A double lift orders by the ratio of the predictions, so {address} must be {requirement}, not "
                f"{cases.predicted[model][case_index]:g}. Correct it, or leave that case out.",
                ErrorValue.NUM,
            )
    columns = [cases.observed, numerators, denominators]
    bin_means = curves.compute_binned_means(numerators / denominators, columns, cases.weights, bins)
    weight, observed_means, numerator_means, denominator_means = bin_means.T
    predicted = {cases.names[numerator_model]: numerator_means, cases.names[denominator_model]: denominator_means}
    return Lift(weight, observed_means, predicted, numerator_means / denominator_means)
