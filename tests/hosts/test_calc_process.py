"""The worker process's lifecycle under a real Calc."""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from regxl.calc import install, oxt
from regxl.errors import ErrorValue
from tests.hosts.libreoffice import Calc, TemporaryOffice

SHEET = "Sheet1"
TIMEOUT_SECONDS = 20


def list_worker_pids(calc):
    """Return the process IDs of the workers of `calc`, which is a session leader."""
    pids = []
    for process_directory in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_in_session = os.getsid(int(process_directory.name)) == calc.process.pid
            if is_in_session and b"regxl.calc.worker" in (process_directory / "cmdline").read_bytes():
                pids.append(int(process_directory.name))
    return pids


def wait_until(condition):
    """Return whether `condition()` becomes true within `TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def fill_formulas(book, row_count):
    """Fill down `row_count` REG_MAE formulas whose results are 2, 3, 4 and so on, and return their values."""
    book.write(SHEET, "A1", [[row, 2 * row] for row in range(2, row_count + 2)])
    book.set_formula(SHEET, "C1", "=REG_MAE(A1,B1)")
    book.fill_down(SHEET, f"C1:C{row_count}")
    return book.read(SHEET, f"C1:C{row_count}")


def test_worker_is_reused_restarted_and_exits_with_calc():
    with Calc(extension=True) as calc:
        book = calc.create_book()
        assert list_worker_pids(calc) == []
        assert fill_formulas(book, 50) == [[row] for row in range(2, 52)]
        (first_pid,) = list_worker_pids(calc)
        book.recalculate()
        assert list_worker_pids(calc) == [first_pid]

        os.kill(first_pid, signal.SIGKILL)
        book.write(SHEET, "B1", [[9]])
        assert book.get_value(SHEET, "C1") == 7
        (second_pid,) = list_worker_pids(calc)
        assert second_pid != first_pid
    assert wait_until(lambda: not list_worker_pids(calc))


def test_worker_exits_when_calc_crashes():
    with Calc(extension=True) as calc:
        fill_formulas(calc.create_book(), 2)
        (worker_pid,) = list_worker_pids(calc)
        parent_pid = int(Path(f"/proc/{worker_pid}/stat").read_text().rpartition(")")[2].split()[1])
        os.kill(parent_pid, signal.SIGKILL)
        assert wait_until(lambda: not list_worker_pids(calc))


def test_modules_in_the_working_directory_are_not_imported(tmp_path):
    marker_script = f"open({str(tmp_path / 'executed')!r}, 'w')"
    (tmp_path / "regxl").mkdir()
    for module in ("regxl/__init__.py", "regxl_calc.py", "numpy.py", "json.py", "uuid.py"):
        (tmp_path / module).write_text(marker_script)
    with Calc(extension=True, cwd=tmp_path) as calc:
        book = calc.create_book()
        book.set_formula(SHEET, "A1", "=REG_MAE({1;3})")
        book.save(tmp_path / "saved.xlsx")
        reopened_book = calc.open_book(tmp_path / "saved.xlsx")
        reopened_book.recalculate()
        assert reopened_book.get_value(SHEET, "A1") == 2
    assert not (tmp_path / "executed").exists()


@pytest.fixture
def calc_factory(monkeypatch):
    """A function that starts Calc with an extension built for the interpreter `python_path`."""

    def start_calc(python_path):
        monkeypatch.setattr(install, "build_extension", lambda path: oxt.build_extension(path, str(python_path)))
        office = TemporaryOffice.create()
        install.add_extension(office)
        return Calc(office=office)

    return start_calc


def test_failed_worker_start_is_reported_and_not_repeated(calc_factory, tmp_path):
    python_path = tmp_path / "python"
    python_path.write_text(f"#!/bin/sh\necho >> '{tmp_path}/starts'\necho 'No module named regxl' >&2\n")
    python_path.chmod(0o755)
    with calc_factory(python_path) as calc:
        book = calc.create_book()
        assert fill_formulas(book, 50) == [[ErrorValue.VALUE]] * 50
        book.set_formula(SHEET, "E1:F1", "=REG_COMPARE(A1:A9,B1:B9)", True)
        assert "regxl install --calc" in book.get_value(SHEET, "F1")
        assert "No module named regxl" in book.choose_menu_item("Check setup")["text"]
    assert (tmp_path / "starts").read_text() == "\n"


def test_python_path_can_contain_spaces_and_accents(calc_factory, tmp_path):
    (tmp_path / "Zoë's env").symlink_to(sys.prefix)
    with calc_factory(tmp_path / "Zoë's env" / Path(sys.executable).relative_to(sys.prefix)) as calc:
        assert fill_formulas(calc.create_book(), 2) == [[2], [3]]


def test_fingerprint_mismatch_gives_an_error(calc_factory, monkeypatch):
    monkeypatch.setattr(oxt, "compute_fingerprint", lambda: "another version")
    with calc_factory(sys.executable) as calc:
        book = calc.create_book()
        assert fill_formulas(book, 2) == [[ErrorValue.VALUE]] * 2
        assert "regxl has changed" in book.choose_menu_item("Check setup")["text"]
