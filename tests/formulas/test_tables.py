"""The formulas that spill, and the two-model formulas."""

import re

import numpy as np
import pytest
from pytest import approx

from regxl import ErrorValue, evaluate
from regxl.cells.area import Area
from regxl.formulas.catalogue import FORMULAS
from tests.ranges import index_by_label, join_columns, make_column

ERRORS_A = make_column("A", 0, 0, 0, 8)
ERRORS_B = make_column("B", 3, 3, 3, 3)


def test_compare_table_has_a_fixed_layout():
    assert evaluate("reg_compare", join_columns(["A", 0, 0, 0, 8], ["B", 3, 3, 3, 3])) == [
        ["Metric", "A", "B", "Best"],
        ["ME", 2, 3, ""],
        ["MAE", 2, 3, "A"],
        ["RMSE", 4, 3, "B"],
        ["MedAE", 0, 3, "A"],
        ["MaxAE", 8, 3, "B"],
        ["Cases used", 4, 4, "read as signed errors"],
        ["Cases left out", 0, 0, ""],
    ]


@pytest.mark.parametrize(
    "metrics",
    ["r2; deviance( 1,5 ), ae", make_column("R2", None, "Deviance(1.5)", "A/E"), [["R²,DEVIANCE(1.5)", "a/e"]]],
)
def test_metric_names_accept_any_spelling_and_range_shape(metrics):
    table = evaluate("REG_COMPARE", make_column(1, 2, 4), make_column(1, 2, 3), None, metrics)
    assert [row[0] for row in table[1:-2]] == ["R2", "Deviance(1.5)", "A/E"]


@pytest.mark.parametrize(("metrics", "expected"), [("MEA", "MEA"), ("Deviance", "power"), ("MAE(2)", "parameter")])
def test_invalid_metric_is_an_error(metrics, expected):
    [[error, reason]] = evaluate("REG_COMPARE", make_column(1, 2), make_column(1, 2), None, metrics)
    assert error is ErrorValue.VALUE and expected in reason


def test_value_outside_the_domain_affects_only_its_model():
    models = Area.from_rows(join_columns(["A", 1, 0], ["B", 1, 2]), 1, 2)
    table = index_by_label(
        evaluate("REG_COMPARE", Area.from_rows(make_column("y", 1, 2), 1, 1), models, None, "Deviance(1), MAE, MASE")
    )
    assert (table["Deviance(1)"], table["MAE"]) == ([ErrorValue.NUM, 0, "B"], [1, 0, "B"])
    assert "B3" in table["No Deviance(1) for A"][-1]
    assert "history" in table["MASE"][-1]


def test_steps_list_the_sums_and_the_division():
    table = index_by_label(evaluate("REG_STEPS", make_column(0, 0, 5), None, make_column(1, 1, 4)))
    assert table["Sum"] == ["", 6, 20, 20, 100]
    assert (table["MAE"][:2], table["RMSE"][:2]) == (["20 / 6", approx(20 / 6)], ["√16.6667", approx(4.082483)])


def test_crossover_and_flip_return_na_if_undefined():
    assert (
        evaluate("REG_CROSSOVER", None, ERRORS_A, ERRORS_B)
        == evaluate("REG_CROSSOVER", None, ERRORS_B, ERRORS_A)
        == approx(np.log(4) / np.log(8 / 3))
    )
    assert evaluate("REG_CROSSOVER", None, make_column(1, 1), make_column(2, 2)) is ErrorValue.NA
    assert evaluate("REG_CROSSOVER", None, make_column(0, 2, 2, 2), make_column(*[1.5] * 4)) is ErrorValue.NA
    assert evaluate("REG_FLIP", None, make_column(1, 1), make_column(2, 2)) is ErrorValue.NA
    assert evaluate("REG_FLIP", None, ERRORS_A, ERRORS_A) == 0
    assert evaluate("REG_FLIP", None, ERRORS_A, make_column("B", 3, "#N/A", 3, 3)) is ErrorValue.NA


def test_drivers_give_each_case_a_share_of_the_difference():
    assert evaluate("REG_DRIVERS", None, ERRORS_A, ERRORS_B, None, None, 2) == [
        ["Row", "A error", "B error", "Share"],
        [5, 8, 3, approx(55 / 28)],
        [2, 0, 3, approx(-9 / 28)],
    ]


