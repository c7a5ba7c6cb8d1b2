"""The table of roles and settings, which defines the command's options, Python's keywords and a sheet's cells."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import partial
from typing import Any, Literal

from regxl.cells.python_values import convert_to_cell
from regxl.cells.values import format_cell, read_number, read_positive_integer
from regxl.core.metric import Metric
from regxl.core.metric_names import parse_metric, parse_metrics
from regxl.errors import ErrorValue, InputError

type Keywords = dict[str, tuple[str, ...]]
"""Options by name, with their values as a user would type them. A switch is yes or no."""

NONE = "none"
YES = "yes"
NO = "no"
_TRUE_TEXTS = (YES, "true", "1")
_FALSE_TEXTS = (NO, "false", "0")
SIDES = {"observed": (True, False), "predicted": (False, True), "both": (True, True), "none": (False, False)}
"""Whether an option applies to the observed values, and whether to the predictions."""
ADDITIVE_OPTIONS = ("only", "leave_out", "keep", "missing_value", "ignore_check")
"""A proposed value of these adds to the user's own. That of any other option replaces it."""


@dataclass(frozen=True)
class Option:
    name: str
    """Python's keyword. The command spells it with dashes."""
    label: str
    help: str
    metavar: Literal["COL", "NAME", "TEXT", "N", "X", "FILE", "COL=VALUE", "SIDES", "ROWS", ""] = "COL"
    """Empty for a switch."""
    is_repeatable: bool = False
    stored_key: str = ""
    """Its key on a comparison sheet, if that is not its name. Either way, the key is part of the stored format."""
    is_cli_option: bool = True
    parse: Callable[[Any], Any] = str
    """Converts the user's value, which is a tuple of strings if the option is repeatable."""


class Role(Enum):
    """The role of a column. Each value is the option that assigns it."""

    OBSERVED = Option("observed", "Observed", "The observed values.")
    MODEL = Option("model", "Models", "A model's predictions. Repeat it for each.", is_repeatable=True)
    WEIGHTS = Option("weights", "Weights", 'The weights, or "none".')
    EXPOSURE = Option("exposure", "Exposure", "The weights, and the divisor that turns amounts into rates.")
    KEY = Option(
        "key",
        "Keys",
        "What identifies a case. Repeat it for each column. A=B if two tables differ.",
        is_repeatable=True,
    )
    TIME = Option("time", "Time", 'The period of each case, or "none".', is_repeatable=True)
    GROUP = Option(
        "by", "Groups", "Score each group too. Repeat it for each combination.", is_repeatable=True, stored_key="groups"
    )
    CLUSTER = Option(
        "cluster",
        "Clusters",
        'Rows that share a label are related, or "none".',
        is_repeatable=True,
        stored_key="clusters",
    )
    SUM_TO = Option(
        "sum_to", "Sum to", "Sum the rows that share these labels, then score the sums.", is_repeatable=True
    )
    MASE_SCALE = Option("mase_scale", "MASE scale", "Each row's naive MAE, for MASE.")
    UNIT_VALUE = Option("unit_value", "Unit value", "The value of one unit, to give errors in money too.")


CASE_NUMBER_ROLES = (Role.WEIGHTS, Role.EXPOSURE, Role.MASE_SCALE, Role.UNIT_VALUE)
"""The roles that take one column of numbers, which describe the case and are not scored."""
NUMERIC_ROLES = (Role.OBSERVED, Role.MODEL, *CASE_NUMBER_ROLES)
"""The cells of the other roles are labels."""


def _declare_option(default: Any, label: str, help: str, metavar: str, name: str = "", **attributes: Any) -> Any:
    """Return a dataclass field that is also an option. An empty `name` means the field's own name."""
    return field(default=default, metadata={"option": Option(name, label, help, metavar, **attributes)})  # type: ignore[arg-type]


