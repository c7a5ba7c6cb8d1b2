"""Find the series that are sums of other series, from their names or from their values alone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations
from math import lgamma, log

import numpy as np

from regxl.cells.summary_labels import LabelKind, classify_label, has_summary_label
from regxl.checks.resolution import estimate_resolution
from regxl.core.cases import Floats, Indexes

UNKNOWN_LEVEL = -1
"""The level of a series that is in a hierarchy, and that may be a total or not."""

_PATH_SEPARATOR_PATTERN = re.compile(r"\s*[/\\|>:_]\s*|\s+-\s+")
_MAX_PATH_DEPTH = 8
_SIGNIFICANCE_LEVEL = 0.001
"""The false-alarm rate of one search over all of its subsets. All checks together may flag 1 clean table in 200."""
_FLOAT32_TOLERANCE = 1e-6
_MIN_MEMBERS = 2
_MIN_COMPLETE_PERIODS = 3
_MAX_LEVELS = 8
_MAX_SEARCHED_SERIES = 200
"""The searches by value take more than linear time in the number of series."""
_MAX_SOLVER_NODES = 200

type _Path = tuple[tuple[int, str], ...]
"""The components of a series' name that are not total labels, each with the index of its key column."""


def find_levels(values: Floats, names: Sequence[Sequence[str]]) -> Indexes:
    """Return the level of each series: 0 for the lowest, more for a total, or UNKNOWN_LEVEL.

    `values` is series by periods, with NaN for a missing case. `names` has each series' label in each key column."""
    resolution = estimate_resolution(values[~np.isnan(values)])
    levels = _find_named_levels(values, names, resolution)
    (remaining_indexes,) = np.nonzero(levels == 0)
    values = _select_complete_periods(values[remaining_indexes])
    order = np.argsort(np.abs(values).sum(axis=1), kind="stable")
    values = values[order]
    unnamed_levels = _find_balanced_levels(values, resolution)
    if not unnamed_levels.any() and len(values) <= _MAX_SEARCHED_SERIES:
        unnamed_levels = _find_unbalanced_levels(values, resolution)
    levels[remaining_indexes[order]] = np.where(unnamed_levels > 0, unnamed_levels + levels.max(), unnamed_levels)
    return levels


def _select_complete_periods(values: Floats) -> Floats:
    """Return the periods that every series has. If they are too few, take a missing case for a 0."""
    is_complete = ~np.isnan(values).any(axis=0)
    return values[:, is_complete] if is_complete.sum() >= _MIN_COMPLETE_PERIODS else np.nan_to_num(values)


def _is_sum(total: Floats, member_sum: Floats, member_count: int, resolution: float, log_hypotheses: float) -> bool:
    """Return whether `total` equals `member_sum`, up to rounding, and beyond chance among exp(`log_hypotheses`) tries.

    In each period with a nonzero total, an unrelated sum falls in the window of the largest discrepancy with a
    probability of at most the window's width over the total's standard deviation."""
    discrepancy = np.abs(total - member_sum).max()
    if discrepancy > resolution * (member_count + 1) / 2 + _FLOAT32_TOLERANCE * np.abs(total).max():
        return False
    window = 2 * discrepancy + resolution
    deviation = (total / window).std() if window else 0.0
    if deviation <= 1:
        return False
    return bool(log_hypotheses - np.count_nonzero(total) * log(deviation) <= log(_SIGNIFICANCE_LEVEL))


def _parse_paths(names: Sequence[Sequence[str]]) -> list[_Path]:
    # Most components recur in many names.
    is_summary = cache(has_summary_label)
    return [
        tuple(
            (index, component)
            for index, label in enumerate(labels)
            for component in _PATH_SEPARATOR_PATTERN.split(label.casefold())
            if not is_summary(component)
        )[:_MAX_PATH_DEPTH]
        for labels in names
    ]


def _find_named_levels(values: Floats, names: Sequence[Sequence[str]], resolution: float) -> Indexes:
    """Return the level of each series from `names`.

    A series is a total if its path is a subsequence of other series' paths, and the lowest of those sum to it."""
    paths = _parse_paths(names)
    known_paths, depths = set(paths), sorted(set(map(len, paths)))
    levels = np.zeros(len(paths), np.intp)
    has_evidence = False
    if len(depths) == 1:
        return levels
    descendants: dict[_Path, list[int]] = defaultdict(list)
    for series, path in enumerate(paths):
        for depth in depths[: depths.index(len(path))]:
            for ancestor in known_paths.intersection(combinations(path, depth)):
                descendants[ancestor].append(series)
    for series, path in enumerate(paths):
        members = [member for member in descendants.get(path, ()) if paths[member] not in descendants]
        # In a tree, "A/1" is not above "A/2/1". In a crossed grouping, "AU/Holiday" is above "AU/NSW/Holiday".
        subtree = [member for member in members if paths[member][: len(path)] == path]
        is_sum = any(
            subset and _is_named_sum(values[series], values[subset], resolution) for subset in (subtree, members)
        )
        if is_sum or _is_total_of_more_series(names[series], values[series], values[members]):
            levels[series] = depths[-1] - len(path)
            # Two related names with equal values, such as two series of zeros, do not show a hierarchy.
            has_evidence |= int(np.nan_to_num(values[members]).any(axis=1).sum()) >= _MIN_MEMBERS
    return levels if has_evidence else np.zeros_like(levels)


