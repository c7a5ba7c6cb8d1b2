"""The installer on systems other than Windows. tests/hosts/test_wine.py covers Windows."""

import re
import site
import sys
import sysconfig

import pytest

from regxl import interpreter
from regxl.doctor import Diagnostic, DiagnosticStatus
from regxl.errors import InputError
from regxl.excel import install

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it would change this user's Excel")


def test_non_windows_system_gets_alternatives():
    with pytest.raises(InputError, match=r"regxl compare FILE.*regxl install --calc"):
        install.install()
    [diagnostic] = install.run_diagnostics()
    assert diagnostic.status == "not checked"
    assert "only on Windows" in diagnostic.detail
    assert "only on Windows" in install.uninstall()[0]


@pytest.mark.parametrize(("platform", "name"), [("win32", "32-bit"), ("win-arm64", "ARM64")])
def test_unsupported_python_architecture_is_rejected(monkeypatch, platform, name):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sysconfig, "get_platform", lambda: platform)
    with pytest.raises(InputError, match=f"this Python is {name}.*x86_64"):
        install.install()
    [diagnostic] = install.run_diagnostics()
    assert diagnostic.has_failed
    assert name in diagnostic.detail


@pytest.mark.parametrize(("has_user_site", "expected"), [(True, ["-E", "-P"]), (False, ["-I"])])
def test_isolation_flags_keep_the_user_site_only_if_it_is_in_use(monkeypatch, has_user_site, expected):
    monkeypatch.setattr(sys, "path", [site.getusersitepackages()] if has_user_site else [])
    assert interpreter.get_isolation_flags() == expected


@pytest.mark.parametrize(("attribute", "directory_name"), [("prefix", "cache"), ("base_prefix", "WindowsApps")])
def test_transient_python_environment_is_rejected(monkeypatch, tmp_path, attribute, directory_name):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "CACHEDIR.TAG").touch()
    environment = str(tmp_path / directory_name / "python")
    monkeypatch.setattr(sys, attribute, environment)
    with pytest.raises(InputError, match=f"{re.escape(environment)}.*regxl install"):
        interpreter.require_persistent_environment("regxl install")


def test_diagnostic_line_has_a_fix_only_if_one_is_given():
    assert (
        str(Diagnostic("DLL", DiagnosticStatus.FAILED, "missing.", "Reinstall."))
        == "FAILED      DLL: missing. Fix: Reinstall."
    )
    assert str(Diagnostic("DLL", DiagnosticStatus.OK, "loaded.")) == "ok          DLL: loaded."
