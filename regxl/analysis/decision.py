"""Whether to replace the model in use."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from regxl.analysis.leads import Lead, PairedTest, Verdict
from regxl.analysis.metric_ranking import MetricRanking
from regxl.core.metric import Metric


class Action(Enum):
    REPLACE = "replace"
    """The challenger is ahead, and the test shows it."""
    UNPROVEN = "unproven"
    """The challenger is ahead, but that could be chance, or it cannot be tested."""
    KEEP = "keep"
    """No model is ahead of the current one."""


@dataclass(frozen=True)
class Decision:
    action: Action
    current: str
    challenger: str
    """The best of the other models."""
    metric: str
    current_score: float
    challenger_score: float
    gain: float
    """How much better the challenger is, in the metric's units. Negative where it is worse."""
    gain_interval: tuple[float, float]
    """At 95%, widened for the number of models. NaN without a test."""
    gain_share: float
    gain_share_interval: tuple[float, float]
    """`gain` and `gain_interval` as shares of the current model's loss. NaN for a metric with no loss, such as Gini."""
    verdict: Verdict
    p_value: float
    """Adjusted for the number of models."""
    cases_needed: int | None
    """See `PairedTest.cases_needed`."""
    current_wins_on: tuple[str, ...]
    """The other key metrics on which the current model beats the challenger."""


def decide_replacement(
    ranking: MetricRanking,
    lead: Lead | None,
    current: str,
    unfloored_score: float,
    other_rankings: Sequence[MetricRanking],
) -> Decision | None:
    """Return the decision on `ranking.metric`, or None unless `current` and another model have a score.

    `lead` is the test on that metric. `unfloored_score` is the score by which `current` is ranked, which for Accuracy
    can be below 0."""
    challenger = next((model for model in ranking.order if model != current), None)
    if challenger is None or current not in ranking.order:
        return None
    metric, current_score = ranking.metric, ranking.scores[current]
    trailing_model = current if ranking.order[0] == challenger else challenger
    if lead:
        test = next(test for test in lead.duels if test.rival == trailing_model)
    else:
        difference = ranking.scores[trailing_model] - ranking.scores[ranking.order[0]]
        test = PairedTest(trailing_model, Verdict.UNTESTABLE, difference)
    # `test.difference` is the trailing model's score minus the leader's.
    sign = 1 if (trailing_model == current) == (metric.better == "lower") else -1
    lower, upper = sorted((sign * test.lower, sign * test.upper))
    loss = _compute_loss(metric, current_score, unfloored_score) or math.nan
    if current in ranking.best:
        action = Action.KEEP
    elif test.verdict is Verdict.REAL:
        action = Action.REPLACE
    else:
        action = Action.UNPROVEN
    return Decision(
        action=action,
        current=current,
        challenger=challenger,
        metric=metric.label,
        current_score=current_score,
        challenger_score=ranking.scores[challenger],
        gain=sign * test.difference + 0.0,
        gain_interval=(lower, upper),
        gain_share=sign * test.difference / loss + 0.0,
        gain_share_interval=(lower / loss, upper / loss),
        verdict=test.verdict,
        p_value=test.adjusted_p_value,
        cases_needed=test.cases_needed,
        current_wins_on=tuple(
            other_ranking.metric.label
            for other_ranking in other_rankings
            if other_ranking.metric.label != metric.label and _is_ahead(other_ranking, current, challenger)
        ),
    )


def _compute_loss(metric: Metric, score: float, unfloored_score: float) -> float:
    """Return the loss that corresponds to `score`, or NaN if `metric` has no per-case loss."""
    if metric.better == "lower":
        return score
    return 1 - unfloored_score if metric.term else math.nan


def _is_ahead(ranking: MetricRanking, model: str, rival: str) -> bool:
    if not ranking.best or rival in ranking.best:
        return False
    difference = ranking.scores[rival] - ranking.scores[model]
    return difference > 0 if ranking.metric.better == "lower" else difference < 0
