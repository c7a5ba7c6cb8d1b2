"""install, uninstall and doctor against a real LibreOffice, on a temporary profile."""

import os
import site
import sys
import sysconfig
from pathlib import Path

import pytest

from regxl.calc import install, oxt
from regxl.calc.office import Office
from regxl.errors import InputError
from tests.hosts.libreoffice import TemporaryOffice
from tests.support import ROOT


@pytest.fixture
def office():
    office = TemporaryOffice.create()
    yield office
    office.delete_profile()


def list_failures(office):
    return [str(diagnostic) for diagnostic in install.run_diagnostics(office) if diagnostic.has_failed]


def test_install_and_uninstall_are_idempotent(office):
    assert "regxl install --calc" in list_failures(office)[0]
    install.install(office)
    assert "Restart LibreOffice" in install.install(office)[-1]
    assert [(diagnostic.subject, diagnostic.status) for diagnostic in install.run_diagnostics(office)] == [
        ("LibreOffice", "found"),
        ("Calc extension", "found"),
        ("Calc formulas", "ok"),
    ]
    assert install.uninstall(office)[0].startswith("Removed")
    assert "not installed" in install.uninstall(office)[0]
    assert "not installed" in list_failures(office)[0]


def test_install_and_doctor_report_a_missing_python(office, monkeypatch):
    monkeypatch.setattr(install, "build_extension", lambda path: oxt.build_extension(path, "/moved/python"))
    with pytest.raises(InputError, match=r"Nothing was changed.*/moved/python"):
        install.install(office)
    assert "not installed" in list_failures(office)[0]
    install.add_extension(office)
    (failure,) = list_failures(office)
    assert "/moved/python" in failure
    assert "regxl install --calc" in failure


def test_worker_imports_regxl_from_the_user_site(office, tmp_path, monkeypatch):
    user_site = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": str(tmp_path)}))
    user_site.mkdir(parents=True)
    (user_site / "user.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}\n")
    monkeypatch.setattr(site, "USER_BASE", str(tmp_path))
    monkeypatch.setattr(site, "USER_SITE", str(user_site))
    base_python = str(Path(sys.executable).resolve())
    monkeypatch.setattr(install, "build_extension", lambda path: oxt.build_extension(path, base_python))
    install.add_extension(office)
    assert "ModuleNotFoundError" in list_failures(office)[0]
    monkeypatch.syspath_prepend(user_site)
    install.add_extension(office)
    assert list_failures(office) == []


def test_environment_in_a_cache_is_rejected(office, tmp_path, monkeypatch):
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive" / "env"))
    with pytest.raises(InputError, match=r"cache.*uv run regxl install --calc"):
        install.install(office)


def test_libreoffice_enforces_the_minimum_version(office, monkeypatch):
    monkeypatch.setattr(oxt, "MIN_LIBREOFFICE_VERSION", (99, 2))
    with pytest.raises(InputError, match="extension manager failed"):
        install.install(office)
    assert "not installed" in list_failures(office)[0]


@pytest.mark.skipif(os.geteuid() != 0, reason="unopkg rejects only root")
def test_install_as_root_is_rejected_with_a_hint(office):
    with pytest.raises(InputError, match="without sudo"):
        install.install(Office(office.program_directory, office.profile))
