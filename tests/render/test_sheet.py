"""The comparison sheet as a file. tests/hosts recalculates its check formulas in LibreOffice."""

import zipfile

import numpy as np
import pytest
from openxml_audit import OpenXmlValidator
from pytest import approx

from regxl.errors import InputError
from regxl.render.sheet.context import SheetContext
from regxl.render.sheet.output import check_destination, write_report, write_workbook
from tests.render.page_one import assert_page_one_meets_limits, list_chart_rows
from tests.render.sheet_reader import SheetReader, build_findings


def write_comparison(directory, *arguments, **options):
    path = directory / "report.xlsx"
    write_report(path, {"Comparison": (build_findings(*arguments, **options), SheetContext())})
    return SheetReader(path)


def list_headings(report):
    return [row[0].value for row in report.rows if row and row[0].font.sz >= 13]


def test_headline_precedes_the_five_steps(tmp_path):
    report = write_comparison(tmp_path, [10, 20, 30, 40], {"A": [10, 20, 30, 32], "B": [7, 17, 27, 37]})
    headings = list_headings(report)
    assert headings[1].startswith("The metrics disagree: choose A if")
    assert [text[:2] for text in headings[headings.index("Appendix") + 1 :]] == ["1.", "2.", "3.", "4.", "5.", "So"]
    assert len(list_chart_rows(report)) == 6
    assert report.sheet.sheet_properties.pageSetUpPr.fitToPage
    assert report.sheet.page_setup.fitToHeight == 0
    assert "Each case counts once. Observed is treated as an amount, and totals 100." in report.text


def test_weighted_score_table_highlights_winners_but_marks_no_unproven_lead(tmp_path):
    report = write_comparison(tmp_path, [10, 20, 30], {"P": [10, 20, 25], "Q": [8, 18, 28]}, [1, 1, 4])
    cells = {row[0].value: row[1:] for row in reversed(report.rows) if len(row) == 9}
    assert [cell.value for cell in cells["P"]] == approx([20 / 6, 20 / 6, 4.082483, 5, 5, 5 / 3, 2.886751, 0])
    assert [cell.font.b for cell in cells["P"]] == [False] * 5 + [True, False, True]
    assert not [cell for row in report.rows for cell in row if "★" in cell.number_format]
    assert cells["Always zero"][1].value == 25
    assert "not as an amount, and averages 25." in report.text
    assert "The weights change a winner." in report.text


def test_large_input_gives_a_small_valid_file_without_formulas(tmp_path):
    rng = np.random.default_rng(0)
    case_count = 7_000
    observed = rng.gamma(2, 2, case_count)
    observed[::7] = np.nan
    models = {name: rng.gamma(2, 2, case_count) for name in "AB"}
    groups = np.arange(case_count) % 3
    report = write_comparison(tmp_path, observed, models, rng.random(case_count), metric="Deviance(2)", groups=groups)
    assert report.path.stat().st_size < 100_000
    with zipfile.ZipFile(report.path) as package:
        assert b"<f" not in package.read("xl/worksheets/sheet1.xml")
        assert not [name for name in package.namelist() if "external" in name or "vba" in name]
    assert {"Groups", "Pricing"} <= set(list_headings(report))
    assert report.read_frame("Left out", "Rows").Rows.to_dict() == {"Missing value": case_count / 7}
    assert not OpenXmlValidator().validate(report.path).errors


@pytest.mark.parametrize(
    ("observed", "predictions", "options"),
    [
        pytest.param([1], [[2]], {"metric": "R2"}, id="one case and one model"),
        pytest.param([0, 0], [[0, 0], [0, 0]], {"metric": "Deviance(1)", "baseline": "m0"}, id="all zero"),
        pytest.param(None, [[1, -1], [1, -1]], {"metric": "ME", "groups": [0, 1]}, id="identical signed errors"),
        pytest.param(
            [0, 0, 0],
            [[1e-9, 0, 0], [0, 2e-9, 0]],
            {"metric": "WAPE", "baseline": "m0", "groups": [0, 0, 1], "cluster": [0, 0, 0]},
            id="tiny values and an undefined priority",
        ),
        pytest.param(
            [-1e12, 0, 5e12],
            [[index * 1e12, -1e12, 0] for index in range(9)],
            {"metric": "MAPE", "weights": [1, 2, 1], "groups": [0, 1, 2]},
            id="huge values and nine models",
        ),
        pytest.param([0, 1, 3], [[1, 1, 1], [0, 0, 2]], {"metric": "Gini", "current": "m0"}, id="flat rate"),
    ],
)
def test_degenerate_comparison_has_no_error_cell_and_fits_page_one(tmp_path, observed, predictions, options):
    models = {f"m{index}": values for index, values in enumerate(predictions)}
    report = write_comparison(tmp_path, observed, models, **options)
    assert not [cell for row in report.sheet for cell in row if cell.data_type in "fe"]
    assert_page_one_meets_limits(report)


def test_unedited_report_may_be_overwritten_unless_it_is_an_input(tmp_path):
    path = tmp_path / "report.xlsx"
    for name in ("First", "Second"):
        with write_workbook(path) as workbook:
            workbook.add_worksheet(name)
    assert SheetReader(path).sheet.title == "Second"
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="is the input file"):
        check_destination(path, tmp_path / "missing.csv", path)


@pytest.mark.parametrize("name", ["report.csv", "missing/report.xlsx", "text.xlsx", "edited.xlsx"])
def test_invalid_destination_is_rejected(tmp_path, name):
    (tmp_path / "text.xlsx").write_text("not a zip file")
    zipfile.ZipFile(tmp_path / "edited.xlsx", "w").close()
    with pytest.raises(InputError) as error:
        check_destination(tmp_path / name)
    assert str(tmp_path / name) in str(error.value)
