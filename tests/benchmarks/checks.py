"""The false-alarm rate and the speed of the data checks, as Markdown.

python -m tests.benchmarks.checks [TABLES_PER_KIND]
"""

import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from regxl.checks import run_checks
from tests.checks.datasets import PANEL_ROLES, make_dataset, make_panel
from tests.support import ROOT


def draw_smooth_demand(rng, shape):
    season = 1 + rng.uniform(0, 0.6) * np.sin(np.arange(shape[1]) * np.pi / 6)
    means = rng.lognormal(5, 1, (shape[0], 1)) * season
    return (means * rng.lognormal(0, rng.uniform(0.05, 0.5), shape)).round(), means


def draw_small_counts(rng, shape):
    means = np.broadcast_to(rng.lognormal(0, 1, (shape[0], 1)), shape)
    return rng.poisson(means), means


def draw_intermittent_demand(rng, shape):
    probability, size = rng.uniform(0.05, 0.9, (shape[0], 1)), rng.lognormal(1, 1, (shape[0], 1))
    pack_size = rng.choice([1, 1, 6, 50])
    observed = (rng.random(shape) < probability) * (1 + rng.poisson(size, shape)) * pack_size
    return observed, np.broadcast_to(probability * (1 + size) * pack_size, shape)


def draw_claims(rng, shape):
    probability, tail_index = rng.uniform(0.05, 1), rng.uniform(1.1, 3)
    observed = (rng.random(shape) < probability) * (500 * rng.pareto(tail_index, shape)).round()
    return observed, np.full(shape, probability * 500 / (tail_index - 1))


def draw_capped_values(rng, shape):
    cap = rng.choice([99, 999, 9999, 99999])
    means = cap * rng.uniform(0.05, 0.8) * rng.lognormal(0, 0.5, shape)
    return np.minimum((means * rng.lognormal(0, rng.uniform(0.2, 1.2), shape)).round(), cap), means


def draw_signed_values(rng, shape):
    deviation = rng.choice([1, 5, 50, 500])
    means = rng.normal(rng.uniform(0, 3) * deviation, deviation, shape)
    return (means + rng.standard_t(4, shape) * deviation / 2).round(), means


GENERATORS = {
    "Smooth, seasonal demand": draw_smooth_demand,
    "Small counts": draw_small_counts,
    "Intermittent demand": draw_intermittent_demand,
    "Heavy-tailed claims": draw_claims,
    "Values capped at 99 to 99,999": draw_capped_values,
    "Signed whole numbers": draw_signed_values,
}


def generate_datasets(draw_values, table_count, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(table_count):
        shape = rng.choice([1, 1, 3, 5, 10, 30]), rng.choice([6, 12, 24, 52])
        observed, means = draw_values(rng, shape)
        frame = make_panel(observed)
        frame["A"] = (means * rng.lognormal(0, 0.2, shape)).ravel().round(rng.choice([0, 2]))
        frame["B"] = frame.groupby("series")["y"].shift().fillna(frame["A"])
        yield make_dataset(frame, **PANEL_ROLES)


def split_frame(frame, column, size):
    """Split `frame` into frames that each hold `size` labels of `column`."""
    return [subset for _, subset in frame.groupby(pd.factorize(frame[column])[0] // size)]


def load_real_datasets(directory):
    """Yield the name and the Datasets of each sample of real holdouts."""
    carparts, m3, datacar, omie = (
        pd.read_csv(directory / f"{name}.csv")
        for name in ("carparts_holdout", "m3_forecasts", "datacar_holdout", "omie_backtest")
    )
    hub = pd.read_csv(directory / "scoringutils_point.csv").dropna()
    hub_keys = ["location", "target_type", "target_end_date", "horizon"]
    hub = hub.pivot_table("predicted", [*hub_keys, "observed"], "model").reset_index()
    roles = {
        "carparts": {"observed": "actual", "models": ["naive", "ma12", "ses"], "time": ["month"], "cluster": ["sku"]},
        "m3": {"observed": "actual", "models": list(m3.columns[3:]), "time": ["h"], "cluster": ["series"]},
        "datacar": {"observed": "pure_premium", "models": ["flat", "glm", "gbm"], "weights": ["exposure"]},
        "omie": {"observed": "actual", "models": ["naive_24h", "point", "lasso"], "time": ["timestamp"]},
        "hub": {"observed": "observed", "models": list(hub.columns[5:7]), "time": hub_keys[2:3], "key": hub_keys},
    }
    whole_files = [
        *zip([carparts, m3, datacar, omie, hub], roles.values(), strict=True),
        *(
            (pd.read_csv(directory / f"{name}.csv"), {"observed": observed, "models": models, "time": time_columns})
            for name, observed, models, time_columns in [
                ("inflation_mean", "rlz", ["spf", "michigan"], ["dt"]),
                ("solubility_test", "solubility", ["prediction"], []),
                ("wwwusage_holdout", "actual", ["ets", "arima"], ["t"]),
                ("wwwusage_insample", "actual", ["ets", "arima"], ["t"]),
            ]
        ),
    ]
    yield "Whole files", (make_dataset(frame, **file_roles) for frame, file_roles in whole_files)
    for name, subsets, file_roles in [
        ("Car parts, one series each", split_frame(carparts, "sku", 1), roles["carparts"]),
        ("Car parts, 5 series each", split_frame(carparts, "sku", 5), roles["carparts"]),
        ("M3, 10 series each", split_frame(m3, "series", 10), roles["m3"]),
        ("Motor claims, 100 policies each", split_frame(datacar, "policy_row", 100), roles["datacar"]),
        ("Electricity prices, 20 hours each", split_frame(omie, "timestamp", 20), roles["omie"]),
    ]:
        yield name, [make_dataset(subset, **file_roles) for subset in subsets]


def count_alarms(datasets):
    """Return the number of tables, and by check the number in which it blocks the comparison."""
    results = [run_checks(dataset) for dataset in datasets]
    return len(results), Counter(str(result.check) for table in results for result in table if result.is_blocking)


def measure_seconds(series_count, period_count):
    """Return the processor time of the checks on a panel, as the minimum of three runs."""
    observed, _ = draw_smooth_demand(np.random.default_rng(0), (series_count, period_count))
    dataset = make_dataset(make_panel(observed), **PANEL_ROLES)
    durations = []
    for _ in range(3):
        start = time.process_time()
        run_checks(replace(dataset))
        durations.append(time.process_time() - start)
    return min(durations)


def main(table_count=1000):
    samples = [(name, generate_datasets(draw_values, table_count)) for name, draw_values in GENERATORS.items()]
    if (directory := ROOT.parent / "shared" / "data").exists():
        samples += load_real_datasets(directory)
    print("| Clean tables | Tables | False alarms | By check |\n|---|---|---|---|")
    for name, datasets in samples:
        count, alarms = count_alarms(datasets)
        print(f"| {name} | {count:,} | {alarms.total()} | {dict(alarms) or ''} |", flush=True)
    print("\n| Series | Periods | CPU seconds |\n|---|---|---|")
    for shape in [(200, 52), (1_000, 100), (10_000, 100), (100_000, 10)]:
        print(f"| {shape[0]:,} | {shape[1]} | {measure_seconds(*shape):.3f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
