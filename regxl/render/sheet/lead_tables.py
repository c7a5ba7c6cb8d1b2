"""The tables of paired tests between the leader and each other model."""

from regxl.analysis.findings import Findings
from regxl.analysis.leads import PairedTest
from regxl.render.sentences import format_model_names
from regxl.render.sentences.verdicts import describe_dependence, format_short_verdict
from regxl.render.sheet.page import Page, TableColumn
from regxl.render.sheet.styles import choose_number_format


def draw_leads(page: Page, findings: Findings) -> None:
    for lead in findings.leads:
        page.write_heading(
            f"{lead.metric}: each model minus the leader, {format_model_names(findings, lead.leader)}", "subheading"
        )
        number_format = choose_number_format(
            value for test in lead.duels for value in (test.difference, test.lower, test.upper)
        )
        page.write_table(
            [
                TableColumn("Model", is_text=True),
                *(TableColumn(text, 1, number_format) for text in ("Difference", "Lower 95%", "Upper 95%")),
                TableColumn("Adjusted p" if len(lead.duels) > 1 else "p-value", 1, "0.000"),
                TableColumn("Verdict", 4, is_text=True),
            ],
            [
                [
                    format_model_names(findings, test.rival),
                    test.difference,
                    test.lower,
                    test.upper,
                    *_format_result_cells(test),
                ]
                for test in lead.duels
            ],
        )
    if findings.leads:
        adjustment_note = ""
        if len(findings.models) > 2:
            adjustment_note = " The intervals and p-values are adjusted for all pairs (Holm)."
        tests = [test for lead in findings.leads for test in lead.duels]
        dependence = describe_dependence(findings, tests)
        page.write_paragraph(f"Paired tests on the same cases, {dependence}.{adjustment_note}", "note")


def _format_result_cells(test: PairedTest) -> tuple[str | float, str]:
    """Return the p-value and the verdict of `test`."""
    p_value: str | float = "< 0.001" if test.adjusted_p_value < 0.001 else test.adjusted_p_value
    return p_value, format_short_verdict(test)
