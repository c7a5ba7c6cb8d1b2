"""Parsing, formatting and merging the options, and editing the roles of columns."""

import numpy as np
import pytest

from regxl.errors import InputError
from regxl.options import LoadOptions, Role, format_options, merge_keywords, read_options
from regxl.role_edits import apply_role_edits, parse_role, sort_roles


def test_keywords_are_parsed_and_formatted_back():
    keywords = {
        "observed": ("none",),
        "model": ("A", "B"),
        "weights": ("none",),
        "last": ("3",),
        "cap": ("2.5",),
        "rebase": ("yes",),
        "amounts": ("both",),
        "missing_value": ("-999", "0"),
    }
    load_options, analysis_options = read_options(keywords | {"baseline": "A", "current": "B", "also": ["R2", "MAPE"]})
    assert load_options == LoadOptions(
        {Role.OBSERVED: ("none",), Role.MODEL: ("A", "B"), Role.WEIGHTS: ()},
        baseline="A",
        current="B",
        last=3,
        cap=2.5,
        rebase=True,
        amounts="both",
        missing_value=(-999, 0),
    )
    assert [metric.name for metric in analysis_options.also] == ["R2", "MAPE"]
    assert format_options(load_options) == analysis_options.load_keywords == keywords


@pytest.mark.parametrize("value", [None, False, "", " ", [], [None]])
def test_empty_value_counts_as_omitted(value):
    assert read_options({"weights": value, "cap": value})[0] == LoadOptions()


@pytest.mark.parametrize(
    ("value", "expected"), [(" Yes", True), ("TRUE", True), (1, True), ("no", False), ("0", False)]
)
def test_switch_accepts_common_spellings(value, expected):
    assert read_options({"visible": value})[0].visible is expected


def test_array_gives_several_values():
    assert read_options({"model": np.array(["A", "B"])})[0][Role.MODEL] == ("A", "B")


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"colour": "red"}, "colour"),
        ({"observed": ["A", "B"]}, "observed"),
        ({"cap": 0}, "cap"),
        ({"rebase": "maybe"}, "maybe"),
        ({"cluster": "A", "independent": True}, "independent"),
    ],
)
def test_invalid_keywords_are_named(keywords, expected):
    with pytest.raises(InputError, match=expected):
        read_options(keywords)


def test_only_additive_options_accumulate():
    keywords = {"only": ("a=1",), "model": ("A",), "last": ("2",)}
    changes = {"only": ("b=2", "a=1"), "model": ("B",)}
    expected = {"only": ("a=1", "b=2"), "model": ("B",), "last": ("2",)}
    assert merge_keywords(keywords, changes) == expected
    assert format_options(read_options(keywords)[0].with_keywords(changes)) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("model", Role.MODEL), ("Models", Role.MODEL), (" Sum  TO", Role.SUM_TO), ("No role", None)]
)
def test_role_labels_are_parsed(text, expected):
    assert parse_role(text, "Price") is expected


def test_unknown_role_label_is_named():
    with pytest.raises(InputError, match=r'"colour".* Price'):
        parse_role("colour", "Price")


def test_displayed_role_is_sorted_first():
    assert sort_roles((Role.KEY, Role.TIME, Role.WEIGHTS)) == [Role.WEIGHTS, Role.TIME, Role.KEY]
    assert sort_roles((Role.WEIGHTS, Role.EXPOSURE)) == [Role.EXPOSURE]


@pytest.mark.parametrize(
    ("edits", "expected_changes"),
    [
        pytest.param({1: Role.OBSERVED}, {0: [Role.MODEL], 1: [Role.OBSERVED]}, id="model swaps with observed"),
        pytest.param({3: Role.OBSERVED}, {0: [], 3: [Role.OBSERVED]}, id="observed moves"),
        pytest.param({1: Role.EXPOSURE}, {1: [Role.EXPOSURE], 2: []}, id="exposure replaces weights"),
        pytest.param({3: Role.GROUP}, {3: [Role.GROUP, Role.CLUSTER, Role.KEY]}, id="label roles accumulate"),
        pytest.param({1: None}, {1: []}, id="role removed"),
        pytest.param(
            {1: Role.CLUSTER, 2: Role.CLUSTER}, {1: [Role.CLUSTER], 2: [Role.CLUSTER], 3: [Role.KEY]}, id="new clusters"
        ),
    ],
)
def test_role_edit_updates_the_other_columns(edits, expected_changes):
    roles = [[Role.OBSERVED], [Role.MODEL], [Role.WEIGHTS], [Role.CLUSTER, Role.KEY]]
    assert dict(enumerate(apply_role_edits(roles, edits))) == dict(enumerate(roles)) | expected_changes


def test_two_columns_cannot_share_a_single_column_role():
    with pytest.raises(InputError, match="Exposure or Weights"):
        apply_role_edits([[], []], {0: Role.WEIGHTS, 1: Role.EXPOSURE})
