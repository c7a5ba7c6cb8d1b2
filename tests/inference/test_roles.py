"""Inference of column roles from headings and scale."""

import datetime

import numpy as np
import pytest

from regxl.errors import ErrorValue
from regxl.options import Role
from tests.inference.outcomes import (
    Roles,
    build_source,
    get_error_message,
    get_roles,
    infer_outcome,
    infer_roles,
    list_proposals,
    load_first_proposal,
    load_without_confirmation,
)

ROW_COUNT = 60
RNG = np.random.default_rng(4)
OBSERVED = RNG.gamma(4, 50, ROW_COUNT).round(1)
PREDICTED_A = (OBSERVED * RNG.lognormal(0, 0.2, ROW_COUNT)).round(2)
PREDICTED_B = (OBSERVED * RNG.lognormal(0, 0.2, ROW_COUNT)).round(2)
EXPOSURE = RNG.uniform(0.1, 1, ROW_COUNT).round(3)
UNNAMED_MODEL = {"Actual": OBSERVED, "Smith": PREDICTED_A}
NAMED_MODEL = {"Actual": OBSERVED, "Forecast": PREDICTED_A}


@pytest.mark.parametrize("heading", ["actual", "ACTUALS", "Observed sales", "y", "y_true", "yTrue", "obs"])
def test_observed_heading_is_recognized(heading):
    assert infer_roles({"Smith": PREDICTED_A, heading: OBSERVED, "Jones": PREDICTED_B}) == Roles(
        heading, ["Smith", "Jones"]
    )


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Tariff", np.full(ROW_COUNT, 190.0)),
        *(
            (name, PREDICTED_B)
            for name in ("CatBoost", "N-BEATS", "Version 2", "Week", "Last year", "=1+1", "[bold]", "A'\"B")
        ),
        *((name, PREDICTED_B.round()) for name in ("Moving Average (N=3)", "Planner", "Manager", "Prior year", "予測")),
        ("DecisionTreeRegressor", RNG.permutation(OBSERVED)),
        ("Jones", RNG.permutation(PREDICTED_B)),
        ("Jones", [None, ErrorValue.NA, "n/a", *PREDICTED_B[3:].tolist()]),
        ("Jones", [f"${value:,.2f}" for value in PREDICTED_B]),
    ],
)
def test_unnamed_columns_on_observed_scale_are_models(heading, cells):
    assert infer_roles(UNNAMED_MODEL | {heading: cells}) == Roles("Actual", ["Smith", heading])


@pytest.mark.parametrize(
    "heading", ["Naive", "ETS", "Moving Average (N=3)", "pred_2", "Bias corrected forecast", "Price model"]
)
def test_named_model_is_scored_regardless_of_accuracy(heading):
    assert infer_roles(NAMED_MODEL | {heading: RNG.permutation(PREDICTED_B) * 1.8}) == Roles(
        "Actual", ["Forecast", heading]
    )


