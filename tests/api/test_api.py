"""The containers, results and errors of the Python API."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regxl
from regxl.api.inputs import build_table_from_frame

FRAME = pd.DataFrame({"y": [10.0, 20, 30], "A": [11.0, 22, 33], "B": [10.0, 20, 39]}, index=["x", "y", "z"])


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        iter,
        np.array,
        pd.Series,
        lambda values: np.array(values, np.float32),
        lambda values: np.array(values, np.uint8),
        lambda values: np.array([values]),
        lambda values: np.array([values]).T,
        lambda values: pd.Series(values, dtype="Int64"),
        pd.DataFrame,
        lambda values: pd.Series(map(str, values)),
        lambda values: np.array(values, float)[::-1][::-1],
    ],
)
def test_any_container_gives_the_same_score(convert):
    assert regxl.mean_error(convert([10, 20, 30]), convert([11, 22, 33]), convert([1, 1, 2])) == -2.25


@pytest.mark.parametrize(
    "missing",
    [
        [1, np.nan],
        np.array([1, np.nan]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1, pd.NA], dtype=object),
        np.ma.array([1, 2], mask=[0, 1]),
        pd.Series(["1", None], dtype="string"),
    ],
)
def test_missing_value_fails_a_score_and_is_excluded_from_a_comparison(missing):
    with pytest.raises(regxl.InputError) as exc_info:
        regxl.mae(np.array([3.0, 4.0]), missing)
    assert isinstance(exc_info.value, ValueError) and exc_info.value.error is regxl.ErrorValue.NA
    result = regxl.compare([3, 4], missing)
    assert (result.cases_used, result.cases_left_out, result.scores.iloc[1, 0]) == (1, 1, 2)
    assert result.notes[0].action == "left out"


def test_series_with_different_indexes_are_rejected():
    for call in (
        lambda: regxl.mae(FRAME.y, FRAME.A[::-1]),
        lambda: regxl.mae(FRAME.y, FRAME.A, FRAME.B.reset_index(drop=True)),
        lambda: regxl.compare(FRAME.y, {"A": FRAME.A, "B": FRAME.B[::-1]}),
        lambda: regxl.compare(FRAME.y, FRAME[["A"]], groups=FRAME.B[::-1]),
    ):
        with pytest.raises(regxl.InputError, match="indexes"):
            call()


@pytest.mark.parametrize(
    "predicted", [np.array([True, False]), {1, 2}, np.ones((2, 1, 1)), np.ones(3), "text", np.array([1j, 2])]
)
def test_invalid_predictions_are_rejected(predicted):
    with pytest.raises(regxl.InputError) as exc_info:
        regxl.mae(np.array([1.0, 2.0]), predicted)
    assert exc_info.value.error is regxl.ErrorValue.VALUE


def test_dataframe_input_gives_labelled_scores():
    result = regxl.compare(FRAME.y, FRAME[["A", "B"]])
    assert list(result.scores.index) == ["ME", "MAE", "RMSE", "MedAE", "MaxAE"]
    assert result.scores.loc["MAE"].to_dict() == {"A": 2, "B": 3}
    assert result.conflict.rows == ("z",)
    assert "MedAE" in repr(result)


def test_error_names_the_model_and_the_index_label():
    with pytest.raises(regxl.InputError, match="B at index y holds"):
        regxl.compare(FRAME.y, FRAME[["A", "B"]].assign(B=[1, "oops", 3]))
    assert (
        "B at index x is 0"
        in regxl.compare(FRAME.y, FRAME[["A"]].assign(B=0.0), metrics="Deviance(2)").undefined["Deviance(2)"]["B"]
    )


def test_result_copies_its_arrays_and_does_not_modify_them():
    observed, predicted = np.array([1.0, 2.0]), np.array([2.0, 4.0])
    result = regxl.compare(observed, {"A": predicted})
    predicted[:] = 0
    assert result.scores.A["MAE"] == 1.5
    assert result.explanation and observed.tolist() == [1, 2]


def test_result_copies_its_dataframe():
    frame = FRAME.copy()
    result = regxl.compare(frame.y, frame[["A", "B"]], frame.y)
    frame.iloc[:, :] = 1.0
    frame.loc["x", "y"] = 5.0
    del frame
    assert result.scores.A["MAE"] == approx(140 / 60)


def test_long_ids_and_dates_stay_distinct_groups():
    ids = np.array([2**60, 2**60 + 1])
    assert len(regxl.compare([1, 2], [2, 2], groups=ids).by_group()) == 4
    days = pd.Series(pd.to_datetime(["2024-01-31", "2024-02-29"]))
    assert list(regxl.compare([1, 2], [2, 2], groups=days).by_group().index[:2]) == ["2024-01-31", "2024-02-29"]


def test_per_row_scale_gives_mase_by_group():
    result = regxl.compare(
        [1, 1, 5], {"A": [2, 4, 6], "B": [1, 1, 9]}, groups=list("xxy"), mase_scale=[4, 4, 0], metric="MASE"
    )
    assert result.by_group("MASE").A.tolist() == approx([0.5, np.nan, np.nan, 0.5], nan_ok=True)
    assert (result.pooling.on_average, result.pooling.skipped) == (("B",), 1)


def test_peak_memory_stays_under_four_times_the_input():
    rng = np.random.default_rng(0)
    observed, weights = rng.random((2, 100_000))
    models = {"A": observed + rng.standard_t(3, 100_000) * 0.65, "B": observed + rng.normal(size=100_000)}
    assert regxl.compare(observed[:99], {name: predicted[:99] for name, predicted in models.items()}).explanation
    tracemalloc.start()
    assert regxl.compare(observed, models, weights).explanation
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 4 * observed.nbytes


def test_missing_mase_scale_affects_only_mase():
    result = regxl.compare([10, 20, 30], {"A": [11, 22, 39]}, mase_scale=[2, 2, None])
    assert (result.cases_used, result.scores.A["MAE"]) == (3, (1 + 2 + 9) / 3) and "MASE" in result.undefined


def test_season_without_history_is_rejected():
    with pytest.raises(regxl.InputError, match="requires history"):
        regxl.compare([1, 2, 3], {"A": [1, 2, 4]}, season=12)


def test_boolean_option_accepts_yes_and_no():
    frame = pd.DataFrame({"Actual": [10.0, 20, 30, 45], "Forecast": [12.0, 25, 33, 58]})
    errors = {text: regxl.compare_table(frame, rebase=text).scores.loc["ME", "Forecast"] for text in ("no", "Yes")}
    assert errors == pytest.approx({"no": -5.75, "Yes": 0})
    with pytest.raises(regxl.InputError, match="yes or no"):
        regxl.compare(frame.Actual, frame.Forecast, rebase="maybe")


def test_signed_errors_keep_their_sign():
    assert regxl.mean_error([1, 2, -6]) == -1
    assert regxl.mean_error(pd.Series([1, 2, -6])) == -1


def test_domain_error_names_the_argument_and_the_index_label():
    with pytest.raises(regxl.InputError, match="obs at index y is 0") as exc_info:
        regxl.mape(FRAME.y - 20, FRAME.A)
    assert exc_info.value.error is regxl.ErrorValue.DIV0
    with pytest.raises(regxl.InputError, match="pred row 2 is -1") as exc_info:
        regxl.rmsle([1, 2], [0, -1])
    assert exc_info.value.error is regxl.ErrorValue.NUM


def test_row_with_zero_weight_is_not_scored():
    assert regxl.maxae([9, 1, 2], [0, 0, 0], [0, 1, 1]) == 2


@pytest.mark.parametrize(
    ("call", "pattern"),
    [
        (lambda: regxl.compare([1, 2], {}), "preds={}"),
        (lambda: regxl.compare([1, 2], {"A": [[1, 2], [3, 4]]}), "2 columns"),
        (lambda: regxl.compare(FRAME.y, FRAME.A).ave("Region"), 'factor="Region"'),
        (lambda: regxl.compare_table([]), "no table"),
        (lambda: regxl.compare_table({"A": "a.csv"}), "a.csv"),
        (lambda: regxl.compare_table(5), "not int"),
        (lambda: regxl.coverage([1], [0], None), "upper=None"),
        (lambda: regxl.wis(None, [[1, 2]], [0.1, 0.9]), "obs=None"),
    ],
)
def test_error_names_the_invalid_argument(call, pattern):
    with pytest.raises(regxl.InputError, match=pattern):
        call()


def test_named_or_text_index_becomes_a_column_and_an_integer_index_does_not():
    assert build_table_from_frame(FRAME).headings == ["Index", "y", "A", "B"]
    numbered_frame = FRAME.reset_index(drop=True)
    assert build_table_from_frame(numbered_frame).headings == ["y", "A", "B"]
    assert build_table_from_frame(numbered_frame.rename_axis("id")).headings == ["id", "y", "A", "B"]
    assert build_table_from_frame(FRAME.set_index("y", drop=False)).headings == ["y", "A", "B"]


def test_multiindex_column_labels_are_joined():
    frame = pd.DataFrame({("y", ""): [1], ("forecast", "A"): [2]})
    assert build_table_from_frame(frame).headings == ["y", "forecast A"]
