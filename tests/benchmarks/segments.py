"""Measure the false-positive rate and the power of REG_SEGMENTS. Run: python -m tests.benchmarks.segments

A holdout is a dict of the formula's arguments."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

import regxl
from regxl.api.columns import convert_to_range

HOLDOUT_COUNT = 1000
FACTOR_COUNT = 20
PLANTED_FACTOR_INDEX = 2
ARGUMENT_NAMES = ("obs", "preds", "factors", "weights", "metric", "cluster", "time")


def generate_irrelevant_factors(rng, row_count):
    """Return columns of labels with 2 to 12 levels. Every fourth column is numeric, and the third has five levels."""
    level_counts = [2, 3, 5, 8, 12] * (FACTOR_COUNT // 5)
    columns = [
        rng.normal(size=row_count) if index % 4 == 3 else rng.integers(level_count, size=row_count)
        for index, level_count in enumerate(level_counts)
    ]
    return np.column_stack(columns)


def build_holdout(mean, noise, factors, **arguments):
    """Return a holdout with two equally good models. `noise` has a row for the observed values and for each model."""
    return {"obs": mean + noise[0], "preds": (mean + 0.3 * noise[1:]).T, "factors": factors} | arguments


def generate_normal_errors(rng, row_count=3000):
    mean = rng.uniform(50, 150, row_count)
    return build_holdout(mean, rng.normal(size=(3, row_count)), generate_irrelevant_factors(rng, row_count))


def generate_overall_bias(rng):
    holdout = generate_normal_errors(rng)
    return holdout | {"preds": holdout["preds"] * 1.005 if rng.random() < 0.5 else holdout["preds"] + 0.5}


def generate_heavy_tails(rng, row_count=3000):
    mean = rng.uniform(50, 150, row_count)
    return build_holdout(mean, rng.standard_t(3, (3, row_count)), generate_irrelevant_factors(rng, row_count))


def generate_claims(rng, row_count=3000, severity_sigma=1.5, **arguments):
    exposure = rng.uniform(0.1, 1, row_count)
    rate = 0.12 * rng.lognormal(0, 0.5, row_count)
    cost = rng.poisson(rate * exposure) * rng.lognormal(-(severity_sigma**2) / 2, severity_sigma, row_count)
    predictions = rate[:, None] * rng.lognormal(0, 0.05, (row_count, 2))
    factors = generate_irrelevant_factors(rng, row_count)
    return {"obs": cost / exposure, "preds": predictions, "factors": factors, "weights": exposure} | arguments


def generate_panel(
    rng,
    series_count=250,
    period_count=12,
    series_sigma=1.0,
    period_sigma=0.0,
    size_sigma=0.0,
    factor_unit="series",
    has_labels=True,
):
    """Return a panel with random series and period effects. The factors are constant within each `factor_unit`."""
    rows = np.arange(series_count * period_count)
    series, periods = np.divmod(rows, period_count)
    noise = rng.normal(size=(3, len(rows))) + series_sigma * rng.normal(size=(3, series_count))[:, series]
    noise += period_sigma * rng.normal(size=(3, period_count))[:, periods]
    sizes = rng.lognormal(0, size_sigma, series_count)[series]
    codes = {"series": series, "period": periods, "row": rows}[factor_unit]
    labels = {"cluster": series, "time": periods} if has_labels else {}
    mean = sizes * rng.uniform(80, 120, series_count)[series]
    return build_holdout(mean, noise * sizes, generate_irrelevant_factors(rng, codes.max() + 1)[codes], **labels)


def generate_shuffled_unlabelled_panel(rng):
    order = rng.permutation(1200)
    return {name: values[order] for name, values in generate_panel(rng, 100, has_labels=False).items()}


def generate_panel_without_series_labels(rng):
    holdout = generate_panel(rng, 100)
    holdout["factors"][:, 0] = rng.integers(2, size=1200)
    return holdout | {"cluster": None}


def generate_autocorrelated_series(rng):
    """Return one series whose errors and factors are AR(1) processes."""
    noise = lfilter([1], [1, -0.8], rng.normal(size=(3, 1000)))
    factors = lfilter([1], [1, -0.95], rng.normal(size=(FACTOR_COUNT, 1000)))
    return build_holdout(rng.uniform(50, 150, 1000), noise, factors.T)


def generate_product_families(rng, bias=0.0):
    """Return 120 products of very different sizes over 12 months. The first of four models has `bias` in 30 of them."""
    products, months = np.indices((120, 12)).reshape(2, -1)
    factors = generate_irrelevant_factors(rng, 120)[:, :6]
    factors[:, PLANTED_FACTOR_INDEX] = np.arange(120) % 4
    mean = rng.lognormal(5.5, 1, 120)[products] * (1 + 0.2 * np.sin(months / 2))
    predictions = mean[:, None] * rng.lognormal(0, 0.15, (len(mean), 4)) * rng.lognormal(0, 0.04, (120, 4))[products]
    predictions[factors[products, PLANTED_FACTOR_INDEX] == 0, 0] *= 1 + bias
    observed = mean * rng.lognormal(0, 0.15, len(mean))
    return {"obs": observed, "preds": predictions, "factors": factors[products], "cluster": products, "time": months}


def generate_intermittent_demand(rng):
    """Return sales that are mostly 0, for products whose rates vary a hundredfold."""
    products, months = np.indices((200, 12)).reshape(2, -1)
    rate = rng.lognormal(-1, 1.2, 200)
    predictions = (rate[:, None] * rng.lognormal(-0.045, 0.3, (200, 2)))[products]
    factors = generate_irrelevant_factors(rng, 200)[products]
    observed = rng.gamma(rng.poisson(rate[products]))
    return {"obs": observed, "preds": predictions, "factors": factors, "cluster": products, "time": months}


def generate_larger_errors(rng, generate=generate_normal_errors, **options):
    """Return a holdout from `generate` in which the first model's errors are 50% larger in a fifth of the rows."""
    holdout = generate(rng, **options)
    is_in_segment = holdout["factors"][:, PLANTED_FACTOR_INDEX] == 0
    holdout["preds"][is_in_segment, 0] += 0.5 * (holdout["preds"][is_in_segment, 0] - holdout["obs"][is_in_segment])
    return holdout


