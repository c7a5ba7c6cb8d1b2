"""One holdout gives the same scores in every layout, with shuffled rows and no options."""

import numpy as np
import polars as pl
import pytest

from regxl.api.tables import build_sources
from regxl.dataset.load import load_dataset
from tests.layouts.holdouts import Holdout, load_source, write_table_csv, write_workbook

LAYOUTS = {}


def register_layout(write):
    """Add `write` to LAYOUTS. It takes a Holdout and a directory, and returns a source for `compare_table`."""
    LAYOUTS[write.__name__.removeprefix("write_")] = write
    return write


def format_month_names(holdout):
    return [month.strftime("%b") for month in holdout.months]


@register_layout
def write_side_by_side(holdout, directory):
    return write_table_csv(directory / "data.csv", holdout.build_side_by_side_frame())


@register_layout
def write_long(holdout, directory):
    return write_table_csv(directory / "data.csv", holdout.build_long_frame())


@register_layout
def write_long_under_any_heading(holdout, directory):
    return write_workbook(directory / "data.xlsx", Data=holdout.build_long_frame("Who"))


@register_layout
def write_long_with_a_row_number_and_errors(holdout, directory):
    frame = holdout.build_long_frame()
    frame.insert(0, "id", range(len(frame)))
    return frame.assign(Residual=frame.Actual - frame.Forecast)


@register_layout
def write_long_in_polars(holdout, directory):
    return pl.from_pandas(holdout.build_long_frame()).with_columns(pl.col("Month").str.to_date())


@register_layout
def write_long_with_keys_in_the_index(holdout, directory):
    return holdout.build_long_frame().set_index(["SKU", "Month"])


@register_layout
def write_long_without_keys(holdout, directory):
    return (
        holdout.build_side_by_side_frame()
        .drop(columns=["SKU", "Month"])
        .melt("Actual", var_name="model", value_name="predicted")
    )


@register_layout
def write_long_with_each_label_given_once(holdout, directory):
    frame = holdout.build_long_frame().sort_values("Model")
    return write_table_csv(directory / "data.csv", frame.assign(Model=frame.Model.mask(frame.Model.duplicated())))


@register_layout
def write_long_with_observed_rows(holdout, directory):
    return write_table_csv(directory / "data.csv", holdout.build_observed_rows_frame())


@register_layout
def write_long_with_observed_rows_for_each_model(holdout, directory):
    return holdout.shuffle_rows(holdout.build_long_frame().melt(["SKU", "Month", "Model"], var_name="Type"))


@register_layout
def write_wide_under_dates(holdout, directory):
    return write_workbook(directory / "data.xlsx", Plan=[["Demand plan"], [], *holdout.build_wide_rows()])


@register_layout
def write_wide_under_months_as_text(holdout, directory):
    return write_table_csv(
        directory / "data.csv", holdout.build_wide_rows([month.strftime("%Y-%m") for month in holdout.months])
    )


@register_layout
def write_wide_under_month_names(holdout, directory):
    return write_table_csv(directory / "data.csv", holdout.build_wide_rows(format_month_names(holdout)))


@register_layout
def write_wide_under_german_months(holdout, directory):
    names = "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez"
    return write_table_csv(directory / "data.csv", holdout.build_wide_rows(names.split()[: len(holdout.months)]))


@register_layout
def write_wide_under_r_column_names(holdout, directory):
    headings = [month.strftime("X%Y.%m.%d") for month in holdout.months]
    return write_table_csv(directory / "data.csv", holdout.build_wide_rows(headings))


@register_layout
def write_wide_with_a_misspelt_month(holdout, directory):
    return write_table_csv(
        directory / "data.csv",
        holdout.build_wide_rows([name.replace("Feb", "Fbe") for name in format_month_names(holdout)]),
    )


