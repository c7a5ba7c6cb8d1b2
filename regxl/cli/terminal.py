"""Prints a comparison as text. Users' text is never read as markup or as a control sequence."""

import math
import re
import sys
from collections.abc import Sequence
from itertools import zip_longest

from regxl.analysis.findings import Findings
from regxl.analysis.groups import GroupComparison
from regxl.cells.python_values import Cell
from regxl.cells.text import format_count
from regxl.cells.values import format_cell
from regxl.dataset.dataset import Dataset
from regxl.options import Role
from regxl.render import tables
from regxl.render.explanation import build_explanation
from regxl.render.formatting import format_number, shorten_names, shorten_text
from regxl.render.roles import list_displayed_roles
from regxl.render.sentences import format_label, format_model_names, review
from regxl.render.sentences.ranking import format_best_model

_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 10_000
_MAX_TABLE_WIDTH = 160
_MAX_LABEL_LENGTH = 44
_MAX_GROUPS_LISTED = 40
_MAX_UNSCORED_LISTED = 12


def escape_control_characters(text: str) -> str:
    """Return `text` with U+FFFD in place of each control or bidirectional character, except for newlines."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def print_text(*lines: str) -> None:
    print(*map(escape_control_characters, lines), sep="\n")


def describe_used_columns(dataset: Dataset) -> list[str]:
    """Return lines that give the table's address, the columns of each role, and the columns that are not scored."""
    lines = [f"Table: {dataset.address}"] if dataset.address else []
    for role, label, indexes in list_displayed_roles(dataset):
        has_quantile_columns = role is Role.MODEL and len(indexes) > len(dataset.cases.names)
        names = _describe_quantile_models(dataset) if has_quantile_columns else dataset.table.describe_columns(indexes)
        lines.append(f"{label}: {names}")
    if unscored_columns := dataset.unscored_columns:
        omitted_count = len(unscored_columns) - _MAX_UNSCORED_LISTED
        suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
        lines.append(f"Not scored: {', '.join(unscored_columns[:_MAX_UNSCORED_LISTED])}{suffix}")
    return lines


def _describe_quantile_models(dataset: Dataset) -> str:
    """Return the name of each model once, with the number of its quantiles."""
    models = zip_longest(dataset.cases.names, dataset.cases.quantiles)
    return ", ".join(f"{name} ({format_count(len(levels), 'quantile')})" if levels else name for name, levels in models)


def print_comparison(findings: Findings, title: str, introduction: Sequence[str]) -> None:
    """Print the headline, the source, the tables and the explanation."""
    printer = _Printer()
    conclusion, *sentences = build_explanation(findings)
    printer.print_lines(conclusion, style="bold")
    printer.print_lines("", title, *introduction, "")
    printer.print_table(_build_score_rows(findings))
    if findings.group_comparison:
        _print_groups(printer, findings, findings.group_comparison)
    if findings.top_errors and not findings.is_pricing:
        printer.print_lines(review.format_action_list_title(findings))
        printer.print_table(_build_action_rows(findings))
    if latest_period := review.get_reported_period(findings):
        printer.print_lines(review.describe_latest_period(findings, latest_period))
    if findings.decision and findings.is_pricing:
        printer.print_lines(review.describe_large_changes(findings, findings.decision.challenger))
    printer.print_lines(*sentences, "")


class _Printer:
    def __init__(self) -> None:
        from rich.console import Console

        self._console = Console(highlight=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH)

    def print_lines(self, *lines: str, style: str = "") -> None:
        from rich.text import Text

        for line in lines:
            self._console.print(Text(escape_control_characters(line), style=style))

    def print_table(self, rows: tables.Rows) -> None:
        """Print `rows`, whose first and last columns are text. A table that is too wide is transposed."""
        from rich.table import Table
        from rich.text import Text

        texts = [[escape_control_characters(_format_cell(cell)) for cell in row] for row in rows]
        text_indexes = {0, len(texts[0]) - 1}
        width = sum(max(map(len, column)) + 3 for column in zip(*texts, strict=True))
        if width > min(self._console.width, _MAX_TABLE_WIDTH) and len(texts[0]) > len(texts):
            texts = [list(column) for column in zip(*texts, strict=True)]
            text_indexes = {0}
        table = Table(box=None, pad_edge=False, header_style="bold")
        for index, heading in enumerate(texts[0]):
            table.add_column(Text(heading), justify="left" if index in text_indexes else "right", overflow="fold")
        for row in texts[1:]:
            table.add_row(*map(Text, row))
        self._console.print(table)
        self._console.print()


def _build_score_rows(findings: Findings) -> tables.Rows:
    rankings = [findings.get_ranking(metric) for metric in findings.metrics]
    rows = tables.build_score_table(findings)[: len(rankings) + 1]
    rows[0][1:-1] = shorten_names(findings.models).values()
    for row, ranking in zip(rows[1:], rankings, strict=True):
        row[1:-1] = [_format_score(cell, ranking.metric.as_percent) for cell in row[1:-1]]
        row[-1] = format_best_model(findings, ranking)
    return rows


def _print_groups(printer: _Printer, findings: Findings, comparison: GroupComparison) -> None:
    metric = comparison.table.metric
    lists_groups = len(comparison.labels) <= _MAX_GROUPS_LISTED
    title = (
        f"{metric.label} by group ({metric.sign_convention})" if metric.sign_convention else f"{metric.label} by group"
    )
    printer.print_lines(
        title if lists_groups else f"{title}: --json has all {format_count(len(comparison.labels), 'group')}"
    )
    rows = tables.build_group_table(findings, comparison, lists_groups, shortens_names=True)
    printer.print_table(
        [[format_cell(label), *(_format_score(cell, metric.as_percent) for cell in row)] for label, *row in rows]
    )


def _build_action_rows(findings: Findings) -> tables.Rows:
    rows: tables.Rows = [[shorten_text(findings.series_heading) or "Group", "Share", "Bias", "Best model"]]
    for top_error in findings.top_errors:
        label = shorten_text(
            f"{format_label(findings, top_error.group)} {top_error.description}".strip(), _MAX_LABEL_LENGTH
        )
        bias = "–" if math.isnan(top_error.bias) else f"{top_error.bias:+.1%}"
        if top_error.is_bias_persistent:
            bias = f"persistent {bias}"
        rows.append([label, f"{top_error.share:.1%}", bias, format_model_names(findings, top_error.best_model)])
    return rows


def _format_score(cell: Cell, is_percent: bool) -> Cell:
    return f"{format_number(100 * cell)}%" if is_percent and isinstance(cell, float) else cell


def _format_cell(cell: Cell) -> str:
    return format_number(cell, 6) if isinstance(cell, float) else str(cell)
