"""Amounts, counts and rates with an exposure."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import mean_poisson_deviance

import regxl
from tests.dataset.loading import compute_maes, get_load_error, list_proposals, load_dataset, load_maes
from tests.ranges import make_column
from tests.support import get_shared_path

RNG = np.random.default_rng(12)
POLICY_COUNT = 5000
EXPOSURE = np.minimum(RNG.uniform(0.05, 1.8, POLICY_COUNT), 1).round(4)
FREQUENCY = RNG.lognormal(-1.5, 0.5, POLICY_COUNT)
COUNTS = RNG.poisson(FREQUENCY * EXPOSURE)
COSTS = (COUNTS * 1500 * RNG.lognormal(-0.3, 0.8, POLICY_COUNT)).round(2)
RATE = COSTS / EXPOSURE
TARIFF = 1400 * FREQUENCY
EXPECTED_MAE = np.average(np.abs(RATE - TARIFF), weights=EXPOSURE)
EXPECTED_AE = COSTS.sum() / (TARIFF * EXPOSURE).sum()
COLUMNS_BY_AMOUNTS = {
    "none": (RATE, TARIFF),
    "observed": (COSTS, TARIFF),
    "both": (COSTS, TARIFF * EXPOSURE),
    "predicted": (RATE, TARIFF * EXPOSURE),
}
"""The observed and predicted columns for each value of the option `amounts`."""


def compute_mae_and_ae(dataset):
    cases = dataset.cases
    predicted = cases.predicted[cases.names.index("glm")]
    return compute_maes(dataset)["glm"], (cases.observed @ cases.weights) / (predicted @ cases.weights)


@pytest.fixture(scope="module")
def motor_data():
    return pd.read_csv(get_shared_path("data/datacar_holdout.csv"))


@pytest.mark.parametrize("amounts", COLUMNS_BY_AMOUNTS)
@pytest.mark.parametrize("unit", [1, 365])
def test_amounts_are_inferred_from_the_values(amounts, unit):
    observed, predicted = COLUMNS_BY_AMOUNTS[amounts]
    columns = {
        "Exposure": EXPOSURE * unit,
        "Actual": observed if amounts in ("observed", "both") else observed / unit,
        "glm": predicted if amounts in ("predicted", "both") else predicted / unit,
    }
    assert compute_mae_and_ae(load_dataset(columns)) == approx((EXPECTED_MAE / unit, EXPECTED_AE))


@pytest.mark.parametrize("amounts", COLUMNS_BY_AMOUNTS)
def test_amounts_option_selects_the_divided_columns(amounts):
    observed, predicted = COLUMNS_BY_AMOUNTS[amounts]
    dataset = load_dataset({"Years": EXPOSURE, "Actual": observed, "glm": predicted}, exposure="Years", amounts=amounts)
    assert compute_mae_and_ae(dataset) == approx((EXPECTED_MAE, EXPECTED_AE))
    for option in (amounts, None):
        result = regxl.compare(observed, {"glm": predicted}, exposure=EXPOSURE, amounts=option)
        assert result.scores.loc["MAE", "glm"] == approx(EXPECTED_MAE)


def test_weights_do_not_divide_amounts():
    expected = np.average(np.abs(COSTS - TARIFF), weights=EXPOSURE)
    columns = {"Exposure": EXPOSURE, "Actual": COSTS, "glm": TARIFF}
    assert load_maes(columns, weights="Exposure") == {"glm": approx(expected)}
    assert regxl.mae(COSTS, TARIFF, EXPOSURE) == approx(expected)


def test_counts_are_scored_as_frequencies():
    models = {"true_model": FREQUENCY, "low_model": FREQUENCY * EXPOSURE.mean()}
    frame = pd.DataFrame({"Exposure": EXPOSURE, "Actual": COUNTS, **models})
    scores = regxl.compare_table(frame, metric="Deviance(1)").scores.loc["Deviance(1)"]
    for name, predicted in models.items():
        assert scores[name] == approx(mean_poisson_deviance(COUNTS / EXPOSURE, predicted, sample_weight=EXPOSURE))


def test_models_may_mix_amounts_and_rates():
    gbm = 1500 * FREQUENCY**0.9
    maes = load_maes({"Exposure": EXPOSURE, "Incurred": COSTS, "glm": TARIFF * EXPOSURE, "gbm": gbm})
    assert maes == approx({"glm": EXPECTED_MAE, "gbm": np.average(np.abs(RATE - gbm), weights=EXPOSURE)})


@pytest.mark.parametrize("observed", [None, "cost", "per year"])
def test_amount_and_its_rate_give_the_same_scores(observed):
    columns = {"exposure": EXPOSURE, "n": COUNTS, "cost": COSTS, "per year": RATE, "glm": TARIFF}
    dataset = load_dataset(columns, observed=observed) if observed else list_proposals(columns)[0].data.dataset
    assert compute_mae_and_ae(dataset) == approx((EXPECTED_MAE, EXPECTED_AE))


def test_amounts_in_few_rows_require_confirmation():
    columns = {"Exposure": [0.9, 0.8, 1], "Actual": [210.5, 99, 305], "glm": [200, 120, 290]}
    proposals = list_proposals(columns, exposure="Exposure")
    observed = {proposal.keywords["amounts"]: list(proposal.data.dataset.cases.observed) for proposal in proposals}
    assert observed[("none",)] == [210.5, 99, 305]
    assert observed[("observed",)] == approx([210.5 / 0.9, 99 / 0.8, 305])


@pytest.mark.parametrize("amounts", ["none", "observed", "both"])
def test_exposure_with_an_unknown_heading_is_proposed(amounts):
    observed, predicted = COLUMNS_BY_AMOUNTS[amounts]
    proposal = list_proposals({"Laufzeit": EXPOSURE, "Actual": observed, "glm": predicted})[0]
    assert compute_mae_and_ae(proposal.data.dataset) == approx((EXPECTED_MAE, EXPECTED_AE))


@pytest.mark.parametrize(
    ("keywords", "expected_option"),
    [
        ({"amounts": "both"}, "exposure"),
        ({"amounts": "some"}, "amounts"),
        ({"exposure": "k", "weights": "j"}, "weights"),
        ({"season": 12}, "history"),
    ],
)
def test_inapplicable_option_is_an_error(keywords, expected_option):
    columns = {"Actual": [105, 98, 120, 131], "A": [100, 99, 118, 125], "j": [7, 7, 2, 2], "k": [1, 3, 1, 2]}
    assert expected_option in str(get_load_error(columns, **keywords)).casefold()


@pytest.mark.parametrize("amounts", COLUMNS_BY_AMOUNTS)
def test_amounts_with_weights_are_reported(amounts):
    observed, predicted = COLUMNS_BY_AMOUNTS[amounts]
    result = regxl.compare(observed, {"glm": predicted}, EXPOSURE)
    assert (result.amounts_against_rates is not None) == (amounts != "none")


def test_explain_formula_warns_of_amounts_with_weights():
    rows = regxl.evaluate("REG_EXPLAIN", *(make_column(*values.tolist()) for values in (COSTS, TARIFF, EXPOSURE)))
    assert any("are amounts" in line for (line,) in rows)


def test_volume_weights_are_not_reported_as_exposure():
    rng = np.random.default_rng(1)
    observed, predicted = rng.lognormal(5, 1, 500) * rng.lognormal(0, 0.2, (2, 500))
    assert regxl.compare(observed, {"A": predicted}, observed).amounts_against_rates is None


def test_motor_amounts_score_as_rates(motor_data):
    for glm in (motor_data.glm * motor_data.exposure, motor_data.glm):
        dataset = load_dataset({"Exposure": motor_data.exposure, "Incurred": motor_data.claim_cost, "glm": glm})
        assert compute_mae_and_ae(dataset) == approx((551.574171, 1.125004), abs=2e-4)


def test_small_samples_of_rates_are_not_reported_as_amounts(motor_data):
    for seed in range(20):
        sample = motor_data.sample(200, random_state=seed)
        result = regxl.compare(sample.pure_premium, sample[["flat", "glm", "gbm"]], sample.exposure)
        assert result.amounts_against_rates is None, seed


def test_severity_is_proposed_with_claim_counts_as_weights():
    has_claim = COUNTS > 0
    counts = COUNTS[has_claim]
    severity = COSTS[has_claim] / counts
    predicted = 1500 * np.random.default_rng(2).lognormal(0, 0.1, len(counts))
    columns = {"Exposure": EXPOSURE[has_claim], "Anzahl": counts, "Actual": severity, "glm": predicted}
    expected = np.average(np.abs(severity - predicted), weights=counts)
    assert compute_maes(list_proposals(columns)[0].data.dataset) == {"glm": approx(expected)}
