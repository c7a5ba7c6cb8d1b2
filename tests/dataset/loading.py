"""Builds and loads small tables in memory, without files or analysis."""

import numpy as np
import pandas as pd
import pytest

from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.confirmation import ConfirmationRequest, LoadedData, load_or_confirm
from regxl.dataset.sources import WorkbookSource
from regxl.errors import InputError
from regxl.options import read_options


def make_source(data, name="Data"):
    """Return a workbook with `data`, a DataFrame or a dict of columns, at A1 of the sheet `name`. NaN is a blank."""
    frame = pd.DataFrame(data)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return WorkbookSource([Area.from_rows([list(frame), *rows], 1, 1, name)], name)


def make_table(data):
    """Return `data`, a DataFrame or a dict of columns, as a Table whose header is in row 1."""
    return Table.from_area(make_source(data).sheets[0], list(data), has_header=True)


def load_tables(*tables, history=None, **keywords):
    """Return the LoadedData or the ConfirmationRequest for `tables`."""
    if history is not None:
        keywords["history"] = make_source(history, "History")
    sources = [make_source(table, f"Table{number}") for number, table in enumerate(tables, 1)]
    return load_or_confirm(sources, read_options(keywords)[0])


def load_dataset(*tables, **keywords):
    """Return the Dataset of `tables`, which must need no confirmation."""
    result = load_tables(*tables, **keywords)
    assert isinstance(result, LoadedData), result.reasons
    return result.dataset


def list_proposals(*tables, **keywords):
    """Return the proposals for `tables`, which must need confirmation."""
    result = load_tables(*tables, **keywords)
    assert isinstance(result, ConfirmationRequest)
    return result.proposals


def get_load_error(*tables, **keywords):
    with pytest.raises(InputError) as exception_info:
        load_tables(*tables, **keywords)
    return exception_info.value


def compute_maes(dataset):
    """Return each model's weighted MAE, by name."""
    cases = dataset.cases
    return {
        name: np.average(np.abs(cases.observed - predicted), weights=cases.weights)
        for name, predicted in zip(cases.names, cases.predicted, strict=True)
    }


def load_maes(*tables, **keywords):
    return compute_maes(load_dataset(*tables, **keywords))
