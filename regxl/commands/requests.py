"""The Request: the tables to compare and the options, in command-line form. Hosts hold it as JSON text."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from regxl.cells.addresses import SHEET_COLUMNS, SHEET_ROWS, Reference
from regxl.errors import InputError
from regxl.limits import MAX_MODELS
from regxl.options import NONE, NUMERIC_ROLES, Role
from regxl.render.sheet.changes import SNAPSHOT_COLUMN

Options = dict[str, list[str]]


@dataclass(frozen=True)
class Request:
    tables: list[str] = field(default_factory=list)
    """A range for each table: the whole table that it overlaps is read. If empty, only `ranges` are read."""
    options: Options = field(default_factory=dict)
    """By name. A column may be given as a range, and a switch is yes or no."""
    is_fresh_pick: bool = False
    """The user has just picked the ranges, and could not say whether the weights are an exposure."""
    treats_quantiles_as_models: bool = False
    """Each model column is a separate model, even if it is headed like a quantile, as on a sheet of format 1."""
    previous_roles: Options = field(default_factory=dict)
    """For a Refresh of reshaped data: the numeric roles on the sheet, which apply if inference is ambiguous."""
    refreshed_sheet: str = ""
    """For a Refresh: the sheet to report changes against, unless the option `previous` is given."""

    @property
    def previous_sheet(self) -> str:
        """The name of the sheet to report changes against, or ""."""
        name = next(iter(self.options.get("previous", [])), self.refreshed_sheet)
        return "" if name.casefold() == NONE else name

    @classmethod
    def parse(cls, text: str) -> Request:
        return cls(**json.loads(text))

    def __str__(self) -> str:
        return json.dumps(asdict(self))

    @property
    def ranges(self) -> dict[Role, list[Reference]]:
        """By role, the numeric columns that are given as ranges with a sheet name."""
        ranges: dict[Role, list[Reference]] = {}
        for role in NUMERIC_ROLES:
            for reference in map(parse_reference, self.options.get(role.value.name, [])):
                if reference and reference.sheet:
                    ranges.setdefault(role, []).append(reference)
        return ranges

    @property
    def columns(self) -> list[Reference]:
        """All the references of `ranges`."""
        return [column for references in self.ranges.values() for column in references]


def parse_reference(text: str) -> Reference | None:
    """Return the range that `text` names, or None. Text such as "Q1", without ":" or "!", is a heading."""
    with suppress(InputError):
        if ":" in text or "!" in text:
            return Reference.parse(text)
    return None


def resolve_reference(text: str, sheet_names: Sequence[str]) -> Reference:
    """Return the range that `text` names: a whole sheet, or a range with its sheet. Sheet names ignore case.

    Raise InputError if the sheet is not in `sheet_names`."""
    names_by_key = {name.casefold(): name for name in sheet_names}
    whole_sheet = Reference(text, 1, 1, SHEET_ROWS, SHEET_COLUMNS)
    reference = whole_sheet if text.casefold() in names_by_key else parse_reference(text) or whole_sheet
    if reference.sheet.casefold() not in names_by_key:
        raise InputError(
            f'This workbook has no sheet "{reference.sheet or text}". Give a sheet, or a range such as Data!A3:F90.'
        )
    return replace(reference, sheet=names_by_key[reference.sheet.casefold()])


def list_required_ranges(request: str, sheet_names: Sequence[str]) -> list[Reference]:
    """Return the ranges that `request` refers to. The host must read the sheets that they are on."""
    parsed_request = Request.parse(request)
    addresses = [*parsed_request.tables, *parsed_request.options.get("sheet", [])]
    addresses += [*map(str, parsed_request.columns), *parsed_request.options.get("history", [])]
    references = [resolve_reference(text, sheet_names) for text in addresses]
    if parsed_request.previous_sheet:
        references.append(
            replace(resolve_reference(parsed_request.previous_sheet, sheet_names), right=SNAPSHOT_COLUMN + 1)
        )
    return references


def build_range_request(observed: str, models: Sequence[str], weights: str) -> str:
    """Return the serialized Request for picked ranges. One of `models` may span several columns; `weights` may be "".

    Raise InputError if the ranges cannot be paired."""
    observed_range = Reference.parse(observed)
    model_ranges = [Reference.parse(text) for text in models]
    weight_ranges = [Reference.parse(weights)] if weights else []
    for reference in (observed_range, *weight_ranges):
        if reference.width > 1:
            raise InputError(
                f"The observed values and the weights must each be one column, and {reference} has "
                f"{reference.width:,}. For data in rows, use REG_COMPARE."
            )
    model_count = sum(reference.width for reference in model_ranges)
    if not 0 < model_count <= MAX_MODELS:
        raise InputError(f"Choose from 1 to {MAX_MODELS} columns of predictions, not {model_count:,}.")
    model_columns = [
        replace(reference, left=column_number, right=column_number)
        for reference in model_ranges
        for column_number in range(reference.left, reference.right + 1)
    ]
    check_range_lengths([observed_range, *model_columns, *weight_ranges])
    options = {
        "observed": [str(observed_range)],
        "model": list(map(str, model_columns)),
        "weights": list(map(str, weight_ranges)) or [NONE],
    }
    return str(Request(options=options, is_fresh_pick=True))


def check_range_lengths(columns: list[Reference]) -> None:
    """Raise InputError if `columns` differ in height, or one of them is repeated."""
    for reference in columns:
        if reference.height != columns[0].height:
            raise InputError(f"{reference} and {columns[0]} differ in size. Select the same rows in each.")
        if columns.count(reference) > 1:
            raise InputError(f"{reference} is chosen twice. Give each column only one role.")
