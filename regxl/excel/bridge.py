"""Dispatch the VBA's calls to Python procedures by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from regxl import evaluate
from regxl.errors import InputError
from regxl.excel import wire
from regxl.excel.constants import RIBBON_PROTOCOL
from regxl.excel.ribbon_procedures import NEWER_MACROS_MESSAGE, STABLE_PROCEDURES, VERSIONED_PROCEDURES
from regxl.formulas.catalogue import FORMULAS


def _evaluate_formula(name: str, *arguments: Any) -> Any:
    return evaluate(name, *map(wire.decode_argument, arguments))


PROCEDURES = {name: partial(_evaluate_formula, name) for name in FORMULAS} | STABLE_PROCEDURES


def _resolve_procedure(qualified_name: str) -> Callable[..., Any]:
    """Return the procedure for `qualified_name`, or raise InputError if the macros are from another release.

    A versioned procedure is called as `name@protocol`, or as `name` by the macros of the first release.
    """
    if qualified_name in PROCEDURES:
        return PROCEDURES[qualified_name]
    name, _, suffix = qualified_name.partition("@")
    protocol = int(suffix or 1)
    if protocol < RIBBON_PROTOCOL and not name.startswith("REG_"):
        raise InputError(
            "This button is from an older regxl, though the file's formulas still work. Close Excel and run: "
            "regxl install. The add-in's regxl tab then replaces this one."
        )
    if protocol > RIBBON_PROTOCOL or name not in VERSIONED_PROCEDURES:
        raise InputError(NEWER_MACROS_MESSAGE)
    return VERSIONED_PROCEDURES[name]


def call_procedure(name: str, *arguments: Any) -> wire.Reply:
    """Return the encoded result or error. This never raises, so a COM error always means that Python has exited."""
    try:
        return wire.encode_reply(_resolve_procedure(name)(*arguments))
    except InputError as error:
        return wire.encode_error(str(error))
    except MemoryError:
        return wire.encode_error("Python ran out of memory. Select fewer cells, or close other programs.")
    except Exception as error:
        return wire.encode_error(f"regxl failed with {type(error).__name__}: {error}")
