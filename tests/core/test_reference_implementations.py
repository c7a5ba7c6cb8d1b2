"""Agreement with scikit-learn, model-diagnostics and brute force."""

import decimal
import inspect
import pickle
from decimal import Decimal
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from model_diagnostics.scoring import ElementaryScore
from pytest import approx
from scipy import optimize, special
from sklearn import metrics as sklearn_metrics

import regxl

FUNCTION_PAIRS = {
    "mae": (regxl.mae, sklearn_metrics.mean_absolute_error),
    "mse": (regxl.mse, sklearn_metrics.mean_squared_error),
    "rmse": (regxl.rmse, sklearn_metrics.root_mean_squared_error),
    "medae": (regxl.medae, sklearn_metrics.median_absolute_error),
    "mape": (regxl.mape, sklearn_metrics.mean_absolute_percentage_error),
    "r2": (regxl.r2, sklearn_metrics.r2_score),
    "rmsle": (regxl.rmsle, sklearn_metrics.root_mean_squared_log_error),
    "maxae": (regxl.maxae, lambda observed, predicted, sample_weight: sklearn_metrics.max_error(observed, predicted)),
    "pinball": (partial(regxl.pinball, quantile=0.8), partial(sklearn_metrics.mean_pinball_loss, alpha=0.8)),
    **{
        f"deviance {power}": (
            partial(regxl.deviance, power=power),
            partial(sklearn_metrics.mean_tweedie_deviance, power=power),
        )
        for power in (-1, 0, 1, 1.5, 2, 3)
    },
}


@pytest.mark.parametrize("name", FUNCTION_PAIRS)
@pytest.mark.parametrize("row_count", [2, 50, 17_000])
def test_metric_matches_scikit_learn(name, row_count):
    rng = np.random.default_rng(row_count)
    observed, predicted, weights = rng.gamma(2, 2, (3, row_count))
    if name in ("deviance 1", "deviance 1.5"):
        observed[::2] = 0
    if name == "deviance -1":
        observed -= 3
    regxl_function, sklearn_function = FUNCTION_PAIRS[name]
    assert regxl_function(observed, predicted, weights=weights) == approx(
        sklearn_function(observed, predicted, sample_weight=weights), rel=1e-10
    )


def compute_exact_deviance(observed, predicted, power):
    with decimal.localcontext(prec=70):
        y, mean, p = Decimal(observed), Decimal(predicted), Decimal(power)
        if p == 1:
            return float(2 * ((y * (y / mean).ln() if y else 0) - y + mean))
        if p == 2:
            return float(2 * (y / mean - 1 - (y / mean).ln()))
        observed_term = max(y, Decimal(0)) ** (2 - p) / ((1 - p) * (2 - p))
        return float(2 * (observed_term - y * mean ** (1 - p) / (1 - p) + mean ** (2 - p) / (2 - p)))


@pytest.mark.parametrize(
    "power", [-3, -1e-12, 1, 1 + 1e-12, 1 + 1e-6, 1.49, 1.5, 1.51, 2 - 1e-12, 2, 2 + 1e-12, 2.001, 3, 12]
)
def test_deviance_matches_high_precision_arithmetic(power):
    ratios = [1 + sign * deviation for deviation in (1e-15, 1e-9, 1e-5, 9e-4, 1.1e-3, 0.02, 0.5) for sign in (1, -1)]
    ratios += [1e-12, 3, 1e12]
    if power < 2:
        ratios.append(0)
    if power < 0:
        ratios.append(-2)
    for predicted in (1e9, 1e-6):
        for observed in (predicted * ratio for ratio in ratios):
            expected = compute_exact_deviance(observed, predicted, power)
            assert regxl.deviance([observed], [predicted], power) == approx(expected, rel=2e-12, abs=0)


def test_small_deviances_of_large_values_are_distinguished():
    result = regxl.compare(
        [1e9, 1e9], {"a": [1e9 + 1] * 2, "b": [1e9 + 2] * 2, "c": [1e9 - 1] * 2}, None, "Deviance(1)"
    )
    assert result.best["Deviance(1)"] == ["a", "c"]


def test_score_function_is_picklable_and_has_named_parameters():
    assert pickle.loads(pickle.dumps(regxl.pinball)) is regxl.pinball
    assert list(inspect.signature(regxl.pinball).parameters) == ["obs", "pred", "quantile", "weights"]


def test_huber_matches_scipy():
    errors = np.random.default_rng(0).normal(size=50)
    assert regxl.huber(errors, None, 0.7) == approx(special.huber(0.7, errors).mean(), rel=1e-12)


def test_murphy_scores_match_model_diagnostics():
    rng = np.random.default_rng(0)
    observed, a, b, weights = rng.integers(0, 41, (4, 200)).astype(float)
    table = regxl.compare(observed, {"a": a, "b": b}, weights + 1).murphy()
    for name, predicted in (("a", a), ("b", b)):
        expected = [ElementaryScore(eta)(observed, predicted, weights + 1) for eta in table.Threshold]
        assert list(table[name]) == approx(expected, rel=1e-10, abs=1e-12)


ERROR_GENERATORS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "three values": lambda rng, size: rng.integers(0, 3, size).astype(float),
    "ascending": lambda rng, size: np.arange(size, dtype=float),
    "alternating": lambda rng, size: np.tile([1.0, 9.0], size // 2),
    "periodic outliers": lambda rng, size: np.where(np.arange(size) % 9 == 0, 100, 0) + rng.random(size),
    "mostly zeros": lambda rng, size: np.where(rng.random(size) < 0.2, rng.random(size), 0),
}