def _declare_text_list(label: str, help: str, metavar: str) -> Any:
    return _declare_option((), label, help, metavar, is_repeatable=True, parse=tuple)


def _declare_switch(label: str, help: str) -> Any:
    return _declare_option(False, label, help, "", parse=partial(_parse_boolean, label))


def _parse_boolean(label: str, value: Any) -> bool:
    """Return `value` as a boolean. Raise InputError, naming the option `label`, for unrecognized text."""
    if not isinstance(value, str):
        return bool(value)
    text = value.strip().casefold()
    if text not in _TRUE_TEXTS + _FALSE_TEXTS:
        raise InputError(f'The setting "{label}" must be yes or no, not "{value}".')
    return text in _TRUE_TEXTS


def _declare_choice(label: str, help: str, choices: Collection[str]) -> Any:
    def parse_choice(text: str) -> str:
        choice = str(text).strip().casefold()
        if choice not in choices:
            raise InputError(f'{label} must be one of {", ".join(choices)}, not "{text}".')
        return choice

    return _declare_option("", label, help, "SIDES", parse=parse_choice)


def _parse_missing_values(texts: Iterable[str]) -> tuple[float, ...]:
    return tuple(read_number(text, "The missing-value code") for text in texts)


def _parse_cap(value: Any) -> float:
    cap = read_number(convert_to_cell(value), "The cap")
    if not cap > 0:
        raise InputError(f"The cap must be above 0, not {cap:g}.", ErrorValue.NUM)
    return cap


def _parse_metric_list(names: Iterable[str]) -> tuple[Metric, ...]:
    return tuple(parse_metrics(",".join(names)))


_parse_season = partial(read_positive_integer, name="The season", default=1)
_parse_period_count = partial(read_positive_integer, name="The number of last periods", default=1)
_parse_horizon = partial(read_positive_integer, name="The horizon", default=1)


@dataclass(frozen=True)
class LoadOptions:
    """The user's options for loading the data. A role that is absent is inferred; an empty one is turned off."""

    roles: dict[Role, tuple[str, ...]] = field(default_factory=dict)
    """Each column by its heading, its letter or, in a long table, its label."""
    baseline: str = ""
    current: str = ""
    """The analysis options of those names, since each is scored even if it is not among the models."""
    independent: bool = False
    """The analysis option of that name, since independent rows need no series or periods."""
    rivals: bool = False
    """Whether each column is a separate model even if it is headed like a quantile, as on a sheet of format 1."""
    sheet: tuple[str, ...] = _declare_text_list(
        "Sheet", "A sheet or range: Data!A3:F90. Repeat it to join several.", "NAME"
    )
    model_column: tuple[str, ...] = _declare_text_list("Model column", 'Its labels name the models. Or "none".', "COL")
    quantile_column: str = _declare_option("", "Quantile column", 'It holds quantile levels. Or "none".', "COL")
    only: tuple[str, ...] = _declare_text_list(
        "Only", "Use just these rows; also with !=, <, <=, > and >=. Repeat it for more.", "COL=VALUE"
    )
    last: int | None = _declare_option(
        None, "Last periods", "Use the last N periods with observed values.", "N", parse=_parse_period_count
    )
    errors: bool = _declare_switch("Signed errors", "The models' columns hold signed errors.")
    amounts: str = _declare_choice("Amounts", "Which are amounts or counts: observed, predicted, both or none.", SIDES)
    missing_value: tuple[float, ...] = _declare_option(
        (),
        "Missing-value codes",
        "A number that stands for a missing value.",
        "X",
        is_repeatable=True,
        parse=_parse_missing_values,
    )
    missing_as_zero: str = _declare_choice("Missing as zero", "Where a blank is 0: observed, predicted or both.", SIDES)
    cap: float | None = _declare_option(
        None, "Cap", "Cap each observed value, or with exposure each amount.", "X", parse=_parse_cap
    )
    rebase: bool = _declare_switch("Rebase", "Scale each model so that its A/E is 1.")
    history: Any = _declare_option(
        None, "History", "Each series' past, for MASE and RMSSE.", "FILE", parse=lambda value: value
    )
    season: int | None = _declare_option(
        None, "Season", "The periods in a season of the history, such as 12.", "N", parse=_parse_season
    )
    visible: bool = _declare_switch("Visible rows only", "Leave out hidden and filtered rows.")
    leave_out: tuple[str, ...] = _declare_text_list(
        "Rows to leave out", "Not cases: a label, or row numbers such as 5,9-12.", "ROWS"
    )
    keep: tuple[str, ...] = _declare_text_list(
        "Rows to keep", "Rows that are cases, though they look like summaries.", "ROWS"
    )
    ignore_check: tuple[str, ...] = _declare_text_list(
        "Checks to ignore", "Overrule this data check, such as leak.", "NAME"
    )

    def __getitem__(self, role: Role) -> tuple[str, ...]:
        return self.roles.get(role, ())

    def get_name(self, role: Role) -> str:
        """Return the first column that has `role`, or ""."""
        return next(iter(self[role]), "")

    def with_keywords(self, keywords: Keywords) -> LoadOptions:
        """Return these options with `keywords` applied, as `merge_keywords` applies them."""
        current_keywords = {name: values for name, values in format_options(self).items() if name in keywords}
        parsed_options, _ = read_options(merge_keywords(current_keywords, keywords))
        settings = {name: getattr(parsed_options, name) for name in keywords if name in _LOAD_OPTIONS}
        return replace(self, roles=self.roles | parsed_options.roles, **settings)


