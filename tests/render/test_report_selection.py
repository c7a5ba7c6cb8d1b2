"""The selection of the headline's clauses, the concerns, and the rows and columns of a report's tables."""

import math
from types import SimpleNamespace as Stub
from unittest.mock import Mock

import pytest

from regxl.analysis.leads import Verdict
from regxl.analysis.metric_ranking import MATERIAL_SHARE
from regxl.analysis.metric_selection import SelectionReason
from regxl.render import headline
from regxl.render.rank import build_rank_table
from regxl.render.sentences import concerns
from regxl.render.sheet import action_list, changes, five_steps, score_tables, summary
from tests.render.findings_stub import build_stub


@pytest.mark.parametrize(("p_value", "expected"), [(0.049, "rests on a few cases"), (0.05, "is too close to call")])
def test_lead_rests_on_a_few_cases_only_if_significant(p_value, expected):
    assert headline._get_unproven_phrase(Stub(verdict=Verdict.FEW_CASES, adjusted_p_value=p_value)) == expected


@pytest.mark.parametrize(
    ("runner_up", "margin", "expected"),
    [
        (None, 0, "Only A has a score on MAPE."),
        ("B", 0, "Use A. It is best on MAPE, and its lead over B is real."),
        ("B", 0.25, "Use A. It is best on MAPE, and its 25% lead over B is real."),
    ],
)
def test_leader_has_a_margin_only_over_a_scored_rival(runner_up, margin, expected):
    findings = build_stub(
        get_ranking=lambda metric: Stub(best=("A",), runner_up=runner_up, margin=margin),
        get_lead=lambda metric: Stub(is_real=True, duels=[Stub(conditional_on=())]),
        constant_wins=(),
    )
    selection = Stub(metric=Stub(label="MAPE", better="lower"), reason=SelectionReason.PRIORITY)
    assert headline._describe_leader(findings, selection, is_verbose=False) == expected


def test_untested_rank_table_has_no_gap_for_a_tie():
    scores = {"A": 2.0, "B": 2 + 1e-15, "C": 5.0}
    metric = Stub(label="MaxAE", better="lower")
    ranking = Stub(metric=metric, scores=scores, order=tuple(scores), best=("A", "B"), score_errors={})
    rows = build_rank_table(build_stub(get_lead=lambda metric: None), ranking)
    assert [row[2] for row in rows] == ["Gap", 0, 0, 3]


@pytest.mark.parametrize(
    ("gain", "is_small_sample", "expected"),
    [(0.02, False, ["Recalibrate A", "Try an average of two models"]), (0.019, True, [])],
)
def test_remedies_require_a_material_gain(gain, is_small_sample, expected):
    findings = build_stub(
        leader_decomposition=Stub(needs_recalibrating=True, most_gain=gain, gain_metric="RMSE"),
        material_biases=(),
        blend=Stub(gain=MATERIAL_SHARE, metric="MAE", score=1, leader_score=2, models=("A", "B")),
    )
    assert [concern.action for concern in concerns._list_remedies(findings, "A", is_small_sample)] == expected


@pytest.mark.parametrize(
    ("cases_needed", "expected"), [(50, "Compare again with more data"), (51, "Choose on cost or simplicity")]
)
def test_more_data_is_advised_up_to_five_times_the_cases(cases_needed, expected):
    lead = Stub(metric="MAE", duels=[Stub(cases_needed=cases_needed, short_of="cases")])
    assert [concern.action for concern in concerns._list_sample_size_needs(build_stub(10, leads=[lead]))] == [expected]


@pytest.mark.parametrize(
    ("mean_errors", "expected"),
    [([1, 2], "Every model under-predicts"), ([1, -2], "A under-predicts"), ([1], "A under-predicts")],
)
def test_bias_is_common_only_if_every_model_has_its_sign(mean_errors, expected):
    biases = [Stub(model=model, mean_error=error) for model, error in zip("AB", mean_errors, strict=False)]
    findings = build_stub(material_biases=biases, is_pricing=True, actual_to_expected={"A": 1.2})
    assert next(concerns._list_biases(findings, "A")).finding.startswith(expected)


