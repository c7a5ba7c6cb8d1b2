"""The conditions and thresholds that select a sentence or one of its clauses."""

import math
from types import SimpleNamespace as Stub

import pytest

from regxl.analysis.changes import ActionListStatus
from regxl.analysis.decision import Action
from regxl.analysis.leads import Verdict
from regxl.analysis.metric_ranking import MATERIAL_SHARE
from regxl.analysis.segments import SegmentKind
from regxl.render.sentences import (
    advice,
    caveats,
    changes,
    decision,
    format_case_names,
    ranking,
    review,
    segments,
    verdicts,
)
from tests.render.findings_stub import build_stub


@pytest.mark.parametrize(
    ("first_row", "case_count", "expected"),
    [(2, 10, "row 7"), (3, 20, "case 5 (row 7)"), (3, 21, "row 7")],
)
def test_only_a_short_offset_table_has_case_numbers(first_row, case_count, expected):
    assert format_case_names(build_stub(case_count, first_row), [7], [""]) == expected


@pytest.mark.parametrize(
    ("bias", "suffix"),
    [(None, ""), (0.049, ""), (0.05, ", and over-forecasts by 5%"), (-0.2, ", and under-forecasts by 20%")],
)
def test_forecast_step_reports_a_bias_from_5_percent(bias, suffix):
    step = Stub(metric="MAE", score=3, previous_score=2, model="B", previous="A", bias=bias)
    expected = f"B loses to the step before it, A (MAE 3 against 2){suffix}."
    assert advice.describe_forecast_step(build_stub(), step) == expected


@pytest.mark.parametrize(
    ("gain", "fits_zeros", "biased_models", "expected"),
    [
        (0.05, True, "", "could take 5% off its RMSE, but only by predicting mostly zeros"),
        (0.05, False, "B", "whether recalibrating A would help. It takes 5%"),
        (0.05, False, "AB", "would help, once its bias is corrected."),
        (0, True, "", "A needs new input variables to improve: recalibrating could take at most 0.1%"),
        (0.049, False, "A", "Once its bias is corrected, A needs"),
    ],
)
def test_recalibration_advice_depends_on_the_gain(gain, fits_zeros, biased_models, expected):
    findings = build_stub(
        leader_decomposition=Stub(most_gain=gain, gain_metric="RMSE", needs_recalibrating=False, fits_zeros=fits_zeros),
        material_biases=[Stub(model=model) for model in biased_models],
    )
    assert expected in next(advice.describe_recalibration(findings))


@pytest.mark.parametrize(
    ("pooled", "on_average", "expected"),
    [
        (("A",), (), "MAE is undefined for some model within each of the 4 groups."),
        ((), ("A", "B"), "Averaged over the 4 groups, MAE ties A and B."),
        (("A",), ("A",), "MAE picks A both over all cases and averaged over the 4 groups."),
    ],
)
def test_pooling_reports_the_defined_winners(pooled, on_average, expected):
    counts = {"groups": 4, "skipped": 0, "wins": {"A": 1, "B": 2, "C": 0}, "ties": 1, "split_decisions": 0}
    pooling = Stub(metric="MAE", pooled=pooled, on_average=on_average, **counts)
    findings = build_stub(pooling=pooling, dataset=Stub(get_heading=lambda role: ""))
    wins = "Group by group, the best MAE goes to B in 2 and A in 1, with 1 tie."
    assert list(caveats.describe_pooling(findings)) == [expected, wins]


def test_baseline_gains_are_sorted_and_absolute_without_a_share():
    gains = [("B", -2, None), ("C", 0, 0), ("D", 1, 0.25)]
    value_added = [Stub(metric="MAE", model=model, gain=gain, share=share) for model, gain, share in gains]
    findings = build_stub(models=tuple("ABCD"), baseline=0, value_added=value_added)
    assert list(caveats.describe_baseline(findings)) == [
        "Against the baseline, A: MAE is better for D by 25%; MAE is the same for C; MAE is worse for B by 2."
    ]
    findings.value_added = []
    assert list(caveats.describe_baseline(findings)) == []


