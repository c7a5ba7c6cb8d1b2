"""The choice of the observed table, of the join keys and of the headings in a join."""

from collections import Counter

import pytest

from regxl.cells.row_set import RowSet
from regxl.errors import InputError
from regxl.inference.layout import join
from regxl.inference.layout.join_keys import find_key_column, infer_join_keys
from tests.layouts.small_tables import build_derived_table, build_measures, build_options, build_table, list_cells


@pytest.mark.parametrize(
    ("headings_by_title", "keywords", "expected"),
    [
        pytest.param({"one": ["y7"], "two": ["age", "y7", "size"]}, {}, (1, "y7"), id="submission"),
        pytest.param({"one": ["y7"], "two": ["y8"], "six": ["age", "y7", "y8"]}, {}, (0, ""), id="two-targets"),
        pytest.param({"one": ["y7"], "two": ["age", "size"]}, {}, (0, ""), id="no-shared-heading"),
        pytest.param({"one": ["Forecast"], "two": ["size"]}, {}, (1, "size"), id="only-data-table"),
        pytest.param({"one": ["Forecast"], "two": ["size", "age"]}, {}, (0, ""), id="several-measures"),
        pytest.param({"one": ["age"], "two": ["size"]}, {}, (0, ""), id="two-data-tables"),
        pytest.param({"one": ["age"], "Actual": ["size"]}, {}, (1, "size"), id="title"),
        pytest.param({"one": ["age"], "two": ["size"]}, {"observed": "two"}, (1, "size"), id="named-title"),
        pytest.param({"one": ["age"], "two": ["Actual"]}, {}, (1, "Actual"), id="heading"),
        pytest.param({"one": ["Actual", "age"], "two": ["Actual"]}, {}, (1, ""), id="shared-heading"),
        pytest.param({"one": ["age"], "two": ["cost", "size"]}, {"observed": "size"}, (1, "size"), id="named"),
    ],
)
def test_finds_observed_table(headings_by_title, keywords, expected):
    tables = [build_derived_table(build_measures(*names), title) for title, names in headings_by_title.items()]
    assert join.find_observed_table(tables, build_options(**keywords)) == expected


@pytest.mark.parametrize(
    ("heading_counts", "keywords", "expected"),
    [
        pytest.param({"size": 1}, {}, {}, id="distinct"),
        pytest.param({"size": 2}, {}, {"size": "Plan"}, id="shared"),
        pytest.param({"value": 1}, {}, {"value": "Plan"}, id="generic"),
        pytest.param({"value": 1}, {"model": "value"}, {}, id="named-heading"),
        pytest.param({"size": 1}, {"model": "Plan"}, {"size": "Plan"}, id="named-title"),
        pytest.param({"forecast": 2, "size": 2, "arima": 1}, {}, {"forecast": "Plan forecast"}, id="several"),
    ],
)
def test_value_columns_take_table_title(heading_counts, keywords, expected):
    table = build_derived_table(build_measures(*heading_counts), "Plan")
    options = build_options(**keywords)
    assert join._choose_value_names(table, list(heading_counts), Counter(heading_counts), options) == expected


@pytest.mark.parametrize(
    ("headings", "fields", "other_headings", "expected"),
    [
        pytest.param([], {}, ["Actual"], True, id="only-labels"),
        pytest.param(["size"], {}, ["Actual", "Forecast"], True, id="other-is-complete"),
        pytest.param(["size"], {}, ["Actual"], False, id="other-has-one-measure"),
        pytest.param(["size"], {"models": ("size",)}, ["age", "cost"], False, id="known-model"),
        pytest.param(["size"], {"observed": "size"}, ["age", "cost"], False, id="known-observed"),
        pytest.param(["size", "Forecast"], {}, ["age", "cost"], False, id="model-heading"),
        pytest.param(["size", "Actual"], {}, ["age", "cost"], False, id="observed-heading"),
    ],
)
def test_lookup_table_holds_only_attributes(headings, fields, other_headings, expected):
    table = build_derived_table({"SKU": ["a", "b"]} | build_measures(*headings), **fields)
    assert join._is_lookup_table(table, build_derived_table(build_measures(*other_headings))) is expected


def test_lookup_table_joins_one_to_many_without_sum():
    cases = {"SKU": list("aabb"), "Store": list("xyxy")} | build_measures("Actual", "Forecast", row_count=4)
    left = build_derived_table(cases, "Sales", keys=("SKU",), observed="Actual")
    right = build_derived_table({"SKU": ["b", "a"], "Brand": ["B", "A"]}, "Items", keys=("SKU",))
    ambiguities = []
    joined = join._join_pair(left, right, build_options(), ambiguities, keeps_left_rows=True)
    assert ambiguities == []
    assert list_cells(joined.table, "Brand") == list("AABB")
    assert joined.keys == ("SKU", "Store")


