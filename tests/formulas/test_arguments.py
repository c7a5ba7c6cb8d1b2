"""The conversion of a formula's arguments, and the pairing of its ranges."""

import random
import re

import numpy as np
import pytest
from pytest import approx

from regxl import ErrorValue, InputError, evaluate
from regxl.cells.area import Area
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.intervals import read_levels
from regxl.formulas.pairing import split_into_lines
from regxl.formulas.ranges import build_data_table, build_formula_table, reuse_formula_tables
from regxl.options import Role
from tests.ranges import index_by_label, join_columns, make_column

VALUE = ErrorValue.VALUE
NUM = ErrorValue.NUM
BLOCK = [[1, 20], [3, 50], [8, 11]]

VALID_CELLS = [0, 0, 1, 2, 2.5, -3, 7]
UNUSUAL_TEXT = ["", "x", "Actual", "1,234", "#N/A", "#SPILL!"]
UNUSUAL_CELLS = [*UNUSUAL_TEXT, None, True, 1e308, -1e308, 1e200, 1e-320, 10**400, float("nan")]
SETTINGS = [None, None, 1, 2, 0.5, "MAE", "Gini", "R2", "MAPE", "MSE", "Deviance(2)", "RMSLE", "Huber(1)", "ME"]
RANDOM_CALL_COUNT = 15


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        pytest.param("REG_MAE", ([1, 3], np.array([2, 6])), 2, id="flat list and array"),
        pytest.param("REG_MAE", ([1, 3], [2, 6], None, None), 2, id="extra omitted argument"),
        pytest.param("REG_MAE", ([1, 3], [2, 6], None, 1), VALUE, id="extra argument"),
        pytest.param("REG_MAE", ([[1], 3], [2, 6]), VALUE, id="rows mixed with scalars"),
        pytest.param("REG_PINBALL", ([10], [8], [0.9, 0.5]), VALUE, id="two cells for a number"),
        pytest.param("REG_PINBALL", ([10], [8], [[" "]]), VALUE, id="blank required number"),
        pytest.param("REG_MASE", ([1, 2], [2, 4], [1, 4], [[None]]), 0.5, id="blank optional number"),
        pytest.param("REG_MASE", ([1, 2], [2, 4], BLOCK), VALUE, id="history in a block"),
        pytest.param("REG_COVERAGE", ([1, 5], [0, 9], [2, 4]), 0.5, id="half of the bounds crossed"),
        pytest.param("REG_COVERAGE", ([1, 5, 2], [0, 9, 9], [2, 4, 4]), NUM, id="most bounds crossed"),
        pytest.param("REG_WIS", ([10], [8], "0.5"), 2, id="median only"),
        pytest.param("REG_WIS", ([10, 11, 15], BLOCK, "0.1; 0.5; 0.9"), VALUE, id="too many levels"),
        pytest.param("REG_WIS", ([10, 11, 15], BLOCK, "0.1; 1.5"), NUM, id="level above 1"),
        pytest.param("REG_WIS", ([10, 11, 15], BLOCK, "-0.1; 0.5"), NUM, id="negative level"),
        pytest.param("REG_WIS", ([10, 11, 15], BLOCK, "0.1; 10%"), NUM, id="duplicate level"),
    ],
)
def test_arguments_are_converted_or_rejected(name, arguments, expected):
    assert evaluate(name, *arguments) == expected


@pytest.mark.parametrize("text", ["0.1, 0.9", "0.1,0.9", "10%; 90%", "0,1; 0,9", "q10, q90", "1e-1; 9e-1"])
def test_levels_are_parsed_in_each_notation(text):
    assert read_levels(text) == approx([0.1, 0.9])


def test_heading_without_a_level_is_an_error():
    with pytest.raises(InputError, match="level"):
        read_levels("q10, upper")


@pytest.mark.parametrize(
    ("observed", "groups", "expected"),
    [
        pytest.param(BLOCK, make_column(*"aba"), {"a": 10, "b": 26.5}, id="label for each row of a block"),
        pytest.param(BLOCK, [["a", "b"]], {"a": 4, "b": 27}, id="label for each column of a block"),
        pytest.param(BLOCK, [["a", "b"], ["b", "a"], ["a", "a"]], {"a": 17.5, "b": 11.5}, id="label for each cell"),
        pytest.param([[1, 3, 9]], [list("aab"), list("xyy")], {"a, x": 1, "a, y": 3, "b, y": 9}, id="rows of labels"),
        pytest.param([1, 3, 9], join_columns("aab", "xyy"), {"a, x": 1, "a, y": 3, "b, y": 9}, id="columns of labels"),
    ],
)
def test_groups_are_paired_with_the_cases(observed, groups, expected):
    rows = evaluate("REG_BYGROUP", observed, 0, groups, None, "MAE")
    assert {label: score for label, score, *_ in rows[1:-2]} == expected


@pytest.mark.parametrize(
    ("observed", "groups", "expected"),
    [
        pytest.param(BLOCK, [["a", "b"], ["a", "b"]], VALUE, id="block with one row too few"),
        pytest.param([1, 3, 9], ["a", "b"], VALUE, id="column with one row too few"),
        pytest.param([1, 3, 9], [["a"] * 13] * 3, NUM, id="13 columns"),
        pytest.param([[1, 3, 9]], [list("aab")] * 13, NUM, id="13 rows"),
        pytest.param([1, 3, 9], [["a"] * 12] * 3, "Group", id="12 columns"),
    ],
)
def test_shape_of_the_groups_is_validated(observed, groups, expected):
    assert evaluate("REG_BYGROUP", observed, 0, groups)[0][0] == expected


