"""Seeded data for the speed benchmarks."""

import numpy as np
import pandas as pd
import polars as pl
import xlsxwriter

WEEK_COUNT = 40
SERIAL_ZERO = pd.Timestamp("1899-12-30")
FILLED_DOWN_COUNT, FILLED_DOWN_ROW_COUNT, TABLES_ROW_COUNT = 1_000, 10_000, 100_000
TABLE_ARGUMENTS = {
    "REG_COMPARE": ("A", "BC"),
    "REG_EXPLAIN": ("A", "BC"),
    "REG_RANK": ("A", "BC"),
    "REG_LIFT": ("A", "BC"),
    "REG_DECOMPOSE": ("A", "BC"),
    "REG_TEST": ("A", "B", "C"),
    "REG_DRIVERS": ("A", "B", "C"),
    "REG_BYGROUP": ("A", "BC", "D"),
    "REG_AVE": ("A", "BC", "D"),
    "REG_SEGMENTS": ("A", "BC", "D"),
}
"""For each formula, the columns of `make_sales_columns` that each argument takes."""


def make_holdout(row_count, model_count=5):
    """Return observed values, models on which MAE and RMSE disagree, and weights. All are positive."""
    rng = np.random.default_rng([row_count, 0])
    observed = 60 + rng.gamma(2, 20, row_count)
    errors = [rng.standard_t(3, row_count).clip(-80, 80) * 0.65]
    errors += [rng.normal(0, 1 + 0.03 * index, row_count) for index in range(model_count - 1)]
    models = {f"model {number}": observed + error for number, error in enumerate(errors, 1)}
    return observed, models, rng.uniform(0.1, 1, row_count)


def make_panel(series_count=30_000, period_count=28):
    """Return a polars frame in Nixtla's layout, in series order, with text IDs."""
    observed, models, _ = make_holdout(series_count * period_count)
    series, periods = np.indices((series_count, period_count)).reshape(2, -1)
    names = pl.Series([f"FOODS_{index % 3}_{index // 10:04}_CA_{index % 10}" for index in range(series_count)])
    return pl.DataFrame({"unique_id": names.gather(series), "ds": periods, "y": observed, **models})


def make_demand(row_count=20_000, model_count=4, factor_count=2, level_count=0, week_count=WEEK_COUNT):
    """Return weekly sales in whole units, many of them 0, with forecasts, factors and quantiles."""
    rng, item_count = np.random.default_rng(row_count), row_count // week_count
    rate = rng.lognormal(1, 1.3, item_count).repeat(week_count) * rng.gamma(20, 0.05, row_count)
    columns = {
        "sku": np.char.add("SKU-", np.arange(item_count).astype(str)).repeat(week_count),
        "week": np.tile(pd.date_range("2024-01-01", periods=week_count, freq="W"), item_count),
    }
    for index in range(factor_count):
        columns[f"group {index}"] = rng.choice(list("ABCDEFG"), item_count).repeat(week_count)
    columns["actual"] = rng.poisson(rate) * 1.0
    for index in range(model_count):
        columns[f"forecast {index}"] = (rate * rng.lognormal(0.02, 0.2 + 0.1 * index / model_count, row_count)).round(2)
    for number in range(1, level_count + 1):
        columns[f"q{number * 100 // (level_count + 1)}"] = (rate * (0.5 + number / (level_count + 1))).round(2)
    return pd.DataFrame(columns)


def make_policies(row_count=20_000, factor_count=4):
    """Return claim counts with exposure, text and numeric rating factors, and three models of the rate."""
    rng = np.random.default_rng(row_count)
    rate, exposure = rng.lognormal(-2, 0.6, row_count), rng.uniform(0.05, 1, row_count).round(3)
    columns = {"policy_id": rng.permutation(row_count) + 100_000}
    for index in range(factor_count // 2):
        columns[f"region {index}"] = rng.choice(list("NESWXYZ"), row_count)
        columns[f"age {index}"] = rng.integers(18, 90, row_count)
    columns |= {"exposure": exposure, "claim_count": rng.poisson(rate * exposure)}
    for name in ("glm", "gam", "gbm"):
        columns[f"pred_{name}"] = (rate * rng.lognormal(0, 0.3, row_count)).round(5)
    return pd.DataFrame(columns)


def make_sales_columns(row_count):
    """Return by column letter the observed values, two forecasts and a group."""
    frame = make_demand(row_count, model_count=2, factor_count=0)
    columns = frame["actual"], frame["forecast 0"], frame["forecast 1"], frame.index // WEEK_COUNT % 12 * 1.0
    return {letter: column.tolist() for letter, column in zip("ABCD", columns, strict=True)}


def make_review(row_count):
    """Return a planner's table: columns A to F are a key, a date, a factor, the actual and two forecasts."""
    frame = make_demand(row_count, model_count=2, factor_count=1)
    return frame.rename(columns={"forecast 0": "Current forecast", "forecast 1": "New forecast"})


def format_error_formula(row):
    """Return the formula of column G beside `make_review`, which inference takes as evidence of the roles."""
    return f"=ABS(D{row}-E{row})"


def write_review_workbook(path, row_count, score_count=0):
    """Write `make_review` with a column of error formulas, and `score_count` REG_ formulas on a second sheet."""
    frame = make_review(row_count)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet("Data")
        sheet.write_row(0, 0, [*frame.columns, "Miss"])
        for index, cells in enumerate(frame.itertuples(index=False), 1):
            sheet.write_row(index, 0, cells)
            sheet.write_formula(index, 6, format_error_formula(index + 1), value=abs(cells[3] - cells[4]))
        if score_count:
            tops = range(2, row_count + 2, WEEK_COUNT)[:score_count]
            ranges = [(f"Data!D{top}:D{top + WEEK_COUNT - 1}", f"Data!E{top}:E{top + WEEK_COUNT - 1}") for top in tops]
            workbook.add_worksheet("Scores").write_column(0, 0, [f"=REG_MAE({obs},{pred})" for obs, pred in ranges])
    return path


def convert_to_cells(frame):
    """Return the header and rows as a spreadsheet passes them, with dates as serial numbers."""
    if "week" in frame:
        frame = frame.assign(week=(frame["week"] - SERIAL_ZERO).dt.days * 1.0)
    return [list(frame.columns), *frame.astype(object).to_numpy().tolist()]
