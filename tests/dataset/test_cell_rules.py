"""The cell rules, through the entry point that every host calls."""

import datetime
from decimal import Decimal

import pytest
from pytest import approx

from regxl import ErrorValue, evaluate
from regxl.cells.addresses import SHEET_ROWS
from regxl.cells.area import Area
from tests.ranges import index_by_label, join_columns, make_column

VALUE = ErrorValue.VALUE
NUM = ErrorValue.NUM
NA = ErrorValue.NA
DIV0 = ErrorValue.DIV0


def make_whole_column(left, *cells, sheet="Data"):
    """Return a reference such as A:A, whose used rows hold `cells`."""
    return Area.from_rows(make_column(*cells), 1, left, sheet, (SHEET_ROWS, 1))


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("REG_MAE", (make_column(1, 2, 3), [[1, 2, 3]]), 0),
        ("REG_MEDAE", (make_column(*range(1, 11)), None, make_column(*[1 / 12] * 10)), 5.5),
        ("REG_MEDAE", (make_column(1, 2, 10), None, make_column(1, 1, 2)), 6),
        ("REG_MAE", (make_column(1, 5), None, make_column(2, -1)), NUM),
        ("REG_MAE", (make_column(1, 5), None, make_column(1, "3")), 4),
        ("REG_MAE", (make_column(10, 20, 30), make_column(11, None, 33)), 2),
        ("REG_MAE", (make_column(10, 20, 30), make_column(11, "", 33)), 2),
        ("REG_MAE", (make_column(10, 20, 30), make_column(11, "  ", 33)), 2),
        ("REG_R2", (make_column(0.1, 0.1, 0.1), make_column(0.1, 0.2, 0.3)), DIV0),
        ("REG_R2", (make_column(0.3, 0.1 + 0.2), make_column(0.1, 0.2)), DIV0),
        ("REG_MAPE", (make_column(0, 10), make_column(50, 11)), DIV0),
        ("REG_WAPE", (make_column(0, 10), make_column(50, 11)), 5.1),
        ("REG_WAPE", (make_column(0, 0), make_column(50, 11)), DIV0),
        ("REG_SMAPE", (make_column(0, 1), make_column(0, 3)), 0.5),
        ("REG_MAE", (make_column(Decimal("0.00014")), make_column(Decimal("0.00006"))), 0.00008),
        ("REG_MAE", (make_column(datetime.datetime(2024, 1, 2, 12)), make_column(45292)), 1.5),
        ("REG_GINI", (make_column(0, 0, 0, 10), 3), 0),
        ("REG_GINI", (make_column(0, 1), make_column(1, 2), make_column(3, 1)), 0.75),
        ("REG_GINI", (make_column(0, 0), make_column(1, 2)), DIV0),
        ("REG_AE", (make_column(1, 2), make_column(1, -1)), DIV0),
        ("REG_MASE", (make_column(1, 2), make_column(2, 4), make_column(5, 5, 5)), DIV0),
        ("REG_MASE", (make_column(1, 2), make_column(2, 4), make_column(5)), DIV0),
        ("REG_MASE", (make_column(1, 2), make_column(2, 4), make_column("Sales", 1, 4, None, 50, 53)), 0.5),
        ("REG_MASE", (make_column(1, 2), make_column(2, 4), [[1, 10, 4, 13]], 2), 0.5),
        ("REG_MASE", (make_column(1, 2), make_column(2, 4), make_column(1, "#N/A", 3, 4)), NA),
        ("REG_MASE", (make_column(1, 2), make_column(2, 4), make_column(1, 2, 4), 1.5), NUM),
        ("REG_RMSSE", (make_column(3, 4), 0, make_column(0, 5, 0)), 0.5**0.5),
        ("REG_DEVIANCE", (make_column(1, 2), make_column(1, 0), 1), NUM),
        ("REG_DEVIANCE", (make_column(1, 2), make_column(1, 2), 0.5), NUM),
        ("REG_DEVIANCE", (make_column(1, 2), make_column(1, 2), None), VALUE),
        ("REG_PINBALL", (make_column(10), make_column(8), "90%"), 1.8),
        ("REG_PINBALL", (make_column(10), make_column(8), 90), NUM),
        ("REG_PINBALL", (make_column(10), make_column(8), [["#REF!"]]), ErrorValue.REF),
        ("REG_RMSLE", (make_column(1, -1), make_column(1, 2)), NUM),
        ("REG_MSE", (make_column(1e200),), NUM),
        ("REG_MAE", (make_column(1, 2, 3), 2), 2 / 3),
        ("REG_MAE", (make_column(1, 2, 3), [["#NUM!"]]), NUM),
        ("REG_MAE", (make_column(1, 2, 3), [[None]]), VALUE),
        ("REG_MAE", (make_column(1, 2, 3), make_column(None, None, None)), DIV0),
        ("REG_MAE", (make_column(1, 2, 3), make_column(1, 2)), VALUE),
        ("REG_MAE", (make_column(1, 2, 3), make_column(1, 2, 3), 1), VALUE),
        ("REG_MAE", ([[1, 2], [3, 4]],), VALUE),
        ("REG_MAE", ([[1, 2], [3, 4]], [[1, 3], [5, 9]]), 2),
        (
            "REG_MAE",
            ([["Jan", "Feb"], [1, 2], [3, 4]], [["Jan", "Feb"], [1, 3], [5, 9]], [["w", "w"], [0, 1], [1, 0]]),
            1.5,
        ),
        ("REG_MAE", ([[1, 2, 3], [4, 5, 6]], [[1, 2], [3, 4], [5, 6]]), VALUE),
        ("REG_MAE", (make_column(1, 2), [[1, 2], [3, 4]]), VALUE),
        ("REG_MAPE", (make_column(1, 2),), VALUE),
        ("REG_MAE", (make_column(1, 2), make_column(1, 2), make_column(0, 0)), DIV0),
        ("REG_MAE", (make_column(10, "#DIV/0!", "#N/A", "x"), make_column(11, 5, 5, 5), make_column(1, 0, 0, "0")), 1),
        ("REG_MAXAE", (make_column(1, 99), None, make_column(1, 0)), 1),
        ("REG_MAE", ([],), DIV0),
        ("REG_MAE", (), VALUE),
        ("REG_NOPE", (), ErrorValue.NAME),
    ],
)
def test_scalar_formula_returns_the_expected_value(name, arguments, expected):
    assert evaluate(name, *arguments) == (expected if isinstance(expected, ErrorValue) else approx(expected))


