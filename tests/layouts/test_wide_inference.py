"""The period columns and block labels of a wide table."""

import pytest

from regxl.inference.layout import wide
from regxl.inference.profile import profile_columns
from regxl.schema import Melt
from tests.layouts.small_tables import build_measures, build_options, build_profiles, build_table


def infer_melt(columns, **keywords):
    table = build_table(columns)
    return wide.infer_melt(table, profile_columns(table), build_options(**keywords))


def build_melt(*periods):
    return Melt({index: (period, "") for index, period in enumerate(periods, 1)})


@pytest.mark.parametrize(
    ("periods", "expected"),
    [(["F1", "F2"], ["V2", "V3"]), (["F1", "F2", "F3"], ["F1", "F2", "F3"]), (["V4", "V5"], ["V4", "V5"])],
)
def test_steps_are_aligned_if_only_their_prefix_differs(periods, expected):
    first = build_melt("V2", "V3")
    assert wide.align_steps([None, first, build_melt(*periods)]) == [None, first, build_melt(*expected)]


@pytest.mark.parametrize(
    ("headings", "keywords", "expected"),
    [
        (["Actual W1", "Actual W2", "Plan W1", "Plan W2"], {}, [1, 2, 3, 4]),
        (["Red W1", "Red W2", "Blue W1", "Blue W2"], {}, None),
        (["Red W1", "Red W2", "Blue W1", "Blue W2"], {"observed": "Red"}, [1, 2, 3, 4]),
        (["Red Jan", "Red Feb", "Blue Jan", "Blue Feb"], {}, [1, 2, 3, 4]),
        (["Red Jan", "Red Feb", "Blue Feb", "Blue Mar"], {}, None),
        (["Jan", "Feb", "W1", "W2", "W3"], {}, [1, 2]),
        (["Jan", "W1", "W2"], {}, [2, 3]),
        (["Jan", "Fbe", "Mar"], {}, [1, 2, 3]),
        (["Jan", "Total", "Mar"], {}, [1, 3]),
        (["Jan", "Feb", "Price"], {}, [1, 2]),
        (["Jan", "Feb", "Actual"], {}, None),
        (["Jan", "Feb"], {"observed": "Jan"}, None),
    ],
)
def test_finds_period_columns(headings, keywords, expected):
    melt = infer_melt({"SKU": ["a", "b"]} | build_measures(*headings), **keywords)
    assert (melt and list(melt.periods)) == expected


def test_column_of_other_scale_is_not_misspelt_period():
    melt = infer_melt({"SKU": ["a", "b"], "Jan": [10.5, 11.5], "Cost": [9e6, 8e6], "Feb": [12.5, 10.5]})
    assert (list(melt.periods), melt.total_columns) == ([1, 3], (2,))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [([90001, 90507], True), ([90001, 90001], False), ([90001.5, 90507], False), ([10, 12], False)],
)
def test_titled_key_holds_distinct_integers_of_other_scale(keys, expected):
    profiles = build_profiles({"Actual": keys, "Jan": [10.5, 11.5]})
    assert wide._is_titled_key(profiles[0], profiles, {1: ("Jan", "")}) is expected


@pytest.mark.parametrize(
    ("labels", "case_count", "expected"),
    [
        (["Actual", "Plan"], 4, [1, 2, 3, 4]),
        (["Actual", "Plan"], 3, None),
        (["Red", "Blue"], 4, None),
        (["Actual", "Actual"], 4, None),
    ],
)
def test_transposed_table_has_four_cases_and_one_observed_row(labels, case_count, expected):
    melt = infer_melt({"Series": labels} | build_measures(*["Oslo", "Rome", "Bern", "Riga"][:case_count], "Total"))
    assert (melt and list(melt.periods)) == expected


@pytest.mark.parametrize(
    ("corner", "title", "second_corner", "expected"),
    [
        ("Actual", None, "Plan", {-1: "Actual", 2: "Plan"}),
        ("Actual", "Plan", None, {-1: "Actual", 1: "Plan", 2: "Plan"}),
        ("Actual", "Plan", "Actual", {-1: "Actual", 1: "Plan", 2: "Plan"}),
        ("North", None, "South", {-1: "", 2: ""}),
    ],
)
def test_block_takes_label_from_its_title_or_corner(corner, title, second_corner, expected):
    table = build_table(
        {corner: ["a", title, second_corner, "a"], "Jan": [1, None, "Jan", 2], "Feb": [3, None, "Feb", 4]}
    )
    assert wide._find_block_labels(table, [1, 2], build_options()) == expected
