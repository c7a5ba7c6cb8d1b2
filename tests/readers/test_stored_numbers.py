"""A number format never changes the number that is read."""

import datetime
import struct

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import regxl
from regxl.cells.labels import read_labels
from tests.readers.file_writers import (
    build_cells,
    convert_with_libreoffice,
    encode_xlsb_record,
    read_zip,
    write_xlsb,
    write_zip,
)
from tests.readers.reading import read_visible_sheets

NUMBERS = [-1.75, -0.25, 0.0, 1e-9, 0.123456789012345, 0.999999999, 1.0, 1.1, 59.0, 60.0, 45_000.123456789]
BUILTIN_FORMATS = {"h:mm": 20, "[h]:mm:ss": 46, "m/d/yy": 14, "m/d/yy h:mm": 22}
SERIAL_OF_MARCH_2024 = {False: 45_352, True: 43_890}
"""By whether the workbook uses the 1904 date system."""


def write_formatted_xlsx(path, columns, is_1904):
    """Write `columns`, which maps each number format to the numbers that have it."""
    with xlsxwriter.Workbook(path, {"date_1904": is_1904}) as workbook:
        sheet = workbook.add_worksheet()
        for index, (number_format, numbers) in enumerate(columns.items()):
            sheet.write_column(0, index, numbers, workbook.add_format({"num_format": number_format}))


def write_formatted_xls(path, columns, is_1904):
    workbook = xlwt.Workbook()
    workbook.dates_1904 = is_1904
    sheet = workbook.add_sheet("Data")
    for index, (number_format, numbers) in enumerate(columns.items()):
        for row, number in enumerate(numbers):
            sheet.write(row, index, number, xlwt.easyxf(num_format_str=number_format))
    workbook.save(str(path))


def write_formatted_xlsb(path, columns, is_1904):
    write_xlsb(path, {"Data": build_cells(zip(*columns.values(), strict=True))})
    parts, sheet_part = read_zip(path), "xl/worksheets/sheet1.bin"
    for index in range(len(columns)):
        unstyled, styled = (struct.pack("<BBII", 5, 16, index, style) for style in (0, index + 1))
        parts[sheet_part] = parts[sheet_part].replace(unstyled, styled)
    format_ids = [0, *map(BUILTIN_FORMATS.get, columns)]
    styles = [encode_xlsb_record(0x2F, struct.pack("<HH12x", 0, format_id)) for format_id in format_ids]
    parts["xl/styles.bin"] = b"".join(
        [encode_xlsb_record(0x269, struct.pack("<I", len(styles))), *styles, encode_xlsb_record(0x26A)]
    )
    properties = encode_xlsb_record(0x99, struct.pack("<I8x", is_1904))
    parts["xl/workbook.bin"] = parts["xl/workbook.bin"].replace(
        encode_xlsb_record(0x83), encode_xlsb_record(0x83) + properties, 1
    )
    write_zip(path, parts)


WRITERS = {
    ".xlsx": write_formatted_xlsx,
    ".xlsm": write_formatted_xlsx,
    ".xls": write_formatted_xls,
    ".xlsb": write_formatted_xlsb,
}


def read_columns(path):
    (sheet,) = read_visible_sheets(path)
    return sheet.columns


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("suffix", WRITERS)
class TestExcelFormats:
    def test_numbers_are_exact(self, tmp_path, suffix, is_1904):
        path = tmp_path / f"a{suffix}"
        WRITERS[suffix](path, dict.fromkeys(BUILTIN_FORMATS, NUMBERS), is_1904)
        assert [column.numbers.tolist() for column in read_columns(path)] == [NUMBERS] * len(BUILTIN_FORMATS)

    @pytest.mark.parametrize("time_columns", [{}, {"h:mm": [1.5]}])
    def test_dates_keep_their_serial_and_their_label(self, tmp_path, suffix, is_1904, time_columns):
        path, serial = tmp_path / f"a{suffix}", SERIAL_OF_MARCH_2024[is_1904]
        WRITERS[suffix](path, {"m/d/yy": [serial]} | time_columns, is_1904)
        dates, *times = read_columns(path)
        assert (dates.numbers.tolist(), read_labels(dates).names) == ([serial], ["2024-03-01"])
        assert not any(column.has_dates for column in times)


@pytest.mark.host
@pytest.mark.parametrize("is_1904", [False, True])
def test_ods_saved_by_libreoffice_keeps_its_serials(tmp_path, is_1904):
    durations, serial = [-1.75, -0.25, 0.0, 0.123456789, 1.1, 59.0], SERIAL_OF_MARCH_2024[is_1904]
    columns = {"h:mm": durations, "[h]:mm:ss": durations, "m/d/yy h:mm": [serial + 0.25] * len(durations)}
    write_formatted_xlsx(tmp_path / "a.xlsx", columns, is_1904)
    actual = read_columns(convert_with_libreoffice(tmp_path / "a.xlsx", ".ods"))
    for column, expected in zip(actual, columns.values(), strict=True):
        assert column.numbers.tolist() == pytest.approx(expected, rel=1e-13)
    assert read_labels(actual[-1]).names == ["2024-03-01 06:00:00"]


def test_iso_dates_in_a_1904_workbook_are_not_shifted(tmp_path):
    workbook = openpyxl.Workbook(iso_dates=True)
    workbook.epoch = CALENDAR_MAC_1904
    workbook.active.append([datetime.datetime(2024, 3, 1, 6)])
    workbook.save(tmp_path / "a.xlsx")
    assert read_labels(read_columns(tmp_path / "a.xlsx")[0]).names == ["2024-03-01 06:00:00"]


def test_times_are_scored_as_stored(tmp_path):
    observed, predicted = [-0.25, 0.5, 1.1, 0.01, 0.98], [-0.24, 0.52, 1.09, -0.01, 1.02]
    columns = {"h:mm": ["Actual", *observed], "h:mm:ss": ["Forecast", *predicted]}
    write_formatted_xlsx(tmp_path / "a.xlsx", columns, is_1904=True)
    assert regxl.compare_table(tmp_path / "a.xlsx").scores.loc["MAE", "Forecast"] == pytest.approx(0.02)
