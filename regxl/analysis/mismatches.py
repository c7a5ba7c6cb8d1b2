"""Detects observed values and predictions that are in different units: other scales, or amounts against rates."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from regxl.core.cases import Cases, Floats
from regxl.core.exposure_basis import DECISIVE_LOG_ODDS, compute_basis_log_odds
from regxl.core.metrics import MAE, ME, RMSE
from regxl.core.scores import Scorer
from regxl.core.sums import compute_weighted_sum
from regxl.options import SIDES

_MAX_SAME_SCALE_RATIO = 1.5
_MIN_GROSS_MISMATCH_RATIO = 20
_MIN_CASES_FOR_MILD_MISMATCH = 8
_MAX_YEAR_FRACTION = 1.02


@dataclass(frozen=True)
class ScaleMismatch:
    model: str
    remedy: str
    """The transformation that puts the predictions on the observed scale, such as "multiplied by 1,000"."""
    rmse: float
    rmse_after: float


@dataclass(frozen=True)
class AmountsAgainstRates:
    """A side looks like amounts, to which the weights have been applied already. A/E is that of the first model."""

    amounts: str
    """Which side is an amount: "observed", "predicted" or "both"."""
    actual_to_expected: float
    actual_to_expected_as_amounts: float


def find_scale_mismatches(scorer: Scorer) -> list[ScaleMismatch]:
    """Return an entry for each model whose predictions fit better after a change of scale."""
    observed_size = float(scorer.overall.mean(np.abs(scorer.cases.observed)))
    mismatches = (_find_scale_mismatch(scorer, model, observed_size) for model in scorer.cases.model_indexes)
    return [mismatch for mismatch in mismatches if mismatch]


def _find_scale_mismatch(scorer: Scorer, model: int, observed_size: float) -> ScaleMismatch | None:
    """Return the transformation of `model` with the lowest RMSE, or None. A size is a mean absolute value."""
    cases = scorer.cases
    predicted = cases.predicted[model]
    # With an MAE this small, the predicted size is within a third of the observed size.
    if scorer.get_score(MAE, model) < observed_size / 3:
        return None
    predicted_size = float(scorer.overall.mean(np.abs(predicted)))
    if not observed_size or not predicted_size:
        return None
    log_ratio = abs(math.log(observed_size) - math.log(predicted_size))
    is_gross = log_ratio > math.log(_MIN_GROSS_MISMATCH_RATIO)
    is_same_scale = log_ratio < math.log(_MAX_SAME_SCALE_RATIO) and abs(scorer.get_score(ME, model)) < observed_size / 2
    if is_same_scale or (not is_gross and len(cases) < _MIN_CASES_FOR_MILD_MISMATCH):
        return None
    rmse = scorer.get_score(RMSE, model)
    # In noisy data even the correct scale barely lowers RMSE, so a gross mismatch needs only some improvement.
    max_rmse_after = rmse if is_gross else rmse / 3
    candidates = []
    for description, transform in _iterate_transformations(observed_size / predicted_size):
        with np.errstate(all="ignore"):
            transformed = transform(predicted)
            size_ratio = scorer.overall.mean(np.abs(transformed)) / observed_size
            if not 1 / _MAX_SAME_SCALE_RATIO < size_ratio < _MAX_SAME_SCALE_RATIO:
                continue
            rmse_after = float(RMSE.compute(scorer.overall, cases.observed, transformed))
        if rmse_after < max_rmse_after:
            candidates.append(ScaleMismatch(cases.names[model], description, rmse, rmse_after))
    return min(candidates, key=lambda candidate: candidate.rmse_after, default=None)


def _iterate_transformations(ratio: float) -> Iterator[tuple[str, Callable[[Floats], Floats]]]:
    """Yield each description and function to try. `ratio` is the observed size over the predicted size."""
    if 1e-12 < ratio < 1e12 and (power := round(math.log10(ratio))):
        verb = "multiplied" if power > 0 else "divided"
        yield f"{verb} by {10 ** abs(power):,}", lambda predicted: predicted * 10.0**power
    yield "read as natural logs", np.exp
    yield "read as logs to base 10", lambda predicted: 10.0**predicted
    yield "turned into natural logs", np.log


def find_amounts_against_rates(cases: Cases, is_exposure_weighted: bool) -> AmountsAgainstRates | None:
    """Return the sides that look like amounts although weighted scoring treats both as rates, or None.

    Amounts on both sides are reported only if the weights are, or look like, an exposure."""
    weights, observed = cases.weights, cases.observed
    if weights is None or cases.errors_only or weights.min() == weights.max():
        return None
    # Each key says whether the observed values, and whether the predictions, are amounts.
    log_odds = compute_basis_log_odds(observed, cases.predicted, weights)
    basis = max(log_odds, key=log_odds.__getitem__)
    are_year_fractions = weights.max() < _MAX_YEAR_FRACTION and np.mean(observed == 0) > 0.5
    consistent_bases = [(False, False)]
    if basis != (True, True) or not (is_exposure_weighted or are_year_fractions):
        consistent_bases.append((True, True))
    if log_odds[basis] < max(map(log_odds.__getitem__, consistent_bases)) + DECISIVE_LOG_ODDS:
        return None
    is_observed_amount, is_predicted_amount = basis
    actual = compute_weighted_sum(observed, weights)
    corrected_actual = compute_weighted_sum(observed) if is_observed_amount else actual
    expected = compute_weighted_sum(cases.predicted[0], weights)
    corrected_expected = compute_weighted_sum(cases.predicted[0]) if is_predicted_amount else expected
    if not min(actual, corrected_actual, expected, corrected_expected) > 0:
        return None
    amounts = next(name for name, sides in SIDES.items() if sides == basis)
    return AmountsAgainstRates(amounts, actual / expected, corrected_actual / corrected_expected)
