"""Inference on realistic tables: model output, insurance data and demand plans."""

import numpy as np
import pytest

from regxl.options import Role
from tests.inference.outcomes import (
    Roles,
    compute_maes,
    get_error_message,
    infer_outcome,
    infer_roles,
    list_proposals,
    load_first_proposal,
    load_without_confirmation,
)

ROW_COUNT = 120


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.fixture
def exam(rng):
    """Integer marks, earlier marks with the same distribution, an input on another scale, and two fitted models."""
    hours, previous_marks = rng.gamma(9, 100, ROW_COUNT).round(), rng.normal(60, 11, ROW_COUNT).round()
    fitted = 0.85 * previous_marks + 0.01 * hours
    marks = (fitted + rng.normal(0, 5, ROW_COUNT)).round()
    return {
        "before": previous_marks,
        "hours": hours,
        "Actual": marks,
        "lm": fitted + 1 / 3,
        "rf": fitted + rng.normal(size=ROW_COUNT),
    }


@pytest.mark.parametrize("models", [["pred_lr", "pred_rf"], [".fitted"], ["prediction_label"], ["fit"]])
def test_only_column_on_scale_of_fitted_values_is_observed(rng, models):
    area = 1500 * rng.lognormal(0, 0.3, ROW_COUNT)
    predicted = {model: 170 * area * rng.lognormal(0, 0.03, ROW_COUNT) for model in models}
    columns = {"area": area, "price": 170 * area * rng.lognormal(0, 0.1, ROW_COUNT), **predicted}
    assert infer_roles(columns) == Roles("price", models)


@pytest.mark.parametrize("order", ["before hours Actual lm rf", "Actual lm rf before hours"])
def test_input_on_observed_scale_is_omitted_from_first_proposal(exam, order):
    assert list_proposals({heading: exam[heading] for heading in order.split()})[0] == Roles("Actual", ["lm", "rf"])


def test_month_flags_do_not_make_table_wide(exam):
    flags = {
        month: 1 * (np.arange(ROW_COUNT) % 12 == index) for index, month in enumerate(["jan", "feb", "mar", "apr"])
    }
    assert infer_roles(flags | {"Sales": exam["Actual"], "lm": exam["lm"]}) == Roles("Sales", ["lm"])


def test_accurate_model_is_not_classified_as_error_column(rng):
    observed = rng.normal(5000, 900, ROW_COUNT)
    columns = {
        "Actual": observed,
        "lm": observed + rng.normal(0, 1, ROW_COUNT),
        "rf": observed + rng.normal(0, 200, ROW_COUNT),
        "kids": rng.random(ROW_COUNT),
    }
    assert infer_roles(columns) == Roles("Actual", ["lm", "rf"])


def test_unnamed_shrunken_model_is_proposed(rng):
    columns = {
        "actual": rng.normal(0, 0.02, ROW_COUNT),
        "arima": rng.normal(0, 0.001, ROW_COUNT),
        "Net": rng.normal(0, 0.002, ROW_COUNT),
    }
    assert Roles("actual", ["arima", "Net"]) in list_proposals(columns)


def test_unnamed_signed_error_requires_confirmation(rng):
    observed = rng.normal(0, 10, ROW_COUNT)
    model = 0.5 * observed + rng.normal(0, 4, ROW_COUNT)
    assert len(list_proposals({"Actual": observed, "Smith": model, "Jones": observed - model})) > 1


def test_rows_differing_in_one_input_do_not_make_table_long(rng):
    inputs = {name: rng.integers(0, 6, ROW_COUNT) for name in ("rooms", "floors", "baths")}
    observed = 900 + 37 * inputs["rooms"] + 101 * inputs["floors"] + 13 * inputs["baths"]
    columns = inputs | {
        "garden": rng.integers(0, 2, ROW_COUNT),
        "Actual": observed,
        "pred": observed + rng.normal(0, 9, ROW_COUNT),
    }
    assert len(load_first_proposal(columns).cases) == ROW_COUNT


def test_state_label_act_is_not_observed_label(exam, rng):
    columns = {"State": rng.choice(["ACT", "NSW"], ROW_COUNT), "mark": exam["Actual"], "mark_hat": exam["lm"]}
    assert infer_roles(columns) == Roles("mark", ["mark_hat"])


