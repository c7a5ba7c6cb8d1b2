"""The template's blank sheet, whose formulas score the data that the user pastes into it."""

from functools import partial
from typing import Any

from xlsxwriter import Workbook

from regxl.cells.addresses import SHEET_ROWS, Reference
from regxl.excel.template.live import ALERT_COLOR, DECIMAL_FORMAT, CellBlock, LivePage, build_bullet_formula
from regxl.render.sheet.styles import Styles

SHEET = "Your data"

_MODEL_COUNT = 4
# A spacer column precedes the weights, so that a fifth model is detected instead of being read as weights.
_SPACER_COLUMN = _MODEL_COUNT + 1
_WEIGHTS_COLUMN = _MODEL_COUNT + 2
_RESULTS_COLUMN = _MODEL_COUNT + 4
_COLUMN_WIDTHS = (*[84] * (_MODEL_COUNT + 1), 16, 84, 16, 130, *[92] * _MODEL_COUNT, 170)
_RESULTS_WIDTH = _MODEL_COUNT + 2
_SHADED_ROWS = 50
_HEADLINE_ROWS = 4
_SCORE_ROWS = 9
_EXPLANATION_ROWS = 22
_CHECK_ROWS = 8
_NO_DATA_MESSAGE = "Paste your observed values under Observed, and at least one model's predictions beside them."
_TOO_MANY_MODELS_MESSAGE = (
    "There is room for four models. Clear the narrow column and any forecast under Weight, or use Compare models."
)


def draw_your_data(workbook: Workbook, styles: Styles) -> None:
    page = LivePage(workbook, styles, SHEET, _COLUMN_WIDTHS)
    page.write_introduction(
        "Your data",
        "Paste values under the headings, for as many rows as you have, and rename the models. Leave the weights and "
        "any spare models empty. For more models, use the formulas or Compare models in your own workbook.",
    )
    page.add_spacing()
    top = page.row
    _draw_input_columns(page, top)
    _define_ranges(page, top)
    _draw_results(page, top)
    page.advance_rows(_SHADED_ROWS + 1)
    page.finish_layout()


def _draw_input_columns(page: LivePage, top: int) -> None:
    headings = {
        0: "Observed",
        **{1 + index: f"Model {'ABCD'[index]}" for index in range(_MODEL_COUNT)},
        _WEIGHTS_COLUMN: "Weight",
    }
    for column, heading in headings.items():
        page.write_cell(top, column, heading, "header", align="right")
        for row in range(top + 1, top + 1 + _SHADED_ROWS):
            page.write_cell(row, column, None, "input", align="right")


