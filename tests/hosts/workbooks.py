"""Workbooks that the tests of both hosts open, with expected values from numpy."""

import csv
import datetime
import re
import zipfile

import numpy as np
import xlsxwriter

from tests.support import get_shared_path

SHEET = "Sheet1"
MOTOR_SUMMARIES = ["SUM row", "SUM row and a note", "AVERAGE row in the middle", "totals row"]
DATES = [datetime.date(2024, month, 15) for month in (1, 2, 3, 4)]


def write_motor_workbook(path, summary):
    """Write the motor holdout with observed values in C, a model in D and `summary`. Return (MAE, case count)."""
    with get_shared_path("data/datacar_holdout.csv").open() as file:
        rows = [
            [int(row["policy_row"]), row["area"], float(row["pure_premium"]), float(row["glm"])]
            for row in csv.DictReader(file)
        ]
    observed, predicted = np.array([row[2:] for row in rows]).T
    header = ["policy_row", "area", "pure_premium", "glm"]
    summary_index = 7000 if summary == "AVERAGE row in the middle" else len(rows)
    function, aggregate = ("AVERAGE", np.mean) if "AVERAGE" in summary else ("SUM", np.sum)
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(SHEET)
        for index, row in enumerate([header, *rows[:summary_index], [], *rows[summary_index:]]):
            sheet.write_row(index, 0, row)
        if summary == "totals row":
            columns = [{"header": name} for name in header]
            sheet.add_table(0, 0, len(rows) + 1, 3, {"total_row": True, "columns": columns})
        for letter, values in (("C", observed), ("D", predicted)):
            cells = f"{letter}2:{letter}{summary_index + 1}"
            formula = f"={function}({cells})"
            if summary == "totals row":
                formula = f"=SUBTOTAL(109,Table1[{header['ABCD'.index(letter)]}])"
            sheet.write_formula(f"{letter}{summary_index + 2}", formula, None, aggregate(values[:summary_index]))
        if "note" in summary:
            sheet.write("K1500", "Checked against the ledger")
    return np.mean(abs(observed - predicted)), len(rows)


def write_subtotal_workbook(path, group_size, group_count, calculated):
    """Write groups of cases in C:E, each above a SUBTOTAL row. Return the MAE of the models in D and E.

    The subtotals omit each group's last case, so that only their formulas identify them.
    With `calculated`, every case is a filled-down formula over the inputs in G:I.
    """
    groups = np.random.default_rng(20).integers(1, 9, (group_count, group_size, 3))
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(SHEET)
        sheet.write_row("C1", ["Actual", "A", "B"])
        for group_index, group in enumerate(groups):
            first_row = 2 + group_index * (group_size + 1)
            subtotal_row = first_row + group_size
            for letter, input_letter, values in zip("CDE", "GHI", group.T.tolist(), strict=True):
                for row, value in enumerate(values, first_row):
                    sheet.write(f"{input_letter if calculated else letter}{row}", value)
                    if calculated:
                        sheet.write_formula(f"{letter}{row}", f"={input_letter}{row}", None, value)
                formula = f"=SUBTOTAL(9,{letter}{first_row}:{letter}{subtotal_row - 2})"
                sheet.write_formula(f"{letter}{subtotal_row}", formula, None, sum(values[:-1]))
    return np.mean(abs(groups[..., :1] - groups[..., 1:]), axis=(0, 1)).tolist()


def write_formula_columns_workbook(path, column_count):
    """Write columns of formulas below blanks or constants, and one parameter cell.

    Return the (row, column) of each column's first and last eight formulas, and of the parameter.
    """
    last_row = 120
    expected_cells = set()
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(SHEET)
        sheet.write_column("A1", ["Actual", *(row * 7 % 23 for row in range(2, last_row + 1))])
        for column in range(2, column_count + 2):
            first_row = 2 + column * 5 % 47
            sheet.write(0, column - 1, f"Model {column}")
            if column % 2:
                sheet.write_column(1, column - 1, [3] * (first_row - 2))
            formula_rows = [row for row in range(first_row, last_row + 1) if row != first_row + 3]
            for row in formula_rows:
                sheet.write_formula(row - 1, column - 1, f"=A{row}*{column}", None, row * 7 % 23 * column)
            expected_cells |= {(row, column) for row in formula_rows[:8] + formula_rows[-8:]}
        sheet.write_formula(59, column_count + 3, "=SLOPE(A2:A120,B2:B120)", None, 0.5)
    return expected_cells | {(60, column_count + 4)}


