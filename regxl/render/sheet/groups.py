"""The tables of scores by group. A long table is drawn at the end of the sheet, outside the print area."""

from itertools import batched

from regxl.analysis.findings import Findings
from regxl.analysis.groups import GroupComparison
from regxl.cells.text import format_count
from regxl.render.explanation import collect_sentences
from regxl.render.formatting import shorten_text
from regxl.render.sentences import caveats, format_label, format_model_names
from regxl.render.sheet.page import Page, TableCell, TableColumn
from regxl.render.sheet.score_tables import build_score_column, choose_score_format

_MAX_SCORE_COLUMNS = 7
_MAX_INLINE_GROUPS = 40
_MAX_LISTED_GROUPS = 500


def draw_groups(page: Page, findings: Findings) -> None:
    comparison = findings.group_comparison
    pooling = findings.pooling if comparison else None
    if not comparison or not pooling:
        return
    page.write_heading("Groups")
    page.write_paragraphs(collect_sentences(findings, caveats.describe_pooling), keeps_with_next=True)
    label, group_count = comparison.table.metric.label, len(comparison.labels)
    columns = [
        build_score_column(findings, "", ranking, findings.models)
        for ranking in (comparison.pooled, comparison.average)
    ]
    headings = [
        TableColumn("Model", is_text=True),
        TableColumn(f"Pooled {label}", 2),
        TableColumn("Average of groups", 2),
    ]
    wins_heading = "Groups won" if label == pooling.metric else f"Won on {pooling.metric}"
    headings += [TableColumn(wins_heading, 2, "#,##0"), TableColumn("Share of groups", 2, "0%")]
    wins = pooling.wins.values()
    shares = [win_count / group_count for win_count in wins]
    page.write_table(headings, [*zip(findings.models, *columns, wins, shares, strict=True)])
    groups = format_count(group_count, "group")
    if group_count <= _MAX_INLINE_GROUPS:
        _draw_group_table(page, findings, comparison, f"{label} by group")
    elif group_count <= _MAX_LISTED_GROUPS:
        page.write_paragraph(f"All {groups} are at the foot of this sheet.", "note")
    else:
        page.write_paragraph(f"All {groups} are too many to list: use REG_BYGROUP or --json.", "note")


def draw_long_group_table(page: Page, findings: Findings) -> None:
    """Draw the scores by group if `draw_groups` has deferred them to the end of the sheet."""
    comparison = findings.group_comparison
    if comparison and _MAX_INLINE_GROUPS < len(comparison.labels) <= _MAX_LISTED_GROUPS:
        _draw_group_table(page, findings, comparison, f"{comparison.table.metric.label} in every group")


def _draw_group_table(page: Page, findings: Findings, comparison: GroupComparison, title: str) -> None:
    """Draw each model's score by group. A planning comparison adds the reviewed model's bias and tracking signal."""
    table = comparison.table
    if table.metric.sign_convention:
        title += f" ({table.metric.sign_convention})"
    page.write_heading(title, "subheading")
    number_format = choose_score_format(table.metric, table.scores.ravel().tolist())
    columns = []
    for index, model in enumerate(findings.models):
        results = zip(table.scores[index].tolist(), comparison.clear_winners[index].tolist(), strict=True)
        model_cells = [TableCell(score, "best" if is_winner else "") for score, is_winner in results]
        columns.append((TableColumn(format_model_names(findings, model), 1, number_format), model_cells))
    bias_tables = [other.table for other in findings.planning_group_scores if other is not comparison]
    for bias_table in bias_tables:
        scores = bias_table.scores[findings.reviewed_model_index].tolist()
        heading = TableColumn(bias_table.metric.label, 1, choose_score_format(bias_table.metric, scores))
        columns.append((heading, [*map(TableCell, scores)]))
    labels = [shorten_text(format_label(findings, label), 80) for label in comparison.labels]
    group_headings = TableColumn("Group", is_text=True), TableColumn("Cases", 1, "#,##0")
    for batch in batched(columns, _MAX_SCORE_COLUMNS, strict=False):
        headings, cells = zip(*batch, strict=True)
        page.write_table([*group_headings, *headings], [*zip(labels, comparison.case_counts, *cells, strict=True)])
    if bias_tables:
        conventions = "; ".join(f"{other.metric.label}: {other.metric.sign_convention}" for other in bias_tables)
        model_name = format_model_names(findings, findings.reviewed_model)
        page.write_paragraph(f"Bias and Tracking are those of {model_name}. {conventions}.", "note")
