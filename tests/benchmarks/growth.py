"""How each feature's time and peak memory grow from a usual size to ten times it.

The command runs inside this process, so that its start-up time does not hide its growth.
"""

import sys
import tempfile
import timeit
import tracemalloc
import uuid
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import pandas as pd

import regxl
from tests.benchmarks.data import (
    WEEK_COUNT,
    convert_to_cells,
    make_demand,
    make_policies,
    make_review,
    write_review_workbook,
)
from tests.benchmarks.timing import MAX_REPEATED_SECONDS, compare_with_tenth
from tests.cli_runner import run_cli

KEYS = ["sku", "week"]
CONFIRMATION_STATUS = 2
ROUND_COUNT = 2
_CACHE_TYPE = type(cache(int))


def make_long(row_count=20_000, model_count=4):
    frame = make_demand(row_count, model_count, factor_count=0)
    return frame.melt([*KEYS, "actual"], var_name="model", value_name="forecast").sample(frac=1, random_state=0)


def make_wide(row_count=20_000, week_count=WEEK_COUNT):
    long = make_demand(row_count, factor_count=0, week_count=week_count).melt(KEYS, var_name="measure")
    return long.pivot(index=["sku", "measure"], columns="week", values="value").reset_index()


def make_separate_tables(row_count=20_000, model_count=4):
    frame = make_demand(row_count, model_count, factor_count=0)
    forecasts = [frame[[*KEYS, name]].sample(frac=1, random_state=0) for name in frame.filter(like="forecast")]
    return [frame[[*KEYS, "actual"]], *forecasts]


def make_subtotals(row_count):
    frame = make_demand(row_count, factor_count=0).drop(columns="week")
    totals = frame.groupby("sku", sort=False).sum().reset_index()
    totals.index = totals.index * WEEK_COUNT + WEEK_COUNT - 0.5
    return pd.concat([frame, totals]).sort_index()


def make_ambiguous(row_count):
    """Return a table in which two columns could hold the observed values."""
    frame = make_demand(row_count).rename(columns={"actual": "actual units"})
    frame["actual orders"] = frame["actual units"] + 1 + frame.index % 3
    return frame


def make_total_series(row_count):
    """Return a table in which one series is the sum of the others, which a data check reports."""
    frame = make_demand(row_count, factor_count=0)
    total = frame.drop(columns="sku").groupby("week").sum().reset_index().assign(sku="Company")
    return pd.concat([frame, total], ignore_index=True)


def make_history(row_count):
    frame = make_demand(row_count, model_count=0, factor_count=0)
    return frame.assign(week=frame["week"] - pd.Timedelta(weeks=WEEK_COUNT))


