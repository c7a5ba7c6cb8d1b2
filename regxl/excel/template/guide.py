"""The template's start page and function reference."""

from statistics import mode

from xlsxwriter import Workbook

from regxl.examples import WORKED_EXAMPLES
from regxl.excel.template.case_studies import DEMAND_SHEET, PRICING_SHEET
from regxl.excel.template.exercises import ANSWERS_SHEET, EXERCISES_SHEET
from regxl.excel.template.live import COLUMN_WIDTHS
from regxl.excel.template.your_data import SHEET as YOUR_DATA_SHEET
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.declaration import Formula
from regxl.render.sheet.page import Page, TableCell, TableColumn
from regxl.render.sheet.styles import Styles
from regxl.version import __version__

REFERENCE_SHEET = "Functions"
PLAIN_FILE_NAME = "workbook_template_plain.xlsx"

_INTRODUCTION = (
    "Every result here is a live formula such as =REG_MAE(observed, predicted, weights), which needs regxl (regxl "
    "install, or regxl install --calc for LibreOffice) and, in Excel, macros enabled. Without regxl you may see "
    f"errors: open {PLAIN_FILE_NAME} instead. It comes with this file, and needs no add-in."
)
_PLAIN_INTRODUCTION = (
    "This copy needs no add-in. Its scores are plain formulas that follow your edits. The sentences, tests and other "
    "tables are values for the numbers as given, and the last sheet lists them. With regxl installed, "
    "workbook_template.xlsm keeps everything live, and has a sheet for your own data."
)
_STEPS = (
    ("1. Fix the cases", "Score every model on the same rows. regxl leaves a row out for all models or for none."),
    ("2. State scale and weights", "Say what the units are and what a weight stands for, before seeing who wins."),
    ("3. Score", "MAE and RMSE for the size of the errors, the median for the typical case, the mean error for bias."),
    ("4. Explain a conflict", "Find the rows that cause it, and how few of them must go to change the winner."),
    ("5. Choose for the purpose", "Pick the metric that matches what a miss costs you, and say what you give up."),
)


def draw_start(workbook: Workbook, styles: Styles, is_plain: bool) -> None:
    page = Page(workbook, styles, "Start", COLUMN_WIDTHS)
    page.write_paragraph("Which model is better?", "title")
    page.write_paragraph(
        "MAE, RMSE and the median error often pick different winners. regxl tells you why.", "headline"
    )
    page.write_paragraph(_PLAIN_INTRODUCTION if is_plain else _INTRODUCTION, "callout")
    page.write_heading("The sheets")
    contents = {
        YOUR_DATA_SHEET: "Paste your own observed values and predictions: the formulas are already in place",
        **{example.sheet_name: example.title for example in WORKED_EXAMPLES},
        EXERCISES_SHEET: "Four short problems, marked as you type",
        ANSWERS_SHEET: "Their formulas, and what each teaches",
        PRICING_SHEET: "Deviance, dislocation, A/E by factor, lift and segments, on synthetic motor policies",
        DEMAND_SHEET: "Accuracy, bias, MASE and the parts to act on, on synthetic spare-part sales",
        REFERENCE_SHEET: "Every REG_ formula, with an example",
    }
    if is_plain:
        del contents[YOUR_DATA_SHEET]
    for sheet, text in contents.items():
        cell_format = page.write_cell(page.row, 0, sheet, "link", 2)
        page.sheet.write_url(page.row, 1, f"internal:'{sheet}'!A1", cell_format, sheet)
        page.write_cell(page.row, 2, text, "text", len(COLUMN_WIDTHS) - 2, padding=3)
        page.advance_rows(1)
    page.write_heading("A comparison that you can defend")
    for step, text in _STEPS:
        page.write_cell(page.row, 0, step, "text", 2, bold=True)
        page.write_cell(page.row, 2, text, "text", len(COLUMN_WIDTHS) - 2, padding=3)
        page.advance_rows(1)
    page.write_heading("How to read the sheets")
    results_note = "are formulas. If one shows an error, REG_CHECK on the same ranges names the cell."
    if is_plain:
        results_note = "are results. The REG_ formula beside a score is what gives it with regxl."
    legend = (
        ("input", "Yellow cells", "are inputs. Change them freely."),
        ("total", "Other numbers", results_note),
        ("text", "Error", "is observed − predicted, so a positive mean error is under-prediction."),
    )
    for style, label, text in legend:
        page.write_cell(page.row, 0, label, style, bold=True)
        page.write_cell(page.row, 1, text, "text", len(COLUMN_WIDTHS) - 1, padding=3, indent=1)
        page.advance_rows(1)
    page.add_spacing()
    page.write_paragraph(f"regxl {__version__}", "note")
    page.finish_layout()


def draw_reference(workbook: Workbook, styles: Styles) -> None:
    page = Page(workbook, styles, REFERENCE_SHEET, (320, 440, 310))
    page.write_paragraph("Functions", "title")
    page.write_paragraph(
        "The examples have observed values in A, two models in B and C, weights in D, groups in E and a history in F. "
        "Arguments in [brackets] may be left out, so without weights write =REG_MAE(A:A, B:B). If you leave out "
        "[pred], [preds] or [obs], the values that you do give are read as signed errors. The last table says what "
        "each argument takes."
    )
    for title, formulas in _group_formulas_by_result().items():
        page.write_heading(title)
        page.write_table(
            [TableColumn(text, is_text=True) for text in ("Formula", "What it gives", "Example")],
            [[TableCell(formula.signature, "total"), formula.summary, formula.example] for formula in formulas],
        )
    page.write_paragraph(
        "Leave empty cells below and to the right of a table. In LibreOffice, and in Excel 2019 or older, it is an "
        "array formula: select the cells, and enter it with Ctrl+Shift+Enter.",
        "note",
    )
    page.write_heading("Arguments")
    page.write_table(
        [TableColumn("Argument", is_text=True), TableColumn("What it takes", 2, is_text=True)],
        [[TableCell(name, "total"), text] for name, text in _collect_argument_help().items()],
    )
    page.finish_layout()


def _group_formulas_by_result() -> dict[str, list[Formula]]:
    scalar_formulas = [formula for formula in FORMULAS.values() if not formula.spills]
    paired_formulas = [formula for formula in scalar_formulas if formula.arguments[1].name == "a"]
    return {
        "One number for one model": [formula for formula in scalar_formulas if formula not in paired_formulas],
        "One number for two models": paired_formulas,
        "Tables that spill into the cells beside the formula": [
            formula for formula in FORMULAS.values() if formula.spills
        ],
    }


def _collect_argument_help() -> dict[str, str]:
    """Return the most common help text of each argument name, in alphabetical order."""
    arguments = [argument for formula in FORMULAS.values() for argument in formula.arguments]
    names = sorted({argument.name for argument in arguments})
    return {name: mode(argument.help for argument in arguments if argument.name == name) for name in names}
