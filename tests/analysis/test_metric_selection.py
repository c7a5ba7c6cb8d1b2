"""Which metric decides, and which metrics are suggested, for each kind of data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from regxl.analysis.metric_selection import SelectionReason, are_counts
from tests.analysis.helpers import compute_findings, compute_table_findings

MODELS = {"A": [1, 2, 2, 5], "B": [2, 1, 4, 4]}
OBSERVED = [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("observed", "options", "expected_metric", "expected_reason"),
    [
        (OBSERVED, {}, "RMSE", SelectionReason.DEFAULT),
        (OBSERVED, {"metric": "MAPE"}, "MAPE", SelectionReason.PRIORITY),
        ([0, 2, 3, 4], {"metric": "MAPE"}, "WAPE", SelectionReason.MAPE_SUBSTITUTE),
        ([0, 0, 3, 4], {}, "RMSE", SelectionReason.DEFAULT),
        ([0, 0, 0, 4], {}, "RMSE", SelectionReason.ZEROS),
        (OBSERVED, {"time": OBSERVED}, "RMSE", SelectionReason.DEFAULT),
        (OBSERVED, {"current": "A"}, "RMSE", SelectionReason.DEFAULT),
        (OBSERVED, {"time": OBSERVED, "current": "A"}, "WAPE", SelectionReason.PLAN_REVIEW),
    ],
)
def test_deciding_metric_follows_the_priority_then_the_data(observed, options, expected_metric, expected_reason):
    selection = compute_findings(observed, MODELS, **options).metric_selection
    assert (selection.metric.label, selection.reason) == (expected_metric, expected_reason)


@pytest.mark.parametrize(
    ("amounts", "expected_metric"), [([0, 1, 2, 1], "Deviance(1)"), ([0, 100, 250, 90], "Deviance(1.5)")]
)
def test_exposure_selects_a_deviance_for_counts_or_costs(amounts, expected_metric):
    table = pd.DataFrame(MODELS | {"Claims": amounts, "Years": [0.5, 1, 0.8, 0.3]})
    findings = compute_table_findings(
        table, observed="Claims", model=list(MODELS), exposure="Years", amounts="observed"
    )
    assert (findings.metric_selection.reason, findings.weights_meaning) == (
        SelectionReason.EXPOSURE,
        "exposure (Years)",
    )
    assert [metric.label for metric in findings.key_metrics] == [expected_metric, "A/E", "Gini", "RMSE"]


@pytest.mark.parametrize(
    ("amounts", "expected"), [([0, 5, 9], True), ([0, 6, 9], False), ([0, 1, 1.02], False), ([0, 0, 0], False)]
)
def test_counts_are_small_integers(amounts, expected):
    assert are_counts(np.array(amounts, float)) is expected


@pytest.mark.parametrize(
    ("observed", "options", "expected_additions"),
    [
        (OBSERVED, {}, []),
        (OBSERVED, {"groups": list("xxyy")}, ["WAPE"]),
        (OBSERVED, {"baseline": "A"}, ["WAPE", "Accuracy", "Bias", "Tracking"]),
        ([-1, 2, 3, 4], {"baseline": "A"}, []),
        (OBSERVED, {"metric": "Gini"}, ["Deviance(1.5)", "A/E"]),
        (OBSERVED, {"metric": "Deviance(2)"}, ["A/E", "Gini"]),
    ],
)
def test_suggested_metrics_are_appended_to_the_score_table(observed, options, expected_additions):
    findings = compute_findings(observed, MODELS, **options)
    metrics = replace(findings, adds_suggested_metrics=True).metrics
    assert [metric.label for metric in metrics[len(findings.metrics) :]] == expected_additions


@pytest.mark.parametrize(
    ("case_count", "error", "expected_metrics"),
    [
        (120, 1, ["RMSE", "Accuracy", "Bias", "Tracking"]),
        (121, 1, ["RMSE", "Accuracy", "Bias", "MAE"]),
        (4, 30, ["RMSE", "WAPE", "Bias", "Tracking"]),
    ],
)
def test_planning_key_metrics_omit_uninformative_ones(case_count, error, expected_metrics):
    observed = np.linspace(5, 15, case_count)
    findings = compute_findings(observed, {"Forecast": observed + error})
    assert [metric.label for metric in findings.key_metrics] == expected_metrics
