"""Selection of the variance estimator for a mean of cases that are related by series, period or row order."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from regxl.core import row_structure
from regxl.core.cases import Cases, Floats, Labels
from regxl.core.variance import (
    MIN_SERIES_LENGTH,
    Unit,
    VarianceEstimate,
    combine_two_way,
    estimate_bartlett_variance,
    estimate_iid_variance,
    estimate_random_walk_variance,
    estimate_robust_variance,
    estimate_serial_variance,
)
from regxl.errors import InputError

# So few clusters or periods cannot be generalized from, so inference is conditional on those in the data.
_MAX_FIXED_UNITS = 4
# Conditional inference needs enough cases within the units to estimate a variance from.
_MIN_CASES_PER_FIXED_UNIT = 5
# Below this many rows per period, row order cannot reveal unlabelled series.
_MIN_ROWS_PER_PERIOD = 8


def is_fixed_effect(labels: Labels | None) -> bool:
    """Return whether `labels` has so few units that they are fixed effects instead of a sample."""
    if labels is None:
        return False
    return 1 < len(labels) <= min(_MAX_FIXED_UNITS, len(labels.codes) / _MIN_CASES_PER_FIXED_UNIT)


def drop_fixed_effects(cases: Cases) -> Cases:
    """Return `cases` with only the clusters and periods that are sampling units."""
    return replace(
        cases,
        clusters=None if is_fixed_effect(cases.clusters) else cases.clusters,
        periods=None if is_fixed_effect(cases.periods) else cases.periods,
    )


class Dependence:
    """The dependence structure of one set of cases. With `horizon=None`, autocorrelation is estimated from the data.

    Raises InputError if `horizon` conflicts with `independent` or with the number of cases."""

    def __init__(self, cases: Cases, horizon: int | None = None, independent: bool = False) -> None:
        steps_ahead = horizon or 1
        if steps_ahead > 1 and independent:
            raise InputError(
                f"Rows cannot be both independent and forecast with horizon={horizon}. Omit independent or horizon."
            )
        if steps_ahead > 1 and steps_ahead >= len(cases):
            raise InputError(
                f"horizon={horizon} requires more than {horizon} cases, and there are {len(cases)}. Lower horizon."
            )
        self._cases = cases
        self.horizon = horizon
        clusters, periods = (None, None) if independent else _select_labels(cases, steps_ahead)
        is_panel = clusters is not None or (periods is not None and len(periods) < len(cases))
        self.is_textbook = independent or (horizon is not None and not is_panel)
        """Whether the options select the Diebold-Mariano test, whose figures are then reported unadjusted."""
        if self.is_textbook and steps_ahead == 1:
            periods = None
        labels_by_unit: dict[Unit, Labels | None] = {"clusters": clusters, "periods": periods}
        self.fixed_effects = {
            unit: labels for unit, labels in labels_by_unit.items() if labels and is_fixed_effect(labels)
        }
        """The clusters or periods on which the test is conditional."""
        self.clusters = None if "clusters" in self.fixed_effects else clusters
        self.periods = None if "periods" in self.fixed_effects else periods

    def estimate_variance(self, influence_values: Floats, models: tuple[int, int]) -> VarianceEstimate:
        """Return the variance of the sum of `influence_values`, which are those of the loss difference of `models`."""
        if self.periods:
            return self._estimate_with_periods(influence_values, self.periods, models)
        if not self.clusters:
            return self._estimate_from_row_order(self._remove_fixed_effects(influence_values), models)
        by_cluster = self._estimate_by_label(influence_values, self.clusters, "clusters")
        if (self.horizon or 1) == 1:
            return by_cluster
        by_row = self._estimate_from_row_order(influence_values, models)
        return replace(by_cluster, variance=max(by_cluster.variance, by_row.variance))

    def _estimate_with_periods(self, values: Floats, periods: Labels, models: tuple[int, int]) -> VarianceEstimate:
        if len(periods) == len(values) and not self.clusters:
            return replace(self._estimate_single_series(values, periods, models), unit="cases")
        by_period = self._estimate_by_label(values, periods, "periods")
        if self.horizon is None:
            over_time = estimate_serial_variance(by_period)
        else:
            # A panel's horizon can exceed its period count, where the small-sample factor is undefined.
            over_time = estimate_bartlett_variance(by_period, min(self.horizon, len(periods) // 2))
        if self.clusters:
            cell_sums = values if self._cells is None else self._cells.sum_values(values)
            by_cluster = self._estimate_by_label(values, self.clusters, "clusters")
            return combine_two_way(by_cluster, over_time, estimate_iid_variance(cell_sums).variance)
        if "clusters" in self.fixed_effects:
            return over_time
        by_row = estimate_iid_variance(values)
        across_series = self._estimate_across_unlabelled_series(by_row, periods, models)
        return combine_two_way(across_series, over_time, by_row.variance)

    def _estimate_single_series(self, values: Floats, periods: Labels, models: tuple[int, int]) -> VarianceEstimate:
        by_period = self._estimate_by_label(values, periods, "periods")
        if self.horizon is not None:
            return estimate_bartlett_variance(by_period, self.horizon)
        if self._is_random_walk(by_period, models, periods):
            return estimate_random_walk_variance(by_period)
        return estimate_serial_variance(by_period)

    def _estimate_across_unlabelled_series(
        self, by_row: VarianceEstimate, periods: Labels, models: tuple[int, int]
    ) -> VarianceEstimate:
        is_narrow = len(self._cases) < _MIN_ROWS_PER_PERIOD * len(periods)
        if self.horizon is not None or is_narrow or self._is_sorted:
            return by_row
        is_grouped_by_period = np.count_nonzero(np.diff(periods.codes)) < len(periods)
        if is_grouped_by_period:
            return self._estimate_by_cycle(by_row.unit_sums, models) or by_row
        return estimate_serial_variance(by_row)

    def _estimate_from_row_order(self, values: Floats, models: tuple[int, int]) -> VarianceEstimate:
        if self.is_textbook or self.horizon is not None:
            return estimate_bartlett_variance(estimate_iid_variance(values), self.horizon or 1)
        by_row = estimate_robust_variance(values, self._cases.weights, "cases")
        by_cluster = self._estimate_by_repeated_case(values)
        if self._is_sorted:
            return by_cluster or by_row
        if self._is_random_walk(by_row, models):
            return estimate_random_walk_variance(by_row)
        serial = estimate_serial_variance(by_row)
        by_cluster = by_cluster or self._estimate_by_cycle(values, models)
        if by_cluster is None:
            return serial
        return replace(combine_two_way(serial, by_cluster, by_row.variance), unit="cases")

    def _estimate_by_label(self, values: Floats, labels: Labels, unit: Unit) -> VarianceEstimate:
        if self.is_textbook:
            return estimate_iid_variance(labels.sum_values(values), unit)
        return estimate_robust_variance(labels.sum_values(values), self._sum_weights(labels), unit)

    def _estimate_by_repeated_case(self, values: Floats) -> VarianceEstimate | None:
        if self._repeated_cases is None:
            return None
        estimate = self._estimate_by_label(values, self._repeated_cases, "cases")
        return replace(estimate, repeats=int(self._repeated_cases.counts.max()))

    def _estimate_by_cycle(self, values: Floats, models: tuple[int, int]) -> VarianceEstimate | None:
        if len(values) < MIN_SERIES_LENGTH:
            return None
        # A bias in each series shows more clearly in a model's errors than in the loss differences.
        length = row_structure.find_cycle_length([values, *map(self._cases.compute_errors, models)])
        if not length:
            return None
        return replace(estimate_iid_variance(values.reshape(-1, length).sum(axis=0), "clusters"), cycle=length)

    def _is_random_walk(self, iid: VarianceEstimate, models: tuple[int, int], periods: Labels | None = None) -> bool:
        if not row_structure.may_be_random_walk(iid.unit_sums):
            return False
        rows = slice(None) if periods is None else np.argsort(periods.codes)
        predictions = [self._cases.predicted[model][rows] for model in models]
        return row_structure.has_single_origin(self._cases.observed[rows], predictions)

    def _remove_fixed_effects(self, values: Floats) -> Floats:
        for labels in self.fixed_effects.values():
            means = labels.sum_values(values) / self._sum_weights(labels)
            values = values - means[labels.codes] * self._cases.weights_or_ones
            # Each mean uses one degree of freedom.
            values *= np.sqrt((len(values) - 1) / (len(values) - len(labels)))
        return values

    def _sum_weights(self, labels: Labels) -> Floats:
        if self._cases.weights is None:
            return labels.counts.astype(np.float64)
        return labels.sum_values(self._cases.weights)

    @cached_property
    def _cells(self) -> Labels | None:
        """A label for each pair of a cluster and a period. None where no two cases share one."""
        assert self.clusters and self.periods
        return self.clusters.encode_pairs(self.periods)

    @cached_property
    def _is_sorted(self) -> bool:
        return len(self._cases) >= MIN_SERIES_LENGTH and row_structure.is_sorted_by_value(self._cases)

    @cached_property
    def _repeated_cases(self) -> Labels | None:
        return row_structure.find_repeated_cases(self._cases)


def _select_labels(cases: Cases, steps_ahead: int) -> tuple[Labels | None, Labels | None]:
    """Return the clusters and periods. A single cluster is kept only if nothing else describes the dependence."""
    periods = cases.periods if cases.periods and len(cases.periods) > 1 else None
    is_single_series = (
        cases.clusters is not None and len(cases.clusters) == 1 and (periods is not None or steps_ahead > 1)
    )
    return None if is_single_series else cases.clusters, periods
