"""The third layer of Findings: the periodic review of the model in use."""

from dataclasses import dataclass, replace
from functools import cached_property

from regxl.analysis.by_lag import LagScores, find_lag_scores
from regxl.analysis.changes import ScoreChange, SincePrevious, compare_snapshots
from regxl.analysis.decision import Decision, decide_replacement
from regxl.analysis.latest_period import LatestPeriod, find_latest_period
from regxl.analysis.metric_selection import are_counts
from regxl.analysis.over_time import find_horizons
from regxl.analysis.ranking_findings import RankingFindings
from regxl.analysis.snapshot import ActionList, Snapshot, list_score_settings
from regxl.analysis.top_errors import TopError, find_top_errors, get_series_role
from regxl.analysis.totals import Totals, compute_totals
from regxl.cells.values import format_cell
from regxl.core.cases import Cases, Floats
from regxl.core.dislocation import DislocationBand, compute_dislocation
from regxl.core.top_errors import compute_total_weights
from regxl.options import Role

__all__ = ["LARGE_CHANGE", "DislocationBand", "ReviewFindings"]

LARGE_CHANGE = 0.2
"""A change of premium beyond this fraction is one that a customer notices. It is an edge of the dislocation bands."""


@dataclass(frozen=True, eq=False)
class ReviewFindings(RankingFindings):
    @property
    def cases_with_dependence(self) -> Cases:
        """`cases`, without their clusters and periods if the option `independent` is set."""
        return replace(self.cases, clusters=None, periods=None) if self.options.independent else self.cases

    @property
    def reviewed_model_index(self) -> int:
        return self.leader_index if self.current is None else self.current

    @property
    def reviewed_model(self) -> str:
        """The current model, or else the leader."""
        return self.models[self.reviewed_model_index]

    @cached_property
    def decision(self) -> Decision | None:
        """None without a current model and a challenger. It never uses a metric on which predicting 0 wins."""
        if self.current is None:
            return None
        metric = (self.fallback_selection or self.metric_selection).metric
        other_rankings = [
            self.get_ranking(key_metric)
            for key_metric in self.key_metrics
            if key_metric.label not in self.metrics_won_by_zero
        ]
        unfloored_score = self.get_ranking(metric.ranking_metric).scores[self.reviewed_model]
        return decide_replacement(
            self.get_ranking(metric), self.get_lead(metric), self.reviewed_model, unfloored_score, other_rankings
        )

    # Changes since the previous sheet

    @cached_property
    def snapshot(self) -> Snapshot:
        rankings = map(self.get_ranking, [*self.metrics, *self.key_metrics, self.deciding_metric])
        action_list = None
        if self.top_errors:
            shares = {format_cell(entry.group): entry.share for entry in self.top_errors}
            action_list = ActionList(
                self.reviewed_model, self.series_heading, self.dataset.get_heading(Role.UNIT_VALUE), shares
            )
        return Snapshot(
            case_count=len(self.cases),
            scores={
                ranking.metric.label: {model: ranking.scores[model] for model in ranking.order} for ranking in rankings
            },
            settings=list_score_settings(self.dataset, self.options),
            filters=list(self.options.load_keywords.get("only", ())),
            last_periods=list(self.dataset.period_sequence[-2:]),
            action_list=action_list,
        )

    @cached_property
    def since_previous(self) -> SincePrevious | None:
        if not self.options.previous:
            return None
        time_headings = [self.dataset.columns[index].heading for index in self.dataset.column_schema[Role.TIME]]
        return compare_snapshots(self.snapshot, self.options.previous, self.scorer, self.deciding_metric, time_headings)

    @property
    def changes(self) -> dict[str, ScoreChange]:
        """By model, on the deciding metric. Empty without a previous sheet."""
        return self.since_previous.scores if self.since_previous else {}

    # Planning

    @cached_property
    def by_lag(self) -> list[LagScores]:
        return find_lag_scores(self.cases, find_horizons(self.dataset.factors))

    @cached_property
    def top_errors(self) -> list[TopError]:
        return find_top_errors(self.dataset, self.reviewed_model_index, self._total_weights)

    @property
    def series_heading(self) -> str:
        """The heading of the column that `top_errors` groups by."""
        return self.dataset.get_heading(get_series_role(self.cases))

    @cached_property
    def latest_period(self) -> LatestPeriod | None:
        if not self.dataset.has_period_order:
            return None
        return find_latest_period(self.scorer, self.deciding_metric, self.reviewed_model_index)

    # Pricing and totals

    @cached_property
    def totals(self) -> Totals | None:
        """None for signed errors."""
        if self.cases.errors_only:
            return None
        is_count = self.is_exposure_weighted and are_counts(self.cases.observed * self._total_weights)
        return compute_totals(self.dataset, self._total_weights, self.is_exposure_weighted, is_count)

    @cached_property
    def _total_weights(self) -> Floats:
        return compute_total_weights(self.cases) / self.dataset.weight_unit

    @cached_property
    def dislocation(self) -> dict[str, list[DislocationBand]]:
        """By challenger. Empty without a current model, and for signed errors."""
        if self.current is None or self.cases.errors_only:
            return {}
        return {
            name: compute_dislocation(self.cases_with_dependence, self.current, model)
            for model, name in enumerate(self.models)
            if model != self.current
        }

    @cached_property
    def large_changes(self) -> dict[str, tuple[float, float]]:
        """By challenger, the shares of the cases that it lowers, and that it raises, by more than LARGE_CHANGE."""
        return {
            challenger: (
                sum(band.case_share for band in bands if band.upper is not None and band.upper <= -LARGE_CHANGE),
                sum(band.case_share for band in bands if band.lower is not None and band.lower >= LARGE_CHANGE),
            )
            for challenger, bands in self.dislocation.items()
        }
