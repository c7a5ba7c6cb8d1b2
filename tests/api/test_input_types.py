"""Equal values give equal results in every Python type and container."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import regxl

COLUMNS = {"north": [1.0, 2, 4], "south": [10.0, 20, 50], "west": [100.0, 300, 200]}
IDS = [123456789012345678 + offset for offset in range(12)]


def list_group_labels(labels):
    return list(regxl.compare(np.arange(len(labels)) ** 2 + 0.5, 3, groups=labels).by_group().index[:-2])


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_paired_by_their_column_labels(create_frame):
    reversed_columns = dict(reversed(COLUMNS.items()))
    assert regxl.mae(create_frame(COLUMNS), create_frame(reversed_columns)) == 0
    weights = {"west": [0, 0, 0], "south": [0, 0, 0], "north": [1, 1, 1]}
    assert regxl.mae(create_frame(COLUMNS), 0, create_frame(weights)) == approx(7 / 3)
    assert (
        regxl.mae(create_frame(COLUMNS), create_frame({f"{name} plan": cells for name, cells in COLUMNS.items()})) == 0
    )
    with pytest.raises(regxl.InputError, match="column labels"):
        regxl.mae(
            create_frame(COLUMNS), create_frame(dict(zip(["south", "north", "east"], COLUMNS.values(), strict=True)))
        )


def test_weights_are_aligned_to_predictions_if_observed_is_unlabelled():
    weights = pd.DataFrame({"west": [0, 0, 0], "south": [0, 0, 0], "north": [1, 1, 1]})
    assert regxl.mae(np.zeros((3, 3)), pd.DataFrame(COLUMNS), weights) == approx(7 / 3)


@pytest.mark.parametrize("create_frame", [pl.DataFrame, pa.table])
def test_frame_columns_name_the_models(create_frame):
    result = regxl.compare([1, 2, 3], create_frame({"007": [1, 2, 6], "glm": [1.5, None, 3.5]}))
    assert result.scores.loc["MAE"].to_dict() == {"007": 1.5, "glm": 0.5}


def test_polars_series_names_its_model():
    assert list(regxl.compare(pl.Series([1, 2]), pl.Series("glm", [2, 2])).scores) == ["glm"]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.array,
        pd.Series,
        pl.Series,
        lambda ids: list(np.array(ids)),
        lambda ids: [[identifier] for identifier in ids],
        lambda ids: list(map(Decimal, ids)),
        lambda ids: pd.Series(ids, dtype=object),
        lambda ids: pd.Series(ids, dtype="category"),
        lambda ids: pd.Series([*ids, None], dtype="Int64"),
        lambda ids: pl.Series([*ids, None]),
        lambda ids: [*ids, None],
        lambda ids: pd.array([*ids, None]),
    ],
)
def test_long_integer_labels_stay_distinct(convert):
    assert list_group_labels(convert(IDS)) == list(map(str, IDS))


def test_long_integers_are_scored_as_floats():
    result = regxl.compare(np.array([2**60, 2**61]), [2**60, 2**60])
    assert (result.scores.iloc[1, 0], result.notes) == (2**59, [])


def test_numpy_text_in_a_list_stays_text():
    assert list_group_labels(list(np.array(["007", "7", "1.0", "1"]))) == ["007", "7", "1.0", "1"]


@pytest.mark.parametrize("unit", ["ns", "us", "s", "m"])
@pytest.mark.parametrize(
    "convert", [np.array, list, pd.Series, lambda values: values[:, None], lambda values: pd.Series(values).tolist()]
)
def test_durations_are_converted_to_days(unit, convert):
    minutes = np.array([720, 2880], "m8[m]")
    assert regxl.mae(convert(minutes.astype(f"m8[{unit}]")), [datetime.timedelta(1)] * 2) == 0.75


@pytest.mark.parametrize("unit", ["ns", "s", "D"])
@pytest.mark.parametrize("convert", [np.array, list, pd.Series])
def test_dates_are_converted_to_days(unit, convert):
    days = convert(np.array(["2024-01-31", "2024-02-03"], f"M8[{unit}]"))
    assert regxl.mae(days, [datetime.date(2024, 2, 1)] * 2) == 1.5
    assert list_group_labels(days) == ["2024-01-31", "2024-02-03"]


def test_duration_label_is_not_formatted_as_a_date():
    assert list_group_labels([datetime.timedelta(30), datetime.timedelta(90)]) == [30, 90]


@pytest.mark.parametrize(
    "predicted", [[30, 90], np.array([30.0, 90]), pd.Series([30, 90]), 45, np.array([1, 2], "m8[M]")]
)
def test_durations_against_unknown_units_are_rejected(predicted):
    with pytest.raises(regxl.InputError, match="Durations"):
        regxl.mae(np.array([30, 90], "m8[m]"), predicted)


@pytest.mark.parametrize("missing_value", [pd.NA, pd.NaT, np.nan, None, np.datetime64("NaT", "s")])
@pytest.mark.parametrize("convert", [list, lambda cells: pd.Series(cells, dtype=object)])
def test_missing_label_forms_no_group(missing_value, convert):
    assert list_group_labels(convert(["a", missing_value, "b"])) == ["a", "b"]


@pytest.mark.parametrize("dtype", ["string", "category", "string[pyarrow]"])
def test_missing_label_in_a_text_series_forms_no_group(dtype):
    assert list_group_labels(pd.Series(["a", None, "b"], dtype=dtype)) == ["a", "b"]


@pytest.mark.parametrize("missing_value", [np.nan, None, pd.NA])
def test_missing_history_value_keeps_its_position(missing_value):
    result = regxl.compare([10, 12], [11, 15], metrics="MASE", history=[1, 3, missing_value, 8, 12])
    assert result.scores.loc["MASE"].item() == approx(2 / 3)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_numpy_matrix_is_read_as_an_array():
    assert regxl.mae(np.matrix([[1, 2, 4]]), np.matrix([[2], [2], [2]])) == 1
    assert regxl.compare([1, 2, 4], np.matrix([[1, 2], [2, 2], [4, 2]])).scores.loc["MAE"].tolist() == [0, 1]


def test_mismatched_history_unit_or_time_zone_is_rejected():
    hours, utc_times = np.array([1, 2], "m8[h]"), pd.Series(pd.to_datetime(["2024-01-01 12:00"], utc=True))
    for call in (lambda: regxl.mase(hours, hours, [1, 3]), lambda: regxl.compare(hours, hours, history=[1, 3])):
        with pytest.raises(regxl.InputError, match="Durations"):
            call()
    with pytest.raises(regxl.InputError, match="time zones"):
        regxl.mae(utc_times, utc_times.dt.tz_convert(datetime.timezone(datetime.timedelta(hours=9))))


def test_models_may_be_named_by_numbers():
    result = regxl.compare([1, 5, 2, 8], pd.DataFrame({0: [2, 6, 3, 9], 1: [4, 8, 5, 11]}), baseline=0)
    assert result.test(0, 1, "MAE").difference == -2
    assert {value_added.model for value_added in result.value_added} == {"1"}


@pytest.mark.parametrize("is_read", [False, True])
def test_result_is_picklable(is_read):
    frame = pd.DataFrame({"y": np.arange(1.0, 13) ** 2, "A": np.arange(2.0, 14) ** 2, "B": 40.0})
    result = regxl.compare(frame.y, frame[["A", "B"]], metrics="MAE, Deviance(1.5), R2", metric="MAPE", groups=IDS)
    if is_read:
        assert repr(result)
    restored = pickle.loads(pickle.dumps(result))
    assert repr(restored) == repr(result) and restored.by_group().equals(result.by_group())


@pytest.mark.parametrize("names", [("A", "B", "C"), ("q10", "q50", "q90")])
def test_decomposed_result_is_picklable(names):
    rng = np.random.default_rng(0)
    observed = rng.gamma(2, 2, 80)
    medians = observed + rng.normal(size=80)
    result = regxl.compare(observed, dict(zip(names, (medians - 1, medians, medians + 1), strict=True)))
    assert result.explanation and result.decomposition
    restored = pickle.loads(pickle.dumps(result))
    assert repr(restored) == repr(result) and restored.rank().equals(result.rank())


@pytest.mark.parametrize(
    "call",
    [
        lambda: regxl.mae(None),
        lambda: regxl.mae([1, 2], list(np.array([1j, 2]))),
        lambda: regxl.compare([1, 2], [2, 2], metrics=5),
        lambda: regxl.compare([1, 2], [2, 2], metrics=[regxl.mae]),
        lambda: regxl.compare([1, 2], [2, 2], metric=["MAE"]),
        lambda: regxl.compare([1, 2], {"A": None, "B": [2, 2]}),
    ],
)
def test_argument_of_the_wrong_type_raises_input_error(call):
    with pytest.raises(regxl.InputError) as exc_info:
        call()
    assert exc_info.value.error is regxl.ErrorValue.VALUE


def test_empty_frames_are_a_division_by_zero():
    with pytest.raises(regxl.InputError) as exc_info:
        regxl.mae(pd.DataFrame(), pd.DataFrame())
    assert exc_info.value.error is regxl.ErrorValue.DIV0
