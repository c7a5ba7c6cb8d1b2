"""Numbers, formulas and scores as they appear in the messages of checks."""

from collections.abc import Mapping

import numpy as np

from regxl.cells.text import format_count
from regxl.core.cases import Mask
from regxl.dataset.dataset import Dataset

_MAX_LISTED_MODELS = 12
_MAX_NAME_LENGTH = 60
_MAX_FORMULA_LENGTH = 80
_WHOLE_NUMBER_THRESHOLD = 1000
"""From here up, four significant digits would round the integer part."""


def format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= _WHOLE_NUMBER_THRESHOLD else f"{value:.4g}"


def format_formula(cell: str, formula: str) -> str:
    """Return `C4 (=AVERAGE(B2:B4))`."""
    text = formula if len(formula) <= _MAX_FORMULA_LENGTH else f"{formula[:_MAX_FORMULA_LENGTH]}…"
    return f"{cell} ({text})"


def format_subset_scores(dataset: Dataset, subsets: Mapping[str, Mask]) -> str:
    """Return a sentence with each model's MAE on each subset of the cases; "" where rows were summed into cases."""
    if dataset.sum_labels is not None:
        return ""
    cases = dataset.cases
    weights = cases.weights_or_ones
    entries = []
    for model in cases.model_indexes[:_MAX_LISTED_MODELS]:
        errors = np.abs(cases.compute_errors(model))
        scores = [format_number(np.average(errors[mask], weights=weights[mask])) for mask in subsets.values()]
        entries.append(f"{cases.names[model][:_MAX_NAME_LENGTH]} {' / '.join(scores)}")
    if len(cases.names) > _MAX_LISTED_MODELS:
        entries.append(format_count(len(cases.names) - _MAX_LISTED_MODELS, "more model"))
    return f"MAE on {' / '.join(subsets)}: {'; '.join(entries)}."
