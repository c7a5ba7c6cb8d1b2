"""The charts for pricing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xlsxwriter.chart import Chart

from regxl.analysis.lift import Lift
from regxl.render.formatting import shorten_text
from regxl.render.review_tables import format_band
from regxl.render.sentences import format_label
from regxl.render.sheet.charts import (
    SHARE_AXIS,
    Charts,
    build_enclosing_axis,
    build_offset_axis,
    find_extent,
    skip_repeated_plots,
)
from regxl.render.sheet.plots import (
    FONT,
    add_stored_series,
    build_error_bars,
    create_chart,
    get_line_style,
    get_point_style,
)

_MAX_MODELS = 2
_MAX_BOUND_MULTIPLE = 3
"""The axis ends at this multiple of the highest A/E at most, so that one wide interval cannot compress the points."""
_WEIGHT_AXIS_MULTIPLE = 2
"""The exposure axis reaches this multiple of the tallest bar, which keeps the bars below most of the points."""
_MAX_LEVEL_LENGTH = 14


class PricingCharts(Charts):
    @skip_repeated_plots
    def plot_experience(self, factor_index: int) -> Chart:
        """Plot A/E by the levels of a factor: the subject's with its intervals, and the best rival's."""
        findings = self.findings
        experience = findings.experience[factor_index]
        ratios = {model: experience.models[model].ratio for model in self.models[:_MAX_MODELS]}
        labels = [shorten_text(format_label(findings, level), _MAX_LEVEL_LENGTH) for level in experience.levels]
        subject = experience.models[findings.reviewed_model]
        title = f"A/E by {shorten_text(experience.factor)}"
        chart = self._plot_ratios(title, labels, ratios, subject.lower, subject.upper)
        self._add_weight_bars(chart, labels, experience.weight, "#,##0")
        return chart

    def plot_dislocation(self, challenger: str) -> Chart:
        """Plot the current model's A/E, with its intervals, and the challenger's, in each band of change."""
        bands = [band for band in self.findings.dislocation[challenger] if band.case_count]
        labels = [format_band(band) for band in bands]
        ratios = {
            self.findings.reviewed_model: [band.actual_to_expected for band in bands],
            challenger: [band.challenger_actual_to_expected for band in bands],
        }
        lower, upper = zip(*(band.interval for band in bands), strict=True)
        chart = self._plot_ratios("A/E by change of rate", labels, ratios, lower, upper)
        self._add_weight_bars(chart, labels, [band.weight_share for band in bands], "0%")
        return chart

    def _plot_ratios(
        self,
        title: str,
        labels: Sequence[str],
        ratios: dict[str, Any],
        lower: Sequence[float],
        upper: Sequence[float],
    ) -> Chart:
        """Plot `ratios`, with intervals from `lower` to `upper` for the first model. The axis title notes clipping."""
        highest_bound = np.nan_to_num(upper).max()
        lowest_ratio, highest_ratio = find_extent(map(np.nan_to_num, [[0, 1], *ratios.values()]))
        axis_top = max(highest_ratio, min(highest_bound, _MAX_BOUND_MULTIPLE * highest_ratio))
        y_axis: dict[str, Any] = build_enclosing_axis([min(lowest_ratio, np.nan_to_num(lower).min()), axis_top])
        maximum = y_axis.get("max", highest_bound)
        name = f"A/E, intervals cut at {maximum:.0%}" if highest_bound > maximum else "A/E, with 95% intervals"
        chart = create_chart(self.page, "line", title, {}, y_axis | {"name": name, "num_format": "0%"})
        for index, (model, values) in enumerate(ratios.items()):
            colour_index = self.colours.get(model)
            style = get_point_style(colour_index, 5 if index else 7)
            if index == 0:
                style["y_error_bars"] = build_error_bars(
                    self.page, values, lower, np.minimum(upper, maximum), colour_index
                )
            add_stored_series(self.page, chart, self.names[model], labels, values, style)
        add_stored_series(self.page, chart, "100%", labels, [1] * len(labels), get_line_style(None))
        return chart

    def _add_weight_bars(
        self, chart: Chart, labels: Sequence[str], weights: Sequence[float], number_format: str
    ) -> None:
        bars, name = self.page.workbook.add_chart({"type": "column"}), self.get_weights_label()
        style = {"fill": {"color": "#9AA7B6", "transparency": 60}, "gap": 40, "y2_axis": True}
        add_stored_series(self.page, bars, name, labels, weights, style)
        axis = {"name": f"{name} (bars)", "name_font": FONT, "num_font": FONT, "num_format": number_format}
        bars.set_y2_axis(
            axis | {"line": {"none": True}} | build_enclosing_axis([0, _WEIGHT_AXIS_MULTIPLE * max(weights)])
        )
        chart.combine(bars)

    def get_weights_label(self) -> str:
        if self.findings.is_exposure_weighted:
            return "Exposure"
        return "Cases" if self.findings.cases.weights is None else "Weight"

    def plot_lifts(self) -> list[Chart]:
        """Plot each model's lift on one scale. A flat rate has one bin, and gets no chart."""
        lifts = {model: self.findings.lifts[model] for model in self.models}
        lifts = {model: lift for model, lift in lifts.items() if len(lift.weight) > 1}
        means = [values for lift in lifts.values() for values in (lift.observed, *lift.predicted.values())]
        y_axis = build_enclosing_axis(find_extent([np.zeros(1), *means]))
        x_name = "Bin, from the lowest prediction"
        return [self._plot_bins(f"Lift: {self.names[model]}", x_name, y_axis, lift) for model, lift in lifts.items()]

    @skip_repeated_plots
    def plot_double_lift(self) -> Chart | None:
        lift = self.findings.double_lift
        if lift is None or len(lift.weight) == 1:
            return None
        numerator, denominator = (self.names[model] for model in lift.predicted)
        x_name = f"Bin, from the lowest ratio of {numerator} to {denominator}"
        return self._plot_bins("Double lift: the better model follows Observed", x_name, {}, lift)

    def plot_lorenz(self) -> Chart | None:
        lines = self.data.compute_lorenz_curves()
        if not lines:
            return None
        x_axis = {"name": "Share of weight, from the lowest prediction", "major_unit": 0.2} | SHARE_AXIS
        y_axis = {"name": "Share of observed total"} | SHARE_AXIS
        chart = self._plot_lines("Lorenz curves (lower is better)", x_axis, y_axis, lines)
        add_stored_series(self.page, chart, "No lift", [0, 1], [0, 1], get_line_style(None))
        return chart

    def plot_murphy(self) -> Chart:
        lines = self.data.compute_murphy_curves()
        x_axis: dict[str, Any] = {"name": "Rate that separates high risks from low"}
        x_axis |= build_offset_axis(find_extent(xs for xs, _ in lines.values()))
        y_name = f"Loss minus {self.names[self.findings.leader]}'s" if len(lines) > 1 else "Loss"
        return self._plot_lines("Murphy diagram (lower is better)", x_axis, {"name": y_name}, lines)

    def _plot_bins(self, title: str, x_name: str, y_axis: dict[str, Any], lift: Lift) -> Chart:
        chart = create_chart(self.page, "line", title, {"name": x_name}, y_axis)
        bins = range(1, len(lift.observed) + 1)
        add_stored_series(self.page, chart, "Observed", bins, lift.observed, get_line_style(None, has_markers=True))
        for model, means in lift.predicted.items():
            add_stored_series(
                self.page, chart, self.names[model], bins, means, get_line_style(self.colours.get(model, 0), True)
            )
        return chart
