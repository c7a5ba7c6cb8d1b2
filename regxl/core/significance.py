"""The paired test of a lead, whose interval, p-value and verdict always agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from regxl.core.cases import Floats
from regxl.core.dependence import Dependence
from regxl.core.losses import Losses
from regxl.core.sums import compute_weighted_sum
from regxl.core.variance import Unit, compute_moving_sums

SIGNIFICANCE_LEVEL = 0.05
MIN_CLAIMS = 30

_POWER = 0.8
_BLOCK_LENGTH = 8192
# Chosen by simulation. docs/validation.md gives the resulting error rates.
_SKEWNESS_ALLOWANCE = 0.5
_SKEWNESS_PENALTY = 10


class Verdict(Enum):
    REAL = "real"
    TOO_CLOSE = "too close to call"
    FEW_CASES = "rests on a few cases"
    FEW_CLAIMS = "too few claims to tell"
    NO_DIFFERENCE = "no difference"
    UNTESTABLE = "cannot be tested"


@dataclass(frozen=True)
class FixedEffect:
    """Clusters or periods that are too few to generalize from, so that a test is conditional on them."""

    unit: Unit
    labels: tuple[str | float, ...]
    exceptions: tuple[str | float, ...]
    """The labels within which the leader is not ahead."""


@dataclass(frozen=True)
class PairedTest:
    """The paired test of a rival against a reference model. Its statistics are NaN if the test is undefined."""

    rival: str
    verdict: Verdict
    difference: float
    """Rival − reference in the metric's own units, as are the bounds of its 95% interval."""
    lower: float = math.nan
    upper: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan
    adjusted_p_value: float = math.nan
    """Holm's adjustment over all pairs of models. The interval is widened to match."""
    cases_needed: int | None = None
    """For a lead that is not significant, the approximate case count that gives 80% power at this difference."""
    short_of: Unit = "cases"
    """The kind of unit whose count must increase with `cases_needed`."""
    serial: bool = False
    cycle: int = 0
    repeats: int = 0
    single_origin: bool = False
    """These four are as in `VarianceEstimate`."""
    conditional_on: tuple[FixedEffect, ...] = ()


def run_paired_tests(losses: Losses, reference: int, rivals: Sequence[int], dependence: Dependence) -> list[PairedTest]:
    """Return the test of each of `rivals` against `reference`, Holm-adjusted for all pairs of these models."""
    with np.errstate(all="ignore"):
        pairs = [
            _ModelPair(losses.rescale_for_pair(rival, reference), rival, reference, dependence) for rival in rivals
        ]
        reference_p_values = np.array([pair.compute_p_value(pair.statistic) for pair in pairs])
        p_values = np.append(reference_p_values, _compute_rival_p_values(pairs, dependence))
        holm_factors = _compute_holm_factors(np.nan_to_num(p_values, nan=1.0))
        has_too_few_claims = _has_too_few_claims(losses)
        return [
            pair.run_test(float(factor), has_too_few_claims) for pair, factor in zip(pairs, holm_factors, strict=False)
        ]


def _has_too_few_claims(losses: Losses) -> bool:
    """Return whether the metric targets the mean, most values are 0, and fewer than MIN_CLAIMS are positive."""
    observed = losses.cases.observed
    if losses.metric.functional != "mean" or losses.cases.errors_only:
        return False
    return bool(np.count_nonzero(observed) < min(MIN_CLAIMS, len(observed) / 2) and observed.min() >= 0)


def _describe_fixed_effects(dependence: Dependence, loss_differences: Floats) -> tuple[FixedEffect, ...]:
    effects = []
    for unit, labels in dependence.fixed_effects.items():
        sums = labels.sum_values(loss_differences)
        exceptions = np.flatnonzero(np.sign(sums) != np.sign(sums.sum())).tolist()
        effects.append(FixedEffect(unit, tuple(labels.names), tuple(labels.names[index] for index in exceptions)))
    return tuple(effects)


