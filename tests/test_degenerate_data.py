"""Extreme, constant, tied, tiny and all-zero data gives a result or an InputError, through every interface."""

import re

import numpy as np
import pandas as pd
import pytest

import regxl
from regxl.errors import ErrorValue, InputError
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.evaluation import evaluate
from tests.cli_runner import run_cli, run_compare_json, write_csv
from tests.ranges import join_columns, make_column

SCALES = [1e-300, 1e-150, 1e100, 1e200, 1e305]
TRANSFORMS = {
    **{f"near {scale:g}": lambda values, scale=scale: values * scale for scale in SCALES},
    "one huge value": lambda values: np.where(values == values[0].max(), 1e150, values),
    "one huge model": lambda values: values * [[1], [1], [1e200]],
    "both signs": lambda values: (values - 10) * 1e150,
    "constant": lambda values: values[:, :12] * 0 + 7,
    "constant observed": lambda values: np.vstack([values[0] * 0 + 7, values[1:]]),
    "constant models": lambda values: np.vstack([values[0], values[1:] * 0 + [[7], [9]]]),
    "tied models": lambda values: values[[0, 1, 1]],
    "mirrored models": lambda values: np.add(values[0].round(), [[0], [1], [-1]]),
    "one row": lambda values: values[:, :1],
    "two rows": lambda values: values[:, :2],
    "all zero": lambda values: values * 0,
    "zero observed": lambda values: values * [[0], [1], [1]],
    "zero models": lambda values: values * [[1], [0], [0]],
}
"""Each takes an array whose rows are the observed values and two models."""
METRICS = [None, "MAE", "Poisson", "R2", "Accuracy", "MSE", "Pinball(0.9)", "Huber(1)", "MAPE"]
NON_FINITE_PATTERN = re.compile(r"\b(nan|inf)\b")


def generate_holdout(transform_name):
    """Return a DataFrame of two models, with the transform `transform_name` applied to its scored columns."""
    rng = np.random.default_rng([0, list(TRANSFORMS).index(transform_name)])
    observed = rng.gamma(5, 2, 48)
    values = TRANSFORMS[transform_name](observed * np.vstack([np.ones(48), rng.lognormal(0, [[0.1], [0.4]], (2, 48))]))
    rows = range(values.shape[1])
    labels = {"Area": [f"area {row % 4}" for row in rows], "Month": [f"2024-{row // 4 + 1:02}" for row in rows]}
    columns = dict(zip(("Actual", "A", "B"), values, strict=True)) | labels
    return pd.DataFrame(columns | {"Exposure": rng.uniform(0.5, 1, len(rows))})


@pytest.mark.parametrize(("index", "transform_name"), list(enumerate(TRANSFORMS)), ids=TRANSFORMS)
def test_formulas_return_no_nan_or_infinity(index, transform_name):
    frame = generate_holdout(transform_name)
    observed, a, b, areas, months, weights = (make_column(*frame[heading].tolist()) for heading in frame)
    models = join_columns(frame.A.tolist(), frame.B.tolist())
    long_frame = frame[:8].melt(["Area", "Month", "Actual"], ["A", "B"], "Model", "Forecast")
    arguments = {
        "obs": observed,
        "history": observed[:4],
        **dict.fromkeys(["pred", "a", "lower", "current"], a),
        **dict.fromkeys(["b", "upper", "proposed"], b),
        **dict.fromkeys(["preds", "quantiles"], models),
        **dict.fromkeys(["groups", "factor", "factors"], areas),
        "levels": "0.1, 0.9",
        "quantile": 0.9,
        "delta": 1,
        "power": 1.5,
        "table": [list(long_frame), *long_frame.to_numpy().tolist()],
        "metric": METRICS[index % 3],
    }
    arguments |= [{}, {"weights": weights}, {"cluster": areas}, {"weights": weights, "time": months}][index % 4]
    for name, formula in FORMULAS.items():
        result = evaluate(name, *(arguments.get(argument.name) for argument in formula.arguments))
        assert not NON_FINITE_PATTERN.search(str(result)), name


@pytest.mark.parametrize(("index", "transform_name"), list(enumerate(TRANSFORMS)), ids=TRANSFORMS)
def test_command_and_api_agree_and_print_no_nan(index, transform_name, tmp_path):
    frame = generate_holdout(transform_name)
    role_options = [{}, {"exposure": "Exposure", "amounts": "none"}, {"time": "Month", "by": "Area", "baseline": "A"}]
    options = {"observed": "Actual", "metric": METRICS[index % len(METRICS)]} | role_options[index // 2 % 3]
    flags = [f"--{name}={value}" for name, value in options.items() if value] + ["--model=A", "--model=B"]
    path = write_csv(tmp_path / "holdout.csv", dict(frame))
    status, stdout, stderr = run_cli("compare", path, *flags, "-o", tmp_path / "report.xlsx")
    assert not NON_FINITE_PATTERN.search(stdout + stderr)
    try:
        result = regxl.compare_table(frame, model=["A", "B"], **options)
    except InputError:
        assert (status, stdout) == (2, "")
    else:
        assert status == 0 and result.headline in stdout
        document = run_compare_json(path, *flags)
        assert document["cases"]["used"] == len(frame)


@pytest.mark.parametrize("metric", ["RMSE", "MAE", "WAPE", "R2", "Pinball(0.9)", "Poisson", "Tweedie(1.5)"])
def test_paired_test_is_scale_invariant(metric):
    values = generate_holdout("near 1e+100")[["Actual", "A", "B"]] / 1e100

    def run_paired_test(scale):
        return regxl.compare(values.Actual * scale, values[["A", "B"]] * scale).test("A", "B", metric)

    expected = run_paired_test(1)
    for scale in SCALES:
        result = run_paired_test(scale)
        assert (result.verdict, result.statistic) == (expected.verdict, pytest.approx(expected.statistic)), scale


@pytest.mark.parametrize("metric", ["RMSE", "MAE", "Poisson"])
def test_paired_test_is_independent_of_a_huge_third_model(metric):
    frame = generate_holdout("one huge model")
    models = {"A": frame.A, "B": frame.B / 1e200}
    expected = regxl.compare(frame.Actual, models).test("A", "B", metric)
    assert expected.p_value < 0.05
    for scale in (1e60, 1e150, 1e200):
        result = regxl.compare(frame.Actual, models | {"C": frame.A * scale}).test("A", "B", metric)
        assert (result.verdict, result.p_value) == (expected.verdict, pytest.approx(expected.p_value)), scale


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_mse_overflow_or_underflow_is_an_error(scale):
    assert evaluate("REG_MSE", make_column(3 * scale, 4 * scale)) is ErrorValue.NUM
    with pytest.raises(InputError) as exception_info:
        regxl.mse(np.array([3, 4]) * scale, np.zeros(2))
    assert exception_info.value.error is ErrorValue.NUM