def test_schema_with_invalid_cells_is_not_proposed(exam):
    columns = {"before": ["inf", *exam["before"][1:]], "Actual": exam["Actual"], "pred": exam["lm"]}
    assert list_proposals(columns) == [Roles("Actual", ["pred"])]
    assert 'B2 holds "12 kg"' in get_error_message(columns | {"Actual": ["12 kg", *exam["Actual"][1:]]})


def test_unnamed_exposure_requires_confirmation(rng):
    rate, years = 300 * rng.lognormal(0, 0.6, 1500), rng.uniform(0.05, 1, 1500).round(3)
    cost = (rng.poisson(rate * years / 1500) * rng.gamma(2, 750, 1500)).round(2)
    columns = {"Jahre": years, "Actual": cost / years, "glm": rate}
    assert list_proposals(columns)[0] == Roles("Actual", ["glm"], "Jahre")


def test_error_columns_of_many_models_are_not_scored(rng):
    observed = rng.gamma(2, 50, ROW_COUNT)
    models = {f"Team {index} pred": observed * rng.lognormal(0, 0.7, ROW_COUNT) for index in range(12)}
    errors = {f"Gap {index}": abs(observed - values) for index, values in enumerate(models.values())}
    assert infer_roles({"Actual": observed} | models | errors).models == list(models)


def test_independent_option_allows_missing_cluster_label(exam):
    stores = [None if row == 7 else f"S{row // 4}" for row in range(ROW_COUNT)]
    columns = {"Store": stores, "Actual": exam["Actual"], "Forecast": exam["lm"]}
    assert infer_outcome(columns).proposals[0].keywords == {"cluster": ("Store",)}
    assert "A9" in infer_outcome(columns).reasons[0]
    assert len(load_without_confirmation(columns, independent=True).cases) == ROW_COUNT


@pytest.mark.parametrize("unit", [365, 52, 12])
def test_exposure_in_days_weeks_or_months_is_converted_to_years(rng, unit):
    exposure = np.ceil(unit * np.minimum(rng.uniform(0.03, 1.5, 3000), 1))
    frequency = 0.12 * rng.lognormal(0, 0.5, 3000)
    claims = rng.poisson(frequency * exposure / unit)
    columns = {"Exposure": exposure, "Claims": claims, "glm": frequency}
    expected = {"glm": pytest.approx(np.average(np.abs(claims / exposure * unit - frequency), weights=exposure))}
    assert compute_maes(load_first_proposal(columns)) == expected
    assert compute_maes(load_first_proposal(columns, amounts="observed")) == expected


@pytest.mark.parametrize(("exposure_unit", "rate_unit"), [(1, 1), (1000, 1), (1, 1000)])
def test_death_counts_are_converted_to_mortality_rates(rng, exposure_unit, rate_unit):
    lives, rates = (3000 * rng.lognormal(0, 0.8, 60)).round(), 0.002 * np.exp(np.arange(60) * 0.07)
    deaths = rng.poisson(lives * rates)
    columns = {"Exposure": lives / exposure_unit, "Actual deaths": deaths, "Gompertz": rates * rate_unit}
    expected = rate_unit * np.average(abs(deaths / lives - rates), weights=lives)
    assert compute_maes(load_first_proposal(columns)) == {"Gompertz": pytest.approx(expected)}


@pytest.mark.parametrize("period", ["P{}", "FY24 M{:02}", "2024.{:02}", "{:03}.2024"])
def test_series_are_detected_in_any_period_format(rng, period):
    mean = np.repeat(200 * rng.lognormal(0, 0.7, 15), 12)
    labels = {
        "Material": [f"A{index // 12}" for index in range(180)],
        "Period": [period.format(index % 12 + 1) for index in range(180)],
    }
    dataset = load_without_confirmation(
        labels | {"Actual": (mean * rng.lognormal(0, 0.2, 180)).round(), "Forecast": mean}
    )
    assert (dataset.get_heading(Role.CLUSTER), dataset.get_heading(Role.KEY)) == ("Material", "Material and Period")


@pytest.mark.parametrize("prefix", ["Revenue", "Sum"])
def test_dash_after_measure_name_is_not_subtraction(rng, prefix):
    actual = 50 * rng.lognormal(0, 0.4, ROW_COUNT)
    forecast = actual + rng.normal(0, 2, ROW_COUNT)
    columns = {f"{prefix} - Actual": actual, f"{prefix} - Forecast": forecast, "Actual - Forecast": actual - forecast}
    assert infer_roles(columns) == Roles(f"{prefix} - Actual", [f"{prefix} - Forecast"])


