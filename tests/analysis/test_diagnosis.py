"""Actual against expected, lift, remedies, Murphy dominance, forecast steps and trends, against direct arithmetic."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.isotonic import IsotonicRegression

import regxl
from regxl import ErrorValue, InputError, evaluate
from regxl.analysis.lift import compute_double_lift, compute_lift
from tests.analysis.helpers import build_range, compute_findings


@pytest.fixture
def portfolio():
    rng = np.random.default_rng(0)
    rate = rng.gamma(5, 20, 400)
    return pd.DataFrame(
        {
            "observed": rate * rng.gamma(10, 0.1, 400),
            "a": rate * rng.lognormal(0, 0.2, 400),
            "b": rate * rng.lognormal(0, 0.2, 400),
            "weight": rng.uniform(0.1, 1, 400),
            "band": rng.choice(["Band 10", "Band 9", "band 1", None], 400),
            "age": rng.uniform(18, 80, 400),
            "month": rng.integers(1, 7, 400),
        }
    )


def evaluate_experience(portfolio, factor, bins=None):
    """Return the rows of REG_AVE for the model "a", without the header."""
    ranges = (build_range(portfolio, heading) for heading in ("observed", "a", factor, "weight"))
    return evaluate("REG_AVE", *ranges, bins)[1:]


def test_experience_lists_labels_in_natural_order_with_weighted_means(portfolio):
    rows = evaluate_experience(portfolio, "band")
    assert [row[1] for row in rows] == ["band 1", "Band 9", "Band 10", "(blank)"]
    for _, level, *figures, lower, upper in rows:
        subset = portfolio[portfolio.band.fillna("(blank)") == level]
        observed, predicted = (np.average(subset[column], weights=subset.weight) for column in ("observed", "a"))
        assert figures == approx([subset.weight.sum(), observed, predicted, observed / predicted])
        assert lower < observed / predicted < upper


def test_experience_lists_periods_in_time_order():
    rows = evaluate("REG_AVE", [1, 2, 3], [1, 2, 3], ["Feb 2026", "Dec 2025", "Jan 2026"])[1:]
    assert [row[3] for row in rows] == [2, 3, 1]


def test_numeric_factor_is_banded_by_weight_unless_it_has_few_values(portfolio):
    band_weights = [row[2] for row in evaluate_experience(portfolio, "age", 4)]
    assert band_weights == approx([portfolio.weight.sum() / 4] * 4, abs=1)
    assert [row[1] for row in evaluate_experience(portfolio, "month")] == [1, 2, 3, 4, 5, 6]
    assert len(evaluate_experience(portfolio, "month", 2)) == 2


def test_levels_of_least_weight_are_pooled_beyond_the_limit():
    labels = [f"k{index}" for index in range(600)]
    rows = evaluate("REG_AVE", [2.0] * 600, [1.0] * 600, labels, [1] * 101 + [2] * 499)[1:]
    assert [row[1] for row in rows[:-1]] == labels[101:]
    assert rows[-1][1:6] == ["(101 others)", 101, 2, 1, 2]
    assert rows[0][6:] == [ErrorValue.NA] * 2


def test_python_experience_matches_the_formula(portfolio):
    result = regxl.compare(portfolio.observed, portfolio.a, portfolio.weight, groups=portfolio.month)
    expected = np.array([row[2:] for row in evaluate_experience(portfolio, "month")])
    assert result.ave("month").iloc[:, 2:].to_numpy() == approx(expected)
    assert result.experience[0].models["a"].ratio == approx(result.ave("month")["A/E"].tolist())


def test_identifier_columns_get_no_experience_table(portfolio):
    names = [f"k{index}" for index in range(400)]
    frame = portfolio[["observed", "a", "month"]].assign(offset=range(0, 1200, 3), name=names)
    assert [table.factor for table in regxl.compare_table(frame, model="a").experience] == ["month"]


def test_experience_has_at_most_8_factors_and_starts_with_a_significant_one(portfolio):
    rng = np.random.default_rng(1)
    frame = portfolio[["observed", "a"]].assign(**{name: rng.choice(["x", "y"], 400) for name in "PQRSTUVWX"})
    frame["observed"] *= np.where(frame.X == "x", 1.5, 1)
    assert [table.factor for table in regxl.compare_table(frame, model="a").experience] == list("XPQRSTUV")


def test_lift_ratio_is_nan_where_the_predicted_mean_is_zero():
    lift = compute_lift(compute_findings([1, 3, 4, 8], [0, 0, 3, 5]).cases, 0, bins=2)
    assert lift.ratio == approx([np.nan, 1.5], nan_ok=True)


def test_double_lift_bins_by_the_ratio_of_predictions():
    lift = compute_double_lift(
        compute_findings([1, 2, 3, 4], {"a": [6, 0, 8, 1], "b": [2, 1, 2, 3]}).cases, 0, 1, bins=2
    )
    assert (lift.observed, lift.ratio) == (approx([3, 2]), approx([1 / 4, 14 / 4]))


@pytest.mark.parametrize(
    ("first", "second", "message"), [([1, -1], [1, 1], "0 or more, not -1"), ([0, 1], [1, 0], "above 0, not 0")]
)
def test_double_lift_rejects_an_undefined_ratio(first, second, message):
    findings = compute_findings([1, 2], {"a": first, "b": second})
    with pytest.raises(InputError, match=message) as raised:
        compute_double_lift(findings.cases, 0, 1)
    assert raised.value.error is ErrorValue.NUM


@pytest.mark.parametrize(
    ("options", "expected_models"),
    [
        ({}, ["a", "b"]),
        ({"baseline": "c"}, ["a", "c"]),
        ({"baseline": "a"}, ["a", "b"]),
        ({"current": "a"}, ["b", "a"]),
    ],
)
def test_double_lift_reference_is_the_current_model_baseline_or_runner_up(options, expected_models):
    findings = compute_findings([1, 2], {"a": [2, 3], "b": [3, 4], "c": [4, 5]}, **options)
    assert list(findings.double_lift.predicted) == expected_models


def test_recalibration_gain_matches_isotonic_regression(portfolio):
    observed, predicted, weights = portfolio[["observed", "a", "weight"]].to_numpy().T
    recalibrated = IsotonicRegression().fit_transform(predicted, observed, sample_weight=weights)
    mse, recalibrated_mse = (
        np.average((observed - values) ** 2, weights=weights) for values in (predicted, recalibrated)
    )
    decomposition = regxl.compare(portfolio.observed, portfolio[["a", "b"]], portfolio.weight).decomposition["a"]
    assert (decomposition.metric, decomposition.gain_metric) == ("MSE", "RMSE")
    assert decomposition.most_gain == approx(1 - (recalibrated_mse / mse) ** 0.5)
    header, row = evaluate("REG_DECOMPOSE", *(build_range(portfolio, name) for name in ("observed", "a", "weight")))
    assert header[1] == "MSE" and row[1:3] == approx([mse, mse - recalibrated_mse])


@pytest.mark.parametrize(("case_count", "is_decomposed"), [(29, False), (30, True)])
def test_leader_decomposition_requires_30_cases(portfolio, case_count, is_decomposed):
    findings = compute_findings(portfolio.observed[:case_count], portfolio.a[:case_count])
    assert (findings.leader_decomposition is not None) is is_decomposed


def test_decomposing_a_non_additive_metric_is_an_error():
    ((error, message),) = evaluate("REG_DECOMPOSE", [1, 2, 4], [1, 3, 3], None, "MedAE")
    assert error is ErrorValue.VALUE and "MedAE" in message


def test_blend_is_reported_only_if_it_beats_both_models(portfolio):
    observed, models = portfolio.observed, portfolio[["a", "b"]]
    blend_mse = ((observed - models.mean(axis=1)) ** 2).mean()
    leader_mse = (models.sub(observed, axis=0) ** 2).mean().min()
    blend = regxl.compare(observed, models).blend
    assert (blend.score, blend.gain) == approx((blend_mse**0.5, 1 - (blend_mse / leader_mse) ** 0.5))
    assert regxl.compare(observed, models, metric="R2").blend.gain == approx(1 - blend_mse / leader_mse)
    assert regxl.compare(observed, {"a": portfolio.a, "double": 2 * portfolio.a}).blend is None


def test_murphy_dominance_requires_every_threshold():
    observed = np.array([10, 12, 14, 16, 1000, 2000.0])
    wrong_on_small = observed + 10 * (observed < 100)
    wrong_on_large = observed + 60 * (observed > 100)
    dominance = regxl.compare(observed, {"a": wrong_on_small, "b": wrong_on_large}).murphy_dominance
    assert (dominance.model, dominance.dominates, dominance.rival) == ("a", False, "b")
    assert 10 <= dominance.threshold <= 26
    assert regxl.compare(observed, {"a": wrong_on_small, "b": 2 * wrong_on_small - observed}).murphy_dominance.dominates
    assert regxl.compare(observed, {"a": observed + 1, "b": observed - 1}).murphy_dominance is None


def test_forecast_steps_start_from_the_baseline_and_can_be_negative():
    models = {"Stat": [11, 19, 30], "Consensus": [13, 23, 33], "Naive": [5, 25, 35]}
    first, second = regxl.compare([10, 20, 30], models, metric="WAPE", baseline="Naive").value_added_steps
    assert (first.previous, first.model, first.gain, first.share) == ("Naive", "Stat", approx(13 / 60), approx(13 / 15))
    assert (second.previous, second.gain, second.bias) == ("Stat", approx(-7 / 60), approx(9 / 60))


@pytest.mark.parametrize(("last_error", "expected_models"), [(5, []), (10, []), (10.1, []), (10.3, ["Sales"])])
def test_step_is_harmful_from_2_percent_worse(last_error, expected_models):
    observed = np.array([100, 200, 300.0])
    models = {"Naive": observed + 20, "Stat": observed + 10, "Sales": observed + last_error}
    steps = compute_findings(observed, models, metric="MAE", baseline="Naive").harmful_steps
    assert [step.model for step in steps] == expected_models


def test_trend_has_the_score_and_bias_of_each_period(portfolio):
    trend = regxl.compare(portfolio.observed, portfolio[["a", "b"]], metric="WAPE", time=portfolio.month).over_time
    portfolio["error"] = (portfolio.b - portfolio.observed).abs()
    totals = portfolio.groupby("month")[["error", "b", "observed"]].sum()
    assert trend.periods == (1, 2, 3, 4, 5, 6)
    assert trend.scores["b"] == approx((totals.error / totals.observed).tolist())
    assert trend.bias["b"] == approx((totals.b / totals.observed - 1).tolist())


def test_trend_merges_periods_beyond_the_limit(portfolio):
    trend = regxl.compare(portfolio.observed, portfolio.a, time=pd.Series(range(400))).over_time
    assert (trend.span, len(trend.periods), trend.observed[1]) == (7, 58, approx(portfolio.observed[7:14].mean()))


def test_gap_source_is_the_cases_with_zero_demand():
    observed = np.tile([0, 0, 3.0, 5], 10)
    models = {"high": np.tile([2, 2, 1.5, 1.5], 10), "low": np.full(40, 1.0)}
    source = regxl.compare(observed, models, metric="MAE").gap_source
    assert (source.leader, source.rival, source.part) == ("low", "high", "whose observed value is 0")
    assert (source.cases, source.weight_share, source.gap_share) == approx((20, 0.5, 2))


@pytest.mark.parametrize(
    ("case_count", "worse_cases", "expected_subset"),
    [
        (50, slice(-10, None), "with the highest observed values"),
        (50, slice(10), "with the lowest observed values"),
        (45, slice(9), None),
        (50, slice(14), None),
        (50, slice(None), None),
    ],
    ids=["top quintile", "bottom quintile", "9 cases", "71% of the gap", "uniform gap"],
)
def test_gap_source_requires_10_cases_and_most_of_the_gap(case_count, worse_cases, expected_subset):
    observed = np.arange(1.0, case_count + 1)
    rival = observed.copy()
    rival[worse_cases] += 1
    source = regxl.compare(observed, {"a": observed, "b": rival}).gap_source
    assert (source.part if source else None) == expected_subset
