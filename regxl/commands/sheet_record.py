"""The record that a comparison sheet stores for Refresh, and the defined names that go with it.

docs/comparison-sheet.md describes the formats. Saved workbooks hold these names and JSON keys, so none may change."""

import json
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from regxl.cells.addresses import Reference
from regxl.commands.requests import Options

FORMAT_NAME = "regxl_format"
RECORD_NAME = "regxl_record"
SETTING_PREFIX = "regxl_set_"
"""Followed by a setting's key, it names that setting's cell."""
ROLE_PREFIX = "regxl_role_"
"""Followed by a position in `SheetRecord.columns`, from 1, it names that column's drop-down."""
COLUMN_PREFIX = "regxl_column_"
"""Followed by a position in `SheetRecord.columns`, from 1, it names that column's source range."""
TRACKED_PREFIX = "regxl_follow_"
"""Followed by a position in `SheetRecord.tracked_values`, from 1, it names the cells that the value refers to."""


class StoredColumn(NamedTuple):
    heading: str
    role_names: list[str]
    """The roles that the column had when the sheet was made. The first is the one in its drop-down."""


@dataclass
class SheetRecord:
    columns: list[StoredColumn]
    """The columns that the Setup panel lists."""
    explicit_roles: Options
    """For reshaped data: the numeric roles that the user gave explicitly. These roles have no setting cell."""
    tracked_values: list[tuple[str, str]] = field(default_factory=list)
    """The key and the text of each setting value that refers to cells, which a defined name tracks if they move."""
    is_picked: bool = False
    """Whether the source is ranges that the user picked, rather than whole tables."""
    treats_quantiles_as_models: bool = False

    def serialize(self) -> str:
        """Return the JSON that the sheet stores."""
        values = {
            "columns": self.columns,
            "said": self.explicit_roles,
            "followed": self.tracked_values,
            "is_picked": self.is_picked,
            "rivals": self.treats_quantiles_as_models,
        }
        return json.dumps(values)

    @classmethod
    def parse(cls, text: str) -> SheetRecord:
        """Return the record that `serialize` wrote as `text`. Otherwise raise ValueError, TypeError or KeyError."""
        values = json.loads(text)
        return cls(
            columns=[StoredColumn(*column) for column in values["columns"]],
            explicit_roles=values["said"],
            tracked_values=[(key, value) for key, value in values["followed"]],
            is_picked=values["is_picked"],
            treats_quantiles_as_models=values["rivals"],
        )


def format_setting_reference(reference: Reference) -> str:
    """Return `reference` as a setting shows it: relative, with quotes only if the sheet name needs them."""
    sheet_name = reference.sheet
    if not re.fullmatch(r"\w+", sheet_name):
        sheet_name = "'" + sheet_name.replace("'", "''") + "'"
    return f"{sheet_name}!{reference.relative_address}"
