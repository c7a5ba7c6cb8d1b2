"""Measures how often the paired test is significant on simulated holdouts.

Run: python -m tests.benchmarks.verdicts [TITLE_SUBSTRING] [HOLDOUT_COUNT]

A design is a `simulate_` function that takes a random generator and returns the arguments of `regxl.compare`.
"""

import sys
import zlib
from functools import partial
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import stdtrit

import regxl
from regxl import Verdict
from regxl.analysis.leads import find_lead
from regxl.core.cases import Cases, Labels
from regxl.core.dependence import Dependence
from regxl.core.metric_names import parse_metric
from regxl.core.metrics import MAE, RMSE
from regxl.core.scores import Scorer

HOLDOUT_COUNT = 2000


def build_error_arguments(model_errors, **options):
    """Return the arguments of `regxl.compare` for signed `model_errors`. The models are named 0, 1, and so on."""
    return {"obs": dict(enumerate(model_errors)), **options}


def simulate_normal_errors(rng, row_count, model_count=2, effect_size=0.0):
    """Return normal errors. The last model's standard deviation is 1 + `effect_size` / √`row_count`."""
    values = rng.normal(size=(model_count, row_count))
    values[-1] *= 1 + effect_size / row_count**0.5
    return build_error_arguments(values)


def simulate_heavy_tails(rng, row_count, model_count=2):
    return build_error_arguments(rng.standard_t(3, (model_count, row_count)))


def simulate_t3_against_normal(rng, row_count):
    return build_error_arguments([rng.standard_t(3, row_count) / 3**0.5, rng.normal(size=row_count)], metric="RMSE")


def draw_ar1(rng, shape, rho):
    """Return AR(1) series with variance 1 and coefficient `rho` along the last axis."""
    shocks = rng.normal(size=shape)
    shocks[..., 1:] *= (1 - rho**2) ** 0.5
    return lfilter([1], [1, -rho], shocks)


def simulate_ar1_series(rng, row_count, rho, model_count=2, effect_size=0.0):
    values = draw_ar1(rng, (model_count, row_count), rho)
    values[-1] *= 1 + effect_size / row_count**0.5
    return build_error_arguments(values)


def simulate_trends(rng, row_count, rho):
    """Return a noisy trend and two linear forecasts with equal and opposite biases."""
    trend = 100 + np.arange(row_count)
    return {"obs": trend + 5 * draw_ar1(rng, row_count, rho), "preds": {"low": trend - 2, "high": trend + 2}}


def simulate_sorted_rows(rng, row_count, effect_size):
    observed = np.sort(rng.normal(0, 3, row_count))
    model_errors = simulate_normal_errors(rng, row_count, effect_size=effect_size)["obs"]
    return {"obs": observed, "preds": {model: observed - errors for model, errors in model_errors.items()}}


def simulate_panel(
    rng,
    series_count,
    period_count,
    series_effect=0.0,
    period_shock=0.0,
    rho=0.0,
    effect_size=0.0,
    model_count=2,
    labels="both",
    order="series",
    **options,
):
    """Return errors with a bias per model and series, and an AR(1) shock per model and period.

    `labels` selects the columns to pass: "cluster", "time", "both" or None. `order` is "series", "periods", or
    "ragged" for shuffled series of unequal length."""
    values = rng.normal(size=(model_count, series_count, period_count))
    values += series_effect * rng.normal(size=(model_count, series_count, 1))
    values += period_shock * draw_ar1(rng, (model_count, 1, period_count), rho)
    values[-1] *= 1 + effect_size / (series_count * period_count) ** 0.5
    cluster, time = np.indices((series_count, period_count)).reshape(2, -1)
    row_indexes = np.argsort(time, kind="stable") if order == "periods" else np.arange(len(time))
    if order == "ragged":
        row_indexes = rng.permutation(
            np.flatnonzero(time < (period_count * rng.random(series_count) ** 3)[cluster] + 1)
        )
    label_columns = {"cluster": cluster[row_indexes], "time": time[row_indexes]}
    label_columns = {role: column for role, column in label_columns.items() if labels in ("both", role)}
    return build_error_arguments(values.reshape(model_count, -1)[:, row_indexes], **label_columns, **options)


