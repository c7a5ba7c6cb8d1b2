"""Accuracy, bias and the tracking signal, and the parsing of metric names."""

import pytest
from pytest import approx

import regxl
from regxl.core.metric_names import parse_metric, parse_metrics


def test_scores_match_a_manual_calculation():
    observed, predicted = [10, 20, 30, 40], [12, 18, 36, 44]
    assert regxl.accuracy(observed, predicted) == approx(1 - 14 / 100)
    assert regxl.bias(observed, predicted) == approx(10 / 100)
    assert regxl.tracking(observed, predicted) == approx(-10 / 3.5)
    assert regxl.bias(observed, predicted, [1, 0, 0, 2]) == approx(10 / 90)


def test_models_with_zero_accuracy_are_ranked_and_tested():
    observed, models = [1, 0, 2, 1, 0, 1], {"far": [9, 7, 8, 9, 6, 7], "near": [4, 3, 4, 5, 2, 4]}
    result = regxl.compare(observed, models, metrics="Accuracy", metric="Accuracy", groups=list("aaabbb"))
    assert result.scores.loc["Accuracy"].tolist() == [0, 0]
    assert result.best["Accuracy"] == ["near"]
    assert result.test("far", "near", "Accuracy").difference == approx(-24 / 5)
    assert result.test("far", "near", "Accuracy").p_value == approx(result.test("far", "near", "WAPE").p_value)
    rows = [list(row) for row in zip(*models.values(), strict=True)]
    table = regxl.evaluate("REG_BYGROUP", observed, rows, list("aaabbb"), None, "Accuracy")
    assert [row[1:] for row in table[1:4]] == [[0, 0, "Model 2"]] * 3


@pytest.mark.parametrize(
    ("name", "observed", "predicted"), [("ACCURACY", [0, 0], [1, 2]), ("BIAS", [-1, 1], [1, 2]), ("TRACKING", [1], [1])]
)
def test_zero_denominator_is_a_division_by_zero(name, observed, predicted):
    assert regxl.evaluate(f"REG_{name}", observed, predicted) is regxl.ErrorValue.DIV0


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("wMAPE", "WAPE"),
        ("MAD", "MAE"),
        ("Poisson", "Deviance(1)"),
        ("gamma deviance", "Deviance(2)"),
        ("Tweedie(1.5)", "Deviance(1.5)"),
        ("bias", "Bias"),
        ("Tracking signal", "Tracking"),
        ("mean_absolute_error", "MAE"),
        ("R-squared", "R2"),
        ("REG_AE", "A/E"),
        ("Pinball (90%)", "Pinball(0.9)"),
    ],
)
def test_aliases_parse_to_their_metric(text, label):
    assert parse_metric(text).label == label


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("acuracy", "Did you mean Accuracy"),
        ("RSME", "Did you mean RMSE"),
        ("poison", r"Did you mean Deviance\(1\)"),
        ("Tweedy(1.5)", r"Did you mean Deviance\(1.5\)"),
        ("zzz", "not a metric. Use one of"),
        ("Poisson(2)", "Poisson takes no parameter"),
        ("Tweedie", "needs its power"),
    ],
)
def test_invalid_metric_name_error_suggests_a_fix(text, pattern):
    with pytest.raises(regxl.InputError, match=pattern):
        parse_metric(text)


def test_metric_list_accepts_both_separators_and_a_decimal_comma():
    assert [metric.label for metric in parse_metrics("MAE, RMSE; Deviance(1,5), ")] == ["MAE", "RMSE", "Deviance(1.5)"]


@pytest.mark.parametrize("text", ["Pinball(0)", "Pinball(1)", "Deviance(0)", "Deviance(1)", "Huber(0.001)"])
def test_parameter_at_the_limit_of_its_range_is_accepted(text):
    assert parse_metric(text).label == text


@pytest.mark.parametrize(
    "text", ["Pinball(-0.1)", "Pinball(1.1)", "Deviance(0.5)", "Huber(0)", "Huber(1e999)", "Coverage(0)", "Coverage(1)"]
)
def test_parameter_out_of_range_is_a_num_error(text):
    with pytest.raises(regxl.InputError, match=text.partition("(")[0]) as exc_info:
        parse_metric(text)
    assert exc_info.value.error is regxl.ErrorValue.NUM
