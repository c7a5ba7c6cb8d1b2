"""Inference from a workbook's formulas and from the arrangement of its tables."""

import numpy as np
import pytest
import xlsxwriter

from regxl.dataset.sources import FileSource
from regxl.inference.tables import select_tables
from regxl.options import LoadOptions
from tests.inference.outcomes import (
    Roles,
    compute_maes,
    infer_outcome,
    infer_roles,
    list_proposals,
    load_without_confirmation,
)

ROW_COUNT = 16
RNG = np.random.default_rng(3)
DEMAND = RNG.integers(80, 140, ROW_COUNT).astype(float)
PLAN = (DEMAND + RNG.normal(0, 9, ROW_COUNT)).round(1)
LAGGED = np.append(100.0, DEMAND[:-1])


@pytest.fixture
def write_workbook(tmp_path):
    """A function that writes sheets, each a dict of columns, and returns the FileSource.

    A column is its values, or a pair of a formula (with `{r}` for the row number) and its cached values."""

    def write_sheets(**sheets):
        with xlsxwriter.Workbook(tmp_path / "analysis.xlsx") as workbook:
            for name, columns in sheets.items():
                sheet = workbook.add_worksheet(name)
                for index, (heading, column) in enumerate(columns.items()):
                    formula, values = column if isinstance(column, tuple) else ("", column)
                    sheet.write(0, index, heading.strip())
                    for row, value in enumerate(np.asarray(values, object).tolist(), 1):
                        text = formula[row - 1] if isinstance(formula, list) else formula.format(r=row + 1)
                        if text:
                            sheet.write_formula(row, index, text, None, value)
                        else:
                            sheet.write(row, index, value)
        return FileSource(tmp_path / "analysis.xlsx")

    return write_sheets


def test_error_formula_identifies_observed_column_and_model(write_workbook):
    smoothed = 0.3 * DEMAND + 0.7 * LAGGED
    columns = {
        "Dt": DEMAND,
        "Lt": ("=0.3*A{r}+0.7*C{r}", smoothed),
        "Ft": (["", *(f"=A{row}" for row in range(2, ROW_COUNT + 1))], LAGGED),
        "At": ("=ABS(A{r}-C{r})", np.abs(DEMAND - LAGGED)),
    }
    assert compute_maes(load_without_confirmation(write_workbook(Data=columns))) == {
        "Ft": np.abs(DEMAND - LAGGED).mean()
    }


def test_error_formula_selects_among_observed_headings(write_workbook):
    columns = {
        "Actual 2030": LAGGED,
        "Actual 2031": DEMAND,
        "Plan": PLAN,
        "Gap": ("=ABS(B{r}-C{r})", abs(DEMAND - PLAN)),
    }
    assert infer_roles(write_workbook(Data=columns)) == Roles("Actual 2031", ["Plan"])


def test_lagged_input_of_forecast_formula_is_observed(write_workbook):
    columns = {"Visitors": DEMAND, "Forecast": (["", *(f"=A{row}" for row in range(2, ROW_COUNT + 1))], LAGGED)}
    assert infer_roles(write_workbook(Data=columns)) == Roles("Visitors", ["Forecast"])


def test_intermediate_forecast_is_not_proposed(write_workbook):
    columns = {
        "Actual": DEMAND,
        "Base forecast": PLAN,
        "Final forecast": ("=B{r}*1.02", PLAN * 1.02),
        "Error": ("=A{r}-C{r}", DEMAND - PLAN * 1.02),
    }
    assert list_proposals(write_workbook(Data=columns))[0] == Roles("Actual", ["Final forecast"])


def test_named_model_that_a_forecast_reads_is_also_scored(write_workbook):
    columns = {"Actual": DEMAND, "ARIMA": PLAN, "Final forecast": ("=B{r}*1.02", PLAN * 1.02)}
    assert infer_roles(write_workbook(Data=columns)) == Roles("Actual", ["ARIMA", "Final forecast"])


def test_blocks_of_methods_side_by_side_are_one_table(write_workbook):
    blocks = {"Day": np.arange(ROW_COUNT) + 1, "Demand": DEMAND}
    for position, (name, values, letter) in enumerate([("MA(3)", PLAN, "D"), ("ES(0.3)", LAGGED, "H")]):
        errors = np.abs(DEMAND - values)
        blocks |= {" " * (position + 1): [None] * ROW_COUNT, name: values}
        blocks["AbsError" + " " * position] = (f"=ABS(B{{r}}-{letter}{{r}})", errors)
        blocks["E/D" + " " * position] = errors / DEMAND
    assert infer_roles(write_workbook(Data=blocks)) == Roles("Demand", ["MA(3)", "ES(0.3)"])


def test_detail_table_is_preferred_to_its_aggregate(write_workbook):
    data = {"Shop": list("abcdefgh") * 2, "Actual": DEMAND, "Forecast": PLAN}
    sums = {
        heading: (f"=SUMIF(Data!A:A,A{{r}},Data!{letter}:{letter})", data[heading].reshape(2, -1).sum(axis=0))
        for heading, letter in (("Actual", "B"), ("Forecast", "C"))
    }
    assert (
        len(load_without_confirmation(write_workbook(Shops={"Shop": list("abcdefgh")} | sums, Data=data)).cases)
        == ROW_COUNT
    )


def test_long_unnamed_table_is_proposed_after_short_summary(write_workbook):
    summary = {"Actual": DEMAND[:2], "Forecast": PLAN[:2]}
    source = write_workbook(Summary=summary, Data={"Smith": DEMAND, "Jones": PLAN})
    (ambiguity,) = select_tables([source], LoadOptions())[1]
    assert ambiguity.candidates == ({"sheet": ("Summary",)}, {"sheet": ("Data",)})


@pytest.mark.parametrize(("location", "expected"), [("Data!A1:B17", "Data!A1:B17"), ("A1:B6", "Data!A1:B6")])
def test_sheet_option_accepts_range(write_workbook, location, expected):
    source = write_workbook(Data={"Actual": DEMAND, "Forecast": PLAN})
    tables, _ = select_tables([source], LoadOptions(sheet=(location,)))
    assert [source_table.table.address for source_table in tables] == [expected]


def test_two_holdouts_require_confirmation(write_workbook):
    source = write_workbook(Train={"Actual": DEMAND, "Fit": PLAN}, Test={"Actual": DEMAND[:4], "Forecast": PLAN[:4]})
    assert [proposal.keywords for proposal in infer_outcome(source).proposals] == [
        {"sheet": ("Train",)},
        {"sheet": ("Test",)},
    ]


def test_profit_and_margin_rows_are_not_cases(write_workbook):
    def build_column(letter, values):
        profit = values[:6].sum() - values[6]
        formulas = [
            *[""] * 6,
            f"=SUM({letter}2:{letter}7)",
            "",
            f"={letter}8-{letter}9",
            f"=IFERROR({letter}10/{letter}8,0)",
        ]
        return formulas, [*values[:6], values[:6].sum(), values[6], profit, profit / values[:6].sum()]

    columns = {"Line": [*"abcdef", "Revenue", "Cost", "Profit", "Margin"]}
    columns |= {"Actual": build_column("B", DEMAND), "Budget": build_column("C", PLAN)}
    expected = pytest.approx(np.abs(DEMAND - PLAN)[:7].mean())
    assert compute_maes(load_without_confirmation(write_workbook(Data=columns))) == {"Budget": expected}
