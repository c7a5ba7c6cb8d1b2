"""The first layer of Findings: the cases, their scores, and the deciding metric."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from regxl.analysis import diagnostics
from regxl.analysis.conflict import MAGNITUDE_METRICS
from regxl.analysis.metric_ranking import MetricRanking, build_metric_ranking
from regxl.analysis.metric_selection import (
    MAJORITY_SHARE,
    MetricSelection,
    SelectionReason,
    find_mape_substitute,
    has_per_case_scale,
    is_pricing,
    iterate_metric_selections,
    suggest_metrics,
)
from regxl.analysis.quantiles import select_quantile_metrics
from regxl.core.cases import Cases
from regxl.core.metric import Metric
from regxl.core.metrics import (
    ACCURACY,
    AE,
    BIAS,
    GINI,
    MAE,
    MASE,
    MAXAE,
    ME,
    MEDAE,
    RMSE,
    RMSSE,
    STANDARD_METRICS,
    TRACKING,
    WAPE,
)
from regxl.core.scores import Scorer
from regxl.core.sums import EPSILON, compute_weighted_sum
from regxl.dataset.dataset import Dataset
from regxl.errors import InputError
from regxl.options import AnalysisOptions, Role

_MAX_KEY_METRICS = 4
# Over many series the tracking signal mainly reflects the row count.
_MAX_TRACKING_SIGNAL_CASES = 120
_MAX_LISTED_MODELS = 12


@dataclass(frozen=True, eq=False)
class ScoreFindings:
    """Raises InputError if `options.baseline` or `options.current` names no model."""

    dataset: Dataset
    options: AnalysisOptions = field(default_factory=AnalysisOptions)
    adds_suggested_metrics: bool = False
    """Whether the score table also lists the metrics that `suggest_metrics` selects for this data."""
    baseline: int | None = field(init=False)
    """The index of the baseline model."""
    current: int | None = field(init=False)
    """The index of the model in use."""
    _metric_cache: dict[tuple[str, str], Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        for attribute, name in (("baseline", self.options.baseline), ("current", self.options.current)):
            object.__setattr__(self, attribute, self.find_model_index(name) if name else None)

    def _get_cached_result[T](self, cache_name: str, metric: Metric, compute: Callable[[Scorer, Metric], T]) -> T:
        """Return `compute(self.scorer, metric)`, cached by `cache_name` and `metric`."""
        key = cache_name, metric.label
        if key not in self._metric_cache:
            self._metric_cache[key] = compute(self.scorer, metric)
        return self._metric_cache[key]

    # Cases

    @property
    def cases(self) -> Cases:
        return self.dataset.cases

    @property
    def models(self) -> tuple[str, ...]:
        return self.cases.names

    @cached_property
    def mean_observed(self) -> float:
        return float(self.scorer.overall.mean(self.cases.observed))

    @cached_property
    def total_observed(self) -> float:
        """The weighted sum of the observed values, with each actual counted once."""
        observed, repeated_actuals = self.cases.observed, self.cases.repeated_actuals
        if repeated_actuals is not None:
            observed = observed * self.scorer.overall.compute_duplicate_shares(repeated_actuals)[0]
        return compute_weighted_sum(observed, self.cases.weights)

    @cached_property
    def nonzero_count(self) -> int:
        return int(np.count_nonzero(self.cases.observed))

    @cached_property
    def zero_share(self) -> float:
        """The share of the weight on cases whose observed value is 0."""
        return float(self.scorer.overall.mean((self.cases.observed == 0).astype(float)))

    def find_model_index(self, name: str) -> int:
        """Return the index of the model `name`: an exact match, or else the only match ignoring case and spacing.

        Raise InputError if there is neither."""
        if name in self.models:
            return self.models.index(name)
        normalized_name = " ".join(name.casefold().split())
        matches = [index for index, model in enumerate(self.models) if model.casefold() == normalized_name]
        if len(matches) == 1:
            return matches[0]
        listed_models = ", ".join(self.models[:_MAX_LISTED_MODELS])
        if len(self.models) > _MAX_LISTED_MODELS:
            listed_models += ", …"
        raise InputError(f'"{name}" is not one of the models, which are {listed_models}.')

    @property
    def weights_meaning(self) -> str:
        """The option `weights_meaning`, or else the heading of the weights unless it is a generic one."""
        if self.options.weights_meaning:
            return self.options.weights_meaning
        heading = self.dataset.get_heading(Role.WEIGHTS)
        if self.dataset.column_schema[Role.EXPOSURE] and "exposure" not in heading.casefold():
            return f"exposure ({heading})" if heading else "exposure"
        return "" if heading.casefold() in ("w", "weight", "weights") else heading

    @cached_property
    def is_exposure_weighted(self) -> bool:
        return "exposure" in self.weights_meaning.casefold()

    @cached_property
    def are_all_exact(self) -> bool:
        """Whether every prediction equals its observed value, up to rounding."""
        return float(self.scorer.get_scores(MAXAE).max()) <= self.scorer.error_tolerance and all(
            np.allclose(predicted, self.cases.observed, rtol=4 * EPSILON, atol=0) for predicted in self.cases.predicted
        )

    @cached_property
    def are_all_identical(self) -> bool:
        """Whether all models make the same predictions."""
        if len(self.scorer.find_best_models(MAE)) < len(self.models):
            return False
        return all(np.array_equal(self.cases.predicted[0], predicted) for predicted in self.cases.predicted[1:])

    # Scores

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.cases)

    def get_ranking(self, metric: Metric) -> MetricRanking:
        return self._get_cached_result("ranking", metric, build_metric_ranking)

    @cached_property
    def checked_rankings(self) -> list[MetricRanking]:
        """The scores that the sheet's check section recomputes with plain formulas."""
        return [self.get_ranking(metric) for metric in (MAE, RMSE, ME)]

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        """The metrics of the score table, in order."""
        options = self.options
        base_metrics = [*(options.metrics or self._list_default_metrics()), options.priority]
        if not self.adds_suggested_metrics:
            return _deduplicate_metrics([*base_metrics, *options.also])
        substitute = find_mape_substitute(self.scorer, [*options.metrics, *options.also, options.priority])
        return _deduplicate_metrics([*base_metrics, *self._suggested_metrics, *options.also, substitute])

    def _list_default_metrics(self) -> list[Metric]:
        metrics = list(STANDARD_METRICS)
        if MASE.name in self.cases.scales:
            metrics.append(MASE)
        if has_per_case_scale(self.cases, RMSSE):
            metrics.append(RMSSE)
        return metrics + select_quantile_metrics(self.cases)

    @cached_property
    def mape_substitute(self) -> MetricRanking | None:
        """The ranking on WAPE, if the score table has MAPE and an observed 0 leaves that undefined."""
        metric = find_mape_substitute(self.scorer, self.metrics)
        return self.get_ranking(metric) if metric else None

    @cached_property
    def rankings(self) -> dict[str, MetricRanking]:
        """By label, the rankings that have a winner. The deciding metric is first, unless it is only the default."""
        first_metric = None if self._is_default_selection else self.deciding_metric
        substitute = find_mape_substitute(self.scorer, self.metrics)
        metrics = _deduplicate_metrics([first_metric, *MAGNITUDE_METRICS, *self.metrics, substitute])
        return {metric.label: self.get_ranking(metric) for metric in metrics if self.scorer.find_best_models(metric)}

    @property
    def best(self) -> dict[str, list[str]]:
        """By metric, the models that tie for the best score. Measures of bias have no entry."""
        return {metric.label: list(self.get_ranking(metric).best) for metric in self.metrics if metric.better}

    @property
    def undefined(self) -> dict[str, dict[str, str]]:
        """By metric and model, the reason why there is no score."""
        return {
            ranking.metric.label: {model: str(error) for model, error in ranking.score_errors.items()}
            for ranking in map(self.get_ranking, self.metrics)
            if ranking.score_errors
        }

    @cached_property
    def unweighted(self) -> Self | None:
        """The findings for the same cases without weights. None if the weights are absent or all equal."""
        weights = self.cases.weights
        if weights is None or weights.min() == weights.max():
            return None
        return replace(self, dataset=replace(self.dataset, cases=replace(self.cases, weights=None)))

    # Constant predictions

    @cached_property
    def constant_wins(self) -> list[diagnostics.ConstantWin]:
        return diagnostics.find_constant_wins(self.scorer, self._weight_sensitive_metrics)

    def score_constants(self, metric: Metric) -> dict[str, float]:
        """Return the score of each ConstantPredictor on `metric`."""
        predictors = diagnostics.compute_constant_predictors(self.scorer)
        return {name: diagnostics.score_constant(self.scorer, metric, value) for name, value in predictors.items()}

    @property
    def gain_over_mean(self) -> float:
        """The leader's relative reduction in RMSE against predicting the observed mean; 0 without that predictor."""
        rmse_of_mean = self.score_constants(RMSE).get(diagnostics.ConstantPredictor.MEAN)
        return 1 - self.get_ranking(RMSE).scores[self.leader] / rmse_of_mean if rmse_of_mean else 0.0

    @cached_property
    def metrics_won_by_zero(self) -> set[str]:
        """The labels of the metrics on which no model beats predicting 0. Empty unless most weight is on zeros."""
        if self.zero_share <= MAJORITY_SHARE or not diagnostics.compute_constant_predictors(self.scorer):
            return set()
        labels = {win.metric for win in self.constant_wins if win.constant == diagnostics.ConstantPredictor.ZERO}
        labels.add(MEDAE.label)
        if MAE.label in labels:
            labels.add(ACCURACY.label)
        return labels

    @property
    def _weight_sensitive_metrics(self) -> list[Metric]:
        """The metrics of `rankings` except MaxAE, which depends on a single case."""
        return [ranking.metric for ranking in self.rankings.values() if ranking.metric is not MAXAE]

    # Metric selection

    @cached_property
    def _suggested_metrics(self) -> list[Metric]:
        observed_heading = self.dataset.get_heading(Role.OBSERVED)
        return suggest_metrics(self.cases, self.options, self.is_exposure_weighted, observed_heading)

    @cached_property
    def is_pricing(self) -> bool:
        return not self.cases.errors_only and is_pricing([*self.metrics, *self._suggested_metrics])

    @cached_property
    def is_planning(self) -> bool:
        return not self.is_pricing and ACCURACY in self._suggested_metrics

    @cached_property
    def key_metrics(self) -> tuple[Metric, ...]:
        """The headline metrics: the deciding one, then those that are customary for this kind of data."""
        domain_metrics = self._list_domain_metrics()
        first_metrics = [MAE, RMSE] if self._is_default_selection and not domain_metrics else [self.deciding_metric]
        quantile_metrics = select_quantile_metrics(self.cases)[:2]
        candidates = _deduplicate_metrics(
            [*first_metrics, self.options.priority, *quantile_metrics, *domain_metrics, RMSE, MAE, ME, MEDAE]
        )
        return tuple(metric for metric in candidates if self.get_ranking(metric).order)[:_MAX_KEY_METRICS]

    def _list_domain_metrics(self) -> list[Metric]:
        """Return the customary metrics of pricing or of planning; none for other data."""
        if self.is_pricing:
            return [AE, GINI]
        if not self.is_planning:
            return []
        # Accuracy cannot distinguish the models that are at its floor of 0.
        metrics = [ACCURACY if self.scorer.get_scores(ACCURACY).min() > 0 else WAPE, BIAS]
        if len(self.cases) <= _MAX_TRACKING_SIGNAL_CASES:
            metrics.append(TRACKING)
        return metrics

    @cached_property
    def _metric_selections(self) -> list[MetricSelection]:
        """The metrics that could decide, in order of precedence."""
        exposure_metrics = self._suggested_metrics if self.is_exposure_weighted else []
        is_plan_review = self.current is not None and ACCURACY in self._suggested_metrics
        priority = self.options.priority
        return list(iterate_metric_selections(self.scorer, priority, exposure_metrics, self.zero_share, is_plan_review))

    @property
    def metric_selection(self) -> MetricSelection:
        return self._metric_selections[0]

    @property
    def _is_default_selection(self) -> bool:
        return self.metric_selection.reason is SelectionReason.DEFAULT

    @property
    def deciding_metric(self) -> Metric:
        return self.metric_selection.metric

    @property
    def _loss_metric(self) -> Metric:
        """The deciding metric if it sums per-case losses, and RMSE otherwise."""
        return self.deciding_metric if self.deciding_metric.sums_losses else RMSE

    @cached_property
    def fallback_selection(self) -> MetricSelection | None:
        """The selection to decide on instead, if predicting 0 wins on the deciding metric; otherwise None."""
        excluded_labels = self.metrics_won_by_zero
        if self.deciding_metric.label not in excluded_labels or len(self.models) < 2:
            return None
        return next(
            (selection for selection in self._metric_selections if selection.metric.label not in excluded_labels), None
        )

    @cached_property
    def leader_index(self) -> int:
        return self.scorer.find_best_models(self.deciding_metric)[0]

    @property
    def leader(self) -> str:
        return self.models[self.leader_index]


def _deduplicate_metrics(metrics: Iterable[Metric | None]) -> tuple[Metric, ...]:
    """Return `metrics` in order, without None and without repeated labels."""
    return tuple({metric.label: metric for metric in metrics if metric}.values())
