"""The two VBA values that Python lacks, as they cross the pipe between the interpreter and Wine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Error:
    number: int

    @property
    def scode(self):
        """The COM error code of CVErr(number)."""
        return 0x800A0000 + self.number - 2**32


@dataclass
class Array:
    element_type: str
    bounds: list[tuple[int, int]]
    items: list
    """Column by column, as VBA stores them."""

    @classmethod
    def of(cls, *items):
        return cls("Variant", [(0, len(items) - 1)], list(items))
