"""The findings of a periodic review, against pandas."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import regxl
from regxl.core.top_errors import measure_bias_persistence
from regxl.core.usual_range import compute_usual_range
from tests.analysis.helpers import compute_findings
from tests.analysis.plans import FORECASTS, build_plan, compute_wape, sum_absolute_errors
from tests.cli_runner import run_compare_json
from tests.support import get_shared_path

PLAN = build_plan()


def build_portfolio(policy_count=600):
    rng = np.random.default_rng(1)
    exposure = rng.uniform(0.1, 1, policy_count)
    risk = rng.lognormal(0, 0.4, policy_count)
    counts = rng.poisson(0.4 * exposure * risk)
    return pd.DataFrame(
        {
            "Policy no": rng.integers(10_000, 10_400, policy_count),
            "Area": rng.choice(list("ABC"), policy_count),
            "Exposure": exposure,
            "ClaimNb": counts,
            "Claim cost": rng.gamma(2 * counts, 500),
            "Current tariff": 400 * rng.lognormal(0, 0.1, policy_count),
            "GLM": 400 * risk,
        }
    )


def compare_portfolio(portfolio, **options):
    roles = {
        "observed": "Claim cost",
        "model": ["Current tariff", "GLM"],
        "exposure": "Exposure",
        "amounts": "observed",
    }
    return regxl.compare_table(portfolio, **roles | options)


def test_wide_plan_with_lags_is_reviewed_for_the_current_model(tmp_path):
    plan = build_plan(lags=(1, 2))
    long_table = plan.melt(["SKU", "Description", "Month", "Lag"], ["Actual", *FORECASTS], "Version")
    long_table["Lag"] = long_table.Lag.where(long_table.Version != "Actual")
    wide_table = long_table.drop_duplicates().pivot(
        index=["SKU", "Description", "Version", "Lag"], columns="Month", values="value"
    )
    wide_table.to_csv(tmp_path / "plan.csv")
    findings = run_compare_json(tmp_path / "plan.csv", "--only", "Lag=1", "--current", "Consensus")["findings"]

    plan = plan[plan.Lag == 1]
    errors = sum_absolute_errors(plan, "Consensus")
    top_errors = pd.DataFrame(findings["top_errors"]).set_index("group")
    assert top_errors.index.tolist() == errors.index[:10].tolist()
    assert top_errors.absolute_error.tolist() == approx(errors[:10].tolist())
    assert top_errors.share.sum() == approx(errors[:10].sum() / errors.sum())
    latest = findings["latest_period"]
    assert (latest["metric"], latest["period"]) == ("WAPE", "2026-12-01")
    assert latest["score"] == approx(compute_wape(plan[plan.Month == "2026-12-01"], "Consensus"))
    assert latest["previous_score"] == approx(compute_wape(plan[plan.Month == "2026-11-01"], "Consensus"))


@pytest.mark.parametrize("unit_value", [None, "Price"])
def test_top_errors_match_pandas(unit_value):
    result = regxl.compare_table(PLAN, model=FORECASTS, unit_value=unit_value)
    unit_values = PLAN.Price if unit_value else 1
    costs = pd.DataFrame({model: sum_absolute_errors(PLAN, model, "SKU", unit_values) for model in FORECASTS})
    assert [entry.group for entry in result.top_errors] == costs.Consensus.nlargest(10).index.tolist()
    for entry in result.top_errors:
        rows = PLAN[entry.group == PLAN.SKU]
        errors = rows.Consensus - rows.Actual
        assert entry.description == rows.Description.iloc[0]
        assert (entry.observed, entry.absolute_error) == approx((rows.Actual.sum(), errors.abs().sum()))
        assert entry.bias == approx(errors.sum() / rows.Actual.sum())
        assert entry.share == approx(costs.Consensus[entry.group] / costs.Consensus.sum())
        assert entry.best_model == costs.loc[entry.group].idxmin()
        assert entry.error_value == (approx(costs.Consensus[entry.group]) if unit_value else None)
        assert entry.same_sign_count == (errors * errors.sum() > 0).sum()
        sign_test = stats.binomtest(entry.same_sign_count, (errors != 0).sum())
        assert entry.is_bias_persistent == (max(sign_test.pvalue, stats.ttest_1samp(errors, 0).pvalue) < 0.05)
    assert {entry.is_bias_persistent for entry in result.top_errors} == {True, False}
    assert result.totals.error_value == (approx(costs.sum().to_dict()) if unit_value else {})


def test_top_errors_use_the_given_groups_and_weights():
    result = regxl.compare([10, 20, 30], {"A": [12, 17, 30]}, [1, 2, 5], groups=list("xyz"), unit_value=[9, 1, 1])
    assert [(entry.group, entry.observed, entry.error_value) for entry in result.top_errors] == [
        ("x", 10, 18),
        ("y", 40, 6),
    ]


def test_lags_are_scored_separately_and_actuals_count_once():
    plan = build_plan(lags=(1, 2, 3))
    result = regxl.compare_table(plan, model=FORECASTS)
    assert [entry.lag for entry in result.by_lag] == [1, 2, 3]
    for entry in result.by_lag:
        rows = plan[plan.Lag == entry.lag]
        assert entry.accuracy == approx({model: 1 - compute_wape(rows, model) for model in FORECASTS})
        assert entry.bias == approx((rows[FORECASTS].sum() / rows.Actual.sum() - 1).to_dict())
    top_error = result.top_errors[0]
    actuals = plan[plan.Lag == 1].groupby("SKU").Actual.sum()
    assert (top_error.observed, result.totals.observed) == approx((actuals[top_error.group], actuals.sum()))
    assert top_error.absolute_error == approx(sum_absolute_errors(plan, "Consensus").iloc[0] / 3)


def test_sum_to_uses_the_volume_weighted_unit_value():
    result = regxl.compare_table(PLAN, model=FORECASTS, unit_value="Price", sum_to="Month")
    assert result.totals.observed_value == approx((PLAN.Actual * PLAN.Price).sum())


@pytest.mark.parametrize("price", [np.nan, -1, "tbc"])
def test_invalid_unit_value_error_names_the_cell(price, tmp_path):
    plan = PLAN.astype({"Price": object})
    plan.loc[3, "Price"] = price
    plan.to_csv(tmp_path / "plan.csv", index=False)
    with pytest.raises(regxl.InputError, match=r"unit value.*C5"):
        regxl.compare_table(tmp_path / "plan.csv", model=FORECASTS, unit_value="Price")


@pytest.mark.parametrize("metric", ["WAPE", "Accuracy", "RMSE"])
@pytest.mark.parametrize(("factor", "is_unusual"), [(1, False), (2, True)])
def test_latest_period_is_unusual_only_outside_the_usual_range(metric, factor, is_unusual):
    plan = PLAN.assign(Consensus=PLAN.Consensus * np.where(PLAN.Month == "2026-12-01", factor, 1))
    latest = regxl.compare_table(plan, model=FORECASTS, metric=metric).latest_period
    errors = plan.Consensus - plan.Actual
    losses = errors.abs().groupby(plan.Month).sum() / plan.groupby("Month").Actual.sum()
    if metric == "RMSE":
        losses = (errors**2).groupby(plan.Month).mean() ** 0.5
    roots = np.cbrt(losses.iloc[:-1])
    bounds = np.power(stats.t.interval(0.95, 10, roots.mean(), roots.std() * (1 + 1 / 11) ** 0.5), 3)
    assert [latest.usual_lower, latest.usual_upper] == approx(1 - bounds[::-1] if metric == "Accuracy" else bounds)
    assert latest.is_unusual is is_unusual
    assert latest.is_better == (losses.iloc[-1] < losses.iloc[-2])


def split_dates(plan, month_format):
    dates = pd.to_datetime(plan.Month)
    return plan.assign(Year=dates.dt.year, Month=dates.dt.strftime(month_format))


@pytest.mark.parametrize("time", [["Year", "Month"], ["Month", "Year"]])
@pytest.mark.parametrize("month_format", ["%b", "%m"])
def test_years_and_months_in_two_columns_are_in_time_order(time, month_format):
    plan = build_plan(5, 21).query("Month >= '2026-07-01'")
    table = split_dates(plan, month_format)
    latest = regxl.compare_table(table, model=FORECASTS, time=time, metric="WAPE").latest_period
    expected = [compute_wape(plan[plan.Month == month], "Consensus") for month in ("2027-09-01", "2027-08-01")]
    assert [latest.score, latest.previous_score] == approx(expected)
    scores = regxl.compare_table(table, model=FORECASTS, time=time, metric="WAPE", last=1).scores
    assert scores.Consensus["WAPE"] == approx(expected[0])


def test_months_without_a_year_need_calendar_order_for_a_latest_period():
    plan = split_dates(build_plan(5, 14).query("Month >= '2026-07-01'"), "%b").drop(columns="Year")
    assert regxl.compare_table(plan, model=FORECASTS).latest_period.period == "Feb"
    for rows in (plan[::-1], plan.sort_values("Month")):
        result = regxl.compare_table(rows, model=FORECASTS)
        assert result.latest_period is None
        assert "do not show their order" in " ".join(result.explanation)


def test_ambiguous_dates_keep_their_row_order():
    plan = build_plan(5, 4)
    dates = ["01/05/2026", "01/12/2026", "02/02/2026", "02/09/2026"]
    plan["Month"] = plan.Month.map(dict(zip(plan.Month.unique(), dates, strict=True)))
    result = regxl.compare_table(plan, model=FORECASTS, time="Month")
    assert result.latest_period is None and list(result.over_time.periods) == dates


def test_too_few_periods_have_no_usual_range():
    latest = regxl.compare_table(build_plan(month_count=4), model=FORECASTS).latest_period
    assert np.isnan([latest.usual_lower, latest.usual_upper]).all() and not latest.is_unusual


@pytest.mark.parametrize(("period_count", "case_count"), [(6, 100), (12, 100), (12, 1), (36, 10)])
def test_usual_range_has_a_false_positive_rate_near_5_percent(period_count, case_count):
    rng = np.random.default_rng(0)
    errors = rng.standard_t(4, (2000, period_count, case_count)) * rng.lognormal(0, 1, case_count)
    false_positives = []
    for losses in np.abs(errors).mean(axis=2):
        lower, upper = compute_usual_range(losses[:-1], np.full(period_count - 1, case_count), case_count)
        false_positives.append(not lower <= losses[-1] <= upper)
    assert 0.025 < np.mean(false_positives) < 0.07


def test_skewed_unbiased_errors_rarely_count_as_persistent_bias():
    errors = np.random.default_rng(0).exponential(1, (2000, 12)) - 1
    assert np.mean([measure_bias_persistence(series).is_persistent for series in errors]) < 0.08


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Stat", "Consensus forecast"], "Consensus forecast"),
        (["Consensus", "Final"], "Final"),
        (["Final", "Current tariff"], "Current tariff"),
        (["Stat", "final_xgb"], None),
        (["Final plan", "Final forecast"], None),
    ],
)
def test_current_model_is_inferred_from_its_heading(names, expected):
    table = PLAN[["Actual", "Stat", "Sales"]].set_axis(["Actual", *names], axis=1)
    result = regxl.compare_table(table, model=names)
    assert (result.decision.current if result.decision else None) == expected
    assert any(f"{expected} is taken as the current model" in text for text in result.explanation) == bool(expected)


def test_none_clears_the_inferred_current_model_and_baseline():
    inferred_result = regxl.compare_table(PLAN, model=FORECASTS)
    gains = {entry.model: entry.gain for entry in inferred_result.value_added if entry.metric == "WAPE"}
    assert gains == approx({model: compute_wape(PLAN, "Naive") - compute_wape(PLAN, model) for model in FORECASTS[1:]})
    cleared_result = regxl.compare_table(PLAN, model=FORECASTS, current="none", baseline="None")
    assert (cleared_result.decision, cleared_result.dislocation, cleared_result.value_added) == (None, {}, [])
    assert cleared_result.latest_period.model == "Stat"


def test_inferred_baseline_alone_gives_no_forecast_steps():
    assert regxl.compare_table(PLAN, model=FORECASTS[:3]).value_added_steps == []
    assert len(regxl.compare_table(PLAN, model=FORECASTS).value_added_steps) == 3


def test_current_model_is_scored_and_cannot_have_another_role():
    assert list(regxl.compare_table(PLAN, model="Stat", current="sales").scores) == ["Stat", "Sales"]
    with pytest.raises(regxl.InputError, match='current="Actual"'):
        regxl.compare_table(PLAN, model=FORECASTS, current="Actual")


@pytest.mark.parametrize("metric", ["MAE", "Accuracy"])
@pytest.mark.parametrize(
    ("current", "case_count", "action"), [("Naive", 360, "replace"), ("Naive", 4, "unproven"), ("Stat", 360, "keep")]
)
def test_decision_follows_the_paired_t_test(metric, current, case_count, action):
    plan = PLAN[:case_count]
    challenger = "Stat" if current == "Naive" else "Naive"
    decision = regxl.compare(
        plan.Actual, plan[["Naive", "Stat"]], metric=metric, current=current, independent=True
    ).decision
    losses = plan[[current, challenger]].sub(plan.Actual, axis=0).abs()
    test = stats.ttest_rel(losses[current], losses[challenger])
    assert (decision.action.value, decision.challenger) == (action, challenger)
    assert decision.gain_share == approx(1 - losses[challenger].mean() / losses[current].mean())
    assert decision.gain_share_interval == approx(tuple(np.divide(test.confidence_interval(), losses[current].mean())))
    assert decision.p_value == approx(test.pvalue)


def test_gain_share_uses_the_unfloored_accuracy():
    decision = regxl.compare([1, 1], {"Old": [5, 5], "New": [2, 2]}, metric="Accuracy", current="Old").decision
    assert decision.gain_share == approx(0.75)


def test_decision_lists_the_metrics_that_favour_the_current_model():
    decision = regxl.compare({"Old": [0, 0, 0, 8], "New": [3, 3, 3, 3]}, current="Old").decision
    assert (decision.action.value, decision.metric, decision.current_wins_on) == ("unproven", "RMSE", ("MAE", "MedAE"))


def test_dislocation_and_totals_match_pandas():
    portfolio = build_portfolio()
    result = compare_portfolio(portfolio)
    expected_costs = portfolio[["Current tariff", "GLM"]].mul(portfolio.Exposure, axis=0)
    changes = portfolio.GLM / portfolio["Current tariff"] - 1
    assert [band.upper for band in result.dislocation["GLM"]] == [-0.5, -0.2, -0.1, -0.05, 0.05, 0.1, 0.2, 0.5, None]
    for band in result.dislocation["GLM"]:
        is_in_band = changes.between(band.lower or -np.inf, band.upper or np.inf)
        assert band.case_share == approx(is_in_band.mean())
        assert band.weight_share == approx(portfolio.Exposure[is_in_band].sum() / portfolio.Exposure.sum())
        ratios = portfolio["Claim cost"][is_in_band].sum() / expected_costs[is_in_band].sum()
        assert [band.actual_to_expected, band.challenger_actual_to_expected] == approx(ratios.tolist())
    totals = result.totals
    assert (totals.exposure, totals.observed) == approx((portfolio.Exposure.sum(), portfolio["Claim cost"].sum()))
    assert (totals.claim_count, totals.nonzero_count) == (portfolio.ClaimNb.sum(), (portfolio.ClaimNb > 0).sum())
    assert totals.predicted == approx(expected_costs.sum().to_dict())


def test_totals_recognize_observed_claim_counts():
    portfolio = build_portfolio()
    portfolio[["Current tariff", "GLM"]] /= 1000
    totals = compare_portfolio(portfolio, observed="ClaimNb").totals
    assert totals.is_count and totals.claim_count == portfolio.ClaimNb.sum()


def test_dislocation_assigns_band_edges_inwards_and_zero_bases_outwards():
    predictions = {"Old": [100, 100, 100, 0, 0], "New": [110, 80, 105, 0, 1]}
    bands = regxl.compare([1] * 5, predictions, current="Old").dislocation["New"]
    assert [band.case_count for band in bands] == [0, 0, 1, 0, 2, 1, 0, 0, 1]


def test_repeated_policy_number_is_not_a_factor():
    assert {entry.factor for entry in compare_portfolio(build_portfolio()).experience} == {"Area"}


def test_glm_moves_38_percent_of_the_motor_policies_by_more_than_20_percent():
    bands = regxl.compare_table(get_shared_path("data/datacar_holdout.csv"), current="flat").dislocation["glm"]
    assert round(sum(band.case_share for band in bands[:2] + bands[-2:]), 2) == 0.38


def test_large_changes_exclude_exactly_20_percent():
    findings = compute_findings([1] * 5, {"Old": [100] * 5, "New": [79, 80, 120, 121, 200]}, current="Old")
    assert findings.large_changes == {"New": approx((0.2, 0.4))}


def test_decision_on_an_untestable_metric_is_unproven():
    decision = regxl.compare({"Old": [4, 4, 4], "New": [1, 1, 1]}, metric="MedAE", current="Old").decision
    assert (decision.action.value, decision.gain, decision.gain_share) == ("unproven", 3, 0.75)
    assert np.isnan(decision.gain_interval).all()
