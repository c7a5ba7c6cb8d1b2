"""The xlwings UDFs for formulas and ribbon commands, with xlwings' own conversions turned off."""

from collections.abc import Callable
from functools import cache
from typing import Any

from regxl.excel.bridge import call_procedure
from regxl.excel.safe_xlwings import xlwings
from regxl.excel.wire import Reply


@cache
def __getattr__(name: str) -> Callable[..., list[Reply]]:
    """Return a UDF for any public `name`, since the VBA would interpret a lookup error as a Python crash."""
    if name.startswith("_"):
        raise AttributeError(name)

    @xlwings.func
    @xlwings.arg("arguments", "raw")
    @xlwings.ret("raw")
    def call_udf(*arguments: Any) -> list[Reply]:
        # CallUDF returns a one-row result to VBA as a one-dimensional array.
        return [call_procedure(name, *arguments)]

    return call_udf
