"""Loads the Dataset of a Request from the host's sheets, with the same loader as the command line."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from regxl.analysis.previous_sheets import read_snapshot
from regxl.analysis.snapshot import Snapshot
from regxl.cells.addresses import Reference, parse_column_letters
from regxl.cells.area import Area
from regxl.cells.table import Table
from regxl.commands.picking import (
    build_picked_table,
    contains_numbers,
    find_enclosing_table,
    get_column_reference,
    is_table_column,
    overlaps_table,
)
from regxl.commands.requests import Options, Request, parse_reference, resolve_reference
from regxl.confirmation import ConfirmationRequest, LoadedData, Proposal, load_or_confirm
from regxl.dataset.sources import FrameSource, Source, WorkbookSource
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.finder import find_tables
from regxl.inference.rows import count_hidden_cases
from regxl.options import (
    NONE,
    NUMERIC_ROLES,
    OPTIONS,
    YES,
    AnalysisOptions,
    Keywords,
    Role,
    merge_keywords,
    read_options,
)


class RequestedTables:
    """The tables that a request refers to, and its options with each column reference resolved to a column name."""

    def __init__(self, request: Request, sheets: Sequence[Area], tables: Sequence[Table] = ()) -> None:
        """Pass `tables` if the request's tables are already found. Raise InputError if a table or column is missing."""
        self.sheets = {sheet.sheet: sheet for sheet in sheets}
        if request.is_fresh_pick:
            request = self._widen_to_table(request)
        self.request = request
        self.tables = list(tables) or self._find_requested_tables()
        self.tables += [table for text in request.options.get("sheet", []) for table in self._find_tables_in(text)]
        addresses = [table.address for table in self.tables]
        for address in addresses:
            if addresses.count(address) > 1:
                raise InputError(f'The table {address} is given twice. Remove one from the setting "Sheet".')
        self.is_picked = not self.tables
        if self.is_picked:
            self.tables = [build_picked_table(request.ranges, self._list_label_columns(), self.sheets)]
        self.options = {
            name: self._resolve_column_names(name, texts)
            for name, texts in request.options.items()
            if name not in ("sheet", "previous")
        }
        self.previous = self._read_previous_sheet()
        """By its name, the Snapshot of the sheet to report changes against. Empty if there is none."""
        if request.is_fresh_pick:
            self._infer_exposure()

    @property
    def analysis_options(self) -> AnalysisOptions:
        return replace(read_options(self.options)[1], previous=self.previous)

    def load(self) -> LoadedData | ConfirmationRequest:
        """Return the data, or a request for confirmation. Hidden rows need one unless the option `visible` is set."""
        hidden_count = 0 if "visible" in self.options else sum(map(count_hidden_cases, self.tables))
        outcome = self._load_with_options({"visible": [YES]} if hidden_count else {})
        if self.request.previous_roles and _has_role_ambiguity(outcome):
            # Roles that were inferred when the sheet was made, and that the user has seen, count as confirmed.
            with suppress(InputError):
                outcome = self._load_with_options(self.request.previous_roles)
                self.options |= self.request.previous_roles
        if not hidden_count:
            return outcome
        keywords: Keywords = {"visible": (YES,)}
        reason = f"Rows hidden or filtered out in this data: {hidden_count:,}. Should only visible rows be scored?"
        proposal = Proposal({}, outcome, ()) if isinstance(outcome, LoadedData) else outcome.proposals[0]
        ambiguities = (Ambiguity("visible", (keywords,), reason), *proposal.ambiguities)
        return ConfirmationRequest([Proposal(proposal.keywords | keywords, proposal.data, ambiguities)])

    def add_keywords(self, keywords: Keywords) -> None:
        merged_keywords = merge_keywords({name: tuple(texts) for name, texts in self.options.items()}, keywords)
        self.options = {name: list(texts) for name, texts in merged_keywords.items()}

    def _load_with_options(self, overrides: Options) -> LoadedData | ConfirmationRequest:
        options = replace(read_options(self.options | overrides)[0], rivals=self.request.treats_quantiles_as_models)
        if options.history:
            options = replace(options, history=FrameSource(self._find_history(options.history)))
        if not self.is_picked:
            source: Source = WorkbookSource(list(self.sheets.values()))
            return load_or_confirm([source], replace(options, sheet=tuple(table.address for table in self.tables)), 1)
        if options.model_column not in ((), (NONE,)) or options.quantile_column not in ("", NONE):
            labels = " and ".join(f'"{OPTIONS[name].label}"' for name in ("model_column", "quantile_column"))
            raise InputError(
                f"Picked ranges cannot be rearranged. Clear {labels}, or click in the table and press Compare models."
            )
        options = replace(options, model_column=(NONE,), quantile_column=NONE)
        return load_or_confirm([FrameSource(self.tables[0])], options, 1)

    def _read_previous_sheet(self) -> dict[str, Snapshot]:
        """Return the value of `previous`. It is empty for a refreshed Setup sheet, which has no scores.

        Raise InputError if the user named a sheet without scores."""
        if not self.request.previous_sheet:
            return {}
        name = resolve_reference(self.request.previous_sheet, list(self.sheets)).sheet
        snapshot = read_snapshot(self.sheets[name])
        if snapshot is None and "previous" in self.request.options:
            label = OPTIONS["previous"].label
            raise InputError(f'The setting "{label}" is "{name}", which is no comparison sheet. Name one, or clear it.')
        return {name: snapshot} if snapshot else {}

    def _find_history(self, text: str) -> Table:
        tables = self._find_tables_in(text)
        if len(tables) > 1:
            raise InputError(
                f"A history must be one table of numbers, and {text} has {len(tables)}. Give the range of one."
            )
        return tables[0]

    def _find_requested_tables(self) -> list[Table]:
        """Return the tables at `request.tables`.

        Return none if inserted rows or columns have split a table whose columns can be read as picked ranges."""
        columns = self.request.columns
        try:
            tables = [self._find_table_at(Reference.parse(address)) for address in self.request.tables]
        except InputError:
            if columns:
                return []
            raise
        is_split = len(tables) == 1 and not all(
            contains_numbers(tables[0], self.sheets[column.sheet], column) for column in columns
        )
        return [] if is_split else tables

    def _find_table_at(self, reference: Reference) -> Table:
        sheet = self.sheets[reference.sheet]
        for cells in (sheet, sheet.crop(reference)):
            tables = [table for table in find_tables(cells) if overlaps_table(table, reference)]
            if len(tables) == 1:
                return tables[0]
        description = f"{len(tables)} tables" if tables else "no table of numbers"
        raise InputError(
            f"{str(reference).replace('$', '')} now holds {description}. Press Compare models to choose again."
        )

    def _find_tables_in(self, text: str) -> list[Table]:
        reference = resolve_reference(text, list(self.sheets))
        tables = find_tables(self.sheets[reference.sheet].crop(reference))
        if not tables:
            raise InputError(f"There is no table of numbers in {text}. Give the sheet or range that holds the data.")
        return tables

    def _widen_to_table(self, request: Request) -> Request:
        """Return `request` with its enclosing table, if the picked ranges are all whole columns of that table."""
        columns = request.columns
        table = find_enclosing_table(self.sheets[columns[0].sheet], columns[0])
        if table and all(is_table_column(table, column) for column in columns):
            return replace(request, tables=[str(table.range)])
        return request

    def _infer_exposure(self) -> None:
        """Change the picked weights to the option `exposure` if their heading names an exposure."""
        self.request = replace(self.request, is_fresh_pick=False)
        weights = self.options["weights"]
        if weights == [NONE]:
            return
        heading = self.tables[0].headings[self.tables[0].find_column(weights[0], "the weights")]
        if lexicon.is_exposure(heading):
            for options in (self.options, self.request.options):
                options["exposure"] = options.pop("weights")

    def _list_label_columns(self) -> list[int]:
        """Return the numbers of the sheet columns that the roles name by range or letters, beside the picked ranges.

        Such a column may be outside the enclosing table. Raise InputError if a range does not match the picked rows."""
        ranges = self.request.ranges
        if not ranges:
            return []
        first_range = self.request.columns[0]
        table = find_enclosing_table(self.sheets[first_range.sheet], first_range)
        column_numbers = []
        for role in (role for role in Role if role not in ranges):
            for text in self.request.options.get(role.value.name, []):
                if table and text in table.headings:
                    continue
                if reference := parse_reference(text):
                    if not _is_parallel_column(reference, first_range, table):
                        label = role.value.label
                        raise InputError(f'"{label}" must name one column beside the observed values, not "{text}".')
                    column_numbers.append(reference.left)
                elif not table and _is_column_letters(text):
                    column_numbers.append(parse_column_letters(text))
        return column_numbers

    def _resolve_column_names(self, option_name: str, texts: list[str]) -> list[str]:
        if OPTIONS[option_name].metavar != "COL" or len(self.tables) > 1:
            return texts
        return [self._resolve_column_name(option_name, text) for text in texts]

    def _resolve_column_name(self, option_name: str, text: str) -> str:
        """Return the table's name for the column that `text` gives as a range or letters; other text is unchanged.

        Raise InputError if the range is not one column of the table."""
        table = self.tables[0]
        if text.casefold() in map(str.casefold, table.headings):
            return text
        reference = parse_reference(f"{text}:{text}" if self.is_picked and _is_column_letters(text) else text)
        if reference is None:
            return text
        columns = [get_column_reference(table, index) for index in range(len(table.columns))]
        sheet_name = (reference.sheet or columns[0].sheet).casefold()
        indexes = [
            index
            for index, column in enumerate(columns)
            if column.sheet.casefold() == sheet_name and column.left == reference.left
        ]
        if not indexes or reference.width > 1:
            raise InputError(f'"{OPTIONS[option_name].label}" must name one column of the table, not {text}.')
        # Picked ranges may share a sheet column, so an exact match takes precedence.
        return table.get_column_name(next((index for index in indexes if columns[index] == reference), indexes[0]))


def _has_role_ambiguity(outcome: LoadedData | ConfirmationRequest) -> bool:
    if isinstance(outcome, LoadedData):
        return False
    role_names = {role.value.name for role in NUMERIC_ROLES}
    return any(ambiguity.field in role_names for ambiguity in outcome.proposals[0].ambiguities)


def _is_column_letters(text: str) -> bool:
    return text.isascii() and text.isalpha() and len(text) <= 3


def _is_parallel_column(reference: Reference, picked_range: Reference, table: Table | None) -> bool:
    """Return whether `reference` is one column on the sheet of `picked_range` that covers its rows or those of `table`.

    It may omit the first and the last row, which can be a heading and a total."""
    if reference.width > 1 or reference.sheet.casefold() not in ("", picked_range.sheet.casefold()):
        return False
    row_ranges = [picked_range, table.range] if table else [picked_range]
    return any(reference.top <= rows.top + 1 and reference.bottom >= rows.bottom - 1 for rows in row_ranges)
