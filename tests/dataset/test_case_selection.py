"""The options that select the cases: only, last, missing_value, missing_as_zero, and sum_to before a join."""

import operator

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.dataset.loading import get_load_error, list_proposals, load_dataset, load_maes

OPERATORS = {"!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
KEYS = ["SKU", "Month"]
MODELS = ["ETS", "ARIMA"]


@pytest.fixture
def frame():
    """A side-by-side table of 3 SKUs and the months of 2024, with its rows shuffled."""
    rng = np.random.default_rng(1)
    months = [f"2024-{month:02}-01" for month in range(1, 13)]
    frame = pd.MultiIndex.from_product([["P-0", "P-1", "P-2"], months], names=KEYS).to_frame(index=False)
    levels = np.repeat([60, 150, 380], len(months)) * rng.uniform(0.7, 1.3, len(frame))
    for heading in ["Actual", *MODELS]:
        frame[heading] = (levels * rng.normal(1, 0.08, len(frame))).round(2)
    return frame.sample(frac=1, random_state=rng, ignore_index=True)


def compute_expected_maes(frame, models=MODELS):
    return approx({name: (frame.Actual - frame[name]).abs().mean() for name in models})


def convert_to_long(frame):
    return frame.melt([*KEYS, "Actual"], var_name="Model", value_name="Forecast")


def convert_to_wide(frame):
    long_frame = frame.melt(KEYS, var_name="Measure")
    return long_frame.pivot(index=["SKU", "Measure"], columns="Month", values="value").reset_index()


@pytest.mark.parametrize("symbol", OPERATORS)
def test_only_compares_numbers_by_value(frame, symbol):
    frame["Week"] = frame.pop("Month").str[5:7].astype(int)
    assert load_maes(frame, only=f"Week{symbol}9") == compute_expected_maes(frame[OPERATORS[symbol](frame.Week, 9)])


@pytest.mark.parametrize(
    ("symbol", "date_format"), [("!=", "%b-%y"), ("<", None), ("<=", "%Y-%m"), (">", "%b-%y"), (">=", "%d/%m/%Y")]
)
def test_only_compares_periods_by_date(frame, symbol, date_format):
    dates = pd.to_datetime(frame.Month)
    frame["Month"] = dates.dt.strftime(date_format) if date_format else dates
    expected = compute_expected_maes(frame[OPERATORS[symbol](dates, pd.Timestamp("2024-04-01"))])
    assert load_maes(frame, only=f"Month {symbol} 2024-04-01") == expected


def test_only_selects_periods_of_a_wide_table(frame):
    expected = compute_expected_maes(frame[frame.Month.between("2024-03-01", "2024-05-01")])
    assert load_maes(convert_to_wide(frame), only=["Period>=2024-03", "Period<2024-06"]) == expected


def test_only_orders_months_without_a_year_by_the_calendar(frame):
    dates = pd.to_datetime(frame.Month)
    frame["Month"] = dates.dt.strftime("%b")
    sorted_frame = frame.loc[dates.sort_values().index]
    assert load_maes(sorted_frame, only="Month>=Oct") == compute_expected_maes(frame[dates.dt.month >= 10])
    assert 'only="Month>=Oct"' in str(get_load_error(frame, only="Month>=Oct"))


@pytest.mark.parametrize(("condition", "expected"), [("Lag=2", 2), ("Lag<2", 1), ("Lag!=1", 2.5), ("Lag>=3", 3)])
def test_only_keeps_observed_rows_that_lack_the_column(frame, condition, expected):
    actuals = frame[KEYS].assign(Measure="Actual", Units=frame.Actual)
    forecasts = [actuals.assign(Measure="ETS", Lag=lag, Units=actuals.Units + lag) for lag in (1, 2, 3)]
    assert load_maes(pd.concat([actuals, *forecasts]), only=condition) == {"ETS": approx(expected)}


def test_only_excludes_a_model_whose_observed_values_differ(frame):
    long_frame = convert_to_long(frame)
    long_frame.loc[long_frame.index[long_frame.Model == "ARIMA"][0], "Actual"] += 1
    assert "option only" in str(get_load_error(long_frame))
    maes = load_maes(long_frame, only="Model!=ARIMA")
    assert list(maes.values()) == [approx((frame.Actual - frame.ETS).abs().mean())]


def test_last_counts_only_periods_that_have_observed_values(frame):
    frame.loc[frame.Month >= "2024-11", "Actual"] = np.nan
    assert load_maes(frame, last=3) == compute_expected_maes(frame[frame.Month.between("2024-08", "2024-11")])
    assert load_maes(frame, last=99) == compute_expected_maes(frame)


@pytest.mark.parametrize("convert_layout", [convert_to_long, convert_to_wide])
def test_last_applies_to_long_and_wide_tables(frame, convert_layout):
    assert load_maes(convert_layout(frame), last=2) == compute_expected_maes(frame[frame.Month >= "2024-11"])


def test_last_rejects_periods_whose_order_is_unknown(frame):
    frame["Month"] = pd.to_datetime(frame.Month).dt.strftime("%b")
    assert "last=2" in str(get_load_error(frame, last=2))


@pytest.mark.parametrize("month_format", ["%b", "%m"])
def test_last_orders_months_within_a_column_of_years(month_format):
    dates = pd.date_range("2023-07-01", periods=18, freq="MS")
    frame = pd.DataFrame({"Month": dates.strftime(month_format), "Year": dates.year})
    frame["Actual"] = frame.index % 5 + 100.5
    frame["Forecast"] = frame.Actual + frame.index
    assert load_maes(frame, time=["Month", "Year"], last=3) == {"Forecast": approx(16)}


def test_missing_value_codes_exclude_rows_in_any_scored_column(frame):
    expected = compute_expected_maes(frame.drop([3, 8]))
    frame.loc[3, "Actual"] = -999
    frame.loc[8, "ETS"] = 9999
    assert load_maes(frame, missing_value=[-999, 9999]) == expected


def test_missing_value_code_applies_to_a_sum_before_a_join(frame):
    sales = pd.concat([frame[KEYS].assign(Customer=name, Actual=frame.Actual / 2) for name in "xy"])
    sales.iloc[0, -1] = -999
    maes = load_maes(sales, frame.drop(columns="Actual"), sum_to=KEYS, missing_value=-999)
    assert maes == compute_expected_maes(frame[1:])


@pytest.mark.parametrize(
    ("side", "zero_columns"), [("observed", ["Actual"]), ("predicted", ["ETS"]), ("both", ["Actual", "ETS"])]
)
@pytest.mark.parametrize("layout", ["side by side", "long", "joined"])
def test_missing_as_zero_fills_blanks_and_absent_keys(frame, layout, side, zero_columns):
    frame = frame.drop(columns="ARIMA")
    frame.loc[[2, 7], "Actual"] = frame.loc[[4, 11, 20], "ETS"] = np.nan
    tables_by_layout = {
        "side by side": [frame],
        "long": [frame.melt(KEYS, var_name="Measure").dropna()],
        "joined": [frame.drop(columns="ETS").dropna(), frame.drop(columns="Actual").dropna()],
    }
    expected = compute_expected_maes(frame.fillna(dict.fromkeys(zero_columns, 0)), ["ETS"])
    assert load_maes(*tables_by_layout[layout], missing_as_zero=side) == expected


def test_missing_as_zero_does_not_fill_an_empty_row():
    dataset = load_dataset({"Actual": [10, None, None, 30], "Forecast": [11, None, 22, 33]}, missing_as_zero="both")
    assert list(dataset.cases.observed) == [10, 0, 30]
    assert "Missing observed values are read as 0: 1." in dataset.remarks


def test_missing_as_zero_adds_no_case_that_only_excludes(frame):
    maes = load_maes(frame.drop(columns=MODELS), frame.drop(columns="Actual"), missing_as_zero="both", only="SKU=P-1")
    assert maes == compute_expected_maes(frame[frame.SKU == "P-1"])


def test_finer_table_is_summed_before_the_join(frame):
    shares = {"x": 0.25, "y": 0.75}
    sales = pd.concat(frame[KEYS].assign(Customer=name, Actual=frame.Actual * share) for name, share in shares.items())
    tables = [sales, frame.drop(columns="Actual")]
    assert list_proposals(*tables)[0].keywords == {"sum_to": tuple(KEYS)}
    assert load_maes(*tables, sum_to=KEYS) == compute_expected_maes(frame)
    assert load_maes(*tables, sum_to="Month") == compute_expected_maes(frame.groupby("Month").sum())


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"only": "SKU"}, 'only="SKU"'),
        ({"only": "Shop>1"}, 'only="Shop>1"'),
        ({"only": "SKU=P-9"}, 'only="SKU=P-9"'),
        ({"only": "Month>soon"}, 'only="Month>soon"'),
        ({"only": "Month>"}, 'only="Month>"'),
        ({"only": "Month>2030-01"}, "option only"),
        ({"last": "0"}, "last"),
        ({"last": "1.5"}, "last"),
        ({"last": "many"}, "last"),
        ({"last": "2", "time": "none"}, "last=2"),
        ({"missing_value": "none"}, "missing-value"),
        ({"missing_as_zero": "yes"}, "missing as zero"),
        ({"sum_to": "Shop"}, "Shop"),
        ({"key": "Shop"}, "key"),
        ({"ignore_check": "typo"}, 'check "typo"'),
    ],
)
def test_invalid_value_is_an_error_that_names_it(frame, keywords, expected):
    assert expected.casefold() in str(get_load_error(frame, **keywords)).casefold()
