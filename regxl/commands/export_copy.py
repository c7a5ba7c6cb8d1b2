"""Export copy: the host saves a snapshot of the open workbook, unsaved edits included, and this exports it."""

from itertools import count
from pathlib import Path, PureWindowsPath

from regxl.commands.rendering import create_temporary_path
from regxl.errors import InputError
from regxl.render.formatting import shorten_text

# Excel's message box shows about 1,000 characters. The copy has a sheet that lists every frozen formula.
_MAX_LISTED_FORMULAS = 3
_MAX_LINE_LENGTH = 130


def suggest_export_path(workbook_path: str, default_directory: str) -> str:
    """Return an unused path beside the workbook, or in `default_directory` if the workbook is not a local file."""
    directory = Path(workbook_path).parent
    if not (directory.is_absolute() and directory.is_dir()):
        directory = Path(default_directory)
    # This splits at either kind of slash, so it also accepts the URL of a workbook on OneDrive.
    stem = PureWindowsPath(workbook_path).stem
    names = (f"{stem} export.xlsx" if number == 1 else f"{stem} export {number}.xlsx" for number in count(1))
    return str(next(directory / name for name in names if not (directory / name).exists()))


def reserve_snapshot(file_name: str) -> str:
    """Return a temporary path with the suffix of `file_name`. The host must call `delete_temporary_file` on it."""
    with create_temporary_path(f"snapshot{Path(file_name).suffix or '.xlsx'}") as path:
        return str(path)


def export_snapshot(snapshot_path: str, destination: str) -> str:
    """Write the copy, and return the message for the user. Raise InputError if it cannot be written."""
    if not Path(destination).is_absolute():
        raise InputError(f'"{destination}" is not a full path. Give the directory and the file name.')
    # Excel imports this module before its first formula, which should not wait for the export's formula engine.
    from regxl.export import describe_export, export_workbook

    try:
        result = export_workbook(Path(snapshot_path), Path(destination))
    except InputError as error:
        raise InputError(str(error).replace(Path(snapshot_path).name, "This workbook", 1)) from None
    return "\n".join(shorten_text(line, _MAX_LINE_LENGTH) for line in describe_export(result, _MAX_LISTED_FORMULAS))