def test_rows_of_labels_above_a_block_are_groups():
    labels = Area.from_rows([["a", "b"], ["x", "x"]], 1, 1)
    rows = evaluate("REG_BYGROUP", Area.from_rows(BLOCK, 3, 1), 0, labels, None, "MAE")
    assert [row[:2] for row in rows[1:3]] == [["a, x", 4], ["b, x", 27]]


@pytest.mark.parametrize(("observed", "expected"), [([[1], [2]], [0.5, 5]), ([[1, 2]], [1.5, 4])])
def test_square_range_of_models_has_the_orientation_of_the_observed_range(observed, expected):
    assert index_by_label(evaluate("REG_COMPARE", observed, [[1, 5], [3, 8]]))["MAE"][:2] == expected


def test_each_block_is_a_model():
    models = [Area.from_rows((np.array(BLOCK) + offset).tolist()) for offset in (1, 2)]
    assert index_by_label(evaluate("REG_COMPARE", BLOCK, models))["MAE"][:2] == [1, 2]


def test_ranges_of_signed_errors_must_have_equal_lengths():
    errors = [Area.from_rows(make_column(1, 2)), Area.from_rows(make_column(1, 2, 3))]
    [[error, reason]] = evaluate("REG_COMPARE", errors)
    assert error is VALUE and "2 × 1 and 3 × 1" in reason


def test_range_of_models_must_match_the_observed_range():
    [[error, reason]] = evaluate("REG_COMPARE", make_column(1, 2, 3, 4), BLOCK)
    assert error is VALUE and "3 × 2 cells, against 4 × 1" in reason


def test_cell_count_is_limited(monkeypatch):
    monkeypatch.setattr("regxl.formulas.pairing.MAX_CELLS", 4)
    assert evaluate("REG_MAE", [1, 3], [2, 6]) == 2
    assert evaluate("REG_MAE", [1, 3], [2, 6], [1, 1]) is NUM


@pytest.mark.parametrize(("observed", "expected"), [([[1], [2]], [(5, 3), (5, 4)]), ([[1, 2]], [(5, 3), (6, 3)])])
def test_factors_are_split_parallel_to_the_observed_range(observed, expected):
    lines = split_into_lines([Area.from_rows([["a", "b"], ["c", "d"]], 5, 3)], [Area.from_rows(observed)])
    assert [(area.top, area.left) for (area,) in lines] == expected


@pytest.fixture
def ranges():
    return {
        Role.OBSERVED: ([Area.from_rows(make_column("Actual", 1, 5, 9), 1, 1)],),
        Role.MODEL: ([Area.from_rows(make_column("Plan", 2, 4, 7), 1, 2)],),
    }


def test_excluded_rows_are_counted_from_the_top_of_the_ranges(ranges):
    table, _ = build_data_table(ranges, split_models=True, excluded_rows={"hidden": np.array([0, 1, 3, 4])})
    assert (table.headings, list(table.excluded_rows["hidden"])) == (["Actual", "Plan"], [0, 2])


def test_tables_are_cached_only_within_the_context(ranges):
    with reuse_formula_tables():
        table, schema, _ = build_formula_table(ranges, split_models=True)
        table.headings[0] = "changed"
        cached_table, cached_schema, _ = build_formula_table(ranges, split_models=True)
        assert cached_schema is schema and cached_table.headings[0] == "Actual"
        assert build_formula_table(ranges, split_models=False)[1] is not schema
    assert build_formula_table(ranges, split_models=True)[1] is not schema


def test_cache_evicts_its_oldest_table(ranges, monkeypatch):
    monkeypatch.setattr("regxl.formulas.ranges._MAX_CACHED_TABLES", 1)
    with reuse_formula_tables():
        schema = build_formula_table(ranges, split_models=True)[1]
        build_formula_table(ranges, split_models=False)
        assert build_formula_table(ranges, split_models=True)[1] is not schema


def generate_arguments(formula, rng):
    """Return random arguments for `formula`, some of them omitted or invalid."""
    row_count = rng.choice([1, 2, 3, 7, 9])
    unusual_share = rng.choice([0, 0, 0.05, 0.3])
    arguments = []
    for argument in formula.arguments:
        width = rng.choice([1, 2, 3]) if argument.name == "preds" or rng.random() < 0.03 else 1
        rows = [
            [rng.choice(UNUSUAL_CELLS if rng.random() < unusual_share else VALID_CELLS) for _ in range(width)]
            for _ in range(row_count)
        ]
        if argument.name == "weights":
            rows = [[abs(cell) if type(cell) in (int, float) else cell] for cell, *_ in rows]
        if argument.is_optional and rng.random() < 0.4:
            arguments.append(None)
        else:
            arguments.append(rows if argument.kind == "range" else rng.choice(SETTINGS))
    return arguments


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_random_arguments_give_a_rectangle_of_valid_cells(formula):
    rng = random.Random(formula.name)
    for _ in range(RANDOM_CALL_COUNT):
        arguments = generate_arguments(formula, rng)
        result = evaluate(formula.name, *arguments)
        rows = result if formula.spills else [[result]]
        assert len(set(map(len, rows))) == 1, arguments
        for cell in (cell for row in rows for cell in row):
            if isinstance(cell, str):
                assert not re.search(r"\bnan\b(?!\))|\binf\b", cell), arguments
            elif not isinstance(cell, ErrorValue):
                assert type(cell) in (int, float) and np.isfinite(cell), arguments
