"""The Schema: immutable data that specifies how to convert cells to cases. `inference` proposes one, and `dataset`
applies it.

Columns are indexes into the table that an operation takes, and rows count from the first one under its header."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from regxl.cells.addresses import Reference
from regxl.core.cases import Indexes
from regxl.options import Role

# The columns that `Melt` adds.
PERIOD_HEADING = "Period"
LABEL_HEADING = "Series"
BLOCK_HEADING = "Block"
VALUE_HEADING = "Value"
# The column that `Stack` adds.
SOURCE_HEADING = "Source"

type Operator = Literal["=", "!=", "<", "<=", ">", ">="]


class UnusedReason(StrEnum):
    """The reasons for not scoring a column that code branches on. Any other is free text, which is only displayed."""

    FACTOR = "describes the cases"
    NOT_CHOSEN = "not chosen"
    """The heading suggests a model or weights, but the options name other columns."""
    EMPTY = "empty"


@dataclass(frozen=True)
class Extract:
    """Takes one table from a source: a range of a sheet, or a whole frame."""

    source_index: int
    range: Reference | None = None
    headings: tuple[str, ...] = ()
    has_header: bool = True
    address_prefix: str | None = None
    """The prefix of this table's cell addresses in messages, if there are several tables."""


@dataclass(frozen=True)
class Exclude:
    """Marks rows that are not cases."""

    rows_by_reason: dict[str, Indexes]
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class FillDown:
    """Repeats each label in the blanks under it, as a merged cell or a PivotTable implies."""

    columns: tuple[int, ...]


@dataclass(frozen=True)
class Melt:
    """Converts a wide table to a long one."""

    periods: dict[int, tuple[str, str]]
    """By column, its period and its label. The label, such as `Actual`, is "" unless blocks are side by side."""
    total_columns: tuple[int, ...] = ()
    block_labels: dict[int, str] = field(default_factory=dict)
    """By row, the label that heads a block of rows. Row −1 is the header."""
    title: str = ""


@dataclass(frozen=True)
class Stack:
    """Concatenates tables that have the same headings, and adds a column of their titles."""

    titles: tuple[str, ...]


@dataclass(frozen=True)
class Rename:
    headings: tuple[str, ...]


@dataclass(frozen=True)
class Condition:
    column: int
    operator: Operator
    values: tuple[str, ...]
    """Alternatives for `=`; one value otherwise."""


@dataclass(frozen=True)
class Filter:
    """Keeps the rows that meet every condition."""

    conditions: tuple[Condition, ...]
    observed_label: tuple[int, str] | None = None
    """The column and label of the observed rows of a long table. They meet a condition on a cell that they lack."""


@dataclass(frozen=True)
class Pivot:
    """Converts a long table to a side-by-side one."""

    model_columns: tuple[int, ...]
    """Together, their labels name the models. Empty for the quantiles of one model."""
    level_column: int | None
    value_columns: dict[int, str]
    """By column, the suffix after the label in the heading of each new column."""
    key_columns: tuple[int, ...]
    constant_columns: tuple[int, ...] = ()
    """The columns that must have one value for each case, as the observed values must."""
    observed_label: str = ""
    """The label whose rows hold the observed values, if there are such rows."""
    forecast_key_columns: tuple[int, ...] = ()
    """The keys that the observed rows lack, such as the horizon."""
    matches_by_position: bool = False
    """Whether rows with the same keys and label are distinguished by their order."""


@dataclass(frozen=True)
class Sum:
    """Sums columns over the rows that share their keys, so that a finer table can be joined."""

    key_columns: tuple[int, ...]
    value_columns: tuple[int, ...]
    title: str
    missing_is_zero: bool = False
    missing_values: tuple[float, ...] = ()
    """A sum that has one of these codes as a term is that code."""


@dataclass(frozen=True)
class Join:
    """Joins two tables. Keys are identified by their headings, which are the same in both."""

    keys: tuple[str, ...]
    """Empty to pair the rows by position."""
    titles: tuple[str, str]
    extra_keys: tuple[str, ...] = ()
    """The headings that distinguish the rows of the one table that has duplicate `keys`."""
    keeps_left_rows: bool = True
    """Whether a row that only the left table has is kept. One that only the right table has always is."""
    observed_heading: str = ""
    """A column on which the tables must agree, if both have it."""


type Operation = Extract | Exclude | FillDown | Melt | Stack | Rename | Filter | Pivot | Sum | Join


@dataclass(frozen=True)
class Layout:
    """The last operation that makes a table, and the layouts of the tables that it takes."""

    operation: Operation
    inputs: tuple[Layout, ...] = ()

    def list_operations(self) -> list[Operation]:
        """Return every operation, in the order in which they are applied."""
        return [*(operation for layout in self.inputs for operation in layout.list_operations()), self.operation]


@dataclass(frozen=True)
class QuantileSet:
    """The quantiles of one model."""

    name: str
    columns_by_level: dict[float, int]
    point_column: int | None
    """Its point forecast or its median. Without one, the point forecast is interpolated."""


@dataclass(frozen=True)
class ColumnSchema:
    """The role of each column of a side-by-side table, and the conversions of the scored values."""

    roles: dict[Role, tuple[int, ...]] = field(default_factory=dict)
    unused_reasons: dict[int, str] = field(default_factory=dict)
    """The reason for each column that has no role."""
    has_signed_errors: bool = False
    """Whether the models' columns hold signed errors."""
    quantile_sets: tuple[QuantileSet, ...] = ()
    amount_columns: tuple[int, ...] = ()
    """The columns of amounts, which are divided by the exposure."""
    exposure_unit: float = 1
    """The exposure that a rate refers to: 365 for yearly rates with exposure in days."""
    banded_columns: tuple[int, ...] = ()
    """The group columns that have too many distinct numbers, and are split into bands."""
    ignores_inferred_periods: bool = False
    """Whether the paired test ignores inferred periods, because the user named clusters and no periods."""
    missing_values: tuple[float, ...] = ()
    zero_filled_columns: tuple[int, ...] = ()
    """The columns in which a missing value is 0."""
    last_period_count: int | None = None
    cap: float | None = None
    rebase: bool = False
    remarks: tuple[str, ...] = ()
    """Sentences on these choices, which every result repeats."""

    def __getitem__(self, role: Role) -> tuple[int, ...]:
        return self.roles.get(role, ())

    def get_column(self, role: Role) -> int | None:
        """Return the first column that has `role`, or None."""
        return next(iter(self[role]), None)

    def get_columns(self, *roles: Role) -> list[int]:
        return [column for role in roles for column in self[role]]

    @property
    def factor_columns(self) -> list[int]:
        """The columns that have no role and describe the cases."""
        return [column for column, reason in self.unused_reasons.items() if reason == UnusedReason.FACTOR]

    def with_role(self, role: Role, columns: Iterable[int]) -> ColumnSchema:
        """Return a copy in which exactly `columns` have `role`."""
        return replace(self, roles=self.roles | {role: tuple(columns)})


@dataclass(frozen=True)
class HistorySchema:
    """The layout and columns of the long table of each series' history, for MASE and RMSSE."""

    layout: Layout
    value_column: int
    series_columns: dict[int, int]
    """By column of the holdout, the history's column that names the same series."""
    time_column: int | None
    cutoff_column: int | None
    """The holdout's column of the last period that was known when each forecast was made."""
    season: int


@dataclass(frozen=True)
class Schema:
    layout: Layout
    columns: ColumnSchema
    history: HistorySchema | None = None
