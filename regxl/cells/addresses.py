"""A1 addresses, in the English form that Excel's `Range.Formula` reads in every locale."""

import re
from dataclasses import dataclass

from regxl.errors import ErrorValue, InputError

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384

_CORNER = r"\$?([A-Z]{1,3})?\$?([0-9]{1,7})?"
_REFERENCE = re.compile(rf"=?(?:'((?:[^']|'')+)'!|([^'!]+)!)?{_CORNER}(:{_CORNER})?", re.IGNORECASE | re.ASCII)


def format_column_letters(column: int) -> str:
    """Return the letters of the 1-based `column`: A for 1, AA for 27."""
    letters = ""
    while column:
        column, digit = divmod(column - 1, 26)
        letters = chr(ord("A") + digit) + letters
    return letters


def parse_column_letters(letters: str) -> int:
    """Return the 1-based number of the column `letters`, in either case."""
    digits = [ord(letter) - ord("A") + 1 for letter in letters.upper()]
    return sum(digit * 26**exponent for exponent, digit in enumerate(reversed(digits)))


def format_cell_address(row: int, column: int) -> str:
    return f"{format_column_letters(column)}{row}"


@dataclass(frozen=True, slots=True)
class Reference:
    """A rectangle on a sheet; rows and columns count from 1 and include both ends."""

    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, text: str, sheet: str = "") -> Reference:
        """Parse `B2`, `B2:C9`, `B:C` or `2:3`, after an optional sheet name that defaults to `sheet`.

        Raise InputError (#REF!) for any other `text`, or for cells beyond the last row or column."""
        if match := _REFERENCE.fullmatch(text.strip()):
            quoted_sheet, unquoted_sheet, left, top, colon, right, bottom = match.groups()
            if not colon:
                right, bottom = left, top
            is_complete = bool(left and top) or bool(colon and (left or top))
            if is_complete and bool(left) == bool(right) and bool(top) == bool(bottom):
                rows = sorted(map(int, (top, bottom))) if top else (1, SHEET_ROWS)
                columns = sorted(map(parse_column_letters, (left, right))) if left else (1, SHEET_COLUMNS)
                if rows[0] >= 1 and rows[1] <= SHEET_ROWS and columns[1] <= SHEET_COLUMNS:
                    sheet_name = quoted_sheet.replace("''", "'") if quoted_sheet else unquoted_sheet or sheet
                    return cls(sheet_name, rows[0], columns[0], rows[1], columns[1])
        raise InputError(f"{text} is not a range of cells. Use an address such as B2:C9 or Data!B:C.", ErrorValue.REF)

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def absolute_address(self) -> str:
        """The address as `$B$2:$C$9`, or as `$B:$C` for whole columns."""
        left, right = format_column_letters(self.left), format_column_letters(self.right)
        if self.height == SHEET_ROWS:
            return f"${left}:${right}"
        return f"${left}${self.top}:${right}${self.bottom}"

    @property
    def relative_address(self) -> str:
        """The address as `B2:C9`."""
        return self.absolute_address.replace("$", "")

    def __str__(self) -> str:
        if not self.sheet:
            return self.absolute_address
        escaped_sheet = self.sheet.replace("'", "''")
        return f"'{escaped_sheet}'!{self.absolute_address}"