@pytest.mark.parametrize(("model", "expected"), [("A", "best"), ("B", "behind, untested"), ("C", "no score")])
def test_verdict_column_uses_the_fallback_metric(model, expected):
    findings = build_stub(
        fallback_selection=Stub(metric="RMSE"),
        metric_selection=Stub(metric="MAE"),
        get_ranking={"RMSE": Stub(best=("A",), order=("A", "B"))}.get,
        get_lead=lambda metric: None,
        current=None,
    )
    assert summary._format_model_verdict(findings, model) == expected


@pytest.mark.parametrize(
    ("margin", "won_by_zero", "expected"),
    [(MATERIAL_SHARE, set(), "best"), (MATERIAL_SHARE / 2, set(), ""), (0.5, {"MAE"}, "")],
)
def test_only_a_material_winner_is_highlighted(margin, won_by_zero, expected):
    metric = Stub(label="MAE", as_percent=False, better="lower")
    ranking = Stub(metric=metric, scores={"A": 10.00001, "B": 10.00203}, best=("A",), runner_up="B", margin=margin)
    cells = score_tables.build_score_column(build_stub(leads=(), metrics_won_by_zero=won_by_zero), "MAE", ranking, "AB")
    assert [(cell.style, cell.number_format) for cell in cells] == [(expected, "#,##0.0000"), ("", "#,##0.0000")]


def test_score_change_is_undefined_for_a_new_model():
    page, findings = Mock(), build_stub(deciding_metric=Stub(as_percent=False, better="lower"))
    scores = {"A": Stub(previous_score=5, score=3), "B": Stub(previous_score=None, score=4)}
    changes._draw_score_changes(page, findings, Stub(metric="MAE", scores=scores))
    existing_row, new_row = page.write_table.call_args.args[1]
    assert existing_row == ("A", 5, 3, -2)
    assert new_row[1:] == pytest.approx((math.nan, 4, math.nan), nan_ok=True)


@pytest.mark.parametrize(("row_count", "is_summarized"), [(20, False), (21, True)])
def test_more_than_20_exclusions_are_summarized(monkeypatch, row_count, is_summarized):
    notes = [Stub(address=f"A{index}", reason="is blank") for index in range(1, row_count + 1)]
    monkeypatch.setattr(five_steps, "iterate_exclusion_notes", lambda validation: notes)
    monkeypatch.setattr(five_steps, "iterate_row_notes", lambda validation, index, reason: iter([notes[index]]))
    page = Mock()
    five_steps._draw_exclusions(page, Stub(excluded_rows={"blank": range(row_count - 1), "total": [row_count - 1]}))
    expected = [[note.address, "is blank"] for note in notes]
    if is_summarized:
        expected = [["Blank", 20, "A1, A2, A3, A4, A5, A6, A7, A8 …"], ["Total", 1, "A21"]]
    assert page.write_table.call_args.args[1] == expected


@pytest.mark.parametrize(
    ("period_count", "expected"), [(1, [("Best model", 4)]), (2, [("Bias persists", 1), ("Best model", 3)])]
)
def test_action_list_fills_nine_columns(period_count, expected):
    attributes = {"absolute_error": 1, "error_value": None, "share": 0.5, "is_bias_persistent": False}
    top_errors = [
        Stub(group="P1", description="Bolt", period_count=1, best_model="A", **attributes),
        Stub(group="P2", description="", period_count=period_count, best_model="B", **attributes),
    ]
    findings = build_stub(cases={"errors_only": True}, top_errors=top_errors, series_heading="")
    columns = [(column.heading, column.span) for column in action_list.build_action_list(findings).columns]
    assert columns == [("Group", 1), ("Description", 2), ("Abs. error", 1), ("Share", 1), *expected]
