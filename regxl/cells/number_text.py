"""Numbers stored as text, and the text that stands for a missing value or an error."""

import math
import re
from dataclasses import dataclass

from regxl.errors import ErrorValue

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪"
GROUPING_SPACES = " \u00a0\u202f\u2009'’"

_ERRORS = {error.value: error for error in ErrorValue} | dict.fromkeys(("NA", "N/A", "NAN", "<NA>"), ErrorValue.NA)
_SIGN = "[-+−]"
_CURRENCY = f"[{CURRENCY_SIGNS}]"
_NUMBER = re.compile(
    rf"(?P<open>\()?\s*(?P<sign>{_SIGN})?\s*(?:(?P<currency>{_CURRENCY})\s*(?P<late_open>\()?(?P<late_sign>{_SIGN})?)?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{GROUPING_SPACES}]*[0-9])?[.]?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"\s*(?P<suffix>%|{_CURRENCY})?\s*(?P<close>\))?"
)
_MAX_NUMBER_LENGTH = 64


def _compile_digits_pattern(decimal_mark: str, separator: str) -> re.Pattern[str]:
    """Return a pattern for digits that are ungrouped, or grouped by `separator` or spaces in thousands or lakhs."""
    grouped = rf"[1-9][0-9]{{0,2}}(?P<mark>[{separator}{GROUPING_SPACES}])[0-9]{{3}}(?:(?P=mark)[0-9]{{3}})*"
    lakhs = rf"[1-9][0-9]?(?:[{separator}][0-9]{{2}})+[{separator}][0-9]{{3}}"
    return re.compile(rf"(?:[0-9]*|{grouped}|{lakhs})(?:[{decimal_mark}][0-9]*)?")


_DIGIT_PATTERNS = {".": _compile_digits_pattern(".", ","), ",": _compile_digits_pattern(",", ".")}
_FLOAT_TRANSLATIONS = {
    ".": str.maketrans("", "", "," + GROUPING_SPACES),
    ",": str.maketrans(",", ".", "." + GROUPING_SPACES),
}


@dataclass(frozen=True, slots=True)
class NumberText:
    """The value of a text under each decimal mark, or None where the text is invalid with that mark."""

    with_dot: float | None
    with_comma: float | None

    @property
    def implied_decimal_mark(self) -> str:
        """The only decimal mark with which the text is valid, or "" if both are."""
        if self.with_comma is None:
            return "."
        return "," if self.with_dot is None else ""

    def get_value(self, decimal_mark: str) -> float | None:
        """Return the number, or None if it is ambiguous and `decimal_mark` is "", which means unknown."""
        if self.with_comma is None or self.with_dot == self.with_comma:
            return self.with_dot
        if self.with_dot is None:
            return self.with_comma
        return {".": self.with_dot, ",": self.with_comma}.get(decimal_mark)


def parse_cell_text(text: str) -> NumberText | ErrorValue | str | None:
    """Return `text` as a number or an error value, None if it is blank, and otherwise stripped."""
    text = text.strip()
    if not text:
        return None
    if len(text) > _MAX_NUMBER_LENGTH:
        return text
    return _parse_number(text) or _ERRORS.get(text.upper(), text)


def _parse_number(text: str) -> NumberText | None:
    """Parse a number with an optional sign or parentheses, currency and percent sign. Return None for other `text`."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    parentheses = [part for part in match.group("open", "late_open") if part]
    signs = [part for part in match.group("sign", "late_sign") if part]
    is_balanced = len(parentheses) == (1 if match["close"] else 0)
    if not is_balanced or len(parentheses) + len(signs) > 1 or (match["currency"] and match["suffix"]):
        return None
    sign = "-" if parentheses or signs not in ([], ["+"]) else ""
    # Moving the exponent reads "1.1%" as the float 0.011, which dividing by 100 would miss.
    exponent = int(match["exponent"][1:]) if match["exponent"] else 0
    if match["suffix"] == "%":
        exponent -= 2
    with_dot, with_comma = (_parse_digits(sign, match["digits"], exponent, mark) for mark in ".,")
    return None if with_dot is None and with_comma is None else NumberText(with_dot, with_comma)


def _parse_digits(sign: str, digits: str, exponent: int, decimal_mark: str) -> float | None:
    if not _DIGIT_PATTERNS[decimal_mark].fullmatch(digits):
        return None
    number = float(f"{sign}{digits.translate(_FLOAT_TRANSLATIONS[decimal_mark])}e{exponent}")
    return number if math.isfinite(number) else None
