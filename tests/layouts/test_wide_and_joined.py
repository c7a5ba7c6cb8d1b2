"""Wide and joined tables: exclusions, remarks, confirmations and errors."""

import numpy as np
import pandas as pd
import pytest

import regxl
from regxl.cells.locators import locate_sheet_cells
from regxl.options import Role
from tests.cli_runner import run_cli, run_compare_json
from tests.layouts.holdouts import (
    Holdout,
    get_error_message,
    get_explanation,
    get_first_keywords,
    get_maes,
    list_proposed_keywords,
    load_source,
    write_table_csv,
    write_workbook,
)
from tests.readers.reading import read_table


@pytest.fixture
def holdout():
    return Holdout.generate(1, 6, 8, ["ETS", "ARIMA"])


@pytest.fixture
def expected_maes(holdout):
    return pytest.approx({name: scores[0] for name, scores in holdout.compute_expected_scores().items()})


@pytest.fixture
def observed(holdout):
    return holdout.build_side_by_side_frame()[["SKU", "Month", "Actual"]]


@pytest.fixture
def predictions(holdout):
    return holdout.build_side_by_side_frame().drop(columns="Actual")


def test_quarters_prices_and_rows_of_errors_are_not_scored(holdout, expected_maes, tmp_path):
    values = holdout.values | {"Error": holdout.values["Actual"] - holdout.values["ETS"]}
    rows = [
        [
            sku,
            9.5 + index,
            name,
            matrix[index].sum(),
            *matrix[index, :3],
            matrix[index, :3].sum(),
            *matrix[index, 3:],
            matrix[index].sum(),
        ]
        for index, sku in enumerate(holdout.skus)
        for name, matrix in values.items()
    ]
    header = ["SKU", "Price", "Key figure", "YTD", *holdout.months[:3], "Q1 2024", *holdout.months[3:], 2024]
    path = write_workbook(tmp_path / "plan.xlsx", Plan=[header, *rows])
    assert get_maes(path) == expected_maes and "Q1 2024" in get_explanation(path)


def test_total_column_is_detected_by_value(holdout, expected_maes, tmp_path):
    header, *rows = holdout.build_wide_rows([f"V{number}" for number in range(1, 9)])
    assert (
        get_maes(write_table_csv(tmp_path / "plan.csv", [[*header, "V9"], *([*row, sum(row[2:])] for row in rows)]))
        == expected_maes
    )


def test_period_like_headings_with_observed_column_are_models(holdout, expected_maes):
    for names in (["V1", "V2"], ["2023", "2024"], ["Jan forecast", "Feb forecast"]):
        frame = holdout.build_side_by_side_frame().rename(columns=dict(zip(holdout.models, names, strict=True)))
        assert dict(zip(holdout.models, get_maes(frame).values(), strict=True)) == expected_maes


def test_wide_table_supports_options_and_reports_source_cells(holdout, tmp_path):
    rows = holdout.build_wide_rows(has_merged_labels=True)
    path = write_workbook(tmp_path / "plan.xlsx", Plan=rows)
    assert regxl.compare_table(path, only="SKU=P-1", model="ETS").cases_used == 8
    assert run_compare_json(path, "--by", "Period")["groups"]["labels"] == [str(month) for month in holdout.months]
    rows[5][4] = "lots"
    assert 'E6 holds "lots"' in get_error_message(write_workbook(tmp_path / "plan.xlsx", Plan=rows))


def test_locators_map_each_value_to_its_source_cell(holdout, tmp_path):
    sheets = {name: [["SKU", *holdout.months], *holdout.build_block_rows(name)] for name in holdout.values}
    sheets["ETS"].pop()
    table, schema = read_table(write_workbook(tmp_path / "plan.xlsx", **sheets))
    for index in schema.get_columns(Role.OBSERVED, Role.MODEL):
        positions = zip(*locate_sheet_cells(table.locators[index], np.arange(len(table))), strict=True)
        cells = [sheets[sheet][row - 1][column - 1] if row else np.nan for sheet, row, column in positions]
        np.testing.assert_array_equal(cells, table.columns[index].numbers)


def test_unlabelled_wide_table_raises_error(holdout, tmp_path):
    assert "no label says" in get_error_message(
        write_workbook(tmp_path / "plan.xlsx", Plan=[["SKU", *holdout.months], *holdout.build_block_rows("ETS")])
    )


