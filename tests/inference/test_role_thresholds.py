"""The thresholds of role inference: scale, weights, keys, error columns and quantiles."""

import numpy as np
import pytest

from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.profile import profile_columns
from regxl.inference.quantile_headings import find_quantile_columns, has_quantile_heading
from regxl.inference.roles.amounts import infer_amounts
from regxl.inference.roles.evidence import Evidence
from regxl.inference.roles.keys import infer_keys
from regxl.inference.roles.models import infer_models
from regxl.inference.roles.observed import infer_observed, list_observed_candidates
from regxl.inference.roles.quantiles import infer_quantile_sets
from regxl.inference.roles.scale import Scale, compare_scale
from regxl.inference.roles.weights import find_weight_candidates, infer_weights
from regxl.inference.roles.working import find_error_sources, find_working_columns
from regxl.options import NONE, YES, Role
from regxl.schema import ColumnSchema

pytestmark = pytest.mark.filterwarnings("ignore:(invalid value|divide by zero) encountered:RuntimeWarning")

SCORED_ROLES = {Role.OBSERVED: (0,), Role.MODEL: (1,)}
DURATIONS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
CLAIMS = [0] * 6 + [12.5, 20, 31, 47]
PRICES = [10.5 + row for row in range(10)]


def build_table(columns):
    headings = list(columns)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table.from_area(Area.from_rows([headings, *rows], 1, 1), headings, has_header=True)


def build_evidence(columns):
    table = build_table(columns)
    return Evidence(table, profile_columns(table), {})


def infer_label_roles(labels):
    """Return the schema and the ambiguities of a table that has `labels` from column 2 on."""
    values = [row + 0.5 for row in range(len(next(iter(labels.values()))))]
    evidence = build_evidence({"Actual": values, "Forecast": values, **labels})
    return infer_keys(evidence.table, evidence.profiles, ColumnSchema(SCORED_ROLES), independent=False)


@pytest.mark.parametrize(
    ("values", "observed", "expected"),
    [
        # The bias tolerance is 0.2 * 10 + 1 / sqrt(4) = 2.5, and the deviation limit is 2 * 1.
        pytest.param([12.5, 12.5], [9, 11] * 2, Scale.SAME, id="bias at tolerance"),
        pytest.param([12.75, 12.75], [9, 11] * 2, Scale.NEAR, id="bias above tolerance"),
        pytest.param([8, 12], [9, 11] * 2, Scale.SAME, id="double deviation"),
        pytest.param([7.5, 12.5], [9, 11] * 2, Scale.NEAR, id="above double deviation"),
        pytest.param([30, 30], [9, 11] * 2, Scale.NEAR, id="triple magnitude"),
        pytest.param([31, 31], [9, 11] * 2, Scale.OFF, id="above triple magnitude"),
        pytest.param([3, 3], [9, 11] * 2, Scale.OFF, id="below a third"),
        pytest.param([-10, 10], [-1, 1] * 2, Scale.OFF, id="equal mean and larger magnitude"),
        pytest.param([-0.01, 0.01], [-1, 1] * 2, Scale.NEAR, id="equal mean and smaller magnitude"),
        pytest.param([0.25, 0.75], [0, 20] * 2, Scale.NEAR, id="shrunken to a twentieth"),
        pytest.param([0.125, 0.375], [0, 20] * 2, Scale.OFF, id="shrunken below a twentieth"),
        pytest.param([0.25, 0.25], [0, 20] * 2, Scale.NEAR, id="small constant"),
    ],
)
def test_scale_thresholds(values, observed, expected):
    assert compare_scale(np.array(values, float), np.array(observed, float)) is expected


@pytest.mark.parametrize(
    ("durations", "observed", "expected"),
    [
        pytest.param(DURATIONS, CLAIMS, True, id="years"),
        pytest.param([round(366 * duration) for duration in DURATIONS], CLAIMS, True, id="days"),
        pytest.param([-0.1, *DURATIONS[1:]], CLAIMS, False, id="negative"),
        pytest.param([0, *DURATIONS[1:]], CLAIMS, True, id="zero"),
        pytest.param([*DURATIONS[:-1], 1.03], CLAIMS, False, id="longer than a year"),
        pytest.param([1, 1, *DURATIONS[2:]], CLAIMS, False, id="eight levels"),
        pytest.param([*(duration / 10 for duration in DURATIONS[:-1]), 1], CLAIMS, False, id="mostly short"),
        pytest.param(DURATIONS, [5, *CLAIMS[1:]], False, id="half of the cases claim"),
    ],
)
def test_policy_durations_are_exposure_candidates(durations, observed, expected):
    evidence = build_evidence({"Actual": observed, "Term": durations})
    assert find_weight_candidates(evidence, evidence.profiles[0]) == evidence.profiles[1:] * expected


