"""Small seeded samples of the simulations in tests/benchmarks/verdicts.py, which measures the rates precisely."""

from functools import partial

import pytest

import regxl
from tests.benchmarks import verdicts

HOLDOUT_COUNT = 100
# A true rate of 10%, plus two standard errors of a sample of HOLDOUT_COUNT.
MAX_FALSE_POSITIVE_RATE = 0.16

PANEL = partial(verdicts.simulate_panel, series_count=40, period_count=12)
DEPENDENT_DESIGNS = {
    "series effects": partial(PANEL, series_effect=2),
    "period shocks": partial(PANEL, period_shock=1),
    "series effects and period shocks": partial(PANEL, series_effect=1, period_shock=1),
    "unlabelled series sorted by period": partial(PANEL, series_effect=2, labels=None, order="periods"),
    "unlabelled series with labelled periods": partial(PANEL, series_effect=2, labels="time"),
    "unlabelled series with labelled, sorted periods": partial(PANEL, series_effect=2, labels="time", order="periods"),
    "autocorrelated errors": partial(verdicts.simulate_ar1_series, row_count=120, rho=0.9),
    "linear forecasts": partial(verdicts.simulate_trends, row_count=120, rho=0.8),
    "rising series": partial(verdicts.simulate_rising_series, row_count=40, rho=0.9),
    "cumulative forecasts": partial(verdicts.simulate_cumulative_values, row_count=30, forecasts="noisy"),
    "interleaved products": partial(
        verdicts.simulate_interleaved_products, product_count=3, period_count=48, series_effect=1
    ),
    "repeated cross-validation": partial(verdicts.simulate_repeated_cross_validation, case_count=40, repeat_count=8),
    "constant forecasts of a random walk": partial(verdicts.simulate_flat_forecasts, step_count=18),
    "heavy-tailed claims": partial(verdicts.simulate_opposite_biases, row_count=100, sigma=2),
}


@pytest.mark.parametrize("name", DEPENDENT_DESIGNS)
def test_false_positives_are_rare_where_the_t_test_is_invalid(name):
    t_test_rate, regxl_rate = verdicts.measure_rejection_rates(DEPENDENT_DESIGNS[name], HOLDOUT_COUNT)
    assert regxl_rate <= MAX_FALSE_POSITIVE_RATE < t_test_rate


@pytest.mark.parametrize(
    "design",
    [
        partial(verdicts.simulate_normal_errors, row_count=300, effect_size=3),
        partial(verdicts.simulate_sorted_rows, row_count=100, effect_size=3),
        partial(verdicts.simulate_rising_series, row_count=60, rho=0, effect_size=4),
        partial(verdicts.simulate_independent_rows, row_count=300, period_count=3, effect_size=3),
        partial(verdicts.simulate_panel, series_count=2, period_count=100, effect_size=3),
    ],
    ids=["unlabelled", "sorted", "rising", "three periods", "two series"],
)
def test_independent_rows_retain_most_of_the_power_of_the_t_test(design):
    t_test_rate, regxl_rate = verdicts.measure_rejection_rates(design, HOLDOUT_COUNT)
    assert regxl_rate >= 0.8 * t_test_rate > 0.4


def test_true_risks_significantly_beat_a_flat_rate():
    design = partial(verdicts.simulate_true_risks, row_count=5000, metric="Deviance(1.5)")
    assert verdicts.measure_rejection_rates(design, 15)[1] >= 0.4


@pytest.mark.parametrize(
    "design",
    [
        partial(verdicts.simulate_normal_errors, row_count=40, model_count=3),
        partial(verdicts.simulate_demand, series_count=15, period_count=6),
        partial(verdicts.simulate_weighted_claims, row_count=1000, model_count=2),
        partial(verdicts.simulate_flat_forecasts, step_count=12),
    ],
    ids=lambda design: design.func.__name__,
)
def test_benchmark_leads_equal_those_of_compare(design):
    for arguments in verdicts.generate_holdouts(design, 4):
        assert repr(verdicts.find_leads(**arguments)) == repr(regxl.compare(**arguments).leads)
