"""The settings that `regxl install --calc` wrote into the extension. No workbook can change them."""

import json
from pathlib import Path

from .connection import Connection

_SETTINGS = json.loads(Path(__file__).with_name("settings.json").read_bytes())

FORMULA_SERVICE: str = _SETTINGS["service"]
SPILLS_BY_FORMULA: dict[str, bool] = _SETTINGS["spills"]
"""Whether each formula returns a table."""
WORKER = Connection(fingerprint=_SETTINGS["fingerprint"], **_SETTINGS["launch"])
