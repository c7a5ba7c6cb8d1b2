"""Findings: the complete analysis of one Dataset under one set of options. Each member is computed on first use."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regxl.analysis import diagnostics, groups, mismatches, remedies
from regxl.analysis.data_checks import CheckFinding, list_check_findings
from regxl.analysis.experience import Experience, build_experience_tables
from regxl.analysis.factors import select_factors
from regxl.analysis.lift import Lift, compute_double_lift, compute_lift
from regxl.analysis.metric_ranking import rank_models
from regxl.analysis.metric_selection import SelectionReason
from regxl.analysis.murphy import MurphyDominance, compute_murphy_table, find_murphy_dominance
from regxl.analysis.over_time import ScoreTrend, compute_score_trend, find_horizons
from regxl.analysis.quantiles import QuantileScores, find_quantile_scores
from regxl.analysis.review_findings import ReviewFindings
from regxl.analysis.segments import Segment, SegmentSearch, find_segments
from regxl.analysis.value_added import ForecastStep, find_forecast_steps
from regxl.core.cases import Floats, Labels
from regxl.core.decomposition import Decomposer
from regxl.core.metric import Metric
from regxl.core.metrics import AE, BIAS, MAE, RMSE, TRACKING
from regxl.errors import InputError
from regxl.options import Role

PUBLISHED_FINDINGS = (
    "best_set",
    "dependence",
    "conflict",
    "dominant",
    "leads",
    "recommendation",
    "weight_effects",
    "biases",
    "tails",
    "constant_wins",
    "other_scales",
    "amounts_against_rates",
    "value_added",
    "pooling",
    "segments",
    "decomposition",
    "blend",
    "gap_source",
    "value_added_steps",
    "over_time",
    "by_horizon",
    "experience",
    "murphy_dominance",
    "quantiles",
    "checks",
    "decision",
    "top_errors",
    "latest_period",
    "by_lag",
    "totals",
    "dislocation",
    "changes",
    "since_previous",
)
"""The members that the JSON's `findings` and Python's result give under the same names."""

_MAX_DECOMPOSED_MODELS = 20
# With fewer cases, a recalibration would only overfit them.
_MIN_RECALIBRATION_CASES = 30
_MIN_HARMFUL_SHARE = 0.02
_MAX_HARMFUL_STEPS = 2


@dataclass(frozen=True, eq=False)
class Findings(ReviewFindings):
    """Adds diagnostics, segments, groups, and the planning and pricing tables to the scores and the ranking."""

    # Diagnostics

    @cached_property
    def checks(self) -> list[CheckFinding]:
        return list_check_findings(self.dataset)

    @cached_property
    def biases(self) -> list[diagnostics.Bias]:
        return diagnostics.find_biases(self.scorer, self.mean_observed)

    @cached_property
    def material_biases(self) -> list[diagnostics.Bias]:
        """Empty if the deciding metric targets a quantile other than the median, since bias is then intended."""
        if self.deciding_metric.level not in (None, 0.5):
            return []
        maes = self.get_ranking(MAE).scores
        return [bias for bias in self.biases if diagnostics.is_material_bias(bias, maes[bias.model])]

    @cached_property
    def tails(self) -> list[diagnostics.Tail]:
        return diagnostics.find_tails(self.scorer, self.contender_indexes)

    @cached_property
    def outlier(self) -> diagnostics.Outlier | None:
        return diagnostics.find_outlier(self.scorer)

    @cached_property
    def other_scales(self) -> list[mismatches.ScaleMismatch]:
        return mismatches.find_scale_mismatches(self.scorer)

    @cached_property
    def amounts_against_rates(self) -> mismatches.AmountsAgainstRates | None:
        """None with an exposure column, since the loader has then divided any amounts by it."""
        if self.dataset.column_schema[Role.EXPOSURE]:
            return None
        return mismatches.find_amounts_against_rates(self.cases, self.is_exposure_weighted)

    @cached_property
    def weight_effects(self) -> list[diagnostics.WeightEffect]:
        if self.unweighted is None or len(self.models) < 2:
            return []
        return diagnostics.find_weight_effects(self.scorer, self.unweighted.scorer, self._weight_sensitive_metrics)

    # Segments and remedies

    @cached_property
    def factors(self) -> dict[str, Labels | Floats]:
        return select_factors(self.dataset)

    @cached_property
    def segment_search(self) -> SegmentSearch:
        return find_segments(self.scorer, self._loss_metric, self.factors, self.options.independent)

    @cached_property
    def segments(self) -> list[Segment]:
        return list(self.segment_search.segments)

    @cached_property
    def blend(self) -> remedies.Blend | None:
        return remedies.find_blend(self.scorer, self._loss_metric)

    @cached_property
    def decomposition(self) -> dict[str, remedies.Decomposition]:
        """By model, for the best _MAX_DECOMPOSED_MODELS. Empty for signed errors, and if the scores overflow."""
        models = sorted(rank_models(self.scorer, self.deciding_metric)[:_MAX_DECOMPOSED_MODELS])
        with suppress(InputError):
            return self._decomposer.decompose_models(models)
        return {}

    @cached_property
    def _decomposer(self) -> Decomposer:
        return Decomposer(self.scorer, remedies.select_decomposition_metric(self.scorer, self.options.priority))

    @cached_property
    def leader_decomposition(self) -> remedies.Decomposition | None:
        """None for signed errors, and for fewer than _MIN_RECALIBRATION_CASES cases."""
        if self.cases.errors_only or len(self.cases) < _MIN_RECALIBRATION_CASES:
            return None
        with suppress(InputError):
            return self._decomposer.decompose_models([self.leader_index])[self.leader]
        return None

    # Groups

    def score_by_group(self, metric: Metric) -> groups.GroupComparison:
        """Return the scores on `metric` in each group. Raise InputError if there are no groups."""
        return self._get_cached_result("groups", metric, groups.compare_groups)

    @cached_property
    def group_comparison(self) -> groups.GroupComparison | None:
        """The groups on the user's priority if it scores any group, and otherwise on the deciding metric.

        The priority can score most groups and have no overall score, as MASE does when one series is constant."""
        if not self.cases.groups:
            return None
        priority = self.options.priority
        if priority and self.metric_selection.reason is not SelectionReason.MAPE_SUBSTITUTE:
            with suppress(InputError):
                comparison = self.score_by_group(priority)
                if not np.isnan(comparison.table.scores).all():
                    return comparison
        return self.score_by_group(self.deciding_metric)

    @cached_property
    def pooling(self) -> groups.Pooling | None:
        """The winners of `group_comparison`, or those on the deciding metric if it is on a measure of bias."""
        comparison = self.group_comparison
        if comparison is None:
            return None
        if not comparison.table.metric.better:
            comparison = self.score_by_group(self.deciding_metric)
        return groups.find_pooling(comparison, self.score_by_group(MAE), self.score_by_group(RMSE))

    # Planning

    @cached_property
    def over_time(self) -> ScoreTrend | None:
        return self._compute_trend(self.cases.periods)

    @cached_property
    def by_horizon(self) -> ScoreTrend | None:
        return self._compute_trend(find_horizons(self.dataset.factors))

    def _compute_trend(self, labels: Labels | None) -> ScoreTrend | None:
        scored_models = rank_models(self.scorer, self.deciding_metric)
        models = [model for model in self.charted_models if model in scored_models]
        return compute_score_trend(self.scorer, self.deciding_metric, models, labels)

    @cached_property
    def quantiles(self) -> dict[str, QuantileScores]:
        return find_quantile_scores(self.scorer)

    @property
    def forecast_biases(self) -> dict[str, float]:
        return self.get_ranking(BIAS).scores

    @cached_property
    def planning_group_scores(self) -> list[groups.GroupComparison]:
        """The bias and the tracking signal by group. Empty unless `is_planning`."""
        return [self.score_by_group(BIAS), self.score_by_group(TRACKING)] if self.is_planning else []

    @cached_property
    def is_forecast_process(self) -> bool:
        """Whether the model columns are the steps of a forecasting process that starts from the baseline.

        An inferred baseline is not enough: the user must name it, or the last column must be the current model."""
        is_declared = "baseline" not in self.options.inferred or self.current == len(self.models) - 1
        return self.baseline == 0 and self.is_planning and is_declared

    @cached_property
    def value_added_steps(self) -> list[ForecastStep]:
        """Empty unless the user named the baseline, or `is_forecast_process`."""
        if self.baseline is None or ("baseline" in self.options.inferred and not self.is_forecast_process):
            return []
        return find_forecast_steps(self.scorer, self.deciding_metric, self.baseline)

    @cached_property
    def harmful_steps(self) -> list[ForecastStep]:
        """The first steps of a forecasting process that worsen the score by at least _MIN_HARMFUL_SHARE."""
        if not self.is_forecast_process:
            return []
        steps = [
            step
            for step in self.value_added_steps
            if -step.gain / abs(step.previous_score or 1.0) >= _MIN_HARMFUL_SHARE
        ]
        return steps[:_MAX_HARMFUL_STEPS]

    # Pricing

    @cached_property
    def actual_to_expected(self) -> dict[str, float]:
        """By model, A/E where it is positive."""
        return {model: ratio for model, ratio in self.get_ranking(AE).scores.items() if ratio > 0}

    @cached_property
    def lifts(self) -> dict[str, Lift]:
        return {name: compute_lift(self.cases, model) for model, name in enumerate(self.models)}

    @cached_property
    def murphy_scores(self) -> tuple[Floats, dict[str, Floats]]:
        """The thresholds, and each model's elementary scores at them."""
        return compute_murphy_table(self.cases)

    @cached_property
    def murphy_dominance(self) -> MurphyDominance | None:
        return find_murphy_dominance(self.scorer)

    @cached_property
    def experience(self) -> list[Experience]:
        """Actual against expected for the charted models. The factors that have a significant segment come first."""
        segment_headings = [segment.factor for segment in self.segments]
        return build_experience_tables(self.cases_with_dependence, self.factors, self.charted_models, segment_headings)

    @cached_property
    def double_lift(self) -> Lift | None:
        """The challenger against the current model; or the leader against the baseline, or else the runner-up.

        None for one model, and if the ratio of their predictions is undefined."""
        model, *rivals = rank_models(self.scorer, self.deciding_metric)
        if self.decision:
            model = self.find_model_index(self.decision.challenger)
            reference_model = self.current
        elif self.baseline not in (None, model):
            reference_model = self.baseline
        else:
            reference_model = next(iter(rivals), None)
        if reference_model is None:
            return None
        with suppress(InputError):
            return compute_double_lift(self.cases, model, reference_model)
        return None