def _is_named_sum(total: Floats, members: Floats, resolution: float) -> bool:
    """Return whether `members` sum to `total`.

    The names are the evidence, so an exact sum needs no significance test."""
    values = _select_complete_periods(np.vstack([total, members]))
    total, member_sum = values[0], values[1:].sum(axis=0)
    is_exact = np.abs(total - member_sum).max() <= _FLOAT32_TOLERANCE * np.abs(total).max()
    return bool(is_exact) or _is_sum(total, member_sum, len(members), resolution, 0.0)


def _is_total_of_more_series(labels: Sequence[str], total: Floats, members: Floats) -> bool:
    """Return whether `total` has a total label and is never below the sum of `members`.

    Such a total also covers series that are not listed."""
    if len(members) < _MIN_MEMBERS or max(map(classify_label, labels)) <= LabelKind.QUALIFIED:
        return False
    is_present = ~np.isnan(total)
    return bool(total[is_present].any() and (total >= np.nansum(members, axis=0))[is_present].all())


def _find_balanced_levels(values: Floats, resolution: float) -> Indexes:
    """Return the levels of a hierarchy in which each level sums to the last series, or zeros if there is none.

    `values` is in ascending order of size."""
    levels = np.zeros(len(values), np.intp)
    total, other_sum = values[-1], values[:-1].sum(axis=0)
    level_count = round(np.abs(other_sum).sum() / np.abs(total).sum()) if total.any() else 0
    if not 1 <= level_count <= min(_MAX_LEVELS, (len(values) - 1) // _MIN_MEMBERS):
        return levels
    if not _is_sum(total, other_sum / level_count, len(values), resolution, log(_MAX_LEVELS * len(values))):
        return levels
    levels[-1] = level_count
    is_exact = np.allclose(total * level_count, other_sum, rtol=_FLOAT32_TOLERANCE, atol=0)
    for level in range(level_count - 1, 0, -1):
        candidates = np.flatnonzero(levels == 0)[-_MAX_SEARCHED_SERIES:]
        # Rounding errors of independent series grow as the square root of their number.
        tolerance = 0.0 if is_exact else resolution * np.sqrt(len(candidates))
        members = candidates[_find_smallest_subset(values[candidates], total, tolerance)]
        if not len(members):
            return np.where(levels == 0, UNKNOWN_LEVEL, levels)
        levels[members] = level
    return levels


def _find_smallest_subset(candidates: Floats, total: Floats, tolerance: float) -> Indexes:
    """Return the indexes of the fewest `candidates` that sum to `total`; none if the solver finds no such subset."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    size = np.abs(total).max()
    margin = tolerance / size + _FLOAT32_TOLERANCE
    constraint = LinearConstraint(candidates.T / size, total / size - margin, total / size + margin)
    ones = np.ones(len(candidates))
    options = {"node_limit": _MAX_SOLVER_NODES}
    solution = milp(ones, constraints=constraint, integrality=ones, bounds=Bounds(0, 1), options=options)
    return np.flatnonzero(solution.x.round()) if solution.success else np.empty(0, np.intp)


def _find_unbalanced_levels(values: Floats, resolution: float) -> Indexes:
    """Return the levels from testing each series against the smaller ones that are not totals.

    `values` is in ascending order of size."""
    levels = np.zeros(len(values), np.intp)
    members_by_total: dict[int, set[int]] = {}
    is_nonnegative = values.min() >= 0
    for series, total in enumerate(values):
        candidates = np.flatnonzero(levels[:series] == 0)
        if is_nonnegative:
            candidates = candidates[(values[candidates] <= total + resolution / 2).all(axis=1)]
        members = candidates[_fit_subset(values[candidates], total)]
        log_hypotheses = 2 * log(len(values)) + _compute_log_binomial(len(values) - 1, len(members))
        member_sum = values[members].sum(axis=0)
        if len(members) >= _MIN_MEMBERS and _is_sum(total, member_sum, len(members), resolution, log_hypotheses):
            member_set = set(members.tolist())
            child_levels = [levels[child] for child, subset in members_by_total.items() if subset < member_set]
            levels[series] = 1 + max(child_levels, default=0)
            members_by_total[series] = member_set
    return levels


def _fit_subset(candidates: Floats, total: Floats) -> Indexes:
    """Return the indexes of the `candidates` whose nonnegative least-squares coefficients for `total` round to 1."""
    if len(candidates) >= _MIN_MEMBERS and total.any():
        from scipy.optimize import nnls

        size = np.abs(total).max()
        # nnls raises RuntimeError at its iteration limit.
        with suppress(RuntimeError):
            return np.flatnonzero(nnls(candidates.T / size, total / size)[0].round() == 1)
    return np.empty(0, np.intp)


def _compute_log_binomial(count: int, subset_size: int) -> float:
    return lgamma(count + 1) - lgamma(subset_size + 1) - lgamma(count - subset_size + 1)
