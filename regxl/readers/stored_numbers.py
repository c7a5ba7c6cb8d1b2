"""The numbers that a workbook stores for its dates, times and durations.

calamine converts them by their number format, which rounds them to a millisecond and wraps a negative time, and it has
no option to skip that. So it is given an in-memory copy of the workbook without number formats.
"""

import datetime
import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import olefile

from regxl.cells.python_values import DAY, DAY_ZERO

DATE_OFFSET_1904 = 1462

_SECONDS_PER_DAY = 86_400
_STYLES_PARTS = ("xl/styles.xml", "xl/styles.bin")
_NULL_DATE = re.compile(rb'<table:null-date [^<>]*date-value="(\d{4}-\d\d-\d\d)')
_ODS_TEMPORAL_VALUE = re.compile(rb'office:(?:date|time)-value="([^"]*)"')
_DURATION = re.compile(rb"(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)?")
_BIFF_HEADER = struct.Struct("<HH")
_BIFF_EOF = 0x000A
_BIFF_DATE_1904 = 0x0022
_BIFF_XF = 0x00E0
"""Record types of [MS-XLS]."""


def copy_without_styles(path: Path) -> io.BytesIO:
    """Return an .xlsx or .xlsb whose styles part is renamed. Only the zip directory is rewritten."""
    copy = io.BytesIO(path.read_bytes())
    with zipfile.ZipFile(copy, "a") as archive:
        for part in archive.infolist():
            if part.filename.lower().replace("\\", "/") in _STYLES_PARTS:
                part.filename += ".unused"
        # zipfile rewrites the directory only if the archive is marked as modified, which this does.
        archive.comment = b""
    return io.BytesIO(copy.getvalue())


def find_ods_date_offset(block: bytes) -> int:
    """Return the date offset that a block of content.xml declares, or 0."""
    null_date = _NULL_DATE.search(block)
    return (datetime.datetime.fromisoformat(null_date[1].decode()) - DAY_ZERO).days if null_date else 0


def copy_ods_with_serials(content_blocks: Iterable[bytes], date_offset: int) -> io.BytesIO:
    """Return an .ods whose ISO 8601 dates and durations are replaced by the serials that Calc computes with."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        with archive.open("content.xml", "w", force_zip64=True) as content:
            for block in content_blocks:
                content.write(_ODS_TEMPORAL_VALUE.sub(partial(_convert_ods_value, date_offset=date_offset), block))
    copy.seek(0)
    return copy


def _convert_ods_value(attribute: re.Match[bytes], date_offset: int) -> bytes:
    """Return the date or time `attribute` as a numeric one, or unchanged if it cannot be parsed.

    Its cell is then text, which raises InputError if it is scored."""
    if duration := _DURATION.fullmatch(attribute[1]):
        days, hours, minutes, seconds = (float(digits or 0) for digits in duration.groups()[1:])
        serial = days + ((hours * 60 + minutes) * 60 + seconds) / _SECONDS_PER_DAY
        return b'office:value="%b%a"' % (duration[1], serial)
    with suppress(ValueError):
        timestamp = datetime.datetime.fromisoformat(attribute[1].decode()).replace(tzinfo=None)
        return b'office:value="%a"' % ((timestamp - DAY_ZERO - date_offset * DAY) / DAY)
    return attribute[0]


def read_xls_date_offset(path: Path) -> int:
    with olefile.OleFileIO(path) as container:
        stream = container.openstream(_get_stream_name(container)).read()
    is_1904 = any(stream[position] for position in _iterate_biff_records(stream, _BIFF_DATE_1904))
    return DATE_OFFSET_1904 if is_1904 else 0


def copy_xls_without_formats(path: Path) -> io.BytesIO:
    """Return an .xls in which every cell style has the General number format."""
    copy = io.BytesIO(path.read_bytes())
    with olefile.OleFileIO(copy) as container:
        stream_name = _get_stream_name(container)
        stream = bytearray(container.openstream(stream_name).read())
        for position in _iterate_biff_records(stream, _BIFF_XF):
            # An XF record starts with two 16-bit indexes: the font's, then the number format's.
            struct.pack_into("<H", stream, position + 2, 0)
        container.write_stream(stream_name, bytes(stream))
        return io.BytesIO(copy.getvalue())


def _get_stream_name(container: olefile.OleFileIO) -> str:
    return "Workbook" if container.exists("Workbook") else "Book"


def _iterate_biff_records(stream: bytes | bytearray, record_type: int) -> Iterator[int]:
    """Yield the position of the data of each record of `record_type` among the workbook's global records."""
    position = 0
    current_type = None
    while current_type != _BIFF_EOF and position + _BIFF_HEADER.size <= len(stream):
        current_type, size = _BIFF_HEADER.unpack_from(stream, position)
        if current_type == record_type:
            yield position + _BIFF_HEADER.size
        position += _BIFF_HEADER.size + size
