"""Helpers that read a file and return the result in a form that a test can compare."""

import numpy as np
import pytest

from regxl.cells.values import read_columns
from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.dataset.build import build_dataset
from regxl.dataset.sources import FileSource
from regxl.errors import InputError
from regxl.inference.infer import infer_schema
from regxl.options import NUMERIC_ROLES, Role, read_options
from regxl.readers.formats import read_sheet_groups


def read_table(path, sheet=None, **options):
    """Return the table in `path` and its proposed ColumnSchema. Assert that only the models may be ambiguous."""
    proposal = infer_schema([FileSource(path)], read_options({"sheet": sheet, **options})[0])
    assert all(ambiguity.field == "model" for ambiguity in proposal.ambiguities), proposal.ambiguities
    return proposal.table, proposal.schema.columns


def read_visible_sheets(path, sheet=None):
    """Return the areas of `path` as its reader reports them, without inference."""
    return list(read_sheet_groups(path, sheet, lambda message: None)[0])


def read_model_columns(path, **options):
    return read_table(path, **options)[1][Role.MODEL]


def read_numbers(path, sheet=None, **options):
    """Return the scored columns by heading, for the rows in which all of them hold a number."""
    table, schema = read_table(path, sheet, **options)
    indexes = schema.get_columns(*NUMERIC_ROLES)
    columns = [table.columns[index].take(table.build_case_mask()) for index in indexes]
    values = np.array([column.numbers for column in read_columns(columns)[0]])
    complete_columns = values[:, ~np.isnan(values).any(axis=0)].tolist()
    return {table.headings[index]: column for index, column in zip(indexes, complete_columns, strict=True)}


def get_case_cells(table, index):
    return [table.columns[index].get_cell(row) for row in np.flatnonzero(table.build_case_mask())]


def read_group_labels(path, by):
    return list(build_dataset(*read_table(path, by=by)).cases.groups.names)


def get_error_message(path, sheet=None, **options):
    """Return the message of the InputError that reading or validating `path` raises."""
    with pytest.raises(InputError) as caught:
        build_dataset(*read_table(path, sheet, **options))
    return str(caught.value)


def list_proposals(path, **options):
    """Return the keywords of each proposal for `path`, which must require confirmation."""
    request = load_or_confirm([FileSource(path)], read_options(options)[0])
    assert isinstance(request, ConfirmationRequest)
    return [proposal.keywords for proposal in request.proposals]
