"""Properties of every metric, so that a new metric is tested as soon as it is declared."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy import stats

import regxl
from regxl.core.metric_names import format_metric_name, parse_metric
from regxl.core.metrics import METRICS as ALL_METRICS

# A metric that needs a timeline depends on the row order and takes no weights: see test_theil_u.py.
METRICS = [metric for metric in ALL_METRICS if not metric.needs_timeline]
HISTORY = [3, 5, 4, 9, 7]
METRIC_NAMES = [format_metric_name(metric) for metric in METRICS]
for_each_metric = pytest.mark.parametrize("name", METRIC_NAMES)
# Sums and medians use other algorithms above 8,192 rows.
for_each_row_count = pytest.mark.parametrize("row_count", [9, 8193])


def draw_cases(row_count, seed=0):
    """Return observed values, predictions with ties, and integer weights."""
    rng = np.random.default_rng(seed)
    observed = rng.gamma(2, 3, row_count) + 0.1
    predicted = np.round(observed * rng.lognormal(0, 0.5, row_count), 1) + 0.1
    return observed, predicted, rng.integers(1, 5, row_count).astype(float)


def compute_score(name, observed, predicted, weights=None):
    metric = parse_metric(name)
    return get_function(metric)(observed, predicted, *list_extra_arguments(metric), weights)


def get_function(metric):
    return getattr(regxl, metric.python_name or metric.name.lower())


def list_extra_arguments(metric):
    """Return the arguments of the function of `metric` between `pred` and `weights`."""
    if metric.needs_scale:
        return [HISTORY, 1]
    return [metric.parameter.example] if metric.parameter else []


@for_each_metric
@for_each_row_count
def test_score_is_invariant_to_row_order(name, row_count):
    columns = draw_cases(row_count)
    order = np.random.default_rng(1).permutation(row_count)
    assert compute_score(name, *(column[order] for column in columns)) == approx(
        compute_score(name, *columns), rel=1e-10
    )


@for_each_metric
@pytest.mark.parametrize("factor", [1 / 12, 1e-200, 1e200])
def test_score_is_invariant_to_the_scale_of_the_weights(name, factor):
    observed, predicted, weights = draw_cases(12)
    assert compute_score(name, observed, predicted, weights * factor) == approx(
        compute_score(name, observed, predicted, weights), rel=1e-12
    )


@pytest.mark.parametrize("name", [name for name in METRIC_NAMES if name != "Tracking"])  # It grows with the row count.
@for_each_row_count
def test_integer_weights_are_equivalent_to_repeated_rows(name, row_count):
    observed, predicted, weights = draw_cases(row_count)
    weights[::4] = 0
    repeated = (np.repeat(column, weights.astype(int)) for column in (observed, predicted))
    assert compute_score(name, observed, predicted, weights) == approx(compute_score(name, *repeated), rel=1e-10)


@pytest.mark.parametrize("metric", METRICS, ids=METRIC_NAMES)
def test_function_formula_and_comparison_agree(metric):
    observed, predicted, weights = draw_cases(30)
    name = format_metric_name(metric)
    expected = approx(regxl.compare(observed, predicted, weights, name, history=HISTORY).scores.iloc[0, 0], rel=1e-13)
    assert compute_score(name, observed, predicted, weights) == expected
    obs_range, pred_range, weights_range = (column[:, None].tolist() for column in (observed, predicted, weights))
    formula = "REG_" + metric.name.replace("/", "")
    assert regxl.evaluate(formula, obs_range, pred_range, *list_extra_arguments(metric), weights_range) == expected


@pytest.mark.parametrize("name", ["MAE", "MedAE", "Gini"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("column_index", range(3))
def test_non_finite_value_is_rejected_with_its_row(name, value, column_index):
    columns = draw_cases(30)
    columns[column_index][7] = value
    with pytest.raises(regxl.InputError, match="row 8"):
        compute_score(name, *columns)


@pytest.mark.parametrize(
    ("groups", "is_weighted"),
    [
        pytest.param(np.random.default_rng(2).integers(0, 5, 150), True, id="shuffled"),
        pytest.param(np.repeat([3, 0, 4, 1, 3, 2], [9, 40, 2, 31, 20, 48]), True, id="unequal runs"),
        pytest.param(np.repeat([3, 0, 4, 1, 3, 2], 25), False, id="equal runs without weights"),
    ],
)
def test_group_scores_equal_those_of_each_subset(groups, is_weighted):
    columns = draw_cases(150) if is_weighted else draw_cases(150)[:2]
    result = regxl.compare(*columns, groups=groups)
    for name in (format_metric_name(metric) for metric in METRICS if not metric.needs_scale):
        scores = result.by_group(name).iloc[:, 0].to_dict()
        expected = {group: compute_score(name, *(column[groups == group] for column in columns)) for group in range(5)}
        expected["Average of groups"] = np.mean(list(expected.values()))
        expected["Pooled"] = compute_score(name, *columns)
        assert scores == approx(expected, rel=1e-10), name


@pytest.mark.parametrize("metric", [metric for metric in METRICS if metric.sums_losses], ids=lambda metric: metric.name)
def test_paired_test_difference_equals_the_score_difference(metric):
    observed, a, weights = draw_cases(40)
    name = format_metric_name(metric)
    b = draw_cases(40, seed=5)[1]
    result = regxl.compare(observed, {"a": a, "b": b}, weights, name, history=HISTORY)
    paired_test = result.test("a", "b", name)
    assert paired_test.difference == approx(result.scores.a.iloc[0] - result.scores.b.iloc[0])
    assert paired_test.lower < paired_test.difference < paired_test.upper
    assert np.sign(paired_test.statistic) == np.sign(paired_test.difference)
    assert result.drivers("a", "b", name, top=40).Share.sum() == approx(1)


@pytest.mark.parametrize("metric", [metric for metric in METRICS if metric.functional], ids=lambda metric: metric.name)
def test_best_constant_is_the_declared_functional(metric):
    observed = draw_cases(41)[0]
    bound_metric = metric.bind_parameter(metric.parameter.example) if metric.parameter else metric
    target = (
        observed.mean()
        if bound_metric.level is None
        else np.quantile(observed, bound_metric.level, method="inverted_cdf")
    )
    constants = {str(factor): np.full(41, target * factor) for factor in (0.99, 1, 1.01)}
    assert regxl.compare(observed, constants, None, bound_metric.label, history=HISTORY).best[bound_metric.label] == [
        "1"
    ]


@pytest.mark.parametrize("row_count", [1, 2, 20])
def test_rmse_is_between_mae_and_maxae(row_count):
    columns = draw_cases(row_count)
    assert regxl.maxae(*columns) >= regxl.rmse(*columns) * (1 - 1e-15) >= regxl.mae(*columns) * (1 - 2e-15)


@pytest.mark.parametrize("magnitude", [1e200, 1e-200])
def test_extreme_errors_have_a_finite_rmse_and_test(magnitude):
    a, b = np.array([1.0, 2, 3, 4, 5]) * magnitude, np.array([2.0, 1, 2, 2, 3]) * magnitude
    assert regxl.rmse(a) / magnitude == approx(11**0.5)
    result = regxl.compare({"a": a, "b": b})
    assert result.test("a", "b").statistic == approx(
        stats.ttest_rel((a / magnitude) ** 2, (b / magnitude) ** 2).statistic
    )
    assert result.flip("a", "b") == regxl.compare({"a": a / magnitude, "b": b / magnitude}).flip("a", "b")
    assert regxl.r2(a, b) == approx(1 - 11 / 10)


def test_extreme_errors_are_rescaled_by_group():
    errors = np.array([[3, 4]]) * np.array([[0], [1e-200], [1], [1e200]])
    table = regxl.compare(errors.ravel(), groups=np.repeat(range(4), 2)).by_group().iloc[:4, 0]
    assert table.tolist() == approx((errors[:, 0] / 3 * 12.5**0.5).tolist(), rel=1e-12, abs=0)


@pytest.mark.parametrize("run_length", [1, 20])
@pytest.mark.parametrize("missing_labels", [[], [""], [None], ["#N/A"]])
@pytest.mark.parametrize("container", [pl.Series, pa.array, lambda cells: pd.Series(cells, dtype="string[pyarrow]")])
def test_arrow_labels_group_like_a_list(container, missing_labels, run_length):
    labels = np.repeat(
        np.array(["b", " B", "007", "7", "ｂ", "a  c", "A c", *missing_labels, "b"], object), run_length
    ).tolist()
    errors = np.arange(len(labels)) % 7
    expected, actual = (regxl.compare(errors, groups=groups).by_group() for groups in (labels, container(labels)))
    assert list(expected.index[:-2]) == ["b", "007", "7", "a c"]
    pd.testing.assert_frame_equal(actual, expected)


def test_long_sums_keep_their_precision():
    observed = np.tile([10000000.1, 10000000.3], 500_000)
    assert regxl.rmse(observed, np.full(len(observed), 10000000.2)) == approx(0.1, rel=5e-8)
    assert regxl.rmse(observed, 10000000.2, np.full(len(observed), 1 / 12)) == approx(0.1, rel=5e-8)
