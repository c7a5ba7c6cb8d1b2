"""The data that charts plot. Each series has a bounded size, so a million rows still give a small file."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from regxl.analysis.conflict import Conflict
from regxl.analysis.findings import Findings
from regxl.analysis.leads import Verdict
from regxl.core import curves
from regxl.core.absolute_errors import AbsoluteErrorDistribution, build_error_distributions
from regxl.core.cases import Floats
from regxl.core.losses import Losses, find_largest_indexes
from regxl.core.threads import map_models

LinesByModel = dict[str, tuple[Floats, Floats]]
"""By model, the x values and the y values."""

MAX_POINTS = 200
MAX_BARS = 25
BIN_COUNT = 20
_MAX_GAP_ROWS = 6
_POWER_COUNT = 21
# Two lines are indistinguishable if they differ by less than this share of the y range.
_MIN_LINE_SEPARATION = 0.1
# A stride of this share of the cases never coincides with a season or the length of a series.
_GOLDEN_RATIO_FRACTION = 0.6180339887498949


class LeaderGap(NamedTuple):
    """The amount by which a model trails the leader, with its 95% interval."""

    metric: str
    model: str
    gap: float
    lower: float
    upper: float
    verdict: Verdict | None = None
    """None for the leader."""


class CaseError(NamedTuple):
    case_index: int
    observed: float
    predicted: float
    error: float
    share: float
    """The case's share of the model's weighted absolute error."""


class ChartData:
    """The chart series for `findings.charted_models`."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._cases = findings.cases
        self._model_indexes = {findings.models[model]: model for model in findings.charted_models}
        self.models = list(self._model_indexes)

    @cached_property
    def _error_distributions(self) -> dict[str, AbsoluteErrorDistribution]:
        distributions = build_error_distributions(self._findings.scorer, self._findings.charted_models)
        return dict(zip(self.models, distributions, strict=True))

    def list_gaps(self) -> tuple[list[LeaderGap], bool]:
        """Return the leading models on each tested metric, and whether each gap is a share of that model's score."""
        leads = self._findings.leads
        rankings = [self._findings.rankings[lead.metric] for lead in leads]
        is_relative = all(
            ranking.metric.better == "lower" and ranking.scores[ranking.best[0]] > 0 for ranking in rankings
        )
        gaps = []
        for lead, ranking in zip(leads, rankings, strict=True):
            gaps.append(LeaderGap(lead.metric, lead.leader, 0.0, 0.0, 0.0))
            sign = 1 if ranking.metric.better == "lower" else -1
            for test in lead.duels[: _MAX_GAP_ROWS // len(leads) - 1]:
                divisor = ranking.scores[test.rival] if is_relative else sign
                lower, upper = sorted((test.lower / divisor, test.upper / divisor))
                gaps.append(LeaderGap(lead.metric, test.rival, test.difference / divisor, lower, upper, test.verdict))
        return gaps, is_relative

    def list_largest_errors(self, max_count: int) -> list[CaseError]:
        """Return the cases with the largest weighted absolute errors of `findings.reviewed_model`, largest first."""
        cases, model = self._cases, self._findings.reviewed_model_index
        errors = cases.compute_errors(model)
        absolute_errors = np.abs(errors) * cases.weights_or_ones
        indexes = find_largest_indexes(absolute_errors, min(max_count, int(np.count_nonzero(absolute_errors))))
        shares = absolute_errors[indexes] / absolute_errors.sum()
        columns = (cases.observed[indexes], cases.predicted[model][indexes], errors[indexes], shares)
        return list(map(CaseError, indexes.tolist(), *(column.tolist() for column in columns), strict=True))

    def sample_residuals(self) -> LinesByModel:
        """Return errors against predictions, for an even sample of at most MAX_POINTS cases.

        For signed errors, x is the case number."""
        cases = self._cases
        indexes = np.arange(min(len(cases), MAX_POINTS))
        if len(cases) > MAX_POINTS:
            indexes = (indexes * _GOLDEN_RATIO_FRACTION % 1 * len(cases)).astype(np.intp)
        lines = {}
        for name, model in self._model_indexes.items():
            predicted = cases.predicted[model][indexes]
            x_values = indexes + 1.0 if cases.errors_only else predicted
            lines[name] = x_values, cases.observed[indexes] - predicted
        return lines

    def compute_error_distributions(self) -> LinesByModel:
        """Return the cumulative distribution of the absolute errors. Above MAX_POINTS cases it stops at 95%."""
        shares = np.linspace(0, 1, 201)
        if len(self._cases) > MAX_POINTS:
            shares = shares[:191]
        return {
            name: (distribution.compute_quantiles(shares), shares)
            for name, distribution in self._error_distributions.items()
        }

    def score_penalty_powers(self, conflict: Conflict) -> tuple[LinesByModel, Floats, bool]:
        """Return the two winners' scores at powers from 1 to 2, the scores at the crossovers, and a flag.

        The flag is True if the lines would overlap. All scores are then relative to those of the RMSE winner."""
        powers = np.linspace(1, 2, _POWER_COUNT)
        all_powers = [*powers, *conflict.crossovers]
        # Other models would widen the y range and hide the gap between the two lines that cross.
        names = [name for name in self.models if name in (conflict.lenient_winner, conflict.strict_winner)]
        scores = np.array([list(map(self._error_distributions[name].compute_score, all_powers)) for name in names])
        rmse_winner_scores = scores[scores[:, _POWER_COUNT - 1].argmin()]
        separation = np.abs(scores - rmse_winner_scores).max()
        is_overlapping = bool(scores.min() > 0 and 0 < separation < _MIN_LINE_SEPARATION * np.ptp(scores))
        if is_overlapping:
            scores = scores / rmse_winner_scores - 1
        lines = {name: (powers, row[:_POWER_COUNT]) for name, row in zip(names, scores, strict=True)}
        return lines, scores[0, _POWER_COUNT:], is_overlapping

    def pair_predicted_with_observed(self) -> LinesByModel:
        """Return observed against predicted values. Above MAX_POINTS cases, return the means of BIN_COUNT bins."""
        cases = self._cases

        def compute_points(model: int) -> tuple[Floats, Floats]:
            predicted, observed = cases.predicted[model], cases.observed
            if len(cases) > MAX_POINTS:
                bin_means = curves.compute_binned_means(predicted, [predicted, observed], cases.weights, BIN_COUNT)
                _, predicted, observed = bin_means.T
            return predicted, observed

        points = map_models(compute_points, self._model_indexes.values(), len(cases))
        return dict(zip(self._model_indexes, points, strict=True))

    def compute_gap_contributions(self) -> Floats:
        """Return each case's contribution to the gap of `findings.explained_pair`. The contributions add up to the gap.

        Above MAX_BARS cases, they are sorted and summed in BIN_COUNT bins."""
        assert self._findings.explained_pair
        metric, leader, rival = self._findings.explained_pair
        scorer = self._findings.scorer
        losses = Losses(scorer, metric)
        slope = abs(losses.compute_score_slope(leader, rival))
        contributions = losses.compute_gains(leader, rival) * slope / scorer.overall.total_weight
        if len(contributions) <= MAX_BARS:
            return contributions
        bin_starts = np.arange(BIN_COUNT) * len(contributions) // BIN_COUNT
        return np.add.reduceat(np.sort(contributions), bin_starts)

    def compute_lorenz_curves(self) -> LinesByModel:
        """Return each model's Lorenz curve; no curves unless the observed values have a positive total."""
        cases = self._cases
        shares = np.linspace(0, 1, 101)
        lines = {}
        for name, model in self._model_indexes.items():
            if curve := curves.compute_lorenz_curve(cases.observed, cases.predicted[model], cases.weights):
                lines[name] = shares, np.interp(shares, *curve)
        return lines

    def compute_murphy_curves(self) -> LinesByModel:
        """Return the elementary scores by threshold. With several models, the leader's scores are subtracted."""
        thresholds, scores = self._findings.murphy_scores
        leader_scores = scores[self._findings.leader] if len(scores) > 1 else 0
        return {name: (thresholds, scores[name] - leader_scores) for name in self.models}