class _ModelPair:
    """The loss difference between `rival` and `reference`, and its standard error."""

    def __init__(self, losses: Losses, rival: int, reference: int, dependence: Dependence) -> None:
        self.losses = losses
        self.models = (rival, reference)
        self.dependence = dependence
        scorer, metric, weights = losses.scorer, losses.metric, losses.cases.weights
        self.is_tie = losses.find_leader(rival, reference) is None
        self.difference = 0.0 if self.is_tie else scorer.get_score(metric, rival) - scorer.get_score(metric, reference)
        influence_values = losses.compute_gains(reference, rival)
        self.total_gain = compute_weighted_sum(influence_values)
        self.fixed_effects = _describe_fixed_effects(dependence, influence_values)
        mean_gain = self.total_gain / scorer.overall.total_weight
        influence_values -= mean_gain if weights is None else mean_gain * weights
        self.estimate = dependence.estimate_variance(influence_values, self.models)
        slope = losses.compute_score_slope(rival, reference)
        self.standard_error = abs(slope) * math.sqrt(self.estimate.variance) / scorer.overall.total_weight
        self.statistic = self.difference / self.standard_error if self.standard_error else math.nan

    def compute_p_value(self, statistic: float) -> float:
        from scipy.special import stdtr

        return float(2 * stdtr(self.estimate.degrees_of_freedom, -abs(statistic)))

    def run_test(self, holm_factor: float, has_too_few_claims: bool) -> PairedTest:
        """Return the test, with its p-value multiplied by `holm_factor`."""
        cases, scorer, metric = self.losses.cases, self.losses.scorer, self.losses.metric
        rival, reference = self.models
        estimate = self.estimate
        unit_count = len(estimate.unit_sums)
        untested = PairedTest(cases.names[rival], Verdict.UNTESTABLE, self.difference)
        tie_margin = scorer.compute_tie_margin(metric, scorer.get_score(metric, rival))
        if not tie_margin < self.standard_error * math.sqrt(unit_count) < math.inf:
            if self.is_tie and (unit_count > 1 or np.array_equal(cases.predicted[rival], cases.predicted[reference])):
                return replace(untested, verdict=Verdict.NO_DIFFERENCE)
            return replace(untested, verdict=Verdict.FEW_CLAIMS) if has_too_few_claims else untested

        base_test = replace(
            untested,
            short_of=estimate.unit,
            serial=estimate.serial,
            cycle=estimate.cycle,
            repeats=estimate.repeats,
            single_origin=estimate.single_origin,
            conditional_on=self.fixed_effects,
        )
        test = self._add_statistics(base_test, holm_factor, 0.0)
        if has_too_few_claims:
            reported_test = test if self.dependence.is_textbook else untested
            return replace(reported_test, verdict=Verdict.FEW_CLAIMS, cases_needed=None)
        if test.verdict is Verdict.REAL:
            penalized_test = self._add_statistics(base_test, holm_factor, self._compute_skewness_penalty())
            if penalized_test.verdict is not Verdict.REAL:
                reported_test = test if self.dependence.is_textbook else penalized_test
                return replace(reported_test, verdict=Verdict.FEW_CASES, cases_needed=penalized_test.cases_needed)
        return test

    def _add_statistics(self, test: PairedTest, holm_factor: float, penalty: float) -> PairedTest:
        """Return `test` with its verdict and statistics, after subtracting `penalty` standard errors from the lead."""
        from scipy.special import stdtrit

        critical_value = -float(stdtrit(self.estimate.degrees_of_freedom, SIGNIFICANCE_LEVEL / 2 / holm_factor))
        statistic = math.copysign(max(abs(self.statistic) - penalty, 0), self.statistic)
        p_value = self.compute_p_value(statistic)
        is_significant = p_value * holm_factor < SIGNIFICANCE_LEVEL
        lower_penalty = penalty if self.difference > 0 else 0.0
        upper_penalty = penalty if self.difference < 0 else 0.0
        return replace(
            test,
            verdict=Verdict.REAL if is_significant else Verdict.TOO_CLOSE,
            lower=self.difference - (critical_value + lower_penalty) * self.standard_error,
            upper=self.difference + (critical_value + upper_penalty) * self.standard_error,
            statistic=statistic,
            p_value=p_value,
            adjusted_p_value=min(p_value * holm_factor, 1.0),
            cases_needed=None if is_significant else self._estimate_cases_needed(holm_factor, penalty),
        )

    def _estimate_cases_needed(self, holm_factor: float, penalty: float) -> int | None:
        """Return the case count that gives _POWER, to two significant digits, or None if no count does."""
        from scipy.special import ndtri

        # More steps of a random walk add no information about its mean.
        if not self.difference or self.estimate.single_origin:
            return None
        critical_z = -float(ndtri(SIGNIFICANCE_LEVEL / 2 / holm_factor))
        multiplier = ((critical_z + ndtri(_POWER) + penalty) / self.statistic) ** 2
        # Guenther (1981): z²/2 more units correct for using the normal distribution instead of Student's.
        multiplier += critical_z**2 / 2 / (self.estimate.degrees_of_freedom + 1)
        return math.ceil(float(f"{len(self.losses.cases) * max(multiplier, 1.5):.2g}"))

    def _compute_skewness_penalty(self) -> float:
        """Return the number of standard errors to subtract from the lead for skewness against the leader.

        Such a tail is usually under-sampled, which overstates the lead and understates its variance."""
        sums = self.estimate.unit_sums / np.abs(self.estimate.unit_sums).max()
        squares = sums * sums
        skewness = compute_weighted_sum(squares, sums) / np.float64(compute_weighted_sum(squares)) ** 1.5
        adverse_skewness = -math.copysign(1, self.total_gain) * skewness
        return max(float(_SKEWNESS_PENALTY * (adverse_skewness - _SKEWNESS_ALLOWANCE / math.sqrt(len(sums)))), 0.0)


