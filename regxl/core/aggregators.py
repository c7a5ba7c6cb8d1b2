"""Weighted reductions of per-case values. A metric written against `Aggregator` works overall and by group."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from regxl.core.cases import Floats, Labels
from regxl.core.medians import compute_median, compute_row_medians
from regxl.core.sums import compute_weighted_sum

Score = Any
"""One numpy float from `OverallAggregator`; an array with one value per group from `GroupAggregator`."""
Term = Callable[..., Floats]
"""Returns a new array with one value per case, which depends on that case's arguments alone."""

# A mean square outside this range is recomputed in another unit, to avoid overflow and underflow.
_MIN_SAFE_MEAN_SQUARE = 1e-140
_MAX_SAFE_MEAN_SQUARE = 1e140
_CHUNK_LENGTH = 32_768


class Aggregator(ABC):
    """Weighted statistics of per-case values. The reductions have numpy's names."""

    weights: Floats | None
    total_weight: Score
    count: Score

    @abstractmethod
    def sum(self, values: Floats) -> Score: ...

    @abstractmethod
    def max(self, values: Floats) -> Score: ...

    @abstractmethod
    def median(self, values: Floats) -> Score: ...

    @abstractmethod
    def apply(self, score_function: Callable[..., Floats], *arrays: np.ndarray) -> Score:
        """Return `score_function(*arrays, weights)` for each group. The function reduces along the last axis."""

    @abstractmethod
    def broadcast_to_cases(self, score: Score) -> Any:
        """Return the `score` of each case's group, in a form that broadcasts against the cases."""

    @abstractmethod
    def compute_duplicate_shares(self, labels: Labels) -> tuple[Floats, Score]:
        """Return case weights that sum to 1 over each label within a group, and the number of distinct labels."""

    def mean(self, values: Floats) -> Score:
        return self.sum(values) / self.total_weight

    def sum_terms(self, term: Term, *arguments: Any) -> Score:
        """Return the weighted sum of `term(*arguments)`."""
        return self.sum(term(*arguments))

    def compute_mean_square(self, term: Term, *arguments: Any) -> tuple[Score, Score]:
        """Return the mean of (`term(*arguments)` / unit)², and the unit.

        The unit is 1, unless the squares would overflow or underflow."""
        mean_square = self.sum_terms(partial(_compute_squares, term), *arguments) / self.total_weight
        is_safe = (mean_square > _MIN_SAFE_MEAN_SQUARE) & (mean_square < _MAX_SAFE_MEAN_SQUARE)
        # all() is slow on a numpy scalar.
        is_all_safe = is_safe.all() if is_safe.ndim else is_safe
        if is_all_safe:
            return mean_square, 1.0
        values = term(*arguments)
        mean_magnitude = self.mean(np.abs(values, values))
        if np.all(is_safe | (mean_magnitude == 0)):
            return mean_square, 1.0
        unit = np.ldexp(0.5, np.frexp(self.max(values))[1])
        return self.mean(np.square(values / self.broadcast_to_cases(unit))), unit


class OverallAggregator(Aggregator):
    def __init__(self, count: int, weights: Floats | None) -> None:
        self.count = count
        self.weights = weights
        self.total_weight: float = float(count) if weights is None else compute_weighted_sum(weights)

    def sum(self, values: Floats) -> Score:
        return np.float64(compute_weighted_sum(values, self.weights))

    def max(self, values: Floats) -> Score:
        return values.max()

    def median(self, values: Floats) -> Score:
        return np.float64(compute_median(values, self.weights, self.total_weight))

    def apply(self, score_function: Callable[..., Floats], *arrays: np.ndarray) -> Score:
        return np.float64(score_function(*arrays, self.weights))

    def broadcast_to_cases(self, score: Score) -> Any:
        return score

    def compute_duplicate_shares(self, labels: Labels) -> tuple[Floats, Score]:
        return 1 / labels.counts[labels.codes], np.count_nonzero(labels.counts)

    def sum_terms(self, term: Term, *arguments: Any) -> Score:
        """Compute the terms in chunks, so that their temporary arrays stay in the processor's cache."""
        if self.count <= _CHUNK_LENGTH:
            return self.sum(term(*arguments))
        total = np.float64(0)
        for start in range(0, self.count, _CHUNK_LENGTH):
            weights, *chunks = _slice_cases((self.weights, *arguments), slice(start, start + _CHUNK_LENGTH))
            total += compute_weighted_sum(term(*chunks), weights)
        return total


class GroupAggregator(Aggregator):
    def __init__(self, groups: Labels, weights: Floats | None) -> None:
        self.groups = groups
        self.weights = weights
        self.count = groups.counts
        self.total_weight = self.count * 1.0 if weights is None else groups.sum_values(weights)

    def sum(self, values: Floats) -> Score:
        return self.groups.sum_values(values if self.weights is None else values * self.weights)

    def max(self, values: Floats) -> Score:
        maxima = np.full(len(self.groups), -math.inf)
        np.maximum.at(maxima, self.groups.codes, values)
        return maxima

    def median(self, values: Floats) -> Score:
        return self.apply(compute_row_medians, values)

    def apply(self, score_function: Callable[..., Floats], *arrays: np.ndarray) -> Score:
        """Score groups of equal size as the rows of one matrix, which is much faster than sorting all cases."""
        scores = np.full(len(self.groups), math.nan)
        for group_indexes, case_indexes in self.groups.members_by_size:
            weights = None if self.weights is None else self.weights.take(case_indexes)
            scores[group_indexes] = score_function(*(array.take(case_indexes) for array in arrays), weights)
        return scores

    def broadcast_to_cases(self, score: Score) -> Any:
        return score[self.groups.codes]

    def compute_duplicate_shares(self, labels: Labels) -> tuple[Floats, Score]:
        pairs = self.groups.encode_pairs(labels)
        shares = np.ones(len(labels.codes)) if pairs is None else 1 / pairs.counts[pairs.codes]
        return shares, self.groups.sum_values(shares)


def _compute_squares(term: Term, *arguments: Any) -> Floats:
    values = term(*arguments)
    return np.square(values, values)


def _slice_cases(argument: Any, rows: slice) -> Any:
    """Return `argument` with each per-case array, also within a tuple or a mapping, cut to `rows`."""
    if isinstance(argument, np.ndarray):
        return argument[rows] if argument.ndim else argument
    if isinstance(argument, tuple):
        return tuple([_slice_cases(item, rows) for item in argument])
    if isinstance(argument, Mapping):
        return {key: _slice_cases(item, rows) for key, item in argument.items()}
    return argument


def compute_mean_magnitude(aggregator: Aggregator, observed: Floats) -> Score:
    """Return the weighted mean of |`observed`|, or NaN where it is 0."""
    magnitude = aggregator.sum_terms(np.abs, observed) / aggregator.total_weight
    return np.where(magnitude > 0, magnitude, np.nan)[()]
