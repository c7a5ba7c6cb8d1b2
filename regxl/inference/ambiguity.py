"""A choice that inference cannot make without the user's confirmation."""

from dataclasses import dataclass

from regxl.options import Keywords


@dataclass(frozen=True)
class Ambiguity:
    field: str
    """The name of the option that resolves the ambiguity."""
    candidates: tuple[Keywords, ...]
    """The options that choose each schema. The first is the one that is proposed."""
    reason: str
    headings: tuple[str, ...] = ()
    """The columns whose role is ambiguous."""
