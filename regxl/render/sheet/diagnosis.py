"""The section "Where the models fail": remedies, segments and the score decomposition."""

from regxl.analysis.findings import Findings
from regxl.cells.text import format_count
from regxl.render.explanation import collect_sentences
from regxl.render.formatting import shorten_text
from regxl.render.sentences import advice, format_label, format_model_names, segments
from regxl.render.sheet.page import Page, TableColumn

_MAX_LISTED_SEGMENTS = 6


def draw_diagnosis(page: Page, findings: Findings) -> None:
    remedies = collect_sentences(
        findings, advice.describe_harmful_steps, advice.describe_recalibration, advice.describe_blend
    )
    if not remedies and (findings.are_all_exact or not findings.segments):
        return
    page.write_heading("Where the models fail")
    page.write_paragraphs(remedies)
    if listed_segments := findings.segments[:_MAX_LISTED_SEGMENTS]:
        page.add_spacing(4)
        columns = (("Factor", 1), ("Level", 2), ("Finding", 2), ("Figures", 3))
        rows = [
            (
                shorten_text(segment.factor, 40),
                shorten_text(format_label(findings, segment.level), 40),
                segments.format_segment_finding(findings, segment),
                segments.format_segment_figures(findings, segment),
                segment.cases,
            )
            for segment in listed_segments
        ]
        page.write_table(
            [*(TableColumn(*column, is_text=True) for column in columns), TableColumn("Cases", 1, "#,##0")], rows
        )
    notes = [*segments.describe_segment_search(findings)]
    if omitted_count := len(findings.segments) - len(listed_segments):
        notes.insert(0, f"REG_SEGMENTS and the JSON list {format_count(omitted_count, 'more segment')}.")
    if notes:
        page.write_paragraph(" ".join(notes), "note")
    _draw_decomposition(page, findings)


def _draw_decomposition(page: Page, findings: Findings) -> None:
    if not findings.leader_decomposition:
        return
    leader_terms = findings.leader_decomposition
    page.write_heading(f"{leader_terms.metric} = miscalibration − discrimination + uncertainty", "subheading")
    term_columns = (leader_terms.metric, 1), ("Miscalibration", 2), ("Discrimination", 2), ("Uncertainty", 1)
    page.write_table(
        [
            TableColumn("Model", is_text=True),
            *(TableColumn(*column) for column in term_columns),
            TableColumn(f"Possible gain in {leader_terms.gain_metric}", 2, "0.0%"),
        ],
        [
            (
                format_model_names(findings, model),
                terms.score,
                terms.miscalibration,
                terms.discrimination,
                terms.uncertainty,
                terms.most_gain,
            )
            for model, terms in findings.decomposition.items()
        ],
    )
    page.write_paragraph(
        "Miscalibration is the error that rescaling the predictions would remove. Discrimination is how well they tell "
        "high cases from low ones, which only new input variables improve. Uncertainty is the score of a constant. "
        "The gain is measured on these same cases, so new data will give less.",
        "note",
    )
