"""`build_dataset` with explicit roles: rates, cap, rebase, sums, quantiles and the Dataset's members."""

import numpy as np
import pytest
from pytest import approx

import regxl
from regxl.dataset.build import build_dataset, get_model_names, rescale_weights
from regxl.dataset.quantiles import check_level_count, format_level
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_LEVELS
from regxl.options import Role
from regxl.schema import ColumnSchema, QuantileSet, UnusedReason
from tests.dataset.loading import get_load_error, load_dataset, make_table

POLICIES = {
    "Actual": [10, 40, 0, 90],
    "glm": [20, 20, 10, 50],
    "Years": [1, 0.5, 2, 0.5],
    "Area": ["north", "south", "north", "south"],
    "Age": [30, 40, 50, 40],
    "Price": [2, 3, 4, 6],
}
SCORED_ROLES = {Role.OBSERVED: (0,), Role.MODEL: (1,)}
EXPOSURE_ROLES = {Role.WEIGHTS: (2,), Role.EXPOSURE: (2,)}


def build_policy_dataset(roles=(), columns=(), **schema_fields):
    """Return the Dataset of POLICIES, with `roles` added to SCORED_ROLES and `columns` replaced."""
    schema = ColumnSchema(SCORED_ROLES | dict(roles), **schema_fields)
    return build_dataset(make_table(POLICIES | dict(columns)), schema)


def test_amounts_are_divided_by_the_exposure_in_its_unit():
    days = {"Years": [365, 182.5, 730, 182.5]}
    dataset = build_policy_dataset(EXPOSURE_ROLES, days, amount_columns=(0,), exposure_unit=365)
    assert list(dataset.cases.observed) == [10, 80, 0, 180]
    assert list(dataset.cases.predicted[0]) == POLICIES["glm"]
    assert dataset.weight_unit == 365
    assert dataset.remarks[0].endswith("rates: Actual.") and "per 365 of Years" in dataset.remarks[1]
    assert dataset.sum_absolute_errors([1]) == 10 + 20 + 10 + 40


@pytest.mark.parametrize(
    ("roles", "cap", "expected", "expected_remark"),
    [
        pytest.param(
            {}, 40, [10, 40, 0, 40], "value is capped at 40, which cuts 1 of them and takes 35.7%", id="value"
        ),
        pytest.param({}, 90, [10, 40, 0, 90], "cuts 0 of them.", id="cap at the maximum"),
        pytest.param(EXPOSURE_ROLES, 20, [10, 40, 0, 40], "amount is capped at 20", id="amount"),
        pytest.param(EXPOSURE_ROLES, 15, [10, 30, 0, 30], "cuts 2 of them and takes 46.7%", id="weighted total"),
    ],
)
def test_cap_limits_the_observed_values(roles, cap, expected, expected_remark):
    dataset = build_policy_dataset(roles, cap=cap)
    assert list(dataset.cases.observed) == expected
    assert expected_remark in dataset.remarks[0]


def test_rebase_follows_the_cap():
    factor = (10 + 15 + 0 + 15) / (20 + 10 + 20 + 25)
    cases = build_policy_dataset(EXPOSURE_ROLES, cap=15, rebase=True).cases
    assert cases.predicted[0] == approx(np.multiply(POLICIES["glm"], factor))
    result = regxl.compare(
        POLICIES["Actual"], {"glm": POLICIES["glm"]}, exposure=POLICIES["Years"], amounts="none", cap=15, rebase=True
    )
    expected = np.average(np.abs(cases.observed - cases.predicted[0]), weights=POLICIES["Years"])
    assert result.scores.loc["MAE", "glm"] == approx(expected)


@pytest.mark.parametrize("heading", ["Actual", "glm"])
def test_rebase_requires_positive_totals(heading):
    with pytest.raises(InputError, match="rebase") as exception_info:
        build_policy_dataset(columns={heading: [1, -1, 2, -2]}, rebase=True)
    assert exception_info.value.error is ErrorValue.NUM


@pytest.mark.parametrize("option_name", ["cap", "rebase"])
def test_signed_errors_cannot_be_converted(option_name):
    error = get_load_error({"A": [1, -2, 3], "B": [2, 1, -1]}, errors=True, **{option_name: 1})
    assert str(error).startswith(option_name)