def test_year_to_date_values_are_all_cases(rng):
    actual, forecast = (np.cumsum(rng.integers(80, 120, (4, 3)), axis=1).ravel() for _ in range(2))
    labels = {"Account": np.repeat(list("wxyz"), 3), "Month": ["Jan", "Feb", "Mar"] * 4}
    dataset = load_without_confirmation(labels | {"Actual": actual, "Forecast": forecast})
    assert compute_maes(dataset) == {"Forecast": pytest.approx(np.abs(actual - forecast).mean())}


def test_total_label_on_every_row_is_not_summary(exam):
    assert (
        len(
            load_without_confirmation(
                {"Segment": ["Total"] * ROW_COUNT, "Actual": exam["Actual"], "pred": exam["lm"]}
            ).cases
        )
        == ROW_COUNT
    )


def test_numeric_headings_are_quantile_levels(exam):
    quantiles = {level: exam["lm"] + 20 * (level - 0.5) for level in (0.1, 0.3, 0.5, 0.7, 0.9)}
    cases = load_without_confirmation({"target": exam["Actual"], "mean": exam["lm"] + 0.4} | quantiles).cases
    assert (cases.names, list(cases.quantiles[0])) == (("mean",), list(quantiles))


def test_tool_bounds_attach_to_renamed_point_forecast(exam):
    bounds = {"yhat_lower": exam["lm"] - 8, "yhat_upper": exam["lm"] + 8}
    assert infer_roles({"observado": exam["Actual"], "predicho": exam["lm"]} | bounds).models == ["predicho"]


def test_long_table_keeps_error_like_model_name_and_partial_bounds(exam):
    names = ["naive", "ETS", "ETS + RF residual"]
    forecasts = np.concatenate([exam["before"], exam["lm"], exam["rf"]])
    has_bounds = np.repeat([False, True, False], ROW_COUNT)
    columns = {
        "id": np.tile(np.arange(ROW_COUNT), 3),
        "model": np.repeat(names, ROW_COUNT),
        "actual": np.tile(exam["Actual"], 3),
    }
    bounds = {
        f"{side}_95": np.where(has_bounds, forecasts + offset, None) for side, offset in (("lower", -9), ("upper", 9))
    }
    cases = load_without_confirmation(columns | {"forecast": forecasts} | bounds).cases
    assert (list(cases.names), len(cases), list(map(len, cases.quantiles))) == (names, ROW_COUNT, [0, 2, 0])


def test_repeated_predictions_with_blank_label_are_not_subtotal(exam):
    repeated = {name: np.append(exam[name][0], exam[name][:-1]) for name in ("lm", "rf")}
    columns = {"Grade": ["high", None, *["low", "high"] * (ROW_COUNT // 2 - 1)], "Actual": exam["Actual"]}
    assert len(load_without_confirmation(columns | repeated).cases) == ROW_COUNT


def test_bounds_without_point_forecast_require_confirmation(exam):
    bounds = {"band_p10": exam["lm"] - 8, "band_p90": exam["lm"] + 8}
    proposals = list_proposals({name: exam[name] for name in ("Actual", "lm", "rf")} | bounds)
    assert [roles.models for roles in proposals] == [["lm", "rf"], ["lm", "rf", "band"]]


def test_model_like_category_labels_are_proposed_as_side_by_side(rng):
    observed = rng.integers(1, 5, ROW_COUNT)
    columns = {
        "Roof": rng.choice(["Flat", "Hip", "Gable"], ROW_COUNT),
        "Actual": observed,
        "pred": observed + rng.normal(0, 0.3, ROW_COUNT),
    }
    assert len(load_first_proposal(columns).cases) == ROW_COUNT


def test_misspelt_observed_label_is_offered_as_candidate(exam):
    columns = {"SKU": list("AABB"), "Measure": ["Actual.", "Forecast", "Actual", "Forecast"]}
    periods = {f"2024-0{month}": exam["Actual"][4 * month : 4 * month + 4] for month in (1, 2, 3)}
    ambiguity = infer_outcome(columns | periods).proposals[0].ambiguities[0]
    assert ambiguity.candidates == ({"observed": ("Actual.",)}, {"observed": ("Actual",)})
