"""Detection of a wide table, which has one column for each period."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from string import digits

import numpy as np

from regxl.cells.periods import is_period
from regxl.cells.row_set import RowSet
from regxl.cells.summary_labels import has_summary_label
from regxl.cells.table import Table, normalize_header
from regxl.cells.values import format_cell
from regxl.inference import lexicon
from regxl.inference.layout.labels import find_series_column
from regxl.inference.profile import ColumnType, Profile
from regxl.inference.roles.scale import Scale, compare_scale
from regxl.inference.summaries import find_summary_columns
from regxl.limits import MAX_MODELS
from regxl.options import LoadOptions, Role
from regxl.schema import Melt

_NUMBERED_PERIOD_PATTERN = re.compile(
    r"(?:[a-z]{1,2}|wk|week|month|day|period|year|hour|step|lag|horizon)?[ _.+-]?\d{1,8}|[qh]\d ?'?\d\d", re.IGNORECASE
)
_DATED_PERIOD_PATTERN = re.compile(
    r"(?:jan|jän|ene|gen|feb|f[eé]v|m[aä]r|mrz|mrt|a[pbv]r|ma[yig]|mei|ju[nl]|jui|giu|lug|aug|ago|aoû|se[pt]|o[ckut]t"
    r"|nov|d[eéi][cz])(?:[a-zé]{0,2}|[a-z]*(?:uar[iy]?|ier|b(?:er|re)|let|ust))\.?[ '_.-]?(?:\d\d){0,2}"
    r"|x\d{4}\.\d\d(?:\.\d\d)?",
    re.IGNORECASE,
)
"""Month names in other languages or joined to their year, and dates that R has converted to column names."""
_SEPARATOR_PATTERN = re.compile(r"[\s_:/|()-]+")
_DATE_FORMAT = "date"
_STEP_PREFIXES = {"v", "f", "h", "x"}
_MAX_HEADING_LENGTH = 120
_MIN_TRANSPOSED_CASES = 4

type Periods = dict[int, tuple[str, str]]


def infer_melt(table: Table, profiles: list[Profile], options: LoadOptions) -> Melt | None:
    """Return the Melt that makes `table` long, or None if it is not wide.

    A wide table has periods as headings, and no column of observed values or predictions."""
    user_columns = [table.find_optional_column(name) for name in (*options[Role.OBSERVED], *options[Role.MODEL])]
    if any(index is not None and profiles[index].is_measure for index in user_columns):
        return None
    # A host marks a column as dates if its heading is one.
    numeric_columns = [
        column
        for column in profiles
        if column.type is ColumnType.NUMBER or (column.type is not ColumnType.TEXT and _split_heading(column.heading))
    ]
    periods = _find_period_columns(numeric_columns, options)
    _drop_padding(periods, profiles)
    has_blocks = any(label for _, label in periods.values())
    other_columns = [column for column in numeric_columns if column.index not in periods]
    attribute_columns = [column for column in other_columns if not has_blocks or column.index < min(periods)]
    if any(
        _is_scored_heading(column) and not _is_titled_key(column, profiles, periods) for column in attribute_columns
    ):
        return None
    if len(periods) <= 1:
        return _infer_transpose(table, profiles, numeric_columns, options)
    total_profiles = [
        column
        for column in other_columns
        if column.index > min(periods) and (column.is_measure or _split_heading(column.heading))
    ]
    if not has_blocks:
        periods |= {
            column.index: (column.heading, "")
            for column in total_profiles
            if _is_misspelt_period(column, profiles, list(periods))
        }
        periods = dict(sorted(periods.items()))
        for index in find_summary_columns(table, list(periods)):
            total_profiles.append(profiles[index])
            del periods[index]
    total_columns = tuple(column.index for column in total_profiles if column.index not in periods)
    return Melt(periods, total_columns, _find_block_labels(table, list(periods), options))


def _drop_padding(periods: Periods, profiles: list[Profile]) -> None:
    """Remove from `periods` the trailing steps, such as F9 to F18, that are entirely empty or `NA`."""
    for index, (period, _) in reversed(list(periods.items())):
        if profiles[index].type is not ColumnType.EMPTY or _get_step_prefix(period) not in _STEP_PREFIXES:
            break
        del periods[index]


def _get_step_prefix(period: str) -> str:
    return period.rstrip(digits).casefold()


def is_labelled(melt: Melt, table: Table, profiles: list[Profile], options: LoadOptions) -> bool:
    """Return whether labels in `table` identify the observed values or the models."""
    if any(melt.block_labels.values()) or any(label for _, label in melt.periods.values()):
        return True
    labels = [column for column in profiles if column.index not in melt.periods and column.type is ColumnType.TEXT]
    if find_series_column(table, labels, options) is not None:
        return True
    rows = RowSet(table, is_verbatim=False)
    return any(lexicon.are_model_names(rows.list_labels(column.index, MAX_MODELS)) for column in labels)


def is_dated(melt: Melt) -> bool:
    return any(is_period(period) for period, _ in melt.periods.values())


def align_steps(melts: Sequence[Melt | None]) -> list[Melt | None]:
    """Return `melts` with numbered steps, such as V2, V3 and F1, F2, renamed to match by position.

    Only melts with as many steps as the first numbered one are renamed."""

    def get_prefix(melt: Melt) -> str:
        return _get_step_prefix(next(iter(melt.periods.values()))[0])

    numbered_melts = [melt for melt in melts if melt and get_prefix(melt) in _STEP_PREFIXES]

    def align_melt(melt: Melt) -> Melt:
        first_melt = numbered_melts[0]
        if len(melt.periods) != len(first_melt.periods) or get_prefix(melt) == get_prefix(first_melt):
            return melt
        return replace(melt, periods=dict(zip(melt.periods, first_melt.periods.values(), strict=True)))

    return [align_melt(melt) if melt and melt in numbered_melts else melt for melt in melts]


def _is_scored_heading(column: Profile) -> bool:
    is_scored = lexicon.is_observed(column.heading) or lexicon.is_model_name(column.heading)
    return is_scored and not has_summary_label(column.heading)


def _is_titled_key(column: Profile, profiles: list[Profile], periods: Periods) -> bool:
    """Return whether `column` holds a block's numeric keys, with the block's title as its heading."""
    dated_columns = [profiles[index] for index, (period, _) in periods.items() if is_period(period)]
    if column.index or not dated_columns or not column.is_integer or column.level_count < len(column.values):
        return False
    return compare_scale(column.values, dated_columns[0].values) is not Scale.SAME


def _is_period_name(text: str) -> bool:
    return is_period(text) or bool(_NUMBERED_PERIOD_PATTERN.fullmatch(text) or _DATED_PERIOD_PATTERN.fullmatch(text))


def _split_heading(heading: str) -> tuple[str, str] | None:
    """Return the period and the label of a `heading` like `Actual Jan`, `2024-01 Fcst` or `Jan`, or None.

    The longest possible period is chosen."""
    if _is_period_name(heading):
        return heading, ""
    separators = _SEPARATOR_PATTERN.finditer(heading) if len(heading) < _MAX_HEADING_LENGTH else ()
    text_pairs = [(heading[: separator.start()], heading[separator.end() :].rstrip(")")) for separator in separators]
    splits = [
        (period, label)
        for text_pair in text_pairs
        for period, label in (text_pair, text_pair[::-1])
        if label and _is_period_name(period)
    ]
    return max(splits, key=lambda split: (is_period(split[0]), len(split[0]), heading.endswith(split[0])), default=None)


def _get_period_format(period: str) -> str:
    """Return a format key for `period`. All dates and months share one key, and quarters and years have others."""
    if _DATED_PERIOD_PATTERN.fullmatch(period) or (
        is_period(period) and not re.search(r"(?i)(?<![a-z])[qh]\d|\d[qh]\d", period)
    ):
        return _DATE_FORMAT
    return re.sub(r"\d+", "9", re.sub(r"(?<!\d)(19|20|21)\d\d(?!\d)", "year", period.casefold()))


def _is_observed(label: str, options: LoadOptions) -> bool:
    is_named = bool(label) and normalize_header(label) == normalize_header(options.get_name(Role.OBSERVED))
    return is_named or lexicon.is_observed_label(label)


def _find_period_columns(columns: list[Profile], options: LoadOptions) -> Periods:
    """Return the `columns` with the most frequent period format: labelled blocks if any, or else unlabelled columns."""
    periods = {column.index: split for column in columns if (split := _split_heading(column.heading))}
    format_counts = Counter(_get_period_format(period) for period, _ in periods.values())
    period_format = (
        _DATE_FORMAT
        if format_counts[_DATE_FORMAT] > 1
        else max(format_counts, key=format_counts.__getitem__, default="")
    )
    periods = {index: split for index, split in periods.items() if _get_period_format(split[0]) == period_format}
    block_sizes = Counter(normalize_header(label) for _, label in periods.values() if label)
    blocks = {index: split for index, split in periods.items() if block_sizes[normalize_header(split[1])] > 1}
    period_counts = Counter(normalize_header(period) for period, _ in blocks.values())
    has_blocks = sum(count > 1 for count in period_counts.values()) > 1
    if has_blocks and (
        period_format == _DATE_FORMAT or any(_is_observed(label, options) for _, label in blocks.values())
    ):
        return blocks
    return {index: split for index, split in periods.items() if not split[1]}


def _infer_transpose(
    table: Table, profiles: list[Profile], numeric_columns: list[Profile], options: LoadOptions
) -> Melt | None:
    """Return the Melt of a transposed side-by-side table, which has a row per model and any case names, or None."""
    labels = [column for column in profiles if column.type is ColumnType.TEXT]
    cases = {
        column.index: (column.heading, "")
        for column in numeric_columns
        if column.heading and not has_summary_label(column.heading)
    }
    if len(labels) != 1 or len(cases) < _MIN_TRANSPOSED_CASES or labels[0].level_count < len(labels[0].numbers):
        return None
    if not any(_is_observed(label, options) for label in RowSet(table).list_labels(labels[0].index, MAX_MODELS)):
        return None
    return Melt(cases, tuple(column.index for column in numeric_columns if column.index not in cases))


def _is_misspelt_period(column: Profile, profiles: list[Profile], period_columns: list[int]) -> bool:
    """Return whether `column` lies between two of `period_columns` and has their scale, whatever its heading."""
    if column.index > max(period_columns) or _split_heading(column.heading) or has_summary_label(column.heading):
        return False
    previous_column = profiles[max(index for index in period_columns if index < column.index)]
    return bool(column.heading) and compare_scale(column.values, previous_column.values) is Scale.SAME


def _find_block_labels(table: Table, period_columns: list[int], options: LoadOptions) -> dict[int, str]:
    """Map the row that starts each block to the block's label; row -1 is the header.

    A block starts at a row that holds only a label, or that repeats the periods."""
    if table.area is None or not period_columns[0]:
        return {}
    labels, corner = table.columns[0], table.headings[0]
    is_header = np.ones(len(table), np.bool_)
    for index in period_columns:
        column = table.area.columns[index]
        cells = column.numbers if column.codes is None or column.codes[0] < 0 else column.codes
        is_header &= cells[1:] == cells[0]
    is_title = labels.is_filled & ~np.logical_or.reduce([column.is_filled for column in table.columns[1:]])
    is_corner_repeated = is_header.any() and corner == format_cell(labels.get_cell(int(is_header.argmax())))
    blocks = {
        -1: table.caption
        if table.caption and (is_corner_repeated or lexicon.is_observed_title(table.caption))
        else corner
    }
    for row in np.flatnonzero(is_title | is_header).tolist():
        label = format_cell(labels.get_cell(row))
        blocks[row] = blocks.get(row - 1, "") if is_header[row] and label in ("", corner) else label
    if len(blocks) == 1:
        return {}
    return blocks if any(_is_observed(label, options) for label in blocks.values()) else dict.fromkeys(blocks, "")