@pytest.mark.parametrize("error", ErrorValue)
def test_error_value_in_a_range_is_propagated(error):
    for cell in (error, str(error)):
        assert evaluate("REG_MAE", make_column(1, 2, 3), make_column(cell, 1, 2)) is error
        assert evaluate("REG_MAE", make_column(1, 2, 3), make_column(1, cell, 2)) is error


def test_error_value_takes_precedence_over_earlier_invalid_text():
    assert evaluate("REG_MAE", make_column(1, "x", 3), make_column(1, 2, "#REF!")) is ErrorValue.REF
    assert evaluate("REG_MAE", make_column(1, 2, "#NUM!"), make_column(1, "#REF!", 3)) is ErrorValue.REF


def test_row_count_is_limited(monkeypatch):
    monkeypatch.setattr("regxl.dataset.validation.MAX_ROWS", 2)
    assert evaluate("REG_MAE", make_column(1, 3)) == 2
    assert evaluate("REG_MAE", make_column(1, 3, 8)) is NUM


@pytest.mark.parametrize("missing_cell", ["#N/A", "NA", "n/a", "NaN", float("nan")])
def test_missing_value_is_an_error_in_a_scalar_and_excluded_from_a_table(missing_cell):
    ranges = make_column(missing_cell, 20, 30), make_column(11, 22, 34)
    assert evaluate("REG_MAE", *ranges) is NA
    table = index_by_label(evaluate("REG_COMPARE", *ranges))
    assert (table["MAE"][0], table["Cases used"][0], table["Cases left out"]) == (3, 2, [1, "missing value: 1"])


@pytest.mark.parametrize("invalid_cell", ["-", "12a", True, "1,2,3", "1e999", "$5%", "(-5)"])
@pytest.mark.parametrize("observed_header", [[], ["Actual"]])
def test_invalid_first_cell_is_not_a_header(invalid_cell, observed_header):
    predicted_header = ["Model"] * len(observed_header)
    assert (
        evaluate("REG_MAE", make_column(*observed_header, invalid_cell, 2), make_column(*predicted_header, 1, 2))
        is VALUE
    )
    assert (
        evaluate(
            "REG_MAE", make_column(*observed_header, invalid_cell, 2), make_column(*predicted_header, invalid_cell, 2)
        )
        is VALUE
    )
    assert evaluate("REG_MAE", make_column(*observed_header, invalid_cell, 2)) is VALUE


