"""The size checks and errors that the readers share."""

from collections.abc import Callable

from regxl.errors import InputError
from regxl.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES

SUPPORTED_FORMATS = "regxl reads .xlsx, .xlsm, .xlsb, .xls, .ods, CSV, TSV and Parquet."

ProgressCallback = Callable[[str], None]


class SheetNotFoundError(InputError):
    """The file has no sheet of the requested name. Another input file may have it."""


def check_size(row_count: int, column_count: int, unpacked_bytes: int = 0) -> None:
    """Raise InputError if any size exceeds its limit."""
    for size, limit, unit in (
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_COLUMNS, "columns"),
        (row_count * column_count, MAX_CELLS, "cells"),
        (unpacked_bytes, MAX_UNPACKED_BYTES, "bytes once unpacked"),
    ):
        if size > limit:
            raise InputError(
                f"The file has {size:,} {unit}, which is past the limit of {limit:,}. Score part of the data."
            )


def describe_sheet(name: str) -> str:
    """Return the subject of a message about the sheet `name`, which is "" if unknown."""
    return f"The sheet {name}" if name else "A sheet"


def build_encryption_error() -> InputError:
    return InputError("The file is encrypted with a password. Open it and save a copy without one.")


def build_sensitivity_label_error() -> InputError:
    return InputError(
        "The file is encrypted by a sensitivity label or by rights management. Open it in Excel and use Compare models "
        "there, or save a copy under a label that does not encrypt."
    )


def build_corruption_error(detail: object) -> InputError:
    return InputError(f"The file is damaged or incomplete ({str(detail)[:150].strip()}). Save or download it again.")
