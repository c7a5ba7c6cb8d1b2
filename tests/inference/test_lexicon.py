"""Classification of headings and labels."""

import pytest

from regxl.inference import lexicon
from regxl.inference.lexicon import ObservedEvidence
from regxl.inference.swapped import describe_swap
from regxl.inference.tools import NO_TOOL, find_tool

EXAMPLES = {
    lexicon.is_observed: ("Actual sales|y|Target", "Actual - forecast|Sales|Cumulative actual"),
    lexicon.is_observed_label: ("Actual|Observed", "Y|TRUE|ACT|On target|Observations"),
    lexicon.is_observed_title: ("Actuals|solution", "Forecasts"),
    lexicon.is_fitted: ("Predicted|pred_rf|fit|y_hat", ".hat|Forecast"),
    lexicon.is_prediction: ("pred_rf|Stat Fcst|Model 2|salesForecast|Forecast A", "ForecastPro|ETS"),
    lexicon.is_method: ("ETS|Random forest|MA 3|Baseline", "Forecast|Baseline sales"),
    lexicon.is_weak_model_name: ("Trend|Expected", "Expected loss"),
    lexicon.is_input: ("Unit price|x1|n", "point_price_only"),
    lexicon.is_component: ("Holt level|Deseasonalised sales", "Holt"),
    lexicon.is_error: ("Abs error|Actual - Forecast", "Revenue - Actual|Sales - Forecast|Bias corrected forecast"),
    lexicon.is_key: ("CustomerID|id_customer|#|Credit index|Store 2", "Store sales"),
    lexicon.is_identifier: ("policy_no", "Credit index|Sales"),
    lexicon.is_time: ("Month|Forecast date", "Last year|Month sales"),
    lexicon.is_horizon_heading: ("Forecast lag|Weeks ahead|h", "Forecast lag 1"),
    lexicon.is_origin: ("Forecast date|cutoff|Made", "Date"),
    lexicon.is_cutoff: ("cutoff|Origin", "Made|Forecast date"),
    lexicon.is_segment: ("Region|Store", "Model id|Who"),
    lexicon.is_model_column: ("model_name|.model|Version", "Model 2|Car model|Name"),
    lexicon.is_level_column: ("quantile_level|output_type_id", "output_type"),
    lexicon.is_generic_value: ("value|", "Forecast value"),
    lexicon.is_claim_count: ("numclaims|ClaimNb|Number of claims", "Claim cost"),
    lexicon.is_amount: ("Claim count|Incurred", "Cost per year|Claims"),
    lexicon.is_exposure: ("Exposure|Earned car exposure", "Actual exposure|Predicted exposure|Sum of car exposure"),
    lexicon.is_case_weight: ("Weights|sample_weight", "Weight|Predicted weights"),
    lexicon.is_ambiguous_weight: ("Weight|w", "Weights|Kerb weight"),
    lexicon.is_case_attribute: ("Exposure|Weights|MASE scale", "Weight|Scale"),
}
"""For each predicate, the headings that match and those that do not, separated by `|`."""


@pytest.mark.parametrize("predicate", EXAMPLES)
def test_predicate_accepts_only_matching_headings(predicate):
    matching, non_matching = (text.split("|") for text in EXAMPLES[predicate])
    assert list(filter(predicate, matching + non_matching)) == matching


@pytest.mark.parametrize("heading", ["yTrue", "y_true", " Y TRUE "])
def test_split_words_normalizes_case_and_separators(heading):
    assert lexicon.split_words(heading) == ("y", "true")


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("True value", ObservedEvidence.STRONG),
        ("Outcome", ObservedEvidence.WEAK),
        ("Sales", ObservedEvidence.QUANTITY),
        ("Predicted sales", ObservedEvidence.NONE),
        ("Naive sales", ObservedEvidence.NONE),
        ("Detrended sales", ObservedEvidence.NONE),
        ("Prior sales", ObservedEvidence.NONE),
        ("Colour", ObservedEvidence.NONE),
    ],
)
def test_observed_heading_has_expected_strength(heading, expected):
    assert lexicon.rate_observed_heading(heading) is expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Consensus forecast", "Final", "Current tariff"], "Current tariff"),
        (["Consensus forecast", "Final"], "Final"),
        (["Final plan", "Final forecast", "Consensus"], ""),
        (["final_xgb", "ETS"], ""),
    ],
)
def test_current_model_is_unique_name_with_highest_precedence(names, expected):
    assert lexicon.find_current_model(names) == expected


def test_naive_model_is_shortest_matching_name():
    assert lexicon.find_naive_model(["ETS", "Seasonal naive", "Naive"]) == "Naive"
    assert lexicon.find_naive_model(["ETS"]) == ""


@pytest.mark.parametrize(
    ("heading", "labels", "expected"),
    [
        ("id", ["Fold1", "Fold2"], True),
        ("id", ["Fold1", "Other"], False),
        ("Version", ["2024-01", "2024-02"], False),
        ("Resample", ["a", "b"], True),
        ("Resample", ["ETS", "ARIMA"], False),
        ("Horizon", [], True),
        ("Month", [], True),
    ],
)
def test_repetition_key_is_detected_by_labels_before_heading(heading, labels, expected):
    assert lexicon.is_repetition_key(heading, labels) is expected


def test_heading_stem_omits_role_and_method_words():
    assert lexicon.get_heading_stem("home_actual") == lexicon.get_heading_stem("Predicted home (rf)") == {"home"}


def test_swap_requires_prediction_heading_as_observed_and_observed_heading_as_model():
    assert '"Forecast" was given as observed, and "Actual"' in describe_swap("Forecast", ["ETS", "Actual"])
    assert describe_swap("Forecast", ["ETS"]) == ""
    assert describe_swap("Smith", ["Actual"]) == ""
    assert describe_swap("Actual ETS", ["Actual"]) == ""


def test_tool_requires_every_signature_heading():
    assert find_tool(["unique_id", "ds", "y", "AutoETS"]).name == "Nixtla"
    assert find_tool(["ds", "y", "AutoETS"]) is NO_TOOL
