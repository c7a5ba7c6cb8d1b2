"""Inference of the rows to exclude from the source tables: summaries, hidden rows, and rows that options name."""

import re
from collections.abc import Sequence

import numpy as np

from regxl.cells.locators import LineLocator
from regxl.cells.table import ExclusionReason, Table, normalize_header
from regxl.cells.text import format_count, format_list
from regxl.cells.values import format_cell
from regxl.core.cases import Indexes
from regxl.errors import InputError
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.summaries import find_summary_rows
from regxl.options import LoadOptions
from regxl.schema import Exclude

ROW_NUMBERS = re.compile(r"(?:(.+)!)?(\d{1,9}(?:-\d{1,9})?(?:, ?\d{1,9}(?:-\d{1,9})?)*)")
"""`5,9-12` or `Plan!14`."""
_USER_REASON = "left out as asked"
_HIDDEN_REASON = "a hidden or filtered row"
_NO_VISIBILITY_MESSAGE = (
    "visible requires an .xlsx, .xlsm or .ods file, since no other format shows which rows are hidden. "
    "Save the data in one of these formats, or omit visible."
)
_SIMPLE_LABEL_PATTERN = re.compile(r"[^\W\d_][\w .]{0,40}")
_MAX_ROWS_LISTED = 6


def infer_exclusions(
    tables: Sequence[Table], series_columns: Sequence[int | None], options: LoadOptions
) -> tuple[list[Exclude], list[Ambiguity]]:
    """Return the rows to exclude from each of `tables`, and the ambiguities. An ambiguous row is excluded.

    `series_columns` has each table's column of labels such as Actual and Forecast, or None."""
    table_names = [_get_table_name(table_index, tables) for table_index in range(len(tables))]
    left_out_rows, kept_rows = (
        _find_named_rows(tables, table_names, texts) for texts in (options.leave_out, options.keep)
    )
    if options.visible and all(table.find_hidden_rows() is None for table in tables):
        raise InputError(_NO_VISIBILITY_MESSAGE)
    exclusions, ambiguities = [], []
    for table_index, table in enumerate(tables):
        summaries = find_summary_rows(table, series_columns[table_index])
        table = table.copy()
        table.exclude_rows(ExclusionReason.TOTAL, np.setdiff1d(summaries.totals, kept_rows[table_index]))
        table.exclude_rows(ExclusionReason.AVERAGE, np.setdiff1d(summaries.averages, kept_rows[table_index]))
        table.exclude_rows(_USER_REASON, left_out_rows[table_index])
        remarks = _apply_visibility(table, table_names[table_index], options.visible)
        ambiguous_rows = np.setdiff1d(
            summaries.ambiguous[table.build_case_mask()[summaries.ambiguous]], kept_rows[table_index]
        )
        if len(ambiguous_rows):
            ambiguities.append(_build_ambiguity(table, table_names[table_index], ambiguous_rows))
            table.exclude_rows(_USER_REASON, ambiguous_rows)
        exclusions.append(Exclude(table.excluded_rows, remarks))
    return exclusions, ambiguities


def count_hidden_cases(table: Table) -> int:
    """Return how many hidden or filtered rows hold a number and are not excluded."""
    hidden_rows = table.find_hidden_rows()
    if hidden_rows is None:
        return 0
    has_number = np.logical_or.reduce([~np.isnan(column.numbers[hidden_rows]) for column in table.columns])
    return int(np.count_nonzero(table.build_case_mask()[hidden_rows] & has_number))


def _apply_visibility(table: Table, table_name: str, visible_only: bool) -> tuple[str, ...]:
    """Exclude the hidden rows of `table` if `visible_only`. Otherwise return a remark that they are included."""
    hidden_rows = table.find_hidden_rows()
    if hidden_rows is None:
        is_workbook = table.area is not None and table.area.metadata is not None
        if is_workbook and visible_only:
            raise InputError(_NO_VISIBILITY_MESSAGE)
        return ("Hidden or filtered rows, if there are any, are included.",) if is_workbook else ()
    if visible_only and len(hidden_rows):
        table.exclude_rows(_HIDDEN_REASON, hidden_rows[table.find_filled_rows()[hidden_rows]])
    if hidden_count := count_hidden_cases(table):
        subject = f"Table {table_name}" if table_name else "The data"
        return (f"{subject} includes {format_count(hidden_count, 'hidden or filtered row')}.",)
    return ()


