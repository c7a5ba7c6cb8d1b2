"""The cases on which every model is scored."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from regxl.errors import InputError

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]

_MIN_MEAN_RUN_LENGTH = 8


@dataclass(frozen=True)
class Timeline:
    """For each case, the code of its series and its position in time. Consecutive periods are 1 apart."""

    series: Indexes
    positions: Indexes


class CaseOrigin(Protocol):
    """The source location of each case, for findings and error messages."""

    @property
    def noun(self) -> str:
        """The kind of location that `get_label` returns: "row", "column", "cell" or "index"."""

    def get_label(self, case: int) -> Hashable: ...

    def format_key(self, case: int) -> str:
        """Return the key of `case`, such as `SKU 1004, 2024-03`, or an empty string if the cases have no keys."""

    def get_address(self, case: int, model: int | None) -> str:
        """Return the address of the prediction of `model`, or of the observed value if `model` is None."""

    def build_timeline(self, cases: Cases) -> Timeline:
        """Return the time order of `cases`. If it is unknown, raise InputError with a clause of cause and fix."""


@dataclass(frozen=True)
class Labels:
    """The group, cluster or period of each case. Numbers and dates ascend; text is in order of first occurrence."""

    codes: Indexes
    names: Sequence[str | float]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def run_starts(self) -> Indexes | None:
        """The start index of each run of equal labels. None unless the runs are long, as in data sorted by series."""
        is_boundary = self.codes[1:] != self.codes[:-1]
        if np.count_nonzero(is_boundary) < len(is_boundary) / _MIN_MEAN_RUN_LENGTH:
            return np.append(0, np.flatnonzero(is_boundary) + 1)
        return None

    @cached_property
    def counts(self) -> Indexes:
        if self.run_starts is None:
            return np.bincount(self.codes, minlength=len(self))
        run_lengths = np.diff(self.run_starts, append=len(self.codes))
        return np.bincount(self.codes[self.run_starts], run_lengths, len(self)).astype(np.intp)

    @cached_property
    def members_by_size(self) -> list[tuple[Indexes, Indexes]]:
        """For each group size: the codes of that size, and a matrix of their case indexes with one row per code."""
        order = np.argsort(self.codes.astype(np.min_scalar_type(len(self))), kind="stable")
        group_starts = np.cumsum(self.counts) - self.counts
        codes_by_size = np.argsort(self.counts, kind="stable")
        sizes, size_starts = np.unique(self.counts[codes_by_size], return_index=True)
        return [
            (codes, order[group_starts[codes, None] + np.arange(size)])
            for size, codes in zip(sizes, np.split(codes_by_size, size_starts[1:]), strict=True)
            if size
        ]

    def sum_values(self, values: Floats) -> Floats:
        """Return the sum of the per-case `values` for each label."""
        codes = self.codes
        if self.run_starts is not None:
            codes = codes[self.run_starts]
            values = np.add.reduceat(values, self.run_starts, dtype=float)
        sums = np.zeros(len(self))
        np.add.at(sums, codes, values)
        return sums

    def encode_pairs(self, other: Labels) -> Labels | None:
        """Return a label for each pair of labels that occurs, or None if no two cases share a pair."""
        pairs = self.codes.astype(np.int64) * len(other) + other.codes
        if np.diff(np.sort(pairs)).all():
            return None
        distinct_pairs, codes = np.unique(pairs, return_inverse=True)
        return Labels(codes, range(len(distinct_pairs)))


@dataclass(frozen=True)
class Cases:
    """Parallel arrays with one element per case. Values are finite and weights are positive."""

    observed: Floats
    predicted: tuple[Floats, ...]
    names: tuple[str, ...]
    origin: CaseOrigin
    weights: Floats | None = None
    errors_only: bool = False
    """Whether only signed errors are known: `observed` is zero and `predicted` holds the errors, negated."""
    groups: Labels | None = None
    clusters: Labels | None = None
    """The series, policies or other units whose cases may be related."""
    periods: Labels | None = None
    """The period of each case. The codes increase with time."""
    scales: Mapping[str, float | Floats] = field(default_factory=dict)
    """The denominators of MASE and RMSSE, by metric name: one number, or one per case."""
    quantiles: tuple[Mapping[float, Floats], ...] = ()
    """For each model, its quantiles by ascending level. Empty if no model has any."""

    def __len__(self) -> int:
        return len(self.observed)

    @property
    def model_indexes(self) -> range:
        return range(len(self.names))

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def repeated_actuals(self) -> Labels | None:
        """A label for each actual, where a cluster and period has one actual but several cases, as with forecast lags.

        None where every case has an actual of its own."""
        if self.periods is None or self.errors_only:
            return None
        cells = self.periods if self.clusters is None else self.clusters.encode_pairs(self.periods)
        if cells is None or cells.counts.max() == 1:
            return None
        actuals = np.empty(len(cells))
        actuals[cells.codes] = self.observed
        return cells if np.array_equal(actuals[cells.codes], self.observed) else None

    @cached_property
    def timeline(self) -> Timeline:
        return self.origin.build_timeline(self)

    def require_observed(self, subject: str) -> None:
        """Raise InputError, naming `subject`, if only signed errors are known."""
        if self.errors_only:
            raise InputError(f"{subject} needs the observed values and the predictions, not only their errors.")

    def get_quantiles(self, model: int) -> Mapping[float, Floats]:
        return self.quantiles[model] if self.quantiles else {}

    def compute_errors(self, model: int) -> Floats:
        return self.observed - self.predicted[model]
