"""The conversions that precede scoring: the options `cap`, `sum_to` and `rebase`."""

from dataclasses import replace

import numpy as np

from regxl.core.cases import Cases, Floats, Indexes, Labels
from regxl.core.sums import compute_weighted_sum
from regxl.errors import ErrorValue, InputError

_CAP_TOLERANCE = 1e-12


def cap_observed(cases: Cases, cap: float, exposure: Floats | None) -> tuple[Cases, str]:
    """Return the capped cases and a remark. With `exposure`, `cap` applies to each amount instead of its rate."""
    _require_observed(cases, "cap")
    limits = cap if exposure is None else cap / exposure
    is_capped = cases.observed > limits * (1 + _CAP_TOLERANCE)
    observed = np.where(is_capped, limits, cases.observed)
    total, capped_total = (compute_weighted_sum(values, cases.weights) for values in (cases.observed, observed))
    reduction = ""
    if is_capped.any() and min(total, capped_total) > 0:
        reduction = f" and takes {1 - capped_total / total:.1%} off the total"
    noun = "value" if exposure is None else "amount"
    remark = f"Each observed {noun} is capped at {cap:,.12g}, which cuts {is_capped.sum():,} of them{reduction}."
    return replace(cases, observed=observed), remark


def compute_rebase_factors(cases: Cases) -> tuple[float, ...]:
    """Return the factor that makes each model's A/E equal to 1. Raise InputError unless every total is above 0."""
    _require_observed(cases, "rebase")
    actual = compute_weighted_sum(cases.observed, cases.weights)
    expected = [compute_weighted_sum(predicted, cases.weights) for predicted in cases.predicted]
    for name, total in zip(("The observed values", *cases.names), (actual, *expected), strict=True):
        if not total > 0:
            raise InputError(
                f"rebase requires totals above 0. {name}: {total:g}. Correct the values, or omit rebase.",
                ErrorValue.NUM,
            )
    return tuple(actual / total for total in expected)


def scale_predictions(cases: Cases, factors: tuple[float, ...]) -> Cases:
    """Return `cases` with each model's predictions and quantiles multiplied by its entry in `factors`."""
    predicted = tuple(values * factor for values, factor in zip(cases.predicted, factors, strict=True))
    quantiles = (
        {level: values * factor for level, values in model_quantiles.items()}
        for model_quantiles, factor in zip(cases.quantiles, factors, strict=False)
    )
    return replace(cases, predicted=predicted, quantiles=tuple(quantiles))


def sum_cases(cases: Cases, sum_labels: Labels, exposure: Floats | None) -> Cases:
    """Return one case for each of `sum_labels`. Rates are summed as amounts, then divided by the summed `exposure`.

    Raise InputError for weights that are not an exposure."""
    if cases.weights is not None and exposure is None:
        raise InputError('sum_to cannot be combined with weights. Set weights="none", or pass them as exposure.')
    total_exposure = None if exposure is None else sum_labels.sum_values(exposure)

    def compute_sums(values: Floats) -> Floats:
        if exposure is None:
            return sum_labels.sum_values(values)
        return sum_labels.sum_values(values * exposure) / sum_labels.sum_values(exposure)

    predicted = tuple(map(compute_sums, cases.predicted))
    return replace(
        cases,
        observed=compute_sums(cases.observed),
        predicted=predicted,
        weights=total_exposure,
        scales={},
        quantiles=(),
        groups=get_shared_labels(cases.groups, sum_labels),
        clusters=get_shared_labels(cases.clusters, sum_labels),
        periods=get_shared_labels(cases.periods, sum_labels),
    )


def average_unit_values(cases: Cases, sum_labels: Labels, unit_values: Floats) -> Floats:
    """Return each sum's mean unit value, weighted by its observed volumes unless they are all 0."""
    volumes = np.abs(cases.observed) * cases.weights_or_ones
    volumes = np.where(sum_labels.sum_values(volumes)[sum_labels.codes] > 0, volumes, 1.0)
    return sum_labels.sum_values(unit_values * volumes) / sum_labels.sum_values(volumes)


def find_first_cases(sum_labels: Labels) -> Indexes:
    """Return the index of the first case of each sum."""
    return np.unique(sum_labels.codes, return_index=True)[1]


def get_shared_labels(labels: Labels | None, sum_labels: Labels) -> Labels | None:
    """Return the label in `labels` of each sum, or None if the cases of some sum have different labels."""
    if labels is None:
        return None
    codes = labels.codes[find_first_cases(sum_labels)]
    if (codes[sum_labels.codes] != labels.codes).any():
        return None
    return Labels(codes, labels.names)


def _require_observed(cases: Cases, option_name: str) -> None:
    if cases.errors_only:
        raise InputError(
            f"{option_name} requires observed values and predictions, and the data holds only signed errors. "
            f"Give both, or omit {option_name}."
        )
