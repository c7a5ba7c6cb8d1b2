"""The built extension, and its installer against fake LibreOffice programs."""

import ast
import sys
import zipfile
from xml.etree import ElementTree

import pytest

from regxl.calc import install, office, oxt
from regxl.doctor import DiagnosticStatus
from regxl.errors import InputError


def test_extension_needs_only_the_python_that_libreoffice_bundles(tmp_path):
    oxt.build_extension(tmp_path / "regxl.oxt")
    allowed_modules = {*sys.stdlib_module_names, "uno", "unohelper", "com", "org", "regxl_calc"}
    with zipfile.ZipFile(tmp_path / "regxl.oxt") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for name, content in parts.items():
        if name.endswith(".py"):
            nodes = list(ast.walk(ast.parse(content, feature_version=(3, 10))))
            imported_modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
            imported_modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
            assert {module.split(".")[0] for module in imported_modules} <= allowed_modules, name
    manifest_values = {
        value for entry in ElementTree.fromstring(parts["META-INF/manifest.xml"]) for value in entry.attrib.values()
    }
    assert len(manifest_values & set(parts)) == 4
    # LibreOffice would run such a component in a helper process to register it, which is reported to fail on macOS.
    assert not [value for value in manifest_values if "type=Python" in value]


def write_fake_office(directory, version, suffix=""):
    """Write soffice and unopkg scripts that print `version`, and return `directory`."""
    directory.mkdir(parents=True)
    for name in ("soffice", "unopkg"):
        program = directory / f"{name}{suffix}"
        program.write_text(f"#!/bin/sh\necho 'LibreOffice {version} 40(Build:2)'\n")
        program.chmod(0o755)
    return directory


requires_shell = pytest.mark.skipif(sys.platform == "win32", reason="the fake programs are shell scripts")


@requires_shell
@pytest.mark.parametrize(
    ("platform", "directory", "suffix"),
    [
        ("win32", "LibreOffice/program", ".com"),
        ("darwin", "Applications/LibreOffice.app/Contents/MacOS", ""),
        ("linux", "bin", ""),
    ],
)
def test_libreoffice_is_found_in_its_default_directory(tmp_path, monkeypatch, platform, directory, suffix):
    write_fake_office(tmp_path / directory, "25.8.1.1", suffix)
    monkeypatch.setattr(sys, "platform", platform)
    for name, value in {"PATH": tmp_path / "bin", "HOME": tmp_path, "ProgramFiles": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    installation = office.find_office()
    assert (installation.program_directory, installation.read_version()) == (tmp_path / directory, (25, 8, 1, 1))


@requires_shell
def test_libreoffice_in_the_working_directory_is_not_used(tmp_path, monkeypatch):
    monkeypatch.chdir(write_fake_office(tmp_path / "downloads", "25.2"))
    monkeypatch.setenv("PATH", ".")
    monkeypatch.setattr(office, "_list_default_directories", list)
    with pytest.raises(InputError, match="LibreOffice was not found"):
        install.install()
    assert [diagnostic.has_failed for diagnostic in install.run_diagnostics()] == [True]
    assert "not installed" in install.uninstall()[0]


@requires_shell
def test_old_libreoffice_is_rejected_with_the_required_version(tmp_path):
    old_office = office.Office(write_fake_office(tmp_path / "program", "7.4.7.2"))
    with pytest.raises(InputError, match=r"7\.4\.7\.2 .* too old.* 25\.2 or newer"):
        install.install(old_office)
    (diagnostic,) = install.run_diagnostics(old_office)
    assert diagnostic.has_failed
    assert "too old" in diagnostic.detail


@requires_shell
@pytest.mark.parametrize(
    ("csv_row", "status", "detail"),
    [
        pytest.param("4,Model 1", DiagnosticStatus.OK, "RMSE of 4", id="correct score"),
        pytest.param("#NAME?,#NAME?", DiagnosticStatus.FAILED, "python3-uno", id="extension not loaded"),
        pytest.param("#VALUE!,No module", DiagnosticStatus.FAILED, "No module", id="worker error"),
    ],
)
def test_doctor_reports_the_smoke_test_result(tmp_path, csv_row, status, detail):
    directory = write_fake_office(tmp_path / "program", "25.2")
    # The fifth argument of a conversion is the output directory.
    (directory / "soffice").write_text(
        f'#!/bin/sh\necho 25.2\nif [ -n "$5" ]; then echo \'{csv_row}\' > "$5/smoke_test.csv"; fi\n'
    )
    (directory / "unopkg").write_text(f"#!/bin/sh\necho {oxt.EXTENSION_IDENTIFIER}\n")
    diagnostics = install.run_diagnostics(office.Office(directory))
    assert [diagnostic.status for diagnostic in diagnostics] == [DiagnosticStatus.FOUND, DiagnosticStatus.FOUND, status]
    assert detail in diagnostics[-1].detail


@requires_shell
def test_unopkg_failure_is_reported_with_a_hint(tmp_path):
    directory = write_fake_office(tmp_path / "program", "25.2")
    (directory / "unopkg").write_text("#!/bin/sh\necho 'ERROR: The Lock file exists' >&2\nexit 1\n")
    with pytest.raises(InputError, match=r"Lock file exists.*Close LibreOffice"):
        install.uninstall(office.Office(directory))