@register_layout
def write_wide_files_that_number_their_steps_differently(holdout, directory):
    steps = range(1, len(holdout.months) + 1)
    headers = {name: ["id", *(f"F{number}" for number in steps)] for name in holdout.models} | {
        "Actual": ["id", *(f"V{number + 1}" for number in steps)]
    }
    return [
        write_table_csv(directory / f"{name}.csv", [headers[name], *holdout.build_block_rows(name)])
        for name in holdout.values
    ]


@register_layout
def write_submissions_with_test_data(holdout, directory):
    frame = holdout.build_side_by_side_frame().rename_axis("id").reset_index()
    frames = {
        name: holdout.shuffle_rows(frame[["id", name]]).rename(columns={name: "SalePrice"}) for name in holdout.values
    }
    return {"test": frames.pop("Actual").assign(Area=holdout.rng.random(len(frame))), **frames}


@register_layout
def write_long_under_run_heading(holdout, directory):
    return holdout.build_long_frame("Run")


@register_layout
def write_wide_under_v1_v2(holdout, directory):
    return write_table_csv(
        directory / "data.csv", holdout.build_wide_rows([f"V{number}" for number in range(1, len(holdout.months) + 1)])
    )


@register_layout
def write_wide_under_numbers(holdout, directory):
    return write_workbook(
        directory / "data.xlsx", Plan=holdout.build_wide_rows(list(range(1, len(holdout.months) + 1)))
    )


@register_layout
def write_wide_under_years(holdout, directory):
    return write_workbook(
        directory / "data.xlsx", Plan=holdout.build_wide_rows(list(range(2010, 2010 + len(holdout.months))))
    )


