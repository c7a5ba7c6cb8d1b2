"""The comparison sheet's charts, other than those for pricing."""

import math
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import wraps
from typing import Any, Concatenate

import numpy as np
from xlsxwriter.chart import Chart

from regxl.analysis.chart_data import BIN_COUNT, MAX_BARS, MAX_POINTS, ChartData, LinesByModel
from regxl.analysis.findings import Findings
from regxl.analysis.leads import Verdict
from regxl.analysis.over_time import ScoreTrend
from regxl.render.formatting import format_list, format_periods, shorten_names, shorten_text
from regxl.render.sheet.page import Page
from regxl.render.sheet.plots import (
    FONT,
    GRIDLINES,
    add_stored_series,
    build_error_bars,
    create_chart,
    get_bar_style,
    get_line_style,
    get_point_style,
)
from regxl.render.sheet.styles import GREY, RULE

SHARE_AXIS = {"min": 0, "max": 1, "num_format": "0%"}
_MAX_NAME_LENGTH = 20
_MAX_AXIS_CHARACTERS = 65
"""The characters that fit side by side along the axis of a half-width chart."""
_MAX_LARGE_MARKERS = 100
_MAX_TICK_COUNT = 5
_MAX_PERCENT_DECIMALS = 6
_UNBEATEN_COLOUR = "#8FC1E3"
_VERDICT_LABELS: dict[Verdict | None, str] = {
    **{verdict: verdict.value for verdict in Verdict},
    None: "best",
    Verdict.REAL: "worse",
    Verdict.FEW_CASES: "too close to call",
}


class Dimension(Enum):
    TIME = auto()
    HORIZON = auto()


_DIMENSION_PHRASES = {Dimension.TIME: "over time", Dimension.HORIZON: "by horizon"}


def get_verdict_label(verdict: Verdict | None) -> str:
    """Return how a model with `verdict` compares with the leader, whose own verdict is None."""
    return _VERDICT_LABELS[verdict]


def skip_repeated_plots[C: Charts, **P](
    method: Callable[Concatenate[C, P], Chart | None],
) -> Callable[Concatenate[C, P], Chart | None]:
    """Decorate `method` to return None for arguments that it has already plotted, so that no chart is repeated."""

    @wraps(method)
    def plot_if_new(self: C, /, *args: P.args, **kwargs: P.kwargs) -> Chart | None:
        key = (method.__name__, *args, *kwargs.items())
        if key in self.plotted_keys:
            return None
        self.plotted_keys.add(key)
        return method(self, *args, **kwargs)

    return plot_if_new


