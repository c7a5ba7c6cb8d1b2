import re
import zipfile

import openpyxl
import pytest
from pytest import approx

from regxl.excel.template import PLAIN_FILE_NAME, build_plain_template, build_template
from tests.support import ROOT

TEMPLATE = ROOT / "workbook_template.xlsm"


STORED_NUMBER = re.compile(rb"(?<=v>)-?[0-9.]+(?:[eE][-+]?[0-9]+)?(?=</)")


def read_parts(path):
    """Return each part's text and cached numbers separately, since their last digits depend on the CPU and on scipy."""
    with zipfile.ZipFile(path) as package:
        contents = {name: package.read(name) for name in package.namelist()}
    return {
        name: (STORED_NUMBER.sub(b"", part), list(map(float, STORED_NUMBER.findall(part))))
        for name, part in contents.items()
    }


@pytest.mark.parametrize(
    ("path", "build"), [(TEMPLATE, build_template), (ROOT / PLAIN_FILE_NAME, build_plain_template)]
)
def test_committed_template_is_up_to_date(tmp_path, path, build):
    build(tmp_path / path.name)
    rebuilt = {
        name: (text, approx(numbers, rel=1e-9, abs=1e-9))
        for name, (text, numbers) in read_parts(tmp_path / path.name).items()
    }
    committed = read_parts(path)
    stale = [name for name in rebuilt.keys() | committed.keys() if rebuilt.get(name) != committed.get(name)]
    assert not stale, "run: python -m regxl.excel.template"


def test_cached_values_match_the_tutorial_and_have_no_errors():
    workbook = openpyxl.load_workbook(TEMPLATE, data_only=True)
    assert [workbook["Basketball"][cell].value for cell in ("H8", "H9")] == approx([3.2, 4])
    assert [workbook["Basketball outlier"][cell].value for cell in ("H8", "H9")] == approx([8, 17.4356], abs=5e-5)
    assert [cell.value for cell in workbook["One large miss"]["G10:J10"][0]] == ["RMSE", 4, 3, "B"]
    assert not [cell for sheet in workbook for row in sheet for cell in row if cell.data_type == "e"]


def test_start_sheet_names_the_plain_copy_in_static_text():
    assert any(
        PLAIN_FILE_NAME in str(cell)
        for row in openpyxl.load_workbook(TEMPLATE, read_only=True)["Start"].values
        for cell in row
    )