@register_layout
def write_wide_under_years_and_months(holdout, directory):
    periods = (["Jan", "Feb", "Mar"] * 4)[: len(holdout.months)]
    years = [None, None, *(None if index % 3 else 2021 + index // 3 for index in range(len(periods)))]
    return write_workbook(directory / "data.xlsx", Plan=[years, *holdout.build_wide_rows(periods)])


@register_layout
def write_wide_frame(holdout, directory):
    frame = holdout.build_observed_rows_frame().astype({"Month": "datetime64[us]"})
    return frame.pivot(index=["SKU", "Measure"], columns="Month", values="Units")


@register_layout
def write_wide_as_a_planner_keeps_it(holdout, directory):
    """Write a wide table with merged labels, a future month, a total column and total rows."""
    header, *rows = holdout.build_wide_rows(has_merged_labels=True)
    rows = [[*row, None if row[1] == "Actual" else 50, sum(row[2:])] for row in rows]
    totals = [
        [None if measure_index else "Total", name, *matrix.sum(axis=0).tolist(), None, matrix.sum()]
        for measure_index, (name, matrix) in enumerate(holdout.values.items())
    ]
    return write_workbook(
        directory / "data.xlsx", Plan=[[*header, holdout.months[-1].replace(year=2026), "Total"], *rows, *totals]
    )


@register_layout
def write_blocks_side_by_side(holdout, directory):
    upper_header = [None, *(cell for name in holdout.values for cell in [name] + [None] * (len(holdout.months) - 1))]
    rows = [
        [sku, *row] for sku, row in zip(holdout.skus, np.hstack(list(holdout.values.values())).tolist(), strict=True)
    ]
    return write_workbook(
        directory / "data.xlsx", Plan=[upper_header, ["SKU", *holdout.months * len(holdout.values)], *rows]
    )


@register_layout
def write_blocks_side_by_side_with_gaps(holdout, directory):
    upper_header = [None, *(cell for name in holdout.values for cell in [name] + [None] * len(holdout.months))]
    rows = [
        [sku, *(cell for matrix in holdout.values.values() for cell in [*matrix[index], None])]
        for index, sku in enumerate(holdout.skus)
    ]
    return write_workbook(
        directory / "data.xlsx",
        Plan=[upper_header, ["SKU", *[*format_month_names(holdout), None] * len(holdout.values)], *rows],
    )


@register_layout
def write_blocks_side_by_side_with_their_own_labels(holdout, directory):
    blocks = [
        [[name] + [None] * len(holdout.months), ["SKU", *holdout.months], *holdout.build_block_rows(name)]
        for name in holdout.values
    ]
    return write_workbook(
        directory / "data.xlsx",
        Plan=[[cell for row in rows for cell in [*row, None]] for rows in zip(*blocks, strict=True)],
    )


@register_layout
def write_each_month_over_its_columns(holdout, directory):
    upper_header = ["SKU", *(cell for month in holdout.months for cell in [month] + [None] * len(holdout.models))]
    cells = np.stack(list(holdout.values.values()), axis=2).reshape(len(holdout.skus), -1).tolist()
    rows = [[sku, *row] for sku, row in zip(holdout.skus, cells, strict=True)]
    return write_workbook(
        directory / "data.xlsx", Plan=[upper_header, [None, *list(holdout.values) * len(holdout.months)], *rows]
    )


@register_layout
def write_headings_of_month_and_label(holdout, directory):
    header = ["SKU", *(f"{month} {name}" for name in holdout.values for month in format_month_names(holdout))]
    rows = [
        [sku, *row] for sku, row in zip(holdout.skus, np.hstack(list(holdout.values.values())).tolist(), strict=True)
    ]
    return write_table_csv(directory / "data.csv", [header, *rows])


@register_layout
def write_stacked_blocks(holdout, directory):
    rows = [
        row
        for name in holdout.values
        for row in [[name], ["SKU", *holdout.months], *holdout.build_block_rows(name), []]
    ]
    return write_workbook(directory / "data.xlsx", Plan=rows)


@register_layout
def write_stacked_blocks_with_no_gap(holdout, directory):
    rows = [
        row
        for name in holdout.values
        for row in [[name], ["SKU", *format_month_names(holdout)], *holdout.build_block_rows(name)]
    ]
    return write_workbook(directory / "data.xlsx", Plan=rows)


@register_layout
def write_stacked_blocks_named_in_their_corners(holdout, directory):
    return write_workbook(
        directory / "data.xlsx",
        Plan=[row for name in holdout.values for row in [[name, *holdout.months], *holdout.build_block_rows(name), []]],
    )


@register_layout
def write_stacked_blocks_under_one_header(holdout, directory):
    rows = [row for name in holdout.values for row in [[name], *holdout.build_block_rows(name)]]
    return write_workbook(directory / "data.xlsx", Plan=[["SKU", *holdout.months], *rows])


@register_layout
def write_stacked_blocks_labelled_once(holdout, directory):
    rows = [
        [None if index else name, *row]
        for name in holdout.values
        for index, row in enumerate(holdout.build_block_rows(name))
    ]
    return write_workbook(directory / "data.xlsx", Plan=[[None, "SKU", *holdout.months], *rows])


@register_layout
def write_transposed(holdout, directory):
    frame = holdout.build_side_by_side_frame()
    names = [
        f"Shop {sku} {'ABCDEFGHIJKL'[int(month[5:7]) - 1]}x" for sku, month in zip(frame.SKU, frame.Month, strict=True)
    ]
    return write_table_csv(
        directory / "data.csv", [["Store", *names], *([name, *frame[name]] for name in holdout.values)]
    )


@register_layout
def write_a_wide_sheet_each(holdout, directory):
    periods = {
        name: holdout.months if index else [month.strftime("%b-%y") for month in holdout.months]
        for index, name in enumerate(holdout.values)
    }
    sheets = {name: [["SKU", *periods[name]], *holdout.build_block_rows(name)] for name in reversed(holdout.values)}
    return write_workbook(directory / "data.xlsx", Notes=[["Made by", "Planning"], ["Rate", 0.2]], **sheets)


@register_layout
def write_a_wide_file_each(holdout, directory):
    return [
        write_table_csv(
            directory / f"{name}.csv", [["SKU", *format_month_names(holdout)], *holdout.build_block_rows(name)]
        )
        for name in holdout.values
    ]


@register_layout
def write_truth_and_predictions_on_two_sheets(holdout, directory):
    observed = holdout.build_side_by_side_frame()[["SKU", "Month", "Actual"]].rename(columns={"Actual": "Sales"})
    return write_workbook(
        directory / "data.xlsx", Forecasts=holdout.build_side_by_side_frame().drop(columns="Actual"), Actuals=observed
    )


@register_layout
def write_truth_and_long_predictions(holdout, directory):
    observed = holdout.build_side_by_side_frame()[["Month", "SKU", "Actual"]].astype({"Month": "datetime64[us]"})
    return [holdout.build_long_frame().drop(columns="Actual"), observed.rename(columns={"Month": "date"})]


@register_layout
def write_a_file_for_each_with_the_same_headings(holdout, directory):
    frames = {
        name: holdout.build_side_by_side_frame()[["SKU", "Month", name]].rename(columns={name: "value"})
        for name in holdout.values
    }
    return [write_table_csv(directory / f"{name}.csv", frame) for name, frame in frames.items()]


@register_layout
def write_a_file_for_each_with_its_own_heading(holdout, directory):
    return [
        write_table_csv(directory / f"{index}.csv", holdout.build_side_by_side_frame()[["SKU", "Month", name]])
        for index, name in enumerate(holdout.values)
    ]


@register_layout
def write_a_frame_for_each_model_with_the_observed_values(holdout, directory):
    return {name: frame.drop(columns="Model") for name, frame in holdout.build_long_frame().groupby("Model")}


@register_layout
def write_the_cases_split_over_two_files(holdout, directory):
    frame = holdout.build_long_frame()
    return [
        write_table_csv(directory / "first.csv", frame[:15]),
        write_table_csv(directory / "second.csv", frame[15:][frame.columns[::-1]]),
    ]


def list_case_cells(table):
    rows = np.flatnonzero(table.build_case_mask()).tolist()
    return [
        (heading, [(column.get_cell(row), locator.get_address(row)) for row in rows])
        for heading, column, locator in zip(table.headings, table.columns, table.locators, strict=True)
    ]


def assert_scores_match(dataset, holdout):
    cases = dataset.cases
    errors_by_model = dict(zip(cases.names, cases.observed - np.array(cases.predicted), strict=True))
    scores = {name: [np.abs(values).mean(), np.sqrt(np.mean(values**2))] for name, values in errors_by_model.items()}
    assert scores == {name: pytest.approx(values) for name, values in holdout.compute_expected_scores().items()}


@pytest.mark.parametrize("date_format", ["%b%y", "%Y-W%m", "%Y%m"])
def test_wide_table_is_detected_in_any_date_format(date_format, tmp_path):
    holdout = Holdout.generate(1, 4, 5, ["ETS", "Planner"])
    rows = holdout.build_wide_rows([month.strftime(date_format) for month in holdout.months])
    assert_scores_match(load_source(write_table_csv(tmp_path / "data.csv", rows)).dataset, holdout)


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_gives_expected_scores_and_reloads_from_its_schema(name, tmp_path):
    holdout = Holdout.generate(1, 4, 5, ["ETS", "Planner"])
    source = LAYOUTS[name](holdout, tmp_path)
    loaded = load_source(source)
    assert_scores_match(loaded.dataset, holdout)
    inferred_table = loaded.dataset.table
    table = load_dataset(build_sources(source), loaded.schema).table
    assert list_case_cells(table) == list_case_cells(inferred_table)
    assert (table.remarks, table.pivot_labels) == (inferred_table.remarks, inferred_table.pivot_labels)


@pytest.mark.parametrize(
    "name",
    [
        "wide_under_numbers",
        "blocks_side_by_side_with_their_own_labels",
        "stacked_blocks_named_in_their_corners",
        "stacked_blocks_labelled_once",
        "truth_and_long_predictions",
    ],
)
def test_layout_with_integer_keys_gives_expected_scores(name, tmp_path):
    holdout = Holdout.generate(0, 4, 5, ["ETS", "Planner"])
    assert_scores_match(load_source(LAYOUTS[name](holdout, tmp_path)).dataset, holdout)
