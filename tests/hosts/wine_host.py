"""Runs under Wine instead of Excel, and makes the registry, DLL and COM calls that VBA's runtime would make."""

import ctypes
import os
import pickle
import signal
import sys
import tempfile
import time
import winreg
from pathlib import Path

import pythoncom
import win32api
import win32con
import win32event

from tests.hosts.wine_variants import VT_BSTR, MethodCall, Variant, read_variant

kernel = ctypes.WinDLL("kernel32")
kernel.LoadLibraryA.restype = ctypes.c_void_p


def get_setting(application, section, name, default):
    path = rf"Software\VB and VBA Program Settings\{application}\{section}"
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
            return winreg.QueryValueEx(key, name)[0]
    except FileNotFoundError:
        return default


def load_library(path):
    return kernel.LoadLibraryA(path.encode("mbcs")) or 0


def activate_server(library, command, mode):
    """Return the DLL's status, and a server pointer or an error message.

    `library` is the file name in the Declare statement, which Windows matches to a DLL that is already loaded.
    """
    result = Variant()
    status = ctypes.WinDLL(library).XLPyDLLActivateAuto(ctypes.byref(result), command.encode("mbcs"), mode)
    return status, read_variant(result) if result.type == VT_BSTR else result.pointer


def call_method(server, method, *arguments):
    return MethodCall(server, method, *arguments)()


def get_process_id(server):
    with tempfile.TemporaryDirectory() as directory:
        id_file = Path(directory, "id")
        call_method(server, "Exec", f"import os, pathlib; pathlib.Path({str(id_file)!r}).write_text(str(os.getpid()))")
        return int(id_file.read_text())


def wait_for_exit(process_id, timeout_seconds=20):
    try:
        handle = win32api.OpenProcess(win32con.SYNCHRONIZE, False, process_id)
    except win32api.error:
        return True
    return win32event.WaitForSingleObject(handle, timeout_seconds * 1000) == win32event.WAIT_OBJECT_0


def kill_server(server):
    process_id = get_process_id(server)
    os.kill(process_id, signal.SIGTERM)
    return wait_for_exit(process_id)


def measure_best_time(server, repeat_count, *arguments):
    """Call a UDF `repeat_count` times. Return the shortest duration in seconds, and the reply."""
    method_call = MethodCall(server, "CallUDF", *arguments)
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        reply = method_call()
        durations.append(time.perf_counter() - start)
    return min(durations), reply


if __name__ == "__main__":
    pythoncom.CoInitialize()
    # The server inherits this process's output, so replies use a private duplicate of its descriptor.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = globals()[name](*arguments)
        except OSError as error:
            result = OSError(str(error))
        pickle.dump(result, replies)
        replies.flush()
