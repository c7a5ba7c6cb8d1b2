"""The claims of the explanation, checked against the data with numpy."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import regxl
from tests.ranges import join_columns, make_column


def get_explanation(*arguments, **options):
    """Return the explanation of `regxl.compare(*arguments, **options)` as one string."""
    return "\n".join(regxl.compare(*arguments, **options).explanation)


def make_random_errors(seed):
    """Return the errors of two to five models, some heavy-tailed, and weights that are all 1 for an even `seed`."""
    rng = np.random.default_rng(seed)
    case_count, model_count = rng.integers(3, 40), rng.integers(2, 6)
    errors = {f"M{index}": rng.standard_t(rng.choice([1.5, 30]), case_count) for index in range(model_count)}
    return errors, rng.integers(1, 4, case_count) ** (seed % 2)


@pytest.fixture(scope="module")
def random_comparisons():
    """The errors, weights, scores by metric and explanation of 30 random comparisons."""
    metrics = {"MAE": np.mean, "RMSE": lambda errors: np.sqrt(np.mean(errors**2)), "MedAE": np.median, "MaxAE": np.max}
    comparisons = []
    for errors, weights in map(make_random_errors, range(30)):
        repeated = {model: np.repeat(np.abs(values), weights) for model, values in errors.items()}
        scores = {label: pd.Series(repeated).map(compute_score) for label, compute_score in metrics.items()}
        comparisons.append((errors, weights, scores, get_explanation(errors, weights=weights)))
    return comparisons


def test_explanation_names_the_winner_of_each_metric_with_a_material_margin(random_comparisons):
    for _, _, scores, text in random_comparisons:
        expected = {
            metric: values.idxmin()
            for metric, values in scores.items()
            if values.min() <= 0.995 * sorted(values)[1] or metric == "RMSE"
        }
        claims = re.findall(r"(M\d) is best on (.*?\))\.", text.partition("are scored on")[2])
        assert {metric: model for model, metrics in claims for metric in re.findall(r"(\w+) \(", metrics)} == expected
        assert ("are within 0.5% of each other" in text) == (len(expected) < len(scores))


def test_conflict_names_the_rows_with_the_largest_loss_difference(random_comparisons):
    checked_count = 0
    for errors, weights, scores, text in random_comparisons:
        winners = {metric: values.idxmin() for metric, values in scores.items()}
        match = re.search(
            r"(M\d) is closer than (M\d) on (\d+) of the \d+ cases"
            r"(?: and loses most on rows? (.*?), which holds? \D*([\d.]+)%)?",
            text,
        )
        if not match:
            assert winners["MAE"] == winners["RMSE"]
            continue
        lenient, strict, power = ("MAE", "RMSE", 2) if winners["MAE"] != winners["RMSE"] else ("MedAE", "MAE", 1)
        assert match.group(1, 2) == (winners[lenient], winners[strict])
        first, second = np.abs(errors[match[1]]), np.abs(errors[match[2]])
        assert int(match[3]) == np.sum(first < second)
        if match[4]:
            indexes = [int(row) - 1 for row in re.findall(r"\d+", match[4])]
            assert indexes == np.argsort(weights * (second**power - first**power))[: len(indexes)].tolist()
            assert float(match[5]) == approx(100 * (weights * first**2)[indexes].sum() / (weights @ first**2), abs=1)
            assert float(match[5]) >= 20
            checked_count += 1
    assert checked_count


def test_winner_changes_at_the_stated_cost_ratio(random_comparisons):
    checked_count = 0
    for errors, weights, _, text in random_comparisons:
        if match := re.search(r"(M\d) is better if .*? more than ([\d.]+) times as much, otherwise (M\d)", text):
            for offset, expected in ((0.006, match[1]), (-0.006, match[3])):
                power = np.log2(float(match[2]) + offset)
                losses = {model: weights @ np.abs(errors[model]) ** power for model in match.group(1, 3)}
                assert min(losses, key=losses.get) == expected
            checked_count += 1
    assert checked_count


def test_tail_names_the_row_of_the_largest_error():
    text = get_explanation({"A": [0, 1, 1, 2, 11], "B": [3.5] * 5})
    assert "A's median error is only 1, but its largest is 11, at row 5." in text


def test_row_numbers_count_the_header_and_excluded_rows():
    rows = [["A", "B"], [0, 3], [None, 3], [0, 3], [0, 3], [8, 3]]
    text = " ".join(line for (line,) in regxl.evaluate("REG_EXPLAIN", rows))
    assert "Both models are scored on the same 4 cases, read as signed errors, unweighted." in text
    assert "1 more row is left out" in text
    assert "loses most on row 6, which holds 100% of its squared error" in text


@pytest.mark.parametrize(
    ("errors", "options", "expected"),
    [
        pytest.param({"A": [1, 2]}, {}, "The model is scored on 2 cases, read as signed errors, unweighted.", id="one"),
        pytest.param(
            {"A": [1], "B": [2], "C": [3]},
            {"weights": [2], "units": "kg"},
            "All 3 models are scored on the same case, read as signed errors, in kg, with weights.",
            id="units and weights",
        ),
        pytest.param(
            {"A": [1, 2], "B": [2, 1], "C": [4, 4]},
            {},
            "A and B tie for best on MAE (1.5 against 4 for C)",
            id="tie for best",
        ),
        pytest.param({"A": [0, 4], "B": [2, 2]}, {}, "RMSE breaks the tie on MAE in favour of B", id="MAE tie"),
        pytest.param({"A": [1, 7], "B": [5, 5]}, {}, "MAE breaks the tie on RMSE in favour of A", id="RMSE tie"),
        pytest.param(
            {"A": [0, 4], "B": [2, 2]}, {"metric": "MAE"}, "On your priority, MAE, A and B tie", id="priority tie"
        ),
        pytest.param(
            {"A": [1, 2, 3], "B": [4, 5, 7]},
            {"metric": "MedAE"},
            "choose A, though MedAE has no test of a lead. You give up nothing on the other metrics.",
            id="untested priority",
        ),
        pytest.param(
            {"Base": [2, -2], "A": [1, -1], "B": [-2, 2], "C": [3, -3]},
            {"baseline": "Base", "metric": "MAE"},
            "Base: MAE is better for A by 50%; MAE is the same for B; MAE is worse for C by 50%.",
            id="baseline",
        ),
        pytest.param(
            {"A": [2, 2, 2, 2], "B": [-3, -3, -3, -3]},
            {},
            "On average A under-predicts by 2; B over-predicts by 3.",
            id="opposite biases",
        ),
        pytest.param(
            {"A": [1, 1, 2, 2, 3], "B": [2, 2, 2, 2, 4]},
            {"groups": list("xxyyz"), "metric": "MAE"},
            "MAE picks A both over all cases and averaged over the 3 groups.\n"
            "Group by group, the best MAE goes to A in 2, with 1 tie.",
            id="group wins",
        ),
    ],
)
def test_explanation_has_the_expected_sentence(errors, options, expected):
    assert expected in get_explanation(errors, **options)


def test_single_large_error_gives_crossover_and_flip_counts():
    text = get_explanation({"A": [0, 0, 0, 8], "B": [3] * 4}, units="$ thousands")
    assert "B is better if a miss twice as large costs more than 2.66 times as much, otherwise A" in text
    assert "Removing row 4 ends B's RMSE lead; removing as few as 2 cases ends A's MAE lead." in text
    assert "in $ thousands" in text and "A under-predicts by 2" in text and "accura" not in text


def test_priority_metric_gives_recommendation_and_tradeoff():
    text = get_explanation({"A": [0, 0, 0, 8], "B": [3] * 4}, metric="mae")
    assert (
        "On your priority, MAE, choose A, though its lead is not proven. You give up RMSE (4 against 3 for B)" in text
    )
    assert "priority" not in get_explanation({"A": [0, 0, 0, 8], "B": [3] * 4})
    assert "cannot choose a model" in get_explanation({"A": [0, 0, 0, 8], "B": [3] * 4}, metric="ME")


def test_weight_effects_ties_and_dominance_are_reported():
    assert "Without them P would be best on MAE" in get_explanation({"P": [0, 0, 5], "Q": [2] * 3}, weights=[1, 1, 4])
    assert "R and S tie on MAE (1.5)" in get_explanation({"R": [0, 2, 2, 2], "S": [1.5] * 4})
    assert "does not matter" in get_explanation({"A": [1, 4, 2], "B": [5, 2, 3]})
    assert "does not matter" not in get_explanation({"A": [2, 2, 2], "B": [1, 3, 5]})


def test_multiple_crossovers_are_reported_as_two_bounds():
    # Sizes 1, 2, 4 and 8 make the gap a cubic in 2^p, here with roots 2.5, 3 and 3.5.
    result = regxl.compare({"A": [8, 0, 2, 0], "B": [0, 4, 0, 1]}, weights=[1, 9, 26.75, 26.25])
    assert result.conflict.crossovers == approx(np.log2([2.5, 3, 3.5]))
    assert "more than 3.5 times as much, and A if less than 2.5 times" in "".join(result.explanation)


@pytest.mark.parametrize(
    ("transform", "remedy"),
    [
        (np.log, "natural logs"),
        (np.log10, "base 10"),
        (lambda predicted: predicted / 1000, "multiplied by 1,000"),
        (lambda predicted: predicted * 100, "divided by 100"),
    ],
)
def test_scale_mismatch_names_the_transformation(transform, remedy):
    rng = np.random.default_rng(0)
    predicted = rng.lognormal(6, 0.5, 80)
    observed = predicted * rng.lognormal(0, 0.2, 80)
    (mismatch,) = regxl.compare(
        observed, {"A": predicted, "B": transform(predicted), "C": predicted * 0.6, "D": 0}
    ).other_scales
    assert mismatch.model == "B" and remedy in mismatch.remedy


def test_pooling_reversal_and_baseline_gain_are_reported():
    text = get_explanation(
        [0] * 5, {"A": [1, 1, 1, 1, 4], "B": [2, 2, 2, 2, 1]}, groups=list("xxxxy"), metric="MAE", baseline="b"
    )
    assert "on the averaging: MAE over all cases picks A, but its average over the 2 groups picks B" in text
    assert "MAE is better for A by 11%" in text


@pytest.mark.parametrize(
    ("errors", "cluster", "sentence"),
    [
        ([[1, 2, 9]], None, "nothing to rank"),
        ([[1], [2]], None, "only one case"),
        ([[1, 2], [1, 2]], None, "identical"),
        ([[0, 0], [0, 0]], None, "Every error is 0"),
        ([[0, 0], [1, 2]], None, "Model 1 is best"),
        ([[1, 2, 3], [2, 1, 7]], make_column(1, 1, 1), "only one cluster"),
    ],
)
def test_degenerate_input_is_explained(errors, cluster, sentence):
    ranges = make_column(*[5] * len(errors[0])), join_columns(*([5 - error for error in model] for model in errors))
    assert any(sentence in line for (line,) in regxl.evaluate("REG_EXPLAIN", *ranges, None, None, None, cluster))


@pytest.mark.parametrize("seed", range(2))
def test_explanation_of_twenty_models_has_at_most_15_lines(seed):
    rng = np.random.default_rng(seed)
    observed = rng.gamma(2, 50, 300)
    lines = regxl.evaluate(
        "REG_EXPLAIN", observed, observed[:, None] + rng.standard_t(4, (300, 20)) * 9, rng.random(300)
    )
    assert 5 <= len(lines) <= 15


@pytest.mark.parametrize(("shifts", "suffix"), [((0.3, 0.36), "or less"), ((0.1, 0.19), "or more")])
def test_shared_p_value_bounds_every_rival(shifts, suffix):
    rng = np.random.default_rng(0)
    absolute_errors = {"A": rng.uniform(5, 6, 100)}
    for name, shift in zip("BC", shifts, strict=True):
        absolute_errors[name] = absolute_errors["A"] + stats.zscore(rng.normal(size=100)) + shift
    p_values = sorted(stats.ttest_rel(absolute_errors[a], absolute_errors[b]).pvalue for a, b in ("AB", "AC", "BC"))
    adjusted = np.maximum.accumulate(np.multiply(p_values, [3, 2, 1]))
    leader_p_values = [
        adjusted[p_values.index(stats.ttest_rel(absolute_errors["A"], absolute_errors[rival]).pvalue)] for rival in "BC"
    ]
    text = " ".join(regxl.compare(absolute_errors, metric="MAE", independent=True).explanation)
    reported = float(re.search(rf"adjusted p = ([\d.]+) {suffix}", text)[1])
    assert reported == approx(max(leader_p_values) if suffix == "or less" else min(leader_p_values), rel=0.1)
