"""Keys are not factors, and an actual that is forecast at several lags counts once."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl.core.metrics import TRACKING
from tests.analysis.helpers import compute_table_findings


@pytest.fixture
def forecasts():
    """Six articles over eight months. Later months have more horizons, as in a rolling backtest."""
    rng = np.random.default_rng(0)
    months = pd.date_range("2025-01-01", periods=8, freq="MS")
    actuals = pd.MultiIndex.from_product([list("ABCDEF"), months], names=["Article", "Month"]).to_frame(index=False)
    actuals["Actual"] = rng.uniform(50, 150, len(actuals)).round(2)
    table = actuals.merge(pd.DataFrame({"Horizon": [1, 2, 3]}), how="cross")
    table = table[table.Horizon <= table.Month.dt.month].reset_index(drop=True)
    table["Forecast"] = table.Actual + rng.normal(3, 8, len(table))
    return table


def compute_forecast_findings(table, **options):
    roles = {"observed": "Actual", "model": "Forecast", "time": "Month", "cluster": "Article"}
    return compute_table_findings(table, **roles | options)


def compute_tracking_signal(table):
    errors = (table.Actual - table.Forecast).groupby([table.Article, table.Month])
    return errors.mean().sum() / errors.apply(lambda values: values.abs().mean()).mean()


def test_total_and_tracking_signal_count_each_actual_once(forecasts):
    findings = compute_forecast_findings(forecasts)
    assert findings.total_observed == approx(forecasts.Actual[forecasts.Horizon == 1].sum())
    assert findings.get_ranking(TRACKING).scores["Forecast"] == approx(compute_tracking_signal(forecasts))


@pytest.mark.parametrize("column", ["Article", "Horizon"])
def test_group_counts_each_actual_once(forecasts, column):
    scores = compute_forecast_findings(forecasts, by=column).score_by_group(TRACKING).table.scores[0]
    assert scores == approx([compute_tracking_signal(group) for _, group in forecasts.groupby(column)])


def test_different_actuals_in_one_cluster_and_period_all_count(forecasts):
    forecasts["Actual"] += forecasts.Horizon
    assert compute_forecast_findings(forecasts).total_observed == approx(forecasts.Actual.sum())


@pytest.fixture
def contracts():
    rng = np.random.default_rng(1)
    rate = rng.uniform(50, 150, 600)
    return pd.DataFrame(
        {
            "Contract": 7000 + rng.permutation(600),
            "Half": rng.choice(["2025-01-01", "2025-07-01"], 600),
            "Zone": rng.choice(["Coast", "Hills", "Plain"], 600),
            "Actual": rate + rng.normal(0, 10, 600),
            "Forecast": rate,
        }
    )


def test_key_is_not_a_factor(contracts):
    findings = compute_forecast_findings(contracts, key="Contract", time="Half", cluster="none")
    assert set(findings.segment_search.searched) == {"Half", "Zone", "Size of prediction"}
    assert {table.factor for table in findings.experience} == {"Half", "Zone"}


def test_two_periods_do_not_widen_experience_intervals(contracts):
    results = (
        compute_forecast_findings(contracts, key="Contract", time=time, cluster="none") for time in ("Half", "none")
    )
    with_time, without_time = (
        next(table for table in findings.experience if table.factor == "Zone") for findings in results
    )
    assert with_time == without_time


@pytest.mark.parametrize(("level_count", "is_factor"), [(12, True), (13, False)])
def test_composite_key_column_is_a_factor_up_to_12_levels(contracts, level_count, is_factor):
    contracts["Branch"] = [f"B{index % level_count}" for index in range(len(contracts))]
    findings = compute_forecast_findings(contracts, key=["Contract", "Branch"], time="none", cluster="none")
    assert ("Branch" in findings.factors) is is_factor
