"""The series that charts plot: their values, and their bounded size."""

import numpy as np
import pytest
from pytest import approx

from regxl.analysis.chart_data import BIN_COUNT, MAX_BARS, MAX_POINTS, CaseError, ChartData
from tests.analysis.helpers import compute_findings


def build_chart_data(case_count):
    """Return the data for the observed values 1 to `case_count`. A over-predicts by 10% and B by 30%."""
    observed = np.arange(1.0, case_count + 1)
    return ChartData(compute_findings(observed, {"A": 1.1 * observed, "B": 1.3 * observed}, metric="MAE"))


def test_gaps_are_shares_of_the_rival_score():
    (leader, rival), is_relative = build_chart_data(20).list_gaps()
    assert is_relative
    assert (leader.model, leader.gap, rival.model, rival.gap) == ("A", 0, "B", approx(2 / 3))


def test_gaps_are_positive_where_higher_is_better():
    findings = compute_findings([10, 30], {"A": [11, 29], "B": [14, 32]}, metric="Accuracy")
    (_, rival), is_relative = ChartData(findings).list_gaps()
    assert not is_relative and rival.gap == approx(4 / 40)


def test_largest_errors_are_weighted_and_omit_exact_cases():
    chart_data = ChartData(compute_findings([10, 20, 30], [13, 20, 28], [1, 1, 3.5]))
    assert chart_data.list_largest_errors(3) == [
        CaseError(2, 30, 28, 2, approx(0.7)),
        CaseError(0, 10, 13, -3, approx(0.3)),
    ]


@pytest.mark.parametrize(
    ("case_count", "scatter_count", "last_share"), [(MAX_POINTS, MAX_POINTS, 1), (MAX_POINTS + 1, BIN_COUNT, 0.95)]
)
def test_series_are_summarized_above_the_point_limit(case_count, scatter_count, last_share):
    chart_data = build_chart_data(case_count)
    predicted, errors = chart_data.sample_residuals()["A"]
    assert len(predicted) == MAX_POINTS and errors == approx(-predicted / 11)
    predicted, observed = chart_data.pair_predicted_with_observed()["B"]
    assert len(predicted) == scatter_count and predicted == approx(1.3 * observed)
    assert chart_data.compute_error_distributions()["A"][1][-1] == approx(last_share)


@pytest.mark.parametrize(("case_count", "bar_count"), [(MAX_BARS, MAX_BARS), (MAX_BARS + 1, BIN_COUNT)])
def test_gap_contributions_add_up_to_the_gap(case_count, bar_count):
    contributions = build_chart_data(case_count).compute_gap_contributions()
    assert (len(contributions), contributions.sum()) == (bar_count, approx(0.2 * (case_count + 1) / 2))


def test_penalty_power_lines_run_from_mae_to_rmse():
    findings = compute_findings({"A": [0, 0, 0, 8], "B": [3, 3, 3, 3]})
    lines, crossover_scores, is_relative = ChartData(findings).score_penalty_powers(findings.conflict)
    assert (lines["A"][1][[0, -1]], crossover_scores, is_relative) == (approx([2, 4]), approx([3]), False)


def test_overlapping_penalty_power_lines_are_relative_to_the_rmse_winner():
    findings = compute_findings({"A": [0, 0, 0, 8.05], "B": [0, 0, 0.1, 8]})
    lines, _, is_relative = ChartData(findings).score_penalty_powers(findings.conflict)
    assert is_relative and not lines["B"][1].any()
    assert lines["A"][1][0] == approx(8.05 / 8.1 - 1)


def test_murphy_curves_are_relative_to_the_leader():
    curves = build_chart_data(20).compute_murphy_curves()
    assert not curves["A"][1].any()
    assert curves["B"][1].min() >= 0 and curves["B"][1].any()
