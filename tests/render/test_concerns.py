"""The concerns and their order, on data that is small enough to check by hand."""

import numpy as np
import pytest

from regxl.render.sentences.concerns import Concern, list_concerns
from regxl.render.sheet.summary_prose import MAX_PROSE_WORDS, select_prose
from tests.render.sheet_reader import build_findings

ONE_LARGE_ERROR = {"A": [0, 0, 0, 8], "B": [3, 3, 3, 3]}


@pytest.mark.parametrize(
    ("arguments", "options", "expected"),
    [
        pytest.param(
            ([0, 0, 0], {"A": [1, 2, 3], "B": [2, 3, 5]}),
            {"metric": "R2"},
            Concern("Choose another priority metric", "Your priority, R2, has no overall score."),
            id="undefined priority",
        ),
        pytest.param(
            ([10, 20, 30, 40], {"A": [37, 33, 18, 12]}),
            {},
            Concern("Find a model that beats a constant", "Predicting the mean, 25, every time does better on RMSE."),
            id="constant wins",
        ),
        pytest.param(
            ({"A": [1, -1] * 4 + [1, 30]},),
            {},
            Concern("Check the outlier", "Row 10 alone holds 99% of the squared error."),
            id="outlier",
        ),
        pytest.param(
            ({"P": [0, 0, 5], "Q": [2, -2, 2]},),
            {"weights": [1, 1, 4]},
            Concern("Confirm the weights", "Without the weights, MAE would pick P."),
            id="weights",
        ),
        pytest.param(
            ({**ONE_LARGE_ERROR, "C": [9, 9, 9, 9]},),
            {},
            Concern("Check the deciding cases", "Without row 4, B loses its RMSE lead over A."),
            id="deciding case among three models",
        ),
        pytest.param(
            ({"A": [2, 3] * 15},), {}, Concern("Correct the bias", "A under-predicts by 2.5 on average."), id="bias"
        ),
    ],
)
def test_first_concern_has_the_expected_action(arguments, options, expected):
    assert next(list_concerns(build_findings(*arguments, **options))) == expected


def test_deciding_cases_precede_the_bias_in_a_small_sample():
    actions = [concern.action for concern in list_concerns(build_findings(ONE_LARGE_ERROR))]
    assert actions[:2] == ["Check the deciding cases", "Correct the bias"]


@pytest.mark.parametrize(
    ("mean_gap", "expected"), [(0.15, "Compare again with more data"), (0.02, "Choose on cost or simplicity")]
)
def test_action_for_an_unproven_lead_depends_on_the_required_sample(mean_gap, expected):
    # With a standard deviation of 1, significance takes about (2 / mean_gap)² cases: 180 or 10,000.
    rng = np.random.default_rng(0)
    signs, noise = rng.permutation([1, -1] * 50), rng.permutation([1, -1] * 50)
    findings = build_findings({"A": 5 * signs, "B": (5 + mean_gap + noise) * signs}, metric="MAE", independent=True)
    assert list(list_concerns(findings))[-1].action == expected


@pytest.mark.parametrize(("available_word_count", "expected"), [(2, ["Two words"]), (1, [])])
def test_page_one_omits_text_beyond_its_word_limit(available_word_count, expected):
    findings = build_findings(ONE_LARGE_ERROR)
    headline = select_prose(findings, [], []).headline
    heading = "word " * (MAX_PROSE_WORDS - len(headline.split()) - available_word_count)
    prose = select_prose(findings, [heading], ["Two words"])
    assert (prose.legend, prose.actions, prose.sample) == (expected, [], [])
