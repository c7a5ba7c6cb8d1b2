"""Starts and calls the single worker process, in regxl's own Python, that serves every formula and menu command."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from . import wire

_ATTEMPT_COUNT = 2
_RETRY_DELAY_SECONDS = 20
"""The wait after a failed start, so that it is not repeated for each of a thousand cells."""
_REINSTALL_HINT = "Run 'regxl install --calc' again, then restart LibreOffice."
_OFFICE_VARIABLE_PREFIXES = ("PYTHON", "LD_LIBRARY_PATH", "DYLD_")
"""LibreOffice sets these environment variables to its own Python and libraries."""


class WorkerError(Exception):
    """An error whose message is shown to the user."""


class Connection:
    """A lazily started worker. It exits when its stdin closes, which happens however Calc exits."""

    def __init__(self, python_path: str, python_flags: list[str], user_base: str, fingerprint: str) -> None:
        self.python_path = python_path
        self._python_flags = python_flags
        self._user_base = user_base
        self._fingerprint = fingerprint
        self._process: Any = None
        self._start_error = ""
        self._retry_time = 0.0
        self._lock = threading.Lock()

    def call_operation(self, operation: str, *arguments: Any) -> Any:
        """Return the result of `operation`, restarting the worker once if it has exited.

        Raise WorkerError if the operation fails or the worker cannot run it.
        """
        with self._lock:
            for _ in range(_ATTEMPT_COUNT):
                if self._process is None:
                    self._start_worker()
                try:
                    return self._send_request(operation, *arguments)
                except (OSError, EOFError):
                    self._stop_worker()
        raise WorkerError(
            f"regxl's Python process exited twice during the operation '{operation}'. It may have run out of memory. "
            "Use a smaller range, or close other programs."
        )

    def _send_request(self, operation: str, *arguments: Any) -> Any:
        """Return the worker's result. Raise WorkerError if it replies with an error message."""
        wire.send_message(self._process.stdin, [operation, arguments])
        error_message, result = json.loads(wire.receive_message(self._process.stdout)[0])
        if error_message:
            raise WorkerError(error_message)
        return result

    def _start_worker(self) -> None:
        """Start the worker. Raise WorkerError if that fails, or has failed within `_RETRY_DELAY_SECONDS`."""
        if time.monotonic() >= self._retry_time:
            self._start_error = self._spawn_process()
            if not self._start_error:
                return
            self._stop_worker()
            self._retry_time = time.monotonic() + _RETRY_DELAY_SECONDS
        raise WorkerError(f"{_REINSTALL_HINT} {self._start_error}")

    def _spawn_process(self) -> str:
        """Create the process and check its fingerprint. Return an error message, or "" on success."""
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(_OFFICE_VARIABLE_PREFIXES)
        }
        with tempfile.TemporaryFile() as stderr_file:
            try:
                # The flags and a fixed working directory keep a workbook's directory off the module search path.
                self._process = subprocess.Popen(
                    [self.python_path, *self._python_flags, "-m", "regxl.calc.worker"],
                    cwd=Path(self.python_path).parent,
                    env={**environment, "PYTHONUSERBASE": self._user_base},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr_file,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
                worker_fingerprint = self._send_request("fingerprint")
            except (OSError, EOFError, WorkerError) as error:
                stderr_file.seek(0)
                last_line = stderr_file.read().decode(errors="replace").strip().rpartition("\n")[2]
                return f"{self.python_path} did not start regxl: {last_line or error}"
        return "" if worker_fingerprint == self._fingerprint else "regxl has changed since its extension was installed."

    def _stop_worker(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.stdout.close()
            process.wait()
