"""Page one's table of the reviewed model's largest errors: by series or group if there is one, otherwise by case."""

from regxl.analysis.chart_data import ChartData
from regxl.analysis.findings import Findings
from regxl.analysis.top_errors import TopError
from regxl.cells.python_values import Cell
from regxl.render.formatting import capitalize_first_letter, shorten_names, shorten_text
from regxl.render.sentences import format_label, format_model_names, review
from regxl.render.sheet.page import Table, TableCell, TableColumn
from regxl.render.sheet.styles import PERCENT, SIGNED_PERCENT, choose_number_format

_MAX_LABEL_LENGTH = 26
_MAX_MODEL_LENGTH = 13
_MAX_CASE_COUNT = 5
_PAGE_COLUMN_COUNT = 9

type _Column = tuple[TableColumn, list[Cell | TableCell]]


def build_action_list(findings: Findings) -> Table:
    """Return the reviewed model's top errors. A column without information is omitted."""
    top_errors = findings.top_errors
    labels: list[Cell | TableCell] = [format_label(findings, row.group) for row in top_errors]
    group_heading = shorten_text(findings.series_heading, _MAX_LABEL_LENGTH) or "Group"
    columns = [(TableColumn(group_heading, is_text=True, is_label=True), labels)]
    if any(row.description for row in top_errors):
        heading = TableColumn("Description", 2, is_text=True, is_label=True)
        columns.append((heading, [row.description for row in top_errors]))
    columns += _list_error_columns(findings, top_errors)
    if any(row.period_count > 1 for row in top_errors):
        cells = [
            TableCell(review.describe_persistence(row), "flagged" if row.is_bias_persistent else "")
            for row in top_errors
        ]
        columns.append((TableColumn("Bias persists", is_text=True), [*cells]))
    if len(findings.models) > 1:
        span = _PAGE_COLUMN_COUNT - sum(heading.span for heading, _ in columns)
        names = shorten_names(findings.models, _MAX_MODEL_LENGTH * span)
        heading = TableColumn("Best model", span, is_text=True, is_label=True)
        columns.append((heading, [names[row.best_model] for row in top_errors]))
    headings, cells_by_column = zip(*columns, strict=True)
    return Table(review.format_action_list_title(findings), headings, [*zip(*cells_by_column, strict=True)])


def _list_error_columns(findings: Findings, top_errors: list[TopError]) -> list[_Column]:
    heading, errors = "Abs. error", [row.absolute_error for row in top_errors]
    if top_errors[0].error_value is not None:
        heading, errors = "Error in money", [row.error_value or 0.0 for row in top_errors]
    columns: list[_Column] = [
        (TableColumn(heading, 1, choose_number_format(errors, 3)), [*errors]),
        (TableColumn("Share", 1, PERCENT), [row.share for row in top_errors]),
    ]
    if findings.cases.errors_only:
        return columns
    volumes = [row.observed for row in top_errors]
    volume = TableColumn("Volume" if findings.is_planning else "Observed", 1, choose_number_format(volumes, 3))
    return [(volume, [*volumes]), *columns, (TableColumn("Bias", 1, SIGNED_PERCENT), [row.bias for row in top_errors])]


def build_case_list(findings: Findings, chart_data: ChartData) -> Table | None:
    """Return the cases with the reviewed model's largest absolute errors, or None if all of its errors are 0."""
    cases = chart_data.list_largest_errors(_MAX_CASE_COUNT)
    if not cases:
        return None
    labels = [_format_case(findings, case.case_index) for case in cases]
    columns: list[_Column] = [(TableColumn("Case", 3, is_text=True, is_label=True), [*labels])]
    number_format = choose_number_format(case.error for case in cases)
    if not findings.cases.errors_only:
        columns.append((TableColumn("Observed", 1, number_format), [case.observed for case in cases]))
        columns.append((TableColumn("Predicted", 1, number_format), [case.predicted for case in cases]))
    columns.append((TableColumn("Error", 2, number_format), [case.error for case in cases]))
    columns.append((TableColumn("Share of absolute error", 2, PERCENT), [case.share for case in cases]))
    headings, cells_by_column = zip(*columns, strict=True)
    title = f"Cases to check: the largest errors of {format_model_names(findings, findings.reviewed_model)}"
    return Table(title, headings, [*zip(*cells_by_column, strict=True)])


def _format_case(findings: Findings, case_index: int) -> str:
    origin = findings.cases.origin
    key = format_label(findings, origin.format_key(case_index))
    location = f"{origin.noun} {origin.get_label(case_index)}"
    return f"{key} ({location})" if key else capitalize_first_letter(location)
