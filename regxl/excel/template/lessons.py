"""The template's worked examples."""

from regxl.examples import Example
from regxl.excel.template.live import (
    COLUMN_WIDTHS,
    DECIMAL_FORMAT,
    AddPage,
    CellBlock,
    FormulaCall,
    LivePage,
    add_cell_series,
)
from regxl.render.sheet.plots import create_chart, get_bar_style

_EDIT_HINT = "Change any yellow cell and the scores follow."
_SCORE_FORMATS = ("", DECIMAL_FORMAT, DECIMAL_FORMAT)
_RIGHT_COLUMN = 5


def draw_one_model(add_page: AddPage, example: Example) -> None:
    assert example.observed is not None
    page = add_page(example.sheet_name, COLUMN_WIDTHS)
    page.write_introduction(example.title, f"{example.description} {_EDIT_HINT}", has_headline=True)
    page.write_subheadings({0: "Points", 4: "Scores"})
    players = [f"Player {number}" for number in range(1, len(example.observed) + 1)]
    data = page.write_input_table(page.row, 0, {"Player": players, "Actual": example.observed, **example.models})
    actual = data.select_columns(1)
    predicted = data.select_columns(2)
    page.add_edit_warning(data.select_columns(1, 2))
    labels_by_metric = {"MAE": "MAE", "RMSE": "RMSE", "MSE": "MSE", "ME": "Mean error (bias)", "MEDAE": "Median error"}
    labels_by_metric |= {"MAXAE": "Largest error", "MAPE": "MAPE", "R2": "R²"}
    results = [
        (label, FormulaCall(f"REG_{metric}", actual, predicted), "0.0%" if metric == "MAPE" else "0.0000")
        for metric, label in labels_by_metric.items()
    ]
    page.write_results(page.row, 4, (2, 2), results)
    page.advance_rows(data.height)
    page.write_explanation(FormulaCall("REG_EXPLAIN", actual, predicted, None, example.options.units))

    points_chart = create_chart(page, "column", "Actual and predicted", {}, {"name": "Points"})
    add_cell_series(points_chart, data.select_columns(0), actual, get_bar_style(None))
    add_cell_series(points_chart, data.select_columns(0), predicted, get_bar_style(0))
    squares_chart = create_chart(page, "column", "Squaring stretches the large errors", {}, {})
    page.add_spacing()
    page.draw_charts([points_chart, squares_chart])
    call = FormulaCall("REG_STEPS", actual, predicted)
    if page.is_plain:
        steps = _draw_plain_steps(page, call, actual, predicted)
    else:
        steps = page.write_titled_spill(f"The working: ={call.text}", call, ["", *["General"] * 5])
    for color_index, column in enumerate((4, 5)):
        add_cell_series(
            squares_chart,
            data.select_columns(0),
            steps.select_rows(0, data.height).select_columns(column),
            get_bar_style(color_index),
        )
    page.finish_layout()


def _draw_plain_steps(page: LivePage, call: FormulaCall, actual: CellBlock, predicted: CellBlock) -> CellBlock:
    """Draw the cases and the sums of REG_STEPS as plain formulas, which an export would turn into values."""
    page.write_heading("The working", "subheading")
    steps = CellBlock(page, page.row, 0, actual.height + 1, len(call.rows[0]))
    for column, heading in enumerate(call.rows[0]):
        page.write_cell(steps.top, column, heading, "header", align="right" if column else "left")
    for offset in range(1, steps.height):
        row = steps.top + offset
        cached = call.rows[offset]
        is_sum = offset == actual.height
        if is_sum:
            formulas = {
                column: f"SUM({steps.select_rows(1, actual.height - 1).select_columns(column)})" for column in (3, 4, 5)
            }
        else:
            observed, prediction, error = (page.get_address(row, column) for column in (1, 2, 3))
            sources = actual.select_rows(offset, 1), predicted.select_rows(offset, 1)
            terms = *map(str, sources), f"{observed}-{prediction}", f"ABS({error})", f"{error}^2"
            formulas = dict(enumerate(terms, 1))
        style = "total" if is_sum else "cell"
        page.write_cell(row, 0, cached[0], style, span=min(formulas))
        for column, formula in formulas.items():
            page.sheet.write_formula(row, column + 1, f"={formula}", page.styles(style, align="right"), cached[column])
    page.advance_rows(steps.height)
    return steps


