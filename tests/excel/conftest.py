import tempfile

import pytest
import xlsxwriter

from regxl.excel import template
from regxl.excel.project import build_addin
from tests.hosts.vba import Excel
from tests.hosts.vba_strict import RECORDED_ERRORS


@pytest.fixture(autouse=True)
def no_suppressed_vba_errors():
    """Fail the test on a VBA overflow or type mismatch, even one that an error handler suppressed."""
    RECORDED_ERRORS.clear()
    yield
    assert RECORDED_ERRORS == []


@pytest.fixture(params=[32, 64], ids="{}-bit".format)
def bits(request, monkeypatch):
    """Run the test in each bitness of Office. They differ only in the DLL, LongPtr and the type of CountLarge."""
    monkeypatch.setattr(Excel, "bits", request.param)
    return request.param


@pytest.fixture
def empty_temp_directory(tmp_path, monkeypatch):
    """Fail the test if it leaves a temporary file behind."""
    directory = tmp_path / "temp"
    directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    yield
    assert list(directory.iterdir()) == []


@pytest.fixture
def small_template(monkeypatch):
    """Make Open examples and Function help write two empty sheets: the real template is slow to build and open."""

    def build_template(path):
        with xlsxwriter.Workbook(path) as workbook:
            workbook.add_worksheet("Start")
            workbook.add_worksheet(template.REFERENCE_SHEET)

    monkeypatch.setattr(template, "build_template", build_template)


@pytest.fixture(scope="session")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("XLSTART") / "regxl.xlam"
    build_addin(path)
    return path


@pytest.fixture
def excel(addin):
    """An Excel with the add-in loaded and an empty workbook open."""
    excel = Excel(addin)
    excel.app.add_workbook()
    return excel


@pytest.fixture
def create_excel(addin, tmp_path):
    """A function that returns an Excel with the add-in loaded and a workbook whose first sheet holds `rows`."""

    def open_rows(rows, sheet_name="Data", prepare=lambda workbook, sheet: None):
        path = tmp_path / "analysis.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
            sheet = workbook.add_worksheet(sheet_name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
            prepare(workbook, sheet)
        excel = Excel(addin)
        excel.open_workbook(path)
        return excel

    return open_rows