@pytest.mark.parametrize("distribution", ERROR_GENERATORS)
@pytest.mark.parametrize("row_count", [10, 30_000])
@pytest.mark.parametrize("extra_weight", [0, 1, 50_000], ids=["equal weights", "unequal weights", "dominant weight"])
def test_weighted_median_equals_that_of_repeated_rows(distribution, row_count, extra_weight):
    rng = np.random.default_rng(row_count)
    errors = ERROR_GENERATORS[distribution](rng, row_count)
    repeats = rng.integers(1, 4, row_count) if extra_weight else np.ones(row_count, int)
    repeats[1] += extra_weight
    expected = np.median(np.repeat(np.abs(errors), repeats))
    assert regxl.medae(errors + 7, np.full(row_count, 7.0), repeats / 12) == approx(expected, abs=1e-12)
    assert regxl.medae(np.repeat(errors, repeats)) == approx(expected)


def test_gini_equals_the_mean_over_pairs():
    for observed, predicted, weights in np.random.default_rng(0).integers(1, 5, (10, 3, 12)).astype(float):
        pairs = np.outer(weights * observed, weights) * np.sign(predicted[:, None] - predicted)
        expected = pairs.sum() / weights.sum() / (weights @ observed)
        assert regxl.gini(observed, predicted, weights) == approx(expected, abs=1e-12)


def count_flip_by_brute_force(loss_differences):
    """Return the fewest `loss_differences` whose removal makes their sum 0 or reverses its sign, or else #N/A."""
    row_count = len(loss_differences)
    for removed_count in range(row_count):
        subsets = combinations(loss_differences, row_count - removed_count)
        if any(sum(subset) * sum(loss_differences) <= 0 for subset in subsets):
            return removed_count
    return regxl.ErrorValue.NA


@pytest.mark.parametrize(("metric", "power"), [("MAE", 1), ("RMSE", 2)])
@pytest.mark.parametrize("max_weight", [1, 3])
def test_flip_is_the_minimum_over_all_subsets(metric, power, max_weight):
    rng = np.random.default_rng(0)
    for row_count in [*range(1, 9)] * 3:
        a, b = rng.integers(0, 5, (2, row_count))
        weights = rng.integers(1, max_weight + 1, row_count)
        expected = count_flip_by_brute_force((weights * (a**power - b**power)).tolist())
        # Tenths and twelfths introduce rounding errors, which must not break exact ties.
        observed = 100 + rng.random(row_count)
        ranges = (values[:, None].tolist() for values in (observed, observed - a / 10, observed + b / 10, weights / 12))
        assert regxl.evaluate("REG_FLIP", *ranges, metric) == expected


@pytest.mark.parametrize("error_ratio", [1.01, 1.1, 2])
def test_flip_on_many_rows_removes_the_largest_gains(error_ratio):
    a, b, weights = np.abs(np.random.default_rng(3).normal(size=(3, 50_000)))
    gains = np.sort(weights * (error_ratio * b - a))[::-1]
    expected = int(np.argmax(gains.sum() - np.cumsum(gains) <= 0)) + 1
    assert regxl.compare({"a": a, "b": error_ratio * b}, weights=weights).flip("a", "b", "MAE") == expected


@pytest.mark.parametrize("row_count", [300, 20_000])
def test_crossover_matches_a_root_finder(row_count):
    rng = np.random.default_rng(1)
    a, b, weights = rng.standard_t(3, row_count) * 0.65, rng.uniform(0.5, 1.1, row_count), rng.random(row_count)
    root = optimize.brentq(lambda power: weights @ (np.abs(a) ** power - b**power), 1, 2, xtol=1e-13)
    assert regxl.compare({"a": a, "b": b}, weights=weights).crossover("a", "b") == approx(root, abs=1e-9)


@pytest.mark.parametrize("row_count", [4, 30, 9000])
@pytest.mark.parametrize("max_weight", [1, 2])
def test_dominance_is_an_ordering_of_sorted_errors(row_count, max_weight):
    rng = np.random.default_rng(row_count)
    for noise_scale, shift in product([1e-1, 1e-3, 1e-6], [0, 1e-5, -1e-5]):
        a = rng.uniform(0.1, 1, row_count)
        b = a + shift + rng.normal(0.3, 1, row_count) * noise_scale
        repeats = rng.integers(1, max_weight + 1, row_count)
        sorted_a, sorted_b = (np.sort(np.repeat(np.abs(errors), repeats)) for errors in (a, b))
        is_dominant = {"a": (sorted_a <= sorted_b).all(), "b": (sorted_b <= sorted_a).all()}
        expected = next(filter(is_dominant.get, "ab"), None)
        assert regxl.compare({"a": a, "b": b}, weights=repeats / 3).dominant == expected


def test_large_comparison_matches_scikit_learn():
    rng = np.random.default_rng(6)
    observed, weights = rng.gamma(2, 2, (2, 30_000))
    models = {
        name: observed + rng.standard_t(degrees_of_freedom, 30_000) for degrees_of_freedom, name in enumerate("abc", 2)
    }
    result = regxl.compare(observed, models, weights)
    for name, predicted in models.items():
        expected = [
            FUNCTION_PAIRS[metric][1](observed, predicted, sample_weight=weights)
            for metric in ("mae", "rmse", "medae", "maxae")
        ]
        assert list(result.scores[name]) == approx(
            [np.average(observed - predicted, weights=weights), *expected], rel=1e-10
        )
