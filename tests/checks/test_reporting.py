"""Check results in the explanation, the JSON document, the Python result, the formulas and the sheet."""

import json

import numpy as np
import pytest

import regxl
from regxl.analysis.findings import Findings
from regxl.cells.addresses import Reference
from regxl.checks import run_checks
from regxl.formulas.evaluation import evaluate
from regxl.render.explanation import build_explanation
from regxl.render.json_document import build_json_document
from tests.checks.datasets import make_dataset, make_table
from tests.checks.test_formulas import FRAME, ROLES, fill_down
from tests.checks.test_no_holdout import make_forecast_sheet
from tests.checks.test_training_rows import make_frame as make_split_frame
from tests.render.sheet_reader import write_report

WINNING_FRAME = FRAME.assign(Plan=FRAME["Sales"] + np.tile([1, -2], 10))


def get_ranges(frame, formulas=None):
    """Return the observed column B and the models D:E as a host passes them."""
    area = make_table(frame, formulas).area
    return area.crop(Reference("Data", 1, 2, 21, 2)), area.crop(Reference("Data", 1, 4, 21, 5))


def test_unresolved_check_replaces_recommendation():
    assert build_explanation(Findings(make_dataset(WINNING_FRAME, **ROLES)))[0].startswith("Use Plan.")
    dataset = make_dataset(WINNING_FRAME, **ROLES, formulas=fill_down(D="=AVERAGE(B2:B4)"))
    headline, message, *_ = build_explanation(Findings(dataset))
    assert headline.startswith("This comparison may be invalid")
    assert "D4" in headline
    assert message == run_checks(dataset)[0].message


def test_warning_keeps_recommendation():
    dataset = make_dataset(WINNING_FRAME, **ROLES, formulas=fill_down(D="=FORECAST(A4,$B$2:$B$21,$A$2:$A$21)"))
    headline, message, *_ = build_explanation(Findings(dataset))
    assert headline.startswith("Use Plan.")
    assert "in-sample" in message


def test_exact_predictions_still_report_no_holdout():
    headline, message, *_ = build_explanation(Findings(make_dataset(make_forecast_sheet(), "Sales", ["Forecast"])))
    assert "there is no holdout" in headline
    assert message.startswith("There is no holdout.")


def test_json_has_three_keys_for_each_check():
    dataset = make_dataset(FRAME, **ROLES, formulas=fill_down(D="=B4"))
    document = json.loads(json.dumps(build_json_document(Findings(dataset))))
    expected = {"check": "leak", "severity": "confirm", "message": run_checks(dataset)[0].message}
    assert document["findings"]["checks"] == [expected]


def test_arrays_are_scored_as_given():
    observed, predicted = FRAME["Sales"].to_numpy(copy=True), FRAME["Plan"].to_numpy()
    observed[3] = -999
    result = regxl.compare(observed, {"Plan": predicted})
    assert [finding.check for finding in result.checks] == ["missing_value_code"]
    assert result.scores.loc["MAE", "Plan"] == pytest.approx(np.abs(observed - predicted).mean())


def test_formulas_report_leak():
    ranges = get_ranges(FRAME, fill_down(D="=AVERAGE(B2:B4)"))
    _, (cell, action, reason), *_ = evaluate("REG_CHECK", *ranges)
    assert (cell, action) == ("D4", "warning")
    assert "D4 (=AVERAGE(B2:B4))" in reason
    (headline,), (message,), *_ = evaluate("REG_EXPLAIN", *ranges)
    assert headline.startswith("This comparison may be invalid")
    assert message == reason


def test_reg_check_reports_missing_value_code():
    frame = FRAME.copy()
    frame.loc[5, "Sales"] = -9999
    assert [row[:2] for row in evaluate("REG_CHECK", *get_ranges(frame))[1:]] == [["B7", "warning"]]


def test_scores_run_no_check_and_explanations_run_each_once(monkeypatch):
    contexts = []
    monkeypatch.setattr("regxl.checks._CHECK_FUNCTIONS", [contexts.append])
    observed, models = get_ranges(FRAME)
    evaluate("REG_MAE", observed, observed)
    evaluate("REG_COMPARE", observed, models)
    assert regxl.compare(FRAME["Sales"], FRAME[["Plan", "Naive"]]).scores.size
    assert contexts == []
    dataset = make_dataset(FRAME, **ROLES)
    run_checks(dataset)
    build_json_document(Findings(dataset))
    assert len(contexts) == 1


def test_sheet_shows_message_under_headline(tmp_path):
    frame = make_split_frame("split", "train", "test")
    sheet = write_report(
        tmp_path, frame, "--observed", "y", "--model", "forest", "--model", "linear", "--only", "split=test"
    )
    assert sheet.text.splitlines()[2].endswith("forest 1 / 30; linear 10 / 12.")
