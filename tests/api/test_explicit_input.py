"""Every Python value is scored as a case: none is interpreted as a header or a total."""

import inspect

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regxl
from regxl.core import metrics
from regxl.core.metric import Metric


def append_summary(values, summarize):
    return np.append(values, summarize(values))


GENERATORS = {
    "any": lambda rng, size: rng.normal(size=size) * 10 ** rng.uniform(-50, 50),
    "counts": lambda rng, size: rng.poisson(1, size),
    "cumulative": lambda rng, size: rng.integers(1, 500, size).cumsum(),
    "geometric": lambda rng, size: rng.integers(1, 9) * rng.choice([1.618, 2.0]) ** np.arange(size),
    "years": lambda rng, size: 2000 + np.arange(size),
    "year first": lambda rng, size: np.append(2000, rng.integers(1, 500, size)),
    "ends in its sum": lambda rng, size: append_summary(rng.gamma(4, 50, size).round(2), np.sum),
    "ends in its mean": lambda rng, size: append_summary(rng.gamma(4, 50, size), np.mean),
}


@pytest.mark.parametrize("distribution", GENERATORS)
def test_scores_equal_numpy_in_any_row_order(distribution):
    rng = np.random.default_rng(20)
    for size, convert in [(1, np.asarray), (3, tuple), (4, np.ndarray.tolist), (12, pd.Series), (40, np.asarray)]:
        columns = np.array([GENERATORS[distribution](rng, size) for _ in range(2)])
        errors = columns[0] - columns[1]
        expected = approx([np.abs(errors).mean(), np.sqrt(np.mean(errors**2.0))], rel=1e-9, abs=0)
        for ordered_columns in (columns, columns[:, ::-1]):
            observed, predicted = map(convert, ordered_columns)
            assert [regxl.mae(observed, predicted), regxl.rmse(observed, predicted)] == expected
            result = regxl.compare(observed, {"model": predicted}, metrics="MAE, RMSE")
            assert result.scores["model"].tolist() == expected


@pytest.mark.parametrize(
    ("observed", "predicted", "expected"),
    [
        ([2000, 150, 300, 420], [2000, 160, 280, 400], 12.5),
        ([13, 21, 34, 55, 89, 144], [12, 20, 32, 52, 84, 136], 10 / 3),
    ],
)
def test_every_number_is_a_case(observed, predicted, expected):
    result = regxl.compare(observed, predicted)
    assert [regxl.mae(observed, predicted), result.scores.loc["MAE"].item()] == approx([expected] * 2)
    assert result.cases_used == len(observed)


def test_matrices_and_histories_have_no_header_or_total():
    assert regxl.mae([[2022, 2023, 2024], [1, 2, 3]], [[2022, 2023, 2024], [2, 4, 6]]) == 1
    history = [101.5, 207.25, 312.75, 150.5, 772]
    assert regxl.mase([2, 0], [1, 1], history) == approx(1 / np.abs(np.diff(history)).mean())


@pytest.mark.parametrize("metric", metrics.METRICS, ids=lambda metric: metric.name)
def test_every_metric_has_a_documented_function(metric):
    name = metric.python_name or metric.name.lower()
    function = getattr(regxl, name)
    assert name in regxl.__all__ and function.__doc__ and f"def {name}(" in inspect.getsource(function)
    arguments = [[3.0, 5.0, 11.0], [4.0, 2.0, 9.0]]
    if metric.parameter or metric.needs_scale:
        arguments.append(metric.parameter.example if metric.parameter else [1, 4, 6])
    formula = "REG_" + metric.name.replace("/", "")
    assert function(*arguments) == regxl.evaluate(formula, *arguments)


def test_metrics_lists_every_declared_metric():
    declared = [value for value in vars(metrics).values() if isinstance(value, Metric)]
    assert list(metrics.METRICS) == declared
