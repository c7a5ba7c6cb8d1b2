"""The option `previous`: reading the Snapshot of an earlier comparison sheet."""

import re
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path

from regxl.analysis.snapshot import SET_TO_UNKNOWN, SNAPSHOT_MARKER, Snapshot
from regxl.cells.area import Area, Column
from regxl.cells.python_values import Cell
from regxl.dataset.sources import FileSource
from regxl.errors import InputError
from regxl.inference.tables import is_comparison_sheet
from regxl.options import YES

# The wording of sheet formats 1 and 2, which store no Snapshot.
_SCORES_HEADING = "3. The scores"
_MODEL_HEADING = "Model"
_CONSTANT_LABELS = ("Always the mean", "Always zero")
_CASE_COUNT = re.compile(r"scored on (?:the same )?(?:(\d[\d,]*) cases|(?:1 )?case)")
_CAP = re.compile(r"^Each observed \w+ is capped at (\S+), which", re.MULTILINE)
_SUM_TO = re.compile(r" rows are summed to [\d,]+ cases, by (.+)\.$", re.MULTILINE)
_FILTER = re.compile(r"(?:\(|\d, )([^():,]+) is not ([^():]+)[:)]")
_SOURCE_COLUMN = re.compile(r"(.+) \([^()]*[A-Z]\d+:[A-Z]+\d+\)")
_COLUMN_LETTER = re.compile(r" \(column \w+\)")
_PRINTED_COLUMN_COUNT = 10


def load_previous_file(path: str | PathLike[str]) -> dict[str, Snapshot]:
    """Return the Snapshot of each comparison sheet in a workbook, or of the one that `FILE!SHEET` names.

    The keys are display names. Raise InputError if there is none."""
    file_path = fspath(path)
    sheet_name = ""
    if "!" in file_path and not Path(file_path).exists():
        file_path, _, sheet_name = file_path.rpartition("!")
    source = FileSource(Path(file_path))
    sheets = [source.read_sheet(sheet_name)] if sheet_name else source.read_sheets()
    snapshots = {sheet.sheet: snapshot for sheet in sheets if (snapshot := read_snapshot(sheet))}
    if not snapshots:
        raise InputError(
            f'previous="{fspath(path)}" holds no comparison sheet. Give a report that regxl compare -o wrote, or a '
            "workbook with a sheet that Compare models added."
        )
    file_name = Path(file_path).name
    if len(sheets) == 1 and not sheet_name:
        return dict.fromkeys([file_name], *snapshots.values())
    return {f"{file_name}!{name}": snapshot for name, snapshot in snapshots.items()}


def read_snapshot(sheet: Area) -> Snapshot | None:
    """Return the Snapshot of `sheet`, or None unless it is a comparison sheet with scores."""
    json_chunks = [
        text.removeprefix(SNAPSHOT_MARKER).removesuffix("|")
        for column in sheet.columns
        if any(str(text).startswith(SNAPSHOT_MARKER) for text in column.non_numbers)
        for text in _list_texts(column)
        if text.startswith(SNAPSHOT_MARKER)
    ]
    with suppress(ValueError, TypeError, KeyError):
        return Snapshot.parse("".join(json_chunks))
    return _read_visible_cells(sheet) if is_comparison_sheet(sheet) else None


def _list_texts(column: Column) -> list[str]:
    return [cell for cell in map(column.get_cell, range(len(column))) if isinstance(cell, str)]


def _read_visible_cells(sheet: Area) -> Snapshot | None:
    """Return the Snapshot of a sheet that stores none, or None if it shows no scores.

    Settings are parsed from its sentences, since the user may have edited the setting cells before a Refresh."""
    first_column = next(index for index, column in enumerate(sheet.columns) if column.is_filled.any())
    columns = [sheet.get_column(index) for index in range(first_column, first_column + _PRINTED_COLUMN_COUNT)]
    rows = [[column.get_cell(row) for column in columns] for row in range(sheet.stored_height)]
    scores = _read_score_tables(rows)
    if not scores:
        return None
    text = "\n".join(_list_texts(columns[0]))
    source_headings = {label: match[1] for label, cell, *_ in rows if (match := _SOURCE_COLUMN.fullmatch(str(cell)))}
    cap_match = _CAP.search(text)
    sum_to_match = _SUM_TO.search(text)
    weights = source_headings.get("Weights") or source_headings.get("Exposure") or SET_TO_UNKNOWN
    settings = {
        "weights": "" if ", unweighted." in text else weights,
        "cap": cap_match[1].replace(",", "") if cap_match else "",
        "sum_to": _COLUMN_LETTER.sub("", sum_to_match[1]).replace(", ", " and ") if sum_to_match else "",
        "errors": YES if "read as signed errors" in text else "",
        # Neither format had these options.
        **dict.fromkeys(("last", "missing_value", "missing_as_zero"), ""),
        "rebase": YES if "Each model is rebased" in text else "",
    }
    if "Observed" in source_headings:
        settings["observed"] = source_headings["Observed"]
    exclusions = "\n".join(line for line in text.splitlines() if "left out" in line)
    filters = [f"{name}={value}" for name, values in _FILTER.findall(exclusions) for value in values.split(" or ")]
    return Snapshot(_parse_case_count(text), scores, settings, filters)


def _parse_case_count(text: str) -> int | None:
    match = _CASE_COUNT.search(text)
    if match is None:
        return None
    return int(match[1].replace(",", "")) if match[1] else 1


def _read_score_tables(rows: list[list[Cell]]) -> dict[str, dict[str, float]]:
    """Return the scores in the tables under _SCORES_HEADING. A metric's second column is unweighted, and is skipped."""
    start = next((index for index, row in enumerate(rows) if row[0] == _SCORES_HEADING), len(rows))
    scores: dict[str, dict[str, float]] = {}
    metrics: list[Cell] = []
    for label, *cells in rows[start + 1 :]:
        if not label:
            metrics = []
        elif not metrics and label == _MODEL_HEADING:
            metrics = cells
        elif not metrics:
            break
        elif label not in _CONSTANT_LABELS:
            for metric in filter(None, dict.fromkeys(metrics)):
                if isinstance(score := cells[metrics.index(metric)], float):
                    scores.setdefault(str(metric), {})[str(label)] = score
    return scores