def test_blocks_with_different_key_order_raise_error(holdout, tmp_path):
    names = [month.strftime("%b") for month in holdout.months]
    rows = [
        first + second
        for first, second in zip(holdout.build_block_rows("Actual"), holdout.build_block_rows("ETS"), strict=True)
    ]
    upper_header = ["Actual", *[None] * 8, "ETS"]
    assert "Row keys differ between blocks" in get_error_message(
        write_workbook(tmp_path / "plan.xlsx", Plan=[upper_header, ["SKU", *names] * 2, *rows])
    )


def test_sheets_without_observed_name_require_confirmation(holdout, expected_maes, tmp_path):
    names = {"Actual": "One", "ETS": "ETS", "ARIMA": "ARIMA"}
    path = write_workbook(
        tmp_path / "plan.xlsx",
        **{names[name]: [["SKU", *holdout.months], *holdout.build_block_rows(name)] for name in holdout.values},
    )
    assert get_maes(path, **get_first_keywords(path)) == expected_maes
    assert list(get_maes(path, sheet=["One", "ets"], observed="One")) == ["ETS"]
    assert "Two" in get_error_message(path, sheet=["One", "Two"])


def test_regional_sheets_are_proposed_separately_and_combined(holdout, tmp_path):
    other_holdout = Holdout.generate(3, 6, 8, ["ETS", "ARIMA"])
    path = write_workbook(
        tmp_path / "plan.xlsx", North=holdout.build_wide_rows(), South=other_holdout.build_wide_rows()
    )
    assert list_proposed_keywords(path) == [{"sheet": "North"}, {"sheet": "South"}, {"sheet": ["North", "South"]}]
    combined_mae = get_maes(path, sheet=["North", "South"])["ETS"]
    assert combined_mae == pytest.approx(
        (holdout.compute_expected_scores()["ETS"][0] + other_holdout.compute_expected_scores()["ETS"][0]) / 2
    )


def test_unmatched_keys_are_counted_with_examples(observed, predictions):
    extra = predictions.drop_duplicates("Month", ignore_index=True)[:5].assign(SKU="Z-9")
    text = get_explanation({"truth": observed[2:], "mine": pd.concat([extra, predictions])})
    assert f"Rows of mine whose keys are not in truth: 7, such as Z-9, {extra.Month[0]};" in text
    assert "No key" in get_error_message([observed, predictions.assign(SKU=predictions.SKU + "x")])


def test_keys_match_across_types_and_spellings(holdout, expected_maes, observed, predictions, tmp_path):
    numbered = observed.assign(SKU=observed.SKU.str[2:].astype(int)).astype({"Month": "datetime64[us]"})
    months = pd.to_datetime(predictions.Month)
    for date_format in ("%d/%m/%Y", "%m/%d/%Y", "%b-%y", "%Y-%m-%d 00:00:00"):
        padded = predictions.assign(SKU="00" + predictions.SKU.str[2:], Month=months.dt.strftime(date_format))
        assert get_maes([numbered, padded]) == expected_maes
    files = [write_workbook(tmp_path / "truth.xlsx", Data=numbered), write_table_csv(tmp_path / "mine.csv", padded)]
    assert get_maes(files) == expected_maes


def test_differently_named_keys_require_key_option(expected_maes, holdout):
    frame = holdout.build_side_by_side_frame()
    observed, submission = (
        frame[["Actual"]].assign(id=range(48)),
        holdout.shuffle_rows(frame[holdout.models].assign(number=range(48))),
    )
    assert get_first_keywords([observed, submission]) == {"key": "id=number"}
    assert get_maes([observed, submission], key="number=id") == expected_maes


def test_key_missing_from_one_table_raises_error(observed, predictions):
    assert 'key "SKU"' in get_error_message([observed, predictions.drop(columns="SKU")], key="SKU")


def test_generic_value_heading_takes_table_title(holdout, observed, predictions):
    submission = predictions.drop(columns="ARIMA").rename(columns={"ETS": "value"})
    assert get_maes({"truth": observed, "Kim": submission}) == {
        "Kim": pytest.approx(holdout.compute_expected_scores()["ETS"][0])
    }


def test_file_index_is_not_join_key(expected_maes, observed, predictions, tmp_path):
    for name, frame in {"truth": observed, "mine": predictions}.items():
        frame.to_csv(tmp_path / f"{name}.csv")
    assert get_maes([tmp_path / "mine.csv", tmp_path / "truth.csv"]) == expected_maes


