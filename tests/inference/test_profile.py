"""Column profiles, scale comparison, and the parsing of conditions."""

import numpy as np
import pytest

from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.errors import InputError
from regxl.inference.conditions import parse_conditions
from regxl.inference.profile import ColumnType, profile_columns
from regxl.inference.roles.scale import Scale, compare_scale
from regxl.schema import Condition


def build_table(headings, rows):
    return Table.from_area(Area.from_rows([headings, *rows], 1, 1), headings, has_header=True)


def build_profile(cells, heading="x"):
    return profile_columns(build_table([heading, "other"], [[cell, 0.5] for cell in cells]))[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2, "a", "b"], ColumnType.NUMBER),
        ([1, "a", "b"], ColumnType.TEXT),
        ([1, "-", "-"], ColumnType.NUMBER),
        (["12 kg", "13 kg", "14 kg"], ColumnType.NUMBER),
        (["3 month", "6 month"] * 2, ColumnType.TEXT),
        (["2024 Q1", "2024 Q2", 7], ColumnType.DATE),
        ([None, None], ColumnType.EMPTY),
    ],
)
def test_column_type_follows_majority_of_cells(cells, expected):
    assert build_profile(cells).type is expected


def test_profile_statistics_ignore_blanks():
    profile = build_profile([0, 1.25, None, 1.25, 0])
    assert (profile.level_count, profile.decimals, profile.zero_share, profile.case_count) == (2, 2, 0.5, 5)
    assert profile.has_repeats
    assert not build_profile([0, 1.25, None, 1.25]).has_repeats


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([2, 0, 1], True),
        ([1, 2, 3], True),
        ([1, 2], False),
        ([1, 2, 4], False),
        ([-1, 0, 1], False),
        ([1, 2, 3, 3], False),
    ],
)
def test_row_number_counts_rows_from_zero_or_one(cells, expected):
    assert build_profile(cells).is_row_number is expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([202401, 202453], True),
        ([202401, 202454], False),
        ([202400, 202401], False),
        ([20240131, 20240229], True),
        ([45_000, 45_007, 45_014], True),
        ([45_000, 45_007, 45_020], False),
        ([100, 107, 114], False),
    ],
)
def test_integers_are_dates_only_in_known_formats(cells, expected):
    assert build_profile(cells).is_date is expected


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("Actual", [1, 2, 3], True),
        ("Observation", [1, 2, 3], False),
        ("ETS", [1, 2, 3], True),
        ("Store", [10, 25, 70], False),
        ("Store", [1.5, 2.5, 7.5], True),
        ("Model", [5, 9, 5, 9], False),
        ("Model", [5, 9, 6, 8], True),
        ("Region", [5, 9, 5, 9], False),
        ("Smith", [5, 9, 5, 9], True),
    ],
)
def test_measure_excludes_integer_keys_and_counters(heading, cells, expected):
    assert build_profile(cells, heading).is_measure is expected


def test_long_table_is_profiled_from_sample_with_leading_rows(monkeypatch):
    monkeypatch.setattr("regxl.inference.profile._SAMPLE_SIZE", 100)
    profile = build_profile(range(1, 1001))
    assert profile.values[:50].tolist() == list(range(1, 51))
    assert 100 < len(profile.values) <= 150
    assert profile.values.max() > 950
    assert (profile.case_count, profile.is_row_number) == (1000, True)


@pytest.mark.parametrize(
    ("values", "observed", "expected"),
    [
        pytest.param([114, 134], [90, 110], Scale.SAME, id="bias within tolerance"),
        pytest.param([120, 140], [90, 110], Scale.NEAR, id="bias above tolerance"),
        pytest.param([75, 125], [90, 110], Scale.NEAR, id="too much variance"),
        pytest.param([280, 300], [90, 110], Scale.NEAR, id="under three times as large"),
        pytest.param([300, 320], [90, 110], Scale.OFF, id="over three times as large"),
        pytest.param([20, 40], [90, 110], Scale.OFF, id="under a third as large"),
        pytest.param([9, 11], [0, 0, 300], Scale.NEAR, id="shrunken model of zeros"),
        pytest.param([1, 3], [0, 0, 300, 300], Scale.OFF, id="too small for a shrunken model"),
        pytest.param([2, 2], [0, 0, 300, 300], Scale.NEAR, id="constant model of zeros"),
        pytest.param([], [90, 110], Scale.NEAR, id="no values"),
    ],
)
def test_scale_depends_on_magnitude_bias_and_variance(values, observed, expected):
    with np.errstate(all="ignore"):
        assert compare_scale(np.array(values, float), np.array(observed, float)) is expected


def test_conditions_merge_equalities_and_allow_operators_in_headings():
    table = build_table(["Region", "Lag", "Age>60"], [["N", 1, 0]])
    conditions = parse_conditions(table, ["Lag<=2", "Region=N", "Region= S", "Age>60=1", "Other=1"])
    assert conditions == (Condition(0, "=", ("N", "S")), Condition(2, "=", ("1",)), Condition(1, "<=", ("2",)))


def test_condition_without_operator_raises_error():
    with pytest.raises(InputError, match='only="Region"'):
        parse_conditions(build_table(["Region"], [["N"]]), ["Region"])
