"""Compares the models within each group, and finds whether pooling the groups changes the winner."""

from dataclasses import dataclass

import numpy as np

from regxl.analysis.metric_ranking import MATERIAL_SHARE, MetricRanking, build_metric_ranking
from regxl.core.groups import GroupScores, score_groups
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.errors import InputError


@dataclass(frozen=True)
class GroupComparison:
    """One metric in each group, pooled over all cases, and averaged over the groups."""

    scorer: Scorer
    table: GroupScores
    labels: list[str | float]
    case_counts: list[int]
    pooled: MetricRanking
    average: MetricRanking

    @property
    def clear_winners(self) -> np.ndarray:
        """`table.winners`, but only in the groups where some model trails by more than MATERIAL_SHARE."""
        scores = self.table.scores
        score_range = np.fmax.reduce(scores) - np.fmin.reduce(scores)
        return self.table.winners & (score_range > MATERIAL_SHARE * np.fmax.reduce(np.abs(scores)))


def compare_groups(scorer: Scorer, metric: Metric) -> GroupComparison:
    """Return the scores on `metric` by group. Raise InputError if the cases have no groups."""
    groups = scorer.cases.groups
    if groups is None:
        raise InputError("Scores by group need a range of groups. Pass groups, with one label for each case.")
    table = score_groups(scorer, metric)
    return GroupComparison(
        scorer,
        table,
        labels=list(groups.names),
        case_counts=groups.counts.tolist(),
        pooled=build_metric_ranking(scorer, metric, table.pooled),
        average=build_metric_ranking(scorer, metric, table.averages),
    )


@dataclass(frozen=True)
class Pooling:
    metric: str
    groups: int
    pooled: tuple[str, ...]
    on_average: tuple[str, ...]
    """The winners when each group counts once."""
    wins: dict[str, int]
    """The number of groups that each model wins outright."""
    ties: int
    skipped: int
    """The number of groups left out of the average because a score is undefined in them."""
    split_decisions: int
    """The number of groups in which MAE and RMSE have no winner in common."""


def find_pooling(
    comparison: GroupComparison, mae_comparison: GroupComparison, rmse_comparison: GroupComparison
) -> Pooling:
    """Return the pooled, average and per-group winners of `comparison`."""
    winners = comparison.table.winners
    winner_counts = winners.sum(axis=0)
    outright_win_counts = winners[:, winner_counts == 1].sum(axis=1)
    has_common_winner = (mae_comparison.table.winners & rmse_comparison.table.winners).any(axis=0)
    return Pooling(
        comparison.table.metric.label,
        groups=len(comparison.labels),
        pooled=comparison.pooled.best,
        on_average=comparison.average.best,
        wins=dict(zip(comparison.pooled.scores, outright_win_counts.tolist(), strict=True)),
        ties=int((winner_counts > 1).sum()),
        skipped=comparison.table.skipped_count,
        split_decisions=int((~has_common_winner).sum()),
    )
