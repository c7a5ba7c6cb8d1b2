"""Third-party data files and workbooks. The tests are skipped where those are absent."""

import csv
from itertools import cycle

import pytest
import xlsxwriter

from regxl.confirmation import load_or_confirm
from regxl.dataset.sources import FileSource
from regxl.errors import InputError
from regxl.options import read_options
from tests.readers.reading import read_numbers
from tests.support import get_shared_path

MOTOR_HEADINGS = ["pure_premium", "flat", "glm", "gbm", "exposure"]


def read_with_csv_module(name, headings):
    with get_shared_path(f"data/{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {heading: [float(row[heading]) for row in rows] for heading in headings}


@pytest.mark.parametrize(
    ("name", "options", "expected_headings"),
    [
        ("carparts_holdout", {}, ["actual", "naive", "ma12", "ses", "mase_scale"]),
        ("wwwusage_holdout", {}, ["actual", "ets", "arima"]),
        ("inflation_mean", {}, ["rlz", "spf", "michigan"]),
        ("solubility_test", {"weights": "weight"}, ["solubility", "prediction", "weight"]),
        ("datacar_holdout", {}, MOTOR_HEADINGS),
        ("datacar_holdout", {"observed": "pure_premium", "weights": "none"}, MOTOR_HEADINGS[:-1]),
    ],
)
def test_holdout_columns_match_the_csv_module(name, options, expected_headings):
    columns = read_numbers(get_shared_path(f"data/{name}.csv"), **options)
    assert list(columns) == expected_headings
    assert columns == read_with_csv_module(name, expected_headings)


def test_formatted_motor_workbook_matches_its_csv(tmp_path):
    headings = ["policy_row", "exposure", "numclaims", "claim_cost", *MOTOR_HEADINGS[:-1]]
    columns = {heading: values[:500] for heading, values in read_with_csv_module("datacar_holdout", headings).items()}
    rows = list(zip(*columns.values(), strict=True))
    with xlsxwriter.Workbook(tmp_path / "motor.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        currency_format = workbook.add_format({"num_format": "$#,##0.00"})
        sheet.merge_range("B1:I1", "Motor holdout", None)
        sheet.write_row("B3", headings)
        for index, row in enumerate(rows):
            sheet.write_row(3 + index, 1, row, currency_format)
        end_row = 3 + len(rows)
        sheet.write_row(end_row, 1, [0, 0.5, 0, 0, 0, 286, 300])
        sheet.write_formula(end_row, 8, "=NA()", None, "#N/A")
        sheet.write_row(end_row + 1, 1, ["Total", *map(sum, list(columns.values())[1:])], currency_format)
        sheet.write(end_row + 3, 1, "Amounts in dollars")
    assert read_numbers(tmp_path / "motor.xlsx") == {heading: columns[heading] for heading in MOTOR_HEADINGS}


def test_third_party_workbooks_are_never_reported_as_damaged():
    option_sets = [{}, {"errors": True}, {"observed": "B"}, {"observed": "B", "model": ["C"]}]
    loaded_count = 0
    for path, options in zip(sorted(get_shared_path("workbooks").iterdir()), cycle(option_sets), strict=False):
        try:
            load_or_confirm([FileSource(path)], read_options(options)[0])
        except InputError as error:
            assert "damaged" not in str(error)
        else:
            loaded_count += 1
    assert loaded_count