class WorkBuilder:
    """Writes the input files of a benchmark, and returns the function to be timed."""

    def __init__(self, directory):
        self.directory = directory

    def create_path(self, suffix):
        return self.directory / f"{uuid.uuid4().hex}{suffix}"

    def write_csv(self, frame):
        path = self.create_path(".csv")
        frame.to_csv(path, index=False)
        return path

    def write_workbook(self, row_count, score_count=0):
        return write_review_workbook(self.create_path(".xlsx"), row_count, score_count)

    def write_report(self, frame):
        path = self.create_path(".xlsx")
        status, _, errors = run_cli("compare", self.write_csv(frame), "-o", path)
        assert status == 0, errors
        return path

    def build_command(self, *arguments, command="compare", expected_status=0):
        """A DataFrame among `arguments` is passed as a CSV file."""
        words = [self.write_csv(item) if isinstance(item, pd.DataFrame) else item for item in arguments]

        def run_command():
            status, _, errors = run_cli(command, *words, "-o", self.create_path(".xlsx"))
            assert status == expected_status, errors

        return run_command

    def build_confirmation(self, frame):
        return self.build_command(frame, expected_status=CONFIRMATION_STATUS)

    def build_review(self, row_count):
        frame = make_review(row_count)
        return self.build_command(frame, "--previous", self.write_report(frame[frame["week"] < frame["week"].max()]))

    def build_export(self, row_count):
        return self.build_command(self.write_workbook(row_count, row_count // WEEK_COUNT), command="export")


def build_python_call(source, *findings, **options):
    def read_findings():
        result = regxl.compare_table(source, **options)
        return [getattr(result, finding) for finding in findings or ["scores"]]

    return read_findings


def build_python_confirmation(frame):
    def request_confirmation():
        with suppress(regxl.InputError):
            raise AssertionError(regxl.compare_table(frame))

    return request_confirmation


def build_formula(name, frame, *arguments):
    """A text argument is a pattern for the headings of its columns. Any other is passed as it is."""
    ranges = [convert_to_cells(frame.filter(regex=item)) if isinstance(item, str) else item for item in arguments]

    def evaluate_formula():
        result = regxl.evaluate(name, *ranges)
        assert not isinstance(result[0][0] if isinstance(result, list) else result, regxl.ErrorValue), result

    return evaluate_formula


def list_command_features(builder):
    """Return (name, row count at a scale of 10, function that builds the work at a scale of 1 or 10)."""
    command = builder.build_command
    return [
        ("demand", 200_000, lambda scale: command(make_demand(20_000 * scale))),
        ("pricing", 200_000, lambda scale: command(make_policies(20_000 * scale))),
        ("50 models", 20_000, lambda scale: command(make_demand(model_count=5 * scale))),
        ("60 factors", 20_000, lambda scale: command(make_policies(factor_count=6 * scale))),
        ("90 quantiles", 20_000, lambda scale: command(make_demand(model_count=0, level_count=9 * scale))),
        ("by series", 200_000, lambda scale: command(make_demand(20_000 * scale), "--by", "sku")),
        ("schema, long", 200_000, lambda scale: command(make_long(20_000 * scale))),
        ("schema, wide", 200_000, lambda scale: command(make_wide(20_000 * scale))),
        ("schema, joined", 200_000, lambda scale: command(*make_separate_tables(20_000 * scale))),
        ("schema, subtotals", 200_000, lambda scale: command(make_subtotals(20_000 * scale))),
        ("schema, ambiguous", 200_000, lambda scale: builder.build_confirmation(make_ambiguous(20_000 * scale))),
        (
            "history",
            200_000,
            lambda scale: command(make_demand(20_000 * scale), "--history", make_history(20_000 * scale)),
        ),
        ("formula evidence", 50_000, lambda scale: command(builder.write_workbook(5_000 * scale))),
        ("checks", 200_000, lambda scale: builder.build_confirmation(make_total_series(20_000 * scale))),
        ("review page", 200_000, lambda scale: builder.build_review(20_000 * scale)),
        ("export", 20_000, lambda scale: builder.build_export(2_000 * scale)),
    ]


def list_python_features(builder):
    call = build_python_call
    return [
        ("schema, 50 long models", 20_000, lambda scale: call(make_long(model_count=5 * scale))),
        ("schema, 400 wide periods", 200_000, lambda scale: call(make_wide(20_000 * scale, 40 * scale))),
        ("schema, 40 tables", 20_000, lambda scale: call(make_separate_tables(model_count=4 * scale))),
        ("schema, ambiguous", 200_000, lambda scale: build_python_confirmation(make_ambiguous(20_000 * scale))),
        ("formula evidence", 50_000, lambda scale: call(builder.write_workbook(5_000 * scale))),
        ("checks", 200_000, lambda scale: build_python_confirmation(make_total_series(20_000 * scale))),
        ("review", 200_000, lambda scale: call(make_review(20_000 * scale), "decision", "top_errors", "latest_period")),
        ("paired tests, 50 models", 20_000, lambda scale: call(make_demand(model_count=5 * scale), "leads")),
        ("segments and A/E", 500_000, lambda scale: call(make_policies(50_000 * scale), "segments", "experience")),
        ("decomposition", 200_000, lambda scale: call(make_demand(20_000 * scale), "decomposition", metric="MAE")),
    ]


def list_formula_features():
    scored = "^actual", "^forecast"
    arguments = {
        "REG_COMPARE": (make_subtotals, *scored),
        "REG_EXPLAIN": (make_demand, *scored),
        "REG_BYGROUP": (make_demand, *scored, "sku"),
        "REG_RANK": (make_demand, *scored, None, None, "sku", "week"),
        "REG_TOPERRORS": (make_demand, *scored, "sku"),
        "REG_DISLOCATION": (make_policies, "claim_count", "pred_glm", "pred_gbm"),
        "REG_SEGMENTS": (make_policies, "claim_count", "^pred_", "^region|^age"),
        "REG_TIDY": (make_long, "."),
    }

    def build_scaled_formula(name, scale):
        make_frame, *patterns = arguments[name]
        return build_formula(name, make_frame(5_000 * scale), *patterns)

    return [(f"`{name}`", 50_000, partial(build_scaled_formula, name)) for name in arguments]


def clear_caches():
    """Clear regxl's `functools` caches, which would make a repeat of the usual size faster than a first run."""
    modules = [module for name, module in sys.modules.items() if name.startswith("regxl.")]
    for value in [value for module in modules for value in vars(module).values()]:
        if isinstance(value, _CACHE_TYPE):
            value.cache_clear()


def measure_seconds(function):
    """Return the best time of `function`, without caches. Work that takes long is timed once."""
    times = []
    while len(times) < ROUND_COUNT and sum(times) < MAX_REPEATED_SECONDS:
        clear_caches()
        times.append(timeit.timeit(function, "gc.enable()", number=1))
    return min(times)


def measure_peak_bytes(function):
    clear_caches()
    tracemalloc.start()
    function()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


def compare_sizes(name, row_count, build_work):
    usual, tenfold = build_work(1), build_work(10)
    usual()  # The first run imports modules.
    tenth_seconds, seconds = measure_seconds(usual), measure_seconds(tenfold)
    memory_growth = measure_peak_bytes(tenfold) / measure_peak_bytes(usual)
    return compare_with_tenth(f"{name} (memory {memory_growth:.1f}x)", row_count, seconds, tenth_seconds)


def run_comparisons():
    with tempfile.TemporaryDirectory() as directory:
        builder = WorkBuilder(Path(directory))
        features = {
            "Command": list_command_features(builder),
            "Python": list_python_features(builder),
            "Formula": list_formula_features(),
        }
        for interface, entries in features.items():
            for name, row_count, build_work in entries:
                yield compare_sizes(f"{interface}: {name}", row_count, build_work)
