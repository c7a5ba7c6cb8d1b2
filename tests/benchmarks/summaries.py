"""How often a clean table is flagged, and how often a pasted summary without a label is missed.

python -m tests.benchmarks.summaries [TABLES_PER_KIND]
"""

import sys

import numpy as np

from regxl.cells.area import Area, Column
from regxl.cells.table import Table
from regxl.inference.summaries import find_summary_rows

LENGTHS = (3, 4, 5, 6, 7, 8, 10, 12, 12, 13, 18, 24, 36, 52, 100, 300)


def _add_forecast(rng, observed, noise, decimals=0, minimum=0.0):
    return [observed, np.maximum(observed + rng.normal(0, noise, len(observed)), minimum).round(decimals)]


def _draw_intermittent(rng, row_count):
    return rng.poisson(rng.choice([0.2, 0.5, 1]), row_count) * 1.0


def _draw_lumpy(rng, row_count):
    return (rng.random(row_count) < 0.4) * rng.geometric(rng.choice([0.5, 0.2, 0.05]), row_count) * 1.0


def _add_naive(series):
    return [series[1:], series[:-1]]


def _draw_seasonal(rng, row_count):
    level = rng.choice([20, 100, 1000]) * (1 + 0.3 * np.sin(np.arange(row_count) / 2 + rng.uniform(0, 6)))
    return [rng.poisson(level) * 1.0, level.round()]


def _draw_claims(rng, row_count):
    exposure, rate = rng.uniform(0.1, 1, row_count).round(2), rng.gamma(9, 30, row_count).round(2)
    return [((rng.random(row_count) < 0.2) * rng.lognormal(6.5, 1.2, row_count) / exposure).round(2), rate, exposure]


def _draw_year_to_date(rng, row_count):
    months = rng.choice([3, 6, 12])
    amounts = np.repeat(_add_forecast(rng, rng.integers(5, 300, row_count) * 10.0, 30), months, axis=1)[:, :row_count]
    return list(amounts * (np.arange(row_count) % months + 1))


KINDS = {
    "signed errors, -3 to 3": lambda rng, row_count: [rng.integers(-3, 4, row_count) * 1.0],
    "signed errors, whole": lambda rng, row_count: [rng.normal(0, 10 ** rng.uniform(0.5, 3.7), row_count).round()],
    "signed errors, decimals": lambda rng, row_count: [
        (3 * rng.standard_t(3, row_count) + rng.normal()).round(rng.integers(1, 4))
    ],
    "signed errors, two models": lambda rng, row_count: _add_forecast(
        rng, rng.normal(0, 8, row_count).round(), 3, minimum=-np.inf
    ),
    "history of counts": lambda rng, row_count: [rng.poisson(rng.choice([1, 3, 10, 100]), row_count) * 1.0],
    "history, intermittent": lambda rng, row_count: [_draw_intermittent(rng, row_count)],
    "history, lumpy": lambda rng, row_count: [_draw_lumpy(rng, row_count)],
    "small integers, unrelated": lambda rng, row_count: list(
        rng.integers(0, rng.choice([3, 6, 10]), (2, row_count)) * 1.0
    ),
    "small integers, close": lambda rng, row_count: _add_forecast(
        rng, rng.poisson(rng.choice([2, 5]), row_count) * 1.0, 0.8
    ),
    "intermittent against naive": lambda rng, row_count: _add_naive(_draw_intermittent(rng, row_count + 1)),
    "lumpy against a smooth forecast": lambda rng, row_count: [
        _draw_lumpy(rng, row_count),
        rng.gamma(4, 0.3, row_count).round(2),
    ],
    "lumpy against a flat forecast": lambda rng, row_count: [_draw_lumpy(rng, row_count), np.full(row_count, 2.0)],
    "packs of twelve": lambda rng, row_count: [
        12 * column for column in _add_forecast(rng, rng.poisson(3, row_count) * 1.0, 1)
    ],
    "skewed whole numbers": lambda rng, row_count: _add_forecast(
        rng, rng.lognormal(rng.uniform(2, 6), 1, row_count).round(), 5
    ),
    "seasonal demand": _draw_seasonal,
    "amounts, two decimals": lambda rng, row_count: _add_forecast(rng, rng.gamma(4, 50, row_count).round(2), 20, 2),
    "cumulative": lambda rng, row_count: [column.cumsum() for column in _draw_seasonal(rng, row_count)],
    "year to date": _draw_year_to_date,
    "geometric": lambda rng, row_count: list(
        (rng.uniform(5, 50, (2, 1)) * rng.uniform(1.1, 3) ** (np.arange(row_count) % 24)).round()
    ),
    "sorted by size": lambda rng, row_count: _add_forecast(
        rng, np.sort(rng.lognormal(6, 1, row_count)).round()[::-1], 20
    ),
    "rates with exposure": _draw_claims,
}


def find_rows(columns):
    """Return the excluded rows and the ambiguous rows of a table of numbers."""
    area = Area([Column(np.array(column, float)) for column in columns], len(columns[0]), len(columns))
    rows = find_summary_rows(Table.from_area(area, [""] * len(columns), has_header=False))
    return np.union1d(rows.totals, rows.averages).tolist(), rows.ambiguous.tolist()


def count_false_positives(kind, table_count, rng):
    """Return how many clean tables have an excluded row, and how many have an ambiguous row."""
    results = [find_rows(KINDS[kind](rng, rng.choice(LENGTHS))) for _ in range(table_count)]
    return np.sum([[bool(excluded), bool(ambiguous)] for excluded, ambiguous in results], axis=0)


def insert_summaries(columns, summarize, group_size=None, is_above=False):
    """Return the columns with a summary for each group, and the indexes of the summaries."""
    values = np.array(columns)
    blocks = []
    rows = []
    group_size = group_size or values.shape[1]
    for start in range(0, values.shape[1], group_size):
        group = values[:, start : start + group_size]
        rows.append(start + len(rows) + (0 if is_above else group.shape[1]))
        summary = summarize(group, axis=1)[:, None]
        blocks += [summary, group] if is_above else [group, summary]
    return list(np.hstack(blocks)), rows


SUMMARIES = {
    "total below": (np.sum,),
    "total above": (np.sum, None, True),
    "rounded total": (lambda group, axis: group.sum(axis).round(),),
    "stale total": (lambda group, axis: (0.93 * group.sum(axis)).round(2),),
    "average": (np.mean,),
    "average to 2 decimals": (lambda group, axis: group.mean(axis).round(2),),
    "subtotals of 3": (np.sum, 3),
    "subtotals of 6, above": (np.sum, 6, True),
    "averages of 6": (np.mean, 6),
}


def count_misses(kind, summary, table_count, rng):
    """Return how many tables have a summary that is scored as a case, with no ambiguous row to confirm."""
    miss_count = 0
    for _ in range(table_count):
        columns, expected = insert_summaries(KINDS[kind](rng, rng.choice([12, 24, 36, 120])), *SUMMARIES[summary])
        excluded, ambiguous = find_rows(columns)
        miss_count += not ambiguous and excluded != expected
    return miss_count


if __name__ == "__main__":
    table_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000
    rng = np.random.default_rng(1)
    trial_count = table_count // 20
    print(f"Of {table_count} clean tables: excluded, ambiguous. Missed of {trial_count}: {'; '.join(SUMMARIES)}")
    for kind in KINDS:
        misses = (count_misses(kind, summary, trial_count, rng) for summary in SUMMARIES)
        print(f"{kind:32}", *(f"{count:4}" for count in (*count_false_positives(kind, table_count, rng), *misses)))
