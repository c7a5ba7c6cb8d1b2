"""The template's exercises, which grade the reader's input, and their answers on a separate sheet."""

from dataclasses import dataclass
from itertools import product

from xlsxwriter import Workbook

from regxl.excel.template.live import COLUMN_WIDTHS, DECIMAL_FORMAT, CellBlock, FormulaCall, LivePage
from regxl.render.sheet.styles import Styles

EXERCISES_SHEET = "Exercises"
ANSWERS_SHEET = "Answers"

_QUESTION_COLUMN = 5
_ANSWER_COLUMN = 2


@dataclass(frozen=True)
class _Exercise:
    question: str
    errors: dict[str, list[float]]
    metrics: str
    answer: str
    weights: list[float] | None = None


_EXERCISES = (
    _Exercise(
        "Work out MAE and RMSE for R and S. Which model does each metric favour?",
        {"R": [0, 2, 2, 2], "S": [1.5] * 4},
        "MAE, RMSE",
        "They tie on MAE. RMSE favours S, whose errors are all one size.",
    ),
    _Exercise(
        "Work out the mean error, MAE and RMSE. What can you conclude from the mean error?",
        {"Model": [-3, -1, 2, 2]},
        "ME, MAE, RMSE",
        "The mean error is 0 only because the misses cancel. The model is unbiased here, and still 2 out on average.",
    ),
    _Exercise(
        "Which of P and Q has the lower MAE without the weights, and which with them?",
        {"P": [1, 1, 6], "Q": [3, 3, 3]},
        "MAE",
        "P without the weights, and Q with them, because P's one large miss is on the case that counts double.",
        weights=[1, 1, 2],
    ),
    _Exercise(
        "Work out the median absolute error, MAE and RMSE. Which responds most to the two large errors?",
        {"Model": [1, 1, 1, 9, 10]},
        "MedAE, MAE, RMSE",
        "RMSE responds most. The median stays at 1 however large those two become.",
    ),
)


def draw_exercises(workbook: Workbook, styles: Styles) -> None:
    page, answers = (LivePage(workbook, styles, name, COLUMN_WIDTHS) for name in (EXERCISES_SHEET, ANSWERS_SHEET))
    page.write_introduction(
        "Exercises",
        "The tables hold errors: observed − predicted. Work out each score by hand and type it, to two decimals, to "
        f"have it marked. The next sheet, {ANSWERS_SHEET}, has the formulas and the lesson.",
    )
    answers.write_introduction(
        ANSWERS_SHEET, "The scores follow the exercises' cells. The lessons are for the numbers as given."
    )
    for number, exercise in enumerate(_EXERCISES, 1):
        for sheet in (page, answers):
            sheet.write_heading(f"{number}. {exercise.question}")
        cases = [f"Case {case + 1}" for case in range(len(next(iter(exercise.errors.values()))))]
        weights = {"Weight": exercise.weights} if exercise.weights else {}
        data = page.write_input_table(page.row, 0, {"Case": cases, **exercise.errors, **weights})
        results = _list_results(exercise, data)
        page.write_cell(page.row, _QUESTION_COLUMN, "Score", "header", 2)
        page.write_cell(page.row, _QUESTION_COLUMN + 2, "Answer", "header", align="right")
        page.write_cell(page.row, _QUESTION_COLUMN + 3, "", "header")
        for offset, (label, _, _) in enumerate(results, 1):
            row = page.row + offset
            answer_address = f"{ANSWERS_SHEET}!{answers.get_address(answers.row + offset, _ANSWER_COLUMN)}"
            page.write_cell(row, _QUESTION_COLUMN, label, "cell", 2)
            page.write_cell(row, _QUESTION_COLUMN + 2, None, "input", align="right")
            input_address = page.get_address(row, _QUESTION_COLUMN + 2)
            grading_formula = (
                f'=IF(ISNUMBER({input_address}),IF(ABS({input_address}-{answer_address})<0.01,"Right","Not yet"),"")'
            )
            page.sheet.write_formula(
                row, _QUESTION_COLUMN + 4, grading_formula, styles("cell", bold=True, indent=1), ""
            )
        page.advance_rows(max(len(results) + 1, data.height))
        answers.advance_rows(answers.write_results(answers.row, 0, (_ANSWER_COLUMN, 6), results))
        answers.add_spacing()
        answers.write_paragraph(exercise.answer, "callout")
    page.finish_layout()
    answers.finish_layout()


def _list_results(exercise: _Exercise, data: CellBlock) -> list[tuple[str, FormulaCall, str]]:
    """Return the label, formula and number format of each score that `exercise` asks for."""
    weight_options = [None, data.select_columns(3)] if exercise.weights else [None]
    results = []
    for metric, weights in product(exercise.metrics.split(", "), weight_options):
        for column, model_name in enumerate(exercise.errors, 1):
            label = f"{metric} of {model_name}" if len(exercise.errors) > 1 else metric
            if weights:
                label += ", weighted"
            call = FormulaCall(f"REG_{metric.upper()}", data.select_columns(column), None, weights, qualify_sheet=True)
            results.append((label, call, DECIMAL_FORMAT))
    return results
