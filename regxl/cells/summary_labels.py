"""Text that labels a summary, such as Total. A label alone never excludes a row."""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from regxl.cells.area import Column


class LabelKind(IntEnum):
    NONE = 0
    QUALIFIED = 1
    """A summary word beside a name: `North Total`, but also `Total Recall`. `All other` is a category of its own."""
    STATISTIC = 2
    TOTAL = 3


_TOTAL_WORDS = (
    "total totals subtotal subtotals grandtotal totaux totale totaal totalt eindtotaal somme suma razem summe "
    "gesamt insgesamt gesamtsumme zwischensumme ergebnis gesamtergebnis итого всего 合計 合计"
)
_STATISTIC_WORDS = (
    "sum all aggregate aggregated average avg ave mean overall median mittelwert durchschnitt moyenne promedio "
    "count min minimum max maximum std stdev stddev mse rmse mape smape wape wmape bias"
)
_SUMMARY_WORDS = frozenset(f"{_TOTAL_WORDS} {_STATISTIC_WORDS}".split())
_PREFIX = r"\W*(?:grand |sub[- ]|sous[- ]|weighted |overall )?"
_SUFFIX = r"(?: ?\(.*\)| (?:all|of|for|over|g[eé]n[eé]ral)\b.*| \d{4})?\W*"
_TOTAL_LABEL = re.compile(f"{_PREFIX}(?:{_TOTAL_WORDS.replace(' ', '|')}){_SUFFIX}")
_STATISTIC_LABEL = re.compile(f"{_PREFIX}(?:{_STATISTIC_WORDS.replace(' ', '|')}){_SUFFIX}")
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() or not chr(byte).isascii() else ord(" ") for byte in range(256))


def has_summary_label(text: str) -> bool:
    """Return whether the first or last word of `text` names a summary, as in `Q1 total`."""
    return classify_label(text) != LabelKind.NONE


def classify_label(text: str) -> LabelKind:
    label = " ".join(text.lower().replace("_", " ").split())
    if _TOTAL_LABEL.fullmatch(label):
        return LabelKind.TOTAL
    # Mae, in that spelling, is a name.
    if _STATISTIC_LABEL.fullmatch(label) or text.strip() in ("MAE", "mae"):
        return LabelKind.STATISTIC
    words = re.findall(r"[^\W\d]+", label)
    is_qualified = not _SUMMARY_WORDS.isdisjoint(words[:1] + words[-1:]) and not label.startswith("all other")
    return LabelKind.QUALIFIED if is_qualified else LabelKind.NONE


def classify_labels(column: Column) -> NDArray[np.uint8]:
    """Return each cell's LabelKind. A label on adjacent rows is a category, such as the claim type Total."""
    # One pass over the joined text avoids classifying a million IDs.
    tokens = " ".join(map(str, column.non_numbers)).lower().replace("\u00a0", " ").encode(errors="replace")
    words = {word.encode() for word in (*_SUMMARY_WORDS, "mae")}.intersection(tokens.translate(_LETTERS_ONLY).split())
    if column.codes is None or not words:
        return np.zeros(len(column), np.uint8)
    pattern = re.compile(b"|".join(words).decode(), re.IGNORECASE)
    # The extra entry is for the code -1 of a number or a blank.
    kinds = np.zeros(len(column.non_numbers) + 1, np.uint8)
    for code, text in enumerate(map(str, column.non_numbers)):
        if pattern.search(text):
            kinds[code] = classify_label(text)
    # A subtotal and the grand total may share a label at either end.
    inner_codes = column.codes[1:-1]
    kinds[inner_codes[1:][inner_codes[1:] == inner_codes[:-1]]] = LabelKind.NONE
    return kinds[column.codes]
