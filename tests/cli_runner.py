"""Runs the `regxl` command in the test's own process."""

import contextlib
import csv
import io
import json
import shlex
from unittest import mock

from regxl.cli import main


def run_cli(*arguments, progress_delay=600, errors=None):
    """Return the exit status, standard output and standard error of the command with `arguments`.

    `progress_delay` is the time in seconds before progress is printed. `errors` is the stream for standard error."""
    stdout = io.StringIO()
    stderr = errors or io.StringIO()
    status = 0
    with (
        mock.patch("sys.argv", ["regxl", *map(str, arguments)]),
        mock.patch("regxl.cli.progress._DELAY_SECONDS", progress_delay),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as system_exit:
            status = system_exit.code or 0
    return status, stdout.getvalue(), stderr.getvalue()


def run_compare_json(*arguments):
    """Return the JSON document that `regxl compare` prints for `arguments`. The command must succeed."""
    status, stdout, stderr = run_cli("compare", *arguments, "--json")
    assert status == 0, stderr
    return json.loads(stdout)


def parse_suggested_commands(stderr):
    """Return the arguments of each command that a request for confirmation lists in `stderr`."""
    return [shlex.split(line)[1:] for line in stderr.splitlines() if line.strip().startswith("regxl compare ")]


def write_csv(path, columns):
    """Write `columns`, a dict by heading, to a CSV file at `path`, and return `path`."""
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*(cells.tolist() if hasattr(cells, "tolist") else cells for cells in columns.values()), strict=True)
        csv.writer(file).writerows([columns, *rows])
    return path
