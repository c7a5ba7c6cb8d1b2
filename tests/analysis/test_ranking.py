"""Metric conflicts, dominance, drivers, trade-offs and pooling, on data small enough to check by hand."""

import numpy as np
import pytest
from pytest import approx

from regxl import InputError
from regxl.analysis.tradeoffs import MetricTradeoff
from regxl.core.metrics import ACCURACY, MAE, RMSE
from tests.analysis.helpers import compute_findings

CONFLICTING_ERRORS = {"A": [0, 0, 0, 8], "B": [3, 3, 3, 3]}
"""A has an MAE of 2 and an RMSE of 4. B has 3 on both."""


def test_conflict_names_the_winners_and_the_deciding_case():
    findings = compute_findings(CONFLICTING_ERRORS)
    conflict = findings.conflict
    assert (conflict.lenient_metric, conflict.lenient_winner) == ("MAE", "A")
    assert (conflict.strict_metric, conflict.strict_winner) == ("RMSE", "B")
    assert (conflict.closer_cases, conflict.squared_error_share) == (3, 1)
    assert conflict.flips == {"RMSE": 1, "MAE": 2}
    assert conflict.crossovers == approx((np.log(4) / np.log(8 / 3),))
    assert [lead.metric for lead in findings.leads] == ["MAE", "RMSE"]
    assert (findings.explained_pair, findings.deciding_cases, findings.dominant) == ((RMSE, 1, 0), [3], None)


def test_squared_error_share_is_weighted():
    conflict = compute_findings({"A": [1, 1, 1, 9], "B": [4, 4, 4, 4]}, weights=[2, 1, 1, 1]).conflict
    assert conflict.squared_error_share == approx(81 / 85)


def test_priority_decides_the_tested_metric_and_the_tradeoffs():
    findings = compute_findings(CONFLICTING_ERRORS, metric="MAE")
    assert ([lead.metric for lead in findings.leads], findings.explained_pair) == (["MAE"], (MAE, 0, 1))
    assert findings.recommendation.models == ("A",)
    assert findings.recommendation.gives_up == (MetricTradeoff("RMSE", 4, 3, "B"), MetricTradeoff("MaxAE", 8, 3, "B"))
    assert compute_findings(CONFLICTING_ERRORS).recommendation is None


@pytest.mark.parametrize(
    ("median_error", "metric", "is_material"),
    [(1, None, True), (1, "MAE", True), (1, "RMSE", False), (1.995, None, False)],
)
def test_medae_conflict_is_material_only_if_large_and_relevant(median_error, metric, is_material):
    findings = compute_findings({"A": [median_error, median_error, 9], "B": [2, 2, 2]}, metric=metric)
    assert (findings.conflict.lenient_metric, findings.conflict.strict_metric) == ("MedAE", "MAE")
    assert findings.is_conflict_material is is_material


@pytest.mark.parametrize(("rival_errors", "expected"), [([4, 2, 3], "A"), ([0, 4, 5], None), ([3, 2, 1], None)])
def test_dominant_model_has_smaller_errors_at_every_quantile(rival_errors, expected):
    assert compute_findings({"A": [1, 2, 3], "B": rival_errors}).dominant == expected


def test_drivers_are_signed_shares_of_the_gap_without_tied_cases():
    findings = compute_findings({"A": [5, 1, 2, 0], "B": [1, 1, 0, 3]}, metric="MAE")
    assert findings.drivers.case_indexes == [0, 3, 2]
    assert findings.drivers.shares == approx([4 / 3, -1, 2 / 3])
    assert findings.drivers.errors == {"A": [5, 0, 2], "B": [1, 3, 0]}


@pytest.mark.parametrize(("case_count", "is_material"), [(16, True), (17, False)])
def test_drivers_are_material_if_eight_cases_make_half_of_the_gap(case_count, is_material):
    findings = compute_findings({"A": [1] * case_count, "B": [2] * case_count}, metric="MAE")
    assert findings.are_drivers_material is is_material


def test_shortfall_is_a_share_of_the_larger_loss():
    findings = compute_findings([10, 10], {"A": [11, 11], "B": [14, 14], "C": [9, 9]})
    for metric in (MAE, ACCURACY):
        ranking = findings.get_ranking(metric)
        assert (ranking.best, ranking.runner_up, ranking.margin) == (("A", "C"), "B", approx(0.75))


def test_charted_models_are_the_best_and_the_current_one():
    errors = {f"M{index}": [index + 1, index + 2] for index in range(10)}
    findings = compute_findings(errors, current="M9")
    assert (findings.contender_indexes, findings.charted_models) == ([0], [0, 1, 2, 3, 4, 5, 6, 9])


def test_best_set_omits_only_significantly_worse_models():
    noise = np.tile([1.0, -1.1, 0.7], 10)
    findings = compute_findings({"Far": 3 + noise / 9, "Near": noise[::-1] * 1.01, "Best": noise}, independent=True)
    assert findings.best_set == ["Best", "Near"]
    assert not findings.leads[0].is_real


def test_pooling_counts_wins_ties_and_split_decisions():
    errors = {"A": [0, 0, 0, 8, 1, 5, 5], "B": [3, 3, 3, 3, 1, 4, 6]}
    pooling = compute_findings(errors, groups=list("wwwwxyz"), metric="MAE").pooling
    assert (pooling.groups, pooling.wins, pooling.ties, pooling.split_decisions) == (4, {"A": 2, "B": 1}, 1, 1)


def test_pooled_winner_can_differ_from_the_average_winner():
    findings = compute_findings({"A": [1, 1, 1, 3], "B": [2, 2, 2, 1]}, groups=list("xxxy"), metric="MAE")
    assert (findings.pooling.pooled, findings.pooling.on_average) == (("A",), ("B",))


def test_clear_winners_need_a_material_gap():
    comparison = compute_findings({"A": [100, 100], "B": [100.4, 100.6]}, groups=["x", "y"]).group_comparison
    assert comparison.clear_winners.tolist() == [[False, True], [False, False]]


def test_model_name_matches_exactly_or_uniquely_ignoring_case():
    findings = compute_findings({"My model": [1, 2], "Other": [2, 1]})
    assert (findings.find_model_index("Other"), findings.find_model_index(" my  MODEL")) == (1, 0)
    with pytest.raises(InputError, match=r'"Third".*My model, Other'):
        findings.find_model_index("Third")
