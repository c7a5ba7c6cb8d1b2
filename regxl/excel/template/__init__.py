"""The template, and its plain copy for readers without regxl. Rebuild both with `python -m regxl.excel.template`."""

import tempfile
from functools import partial
from pathlib import Path

from xlsxwriter import Workbook

from regxl import examples
from regxl.excel.project import write_macro_workbook
from regxl.excel.template import case_studies, exercises, guide, lessons, your_data
from regxl.excel.template.guide import PLAIN_FILE_NAME, REFERENCE_SHEET
from regxl.excel.template.live import LivePage
from regxl.render.sheet.styles import Styles

__all__ = ["PLAIN_FILE_NAME", "REFERENCE_SHEET", "build_plain_template", "build_template"]


def build_template(path: str | Path) -> None:
    write_macro_workbook(path, partial(_draw_sheets, is_plain=False))


def build_plain_template(path: str | Path) -> None:
    """Write an export of the template, whose text is for a reader without regxl."""
    # Open examples and the self-test import this module, and need no formula engine.
    from regxl.export import export_workbook

    with tempfile.TemporaryDirectory(prefix="regxl-") as directory:
        source = Path(directory, "source.xlsm")
        exported = Path(directory, PLAIN_FILE_NAME)
        write_macro_workbook(source, partial(_draw_sheets, is_plain=True))
        export_workbook(source, exported)
        exported.copy(path)


def _draw_sheets(workbook: Workbook, is_plain: bool) -> None:
    workbook.set_properties({"title": "regxl: comparing regression models", "author": "regxl"})
    styles = Styles(workbook)
    add_page = partial(LivePage, workbook, styles, is_plain=is_plain)
    guide.draw_start(workbook, styles, is_plain)
    # Its formulas adapt to the size of the pasted data, which plain formulas cannot do.
    if not is_plain:
        your_data.draw_your_data(workbook, styles)
    for example in examples.WORKED_EXAMPLES:
        if example.observed:
            lessons.draw_one_model(add_page, example)
        else:
            lessons.draw_two_models(add_page, example)
    exercises.draw_exercises(workbook, styles)
    case_studies.draw_pricing(add_page)
    case_studies.draw_demand(add_page)
    guide.draw_reference(workbook, styles)
