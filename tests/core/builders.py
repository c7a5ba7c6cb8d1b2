"""Builders of core inputs from plain lists."""

import numpy as np

from regxl.core.cases import Cases, Labels


def build_cases(observed, *models, weights=None, **fields):
    """Return Cases without an origin, whose `models` are named A, B and C."""
    predicted = tuple(np.asarray(values, float) for values in models)
    case_weights = None if weights is None else np.asarray(weights, float)
    return Cases(np.asarray(observed, float), predicted, tuple("ABC"[: len(models)]), None, case_weights, **fields)


def build_labels(values):
    names, codes = np.unique(values, return_inverse=True)
    return Labels(codes, names.tolist())
