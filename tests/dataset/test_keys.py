"""Inferred series, periods and keys, and the order of groups."""

import datetime

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl.options import Role
from tests.dataset.loading import list_proposals, load_dataset, load_maes

RNG = np.random.default_rng(5)
SERIES_COUNT = 30
PERIOD_COUNT = 8
ROW_COUNT = SERIES_COUNT * PERIOD_COUNT
SERIES_INDEXES = np.repeat(np.arange(SERIES_COUNT), PERIOD_COUNT)
PERIOD_INDEXES = np.tile(np.arange(PERIOD_COUNT), SERIES_COUNT)
OBSERVED = (RNG.lognormal(8, 0.5, SERIES_COUNT)[SERIES_INDEXES] * RNG.lognormal(0, 0.1, ROW_COUNT)).round(1)
SCORED_COLUMNS = {"Actual": OBSERVED, "A": (OBSERVED * RNG.lognormal(0, 0.1, ROW_COUNT)).round(1)}
SKUS = [f"S{series}" for series in SERIES_INDEXES]
MONTHS = [f"2024-{period + 1:02}" for period in PERIOD_INDEXES]


def build_frame(label_columns, is_shuffled=False):
    """Return `label_columns` followed by SCORED_COLUMNS."""
    frame = pd.DataFrame(label_columns | SCORED_COLUMNS)
    return frame.iloc[np.random.default_rng(1).permutation(ROW_COUNT)] if is_shuffled else frame


def load_panel(label_columns, is_shuffled=False, **keywords):
    return load_dataset(build_frame(label_columns, is_shuffled), model="A", **keywords)


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize(
    ("columns", "expected_clusters", "expected_time"),
    [
        ({"Teil": SKUS, "Wann": MONTHS}, "Teil", "Wann"),
        (
            {
                "Wann": [datetime.date(2024, 1, 1 + period) for period in PERIOD_INDEXES],
                "Teil": 10**7 + 37 * SERIES_INDEXES,
            },
            "Teil",
            "Wann",
        ),
        ({"series": SKUS, "h": PERIOD_INDEXES + 1}, "series", ""),
        (
            {
                "Shop": [f"x{series % 3}" for series in SERIES_INDEXES],
                "Part": [f"p{series // 3}" for series in SERIES_INDEXES],
                "week": PERIOD_INDEXES,
            },
            "Part and Shop",
            "week",
        ),
        (
            {"sku": SKUS, "Year": 2020 + PERIOD_INDEXES // 4, "Quarter": PERIOD_INDEXES % 4 + 1},
            "sku",
            "Year and Quarter",
        ),
        ({"cutoff": ["2023-12-31"] * ROW_COUNT, "unique_id": SKUS, "ds": MONTHS}, "unique_id", "ds"),
        ({"policy": 10**6 + np.arange(ROW_COUNT) // 2 * 3}, "policy", ""),
        ({"area": RNG.choice(list("ABCDEF"), ROW_COUNT), "age": RNG.integers(18, 80, ROW_COUNT)}, "", ""),
        ({"Vehicle year": RNG.integers(1995, 2020, ROW_COUNT)}, "", ""),
    ],
)
def test_series_and_periods_are_inferred(columns, expected_clusters, expected_time, is_shuffled):
    dataset = load_panel(columns, is_shuffled)
    assert (dataset.get_heading(Role.CLUSTER), dataset.get_heading(Role.TIME)) == (expected_clusters, expected_time)
    assert len(dataset.cases) == ROW_COUNT


@pytest.mark.parametrize(("missing_cell", "is_shuffled"), [(None, True), ("#N/A", False)])
@pytest.mark.parametrize(("heading", "role"), [("sku", Role.CLUSTER), ("Wann", Role.TIME)])
def test_missing_series_or_period_requires_confirmation(heading, role, missing_cell, is_shuffled):
    """A paired test that took the rows as independent would have a false positive rate of about a half."""
    columns = {"sku": list(SKUS), "Wann": list(MONTHS)}
    columns[heading][5] = missing_cell
    proposals = list_proposals(build_frame(columns, is_shuffled), model="A")
    assert [proposal.keywords[role.value.name] for proposal in proposals] == [(heading,), ("none",)]
    assert len(load_panel(columns, is_shuffled, **{role.value.name: heading}).cases) == ROW_COUNT - 1
    assert len(load_panel(columns, is_shuffled, **{role.value.name: "none"}).cases) == ROW_COUNT


@pytest.mark.parametrize("sku", ["S0", "S1", "S10", "S11"])
def test_only_does_not_change_the_inferred_roles(sku):
    models = {
        "Planner": SCORED_COLUMNS["A"],
        "Engine": (OBSERVED * np.random.default_rng(2).lognormal(0, 0.2, ROW_COUNT)).round(1),
    }
    frame = pd.DataFrame({"SKU": SKUS, "Month": MONTHS, "Actual": OBSERVED, **models})
    sku_rows = frame[frame["SKU"] == sku]
    expected = {name: (sku_rows.Actual - sku_rows[name]).abs().mean() for name in models}
    assert load_maes(frame, only=f"SKU={sku}") == approx(expected)


def test_none_turns_off_inferred_roles():
    dataset = load_panel({"sku": SKUS, "Wann": MONTHS}, cluster="none", time="none")
    assert (dataset.cases.clusters, dataset.cases.periods) == (None, None)


def test_cases_are_named_by_their_keys():
    origin = load_panel(
        {"SKU": 1000 + SERIES_INDEXES, "Month": [datetime.date(2024, period + 1, 1) for period in PERIOD_INDEXES]}
    ).cases.origin
    assert (origin.format_key(34), origin.get_label(34)) == ("SKU 1004, 2024-03-01", 36)
    assert load_panel({"Name": [f"n{row}" for row in range(ROW_COUNT)]}).cases.origin.format_key(7) == "n7"
    assert load_panel({"sku": SKUS, "Wann": MONTHS}, key="Wann").cases.origin.format_key(1) == "2024-02"


def test_groups_are_combined_and_sorted():
    areas = ["y", "x"] * (ROW_COUNT // 2)
    bands = [10, 2, 33] * (ROW_COUNT // 3)
    groups = load_panel({"area": areas, "band": bands}, by=["area", "band"]).cases.groups
    assert list(groups.names) == [f"{area}, {band}" for area in "yx" for band in (2, 10, 33)]
    assert [groups.names[code] for code in groups.codes[:3]] == ["y, 10", "x, 2", "y, 33"]


def test_numeric_group_is_banded_unless_it_is_an_identifier():
    columns = {"age": RNG.integers(18, 80, ROW_COUNT), "Teil": 10**7 + np.arange(ROW_COUNT) // 4 * 7}
    sizes = np.bincount(load_panel(columns, by="age").cases.groups.codes)
    assert len(sizes) == 10 and sizes.max() < 1.5 * ROW_COUNT / 10
    assert len(load_panel(columns, by="Teil").cases.groups) == ROW_COUNT // 4
