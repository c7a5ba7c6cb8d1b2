"""regxl as a new user gets it: from a fresh clone, or installed outside the checkout with only its dependencies."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from tests.support import ROOT, require_available

UV = os.environ.get("UV") or shutil.which("uv")
BUILD_EXTENSION_SCRIPT = "import pathlib, regxl.calc.oxt as oxt; oxt.build_extension(pathlib.Path('regxl.oxt'))"
PRINT_MAE_SCRIPT = "import regxl; print(regxl.compare_table('data.csv').scores.iloc[1, 0])"
BASKETBALL_RMSE = "17.4356"


def run_program(*command, cwd):
    """Return the standard output of `command`, which must succeed."""
    process = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(autouse=True)
def uv_environment(monkeypatch):
    """Isolate uv from the running environment, and compile only the modules that the test imports."""
    require_available(UV, "uv is not installed")
    require_available((ROOT / ".git").exists(), "this is not a git checkout")
    for variable in ("UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "0")


def test_readme_commands_work_in_a_fresh_clone(tmp_path):
    clone = tmp_path / "regxl"
    run_program("git", "clone", ROOT, clone, cwd=tmp_path)
    readme = (clone / "README.md").read_text("utf-8")
    demo_command, test_command = re.findall(r"^pip install uv && uv ([^#\n]+)", readme, re.MULTILINE)
    assert BASKETBALL_RMSE in run_program(UV, *demo_command.split(), cwd=clone)
    # The add-in runs in this environment, where xlwings would import any development package that it finds.
    listing = run_program(UV, "pip", "list", "--python", clone / ".venv", "--format", "json", cwd=clone)
    installed = {package["name"] for package in json.loads(listing)}
    assert "numpy" in installed
    assert not installed & {"pytest", "polars", "matplotlib", "scikit-learn"}
    # Collecting every test needs all that they import. One test is run.
    output = run_program(UV, *test_command.split(), "-n0", "-k", "test_function_reference_is_up_to_date", cwd=clone)
    assert "1 passed" in output
    assert run_program("git", "status", "--porcelain", cwd=clone) == ""


def install_package(source, directory):
    """Install regxl from a built wheel or a git URL into a new environment, and return its script directory."""
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run_program(UV, "build", "--wheel", "--out-dir", directory, ROOT, cwd=directory)
        (requirement,) = directory.glob("*.whl")
    environment = directory / "environment"
    run_program(UV, "venv", "--python", sys.executable, environment, cwd=directory)
    run_program(UV, "pip", "install", "--python", environment, requirement, cwd=directory)
    return environment / ("Scripts" if sys.platform == "win32" else "bin")


def check_comparisons(scripts, directory):
    assert BASKETBALL_RMSE in run_program(scripts / "regxl", "demo", cwd=directory)
    assert "Basketball" in openpyxl.load_workbook(directory / "regxl-demo.xlsx").sheetnames
    (directory / "data.csv").write_bytes("Actual;Naïve;B\n10;10;7\n20;20;17\n30;30;27\n40;32;37\n".encode("cp1252"))
    output = run_program(scripts / "regxl", "compare", "data.csv", "--json", "-o", "report.xlsx", cwd=directory)
    assert json.loads(output)["best"]["MAE"] == ["Naïve"]
    report = openpyxl.load_workbook(directory / "report.xlsx").active
    assert any("choose Naïve" in str(cell) for row in report.values for cell in row)
    assert run_program(scripts / "python", "-c", PRINT_MAE_SCRIPT, cwd=directory).strip() == "2.0"
    # Each file format has a reader with dependencies of its own.
    pd.DataFrame({"Store": list("abc"), "Actual": [10, 20, 35]}).to_excel(directory / "truth.xlsx", index=False)
    pd.DataFrame({"Store": list("cba"), "Forecast": [31, 21, 11]}).to_parquet(directory / "forecast.parquet")
    output = run_program(scripts / "regxl", "compare", "truth.xlsx", "forecast.parquet", "--json", cwd=directory)
    assert json.loads(output)["scores"]["Forecast"]["MAE"] == 2


def check_add_in_builds(scripts, directory):
    run_program(scripts / "regxl", "build", cwd=directory)
    for name in ("regxl.xlam", "workbook_template.xlsm"):
        with zipfile.ZipFile(directory / name) as package:
            assert "xl/vbaProject.bin" in package.namelist()
            assert any(part.startswith("customUI/") for part in package.namelist())
    run_program(scripts / "python", "-c", BUILD_EXTENSION_SCRIPT, cwd=directory)
    with zipfile.ZipFile(directory / "regxl.oxt") as package:
        assert any(part.endswith("formulas.py") for part in package.namelist())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_has_its_dependencies_and_data_files(source, tmp_path):
    scripts = install_package(source, tmp_path)
    check_comparisons(scripts, tmp_path)
    check_add_in_builds(scripts, tmp_path)
