"""Explains why two metrics pick different winners, and finds a model that wins on every error size."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from regxl.core.absolute_errors import find_crossovers, has_dominant_errors
from regxl.core.cases import Floats
from regxl.core.losses import Losses, find_largest_indexes
from regxl.core.metric import Metric
from regxl.core.metrics import MAE, MAXAE, MEDAE, RMSE
from regxl.core.scores import Scorer

MAGNITUDE_METRICS = (MAE, RMSE, MEDAE, MAXAE)
_MAX_NAMED_ROWS = 3


@dataclass(frozen=True)
class Conflict:
    """Two metrics pick different winners. The strict metric is the one that penalizes large errors more."""

    lenient_metric: str
    lenient_winner: str
    strict_metric: str
    strict_winner: str
    closer_cases: int
    """The number of cases on which the lenient winner has the smaller error."""
    rows: tuple[Hashable, ...]
    """The cases, three at most, on which the lenient winner loses most on the strict metric."""
    keys: tuple[str, ...]
    """Those cases' keys, which are empty where the cases have none."""
    squared_error_share: float
    """Those rows' share of the lenient winner's weighted squared error."""
    flips: dict[str, int | None]
    """By metric, the fewest cases whose removal ends the lead; None where no removal does."""
    crossovers: tuple[float, ...]
    """The penalty powers between 1 and 2 at which the leader changes. There is nearly always one."""


class Disagreement(NamedTuple):
    """Two metrics without a common winner, and the index of each one's winner."""

    lenient: Metric
    lenient_winner: int
    strict: Metric
    strict_winner: int


def find_disagreement(scorer: Scorer) -> Disagreement | None:
    """Return MAE against RMSE if they share no winner, else MedAE against MAE if they share none, else None.

    Among tied winners, the one that scores best on the other metric is chosen."""
    for lenient, strict in ((MAE, RMSE), (MEDAE, MAE)):
        lenient_winners, strict_winners = scorer.find_best_models(lenient), scorer.find_best_models(strict)
        if lenient_winners and strict_winners and set(lenient_winners).isdisjoint(strict_winners):
            lenient_winner = min(lenient_winners, key=partial(scorer.get_score, strict))
            strict_winner = min(strict_winners, key=partial(scorer.get_score, lenient))
            return Disagreement(lenient, lenient_winner, strict, strict_winner)
    return None


def find_conflict(scorer: Scorer, disagreement: Disagreement) -> Conflict:
    """Return `disagreement` with the cases that cause it."""
    lenient, lenient_winner, strict, strict_winner = disagreement
    cases = scorer.cases
    strict_losses = Losses(scorer, strict)
    flips = {strict.label: strict_losses.count_cases_to_flip(strict_winner, lenient_winner)}
    if lenient.sums_losses:
        flips[lenient.label] = Losses(scorer, lenient).count_cases_to_flip(lenient_winner, strict_winner)
    gains = strict_losses.compute_gains(strict_winner, lenient_winner)
    worst_cases = find_largest_indexes(gains, min(_MAX_NAMED_ROWS, len(cases)))
    worst_cases = worst_cases[gains[worst_cases] > 0][: flips[strict.label]]
    error_reductions = np.abs(cases.compute_errors(strict_winner)) - np.abs(cases.compute_errors(lenient_winner))
    return Conflict(
        lenient.label,
        cases.names[lenient_winner],
        strict.label,
        cases.names[strict_winner],
        closer_cases=int(np.count_nonzero(error_reductions > scorer.error_tolerance)),
        rows=tuple(map(cases.origin.get_label, worst_cases.tolist())),
        keys=tuple(map(cases.origin.format_key, worst_cases.tolist())),
        squared_error_share=min(float(compute_squared_error_shares(scorer, lenient_winner)[worst_cases].sum()), 1.0),
        flips=flips,
        crossovers=tuple(find_crossovers(scorer, lenient_winner, strict_winner)) if lenient is MAE else (),
    )


def compute_squared_error_shares(scorer: Scorer, model: int) -> Floats:
    """Return each case's share of the weighted squared error of `model`."""
    squared_errors = (scorer.cases.compute_errors(model) / scorer.get_score(RMSE, model)) ** 2
    if scorer.cases.weights is not None:
        squared_errors *= scorer.cases.weights
    return squared_errors / squared_errors.sum()


def find_dominant(scorer: Scorer) -> str | None:
    """Return the one model whose absolute errors are no larger than any other's at every quantile, or None."""
    mae_winners = scorer.find_best_models(MAE)
    if len(scorer.cases.names) < 2 or len(mae_winners) != 1:
        return None
    (leader,) = mae_winners
    if any(leader not in scorer.find_best_models(metric) for metric in MAGNITUDE_METRICS):
        return None
    rivals = sorted(set(scorer.cases.model_indexes) - {leader}, key=partial(scorer.get_score, MAE))
    return scorer.cases.names[leader] if all(has_dominant_errors(scorer, leader, rival) for rival in rivals) else None
