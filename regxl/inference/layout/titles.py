"""Names and address prefixes that distinguish several tables."""

from collections.abc import Sequence
from pathlib import PurePath

from regxl.cells.periods import is_period
from regxl.cells.table import Table, normalize_header
from regxl.inference import lexicon


def choose_titles(tables: Sequence[Table], file_names: Sequence[str]) -> list[str]:
    """Return distinct titles for `tables`, from their file names, sheets, captions, corner cells or directories.

    A set of titles in which exactly one names the observed values, such as `Actual`, is preferred."""
    files = [PurePath(name) for name in file_names]
    sheets = [table.area.sheet if table.area else "" for table in tables]
    corners = [table.headings[0] for table in tables]
    choices = [
        [file.stem for file in files],
        sheets,
        [table.caption for table in tables],
        corners if has_titles_in_corners(tables) else [],
        [sheet or file.stem for sheet, file in zip(sheets, files, strict=True)],
        [file.parent.name for file in files],
        [table.address for table in tables],
        [f"{file.name} {table.address}".strip() for file, table in zip(files, tables, strict=True)],
        [f"Table {number}" for number in range(1, len(tables) + 1)],
    ]
    distinct_choices = [titles for titles in choices if len(set(map(normalize_header, titles)) - {""}) == len(tables)]
    return next(
        (titles for titles in distinct_choices if sum(map(lexicon.is_observed_title, titles)) == 1), distinct_choices[0]
    )


def has_titles_in_corners(tables: Sequence[Table]) -> bool:
    """Return whether `tables` are blocks of periods, each with its title in its top-left cell."""
    corners = [table.headings[0] for table in tables]
    are_blocks = all(any(map(is_period, table.headings[1:3])) for table in tables)
    return are_blocks and len(set(corners)) == len(tables) and any(map(lexicon.is_observed_title, corners))


def format_address_prefixes(tables: Sequence[Table], file_names: Sequence[str], titles: Sequence[str]) -> list[str]:
    """Return each table's prefix for cell addresses in messages."""
    files = [PurePath(name) for name in file_names]
    has_distinct_names = len({file.name for file in files}) == len(set(files))
    prefixes = []
    for table, file, title in zip(tables, files, titles, strict=True):
        if table.area is None:
            prefixes.append(f"{title}: ")
            continue
        file_prefix = "" if len(set(files)) == 1 else f"{file.name if has_distinct_names else file} "
        prefixes.append(file_prefix + (f"{table.area.sheet}!" if table.area.sheet else ""))
    return prefixes