@pytest.mark.parametrize(
    ("header_rows", "expected_names"),
    [
        ([], ["Model 1", "Model 2"]),
        ([["Actual", " GLM ", "new\nmodel"]], ["GLM", "new model"]),
        ([["Actual", 2023, 2024]], ["2023", "2024"]),
        ([["Sales", 2023, "2024"]], ["2023", "2024"]),
        ([["Observed", 0.1, 0.5]], ["0.1", "0.5"]),
        ([["Actual", "m", "m"]], ["m", "m (2)"]),
        ([["Actual", None, "=1+1"]], ["Model 1", "=1+1"]),
        (
            [["Actual sales review", None, None], [45292, None, None], [None] * 3, ["Sales", "A", "B"], [None] * 3],
            ["A", "B"],
        ),
        ([["Prepared on", 45292, None], ["Actual", "A", "B"]], ["A", "B"]),
    ],
)
def test_titles_are_skipped_and_headers_name_the_models(header_rows, expected_names):
    rows = [*header_rows, [10, 11, 12], [20, 21, 24]]
    table = index_by_label(evaluate("REG_COMPARE", [row[:1] for row in rows], [row[1:] for row in rows]))
    assert (table["Metric"][:2], table["MAE"][:2], table["Cases left out"][0]) == (expected_names, [1, 3], 0)


@pytest.mark.parametrize("second_row", [["pending", 11], ["tbd", "tbd"], ["pending", None], [10, "oops"]])
def test_text_below_the_header_is_invalid(second_row):
    rows = [["Sales", "Forecast"], second_row, [20, 21]]
    assert evaluate("REG_MAE", [row[:1] for row in rows], [row[1:] for row in rows]) is VALUE


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 3 ", "12%", "$40", "(7)"], [3, 0.12, 40, -7]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1,234", "2.000"], [1234.5, 1.234, 2000]),
        (["0,125", "1,500"], [0.125, 1.5]),
        (["1 234,5 €", "−2", "-$3", "$(4)", "1e3", "12,34,567"], [1234.5, -2, -3, -4, 1000, 1234567]),
    ],
)
def test_separators_are_inferred_from_the_whole_range(cells, expected):
    assert evaluate("REG_MAXAE", make_column(*cells), make_column(*expected)) == 0


@pytest.mark.parametrize("cells", [["1,234", "2,345"], ["1.234", 2.5], ["1,234", "1.5", "2,5"]])
def test_ambiguous_separators_are_an_error(cells):
    assert evaluate("REG_ME", make_column(*cells)) is VALUE


def test_separator_is_inferred_from_another_range():
    assert evaluate("REG_MAE", make_column("1,500"), make_column("0,5")) == 1


def test_all_models_are_scored_on_the_same_rows():
    table = index_by_label(
        evaluate("REG_COMPARE", make_column("y", 10, 10, 10), join_columns(["A", 11, 11, None], ["B", 10.5, 10.5, 16]))
    )
    assert (table["MAE"], table["Cases used"][0], table["Cases left out"][0]) == ([1, 0.5, "B"], 2, 1)


def test_empty_model_column_is_named():
    models = Area.from_rows(make_column("A", 1, 2), 1, 2, "Data", (SHEET_ROWS, 2))
    [[error, reason]] = evaluate("REG_COMPARE", make_whole_column(1, "Actual", 1, 2), models)
    assert error is DIV0 and "C2" in reason


def test_trimmed_ranges_stay_aligned():
    observed = make_whole_column(1, "Actual", None, 10, 20, 30)
    assert evaluate("REG_MAE", observed, make_whole_column(2, "Model", 99, 11, 23, sheet="Other")) == 2
    assert evaluate("REG_MAE", observed, Area.from_rows(make_column("Model", 99, 11, 23, 30), 1, 2, "Data")) is VALUE


def test_separate_ranges_and_constants_are_models():
    models = [make_whole_column(3, "C", 2, 3), Area.from_rows([[0]], 1, 9), make_whole_column(6, "F", 1, 5)]
    table = index_by_label(evaluate("REG_COMPARE", make_whole_column(1, "Actual", 1, 2), models))
    assert (table["Metric"], table["MAE"]) == (["C", "Always 0", "F", "Best"], [1, 1.5, 1.5, "C"])


