"""Per-case losses, each case's contribution to a model's lead, and the number of cases on which the lead depends."""

import math
from copy import copy

import numpy as np

from regxl.core import terms
from regxl.core.cases import Floats, Indexes
from regxl.core.metric import Metric
from regxl.core.metrics import RMSE
from regxl.core.scores import Scorer, collect_extra_arguments
from regxl.errors import InputError

_MIN_SAFE_MAGNITUDE = 1e-20
_MAX_SAFE_MAGNITUDE = 1e20


def find_largest_indexes(values: Floats, count: int) -> Indexes:
    """Return the indexes of the `count` largest `values`, in descending order. Ties keep their original order."""
    threshold = np.partition(values, -count)[-count] if count else math.inf
    candidates = np.concatenate([np.flatnonzero(values > threshold), np.flatnonzero(values == threshold)[:count]])
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]


def _choose_unit(magnitudes: Floats, default: float) -> float:
    """Return `default`, or a power of 2 near the largest of `magnitudes` if that is extreme relative to `default`."""
    largest = float(np.fmax.reduce(magnitudes))
    is_safe = not largest > 0 or _MIN_SAFE_MAGNITUDE < largest / default < _MAX_SAFE_MAGNITUDE
    return default if is_safe else math.ldexp(0.5, math.frexp(largest)[1])


class Losses:
    """The per-case losses whose weighted sum ranks the models on `metric`. Raises InputError if it has none."""

    def __init__(self, scorer: Scorer, metric: Metric) -> None:
        if not metric.sums_losses:
            raise InputError(
                f"{metric.label} does not rank models by a sum of per-case losses, so it has no test, flip or drivers. "
                "Use a metric that does, such as MAE or RMSE."
            )
        self.scorer = scorer
        self.metric = metric.ranking_metric
        self.cases = scorer.cases
        self._extra_arguments = collect_extra_arguments(metric, self.cases)
        has_error_term = metric.term in (terms.compute_error, terms.compute_absolute_error, terms.compute_pinball_loss)
        self._magnitudes = scorer.get_scores(RMSE if has_error_term else self.metric)
        self.unit = _choose_unit(self._magnitudes, 1.0)
        """The unit of the losses, chosen so that their powers neither overflow nor underflow."""

    def rescale_for_pair(self, a: int, b: int) -> Losses:
        """Return a copy whose unit suits models `a` and `b`, regardless of the other models' magnitudes."""
        rescaled = copy(self)
        rescaled.unit = _choose_unit(self._magnitudes[[a, b]], self.unit)
        return rescaled

    def compute_model_losses(self, model: int) -> Floats:
        assert self.metric.term is not None
        losses = self.metric.term(
            self.cases.observed, self.metric.select_predictions(self.cases, model), *self._extra_arguments
        )
        if self.unit != 1:
            losses /= self.unit
        return losses if self.metric.form == "mean" else np.square(losses, losses)

    def compute_score_slope(self, a: int, b: int) -> float:
        """Return the factor that converts the difference in mean loss of `a` and `b` to their difference in score."""
        metric = self.metric
        unit = self.unit
        if metric.relative_to:
            unit /= float(metric.relative_to(self.scorer.overall, self.cases.observed))
        if metric.form == "root mean square":
            score_sum = self.scorer.get_score(metric, a) + self.scorer.get_score(metric, b)
            return unit * (unit / score_sum) if score_sum else 0.0
        slope = unit if metric.form == "mean" else unit * unit
        return -slope if metric.better == "higher" else slope

    def find_leader(self, a: int, b: int) -> int | None:
        return self.scorer.find_leader(self.metric, a, b)

    def compute_gains(self, leader: int, rival: int) -> Floats:
        """Return for each case the weighted loss of `rival` minus that of `leader`."""
        cases = self.cases
        gains = self.compute_model_losses(rival)
        gains -= self.compute_model_losses(leader)
        if cases.weights is not None:
            gains *= cases.weights
        return gains

    def count_cases_to_flip(self, a: int, b: int) -> int | None:
        """Return the fewest cases whose removal ends the lead: 0 if `a` and `b` tie, and None if no removal does."""
        leader = self.find_leader(a, b)
        if leader is None:
            return 0
        rival = b if leader == a else a
        tie_margin = self.scorer.compute_tie_margin(self.metric, self.scorer.get_score(self.metric, leader))
        tolerance = abs(tie_margin / self.compute_score_slope(a, b))
        gains = self.compute_gains(leader, rival) - tolerance * self.cases.weights_or_ones
        # Sum the remaining gains in ascending order, so that one huge gain causes no loss of precision.
        no_lead_indexes = np.flatnonzero(np.cumsum(np.sort(gains)[:-1]) <= 0)
        return len(gains) - int(no_lead_indexes[-1]) - 1 if len(no_lead_indexes) else None
