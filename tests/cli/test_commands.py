"""The commands other than `compare`, and the formatting of a command line."""

import sys
from types import SimpleNamespace

import openpyxl
import pytest

from regxl.cli.options import format_command
from tests.cli_runner import run_cli

BUILDERS_BY_FILE_NAME = {
    "regxl.xlam": "regxl.excel.project.build_addin",
    "workbook_template.xlsm": "regxl.excel.template.build_template",
    "workbook_template_plain.xlsx": "regxl.excel.template.build_plain_template",
}


def test_demo_prints_the_examples_and_writes_a_workbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, stdout, _ = run_cli("demo")
    assert status == 0 and "17.4356" in stdout and "2.66 times" in stdout
    assert len(openpyxl.load_workbook(tmp_path / "regxl-demo.xlsx", read_only=True).sheetnames) == 5


def test_build_writes_each_file_and_never_overwrites(tmp_path, monkeypatch):
    """The builders are replaced, since they take seconds and have their own tests."""
    for builder in BUILDERS_BY_FILE_NAME.values():
        monkeypatch.setattr(builder, lambda path, text=builder: path.write_text(text))
    output_directory = tmp_path / "new" / "files"
    assert run_cli("build", output_directory)[0] == 0
    assert {path.name: path.read_text() for path in output_directory.iterdir()} == BUILDERS_BY_FILE_NAME
    (output_directory / "regxl.xlam").unlink()
    status, _, stderr = run_cli("build", output_directory)
    assert status == 2 and "workbook_template.xlsm" in stderr
    assert not (output_directory / "regxl.xlam").exists()
    assert run_cli("build", output_directory / "workbook_template.xlsm" / "files")[0] == 2


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(("flags", "host"), [([], "excel"), (["--calc"], "calc")])
def test_setup_command_calls_the_installer_of_its_host(monkeypatch, command, flags, host):
    for name in ("excel", "calc"):
        installer = SimpleNamespace(**{command: lambda name=name: [name]})
        monkeypatch.setitem(sys.modules, f"regxl.{name}.install", installer)
    assert run_cli(command, *flags) == (0, f"{host}\n", "")


@pytest.mark.parametrize(("failures", "expected_status"), [([False, False], 0), ([False, True], 1)])
def test_doctor_exits_with_status_1_if_a_check_fails(monkeypatch, failures, expected_status):
    results = [SimpleNamespace(has_failed=has_failed) for has_failed in failures]
    monkeypatch.setitem(sys.modules, "regxl.calc.install", SimpleNamespace(run_diagnostics=lambda: results))
    status, stdout, _ = run_cli("doctor", "--calc")
    assert (status, len(stdout.splitlines())) == (expected_status, 2)


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("linux", "regxl compare 'my plan.csv' --model 'A&B' --missing-value=-9 --rebase --json"),
        ("win32", 'regxl compare "my plan.csv" --model "A&B" --missing-value=-9 --rebase --json'),
    ],
)
def test_command_line_is_quoted_for_the_platform(monkeypatch, platform, expected):
    monkeypatch.setattr("regxl.cli.options.sys", SimpleNamespace(platform=platform))
    keywords = {"model": ("A&B",), "missing_value": ("-9",), "rebase": ("yes",)}
    assert format_command(["my plan.csv"], keywords, ["--json"]) == expected


def test_file_name_with_a_leading_dash_is_not_read_as_an_option():
    assert format_command(["-a.csv"], {}, []).replace("\\", "/") == "regxl compare ./-a.csv"
