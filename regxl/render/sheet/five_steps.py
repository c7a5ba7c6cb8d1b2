"""The five numbered sections of the appendix."""

from itertools import islice

from regxl.analysis.findings import Findings
from regxl.cells.text import format_count
from regxl.dataset.notes import iterate_exclusion_notes, iterate_row_notes
from regxl.dataset.validation import RowValidation
from regxl.render.explanation import collect_sentences
from regxl.render.formatting import format_number
from regxl.render.sentences import caveats, inputs, ranking, segments, verdicts
from regxl.render.sentences.named_models import describe_inferred_models
from regxl.render.sheet import score_tables
from regxl.render.sheet.charts import Charts
from regxl.render.sheet.lead_tables import draw_leads
from regxl.render.sheet.page import Page, TableColumn
from regxl.render.sheet.summary_prose import list_warnings
from regxl.render.tables import Rows

_MAX_LISTED_EXCLUSIONS = 20
_MAX_CELLS_PER_REASON = 8


def draw_cases(page: Page, findings: Findings) -> None:
    validation = findings.dataset.validation
    page.write_heading("1. The cases")
    for text, style in list_warnings(findings):
        page.write_paragraph(text, style)
    page.write_paragraphs([*inputs.describe_cases_used(findings), *describe_inferred_models(findings)])
    if converted_count := len(validation.find_converted_rows()):
        page.write_paragraph(
            f"In {format_count(converted_count, 'row')} a number was stored as text, and was read as that number."
        )
    _draw_exclusions(page, validation)


def _draw_exclusions(page: Page, validation: RowValidation) -> None:
    """Draw a row for each excluded case, or for each reason if there are too many cases."""
    notes = list(islice(iterate_exclusion_notes(validation), _MAX_LISTED_EXCLUSIONS + 1))
    columns = [TableColumn("Left out", is_text=True)]
    rows: Rows = []
    if len(notes) > _MAX_LISTED_EXCLUSIONS:
        columns += [TableColumn("Rows", 1, "#,##0"), TableColumn("First cells", 7, is_text=True)]
        for reason, indexes in validation.excluded_rows.items():
            addresses = [
                next(iterate_row_notes(validation, int(index), reason)).address
                for index in indexes[:_MAX_CELLS_PER_REASON]
            ]
            ellipsis = " …" if len(indexes) > len(addresses) else ""
            rows.append([reason.capitalize(), len(indexes), ", ".join(addresses) + ellipsis])
    else:
        columns.append(TableColumn("Because that cell", 8, is_text=True))
        rows = [[note.address, note.reason] for note in notes]
    if rows:
        page.write_table(columns, rows)


def draw_scale(page: Page, findings: Findings) -> None:
    page.write_heading("2. Scale and weights")
    units = findings.options.units or "the units of the observed values"
    page.write_paragraph(f"Error is observed − predicted, in {units}, so a positive error is an under-prediction.")
    weighting = "once"
    interpretation = f"an amount, and totals {format_number(findings.total_observed)}"
    if findings.cases.repeated_actuals:
        interpretation += ", counting an actual once however many forecasts it has"
    if findings.cases.weights is not None:
        weighting = f"in proportion to its {findings.weights_meaning or 'weight'}"
        mean = format_number(findings.mean_observed)
        interpretation = f"a rate per unit of weight, not as an amount, and averages {mean}"
    text = f"Each case counts {weighting}."
    if not findings.cases.errors_only:
        text += f" Observed is treated as {interpretation}."
    page.write_paragraph(text)
    if weight_effects := collect_sentences(findings, caveats.describe_weight_effects):
        page.write_paragraphs(weight_effects)
    elif findings.unweighted and len(findings.models) > 1:
        page.write_paragraph("The weights change no winner.")


def draw_scores(page: Page, findings: Findings) -> None:
    page.write_heading("3. The scores")
    score_tables.draw_score_tables(page, findings)
    page.write_paragraphs(
        collect_sentences(
            findings, ranking.describe_winners, caveats.describe_constant_wins, inputs.describe_undefined_scores
        )
    )
    draw_leads(page, findings)
    page.write_paragraphs(collect_sentences(findings, verdicts.describe_significance))


def draw_conflict(page: Page, findings: Findings, charts: Charts) -> None:
    if findings.are_all_exact:
        return
    page.write_heading(
        "4. Why the metrics disagree" if findings.is_conflict_material else "4. The pattern of the errors"
    )
    generators = (
        ranking.describe_conflict,
        segments.describe_gap_sources,
        ranking.describe_crossover,
        caveats.describe_bias,
        caveats.describe_tails,
    )
    page.write_paragraphs(collect_sentences(findings, *generators))
    if findings.drivers and findings.are_drivers_material:
        score_tables.draw_drivers(page, findings, findings.drivers)
    page.draw_charts(
        [
            charts.plot_gaps(),
            charts.plot_observed_against_predicted(),
            charts.plot_residuals(),
            charts.plot_error_distribution(),
            charts.plot_paired_differences(),
            charts.plot_penalty_powers(),
        ]
    )
    if len(findings.charted_models) < len(findings.models):
        page.write_paragraph(f"The charts show the leading {len(findings.charted_models)} models at most.", "note")


def draw_metric_selection(page: Page, findings: Findings) -> None:
    if len(findings.models) == 1 or findings.are_all_identical:
        return
    page.write_heading("5. What it means for your purpose")
    advice = "To decide on another metric, name it as your priority (--metric in the command)."
    if findings.recommendation:
        advice = f"Your priority is {findings.deciding_metric.label}. Another purpose may call for another model."
    page.write_paragraph(advice, keeps_with_next=True)
    page.write_table(
        [TableColumn(text, span, is_text=True) for text, span in (("Metric", 1), ("What it does", 6), ("Best", 2))],
        [
            [label, f"Rewards {metric_ranking.metric.rewards}", ranking.format_best_model(findings, metric_ranking)]
            for label, metric_ranking in findings.rankings.items()
        ],
    )
    page.write_paragraphs(collect_sentences(findings, ranking.describe_recommendation))
