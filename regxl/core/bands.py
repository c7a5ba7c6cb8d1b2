"""Binning of a numeric column into ordered bands of equal weight."""

import numpy as np

from regxl.core.cases import Floats, Indexes, Labels

BLANK_LABEL = "(blank)"

# Up to this edge count, one comparison pass per edge is faster than a binary search, which branches.
_MAX_LINEAR_SEARCH_EDGES = 40


def build_bands(numbers: Floats, weights: Floats | None, bins: int, max_discrete_values: int = 0) -> Labels:
    """Return ascending bands of `numbers`, named by their ranges, and then a band for NaN if there is any.

    Equal values share a band, so there can be fewer bands than `bins`. If there are at most `bins` or
    `max_discrete_values` distinct values, each has its own band."""
    is_blank = np.isnan(numbers)
    has_blanks = bool(is_blank.any())
    rows = ~is_blank if has_blanks else slice(None)
    values, value_weights = _sum_weights_by_value(numbers[rows], None if weights is None else weights[rows])
    is_discrete = len(values) <= max(bins, max_discrete_values)
    starts = np.arange(len(values)) if is_discrete else find_band_starts(value_weights, bins)
    lower_bounds = values[starts]
    upper_bounds = values[np.append(starts, len(values))[1:] - 1]
    codes = _find_band_indexes(numbers, lower_bounds[1:])
    names = _format_band_names(lower_bounds.tolist(), upper_bounds.tolist())
    if has_blanks:
        codes[is_blank] = len(names)
        names.append(BLANK_LABEL)
    return Labels(codes, names)


def _sum_weights_by_value(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats | Indexes]:
    """Return the distinct `numbers` in ascending order, and the total weight of each."""
    if weights is None:
        return np.unique(numbers, return_counts=True)
    order = np.argsort(numbers)
    numbers, weights = numbers.take(order), weights.take(order)
    starts = np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1]])[: len(numbers)])
    return numbers[starts], weights if len(starts) == len(numbers) else np.add.reduceat(weights, starts)


def _find_band_indexes(numbers: Floats, edges: Floats) -> Indexes:
    """Return for each of `numbers` the count of `edges` that are less than or equal to it."""
    if len(edges) > _MAX_LINEAR_SEARCH_EDGES:
        return edges.searchsorted(numbers, "right")
    indexes = np.zeros(len(numbers), np.uint8)
    for edge in edges:
        indexes += (numbers >= edge).view(np.uint8)
    return indexes.astype(np.intp)


def find_band_starts(weights: Floats | Indexes, bins: int) -> Indexes:
    """Return the start index of each of at most `bins` equal-weight bands, given the `weights` of sorted items.

    An item belongs to the band that contains its midpoint, or to the higher band if the midpoint is on an edge."""
    cumulative_weights = np.cumsum(weights, dtype=np.float64)
    edges = (np.arange(bins) - 1e-9) * (cumulative_weights[-1] / bins)
    cumulative_weights -= weights / 2
    starts = np.unique(cumulative_weights.searchsorted(edges))
    return starts[starts < len(weights)]


def _format_band_names(lower_bounds: list[float], upper_bounds: list[float]) -> list[str | float]:
    """Return "lower to upper" for each band, with the fewest digits that keep all bounds distinct.

    The name of a band with one value is that number."""
    bounds = {*lower_bounds, *upper_bounds}
    for digit_count in range(3, 18):
        texts = {bound: _format_bound(bound, digit_count) for bound in bounds}
        if len(set(texts.values())) == len(bounds):
            break
    return [
        lower if lower == upper else f"{texts[lower]} to {texts[upper]}"
        for lower, upper in zip(lower_bounds, upper_bounds, strict=True)
    ]


def _format_bound(value: float, digit_count: int) -> str:
    """Return `value` with `digit_count` significant digits, or with all its integer digits if those are more."""
    return f"{value:.0f}" if 10 ** (digit_count - 1) <= abs(value) < 1e15 else f"{value + 0.0:.{digit_count}g}"
