"""The extent of a sheet's values, measured before parsing.

calamine allocates every cell between the corners, and copies a shared text for each cell that uses it, so a tiny file
can require gigabytes. Each format has a cheap test that passes ordinary sheets, and a full count for the rest."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from regxl.cells.addresses import Reference, format_cell_address, parse_column_letters
from regxl.errors import InputError
from regxl.limits import MAX_SPARSE_CELLS, MIN_FILLED_SHARE
from regxl.readers import ods
from regxl.readers.errors import check_size, describe_sheet

LONG_TEXT_LENGTH = 500
_MAX_FULL_SCAN_BYTES = 5_000_000
_DIMENSION = re.compile(rb'dimension ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>(?!</)')
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>([0-9]+)<')
_XLSB_ROW = 0
_XLSB_LAST_CELL = 11
_XLSB_DIMENSIONS = 0x94
"""Record types of [MS-XLSB]. Type 1 is an empty cell, and 2 to 11 hold values."""


@dataclass(slots=True)
class Extent:
    """The bounding rectangle of a sheet's filled cells, counted from 1, and their count."""

    top: int = 1 << 62
    left: int = 1 << 62
    bottom: int = 0
    right: int = 0
    filled_count: int = 0

    def include_cells(self, top: int, left: int, bottom: int, right: int, filled_count: int) -> None:
        self.top, self.left = min(self.top, top), min(self.left, left)
        self.bottom, self.right = max(self.bottom, bottom), max(self.right, right)
        self.filled_count += filled_count

    def check_limits(self, sheet: str) -> None:
        """Raise InputError if the extent is too large and too sparse. `sheet` is its name, or "" if unknown."""
        cell_count = (self.bottom - self.top + 1) * (self.right - self.left + 1) if self.filled_count else 0
        if cell_count > max(MAX_SPARSE_CELLS, self.filled_count / MIN_FILLED_SHARE):
            raise InputError(
                f"{describe_sheet(sheet)} extends to {format_cell_address(self.bottom, self.right)}: "
                f"{cell_count:,} cells, nearly all empty, which is past the limit of {MAX_SPARSE_CELLS:,}. "
                "Delete the stray cells beyond the data (Ctrl+End goes there), and save."
            )


def _may_be_sparse(cell_count: int, part_bytes: int) -> bool:
    """Return whether `cell_count` is past the limit and `part_bytes` may be too few to fill enough of the cells."""
    return cell_count > MAX_SPARSE_CELLS and part_bytes < 100 * MIN_FILLED_SHARE * cell_count


def measure_xlsx_extent(blocks: Iterable[bytes], part_bytes: int) -> Extent:
    """Return the extent of the sheet XML `blocks`. A large part is scanned only if its dimension may be sparse."""
    extent = Extent()
    for block_index, block in enumerate(blocks):
        if block_index == 0 and part_bytes > _MAX_FULL_SCAN_BYTES:
            dimension = _DIMENSION.search(block)
            bounds = Reference.parse(dimension[1].decode()) if dimension else None
            if bounds is None or not _may_be_sparse(bounds.height * bounds.width, part_bytes):
                break
        if cells := _FILLED_CELL.findall(block):
            columns = [parse_column_letters(letters.decode()) for letters in {letters for letters, _ in cells}]
            extent.include_cells(int(cells[0][1]), min(columns), int(cells[-1][1]), max(columns), len(cells))
    return extent


def find_long_strings(shared_strings: IO[bytes]) -> dict[bytes, int]:
    """Return the length of each of `shared_strings` with at least LONG_TEXT_LENGTH characters, by index."""
    lengths = {}
    index = 0
    for _, node in ElementTree.iterparse(shared_strings):
        if node.tag.endswith("}si"):
            if (length := sum(map(len, node.itertext()))) >= LONG_TEXT_LENGTH:
                lengths[b"%d" % index] = length
            index += 1
            node.clear()
    return lengths


def check_shared_text(blocks: Iterable[bytes], lengths: dict[bytes, int]) -> None:
    """Raise InputError if the copies of the long strings in `lengths` that `blocks` use would be too large."""
    use_counts = Counter(index for block in blocks for index in _SHARED_TEXT.findall(block) if index in lengths)
    check_size(0, 0, sum(lengths[index] * count for index, count in use_counts.items()))


def measure_xlsb_extent(part: IO[bytes], part_bytes: int) -> Extent:
    """Return the extent of the sheet `part`. It is empty unless the declared dimension suggests sparsity."""
    extent = Extent()
    row = 0
    for record_type, data in iterate_xlsb_records(part):
        if record_type == _XLSB_DIMENSIONS:
            top, bottom, left, right = struct.unpack("<4I", data)
            if not _may_be_sparse((bottom - top + 1) * (right - left + 1), part_bytes):
                break
        elif record_type == _XLSB_ROW:
            row = int.from_bytes(data[:4], "little") + 1
        elif 1 < record_type <= _XLSB_LAST_CELL:
            column = int.from_bytes(data[:4], "little") + 1
            extent.include_cells(row, column, row, column, 1)
    return extent


def iterate_xlsb_records(part: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the data of each [MS-XLSB] record in `part`."""
    while True:
        record_type = _read_varint(part)
        data = part.read(_read_varint(part))
        if not record_type and not data:
            return
        yield record_type, data


def _read_varint(stream: IO[bytes]) -> int:
    """Return the next integer of up to four 7-bit groups, or 0 at the end of `stream`."""
    value = 0
    for shift in range(0, 28, 7):
        byte = ord(stream.read(1) or b"\0")
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def measure_ods_extents(content: IO[bytes]) -> dict[str, Extent]:
    """Return the extent of each sheet in `content`. Raise InputError if its repeated text would be too large."""
    extents: dict[str, Extent] = {}
    text_bytes = 0
    for run in ods.iterate_cell_runs(content):
        if run.has_value:
            cell_count = run.row_count * run.column_count
            corners = run.row, run.column, run.row + run.row_count - 1, run.column + run.column_count - 1
            extents.setdefault(run.sheet, Extent()).include_cells(*corners, cell_count)
            text_bytes += cell_count * run.text_length
    check_size(0, 0, text_bytes)
    return extents
