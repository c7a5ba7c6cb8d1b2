"""The reviewer's check: plain spreadsheet formulas that recompute the scores from the source rows."""

from regxl.analysis.findings import Findings
from regxl.cells.python_values import Cell
from regxl.render.plain_formulas import FormulaScope
from regxl.render.sheet.check_sources import CheckTotal, SourceNames, UncheckableError
from regxl.render.sheet.context import Controls, HostAdditions
from regxl.render.sheet.page import Page, TableCell, TableColumn
from regxl.render.sheet.styles import choose_number_format
from regxl.render.tables import Rows

STALE_DATA_NOTICE = "The source data no longer matches this sheet. Press Refresh, or do not rely on it."


def draw_check(page: Page, findings: Findings, controls: Controls, notice_row: int, additions: HostAdditions) -> None:
    """Draw the stored values beside blank cells, and add the formulas for those cells to `additions`.

    A formula in `notice_row` shows STALE_DATA_NOTICE if any recomputed value differs from its stored value."""
    page.write_heading("Reviewer's check")
    try:
        sources = SourceNames(page, findings, controls)
    except UncheckableError as error:
        page.write_paragraph(f"This sheet cannot check itself against the source, because {error}.", "warning")
        return
    additions.names += sources.additions.names
    additions.formulas += sources.additions.formulas
    page.write_paragraph(
        "Each recomputed value is a plain formula on the source rows, and needs no add-in. "
        "The Name Manager shows which rows and ranges it uses.",
        "note",
        keeps_with_next=True,
    )
    match_columns = (
        _draw_score_checks(page, findings, additions),
        _draw_total_checks(page, findings, sources.totals, additions),
    )
    conditions = ",".join(f'COUNTIF({cells[0]}:{cells[-1]},"yes")={len(cells)}' for cells in match_columns)
    notice = f'=IF(IFERROR(AND({conditions}),FALSE),"","{STALE_DATA_NOTICE}")'
    additions.formulas.append((page.get_address(notice_row, 0), notice, False))


def _draw_score_checks(page: Page, findings: Findings, additions: HostAdditions) -> list[str]:
    """Draw a row of scores for each model. Return the addresses of the "Matches" cells."""
    rankings = findings.checked_rankings
    # The cells are blank until the host writes their formulas, but already have the stored values' number format.
    columns = [TableColumn("Model", is_text=True)]
    rows: Rows = [[model] for model in findings.models]
    for ranking in rankings:
        number_format = choose_number_format(ranking.scores.values())
        columns += [TableColumn(ranking.metric.label, 1, number_format), TableColumn("Recomputed", 1, number_format)]
        for row, model in zip(rows, findings.models, strict=True):
            row += [ranking.scores[model], None]
    first_row = page.write_table([*columns, TableColumn("Matches", 2)], [[*row, None] for row in rows])
    match_cells = []
    for model_index, rmse in enumerate(findings.rankings["RMSE"].scores.values()):
        formulas = [_expand_formula(findings, ranking.metric.formula, model_index) for ranking in rankings]
        tolerance = 1e-10 * rmse + 4 * findings.scorer.error_tolerance
        match_cells.append(_add_row_formulas(page, first_row + model_index, formulas, tolerance, additions))
    return match_cells


def _draw_total_checks(
    page: Page, findings: Findings, source_totals: list[CheckTotal], additions: HostAdditions
) -> list[str]:
    """Draw a row for the case count, the mean and each of `source_totals`. Return the "Matches" cells' addresses."""
    mean_formula = _expand_formula(findings, "MEAN[observed]")
    mean = CheckTotal("Mean observed", findings.mean_observed, mean_formula, 1e5 * findings.scorer.error_tolerance)
    totals = [CheckTotal("Cases used", len(findings.cases), "SUM(check_used)"), mean, *source_totals]
    rows: list[list[Cell | TableCell]] = []
    for total in totals:
        number_format = choose_number_format([total.stored]) if total is mean else "#,##0"
        rows.append([total.label, TableCell(total.stored, "", number_format), TableCell(None, "", number_format), None])
    columns = [
        TableColumn("Source", is_text=True),
        TableColumn("On this sheet"),
        TableColumn("Recomputed"),
        TableColumn("Matches", 6),
    ]
    first_row = page.write_table(columns, rows)
    return [
        _add_row_formulas(page, row, [total.formula], total.tolerance, additions)
        for row, total in enumerate(totals, first_row)
    ]


def _expand_formula(findings: Findings, formula: str, model_index: int = 0) -> str:
    predicted = f"check_model_{model_index + 1}"
    names = {"observed": "check_observed", "predicted": predicted, "error": f"(check_observed-{predicted})"}
    weight = "" if findings.cases.weights is None else "check_weight"
    return FormulaScope("check_used", names, weight).expand(formula)


def _add_row_formulas(page: Page, row: int, formulas: list[str], tolerance: float, additions: HostAdditions) -> str:
    """Add each of `formulas` to the right of its stored value, then the "Matches" formula. Return its address."""
    conditions = []
    for index, formula in enumerate(formulas):
        stored_cell = page.get_address(row, 2 * index + 1)
        formula_cell = page.get_address(row, 2 * index + 2)
        additions.formulas.append((formula_cell, f"={formula}", True))
        conditions.append(f"ABS({stored_cell}-{formula_cell})<={tolerance:.1E}")
    match_cell = page.get_address(row, 2 * len(formulas) + 1)
    additions.formulas.append((match_cell, f'=IF(IFERROR(AND({",".join(conditions)}),FALSE),"yes","NO")', False))
    return match_cell
