"""`regxl compare`: its output, its errors and the files that it writes."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from pytest import approx

from regxl.cli import main
from tests.cli_runner import run_cli, run_compare_json, write_csv
from tests.support import get_shared_path

TABLE_TEXT = "Actual,A,B\n10,10,7\n20,20,17\n30,30,27\n40,32,37\n"


def get_error_message(*arguments):
    """Return the message of `regxl compare`, which must print that one line and exit with status 2."""
    status, stdout, stderr = run_cli("compare", *arguments)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1), stderr
    assert stderr.startswith("regxl: ")
    return stderr


def list_output_lines(*arguments):
    """Return the lines that `regxl compare` prints, with each run of spaces collapsed."""
    status, stdout, stderr = run_cli("compare", *arguments)
    assert status == 0, stderr
    return [" ".join(line.split()) for line in stdout.splitlines()]


@pytest.fixture
def table_path(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(TABLE_TEXT)
    return path


def test_json_has_the_scores_and_findings(table_path):
    document = run_compare_json(table_path)
    assert (document["cases"]["used"], document["cases"]["left_out"]) == (4, 0)
    assert document["scores"]["A"] == {"ME": 2, "MAE": 2, "RMSE": 4, "MedAE": 0, "MaxAE": 8}
    assert (document["best"]["MAE"], document["best"]["RMSE"]) == (["A"], ["B"])
    assert document["findings"]["conflict"]["rows"] == [5]
    assert any("2.66 times" in sentence for sentence in document["explanation"])


def test_text_has_the_column_roles_and_scores(table_path):
    lines = list_output_lines(table_path, "--also", "WAPE")
    assert {"Observed: Actual (column A)", "Models: A (column B), B (column C)"} <= set(lines)
    assert {"RMSE 4 3 B", "WAPE 8% 12% A"} <= set(lines)


@pytest.mark.parametrize(("column_count", "expected_end"), [(12, ")"), (14, ") and 2 more")])
def test_text_lists_at_most_12_unscored_columns(tmp_path, column_count, expected_end):
    columns = {"Actual": [10, 20, 35], "A": [11, 19, 30]}
    columns |= {f"Note {letter}": list("xxx") for letter in "abcdefghijklmn"[:column_count]}
    lines = list_output_lines(write_csv(tmp_path / "table.csv", columns))
    [line] = [line for line in lines if line.startswith("Not scored: ")]
    assert line.count("Note") == 12 and line.endswith(expected_end)


def test_text_lists_a_quantile_model_once(tmp_path):
    columns = {"Actual": [10, 20, 35], "A q10": [8, 15, 28], "A q50": [11, 19, 30], "A q90": [13, 24, 39]}
    lines = list_output_lines(write_csv(tmp_path / "table.csv", columns | {"Forecast": [9, 22, 31]}))
    assert "Models: A (3 quantiles), Forecast" in lines


def test_wide_score_table_is_transposed(table_path, monkeypatch):
    monkeypatch.setattr("regxl.cli.terminal._MAX_TABLE_WIDTH", 10)
    assert "RMSE 4 3 B" in list_output_lines(table_path)
    columns = {"Actual": [10, 20, 35]} | {
        f"Model {error}": [10 + error, 20 + error, 35 + error] for error in range(1, 8)
    }
    assert any(line.startswith("Model 2 -2 2 2 2 2") for line in list_output_lines(write_csv(table_path, columns)))


def test_groups_are_listed_and_averaged_equally(tmp_path, monkeypatch):
    columns = {"Shop": "nnns", "Actual": [10, 20, 30, 40], "Forecast": [11, 21, 31, 49]}
    arguments = [write_csv(tmp_path / "table.csv", columns), "--by", "Shop", "--metric", "MAE"]
    groups = run_compare_json(*arguments)["groups"]
    assert (groups["scores"], groups["average"]) == ({"Forecast": [1, 9]}, {"Forecast": (1 + 9) / 2})
    monkeypatch.setattr("regxl.cli.terminal._MAX_GROUPS_LISTED", 2)
    assert {"MAE by group", "n 1 Forecast", "s 9 Forecast", "s 75.0% +22.5% Forecast"} <= set(
        list_output_lines(*arguments)
    )
    monkeypatch.setattr("regxl.cli.terminal._MAX_GROUPS_LISTED", 1)
    lines = list_output_lines(*arguments)
    assert "MAE by group: --json has all 2 groups" in lines and "s 9 Forecast" not in lines


def test_analysis_options_apply_to_signed_errors(tmp_path):
    path = write_csv(tmp_path / "errors.csv", {"P": [0, 0, 5], "Q": [2, 2, 2], "weights": [1, 1, 4]})
    options = ["--metric", "mae", "--units", "$k", "--also", "MSE, R2", "--baseline", "p"]
    document = run_compare_json(path, "--errors", *options)
    assert (document["scores"]["P"]["MSE"], document["scores"]["P"]["R2"]) == (approx(100 / 6), None)
    assert "observed" in document["undefined"]["R2"]["P"]
    assert document["findings"]["recommendation"]["models"] == ["Q"]
    assert document["findings"]["value_added"][0]["share"] == approx(0.4)


def test_baseline_is_scored_even_if_not_among_the_models(table_path):
    assert list(run_compare_json(table_path, "--model", "A", "--baseline", "B")["scores"]) == ["A", "B"]


def test_headings_are_never_interpreted_as_markup_or_formulas(tmp_path):
    names = ["=1+1", "[bold]", "A'\"B", "http://example.org", "\x1b[31mred"]
    columns = {"Actual": [10, 20]} | {name: [11 + index, 19 - index] for index, name in enumerate(names)}
    report_path = tmp_path / "report.xlsx"
    _, stdout, _ = run_cli("compare", write_csv(tmp_path / "table.csv", columns), "--units", "=2+2", "-o", report_path)
    assert all(name in stdout for name in names[:4]) and names[4] not in stdout
    cells = [cell for row in openpyxl.load_workbook(report_path).active for cell in row]
    assert set(names[:4]) <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows file names that are not UTF-8")
def test_latin_1_arguments_are_written_to_the_report(table_path):
    path = table_path.rename(table_path.with_name(os.fsdecode("prévision.csv".encode("latin-1"))))
    report_path = path.with_suffix(".xlsx")
    status, _, stderr = run_cli("compare", path, "-o", report_path, "--units", os.fsdecode(b"\xa3"))
    assert status == 0, stderr
    assert "vision.csv" in str(list(openpyxl.load_workbook(report_path, read_only=True).active.values))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--metric", "best"], "best"),
        (["--observed", "sales"], "Actual (column A)"),
        (["--observed", "A", "--observed", "B"], "observed"),
        (["--cluster", "B", "--independent", "--model", "A"], "independent"),
    ],
)
def test_invalid_option_is_named(table_path, options, expected):
    assert expected in get_error_message(table_path, *options)


def test_invalid_input_file_is_named(table_path):
    assert "absent.csv" in get_error_message(table_path.with_name("absent.csv"))
    table_path.write_text(TABLE_TEXT.replace("17", "12a"))
    assert 'C3 holds "12a"' in get_error_message(table_path)


@pytest.mark.parametrize("directory_name", ["absent", pytest.param("x" * 300, id="name too long")])
def test_inaccessible_output_directory_is_named(table_path, directory_name):
    assert directory_name in get_error_message(table_path, "-o", table_path.parent / directory_name / "report.xlsx")


def test_report_overwrites_only_an_unmodified_report(table_path, tmp_path):
    report_path = tmp_path / "report.xlsx"
    for _ in range(2):
        assert run_cli("compare", table_path, "-o", report_path)[0] == 0
    assert "input file" in get_error_message(report_path, "-o", report_path)
    workbook = openpyxl.load_workbook(report_path)
    workbook.active["A1"] = "my note"
    workbook.save(report_path)
    modified_bytes = report_path.read_bytes()
    assert "report.xlsx" in get_error_message(table_path, "-o", report_path)
    assert ".xlsx" in get_error_message(table_path, "-o", table_path)
    assert (report_path.read_bytes(), table_path.read_text()) == (modified_bytes, TABLE_TEXT)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.xlsx", "table.csv"]


def write_motor_workbook(path, frame):
    """Write `frame` with a title, a footnote, a total, an empty row, and two rows that hold error values."""
    rows = frame.to_numpy().tolist()
    rows[100:100] = [[900_001, 0, "#DIV/0!", 285.975, 300, 310], [900_002, 0.5, 9000, 285.975, "#N/A", 310], [None] * 6]
    rows.append(["Total", *frame.sum().tolist()[1:]])
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Holdout")
        currency_format = workbook.add_format({"num_format": "$#,##0.00"})
        sheet.write("B1", "Motor holdout, by policy")
        sheet.write_row("B3", [" Policy row", "EXPOSURE ", "Pure premium", "flat", "glm", "gbm"])
        for row, cells in enumerate(rows, 3):
            for column, cell in enumerate(cells, 1):
                if str(cell).startswith("#"):
                    sheet.write_formula(row, column, "=NA()" if cell == "#N/A" else "=1/0", currency_format, cell)
                else:
                    sheet.write(row, column, cell, currency_format if column > 2 else None)
        sheet.write(len(rows) + 4, 1, "Source: the policy system")


def test_workbook_with_titles_totals_and_errors_scores_its_valid_rows(tmp_path):
    headings = ["policy_row", "exposure", "pure_premium", "flat", "glm", "gbm"]
    frame = pd.read_csv(get_shared_path("data/datacar_holdout.csv"), nrows=1500)[headings]
    write_motor_workbook(tmp_path / "motor.xlsx", frame)
    document = run_compare_json(tmp_path / "motor.xlsx", "--observed", "pure premium")
    for model in headings[3:]:
        mse = (frame.pure_premium - frame[model]) ** 2 @ frame.exposure / frame.exposure.sum()
        assert document["scores"][model]["RMSE"] == approx(mse**0.5)
    assert (document["cases"]["used"], document["cases"]["left_out"]) == (len(frame), 3)
    assert len(document["pricing"]["double_lift"]) == 11


def test_car_parts_are_scored_by_group_and_tested_by_cluster():
    path = get_shared_path("data/carparts_holdout.csv")
    document = run_compare_json(path, "--by", "sku", "--cluster", "sku", "--metric", "MAE")
    frame = pd.read_csv(path)
    expected = (frame.actual - frame.ses).abs().groupby(frame.sku).mean()
    assert document["groups"]["scores"]["ses"] == approx(expected.tolist())
    assert document["findings"]["leads"][0]["duels"][0]["p_value"] == approx(0.005465, abs=6e-7)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_subprocess_prompts_in_an_ascii_terminal(tmp_path):
    """The prompt shows a heading that the terminal cannot encode, and standard output holds only the JSON."""
    path = write_csv(tmp_path / "cars.csv", {"Weight": [1000, 3000], "Actual": [30, 20], "Predicted 模型": [33, 25]})
    controller, terminal = os.openpty()
    try:
        os.write(controller, b"1 weights\n\n")
        process = subprocess.run(
            [sys.executable, "-m", "regxl", "compare", path, "--json"],
            stdin=terminal,
            stderr=terminal,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONIOENCODING": "ascii"},
            timeout=120,
        )
    finally:
        os.close(controller)
        os.close(terminal)
    assert process.returncode == 0
    assert json.loads(process.stdout)["scores"]["Predicted 模型"]["MAE"] == 4.5


def test_unencodable_characters_are_replaced(tmp_path, monkeypatch):
    path = write_csv(tmp_path / "table.csv", {"Actual": [10, 20, 35], "Forecast 模型": [11, 19, 30]})
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.argv", ["regxl", "compare", str(path)])
    with redirect_stdout(stdout), pytest.raises(SystemExit, match="0"):
        main()
    assert b"Forecast ??" in stdout.buffer.getvalue()
