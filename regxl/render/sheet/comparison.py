"""The comparison sheet from top to bottom: page one, the appendix, and the Setup panel."""

from xlsxwriter import Workbook

from regxl.analysis.findings import Findings
from regxl.render.sheet import five_steps
from regxl.render.sheet.changes import draw_changes, store_snapshot
from regxl.render.sheet.check import draw_check
from regxl.render.sheet.context import HostAdditions, SheetContext
from regxl.render.sheet.diagnosis import draw_diagnosis
from regxl.render.sheet.groups import draw_groups, draw_long_group_table
from regxl.render.sheet.intervals import draw_intervals
from regxl.render.sheet.page import Page
from regxl.render.sheet.planning import VALUE_COLUMN_COUNT, draw_over_time, draw_value_added
from regxl.render.sheet.pricing import draw_pricing
from regxl.render.sheet.pricing_charts import PricingCharts
from regxl.render.sheet.record import draw_record
from regxl.render.sheet.setup_panel import draw_setup_panel
from regxl.render.sheet.styles import Styles
from regxl.render.sheet.summary import draw_summary
from regxl.render.sheet.summary_prose import format_title

_COLUMN_WIDTHS = (200, *[106] * VALUE_COLUMN_COUNT)


def draw_sheet(workbook: Workbook, name: str, findings: Findings, context: SheetContext) -> HostAdditions:
    """Add the comparison sheet `name` to `workbook`. Return the names and formulas that the host must add."""
    page = Page(workbook, Styles(workbook), name, _COLUMN_WIDTHS)
    additions = HostAdditions()
    charts = PricingCharts(page, findings)
    title = format_title(findings, context)
    title_row = page.row
    page.write_paragraph(title, "page_title")
    notice_row = page.row
    if context.controls is None:
        page.add_spacing(4)
    else:
        _reserve_notice(page)
    draw_summary(page, findings, charts, title)
    page.break_page()
    _draw_appendix(page, findings, charts)
    if context.controls is not None:
        draw_check(page, findings, context.controls, notice_row, additions)
    draw_record(page, findings, context)
    printed_row_count = page.row
    if context.controls is not None:
        page.write_margin_note(title_row, f"Setup is in row {page.row + 2}.")
        draw_setup_panel(page, findings.dataset, context.controls, additions)
    draw_long_group_table(page, findings)
    store_snapshot(page, findings)
    page.finish_layout(printed_row_count)
    return additions


def _reserve_notice(page: Page) -> None:
    """Draw an empty row that turns red when the reviewer's check writes its notice there."""
    row = page.row
    page.write_cell(row, 0, "", "text", span=len(page.widths), bold=True)
    rule = {"type": "formula", "criteria": f"=LEN({page.get_address(row, 0, is_absolute=True)})>0"}
    alert_format = page.workbook.add_format({"bg_color": "#B3261E", "font_color": "#FFFFFF"})
    page.sheet.conditional_format(row, 1, row, len(page.widths), rule | {"format": alert_format})
    page.advance_rows(1)


def _draw_appendix(page: Page, findings: Findings, charts: PricingCharts) -> None:
    """Draw the five steps and the diagnostics. A section that does not apply draws nothing."""
    page.write_paragraph("Appendix", "page_title", keeps_with_next=True)
    draw_changes(page, findings)
    five_steps.draw_cases(page, findings)
    five_steps.draw_scale(page, findings)
    five_steps.draw_scores(page, findings)
    five_steps.draw_conflict(page, findings, charts)
    five_steps.draw_metric_selection(page, findings)
    draw_diagnosis(page, findings)
    draw_intervals(page, findings)
    draw_pricing(page, findings, charts)
    draw_over_time(page, findings, charts)
    draw_value_added(page, findings)
    draw_groups(page, findings)