def summarize_changes(previous_score=2, scored_models=("A", "B"), **overrides):
    attributes = {
        "source": "May",
        "metric": "MAE",
        "case_count": 10,
        "previous_case_count": 10,
        "period": None,
        "new_models": (),
        "removed_models": (),
        "changed_settings": (),
        "leaders": ("A",),
        "previous_leaders": ("A",),
        "scores": {"A": Stub(score=2, previous_score=previous_score)},
        "action_list": ActionListStatus.ABSENT,
    }
    findings = build_stub(
        since_previous=Stub(**attributes | overrides),
        get_ranking=lambda metric: Stub(order=scored_models),
        scorer=Stub(compute_tie_margin=lambda metric, score: 0.25),
    )
    return changes.summarize_changes(findings)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"previous_case_count": None}, "10 cases"),
        ({"previous_case_count": 11}, "10 cases, down from 11"),
        ({"new_models": ("A", "B")}, "still 10 cases; A and B are new and have no earlier score"),
        ({"removed_models": ("C", "D")}, "still 10 cases; C and D are no longer scored"),
    ],
)
def test_changes_in_cases_and_models(overrides, expected):
    assert summarize_changes(**overrides)[0] == f'Since "May": {expected}.'


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"previous_score": None}, "A still leads."),
        ({"scored_models": ("B",), "leaders": ("B",)}, "B now leads on MAE instead of A."),
        ({"previous_score": None, "leaders": ("A", "B")}, "A and B now lead on MAE instead of A."),
        ({"previous_score": 2.25}, "A's MAE is unchanged at 2; A still leads."),
        ({"previous_score": 2.5}, "A's MAE is 2 against 2.5 before; A still leads."),
    ],
)
def test_changes_in_scores(overrides, expected):
    assert summarize_changes(**overrides)[1] == expected


@pytest.mark.parametrize(
    ("overrides", "suffix"),
    [
        ({"gain": 0}, "Keep A. B only ties with it on MAE."),
        ({"current_wins_on": ("RMSE",)}, "(95% interval 10.0% to 40.0%). A stays ahead on RMSE."),
        ({"gain_share_interval": (0.1, math.inf)}, "is 25% better on MAE (3 against 4), and the gap is real."),
        ({"gain_share_interval": (-math.inf, 0.4)}, "and the gap is real."),
        ({"fallback": Stub(metric=Stub(better="higher"))}, "25% less error, and the gap is real"),
    ],
)
def test_decision_reports_ties_tradeoffs_and_finite_intervals(overrides, suffix):
    models = {"current": "A", "challenger": "B", "current_score": 4, "challenger_score": 3, "current_wins_on": ()}
    gap = {"metric": "MAE", "gain": 1, "gain_share": 0.25, "gain_share_interval": (0.1, 0.4)}
    result = Stub(action=Action.REPLACE, verdict=Verdict.REAL, **models | gap | overrides)
    selection = Stub(metric=Stub(better="lower"))
    findings = build_stub(metric_selection=selection, fallback_selection=overrides.get("fallback"))
    assert suffix in decision.describe_decision(findings, result, "")


@pytest.mark.parametrize(
    ("best", "margin", "expected"),
    [
        ("A", MATERIAL_SHARE, "A"),
        ("A", MATERIAL_SHARE / 2, f"A, by under {MATERIAL_SHARE:.1%}"),
        ("ABCDEFGH", 0, "A = B = C = D = E = F = G = H"),
        ("ABCDEFGHI", 0, "a tie"),
    ],
)
def test_best_cell_qualifies_small_margins_and_long_ties(best, margin, expected):
    findings = build_stub(models=tuple("ABCDEFGHI"), metrics_won_by_zero=set())
    assert ranking.format_best_model(findings, Stub(best=best, margin=margin, metric=Stub(label="MAE"))) == expected


@pytest.mark.parametrize(
    ("mae_winners", "rmse_winners", "expected"),
    [
        ("AB", "A", ["RMSE breaks the tie on MAE in favour of A"]),
        ("B", "AB", ["MAE breaks the tie on RMSE in favour of B"]),
        ("A", "B", []),
    ],
)
def test_tie_break_requires_a_common_winner(mae_winners, rmse_winners, expected):
    findings = build_stub(conflict=None, rankings={"MAE": Stub(best=mae_winners), "RMSE": Stub(best=rmse_winners)})
    assert [text.partition(",")[0] for text in ranking.describe_conflict(findings)] == expected


def test_conflict_is_reported_at_its_thresholds():
    winners = {"lenient_winner": "A", "strict_winner": "B", "strict_metric": "RMSE", "closer_cases": 70}
    conflict = Stub(squared_error_share=0.2, rows=[5], keys=[""], flips={"MAE": 20, "RMSE": None}, **winners)
    findings = build_stub(100, conflict=conflict, is_conflict_material=True)
    reason, flips = ranking.describe_conflict(findings)
    assert reason.endswith("loses most on row 5, which holds 20% of its squared error.")
    assert flips == "Removing as few as 20 cases ends A's MAE lead; no removal of cases ends B's RMSE lead."
    conflict.squared_error_share, conflict.flips["MAE"] = 0.19, 21
    (reason,) = ranking.describe_conflict(findings)
    assert reason.endswith("on 70 of the 100 cases.")


@pytest.mark.parametrize("power", ["1.0001", "1.9999"])
def test_crossover_power_is_not_rounded_to_a_bound(power):
    conflict = Stub(lenient_winner="A", strict_winner="B", crossovers=[float(power)])
    assert f"power {power};" in next(ranking.describe_crossover(build_stub(conflict=conflict)))