class Charts:
    """Chart factory with one colour for each model. A `plot_` method returns None if its chart does not apply."""

    def __init__(self, page: Page, findings: Findings) -> None:
        self.page = page
        self.findings = findings
        self.data = ChartData(findings)
        self.names = shorten_names(findings.models, _MAX_NAME_LENGTH)
        order = [findings.reviewed_model, *findings.get_ranking(findings.deciding_metric).order, *findings.models]
        self.models = tuple(model for model in dict.fromkeys(order) if model in self.data.models)
        """The charted models: the subject, then the others from the best down."""
        self.colours = {model: index for index, model in enumerate(self.models)}
        self.is_sampled = len(findings.cases) > MAX_POINTS
        self.plotted_keys: set[tuple[object, ...]] = set()

    @skip_repeated_plots
    def plot_gaps(self) -> Chart | None:
        """Plot how far each model is behind the leader, with the 95% interval."""
        rows, is_relative = self.data.list_gaps()
        if not rows:
            return None
        metrics = list(dict.fromkeys(row.metric for row in rows))
        # Bars are drawn from the bottom up.
        rows = rows[::-1]
        names = [self.names[row.model] + (f" on {row.metric}" if len(metrics) > 1 else "") for row in rows]
        labels = [f"{name}: {get_verdict_label(row.verdict)}" for name, row in zip(names, rows, strict=True)]
        _, _, gaps, lower, upper, _ = zip(*rows, strict=True)
        extent = find_extent([np.nan_to_num([*gaps, *lower, *upper])])
        x_axis: dict[str, Any] = {"name": "A 95% interval that crosses 0 could be chance", "major_gridlines": GRIDLINES}
        x_axis |= build_enclosing_axis(extent) | (build_percent_axis(extent) if is_relative else {})
        y_axis = {"major_gridlines": {"visible": False}, "major_tick_mark": "none"}
        chart = create_chart(
            self.page, "bar", f"Gap to the best model on {format_list(metrics)}", x_axis, y_axis, False
        )
        fills = [{"fill": {"color": RULE if row.verdict is Verdict.REAL else _UNBEATEN_COLOUR}} for row in rows]
        style = {"gap": 70, "points": fills, "x_error_bars": build_error_bars(self.page, gaps, lower, upper, None)}
        add_stored_series(self.page, chart, "Gap", labels, gaps, style)
        return chart

    @skip_repeated_plots
    def plot_residuals(self) -> Chart:
        points = self.data.sample_residuals()
        x_axis: dict[str, Any] = {"name": "Case" if self.findings.cases.errors_only else "Predicted"}
        x_axis |= build_offset_axis(find_extent(xs for xs, _ in points.values()))
        title = f"Residuals (a sample of {MAX_POINTS} cases)" if self.is_sampled else "Residuals"
        return self._plot_lines(title, x_axis, {"name": "Observed − predicted"}, points, self._get_point_style)

    def plot_error_distribution(self) -> Chart:
        unit = "cases" if self.findings.cases.weights is None else "weight"
        title = "Distribution of absolute errors" + (" (to the 95th percentile)" if self.is_sampled else "")
        y_axis = {"name": f"Share of {unit} at or below"} | SHARE_AXIS
        return self._plot_lines(
            title, {"name": "Absolute error", "min": 0}, y_axis, self.data.compute_error_distributions()
        )

    @skip_repeated_plots
    def plot_penalty_powers(self) -> Chart | None:
        conflict = self.findings.conflict
        if conflict is None or not conflict.crossovers:
            return None
        lines, crossover_scores, is_relative = self.data.score_penalty_powers(conflict)
        extent = find_extent(ys for _, ys in lines.values())
        y_axis: dict[str, Any] = {"name": "Score (lower is better)"} | build_offset_axis(extent)
        if is_relative:
            y_axis = {"name": "Score against the RMSE winner"} | build_percent_axis(extent)
        x_axis = {"name": "Penalty power (1 is MAE, 2 is RMSE)", "min": 1, "max": 2, "major_unit": 0.25}
        chart = self._plot_lines("Scores as large misses count for more", x_axis, y_axis, lines)
        powers = conflict.crossovers
        add_stored_series(
            self.page, chart, f"Crossover at {powers[0]:.2f}", powers, crossover_scores, get_point_style(None, 10)
        )
        return chart

    @skip_repeated_plots
    def plot_observed_against_predicted(self) -> Chart | None:
        if self.findings.cases.errors_only:
            return None
        points = self.data.pair_predicted_with_observed()
        extent = find_extent(values for pair in points.values() for values in pair)
        title = "Observed against predicted" + (f" (means of {BIN_COUNT} bins)" if self.is_sampled else "")
        x_axis, y_axis = ({"name": name} | build_offset_axis(extent) for name in ("Predicted", "Observed"))
        chart = self._plot_lines(title, x_axis, y_axis, points, self._get_point_style)
        add_stored_series(self.page, chart, "Perfect", extent, extent, get_line_style(None))
        return chart

    def plot_paired_differences(self) -> Chart | None:
        drivers, origin = self.findings.drivers, self.findings.cases.origin
        if drivers is None:
            return None
        gap_contributions = self.data.compute_gap_contributions()
        labels = [str(100 * bin_number // BIN_COUNT) for bin_number in range(1, BIN_COUNT + 1)]
        x_name = "Percentile of cases, by their difference"
        if len(self.findings.cases) <= MAX_BARS:
            labels = [str(origin.get_label(index)) for index in range(len(gap_contributions))]
            x_name = origin.noun.capitalize()
        y_axis = {"name": f"Part of the {drivers.metric} gap"}
        chart = create_chart(self.page, "column", "Paired differences", {"name": x_name}, y_axis)
        for model, values in zip(
            drivers.errors, (np.maximum(gap_contributions, 0), np.minimum(gap_contributions, 0)), strict=True
        ):
            style = get_bar_style(self.colours.get(model)) | {"overlap": 100}
            add_stored_series(self.page, chart, f"{self.names[model]} is better", labels, values, style)
        return chart

    @skip_repeated_plots
    def plot_scores(self, dimension: Dimension, models: tuple[str, ...]) -> Chart | None:
        """Plot the deciding metric along `dimension`, with the subject's usual range if the points are periods."""
        trend, latest = self._get_trend(dimension), self.findings.latest_period
        if trend is None:
            return None
        y_axis = {"num_format": "0%"} if self.findings.deciding_metric.as_percent else {}
        title = f"{trend.metric} {_DIMENSION_PHRASES[dimension]}"
        chart, labels = self._plot_trend(title, y_axis, trend, trend.scores, models)
        if dimension is Dimension.TIME and trend.span == 1 and latest and math.isfinite(latest.usual_upper):
            style = {"line": {"color": GREY, "width": 1, "dash_type": "round_dot"}}
            name = f"Usual range of {self.names[latest.model]}"
            for bound in (latest.usual_lower, latest.usual_upper):
                add_stored_series(self.page, chart, name, labels, [bound] * len(labels), style)
            chart.set_legend({"position": "bottom", "font": FONT, "delete_series": [len(chart.series) - 1]})
        return chart

    @skip_repeated_plots
    def plot_bias(self, dimension: Dimension, models: tuple[str, ...]) -> Chart | None:
        trend = self._get_trend(dimension)
        if trend is None or not self.findings.is_planning:
            return None
        y_axis = {"name": "Positive is over-forecast", "num_format": "0%"}
        return self._plot_trend(f"Bias {_DIMENSION_PHRASES[dimension]}", y_axis, trend, trend.bias, models)[0]

    def plot_means_over_time(self) -> Chart | None:
        trend = self.findings.over_time
        if trend is None or self.findings.cases.errors_only:
            return None
        title = "Observed and predicted over time"
        chart, labels = self._plot_trend(title, {"name": "Mean"}, trend, trend.predicted, self.models)
        add_stored_series(self.page, chart, "Observed", labels, trend.observed, get_line_style(None, has_markers=True))
        return chart

    def _get_trend(self, dimension: Dimension) -> ScoreTrend | None:
        return self.findings.over_time if dimension is Dimension.TIME else self.findings.by_horizon

    def _plot_trend(
        self,
        title: str,
        y_axis: dict[str, Any],
        trend: ScoreTrend,
        values: dict[str, tuple[float, ...]],
        models: Sequence[str],
    ) -> tuple[Chart, list[str]]:
        """Return a line chart of the `values` of `models`, and its category labels."""
        labels = [shorten_text(label, _MAX_NAME_LENGTH) for label in format_periods(trend.periods)]
        # A label wraps at its spaces.
        longest_word = max((len(word) for label in labels for word in label.split()), default=0)
        label_step = math.ceil(len(labels) * (longest_word + 1) / _MAX_AXIS_CHARACTERS)
        x_axis: dict[str, Any] = {"text_axis": True, "interval_unit": label_step}
        if trend.span > 1:
            x_axis["name"] = f"Each point covers {trend.span:,} periods, from the one named"
        chart = create_chart(self.page, "line", title, x_axis, y_axis)
        for model in models:
            if model in values:
                add_stored_series(
                    self.page, chart, self.names[model], labels, values[model], get_line_style(self.colours[model])
                )
        return chart, labels

    def _plot_lines(
        self,
        title: str,
        x_axis: dict[str, Any],
        y_axis: dict[str, Any],
        lines: LinesByModel,
        get_style: Callable[[int], dict[str, Any]] = get_line_style,
    ) -> Chart:
        chart = create_chart(self.page, "scatter", title, x_axis, y_axis, has_legend=len(self.colours) > 1)
        for model, (xs, ys) in lines.items():
            add_stored_series(self.page, chart, self.names[model], xs, ys, get_style(self.colours[model]))
        return chart

    def _get_point_style(self, colour_index: int) -> dict[str, Any]:
        is_sparse = len(self.findings.cases) * len(self.colours) < _MAX_LARGE_MARKERS
        return get_point_style(colour_index, 6 if is_sparse else 4)


def find_extent(arrays: Iterable[np.ndarray]) -> list[float]:
    """Return the minimum and the maximum over all `arrays`."""
    values = np.concatenate(list(arrays))
    return [float(values.min()), float(values.max())]


def build_offset_axis(extent: list[float]) -> dict[str, float]:
    """Return a round minimum for an axis of positive values, so that it need not start at 0."""
    lower, upper = extent
    if not 0 < upper - lower < math.inf or lower <= 0:
        return {}
    step = 10.0 ** math.floor(math.log10(upper - lower))
    return {"min": math.floor(lower / step) * step}


def build_enclosing_axis(extent: list[float]) -> dict[str, float]:
    """Return round limits that enclose `extent`. Automatic limits ignore error bars, and would cut them off."""
    lower, upper = extent
    if not 0 < upper - lower < math.inf:
        return {}
    min_step = (upper - lower) / _MAX_TICK_COUNT
    magnitude = 10.0 ** math.floor(math.log10(min_step))
    step = next(magnitude * factor for factor in (1, 2, 5, 10, 20) if magnitude * factor >= min_step)
    return {"min": math.floor(lower / step) * step, "max": math.ceil(upper / step) * step, "major_unit": step}


def build_percent_axis(extent: list[float]) -> dict[str, str]:
    """Return a percent format with enough decimals to tell the ticks apart."""
    tick = max(map(abs, extent)) / _MAX_TICK_COUNT or 1
    decimals = min(-2 - math.floor(math.log10(tick)), _MAX_PERCENT_DECIMALS)
    return {"num_format": f"0.{'0' * decimals}%" if decimals > 0 else "0%"}
