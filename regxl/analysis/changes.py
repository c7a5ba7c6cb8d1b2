"""What changed since an earlier comparison sheet, and what cannot be compared with it."""

from dataclasses import dataclass
from enum import Enum
from operator import attrgetter

import numpy as np

from regxl.analysis.metric_ranking import build_metric_ranking
from regxl.analysis.snapshot import SET_TO_UNKNOWN, Snapshot
from regxl.cells.table import normalize_header
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.inference.conditions import split_condition


@dataclass(frozen=True)
class ScoreChange:
    score: float
    previous_score: float | None
    """None where the earlier sheet has no score that can be compared."""


@dataclass(frozen=True)
class SettingChange:
    option: str
    value: str
    previous_value: str
    """Either is "" where the option is not set, and SET_TO_UNKNOWN where its value is not recorded."""


class ActionListStatus(Enum):
    COMPARED = "compared"
    ABSENT = "there is no action list"
    NOT_RECORDED = "the earlier sheet records none"
    DIFFERENT = "the earlier one is of another model, other series or other settings"


@dataclass(frozen=True)
class SincePrevious:
    source: str
    """The earlier sheet or file."""
    case_count: int
    previous_case_count: int | None
    period: str | float | None
    previous_period: str | float | None
    """The latest period of each sheet."""
    changed_settings: tuple[SettingChange, ...]
    """With any of these, no score, leader or action list is compared."""
    metric: str
    scores: dict[str, ScoreChange]
    leaders: tuple[str, ...]
    previous_leaders: tuple[str, ...]
    """On `metric`. Empty if the earlier scores on it are not recorded, or cannot be compared."""
    new_models: tuple[str, ...]
    removed_models: tuple[str, ...]
    action_list: ActionListStatus
    entered: tuple[str, ...]
    left: tuple[str, ...]
    """The groups that are new on the action list, and those that are no longer on it."""
    previous_shares: dict[str, float]
    """The earlier action list, largest first. These three are empty unless it is compared."""


def compare_snapshots(
    snapshot: Snapshot, candidates: dict[str, Snapshot], scorer: Scorer, metric: Metric, time_headings: list[str]
) -> SincePrevious:
    """Return the changes since the candidate that shares most models with `scorer`. The last candidate wins a tie."""
    ranking = build_metric_ranking(scorer, metric)
    models = list(ranking.scores)
    source = max(reversed(candidates), key=lambda name: len(set(_list_models(candidates[name])) & set(models)))
    previous = candidates[source]
    changed_settings = _compare_settings(snapshot, previous, time_headings)
    previous_scores = {} if changed_settings else previous.scores.get(metric.label, {})
    status = _get_action_list_status(snapshot, previous, has_changed_settings=bool(changed_settings))
    shares: dict[str, float] = {}
    previous_shares: dict[str, float] = {}
    if status is ActionListStatus.COMPARED and snapshot.action_list and previous.action_list:
        shares, previous_shares = snapshot.action_list.shares, previous.action_list.shares
    return SincePrevious(
        source=source,
        case_count=snapshot.case_count or 0,
        previous_case_count=previous.case_count,
        period=next(reversed(snapshot.last_periods), None),
        previous_period=next(reversed(previous.last_periods), None),
        changed_settings=changed_settings,
        metric=metric.label,
        scores={model: ScoreChange(score, previous_scores.get(model)) for model, score in ranking.scores.items()},
        leaders=ranking.best,
        previous_leaders=_find_leaders(scorer, metric, previous_scores),
        new_models=tuple(model for model in models if model not in _list_models(previous)),
        removed_models=tuple(model for model in _list_models(previous) if model not in models),
        action_list=status,
        entered=tuple(group for group in shares if group not in previous_shares),
        left=tuple(group for group in previous_shares if group not in shares),
        previous_shares=previous_shares,
    )


def _list_models(snapshot: Snapshot) -> list[str]:
    return list(dict.fromkeys(model for scores in snapshot.scores.values() for model in scores))


def _find_leaders(scorer: Scorer, metric: Metric, scores: dict[str, float]) -> tuple[str, ...]:
    if not scores:
        return ()
    models = list(scores)
    return tuple(models[index] for index in scorer.find_best_scores(metric, np.array(list(scores.values()))))


def _compare_settings(snapshot: Snapshot, previous: Snapshot, time_headings: list[str]) -> tuple[SettingChange, ...]:
    """Return the settings that differ. A setting that `previous` does not record counts as unchanged."""
    pairs = {name: (value, previous.settings.get(name, value)) for name, value in snapshot.settings.items()}
    pairs["only"] = _format_filters(snapshot.filters, time_headings), _format_filters(previous.filters, time_headings)
    return tuple(SettingChange(name, *values) for name, values in pairs.items() if not _are_equivalent(*values))


def _format_filters(filters: list[str], time_headings: list[str]) -> str:
    """Return `filters` in a canonical form, without conditions on `time_headings`, which change with each review."""
    excluded_headings = set(map(normalize_header, time_headings))
    conditions = {
        f"{name.strip()}{operator}{value}"
        for text in filters
        for name, operator, value in split_condition(text)[:1]
        if normalize_header(name) not in excluded_headings
    }
    return "; ".join(sorted(conditions, key=str.casefold))


def _are_equivalent(value: str, other_value: str) -> bool:
    if SET_TO_UNKNOWN in (value, other_value):
        return bool(value and other_value)
    return value.casefold() == other_value.casefold()


def _get_action_list_status(snapshot: Snapshot, previous: Snapshot, has_changed_settings: bool) -> ActionListStatus:
    actions, previous_actions = snapshot.action_list, previous.action_list
    if actions is None:
        return ActionListStatus.ABSENT
    if previous_actions is None:
        return ActionListStatus.NOT_RECORDED
    get_definition = attrgetter("model", "series_heading", "unit_value_heading")
    if has_changed_settings or get_definition(actions) != get_definition(previous_actions):
        return ActionListStatus.DIFFERENT
    return ActionListStatus.COMPARED
