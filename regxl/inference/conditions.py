"""The option `only`: from text such as `Lag<=2` to conditions on a table's columns."""

import re
from collections.abc import Sequence
from typing import cast

from regxl.cells.table import Table
from regxl.errors import InputError
from regxl.schema import Condition, Operator

_OPERATOR_PATTERN = re.compile(r"!=|<=|>=|<|>|=")


def split_condition(text: str) -> list[tuple[str, str, str]]:
    """Return each split of `text` into a column, an operator and a value. A heading may contain an operator too."""
    return [
        (text[: match.start()], match[0], text[match.end() :].strip()) for match in _OPERATOR_PATTERN.finditer(text, 1)
    ]


def parse_conditions(table: Table, texts: Sequence[str]) -> tuple[Condition, ...]:
    """Parse the conditions in `texts` that name a column of `table`. Raise InputError for a text with no operator.

    Several `=` conditions on one column are alternatives."""
    conditions: list[Condition] = []
    alternatives: dict[int, list[str]] = {}
    for text in texts:
        splits = split_condition(text)
        if not splits:
            raise InputError(f'only="{text}" is not a condition. Give a column, one of = != < <= > >=, and a value.')
        matches = [
            (index, operator, value)
            for name, operator, value in splits
            if (index := table.find_optional_column(name)) is not None
        ]
        for index, operator, value in matches[-1:]:
            if operator == "=":
                alternatives.setdefault(index, []).append(value)
            else:
                conditions.append(Condition(index, cast(Operator, operator), (value,)))
    return (*(Condition(index, "=", tuple(values)) for index, values in alternatives.items()), *conditions)
