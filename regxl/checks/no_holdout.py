"""The check for forecasts that cover only future periods, as on Excel's Forecast Sheet."""

import numpy as np

from regxl.cells.text import format_count
from regxl.checks.context import CheckContext
from regxl.checks.result import Check, CheckResult, Severity


def check_no_holdout(context: CheckContext) -> CheckResult | None:
    """Return an error if every scored prediction equals its observed value, and other predictions have none."""
    dataset, observed_column = context.dataset, context.observed_column
    if observed_column is None or not dataset.validation.excluded_rows:
        return None
    observed = context.get_numbers(observed_column)
    if not all(np.array_equal(context.get_numbers(column), observed) for column in dataset.model_columns):
        return None
    values, model_column = dataset.validation.values, dataset.model_columns[0]
    is_future = np.isnan(values[observed_column].numbers) & ~np.isnan(values[model_column].numbers)
    if not is_future.any():
        return None
    locator = context.table.locators[model_column]
    cell = locator.get_address(int(context.rows[0]))
    message = (
        f"There is no holdout. In the {format_count(len(observed), 'row')} with both values, from "
        f"{cell}, the forecast is a copy of the observed value. The forecasts from "
        f"{locator.get_address(int(is_future.argmax()))} have no observed value. "
        "Start the forecast earlier (Forecast Start, on Excel's Forecast Sheet), "
        "or add the observed values when they are known."
    )
    return CheckResult(Check.NO_HOLDOUT, Severity.ERROR, message, cell=cell)
