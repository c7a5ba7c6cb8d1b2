"""The record from which each host builds its wrapper, its help and the reference page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from regxl.cells.python_values import Cell
from regxl.core.metric import Metric
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_SPILLED_ROWS
from regxl.render.tables import Rows

FormulaResult = Cell | Rows

CATEGORY = "regxl"


@dataclass(frozen=True)
class Argument:
    name: str
    help: str
    kind: Literal["range", "number", "text", "texts"] = "range"
    """The type that `evaluate` converts it to. A host passes every kind alike: a range, an array or one value."""
    is_optional: bool = False


@dataclass(frozen=True)
class Formula:
    name: str
    summary: str
    """One or two sentences, short enough for the Function Wizard."""
    arguments: tuple[Argument, ...]
    compute: Callable[..., FormulaResult]
    example: str
    """A formula for a sheet with observed in A, two models in B and C, weights in D, groups in E, a history in F."""
    spills: bool = False
    details: str = ""
    metric: Metric | None = None
    """The metric whose score it returns, if it returns one."""

    @property
    def signature(self) -> str:
        names = (f"[{argument.name}]" if argument.is_optional else argument.name for argument in self.arguments)
        return f"{self.name}({', '.join(names)})"


def check_spill_size(row_count: int) -> None:
    """Raise InputError if `row_count` exceeds MAX_SPILLED_ROWS."""
    if row_count > MAX_SPILLED_ROWS:
        raise InputError(
            f"The table would have {row_count:,} rows, and a formula can return {MAX_SPILLED_ROWS:,}. "
            "Select fewer rows or groups.",
            ErrorValue.NUM,
        )
