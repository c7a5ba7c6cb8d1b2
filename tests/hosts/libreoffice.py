"""A real LibreOffice Calc for tests, on a temporary profile.

    with Calc() as calc:                      # Calc(extension=True) has the REG_ formulas and the menu
        book = calc.open_book(path)           # or calc.create_book(), with one sheet, "Sheet1"
        book.write("Data", "A1", [[1, "text", None, True, ErrorValue.NA]])
        book.add_name("Data", "losses", "='Data'!$A$1:$A$9")
        book.set_formula("Data", "C1", "=SUM(losses*2)", True)
        book.recalculate()
        book.get_value("Data", "C1")

A book has the public methods of `Book` in libreoffice_driver.py. Formulas are in Excel's English syntax.
To render a workbook as PNG files: python -m tests.hosts.libreoffice FILE OUTPUT_DIRECTORY
"""

import json
import os
import pwd
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path

from regxl.calc.install import add_extension
from regxl.calc.office import Office, build_desktop_environment, find_office
from regxl.errors import ErrorValue
from tests.support import require_available

TIMEOUT_SECONDS = 120
SHUTDOWN_TIMEOUT_SECONDS = 30
UNO_PYTHON = "/usr/bin/python3"
DRIVER_PATH = Path(__file__).with_name("libreoffice_driver.py")


def require_libreoffice():
    require_available(find_office(), "LibreOffice is not installed")
    has_uno = Path(UNO_PYTHON).exists() and subprocess.run([UNO_PYTHON, "-c", "import uno"]).returncode == 0
    require_available(has_uno, "python3-uno is not installed")


class TemporaryOffice(Office):
    """LibreOffice on a temporary profile. unopkg rejects root, so under root it runs as the user `nobody`."""

    @classmethod
    def create(cls):
        require_libreoffice()
        home_directory = Path(tempfile.mkdtemp(prefix="regxl-calc-"))
        return cls(find_office().program_directory, home_directory / "profile")

    def run_program(self, name, *arguments):
        if name != "unopkg" or os.geteuid() != 0:
            return super().run_program(name, *arguments)
        home_directory = self.profile.parent
        user = pwd.getpwnam("nobody")
        arguments = [
            shutil.copy(argument, home_directory) if isinstance(argument, Path) else argument for argument in arguments
        ]
        subprocess.run(["chown", "-R", user.pw_name, home_directory], check=True)
        return subprocess.run(
            [self.get_program_path(name), *arguments, f"-env:UserInstallation={self.profile.as_uri()}"],
            user=user.pw_uid,
            group=user.pw_gid,
            extra_groups=[],
            cwd=home_directory,
            env={"HOME": str(home_directory), "PATH": os.defpath},
            capture_output=True,
            text=True,
        )

    def delete_profile(self):
        shutil.rmtree(self.profile.parent, ignore_errors=True)


class Calc:
    """A headless LibreOffice process, and the driver process that controls it."""

    def __init__(self, extension=False, office=None, **popen_options):
        """`office` is a TemporaryOffice that the caller has prepared. `close` deletes its profile."""
        self.office = office or TemporaryOffice.create()
        self.home_directory = self.office.profile.parent
        if extension:
            add_extension(self.office)
        pipe_name = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [
                self.office.get_program_path("soffice"),
                f"-env:UserInstallation={self.office.profile.as_uri()}",
                f"--accept=pipe,name={pipe_name};urp;",
                "--headless",
                "--norestore",
                "--nologo",
            ],
            start_new_session=True,
            **{"env": build_desktop_environment(), **popen_options},
        )
        self.driver = subprocess.Popen(
            [UNO_PYTHON, "-I", DRIVER_PATH, pipe_name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def open_book(self, path):
        return Book(self, self.call_driver(None, "open", Path(path).resolve().as_uri()))

    def create_book(self):
        return Book(self, self.call_driver(None, "open", "private:factory/scalc"))

    def call_driver(self, book_index, method, *arguments):
        """Return the result of `method`. Raise RuntimeError if it fails, or takes more than `TIMEOUT_SECONDS`."""
        print(json.dumps([book_index, method, arguments], default=_encode_value), file=self.driver.stdin, flush=True)
        if not select.select([self.driver.stdout], [], [], TIMEOUT_SECONDS)[0]:
            os.killpg(self.process.pid, signal.SIGKILL)
        line = self.driver.stdout.readline()
        if not line:
            raise RuntimeError(f"LibreOffice exited during {method}")
        traceback_text, result = json.loads(line, object_hook=_decode_object)
        if traceback_text:
            raise RuntimeError(traceback_text)
        return result

    def close(self):
        """Close the driver's stdin, which makes it terminate LibreOffice, and delete the profile."""
        try:
            self.driver.communicate(timeout=SHUTDOWN_TIMEOUT_SECONDS)
            self.process.wait(SHUTDOWN_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.driver.kill()
        self.office.delete_profile()


class Book:
    """A proxy for the driver's `Book` at `index`."""

    def __init__(self, calc, index):
        self.calc = calc
        self.index = index

    def __getattr__(self, method):
        return partial(self.calc.call_driver, self.index, method)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def render(self, output_directory, file_prefix="page"):
        """Write the printed pages as PNG files, and return their paths."""
        require_available(shutil.which("pdftoppm"), "pdftoppm (poppler-utils) is not installed")
        output_directory = Path(output_directory).resolve()
        output_directory.mkdir(parents=True, exist_ok=True)
        pdf_path = self.calc.home_directory / "pages.pdf"
        self.save(pdf_path)
        with tempfile.TemporaryDirectory() as directory:
            subprocess.run(["pdftoppm", "-png", "-r", "90", pdf_path, Path(directory, file_prefix)], check=True)
            return [Path(shutil.move(page, output_directory / page.name)) for page in sorted(Path(directory).iterdir())]


def render_workbook(path, output_directory, extension=False):
    """Write the printed pages of the workbook at `path` as PNG files, and return their paths."""
    with Calc(extension) as calc:
        return calc.open_book(path).render(output_directory, Path(path).stem)


def _encode_value(value):
    return {"error": str(value)} if isinstance(value, ErrorValue) else os.fspath(value)


def _decode_object(record):
    """Return the `ErrorValue` for an error record. Calc's own errors, such as Err:504, stay text."""
    if set(record) != {"error"}:
        return record
    return record["error"] if record["error"].startswith("Err:") else ErrorValue(record["error"])


if __name__ == "__main__":
    print(*render_workbook(sys.argv[1], sys.argv[2], "--extension" in sys.argv), sep="\n")
