"""A Windows Python under Wine that runs this checkout's regxl.

The tests need `wine`, `micromamba` and `uv`, and build their Windows Python once, under ~/.cache/regxl-tests. It is
3.14, the newest that conda-forge has for Windows.
"""

import contextlib
import fcntl
import hashlib
import os
import pickle
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, require_available

PYTHON_VERSION = "3.14"
# `uv run` sets UV to the path of uv, which need not be on PATH.
UV = os.environ.get("UV", "uv")
# Users' paths can have spaces and accents.
ENVIRONMENT_NAME = "Zoë's café env"


def to_windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@dataclass(frozen=True)
class WindowsEnvironment:
    home: Path

    @property
    def base(self):
        return self.home / "python"

    @property
    def venv(self):
        return self.home / ENVIRONMENT_NAME

    def to_local_path(self, path):
        drive, _, relative_path = path.partition("\\")
        return self.home / "prefix" / "dosdevices" / drive.lower() / relative_path.replace("\\", "/")

    @property
    def variables(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "WINE"))}
        return inherited | {
            "WINEPREFIX": str(self.home / "prefix"),
            "WINEDEBUG": "-all",
            # numpy needs Microsoft's C runtime, which comes with this Python, rather than Wine's.
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
            "WINEPATH": f"{to_windows_path(self.base)};{to_windows_path(self.base / 'Library' / 'bin')}",
            "LC_ALL": "C.UTF-8",
            "PYTHONUTF8": "1",
            "REGXL_CHECKOUT": to_windows_path(ROOT),
        }

    def start(self, *arguments, python=None, variables=None, **options):
        """Start Python with `arguments` and return its Popen. The streams are pipes, since Wine cannot pass a file."""
        command = ["wine", str(python or self.venv / "Scripts" / "python.exe"), *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            command, env=self.variables | (variables or {}), **pipes, **{"cwd": self.home} | options
        )

    def run(self, *arguments, timeout=300, **options):
        with self.start(*arguments, encoding="utf-8", errors="replace", **options) as process:
            try:
                output, errors = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def run_regxl(self, *arguments, **options):
        return self.run("-c", "from regxl.cli import main; main()", *arguments, **options)


class WineBridge:
    """A proxy for the functions of wine_host.py: the registry, DLL and COM access that tests.hosts.vba needs."""

    def __init__(self, windows, **options):
        self.process = windows.start("-P", "-m", "tests.hosts.wine_host", **options)

    def __getattr__(self, name):
        def call_remote(*arguments):
            pickle.dump((name, arguments), self.process.stdin)
            self.process.stdin.flush()
            try:
                result = pickle.load(self.process.stdout)
            except EOFError:
                raise RuntimeError(self.process.stderr.read().decode(errors="replace")) from None
            if isinstance(result, OSError):
                raise result
            return result

        return call_remote

    def close(self):
        self.process.communicate(timeout=60)


def has_wine_tools():
    return all(shutil.which(program) for program in ("wine", "micromamba", UV))


@contextlib.contextmanager
def lock_wine_prefix():
    """Yield the WindowsEnvironment, building it if needed. The lock keeps two test runs from sharing its registry."""
    require_available(has_wine_tools(), "the Windows tests need wine, micromamba and uv")
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    recipe_hash = hashlib.sha256(repr(dependencies).encode() + Path(__file__).read_bytes()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "regxl-tests"
    cache.mkdir(parents=True, exist_ok=True)
    windows = WindowsEnvironment(cache / f"wine-{recipe_hash}")
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (windows.home / "ready").exists():
            for outdated_directory in cache.glob("wine-*"):
                shutil.rmtree(outdated_directory)
            _build_environment(windows, dependencies)
            (windows.home / "ready").touch()
        # Wine's services inherit the first process's streams and hold them open, so start one that no test waits for.
        with windows.start("-c", "import sys; print(flush=True); sys.stdin.read()") as keeper_process:
            keeper_process.stdout.readline()
            yield windows


def _build_environment(windows, dependencies):
    conda = ["micromamba", "create", "-yq", "-p", windows.base, "--platform", "win-64", "-c", "conda-forge"]
    subprocess.run([*conda, f"python={PYTHON_VERSION}"], check=True)
    # Windows paths ignore case, so this directory would collide with Lib.
    shutil.rmtree(windows.base / "lib", ignore_errors=True)
    # This module does not work under Wine 8, and `platform` has a fallback for its absence.
    (windows.base / "DLLs" / "_wmi.pyd").unlink()
    subprocess.run(["wine", "wineboot", "--init"], env=windows.variables, check=True, capture_output=True)
    # The venv module calls CopyFile2, which Wine 8 lacks.
    (windows.venv / "Scripts").mkdir(parents=True)
    shutil.copy(windows.base / "Lib/venv/scripts/nt/venvlauncher.exe", windows.venv / "Scripts" / "python.exe")
    configuration = f"home = {to_windows_path(windows.base)}\ninclude-system-site-packages = false\n"
    (windows.venv / "pyvenv.cfg").write_text(configuration, "utf-8")

    packages = windows.venv / "Lib" / "site-packages"
    platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION]
    wheels = ["--only-binary", ":all:", "--link-mode", "copy", "--target", packages]
    subprocess.run([UV, "pip", "install", "-q", *platform, *wheels, *dependencies], check=True)
    # --target leaves a wheel's data files among the packages; an installer on Windows puts them at the prefix.
    (record,) = packages.glob("xlwings-*.dist-info/RECORD")
    for library in list(packages.glob("xlwings*.dll")):
        library.rename(windows.venv / library.name)
        record.write_text(record.read_text().replace(library.name, rf"..\..\{library.name}"))
    # Like an editable install, but of the checkout that is running, so that clones can share the cache.
    (packages / "checkout.pth").write_text("import os, sys; sys.path.append(os.environ['REGXL_CHECKOUT'])\n")
    # The first import compiles the libraries, which on a busy machine exceeds the timeout of `regxl install`.
    warm_up = windows.run("-c", "import regxl.excel.udfs, regxl.excel.project", timeout=900)
    assert warm_up.returncode == 0, warm_up.stderr
