"""The Python functions against scikit-learn, and scores by series against utilsforecast on polars."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import metrics as sklearn_metrics
from utilsforecast import losses
from utilsforecast.evaluation import evaluate

import regxl
from tests.benchmarks.data import make_holdout, make_panel
from tests.benchmarks.timing import compare_with_peer

MILLION = 1_000_000
FUNCTIONS = {
    "MAE": (regxl.mae, sklearn_metrics.mean_absolute_error),
    "RMSE": (regxl.rmse, sklearn_metrics.root_mean_squared_error),
    "MedAE": (regxl.medae, sklearn_metrics.median_absolute_error),
    "Poisson deviance": (partial(regxl.deviance, power=1), sklearn_metrics.mean_poisson_deviance),
}


def make_sparse_counts(row_count):
    """Return observed counts with many zeros and ties, positive predictions rounded to 0.1, and weights."""
    rng = np.random.default_rng(row_count)
    rate = rng.gamma(1.5, 1, row_count)
    predicted = (rate * rng.lognormal(0, 0.2, row_count)).round(1) + 0.1
    return rng.poisson(rate) * 1.0, predicted, rng.uniform(0.1, 1, row_count)


def compare_metric(work, metric, observed, predicted, weights, target):
    function, peer_function = FUNCTIONS[metric]
    score = partial(function, observed, predicted, weights=weights)
    score_with_peer = partial(peer_function, observed, predicted, sample_weight=weights)
    assert np.isclose(score(), score_with_peer()), work
    return compare_with_peer(work, len(observed), score, "scikit-learn", score_with_peer, target)


def compare_metrics():
    for row_count, target in ((100, 20), (MILLION, 2)):
        observed, predicted, weights = make_sparse_counts(row_count)
        yield compare_metric("MAE, with zeros and ties", "MAE", observed, predicted, None, target)
        yield compare_metric("Weighted RMSE, with zeros and ties", "RMSE", observed, predicted, weights, target)
    yield compare_metric("Weighted Poisson deviance", "Poisson deviance", observed, predicted, weights, 1.5)
    observed, models, weights = make_holdout(MILLION, 2)
    yield compare_metric("Weighted MedAE", "MedAE", observed, models["model 2"], weights, 5)
    counts = np.random.default_rng(0).poisson(0.4, (2, 10_000))
    yield compare_metric("MAE of small integer counts", "MAE", *counts, None, 2)
    for row_count in (100, 10_000):
        observed, predicted, _ = make_sparse_counts(row_count)
        yield compare_metric("MAE of Python lists", "MAE", observed.tolist(), predicted.tolist(), None, 2)
    yield compare_metric("MAE of pandas Series", "MAE", pd.Series(observed), pd.Series(predicted), None, 2)


def score_table_with_peer(observed, models, weights):
    """Return the five metrics of regxl's default score table for each model."""
    return [
        [
            *(FUNCTIONS[name][1](observed, predicted, sample_weight=weights) for name in ("MAE", "RMSE", "MedAE")),
            np.average(observed - predicted, weights=weights),
            sklearn_metrics.max_error(observed, predicted),
        ]
        for predicted in models.values()
    ]


def compare_score_table():
    holdout = make_holdout(MILLION)
    score_with_peer = partial(score_table_with_peer, *holdout)
    work = "Score table of 5 models"
    return compare_with_peer(work, MILLION, lambda: regxl.compare(*holdout).scores, "scikit-learn", score_with_peer, 5)


def compare_interval_score():
    observed, models, _ = make_holdout(MILLION, 2)
    levels = np.arange(1, 24) / 24
    quantiles = np.asfortranarray(models["model 2"][:, None] + 4 * (levels - 0.5))

    def score_with_peer():
        pairs = zip(quantiles.T, levels, strict=True)
        return 2 * np.mean(
            [sklearn_metrics.mean_pinball_loss(observed, column, alpha=level) for column, level in pairs]
        )

    score = partial(regxl.wis, observed, quantiles, levels)
    assert np.isclose(score(), score_with_peer())
    return compare_with_peer("WIS of 23 levels", MILLION, score, "scikit-learn", score_with_peer, 2)


def score_by_series(panel):
    models = [name for name in panel.columns if name.startswith("model")]
    result = regxl.compare(panel["y"], panel[models], groups=panel["unique_id"])
    return [result.by_group(metric) for metric in ("MAE", "RMSE", "ME")]


def compare_scores_by_series():
    ordered = make_panel()
    shuffled = ordered.sample(fraction=1, shuffle=True, seed=0)
    for order, panel, target in (("in order", ordered, 3), ("shuffled", shuffled, 2)):
        score = partial(score_by_series, panel)
        score_with_peer = partial(evaluate, panel, [losses.mae, losses.rmse, losses.bias])
        work = f"3 metrics of 5 models by 30,000 series, {order}"
        yield compare_with_peer(work, len(panel), score, "utilsforecast on polars", score_with_peer, target, 2)


def run_comparisons():
    yield from compare_metrics()
    yield compare_score_table()
    yield compare_interval_score()
    yield from compare_scores_by_series()
