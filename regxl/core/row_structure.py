"""Detection of structure in unlabelled rows: a sort order, a cycle, repeated cases, or a single forecast origin."""

import math
from collections.abc import Sequence

import numpy as np

from regxl.core.cases import Cases, Floats, Labels
from regxl.core.sums import compute_weighted_sum
from regxl.core.variance import MIN_SERIES_LENGTH, compute_centered_ranks

_MONOTONE_SAMPLE_SIZE = 64
_NOISE_SAMPLE_SIZE = 4096
_CYCLE_SAMPLE_SIZE = 16_384
# The first differences of a smooth trend plus white noise have a lag-1 autocorrelation of −0.5, with a standard error
# of 0.71/√n. Those of an AR(1) series have −(1 − ρ)/2, which the limit excludes for ρ above 0.3.
_NOISE_AUTOCORRELATION = -0.5
_NOISE_TOLERANCE = 2.5
_NOISE_LIMIT = -0.35
_CYCLE_ALPHA = 0.02
_CLIPPING_QUANTILE = 0.9
_QUANTILE_SAMPLE_SIZE = 512
# With fewer distinct observed values, or a smaller share of them, equal counts can occur by chance.
_MIN_REPEATED_VALUES = 10
_MIN_REPEATED_SHARE = 0.9
# Fewer points on a line may be a hand-typed example, and leave too few steps to estimate a variance from.
_MIN_LINE_LENGTH = 6
# The second differences of a line rounded for display, as a share of its mean step.
_LINE_TOLERANCE = 0.1
# The 95th percentile of n times the Durbin-Watson ratio of a random walk.
_UNIT_ROOT_CRITICAL_VALUE = 27


