"""The evidence from which a long table's keys, models and quantile levels are inferred."""

from collections import Counter

import numpy as np
import pytest

from regxl.cells.row_set import RowSet
from regxl.inference.layout import case_keys, long, model_columns
from regxl.inference.layout.infer import _translate_name
from regxl.inference.layout.labels import find_block_label_columns, find_observed_label
from regxl.inference.layout.levels import exclude_other_output_types, find_level_column
from regxl.inference.layout.model_columns import LongTable, _Recurrence
from regxl.inference.profile import profile_columns
from regxl.limits import MAX_MODELS
from regxl.options import Role
from tests.layouts.small_tables import (
    build_codes,
    build_derived_table,
    build_measures,
    build_options,
    build_profiles,
    build_table,
)


def build_long_table(first_observed, second_observed, heading="Colour", labels=("red", "blue"), **columns):
    """Return a table with a block of cases for each of two labels. Columns: label, ID, observed, prediction."""
    sizes = len(first_observed), len(second_observed)
    table = build_table(
        {
            heading: [labels[0]] * sizes[0] + [labels[1]] * sizes[1],
            "ID": [f"case {number}" for size in sizes for number in range(size)],
            "Actual": [*first_observed, *second_observed],
        }
        | build_measures("Forecast", row_count=sum(sizes))
        | columns
    )
    return LongTable(RowSet(table), profile_columns(table), [3], 2, None, [1], has_fixed_keys=True)


def test_matched_row_count_equals_brute_force():
    cases, labels = np.random.default_rng(1).integers(0, 4, (2, 30)).tolist()
    sizes = Counter(zip(cases, labels, strict=True))
    expected = sum(sum(sorted(sizes[case, label] for label in range(4))[:-1]) for case in range(4))
    assert case_keys.count_matched_rows(build_codes(cases), build_codes(labels)) == expected


@pytest.mark.parametrize(
    ("columns", "required", "expected"),
    [
        pytest.param(["aabbaabb", "xyxyxyxy"], [], [0, 1], id="compound"),
        pytest.param(["aabbaabb", "wxyzwxyz"], [], [1], id="coarser-key-is-dropped"),
        pytest.param(["aabbaabb", "wxyzwxyz"], [0], [0, 1], id="required-key-is-kept"),
        pytest.param(["abcdefgh", "wxyzwxyz"], [], [1], id="row-number"),
        pytest.param(["abcdefgh"], [], [], id="no-shared-case"),
        pytest.param(["abcdaxyz"], [], [0], id="few-shared-cases-but-unique"),
        pytest.param(["aaabbbbc"], [], [], id="few-shared-cases-and-few-resolved"),
        pytest.param(["aabbaacc"], [], [0], id="half-of-cases-shared"),
    ],
)
def test_keys_are_minimal_and_shared_across_labels(columns, required, expected):
    codes = list(map(build_codes, columns))
    assert case_keys.choose_keys(codes.__getitem__, build_codes("AAAABBBB"), range(len(codes)), required) == expected


@pytest.mark.parametrize(
    ("label_count", "rows_per_label", "expected_row_count"),
    [(10, 4, 40), (20, 4, 20), (4, 20, 60), (3, 20, 60), (60, 1, 60)],
)
def test_sample_has_whole_cases_and_three_labels_or_more(monkeypatch, label_count, rows_per_label, expected_row_count):
    monkeypatch.setattr(case_keys, "_SAMPLE_SIZE", 20)
    table = build_table({"ID": list(range(label_count)) * rows_per_label})
    sample = case_keys.sample_cases(RowSet(table), [0])
    assert len(sample) == expected_row_count
    assert set(Counter(sample.get_column(0).numbers).values()) == {rows_per_label}


def test_key_candidates_are_ranked():
    columns = {"size": [1.5, 2.5], "age": [40, 70], "Model": ["rf", "glm"], "Colour": ["a", "b"], "SKU": ["a", "b"]}
    profiles = build_profiles(columns | {"Empty": [None, None], "Excluded": ["a", "b"]})
    assert case_keys.rank_key_candidates(profiles, [6]) == [4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        pytest.param([1, 2, 3], [1, 2, 9], (3, 3, 2), id="conflict"),
        pytest.param([1, None, 3], [1, 2, None], (3, 1, 1), id="missing"),
        pytest.param([0, 0, 3], [0, 0, 3], (3, 3, 3), id="two-equal-cases"),
        pytest.param([0, 0, 0, 4], [0, 0, 7, 4], (4, 2, 1), id="frequent-value"),
        pytest.param([5, 5], [5, 5], (2, 0, 0), id="constant"),
        pytest.param([1, 2], [1 + 1e-7, 2.001], (2, 2, 1), id="rounding"),
    ],
)
def test_recurring_rows_are_counted_and_compared(first, second, expected):
    table = build_long_table(first, second)
    result = model_columns._measure_recurrence(table, [0], table.rows.get_codes(0), table.rows.get_column(2).numbers)
    assert (result.row_count, result.compared_count, result.agreeing_count) == expected


