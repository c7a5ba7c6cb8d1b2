"""regxl as a whole process, start-up included, against each peer in a process of its own."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from tests.benchmarks.data import make_holdout, make_panel, write_review_workbook
from tests.benchmarks.timing import compare_with_peer

SKLEARN_SCRIPT = """
import sys, pandas as pd
from sklearn import metrics
frame = pd.read_csv(sys.argv[1]).dropna()
for name in frame.columns[1:-1]:
    for metric in (metrics.mean_absolute_error, metrics.root_mean_squared_error, metrics.median_absolute_error):
        print(metric(frame.actual, frame[name], sample_weight=frame.weights))
"""
POLARS_SCRIPT = """
import sys, polars as pl
from utilsforecast import evaluation, losses
print(evaluation.evaluate(pl.read_csv(sys.argv[1]), [losses.mae, losses.rmse, losses.bias], agg_fn="mean"))
"""
READ_EXCEL_SCRIPT = "import sys, pandas as pd; pd.read_excel(sys.argv[1], engine='calamine')"
FIRST_FORMULA_SCRIPT = "import regxl; assert regxl.evaluate('REG_MAE', [[10], [20], [35]], [[11], [22], [32]]) == 2"


def run_python(*arguments):
    # Without cached bytecode, a run would mostly time the compilation of its imports.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, env=environment)


def compare_report(work, row_count, path, peer, peer_script, target=None):
    write_report = partial(run_python, "-m", "regxl", "compare", path, "-o", path.with_name("report.xlsx"))
    run_peer = partial(run_python, "-c", peer_script, path)
    return compare_with_peer(work, row_count, write_report, peer, run_peer, target, duration=6)


def run_comparisons():
    run_formula, import_numpy = (partial(run_python, "-c", code) for code in (FIRST_FORMULA_SCRIPT, "import numpy"))
    yield compare_with_peer("Import and a first formula", 3, run_formula, "importing numpy", import_numpy, 0.7, 3)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "holdout.csv")
        for row_count in (100, 1_000_000):
            observed, models, weights = make_holdout(row_count, 4)
            pd.DataFrame({"actual": observed, **models, "weights": weights}).round(4).to_csv(path, index=False)
            peer = "pandas and scikit-learn, 3 metrics"
            yield compare_report("CSV to a full report", row_count, path, peer, SKLEARN_SCRIPT)
        panel = make_panel()
        panel.write_csv(path, float_precision=3)
        peer = "polars and utilsforecast, 3 metrics"
        yield compare_report("CSV of 30,000 series to a full report", len(panel), path, peer, POLARS_SCRIPT, 1)
        path = write_review_workbook(Path(directory, "review.xlsx"), 100_000)
        peer = "pandas with calamine, only reading"
        yield compare_report("Workbook with formulas to a full report", 100_000, path, peer, READ_EXCEL_SCRIPT)
