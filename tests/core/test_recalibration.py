"""Isotonic fits, the decomposition, Murphy dominance and A/E intervals, against other libraries and brute force."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from model_diagnostics import scoring
from pytest import approx
from scipy import stats

from regxl.core.cases import Labels
from regxl.core.decomposition import Decomposer
from regxl.core.experience import compute_experience
from regxl.core.isotonic import fit_recalibration
from regxl.core.metric_names import parse_metric
from regxl.core.murphy import choose_murphy_thresholds, find_worst_threshold
from regxl.core.scores import Scorer
from tests.core.builders import build_cases
from tests.support import get_shared_path


def decompose_score(cases, metric):
    """Return the miscalibration, discrimination and uncertainty of model 0, after checking that they add up."""
    decomposition = Decomposer(Scorer(cases), parse_metric(metric)).decompose_model(0)
    assert decomposition.score == approx(
        decomposition.miscalibration - decomposition.discrimination + decomposition.uncertainty
    )
    return [decomposition.miscalibration, decomposition.discrimination, decomposition.uncertainty]


@pytest.mark.parametrize(
    ("dataset_name", "columns", "expected"),
    [
        ("solubility_test", ["solubility", "prediction", "weight"], [0.108814, 4.043858, 4.503403]),
        ("carparts_holdout", ["actual", "ma12"], [0.036530, 0.157064, 1.352653]),
        ("carparts_holdout", ["actual", "naive"], [0.890925, 0.062049, 1.352653]),
    ],
)
def test_decomposition_of_real_holdouts_matches_reference_values(dataset_name, columns, expected):
    observed, predicted, *weights = pd.read_csv(get_shared_path(f"data/{dataset_name}.csv"))[columns].to_numpy(float).T
    cases = build_cases(observed, predicted, weights=next(iter(weights), None))
    assert decompose_score(cases, "RMSE") == approx(expected, abs=5e-7)


@pytest.mark.parametrize(
    ("metric", "scoring_function", "is_weighted"),
    [
        ("MSE", scoring.SquaredError(), True),
        ("Poisson", scoring.PoissonDeviance(), True),
        ("Gamma", scoring.GammaDeviance(), True),
        ("Pinball(0.9)", scoring.PinballLoss(0.9), False),
        ("Pinball(0.5)", scoring.PinballLoss(0.5), False),
    ],
)
def test_decomposition_matches_model_diagnostics(metric, scoring_function, is_weighted):
    rng = np.random.default_rng(0)
    predicted = rng.gamma(4, 1, 300)
    observed = rng.gamma(2, predicted**1.2 / 2)
    weights = rng.uniform(0.1, 1, 300) if is_weighted else None
    reference = scoring.decompose(observed, predicted, weights, scoring_function=scoring_function)
    expected = [reference[name][0] for name in ("miscalibration", "discrimination", "uncertainty")]
    assert decompose_score(build_cases(observed, predicted, weights=weights), metric) == approx(expected, rel=1e-9)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.75])
def test_weighted_quantile_fit_is_the_optimal_monotone_fit(level):
    rng = np.random.default_rng(0)
    monotone_fits = np.array(list(combinations_with_replacement(range(6), 5)))
    for _ in range(15):
        observed = rng.integers(0, 6, 12) * 1.0
        ranks = rng.integers(0, 5, 12)
        weights = rng.uniform(0.1, 1, 12)
        fitted = fit_recalibration(observed, ranks * 1.0, weights, level).predicted
        assert (fitted[:, None] <= fitted)[ranks[:, None] <= ranks].all()
        errors = observed - np.vstack([fitted, monotone_fits[:, ranks]])
        losses = np.maximum(level * errors, (level - 1) * errors) @ weights
        assert losses[0] == approx(losses[1:].min())


@pytest.mark.parametrize(("row_count", "expected"), [(29, False), (30, True)])
def test_recalibration_advice_requires_thirty_nonzero_cases(row_count, expected):
    observed = np.resize([9.0, 11.0], row_count)
    decomposer = Decomposer(Scorer(build_cases(observed, np.full(row_count, 20))), parse_metric("RMSE"))
    decomposition = decomposer.decompose_model(0)
    assert decomposition.needs_recalibrating is expected
    assert decomposition.gain_metric == "RMSE"
    assert decomposition.most_gain == approx(1 - observed.std() / np.sqrt(np.mean((observed - 20) ** 2)))


def test_recalibration_to_mostly_zeros_is_not_advised():
    observed = np.tile([0, 0, 6], 40)
    decomposition = Decomposer(Scorer(build_cases(observed, np.full(120, 5))), parse_metric("MAE")).decompose_model(0)
    assert (decomposition.fits_zeros, decomposition.needs_recalibrating) == (True, False)
    assert decomposition.most_gain == approx(1 - 6 / 11)


def test_step_of_zeros_has_a_finite_deviance():
    # The fit is 0, 0, 2, 4, which is perfect.
    miscalibration, discrimination, uncertainty = decompose_score(build_cases([0, 0, 2, 4], [1, 2, 3, 4]), "Poisson")
    assert miscalibration == approx((2 + 4 + 2 * (2 * np.log(2 / 3) + 1)) / 4)
    assert discrimination == approx(uncertainty)


def test_per_case_scale_acts_as_a_weight():
    observed, predicted, scale = np.random.default_rng(0).gamma(2, 1, (3, 50))
    weighted = np.array(decompose_score(build_cases(observed, predicted, weights=1 / scale), "MAE")) * np.mean(
        1 / scale
    )
    assert decompose_score(build_cases(observed, predicted, scales={"MASE": scale}), "MASE") == approx(weighted)


@pytest.mark.parametrize("metric", ["MSE", "MAE", "Tweedie(1.5)"])
def test_recalibration_is_advised_for_bias_and_not_for_noise(metric):
    rng = np.random.default_rng(0)
    advice_counts = np.zeros(2)
    for _ in range(15):
        mean = rng.lognormal(4, 0.4, 500)
        decomposer = Decomposer(
            Scorer(build_cases(mean * rng.gamma(50, 0.02, 500), mean, mean * 1.2)), parse_metric(metric)
        )
        advice_counts += [decomposer.decompose_model(model).needs_recalibrating for model in (0, 1)]
    assert advice_counts[0] <= 1
    assert advice_counts[1] == 15


def test_murphy_dominance_matches_a_grid_search():
    rng = np.random.default_rng(0)
    grid = (np.arange(-6, 15)[:, None] + [1e-6, 0.5, 1 - 1e-6]).reshape(-1, 1)
    for _ in range(60):
        observed = rng.integers(0, 9, 5) * 1.0
        weights = rng.integers(1, 4, 5) * 1.0
        errors = rng.integers(-4, 5, 5)
        models = observed + np.trunc(errors * rng.uniform(-0.4, 1.3, 5)), observed + errors
        scores, rival_scores = (
            np.where((predicted > grid) != (observed > grid), np.abs(observed - grid), 0) @ weights
            for predicted in models
        )
        threshold = find_worst_threshold(build_cases(observed, *models, weights=weights), 0, 1)
        assert (threshold is None) == (scores <= rival_scores + 1e-9).all()


def test_worst_threshold_can_be_either_endpoint_of_a_segment():
    assert [find_worst_threshold(build_cases([0], [prediction], [0]), 0, 1) for prediction in (5, -5)] == [5, -5]


def test_murphy_thresholds_resolve_a_narrow_range_among_large_values():
    cases = build_cases([10, 12, 1000, 2000], [20, 22, 1000, 2000], [10, 12, 1060, 2060])
    thresholds = choose_murphy_thresholds(cases)
    assert 10 <= find_worst_threshold(cases, 0, 1) <= 22
    assert ((thresholds > 10) & (thresholds < 22)).sum() > 10 and (thresholds[0], thresholds[-1]) == (10, 2060)


def test_experience_interval_for_signed_values_is_the_t_interval():
    observed = np.random.default_rng(0).normal(1, 2, 30)
    (experience,) = compute_experience(build_cases(observed, [2] * 30), [0], Labels(np.zeros(30, np.intp), ["all"]), [])
    assert [experience.lower[0], experience.upper[0]] == approx(
        stats.ttest_1samp(observed / 2, 0).confidence_interval()
    )


def test_clustered_experience_interval_is_the_t_interval_of_cluster_means():
    rng = np.random.default_rng(0)
    clusters = np.arange(40) // 5
    observed = rng.normal(0, 3, 8)[clusters] + rng.normal(size=40)
    levels = Labels(np.zeros(40, np.intp), ["all"])
    (experience,) = compute_experience(build_cases(observed, [1] * 40), [0], levels, [clusters])
    expected = stats.ttest_1samp(observed.reshape(8, 5).mean(axis=1), 0).confidence_interval()
    assert [experience.lower[0], experience.upper[0]] == approx(expected)


def test_experience_bounds_for_non_negative_values_solve_the_score_equation():
    observed = np.array([1.0, 4, 2, 9, 3, 5])
    levels = Labels(np.zeros(6, np.intp), ["all"])
    (experience,) = compute_experience(build_cases(observed, [1] * 6), [0], levels, [])
    squared_margin = (stats.t.isf(0.025, 5) * stats.sem(observed)) ** 2
    assert experience.lower[0] < experience.ratio[0] == 4 < experience.upper[0]
    for bound in (experience.lower[0], experience.upper[0]):
        assert (bound - 4) ** 2 == approx(squared_margin * bound / 4)


def test_level_without_claims_takes_its_upper_bound_from_all_claims():
    levels = Labels(np.repeat([0, 1, 2], [4, 3, 1]), list("abc"))
    (experience,) = compute_experience(build_cases([0, 0, 0, 0, 2, 6, 4, 0], [1] * 8), [0], levels, [])
    dispersion = (2**2 + 6**2 + 4**2) / (2 + 6 + 4)
    assert [experience.lower[0], experience.upper[0]] == approx([0, stats.t.isf(0.025, 3) ** 2 * dispersion / 4])
    assert np.isnan([experience.lower[2], experience.upper[2]]).all()


def draw_noise(rng, distribution, weights, series):
    """Return multiplicative noise with mean 1."""
    row_count = len(weights)
    if distribution == "claims":
        return rng.poisson(0.1 * weights) * rng.lognormal(-1.125, 1.5, row_count) / (0.1 * weights)
    noise = rng.gamma(5, 0.2, row_count)
    return noise * rng.gamma(10, 0.1, row_count)[series] if distribution == "series" else noise


# With about 16 claims per level, the tail is under-sampled and the coverage is lower.
@pytest.mark.parametrize(("distribution", "min_coverage"), [("claims", 0.87), ("sales", 0.92), ("series", 0.92)])
def test_experience_intervals_cover_the_true_ratio(distribution, min_coverage):
    rng = np.random.default_rng(0)
    series = np.arange(180_000) // 10
    level_count = 600
    levels = Labels(series % level_count, range(level_count))
    means = rng.lognormal(0, 0.5, len(series))
    weights = rng.uniform(0.1, 1, len(series))
    cases = build_cases(means * draw_noise(rng, distribution, weights, series), means, weights=weights)
    (experience,) = compute_experience(cases, [0], levels, [series] if distribution == "series" else [])
    is_covered = (np.array(experience.lower) < 1) & (np.array(experience.upper) > 1)
    assert min_coverage < is_covered.mean() <= 0.99
