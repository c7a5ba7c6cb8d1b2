"""The segment search: what it reports, what it does not, and the reported figures."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regxl
from regxl.analysis.segments import PREDICTION_SIZE_FACTOR
from tests.analysis.helpers import build_range, compute_findings
from tests.benchmarks import segments as simulation

ROW_COUNT = 2000


def test_irrelevant_factors_rarely_give_a_segment():
    """The benchmark measures rates near 1%, so about 0.5 false positives are expected in these 51 holdouts."""
    counts = {
        scenario: round(3 * simulation.measure_detection_rate(scenario, 3)) for scenario in simulation.NULL_SCENARIOS
    }
    assert sum(counts.values()) <= 1, counts


@pytest.mark.parametrize("scenario", simulation.PLANTED_SCENARIOS)
def test_planted_segment_is_usually_found(scenario):
    assert simulation.measure_detection_rate(scenario, 4) >= 0.75


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    mean = rng.uniform(50, 150, ROW_COUNT).round(2)
    columns = {
        "region": rng.choice(["North", "South", "East", "=1+1"], ROW_COUNT),
        "actual": mean + rng.normal(0, 5, ROW_COUNT),
        "A": mean,
        "B": mean + rng.normal(0, 0.1, ROW_COUNT),
    }
    return pd.DataFrame(columns)


def evaluate_segments(table, factors=("region",), models=("A", "B")):
    """Return each row of REG_SEGMENTS as a dict by heading."""
    ranges = build_range(table, "actual"), build_range(table, *models), build_range(table, *factors)
    header, *rows = regxl.evaluate("REG_SEGMENTS", *ranges)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_bias_is_reported_only_for_the_biased_level(table):
    is_north = table.region == "North"
    table.loc[is_north, "actual"] += 6
    (row,) = evaluate_segments(table, models=["A"])
    assert (row["Factor"], row["Level"], row["Finding"]) == ("region", "North", "under-predicts")
    assert row["Cases"] == is_north.sum()
    assert row["A/E"] == approx(table.actual[is_north].sum() / table.A[is_north].sum())
    assert row["RMSE"] == approx(((table.actual - table.A)[is_north] ** 2).mean() ** 0.5)


def test_segment_figures_are_weighted(table):
    is_north = table.region == "North"
    table.loc[is_north, "actual"] += 6
    weights = 1 + table.index.to_series() % 3
    (segment,) = regxl.compare(table.actual, table.A, weights, groups=table.region).segments
    totals = table[["actual", "A"]].mul(weights, axis=0).assign(weight=weights).groupby(is_north).sum()
    inside, outside = totals.loc[True], totals.loc[False]
    assert segment.weight_share == approx(inside.weight / weights.sum())
    assert (segment.observed, segment.predicted) == approx((inside.actual / inside.weight, inside.A / inside.weight))
    assert segment.mean_error == approx((inside.actual - inside.A) / inside.weight)
    assert segment.actual_to_expected_elsewhere == approx(outside.actual / outside.A)


def test_segment_of_signed_errors_has_no_means_or_ratios(table):
    errors = table.actual - table.A + 6 * (table.region == "North")
    search = compute_findings({"A": errors}, groups=table.region).segment_search
    (segment,) = search.segments
    assert search.searched == ("region",)
    assert (segment.observed, segment.predicted, segment.actual_to_expected) == (None, None, None)
    assert segment.mean_error == approx(errors[table.region == "North"].mean())


@pytest.mark.parametrize(("scale", "offset"), [(1.1, 0), (1, 10)])
def test_overall_bias_gives_no_segment(table, scale, offset):
    table["A"] = table.A * scale + offset
    assert evaluate_segments(table, models=["A"])[0]["Factor"] == "Nothing stands out"


def test_reversed_ranking_is_the_same_in_the_formula_and_compare_table(table):
    is_east = table.region == "East"
    noise = np.random.default_rng(1).normal(0, 5, ROW_COUNT)
    table["A"] += noise * is_east
    table["B"] += noise * ~is_east
    (row,) = (row for row in evaluate_segments(table) if row["Finding"] == "ranking turns round")
    expected = [((table.actual - table[model])[is_east] ** 2).mean() ** 0.5 for model in "BA"]
    assert (row["Level"], row["Model"], [row["RMSE"], row["Leader's RMSE"]]) == ("East", "B", approx(expected))
    (segment,) = (segment for segment in regxl.compare_table(table).segments if segment.finding == row["Finding"])
    assert (segment.factor, segment.level, segment.p_value) == ("region", "East", approx(row["Adjusted p"]))


def test_overdispersed_predictions_give_segments_by_prediction_size(table):
    segments = regxl.compare(table.actual, 100 + (table.A - 100) * 1.2).segments
    assert {segment.factor for segment in segments} == {PREDICTION_SIZE_FACTOR}
    assert all((segment.finding == "over-predicts") == (segment.predicted > 100) for segment in segments)


def test_errors_proportional_to_size_give_no_segment(table):
    table[["actual", "A", "B"]] *= np.where(table[["region"]] == "North", 10, 1)
    assert evaluate_segments(table)[0]["Factor"] == "Nothing stands out"


def test_skipped_factors_have_a_reason_and_blank_labels_drop_no_row(table):
    table = table.assign(one="x", id=[f"k{index}" for index in range(ROW_COUNT)], note=None)
    table.loc[:99, "note"] = "recall"
    table.loc[:99, "actual"] -= 10
    table["error"] = table.actual - table.A
    rows = evaluate_segments(table.sample(frac=1, random_state=0), ["one", "id", "error", "note"], ["A"])
    assert [(row["Factor"], row["Level"]) for row in rows] == [
        ("note", "recall"),
        ("Not searched in full: one", "It has one level."),
        ("Not searched in full: id", "No level has 10 cases both in it and outside it."),
        ("Not searched in full: error", "It follows from the observed values or the errors."),
    ]


def test_claim_indicator_is_not_searched():
    holdout = simulation.generate_claims(np.random.default_rng(0))
    assert simulation.list_segments(holdout | {"factors": (holdout["obs"] > 0).astype(float)}) == []


def test_searched_levels_and_reported_segments_are_limited():
    rng = np.random.default_rng(0)
    levels = rng.integers(1000, size=30_000)
    mean = rng.uniform(50, 150, len(levels))
    observed = mean + rng.normal(0, 5, 1000)[levels] + rng.normal(size=len(levels))
    search = compute_findings(observed, mean, groups=np.char.add("k", levels.astype(str))).segment_search
    assert len(search.segments) == 20
    (reason,) = search.skipped.values()
    assert "of its 1,000 levels" in reason


@pytest.mark.parametrize(("independent", "expected_levels"), [(False, []), (True, [3])])
def test_period_is_a_segment_only_if_rows_are_independent(independent, expected_levels):
    months = np.arange(1200) % 12
    observed = 100 + np.random.default_rng(0).normal(size=1200) + 5 * (months == 3)
    segments = regxl.compare(observed, np.full(1200, 100.0), time=months, independent=independent).segments
    assert [segment.level for segment in segments] == expected_levels