def is_sorted_by_value(cases: Cases) -> bool:
    """Return whether independent rows were sorted by the observed values, a prediction, an error or its magnitude.

    A rising time series is monotone too, but its errors are autocorrelated about their trend."""

    def list_sort_keys(rows: slice, model: int) -> list[Floats]:
        observed, predicted = cases.observed[rows], cases.predicted[model][rows]
        return [observed, predicted, observed - predicted, np.abs(observed - predicted)]

    sample = slice(None, None, len(cases) // _MONOTONE_SAMPLE_SIZE + 1)
    candidates = (model for model in cases.model_indexes if any(map(_is_monotone, list_sort_keys(sample, model))))
    has_sort_key = any(_is_sort_key(key) for model in candidates for key in list_sort_keys(slice(None), model))
    return has_sort_key and _has_white_noise_errors(cases.observed, cases.predicted)


def _is_monotone(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(steps.min() >= 0 or steps.max() <= 0)


def _is_sort_key(values: Floats) -> bool:
    """Return whether `values` are monotone with irregular steps, as order statistics are and a fitted trend is not."""
    steps = np.diff(values)
    return _is_monotone(values) and bool(np.abs(np.diff(steps)).sum() > abs(steps.sum()) / 2)


def _has_white_noise_errors(observed: Floats, predictions: Sequence[Floats]) -> bool:
    """Return whether the errors that are not monotone look like a smooth trend plus white noise."""
    start = max(len(observed) - _NOISE_SAMPLE_SIZE, 0) // 2
    rows = slice(start, start + _NOISE_SAMPLE_SIZE)
    errors = [observed[rows] - predicted[rows] for predicted in predictions]
    steps = np.array([np.diff(compute_centered_ranks(values)) for values in errors if not _is_monotone(values)])
    if not len(steps):
        return False
    autocorrelation = np.sum(steps[:, 1:] * steps[:, :-1]) / np.sum(steps * steps)
    threshold = _NOISE_AUTOCORRELATION + _NOISE_TOLERANCE / math.sqrt(steps.shape[1])
    return bool(autocorrelation < min(threshold, _NOISE_LIMIT))


def has_single_origin(observed: Floats, predictions: Sequence[Floats]) -> bool:
    """Return whether values in time order look like forecasts from one origin: straight lines, or running totals."""
    if len(observed) >= _MIN_LINE_LENGTH and all(map(_is_straight_line, predictions)):
        return True
    is_trending = len(observed) >= MIN_SERIES_LENGTH and observed[0] != observed[-1] and _is_monotone(observed)
    return bool(is_trending) and not _has_white_noise_errors(observed, predictions)


def _is_straight_line(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(np.abs(np.diff(steps)).sum() <= _LINE_TOLERANCE * abs(steps.sum()))


def may_be_random_walk(centered_values: Floats) -> bool:
    """Return whether the Durbin-Watson ratio fails to reject a unit root."""
    steps = np.diff(centered_values)
    scaled_steps = len(centered_values) * compute_weighted_sum(steps, steps)
    return scaled_steps < _UNIT_ROOT_CRITICAL_VALUE * compute_weighted_sum(centered_values, centered_values)


def find_repeated_cases(cases: Cases) -> Labels | None:
    """Return a label for each case if nearly every observed value occurs a multiple of r > 1 times, or else None.

    Repeated cross-validation gives such rows. Within one observed value, rows are matched by their first prediction."""
    counts = np.unique(cases.observed, return_counts=True)[1]
    repeats = int(np.bincount(counts).argmax())
    if repeats == 1 or len(counts) < _MIN_REPEATED_VALUES or np.mean(counts % repeats == 0) < _MIN_REPEATED_SHARE:
        return None
    rank_within_value = np.arange(len(cases)) - np.repeat(np.cumsum(counts) - counts, counts)
    sorted_codes = np.cumsum(rank_within_value % repeats == 0) - 1
    codes = np.empty(len(cases), np.intp)
    codes[np.lexsort((cases.predicted[0], cases.observed))] = sorted_codes
    return Labels(codes, range(sorted_codes[-1] + 1))


def find_cycle_length(columns: Sequence[Floats]) -> int:
    """Return L if every L-th row is correlated in any of `columns`, as in a balanced panel, or else 0."""
    count = len(columns[0])
    divisors = np.arange(2, math.isqrt(count) + 1)
    divisors = divisors[count % divisors == 0]
    lengths = np.union1d(divisors, count // divisors).tolist()
    if not lengths:
        return 0
    # Clipping keeps a heavy tail from imitating or masking a cycle.
    sample = np.abs([values[:: count // _QUANTILE_SAMPLE_SIZE + 1] for values in columns])
    limits = np.quantile(sample, _CLIPPING_QUANTILE, axis=1)[:, None, None]
    p_value, _, length = min((*_test_cycle(columns, length, limits), length) for length in lengths)
    return length if p_value * len(lengths) * len(columns) < _CYCLE_ALPHA else 0


def _test_cycle(columns: Sequence[Floats], length: int, limits: Floats) -> tuple[float, float]:
    """Return the smallest p-value of a cycle of `length`, and a negated z-score that orders p-values of 0."""
    from scipy.special import chdtrc

    cycle_count = min(max(_CYCLE_SAMPLE_SIZE // length, 2), len(columns[0]) // length)
    matrices = np.array([values.reshape(-1, length)[:cycle_count, :_CYCLE_SAMPLE_SIZE] for values in columns])
    matrices = matrices.clip(-limits, limits)
    if length <= cycle_count:
        contrasts, term_count = matrices - matrices.mean(axis=2, keepdims=True), length - 1
    else:
        # Differences between adjacent rows remove any drift within a long cycle.
        contrasts = matrices[..., 1::2] - matrices[..., :-1:2]
        term_count = contrasts.shape[2]
    between_squares, total_squares = np.square(contrasts.sum(axis=1)).sum(axis=1), np.square(contrasts).sum(axis=(1, 2))
    ratio = float(np.fmax.reduce(between_squares / total_squares, initial=0))
    return float(chdtrc(term_count, ratio * term_count)), -(ratio - 1) * math.sqrt(term_count)
