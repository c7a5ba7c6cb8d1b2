"""Generated holdouts with known scores, random headings, extra inputs, summary rows and amounts.

`python -m tests.inference.synthetic_tables [FIRST COUNT]` infers the schema of each and counts the outcomes."""

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from regxl.confirmation import LoadedData, load_or_confirm
from regxl.dataset.sources import FileSource
from regxl.errors import InputError
from regxl.options import LoadOptions
from tests.cli_runner import write_csv
from tests.inference.outcomes import compute_maes

OBSERVED = ["Actual", "actuals", "Observed", "y", "y_true", "OBS", "Truth", "Istwert", "Réel", "observado", "Measured"]
OBSERVED += ["Actual sales", "Outcome", "Demand"]
UNINFORMATIVE = ["Target", "Result", "実績", "Факт", "Toteuma"]
PREDICTED = ["Forecast", "pred_2", "ets", "AutoARIMA", "glm", "yhat", "Prognose", "Prévision", "B", "Model 7", "naive"]
MISLEADING = ["CatBoost", "N-BEATS", "Version 2", "Age", "Price", "Count", "Height", "Last year", "Store", "Run 3"]
MISLEADING += ["point_price_only", "MA (N=3)", "Budget", "x1", "Size", "Rank", "Stock", "Week", "Index", "Sigma"]
FOREIGN = ["予測", "Прогноз", "Ennuste", "Tahmin", "Alter", "Größe", "Température", "التوقع", "Väärtus", "Ponto"]
INPUTS = ["Age", "Temperature", "Promo", "Price", "Rooms", "Income", "Forecast version", "Model year", "True north"]
SUMMARIES = ["Total", "Summe", "YTD", "", "Portfolio", "合計", "All", "zorb"]


@dataclass
class SyntheticTable:
    columns: dict
    maes: dict
    """The expected MAE of each model, computed before amounts and summary rows are added."""
    case_count: int
    observed: str


def draw_holdout(rng):
    """Return random observed values, their means, and an exposure or None."""
    row_count = int(rng.choice([8, 12, 24, 60, 200, 600, 2000]))
    level = 10 ** rng.uniform(0.5, 5)
    match kind := rng.choice(["regression", "demand", "trend", "signed", "intermittent", "counts", "costs"]):
        case "regression":
            mean = level * (1 + rng.uniform(0.05, 0.3) * rng.normal(size=row_count))
            return mean + mean.std() * rng.uniform(0.2, 1) * rng.normal(size=row_count), mean, None
        case "demand":
            mean = (20 + level) * rng.lognormal(0, rng.uniform(0.3, 1.2), row_count)
            return (mean * rng.lognormal(0, 0.25, row_count)).round(), mean, None
        case "trend":
            mean = level * (1 + np.linspace(0, rng.uniform(0.1, 1), row_count) + 0.1 * np.sin(np.arange(row_count) / 2))
            return mean * rng.lognormal(0, 0.04, row_count), mean, None
        case "signed":
            mean = level * rng.normal(size=row_count)
            return mean + level * rng.uniform(0.3, 1.2) * rng.normal(size=row_count), mean, None
        case "intermittent":
            mean = rng.lognormal(-0.7, 0.8, max(row_count, 60))
            return rng.poisson(mean).astype(float), mean, None
    row_count = max(row_count, 600)
    exposure, frequency = (
        np.minimum(rng.uniform(0.03, rng.uniform(1, 2), row_count), 1).round(3),
        rng.lognormal(-2, 0.5, row_count),
    )
    counts = rng.poisson(frequency * exposure)
    if kind == "counts":
        return counts / exposure, frequency, exposure
    return (counts * 2000 * rng.lognormal(-0.5, 1, row_count)).round(2) / exposure, 2000 * frequency, exposure


def draw_distinguishable_input(rng, mean, observed):
    """Return a random input column that can be distinguished from a model.

    An input with the mean of `observed` is rounded to the decimals of `observed`, since with the models' decimals no
    evidence would separate it from them."""
    values = draw_input(rng, mean)
    if values.dtype.kind in "Ui" or abs(values.mean() - mean.mean()) > 0.3 * max(abs(mean.mean()), mean.std()):
        return values
    return values if np.array_equal(values, values.round()) else round_like(observed, values * 3001 / 3000)


def round_like(observed, values):
    return values.round(next(decimals for decimals in range(7) if np.array_equal(observed, observed.round(decimals))))


def draw_input(rng, mean):
    """Return an input column of random type and scale, correlated with `mean` in half of the draws."""
    row_count = len(mean)
    signal = (mean - mean.mean()) / mean.std() * rng.choice([0, 1]) + rng.normal(size=row_count)
    return [
        (signal > 0.5).astype(int),
        np.digitize(signal, [-1, -0.3, 0.3, 1]) + 1,
        (45 + 11 * signal).round().clip(18, 95),
        (10 ** rng.uniform(-2, 6) * np.exp(0.4 * signal)).round(4),
        (10 ** rng.uniform(-2, 4) * signal).round(4),
        rng.choice(["North", "South", "East", "Sum", "Mean"], row_count),
    ][rng.integers(6)]


