"""The check `total_series`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.checks.datasets import PANEL_ROLES, get_results, make_panel, select_rows, shuffle_table


def make_hierarchy(branching, period_count=12, has_paths=True, seed=0, decimals=0):
    """Return a panel of a balanced tree, with `is_leaf`. Names encode the tree only if `has_paths`."""
    rng = np.random.default_rng(seed)
    leaves = rng.uniform(40, 160, (*branching, 1)) * rng.lognormal(0, 0.25, (*branching, period_count))
    if decimals == 0:
        leaves = leaves.round()
    paths = [path for depth in range(len(branching) + 1) for path in product(*map(range, branching[:depth]))]
    observed = np.array([leaves[path].reshape(-1, period_count).sum(axis=0) for path in paths]).round(decimals)
    names = ["/".join(["AU", *(f"n{index}" for index in path)]) for path in paths]
    if not has_paths:
        names = [f"Site {number}" for number in rng.permutation(len(paths))]
    is_leaf = [len(path) == len(branching) for path in paths]
    return make_panel(observed, names).assign(is_leaf=np.repeat(is_leaf, period_count))


def assert_remedy_selects_leaves(frame, **roles):
    frame = shuffle_table(frame)
    result = get_results(frame.drop(columns="is_leaf"), **PANEL_ROLES | roles)["total_series"]
    assert result.severity == "confirm"
    assert select_rows(frame, result.remedy).equals(frame["is_leaf"])


@pytest.mark.parametrize("has_paths", [True, False])
@pytest.mark.parametrize(
    ("branching", "period_count", "decimals"),
    [
        ((2,), 4, 0),
        ((3,), 6, 2),
        ((210,), 6, 2),
        ((2, 2), 4, 0),
        ((3, 10), 12, 2),
        ((2, 2, 2), 6, 0),
        ((2, 2, 2), 6, 2),
        ((2, 3), 70, 0),
    ],
)
def test_remedy_selects_lowest_level(branching, period_count, decimals, has_paths):
    assert_remedy_selects_leaves(make_hierarchy(branching, period_count, has_paths, decimals=decimals))


@pytest.mark.parametrize("has_paths", [True, False])
@pytest.mark.parametrize("unit", [1e-7, -1e9])
def test_hierarchy_is_found_in_any_unit(has_paths, unit):
    frame = make_hierarchy((2, 3), has_paths=has_paths)
    assert_remedy_selects_leaves(frame.assign(y=frame["y"] * unit))


@pytest.mark.parametrize("has_paths", [True, False])
@pytest.mark.parametrize("absent_series", [0, 1], ids=["no grand total", "no subtotal for one branch"])
def test_unbalanced_hierarchy_is_found(has_paths, absent_series):
    frame = make_hierarchy((3, 3), has_paths=has_paths)
    assert_remedy_selects_leaves(frame[frame["series"] != frame["series"].unique()[absent_series]])


@pytest.mark.parametrize("has_paths", [True, False])
def test_missing_cases_do_not_hide_hierarchy(has_paths):
    frame = make_hierarchy((2, 3), has_paths=has_paths)
    assert_remedy_selects_leaves(frame.drop(index=[40, 77]))


@pytest.mark.parametrize(
    ("label", "margins"),
    [("All products", ["product"]), ("<aggregated>", ["region", "product"]), ("Konzern", ["region", "product"])],
)
def test_total_label_in_key_column_is_found(label, margins):
    rng = np.random.default_rng(4)
    keys = pd.MultiIndex.from_product([["East", "West"], ["Tea", "Jam", "Oil"], range(1, 13)])
    frame = keys.to_frame(index=False, name=["region", "product", "month"])
    frame = frame.assign(y=rng.poisson(80, len(frame)), is_leaf=True)
    for column in margins:
        totals = frame.assign(**{column: label}).groupby(["region", "product", "month"], as_index=False)["y"].sum()
        frame = pd.concat([frame, totals.assign(is_leaf=False)], ignore_index=True)
    assert_remedy_selects_leaves(frame.assign(A=frame["y"] + 1, B=frame["y"] - 2), cluster=["region", "product"])


def test_crossed_grouping_with_paths_is_found():
    leaves = np.random.default_rng(6).poisson(1.0, (2, 2, 6))
    names = ["AU", "AU/NSW", "AU/VIC", "AU/Work", "AU/Trip", "AU/NSW/Work", "AU/NSW/Trip", "AU/VIC/Work", "AU/VIC/Trip"]
    observed = np.vstack([leaves.sum(axis=(0, 1)), leaves.sum(axis=1), leaves.sum(axis=0), leaves.reshape(4, 6)])
    assert_remedy_selects_leaves(make_panel(observed, names).assign(is_leaf=np.arange(54) >= 30))


def test_labelled_total_of_small_counts_is_found():
    leaves = np.random.default_rng(5).poisson(0.4, (4, 6))
    frame = make_panel(np.vstack([leaves, leaves.sum(axis=0)]), [*"abcd", "Total"])
    assert get_results(frame, **PANEL_ROLES)["total_series"].remedy == {"only": ("series!=Total",)}


def test_labelled_total_that_covers_unlisted_series_is_found():
    leaves = np.random.default_rng(5).poisson(90, (5, 6))
    frame = make_panel(np.vstack([leaves[:3], leaves.sum(axis=0)]), [*"abc", "Total"])
    assert get_results(frame, **PANEL_ROLES)["total_series"].remedy == {"only": ("series!=Total",)}


def test_hierarchy_with_several_lags_is_found():
    frame = pd.concat([make_hierarchy((3,), has_paths=False).assign(lag=lag) for lag in (1, 2)])
    assert_remedy_selects_leaves(frame, key=["series", "month", "lag"])


def test_level_column_gives_shortest_remedy():
    frame = make_hierarchy((3, 2)).drop(columns="is_leaf")
    frame["level"] = frame["series"].str.count("/").map({0: "country", 1: "state", 2: "city"})
    assert get_results(frame, **PANEL_ROLES)["total_series"].remedy == {"only": ("level!=country", "level!=state")}


@pytest.mark.parametrize("is_filtered", [False, True])
def test_message_gives_scores_by_level(is_filtered):
    frame = make_hierarchy((2, 2))
    errors = frame["series"].str.count("/").map({0: 8, 1: 4, 2: 2})
    frame = frame.assign(A=frame["y"] + errors, B=frame["y"] - 3)
    result = get_results(frame, **PANEL_ROLES, is_skipped=~frame["is_leaf"] & is_filtered)["total_series"]
    assert result.severity == ("info" if is_filtered else "confirm")
    assert "MAE on the top level / level 2 / the lowest level: A 8 / 4 / 2; B 3 / 3 / 3." in result.message


@pytest.mark.parametrize(
    ("observed", "names"),
    [
        ([[0, 1, 0, 0, 2, 0], [0, 0, 0, 0, 2, 0], [0, 1, 0, 0, 0, 0]], [*"abc"]),
        ([[51, 72, 33, 94, 15, 66]] * 2 + [[20, 41, 12, 33, 64, 15]], [*"abc"]),
        ([[51, 72, 33, 94], [45, 31, 62, 13], [20, 41, 12, 33]], ["Total", "Shell", "Eni"]),
    ],
    ids=["small counts", "duplicate series", "a name that does not add up"],
)
def test_coincidental_sums_are_not_flagged(observed, names):
    assert get_results(make_panel(np.array(observed), names), **PANEL_ROLES) == {}
