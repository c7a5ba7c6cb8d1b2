"""Inspection of a zipped workbook before parsing: its unpacked size, checksums, metadata and uncalculated formulas."""

import copy
import io
import posixpath
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from regxl.cells.metadata import SheetMetadata
from regxl.errors import InputError
from regxl.limits import COMPRESSION_CHECK_BYTES, MAX_COMPRESSION_RATIO
from regxl.readers import extent, ods, ods_metadata, stored_numbers, uncalculated, xlsx_metadata
from regxl.readers.errors import SUPPORTED_FORMATS, build_encryption_error, check_size
from regxl.readers.xlsx_formulas import XlsxFormulaReader

_BLOCK_BYTES = 1 << 20
_MAX_DEFINITION_BYTES = 50_000_000
_ODS_CONTENT = "content.xml"
_XLSX_WORKBOOK = "xl/workbook.xml"
_SHARED_STRINGS = "xl/sharedstrings.xml"
_SUFFIXES = {"xl/workbook.bin": ".xlsb", _XLSX_WORKBOOK: ".xlsx", _ODS_CONTENT: ".ods"}
_PARSED_PART = re.compile(r"xl/(worksheets/)?[^/]*\.(xml|bin)|content\.xml|.*\.rels|meta-inf/manifest\.xml")
_XLSB_WORKBOOK_PROPERTIES = 0x99
"""BrtWbProp of [MS-XLSB], whose first bit selects the 1904 date system."""
_LONG_TEXT = re.compile(rb">[^<]{%d}" % extent.LONG_TEXT_LENGTH)


