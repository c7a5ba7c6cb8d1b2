"""The progress messages of the command, where standard error is not a terminal."""

import io
from contextlib import redirect_stderr
from threading import Event

from regxl.cli import progress
from tests.cli_runner import run_cli, write_csv

TIMEOUT_SECONDS = 30


class NotifyingStream(io.StringIO):
    """Sets the event `line_written` at the end of the first line."""

    def __init__(self):
        super().__init__()
        self.line_written = Event()

    def write(self, text):
        length = super().write(text)
        if text.endswith("\n"):
            self.line_written.set()
        return length


def test_current_and_later_steps_are_printed_after_the_delay(monkeypatch):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0.5)
    with redirect_stderr(NotifyingStream()) as stderr, progress.show_progress() as report_progress:
        report_progress("Opening")
        report_progress("Reading")
        assert stderr.line_written.wait(TIMEOUT_SECONDS)
        report_progress("Scoring")
    assert stderr.getvalue() == "Reading\nScoring\n"


def test_command_prints_steps_only_after_the_delay(tmp_path):
    path = write_csv(tmp_path / "table.csv", {"Actual": [10, 20, 30, 40], "A": [11, 19, 33, 41], "B": [7, 17, 27, 37]})
    assert run_cli("compare", path)[2] == ""
    assert "Scoring 4 cases" in run_cli("compare", path, "-o", tmp_path / "report.xlsx", progress_delay=0)[2]