@pytest.mark.parametrize(
    ("observed", "heading", "cells", "expected_roles", "expected_proposals"),
    [
        pytest.param(CLAIMS, "Exposure", DURATIONS, {Role.EXPOSURE: (1,)}, [], id="claims"),
        pytest.param(PRICES, "Exposure", DURATIONS, {Role.EXPOSURE: (1,)}, [("Exposure",)], id="no claims"),
        pytest.param(PRICES, "Weight", [2] * 10, {Role.WEIGHTS: (1,)}, [], id="equal weights"),
        pytest.param(PRICES, "Weight", [0] * 10, {Role.WEIGHTS: (1,)}, [("Weight",)], id="zero weights"),
        pytest.param(PRICES, "Weight", [-1, *DURATIONS[1:]], {}, [(NONE,)], id="negative weight"),
    ],
)
def test_uncertain_weights_require_confirmation(observed, heading, cells, expected_roles, expected_proposals):
    evidence = build_evidence({"Actual": observed, heading: cells})
    roles, ambiguities = infer_weights(evidence, evidence.profiles[0], evidence.profiles[1:])
    assert roles == expected_roles
    assert [names for ambiguity in ambiguities for names in ambiguity.candidates[0].values()] == expected_proposals


@pytest.mark.parametrize(
    ("counts", "expected_roles"),
    [
        pytest.param([1] * 8 + [2] * 2, {Role.WEIGHTS: (2,)}, id="80% single claims"),
        pytest.param([1] * 7 + [2] * 3, {Role.EXPOSURE: (1,)}, id="70% single claims"),
        pytest.param([1] * 10, {Role.EXPOSURE: (1,)}, id="constant"),
        pytest.param([1] * 8 + [0, 2], {Role.EXPOSURE: (1,)}, id="zero count"),
        pytest.param([1] * 8 + [1.5, 2], {Role.EXPOSURE: (1,)}, id="fractional count"),
    ],
)
def test_claim_counts_weight_severities(counts, expected_roles):
    evidence = build_evidence({"Actual": PRICES, "Exposure": DURATIONS, "Events": counts})
    assert infer_weights(evidence, evidence.profiles[0], [evidence.profiles[1]])[0] == expected_roles


def test_unit_exposure_divides_no_column():
    table = build_table({"Claim count": CLAIMS, "Forecast": PRICES, "Exposure": [1] * 10})
    columns, ambiguities = infer_amounts(table, ColumnSchema(SCORED_ROLES | {Role.EXPOSURE: (2,)}), "")
    assert (columns.amount_columns, columns[Role.WEIGHTS], ambiguities) == ((), (2,), [])


@pytest.mark.parametrize(("factor", "expected"), [(1.00005, {2: 0}), (1.0005, {})])
def test_amounts_equal_rates_times_exposure_within_rounding(factor, expected):
    amounts = [factor * rate * duration for rate, duration in zip(PRICES, DURATIONS, strict=True)]
    assert build_evidence({"Rate": PRICES, "Exposure": DURATIONS, "Amount": amounts}).rate_columns == expected


