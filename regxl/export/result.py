"""The result of an export, and the lines that report it."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from regxl.cells.formula_parser import MAX_FORMULA_LENGTH
from regxl.cells.text import format_count
from regxl.limits import MAX_EXCLUDED_ROWS, MAX_PAIRWISE_ROWS, MAX_TABLE_READS


class FreezeReason(Enum):
    NO_PLAIN_FORM = "The function has no plain formula."
    NESTED_TABLE = "A table inside another formula has no plain formula."
    TABLE_TEXT = "The table's labels and notes are values. Its scores are live, unless listed below."
    TEXT_NUMBERS = "The ranges hold numbers stored as text, which a plain formula would skip."
    INVALID_DATA = "The ranges hold an error value, TRUE, FALSE or other input that regxl does not score."
    RANGE_SHAPE = "A plain formula cannot pair ranges of this shape."
    SUMMARY_ROWS = f"The ranges hold more than {MAX_EXCLUDED_ROWS} summary rows."
    PAIRWISE_SIZE = f"Its plain formula compares every pair of rows, and takes at most {MAX_PAIRWISE_ROWS:,} rows."
    TABLE_SIZE = f"Its plain formulas would read more than {MAX_TABLE_READS:,} rows in all."
    FORMULA_LENGTH = f"Its plain formula would have more than {MAX_FORMULA_LENGTH:,} characters."
    DIFFERENT_RESULT = "A plain formula would give another result on this data."
    FROZEN_NAME = "It uses a defined name that became a value."
    SAVED_VALUE = "regxl cannot recalculate it outside the spreadsheet, so this is the value that was last saved."


class FreezeRequiredError(Exception):
    """The formula must be replaced by its value."""

    def __init__(self, reason: FreezeReason) -> None:
        super().__init__(reason.value)
        self.reason = reason


@dataclass(frozen=True)
class FrozenFormula:
    location: str
    """A cell or range with its sheet, such as `Scores!B2:D9`, or a defined name."""
    formula: str
    """The original as the user typed it: with its `=`, and without the add-in's path or storage prefixes."""
    reason: FreezeReason


@dataclass(frozen=True)
class ExportResult:
    destination: Path
    live_count: int
    """The cells and defined names that got a plain formula."""
    frozen: tuple[FrozenFormula, ...]
    list_sheet: str
    """The name of the sheet in the copy that lists `frozen`; empty if there is nothing to list."""
    macros_removed: bool


def describe_export(result: ExportResult, max_listed: int | None = None) -> list[str]:
    """Return the lines that report `result`. They list the first `max_listed` frozen formulas, or else all."""
    lines = [f"Wrote {result.destination}, which needs no add-in."]
    if result.live_count:
        lines.append(f"It has {format_count(result.live_count, 'live formula')} in place of REG_ calls.")
    elif not result.frozen:
        lines.append("The workbook has no REG_ formula.")
    if result.macros_removed:
        lines.append("Its macros were removed, since an .xlsx file holds none.")
    if result.frozen:
        count_text = format_count(len(result.frozen), "formula")
        lines.append(f'The sheet "{result.list_sheet}" lists {count_text} with results that no longer follow the data.')
    entries = result.frozen[:max_listed]
    lines += [f"  {entry.location}  {entry.formula}  {entry.reason.value}" for entry in entries]
    if 0 < len(entries) < len(result.frozen):
        lines.append(f"  and {len(result.frozen) - len(entries):,} more")
    return lines