def check_season(season: int | None, history: object) -> None:
    """Raise InputError if `season` is given without `history`."""
    if season is not None and history is None:
        raise InputError(f"season={season} requires history. Pass history, or omit season.")


def check_independence(independent: bool, has_clusters: bool) -> None:
    """Raise InputError if the rows are declared both independent and clustered."""
    if independent and has_clusters:
        raise InputError("Rows cannot be both independent and in clusters. Omit the option independent or cluster.")


@dataclass(frozen=True)
class AnalysisOptions:
    """The user's options for analysing the loaded data."""

    metrics: tuple[Metric, ...] = ()
    """The rows of the score table; the standard five if empty."""
    priority: Metric | None = _declare_option(
        None,
        "Priority metric",
        'The metric that matters most, such as MAE or "Deviance(1.5)".',
        "NAME",
        name="metric",
        stored_key="priority",
        parse=parse_metric,
    )
    also: tuple[Metric, ...] = _declare_option(
        (),
        "More metrics",
        'More metrics, such as "WAPE, R2".',
        "NAME",
        is_repeatable=True,
        stored_key="metrics",
        parse=_parse_metric_list,
    )
    current: str = _declare_option("", "Current model", 'The model in use, to keep or replace. Or "none".', "COL")
    baseline: str = _declare_option("", "Baseline model", 'The model that the others must beat. Or "none".', "COL")
    units: str = _declare_option("", "Units", "The units of the observed values.", "TEXT")
    weights_meaning: str = _declare_option(
        "", "What the weights mean", "Such as exposure in years.", "TEXT", is_cli_option=False
    )
    horizon: int | None = _declare_option(
        None, "Horizon", "Periods ahead, for rows in time order.", "N", parse=_parse_horizon
    )
    independent: bool = _declare_switch("Independent rows", "Test as if the rows were unrelated.")
    previous: Any = _declare_option(
        None,
        "Previous sheet",
        "An earlier comparison sheet, to report what changed.",
        "FILE",
        parse=lambda value: value,
    )
    """A path; and once that is resolved, the Snapshot of each comparison sheet there, by name."""
    load_keywords: Keywords = field(default_factory=dict)
    """The load options as they were given, which a Snapshot records and a Dataset does not."""
    inferred: frozenset[str] = frozenset()
    """Those of `current` and `baseline` that the user omitted, and that were inferred from a model's heading."""


