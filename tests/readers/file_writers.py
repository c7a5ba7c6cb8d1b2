"""Writers of small files in every format. Each takes {sheet name: {(row, column): value}}, counted from 0."""

import csv
import shutil
import struct
import subprocess
import zipfile
from xml.sax.saxutils import escape, quoteattr

import xlsxwriter
import xlwt

from regxl.errors import ErrorValue
from tests.support import require_available

ERROR_CODES = {ErrorValue.DIV0: 0x07, ErrorValue.VALUE: 0x0F, ErrorValue.NA: 0x2A}
ODS_NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)


def build_cells(rows, top=0, left=0):
    """Return the cells of `rows` that are not None, by (row, column)."""
    return {
        (row, column): cell
        for row, row_cells in enumerate(rows, top)
        for column, cell in enumerate(row_cells, left)
        if cell is not None
    }


def group_by_row(sheet):
    rows = {}
    for (row, column), cell in sorted(sheet.items()):
        rows.setdefault(row, {})[column] = cell
    return rows


def write_xlsx(path, sheets, hidden_sheets=()):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, contents in sheets.items():
            sheet = workbook.add_worksheet(name)
            if name in hidden_sheets:
                sheet.hide()
            for (row, column), cell in contents.items():
                if isinstance(cell, ErrorValue):
                    sheet.write_formula(row, column, "=NA()", None, str(cell))
                else:
                    sheet.write(row, column, cell)


def write_xls(path, sheets):
    workbook = xlwt.Workbook()
    for name, contents in sheets.items():
        sheet = workbook.add_sheet(name)
        for (row, column), cell in contents.items():
            if isinstance(cell, ErrorValue):
                sheet.row(row).set_cell_error(column, ERROR_CODES[cell])
            else:
                sheet.write(row, column, cell)
    workbook.save(str(path))


def write_zip(path, parts):
    """Write `parts` by name. Each is text, bytes, or an iterable of bytes."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            if isinstance(content, str | bytes):
                archive.writestr(name, content)
                continue
            with archive.open(name, "w", force_zip64=True) as part:
                for chunk in content:
                    part.write(chunk)


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def format_ods_cell(cell):
    if isinstance(cell, ErrorValue):
        attributes = (
            'table:formula="of:=NA()" office:value-type="string" office:string-value="" calcext:value-type="error"'
        )
    elif str(cell).startswith("="):
        return f"<table:table-cell table:formula={quoteattr('of:' + cell)}/>"
    elif isinstance(cell, str):
        attributes = 'office:value-type="string"'
    else:
        attributes = f'office:value-type="float" office:value="{cell!r}"'
    return f"<table:table-cell {attributes}><text:p>{escape(str(cell))}</text:p></table:table-cell>"


def write_ods(path, sheets):
    body = []
    for name, contents in sheets.items():
        body.append(f"<table:table table:name={quoteattr(name)}>")
        next_row = 0
        for row, row_cells in group_by_row(contents).items():
            if row > next_row:
                repeat = f'table:number-rows-repeated="{row - next_row}"'
                body.append(f"<table:table-row {repeat}><table:table-cell/></table:table-row>")
            body.append("<table:table-row>")
            next_row, next_column = row + 1, 0
            for column, cell in row_cells.items():
                if column > next_column:
                    body.append(f'<table:table-cell table:number-columns-repeated="{column - next_column}"/>')
                body.append(format_ods_cell(cell))
                next_column = column + 1
            body.append("</table:table-row>")
        body.append("</table:table>")
    extension = 'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    content = (
        f"<office:document-content {ODS_NAMESPACES} {extension}><office:body><office:spreadsheet>{''.join(body)}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    write_zip(path, parts | {"content.xml": content})


def encode_xlsb_record(record_type, data=b""):
    """Return one [MS-XLSB] record: its type and its size, seven bits to a byte, then `data`."""
    prefix = bytearray()
    for number in (record_type, len(data)):
        while number > 0x7F:
            prefix.append(number & 0x7F | 0x80)
            number >>= 7
        prefix.append(number)
    return bytes(prefix) + data


def encode_xlsb_string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def encode_xlsb_sheet(contents):
    rows, columns = zip(*contents, strict=True)
    records = [
        encode_xlsb_record(0x81),
        encode_xlsb_record(0x94, struct.pack("<4I", min(rows), max(rows), min(columns), max(columns))),
    ]
    records.append(encode_xlsb_record(0x91))
    for row, row_cells in group_by_row(contents).items():
        records.append(encode_xlsb_record(0, struct.pack("<I13x", row)))
        for column, cell in row_cells.items():
            cell_header = struct.pack("<I4x", column)
            if isinstance(cell, ErrorValue):
                records.append(encode_xlsb_record(3, cell_header + bytes([ERROR_CODES[cell]])))
            elif isinstance(cell, str):
                records.append(encode_xlsb_record(6, cell_header + encode_xlsb_string(cell)))
            else:
                records.append(encode_xlsb_record(5, cell_header + struct.pack("<d", cell)))
    return b"".join([*records, encode_xlsb_record(0x92), encode_xlsb_record(0x82)])


def build_relationships(relationship_type, targets):
    type_uri = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{relationship_type}"
    links = (
        f'<Relationship Id="r{index}" Type="{type_uri}" Target="{target}"/>' for index, target in enumerate(targets)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(links)}</Relationships>'


def write_xlsb(path, sheets):
    sheet_records = [
        encode_xlsb_record(
            0x9C, struct.pack("<II", 0, index + 1) + encode_xlsb_string(f"r{index}") + encode_xlsb_string(name)
        )
        for index, name in enumerate(sheets)
    ]
    sheet_parts = {
        f"worksheets/sheet{number}.bin": encode_xlsb_sheet(sheet) for number, sheet in enumerate(sheets.values(), 1)
    }
    parts = {
        "_rels/.rels": build_relationships("officeDocument", ["xl/workbook.bin"]),
        "xl/workbook.bin": b"".join(
            [
                encode_xlsb_record(0x83),
                encode_xlsb_record(0x8F),
                *sheet_records,
                encode_xlsb_record(0x90),
                encode_xlsb_record(0x84),
            ]
        ),
        "xl/_rels/workbook.bin.rels": build_relationships("worksheet", sheet_parts),
    }
    write_zip(path, parts | {f"xl/{name}": content for name, content in sheet_parts.items()})


def write_text(path, sheets):
    (contents,) = sheets.values()
    rows = group_by_row(contents)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        for row in range(max(rows) + 1):
            row_cells = rows.get(row, {})
            writer.writerow([row_cells.get(column) for column in range(max(row_cells, default=-1) + 1)])


WORKBOOK_WRITERS = {".xlsx": write_xlsx, ".xlsm": write_xlsx, ".xlsb": write_xlsb, ".xls": write_xls, ".ods": write_ods}
WRITERS = WORKBOOK_WRITERS | {".csv": write_text, ".tsv": write_text}


def write_file(path, sheets):
    """Write `sheets` in the format that the suffix of `path` names, and return `path`."""
    WRITERS[path.suffix](path, sheets)
    return path


def convert_with_libreoffice(path, suffix):
    """Return the path of a copy that LibreOffice saved. Its tests are marked `host`."""
    require_available(shutil.which("soffice"), "LibreOffice is not installed")
    output_directory = path.parent / "converted"
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix[1:], "--outdir", output_directory, path]
    subprocess.run(command, check=True, capture_output=True, timeout=180)
    return output_directory / path.with_suffix(suffix).name
