"""Counts the cases that each model lacks, since all models are compared on the cases that they share."""

import numpy as np

from regxl.cells.table import Table
from regxl.cells.text import format_count, format_list
from regxl.core.cases import Mask
from regxl.dataset.missing import find_missing_cells
from regxl.errors import InputError
from regxl.options import Role
from regxl.schema import ColumnSchema

_MAX_MODELS_LISTED = 12


def describe_gaps(table: Table, columns: ColumnSchema) -> list[str]:
    """Return remarks on the cases that a pivot or a join left incomplete. Raise InputError if none is complete."""
    is_case = table.build_case_mask()
    remarks = []
    for index in columns[Role.OBSERVED]:
        is_missing = is_case & find_missing_cells(table.columns[index])
        if is_missing.any():
            remarks.append(f"Cases with no observed value are left out: {np.count_nonzero(is_missing):,}.")
        is_case &= ~is_missing
    gaps_by_model: dict[str, Mask] = {}
    for index in columns[Role.MODEL]:
        model = table.pivot_labels.get(table.headings[index], table.headings[index])
        gaps_by_model[model] = gaps_by_model.get(model, False) | (is_case & find_missing_cells(table.columns[index]))
    return remarks + _describe_model_gaps(gaps_by_model, int(is_case.sum()))


def _describe_model_gaps(gaps_by_model: dict[str, Mask], case_count: int) -> list[str]:
    """Return remarks on the cases that each model lacks. Raise InputError if no case has every model."""
    gap_counts = np.sum(list(gaps_by_model.values()), axis=0)
    if not gap_counts.any():
        return []
    shared_count = case_count - np.count_nonzero(gap_counts)
    gap_descriptions = [f"{model[:60]} lacks {np.count_nonzero(gaps):,}" for model, gaps in gaps_by_model.items()]
    case_count_text = format_count(case_count, "case")
    remarks = [
        f"Of {case_count_text}, every model has {shared_count:,}: {format_list(gap_descriptions, _MAX_MODELS_LISTED)}."
    ]
    recoverable_counts = {model: np.count_nonzero(gaps & (gap_counts == 1)) for model, gaps in gaps_by_model.items()}
    sparsest_model = max(recoverable_counts, key=recoverable_counts.__getitem__)
    if len(recoverable_counts) > 1 and recoverable_counts[sparsest_model] > shared_count:
        other_models = format_list(
            [model for model in recoverable_counts if model != sparsest_model], _MAX_MODELS_LISTED
        )
        remarks.append(
            f"The gaps of {sparsest_model} remove most of the cases: without it there would be "
            f"{shared_count + recoverable_counts[sparsest_model]:,}. "
            f"To leave it out, name only the other models: {other_models}."
        )
    if not shared_count:
        raise InputError(" ".join(["The models have no case in common.", *remarks, "Check that their keys match."]))
    return remarks
