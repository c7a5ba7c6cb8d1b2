"""`install` and `doctor` on a Windows Python, against security settings and a stand-in Excel that COM starts."""

import json
import textwrap

import pytest

from tests.excel.policy_cases import (
    BLOCKING_POLICIES,
    CHILD_PROCESS_RULE,
    NO_CHILD_PROCESSES,
    NO_USER_LOCATIONS,
    NON_BLOCKING_POLICIES,
    SIGNED_ADDINS,
    SIGNED_MACROS,
)
from tests.hosts.wine import lock_wine_prefix, to_windows_path

PREAMBLE = """\
import json
from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.excel import automation, smoke_test
from tests.hosts.wine_setup import *

def print_json(*values):
    print(json.dumps(values))

def skip_connection_check():
    LaunchSettings.check_connection = lambda _: Diagnostic("Excel bridge", DiagnosticStatus.FOUND, "")

def set_timeout(seconds):
    # This import is slow, and must not count towards the timeout.
    import regxl.excel.safe_xlwings
    smoke_test.TIMEOUT_SECONDS = seconds

delete_test_keys()
"""


@pytest.fixture(scope="module")
def windows():
    with lock_wine_prefix() as windows:
        yield windows


def run_script(windows, code):
    process = windows.run("-c", PREAMBLE + textwrap.dedent(code))
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


@pytest.fixture
def install_with_excel(windows, tmp_path):
    """A function that installs with a stand-in Excel, and returns the result and the state of each Excel process."""

    def run_install(behaviour, values=None, setup_code=""):
        code = f"""
            install.uninstall()
            skip_connection_check()
            {setup_code}
            with (
                register_excel({to_windows_path(tmp_path)!r}, {behaviour!r}) as list_processes,
                set_registry_values({values or {}!r}),
            ):
                print_json(try_install(), list_processes())
        """
        return run_script(windows, code)

    return run_install


def filter_failures(report):
    return [line for line in report if line.startswith("FAILED")]


@pytest.fixture(scope="module")
def results_by_policy(windows):
    """Doctor's report and the result of a fresh install, under each policy."""
    cases = {name: values for name, (values, _) in BLOCKING_POLICIES.items()} | NON_BLOCKING_POLICIES
    code = f"""
        skip_connection_check()
        addin_bytes = install._build_addin_bytes()
        install._build_addin_bytes = lambda: addin_bytes
        results = {{}}
        for name, values in {cases!r}.items():
            install.install()
            with set_registry_values(values):
                report = run_doctor()
                install.uninstall()
                results[name] = report, try_install()
        print_json(results)
    """
    return run_script(windows, code)[0]


@pytest.mark.parametrize("name", BLOCKING_POLICIES)
def test_blocking_policy_is_reported_and_prevents_install(results_by_policy, name):
    report, result = results_by_policy[name]
    for message in (filter_failures(report)[0], result["error"]):
        assert BLOCKING_POLICIES[name][1] in message
        assert "Ask IT to" in message
        assert "regxl compare FILE needs no macro" in message
    assert not result["changed"]


@pytest.mark.parametrize("name", NON_BLOCKING_POLICIES)
def test_non_blocking_setting_is_not_reported(results_by_policy, name):
    report, result = results_by_policy[name]
    assert filter_failures(report) == []
    assert result["changed"]


def test_cli_fails_under_a_policy_and_reports_unchecked_without_excel(windows):
    code = f"""
        def run_regxl(command):
            process = subprocess.run([sys.executable, "-m", "regxl", command], capture_output=True, text=True)
            return process.returncode, process.stdout + process.stderr
        unrestricted = run_regxl("install"), run_regxl("doctor")
        with set_registry_values({NO_CHILD_PROCESSES!r}):
            print_json(*unrestricted, run_regxl("doctor"))
    """
    installed, unrestricted, blocked = run_script(windows, code)
    assert [status for status, _ in (installed, unrestricted, blocked)] == [0, 0, 1]
    assert "Installed" not in installed[1]
    assert "Not checked. Formula in Excel: no desktop Excel" in installed[1]
    assert [line.split()[0] for line in unrestricted[1].splitlines()] == ["found"] * 4 + ["not"]
    assert CHILD_PROCESS_RULE in blocked[1]