def test_sums_keep_only_the_labels_that_their_rows_share():
    roles = {Role.SUM_TO: (3,), Role.GROUP: (3,), Role.CLUSTER: (4,), Role.UNIT_VALUE: (5,)}
    dataset = build_policy_dataset(roles)
    cases = dataset.cases
    assert (list(cases.observed), list(cases.predicted[0]), cases.weights) == ([10, 130], [30, 70], None)
    assert (list(cases.groups.names), cases.clusters, list(dataset.factors)) == (["north", "south"], None, ["Area"])
    assert dataset.unit_values == approx([2, (3 * 40 + 6 * 90) / 130])
    assert (cases.origin.format_key(1), cases.origin.get_address(1, 0)) == ("south", "B3")
    assert dataset.remarks[0].startswith("4 rows are summed to 2 cases")


def test_sum_with_no_volume_takes_the_mean_unit_value():
    dataset = build_policy_dataset({Role.SUM_TO: (3,), Role.UNIT_VALUE: (5,)}, {"Actual": [0, 40, 0, -40]})
    assert list(dataset.unit_values) == [3, 4.5]


def test_rates_are_summed_as_amounts():
    cases = build_policy_dataset(EXPOSURE_ROLES | {Role.SUM_TO: (3,)}).cases
    assert list(cases.weights) == [3, 1]
    assert [*cases.observed, *cases.predicted[0]] == approx([10 / 3, 65, 40 / 3, 35])


def test_sum_to_combines_several_columns():
    dataset = load_dataset(POLICIES, observed="Actual", model="glm", weights="none", sum_to=["Area", "Age"], by="Area")
    assert sorted(dataset.cases.observed) == [0, 10, 130]


@pytest.mark.parametrize(("role", "option_name"), [(Role.WEIGHTS, "weights"), (Role.GROUP, "by")])
def test_sum_to_rejects_weights_and_finer_groups(role, option_name):
    with pytest.raises(InputError, match=rf"\b{option_name}\b"):
        build_policy_dataset({Role.SUM_TO: (3,), role: (4,)})


@pytest.mark.parametrize("price", [None, -1])
def test_invalid_unit_value_is_named(price):
    with pytest.raises(InputError, match="F4"):
        build_policy_dataset({Role.UNIT_VALUE: (5,)}, {"Price": [2, 0, price, 6]})


@pytest.mark.parametrize(
    ("quantile_set", "expected", "expected_column"),
    [
        pytest.param(QuantileSet("M", {0.1: 1, 0.6: 2}, None), 0.2 * 10 + 0.8 * 20, 1, id="interpolated"),
        pytest.param(QuantileSet("M", {0.6: 1, 0.9: 2}, None), 10, 1, id="all levels above the median"),
        pytest.param(QuantileSet("M", {0.1: 1, 0.4: 2}, None), 20, 1, id="all levels below the median"),
        pytest.param(QuantileSet("M", {0.1: 1, 0.5: 2}, 2), 20, 2, id="median"),
    ],
)
def test_quantile_columns_fold_into_one_model(quantile_set, expected, expected_column):
    table = make_table({"Actual": [30], "low": [10], "high": [20], "Other": [15]})
    schema = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1, 2, 3)}, quantile_sets=(quantile_set,))
    dataset = build_dataset(table, schema)
    assert (dataset.cases.names, dataset.model_columns) == (("M", "Other"), (expected_column, 3))
    assert np.ravel(dataset.cases.predicted) == approx([expected, 15])
    assert list(dataset.cases.quantiles[0]) == list(quantile_set.columns_by_level)
    assert dataset.has_interpolated_median == bool(dataset.remarks) == (quantile_set.point_column is None)


def test_rebase_scales_the_quantiles():
    quantile_sets = (QuantileSet("M", {0.5: 1, 0.9: 2}, 1),)
    schema = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1, 2)}, quantile_sets=quantile_sets, rebase=True)
    cases = build_dataset(make_table({"Actual": [30], "q50": [10], "q90": [20]}), schema).cases
    assert {level: values.item() for level, values in cases.quantiles[0].items()} == {0.5: 30, 0.9: 60}


def test_level_count_is_limited():
    check_level_count(MAX_LEVELS)
    with pytest.raises(InputError, match=str(MAX_LEVELS + 1)):
        check_level_count(MAX_LEVELS + 1)