def draw_two_models(add_page: AddPage, example: Example) -> None:
    page = add_page(example.sheet_name, COLUMN_WIDTHS)
    page.write_introduction(example.title, f"{example.description} {_EDIT_HINT}", has_headline=True)
    settings = example.options
    first_model, _ = example.models
    columns: dict[str, list[float] | list[str]] = dict(example.models)
    if example.weights:
        columns[settings.weights_meaning.capitalize()] = example.weights
    units_suffix = f", in {settings.units}" if settings.units else ""
    page.write_subheadings(
        {
            0: f"Errors: observed − predicted{units_suffix}",
            _RIGHT_COLUMN: "Weighted scores" if example.weights else "Scores",
        }
    )
    # REG_DRIVERS identifies a case only by its row.
    cases = [
        f"Case {number} (row {page.row + 1 + number})" for number in range(1, len(example.models[first_model]) + 1)
    ]
    data = page.write_input_table(page.row, 0, {"Case": cases, **columns})
    page.add_edit_warning(data.select_columns(1, data.width - 1))
    errors = data.select_columns(1, 2)
    errors_a = data.select_columns(1)
    errors_b = data.select_columns(2)
    weights = data.select_columns(3) if example.weights else None
    scores = page.write_spill(
        page.row, _RIGHT_COLUMN, FormulaCall("REG_COMPARE", errors, None, weights), _SCORE_FORMATS
    )
    page.advance_rows(scores.height)
    if weights:
        page.write_subheadings({_RIGHT_COLUMN: "Unweighted scores"})
        page.advance_rows(
            page.write_spill(page.row, _RIGHT_COLUMN, FormulaCall("REG_COMPARE", errors), _SCORE_FORMATS).height
        )
    page.write_explanation(FormulaCall("REG_EXPLAIN", errors, None, weights, settings.units or None))

    case_chart = create_chart(page, "column", "Error on each case", {}, {})
    metric_chart = create_chart(page, "column", "Scores (lower is better)", {}, {})
    for model_index in (0, 1):
        add_cell_series(
            case_chart, data.select_columns(0), data.select_columns(model_index + 1), get_bar_style(model_index)
        )
        error_size_rows = scores.select_rows(2, 4)
        series = {
            "categories": error_size_rows.select_columns(0).chart_reference,
            "values": error_size_rows.select_columns(model_index + 1).chart_reference,
        }
        metric_chart.add_series(
            {"name": scores.select_columns(model_index + 1).chart_reference[:3], **series, **get_bar_style(model_index)}
        )
    page.add_spacing()
    page.draw_charts([case_chart, metric_chart])

    # With its weights the exposure example has no conflict, and so no crossover.
    crossover_label = "Crossover power, unweighted" if weights else "Crossover power"
    results = [(crossover_label, FormulaCall("REG_CROSSOVER", None, errors_a, errors_b), "0.0000")]
    for metric in ("RMSE", "MAE"):
        results.append(
            (
                f"Fewest cases to remove to end the {metric} lead",
                FormulaCall("REG_FLIP", None, errors_a, errors_b, weights, metric),
                "0",
            )
        )
    page.write_heading("How firm is the ranking?", "subheading")
    page.advance_rows(page.write_results(page.row, 0, (4, 4), results))
    page.write_subheadings(
        {0: "Paired test on RMSE: REG_TEST", _RIGHT_COLUMN: "The rows behind the RMSE gap: REG_DRIVERS"}
    )
    test_block = page.write_spill(
        page.row, 0, FormulaCall("REG_TEST", None, errors_a, errors_b, weights), ["", DECIMAL_FORMAT], has_header=False
    )
    page.write_spill(
        page.row,
        _RIGHT_COLUMN,
        FormulaCall("REG_DRIVERS", None, errors_a, errors_b, weights, "RMSE", 3),
        ["", "General", "General", "0%"],
    )
    page.advance_rows(test_block.height)
    page.finish_layout()
