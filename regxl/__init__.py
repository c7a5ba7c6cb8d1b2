"""Score regression models on the same cases, and learn why the metrics disagree."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

from regxl.api.intervals import coverage, wis, wql
from regxl.api.result import Result, compare
from regxl.api.scores import (
    accuracy,
    actual_to_expected,
    bias,
    deviance,
    gini,
    huber,
    maape,
    mae,
    mape,
    mase,
    maxae,
    mdape,
    mean_error,
    medae,
    mpe,
    mse,
    pinball,
    r2,
    rmse,
    rmsle,
    rmsse,
    smape,
    theil_u,
    tracking,
    wape,
)
from regxl.api.tables import compare_table
from regxl.core.significance import Verdict
from regxl.errors import ErrorValue, InputError
from regxl.formulas.evaluation import evaluate
from regxl.version import __version__

__all__ = [
    "ErrorValue",
    "InputError",
    "Result",
    "Verdict",
    "__version__",
    "accuracy",
    "actual_to_expected",
    "bias",
    "compare",
    "compare_table",
    "coverage",
    "deviance",
    "evaluate",
    "gini",
    "huber",
    "maape",
    "mae",
    "mape",
    "mase",
    "maxae",
    "mdape",
    "mean_error",
    "medae",
    "mpe",
    "mse",
    "pinball",
    "r2",
    "rmse",
    "rmsle",
    "rmsse",
    "smape",
    "theil_u",
    "tracking",
    "wape",
    "wis",
    "wql",
]
