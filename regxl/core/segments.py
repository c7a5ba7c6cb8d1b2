"""The search of each factor's levels for bias, larger errors, or a reversal of the ranking."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain

import numpy as np

from regxl.core.bands import build_bands
from regxl.core.cases import Cases, Floats, Indexes, Labels, Mask
from regxl.core.contrasts import (
    RatioEstimator,
    compute_contrast,
    infer_groupings_from_factors,
    infer_groupings_from_order,
    list_groupings,
)
from regxl.core.dependence import is_fixed_effect
from regxl.core.losses import Losses
from regxl.core.sums import compute_weighted_sum
from regxl.core.threads import map_models

# docs/methods.md describes the search, and docs/validation.md gives its error rates.
SIGNIFICANCE_LEVEL = 0.05
MIN_SEGMENT_CASES = 10
MAX_SEARCHED_LEVELS = 50
MAX_SEARCHED_MODELS = 6
MAX_SEGMENTS = 20

_BAND_COUNT = 5
_MAX_DISCRETE_VALUES = 12
_MAX_PREDICTION_BANDS = 20
_MIN_CASES_PER_PREDICTION_BAND = 50
# A segment's own ratio must be this many standard errors from 0.
_MIN_STATISTIC_AGAINST_ZERO = 2.5
# A segment's excess bias in amount, as a share of its excess bias in proportion to the predictions.
_MIN_ADDITIVE_BIAS_SHARE = 0.75
# A segment's bias must reach either of these shares: of its absolute errors, or of its observed values.
_MIN_BIAS_TO_ERROR = 0.1
_MIN_BIAS_TO_OBSERVED = 0.05
_MIN_ERROR_RATIO = 1.2
# In a reversal, the rival's gain as a share of the leader's loss.
_MIN_REVERSAL_GAIN = 0.01
# Each test is a pass over all cases, so the test count is limited by the case count.
_MAX_TESTED_CASES = 20_000_000
_MIN_TEST_LIMIT = 30

_OUTCOME_SAMPLE_SIZE = 3000
_MIN_ZERO_AGREEMENT = 0.99
_MIN_MEAN_STEP_SIGN = 0.8


class SegmentKind(StrEnum):
    UNDER = "under-predicts"
    OVER = "over-predicts"
    REVERSAL = "ranking turns round"
    LARGER = "larger errors"


@dataclass(frozen=True)
class SignificantSegment:
    factor: str | None
    """None for a band of the prediction."""
    level: str | float
    case_mask: Mask
    kind: SegmentKind
    model: int
    """In a reversal, the model that beats the leader in this segment."""
    statistic: float
    p_value: float
    """Bonferroni-adjusted for the whole search."""
    error_ratio: float | None = None


@dataclass(frozen=True)
class Factor:
    """A factor's levels, and which of them are searched."""

    labels: Labels
    searched_levels: Indexes

    @classmethod
    def from_column(cls, column: Labels | Floats, weights: Floats | None) -> Factor:
        if not isinstance(column, Labels):
            column = build_bands(column, weights, _BAND_COUNT, _MAX_DISCRETE_VALUES)
        counts = column.counts
        largest_levels = np.argsort(-counts, kind="stable")[:MAX_SEARCHED_LEVELS]
        has_enough_cases = (
            np.minimum(counts[largest_levels], len(column.codes) - counts[largest_levels]) >= MIN_SEGMENT_CASES
        )
        return cls(column, largest_levels[has_enough_cases])


