"""Results do not change with the order of the rows or of the columns, or with the units."""

import numpy as np
import pytest

from regxl.options import Role
from tests.inference.outcomes import compute_maes, load_without_confirmation

NAMED_MODELS = ["Forecast", "pred_rf", "ETS", "Naive", "glm"]
UNNAMED_MODELS = ["Smith", "Jones", "N-BEATS", "予測", "B"]


def build_holdout(rng):
    """Return the columns of labels and inputs, and the columns that are scored, the observed one first."""
    series_count, period_count = rng.integers(1, 6), rng.integers(12, 30)
    mean = np.repeat(rng.uniform(100, 400, series_count), period_count) * rng.lognormal(
        0, 0.2, series_count * period_count
    )
    has_only_models = rng.random() < 0.5
    models = rng.choice(UNNAMED_MODELS if has_only_models else NAMED_MODELS, rng.integers(1, 5), replace=False).tolist()
    scored_columns = {heading: mean * rng.lognormal(0, 0.1, len(mean)) for heading in ["Actual", *models]}
    unscored_columns = {
        "Item": np.repeat([f"item {number}" for number in range(series_count)], period_count),
        "Month": np.tile([f"{2020 + month // 12}-{month % 12 + 1:02}" for month in range(period_count)], series_count),
    }
    if not has_only_models:
        unscored_columns["Footfall"] = rng.uniform(1e9, 2e9, len(mean))
    return unscored_columns, scored_columns


def summarize_result(columns):
    dataset = load_without_confirmation(columns)
    return compute_maes(dataset), len(dataset.cases), [dataset.get_heading(role) for role in (Role.TIME, Role.CLUSTER)]


@pytest.mark.parametrize("seed", range(3))
def test_results_are_invariant_to_order_and_units(seed):
    rng = np.random.default_rng(seed)
    unscored_columns, scored_columns = build_holdout(rng)
    expected = {
        name: np.abs(scored_columns["Actual"] - cells).mean() for name, cells in list(scored_columns.items())[1:]
    }
    maes, *structure = summarize_result(unscored_columns | scored_columns)
    assert maes == pytest.approx(expected)

    factor = 10.0 ** rng.integers(-3, 4) * rng.choice([1, 0.3048, 1.1])
    columns = unscored_columns | {heading: cells * factor for heading, cells in scored_columns.items()}
    rows = rng.permutation(len(scored_columns["Actual"]))
    shuffled = {heading: columns[heading][rows] for heading in rng.permutation(list(columns)).tolist()}
    new_maes, *new_structure = summarize_result(shuffled)
    assert new_maes == pytest.approx({name: mae * factor for name, mae in expected.items()})
    assert new_structure == structure
