"""The commands that install, uninstall and diagnose regxl in a spreadsheet program."""

import sys
from importlib import import_module
from types import ModuleType

import click

from regxl.cli import terminal

_calc_option = click.option("--calc", "use_calc", is_flag=True, help="For LibreOffice Calc instead of Excel.")


@click.command(name="install")
@_calc_option
def install_addin(use_calc: bool) -> None:
    """Add regxl to Excel on Windows, or to LibreOffice Calc, for this user."""
    terminal.print_text(*_import_installer(use_calc).install())


@click.command(name="uninstall")
@_calc_option
def uninstall_addin(use_calc: bool) -> None:
    """Remove regxl from Excel, or from LibreOffice Calc."""
    terminal.print_text(*_import_installer(use_calc).uninstall())


@click.command(name="doctor")
@_calc_option
@click.option("--excel", "runs_self_test", is_flag=True, help="Run the self-test in real Excel.")
def run_diagnostics(use_calc: bool, runs_self_test: bool) -> None:
    """Check the set-up by computing a value through it, and name the fix for each failure."""
    if runs_self_test:
        from regxl.excel import selftest

        results = selftest.run_self_test()
    else:
        results = _import_installer(use_calc).run_diagnostics()
    terminal.print_text(*map(str, results))
    if any(result.has_failed for result in results):
        sys.exit(1)


def _import_installer(use_calc: bool) -> ModuleType:
    return import_module("regxl.calc.install" if use_calc else "regxl.excel.install")


COMMANDS = (install_addin, uninstall_addin, run_diagnostics)