@pytest.mark.parametrize("metric", ["MedAE", "MaxAE", "ME", "A/E", "Gini"])
def test_metrics_without_losses_have_no_test(metric):
    ranges = make_column(1, 2, 3), make_column(1, 2, 4), make_column(2, 2, 2), None, metric
    assert evaluate("REG_FLIP", *ranges) is ErrorValue.VALUE
    assert evaluate("REG_TEST", *ranges)[0][0] is evaluate("REG_DRIVERS", *ranges)[0][0] is ErrorValue.VALUE


def test_paired_test_table_has_the_t_interval():
    table = evaluate("REG_TEST", None, ERRORS_A, ERRORS_B)
    assert [row[0] for row in table] == ["Difference", "Lower 95%", "Upper 95%", "Statistic", "p-value", "Verdict"]
    half_width = 3.182446 * np.std([-9, -9, -9, 55], ddof=1) / 2 / 7
    assert [row[1] for row in table[:3]] == approx([1, 1 - half_width, 1 + half_width])
    assert "independent rows" in table[-1][1]


@pytest.mark.parametrize(
    ("a", "b", "cluster", "verdict"),
    [
        ([1, 2, 3], [1, 2, 3], None, "no difference"),
        ([0, 0], [0, 0], None, "no difference"),
        ([0.1, 0.2, 0.7], [0.2, 0.3, 0.8], None, "cannot be tested: the gap is the same"),
        ([1], [2], None, "cannot be tested: there is only one case"),
        ([1, 2, 3], [2, 5, 3], ["x", "X ", "x"], "cannot be tested: there is only one cluster"),
        ([1, 3] * 30, [2, 5] * 30, None, "is real"),
        ([1, 3] * 30, [2, 2.1] * 30, None, "is too close to call"),
        ([1] * 200 + [25] + [1] * 199, [1.2, 1.3] * 200, None, "rests on a few cases"),
        ([1, 3] * 200, [2, 5] * 199 + [2, 40], None, "is real"),
    ],
)
def test_paired_test_table_states_the_verdict(a, b, cluster, verdict):
    cluster_range = make_column(*cluster) if cluster else None
    table = index_by_label(evaluate("REG_TEST", None, make_column(*a), make_column(*b), None, "MAE", cluster_range))
    assert verdict in table["Verdict"][0]


def test_horizon_must_be_less_than_the_case_count():
    assert evaluate("REG_TEST", None, ERRORS_A, ERRORS_B, None, None, None, 4)[0][0] is ErrorValue.VALUE


def test_group_table_merges_equal_labels_and_skips_undefined_scores():
    groups = make_column("SKU", 1001, "1001", "North", " north ", "NA", None)
    models = join_columns(["A", 1, 3, 1, 1, 5, 0], ["B", 2, 4, 2, 0, 5, 0])
    table = evaluate("REG_BYGROUP", make_column("y", 2, 2, 0, 0, 4, 9), models, groups, None, "WAPE")
    assert table[:2] == [["Group", "A", "B", "Best"], [1001, 0.5, 0.5, "A = B"]]
    assert table[2][:3] == ["North", ErrorValue.DIV0, ErrorValue.DIV0]
    assert table[3:] == [
        ["NA", 0.25, 0.25, "A = B"],
        ["Pooled", 5 / 8, 5 / 8, "A = B"],
        ["Average of groups", 0.375, 0.375, "A = B (1 undefined group skipped)"],
        ["Cases left out", "blank: 1", "", ""],
    ]


def test_unicode_equivalent_labels_are_one_group():
    table = evaluate("REG_BYGROUP", make_column(1, 2, 3), 0, make_column("Süd", "Su\u0308d", "Ｓüｄ"), None, "MAE")
    assert [row[:2] for row in table[1:3]] == [["Süd", 2], ["Pooled", 2]]


