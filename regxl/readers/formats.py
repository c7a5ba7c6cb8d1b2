"""Detection of a file's format from its signature, since exported files often have the wrong suffix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regxl.cells.area import Area
from regxl.errors import InputError
from regxl.readers.errors import SUPPORTED_FORMATS, ProgressCallback, SheetNotFoundError, build_corruption_error

_ZIP_SIGNATURE = b"PK\x03\x04"
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"
_BINARY_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"ARROW1": "an Arrow file",
    b"SQLite format": "a database",
    b"<?xml": "XML or a web page",
    b"<html": "a web page",
    b"<!doctype": "a web page",
    b"<table": "a web page",
    b'{"': "JSON",
    b"[{": "JSON",
}


@contextmanager
def wrap_file_errors(path: Path) -> Iterator[None]:
    """Convert any failure to read `path` to an InputError whose message starts with the file's name."""
    try:
        yield
        return
    except FileNotFoundError:
        reason = "There is no such file. Check the path."
    except PermissionError:
        reason = "The file is locked by another program, or you lack read permission. Close it there, or use a copy."
    except OSError as error:
        reason = f"The file cannot be read: {error.strerror or error}."
    except MemoryError:
        reason = "There is not enough free memory to read the file. Close other programs, or score part of the data."
    except InputError as error:
        error.args = (f"{path.name}: {error}",)
        raise
    raise InputError(f"{path}: {reason}")


def read_sheet_groups(path: Path, sheet_name: str | None, progress: ProgressCallback) -> list[Iterator[Area]]:
    """Return groups of lazily read sheets of `path`: the visible then the hidden, or only `sheet_name`.

    The caller searches the second group only if the first has no table. A text or Parquet file is one sheet."""
    if path.name.startswith(("~$", ".~lock.")):
        raise InputError("This is the lock file of an open workbook. Choose the workbook itself.")
    if path.exists() and not path.is_file():
        raise InputError(f"This is {'a directory' if path.is_dir() else 'a pipe or a device'}. Choose a regular file.")
    with path.open("rb") as file:
        head = file.read(512)
    if not head:
        raise InputError("The file is empty. Choose a file with data.")
    if head.startswith((_ZIP_SIGNATURE, _COMPOUND_FILE_SIGNATURE)):
        from regxl.readers.workbook import WorkbookReader

        return WorkbookReader(path, head.startswith(_ZIP_SIGNATURE), progress).read_sheet_groups(sheet_name)
    if sheet_name:
        raise SheetNotFoundError(f'Only a workbook has sheets, so there is no sheet "{sheet_name}". Omit sheet.')
    return [iter([_read_flat_file(path, head, progress)])]


def _read_flat_file(path: Path, head: bytes, progress: ProgressCallback) -> Area:
    """Return the cells of a Parquet or text file whose first bytes are `head`. Raise InputError for other formats."""
    if head.startswith(_PARQUET_SIGNATURE):
        from regxl.readers.parquet import read_parquet

        return read_parquet(path, progress)
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if head.lstrip(b"\xef\xbb\xbf \r\n\t").lower().startswith(signature.lower()):
            raise InputError(f"The file is {description}, which is not supported. {SUPPORTED_FORMATS}")
    if path.suffix.lower() in _BINARY_SUFFIXES and b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise build_corruption_error(f"it does not start as {path.suffix} files do")
    from regxl.readers.delimited import read_delimited_file

    return read_delimited_file(path, progress)
