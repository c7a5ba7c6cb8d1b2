"""Read the Windows registry."""

# mypy knows winreg only when it runs for Windows.
# mypy: disable-error-code=attr-defined

import winreg
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

_HIVES = {"HKCU": winreg.HKEY_CURRENT_USER, "HKLM": winreg.HKEY_LOCAL_MACHINE, "HKCR": winreg.HKEY_CLASSES_ROOT}


def read_values(key: str) -> dict[str, Any]:
    """Return the values of `key` by lowercase name. The result is empty if `key` is absent or unreadable."""
    return {name.lower(): value for name, value, _ in _enumerate_key(key, winreg.EnumValue)}


def list_subkeys(key: str) -> list[str]:
    return [rf"{key}\{name}" for name in _enumerate_key(key, winreg.EnumKey)]


def _enumerate_key(key: str, read_item: Callable[[Any, int], Any]) -> Iterator[Any]:
    hive, _, path = key.partition("\\")
    # Windows also signals the end of the enumeration with an OSError.
    with suppress(OSError), winreg.OpenKey(_HIVES[hive], path) as handle:
        for index in count():
            yield read_item(handle, index)