@pytest.mark.parametrize(
    ("heading", "labels", "expected"),
    [
        pytest.param("Customer", [f"c{row % 10}" for row in range(11)], (2,), id="10 keys"),
        pytest.param("Customer", [f"c{row % 9}" for row in range(11)], (), id="9 keys"),
        pytest.param("Customer", [f"c{row}" for row in range(11)], (), id="unique keys"),
        pytest.param("Make", [f"c{row % 50}" for row in range(51)], (2,), id="50 texts"),
        pytest.param("Make", [f"c{row % 49}" for row in range(51)], (), id="49 texts"),
        pytest.param("Make", [row % 50 for row in range(51)], (), id="50 numbers"),
        pytest.param("Make", [row % 20 for row in range(40)], (2,), id="20 equal groups"),
        pytest.param("Make", [row % 19 for row in range(38)], (), id="19 equal groups"),
        pytest.param("Make", sorted(row % 20 for row in range(41)), (2,), id="20 contiguous groups"),
        pytest.param("Make", [row % 20 for row in range(41)], (), id="20 unequal interleaved groups"),
        pytest.param("Make", sorted(row % 20 for row in range(21)), (), id="20 sorted values with one tie"),
    ],
)
def test_cluster_thresholds(heading, labels, expected):
    assert infer_label_roles({heading: labels})[0][Role.CLUSTER] == expected


@pytest.mark.parametrize(
    ("blank_count", "expected_locations"),
    [(1, ["C22."]), (3, ["C22 and 2 more rows."]), (19, ["C22 and 18 more rows."]), (20, [])],
)
def test_cluster_requires_labels_in_most_rows(blank_count, expected_locations):
    columns, ambiguities = infer_label_roles({"Customer": [f"c{row % 10}" for row in range(20)] + [None] * blank_count})
    locations = [ambiguity.reason.split("no label in ")[1].split(" If")[0] for ambiguity in ambiguities]
    assert locations == expected_locations
    assert columns[Role.CLUSTER] == (2,) * len(expected_locations)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        pytest.param({"Year": [2023] * 3 + [2024] * 3, "Month": [1, 2, 3] * 2}, (2, 3), id="months repeat"),
        pytest.param({"Year": [2023] * 3 + [2024] * 3, "Month": [10, 11, 12, 1, 2, 3]}, (3,), id="unique months"),
        pytest.param({"Year": [2021, 2021, 2022, 2023]}, (2,), id="sorted years"),
        pytest.param({"Year": [2022, 2021, 2023, 2021]}, (), id="unsorted repeated years"),
        pytest.param({"Year": [2022, 2021, 2023, 2020]}, (2,), id="unsorted unique years"),
    ],
)
def test_time_columns(labels, expected):
    assert infer_label_roles(labels)[0][Role.TIME] == expected


@pytest.mark.parametrize(
    ("level_count", "make_label", "expected"),
    [(10, int, (3,)), (11, int, ()), (11, "c{}".format, (3,))],
)
def test_numbered_series_must_fill_a_fifth_of_the_periods(level_count, make_label, expected):
    # 20 cases in 10 periods fill a fifth of the cells of 10 series.
    labels = {
        "Month": [row // 2 + 1 for row in range(20)],
        "Make": [make_label(row % level_count) for row in range(20)],
    }
    assert infer_label_roles(labels)[0][Role.CLUSTER] == expected


@pytest.mark.parametrize(("level_count", "expected"), [(30, ()), (31, (2,))])
def test_group_of_more_than_30_numbers_is_banded(level_count, expected):
    values = [row + 0.5 for row in range(level_count)]
    evidence = build_evidence({"Actual": values, "Forecast": values, "Size": values})
    schema = ColumnSchema(SCORED_ROLES | {Role.GROUP: (2,)})
    assert infer_keys(evidence.table, evidence.profiles, schema, independent=False)[0].banded_columns == expected


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        pytest.param([-1, 2, -4, 5], True, id="signed"),
        pytest.param([1, 4, 16, 25], True, id="squared"),
        pytest.param([0.1, 0.1, 0.08, 0.05], True, id="relative"),
        pytest.param([10, 10, 8, 5], True, id="percentage"),
        # The tolerance is 1% of the median error, 3.
        pytest.param([1, 2, 4, 5.02], True, id="within rounding"),
        pytest.param([1, 2, 4, 5.04], False, id="beyond rounding"),
        pytest.param([1, 2, 4], False, id="three rows"),
    ],
)
def test_error_column_matches_its_model(errors, expected):
    columns = {"Actual": [10, 20, 50, 100][: len(errors)], "A": [11, 18, 54, 95][: len(errors)], "B": errors}
    observed, model, column = build_evidence(columns).profiles
    assert find_error_sources([column], [model], observed) == ({column: model} if expected else {})