def write_dated_workbook(path, date_1904):
    """Write two cases for each of `DATES` in A, with durations in B and C. Return the durations' MAE."""
    observed = np.array([0.25, 0.5, 0.125, 0.75, 0.375, 0.625, 0.875, 0.3125])
    predicted = observed + np.array([1, -2, 3, 1, -1, 2, 2, -4]) / 100
    with xlsxwriter.Workbook(path, {"date_1904": date_1904, "default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet(SHEET)
        sheet.write_row("A1", ["Date", "Actual", "Forecast"])
        sheet.write_column("A2", [date for date in DATES for _ in range(2)])
        for address, values in (("B2", observed), ("C2", predicted)):
            sheet.write_column(address, values, workbook.add_format({"num_format": "[h]:mm"}))
    return np.mean(abs(observed - predicted))


DEMAND = [112, 118, 132, 129, 121, 135, 148, 141, 136, 119, 104, 125, 115, 126, 141, 133, 125, 149, 170, 158]


def write_moving_average_workbook(path, heading="MA3 forecast"):
    """Write a moving average in C that includes its own row, `=AVERAGE(B2:B4)` in C4, and a naive forecast in D.

    Return each one's MAE on the rows that have both."""
    observed = np.array(DEMAND, float)
    averages = np.convolve(observed, np.ones(3) / 3, "valid")
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(SHEET)
        sheet.write_row("A1", ["Week", "Actual", heading, "Naive"])
        sheet.write_column("A2", range(1, len(DEMAND) + 1))
        sheet.write_column("B2", DEMAND)
        for row, average in enumerate(averages, 4):
            sheet.write_formula(f"C{row}", f"=AVERAGE(B{row - 2}:B{row})", None, average)
            sheet.write_formula(f"D{row}", f"=B{row - 1}", None, DEMAND[row - 3])
    return {heading: np.mean(abs(observed[2:] - averages)), "Naive": np.mean(abs(np.diff(observed)[1:]))}


def write_error_formula_workbook(path, notation):
    """Write a table from row 4 whose headings name no role. Only `=ABS(B5-F5)` and `=ABS(B5-E5)` do.

    `notation` is "shared" or "structured". Return each model's MAE."""
    rng = np.random.default_rng(4)
    observed = np.array(DEMAND)
    columns = {"Item": [f"item {index}" for index in range(len(DEMAND))], "Kilos": observed}
    columns |= {"Shelves": rng.integers(1, 6, len(DEMAND)), "Discount": rng.uniform(0, 0.3, len(DEMAND))}
    columns |= {name: observed + rng.integers(-9, 10, len(DEMAND)) for name in ("Smith", "Jones")}
    errors = {name: abs(observed - columns[name]) for name in ("Jones", "Smith")}
    last_row = 4 + len(DEMAND)
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(SHEET)
        headings = [*columns, "Check 1", "Check 2"]
        sheet.write_row("A4", headings)
        if notation == "structured":
            sheet.add_table(f"A4:H{last_row}", {"columns": [{"header": heading} for heading in headings]})
        for index, values in enumerate(columns.values()):
            sheet.write_column(4, index, values)
        for letter, model_letter, (name, values) in zip("GH", "FE", errors.items(), strict=True):
            structured = f"=ABS(Table1[[#This Row],[Kilos]]-Table1[[#This Row],[{name}]])"
            for row, value in enumerate(values, 5):
                formula = structured if notation == "structured" else f"=ABS(B{row}-{model_letter}{row})"
                sheet.write_formula(f"{letter}{row}", formula, None, value)
    if notation == "shared":
        _share_formulas(path, [f"{letter}5:{letter}{last_row}" for letter in "GH"])
    return {name: values.mean() for name, values in errors.items()}


def _share_formulas(path, addresses):
    """Store each filled-down range as Excel does: the formula in its first cell, and an index in the others."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    xml = parts["xl/worksheets/sheet1.xml"]
    for index, address in enumerate(addresses):
        first_cell = address.partition(":")[0]
        xml = xml.replace(f'"{first_cell}"><f>', f'"{first_cell}"><f t="shared" ref="{address}" si="{index}">')
        xml = re.sub(rf'(<c r="{address[0]}\d+">)<f>[^<]*</f>', rf'\1<f t="shared" si="{index}"/>', xml)
    assert "<f>" not in xml
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in (parts | {"xl/worksheets/sheet1.xml": xml}).items():
            archive.writestr(name, text)