def _compute_rival_p_values(pairs: Sequence[_ModelPair], dependence: Dependence) -> Floats:
    """Return the p-value of each pair of rivals. These affect only the order in Holm's method.

    One Gram matrix gives them all. Each uses the largest variance inflation among the reference's `pairs`."""
    from scipy.special import stdtr

    rival_pair_count = len(pairs) * (len(pairs) - 1) // 2
    if not rival_pair_count or len({(len(pair.estimate.unit_sums), pair.losses.unit) for pair in pairs}) > 1:
        return np.ones(rival_pair_count)
    horizon = dependence.horizon if dependence.is_textbook else None
    sums = [pair.estimate.unit_sums for pair in pairs]
    if horizon and horizon > 1:
        sums = [compute_moving_sums(unit_sums, horizon) for unit_sums in sums]
    gram_matrix = np.zeros((len(pairs), len(pairs)))
    for start in range(0, len(sums[0]), _BLOCK_LENGTH):
        block = np.array([unit_sums[start : start + _BLOCK_LENGTH] for unit_sums in sums])
        gram_matrix += block @ block.T
    squares = np.diag(gram_matrix)
    totals = np.array([pair.total_gain for pair in pairs])
    inflation = np.fmax.reduce(np.array([pair.estimate.variance for pair in pairs]) / squares)
    statistics = (totals[:, None] - totals) / np.sqrt(inflation * (squares[:, None] + squares - 2 * gram_matrix))
    degrees_of_freedom = min(pair.estimate.degrees_of_freedom for pair in pairs)
    return np.asarray(2 * stdtr(degrees_of_freedom, -np.abs(statistics[np.triu_indices(len(pairs), 1)])))


def _compute_holm_factors(p_values: Floats) -> Floats:
    """Return the factor by which Holm's method multiplies each of `p_values`."""
    order = np.argsort(p_values, kind="stable")
    remaining_counts = np.arange(len(p_values), 0, -1)
    adjusted_p_values = np.maximum.accumulate(p_values[order] * remaining_counts)
    factors = np.empty(len(p_values))
    factors[order] = np.fmax(adjusted_p_values / p_values[order], remaining_counts)
    return factors