def generate_table(seed):
    rng = np.random.default_rng(seed)
    observed, mean, exposure = draw_holdout(rng)
    row_count = len(observed)
    used_headings = set()

    def draw_heading(*pools):
        while True:
            pool = pools[rng.integers(len(pools))]
            text = pool[rng.integers(len(pool))] if pool else "".join(rng.choice(list("bdfgklmprstvz"), 5)).title()
            if text.casefold() not in used_headings:
                used_headings.add(text.casefold())
                return text

    models = {}
    for _ in range(rng.integers(1, 6)):
        noise, bias = rng.uniform(0.1, 0.7) * rng.normal(size=row_count), rng.uniform(0.95, 1.05)
        is_skewed = mean.min() > 0 and mean.std() > 0.35 * mean.mean()
        values = mean * np.exp(noise * np.log(mean).std()) if is_skewed else mean + noise * mean.std()
        models[draw_heading(PREDICTED, PREDICTED, MISLEADING, FOREIGN, [])] = (values * bias).round(4)
    heading = draw_heading(UNINFORMATIVE, []) if rng.random() < 0.05 else draw_heading(OBSERVED)
    columns = {heading: observed.round(6), **models}
    weights = np.ones(row_count)
    if exposure is not None:
        weights, sides = exposure, rng.choice(["none", "observed", "both"])
        columns |= {heading: (observed * exposure).round(6)} if sides != "none" else {}
        columns |= {model: (values * exposure).round(7) for model, values in models.items() if sides == "both"}
        columns[draw_heading(["Exposure", "earned_exposure", "EXPO"] * 4 + ["Duration", "Risikojahre"])] = exposure
    maes = {model: np.average(np.abs(observed - values), weights=weights) for model, values in models.items()}

    scored_headings = list(columns)
    for _ in range(rng.integers(0, 5)):
        columns[draw_heading(INPUTS, MISLEADING, FOREIGN, [])] = draw_distinguishable_input(rng, mean, columns[heading])
    if seed % 50 == 49:
        last_year = 0.7 * columns[heading] + 0.3 * rng.permutation(columns[heading])
        columns[draw_heading(INPUTS, MISLEADING, FOREIGN, [])] = round_like(columns[heading], last_year)
    if rng.random() < 0.2:
        errors = columns[heading] - columns[next(iter(models))]
        columns[draw_heading(["Error", "Resid"], FOREIGN, [])] = (
            errors if rng.random() < 0.5 else np.abs(errors)
        ).round(6)
    columns = {text: list(columns[text].tolist()) for text in rng.permutation(list(columns)).tolist()}
    label = draw_heading(["Item", "Case", "Month"], FOREIGN, [])
    columns = {label: [f"c{row}" for row in range(row_count)], **columns}
    if rng.random() < 0.3:
        add_summaries(
            rng, columns, label, scored_headings, weights if exposure is not None and sides == "none" else None
        )
    return SyntheticTable(columns, maes, row_count, heading)


def add_summaries(rng, columns, label, scored_headings, weights):
    """Insert into `columns` a sum or an average at the top or the bottom, or a subtotal after each run of rows."""
    row_count = len(columns[label])
    text = SUMMARIES[rng.integers(len(SUMMARIES))]
    kind = rng.choice(["bottom", "top", "average", "runs"])
    runs = (
        [(start, min(start + row_count // 4, row_count)) for start in range(0, row_count, row_count // 4)]
        if kind == "runs"
        else [(0, row_count)]
    )
    for heading, cells in columns.items():
        numbers = list(cells)
        for start, end in reversed(runs):
            run_values = numbers[start:end]
            cell = text if heading == label else None
            if heading in scored_headings and weights is not None and heading != scored_headings[-1]:
                cell = float(np.average(run_values, weights=weights[start:end]))
            elif heading in scored_headings:
                cell = float(np.mean(run_values) if kind == "average" and weights is None else np.sum(run_values))
            cells.insert(start if kind == "top" else end, round(cell, 4) if isinstance(cell, float) else cell)


class Outcome(StrEnum):
    CORRECT = "correct without confirmation"
    FIRST_PROPOSAL = "first proposal correct"
    LATER_PROPOSAL = "later proposal correct"
    NOT_PROPOSED = "no proposal correct"
    INCORRECT = "incorrect without confirmation"
    INPUT_ERROR = "input error"


def classify_outcome(table, directory, proposal_count=3):
    source = FileSource(write_csv(Path(directory, "holdout.csv"), table.columns))
    try:
        result = load_or_confirm([source], LoadOptions(), proposal_count)
    except InputError:
        return Outcome.INPUT_ERROR
    if isinstance(result, LoadedData):
        return Outcome.CORRECT if is_correct(table, result.dataset) else Outcome.INCORRECT
    are_correct = [is_correct(table, proposal.data.dataset) for proposal in result.proposals]
    if are_correct[0]:
        return Outcome.FIRST_PROPOSAL
    return Outcome.LATER_PROPOSAL if any(are_correct) else Outcome.NOT_PROPOSED


def is_correct(table, dataset):
    maes = compute_maes(dataset)
    if maes.keys() != table.maes.keys() or len(dataset.cases) != table.case_count:
        return False
    return all(np.isclose(maes[model], mae, rtol=1e-4) for model, mae in table.maes.items())


def print_outcomes(tables):
    """Print the count of each Outcome. `tables` yields pairs of a name and a SyntheticTable."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as directory:
        for name, table in tables:
            outcome = classify_outcome(table, directory)
            counts[outcome] += 1
            if outcome in (Outcome.INCORRECT, Outcome.INPUT_ERROR):
                print(name, outcome, flush=True)
    print({str(outcome): counts[outcome] for outcome in Outcome})


if __name__ == "__main__":
    first_seed, count = map(int, sys.argv[1:] or (0, 2000))
    print_outcomes((seed, generate_table(seed)) for seed in range(first_seed, first_seed + count))