def test_keyless_join_by_position_requires_equal_lengths(holdout, expected_maes, tmp_path):
    frame = holdout.build_side_by_side_frame()
    assert get_maes([frame[["Actual"]], frame[holdout.models]]) == expected_maes
    assert "paired by position" in get_explanation([frame[["Actual"]], frame[holdout.models]])
    assert "48 rows and Table 2 has 47" in get_error_message([frame[["Actual"]], frame[holdout.models][1:]])
    files = [tmp_path / f"{name}.txt" for name in holdout.values]
    for path in files:
        np.savetxt(path, frame[path.stem], "%.2f")
    assert get_maes(files) == expected_maes
    np.savetxt(files[1], frame.ETS[1:], "%.2f")
    assert "ETS has 47" in get_error_message(files)


def test_many_to_many_join_raises_error_with_row_count():
    rows = pd.DataFrame({"id": np.arange(20_000) % 2, "x": np.random.default_rng(0).random(20_000)})
    tables = [rows.rename(columns={"x": "actual"}), rows.rename(columns={"x": "forecast"})]
    assert "200,000,000" in get_error_message(tables, key="id")


def test_duplicate_join_keys_raise_error_or_require_confirmation(observed, predictions):
    assert "is repeated" in get_error_message([pd.concat([observed, observed[:1]]), predictions])
    assert "is repeated" in get_error_message([observed, pd.concat([predictions, predictions[:1]])])
    kinds = pd.concat([observed.assign(Kind="Units"), observed.assign(Kind="Returns", Actual=observed.Actual + 3)])
    expected = [{"sum_to": ["SKU", "Month"]}, {"only": "Kind=Units"}, {"only": "Kind=Returns"}]
    assert list_proposed_keywords([kinds, predictions]) == expected
    unnamed_predictions = predictions.rename(columns={"ETS": "Kim", "ARIMA": "Lee"})
    assert "sum_to" in get_first_keywords([kinds, unnamed_predictions])


def test_coarser_observed_table_is_not_broadcast(observed, predictions):
    monthly = observed.groupby("Month", as_index=False).Actual.sum()
    assert "SKU" in get_error_message([monthly, predictions])


def test_horizons_and_lookup_tables_join_one_to_many(expected_maes, holdout, observed, predictions):
    horizons = pd.concat([predictions.assign(Horizon=horizon) for horizon in (1, 2)])
    result = regxl.compare_table([observed, horizons])
    assert (result.scores.loc["MAE"].to_dict(), result.cases_used) == (expected_maes, 96)
    families = pd.DataFrame({"SKU": holdout.skus, "Family": list("xyxyxy")})
    assert get_maes([holdout.build_side_by_side_frame(), families], by="Family") == expected_maes
    assert get_maes([observed, predictions, families], by="Family") == expected_maes


def test_conflicting_observed_values_raise_error(holdout, expected_maes):
    first, second = (
        holdout.build_side_by_side_frame().drop(columns="ARIMA"),
        holdout.build_side_by_side_frame().drop(columns="ETS"),
    )
    assert get_maes([first, second]) == expected_maes
    second.loc[3, "Actual"] += 1
    assert "two values for one case" in get_error_message([first, second])


def test_identical_headings_without_observed_title_require_confirmation(holdout, expected_maes, tmp_path):
    frames = [
        holdout.build_side_by_side_frame()[["SKU", "Month", name]].rename(columns={name: "target"})
        for name in holdout.values
    ]
    files = [
        write_table_csv(tmp_path / f"{name}.csv", frame)
        for name, frame in zip(["held", "ETS", "ARIMA"], frames, strict=True)
    ]
    assert {"observed": "held"} in list_proposed_keywords(files) and get_maes(files, observed="held") == expected_maes


def test_command_reports_invalid_cell_and_rejects_invalid_file_arguments(observed, predictions, tmp_path):
    predictions = predictions.astype({"ETS": object})
    predictions.loc[4, "ETS"] = "soon"
    files = [
        write_table_csv(tmp_path / "truth.csv", observed),
        write_workbook(tmp_path / "mine.xlsx", Data=predictions),
    ]
    assert 'mine.xlsx Data!C6 holds "soon"' in run_cli("compare", *files)[2]
    assert "is the input file" in run_cli("compare", *files, "-o", files[1])[2]
    assert "twice" in run_cli("compare", files[0], files[0])[2]
    assert "limit is 250" in run_cli("compare", *(f"{name}.csv" for name in range(251)))[2]


