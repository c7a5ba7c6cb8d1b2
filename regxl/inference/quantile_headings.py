"""Detection of quantile and bound columns. Headings give candidates, which the order of the values must confirm."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from regxl.core.cases import Floats
from regxl.dataset.quantiles import MEDIAN_LEVEL

_SEPARATOR = r"[\s_.:/()\[\]-]"
_NUMBER = r"(?P<number>\d+(?:[.,_]\d+)?|\.\d+)"
_MARKER = r"(?P<mark>q|ql|quantile|quant|p|pct|perc|percentile)"
_SIDE = rf"(?P<side>lo|low|lower|lwr|lb|lcl|hi|high|upper|upr|ub|ucl)(?:{_SEPARATOR}*(?:bound|limit|ci|pi))?"
_WIDTH = rf"{_NUMBER}\s*%?(?:{_SEPARATOR}*(?:ci|pi))?"
_TAGS = (
    rf"{_MARKER}[\s_.:=(\[-]*?{_NUMBER}\s*%?",
    rf"{_NUMBER}(?:st|nd|rd|th|\s*%)?{_SEPARATOR}*(?P<mark>quantile|percentile|pct)",
    rf"{_SIDE}{_SEPARATOR}*{_WIDTH}",
    rf"{_WIDTH}{_SEPARATOR}*{_SIDE}",
    _SIDE,
    r"(?P<mark>median)",
    rf"{_NUMBER}\s*(?P<percent>%)",
    r"(?P<number>0?[.,]\d+)",
)
# A tag alone, then after a model's name, then before one.
_HEADING_PATTERNS = [
    re.compile(form.replace("TAG", tag) + rf"{_SEPARATOR}*", re.IGNORECASE)
    for form in ("TAG", r"(?P<model>.*?[^\s_.:/(\[-])[\s_.:/(\[-]+?TAG", rf"TAG{_SEPARATOR}+(?P<model>[^\W\d_].*?)")
    for tag in _TAGS
]
_PIVOTED_PATTERN = re.compile(r"(?P<model>.+) q(?P<number>\d+(?:\.\d+)?)", re.DOTALL)
_HYPERPARAMETER_PATTERN = re.compile(
    rf"(?:.*{_SEPARATOR})?(?:alpha|beta|lambda|ses|ewma|ridge|lasso|lr)", re.IGNORECASE
)
# The widths that Prophet, tidymodels, modeltime, statsmodels and R's predict() use by default.
_DEFAULT_WIDTHS = {"yhat": 0.8, ".pred": 0.95, ".conf": 0.95, "obs_ci": 0.95, "lwr": 0.95, "upr": 0.95}
_MAX_HEADING_LENGTH = 300
_SAMPLE_SIZE = 5000
_MIN_ORDERED_SHARE = 0.95
_QUARTER_COUNT = 4
"""Q1 to Q4 are quarters, not quantiles."""
_PERCENTILE_COUNT = 99
"""Consecutive integers from 1 enumerate models, unless they cover all the percentiles."""


@dataclass(frozen=True)
class _QuantileTag:
    model: str
    kind: Literal["reshaped", "q", "p", "bare", "lower", "upper", "median"]
    number: str = ""
    is_percentage: bool = False
    default_width: float = math.nan

    @property
    def value(self) -> float:
        """The parsed `number`. `025` and `975` are 2.5 and 97.5."""
        value = float(re.sub("[,_]", ".", self.number))
        return value / 10 if re.fullmatch(r"(?!100)\d{3}", self.number) else value


def has_quantile_heading(heading: str) -> bool:
    return _parse_tag(heading) is not None


def find_quantile_columns(columns: Mapping[int, tuple[str, Floats]]) -> dict[int, tuple[str, float]]:
    """Map each quantile column to its model's name ("" for none) and its level.

    `columns` maps an index to the heading and the values. The level is NaN for bounds with no stated width, such as
    `lower` and `upper`."""
    tags_by_model: dict[str, dict[int, _QuantileTag]] = {}
    for index, (heading, _) in columns.items():
        if tag := _parse_tag(heading):
            tags_by_model.setdefault(tag.model.casefold(), {})[index] = tag
    headings = {heading.strip().casefold() for heading, _ in columns.values()}
    quantiles: dict[int, tuple[str, float]] = {}
    for model, tags in tags_by_model.items():
        levels = _confirm_levels(tags, columns, has_point=bool(model) and model in headings)
        quantiles |= {index: (next(iter(tags.values())).model, level) for index, level in levels.items()}
    return dict(sorted(quantiles.items()))


@lru_cache(1024)
def _parse_tag(heading: str) -> _QuantileTag | None:
    if len(heading) > _MAX_HEADING_LENGTH:
        return None
    if match := _PIVOTED_PATTERN.fullmatch(heading):
        return _QuantileTag(match["model"], "reshaped", match["number"])
    match = next(filter(None, (pattern.fullmatch(heading.strip()) for pattern in _HEADING_PATTERNS)), None)
    if match is None:
        return None
    groups = {name: text for name, text in match.groupdict().items() if text}
    model, number, is_percentage = groups.get("model", ""), groups.get("number", ""), "%" in heading
    if side := groups.get("side", "").lower():
        if side in ("low", "high") and not number:
            return None
        width = _DEFAULT_WIDTHS.get(model.casefold(), _DEFAULT_WIDTHS.get(side, math.nan))
        return _QuantileTag(model, "lower" if side.startswith("l") else "upper", number, is_percentage, width)
    marker = groups.get("mark", "").lower()
    if marker == "median":
        return _QuantileTag(model, "median")
    if not marker:
        return None if _HYPERPARAMETER_PATTERN.fullmatch(model) else _QuantileTag(model, "bare", number, is_percentage)
    return _QuantileTag(model, "p" if marker == "p" else "q", number, is_percentage)


def _compute_levels(tags: dict[int, _QuantileTag]) -> dict[int, float]:
    """Return the quantile level of each valid tag.

    Numbers are fractions if all are below 1, and otherwise percentages."""
    numbers = [tag.value for tag in tags.values() if tag.number]
    are_fractions = all(number < 1 for number in numbers)
    are_ordinals = (
        set(numbers) <= set(range(1, max(len(numbers), _QUARTER_COUNT) + 1)) and len(numbers) < _PERCENTILE_COUNT
    )
    levels = {}
    for index, tag in tags.items():
        divisor = 1 if are_fractions and not tag.is_percentage else 100
        share = tag.value / divisor if tag.number else tag.default_width
        if tag.kind == "median":
            levels[index] = MEDIAN_LEVEL
        elif not tag.number or (0 < share < 1 and not are_ordinals):
            levels[index] = round({"lower": (1 - share) / 2, "upper": (1 + share) / 2}.get(tag.kind, share), 10)
    return levels


def _confirm_levels(
    tags: dict[int, _QuantileTag], columns: Mapping[int, tuple[str, Floats]], has_point: bool
) -> dict[int, float]:
    """Return the levels of one model's `tags` if the order of the values confirms them, or else an empty dict.

    `has_point` is whether the model also has a column of point forecasts."""
    levels = _compute_levels(tags)
    kinds = {tags[index].kind for index in levels}
    if "reshaped" in kinds:
        return levels
    if len(levels) <= 1:
        is_explicit_quantile = (
            has_point and kinds <= {"q", "lower", "upper"} and not any(map(math.isnan, levels.values()))
        )
        return levels if is_explicit_quantile else {}
    ranks = {
        index: float(tags[index].kind == "upper") if math.isnan(level) else level for index, level in levels.items()
    }
    lowest, highest = min(ranks, key=ranks.__getitem__), max(ranks, key=ranks.__getitem__)
    if ranks[lowest] == ranks[highest]:
        return {}
    step = max(len(columns[lowest][1]) // _SAMPLE_SIZE, 1)
    low, high = columns[lowest][1][::step], columns[highest][1][::step]
    increase_count, decrease_count = np.count_nonzero(high > low), np.count_nonzero(high < low)
    if kinds <= {"bare", "median"}:
        spans_median = ranks[lowest] < MEDIAN_LEVEL < ranks[highest]
        return (
            levels if spans_median and increase_count > _MIN_ORDERED_SHARE * (increase_count + decrease_count) else {}
        )
    if kinds == {"p"} and decrease_count > _MIN_ORDERED_SHARE * (increase_count + decrease_count):
        # Reserves and energy yields use exceedance probabilities: P90 is exceeded nine times in ten.
        return {index: round(1 - level, 10) for index, level in levels.items()}
    # P10 and P20 may be two models, so `P` levels may cross in many rows only if they are symmetric about the median.
    required_share = 0.5 if ranks[lowest] + ranks[highest] == 1 or "p" not in kinds else _MIN_ORDERED_SHARE
    return levels if increase_count >= required_share * (increase_count + decrease_count) else {}
