"""A demand plan with a known structure, for the tests of the review's findings."""

import numpy as np
import pandas as pd

FORECASTS = ["Naive", "Stat", "Sales", "Consensus"]


def build_plan(sku_count=30, month_count=12, lags=(1,), seed=0):
    """Return a row for each SKU, month and lag. Volumes are skewed, and Consensus over-forecasts every fifth SKU."""
    rng = np.random.default_rng(seed)
    levels = rng.lognormal(5, 1, sku_count)
    prices = rng.uniform(1, 40, sku_count).round(2)
    rows = []
    for month in pd.date_range("2026-01-01", periods=month_count, freq="MS"):
        for sku, level in enumerate(levels):
            actual = round(level * rng.lognormal(0, 0.15))
            labels = [f"SKU-{1000 + sku}", f"Item {sku}", prices[sku], f"{month:%Y-%m-%d}"]
            for lag in lags:
                factors = rng.lognormal(0, np.array([0.3, 0.05, 0.2, 0.1]) * lag)
                if sku % 5 == 0:
                    factors[-1] *= 1.5
                rows.append([*labels, lag, actual, *(level * factors).round()])
    plan = pd.DataFrame(rows, columns=["SKU", "Description", "Price", "Month", "Lag", "Actual", *FORECASTS])
    return plan if len(lags) > 1 else plan.drop(columns="Lag")


def compute_wape(plan, model):
    return (plan[model] - plan.Actual).abs().sum() / plan.Actual.sum()


def sum_absolute_errors(plan, model, group_heading="SKU", unit_values=1):
    """Return each group's total, largest first."""
    return (
        ((plan[model] - plan.Actual).abs() * unit_values)
        .groupby(plan[group_heading])
        .sum()
        .sort_values(ascending=False)
    )