@pytest.mark.parametrize(("heading", "expected"), [("Actual", {1: "a running total"}), ("Cumulative actual", {})])
def test_cumulative_forecast_requires_cumulative_observed_values(heading, expected):
    evidence = build_evidence({heading: PRICES, "Cumulative forecast": PRICES})
    assert find_working_columns(evidence, evidence.profiles[0]) == expected


@pytest.mark.parametrize(("heading", "expected_index"), [("Jones", 0), ("Forecast", 2)])
def test_signed_columns_are_proposed_as_errors_first_unless_one_is_a_model(heading, expected_index):
    values = [-1.5, 2.5, 0.5]
    _, (ambiguity,) = infer_observed(build_evidence({"Smith": values, "Brown": values, heading: values}))
    assert ambiguity.candidates.index({"errors": (YES,)}) == expected_index


def test_observed_candidates_are_ranked_by_scale_then_correlation():
    evidence = build_evidence(
        {
            "Smith": [None] * 9 + [15.5],
            "Brown": [1000 * price + 0.5 for price in PRICES],
            "Jones": PRICES[::-1],
            "Clark": PRICES,
            "Forecast": PRICES,
        }
    )
    headings = [column.heading for column in list_observed_candidates(evidence)]
    assert headings == ["Clark", "Jones", "Smith", "Brown"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        pytest.param({"q0.5%": [1], "q0.9%": [2]}, [0.005, 0.009], id="percentages below 1"),
        pytest.param({"ETS": [1], "ETS q90": [2]}, [0.9], id="single quantile with point forecast"),
        pytest.param({"ETS q90": [2]}, [0.9], id="single pivoted quantile"),
        pytest.param({"ETS": [1], "ETS_q90": [2]}, [0.9], id="single suffixed quantile with point forecast"),
        pytest.param({"ETS_q90": [2]}, [], id="single suffixed quantile"),
        pytest.param({"ETS": [1], "ETS_p90": [2]}, [], id="single p level"),
        pytest.param({"ETS": [1], "ETS_upper": [2]}, [], id="single bound without width"),
        pytest.param({"q90": [1], "p90": [2]}, [], id="equal levels"),
        pytest.param({"0.1": [1], "0.5": [2]}, [], id="bare levels up to the median"),
        pytest.param({"0.5": [1], "0.9": [2]}, [], id="bare levels from the median"),
        pytest.param({"0.1": [1] * 20, "0.9": [2] * 19 + [0]}, [], id="bare levels cross in 5%"),
        pytest.param({"0.1": [1] * 21, "0.9": [2] * 20 + [0]}, [0.1, 0.9], id="bare levels cross in under 5%"),
        pytest.param({"P10": [1, 1], "P90": [2, 0]}, [0.1, 0.9], id="symmetric p levels cross in half"),
        pytest.param({"P10": [1, 1], "P20": [2, 0]}, [], id="asymmetric p levels cross in half"),
        pytest.param({"q10": [1, 1, 1], "q90": [2, 0, 0]}, [], id="q levels cross in most rows"),
    ],
)
def test_quantile_levels(columns, expected):
    arrays = {index: (heading, np.array(cells, float)) for index, (heading, cells) in enumerate(columns.items())}
    assert [level for _, level in find_quantile_columns(arrays).values()] == pytest.approx(expected)


@pytest.mark.parametrize(("length", "expected"), [(300, True), (301, False)])
def test_quantile_heading_length_limit(length, expected):
    assert has_quantile_heading(" q90".rjust(length, "m")) is expected


@pytest.mark.parametrize(
    ("upper_heading", "points", "expected"),
    [
        pytest.param("q90", [1, 3], 0, id="on the bounds"),
        pytest.param("q90", [2, 4], None, id="above the upper bound"),
        pytest.param("q90", [0, 2], None, id="below the lower bound"),
        pytest.param("q40", [2, 2], None, id="levels below the median"),
    ],
)
def test_unnamed_quantiles_belong_to_the_enclosed_model(upper_heading, points, expected):
    table = build_table({"ETS": points, "q10": [1, 1], upper_heading: [3, 3]})
    (quantile_set,) = infer_quantile_sets(table, ColumnSchema({Role.MODEL: (0, 1, 2)})).quantile_sets
    assert quantile_set.point_column == expected


