"""The check `training_rows`."""

import numpy as np
import pandas as pd
import pytest

from tests.checks.datasets import get_results, select_rows, shuffle_table

ROLES = {"observed": "y", "models": ["forest", "linear"]}


def make_frame(heading, training_label, test_label):
    """Return 20 training rows and 8 test rows.

    The errors on them are 1 and 30 for `forest`, and 10 and 12 for `linear`."""
    observed = np.arange(100.0, 128.0)
    is_training = np.arange(28) < 20
    return pd.DataFrame(
        {
            heading: [training_label] * 20 + [test_label] * 8,
            "y": observed,
            "forest": observed + np.where(is_training, 1, 30),
            "linear": observed - np.where(is_training, 10, 12),
        }
    )


@pytest.mark.parametrize(
    ("heading", "training_label", "test_label"),
    [
        ("split", "train", "test"),
        ("Set", "Training set", "Test set"),
        ("Sample", "in-sample", "out-of-sample"),
        ("Phase", "1_TRAIN", "2_HOLDOUT"),
        ("Type", "Fitted", "Forecast"),
        ("Partition", "Training", "Validation"),
        ("Set", "train", "2025 launch"),
        ("Test set", "train", "test"),
        ("is_train", True, False),
        ("is_train", 1, 0),
        ("In sample?", "yes", "no"),
        ("holdout", 0, 1),
        ("IsTest", None, "x"),
    ],
)
def test_remedy_selects_test_rows(heading, training_label, test_label):
    frame = shuffle_table(make_frame(heading, training_label, test_label))
    result = get_results(frame, **ROLES)["training_rows"]
    assert result.severity == "confirm"
    assert "MAE on training rows / test rows: forest 1 / 30; linear 10 / 12." in result.message
    if "?" in heading:
        frame = frame.rename(columns={heading: "ABCD"[frame.columns.get_loc(heading)]})
    assert sorted(frame["y"][select_rows(frame, result.remedy)]) == list(range(120, 128))


def test_test_rows_are_preferred_to_validation_rows():
    frame = make_frame("split", "train", "test")
    frame.loc[15:19, "split"] = "valid"
    assert get_results(frame, **ROLES)["training_rows"].remedy == {"only": ("split=test",)}


def test_scores_are_weighted():
    frame = make_frame("split", "train", "test").assign(w=1.0)
    frame.loc[0, ["forest", "w"]] = [100 + 21, 19]
    assert "forest 11 / 30" in get_results(frame, **ROLES, weights=["w"])["training_rows"].message


def test_filtered_training_rows_are_reported_as_info():
    frame = make_frame("split", "train", "test")
    result = get_results(frame, **ROLES, is_skipped=frame["split"] == "train")["training_rows"]
    assert (result.severity, result.remedy) == ("info", {})
    assert "forest 1 / 30; linear 10 / 12" in result.message


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("Mode", ["train", "bus"]),
        ("Activity", ["Training", "Testing", "Support", "Sales"]),
        ("split", ["validation", "test"]),
        ("Training", [0, 1, 2, 3]),
        ("Group", ["test", "control"]),
    ],
)
def test_other_categories_are_not_a_split(heading, labels):
    frame = make_frame(heading, "", "")
    frame[heading] = labels * (28 // len(labels))
    assert get_results(frame, **ROLES) == {}
