"""Import xlwings for Windows, without its exit hook and module reloading, which are meant for interactive scripts."""

import atexit

import xlwings
from xlwings import _xlwindows, udfs
from xlwings.com_server import serve

__all__ = ["RetryProxy", "disable_reload", "serve", "xlwings"]

# This hook kills every Excel process that shows no workbook.
atexit.unregister(_xlwindows.cleanup)

RetryProxy = _xlwindows.COMRetryObjectWrapper
"""Wraps one of Excel's objects so that a call is repeated for as long as a busy Excel rejects it."""


def disable_reload(module: str) -> None:
    """Load `module`, and stop xlwings from checking its file's modification time on every call."""
    udfs.get_udf_module(module, None)
    udfs.udf_modules[module]["filetime"] = None
