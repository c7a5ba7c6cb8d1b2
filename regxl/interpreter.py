"""Requirements on the Python interpreter that installs regxl, which Excel and Calc start long afterwards."""

import site
import sys
from pathlib import Path

from regxl.errors import InputError


def get_isolation_flags() -> list[str]:
    """Return the interpreter options that keep a workbook's directory and PYTHONPATH off `sys.path`."""
    # -I would also hide the user's own site-packages, where pip installs when it may not write elsewhere.
    return ["-E", "-P"] if site.getusersitepackages() in sys.path else ["-I"]


def require_persistent_environment(command: str) -> None:
    """Raise InputError if other programs cannot rely on this Python environment.

    `command`, such as `regxl install`, is the command that the message tells the user to run again.
    """
    if "WindowsApps" in Path(sys.base_prefix).parts:
        raise InputError(
            f"The Python at {sys.base_prefix} is from the Microsoft Store, which hides the files and settings that it "
            f"writes from other programs. In regxl's directory, run: uv run --managed-python {command}"
        )
    if any((directory / "CACHEDIR.TAG").exists() for directory in Path(sys.prefix).parents):
        raise InputError(
            f"The Python environment {sys.prefix} is in a cache directory, such as uvx's, and may be deleted at any "
            f"time. In regxl's directory, run: uv run {command}"
        )
