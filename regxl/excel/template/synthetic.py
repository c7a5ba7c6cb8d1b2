"""Synthetic data for the template's pricing and demand sheets.

Only `Random.random` is called, since its sequence for a seed is the same in every Python version.
"""

import math
from random import Random
from statistics import fmean
from typing import Any

POLICY_COUNT = 1500
PART_COUNT = 8
HISTORY_MONTHS = 24
HOLDOUT_MONTHS = 12


def generate_policies() -> dict[str, list[Any]]:
    """Return columns of claim cost per policy-year. Current rates use only the area; proposed ones add driver age."""
    rng = Random(3)
    rows = []
    for number in range(1, POLICY_COUNT + 1):
        urban_score = rng.random()
        youth_score = rng.random()
        area_factor = math.exp(urban_score - 0.5)
        driver_factor = math.exp(2.4 * (youth_score - 0.5))
        exposure = round(min(0.25 + 1.2 * rng.random(), 1), 2)
        claim_count = _sample_poisson(rng, 0.2 * area_factor * driver_factor * exposure)
        cost = sum(-500 * math.log(rng.random() * rng.random() * rng.random()) for _ in range(claim_count))
        rates = (round(300 * area_factor * 1.26), round(300 * area_factor * driver_factor))
        rows.append(
            (
                f"P{number:04}",
                "ABCD"[int(4 * urban_score)],
                round(78 - 60 * youth_score),
                exposure,
                round(cost / exposure),
                *rates,
            )
        )
    return _transpose_to_columns(
        ("Policy", "Area", "Driver age", "Exposure", "Observed rate", "Current", "Proposed"), rows
    )


def generate_demand() -> tuple[dict[str, list[Any]], list[int]]:
    """Return monthly sales of slow and fast parts with three one-month forecasts, and the first part's history."""
    rng = Random(5)
    rows = []
    histories = []
    for part, level in enumerate((6, 0.3, 0.4, 0.5, 0.3, 1.2, 0.6, 2.5)[:PART_COUNT]):
        sales = []
        for _ in range(HISTORY_MONTHS + HOLDOUT_MONTHS):
            level *= math.exp(0.5 * (rng.random() - 0.5))
            sales.append(_sample_poisson(rng, level))
        smoothed = fmean(sales[:12])
        for month, units_sold in enumerate(sales):
            if month >= HISTORY_MONTHS:
                forecasts = (sales[month - 1], round(fmean(sales[month - 12 : month]), 2), round(smoothed, 2))
                rows.append((f"Part {'ABCDEFGH'[part]}", month - HISTORY_MONTHS + 1, units_sold, *forecasts))
            smoothed += 0.3 * (units_sold - smoothed)
        histories.append(sales[:HISTORY_MONTHS])
    return _transpose_to_columns(("Part", "Month", "Actual", "Naive", "Average", "Smoothed"), rows), histories[0]


def _sample_poisson(rng: Random, mean: float) -> int:
    count = 0
    product = rng.random()
    while product > math.exp(-mean):
        count += 1
        product *= rng.random()
    return count


def _transpose_to_columns(headings: tuple[str, ...], rows: list[Any]) -> dict[str, list[Any]]:
    return dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True))