def test_models_may_be_rows():
    table = index_by_label(evaluate("REG_COMPARE", [["Actual", 1, 2]], [["A", 1, 3], ["B", 3, 4]]))
    assert (table["Metric"][:2], table["MAE"][:2]) == (["A", "B"], [0.5, 2])


OBSERVED = [10, 20, 30, 40, 50]
PREDICTED = [11, 22, 33, 44, 55]


@pytest.mark.parametrize(
    ("observed", "predicted", "excluded_count"),
    [
        ([*OBSERVED, 150], [*PREDICTED, 165], 1),
        ([*OBSERVED, None, 150, None], [*PREDICTED, None, 165, None], 1),
        ([*OBSERVED, 7, 157], [*PREDICTED, None, 165], 2),
        ([10.01, 20.01, 30.01, 40.01, 50.01, 150.04], [11.01, 22.01, 33.01, 44.01, 55.01, 165.06], 1),
    ],
)
def test_total_row_is_excluded(observed, predicted, excluded_count):
    ranges = make_whole_column(1, "Actual", *observed), make_whole_column(2, "Model", *predicted)
    assert evaluate("REG_MAE", *ranges) is VALUE
    table = index_by_label(evaluate("REG_COMPARE", *ranges))
    assert (table["MAE"][0], table["Cases left out"][0]) == (approx(3), excluded_count)
    assert "total" in table["Cases left out"][1]


@pytest.mark.parametrize(
    ("observed", "predicted"),
    [
        ([1, 0, 2, 3], [2, 1, 1, 4]),
        ([0, 0, 0, 0, 5, 5], [0, 0, 0, 0, 4, 4]),
    ],
)
def test_small_counts_that_end_in_their_own_sum_are_cases(observed, predicted):
    expected = sum(abs(value - prediction) for value, prediction in zip(observed, predicted, strict=True)) / len(
        observed
    )
    assert evaluate("REG_MAE", make_column(*observed), make_column(*predicted)) == approx(expected)


@pytest.mark.parametrize("last_rows", [(150, 30), (30, 150)])
def test_mean_row_adjacent_to_a_total_is_ambiguous(last_rows):
    ranges = make_column(*OBSERVED, *last_rows), make_column(*PREDICTED, *(value * 11 / 10 for value in last_rows))
    assert evaluate("REG_MAE", *ranges) is VALUE
    assert evaluate("REG_CHECK", *ranges)[1][:2] == [f"obs row {6 + last_rows.index(30)}", "refused"]


def test_table_reports_that_it_read_signed_errors():
    assert (
        "signed errors"
        in index_by_label(evaluate("REG_COMPARE", join_columns(["A", 1], ["Actual - B", 2])))["Cases used"][-1]
    )


def test_signed_errors_reject_an_observed_heading():
    [[error, reason]] = evaluate("REG_COMPARE", join_columns(["Actual", 1], ["B", 2]))
    assert error is VALUE and '"Actual"' in reason


def test_check_names_each_cell():
    observed = make_whole_column(1, "Actual", 1, "#REF!", "2", None, 5, "NA", 7)
    predicted = make_whole_column(2, "Model", 1, 2, 3, 4, "x", 6, 7)
    rows = evaluate("REG_CHECK", observed, predicted, make_whole_column(4, "w", 0, 1, 1, 1, 1, 1, -1))
    assert [row[:2] for row in rows[1:]] == [
        *(["A3", "refused"], ["B6", "refused"], ["D8", "refused"]),
        *(["D2", "left out"], ["A5", "left out"], ["A7", "left out"]),
        ["A4", "converted"],
    ]
    assert rows[-1][2].endswith("read as 2")
    [[error, reason]] = evaluate("REG_COMPARE", observed, predicted)
    assert error is ErrorValue.REF and reason.startswith("A3")


def test_scores_that_differ_only_by_rounding_tie():
    table = index_by_label(
        evaluate(
            "REG_COMPARE",
            make_column(1000000.2, 0.3),
            join_columns([1000000.1, 0.1 + 0.2], [1000000.3, 0.3]),
            None,
            "MAE, RMSE, MSE, MedAE, MaxAE, MAPE, WAPE, R2, Huber(1)",
        )
    )
    assert {row[-1] for label, row in table.items() if not label.startswith(("Metric", "Cases"))} == {
        "Model 1 = Model 2"
    }
    assert index_by_label(evaluate("REG_COMPARE", join_columns([1e-9], [1.000001e-9])))["MAE"][-1] == "Model 1"