@pytest.mark.parametrize(
    ("case_count", "over_time", "score", "is_reported"),
    [
        (1, Stub(span=1), 3, True),
        (1, Stub(span=2), 3, False),
        (2, Stub(span=2), 3, True),
        (2, None, 3, False),
        (2, Stub(span=1), math.nan, False),
    ],
)
def test_single_case_of_a_long_series_is_not_a_reported_period(case_count, over_time, score, is_reported):
    findings = build_stub(latest_period=Stub(case_count=case_count, score=score), over_time=over_time)
    assert (review.get_reported_period(findings) is not None) == is_reported


def test_previous_period_may_have_no_score():
    latest = Stub(previous_score=math.nan, previous_period="Q1")
    assert review.describe_previous_period(build_stub(), latest) == "no score in Q1"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"finding": SegmentKind.LARGER, "error_ratio": 999}, "999 times the usual size"),
        ({"finding": SegmentKind.LARGER, "error_ratio": 1000}, "far above the usual size"),
        ({"finding": SegmentKind.LARGER, "error_ratio": None}, "far above the usual size"),
        ({}, "A/E 150%, against 90% elsewhere"),
        ({"actual_to_expected": None}, "observed 3 against 2 predicted"),
        ({"actual_to_expected_elsewhere": None}, "observed 3 against 2 predicted"),
        ({"actual_to_expected": None, "observed": None, "predicted": None}, "mean error 1"),
    ],
)
def test_segment_figures_use_the_defined_statistics(overrides, expected):
    ratios = {"finding": None, "actual_to_expected": 1.5, "actual_to_expected_elsewhere": 0.9}
    segment = Stub(**ratios | {"observed": 3, "predicted": 2, "mean_error": 1} | overrides)
    assert segments.format_segment_figures(build_stub(is_pricing=True), segment) == expected


@pytest.mark.parametrize(
    ("gap_share", "expected"),
    [
        (0.8, "80% of A's MAE lead over B arises in the 3 cases at 0."),
        (1.005, "100% of A's MAE lead over B arises in the 3 cases at 0."),
        (1.006, "A's MAE lead over B arises in the 3 cases at 0. On the rest, B is better."),
    ],
)
def test_gap_share_never_exceeds_100_percent(gap_share, expected):
    source = Stub(leader="A", rival="B", metric="MAE", cases=3, part="at 0", gap_share=gap_share)
    assert list(segments.describe_gap_sources(build_stub(gap_sources=[source]))) == [expected]


def test_scope_ignores_tied_rivals_and_unconditional_tests():
    def build_test(rival, difference, exceptions):
        effect = Stub(labels=("Q1", "Q2"), unit="periods", exceptions=exceptions)
        return Stub(rival=rival, difference=difference, conditional_on=(effect,))

    tests = [Stub(difference=1, conditional_on=()), build_test("B", 0, ("Q1",)), build_test("C", 1, ("Q2",))]
    (sentence,) = verdicts.describe_scope(build_stub(models=tuple("ABC")), tests)
    assert sentence.endswith("The lead does not hold over C in Q2.")


@pytest.mark.parametrize(("time", "unit"), [(None, "case"), ("Month", "period")])
def test_constant_gap_names_the_unit_of_the_test(time, unit):
    findings = build_stub(dependence=Stub(time=time, clusters=None))
    assert verdicts.explain_untested_verdict(findings, Verdict.UNTESTABLE) == f"the gap is the same in every {unit}"


def test_untestable_tie_names_no_leader():
    tie, test = Stub(metric=Stub(label="MAE"), best=("A", "B")), Stub(verdict=Verdict.UNTESTABLE, difference=0)
    expected = "The models tie on MAE, so it cannot be tested: there is only one case."
    assert verdicts.describe_pair_verdict(build_stub(1), tie, test) == expected


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([1, 1], "A's MAE lead over B and C cannot"),
        ([1, 1, 1], "A's MAE lead over every other model cannot"),
        ([1, 1, 1, 0], "The MAE lead of A and E over B, C and D cannot"),
    ],
)
def test_lead_is_over_every_model_only_without_ties(differences, expected):
    duels = [
        Stub(rival=rival, difference=difference, verdict=Verdict.UNTESTABLE)
        for rival, difference in zip("BCDE", differences, strict=False)
    ]
    lead = Stub(leader="A", metric="MAE", duels=duels)
    assert verdicts.describe_lead(build_stub(models=tuple("ABCDE")), lead).startswith(expected)


@pytest.mark.parametrize(("cases_needed", "prefix"), [(10_000, "About 10,000 cases"), (10_001, "Not even 1,000 times")])
def test_required_sample_is_limited_to_1000_times_the_cases(cases_needed, prefix):
    tests = [Stub(cases_needed=cases_needed, short_of="cases")]
    assert verdicts.describe_required_sample(build_stub(10), tests).startswith(prefix)
