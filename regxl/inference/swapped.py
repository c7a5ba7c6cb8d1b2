"""Detection of swapped observed and predicted columns from their headings."""

from collections.abc import Iterable
from dataclasses import replace

from regxl.cells.table import Table
from regxl.inference import lexicon
from regxl.options import Role
from regxl.schema import ColumnSchema


def add_swap_remark(table: Table, columns: ColumnSchema) -> ColumnSchema:
    """Return `columns`, with a remark prepended if the headings indicate swapped arguments."""
    observed_heading = next((table.headings[index] for index in columns[Role.OBSERVED]), "")
    remark = describe_swap(observed_heading, (table.headings[index] for index in columns[Role.MODEL]))
    return replace(columns, remarks=(remark, *columns.remarks)) if remark else columns


def describe_swap(observed_heading: str, model_headings: Iterable[str]) -> str:
    """Return a sentence if the observed column is headed as a prediction and a model's as observed, or else ""."""
    if not observed_heading or not lexicon.is_model_name(observed_heading) or lexicon.is_observed(observed_heading):
        return ""
    model_heading = next(filter(lexicon.is_observed, model_headings), None)
    if model_heading is None:
        return ""
    return (
        f'The observed and predicted values look swapped: "{observed_heading[:40]}" was given as observed, and '
        f'"{model_heading[:40]}" as a prediction. The observed values come first.'
    )