def test_compare_table_rejects_invalid_sources_and_does_not_mutate_input(holdout):
    for source in ([], 3, np.zeros((3, 2)), {"a": "a.csv"}, pd.DataFrame(), holdout.build_long_frame()[:0]):
        assert get_error_message(source)
    assert "no option colour" in get_error_message(holdout.build_long_frame(), colour="red")
    frame = holdout.build_long_frame()
    before = frame.copy()
    regxl.compare_table(frame, only="SKU=P-1")
    pd.testing.assert_frame_equal(frame, before)


def test_series_totals_are_excluded_and_model_named_mean_is_kept(holdout, expected_maes, tmp_path):
    rows = holdout.build_wide_rows(has_merged_labels=True) + [
        ["All products", measure, *cells.sum(axis=0)] for measure, cells in holdout.values.items()
    ]
    rows[-2][0] = rows[-1][0] = None
    assert get_maes(write_workbook(tmp_path / "plan.xlsx", Plan=rows)) == expected_maes
    frame = holdout.build_long_frame().sort_values("Model", ascending=False).replace({"ARIMA": "Mean"})
    assert get_maes(write_table_csv(tmp_path / "long.csv", frame))["Mean"] == pytest.approx(
        holdout.compute_expected_scores()["ARIMA"][0]
    )


def test_overlapping_extracts_require_confirmation(holdout):
    frame = holdout.build_side_by_side_frame().drop(columns="ARIMA")
    assert {"model_column": "none"} in list_proposed_keywords([frame[:30], frame[10:]])


def test_join_by_position_requires_equal_indexes(holdout, expected_maes):
    frame = holdout.build_side_by_side_frame()
    assert "different indexes" in get_error_message([frame[["Actual"]], frame[holdout.models][::-1]])
    indexed_frame = frame.rename_axis("id")
    assert get_maes([indexed_frame.Actual, indexed_frame[holdout.models][::-1]]) == expected_maes


def test_numbered_inputs_and_models_named_like_months_do_not_make_a_table_wide(holdout):
    frame = holdout.build_long_frame().rename(columns={"Actual": "Sales"}).eval("V1 = Sales % 3").eval("V2 = Sales % 5")
    assert list(get_maes(frame)) == list(frame.Model.unique())
    frame = holdout.build_side_by_side_frame().rename(columns={"Actual": "Sales", "ETS": "MARS", "ARIMA": "Decay"})
    assert get_first_keywords(frame) == {"observed": "Sales"}
    assert list(get_maes(frame, observed="Sales")) == ["MARS", "Decay"]


def test_trailing_na_columns_of_wide_file_are_dropped(holdout, expected_maes, tmp_path):
    files = []
    for name in holdout.values:
        prefix, padding = ("V", []) if name == "Actual" else ("F", ["NA"] * 4)
        header = ["id", *(f"{prefix}{step}" for step in range(1, 9 + len(padding)))]
        files.append(
            write_table_csv(
                tmp_path / f"{name}.csv", [header, *(row + padding for row in holdout.build_block_rows(name))]
            )
        )
    assert get_maes(files) == expected_maes


@pytest.mark.parametrize("is_saved", [False, True])
def test_timestamps_match_by_instant_across_time_zones(is_saved, tmp_path):
    times = pd.date_range("2024-10-26 20:00", periods=16, freq="h", tz="UTC")
    load = np.random.default_rng(0).uniform(50, 90, len(times)).round(1)
    meter = pd.DataFrame({"time": times.tz_convert("Europe/Berlin"), "actual": load})
    forecast = pd.DataFrame({"time": times, "forecast": load + np.arange(len(times))})
    sources = (
        [write_table_csv(tmp_path / "a.csv", meter), write_table_csv(tmp_path / "b.csv", forecast)]
        if is_saved
        else [meter, forecast]
    )
    assert get_maes(sources) == {"forecast": pytest.approx(7.5)}
    # The clocks go back after the fifth hour, so the local 02:00 comes twice.
    assert get_maes(sources, last=11) == {"forecast": pytest.approx(10)}
    assert get_maes(sources, only="time>=2024-10-27T01:00:00Z") == {"forecast": pytest.approx(10)}


def test_joined_observed_column_keeps_its_heading(observed, holdout, tmp_path):
    observed_path = write_table_csv(tmp_path / "truth.csv", observed.rename(columns={"Actual": "value"}))
    forecasts = write_table_csv(tmp_path / "forecasts.csv", holdout.build_long_frame().drop(columns="Actual"))
    assert load_source([observed_path, forecasts]).dataset.get_heading(Role.OBSERVED) == "value"
