"""Converts between the table of options and command-line arguments."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from regxl.options import OPTIONS, YES, Keywords

_WINDOWS_SPECIAL_CHARACTERS = set("&()^;,|<>{}'@#")


def add_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` with a click option for each entry of OPTIONS that the command line takes."""
    for option in reversed(OPTIONS.values()):
        if option.is_cli_option:
            # Every option is `multiple` here, so that `read_options` rejects a duplicate that click would drop.
            attributes = {"metavar": option.metavar, "multiple": True} if option.metavar else {"is_flag": True}
            command = click.option(_format_flag(option.name), option.name, help=option.help, **attributes)(command)
    return command


def collect_keywords(parameters: dict[str, Any]) -> Keywords:
    """Return the options that were given, from click's values of all of them."""
    return {name: (YES,) if value is True else value for name, value in parameters.items() if value}


def format_command(files: Sequence[str], keywords: Keywords, other_arguments: Sequence[str]) -> str:
    """Return a line to paste into this system's shell."""
    arguments = ["regxl", "compare", *(f".{os.sep}{file}" if file.startswith("-") else file for file in files)]
    for name, values in keywords.items():
        flag = _format_flag(name)
        for value in values:
            if not OPTIONS[name].metavar:
                arguments.append(flag)
            else:
                arguments += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    arguments += other_arguments
    return " ".join(map(_quote_windows_argument, arguments)) if sys.platform == "win32" else shlex.join(arguments)


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _quote_windows_argument(argument: str) -> str:
    if set(argument) & _WINDOWS_SPECIAL_CHARACTERS and '"' not in argument:
        return f'"{argument}"'
    return subprocess.list2cmdline([argument])