def test_levels_are_formatted_as_percentages():
    assert [format_level(level) for level in (0.025, 0.1, 0.5)] == ["q2.5", "q10", "q50"]


def test_model_names_are_distinct():
    table = make_table({"a": [1], "b": [1], "c": [1], "d": [1]})
    table.headings = ["glm", "glm", "", "glm"]
    assert get_model_names(table, ColumnSchema({Role.MODEL: (0, 1, 2, 3)})) == ("glm", "glm (2)", "Model 3", "glm (3)")


@pytest.mark.parametrize(("scale", "expected"), [(1, [1, 4]), (1e30, [0.25, 1]), (1e-30, [0.25, 1])])
def test_only_extreme_weights_are_rescaled(scale, expected):
    assert rescale_weights(np.array([1.0, 4.0]) * scale) == approx(expected)


def test_dataset_describes_its_columns_and_excluded_rows():
    unused_reasons = {4: UnusedReason.FACTOR, 5: "a price"}
    dataset = build_policy_dataset({Role.GROUP: (3,)}, {"glm": [20, None, 10, 50]}, unused_reasons=unused_reasons)
    area, age = dataset.columns[3:5]
    assert (area.heading, area.letter, area.roles, area.unused_reason) == ("Area", "D", (Role.GROUP,), "")
    assert (age.roles, age.unused_reason, age.address) == ((), UnusedReason.FACTOR, "'Data'!E1:E5")
    assert dataset.unscored_columns == ["Age (describes the cases)", "Price (a price)"]
    assert (list(dataset.factors), list(dataset.factors["Age"])) == (["Area", "Age"], [30, 50, 40])
    assert dataset.excluded_counts == {"blank": 1}
    assert [(note.address, note.action) for note in dataset.iterate_notes()] == [("B3", "left out")]
    assert [dataset.cases.origin.get_address(1, model) for model in (None, 0)] == ["A4", "B4"]


@pytest.mark.parametrize(
    ("periods", "expected"),
    [
        pytest.param(["2024-03", "2024-01", "2024-02", "2024-01"], ["2024-01", "2024-02", "2024-03"], id="dates"),
        pytest.param(["Nov", "Dec", "Jan", "Jan"], ["Nov", "Dec", "Jan"], id="months in calendar order"),
        pytest.param(["Jan", "Mar", "Feb", "Apr"], [], id="months out of order"),
        pytest.param(["01/03/2024", "01/01/2024", "02/01/2024", "02/01/2024"], [], id="unsorted ambiguous dates"),
    ],
)
def test_period_sequence_is_empty_if_the_order_is_unknown(periods, expected):
    dataset = build_policy_dataset({Role.TIME: (3,)}, {"Area": periods})
    assert list(dataset.period_sequence) == expected
    assert bool(dataset.remarks) == (not expected)


@pytest.mark.parametrize(
    ("periods", "expected"),
    [
        pytest.param(["2024-05", "2024-01", "2024-02", "2024-03"], [4, 0, 1, 2], id="unsorted dates"),
        pytest.param(["01/05/2024", "01/01/2024", "01/02/2024", "01/03/2024"], [4, 0, 1, 2], id="ambiguous dates"),
        pytest.param(["Nov", "Dec", "Jan", "Mar"], [0, 1, 2, 4], id="months across a year end"),
        pytest.param(["Q3", "Q4", "Q1", "Q2"], [0, 1, 2, 3], id="quarters across a year end"),
    ],
)
def test_timeline_counts_periods_that_have_no_case(periods, expected):
    cases = build_policy_dataset({Role.TIME: (3,)}, {"Area": periods}).cases
    positions = cases.timeline.positions
    assert list(positions - positions.min()) == expected


def test_models_with_different_quantile_levels_get_a_remark():
    table = make_table({"Actual": [30], "M q50": [10], "M q90": [20], "N q50": [15]})
    quantile_sets = (QuantileSet("M", {0.5: 1, 0.9: 2}, 1), QuantileSet("N", {0.5: 3}, 3))
    schema = ColumnSchema({Role.OBSERVED: (0,), Role.MODEL: (1, 2, 3)}, quantile_sets=quantile_sets)
    [remark] = build_dataset(table, schema).remarks
    assert "WIS uses the 1" in remark
