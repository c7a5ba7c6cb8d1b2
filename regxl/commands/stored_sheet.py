"""Reads the cells and source ranges of a comparison sheet through its defined names."""

from dataclasses import dataclass

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.values import format_cell
from regxl.commands.sheet_record import RECORD_NAME, SheetRecord
from regxl.errors import ErrorValue, InputError


@dataclass(frozen=True)
class StoredSheet:
    cells: Area
    defined_names: dict[str, str]
    """The formula of each name that is defined on the sheet."""

    def has_valid_name(self, name: str) -> bool:
        """Return whether `name` is defined, and its cells have not been deleted."""
        return name in self.defined_names and "#REF!" not in self.defined_names[name]

    def get_source_reference(self, name: str) -> Reference:
        """Return the range that `name` now refers to. Raise InputError if it has been deleted."""
        if not self.has_valid_name(name):
            raise InputError(
                f"Some of this sheet's source data has been deleted: the name {name} refers to no cells. "
                "Press Compare models to choose again."
            )
        return Reference.parse(self.defined_names[name])

    def read_text(self, name: str, label: str) -> str:
        """Return the text of the cell `name`, or "" if it is deleted. Raise InputError with `label` for an error."""
        if not self.has_valid_name(name):
            return ""
        cell = self.cells.crop(Reference.parse(self.defined_names[name])).get_column(0).get_cell(0)
        if isinstance(cell, ErrorValue):
            raise InputError(f'The setting "{label}" holds the error {cell}. Enter a value, or clear the cell.')
        return format_cell(cell)

    def read_record(self) -> SheetRecord:
        """Return the record in the hidden cells. Raise InputError if they do not hold one."""
        try:
            column = self.cells.crop(Reference.parse(self.defined_names[RECORD_NAME])).get_column(0)
            # Each cell holds one chunk of the JSON between two delimiter characters.
            chunks = (format_cell(column.get_cell(row))[1:-1] for row in range(len(column)))
            return SheetRecord.parse("".join(chunks))
        except ValueError, TypeError, KeyError:
            raise InputError(
                f"The hidden cells beside the settings ({RECORD_NAME}) have been changed. "
                "Press Compare models to make a new sheet."
            ) from None
