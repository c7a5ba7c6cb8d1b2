"""The second layer of Findings: the leader, the significance of its lead, and why the metrics disagree."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from regxl.analysis import tradeoffs
from regxl.analysis.conflict import Conflict, Disagreement, find_conflict, find_disagreement, find_dominant
from regxl.analysis.drivers import Drivers, GapSource, find_drivers, find_gap_source
from regxl.analysis.leads import DependenceColumns, Lead, PairedTest, find_best_set, find_lead, get_dependence_columns
from regxl.analysis.metric_ranking import MATERIAL_SHARE, rank_models
from regxl.analysis.metric_selection import SelectionReason
from regxl.analysis.score_findings import ScoreFindings
from regxl.analysis.value_added import ValueAdded, find_value_added
from regxl.core.dependence import Dependence
from regxl.core.losses import Losses
from regxl.core.metric import Metric
from regxl.core.metrics import MAE, MEDAE, RMSE
from regxl.core.significance import run_paired_tests

_MAX_CONTENDERS = 3
_MAX_CHARTED_MODELS = 8
_MAX_LISTED_DRIVERS = 8
_MAX_DECIDING_CASES = 3
_MIN_MATERIAL_DRIVER_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class RankingFindings(ScoreFindings):
    _case_dependence: Dependence = field(init=False, repr=False)

    def __post_init__(self) -> None:
        cases = replace(self.cases, periods=None) if self.dataset.column_schema.ignores_inferred_periods else self.cases
        object.__setattr__(self, "_case_dependence", Dependence(cases, self.options.horizon, self.options.independent))
        super().__post_init__()

    # Model choice

    @cached_property
    def contender_indexes(self) -> list[int]:
        """Up to _MAX_CONTENDERS winners on the deciding metric, MAE, RMSE and MedAE. Of two models, both."""
        if len(self.models) <= 2:
            return list(self.cases.model_indexes)
        metrics = (self.deciding_metric, MAE, RMSE, MEDAE)
        winners = dict.fromkeys(model for metric in metrics for model in self.scorer.find_best_models(metric)[:1])
        return list(winners)[:_MAX_CONTENDERS]

    @cached_property
    def charted_models(self) -> list[int]:
        """Up to _MAX_CHARTED_MODELS indexes, in column order. The current model and the winners take precedence."""
        candidates = [] if self.current is None else [self.current]
        candidates += self.contender_indexes
        if self._disagreement:
            candidates += [self._disagreement.lenient_winner, self._disagreement.strict_winner]
        candidates += rank_models(self.scorer, self.deciding_metric)
        return sorted(list(dict.fromkeys(candidates))[:_MAX_CHARTED_MODELS])

    @cached_property
    def recommendation(self) -> tradeoffs.Recommendation | None:
        """None unless the user's priority decides between several models."""
        if self.metric_selection.reason is not SelectionReason.PRIORITY or len(self.models) < 2:
            return None
        return tradeoffs.build_recommendation(self.get_ranking(self.deciding_metric), list(self.rankings.values()))

    @cached_property
    def value_added(self) -> list[ValueAdded]:
        """The gains over the baseline on each metric of `rankings`. Empty without a baseline."""
        if self.baseline is None:
            return []
        return [
            entry
            for ranking in self.rankings.values()
            for entry in find_value_added(self.scorer, ranking.metric, self.baseline)
        ]

    # Significance

    def get_lead(self, metric: Metric) -> Lead | None:
        """Return the leader's paired tests on `metric`, or None if it cannot be tested."""
        return self._get_cached_result("lead", metric, partial(find_lead, dependence=self._case_dependence))

    def run_paired_test(self, metric: Metric, model: int, reference_model: int) -> PairedTest:
        """Return the test of `model` minus `reference_model`, without adjustment for the other models."""
        return run_paired_tests(Losses(self.scorer, metric), reference_model, [model], self._case_dependence)[0]

    @cached_property
    def dependence(self) -> DependenceColumns:
        return get_dependence_columns(self.dataset, self._case_dependence)

    @cached_property
    def best_set(self) -> list[str]:
        return find_best_set(self.get_ranking(self.deciding_metric), self.get_lead(self.deciding_metric))

    @cached_property
    def leads(self) -> list[Lead]:
        """The tests to report: on one metric, or on two that conflict. More would raise the false-positive rate."""
        if self.fallback_selection:
            metrics = [self.deciding_metric, self.fallback_selection.metric]
        elif self._is_default_selection or not self.deciding_metric.sums_losses:
            metrics = [MAE, RMSE] if self._mae_rmse_disagreement else [RMSE]
        else:
            metrics = [self.deciding_metric]
        return [lead for lead in map(self.get_lead, metrics) if lead]

    # Sources of the gap

    @cached_property
    def _disagreement(self) -> Disagreement | None:
        return find_disagreement(self.scorer)

    @property
    def _mae_rmse_disagreement(self) -> Disagreement | None:
        return self._disagreement if self._disagreement and self._disagreement.lenient is MAE else None

    @cached_property
    def conflict(self) -> Conflict | None:
        return find_conflict(self.scorer, self._disagreement) if self._disagreement else None

    @cached_property
    def dominant(self) -> str | None:
        return find_dominant(self.scorer)

    @cached_property
    def is_conflict_material(self) -> bool:
        """Whether `conflict` is worth reporting. MAE against RMSE always is.

        MedAE against MAE needs both gaps to reach MATERIAL_SHARE, and no third metric to decide."""
        if self._disagreement is None:
            return False
        if self._mae_rmse_disagreement:
            return True
        medae_gap = self.get_ranking(MEDAE).compute_shortfall(self.models[self._disagreement.strict_winner])
        mae_gap = self.get_ranking(MAE).margin
        is_relevant = self._is_default_selection or self.deciding_metric in (MAE, MEDAE)
        return min(medae_gap, mae_gap) >= MATERIAL_SHARE and is_relevant and not self.metrics_won_by_zero

    @cached_property
    def explained_pair(self) -> tuple[Metric, int, int] | None:
        """The metric, leader and rival whose gap the report explains. None without two scored models."""
        metric, disagreement = self._loss_metric, self._mae_rmse_disagreement
        if disagreement and metric is RMSE:
            return RMSE, disagreement.strict_winner, disagreement.lenient_winner
        order = rank_models(self.scorer, metric)
        return (metric, order[0], order[1]) if len(order) > 1 else None

    @cached_property
    def drivers(self) -> Drivers | None:
        """The cases that contribute most to the gap of `explained_pair`. None if no case contributes."""
        if self.explained_pair is None:
            return None
        drivers = find_drivers(self.scorer, *self.explained_pair, _MAX_LISTED_DRIVERS)
        return drivers if drivers.case_indexes else None

    @property
    def are_drivers_material(self) -> bool:
        """Whether the cases of `drivers` account for half of the gap. True if the models tie, so shares are NaN."""
        return self.drivers is not None and not sum(map(abs, self.drivers.shares)) < _MIN_MATERIAL_DRIVER_SHARE

    @cached_property
    def deciding_cases(self) -> list[int]:
        """The cases whose removal ends the lead of `explained_pair`. Empty if they are many, or it is significant."""
        if not self.explained_pair or not self.drivers:
            return []
        metric, leader, rival = self.explained_pair
        lead = self.get_lead(metric)
        if lead and lead.is_real:
            return []
        flip_count = Losses(self.scorer, metric).count_cases_to_flip(leader, rival) or 0
        leader_cases = [
            case for case, share in zip(self.drivers.case_indexes, self.drivers.shares, strict=True) if share > 0
        ]
        max_count = min(len(leader_cases), _MAX_DECIDING_CASES, len(self.cases) / 3)
        return leader_cases[:flip_count] if flip_count <= max_count else []

    @cached_property
    def gap_source(self) -> GapSource | None:
        return find_gap_source(self.scorer, *self.explained_pair) if self.explained_pair else None

    @cached_property
    def gap_sources(self) -> list[GapSource]:
        """The source of the gap of `explained_pair`, after that of the MAE gap if MAE and RMSE conflict.

        A gap below twice MATERIAL_SHARE is omitted."""
        if self.explained_pair is None:
            return []
        pairs = [self.explained_pair]
        disagreement = self._mae_rmse_disagreement
        if disagreement and self._loss_metric is RMSE:
            pairs.insert(0, (MAE, disagreement.lenient_winner, disagreement.strict_winner))
        sources = (
            find_gap_source(self.scorer, metric, leader, rival)
            for metric, leader, rival in pairs
            if self.get_ranking(metric).compute_shortfall(self.models[rival]) >= 2 * MATERIAL_SHARE
        )
        return [source for source in sources if source]
