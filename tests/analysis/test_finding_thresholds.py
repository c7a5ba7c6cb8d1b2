"""The threshold at which each finding is reported, and the arithmetic of its figures, on data small enough to check."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from regxl.analysis import diagnostics
from regxl.analysis.by_lag import find_lag_scores
from regxl.analysis.chart_data import ChartData
from regxl.analysis.conflict import find_disagreement
from regxl.analysis.drivers import find_gap_source
from regxl.analysis.experience import build_experience_table, build_experience_tables
from regxl.analysis.factors import select_factors
from regxl.analysis.latest_period import find_latest_period
from regxl.analysis.leads import Lead, PairedTest, Verdict
from regxl.analysis.over_time import compute_score_trend, find_horizons
from regxl.analysis.previous_sheets import _read_visible_cells
from regxl.analysis.quantiles import Interval, QuantileScores, find_miscovered_interval, select_interval_widths
from regxl.analysis.remedies import find_blend
from regxl.analysis.segments import find_segments
from regxl.cells.area import Area
from regxl.core.cases import Labels
from regxl.core.metrics import ACCURACY, MAE
from regxl.core.scores import Scorer
from regxl.errors import InputError
from tests.analysis.helpers import compute_findings
from tests.dataset.loading import load_dataset


def compute_from_errors(errors_by_model, observed=100.0, **options):
    """Return the Findings of models whose errors, observed minus predicted, are `errors_by_model`."""
    predicted = {model: observed - np.array(errors, float) for model, errors in errors_by_model.items()}
    case_count = len(next(iter(predicted.values())))
    return compute_findings(observed + np.zeros(case_count), predicted, **options)


def build_period_scorer(errors):
    """Return a Scorer with one case per period, each with the observed value 100."""
    periods = Labels(np.arange(len(errors)), list(range(len(errors))))
    return Scorer(replace(compute_from_errors({"A": errors}).cases, periods=periods))


def test_usual_range_of_accuracy_is_the_complement_of_that_of_the_loss():
    # The cube roots of the earlier losses have mean 0.6 and variance 0.02 / 3. t(0.975, 3) is 3.182446.
    scorer = build_period_scorer([12.5, 21.6, 21.6, 34.3, 1])
    margin = 3.182446 * math.sqrt(0.02 / 3 * (1 + 1 / 4))
    latest = find_latest_period(scorer, ACCURACY, 0)
    expected = 1 - (0.6 + margin) ** 3, 1 - (0.6 - margin) ** 3
    assert (latest.usual_lower, latest.usual_upper) == approx(expected, rel=1e-5)
    assert (latest.score, latest.previous_score) == approx((0.99, 0.657))
    assert latest.is_unusual and latest.is_better


def test_usual_range_stops_at_the_floor_of_accuracy():
    assert find_latest_period(build_period_scorer([5, 90, 10, 80, 50]), ACCURACY, 0).usual_lower == 0


def test_unchanged_score_is_neither_unusual_nor_better():
    latest = find_latest_period(build_period_scorer([8] * 5), MAE, 0)
    assert not latest.is_unusual and not latest.is_better


@pytest.mark.parametrize(("period_count", "span"), [(2, 1), (60, 1), (61, 2)])
def test_trend_merges_periods_only_above_sixty(period_count, span):
    scorer = build_period_scorer(range(period_count))
    trend = compute_score_trend(scorer, MAE, [0], scorer.cases.periods)
    assert trend.span == span and trend.scores["A"][0] == approx((span - 1) / 2)


def test_signed_errors_have_no_bias_by_period_and_no_scores_by_lag():
    cases = replace(build_period_scorer([1, -3]).cases, errors_only=True)
    assert compute_score_trend(Scorer(cases), MAE, [0], cases.periods).bias == {}
    assert find_lag_scores(cases, cases.periods) == []


def test_horizons_may_be_text():
    labels = Labels(np.array([0, 1]), ["short", "long"])
    assert find_horizons({"Price": np.array([1.0, 2.0]), "Horizon": labels}) is labels


@pytest.mark.parametrize(
    ("case_count", "coverage", "is_reported"),
    [(16, 0.75, True), (16, 0.26, False), (10_000, 0.44, True), (10_000, 0.54, False)],
)
def test_coverage_error_must_be_material_and_beyond_chance(case_count, coverage, is_reported):
    interval = Interval(0.5, coverage, 1.0)
    scores = QuantileScores((), (), (), (interval, Interval(0.9, 0.9, 2.0)), 0)
    assert find_miscovered_interval(scores, case_count) == (interval if is_reported else None)


def test_quantiles_without_an_interval_have_no_coverage_error():
    assert find_miscovered_interval(QuantileScores((0.9,), (1.0,), (0.5,), (), 0), 100) is None


@pytest.mark.parametrize(
    ("mean_error", "share", "expected"),
    [(-1, -0.05, True), (1, 0.04, False), (2, None, False), (-2.1, None, True)],
)
def test_bias_is_material_against_the_observed_mean_or_the_mae(mean_error, share, expected):
    assert diagnostics.is_material_bias(diagnostics.Bias("A", mean_error, share), mae=4) is expected


@pytest.mark.parametrize(
    "errors",
    [
        pytest.param([0, 0, 0], id="exact"),
        pytest.param([3, 4], id="RMSE close to MAE"),
        pytest.param([0, 0, 0, 5, 5, 5], id="no majority of the squared error"),
    ],
)
def test_no_outlier(errors):
    assert compute_from_errors({"A": errors}).outlier is None


def test_outlier_figures():
    outlier = compute_from_errors({"A": [0, 3, 0, 4]}).outlier
    assert (outlier.share, outlier.rmse_over_mae) == approx((16 / 25, 2.5 / 1.75))


@pytest.mark.parametrize(("subset_size", "is_reported"), [(10, True), (9, False)])
@pytest.mark.parametrize("model_order", [(0, 1), (1, 0)])
def test_gap_source_needs_ten_cases_and_ignores_the_order_of_the_models(subset_size, is_reported, model_order):
    observed = np.where(np.arange(40) < subset_size, 0.0, 5.0)
    scorer = compute_from_errors({"A": np.zeros(40), "B": np.where(observed, 0.1, 3)}, observed).scorer
    source = find_gap_source(scorer, MAE, *model_order)
    assert (source is not None and source.part == "whose observed value is 0") is is_reported
    if is_reported:
        assert (source.leader, source.rival) == ("A", "B")
        assert (source.weight_share, source.gap_share) == approx((1 / 4, 30 / 33))


def test_lead_is_real_only_if_every_test_is():
    tests = PairedTest("B", Verdict.UNTESTABLE, 1.0), PairedTest("C", Verdict.REAL, 2.0)
    assert not Lead("MAE", "A", tests).is_real
    assert Lead("MAE", "A", tests[1:]).is_real


@pytest.mark.parametrize("metric", [MAE, ACCURACY], ids=["MAE", "Accuracy"])
def test_blend_gain_is_a_share_of_the_loss_of_the_leader(metric):
    scorer = compute_from_errors({"A": [4, 4], "B": [-6, -6]}).scorer
    assert find_blend(scorer, metric).gain == approx(3 / 4)


def test_gain_over_the_mean_is_a_share_of_its_rmse():
    assert compute_findings([6, 14], {"A": [7, 13], "B": [9, 11]}).gain_over_mean == approx(3 / 4)


def test_exact_current_model_has_no_gain_share():
    decision = compute_from_errors({"A": [0, 0], "B": [1, 3]}, current="A", metric="MAE").decision
    assert decision.gain == -2 and math.isnan(decision.gain_share)


def test_models_are_identical_only_if_all_of_them_are():
    assert not compute_from_errors({"A": [1, 2], "B": [1, 2], "C": [2, 1]}).are_all_identical


@pytest.mark.parametrize(("model_count", "suffix"), [(12, "M11."), (13, "M11, ….")])
def test_error_for_an_unknown_model_lists_twelve_models(model_count, suffix):
    findings = compute_from_errors({f"M{index}": [index, 1] for index in range(model_count)})
    with pytest.raises(InputError) as exception_info:
        findings.find_model_index("other")
    assert str(exception_info.value).endswith(suffix)


def test_murphy_curve_of_a_single_model_is_not_a_difference():
    findings = compute_findings([1, 5, 9], {"A": [3, 2, 7]})
    _, scores = ChartData(findings).compute_murphy_curves()["A"]
    assert scores.min() >= 0 < scores.max()


@pytest.fixture(scope="module")
def random_cases():
    generator = np.random.default_rng(0)
    return compute_from_errors({"A": generator.normal(size=600)}, generator.normal(100, 10, 600)).cases


@pytest.mark.parametrize(("level_count", "is_truncated"), [(50, False), (51, True)])
def test_segment_search_reports_levels_beyond_fifty(random_cases, level_count, is_truncated):
    labels = Labels(np.arange(600) % level_count, [f"S{level}" for level in range(level_count)])
    search = find_segments(Scorer(random_cases), MAE, {"Store": labels})
    expected = {"Store": "only the largest 50 of its 51 levels were searched"} if is_truncated else {}
    assert search.skipped == expected


def test_increasing_column_is_an_identifier_only_if_it_holds_integers(random_cases):
    columns = {"Row": np.arange(600.0), "Distance": np.arange(600) / 2}
    assert [table.factor for table in build_experience_tables(random_cases, columns, [0], [])] == ["Distance"]


@pytest.mark.parametrize(("max_levels", "expected"), [(4, ("a", "b", "c", "d")), (3, ("b", "d", "(2 others)"))])
def test_smallest_levels_are_pooled_only_above_the_limit(random_cases, max_levels, expected):
    labels = Labels(np.repeat(np.arange(4), [50, 200, 100, 250]), list("abcd"))
    assert build_experience_table(random_cases, "Zone", labels, [0], max_levels=max_levels).levels == expected


@pytest.mark.parametrize(
    ("sentence", "case_count", "settings"),
    [
        ("Models are scored on the same 1,200 cases, unweighted.", 1200, {"weights": "", "errors": "", "sum_to": ""}),
        ("The model is scored on 1 case, read as signed errors.", 1, {"weights": "*", "errors": "yes"}),
        ("The 90 rows are summed to 6 cases, by Store (column A), Month.", None, {"sum_to": "Store and Month"}),
    ],
)
def test_sheet_without_a_snapshot_is_read_from_its_sentences(sentence, case_count, settings):
    rows = [[sentence], ["3. The scores"], ["Model", "MAE", "MAPE"], ["A", 1.5, "n/a"], ["Always zero", 9.0, 1.0]]
    snapshot = _read_visible_cells(Area.from_rows([row + [None] * (10 - len(row)) for row in rows], 1, 1, "Report"))
    assert (snapshot.case_count, snapshot.scores) == (case_count, {"MAE": {"A": 1.5}})
    assert settings.items() <= snapshot.settings.items()


@pytest.mark.parametrize(
    ("rival_errors", "expected"),
    [
        pytest.param([9, 0, 0], [0], id="one of three cases"),
        pytest.param([9, 0], [], id="one of two cases"),
        pytest.param([9, 8, 7] + [0.9] * 9, [0, 1, 2], id="three cases"),
        pytest.param([9, 8, 7, 6] + [0.9] * 11, [], id="four cases"),
    ],
)
def test_deciding_cases_are_at_most_three_and_a_third_of_all(rival_errors, expected):
    findings = compute_from_errors({"A": [1] * len(rival_errors), "B": rival_errors}, metric="MAE")
    assert findings.deciding_cases == expected


def test_tie_on_one_metric_is_broken_by_the_other():
    # A and B tie on MAE, and B has the lower RMSE. C and D tie on RMSE, and D has the lower MAE.
    errors = {"A": [0, 0, 0, 12], "B": [0, 0, 1, 11], "C": [5, 5, 5, 5], "D": [0, 0, 6, 8]}
    assert find_disagreement(compute_from_errors(errors).scorer)[1::2] == (1, 3)


@pytest.mark.parametrize(
    ("lower_levels", "expected"),
    [
        pytest.param([0.1, 0.2, 0.3], [0.4, 0.6, 0.8], id="three intervals"),
        pytest.param([0.1, 0.2, 0.25, 0.3], [0.5, 0.8], id="standard intervals"),
        pytest.param([0.15, 0.2, 0.3, 0.4], [0.4, 0.6, 0.7], id="widest intervals"),
    ],
)
def test_reported_interval_widths(random_cases, lower_levels, expected):
    levels = sorted([*lower_levels, *(round(1 - level, 2) for level in lower_levels)])
    cases = replace(random_cases, quantiles=(dict.fromkeys(levels, random_cases.observed),))
    assert select_interval_widths(cases) == approx(expected)


@pytest.mark.parametrize(("level_count", "step", "is_factor"), [(20, 1, True), (21, 1, False), (21, 0.5, True)])
def test_column_headed_as_a_key_is_no_factor_above_twenty_integers(level_count, step, is_factor):
    observed, noise = np.random.default_rng(0).normal(100, 10, (2, 63))
    table = {"Actual": observed, "Forecast": observed + noise / 10, "Agent ID": np.arange(63) % level_count * step}
    dataset = load_dataset(table, observed="Actual", model="Forecast", cluster="none", time="none")
    assert ("Agent ID" in select_factors(dataset)) is is_factor


def test_action_list_needs_two_groups():
    assert compute_from_errors({"A": [1, 2]}, groups=["North", "North"]).top_errors == []


@pytest.mark.parametrize(("observed", "predicted"), [(-10, 10), (10, -10)])
def test_segment_with_a_negative_mean_has_no_actual_to_expected(observed, predicted):
    observed_noise, predicted_noise = np.random.default_rng(0).normal(size=(2, 200))
    codes = np.arange(200) % 4
    observed_values = np.where(codes, 10, observed) + 15 * observed_noise
    predicted_values = np.where(codes, 10, predicted) + 15 * observed_noise + predicted_noise
    scorer = compute_findings(observed_values, {"A": predicted_values}).scorer
    search = find_segments(scorer, MAE, {"Zone": Labels(codes, list("abcd"))})
    segment = next(segment for segment in search.segments if segment.level == "a")
    assert segment.actual_to_expected is None
    expected_ratio = observed_values[codes > 0].sum() / predicted_values[codes > 0].sum()
    assert (segment.weight_share, segment.actual_to_expected_elsewhere) == approx((1 / 4, expected_ratio))