def _collect_options(options_class: Any) -> dict[str, Option]:
    """Return the options that the dataclass `options_class` declares, by attribute name."""
    options = {member.name: member.metadata["option"] for member in fields(options_class) if member.metadata}
    return {attribute: replace(option, name=option.name or attribute) for attribute, option in options.items()}


_LOAD_OPTIONS = _collect_options(LoadOptions)
_ANALYSIS_OPTIONS = _collect_options(AnalysisOptions)
OPTIONS = {
    option.name: option
    for option in (*(role.value for role in Role), *_LOAD_OPTIONS.values(), *_ANALYSIS_OPTIONS.values())
}
SETTING_OPTIONS = tuple(_ANALYSIS_OPTIONS.values())


def read_options(keywords: dict[str, Any]) -> tuple[LoadOptions, AnalysisOptions]:
    """Return the options that `keywords` give by name. None, False and empty values count as omitted.

    Raise InputError for an unknown name or an invalid value."""
    if unknown_names := keywords.keys() - OPTIONS.keys():
        raise InputError(f"There is no option {min(unknown_names)}. The options are {', '.join(OPTIONS)}.")
    values = {name: _list_values(OPTIONS[name], value) for name, value in keywords.items()}

    def parse_fields(options: dict[str, Option]) -> dict[str, Any]:
        return {
            attribute: option.parse(tuple(map(str, items)) if option.is_repeatable else items[0])
            for attribute, option in options.items()
            if (items := values.get(option.name))
        }

    roles = {role: tuple(map(str, values[role.value.name])) for role in Role if values.get(role.value.name)}
    for role, names in roles.items():
        if role not in (Role.OBSERVED, Role.MODEL) and names[0].casefold() == NONE:
            roles[role] = ()
    analysis_options = AnalysisOptions(**parse_fields(_ANALYSIS_OPTIONS))
    check_independence(analysis_options.independent, bool(roles.get(Role.CLUSTER)))
    shared_values = analysis_options.baseline, analysis_options.current, analysis_options.independent
    load_options = LoadOptions(roles, *shared_values, **parse_fields(_LOAD_OPTIONS))
    return load_options, replace(analysis_options, load_keywords=format_options(load_options))


def _list_values(option: Option, value: Any) -> list[Any]:
    """Return the non-empty items of `value`. Raise InputError if there are several and `option` is not repeatable."""
    is_array = option.name != "history" and hasattr(value, "tolist") and hasattr(value, "__len__")
    items = value if is_array or isinstance(value, list | tuple) else [value]
    items = [item for item in items if item is not None and item is not False]
    items = [item for item in items if not (isinstance(item, str) and not item.strip())]
    if len(items) > 1 and not option.is_repeatable:
        raise InputError(f"{option.label} takes one value, not {len(items)}. Give {option.name} once.")
    return items


def format_options(options: LoadOptions) -> Keywords:
    """Return the keywords that `read_options` parses to `options`, without the history, which may be a table."""
    keywords = {role.value.name: names or (NONE,) for role, names in options.roles.items()}
    for name in _LOAD_OPTIONS.keys() - {"history"}:
        value = getattr(options, name)
        if value is True:
            keywords[name] = (YES,)
        elif value:
            keywords[name] = tuple(map(_format_value, value if isinstance(value, tuple) else [value]))
    return keywords


def _format_value(value: str | float) -> str:
    return format_cell(value) if isinstance(value, float) else str(value)


def merge_keywords(keywords: Keywords, changes: Keywords) -> Keywords:
    """Return `keywords` with `changes` applied; see ADDITIVE_OPTIONS."""
    merged = keywords | changes
    for name in changes.keys() & keywords.keys() & set(ADDITIVE_OPTIONS):
        merged[name] = tuple(dict.fromkeys([*keywords[name], *changes[name]]))
    return merged
