"""Parsers for the manual's examples, and synthetic data for the files and ranges that no page shows.

A `csv` block is the content of the last file named before it. A `console` block is a command and its expected output,
in which `...` matches any text."""

import csv
import re
import shlex
from contextlib import chdir
from functools import cache
from itertools import pairwise

import numpy as np
import openpyxl

from regxl import evaluate
from regxl.cells.addresses import parse_column_letters
from regxl.cells.area import Area
from tests.cli_runner import run_cli, write_csv
from tests.support import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
}
CODE_BLOCK_PATTERN = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FORMULA_PATTERN = re.compile(r"(?:^|`)=(REG_\w+\([^`\n]*\))`?", re.MULTILINE)

_SHEET_ROW_COUNT = 1_048_576
_POLICY_COUNT = 600
_MONTHS = [f"2024-{month:02}" for month in range(1, 13)]
# The key of the sheet that a reference without a sheet name reads.
_ACTIVE_SHEET = ""
_DEFINED_NAMES = {
    "actual": "A:A",
    "forecast": "B:B",
    "weights": "D:D",
    "history": "F:F",
    "errors": "G:G",
    "error_columns": "G:H",
}


def find_code_blocks(text, language):
    return [body for block_language, body in CODE_BLOCK_PATTERN.findall(text) if block_language == language]


def find_csv_files(text):
    """Return the file name and content of each `csv` block in `text`."""
    blocks = [block for block in CODE_BLOCK_PATTERN.finditer(text) if block[1] == "csv"]
    return [(re.findall(r"`(\w+\.csv)`", text[: block.start()])[-1], block[2]) for block in blocks]


def find_commands(text):
    """Return the arguments of each regxl command in a plain code block or code span, without [optional] ones."""
    code_spans = re.findall(r"`([^`\n]+)`", CODE_BLOCK_PATTERN.sub("", text))
    code = "\n".join([*find_code_blocks(text, ""), *code_spans])
    lines = re.findall(r"(?:^|uv run (?:\S+ )*?)regxl ([^\n;]+)", code, re.MULTILINE)
    lines = [re.sub(r" \[.*?\](\.\.\.)?", "", line).replace("FILE", "holdout.xlsx") for line in lines]
    # Without a file argument, these two only name the command.
    return [shlex.split(line, comments=True) for line in dict.fromkeys(lines) if line not in ("compare", "export")]


def parse_table_rows(text):
    """Return the cells of each row of the Markdown tables in `text`, including the header rows."""
    lines = [line for line in text.splitlines() if line.startswith("|") and not line.startswith("|-")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def parse_cell_values(rows):
    """Return `rows` with numeric strings as floats and empty strings as None."""
    return [[float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell or None for cell in row] for row in rows]


def parse_last_csv_block(text):
    """Return the cell values of the last `csv` block in `text`, or None if there is none."""
    files = find_csv_files(text)
    if not files:
        return None
    _, content = files[-1]
    return parse_cell_values(csv.reader(content.splitlines()))


def write_example_files(directory):
    """Write every file that a documented command reads."""
    sheets = _generate_sheets()
    write_csv(directory / "holdout.csv", _generate_policies())
    write_csv(directory / "parts.csv", _generate_parts())
    _write_workbook(directory / "holdout.xlsx", Data=[row[:5] for row in sheets[_ACTIVE_SHEET]])
    _write_workbook(directory / "plan.xlsx", Actuals=sheets["Actual"], Forecasts=sheets["Fcst"])
    for text in PAGES.values():
        for name, content in find_csv_files(text):
            # Mode "x" fails if two examples have the same file name.
            with (directory / name).open("x", encoding="utf-8") as file:
                file.write(content)
    _write_previous_reports(directory)


def _write_previous_reports(directory):
    """Run each command whose report is another command's `--previous`."""
    commands = [arguments for text in PAGES.values() for arguments in find_commands(text)]
    report_names = {value for arguments in commands for option, value in pairwise(arguments) if option == "--previous"}
    with chdir(directory):
        for arguments in commands:
            if any(option == "-o" and value in report_names for option, value in pairwise(arguments)):
                exit_code, _, stderr = run_cli(*arguments)
                assert exit_code == 0, stderr


def _write_workbook(path, **rows_by_sheet):
    workbook = openpyxl.Workbook(write_only=True)
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)


