"""Format numbers, names and lists for use in sentences."""

import calendar
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from regxl.cells.text import format_count
from regxl.cells.values import format_cell

_MAX_NAME_LENGTH = 32
_MIN_AMOUNT_IN_MILLIONS = 1e7
_MAX_AMOUNT_IN_MILLIONS = 1e13
_MIDNIGHT = " 00:00:00"
_ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?")


def format_number(value: float, digits: int = 4) -> str:
    """Return `value` with `digits` significant digits, or with all of its integer digits if it has more."""
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e13:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    # `nextafter` makes a half round away from zero, as a spreadsheet cell does.
    text = f"{math.nextafter(value, 2 * value):,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def format_amount(value: float) -> str:
    """Return `value` in about ten characters at most. From ten million on, the unit is millions."""
    is_millions = _MIN_AMOUNT_IN_MILLIONS <= abs(value) < _MAX_AMOUNT_IN_MILLIONS
    return f"{format_number(value / 1e6, 3)}m" if is_millions else format_number(value)


def format_distinct_pair(first: float, second: float, min_digits: int = 4) -> tuple[str, str]:
    """Return both numbers with the fewest significant digits, from `min_digits` on, at which they differ."""
    for digits in range(min_digits, 16):
        texts = format_number(first, digits), format_number(second, digits)
        if texts[0] != texts[1]:
            return texts
    return format_number(first, min_digits), format_number(second, min_digits)


def format_ratio(value: float, decimals: int = 1) -> str:
    """Return `value` as a percentage with at most `decimals` decimals."""
    if abs(value) < 1e4:
        return f"{value:,.{decimals}%}".replace(".0%", "%")
    return "under -1,000,000%" if value < 0 else "over 1,000,000%"


def capitalize_first_letter(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_percent(share: float) -> str:
    """Return `share` as a percentage. No share between 0 and 1 is rounded to 0% or 100%."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if share > 1000:
        return "over 100,000%"
    if 0.995 <= share < 1 - 1e-12:
        return "over 99%"
    return f"{100 * share:.1f}%".replace(".0%", "%") if abs(share) < 0.0995 else f"{share:,.0%}"


def format_p_value(value: float, name: str = "p") -> str:
    """Return text such as `p = 0.03`, with enough digits to show which side of 0.05 `value` is on."""
    if value < 0.001:
        return f"{name} < 0.001"
    digits = 4 if 0.0495 <= value < 0.0505 else 2
    return f"{name} = {format_number(value, digits)}"


def format_list(items: Iterable[object], max_count: int = 4) -> str:
    """Return `A, B and C`, or `A, B, C and 5 others` if there are more than `max_count` items."""
    texts = [str(item) for item in items]
    if len(texts) > max_count:
        texts = [*texts[: max_count - 1], format_count(len(texts) - max_count + 1, "other")]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def group_items[Item, Key](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return `items` grouped by `key`, in order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def format_locations(noun: str, labels: Sequence[object]) -> str:
    """Return text such as `row 4` or `rows 4, 9 and 12`."""
    plural = "index labels" if noun == "index" else noun + "s"
    return f"{noun if len(labels) == 1 else plural} {format_list(shorten_text(str(label)) for label in labels)}"


def format_periods(labels: Sequence[str | float]) -> list[str]:
    """Return months such as `Dec 2026` if `labels` are all month starts or all month ends, else their text."""
    texts = [format_cell(label) for label in labels]
    if all(text.endswith(_MIDNIGHT) for text in texts):
        texts = [text.removesuffix(_MIDNIGHT) for text in texts]
    dates = []
    for text in texts:
        match = _ISO_DATE.fullmatch(text)
        if match is None:
            return texts
        dates.append((int(match[1]), int(match[2]), int(match[3] or 1)))
    are_starts = all(day == 1 for _, _, day in dates)
    are_ends = all(day == calendar.monthrange(year, month)[1] for year, month, day in dates)
    if not (are_starts or are_ends):
        return texts
    return [f"{calendar.month_abbr[month]} {year}" for year, month, _ in dates]


def shorten_text(text: str, length: int = _MAX_NAME_LENGTH) -> str:
    """Return `text` in at most `length` characters.

    The middle is removed, since the names of related models often differ only at the end."""
    if len(text) <= length:
        return text
    return text[: length // 2].rstrip() + "…" + text[-(length - length // 2 - 1) :].lstrip()


@lru_cache(8)
def shorten_names(names: tuple[str, ...], length: int = _MAX_NAME_LENGTH) -> dict[str, str]:
    """Return the display text of each name.

    A name longer than `length` is reduced to the words in which the long names differ. Texts that are still equal
    get their one-based position as a suffix."""
    words_by_name = {name: re.findall(r"[\W_]*[^\W_]+|[\W_]+", name) for name in names if len(name) > length}
    word_lists = list(words_by_name.values())
    stripped_names = {name: _strip_common_words(words, word_lists) for name, words in words_by_name.items()}
    texts = [shorten_text(stripped_names.get(name, name), length) for name in names]
    return {
        name: text if texts.count(text) == 1 else f"{text} (#{position})"
        for position, (name, text) in enumerate(zip(names, texts, strict=True), 1)
    }


def _strip_common_words(words: list[str], word_lists: list[list[str]]) -> str:
    """Join `words` without the common prefix and suffix of `word_lists`, but keep the prefix's last word."""
    start = max(_count_common_prefix(word_lists) - 1, 0)
    end = len(words) - _count_common_prefix([name[::-1] for name in word_lists])
    if end <= start + 1:
        return "".join(words)
    ellipsis = "…" if start > 0 else ""
    return ellipsis + "".join(words[start:end]).lstrip(" ,_-")


def _count_common_prefix(word_lists: list[list[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*word_lists, strict=False))))
