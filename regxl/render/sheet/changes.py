"""The "What changed" section, the hidden Snapshot that the next sheet compares with, and the choice of sheet name."""

import math
import re
from collections.abc import Sequence
from itertools import count

from regxl.analysis.changes import SincePrevious
from regxl.analysis.findings import Findings
from regxl.analysis.snapshot import SNAPSHOT_MARKER
from regxl.render.sentences.changes import format_latest_period, summarize_changes
from regxl.render.sheet.page import DATA_COLUMN, Page, TableColumn
from regxl.render.sheet.score_tables import choose_score_format
from regxl.render.sheet.setup_panel import write_hidden_text

SNAPSHOT_COLUMN = DATA_COLUMN - 1
"""The zero-based index of column Y."""
_DEFAULT_NAME = "Comparison"
_MAX_NAME_LENGTH = 31
_INVALID_NAME_CHARACTERS = re.compile(r"[\[\]:*?/\\'\x00-\x1f\U00010000-\U0010ffff]")
"""The characters that Excel or Calc rejects, at least at the end of a name, and those that Excel counts as two."""


def choose_sheet_name(stem: str, taken_names: Sequence[str], suffix_format: str = " {}") -> str:
    """Return `stem`, made valid in Excel and Calc, with a number if `taken_names` has it."""
    stem = _INVALID_NAME_CHARACTERS.sub("-", stem)
    folded_names = {name.casefold() for name in taken_names}
    suffixes = ("" if number == 1 else suffix_format.format(number) for number in count(1))
    names = (stem[: _MAX_NAME_LENGTH - len(suffix)].rstrip() + suffix for suffix in suffixes)
    return next(name for name in names if name.casefold() not in folded_names)


def choose_comparison_name(findings: Findings, taken_names: Sequence[str] = ()) -> str:
    """Return a name such as `Comparison Dec 2026` for a sheet that follows an earlier one and has periods."""
    period = format_latest_period(findings) if findings.since_previous else ""
    if not period:
        return choose_sheet_name(_DEFAULT_NAME, taken_names)
    return choose_sheet_name(f"{_DEFAULT_NAME} {period}", taken_names, " ({})")


def store_snapshot(page: Page, findings: Findings) -> None:
    write_hidden_text(page, 0, SNAPSHOT_COLUMN, findings.snapshot.serialize(), SNAPSHOT_MARKER)


def draw_changes(page: Page, findings: Findings) -> None:
    changes = findings.since_previous
    if changes is None:
        return
    page.write_heading("What changed")
    page.write_paragraphs(summarize_changes(findings), keeps_with_next=bool(changes.previous_leaders))
    if changes.previous_leaders:
        _draw_score_changes(page, findings, changes)
    if changes.previous_shares:
        _draw_action_list_changes(page, findings, changes)


def _draw_score_changes(page: Page, findings: Findings, changes: SincePrevious) -> None:
    rows = []
    for model, change in changes.scores.items():
        previous_score = math.nan if change.previous_score is None else change.previous_score
        rows.append((model, previous_score, change.score, change.score - previous_score))
    number_format = choose_score_format(findings.deciding_metric, [score for row in rows for score in row[1:3]])
    headings = [TableColumn(f"{changes.metric} {suffix}", 2, number_format) for suffix in ("before", "now")]
    label = "Change in points" if findings.deciding_metric.as_percent else "Change"
    page.write_table(
        [
            TableColumn("Model", is_text=True),
            *headings,
            TableColumn(label, 2, f"+{number_format};-{number_format};{number_format}"),
        ],
        rows,
    )


def _draw_action_list_changes(page: Page, findings: Findings, changes: SincePrevious) -> None:
    shares = findings.snapshot.action_list.shares if findings.snapshot.action_list else {}
    ranks, previous_ranks = (
        {group: rank for rank, group in enumerate(group_shares, 1)}
        for group_shares in (shares, changes.previous_shares)
    )
    statuses = dict.fromkeys(changes.entered, "new on the list") | dict.fromkeys(changes.left, "no longer on the list")
    columns = (previous_ranks, ranks, changes.previous_shares, shares)
    page.write_table(
        [
            TableColumn(findings.series_heading or "Series", is_text=True),
            *(TableColumn(f"Rank {suffix}", 1, "0") for suffix in ("before", "now")),
            *(TableColumn(f"Share {suffix}", 1, "0.0%") for suffix in ("before", "now")),
            TableColumn("", 2, is_text=True),
        ],
        [
            (group, *(column.get(group, math.nan) for column in columns), statuses.get(group, ""))
            for group in [*shares, *changes.left]
        ],
    )
