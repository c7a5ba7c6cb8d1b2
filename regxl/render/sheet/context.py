"""The inputs of a sheet other than its findings, and the names and formulas that the host workbook must add."""

from dataclasses import dataclass, field

from regxl.cells.area import Area
from regxl.options import NUMERIC_ROLES, OPTIONS, SETTING_OPTIONS

FORMAT_VERSION = 3

SETTINGS = {
    option.stored_key or option.name: option
    for option in sorted(OPTIONS.values(), key=lambda option: option not in SETTING_OPTIONS)
    if option not in [role.value for role in NUMERIC_ROLES]
}
"""The option of each setting cell that Refresh reads, by its stored key. The numeric roles have only drop-downs."""


@dataclass(frozen=True)
class Controls:
    """The editable settings and the Refresh state of a sheet that is added to its source workbook."""

    texts: dict[str, str]
    """The text of each setting, by its key in SETTINGS."""
    columns: list[int]
    """The indexes of the Dataset's columns that the Setup panel lists with their roles."""
    record: str
    """The request from which the sheet was rendered, as JSON."""
    sources: list[Area]
    """Each source table, with a margin above, below and to the right. Empty if the user selected the ranges."""
    filters: list[str]
    """The headings of the columns whose labels decide which rows are used."""
    ambiguous_options: frozenset[str] = frozenset()
    """The options, and the headings of the columns, that the user is asked to confirm."""
    ambiguous_headings: frozenset[str] = frozenset()
    inferred_models: dict[str, str] = field(default_factory=dict)
    """The model that was inferred from its heading, for each option whose setting is empty."""


@dataclass(frozen=True)
class SheetContext:
    title: str = "Model comparison"
    file_name: str = ""
    sheet_names: tuple[str, ...] = ()
    """The source sheets, which the title names where there is no `file_name`."""
    row_filters: tuple[str, ...] = ()
    """The values of the option `only`."""
    controls: Controls | None = None
    """If None, the sheet has no Setup panel and no reviewer's check."""


@dataclass
class HostAdditions:
    """Defined names and formulas that refer to the source, which the host adds after it has copied the sheet."""

    names: list[tuple[str, str]] = field(default_factory=list)
    formulas: list[tuple[str, str, bool]] = field(default_factory=list)
    """Each cell or range to fill down, its formula, and whether that is an array formula."""
