"""The LibreOffice processes that the Calc tests share, since each takes seconds to start."""

import pytest

from regxl.calc.office import build_desktop_environment
from tests.hosts.libreoffice import Calc


@pytest.fixture(scope="session")
def calc_temporary_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("calc")


@pytest.fixture(scope="session")
def calc(calc_temporary_directory):
    """Calc with the extension."""
    with Calc(extension=True, env={**build_desktop_environment(), "TMPDIR": str(calc_temporary_directory)}) as calc:
        yield calc


@pytest.fixture(scope="session")
def plain_calc():
    """Calc without the extension."""
    with Calc() as calc:
        yield calc


@pytest.fixture
def book(calc, calc_temporary_directory):
    """A new workbook with one sheet, "Sheet1". The test fails if regxl leaves a temporary file."""
    with calc.create_book() as book:
        yield book
    assert list(calc_temporary_directory.glob("regxl-*")) == []