def test_average_of_two_models_is_scored_as_model():
    assert infer_roles(
        {"Actual": OBSERVED, "A": PREDICTED_A, "B": PREDICTED_B, "Ensemble": (PREDICTED_A + PREDICTED_B) / 2}
    ).models == ["A", "B", "Ensemble"]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("CustomerID", RNG.integers(100, 400, ROW_COUNT)),
        ("policy_no", RNG.integers(100, 400, ROW_COUNT)),
        ("", np.arange(ROW_COUNT)),
        ("Unnamed: 0", np.arange(ROW_COUNT)),
        ("Observation", np.arange(ROW_COUNT) + 1),
        ("k", np.arange(ROW_COUNT) % 6 + 1),
        ("When", [datetime.date(2024, 1, 1) + datetime.timedelta(index * index) for index in range(ROW_COUNT)]),
        ("When", 45_000 + 7 * np.arange(ROW_COUNT)),
        ("When", [202_001 + index // 12 * 100 + index % 12 for index in range(ROW_COUNT)]),
        ("Forecast date", 45_000 + RNG.integers(0, 900, ROW_COUNT)),
        ("Forecast lag", RNG.integers(1, 4, ROW_COUNT)),
        ("Model year", RNG.integers(1990, 2020, ROW_COUNT)),
        ("horizon", RNG.integers(1, 9, ROW_COUNT)),
        ("Current price", RNG.random(ROW_COUNT)),
        ("Abs error", np.abs(OBSERVED - PREDICTED_A)),
        ("Actual - Forecast", OBSERVED - PREDICTED_A),
        ("Forecast upper", PREDICTED_A * 1.2),
        ("Cumulative forecast", PREDICTED_A.cumsum()),
        (".hat", np.linspace(0.01, 0.1, ROW_COUNT)),
        ("Model", ["ets"] * ROW_COUNT),
        ("forecast_generated_at", [f"2026-05-{index % 28 + 1:02}T07:00:00Z" for index in range(ROW_COUNT)]),
        ("Floor space", OBSERVED * 17 + RNG.normal(0, 300, ROW_COUNT)),
        ("Spare", [None] * ROW_COUNT),
    ],
)
def test_labels_intermediate_columns_and_inputs_are_not_scored(heading, cells):
    assert infer_roles(NAMED_MODEL | {heading: cells}) == Roles("Actual", ["Forecast"])


@pytest.mark.parametrize(
    "cells",
    [
        OBSERVED - PREDICTED_A,
        PREDICTED_A - OBSERVED,
        (OBSERVED - PREDICTED_A) ** 2,
        np.abs(OBSERVED - PREDICTED_A) / OBSERVED,
        (100 * (OBSERVED - PREDICTED_A) / OBSERVED).round(2),
    ],
)
def test_error_columns_are_detected_by_value(cells):
    assert infer_roles(UNNAMED_MODEL | {"e": cells}) == Roles("Actual", ["Smith"])


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Jones", PREDICTED_B),
        ("Revenue", OBSERVED * 1.3),
        ("Jones", PREDICTED_B * 2),
        ("Jones", np.where(np.arange(ROW_COUNT) % 6, PREDICTED_B, PREDICTED_B * 1e4)),
        ("Jones", np.where(np.arange(ROW_COUNT) < ROW_COUNT / 2, PREDICTED_B, 0)),
        ("Jones", np.full(ROW_COUNT, 120.0)),
        ("Level", PREDICTED_B),
        ("Trend", PREDICTED_B),
        ("MA_3", PREDICTED_A),
        ("ETS + RF residual", PREDICTED_B),
        ("Jones", [None] * 50 + PREDICTED_B[50:].tolist()),
        ("ARIMA", PREDICTED_B / 1000),
        ("Prediction", np.log(PREDICTED_B)),
    ],
)
def test_possible_model_is_not_dropped_without_confirmation(heading, cells):
    columns = NAMED_MODEL | {heading: cells}
    proposals = infer_outcome(columns).proposals
    assert proposals[0].ambiguities[0].headings == (heading,)
    models = [get_roles(proposal.data.dataset).models for proposal in proposals]
    assert sorted(models) == [["Forecast"], ["Forecast", heading]]


@pytest.mark.parametrize(
    ("heading", "cells"), [("Price", PREDICTED_B), ("Jones", PREDICTED_B * 1.6), ("Result", PREDICTED_B)]
)
def test_atypical_unnamed_column_requires_confirmation(heading, cells):
    assert Roles("Actual", ["Smith", heading]) in list_proposals(UNNAMED_MODEL | {heading: cells})


def test_numbered_versions_of_different_cases_are_proposed_as_labels():
    assert len(load_first_proposal({"Forecast version": np.arange(ROW_COUNT) % 3 + 1} | NAMED_MODEL).cases) == ROW_COUNT


def test_smoothing_level_is_not_proposed_as_model():
    columns = {
        "Period": np.arange(ROW_COUNT) + 1,
        "Demand": OBSERVED,
        "Level": PREDICTED_B,
        "Trend": PREDICTED_B / 100,
        "Forecast": PREDICTED_A,
    }
    assert list_proposals(columns)[0] == Roles("Demand", ["Forecast"])


