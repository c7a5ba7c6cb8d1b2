"""Attributes the gap between two models to single cases, and to subsets of the cases."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from regxl.core.bands import build_bands
from regxl.core.losses import Losses, find_largest_indexes
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.core.sums import compute_weighted_sum

DEFAULT_DRIVER_COUNT = 10
# A subset explains a gap if it accounts for most of it, and for far more than its share of the weight.
_MIN_GAP_SHARE = 0.75
_MIN_EXCESS_OVER_WEIGHT_SHARE = 0.4
_MIN_SUBSET_CASES = 10


@dataclass(frozen=True)
class Drivers:
    """The cases that contribute most to the gap, in either direction. Each list has one entry per case."""

    metric: str
    case_indexes: list[int]
    labels: list[Hashable]
    errors: dict[str, list[float]]
    """By model."""
    shares: list[float]
    """Each case's share of the gap: negative if it favours the rival, and NaN if the models tie."""


def find_drivers(scorer: Scorer, metric: Metric, first_model: int, second_model: int, max_count: int) -> Drivers:
    """Return up to `max_count` cases, largest contribution first. Cases that contribute 0 are omitted."""
    cases = scorer.cases
    losses = Losses(scorer, metric)
    leader = losses.find_leader(first_model, second_model)
    if leader == second_model:
        gains = losses.compute_gains(second_model, first_model)
    else:
        gains = losses.compute_gains(first_model, second_model)
    largest_indexes = find_largest_indexes(np.abs(gains), min(max_count, len(gains)))
    indexes = [index for index in largest_indexes.tolist() if gains[index]]
    total_gain = math.nan if leader is None else compute_weighted_sum(gains)
    errors = {
        cases.names[model]: (cases.observed[indexes] - cases.predicted[model][indexes]).tolist()
        for model in (first_model, second_model)
    }
    labels = list(map(cases.origin.get_label, indexes))
    return Drivers(metric.label, indexes, labels, errors, (gains[indexes] / total_gain).tolist())


@dataclass(frozen=True)
class GapSource:
    """The subset of the cases in which one model's lead over another arises. It is descriptive, not a test."""

    metric: str
    leader: str
    rival: str
    part: str
    """A phrase that follows "the cases", such as "whose observed value is 0"."""
    cases: int
    weight_share: float
    gap_share: float
    """Above 1 where the rival is the better on the other cases."""


def find_gap_source(scorer: Scorer, metric: Metric, first_model: int, second_model: int) -> GapSource | None:
    """Return the first subset that explains the gap, or None.

    The subsets are by observed value: 0, not 0, the highest quintile and the lowest quintile."""
    cases = scorer.cases
    losses = Losses(scorer, metric)
    leader = losses.find_leader(first_model, second_model)
    if leader is None or cases.errors_only:
        return None
    rival = second_model if leader == first_model else first_model
    gains = losses.compute_gains(leader, rival)
    is_zero = cases.observed == 0
    quintiles = build_bands(cases.observed, None, 5)
    subset_masks = {
        "whose observed value is 0": is_zero,
        "whose observed value is not 0": ~is_zero,
        "with the highest observed values": quintiles.codes == len(quintiles) - 1,
        "with the lowest observed values": quintiles.codes == 0,
    }
    total_gain = compute_weighted_sum(gains)
    for description, mask in subset_masks.items():
        case_count = int(np.count_nonzero(mask))
        gap_share = compute_weighted_sum(gains * mask) / total_gain
        weight_share = float(scorer.overall.mean(mask.astype(np.float64)))
        min_gap_share = max(_MIN_GAP_SHARE, weight_share + _MIN_EXCESS_OVER_WEIGHT_SHARE)
        if case_count >= _MIN_SUBSET_CASES and gap_share >= min_gap_share:
            leader_name, rival_name = cases.names[leader], cases.names[rival]
            return GapSource(metric.label, leader_name, rival_name, description, case_count, weight_share, gap_share)
    return None