def _get_table_name(table_index: int, tables: Sequence[Table]) -> str:
    """Return the prefix of a table's row numbers: "" for a single table, or else its sheet name or its number."""
    if len(tables) == 1:
        return ""
    sheets = [table.area.sheet if table.area else "" for table in tables]
    return (
        sheets[table_index] if sheets[table_index] and sheets.count(sheets[table_index]) == 1 else str(table_index + 1)
    )


def _get_first_row_number(table: Table) -> int:
    locator = table.locators[0]
    return (
        (locator.area.top or 1) + locator.start if isinstance(locator, LineLocator) and not locator.is_horizontal else 1
    )


def _find_named_rows(tables: Sequence[Table], table_names: list[str], texts: Sequence[str]) -> list[Indexes]:
    """Return the rows of each table that `texts` name by label or number. Raise InputError if a text matches none."""
    rows_by_table = [np.empty(0, np.intp) for _ in tables]
    for text in filter(None, map(str.strip, ";".join(texts).split(";"))):
        matches = [_match_rows(table, table_name, text) for table, table_name in zip(tables, table_names, strict=True)]
        if not any(map(len, matches)):
            example = _qualify_row_numbers(table_names[0], str(_get_first_row_number(tables[0])))
            raise InputError(f'There is no row "{text}" in the data. Give a label, or a number such as {example}.')
        rows_by_table = list(map(np.union1d, rows_by_table, matches, strict=True))
    return rows_by_table


def _qualify_row_numbers(table_name: str, row_numbers: str) -> str:
    return f"{table_name}!{row_numbers}" if table_name else row_numbers


def _match_rows(table: Table, table_name: str, text: str) -> Indexes:
    """Return the rows of `table` that have the label `text`, or the row numbers that `text` lists."""
    is_match = np.zeros(len(table), np.bool_)
    number_match = ROW_NUMBERS.fullmatch(text)
    if number_match is None:
        for column in table.columns:
            codes = [
                code
                for code, cell in enumerate(column.non_numbers)
                if normalize_header(str(cell)) == normalize_header(text)
            ]
            if codes and column.codes is not None:
                is_match |= np.isin(column.codes, codes)
        return np.flatnonzero(is_match)
    table_names = [table_name, table.area.sheet] if table.area and number_match[1] else [table_name]
    if normalize_header(number_match[1] or "") in map(normalize_header, table_names):
        for span in number_match[2].split(","):
            bounds = [int(bound) - _get_first_row_number(table) for bound in span.split("-")]
            is_match[max(bounds[0], 0) : max(bounds[-1] + 1, 0)] = True
    return np.flatnonzero(is_match)


def _build_ambiguity(table: Table, table_name: str, rows: Indexes) -> Ambiguity:
    row_numbers = [str(number) for number in (rows + _get_first_row_number(table)).tolist()]
    labels = [_get_first_label(table, row) for row in rows[:_MAX_ROWS_LISTED].tolist()]
    option_value = _qualify_row_numbers(table_name, ",".join(row_numbers))
    # A label still names the right rows after others are inserted above them.
    if (
        not table_name
        and _SIMPLE_LABEL_PATTERN.fullmatch(labels[0])
        and np.array_equal(_match_rows(table, "", labels[0]), rows)
    ):
        option_value = labels[0]
    texts = [
        f'{number} ("{label[:40]}")' if label else number for number, label in zip(row_numbers, labels, strict=False)
    ]
    row_list = format_list(texts + row_numbers[len(texts) :], _MAX_ROWS_LISTED) + (
        f" of table {table_name}" if table_name else ""
    )
    reason = (
        f"Row {row_list} may be a summary or a case."
        if len(rows) == 1
        else f"Rows {row_list} may be summaries or cases."
    )
    return Ambiguity("leave_out", ({"leave_out": (option_value,)}, {"keep": (option_value,)}), reason)


def _get_first_label(table: Table, row: int) -> str:
    return next((format_cell(cell) for column in table.columns if isinstance(cell := column.get_cell(row), str)), "")