def test_minimum_recurring_count_excludes_largest_label():
    assert model_columns._compute_min_recurring_count(build_codes("aaaaabbbc")) == pytest.approx(0.65 * 4)


@pytest.mark.parametrize(
    ("case_count", "conflict_count", "heading", "expected"),
    [
        (12, 0, "Colour", "YES"),
        (11, 0, "Colour", "MAYBE"),
        (12, 0, "Region", "MAYBE"),
        (20, 1, "Colour", "MAYBE"),
        (20, 7, "Colour", "MAYBE"),
        (20, 8, "Colour", "NO"),
    ],
)
def test_unnamed_labels_are_models_if_observed_values_agree(case_count, conflict_count, heading, expected):
    observed = [number + 0.5 for number in range(case_count)]
    other_observed = [-value for value in observed[:conflict_count]] + observed[conflict_count:]
    table = build_long_table(observed, other_observed, heading)
    assert model_columns._classify_column(table, table.profiles[0]).name == expected


@pytest.mark.parametrize(
    ("horizons", "expected"),
    [([1] * 12 + [2] * 12, "MAYBE"), ([1, 2] * 12, "YES"), ([1, 2] * 6 + [3, 4] * 6, "YES")],
)
def test_labels_that_mirror_horizon_need_confirmation(horizons, expected):
    observed = [number + 0.5 for number in range(12)]
    table = build_long_table(observed, observed, Horizon=horizons)
    assert model_columns._classify_column(table, table.profiles[0]).name == expected


@pytest.mark.parametrize(
    ("heading", "labels", "row_count", "agreeing_count", "expected"),
    [
        ("Model", ("ARIMA", "ETS"), 0, 0, "MAYBE"),
        ("Model", ("ARIMA", "ETS"), 8, 1, "MAYBE"),
        ("Model", ("ARIMA", "ETS"), 8, 2, "YES"),
        ("Model", ("red", "blue"), 0, 0, "NO"),
        ("Model", ("red", "blue"), 8, 7, "MAYBE"),
        ("Model", ("red", "blue"), 8, 8, "YES"),
        ("Colour", ("ARIMA", "ETS"), 8, 1, "NO"),
        ("Colour", ("ARIMA", "ETS"), 8, 7, "YES"),
    ],
)
def test_named_labels_tolerate_conflicts(heading, labels, row_count, agreeing_count, expected):
    table = build_long_table([1.5, 2.5], [1.5, 2.5], heading, labels)
    recurrence = _Recurrence(table.rows.get_codes(1), row_count, True, row_count, agreeing_count)
    assert model_columns._classify_named_column(table, table.profiles[0], recurrence).name == expected


@pytest.mark.parametrize(
    ("labels", "expected"), [((0.1, 0.9), True), ((0, 0.9), False), ((0.1, 1), False), (("red", "blue"), False)]
)
def test_fractions_are_also_proposed_as_quantile_levels(labels, expected):
    table = build_long_table([1.5, 2.5], [1.5, 2.5], "Setting", labels)
    candidates = model_columns._build_ambiguity(table, [0], [[0], []]).candidates
    assert (candidates[1] == {"quantile_column": ("Setting",)}) is expected


@pytest.mark.parametrize(
    ("observed", "expected"),
    [
        pytest.param([1, 2, 3, 3, 1, 2], [0, 1, 2, 2, 0, 1], id="by-value"),
        pytest.param([1, 1, 3, 3, 1, 1], [0, 1, 2, 0, 1, 2], id="duplicates-by-position"),
        pytest.param([1, 2, 3, 4, 5, 6], [0, 1, 2, 0, 1, 2], id="disjoint-by-position"),
    ],
)
def test_cases_without_keys_are_matched(observed, expected):
    cases = model_columns._match_cases(build_codes("aaaaaa"), build_codes("AAABBB"), np.array(observed, float))
    assert cases.first_rows[cases.codes].tolist() == expected


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        pytest.param([0.1, 0.9] * 2, 0, id="fractions"),
        pytest.param([0.1, 0.5, 0.9], None, id="no-repeats"),
        pytest.param([1, 99] * 2, 0, id="percentages"),
        pytest.param([50, 100] * 2, None, id="up-to-100"),
        pytest.param([0, 50] * 2, None, id="from-0"),
        pytest.param([1, 5, 10] * 2, None, id="deciles"),
        pytest.param(list(range(1, 21)) * 2, None, id="vigintiles"),
        pytest.param([0, 0.5] * 2, None, id="half-are-0"),
        pytest.param([0.5, 1] * 2, None, id="half-are-1"),
        pytest.param(["low", "high"] * 2, None, id="text"),
    ],
)
def test_level_column_holds_fractions_or_percentages(levels, expected):
    table = build_table({"quantile": levels})
    assert find_level_column(table, profile_columns(table), build_options()) == expected


