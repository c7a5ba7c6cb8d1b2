"""The check for final periods in which every observed value is 0 because they are not closed yet."""

import numpy as np

from regxl.cells.period_order import find_time_order
from regxl.cells.text import format_count
from regxl.cells.values import format_cell
from regxl.checks.context import CheckContext
from regxl.checks.resolution import estimate_resolution
from regxl.checks.result import Check, CheckResult, Severity
from regxl.core.cases import Cases, Floats, Labels, Mask
from regxl.options import Role

_SIGNIFICANCE_LEVEL = 1e-4
"""Far below the allowed false-alarm rate of 1 in 200, because real zeros cluster, as when a product is discontinued."""
_MIN_CLOSED_PERIODS = 3
"""Fewer periods give no estimate of the forecast error."""


def check_trailing_zeros(context: CheckContext) -> CheckResult | None:
    """Return a result if the final run of all-zero periods is improbable, given earlier periods and the forecasts."""
    cases = context.dataset.cases
    periods = cases.periods
    if periods is None or cases.errors_only:
        return None
    closed_totals = np.trim_zeros(periods.sum_values(np.abs(cases.observed)), "b")
    closed_count = len(closed_totals)
    if not _MIN_CLOSED_PERIODS <= closed_count < len(periods):
        return None
    forecast = _standardize_next_forecast(cases, periods, closed_totals)
    probability = _estimate_run_probability(closed_totals, len(periods) - closed_count, forecast)
    # A forecast within its RMSE of 0 explains the zeros.
    if forecast <= 1 or probability > _SIGNIFICANCE_LEVEL:
        return None
    is_open = periods.codes >= closed_count
    cell = cases.origin.get_address(int(is_open.argmax()), None)
    message = (
        f"Every observed value is 0 in the last {format_count(len(periods) - closed_count, 'period')}, from "
        f"{format_cell(periods.names[closed_count])} ({cell}), unlike the earlier "
        "periods and the forecasts. If 0 stands for a value that is not known yet, it favours the lowest forecast. "
        f"Score only the periods up to {format_cell(periods.names[closed_count - 1])}."
    )
    remedy = _build_remedy(context, periods, closed_count, is_open)
    return CheckResult(Check.TRAILING_ZEROS, Severity.CONFIRM, message, remedy, cell)


def _standardize_next_forecast(cases: Cases, periods: Labels, closed_totals: Floats) -> float:
    """Return the forecast total for the period after `closed_totals`, divided by its RMSE on `closed_totals`.

    The forecast is the most accurate of the models and the mean observed value."""
    closed_count, size = len(closed_totals), closed_totals.max()
    mean_forecast = periods.counts * closed_totals.sum() / periods.counts[:closed_count].sum()
    forecasts = np.array([mean_forecast, *(periods.sum_values(np.abs(predicted)) for predicted in cases.predicted)])
    errors = size * np.sqrt(np.mean(((forecasts[:, :closed_count] - closed_totals) / size) ** 2, axis=1))
    # A few equal counts do not show that the next count is certain.
    error_scale = max(errors.min(), estimate_resolution(closed_totals) / 2)
    return float(forecasts[errors == errors.min(), closed_count].min() / error_scale)


def _estimate_run_probability(closed_totals: Floats, run_length: int, standardized_forecast: float) -> float:
    """Return the probability that the `run_length` periods after `closed_totals` are all 0.

    Each 0 has the probability of Laplace's rule of succession. For the first one that ever occurs, the t tail of the
    forecast error replaces that, since it also takes the size of the values into account."""
    from scipy.special import stdtr

    is_zero, steps = closed_totals == 0, np.arange(run_length)
    zero_count = int(is_zero.sum())
    probabilities = (zero_count + 1 + steps) / (len(closed_totals) + 2 + steps)
    if zero_count:
        # Zeros may come in runs, such as nights or closed seasons.
        persistence = (is_zero[:-1] & is_zero[1:]).sum() / zero_count
        probabilities[1:] = np.maximum(probabilities[1:], persistence)
    else:
        probabilities[0] = stdtr(len(closed_totals), -standardized_forecast)
    return float(probabilities.prod())


def _build_remedy(
    context: CheckContext, periods: Labels, closed_count: int, is_open: Mask
) -> dict[str, tuple[str, ...]]:
    time_columns = context.get_columns(Role.TIME)
    if len(time_columns) == 1:
        name = context.table.get_column_name(time_columns[0])
        if find_time_order(periods.names) is None:
            return {"only": tuple(f"{name}!={format_cell(period)}" for period in periods.names[closed_count:])}
        return {"only": (f"{name}<={format_cell(periods.names[closed_count - 1])}",)}
    # No condition on one column selects periods that span several, such as Year and Month.
    cases = context.dataset.cases
    if context.dataset.sum_labels is None and all(
        values[~is_open].all() for values in (cases.observed, *cases.predicted)
    ):
        return {"missing_value": ("0",)}
    return {}
