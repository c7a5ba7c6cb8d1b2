"""The template's sheets for a pricing actuary and for a demand planner."""

from regxl.excel.template import synthetic
from regxl.excel.template.live import (
    COLUMN_WIDTHS,
    DECIMAL_FORMAT,
    AddPage,
    CellBlock,
    FormulaCall,
    LivePage,
    add_cell_series,
)
from regxl.render.sheet.page import CHART_ROWS
from regxl.render.sheet.plots import create_chart, get_bar_style, get_line_style

PRICING_SHEET = "Pricing"
DEMAND_SHEET = "Demand"

_PRICING_DATA_ROW = 216
_DEMAND_DATA_ROW = 98
_MONEY_FORMAT = "#,##0"
_AGE_BAND_COUNT = 5
_LISTED_PART_COUNT = 5


def draw_pricing(add_page: AddPage) -> None:
    page = add_page(PRICING_SHEET, (*COLUMN_WIDTHS[:1], *[100] * 7, COLUMN_WIDTHS[-1]))
    page.write_introduction(
        "Pricing: should the proposed rates replace the current ones?",
        f"Synthetic data: {synthetic.POLICY_COUNT:,} made-up motor policies, at the foot of this sheet. "
        "Observed and predicted are rates, claim cost per policy-year, so exposure is the weight.",
        has_headline=True,
    )
    data = page.write_input_table(_PRICING_DATA_ROW, 0, synthetic.generate_policies(), label_column_count=2)
    age = data.select_columns(2)
    exposure = data.select_columns(3)
    observed = data.select_columns(4)
    rates = data.select_columns(5, 2)
    page.add_edit_warning(data.select_columns(2, 5))
    current = data.select_columns(5)
    proposed = data.select_columns(6)
    call = FormulaCall("REG_COMPARE", observed, rates, exposure, "Deviance(1.5), Gini, A/E, RMSE")
    page.write_titled_spill("Scores: REG_COMPARE", call, ["", DECIMAL_FORMAT, DECIMAL_FORMAT])
    call = FormulaCall("REG_RANK", observed, rates, exposure, "Deviance(1.5)")
    page.write_titled_spill(
        "How sure: REG_RANK. A gap whose interval is above 0 is real.", call, ["", *[DECIMAL_FORMAT] * 4]
    )
    page.write_explanation(FormulaCall("REG_EXPLAIN", observed, rates, exposure, "$ per policy-year"))

    _draw_dislocation(page, FormulaCall("REG_DISLOCATION", observed, current, proposed, exposure))

    call = FormulaCall("REG_AVE", observed, rates, age, exposure, _AGE_BAND_COUNT)
    title = "Actual against expected by age: REG_AVE. The current rates ignore the driver."
    by_age = page.write_titled_spill(
        title, call, ["", "", _MONEY_FORMAT, _MONEY_FORMAT, _MONEY_FORMAT, "0%", "0%", "0%"]
    )
    ratio_chart = create_chart(page, "line", "A/E by driver age", {}, {"min": 0, "num_format": "0%"})
    mean_chart = create_chart(page, "line", "Cost by driver age", {}, {})
    add_cell_series(
        mean_chart,
        by_age.select_rows(0, _AGE_BAND_COUNT + 1).select_columns(1),
        by_age.select_rows(0, _AGE_BAND_COUNT + 1).select_columns(3),
        get_line_style(None, True),
    )
    for model_index in (0, 1):
        bands = by_age.select_rows(1 + model_index * _AGE_BAND_COUNT, _AGE_BAND_COUNT)
        for chart, column in ((ratio_chart, 5), (mean_chart, 4)):
            series = {
                "categories": bands.select_columns(1).chart_reference,
                "values": bands.select_columns(column).chart_reference,
            }
            chart.add_series(
                {"name": bands.chart_reference[:3], **series, **get_line_style(1 - model_index, has_markers=True)}
            )
    page.add_spacing()
    page.draw_charts([ratio_chart, mean_chart])
    call = FormulaCall("REG_DECOMPOSE", observed, rates, exposure, "Deviance(1.5)")
    page.write_titled_spill(
        "What to do: REG_DECOMPOSE. Only new input variables raise discrimination.", call, ["", *["0.00"] * 4]
    )

    lift_chart = create_chart(page, "line", "Lift of the proposed rates", {"name": "Bin, from the lowest rate"}, {})
    double_chart = create_chart(page, "line", "Double lift", {"name": "Bin, by proposed / current"}, {})
    page.add_spacing()
    page.draw_charts([lift_chart, double_chart])
    call = FormulaCall("REG_LIFT", observed, proposed, exposure, 5)
    lift = page.write_titled_spill(
        "Lift: REG_LIFT. Do the risks that the model rates higher cost more?",
        call,
        ["", "0", _MONEY_FORMAT, _MONEY_FORMAT, _MONEY_FORMAT],
    )
    call = FormulaCall("REG_DOUBLELIFT", observed, proposed, current, exposure, 5)
    title = "Double lift: REG_DOUBLELIFT. Where the models disagree most, which follows the observed cost?"
    double_lift = page.write_titled_spill(title, call, ["", *[_MONEY_FORMAT] * 4, "0.00"])
    for column, color_index in ((3, None), (4, 0)):
        add_cell_series(
            lift_chart,
            lift.select_columns(1),
            lift.select_columns(column),
            get_line_style(color_index, has_markers=True),
        )
    for column, color_index in ((2, None), (3, 0), (4, 1)):
        add_cell_series(
            double_chart,
            double_lift.select_columns(0),
            double_lift.select_columns(column),
            get_line_style(color_index, has_markers=True),
        )

    page.write_heading("Murphy diagram: REG_MURPHY. The lower line decides better at that threshold.", "subheading")
    murphy = page.write_spill(
        page.row, 0, FormulaCall("REG_MURPHY", observed, rates, exposure), [_MONEY_FORMAT, "0.0", "0.0"]
    )
    chart = create_chart(
        page, "scatter", "Murphy diagram (lower is better)", {"name": "Threshold"}, {"name": "Elementary score"}
    )
    for column, color_index in ((1, 1), (2, 0)):
        add_cell_series(chart, murphy.select_columns(0), murphy.select_columns(column), get_line_style(color_index))
    page.insert_chart(chart, page.row, sum(page.widths[:4]), sum(page.widths[4:]) - 2)
    page.advance_rows(CHART_ROWS)
    page.advance_rows(murphy.height - CHART_ROWS)
    call = FormulaCall("REG_SEGMENTS", observed, rates, data.select_columns(1, 2), exposure, "Deviance(1.5)")
    page.write_titled_spill(
        "Where they fail: REG_SEGMENTS searches the area, the age and the size of the rate.",
        call,
        [*[""] * 4, *[_MONEY_FORMAT] * 3, "0%", *["0.0"] * 3, "0.000"],
    )
    _finish_print_area(page, data)


