"""The process that serves the extension's requests, in regxl's own Python. It runs until its stdin closes."""

import os
import sys
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import regxl
from regxl.calc.decoding import decode_message
from regxl.calc.extension import wire
from regxl.calc.oxt import compute_fingerprint
from regxl.cells.addresses import Reference
from regxl.errors import ErrorValue, InputError


def _encode_result(value: Any) -> Any:
    """Return `value` in JSON types. A cell becomes text, a float or an error record."""
    if isinstance(value, float | str | dict):
        return value
    if isinstance(value, list):
        return list(map(_encode_result, value))
    if isinstance(value, ErrorValue):
        return {"error": str(value)}
    if isinstance(value, Reference):
        return astuple(value)
    return "" if value is None else float(value)


def describe_status() -> str:
    """Return the message of Check setup, which includes a newly computed score."""
    score = regxl.evaluate("REG_RMSE", [[0], [0], [0], [8]])
    return f"regxl {regxl.__version__} is running. It gives an RMSE of {score:g} for the errors 0, 0, 0 and 8."


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "fingerprint": compute_fingerprint,
    "evaluate": regxl.evaluate,
    "describe": describe_status,
}


def handle_request(json_bytes: bytes, number_bytes: bytes) -> tuple[str | None, Any]:
    """Run the requested operation. Return (None, result), or (error message, None) if it raises."""
    try:
        operation, arguments = decode_message(json_bytes, number_bytes)
        if operation in _OPERATIONS:
            return None, _encode_result(_OPERATIONS[operation](*arguments))
        # Imported here so that the renderer loads only when the menu is used.
        from regxl.calc.menu_operations import OPERATIONS

        return None, _encode_result(OPERATIONS[operation](*arguments))
    except InputError as error:
        return str(error), None
    except Exception as error:
        return f"regxl failed unexpectedly: {error!r}", None


def main() -> None:
    reply_stream = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Redirect stdout to stderr, so that a library's output cannot corrupt a reply.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        while True:
            wire.send_message(reply_stream, handle_request(*wire.receive_message(sys.stdin.buffer)))
    except EOFError, BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main()
