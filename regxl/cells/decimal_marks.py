"""Evidence from magnitudes about the mark in `1,234`, whose two possible values differ by a factor of 1,000."""

import numpy as np

from regxl.core.cases import Floats

_MAGNITUDE_TOLERANCE = 0.5
"""In powers of ten: a value within about 3 times the expected magnitude fits, and its alternative is 300 times off."""
_MIN_EVIDENCE_COUNT = 3


@np.errstate(all="ignore")
def count_magnitude_outliers(values: Floats, alternatives: Floats) -> tuple[list[int], list[int]]:
    """Return, by column, how many `alternatives` have the expected magnitude, and how many could be compared.

    Each row of `values` is a column, and all measure one quantity. `alternatives` holds each cell's value under the
    other decimal mark, or NaN if the cell is unambiguous."""
    is_ambiguous = ~np.isnan(alternatives)
    magnitudes = np.log10(np.abs(values))
    is_certain = np.isfinite(magnitudes) & ~is_ambiguous
    magnitudes[~is_certain] = 0.0
    totals, counts = magnitudes.sum(axis=0), is_certain.sum(axis=0)
    outlier_counts, compared_counts = [0] * len(values), [0] * len(values)
    for index in np.flatnonzero(is_ambiguous.any(axis=1)):
        certain_mask = is_certain[index]
        has_decimals = np.count_nonzero(values[index][certain_mask] % 1) >= _MIN_EVIDENCE_COUNT
        expected = (totals - magnitudes[index]) / (counts - certain_mask)
        # Columns may differ in scale, as claims and premiums do. The unambiguous rows give the offset.
        offsets = (magnitudes[index] - expected)[certain_mask & ~np.isnan(expected)]
        if len(offsets) >= _MIN_EVIDENCE_COUNT:
            expected += np.median(offsets)
        # A cell with no unambiguous value in its row is compared with its own column, unless that has decimals.
        if certain_mask.any() and not has_decimals:
            expected[np.isnan(expected)] = np.median(magnitudes[index][certain_mask])
        distances = np.abs(np.log10(np.abs(alternatives[index])) - expected)
        compared_counts[index] = int((distances >= 0).sum())
        outlier_count = int((distances < _MAGNITUDE_TOLERANCE).sum())
        # In a column of decimals, a single value near zero with three decimal digits occurs by chance.
        if outlier_count > 1 or not has_decimals:
            outlier_counts[index] = outlier_count
    return outlier_counts, compared_counts


def has_decimal_fraction(numbers: Floats) -> bool:
    """Return whether any of `numbers` has a fraction that cannot be a thousands group, as 0.5 and 1.2345 have."""
    return bool(((numbers % 1 > 0) & np.isnan(_reinterpret_as_thousands(numbers))).any())


def may_hold_thousands(values: Floats) -> bool:
    """Return whether over 1% of a column of `values` seems 1,000 times too small, so that its text needs checking."""
    thousands = _reinterpret_as_thousands(values)
    # An integer may have been written 2.000, or may be the only unambiguous magnitude, so both cases are tested.
    candidates = thousands, np.where(values % 1 > 0, thousands, np.nan)
    max_outlier_count = values.shape[1] // 100
    return any(max(count_magnitude_outliers(values, candidate)[0]) > max_outlier_count for candidate in candidates)


def _reinterpret_as_thousands(numbers: Floats) -> Floats:
    """Return `numbers` as if their decimal mark were a thousands separator, with NaN where it cannot be one."""
    candidates = np.where((np.abs(numbers) >= 1) & (np.abs(numbers) < 1000), numbers, np.nan)
    return np.where(candidates == np.round(candidates, 3), candidates * 1000, np.nan)