def generate_sorted_larger_errors(rng):
    holdout = generate_larger_errors(rng)
    order = np.argsort(holdout["factors"][:, PLANTED_FACTOR_INDEX])
    return {name: values[order] for name, values in holdout.items()}


# A scenario's name seeds its generator, so renaming one changes the rates in docs/validation.md.
NULL_SCENARIOS = {
    "normal": generate_normal_errors,
    "few_rows": partial(generate_normal_errors, row_count=100),
    "biased_everywhere": generate_overall_bias,
    "heavy_tailed": generate_heavy_tails,
    "claims": generate_claims,
    "heavier_claims_on_deviance": partial(generate_claims, row_count=10_000, severity_sigma=2, metric="Deviance(1.5)"),
    "panel": generate_panel,
    "series_of_very_different_sizes": partial(generate_panel, size_sigma=1.5),
    "shocks_with_factors_by_period": partial(
        generate_panel, series_count=100, period_count=24, period_sigma=1, factor_unit="period"
    ),
    "both_effects_with_factors_by_row": partial(generate_panel, period_sigma=1, factor_unit="row"),
    "unlabelled_series": partial(generate_panel, series_count=30, period_count=36, has_labels=False),
    "unlabelled_and_shuffled": generate_shuffled_unlabelled_panel,
    "only_the_periods_labelled": generate_panel_without_series_labels,
    "unlabelled_series_with_weak_effects": partial(
        generate_panel, series_count=100, series_sigma=0.3, has_labels=False
    ),
    "one_series_with_drifting_factors": generate_autocorrelated_series,
    "product_families": generate_product_families,
    "intermittent_products": generate_intermittent_demand,
}
PLANTED_SCENARIOS = {
    "larger_normal": generate_larger_errors,
    "larger_heavy_tailed": partial(generate_larger_errors, generate=generate_heavy_tails),
    "larger_in_whole_series": partial(
        generate_larger_errors, generate=generate_panel, series_sigma=0.5, period_sigma=0.3
    ),
    "larger_in_sorted_rows": generate_sorted_larger_errors,
    "over_forecast_family": partial(generate_product_families, bias=0.135),
}
SCENARIOS = NULL_SCENARIOS | PLANTED_SCENARIOS


def list_segments(holdout):
    """Return the factor and the level of each segment that REG_SEGMENTS reports."""
    values = map(holdout.get, ARGUMENT_NAMES)
    arguments = [convert_to_range(value) if isinstance(value, np.ndarray) else value for value in values]
    header, *rows = regxl.evaluate("REG_SEGMENTS", *arguments)
    assert header[0] == "Factor", header
    return [(factor, level) for factor, level, finding, *_ in rows if finding]


def measure_detection_rate(scenario, holdout_count=HOLDOUT_COUNT):
    """Return the share of holdouts that report the planted segment or, for a null scenario, any segment."""
    rng = np.random.default_rng(list(scenario.encode()))
    results = [list_segments(SCENARIOS[scenario](rng)) for _ in range(holdout_count)]
    if scenario in NULL_SCENARIOS:
        return np.mean([bool(segments) for segments in results])
    return np.mean([(f"Factor {PLANTED_FACTOR_INDEX + 1}", 0) in segments for segments in results])


if __name__ == "__main__":
    for scenario_name in SCENARIOS:
        print(f"| {scenario_name} | {measure_detection_rate(scenario_name):.1%} |", flush=True)