def test_user_settings_are_not_attributed_to_it_policy(windows):
    code = r"""
        skip_connection_check()
        user_key = r"HKCU\Software\Microsoft\Office\16.0\Excel"
        item = b"\1\0\0\0" + str(install.get_addin_path()).lower().encode("utf-16-le")
        values = {user_key + r"\Security\DisableAllAddins": 1, user_key + r"\Resiliency\DisabledItems\1A2B": item}
        with set_registry_values(values):
            print_json(try_install()["error"])
    """
    [message] = run_script(windows, code)
    assert "your own setting" in message
    assert "Manage: Disabled Items" in message
    assert "Ask IT" not in message


def test_signed_addin_is_not_overwritten(windows):
    code = f"""
        import zipfile
        skip_connection_check()
        install.install()
        with zipfile.ZipFile(install.get_addin_path(), "a") as package:
            package.writestr("xl/vbaProjectSignature.bin", "a signature")
        with set_registry_values({SIGNED_ADDINS | SIGNED_MACROS | NO_USER_LOCATIONS!r}):
            results = try_install(), run_doctor()
            import regxl.excel.project
            regxl.excel.project.compute_fingerprint = lambda: "of a later regxl"
            print_json(*results, try_install())
        install.uninstall()
    """
    result, report, upgraded = run_script(windows, code)
    assert ("output" in result, result["changed"], filter_failures(report)) == (True, False, [])
    assert "sign the regxl.xlam" in upgraded["error"]


def test_excel_calculates_through_the_installed_addin(windows, tmp_path):
    code = f"""
        install.uninstall()
        with register_excel({to_windows_path(tmp_path)!r}) as list_processes:
            print_json(try_install(), run_doctor(), list_processes())
    """
    result, report, processes = run_script(windows, code)
    assert result["output"].startswith("Installed")
    assert report[-1].startswith("ok Formula in Excel: Excel 16.0 gave 3 for =REG_MAE")
    log = [
        "Started",
        "DisplayAlerts = False",
        "AutomationSecurity = 2",
        "Open regxl.xlam read-only",
        "Close False",
        "Quit",
    ]
    assert processes == [{"log": log, "running": False}] * 2


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("macros disabled", "gave #NAME? for =REG_MAE(A1:A2) on the errors 1 and -5, so it does not run"),
        ("no child processes", "would not let Excel start Python"),
        ("released macros", "Overflow"),
        ("wrong number", "expected 3"),
        ("raises on opening", "Excel cannot open this file."),
        ("crashes on opening", "Excel failed"),
        ("hangs on opening", "did not respond within"),
    ],
)
def test_failed_smoke_test_rolls_back_install(install_with_excel, behaviour, cause):
    result, [process] = install_with_excel(behaviour, setup_code="set_timeout(15)" if "hangs" in behaviour else "")
    assert cause in result["error"]
    assert "Fix: " in result["error"]
    assert (result["changed"], process["running"]) == (False, False)


def test_failed_upgrade_restores_previous_install(install_with_excel):
    setup_code = "install.get_addin_path().write_bytes(b'older'); LaunchSettings('older', 'C:').save()"
    result, _ = install_with_excel("raises on opening", setup_code=setup_code)
    assert ("error" in result, result["changed"]) == (True, False)


def test_excel_that_hangs_at_startup_times_out(install_with_excel):
    result, _ = install_with_excel("hangs on starting", setup_code="set_timeout(8)")
    assert "did not respond within 8 seconds" in result["error"]