def test_helper_column_copied_by_forecast_is_not_observed():
    average = np.convolve(OBSERVED, np.ones(3) / 3, "same").round(4)
    columns = {
        "Monthly Sales": OBSERVED,
        "MA_3": average,
        "ETS_Forecast": PREDICTED_A.round(1),
        "MA3_Forecast": average,
    }
    assert list_proposals(columns)[0] == Roles("Monthly Sales", ["ETS_Forecast", "MA3_Forecast"])


def test_error_names_empty_columns():
    assert "These are empty: Forecast (column B)" in get_error_message(
        NAMED_MODEL | {"Forecast": [None] * ROW_COUNT, "x": ["a"] * ROW_COUNT}
    )
    assert "Actual (column B) is empty" in get_error_message(
        {"Smith": PREDICTED_A, "Actual": [None] * ROW_COUNT, "Forecast": PREDICTED_B}
    )


def test_error_names_cell_with_unit_suffix():
    assert 'B2 holds "' in get_error_message({"Actual": OBSERVED, "Forecast": [f"{value} kg" for value in PREDICTED_B]})


@pytest.mark.parametrize("row_count", [5, ROW_COUNT])
@pytest.mark.parametrize("heading", ["Actual", "Jones"])
def test_outlier_does_not_drop_model(row_count, heading):
    columns = {name: cells[:row_count].copy() for name, cells in (UNNAMED_MODEL | {"Jones": PREDICTED_B}).items()}
    columns[heading][2] = 1e7
    outcome = infer_outcome(columns, ignore_check="missing_value_code")
    loaded = [proposal.data for proposal in outcome.proposals] if hasattr(outcome, "proposals") else [outcome]
    assert Roles("Actual", ["Smith", "Jones"]) in [get_roles(data.dataset) for data in loaded]


def test_unselected_named_model_is_not_factor():
    columns = UNNAMED_MODEL | {"flat": np.full(ROW_COUNT, 190.0), "Age": np.arange(ROW_COUNT) * 7 % 50}
    assert load_without_confirmation(columns, model="Smith").column_schema.factor_columns == [3]


def test_roles_are_inferred_from_few_cases():
    assert infer_roles({"obs": [1, 2, 3], "pred": [1, 2, 3]}) == Roles("obs", ["pred"])
    assert get_roles(load_first_proposal({"Actual": [5] * 4, "A": [5, 5, 5, 9], "B": [4] * 4})).observed == "Actual"


def test_observed_column_is_inferred_without_observed_heading():
    assert infer_roles({"Sales": OBSERVED, "ets": PREDICTED_A, "Jones": PREDICTED_B}) == Roles(
        "Sales", ["ets", "Jones"]
    )
    assert infer_roles({"yield": OBSERVED, "prediction": PREDICTED_A}).observed == "yield"
    assert infer_roles({"Age": EXPOSURE, "price": OBSERVED, "price_oof": PREDICTED_A}) == Roles("price", ["price_oof"])
    assert infer_roles({"Real price": OBSERVED, "DNN 1": PREDICTED_A, "LEAR 30": PREDICTED_B}) == Roles(
        "Real price", ["DNN 1", "LEAR 30"]
    )
    assert infer_roles(
        {"Height": RNG.normal(900, 50, ROW_COUNT), "Weight": OBSERVED, "Predicted": PREDICTED_A}
    ) == Roles("Weight", ["Predicted"])


@pytest.mark.parametrize(
    "columns",
    [
        {"Smith": OBSERVED, "Jones": PREDICTED_B},
        {"ets": OBSERVED, "arima": PREDICTED_B},
        {"Last year": OBSERVED, "Forecast": PREDICTED_A},
        {"Target": PREDICTED_B, "Result": OBSERVED, "Forecast": PREDICTED_A},
        {"y": RNG.uniform(0, 400, ROW_COUNT), "elevation": OBSERVED, "pred_kriging": PREDICTED_A},
        {"Sales": OBSERVED, "Orders": PREDICTED_B, "Forecast": PREDICTED_A},
        {"Actual 2023": OBSERVED, "Actual 2024": PREDICTED_B, "Forecast": PREDICTED_A},
    ],
)
def test_ambiguous_observed_column_requires_confirmation(columns):
    (expected,) = (heading for heading, cells in columns.items() if cells is OBSERVED)
    assert expected in [roles.observed for roles in list_proposals(columns)]


