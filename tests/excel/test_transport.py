"""Starting, reusing and restarting Python in the shipped VBA. test_wine.py covers the same with real processes."""

import datetime

import pytest
from pyopenvba.interpreter._values import error

from tests.hosts.vba import STOP_SERVER, Excel, LocalBridge
from tests.hosts.wine_values import Array, Error

pytestmark = pytest.mark.usefixtures("bits")

NAME = Error(2029)
VALUE = Error(2015)
ERRORS = Array.of(1.0, -5.0)
NOON = datetime.datetime(2026, 3, 1, 12)


class UnreliableBridge(LocalBridge):
    """A bridge with injectable failures. Like the DLL, it starts a server only if none is running."""

    def __init__(self):
        super().__init__()
        self.running_server = None
        self.launch_count = 0
        self.can_start = True
        self.fatal_procedure = None

    def activate_server(self, library, command, mode):
        if mode == STOP_SERVER:
            self.running_server = None
        elif self.running_server is None:
            self.launch_count += 1
            if not self.can_start:
                return -1, "Python process exited."
            self.running_server = self.launch_count
        return 0, self.running_server

    def call_method(self, server, method, module, name, arguments):
        if name == self.fatal_procedure:
            self.running_server = None
        if server != self.running_server:
            raise OSError("The RPC server is unavailable.")
        return super().call_method(server, method, module, name, arguments)


@pytest.fixture
def excel(addin):
    excel = Excel(addin, UnreliableBridge())
    excel.app.add_workbook()
    excel.app.freeze_clock(NOON)
    return excel


def test_one_server_handles_every_call(excel):
    assert [excel.evaluate_formula("REG_MAE", ERRORS) for _ in range(20)] == [3] * 20
    assert excel.start_count == 1


def test_failed_start_is_not_retried_for_each_cell(excel):
    excel.bridge.can_start = False
    assert {excel.evaluate_formula("REG_MAE", ERRORS) for _ in range(20)} == {NAME}
    assert excel.bridge.launch_count == 2
    error_value, message = excel.evaluate_formula("REG_COMPARE", ERRORS)
    assert error_value == NAME
    assert "regxl doctor" in message


def test_failed_start_is_retried_after_a_minute(excel):
    excel.bridge.can_start = False
    excel.evaluate_formula("REG_MAE", ERRORS)
    excel.bridge.can_start = True
    assert excel.evaluate_formula("REG_MAE", ERRORS) == NAME
    excel.app.freeze_clock(NOON + datetime.timedelta(seconds=61))
    assert excel.evaluate_formula("REG_MAE", ERRORS) == 3


def test_check_setup_reports_the_failure_and_retries_immediately(excel):
    excel.bridge.can_start = False
    assert "Python process exited." in excel.click_button("Setup")[0]
    excel.bridge.can_start = True
    assert "is working" in excel.click_button("Setup")[0]


def test_server_crash_fails_only_the_current_call(excel):
    excel.bridge.fatal_procedure = "REG_RMSE"
    assert excel.evaluate_formula("REG_RMSE", ERRORS) == VALUE
    assert excel.evaluate_formula("REG_MAE", ERRORS) == 3
    assert excel.bridge.launch_count == 3


def test_two_projects_share_a_restarted_server(excel, addin):
    projects = [excel, Excel(addin, excel.bridge)]
    projects[1].app.add_workbook()
    assert [project.evaluate_formula("REG_MAE", ERRORS) for project in projects] == [3, 3]
    excel.bridge.running_server = None
    assert [project.evaluate_formula("REG_MAE", ERRORS) for project in projects * 3] == [3] * 6
    assert excel.bridge.launch_count == 2


def test_missing_installation_starts_nothing(excel):
    excel.bridge.get_setting = lambda *_: ""
    assert "regxl install" in excel.evaluate_formula("REG_COMPARE", ERRORS)[1]
    assert excel.start_count == 0


def test_dll_is_not_called_unless_loaded_by_full_path(excel):
    excel.bridge.load_library = lambda path: 0
    assert excel.evaluate_formula("REG_MAE", ERRORS) == NAME
    assert excel.start_count == 0


@pytest.mark.parametrize(
    "moment", ["1899-12-30 00:00", "2026-03-01 00:00", "2026-03-01 23:59:59.99", "2038-01-19 03:14:08", "9999-12-31"]
)
def test_start_and_restart_work_at_any_clock_time(excel, moment):
    excel.app.freeze_clock(datetime.datetime.fromisoformat(moment))
    assert excel.evaluate_formula("REG_MAE", ERRORS) == 3
    excel.bridge.fatal_procedure = "greet"
    excel.bridge.running_server = None
    assert excel.evaluate_formula("REG_MAE", ERRORS) == NAME
    excel.bridge.fatal_procedure = None
    assert "is working" in excel.click_button("Setup")[0]


@pytest.mark.parametrize(("seconds", "is_retried"), [(2, False), (61, True), (-3600, True), (100 * 365 * 86400, True)])
def test_retry_delay_handles_midnight_and_clock_changes(excel, seconds, is_retried):
    before_midnight = datetime.datetime(2026, 3, 1, 23, 59, 59)
    excel.app.freeze_clock(before_midnight)
    excel.bridge.can_start = False
    excel.evaluate_formula("REG_MAE", ERRORS)
    excel.bridge.can_start = True
    excel.app.freeze_clock(before_midnight + datetime.timedelta(seconds=seconds))
    assert excel.evaluate_formula("REG_MAE", ERRORS) == (3 if is_retried else NAME)


def raise_blocked_win32_call(path):
    raise error(453)


@pytest.mark.parametrize(
    ("member", "replacement", "cause"),
    [
        (
            "activate_server",
            lambda *_: (-1, "Could not create Python process.\nError message: Zugriff verweigert"),
            "child",
        ),
        ("load_library", lambda _: 0, "blocks the DLL"),
        ("load_library", raise_blocked_win32_call, "Win32 calls"),
    ],
)
def test_blocked_start_reports_the_policy_and_an_alternative(excel, member, replacement, cause):
    setattr(excel.bridge, member, replacement)
    error_value, message = excel.evaluate_formula("REG_COMPARE", ERRORS)
    assert error_value == NAME
    for fragment in (cause, "regxl doctor", "ask IT", "regxl compare FILE needs no macro"):
        assert fragment in message