def test_excel_that_hangs_on_quit_is_terminated_after_success(install_with_excel):
    result, [process] = install_with_excel("hangs on quitting", setup_code="automation._QUIT_TIMEOUT_SECONDS = 3")
    assert result["output"].startswith("Installed")
    assert not process["running"]


@pytest.mark.parametrize(
    ("behaviour", "cause"), [("broken", "failed to start"), ("automation policy", "Automation Security")]
)
def test_unavailable_automation_is_reported_as_unchecked(install_with_excel, behaviour, cause):
    result, processes = install_with_excel(behaviour, NO_CHILD_PROCESSES)
    assert "Installed" not in result["output"]
    assert all(fragment in result["output"] for fragment in ("Not checked", cause, CHILD_PROCESS_RULE, "Check setup"))
    assert not [
        line for process in processes for line in process["log"] if line.startswith(("Open", "AutomationSecurity"))
    ]


def test_successful_smoke_test_overrides_defender_rule(install_with_excel):
    assert install_with_excel("", NO_CHILD_PROCESSES)[0]["output"].startswith("Installed")


def test_signature_policy_allows_install_in_trusted_directory(install_with_excel):
    result, _ = install_with_excel("", SIGNED_ADDINS, setup_code="set_timeout(240)")
    assert result.get("output", "").startswith("Installed"), result


def test_enforced_signature_policy_is_reported(install_with_excel):
    result, _ = install_with_excel("macros disabled", SIGNED_ADDINS)
    assert "signed by Trusted Publisher" in result["error"]
    assert not result["changed"]


def test_certain_policy_skips_smoke_test(install_with_excel):
    result, processes = install_with_excel("", SIGNED_ADDINS | NO_USER_LOCATIONS)
    assert ("error" in result, processes) == (True, [])


def test_timeout_terminates_only_the_hidden_excel(install_with_excel):
    _, processes = install_with_excel("open already, hangs on opening", setup_code="set_timeout(15)")
    assert sorted((process["running"], len(process["log"])) for process in processes) == [(False, 4), (True, 1)]


@pytest.mark.parametrize("behaviour", ["open already, shared", "open already, shared, no window"])
def test_users_excel_process_is_never_automated(install_with_excel, behaviour):
    result, processes = install_with_excel(behaviour)
    assert "did not use it" in result["output"]
    assert processes == [{"log": ["Started"], "running": True}]


def test_workbook_opened_during_smoke_test_stays_open(install_with_excel):
    _, [process] = install_with_excel("the user opens a workbook")
    assert process["running"]
    assert "Quit" not in process["log"]
    assert {"Visible = True", "DisplayAlerts = True"} <= set(process["log"])


def test_hung_excel_with_visible_window_is_not_terminated(install_with_excel):
    """This Wine has no display, so the stand-in's message-only window is patched to appear visible."""
    setup_code = (
        "import win32gui as gui; gui.IsWindowVisible = bool; set_timeout(15); "
        "gui.EnumWindows = lambda visit, extra: visit(gui.FindWindowEx(-3, 0, 'XLMAIN', None), extra)"
    )
    result, [process] = install_with_excel("hangs on opening", setup_code=setup_code)
    assert ("error" in result, process["running"]) == (True, True)


def test_rejected_com_call_is_retried(install_with_excel):
    result, [process] = install_with_excel("busy at first")
    assert result["output"].startswith("Installed")
    assert process["log"].count("Busy") == 3


def test_self_test_reports_each_step_and_terminates_excel(windows, tmp_path):
    """The stand-in has too few members for any step. tests/excel/test_selftest.py runs the steps."""
    code = f"""
        from regxl.excel import selftest
        install.run_diagnostics = list
        with register_excel({to_windows_path(tmp_path)!r}) as list_processes:
            print_json([diagnostic.status for diagnostic in selftest.run_self_test()], list_processes())
    """
    statuses, [process] = run_script(windows, code)
    assert (statuses, process["running"]) == (["FAILED"] * 13, False)
