"""Parsing and formatting of metric names."""

import copyreg
import re
from difflib import get_close_matches

from regxl.core.metric import Metric
from regxl.core.metrics import DEVIANCE, MAE, MAXAE, MEDAE, METRICS, PINBALL, R2, WAPE
from regxl.core.quantiles import COVERAGE, WIS, WQL
from regxl.errors import InputError

_ALL_METRICS = (*METRICS, WIS, WQL, COVERAGE)
_ALIASES = (
    (R2, "r² r^2 rsquared"),
    (WAPE, "wmape weightedmape"),
    (MAE, "mad meanabsolutedeviation"),
    (MEDAE, "mdae"),
    (MAXAE, "maxerror"),
    (PINBALL, "quantile quantileloss"),
    (DEVIANCE, "tweedie tweediedeviance"),
    (DEVIANCE.bind_parameter(1), "poisson poissondeviance"),
    (DEVIANCE.bind_parameter(2), "gamma gammadeviance"),
)
_NAME_AND_VALUE = re.compile(r"([^(]+)(?:\(\s*([-+]?[0-9]*[.,]?[0-9]+(?:e[-+]?[0-9]+)?)\s*(%?)\s*\))?")
_MAX_PARSED_LENGTH = 100
_MAX_QUOTED_LENGTH = 30


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_/'’-]", "", name.casefold().removeprefix("reg_"))


_METRICS_BY_NAME = {
    _normalize_name(name): metric for metric in _ALL_METRICS for name in (metric.name, metric.title)
} | {name: metric for metric, names in _ALIASES for name in names.split()}


def parse_metric(text: str) -> Metric:
    """Return the metric that `text` names, such as `mae`, `wMAPE`, `Poisson`, `Deviance(1.5)` or `Pinball(90%)`.

    Raise InputError for an unknown name, and for a missing, unexpected or invalid parameter."""
    text = str(text)
    folded_text = text.strip().casefold()[:_MAX_PARSED_LENGTH]
    match = _NAME_AND_VALUE.fullmatch(folded_text)
    name = _normalize_name(folded_text.partition("(")[0])
    metric = _METRICS_BY_NAME.get(name)
    if match is None or metric is None:
        raise _build_unknown_metric_error(text, name)
    _, value_text, percent_sign = match.groups()
    if metric.parameter is None or metric.value is not None:
        if value_text:
            raise InputError(
                f'{text.partition("(")[0].strip()} takes no parameter. Omit "({value_text}{percent_sign})".'
            )
        return metric
    if not value_text:
        raise InputError(f"{metric.name} needs its {metric.parameter.name}, as in {format_metric_name(metric)}.")
    value = float(value_text.replace(",", "."))
    return metric.bind_parameter(value / 100 if percent_sign else value)


def _build_unknown_metric_error(text: str, normalized_name: str) -> InputError:
    matches = get_close_matches(normalized_name, _METRICS_BY_NAME, 1)
    hint = f" Did you mean {format_metric_name(_METRICS_BY_NAME[matches[0]])}?" if matches else ""
    names = ", ".join(metric.name for metric in _ALL_METRICS)
    return InputError(f'"{text[:_MAX_QUOTED_LENGTH]}" is not a metric.{hint} Use one of {names}.')


def parse_metrics(text: str) -> list[Metric]:
    """Return the metrics of a list such as `MAE, RMSE; Deviance(1,5)`."""
    return [parse_metric(name) for name in re.findall(r"(?:[^,;(]|\([^)]*\)?)+", text) if name.strip()]


def _unpickle_metric(name: str, value: float | None) -> Metric:
    metric = _METRICS_BY_NAME[_normalize_name(name)]
    return metric if value is None else metric.bind_parameter(value)


# A Metric holds lambdas, so it is pickled by name.
copyreg.pickle(Metric, lambda metric: (_unpickle_metric, (metric.name, metric.value)))


def format_metric_name(metric: Metric) -> str:
    """Return a name that `parse_metric` accepts, with the example value for an unbound parameter."""
    return f"{metric.name}({metric.parameter.example:g})" if metric.parameter and metric.value is None else metric.label
