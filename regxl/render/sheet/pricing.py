"""The tables and the appendix section for pricing: dislocation, A/E by factor, lift and the Murphy diagram."""

from collections.abc import Iterable

from regxl.analysis.findings import Findings
from regxl.analysis.segments import SegmentKind
from regxl.render.explanation import collect_sentences
from regxl.render.formatting import shorten_names, shorten_text
from regxl.render.review_tables import format_band
from regxl.render.sentences import advice, format_label, format_model_names
from regxl.render.sheet.page import Page, Table, TableCell, TableColumn
from regxl.render.sheet.pricing_charts import PricingCharts
from regxl.render.sheet.styles import PERCENT, choose_number_format

_MAX_FACTORS = 4
_MAX_OTHER_CHALLENGERS = 2
"""The best challenger's dislocation is on page one."""
_MAX_FACTOR_LENGTH = 24
_MAX_HEADER_NAME_LENGTH = 14
_LIFT_CHARTS_PER_ROW = 3


def draw_pricing(page: Page, findings: Findings, charts: PricingCharts) -> None:
    if not findings.is_pricing:
        return
    page.write_heading("Pricing")
    for index in range(min(len(findings.experience), _MAX_FACTORS)):
        page.draw_table(build_experience_table(findings, index, charts), charts.plot_experience(index))
    if findings.experience:
        note = (
            "Above 100%, the rates are too low. About one level in twenty has an interval that misses 100% by chance "
            "alone. Red marks a level that is further off than chance explains."
        )
        if len(findings.experience) > _MAX_FACTORS:
            note += " REG_AVE gives the other factors."
        page.write_paragraph(note, "note")
    if decision := findings.decision:
        other_challengers = [model for model in charts.models if model not in (decision.current, decision.challenger)]
        for challenger in other_challengers[:_MAX_OTHER_CHALLENGERS]:
            page.draw_table(build_dislocation_table(findings, challenger), charts.plot_dislocation(challenger))
    _draw_lift(page, findings, charts)
    if len(findings.models) > 1:
        page.write_heading("Where the models disagree", "subheading")
        page.write_paragraphs(collect_sentences(findings, advice.describe_murphy_dominance), keeps_with_next=True)
        page.draw_charts([charts.plot_double_lift(), charts.plot_murphy()])


def _draw_lift(page: Page, findings: Findings, charts: PricingCharts) -> None:
    lift_charts = charts.plot_lifts()
    if not lift_charts:
        return
    page.write_heading("Lift: do the risks that a model rates higher really cost more?", "subheading")
    page.draw_charts(lift_charts, min(len(lift_charts), _LIFT_CHARTS_PER_ROW))
    lift = findings.lifts[findings.leader]
    columns = lift.weight, lift.observed, lift.predicted[findings.leader], lift.ratio
    table = Table(
        f"Lift for {format_model_names(findings, findings.leader)}, in bins of equal weight",
        [TableColumn("Bin", 1, "0", is_text=True), *_list_rate_headings(charts, lift.observed)],
        [*zip(range(1, len(lift.weight) + 1), *columns, strict=True)],
    )
    page.draw_table(table, charts.plot_lorenz())


def build_experience_table(findings: Findings, factor_index: int, charts: PricingCharts) -> Table:
    """Return the reviewed model's A/E by the levels of a factor, with the biased levels flagged."""
    experience, reviewed_model = findings.experience[factor_index], findings.reviewed_model
    estimates = experience.models[reviewed_model]
    biased_levels = [
        segment.level
        for segment in findings.segments
        if (segment.factor, segment.model) == (experience.factor, reviewed_model)
        and segment.finding in (SegmentKind.UNDER, SegmentKind.OVER)
    ]
    ratios = [
        TableCell(ratio, "flagged" if level in biased_levels else "")
        for ratio, level in zip(estimates.ratio, experience.levels, strict=True)
    ]
    labels = [format_label(findings, level) for level in experience.levels]
    factor = shorten_text(experience.factor, _MAX_FACTOR_LENGTH)
    return Table(
        f"Actual against expected by {factor}, for {format_model_names(findings, reviewed_model)}",
        [TableColumn(factor, is_text=True, is_label=True), *_list_rate_headings(charts, estimates.predicted)],
        [*zip(labels, experience.weight, experience.observed, estimates.predicted, ratios, strict=True)],
    )


def build_dislocation_table(findings: Findings, challenger: str) -> Table:
    """Return a row for each band of change that holds a policy."""
    names = shorten_names(findings.models, _MAX_HEADER_NAME_LENGTH)
    columns = [
        TableColumn("Change of rate", is_text=True),
        TableColumn("Policies", 1, "#,##0"),
        TableColumn("Share", 1, PERCENT),
    ]
    columns += [TableColumn(f"A/E of {names[model]}", 1, "0%") for model in (findings.reviewed_model, challenger)]
    rows = [
        (
            format_band(band),
            band.case_count,
            band.case_share,
            band.actual_to_expected,
            band.challenger_actual_to_expected,
        )
        for band in findings.dislocation[challenger]
        if band.case_count
    ]
    current, proposed = (format_model_names(findings, model) for model in (findings.reviewed_model, challenger))
    title = f"Dislocation from {current} to {proposed}"
    return Table(title, columns, rows)


def _list_rate_headings(charts: PricingCharts, rates: Iterable[float]) -> list[TableColumn]:
    number_format = choose_number_format(rates, 3)
    return [
        TableColumn(charts.get_weights_label()),
        TableColumn("Observed", 1, number_format),
        TableColumn("Predicted", 1, number_format),
        TableColumn("A/E", 1, PERCENT),
    ]
