"""REG_TOPERRORS and REG_DISLOCATION against pandas."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl import ErrorValue, evaluate


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"SKU": rng.choice([f"S{number}" for number in range(15)], 400)})
    frame["Actual"] = rng.gamma(2, 50, 400)
    frame["Current"] = frame.Actual * rng.lognormal(0, 0.4, 400)
    frame["Proposed"] = frame.Actual * rng.lognormal(0, 0.4, 400)
    frame["Weight"] = rng.uniform(0.1, 1, 400)
    return frame


def get_cells(frame, *headings):
    return [list(headings), *frame[list(headings)].to_numpy().tolist()]


def convert_to_frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).set_index(rows[0][0])


def sum_by_sku(frame):
    """Return the weighted totals of the values, and of the absolute errors, by SKU."""
    values = frame[["Actual", "Current", "Proposed"]]
    errors = values[["Current", "Proposed"]].sub(frame.Actual, axis=0).abs()
    return [table.mul(frame.Weight, axis=0).groupby(frame.SKU).sum() for table in (values, errors)]


def test_top_errors_match_pandas(frame):
    totals, errors = sum_by_sku(frame)
    top_skus = errors.Current.nlargest(10).index
    table = convert_to_frame(
        evaluate("REG_TOPERRORS", *(get_cells(frame, heading) for heading in ("Actual", "Current", "SKU", "Weight")))
    )
    assert list(table.index) == list(top_skus)
    assert {heading: list(column) for heading, column in table.items()} == {
        "Observed": approx(list(totals.Actual[top_skus])),
        "Absolute error": approx(list(errors.Current[top_skus])),
        "Share": approx(list(errors.Current[top_skus] / errors.Current.sum())),
        "Bias": approx(list(totals.Current[top_skus] / totals.Actual[top_skus] - 1)),
    }


def test_top_errors_rank_by_the_first_model_and_name_the_best(frame):
    errors = sum_by_sku(frame)[1]
    ranges = (get_cells(frame, *headings) for headings in (["Actual"], ["Proposed", "Current"], ["SKU"], ["Weight"]))
    table = convert_to_frame(evaluate("REG_TOPERRORS", *ranges, 12))
    assert table["Proposed error"].to_dict() == approx(errors.Proposed.nlargest(12).to_dict())
    assert list(table["Best model"]) == list(errors.idxmin(axis=1)[table.index])


def test_top_errors_handle_blanks_zero_totals_and_a_single_group():
    rows = evaluate("REG_TOPERRORS", [[0], [5], [7]], [[3], [4], [None]], [["a"], ["b"], ["b"]])
    assert rows[1:3] == [["a", 0, 3, 0.75, ErrorValue.DIV0], ["b", 5, 1, 0.25, approx(-0.2)]]
    assert rows[3][0] == "Cases left out"
    assert evaluate("REG_TOPERRORS", [[1], [5]], [[1], [5]], [["a"], ["b"]])[1][0] == "No errors"
    assert evaluate("REG_TOPERRORS", [[1], [5]], [[3], [4]], [["a"], ["a"]])[0][0] is ErrorValue.VALUE


def test_dislocation_matches_pandas(frame):
    edges = [-0.5, -0.2, -0.1, -0.05, 0.05, 0.1, 0.2, 0.5]
    bands = pd.cut(frame.Proposed / frame.Current - 1, [-np.inf, *edges, np.inf])
    totals = frame[["Actual", "Current", "Proposed"]].mul(frame.Weight, axis=0).groupby(bands).sum()
    ranges = (get_cells(frame, heading) for heading in ("Actual", "Current", "Proposed", "Weight"))
    table = convert_to_frame(evaluate("REG_DISLOCATION", *ranges))
    assert list(table.index[[0, 3, 4, -1]]) == ["Below −50%", "−10% to −5%", "−5% to +5%", "Above +50%"]
    assert {heading: list(column) for heading, column in table.items()} == {
        "Lower": ["", *edges],
        "Upper": [*edges, ""],
        "Cases": list(frame.groupby(bands).size()),
        "Case share": approx(list(frame.groupby(bands).size() / len(frame))),
        "Weight share": approx(list(frame.Weight.groupby(bands).sum() / frame.Weight.sum())),
        "A/E current": approx(list(totals.Actual / totals.Current)),
        "A/E proposed": approx(list(totals.Actual / totals.Proposed)),
    }


def test_dislocation_from_a_constant_leaves_empty_bands_blank():
    table = convert_to_frame(evaluate("REG_DISLOCATION", [[90], [150]], 100, [[100], [130]]))
    assert list(table.loc["+20% to +50%"]) == approx([0.2, 0.5, 1, 0.5, 0.5, 1.5, 150 / 130])
    assert list(table.loc["Above +50%"]) == [0.5, "", 0, 0, 0, "", ""]