@np.errstate(all="ignore")
def is_derived_from_outcome(column: Labels | Floats, cases: Cases, models: Sequence[int]) -> bool:
    """Return whether `column` is derived from the outcome, like a claim count or a column of errors.

    Every model would appear biased in the levels of such a column."""
    sample = slice(None, None, max(len(cases) // _OUTCOME_SAMPLE_SIZE, 1) | 1)
    observed = cases.observed[sample]
    values = column.codes[sample] if isinstance(column, Labels) else np.nan_to_num(column[sample])
    if _is_zero_indicator(values, observed == 0):
        return True
    if isinstance(column, Labels):
        return False
    weights = 1.0 if cases.weights is None else cases.weights[sample]
    errors = [observed - cases.predicted[model][sample] for model in models[:MAX_SEARCHED_MODELS]]
    errors += [model_errors / observed for model_errors in errors]
    outcomes = np.nan_to_num([observed, observed * weights, *errors, *map(np.abs, errors)], posinf=0, neginf=0)
    # An outcome is nearly monotone in a column that is derived from it.
    order = np.argsort(values)
    step_signs = np.sign(np.diff(outcomes[:, order])[:, np.diff(values[order]) > 0])
    if step_signs.shape[1] < 2 * MIN_SEGMENT_CASES:
        return False
    return bool((np.abs(step_signs.mean(axis=1)) > _MIN_MEAN_STEP_SIGN).any())


def _is_zero_indicator(values: Floats | Indexes, is_zero: Mask) -> bool:
    """Return whether one of `values` occurs in nearly all cases of `is_zero`, and in nearly no others."""
    zero_count = np.count_nonzero(is_zero)
    if min(zero_count, len(is_zero) - zero_count) < MIN_SEGMENT_CASES:
        return False
    matches = values == np.median(values[is_zero])
    return bool(min(np.mean(matches[is_zero]), 1 - np.mean(matches[~is_zero])) >= _MIN_ZERO_AGREEMENT)


@dataclass(frozen=True)
class _Candidate:
    """A level whose statistic may be significant, according to its upper bound."""

    statistic_bound: float
    test_count: int
    heading: str | None
    factor: Factor
    level: int


class SegmentFinder:
    """Searches `factors` for significant segments.

    `models` are in rank order on the metric of `losses`. With `independent`, rows are tested as independent."""

    def __init__(self, losses: Losses, models: Sequence[int], factors: Mapping[str, Factor], independent: bool) -> None:
        cases = losses.cases
        self._cases = cases
        self._losses = losses
        self._models = models[:MAX_SEARCHED_MODELS]
        self._factors: dict[str | None, Factor] = dict(factors.items())
        self._groupings = [] if independent else list_groupings(cases)
        self._is_unlabelled = not independent and (cases.clusters is None or is_fixed_effect(cases.clusters))
        self._weights = cases.weights_or_ones / cases.weights_or_ones.max()
        # Predictions of a quantile other than the median are biased by design.
        self._is_bias_tested = losses.metric.level in (None, 0.5)
        # Each model is searched for larger errors and for bias, and each model except the leader for reversals.
        searches_per_model = 3 if self._is_bias_tested else 2
        self._search_count = searches_per_model * len(self._models) - 1

    @np.errstate(all="ignore")
    def find_segments(self) -> list[SignificantSegment]:
        """Return at most MAX_SEGMENTS segments by descending |statistic|, with the leader's and reversals first."""
        leader = self._models[0]
        case_count = len(self._cases)
        model_segments = map_models(self._find_model_segments, self._models, case_count)
        reversals = map_models(lambda rival: list(self._find_reversals(rival)), self._models[1:], case_count)
        segments = chain(*model_segments, *reversals)

        def get_sort_key(segment: SignificantSegment) -> tuple[bool, float]:
            concerns_leader = segment.kind is SegmentKind.REVERSAL or segment.model == leader
            return not concerns_leader, -abs(segment.statistic)

        return sorted(segments, key=get_sort_key)[:MAX_SEGMENTS]

    def _find_model_segments(self, model: int) -> list[SignificantSegment]:
        """Return the segments in which `model` is biased, and then the others in which its errors are larger."""
        errors = self._cases.compute_errors(model)
        errors[np.abs(errors) < 1e-12 * np.abs(self._cases.predicted[model])] = 0
        unit = float(np.abs(errors).max()) or 1.0
        errors /= unit
        errors *= self._weights
        segments = list(self._find_biases(model, errors, unit)) if self._is_bias_tested else []
        biased_levels = {(segment.factor, segment.level) for segment in segments}
        larger_errors = self._find_larger_errors(model, np.abs(errors)) if self._factors else ()
        return segments + [segment for segment in larger_errors if (segment.factor, segment.level) not in biased_levels]

    def _find_biases(self, model: int, weighted_errors: Floats, unit: float) -> Iterator[SignificantSegment]:
        """Yield the segments with a significant and material bias. `weighted_errors` are in multiples of `unit`."""
        cases, weights = self._cases, self._weights
        predicted = cases.predicted[model]
        is_proportional = not cases.errors_only and predicted.min() >= 0 and predicted.max() > 0
        bias = RatioEstimator(weighted_errors, weights * (predicted / predicted.max()) if is_proportional else weights)
        mean_error = compute_weighted_sum(weighted_errors) / compute_weighted_sum(weights)
        reweighted_bias = self._downweight_large_clusters(bias) if is_proportional else bias
        by_factor = self._find_significant_levels(SegmentKind.UNDER, model, reweighted_bias, self._factors)
        by_prediction = self._find_significant_levels(SegmentKind.UNDER, model, bias, self._band_predictions(predicted))
        for segment in chain(by_factor, by_prediction):
            rows = np.flatnonzero(segment.case_mask)
            segment_errors, segment_weights = weighted_errors.take(rows), weights.take(rows)
            min_bias = _MIN_BIAS_TO_ERROR * compute_weighted_sum(np.abs(segment_errors))
            if not cases.errors_only:
                observed_total = compute_weighted_sum(np.abs(cases.observed.take(rows)), segment_weights)
                min_bias = min(min_bias, _MIN_BIAS_TO_OBSERVED * observed_total / unit)
            error_total = compute_weighted_sum(segment_errors)
            # A constant additive bias is proportionally largest at the lowest predictions, but is not a segment.
            additive_excess = error_total - mean_error * compute_weighted_sum(segment_weights)
            additive_share = additive_excess / compute_weighted_sum(bias.residuals.take(rows))
            if error_total * np.sign(segment.statistic) >= min_bias and additive_share > _MIN_ADDITIVE_BIAS_SHARE:
                yield segment if segment.statistic > 0 else replace(segment, kind=SegmentKind.OVER)

    def _find_larger_errors(self, model: int, absolute_errors: Floats) -> Iterator[SignificantSegment]:
        """Yield the segments whose weighted `absolute_errors` exceed those of cases with similar predictions."""
        cases, weights = self._cases, self._weights
        # Errors grow with the prediction, so each case is compared with the mean of its prediction band.
        expected_errors = weights
        band_count = min(len(cases) // _MIN_CASES_PER_PREDICTION_BAND, _MAX_PREDICTION_BANDS)
        if not cases.errors_only and band_count > 1:
            codes = build_bands(cases.predicted[model], None, band_count).codes
            expected_errors = weights * (np.bincount(codes, absolute_errors) / np.bincount(codes, weights))[codes]
        ratio = RatioEstimator(absolute_errors, expected_errors)
        for segment in self._find_significant_levels(SegmentKind.LARGER, model, ratio, self._factors):
            inside_ratio, outside_ratio = (
                compute_weighted_sum(absolute_errors * mask) / compute_weighted_sum(expected_errors * mask)
                for mask in (segment.case_mask, ~segment.case_mask)
            )
            if inside_ratio >= _MIN_ERROR_RATIO * outside_ratio:
                yield replace(segment, error_ratio=inside_ratio / outside_ratio if outside_ratio else None)

    def _downweight_large_clusters(self, bias: RatioEstimator) -> RatioEstimator:
        """Return `bias` with each cluster weighted by 1 / (its total prediction + the median total).

        A series' errors grow with its size, so a few large series would otherwise dominate the variance."""
        clusters = self._cases.clusters
        if clusters is None or not self._groupings:
            return bias
        totals = clusters.sum_values(bias.bases)
        median_total = np.median(totals[totals > 0])
        case_weights = (median_total / (totals + median_total))[clusters.codes]
        return RatioEstimator(bias.amounts * case_weights, bias.bases * case_weights)

    def _find_reversals(self, rival: int) -> Iterator[SignificantSegment]:
        """Yield the segments in which `rival` has a significantly and materially lower loss than the leader."""
        leader_predicted, rival_predicted = self._cases.predicted[self._models[0]], self._cases.predicted[rival]
        unit = float(self._leader_losses.max()) or 1.0
        gains = self._weights * ((self._leader_losses - self._losses.compute_model_losses(rival)) / unit)
        # The size and the noise of a loss difference are proportional to the distance between the predictions.
        distances = np.abs(leader_predicted - rival_predicted)
        bases = self._weights * (distances / distances.max() if distances.any() and not self._cases.quantiles else 1.0)
        factors = self._factors | self._band_predictions(leader_predicted / 2 + rival_predicted / 2)
        for segment in self._find_significant_levels(
            SegmentKind.REVERSAL, rival, RatioEstimator(gains, bases), factors
        ):
            leader_loss = compute_weighted_sum(self._leader_losses * segment.case_mask, self._weights) / unit
            if compute_weighted_sum(gains * segment.case_mask) >= _MIN_REVERSAL_GAIN * leader_loss:
                yield segment

    def _band_predictions(self, predicted: Floats) -> dict[str | None, Factor]:
        """Return the bands of `predicted` as a factor under the key None. Signed errors have no predictions."""
        return {} if self._cases.errors_only else {None: Factor.from_column(predicted, self._cases.weights)}

    @cached_property
    def _leader_losses(self) -> Floats:
        return self._losses.compute_model_losses(self._models[0])

    @cached_property
    def _factor_groupings(self) -> list[Labels]:
        return infer_groupings_from_factors([factor.labels for factor in self._factors.values()])

    def _list_candidates(
        self, ratio: RatioEstimator, factors: Mapping[str | None, Factor], is_two_sided: bool
    ) -> list[_Candidate]:
        """Return the levels of `factors` that may be significant, by descending bound, up to the limit on tests."""
        from scipy.special import ndtr

        tail_count = 2 if is_two_sided else 1
        candidates = []
        for heading, factor in factors.items():
            # The significance level is divided equally among searches and factors, and then among a factor's levels.
            test_count = self._search_count * (len(self._factors) + 1) * len(factor.searched_levels)
            bounds = ratio.compute_statistic_bounds(factor.labels)[factor.searched_levels]
            if is_two_sided:
                bounds = np.abs(bounds)
            is_candidate = (bounds < math.inf) & (tail_count * ndtr(-bounds) * test_count < SIGNIFICANCE_LEVEL)
            levels = zip(bounds[is_candidate].tolist(), factor.searched_levels[is_candidate].tolist(), strict=True)
            candidates += [_Candidate(bound, test_count, heading, factor, level) for bound, level in levels]
        candidates.sort(key=lambda candidate: -candidate.statistic_bound)
        max_test_count = max(_MAX_TESTED_CASES // len(self._cases), _MIN_TEST_LIMIT) // self._search_count + 1
        return candidates[:max_test_count]

    def _find_significant_levels(
        self, kind: SegmentKind, model: int, ratio: RatioEstimator, factors: Mapping[str | None, Factor]
    ) -> Iterator[SignificantSegment]:
        """Yield the levels in which `ratio` exceeds both 0 and that of the other cases. A bias may be below both."""
        if not ratio.total_base > 0:
            return
        if not ratio.sum_of_squares > 1e-20 * compute_weighted_sum(ratio.amounts, ratio.amounts):
            return
        is_two_sided = kind is SegmentKind.UNDER
        order_groupings: dict[str | None, list[list[Labels]]] = {}
        for candidate in self._list_candidates(ratio, factors, is_two_sided):
            labels = candidate.factor.labels
            groupings = list(self._groupings)
            if self._is_unlabelled:
                if candidate.heading not in order_groupings:
                    residuals = ratio.residuals, self._cases.compute_errors(self._models[0])
                    order_groupings[candidate.heading] = infer_groupings_from_order(residuals, labels)
                groupings += order_groupings[candidate.heading][candidate.level]
                # A factor that identifies the inferred units is not clustered by them.
                groupings += [units for units in self._factor_groupings if len(units) > len(labels)]
            case_mask = labels.codes == candidate.level
            contrast = compute_contrast(ratio, case_mask, groupings)
            p_value = contrast.p_value * candidate.test_count / (1 if is_two_sided else 2)
            signed_statistic = contrast.statistic_against_zero * np.sign(contrast.statistic)
            if p_value < SIGNIFICANCE_LEVEL and signed_statistic > _MIN_STATISTIC_AGAINST_ZERO:
                name = labels.names[candidate.level]
                yield SignificantSegment(candidate.heading, name, case_mask, kind, model, contrast.statistic, p_value)