def _draw_results(page: LivePage, top: int) -> None:
    """Draw the option cells in row `top`, then the status, headline, scores, explanation and data checks."""
    for column, label in ((_RESULTS_COLUMN, "Priority metric"), (_RESULTS_COLUMN + 3, "Units")):
        page.write_cell(top, column, label, "text", align="right", indent=1)
        page.write_cell(top, column + 1, "", "input", 2, num_format="@")
    priority_address, units_address = (
        page.get_address(top, _RESULTS_COLUMN + offset, is_absolute=True) for offset in (1, 4)
    )
    build_compare = partial(_build_call, "REG_COMPARE", f'{priority_address}&", ME, MAE, RMSE, MedAE, MaxAE"')
    build_explain = partial(_build_call, "REG_EXPLAIN", units_address, priority_address)

    # One status cell explains why there are no results. The result cells stay empty while it has a message.
    error_message = build_compare(wrapper='IF(ISERROR(INDEX({0},1,1)),INDEX({0},1,2),"")')
    is_empty = "COUNTA(your_observed)<2"
    has_overflow = f"COUNTA({_get_column_range(page, _SPACER_COLUMN)})>0"
    error_message = f'IF(COUNTA(your_models)<=COLUMNS(your_models),"{_NO_DATA_MESSAGE}",{error_message})'
    status_formula = (
        f'=IF({is_empty},"{_NO_DATA_MESSAGE}",IF({has_overflow},"{_TOO_MANY_MODELS_MESSAGE}",{error_message}))'
    )
    page.write_text_box(
        top + 1,
        _RESULTS_COLUMN,
        _RESULTS_WIDTH,
        2,
        status_formula,
        _NO_DATA_MESSAGE,
        "text",
        bold=True,
        font_color=ALERT_COLOR,
    )
    has_error = f'{page.get_address(top + 1, _RESULTS_COLUMN, is_absolute=True)}<>""'

    def write_table(row: int, title: str, formula: str, height: int, width: int, is_numeric: bool) -> CellBlock:
        page.write_cell(row, _RESULTS_COLUMN, title, "subheading", _RESULTS_WIDTH)

        def get_format(row_offset: int, column_offset: int) -> Any:
            number_style = (
                {"align": "right", "num_format": DECIMAL_FORMAT} if is_numeric and 0 < column_offset < width - 1 else {}
            )
            return page.styles("cell" if row_offset else "header", text_wrap=False, **number_style)

        cells = CellBlock(page, row + 1, _RESULTS_COLUMN, height, width)
        page.write_array(cells, formula, [[""] * width] * height, get_format)
        page.hide_padding(cells)
        return cells

    row = top + 3
    headline = page.get_address(top + 3, _RESULTS_COLUMN)
    row += page.write_text_box(
        row,
        _RESULTS_COLUMN,
        _RESULTS_WIDTH,
        _HEADLINE_ROWS,
        f'=IF({has_error},"",{build_explain(wrapper="INDEX({0},1,1)")})',
        "",
        "answer",
    )
    scores = write_table(
        row,
        "Scores",
        f'=IF({is_empty},"",IF({has_error},"",{build_compare()}))',
        _SCORE_ROWS,
        _RESULTS_WIDTH,
        is_numeric=True,
    )
    count_row_rule = {
        "type": "formula",
        "criteria": f'=LEFT(${page.get_address(scores.top, _RESULTS_COLUMN)},5)="Cases"',
    }
    page.sheet.conditional_format(
        *scores.chart_reference[1:], count_row_rule | {"format": page.workbook.add_format({"num_format": "#,##0"})}
    )
    row += _SCORE_ROWS + 2
    page.write_cell(row, _RESULTS_COLUMN, "What it means", "subheading", _RESULTS_WIDTH)
    formula = f'=IF({has_error},"",{build_explain(wrapper=build_bullet_formula("{0}", headline))})'
    row += 2 + page.write_text_box(row + 1, _RESULTS_COLUMN, _RESULTS_WIDTH, _EXPLANATION_ROWS, formula, "")
    formula = f'=IF({is_empty},"",{_build_call("REG_CHECK")})'
    write_table(row, "Cells left out, converted or refused", formula, _CHECK_ROWS, 3, is_numeric=False)


def _build_call(name: str, *extra_arguments: str, wrapper: str = "{0}") -> str:
    """Return a formula that calls `name` inside the format string `wrapper`, with weights only if there are any.

    An empty weights range differs from an omitted one. COUNTA counts the heading, and numbers pasted as text.
    """
    argument_lists = (
        ",".join(["your_observed", "your_models", weights, *extra_arguments]).rstrip(",")
        for weights in ("", "your_weights")
    )
    unweighted, weighted = (wrapper.format(f"{name}({arguments})") for arguments in argument_lists)
    return f"IF(COUNTA(your_weights)<2,{unweighted},{weighted})"


def _get_column_range(page: LivePage, index: int, count: int = 1) -> Reference:
    return Reference(page.name, 1, index + 2, SHEET_ROWS, index + count + 1)


def _define_ranges(page: LivePage, top: int) -> None:
    """Define the sheet's named ranges. They end at the last filled row, since Calc reads every row of a range."""

    def build_range_formula(index: int, count: int = 1, width: str = "1") -> str:
        heading = f"'{page.name}'!{page.get_address(top, index, is_absolute=True)}"
        return f"={heading}:INDEX({_get_column_range(page, index, count)},your_last_row,{width})"

    # Looking up a value above all others finds a column's last number, or its last text.
    last_rows = (
        f"IFERROR(MATCH({max_value},{_get_column_range(page, index)}),1)"
        for index in (0, 1)
        for max_value in ("9.9E+307", '"zzzzzz"')
    )
    used_model_numbers = ",".join(
        f"{model}*(COUNTA({_get_column_range(page, model)})>1)" for model in range(2, _MODEL_COUNT + 1)
    )
    page.workbook.define_name("your_last_row", f"=MAX({','.join(last_rows)})")
    page.workbook.define_name("your_observed", build_range_formula(0))
    page.workbook.define_name("your_weights", build_range_formula(_WEIGHTS_COLUMN))
    page.workbook.define_name("your_models", build_range_formula(1, _MODEL_COUNT, f"MAX(1,{used_model_numbers})"))