def _draw_dislocation(page: LivePage, call: FormulaCall) -> None:
    title = "Who moves: REG_DISLOCATION. Where the current A/E is above 100%, the current rate is too low."
    bands = page.write_titled_spill(title, call, ["", "+0%;-0%", "+0%;-0%", "#,##0", *["0%"] * 4])
    share_chart = create_chart(page, "column", "Share of policies, by change of rate", {}, {"num_format": "0%"})
    add_cell_series(share_chart, bands.select_columns(0), bands.select_columns(4), get_bar_style(None))
    ratio_chart = create_chart(page, "line", "A/E, by change of rate", {}, {"min": 0, "num_format": "0%"})
    for column, color_index in ((6, 1), (7, 0)):
        add_cell_series(
            ratio_chart,
            bands.select_columns(0),
            bands.select_columns(column),
            get_line_style(color_index, has_markers=True),
        )
    page.add_spacing()
    page.draw_charts([share_chart, ratio_chart])


def draw_demand(add_page: AddPage) -> None:
    page = add_page(DEMAND_SHEET, COLUMN_WIDTHS)
    page.write_introduction(
        "Demand: which forecast should drive the stock?",
        f"Synthetic data: {synthetic.PART_COUNT} made-up spare parts over {synthetic.HOLDOUT_MONTHS} months, "
        "at the foot of this sheet. Naive repeats last month, Average is the last twelve, and "
        "Smoothed weighs recent months more.",
        has_headline=True,
    )
    columns, history_values = synthetic.generate_demand()
    data = page.write_input_table(_DEMAND_DATA_ROW, 0, columns, label_column_count=2)
    months = list(range(1 - len(history_values), 1))
    history = page.write_input_table(
        _DEMAND_DATA_ROW, 7, {"Month": months, "Part A's history": history_values}
    ).select_columns(1)
    parts = data.select_columns(0)
    actual = data.select_columns(2)
    forecasts = data.select_columns(3, 3)
    page.add_edit_warning(data.select_columns(2, 4))
    formats = ["", *[DECIMAL_FORMAT] * 3]
    call = FormulaCall("REG_COMPARE", actual, forecasts, None, "RMSE, MAE, WAPE, Accuracy, Bias")
    page.write_titled_spill("Scores: REG_COMPARE", call, formats)
    call = FormulaCall("REG_RANK", actual, forecasts, None, "RMSE", parts)
    page.write_titled_spill(
        "How sure: REG_RANK, allowing for each part's months being related.", call, ["", *[DECIMAL_FORMAT] * 4]
    )
    page.write_explanation(FormulaCall("REG_EXPLAIN", actual, forecasts, None, "units a month", "RMSE", parts))

    call = FormulaCall("REG_TOPERRORS", actual, forecasts, parts, None, _LISTED_PART_COUNT)
    title = "Where to act: REG_TOPERRORS. The parts that hold most of Naive's absolute error."
    page.write_titled_spill(title, call, ["", "#,##0", "#,##0", "0%", "+0%;-0%;0%"])

    rmse_chart = create_chart(page, "column", "RMSE by part", {}, {})
    part_chart = create_chart(page, "line", "Part A", {"name": "Month"}, {"name": "Units"})
    page.add_spacing()
    page.draw_charts([rmse_chart, part_chart])
    call = FormulaCall("REG_BYGROUP", actual, forecasts, parts)
    groups = page.write_titled_spill(
        "RMSE by part: REG_BYGROUP. The fast movers decide the pooled score.", call, formats
    )
    groups = groups.select_rows(0, synthetic.PART_COUNT + 1)
    first_part = data.select_rows(0, synthetic.HOLDOUT_MONTHS + 1)
    add_cell_series(
        part_chart, first_part.select_columns(1), first_part.select_columns(2), get_line_style(None, has_markers=True)
    )
    for model_index in range(3):
        add_cell_series(
            rmse_chart, groups.select_columns(0), groups.select_columns(model_index + 1), get_bar_style(model_index)
        )
        add_cell_series(
            part_chart,
            first_part.select_columns(1),
            first_part.select_columns(model_index + 3),
            get_line_style(model_index),
        )

    units_sold = first_part.select_columns(2)
    smoothed = first_part.select_columns(5)
    results = [
        ("Accuracy: 1 − WAPE, and never below 0", FormulaCall("REG_ACCURACY", units_sold, smoothed), "0.0%"),
        ("Bias: positive means over-forecasting", FormulaCall("REG_BIAS", units_sold, smoothed), "+0.0%;-0.0%"),
        (
            "Tracking signal: beyond ±4, the forecast has drifted",
            FormulaCall("REG_TRACKING", units_sold, smoothed),
            "0.0",
        ),
        (
            "MASE: below 1 beats the naive forecast's past MAE",
            FormulaCall("REG_MASE", units_sold, smoothed, history),
            DECIMAL_FORMAT,
        ),
        ("RMSSE: the same, on squared errors", FormulaCall("REG_RMSSE", units_sold, smoothed, history), DECIMAL_FORMAT),
        (
            "Pinball loss: a shortfall costs 9 times an excess",
            FormulaCall("REG_PINBALL", units_sold, smoothed, 0.9),
            DECIMAL_FORMAT,
        ),
    ]
    page.write_heading("Part A's smoothed forecast, on a planner's measures", "subheading")
    page.advance_rows(page.write_results(page.row, 0, (4, 4), results))
    _finish_print_area(page, data)


def _finish_print_area(page: LivePage, data: CellBlock) -> None:
    """Finish the layout above `data`, so that the data is not printed."""
    assert page.row + 2 <= data.top, (
        f"The results on {page.name} end at row {page.row} and overlap the data at row {data.top}."
    )
    page.finish_layout()
    page.write_cell(data.top - 1, 0, "Synthetic data", "heading", span=len(COLUMN_WIDTHS))
