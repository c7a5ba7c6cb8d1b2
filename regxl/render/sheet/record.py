"""The section "Source and conventions": the source ranges, the scoring conventions and the regxl version."""

from itertools import batched

from regxl.analysis.findings import Findings
from regxl.options import Role
from regxl.render.formatting import shorten_text
from regxl.render.roles import list_displayed_roles
from regxl.render.sheet.context import SheetContext
from regxl.render.sheet.page import Page
from regxl.render.sheet.setup_panel import STAMP

_MAX_COLUMNS_PER_LINE = 20


def draw_record(page: Page, findings: Findings, context: SheetContext) -> None:
    page.write_heading("Source and conventions")
    lines = [("File", context.file_name)] if context.file_name else []
    dataset = findings.dataset
    for role, label, indexes in list_displayed_roles(dataset):
        columns = [dataset.columns[index] for index in indexes]
        uses_model_names = role is Role.MODEL and indexes == dataset.model_columns and not findings.cases.quantiles
        names = findings.models if uses_model_names else [column.heading for column in columns]
        named_columns = zip(names, columns, strict=True)
        texts = [
            f"{shorten_text(name, 60)} ({column.address})" if name else column.address
            for name, column in named_columns
            if column.address
        ]
        lines += [(label, ", ".join(batch)) for batch in batched(texts, _MAX_COLUMNS_PER_LINE, strict=False)]
    if dataset.unscored_columns:
        lines.append(("Not scored", shorten_text(", ".join(dataset.unscored_columns), 900)))
    lines += [
        (
            "Conventions",
            "All models are scored on the same rows. A row with a blank, a missing value or a weight of 0 is left out "
            "for all. Scores that differ only by rounding are ties. A lead is real at p < 0.05.",
        ),
        (
            "Made by",
            f"{STAMP}. The numbers behind the charts start in column Z.",
        ),
    ]
    for label, text in lines:
        page.write_cell(page.row, 0, label, "note", bold=True, valign="top")
        page.write_cell(page.row, 1, text, "note", len(page.widths) - 1, valign="top")
        page.advance_rows(1)
