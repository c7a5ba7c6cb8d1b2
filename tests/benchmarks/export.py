"""Exporting a workbook with 1,000 REG_ cells, against loading and saving it with openpyxl."""

import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path
from timeit import timeit

import openpyxl
import xlsxwriter

from regxl.export import export_workbook
from tests.benchmarks.data import make_holdout
from tests.benchmarks.timing import Comparison

ROW_COUNT, CALL_COUNT = 50_000, 1_000
METRICS = ("MAE", "RMSE", "WAPE", "ME", "R2")


def list_calls():
    """Return the formulas of each kind of workbook, by description."""
    size = ROW_COUNT // CALL_COUNT
    groups = zip(cycle(METRICS), range(2, ROW_COUNT + 2, size))
    return {
        f"each of {size} rows": [
            f"=REG_{metric}(Data!A{top}:A{top + size - 1},Data!B{top}:B{top + size - 1})" for metric, top in groups
        ],
        "whole columns": [f"=REG_PINBALL(Data!A:A,Data!B:B,{level / CALL_COUNT})" for level in range(CALL_COUNT)],
    }


def write_source(path, calls):
    observed, models, weights = make_holdout(ROW_COUNT, model_count=3)
    with xlsxwriter.Workbook(path) as workbook:
        data, scores = workbook.add_worksheet("Data"), workbook.add_worksheet("Scores")
        for index, (heading, values) in enumerate({"Actual": observed, **models, "Exposure": weights}.items()):
            data.write_column(0, index, [heading, *values.tolist()])
        scores.write_column(0, 0, calls)


def copy_with_openpyxl(source, destination):
    openpyxl.load_workbook(source).save(destination)


def run_comparisons():
    for description, calls in list_calls().items():
        with tempfile.TemporaryDirectory() as directory:
            source, copy, peer_copy = (Path(directory, f"{name}.xlsx") for name in ("source", "copy", "peer"))
            write_source(source, calls)
            seconds = timeit(partial(export_workbook, source, copy), "gc.enable()", number=1)
            peer_seconds = timeit(partial(copy_with_openpyxl, source, peer_copy), "gc.enable()", number=1)
        work = f"Export of 1,000 scores, {description}"
        yield Comparison(work, ROW_COUNT, seconds, "openpyxl, loading and saving", peer_seconds, 0.5)