def test_spilled_row_count_is_limited(monkeypatch):
    monkeypatch.setattr("regxl.formulas.declaration.MAX_SPILLED_ROWS", 5)
    assert len(evaluate("REG_BYGROUP", make_column(1, 2, 7), 1, make_column(*"aba"))) == 5
    assert evaluate("REG_BYGROUP", make_column(1, 2, 7), 1, make_column(*"abc"))[0][0] is ErrorValue.NUM


def test_lift_has_bins_of_equal_weight_and_keeps_ties_together():
    observed = make_column(1, 2, 3, 4, 9)
    assert evaluate("REG_LIFT", observed, make_column(5, 4, 3, 2, 1), make_column(1, 1, 1, 1, 4), 2)[1:] == [
        ["Model 1", 1, 4, 9, 1],
        ["Model 1", 2, 4, 2.5, 3.5],
    ]
    assert evaluate("REG_LIFT", observed, 7)[1:] == [["Always 7", 1, 5, 3.8, 7]]


def test_double_lift_orders_by_the_ratio():
    table = evaluate(
        "REG_DOUBLELIFT", make_column(1, 2, 3, 4), make_column(8, 1, 9, 2), make_column(2, 2, 3, 2), None, 2
    )
    assert table[1:] == [[1, 2, 3, 1.5, 2, 0.75], [2, 2, 2, 8.5, 2.5, 3.4]]
    rates = np.linspace(1, 9, 50)
    assert len(evaluate("REG_DOUBLELIFT", rates, rates * 1.1, rates)) == 2
    assert evaluate("REG_DOUBLELIFT", make_column(1, 2), make_column(1, 1), make_column(1, 0))[0][0] is ErrorValue.NUM


def test_text_is_truncated_to_the_cell_limit():
    errors = [["😀" * 300 + str(model) for model in range(30)], [1] * 30, [2] * 30]
    for name in ("REG_COMPARE", "REG_EXPLAIN"):
        texts = [cell for row in evaluate(name, errors) for cell in row if isinstance(cell, str)]
        assert 0 < max(len(text.encode("utf-16-le")) // 2 for text in texts) <= 255


def test_model_count_is_limited():
    [[error, reason]] = evaluate("REG_COMPARE", make_column(1, 2), [[1] * 251] * 2)
    assert error is ErrorValue.NUM and "251" in reason and "250" in reason


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_example_returns_a_result_of_the_declared_shape(formula):
    sheet = {"A": [1, 2, 3, 20], "B": [1, 2, 3, 12], "C": [4, 5, 6, 17], "D": [1, 1, 1, 1], "E": "xxyy", "F": [1, 3, 2]}
    arguments = []
    for text in re.fullmatch(rf"={formula.name}\((.*)\)", formula.example)[1].split(", "):
        range_match = re.fullmatch(r"(\w):(\w)", text)
        arguments.append(
            join_columns(*(sheet[letter] for letter in sorted({*range_match.groups()})))
            if range_match
            else text.strip('"')
        )
    if formula.arguments[0].name == "table":
        arguments[0].insert(0, ["Actual", "Forecast"])
    result = evaluate(formula.name, *arguments)
    assert isinstance(result, list) == formula.spills
    assert not isinstance(result[0][0] if formula.spills else result, ErrorValue)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        pytest.param("x" * 255, "x" * 255, id="at the limit"),
        pytest.param("x" * 256, "x" * 254 + "…", id="above the limit"),
        pytest.param("😀" * 128, "😀" * 127 + "…", id="two code units each"),
    ],
)
def test_long_label_is_truncated_with_an_ellipsis(label, expected):
    assert evaluate("REG_TIDY", [["Name", "Actual", "Forecast"], [label, 1, 2], ["y", 3, 5]])[1][0] == expected


def test_long_explanation_is_wrapped_without_losing_text(monkeypatch):
    errors = join_columns(["A", 0, 0, 0, 8], ["B", 3, 3, 3, 3])
    expected_words = " ".join(line for (line,) in evaluate("REG_EXPLAIN", errors)).split()
    monkeypatch.setattr("regxl.formulas.functions.MAX_TEXT_LENGTH", 70)
    lines = [line for (line,) in evaluate("REG_EXPLAIN", errors)]
    assert max(map(len, lines)) <= 70
    assert "".join(lines).replace(" ", "") == "".join(expected_words)
