"""Source workbooks for the export's tests, and readers for its copies."""

import re
import zipfile
from functools import cached_property

import xlsxwriter

from regxl.errors import ErrorValue
from regxl.export import export_workbook
from tests.render.sheet_reader import load_workbook_cells

ROWS = [["Actual", "Old", "New"], [10, 11, 9], [20, 24, 22], [35, 33, 31], [47, 40, 48]]
OLD_MAE = 3.5
NEW_MAE = 2.0


def write_workbook(path, formulas, rows=ROWS, prepare=None):
    """Write `rows` and `formulas` on the sheet Data, with no stored results. `prepare` takes the workbook and sheet.

    A formula in braces is a legacy array formula, and one whose address ends in # is a dynamic one."""
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Data")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
        for address, formula in formulas.items():
            if address.endswith("#"):
                sheet.write_dynamic_array_formula(address[:-1], formula)
            elif formula.startswith("{"):
                sheet.write_array_formula(address, formula)
            else:
                sheet.write_formula(address, formula)
        if prepare:
            prepare(workbook, sheet)
    return path


def read_parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit_parts(path, replacements=(), new_parts=None):
    """Apply each (part, pattern, replacement), which must match, and add `new_parts`."""
    parts = read_parts(path) | {name: text.encode() for name, text in (new_parts or {}).items()}
    for name, pattern, replacement in replacements:
        text, match_count = re.subn(pattern, replacement, parts[name].decode())
        assert match_count, pattern
        parts[name] = text.encode()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def mark_calculated(path):
    """Mark the file's stored results as current, as a spreadsheet program does."""
    return edit_parts(path, [("xl/workbook.xml", ' fullCalcOnLoad="1"', "")])


class ExportedCopy:
    """Exports `source`, and reads the copy with openpyxl."""

    def __init__(self, source, name="copy.xlsx"):
        self.path = source.with_name(name)
        self.result = export_workbook(source, self.path)
        self.reasons = {frozen.location: frozen.reason for frozen in self.result.frozen}

    @cached_property
    def book(self):
        return load_workbook_cells(self.path)

    @cached_property
    def values(self):
        return load_workbook_cells(self.path, data_only=True)

    def get_value(self, address, sheet="Data"):
        cell = self.values[sheet][address]
        return ErrorValue(cell.value) if cell.data_type == "e" else cell.value

    def get_formula(self, address, sheet="Data"):
        """Return the formula at `address`, or None if the cell has none."""
        cell = self.book[sheet][address]
        return getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None
