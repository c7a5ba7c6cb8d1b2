"""`regxl install` on a Windows Python, and the installed add-in's VBA calling xlwings' real DLL and COM server."""

import contextlib
import csv

import pytest
import xlsxwriter

from tests.excel.released import TEMPLATE_0_1, TEMPLATE_0_2
from tests.hosts import workbooks
from tests.hosts.vba import OMITTED, Excel
from tests.hosts.wine import ENVIRONMENT_NAME, WineBridge, lock_wine_prefix, to_windows_path
from tests.hosts.wine_values import Array, Error
from tests.support import get_shared_path

ERRORS = Array.of(1.0, -5.0)
# The motor holdout's weighted scores, computed with scikit-learn and numpy.
MOTOR_SCORES = {
    "MAE": [554.217981, 551.574171, 552.455777],
    "RMSE": [3947.880304, 3946.056575, 3947.213695],
    "MedAE": [285.975, 277.179, 279.2273],
}


@pytest.fixture(scope="module")
def windows():
    with lock_wine_prefix() as windows:
        # An interrupted run of test_wine_setup.py leaves its stand-in Excel and its policies in the registry.
        run_python(windows, "from tests.hosts.wine_setup import delete_test_keys; delete_test_keys()")
        yield windows


@pytest.fixture(scope="module")
def addin_path(windows):
    return run_python(windows, "print(get_addin_path())").strip()


@pytest.fixture(scope="module")
def installed_addin(windows, addin_path):
    run_python(windows, "install()")
    return windows.to_local_path(addin_path)


@pytest.fixture(scope="module")
def excel(windows, installed_addin):
    with start_excel(windows, installed_addin) as excel:
        yield excel


@contextlib.contextmanager
def start_excel(windows, addin, strict=True, **options):
    with contextlib.closing(WineBridge(windows, **options)) as bridge:
        excel = Excel(addin, bridge, strict)
        excel.stand_ins.to_local_path = windows.to_local_path
        excel.app.add_workbook()
        yield excel