def simulate_dominant_cluster(rng, cluster_count):
    """Return clustered errors, with over half of the rows in one cluster."""
    cluster = np.concatenate([np.zeros(10 * cluster_count, int), np.arange(10 * cluster_count) // 10])
    return build_error_arguments(
        rng.normal(size=(2, cluster_count))[:, cluster] + rng.normal(size=(2, len(cluster))), cluster=cluster
    )


def draw_claims(rng, row_count, sigma, risk=1.0):
    """Return amounts with mean `risk`. At `risk=1`, 7% of the rows have a lognormal claim."""
    return (rng.random(row_count) < 0.07 * risk) * rng.lognormal(-(sigma**2) / 2, sigma, row_count) / 0.07


def simulate_opposite_biases(rng, row_count, sigma):
    """Return claims and two constants with opposite biases, and so equal expected squared errors."""
    return {"obs": draw_claims(rng, row_count, sigma), "preds": {"low": 0.8, "high": 1.2}, "metric": "RMSE"}


def simulate_symmetric_tariffs(rng, row_count, sigma):
    """Return claims whose mean is midway between two tariffs."""
    risk = rng.lognormal(-0.125, 0.5, row_count)
    relative_difference = rng.uniform(-0.4, 0.4, row_count)
    tariffs = {"a": risk * (1 + relative_difference), "b": risk * (1 - relative_difference)}
    return {"obs": draw_claims(rng, row_count, sigma, risk), "preds": tariffs, "metric": "RMSE"}


def simulate_true_risks(rng, row_count, metric):
    risk = rng.lognormal(-0.125, 0.5, row_count)
    return {"obs": draw_claims(rng, row_count, 1, risk), "preds": {"true": risk, "flat": 1.0}, "metric": metric}


def simulate_weighted_claims(rng, row_count, model_count):
    exposure = rng.uniform(0.1, 1, row_count)
    rates = draw_claims(rng, row_count, 1.5, exposure) / exposure
    return {
        "obs": rates,
        "preds": dict(enumerate(rng.lognormal(0, 0.3, (model_count, row_count)))),
        "weights": exposure,
    }


def simulate_random_walks(rng, row_count):
    return build_error_arguments(rng.normal(size=(2, row_count)).cumsum(axis=1))


def simulate_stochastic_volatility(rng, row_count):
    """Return uncorrelated errors whose log standard deviation is an AR(1) series."""
    return build_error_arguments(rng.normal(size=(2, row_count)) * np.exp(0.5 * draw_ar1(rng, (2, row_count), 0.95)))


def simulate_overlapping_forecasts(rng, row_count, steps_ahead):
    """Return the moving-average errors of forecasts made `steps_ahead` periods ahead."""
    return build_error_arguments(
        lfilter(np.ones(steps_ahead), [1], rng.normal(size=(2, row_count + steps_ahead)))[:, steps_ahead:]
    )


def simulate_demand(rng, series_count, period_count):
    """Return counts for series of very different sizes. Each model has a bias per series and per period."""
    rate = rng.lognormal(0, 1.2, (series_count, 1))
    sales = rng.poisson(rate * rng.lognormal(0, 0.3, period_count))
    forecasts = rate * rng.lognormal(0, 0.3, (2, series_count, 1)) * rng.lognormal(0, 0.15, (2, 1, period_count))
    cluster, time = np.indices(sales.shape).reshape(2, -1)
    return {"obs": sales.ravel(), "preds": dict(enumerate(forecasts.reshape(2, -1))), "cluster": cluster, "time": time}


def simulate_pareto_claims(rng, row_count, shape):
    amounts = (rng.random(row_count) < 0.1) * rng.pareto(shape, row_count) * (shape - 1) * 10
    return {"obs": amounts, "preds": {"low": 0.7, "high": 1.3}, "metric": "RMSE"}


def simulate_rising_series(rng, row_count, rho, effect_size=0.0):
    """Return undated values that rise by uneven steps, with AR(1) forecast errors."""
    observed = rng.gamma(2, 10, row_count).cumsum()
    model_errors = simulate_ar1_series(rng, row_count, rho, effect_size=effect_size)["obs"]
    return {"obs": observed, "preds": {model: observed - 5 * values for model, values in model_errors.items()}}


def simulate_cumulative_values(rng, row_count, forecasts):
    """Return cumulative sums, and `forecasts` that are "noisy" cumulative sums or "straight" lines."""
    steps = rng.gamma(2, 10, row_count)
    if forecasts == "noisy":
        predicted = (steps * rng.lognormal(0, 0.3, (2, row_count))).cumsum(axis=1)
    else:
        predicted = np.outer([19, 21], np.arange(1, row_count + 1))
    return {"obs": steps.cumsum(), "preds": dict(enumerate(predicted)), "metric": "RMSE"}


def simulate_interleaved_products(rng, product_count, period_count, series_effect=0.0, rho=0.0):
    """Return unlabelled rows that cycle through products, with a bias and AR(1) errors per model and product."""
    values = draw_ar1(rng, (2, product_count, period_count), rho) + series_effect * rng.normal(
        size=(2, product_count, 1)
    )
    observed = rng.uniform(50, 500, (product_count, 1)) + rng.normal(0, 5, (product_count, period_count))
    return {"obs": observed.T.ravel(), "preds": dict(enumerate((observed - values).transpose(0, 2, 1).reshape(2, -1)))}


def simulate_repeated_cross_validation(rng, case_count, repeat_count, effect_size=0.0):
    """Return shuffled rows in which each case occurs `repeat_count` times, with nearly the same error."""
    case = rng.permutation(np.tile(np.arange(case_count), repeat_count))
    values = rng.normal(size=(2, case_count))[:, case] + rng.normal(0, 0.3, (2, len(case)))
    values[-1] *= 1 + effect_size / case_count**0.5
    observed = rng.normal(20, 5, case_count).round(1)[case]
    return {"obs": observed, "preds": dict(enumerate(observed - values))}


def simulate_flat_forecasts(rng, step_count):
    """Return a random walk and two constant forecasts that are symmetric about its origin."""
    return {"obs": 100 + rng.normal(size=step_count).cumsum(), "preds": {"low": 99.0, "high": 101.0}, "metric": "RMSE"}


def simulate_lognormal_weights(rng, row_count, sigma, effect_size=0.0):
    """Return weighted normal errors. `effect_size` is relative to Kish's effective sample size."""
    weights = rng.lognormal(0, sigma, row_count)
    effective_share = weights.sum() ** 2 / (weights @ weights) / row_count
    return simulate_normal_errors(rng, row_count, effect_size=effect_size / effective_share**0.5) | {"weights": weights}


def simulate_independent_rows(rng, row_count, period_count, effect_size):
    """Return independent rows assigned at random to `period_count` periods, or without periods if it is 0."""
    return simulate_normal_errors(rng, row_count, effect_size=effect_size) | (
        {"time": rng.integers(period_count, size=row_count)} if period_count else {}
    )


def simulate_offsetting_effects(rng, series_count, period_count):
    """Return a panel in which the models' biases are mirrored along the shorter axis, so their totals are equal."""
    effects = rng.normal(size=(series_count, 1) if series_count < period_count else (1, period_count))
    values = rng.normal(size=(2, series_count, period_count)) + np.array([effects, np.flip(effects)])
    cluster, time = np.indices((series_count, period_count)).reshape(2, -1)
    return build_error_arguments(values.reshape(2, -1), cluster=cluster, time=time)


def list_variants(design, **parameters):
    """Return `design` bound to each combination of the tuples in `parameters`. The last tuple varies fastest."""
    choices = [value if isinstance(value, tuple) else (value,) for value in parameters.values()]
    return [partial(design, **dict(zip(parameters, values, strict=True))) for values in product(*choices)]


NULL_SCENARIOS = {
    "Normal errors, 1,000 rows; 2 and 6 models": list_variants(
        simulate_normal_errors, model_count=(2, 6), row_count=1000
    ),
    "t(3) errors, 1,000 rows; 2 and 6 models": list_variants(simulate_heavy_tails, model_count=(2, 6), row_count=1000),
    "50 and 200 series of 12 periods, with series effects": list_variants(
        simulate_panel, series_count=(50, 200), period_count=12, series_effect=1
    ),
    "100 series that share a shock each month": [
        partial(simulate_panel, series_count=100, period_count=12, period_shock=0.5)
    ],
    "Both effects": [partial(simulate_panel, series_count=100, period_count=12, series_effect=1, period_shock=0.5)],
    "One series, AR(1) of 0.7 and 0.9; 36, 120 and 500 rows": list_variants(
        simulate_ar1_series, rho=(0.7, 0.9), row_count=(36, 120, 500)
    ),
    "Claims, σ 1.5 and 2, opposite biases; 30, 100 and 300 rows": list_variants(
        simulate_opposite_biases, sigma=(1.5, 2), row_count=(30, 100, 300)
    ),
    "The same; 500, 1,000 and 5,000 rows": list_variants(
        simulate_opposite_biases, sigma=(1.5, 2), row_count=(500, 1000, 5000)
    ),
    "Claims halfway between two tariffs; 1,000 and 5,000 rows": list_variants(
        simulate_symmetric_tariffs, row_count=(1000, 5000), sigma=1.5
    ),
    "Weighted claims, 1,000 rows; 2 and 6 models": list_variants(
        simulate_weighted_claims, model_count=(2, 6), row_count=1000
    ),
    "5 and 10 series of 36 periods, with series effects": list_variants(
        simulate_panel, series_count=(5, 10), period_count=36, series_effect=1
    ),
    "200 series of 6 periods, with shocks": [
        partial(simulate_panel, period_count=6, series_count=200, period_shock=0.5)
    ],
    "2 and 4 series of 36 periods, with effects that cancel": list_variants(
        simulate_offsetting_effects, series_count=(2, 4), period_count=36
    ),
    "200 series of 2 and 4 periods, with shocks that cancel": list_variants(
        simulate_offsetting_effects, period_count=(2, 4), series_count=200
    ),
    "Shocks that persist, AR(1) of 0.7; 24 and 60 periods": list_variants(
        simulate_panel, period_count=(24, 60), series_count=50, period_shock=0.5, rho=0.7
    ),
    "Both effects; ragged series in random order": [
        partial(simulate_panel, series_count=100, period_count=24, series_effect=1, period_shock=0.5, order="ragged")
    ],
    "One of 30 clusters holds half of the rows": [partial(simulate_dominant_cluster, cluster_count=30)],
    "No labels, series effects; rows by series, and by period": list_variants(
        simulate_panel, order=("series", "periods"), series_count=100, period_count=12, series_effect=1, labels=None
    ),
    "No labels, shocks; rows by series, and by period": list_variants(
        simulate_panel, order=("series", "periods"), series_count=100, period_count=12, period_shock=0.5, labels=None
    ),
    "Trend forecasts with opposite biases, AR(1) of 0.7; 36 and 120 rows": list_variants(
        simulate_trends, row_count=(36, 120), rho=0.7
    ),
    "Errors of forecasts 6 and 12 periods ahead, with no horizon given; 80 rows": list_variants(
        simulate_overlapping_forecasts, steps_ahead=(6, 12), row_count=80
    ),
    "Errors that are random walks; 60 and 250 rows": list_variants(simulate_random_walks, row_count=(60, 250)),
    "Errors whose size wanders; 250 and 1,000 rows": list_variants(
        simulate_stochastic_volatility, row_count=(250, 1000)
    ),
    "Demand for 15 and 60 items of very different sizes, 18 periods": list_variants(
        simulate_demand, series_count=(15, 60), period_count=18
    ),
    "Pareto claims of shape 2.2 and 3, opposite biases; 2,000 rows": list_variants(
        simulate_pareto_claims, shape=(2.2, 3), row_count=2000
    ),
    "t(3) against normal errors; 30, 100 and 1,000 rows": list_variants(
        simulate_t3_against_normal, row_count=(30, 100, 1000)
    ),
    "A rising series with no dates, AR(1) of 0.8; 36 and 120 rows": list_variants(
        simulate_rising_series, row_count=(36, 120), rho=0.8
    ),
    "Cumulative values with uneven steps, 36 rows; cumulative and straight-line forecasts": list_variants(
        simulate_cumulative_values, forecasts=("noisy", "straight"), row_count=36
    ),
    "No labels, four interleaved products of 36 periods; product effects, and AR(1) of 0.8": [
        partial(simulate_interleaved_products, product_count=4, period_count=36, series_effect=1),
        partial(simulate_interleaved_products, product_count=4, period_count=36, rho=0.8),
    ],
    "No labels, shuffled repeated cross-validation of 100 cases; 3 and 10 repeats": list_variants(
        simulate_repeated_cross_validation, repeat_count=(3, 10), case_count=100
    ),
    "Two flat forecasts of a random walk from one origin; 12 and 24 steps": list_variants(
        simulate_flat_forecasts, step_count=(12, 24)
    ),
    "Independent rows with lognormal weights, σ 2.5; 50, 200 and 2,000 rows": list_variants(
        simulate_lognormal_weights, row_count=(50, 200, 2000), sigma=2.5
    ),
}
POWER_SCENARIOS = {
    "2,000 independent rows; with no periods, and with a column of 2, 4 and 6": list_variants(
        simulate_independent_rows, period_count=(0, 2, 4, 6), row_count=2000, effect_size=3
    ),
    "200 independent rows with lognormal weights; σ 1 and 2.5": list_variants(
        simulate_lognormal_weights, sigma=(1, 2.5), row_count=200, effect_size=3
    ),
    "A rising series with independent errors, 36 rows": [
        partial(simulate_rising_series, row_count=36, rho=0, effect_size=3)
    ],
    "One series, AR(1) of 0.7, 120 rows": [partial(simulate_ar1_series, row_count=120, rho=0.7, effect_size=5)],
    "Repeated cross-validation of 100 cases, 5 repeats": [
        partial(simulate_repeated_cross_validation, case_count=100, repeat_count=5, effect_size=3)
    ],
    "True risks against a flat rate, 5,000 policies; RMSE and Deviance(1.5)": list_variants(
        simulate_true_risks, metric=("RMSE", "Deviance(1.5)"), row_count=5000
    ),
    "Normal errors; 30, 100 and 1,000 rows": list_variants(
        simulate_normal_errors, row_count=(30, 100, 1000), effect_size=2
    ),
    "The same, 100 rows sorted by the observed value": [partial(simulate_sorted_rows, row_count=100, effect_size=2)],
    "The same as a panel; 2, 5 and 100 series of 36 periods": list_variants(
        simulate_panel, series_count=(2, 5, 100), period_count=36, effect_size=2
    ),
    "The same; 100 series of 3 and 12 periods": list_variants(
        simulate_panel, period_count=(3, 12), series_count=100, effect_size=2
    ),
}
CONDITIONAL_SCENARIOS = {
    "2 and 3 series of 36 periods, with series effects": list_variants(
        simulate_panel, series_count=(2, 3), period_count=36, series_effect=1
    ),
    "200 series of 2 and 3 periods, with shocks": list_variants(
        simulate_panel, period_count=(2, 3), series_count=200, period_shock=0.5
    ),
}
BEST_SET_SCENARIOS = {
    "The best set lacks the best of 2 and 6 equal models": list_variants(
        simulate_normal_errors, model_count=(2, 6), row_count=200
    ),
    "The same, for a panel with both effects": list_variants(
        simulate_panel, model_count=(2, 6), series_count=50, period_count=12, series_effect=1, period_shock=0.5
    ),
    "The same, for one series, AR(1) of 0.8": list_variants(
        simulate_ar1_series, model_count=(2, 6), row_count=60, rho=0.8
    ),
}


SEED_TOKENS = {
    "normal_errors": "normal",
    "heavy_tails": "heavy_tailed",
    "ar1_series": "one_series",
    "symmetric_tariffs": "halfway",
    "stochastic_volatility": "stormy_spells",
    "overlapping_forecasts": "overlapping",
    "dominant_cluster": "one_large_cluster",
    "row_count": "rows",
    "model_count": "models",
    "series_count": "series",
    "period_count": "periods",
    "cluster_count": "clusters",
    "product_count": "products",
    "case_count": "cases",
    "repeat_count": "repeats",
    "effect_size": "wider",
    "steps_ahead": "ahead",
    "series_effect": "effect",
    "period_shock": "shock",
    "step_count": "steps",
}
"""The text that is hashed for a design or parameter name. Changing it changes the figures in docs/validation.md."""


def compute_seed(design):
    """Return a seed that depends only on the name and the parameters of `design`."""
    name = design.func.__name__.removeprefix("simulate_")
    parameters = sorted((SEED_TOKENS.get(key, key), value) for key, value in design.keywords.items())
    return zlib.crc32(f"{SEED_TOKENS.get(name, name)}{parameters}".encode())


def generate_holdouts(design, holdout_count):
    rng = np.random.default_rng(compute_seed(design))
    return (design(rng) for _ in range(holdout_count))


def find_leads(obs, preds=None, weights=None, cluster=None, time=None, metric=None, horizon=None):
    """Return `regxl.compare(...).leads` without reading the arguments as a table, which would double the run time."""

    def encode_labels(values):
        if values is None:
            return None
        names, codes = np.unique(values, return_inverse=True)
        return Labels(codes, names.tolist())

    observed = np.zeros(len(obs[0])) if preds is None else obs.astype(float)
    predictions = {name: -values for name, values in obs.items()} if preds is None else preds
    cases = Cases(
        observed,
        tuple(np.full(len(observed), values, float) for values in predictions.values()),
        tuple(map(str, predictions)),
        origin=None,
        weights=weights,
        errors_only=preds is None,
        clusters=encode_labels(cluster),
        periods=encode_labels(time),
    )
    scorer, dependence = Scorer(cases), Dependence(cases, horizon)
    metrics = [parse_metric(metric or "RMSE")]
    is_mostly_zeros = preds is not None and np.average(observed == 0, weights=weights) > 0.5
    if metric is None and not is_mostly_zeros and scorer.find_best_models(MAE) != scorer.find_best_models(RMSE):
        metrics.insert(0, MAE)
    return [find_lead(scorer, tested_metric, dependence) for tested_metric in metrics]


def measure_rejection_rates(design, holdout_count=HOLDOUT_COUNT):
    """Return the shares of holdouts in which the paired t-test, and regxl's default test, find any significant lead."""
    t_test_count = regxl_count = 0
    for arguments in generate_holdouts(design, holdout_count):
        t_test_count += _is_t_test_significant(**arguments)
        regxl_count += any(test.verdict is Verdict.REAL for lead in find_leads(**arguments) for test in lead.duels)
    return t_test_count / holdout_count, regxl_count / holdout_count


def _is_t_test_significant(obs, preds=None, weights=1, metric="RMSE", **ignored_options):
    """Return whether the Bonferroni-adjusted paired t-test rejects for any pair of models."""
    if preds is None:
        losses = np.array(list(obs.values())) ** 2
    elif metric == "Deviance(1.5)":
        losses = np.array([obs / predicted**0.5 + predicted**0.5 for predicted in preds.values()])
    else:
        losses = np.array([obs - predicted for predicted in preds.values()]) ** 2
    first, second = np.triu_indices(len(losses), 1)
    differences = (losses[first] - losses[second]) * weights
    pair_count, row_count = differences.shape
    critical_value = -stdtrit(row_count - 1, 0.025 / pair_count)
    margins = critical_value * differences.std(axis=1, ddof=1) / row_count**0.5
    return bool((np.abs(differences.mean(axis=1)) > margins).any())


def measure_best_set_miss_rate(design, holdout_count=HOLDOUT_COUNT):
    """Return the share of holdouts whose best set lacks model 0, whose expected loss is minimal."""
    holdouts = generate_holdouts(design, holdout_count)
    return np.mean(["0" not in regxl.compare(**arguments).best_set for arguments in holdouts])


def format_percentages(shares, decimal_places):
    return ", ".join(f"{100 * share:.{decimal_places}f}" for share in shares)


def print_rates(title_substring="", holdout_count=HOLDOUT_COUNT):
    """Print a Markdown table of the scenarios whose title contains `title_substring`."""
    holdout_count = int(holdout_count)
    print("| Holdouts | Plain test, % | regxl, % |\n|---|---|---|")
    for title, designs in (NULL_SCENARIOS | POWER_SCENARIOS | CONDITIONAL_SCENARIOS).items():
        if title_substring in title:
            rates = [measure_rejection_rates(design, holdout_count) for design in designs]
            t_test_rates, regxl_rates = zip(*rates, strict=True)
            print(
                f"| {title} | {format_percentages(t_test_rates, 0)} | {format_percentages(regxl_rates, 1)} |",
                flush=True,
            )
    for title, designs in BEST_SET_SCENARIOS.items():
        if title_substring in title:
            miss_rates = [measure_best_set_miss_rate(design, holdout_count) for design in designs]
            print(f"| {title} | | {format_percentages(miss_rates, 1)} |", flush=True)


if __name__ == "__main__":
    print_rates(*sys.argv[1:])