@pytest.mark.parametrize(("keywords", "expected"), [({}, [4.0, 12.0]), ({"key": ["SKU", "Store"]}, [1.5, 2.5, 5, 7])])
def test_finer_forecasts_are_summed_unless_their_key_is_named(keywords, expected):
    columns = {"SKU": list("aabb"), "Store": list("xyxy"), "Forecast": [1.5, 2.5, 5, 7]}
    observed = build_derived_table({"SKU": ["a", "b"], "Actual": [4.5, 9.5]}, observed="Actual")
    options = build_options(**keywords)
    result, _ = join._resolve_duplicate_keys(build_derived_table(columns), observed, ["SKU"], options, [])
    assert list_cells(result.table, "Forecast") == expected


@pytest.mark.parametrize(
    ("label_count", "finer_keys", "observed", "expected"),
    [
        (6, [1], "", ["sum_to", "model_column", *["only"] * 6]),
        (2, [1], "size", ["sum_to", "only", "only"]),
        (7, [1], "", ["sum_to"]),
        (2, [1, 2], "", ["sum_to"]),
    ],
)
def test_filters_are_proposed_for_one_finer_key_with_few_labels(label_count, finer_keys, observed, expected):
    labels = list("tuvwxyz"[:label_count])
    table = build_derived_table({"SKU": ["a"] * label_count, "Store": labels, "Shelf": labels}, observed=observed)
    ambiguity = join._build_repeat_ambiguity(table, RowSet(table.table), [0], finer_keys)
    assert [option for candidate in ambiguity.candidates for option in candidate] == expected


@pytest.mark.parametrize(
    ("right_labels", "expected"),
    [
        pytest.param("abyz", [(0, 0)], id="half"),
        pytest.param("axyz", [], id="quarter"),
        pytest.param("ab", [(0, 0)], id="subset"),
        pytest.param("az", [(0, 0)], id="half-of-shorter"),
        pytest.param("ayz", [], id="third-of-shorter"),
    ],
)
def test_columns_that_share_half_their_labels_are_keys(right_labels, expected):
    left, right = build_table({"Fruit": list("abcd")}), build_table({"Crop": list(right_labels)})
    assert infer_join_keys(left, right, build_options()) == (expected, [])


def test_counters_match_only_with_common_word():
    left = build_table({"Store id": [1, 2, 3]})
    assert infer_join_keys(left, build_table({"Shop id": [3, 2, 1]}), build_options()) == ([(0, 0)], [])
    pairs, (ambiguity,) = infer_join_keys(left, build_table({"SKU": [3, 2, 1]}), build_options())
    assert pairs == [(0, 0)]
    assert ambiguity.candidates == ({"key": ("Store id=SKU",)}, {"key": ("none",)})


def test_keys_without_shared_labels_propose_join_by_position():
    left, right = build_table({"SKU": ["a", "b"]}), build_table({"Item id": ["y", "z"]})
    pairs, (ambiguity,) = infer_join_keys(left, right, build_options())
    assert pairs == []
    assert ambiguity.candidates == ({"key": ("none",)}, {"key": ("SKU=Item id",)})


def test_forecast_origin_is_not_joined_to_period():
    months = ["2024-01", "2024-02", "2024-03"]
    right = build_table({"Origin": ["2023-12", *months[:2]], "Date": months})
    assert infer_join_keys(build_table({"Month": months}), right, build_options()) == ([(0, 1)], [])


@pytest.mark.parametrize(("key", "heading"), [("Fruit", "Crop"), ("Crop", "Fruit")])
def test_missing_key_error_describes_table_that_lacks_it(key, heading):
    with pytest.raises(InputError, match=f"The columns are {heading}"):
        infer_join_keys(build_table({"Fruit": ["a"]}), build_table({"Crop": ["a"]}), build_options(key=key))


def test_key_pair_names_left_then_right_column():
    table = build_table({"Fruit": ["a"], "Crop": ["a"]})
    assert [find_key_column(table, "Fruit=Crop", prefers_last) for prefers_last in (False, True)] == [0, 1]


def test_joined_models_with_one_heading_both_stay_models():
    left, right = (
        build_derived_table({"SKU": ["a", "b"], "fit": values}, title, keys=("SKU",), models=("fit",))
        for title, values in (("Old", [1.5, 2.5]), ("New", [3.5, 4.5]))
    )
    joined = join._join_pair(left, right, build_options(), [], keeps_left_rows=True)
    assert [list_cells(joined.table, heading) for heading in joined.models] == [[1.5, 2.5], [3.5, 4.5]]


@pytest.mark.parametrize(("side", "observed"), [("observed", "size"), ("predicted", ""), ("both", "")])
def test_sum_reads_blank_as_zero_only_on_named_side(side, observed):
    table = build_derived_table({"SKU": list("aabb"), "size": [1.5, None, 2.5, 4]}, observed=observed)
    assert list_cells(join._sum_table(table, [0], build_options(missing_as_zero=side)).table, "size") == [1.5, 6.5]
    assert list_cells(join._sum_table(table, [0], build_options()).table, "size")[0] != 1.5