@pytest.mark.parametrize(
    "names",
    [
        ("home_actual", "away_actual", "home_pred", "away_pred"),
        ("tmax", "tmin", "pred tmax", "pred tmin"),
        ("Actual", "Revenue_Actual", "Forecast", "Revenue_Forecast"),
    ],
)
def test_each_outcome_is_proposed_with_its_own_prediction(names):
    columns = dict(
        zip(
            names,
            (OBSERVED, PREDICTED_B, OBSERVED + RNG.normal(0, 2, ROW_COUNT), PREDICTED_B + RNG.normal(0, 2, ROW_COUNT)),
            strict=True,
        )
    )
    assert sorted(list_proposals(columns)[:2]) == sorted([Roles(names[0], [names[2]]), Roles(names[1], [names[3]])])


def test_weights_follow_headings_and_options():
    for heading in ("weights", "Earned exposure", "sample_weight"):
        assert infer_roles(UNNAMED_MODEL | {heading: EXPOSURE}, amounts="none") == Roles("Actual", ["Smith"], heading)
    assert infer_roles(UNNAMED_MODEL | {"Weight": EXPOSURE}, weights="None") == Roles("Actual", ["Smith"])
    two_weight_columns = UNNAMED_MODEL | {"Weight": EXPOSURE, "Exposure": EXPOSURE**2}
    assert {roles.weights for roles in list_proposals(two_weight_columns)} == {"Exposure", "Weight", ""}
    assert infer_roles(two_weight_columns, weights="exposure") == Roles("Actual", ["Smith"], "Exposure")
    assert infer_roles({"Actual weight": OBSERVED, "Predicted weight": PREDICTED_A}) == Roles(
        "Actual weight", ["Predicted weight"]
    )


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Weight", RNG.normal(3000, 500, ROW_COUNT)),
        ("w", EXPOSURE),
        ("exposure", RNG.integers(1, 6, ROW_COUNT)),
        ("Exposure", PREDICTED_B / 90),
    ],
)
def test_ambiguous_weight_heading_requires_confirmation(heading, cells):
    assert [roles.weights for roles in list_proposals({heading: cells} | NAMED_MODEL)] == ["", heading]


def test_options_select_columns_by_heading_or_letter():
    columns = {
        "Net  sales": OBSERVED,
        "D": PREDICTED_A,
        "my_model": PREDICTED_B,
        "Store": np.arange(ROW_COUNT) % 7,
        "MASE scale": EXPOSURE,
    }
    options = {"observed": "NETSALES", "model": ["d", "My Model"], "by": "E", "cluster": "store"}
    schema = load_without_confirmation(build_source(columns, left=2), **options).column_schema
    roles = (Role.OBSERVED, Role.MODEL, Role.GROUP, Role.CLUSTER, Role.MASE_SCALE)
    assert [schema[role] for role in roles] == [(0,), (1, 2), (3,), (3,), (4,)]
    assert 'no column "Smyth"' in get_error_message(UNNAMED_MODEL, model="Smyth")
    assert "chosen twice" in get_error_message(UNNAMED_MODEL, observed="A", model="Actual")


def test_duplicate_model_headings_require_column_letters():
    duplicate_columns = [("Actual", OBSERVED), ("Forecast", PREDICTED_A), ("forecast ", PREDICTED_B)]
    for options in ({}, {"model": "FORECAST"}):
        assert "Forecast (column B), forecast (column C)" in get_error_message(duplicate_columns, **options)
    assert load_without_confirmation(duplicate_columns, model=["B", "C"]).column_schema[Role.MODEL] == (1, 2)
    assert infer_roles([*UNNAMED_MODEL.items(), ("Note", ["x"] * ROW_COUNT), ("Note", ["y"] * ROW_COUNT)]).models == [
        "Smith"
    ]