def test_duplicate_quantile_level_must_have_equal_values():
    schema = ColumnSchema({Role.MODEL: (0, 1, 2)})
    columns = {"q10": [1, 1], "q90": [3, 3]}
    assert infer_quantile_sets(build_table(columns | {"p90": [3, 3]}), schema)[Role.MODEL] == (0, 1)
    with pytest.raises(InputError, match=r"q90 and p90 are both the 0\.9 quantile"):
        infer_quantile_sets(build_table(columns | {"p90": [3, 4]}), schema)


@pytest.mark.parametrize(
    ("heading", "expected"), [("Store no", True), ("ID of shop", True), ("#", True), ("Shop", False)]
)
def test_key_headings(heading, expected):
    assert lexicon.is_key(heading) is expected


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        pytest.param("Fold", [5, 5, 7, 7], False, id="repeated folds"),
        pytest.param("Region", [5, 5, 7, 7], False, id="repeated segments"),
        pytest.param("Region", [5, 5, 7, 8], True, id="mostly unique values"),
        pytest.param("Smith", [5, 5, 7, 7], True, id="other heading"),
        pytest.param("Smith", [3, 1, 2], False, id="row numbers from 1"),
        pytest.param("Smith", [2, 0, 1], False, id="row numbers from 0"),
        pytest.param("Smith", [4, 1, 2], True, id="above the row count"),
        pytest.param("Smith", [-1, 1, 2], True, id="negative"),
        pytest.param("Smith", [202401, 202453], False, id="weeks"),
        pytest.param("Smith", [202401, 202454], True, id="week 54"),
        pytest.param("Smith", [202400, 202401], True, id="week 0"),
    ],
)
def test_integer_column_is_a_measure_unless_it_labels_cases(heading, cells, expected):
    assert build_evidence({heading: cells}).profiles[0].is_measure is expected


def shift_prices(offset):
    return [round(price + offset, 3) for price in PRICES]


@pytest.mark.parametrize(
    ("columns", "is_ambiguous"),
    [
        pytest.param({"Smith": [None, 15.1] * 5}, False, id="half filled"),
        pytest.param({"Smith": [None, 15.1] * 4 + [None] * 2}, True, id="mostly blank"),
        pytest.param({"Smith": [14, 16] * 5}, True, id="flag"),
        pytest.param({"Smith": [14.5, 16] * 5}, False, id="two fractional levels"),
        pytest.param({"Smith": [14, 16] * 4 + [15] * 2}, False, id="three integer levels"),
        pytest.param({"Price": shift_prices(0.1)}, True, id="input heading"),
        pytest.param({"Smith": shift_prices(10)}, False, id="only measure is biased"),
        pytest.param({"Smith": shift_prices(10), "Jones": shift_prices(0.1)}, True, id="one of two is biased"),
        pytest.param({"Smith": shift_prices(0.1), "Jones": shift_prices(0.01)}, False, id="decimals differ by 1"),
        pytest.param({"Smith": shift_prices(0.1), "Jones": shift_prices(0.001)}, True, id="decimals differ by 2"),
        pytest.param({"Smith": shift_prices(0.01), "Jones": shift_prices(0.001)}, False, id="no observed decimals"),
    ],
)
def test_unnamed_measure_requires_confirmation_if_it_may_be_an_input(columns, is_ambiguous):
    evidence = build_evidence({"Actual": PRICES, **columns})
    assert len(infer_models(evidence, evidence.profiles[0], []).ambiguities) == is_ambiguous


@pytest.mark.parametrize(
    ("observed", "expected"),
    [
        pytest.param(PRICES, ["Jones", "Forecast", "Brown"], id="observed decimals select adjacent columns"),
        pytest.param(shift_prices(0.5), ["Smith", "Jones", "Forecast", "Brown"], id="other decimals select all"),
    ],
)
def test_proposed_models_resemble_the_named_model(observed, expected):
    offsets = {"Smith": 0.1, "Clark": 0.01, "Jones": 0.2, "Forecast": 0.3, "Brown": 0.4}
    evidence = build_evidence({"Actual": observed} | {name: shift_prices(offset) for name, offset in offsets.items()})
    assert [column.heading for column in infer_models(evidence, evidence.profiles[0], []).models] == expected
