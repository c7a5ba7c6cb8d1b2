"""The check for a conventional missing-value code, such as -999, that lies far outside the data."""

import numpy as np

from regxl.cells.text import format_count, format_list
from regxl.cells.values import format_cell
from regxl.checks.context import CheckContext
from regxl.checks.formatting import format_number
from regxl.checks.result import Check, CheckResult, Severity
from regxl.core.cases import Floats, Mask
from regxl.options import Role

_REPEATED_DIGITS = [
    *(float("9" * length + decimals) for length in range(2, 13) for decimals in ("", ".9", ".99", ".999")),
    *(float(digit * length) for length in range(3, 9) for digit in "78"),
]
_FILL_VALUES = [32767.0, 32768.0, 65535.0, 2147483647.0, 2147483648.0, 1e20, 1e30, 1e36]
_ONE_DIGIT_CODES = [-1.0, -9.0]
"""Common as real values too, so their sign alone is no evidence."""
_CODES = np.array([*_ONE_DIGIT_CODES, *(sign * code for code in _REPEATED_DIGITS + _FILL_VALUES for sign in (1, -1))])

_SIGNIFICANCE_LEVEL = 0.01
"""Conditional on a real extreme value that equals a code, which is itself rare unless the data is capped there."""
_MAX_TAIL_SIZE = 20
"""The number of largest values from which the tail index is estimated."""


def check_missing_value_code(context: CheckContext) -> CheckResult | None:
    """Return a result if a scored column holds a code that is an outlier for its column and for its row."""
    values = {column: context.get_numbers(column) for column in context.get_columns(Role.OBSERVED, Role.MODEL)}
    code_masks = {column: _build_code_mask(numbers) for column, numbers in values.items()}
    matches: list[tuple[int, float]] = []
    for column, is_code in code_masks.items():
        if is_code.any() and not is_code.all():
            errors = _compute_errors(context, column, values, code_masks)
            matches += [(column, code) for code in _find_outlying_codes(values[column], is_code, errors)]
    if not matches:
        return None
    codes = sorted({code for _, code in matches})
    column, code = matches[0]
    other_values = values[column][~np.isin(values[column], codes)]
    row_count = int(np.any([np.isin(numbers, codes) for numbers in values.values()], axis=0).sum())
    texts = tuple(map(format_cell, codes))
    cell = context.get_first_cell(column, values[column] == code)
    message = (
        f"{cell} holds {format_cell(code)}, which looks like a code for a "
        f"missing value: the other values of {context.table.describe_column(column)} run from "
        f"{format_number(other_values.min())} to {format_number(other_values.max())}. "
        f"Exclude the {format_count(row_count, 'row')} with {format_list(texts)}."
    )
    return CheckResult(Check.MISSING_VALUE_CODE, Severity.CONFIRM, message, {"missing_value": texts}, cell)


def _build_code_mask(numbers: Floats) -> Mask:
    return np.isin(numbers, _CODES[(numbers.min() <= _CODES) & (numbers.max() >= _CODES)])


def _compute_errors(
    context: CheckContext, column: int, values: dict[int, Floats], code_masks: dict[int, Mask]
) -> Floats:
    """Return each row's distance from `column` to the observed value, or from that to the nearest prediction.

    The distance is NaN where the other side is a code too, or where there are only signed errors."""
    errors = np.full(len(values[column]), np.nan)
    for other in values:
        if other != column and context.observed_column in (column, other):
            errors = np.fmin(errors, np.where(code_masks[other], np.nan, np.abs(values[column] - values[other])))
    return errors


def _find_outlying_codes(numbers: Floats, is_code: Mask, errors: Floats) -> list[float]:
    other_values, other_errors = numbers[~is_code], errors[~is_code & ~np.isnan(errors)]
    codes = []
    for code in np.unique(numbers[is_code]).tolist():
        code_errors = errors[(numbers == code) & ~np.isnan(errors)]
        gap = max(code - other_values.max(), other_values.min() - code, 0.0)
        # A value that is predicted in every one of its rows is real, however large.
        if len(code_errors) and code_errors.max() < gap / 2:
            continue
        probability = _estimate_value_probability(code, other_values) if gap else 1.0
        if len(code_errors) and len(other_errors) and code not in _ONE_DIGIT_CODES:
            probability = min(probability, _estimate_tail_probability(code_errors.min(), other_errors))
        if probability <= _SIGNIFICANCE_LEVEL:
            codes.append(code)
    return codes


def _estimate_value_probability(code: float, other_values: Floats) -> float:
    """Return the probability that a real value lies as far beyond `other_values` as `code` does."""
    if code < 0 <= other_values.min() and code not in _ONE_DIGIT_CODES:
        # By Benford's law, the only negative value has these digits with a probability below 1 / |code|.
        return 1 / abs(code) / 2
    if code < other_values.min():
        code, other_values = -code, -other_values
    origin = min(other_values.min(), 0.0)
    return _estimate_tail_probability(code - origin, other_values - origin)


def _estimate_tail_probability(extreme: float, other_values: Floats) -> float:
    """Return the probability that the maximum of a Pareto tail exceeds the next value by the ratio that `extreme` does.

    The logarithms of the ratios of consecutive order statistics, each times its rank, are independent and exponential
    (Rényi), so the first over the sum of the next k has a known distribution, whatever the tail index."""
    if not 0 < other_values.max() < extreme:
        return 1.0
    distinct_values = np.unique(other_values[other_values > 0])[::-1]
    tail = np.log(distinct_values[: min(len(distinct_values) // 2 + 2, _MAX_TAIL_SIZE)])
    first_spacing = np.log(extreme) - tail[0]
    spacings = -np.diff(tail) * np.arange(2, len(tail) + 1)
    # A distribution with a finite mean has a tail index above 1, which bounds the probability for few values.
    bound = float(np.exp(-first_spacing))
    return min(bound, float((1 + first_spacing / spacings.sum()) ** -len(spacings))) if spacings.any() else bound