def test_headerless_table_requires_observed_option():
    source = build_source({1: np.arange(ROW_COUNT), 2: OBSERVED, 3: PREDICTED_A, 4: PREDICTED_B}, has_header=False)
    assert infer_outcome(source).proposals[0].keywords["observed"] == ("B",)
    assert load_without_confirmation(source, observed="B").column_schema[Role.MODEL] == (2, 3)


def test_errors_option_selects_signed_error_columns():
    errors = {
        "Case": np.arange(ROW_COUNT),
        "Smith": OBSERVED - PREDICTED_A,
        "Jones": OBSERVED - PREDICTED_B,
        "weights": EXPOSURE,
    }
    assert infer_roles(errors, errors=True) == list_proposals(errors)[0] == Roles("", ["Smith", "Jones"], "weights")
    assert infer_roles(
        UNNAMED_MODEL | {"Error": OBSERVED - PREDICTED_A, "Abs error": abs(OBSERVED - PREDICTED_A)}, errors=True
    ) == Roles("", ["Error"])
    assert "looks observed" in get_error_message(UNNAMED_MODEL, errors=True)
    assert "one or the other" in get_error_message(UNNAMED_MODEL, errors=True, observed="Actual")


def test_errors_option_requires_confirmation_of_nonnegative_column():
    columns = {"Smith": OBSERVED - PREDICTED_A, "Jones": abs(OBSERVED - PREDICTED_B)}
    assert [roles.models for roles in list_proposals(columns, errors=True)] == [["Smith"], ["Smith", "Jones"]]
    assert infer_roles(columns, errors=True, model="Jones").models == ["Jones"]


def test_amount_column_equal_to_rate_times_exposure_is_not_scored():
    amounts = {"Exposure": EXPOSURE, "Actual cost": OBSERVED * EXPOSURE, "Forecast cost": PREDICTED_A * EXPOSURE}
    dataset = load_without_confirmation(NAMED_MODEL | amounts)
    assert get_roles(dataset) == Roles("Actual", ["Forecast"], "Exposure")
    assert dataset.column_schema.amount_columns == ()


def test_claim_counts_are_proposed_as_weights_of_severities():
    claim_counts = np.where(np.arange(ROW_COUNT) % 10, 1, 2)
    dataset = load_first_proposal(NAMED_MODEL | {"Exposure": EXPOSURE, "numclaims": claim_counts})
    assert get_roles(dataset).weights == "numclaims"


def test_unnamed_quantiles_attach_to_only_enclosed_model():
    columns = NAMED_MODEL | {"ETS": PREDICTED_B, "q10": PREDICTED_A - 5, "q90": PREDICTED_A + 5}
    (quantile_set,) = load_first_proposal(columns).column_schema.quantile_sets
    assert (quantile_set.point_column, quantile_set.columns_by_level) == (1, {0.1: 3, 0.9: 4})


def test_model_count_above_limit_raises_error(monkeypatch):
    monkeypatch.setattr("regxl.limits.MAX_MODELS", 2)
    assert infer_roles(UNNAMED_MODEL | {"Jones": PREDICTED_B}).models == ["Smith", "Jones"]
    assert "limit is 2" in get_error_message(
        UNNAMED_MODEL | {"Jones": PREDICTED_B, "Lee": (PREDICTED_A + PREDICTED_B) / 2}
    )


def test_claims_are_detected_after_many_rating_factors():
    rng = np.random.default_rng(0)
    row_count = 600
    rate, exposure = rng.lognormal(-2, 0.6, row_count), rng.uniform(0.05, 1, row_count).round(3)
    factors = {f"age {index}": rng.integers(18, 90, row_count) for index in range(25)}
    claims = {"exposure": exposure, "claim_count": rng.poisson(rate * exposure), "pred_glm": rate.round(5)}
    assert infer_roles(factors | claims) == Roles("claim_count", ["pred_glm"], "exposure")
