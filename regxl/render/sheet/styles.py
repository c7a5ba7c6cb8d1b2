"""The colours, cell formats and number formats of the comparison sheet and the template."""

import math
from collections.abc import Iterable
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.format import Format

INK = "#1F2933"
NAVY = "#1F3A5F"
GREY = "#5F6B7A"
RULE = "#C9D1DB"
# Okabe and Ito's palette and a brown, which stay distinct under colour blindness. DASHES do so in greyscale.
SERIES = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
DASHES = ("solid", "dash", "dash_dot", "square_dot", "long_dash")
WINNER_MARK = "★"
PERCENT = "0.0%"
SIGNED_PERCENT = "+0.0%;-0.0%;0.0%"

_BOTTOM_BORDER = {"bottom": 1, "bottom_color": RULE}
_FIGURE = {"bg_color": "#EEF3F9", "align": "center"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"font_size": 20, "bold": True, "font_color": NAVY},
    "page_title": {"font_size": 17, "bold": True, "font_color": NAVY},
    "figure_label": {**_FIGURE, "bold": True, "font_color": GREY, "valign": "bottom"},
    "figure": {**_FIGURE, "font_size": 24, "bold": True, "font_color": NAVY},
    "figure_caption": {**_FIGURE, "font_size": 10, "font_color": GREY, "valign": "top"},
    "action": {**_BOTTOM_BORDER, "bold": True},
    "reason": {**_BOTTOM_BORDER, "indent": 1},
    "headline": {"font_size": 14, "bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "indent": 1},
    "answer": {"font_size": 12, "bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "indent": 1},
    "callout": {"bg_color": "#EEF3F9", "indent": 1},
    "warning": {"bg_color": "#FDECEA", "font_color": "#8A1C12", "bold": True, "indent": 1},
    "heading": {"font_size": 13, "bold": True, "font_color": NAVY, "bottom": 2, "bottom_color": NAVY},
    "subheading": {"bold": True, "font_color": NAVY, "valign": "bottom"},
    "text": {},
    "note": {"font_size": 10, "font_color": GREY},
    "header": {"bold": True, "font_color": NAVY, "bg_color": "#DFE7F1"},
    "cell": _BOTTOM_BORDER,
    "hint": {**_BOTTOM_BORDER, "font_size": 10, "font_color": GREY},
    "quiet": {**_BOTTOM_BORDER, "font_color": GREY, "italic": True},
    "total": {**_BOTTOM_BORDER, "bold": True, "bg_color": "#F4F6F9"},
    "flagged": {**_BOTTOM_BORDER, "bold": True, "font_color": "#8A1C12"},
    "best": {**_BOTTOM_BORDER, "bold": True, "bg_color": "#E3F2E6"},
    "input": {"font_color": "#0000C0", "bg_color": "#FFF9DB", "border": 1, "border_color": "#D9C77A"},
    "ambiguous": {"font_color": "#0000C0", "bold": True, "bg_color": "#FFC98A", "border": 2, "border_color": "#D55E00"},
    "link": {"font_color": "#0B5CAD", "underline": 1},
}


class Styles:
    """A cache of a workbook's cell formats. Call it with a style name and any properties to override."""

    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._formats: dict[tuple[Any, ...], Format] = {}

    def __call__(self, style: str, **overrides: Any) -> Format:
        key = (style, *sorted(overrides.items()))
        if key not in self._formats:
            base = {"font_color": INK, "valign": "vcenter", "text_wrap": True, "align": "left"}
            self._formats[key] = self._workbook.add_format(base | _STYLES[style] | overrides)
        return self._formats[key]

    @staticmethod
    def get_text_scale(style: str) -> float:
        """Return the width of text in `style`, relative to regular 11-point text."""
        return float(_STYLES[style].get("font_size", 11) / 11 * (1.06 if _STYLES[style].get("bold") else 1))


def choose_number_format(values: Iterable[object], digits: int = 4, min_difference: float = 0.0) -> str:
    """Return one number format for a column of `values`, with `digits` significant digits.

    Decimals are added to show `min_difference`, and removed if they are all 0 or would make the column too wide."""
    magnitudes = sorted(
        abs(value) for value in values if isinstance(value, int | float) and value and math.isfinite(value)
    )
    if not magnitudes:
        return "0"
    if magnitudes[-1] >= 1e8 or magnitudes[-1] < 1e-4:
        return "0.00E+00"
    integer_digits = math.floor(math.log10(magnitudes[-1])) + 1
    decimals = digits - 1 - math.floor(math.log10(magnitudes[(len(magnitudes) - 1) // 2]))
    if min_difference > 0:
        decimals = max(decimals, 1 - math.floor(math.log10(min_difference)))
    decimals = min(decimals, 7 - max(integer_digits, 1))
    while decimals > 0 and all(
        math.isclose(round(magnitude, decimals - 1), magnitude, rel_tol=1e-12) for magnitude in magnitudes
    ):
        decimals -= 1
    return "#,##0" + ("." + "0" * decimals if decimals > 0 else "")
