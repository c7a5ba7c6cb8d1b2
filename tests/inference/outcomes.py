"""Helpers that run inference on columns that a test builds, and return its outcome."""

from typing import NamedTuple

import numpy as np
import pytest

from regxl.cells.area import Area
from regxl.confirmation import ConfirmationRequest, LoadedData, load_or_confirm
from regxl.dataset.sources import WorkbookSource
from regxl.errors import InputError
from regxl.options import Role, read_options


class Roles(NamedTuple):
    observed: str
    models: list[str]
    weights: str = ""


def build_source(columns, left=1, has_header=True):
    """Return a source with one sheet of `columns`: a dict, or a list of pairs if headings repeat."""
    pairs = list(columns.items() if isinstance(columns, dict) else columns)
    rows = list(zip(*(cells.tolist() if isinstance(cells, np.ndarray) else cells for _, cells in pairs), strict=True))
    header = [[heading for heading, _ in pairs]] if has_header else []
    return WorkbookSource([Area.from_rows(header + rows, 1, left)])


def infer_outcome(source, proposal_count=3, **options):
    source = build_source(source) if isinstance(source, dict | list) else source
    return load_or_confirm([source], read_options(options)[0], proposal_count)


def load_without_confirmation(source, **options):
    outcome = infer_outcome(source, **options)
    assert isinstance(outcome, LoadedData), outcome.reasons
    return outcome.dataset


def get_roles(dataset):
    return Roles(dataset.get_heading(Role.OBSERVED), list(dataset.cases.names), dataset.get_heading(Role.WEIGHTS))


def infer_roles(source, **options):
    """Return the roles, which must need no confirmation."""
    return get_roles(load_without_confirmation(source, **options))


def list_proposals(source, **options):
    """Return the roles of each proposal. The table must need confirmation."""
    outcome = infer_outcome(source, **options)
    assert isinstance(outcome, ConfirmationRequest), get_roles(outcome.dataset)
    return [get_roles(proposal.data.dataset) for proposal in outcome.proposals]


def load_first_proposal(source, **options):
    """Return the dataset that loads without confirmation, or else that of the first proposal."""
    outcome = infer_outcome(source, proposal_count=1, **options)
    return (outcome if isinstance(outcome, LoadedData) else outcome.proposals[0].data).dataset


def get_error_message(source, **options):
    with pytest.raises(InputError) as error_info:
        infer_outcome(source, **options)
    return str(error_info.value)


def compute_maes(dataset):
    cases = dataset.cases
    return {
        name: float(np.average(np.abs(cases.observed - predicted), weights=cases.weights))
        for name, predicted in zip(cases.names, cases.predicted, strict=True)
    }
