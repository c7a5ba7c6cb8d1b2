"""The diagnostics that `regxl doctor` prints, one per line."""

from dataclasses import dataclass
from enum import StrEnum


class DiagnosticStatus(StrEnum):
    OK = "ok"
    """The check passed in the spreadsheet program itself."""
    FOUND = "found"
    """A prerequisite is present, which does not prove that it works."""
    UNCHECKED = "not checked"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Diagnostic:
    subject: str
    status: DiagnosticStatus
    detail: str
    fix: str = ""
    """The action that the user should take, or an empty string if none is needed."""

    @property
    def has_failed(self) -> bool:
        return self.status is DiagnosticStatus.FAILED

    @property
    def message(self) -> str:
        return f"{self.subject}: {self.detail}" + (f" Fix: {self.fix}" if self.fix else "")

    def __str__(self) -> str:
        return f"{self.status:11} {self.message}"
