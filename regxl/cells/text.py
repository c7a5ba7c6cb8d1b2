"""Formatting of counts and lists for messages."""

from collections.abc import Sequence

_MAX_NAME_LENGTH = 80


def format_list(names: Sequence[str], limit: int = 6) -> str:
    """Return the first `limit` of `names` as `a, b, c and 4 more`."""
    text = ", ".join(name[:_MAX_NAME_LENGTH] for name in names[:limit])
    return f"{text} and {len(names) - limit:,} more" if len(names) > limit else text


def format_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
