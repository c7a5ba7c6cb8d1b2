"""Paired tests of the leader against each rival, and the set of models that are not significantly worse."""

from dataclasses import dataclass

from regxl.analysis.metric_ranking import MetricRanking, rank_models
from regxl.core.dependence import Dependence
from regxl.core.losses import Losses
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.core.significance import MIN_CLAIMS, SIGNIFICANCE_LEVEL, PairedTest, Verdict, run_paired_tests
from regxl.dataset.dataset import Dataset
from regxl.options import Role

__all__ = ["MIN_CLAIMS", "SIGNIFICANCE_LEVEL", "PairedTest", "Verdict"]


@dataclass(frozen=True)
class Lead:
    metric: str
    leader: str
    duels: tuple[PairedTest, ...]
    """The test against each rival, nearest rival first."""

    @property
    def is_real(self) -> bool:
        return all(test.verdict is Verdict.REAL for test in self.duels)


@dataclass(frozen=True)
class DependenceColumns:
    """The headings of the columns that the test used as clusters and as periods; None where it used none."""

    clusters: str | None
    time: str | None


def get_dependence_columns(dataset: Dataset, dependence: Dependence) -> DependenceColumns:
    """Return the columns that `dependence` uses. A column without a heading is named by its role."""

    def get_column_name(role: Role) -> str:
        return dataset.get_heading(role) or role.value.name

    return DependenceColumns(
        clusters=get_column_name(Role.CLUSTER) if dependence.clusters else None,
        time=get_column_name(Role.TIME) if dependence.periods else None,
    )


def find_lead(scorer: Scorer, metric: Metric, dependence: Dependence) -> Lead | None:
    """Return the leader's paired tests, or None if `metric` has no test or fewer than two models have a score."""
    order = rank_models(scorer, metric) if metric.sums_losses else []
    if len(order) < 2:
        return None
    tests = run_paired_tests(Losses(scorer, metric), order[0], order[1:], dependence)
    return Lead(metric.label, scorer.cases.names[order[0]], tuple(tests))


def find_best_set(ranking: MetricRanking, lead: Lead | None) -> list[str]:
    """Return the leader, then each model that is not significantly worse. If `lead` is None, return every model."""
    worse_models = {test.rival for test in lead.duels if test.verdict is Verdict.REAL} if lead else set()
    return [model for model in ranking.order if model not in worse_models]
