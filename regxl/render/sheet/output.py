"""Write comparison sheets to a file atomically. A file that regxl did not write is never overwritten."""

import io
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xlsxwriter import Workbook

from regxl.analysis.findings import Findings
from regxl.errors import InputError
from regxl.render.sheet.comparison import draw_sheet
from regxl.render.sheet.context import HostAdditions, SheetContext

# A spreadsheet program removes the zip comment when it saves, so an edited report is never overwritten.
_SIGNATURE = b"Written by regxl"


def check_destination(path: Path, *sources: Path) -> None:
    """Raise InputError unless `path` is an .xlsx file in an existing directory that may be overwritten.

    An existing file must be an unedited regxl report, and not one of the input files `sources`."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f'The output file "{path}" must end in .xlsx. Change its extension.')
    try:
        if not path.parent.is_dir():
            raise InputError(f'Cannot write "{path}": the directory "{path.parent}" does not exist. Create it first.')
        if not (path.exists() or path.is_symlink()):
            return
        if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
            raise InputError(f"{path} is the input file, which regxl never changes. Choose another name.")
    except OSError as error:
        raise InputError(f'Cannot access "{error.filename}": {error.strerror}. Choose another path.') from None
    try:
        with zipfile.ZipFile(path) as archive:
            is_regxl_report = archive.comment == _SIGNATURE
    except OSError, zipfile.BadZipFile:
        is_regxl_report = False
    if not is_regxl_report:
        raise InputError(f"{path} exists and was not written by regxl, or has been changed since. Choose another name.")


def write_report(path: Path, sheets: dict[str, tuple[Findings, SheetContext]]) -> list[HostAdditions]:
    """Write a comparison sheet for each of `sheets`, by name, to `path`. Return each sheet's host additions."""
    with write_workbook(path) as workbook:
        return [draw_sheet(workbook, name, *sheet) for name, sheet in sheets.items()]


@contextmanager
def write_workbook(path: Path) -> Iterator[Workbook]:
    """Yield an in-memory workbook, and write it to `path` unless the block raises.

    Raise InputError if `path` fails `check_destination` or cannot be written."""
    check_destination(path)
    package = io.BytesIO()
    with Workbook(package, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties({"title": "Model comparison", "author": "regxl"})
        yield workbook
    with zipfile.ZipFile(package, "a") as archive:
        archive.comment = _SIGNATURE
    temporary_path = path.with_name(f".regxl-{uuid.uuid4().hex}.tmp")
    try:
        temporary_path.write_bytes(package.getvalue())
        temporary_path.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. If it is open elsewhere, close it.") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()