@pytest.mark.parametrize(("last_type", "expected"), [("mean", [1, 1, 0, 1, 1]), ("median", [1, 1, 0, 0, 0])])
def test_point_forecasts_are_kept_only_if_they_have_one_type(last_type, expected):
    types = ["quantile", "quantile", "sample", "mean", last_type]
    table = build_derived_table({"output_type": types, "output_type_id": [0.1, 0.9, 1, None, None]})
    result = exclude_other_output_types(table, profile_columns(table.table), 1)
    assert result.table.build_case_mask().tolist() == expected


@pytest.mark.parametrize(("model_count", "expected"), [(0, None), (MAX_MODELS, (0, "Actual")), (MAX_MODELS + 1, None)])
def test_observed_label_is_found_up_to_model_limit(model_count, expected):
    table = build_table({"Series": [*(f"model {number} fit" for number in range(model_count)), "Actual"]})
    assert find_observed_label(table, profile_columns(table), build_options()) == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        pytest.param(["a", None, "b", None], (0,), id="text"),
        pytest.param([7, None, 8, None], (0,), id="numbers"),
        pytest.param(["a", None, "b", "b"], (), id="repeated-text"),
        pytest.param([7, None, 8, 8], (), id="repeated-number"),
        pytest.param(["a", "b", None, "c"], (), id="second-row-is-filled"),
        pytest.param([None, None, "a", None], (), id="first-row-is-blank"),
    ],
)
def test_block_label_column_has_one_label_per_block(labels, expected):
    table = build_table({"SKU": labels} | build_measures("Value", row_count=4))
    assert find_block_label_columns(table, [0, 1]) == expected


def test_identifying_columns_are_shared_and_filled_in_observed_rows():
    table = build_table(
        {
            "Series": ["Actual", "Forecast"] * 2,
            "SKU": list("aabb"),
            "Row id": list("wxyz"),
            "Run id": [None, "r", None, "s"],
            "Series id": list("pqpq"),
            "Colour": list("ccdd"),
        }
    )
    long_table = LongTable(RowSet(table), profile_columns(table), [], None, None, [], has_fixed_keys=False)
    assert long._find_identifying_columns(long_table, 0, np.array([True, False] * 2)) == [1]


@pytest.mark.parametrize(("labels", "expected"), [("aabc", True), ("aaab", False), ("abcd", False)])
def test_forecast_only_key_has_one_label_for_observed_rows(labels, expected):
    assert long._is_forecast_only(build_codes(labels), np.array([True, True, False, False])) is expected


def build_evidence(columns, **keywords):
    table = build_table(columns)
    return long._build_evidence(table, profile_columns(table), build_options(**keywords), [])


@pytest.mark.parametrize(
    ("headings", "keywords", "is_joined", "expected"),
    [
        (["Actual"], {}, False, None),
        (["Actual", "Forecast"], {}, True, "Actual"),
        (["size", "Forecast"], {}, False, "size"),
        (["size", "Forecast"], {}, True, None),
        (["size", "Forecast"], {"observed": "size"}, True, "size"),
    ],
)
def test_observed_column_of_joined_table_must_be_named(headings, keywords, is_joined, expected):
    column = long._find_observed_column(build_evidence(build_measures(*headings), **keywords), is_joined)
    assert (column and column.heading) == expected


@pytest.mark.parametrize(("headings", "expected"), [(["Period", "size", "Value"], [2]), (["size", "age"], [0, 1])])
def test_melted_values_take_precedence_over_other_measures(headings, expected):
    assert long._find_generic_values(build_evidence(build_measures(*headings))) == expected


@pytest.mark.parametrize(
    ("observed", "expected"),
    [
        pytest.param([1, 2, 3, 3, 1, 2], True, id="reordered"),
        pytest.param([1, 2, 3, 1, 2, 3], False, id="same-order"),
        pytest.param([1, 1, 3, 3, 1, 1], False, id="duplicates"),
    ],
)
def test_reordered_distinct_observed_values_match_cases(observed, expected):
    rows, labels = RowSet(build_table({"Actual": observed})), build_codes("AAABBB")
    assert long._is_matched_by_value(rows, labels, labels, [], 0) is expected


@pytest.mark.parametrize(
    ("role", "name", "expected"),
    [
        (Role.OBSERVED, "Units", ["Actual"]),
        (Role.WEIGHTS, "Units", []),
        (Role.MODEL, "4", ["depth=4"]),
        (Role.WEIGHTS, "4", ["4"]),
    ],
)
def test_option_names_follow_pivot(role, name, expected):
    pivoted = build_derived_table(build_measures("Actual", "depth=4"), observed="Actual", consumed=("Units",))
    pivoted.table.pivot_labels["depth=4"] = "depth=4"
    assert _translate_name(pivoted, build_table(build_measures("Units")), role, name) == expected