def run_python(windows, code, **options):
    preamble = "from regxl.excel.install import *; from regxl.excel.launch import LaunchSettings\n"
    process = windows.run("-c", preamble + code, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


def join_output(process):
    return " ".join((process.stdout + process.stderr).split())


def open_rows(excel, path, rows):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Données")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    excel.open_workbook(path)


def test_install_and_doctor_support_a_path_with_spaces_and_accents(windows, installed_addin):
    assert [windows.run_regxl("uninstall").returncode for _ in range(2)] == [0, 0]
    assert not installed_addin.exists()
    doctor_without_addin = windows.run_regxl("doctor")
    assert doctor_without_addin.returncode != 0
    assert "run: regxl install" in join_output(doctor_without_addin)

    assert [windows.run_regxl("install").returncode for _ in range(2)] == [0, 0]
    assert [file.name for file in installed_addin.parent.iterdir()] == ["regxl.xlam"]
    doctor = windows.run_regxl("doctor")
    assert doctor.returncode == 0, join_output(doctor)
    assert ENVIRONMENT_NAME in join_output(doctor)
    assert "REG_MAE({1,-5}) gave 3" in join_output(doctor)


def test_doctor_names_each_failure_and_install_repairs_it(windows, installed_addin):
    report = run_python(
        windows,
        f"""
settings = LaunchSettings.load()
def print_failures(launch_settings):
    launch_settings.save()
    print(*(diagnostic for diagnostic in run_diagnostics() if diagnostic.has_failed))
print_failures(LaunchSettings(settings.command.replace("Scripts", "Moved"), settings.dll_directory))
print_failures(LaunchSettings(settings.command, "C:"))
base_python = {to_windows_path(windows.base / "python.exe")!r}
print_failures(LaunchSettings(settings.command.replace(settings.python, base_python), settings.dll_directory))
get_addin_path().write_bytes(b"older")
print_failures(settings)
install()
print(not any(diagnostic.has_failed for diagnostic in run_diagnostics()))
""",
    )
    moved, no_dll, no_regxl, outdated, repaired = report.splitlines()
    assert "python.exe is missing" in moved
    assert ".dll is missing" in no_dll
    assert "No module named 'regxl'" in no_regxl
    assert "another version" in outdated
    assert all("Fix: " in line for line in (moved, no_dll, no_regxl, outdated))
    assert repaired == "True"


def test_locked_addin_file_is_not_modified(windows, installed_addin):
    code = """
with get_addin_path().open("rb"):
    install()
get_addin_path().write_bytes(b"older")
with get_addin_path().open("rb"):
    for command in (install, uninstall):
        try:
            command()
        except InputError as error:
            print(error)
print(get_addin_path().read_bytes(), LaunchSettings.load() is not None)
install()
"""
    *errors, final_state = run_python(windows, code).splitlines()
    assert ["Close Excel" in error for error in errors] == [True, True]
    assert final_state == "b'older' True"


def test_cached_or_microsoft_store_python_is_rejected(windows, tmp_path):
    (tmp_path / "CACHEDIR.TAG").touch()
    code = f"""
directories = dict(prefix={to_windows_path(tmp_path / "archive" / "env")!r}, base_prefix="C:/WindowsApps/Python")
for name, directory in directories.items():
    setattr(sys, name, directory)
    try:
        install()
    except InputError as error:
        print(error)
"""
    in_cache, from_store = run_python(windows, code).splitlines()
    assert "cache" in in_cache
    assert "Microsoft Store" in from_store


def test_python_path_outside_the_code_page_is_supported(windows, tmp_path):
    directory = "数据 Łódź"
    (tmp_path / directory).symlink_to(windows.venv)
    diagnostic = run_python(
        windows,
        "print(LaunchSettings.from_current_interpreter().check_connection())",
        python=tmp_path / directory / "Scripts" / "python.exe",
    )
    assert diagnostic.startswith("found"), diagnostic


def test_pip_user_installation_is_supported(windows, tmp_path):
    packages = tmp_path / "Python" / "Python314" / "site-packages"
    packages.mkdir(parents=True)
    site_packages = to_windows_path(windows.venv / "Lib" / "site-packages")
    (packages / "user.pth").write_text(f"import site; site.addsitedir({site_packages!a})\n")
    options = {
        "python": windows.base / "python.exe",
        "variables": {"PYTHONUSERBASE": to_windows_path(tmp_path / "Python")},
    }
    diagnostic = run_python(windows, "print(LaunchSettings.from_current_interpreter().check_connection())", **options)
    assert diagnostic.startswith("found"), diagnostic


@pytest.mark.parametrize("macros", ["32-bit", "64-bit", "template 0.1", "template 0.2"])
def test_compare_matches_reference_scores_on_motor_data(windows, installed_addin, tmp_path, monkeypatch, macros):
    monkeypatch.setattr(Excel, "bits", 32 if macros == "32-bit" else 64)
    macro_file = {"template 0.1": TEMPLATE_0_1, "template 0.2": TEMPLATE_0_2}.get(macros, installed_addin)
    with start_excel(windows, macro_file, strict=macro_file != TEMPLATE_0_1) as excel:
        if macros == "32-bit":
            substitute_64_bit_dll(windows, excel.bridge)
        compare_motor_data(excel, tmp_path)


def substitute_64_bit_dll(windows, bridge):
    """Inspect the 32-bit DLL that the macros request, but load the 64-bit one: this Wine runs only 64-bit code."""
    load_library, activate_server = bridge.load_library, bridge.activate_server

    def load_64_bit_library(path):
        image = windows.to_local_path(path).read_bytes()
        assert b"PE\0\0\x4c\x01" in image and b"XLPyDLLActivateAuto" in image
        return bool(load_library(path.replace("xlwings32", "xlwings64")))

    def activate_64_bit_server(library, *arguments):
        assert library.startswith("xlwings32")
        return activate_server(library.replace("xlwings32", "xlwings64"), *arguments)

    bridge.load_library, bridge.activate_server = load_64_bit_library, activate_64_bit_server


def compare_motor_data(excel, tmp_path):
    with get_shared_path("data/datacar_holdout.csv").open() as file:
        records = list(csv.DictReader(file))
    header = ["pure_premium", "flat", "glm", "gbm", "exposure"]
    open_rows(excel, tmp_path / "motor.xlsx", [header, *([float(row[name]) for name in header] for row in records)])
    table = excel.evaluate_formula(
        "REG_COMPARE", excel.get_range("A:A"), excel.get_range("B:D"), excel.get_range("E:E")
    )
    rows = {row[0]: row[1:] for row in table}
    assert rows["Metric"] == ["flat", "glm", "gbm", "Best"]
    for metric, scores in MOTOR_SCORES.items():
        assert rows[metric] == [*(pytest.approx(score, abs=1e-6) for score in scores), "glm"]
    assert rows["Cases used"][0] == 13_571


@pytest.mark.parametrize("summary", workbooks.MOTOR_SUMMARIES)
def test_whole_columns_skip_a_summary_row(excel, tmp_path, summary):
    path = tmp_path / f"{summary}.xlsx"
    expected_mae, case_count = workbooks.write_motor_workbook(path, summary)
    excel.open_workbook(path)
    arguments = excel.get_range("C:C"), excel.get_range("D:D")
    table = {row[0]: row[1] for row in excel.evaluate_formula("REG_COMPARE", *arguments)}
    assert (table["MAE"], table["Cases used"]) == (pytest.approx(expected_mae), case_count)
    assert excel.evaluate_formula("REG_MAE", *arguments) == pytest.approx(expected_mae)


@pytest.mark.parametrize("number", [2000, 2007, 2015, 2023, 2029, 2036, 2042, 2045, 2050])
def test_error_values_survive_a_com_round_trip(excel, number):
    assert excel.evaluate_formula("REG_MAE", Array.of(1.0, Error(number), 3.0), Array.of(1.0, 2.0, 3.0)) == Error(
        number
    )


def test_local_bridge_matches_com_for_every_cell_type(excel, installed_addin, tmp_path):
    rows = [
        ["y", "Modèle 数", "B"],
        [0, 1, "2"],
        [2, None, 2],
        [3, "=NA()", 3],
        [4, True, 4],
        [5, "=1/0", 6],
        [7, 7, 9],
    ]
    local_excel = Excel(installed_addin)
    results = []
    for host, name in ((excel, "wine.xlsx"), (local_excel, "local.xlsx")):
        open_rows(host, tmp_path / name, rows)
        results.append(
            [
                host.evaluate_formula("REG_CHECK", host.get_range("A:A"), host.get_range("B:B,C:C")),
                host.evaluate_formula("REG_COMPARE", host.get_range("A1:A3"), host.get_range("B1:C3"), OMITTED, "MAPE"),
                host.evaluate_formula("REG_MAE", host.get_range("A2"), host.get_range("Z9")),
                host.evaluate_formula("REG_MAE", host.get_range("A2:A3"), Error(2045)),
            ]
        )
    assert results[0] == results[1]
    assert [row[:3] for row in results[0][1][:2]] == [["Metric", "Modèle 数", "B"], ["MAPE", Error(2007), Error(2007)]]


def test_ribbon_commands_work_through_the_com_server(excel, tmp_path):
    open_rows(
        excel, tmp_path / "small.xlsx", [["Actual", "A", "B"], *([10 + n, 10 + n - n % 2, 13 + n] for n in range(9))]
    )
    excel.get_range("4:4").vba_set("Hidden", True)
    assert excel.click_button("Compare") == []
    assert excel.click_button("Refresh") == []
    assert [sheet.name for sheet in excel.app.sheets()][1:] == ["Setup", "Comparison"]
    assert excel.click_button("Examples") == []
    assert "Basketball" in [sheet.name for sheet in excel.app.sheets()]
    assert [path.parent.exists() for path in excel.stand_ins.opened_paths] == [False] * 3
    assert "is working" in excel.click_button("Setup")[0]


def test_export_deletes_its_snapshot_through_the_com_server(excel, tmp_path):
    """The export itself cannot run here: its Rust libraries need bcryptprimitives.dll, which Wine 8 lacks."""
    open_rows(excel, tmp_path / "scores.xlsx", [["Actual", "A"], [10, 11]])
    excel.stand_ins.selections = ["copy.xlsx"]
    assert "not a full path" in excel.click_button("Export")[0]
    assert excel.stand_ins.dialog_defaults[-1].endswith("scores export.xlsx")
    [snapshot] = excel.stand_ins.saved_copies
    assert not snapshot.parent.exists()


def test_unknown_formula_does_not_restart_python(excel):
    assert excel.evaluate_formula("REG_MAE", ERRORS) == 3
    start_count = excel.start_count
    assert "newer regxl" in excel.evaluate_formula("EvaluateFormula", "REG_LATER", True, Array.of(1.0))[1]
    assert excel.start_count == start_count


def test_killed_server_is_restarted(excel):
    assert excel.evaluate_formula("REG_MAE", ERRORS) == 3
    for _ in range(2):
        assert excel.bridge.kill_server(excel.server.pointer)
        assert excel.evaluate_formula("REG_MAE", ERRORS) == 3


def test_server_ignores_workbook_directory_and_exits_with_excel(windows, installed_addin, tmp_path):
    marker = tmp_path / "ran"
    for module in ("regxl", "xlwings", "numpy", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text(f"open({to_windows_path(marker)!r}, 'w')\n")
    (tmp_path / "xlwings.conf").write_text('"INTERPRETER_WIN","missing.exe"\n')
    with start_excel(windows, installed_addin, cwd=tmp_path) as excel:
        assert excel.evaluate_formula("REG_MAE", ERRORS) == 3
        server = excel.bridge.get_process_id(excel.server.pointer)
    assert not marker.exists()
    with contextlib.closing(WineBridge(windows)) as observer:
        assert observer.wait_for_exit(server)


def test_failed_start_is_not_retried_for_each_cell(windows, installed_addin):
    with start_excel(windows, installed_addin) as excel:
        get_setting = excel.bridge.get_setting
        excel.bridge.get_setting = lambda *key: get_setting(*key).replace("regxl.excel.server", "regxl.absent")
        assert {excel.evaluate_formula("REG_MAE", ERRORS) for _ in range(20)} == {Error(2029)}
        assert excel.start_count == 2
        assert "Python process exited" in excel.evaluate_formula("REG_COMPARE", ERRORS)[1]


def test_xlwings_exit_hook_is_unregistered(windows):
    hook_spy = "; xlwings._xlwindows.Apps.cleanup = lambda: print('hook')"
    assert windows.run("-c", "import xlwings" + hook_spy).stdout.strip() == "hook"
    assert run_python(windows, "import regxl.excel.udfs, xlwings" + hook_spy) == ""


def test_self_test_fails_without_excel(windows, installed_addin):
    report = windows.run_regxl("doctor", "--excel")
    assert report.returncode == 1
    assert "found Excel bridge" in join_output(report)
    assert "FAILED Self-test: no desktop Excel" in join_output(report)
