"""Chunked sums and parallel models, which only large inputs reach, give the results of the plain computation."""

import threading

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sklearn_metrics

import regxl
from regxl.core import aggregators, threads

CASE_COUNT = 250
LEVELS = [0.1, 0.5, 0.9]


@pytest.fixture
def holdout(monkeypatch):
    """Observed values, predictions and weights that span two full chunks and a partial one."""
    monkeypatch.setattr(aggregators, "_CHUNK_LENGTH", 100)
    rng = np.random.default_rng(0)
    observed = rng.gamma(2, 10, CASE_COUNT)
    return observed, observed * rng.lognormal(0, 0.3, CASE_COUNT), rng.uniform(0.1, 1, CASE_COUNT)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("function", "peer_function"),
    [
        (regxl.mae, sklearn_metrics.mean_absolute_error),
        (regxl.rmse, sklearn_metrics.root_mean_squared_error),
        (regxl.r2, sklearn_metrics.r2_score),
        (regxl.mape, sklearn_metrics.mean_absolute_percentage_error),
    ],
)
def test_chunked_score_matches_scikit_learn(holdout, function, peer_function, is_weighted):
    observed, predicted, weights = holdout
    weights = weights if is_weighted else None
    expected = peer_function(observed, predicted, sample_weight=weights)
    assert function(observed, predicted, weights) == pytest.approx(expected, rel=1e-12)


def test_chunks_slice_quantiles_bounds_and_scales(holdout):
    observed, predicted, weights = holdout
    quantiles = predicted[:, None] * [0.7, 1, 1.4]
    pinball_losses = [
        sklearn_metrics.mean_pinball_loss(observed, column, alpha=level, sample_weight=weights)
        for column, level in zip(quantiles.T, LEVELS, strict=True)
    ]
    assert regxl.wis(observed, quantiles, LEVELS, weights) == pytest.approx(2 * np.mean(pinball_losses))
    lower, _, upper = quantiles.T
    is_covered = (lower <= observed) & (observed <= upper)
    assert regxl.coverage(observed, lower, upper, weights) == pytest.approx(np.average(is_covered, weights=weights))
    scores = regxl.compare(observed, {"A": predicted}, mase_scale=weights).scores
    assert scores.loc["MASE", "A"] == pytest.approx(np.mean(np.abs(observed - predicted) / weights))


@pytest.mark.parametrize("invalid_value", [np.nan, np.inf])
def test_long_array_with_a_non_finite_value_is_rejected(invalid_value):
    predicted = np.ones(10_000)
    predicted[9_000] = invalid_value
    with pytest.raises(regxl.InputError, match=r"9,?001"):
        regxl.mae(np.zeros(10_000), predicted)


def test_parallel_models_give_the_serial_findings(holdout, monkeypatch):
    observed, predicted, _ = holdout
    regions = np.resize(list("NESW"), CASE_COUNT)
    models = {
        "Model A": predicted,
        "Model B": observed * np.where(regions == "N", 0.5, 1) + 1,
        "Model C": predicted + 3,
    }
    frame = pd.DataFrame({"Region": regions, "Actual": observed, **models})

    def read_findings():
        result = regxl.compare_table(frame, by="Region")
        return result.scores.to_dict(), result.by_group("MAE").to_dict(), result.segments, result.decomposition

    expected = read_findings()
    monkeypatch.setattr(threads, "_MIN_PARALLEL_CASES", 0)
    assert expected[2] and read_findings() == expected


def test_threads_keep_the_model_order_and_numpy_error_state():
    def divide_by_zero(model):
        assert threading.current_thread() is not threading.main_thread()
        return np.float64(model) / 0

    # pytest turns numpy's RuntimeWarning into an error.
    with np.errstate(divide="ignore"):
        assert threads.map_models(divide_by_zero, [1, -1], 1_000_000) == [np.inf, -np.inf]
