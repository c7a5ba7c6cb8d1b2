"""Each check's first proposal, from a CSV file through inference, scores the expected cases."""

import numpy as np
import pandas as pd
import pytest

from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.dataset.sources import FileSource
from regxl.options import read_options
from tests.checks import test_missing_value_code, test_trailing_zeros, test_training_rows
from tests.checks.test_total_series import make_hierarchy


def make_split(heading, training_label, test_label):
    frame = test_training_rows.make_frame(heading, training_label, test_label)
    return frame.rename(columns={"forest": "pred_forest", "linear": "pred_linear"}), np.arange(28) >= 20


def make_open_periods(series_count):
    frame = test_trailing_zeros.make_frame(series_count, 12, 3)
    return frame.drop(columns="is_open"), ~frame["is_open"]


def make_codes(column, code):
    frame = test_missing_value_code.make_frame()
    frame.loc[[4, 20], column] = code
    return frame, frame[column] != code


def make_levels(branching, has_paths):
    frame = make_hierarchy(branching, has_paths=has_paths)
    return frame.drop(columns="is_leaf"), frame["is_leaf"]


def make_margins():
    frame, is_leaf = make_levels((2, 3), has_paths=True)
    path_components = frame["series"].str.split("/", expand=True).fillna("All")
    return pd.concat(
        [path_components[[1, 2]].set_axis(["Region", "Product"], axis=1), frame.iloc[:, 1:]], axis=1
    ), is_leaf


TABLES = {
    "set": lambda: make_split("Set", "in-sample", "out-of-sample"),
    "numeric flag": lambda: make_split("is_train", 1, 0),
    "open panel": lambda: make_open_periods(5),
    "observed code": lambda: make_codes("y", 999999),
    "predicted code": lambda: make_codes("B", -9999),
    "four levels": lambda: make_levels((2, 2, 2), has_paths=True),
    "unnamed levels": lambda: make_levels((3, 4), has_paths=False),
    "margins": make_margins,
}


@pytest.mark.parametrize(
    ("name", "is_sorted_by_month"),
    [*((name, False) for name in TABLES), ("four levels", True)],
)
def test_first_proposal_has_expected_cases(name, is_sorted_by_month, tmp_path):
    frame, is_expected = TABLES[name]()
    expected = sorted(frame["y"][is_expected])
    if is_sorted_by_month:
        frame = frame.sort_values("month", kind="stable")
    frame.rename(columns={"A": "Stat forecast", "B": "Sales forecast"}).to_csv(tmp_path / "data.csv", index=False)
    request = load_or_confirm([FileSource(tmp_path / "data.csv")], read_options({})[0], proposal_count=1)
    assert isinstance(request, ConfirmationRequest)
    cases = request.proposals[0].data.dataset.cases
    assert len(cases.names) == 2
    assert sorted(cases.observed) == pytest.approx(expected)