class Package:
    """An .xlsx, .xlsb or .ods archive. Corruption raises the exception of zipfile, zlib or the XML parser."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:
            self._parts = {part.filename.lower().replace("\\", "/"): part for part in archive.infolist()}
        self.suffix = next((suffix for name, suffix in _SUFFIXES.items() if name in self._parts), "")
        if any(part.flag_bits & 1 for part in self._parts.values()) or "encrypted-package" in self._parts:
            raise build_encryption_error()
        if not self.suffix:
            raise InputError(f"The file is a zip archive or a document, not a workbook. {SUPPORTED_FORMATS}")
        self._sheet_parts: dict[str | None, str] = {}
        self._recalculates_on_load = False
        self.date_offset = 0
        self.has_iso_durations = False
        """Whether it is an .ods with time-formatted cells, some of which calamine reports as text."""
        self._long_strings: dict[bytes, int] = {}
        self._possibly_uncalculated_parts: set[str] = set()
        self._metadata: dict[str, SheetMetadata] = {}
        """By part name in an .xlsx, and by sheet in an .ods."""
        parsed_parts = [name for name in self._parts if _PARSED_PART.fullmatch(name)]
        self._check_unpacked_size([self._parts[name] for name in parsed_parts])
        if self.suffix == ".xlsx":
            self._read_workbook()
        elif self.suffix == ".xlsb":
            self._read_xlsb_date_system()
        for name in parsed_parts:
            self._scan_part(name)

    def _check_unpacked_size(self, parts: list[zipfile.ZipInfo]) -> None:
        """Raise InputError if `parts` unpack to too many bytes, in total or relative to the file's size."""
        unpacked_bytes = sum(part.file_size for part in parts)
        check_size(0, 0, unpacked_bytes)
        if unpacked_bytes > max(COMPRESSION_CHECK_BYTES, MAX_COMPRESSION_RATIO * self.path.stat().st_size):
            raise InputError(
                f"The file unpacks to {unpacked_bytes:,} bytes, "
                f"past the limit of {MAX_COMPRESSION_RATIO} times its own size. "
                "Save the data as CSV or Parquet."
            )

    def _read_workbook(self) -> None:
        root = self._parse_xml(_XLSX_WORKBOOK)
        links = self._parse_xml("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in root.iterfind("{*}sheets/{*}sheet"):
            link_id = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            self._sheet_parts[sheet.get("name")] = posixpath.join("xl", targets.get(link_id, "")).lstrip("/").lower()
        self._recalculates_on_load = any(
            node.get("fullCalcOnLoad") in ("1", "true") for node in root.iterfind("{*}calcPr")
        )
        if any(node.get("date1904") in ("1", "true") for node in root.iterfind("{*}workbookPr")):
            self.date_offset = stored_numbers.DATE_OFFSET_1904

    def _read_xlsb_date_system(self) -> None:
        records = extent.iterate_xlsb_records(io.BytesIO(b"".join(self._iterate_blocks("xl/workbook.bin"))))
        if any(record_type == _XLSB_WORKBOOK_PROPERTIES and data[0] & 1 for record_type, data in records):
            self.date_offset = stored_numbers.DATE_OFFSET_1904

    def copy_without_formats(self) -> io.BytesIO:
        """Return a copy of the workbook in which dates and times are plain numbers."""
        if self.suffix == ".ods":
            return stored_numbers.copy_ods_with_serials(self._iterate_blocks(_ODS_CONTENT), self.date_offset)
        return stored_numbers.copy_without_styles(self.path)

    def _scan_part(self, name: str) -> None:
        """Read the part `name` to its end, which verifies its checksum, and record what later steps need of it."""
        if name == _ODS_CONTENT:
            self._scan_ods_content()
        elif name == _SHARED_STRINGS:
            self._scan_shared_strings()
        elif name in self._sheet_parts.values():
            self._scan_xlsx_sheet(name)
        else:
            for block in self._iterate_blocks(name):
                if name.endswith("manifest.xml") and b"encryption-data" in block:
                    raise build_encryption_error()
            if self.suffix == ".xlsb" and name.startswith("xl/worksheets/sheet"):
                with self._open_part(name) as stream:
                    extent.measure_xlsb_extent(stream, self._parts[name].file_size).check_limits("")

    def _scan_ods_content(self) -> None:
        may_be_sparse = may_be_uncalculated = has_metadata = False
        for block in self._iterate_blocks(_ODS_CONTENT):
            may_be_sparse = may_be_sparse or ods.may_have_distant_value(block)
            may_be_uncalculated = may_be_uncalculated or ods.may_have_uncalculated_formula(block)
            has_metadata = has_metadata or ods_metadata.may_have_metadata(block)
            self.has_iso_durations = self.has_iso_durations or b"office:time-value" in block
            self.date_offset = self.date_offset or stored_numbers.find_ods_date_offset(block)
        if has_metadata:
            self._metadata = ods_metadata.read_ods_metadata(self._iterate_blocks(_ODS_CONTENT))
        if may_be_uncalculated:
            self._possibly_uncalculated_parts.add(_ODS_CONTENT)
        if may_be_sparse:
            with self._open_part(_ODS_CONTENT) as stream:
                for sheet, sheet_extent in extent.measure_ods_extents(stream).items():
                    sheet_extent.check_limits(sheet)

    def _scan_shared_strings(self) -> None:
        has_long_strings = False
        for block in self._iterate_blocks(_SHARED_STRINGS):
            has_long_strings = has_long_strings or bool(_LONG_TEXT.search(block))
        if has_long_strings:
            with self._open_part(_SHARED_STRINGS) as stream:
                self._long_strings = extent.find_long_strings(stream)

    def _scan_xlsx_sheet(self, name: str) -> None:
        metadata = self._metadata[name] = SheetMetadata(hidden_runs=[], table_ranges={})
        formula_reader = XlsxFormulaReader()
        may_be_uncalculated = False
        for block in self._iterate_blocks(name):
            may_be_uncalculated = may_be_uncalculated or uncalculated.may_have_missing_results(
                block, self._recalculates_on_load
            )
            xlsx_metadata.read_hidden_rows(metadata, block)
            formula_reader.add_block(block)
        metadata.formulas = formula_reader.get_formulas()
        if may_be_uncalculated:
            self._possibly_uncalculated_parts.add(name)

    @contextmanager
    def _open_part(self, name: str) -> Generator[IO[bytes]]:
        with zipfile.ZipFile(self.path) as archive, archive.open(self._parts[name]) as stream:
            yield stream

    def check_sheet(self, sheet: str) -> None:
        """Raise InputError if `sheet` of an .xlsx is past a size limit. Other formats are checked whole, on opening.

        A check of one sheet at a time lets --sheet avoid a sheet that is past a limit."""
        name = self._sheet_parts.get(sheet)
        if name in self._parts:
            extent.measure_xlsx_extent(self._iterate_blocks(name), self._parts[name].file_size).check_limits(sheet)
            if self._long_strings:
                extent.check_shared_text(self._iterate_blocks(name), self._long_strings)

    def read_metadata(self, sheet: str) -> SheetMetadata:
        """Return the metadata of `sheet`, with its Tables and PivotTables in an .xlsx."""
        if self.suffix != ".xlsx":
            return self._metadata.get(sheet) or SheetMetadata(hidden_runs=[] if self.suffix == ".ods" else None)
        sheet_part = self._sheet_parts.get(sheet, "")
        metadata = self._metadata.get(sheet_part) or SheetMetadata()
        for name in self._list_table_parts(sheet_part):
            # An invalid definition is ignored, since the cells can be read without it.
            with suppress(ElementTree.ParseError, KeyError, ValueError):
                xlsx_metadata.read_table_definition(metadata, self._parse_xml(name))
        return metadata

    def _list_table_parts(self, sheet_part: str) -> list[str]:
        """Return the names of the Table and PivotTable definitions of `sheet_part`, except oversized ones."""
        directory, file_name = posixpath.split(sheet_part)
        links_part = f"{directory}/_rels/{file_name}.rels"
        if links_part not in self._parts:
            return []
        names = [
            posixpath.normpath(posixpath.join("/", directory, link.get("Target", ""))).lstrip("/").lower()
            for link in self._parse_xml(links_part)
            if link.get("Type", "").endswith(("/table", "/pivotTable"))
        ]
        return [name for name in names if name in self._parts and self._parts[name].file_size < _MAX_DEFINITION_BYTES]

    def _parse_xml(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(b"".join(self._iterate_blocks(name)))

    def find_uncalculated_formulas(self, sheet: str) -> list[uncalculated.Position]:
        """Return the positions of the formulas on `sheet` that were saved without a result."""
        name = _ODS_CONTENT if self.suffix == ".ods" else self._sheet_parts.get(sheet)
        if name not in self._possibly_uncalculated_parts:
            return []
        if self.suffix == ".xlsx":
            return uncalculated.find_missing_results(self._iterate_blocks(name), self._recalculates_on_load)
        with self._open_part(name) as content:
            return [
                (run.row, run.column)
                for run in ods.iterate_cell_runs(content)
                if run.is_uncalculated and run.sheet == sheet
            ]

    def _iterate_blocks(self, name: str) -> Iterator[bytes]:
        """Yield the part `name` in blocks that end with a whole row. Raise BadZipFile if it is missing or corrupt.

        zipfile verifies the checksum, which calamine does not."""
        if name not in self._parts:
            raise zipfile.BadZipFile(f"{name} is missing")
        # zipfile stops at the declared size, but calamine reads past it.
        part = copy.copy(self._parts[name])
        declared_size = part.file_size
        part.file_size += _BLOCK_BYTES
        size = 0
        remainder = b""
        with zipfile.ZipFile(self.path) as archive, archive.open(part) as stream:
            while block := stream.read(_BLOCK_BYTES):
                size += len(block)
                if size > declared_size:
                    raise zipfile.BadZipFile(f"{name} exceeds its declared size of {declared_size:,} bytes")
                last_row_tag = block.rfind(b"row>") if len(block) == _BLOCK_BYTES else -1
                end = last_row_tag + len(b"row>") if last_row_tag >= 0 else len(block)
                yield remainder + block[:end]
                remainder = block[end:]
        yield remainder
