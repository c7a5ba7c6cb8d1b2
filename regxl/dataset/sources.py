"""The sources of tables: a file, a frame, or the sheets of an open workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.readers.errors import ProgressCallback, SheetNotFoundError
from regxl.readers.formats import read_sheet_groups, wrap_file_errors


@dataclass(eq=False)
class FileSource:
    """A file whose sheets are read on demand and cached. The file is never modified."""

    path: Path
    progress: ProgressCallback = lambda message: None
    _sheets: dict[str, Area] = field(default_factory=dict)
    _sheet_groups: list[Iterator[Area] | list[Area]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.path)

    def read_sheet(self, name: str) -> Area:
        """Return the sheet `name`, which is "" in a file without sheets. Raise SheetNotFoundError if it is absent."""
        if name not in self._sheets:
            with wrap_file_errors(self.path):
                self._sheets[name] = next(read_sheet_groups(self.path, name or None, self.progress)[0])
        return self._sheets[name]

    def read_sheets(self, hidden: bool = False) -> list[Area]:
        """Return the hidden sheets if `hidden`, and otherwise the visible ones."""
        with wrap_file_errors(self.path):
            self._sheet_groups = self._sheet_groups or [*read_sheet_groups(self.path, None, self.progress), []]
            sheets = self._sheet_groups[hidden] = list(self._sheet_groups[hidden])
        self._sheets |= {sheet.sheet: sheet for sheet in sheets}
        return sheets


@dataclass(eq=False)
class WorkbookSource:
    """The sheets that a spreadsheet program sent."""

    sheets: Sequence[Area]
    name: str = ""

    def read_sheet(self, name: str) -> Area:
        """Return the sheet `name`, in any letter case. Raise SheetNotFoundError if it is absent."""
        for sheet in self.sheets:
            if sheet.sheet.casefold() == name.casefold():
                return sheet
        raise SheetNotFoundError(f'This workbook has no sheet "{name}". Give a sheet, or a range such as Data!A3:F90.')

    def read_sheets(self, hidden: bool = False) -> list[Area]:
        return [] if hidden else list(self.sheets)


@dataclass(eq=False)
class FrameSource:
    """One table whose header and extent are known: a DataFrame, or ranges that the user picked."""

    table: Table
    name: str = ""


type Source = FileSource | WorkbookSource | FrameSource