def _generate_policies():
    """Return the columns of the tariff example in docs/reviews.md."""
    rng = np.random.default_rng(0)
    exposures = rng.uniform(0.1, 1, _POLICY_COUNT).round(3)
    rates = rng.uniform(150, 450, _POLICY_COUNT).round(2)
    claim_counts = rng.poisson(exposures * rates / 1000)
    return {
        "Policy": range(1, _POLICY_COUNT + 1),
        "Area": rng.choice(list("ABC"), _POLICY_COUNT),
        "Exposure": exposures,
        "Incurred": (claim_counts * rng.gamma(2, 500, _POLICY_COUNT)).round(2),
        "Flat": np.full(_POLICY_COUNT, 300),
        "GLM": rates,
        "GBM": (rates * rng.uniform(0.8, 1.2, _POLICY_COUNT)).round(2),
    }


def _generate_parts():
    """Return the columns of the demand example in docs/reviews.md, which is a wide table."""
    sheets = _generate_sheets()
    actuals, forecasts = (np.array([row[1:] for row in sheets[name][1:]]) for name in ("Actual", "Fcst"))
    versions = {"Actual": actuals, "Naive": np.roll(actuals, 1, axis=1), "MA12": forecasts + 2, "SES": forecasts}
    part_names = [row[0] for row in sheets["Actual"][1:]]
    label_columns = {"Part": part_names * len(versions), "Version": np.repeat(list(versions), len(part_names))}
    month_columns = dict(zip(_MONTHS, np.vstack([*versions.values()]).T, strict=True))
    return label_columns | month_columns


@cache
def _generate_sheets():
    """Return rows by sheet name: the columns of the function reference, and two sheets of products by months."""
    rng = np.random.default_rng(1)
    levels = rng.uniform(50, 150, 60)
    observed, history = (levels + rng.normal(0, 3, (2, 60))).round(1)
    # Old is low and New is high, so they are valid bounds too. Old's one large error makes MAE and RMSE disagree.
    errors = np.array([[40, *rng.uniform(0, 3, 59)], -rng.uniform(2, 5, 60)]).round(1)
    columns = [observed, *(observed - errors), rng.uniform(0.2, 1, 60), np.array(["N", "S"] * 30), history, *errors]
    header = ["Actual", "Old", "New", "Weights", "Region", "History", "Old error", "New error"]
    sheets = {_ACTIVE_SHEET: [header, *map(list, zip(*(column.tolist() for column in columns), strict=True))]}
    for name in ("Actual", "Fcst"):
        values = (levels[:19, None] + rng.normal(0, 5, (19, 12))).round().tolist()
        sheets[name] = [["SKU", *_MONTHS], *([f"P{number}", *row] for number, row in enumerate(values, 1))]
    return sheets


def evaluate_formula(formula, rows=None):
    """Return the result of `formula` on a sheet that holds `rows`, or synthetic data if `rows` is None."""
    sheets = _generate_sheets()
    if rows is not None:
        sheets = sheets | {_ACTIVE_SHEET: rows}
    name, argument_list = re.fullmatch(r"(\w+)\((.*)\)", formula).groups()
    argument_list = re.sub(r"REG_CELLS\((.*?)\)", r"\1", argument_list)
    arguments = re.findall(r'(?:^|[,;]) *((?:"[^"]*"|[^,;"])*)', argument_list)
    return evaluate(name, *(_parse_argument(argument, sheets) for argument in arguments))


def _parse_argument(text, sheets):
    if not text or text.startswith('"'):
        return text.strip('"') or None
    if re.fullmatch(r"[\d.]+", text):
        return float(text)
    return [_read_area(_DEFINED_NAMES.get(reference, reference), sheets) for reference in text.split(" & ")]


def _read_area(reference, sheets):
    match = re.fullmatch(r"(?:(\w+)!)?([A-Z]+)(\d*):([A-Z]+)(\d*)", reference)
    sheet_name, first_column, first_row, last_column, last_row = match.groups("")
    top, bottom = int(first_row or 1), int(last_row or _SHEET_ROW_COUNT)
    left, right = parse_column_letters(first_column), parse_column_letters(last_column)
    rows = [row[left - 1 : right] for row in sheets[sheet_name][top - 1 : bottom]]
    return Area.from_rows(rows, top, left, sheet_name, (bottom - top + 1, right - left + 1))
