"""Finds the installed LibreOffice and runs its command-line programs."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from regxl.errors import InputError

_TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Office:
    """A LibreOffice installation."""

    program_directory: Path
    profile: Path | None = None
    """A profile directory to use instead of the user's."""

    def get_program_path(self, name: str) -> Path:
        # On Windows the .exe files have no console.
        return self.program_directory / (f"{name}.com" if sys.platform == "win32" else name)

    def run_program(self, name: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Run the program `name` and capture its output. Raise InputError if it cannot start or times out."""
        profile_options = [f"-env:UserInstallation={self.profile.as_uri()}"] if self.profile else []
        try:
            return subprocess.run(
                [self.get_program_path(name), *arguments, *profile_options],
                stdin=subprocess.DEVNULL,
                env=build_desktop_environment(),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(
                f"LibreOffice's {name} did not run: {error}. Close LibreOffice and try again, or reinstall it."
            ) from error

    def read_version(self) -> tuple[int, ...]:
        """Return the version that `soffice --version` prints. Raise InputError if it prints none."""
        process = self.run_program("soffice", "--version")
        match = re.search(r"\d+(\.\d+)+", process.stdout)
        if not match:
            command = f"{self.get_program_path('soffice')} --version"
            raise InputError(f"'{command}' printed no version. Reinstall LibreOffice. {process.stderr}".strip())
        return tuple(map(int, match[0].split(".")))


def format_version(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def build_desktop_environment() -> dict[str, str]:
    """Return the environment variables for a LibreOffice process, without regxl's Python settings.

    On Linux, LibreOffice takes its Python library from the first python3 on PATH, and crashes if that is regxl's.
    """
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    if sys.platform == "linux":
        environment["PATH"] = os.pathsep.join(["/usr/bin", *os.get_exec_path()])
    return environment


def find_office() -> Office | None:
    """Return the LibreOffice on PATH, or else the one in a default directory, or None."""
    path_directories = [Path(directory) for directory in os.get_exec_path() if Path(directory).is_absolute()]
    for directory in path_directories + _list_default_directories():
        soffice_path = Office(directory).get_program_path("soffice")
        if os.access(soffice_path, os.X_OK):
            office = Office(soffice_path.resolve().parent)
            if office.get_program_path("unopkg").exists():
                return office
    return None


def _list_default_directories() -> list[Path]:
    """Return the program directories that LibreOffice's installers use on this platform."""
    if sys.platform == "win32":
        variables = ("ProgramW6432", "ProgramFiles", "ProgramFiles(x86)")
        return [Path(os.environ[name], "LibreOffice", "program") for name in variables if name in os.environ]
    if sys.platform == "darwin":
        return [root / "Applications/LibreOffice.app/Contents/MacOS" for root in (Path("/"), Path.home())]
    return sorted(Path("/opt").glob("libreoffice*/program"), reverse=True)
