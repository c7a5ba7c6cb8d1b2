"""Runs under Wine: sets up registry values and a stand-in Excel for a test, and removes them afterwards."""

import os
import signal
import subprocess
import sys
import time
import uuid
import winreg
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import win32api
import win32com.client

from regxl.errors import InputError
from regxl.excel import install, registry
from regxl.excel.launch import LaunchSettings
from tests.hosts.wine_host import wait_for_exit

HIVES = {"HKCU": winreg.HKEY_CURRENT_USER, "HKLM": winreg.HKEY_LOCAL_MACHINE, "HKCR": winreg.HKEY_CLASSES_ROOT}
# Wine creates none of these keys, so deleting them also cleans up after an interrupted run.
TEST_KEYS = [
    r"HKCU\Software\Policies\Microsoft\Office",
    r"HKCU\Software\Policies\Microsoft\Cloud",
    r"HKCU\Software\Microsoft\Office",
    r"HKLM\Software\Policies\Microsoft\Office",
    r"HKLM\Software\Policies\Microsoft\Windows Defender",
    r"HKLM\Software\Microsoft\Windows Defender",
    r"HKCR\Excel.Application",
]


def delete_test_keys():
    class_keys = [
        rf"HKCR\CLSID\{class_id}" for class_id in registry.read_values(r"HKCR\Excel.Application\CLSID").values()
    ]
    for key in TEST_KEYS + class_keys:
        hive, _, path = key.partition("\\")
        with suppress(win32api.error):
            win32api.RegDeleteTree(HIVES[hive], path)
        assert not registry.list_subkeys(key), key


@contextmanager
def set_registry_values(values):
    """Set `values` until the context exits. Each key is a registry path that ends in the value's name."""
    try:
        for key, value in values.items():
            hive, *path, name = key.split("\\")
            value_type = {int: winreg.REG_DWORD, str: winreg.REG_SZ, bytes: winreg.REG_BINARY}[type(value)]
            with winreg.CreateKey(HIVES[hive], "\\".join(path)) as handle:
                winreg.SetValueEx(handle, name, 0, value_type, value)
        yield
    finally:
        delete_test_keys()


@contextmanager
def register_excel(directory, behaviour=""):
    """Register a stand-in Excel. Yield a function that returns each started process's log and whether it is running."""
    directory = Path(directory)
    (directory / "behaviour").write_text(behaviour)
    # Wine caches a server that was killed, so each stand-in gets a new class ID.
    class_id = f"{{{uuid.uuid4()}}}"
    command = f'"{sys.executable}" -m tests.hosts.wine_excel "{directory}" {class_id}'
    server = "C:\\absent\\EXCEL.EXE" if behaviour == "broken" else command

    def read_logs():
        return {int(log.stem): log.read_text("utf-8").splitlines() for log in directory.glob("*.log")}

    with ExitStack() as stack:
        keys = {"HKCR\\Excel.Application\\CLSID\\": class_id, f"HKCR\\CLSID\\{class_id}\\LocalServer32\\": server}
        stack.enter_context(set_registry_values(keys))
        if "open already" in behaviour:
            subprocess.Popen(f"{command} shared" if "shared" in behaviour else command)
            while not any(read_logs().values()):
                time.sleep(0.1)
            if "shared" not in behaviour:
                # A running Excel serves one request for a new one, as real Excel does when a user starts it.
                stack.callback(lambda dispatch: None, win32com.client.DispatchEx("Excel.Application"))
        try:
            yield lambda: [{"log": log, "running": not wait_for_exit(pid, 0)} for pid, log in read_logs().items()]
        finally:
            for pid in read_logs():
                if not wait_for_exit(pid, 0):
                    os.kill(pid, signal.SIGTERM)
                    wait_for_exit(pid)


def get_install_state():
    path = install.get_addin_path()
    launch_settings = LaunchSettings.load()
    return [path.read_bytes() if path.exists() else None, launch_settings]


def try_install():
    previous_state = get_install_state()
    try:
        return {"output": " ".join(install.install()), "changed": get_install_state() != previous_state}
    except InputError as error:
        return {"error": str(error), "changed": get_install_state() != previous_state}


def run_doctor():
    return [" ".join(str(diagnostic).split()) for diagnostic in install.run_diagnostics()]
