"""The Snapshot: what a comparison sheet records of its findings, so that a later one can report what changed."""

import json
from dataclasses import dataclass, field

from regxl.cells.values import format_cell
from regxl.dataset.dataset import Dataset
from regxl.options import YES, AnalysisOptions, Role

SNAPSHOT_MARKER = "|regxl snapshot|"
"""Starts each hidden cell that holds a part of the Snapshot's JSON."""
SET_TO_UNKNOWN = "*"
"""The value of a setting that is recorded as set, but not to what."""
_RECORDED_OPTIONS = ("errors", "last", "missing_value", "season", "visible")
_ROW_OPTIONS = ("leave_out", "keep")
"""Row numbers change when rows are inserted, so these are recorded only as set or not."""


@dataclass(frozen=True)
class ActionList:
    model: str
    series_heading: str
    unit_value_heading: str
    shares: dict[str, float]
    """By group, largest first."""


@dataclass(frozen=True)
class Snapshot:
    """The findings that a sheet records. A field is None if the sheet does not record it."""

    case_count: int | None
    scores: dict[str, dict[str, float]]
    """By metric and model. An undefined score is omitted."""
    settings: dict[str, str]
    """By option, those that change what a score measures; "" where one is not set."""
    filters: list[str]
    """The values of the option `only`."""
    last_periods: list[str | float] = field(default_factory=list)
    """Up to two, in order. The earlier one shows whether dates stand for months."""
    action_list: ActionList | None = None

    def serialize(self) -> str:
        """Return the JSON that the sheet stores. Its keys are part of the sheet format."""
        actions = None
        if self.action_list:
            actions = {
                "model": self.action_list.model,
                "series_heading": self.action_list.series_heading,
                "unit_value_heading": self.action_list.unit_value_heading,
                "shares": self.action_list.shares,
            }
        values = {
            "case_count": self.case_count,
            "scores": self.scores,
            "settings": self.settings,
            "filters": self.filters,
            "last_periods": self.last_periods,
            "action_list": actions,
        }
        return json.dumps(values)

    @classmethod
    def parse(cls, text: str) -> Snapshot:
        """Return the Snapshot that `serialize` wrote as `text`. Otherwise raise ValueError, TypeError or KeyError."""
        values = json.loads(text)
        action_list = None
        if actions := values["action_list"]:
            headings = actions["series_heading"], actions["unit_value_heading"]
            action_list = ActionList(actions["model"], *headings, actions["shares"])
        return cls(
            case_count=values["case_count"],
            scores=values["scores"],
            settings=values["settings"],
            filters=values["filters"],
            last_periods=values["last_periods"],
            action_list=action_list,
        )


def list_score_settings(dataset: Dataset, options: AnalysisOptions) -> dict[str, str]:
    """Return `Snapshot.settings`."""
    schema = dataset.column_schema
    indexes_by_side = {"observed": schema[Role.OBSERVED], "predicted": schema[Role.MODEL]}
    return {
        "observed": dataset.get_heading(Role.OBSERVED),
        "weights": dataset.get_heading(Role.WEIGHTS) or (SET_TO_UNKNOWN if schema[Role.WEIGHTS] else ""),
        "amounts": "observed" if schema.get_column(Role.OBSERVED) in schema.amount_columns else "",
        "sum_to": dataset.get_heading(Role.SUM_TO),
        "cap": "" if schema.cap is None else format_cell(schema.cap),
        "rebase": YES if schema.rebase else "",
        "missing_as_zero": " and ".join(
            side for side, indexes in indexes_by_side.items() if set(indexes) & set(schema.zero_filled_columns)
        ),
        "mase_scale": dataset.get_heading(Role.MASE_SCALE),
        "history": SET_TO_UNKNOWN if dataset.cases.scales and not schema[Role.MASE_SCALE] else "",
        **{name: "; ".join(sorted(options.load_keywords.get(name, ()))) for name in _RECORDED_OPTIONS},
        **{name: SET_TO_UNKNOWN if name in options.load_keywords else "" for name in _ROW_OPTIONS},
    }
