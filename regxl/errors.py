"""The spreadsheet error values, and the exception that carries one with a message."""

from enum import Enum


class ErrorValue(Enum):
    """The error in a cell. It is not a `str`, so that a user's text never compares equal to one."""

    NULL = "#NULL!"
    DIV0 = "#DIV/0!"
    VALUE = "#VALUE!"
    REF = "#REF!"
    NAME = "#NAME?"
    NUM = "#NUM!"
    NA = "#N/A"
    GETTING_DATA = "#GETTING_DATA"
    SPILL = "#SPILL!"
    CONNECT = "#CONNECT!"
    BLOCKED = "#BLOCKED!"
    UNKNOWN = "#UNKNOWN!"
    FIELD = "#FIELD!"
    CALC = "#CALC!"
    BUSY = "#BUSY!"
    PYTHON = "#PYTHON!"

    # Enum's own hash runs in Python, once for each error cell of a range.
    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self.value


class InputError(ValueError):
    """Invalid or ambiguous input. `error` is the value that a formula returns for it."""

    def __init__(self, message: str, error: ErrorValue = ErrorValue.VALUE) -> None:
        super().__init__(message)
        self.error = error
