"""A decimal mark that other text or the file's format implies must be consistent with the numbers' magnitudes."""

import numpy as np
import pytest
from pytest import approx

from regxl import ErrorValue, evaluate
from regxl.cells.values import read_columns
from regxl.dataset.build import build_dataset
from tests.ranges import make_column
from tests.readers.reading import get_error_message, read_table, read_visible_sheets

CONTRADICTED_MARKS = [
    (["1,234", "1,300", "12,5"], ["1224", "1310", "12"]),
    (["1.234", "1.300", "12.5"], ["1224", "1310", "12"]),
    (["1,234", "1,300", "12"], ["1224", "1310", "12,5"]),
    (["1,234", "1,300", "12,5", "13,5", "14,5", "0,5"], ["1224", "1310", "12", "13", "14", "1"]),
    (["1.234", "2.345"], ["2,5", "3"]),
    (["1,200", "950,5", "1,100"], ["1,210", "940", "1,089"]),
]
CONSISTENT_MARKS = [
    (["1,234", "1,300", "12,5"], ["1", "2", "12"], [1.234, 1.3, 12.5]),
    (["1.234", "1.300", "12,5"], ["1224", "1310", "12"], [1234, 1300, 12.5]),
    (["1,234", "2,300", "0,125"], ["1,224", "2,310", "0,5"], [1.234, 2.3, 0.125]),
    (["1.200", "950", "1.100"], ["1.210,5", "940,5", "1.089,5"], [1200, 950, 1100]),
    # Claims against premiums.
    (["9.000", "850", "0", "620", "990"], ["12,5", "11,5", "9,5", "10,5", "8,5"], [9000, 850, 0, 620, 990]),
    # One outlier among accurate predictions.
    (["1,234", "2,345", "3,456", "0,5"], ["1200", "2", "3", "1"], [1.234, 2.345, 3.456, 0.5]),
]


def write_csv(directory, observed, predicted, separator):
    rows = [("actual", "forecast"), *zip(observed, predicted, strict=True)]
    (directory / "data.csv").write_text("".join(f'"{first}"{separator}"{second}"\n' for first, second in rows))
    return directory / "data.csv"


@pytest.mark.parametrize(("observed", "predicted"), CONTRADICTED_MARKS)
def test_mark_contradicted_by_magnitudes_is_ambiguous(tmp_path, observed, predicted):
    assert evaluate("REG_MAE", make_column(*observed), make_column(*predicted)) is ErrorValue.VALUE
    for separator in ",;":
        message = get_error_message(
            write_csv(tmp_path, observed, predicted, separator), observed="actual", model=["forecast"]
        )
        assert f'A2 holds "{observed[0]}"' in message and "thousands separator" in message


@pytest.mark.parametrize(("observed", "predicted", "expected"), CONSISTENT_MARKS)
def test_mark_consistent_with_magnitudes_is_used(tmp_path, observed, predicted, expected):
    steps = evaluate("REG_STEPS", make_column(*observed), make_column(*predicted))
    assert [row[1] for row in steps[1 : len(expected) + 1]] == expected
    for separator in ",;":
        path = write_csv(tmp_path, observed, predicted, separator)
        assert (
            build_dataset(*read_table(path, observed="actual", model=["forecast"])).cases.observed.tolist() == expected
        )


def test_weights_determine_the_mark_regardless_of_magnitude():
    assert (
        evaluate("REG_MAE", make_column("1.234", "1.300"), make_column("1.224", "1.310"), make_column("0,5", "1,5"))
        == 10
    )


@pytest.mark.parametrize("repeat_count", [1, 100])
def test_comma_separator_does_not_force_a_decimal_dot(tmp_path, repeat_count):
    path = tmp_path / "data.csv"
    path.write_text("Actual,Forecast\n" + '1.200,"1.210,5"\n950,"940,5"\n1.100,"1.089,5"\n' * repeat_count)
    assert np.abs(build_dataset(*read_table(path)).cases.compute_errors(0)).mean() == approx(30.5 / 3)
    for body in ("1.200,1210\n950,940\n1.100,1089\n", "1.200,1.210\n950,940\n1.100,1.089\n"):
        path.write_text("Actual,Forecast\n" + body * repeat_count)
        assert 'A2 holds "1.200"' in get_error_message(path, model=["Forecast"])


def test_widely_spread_csv_numbers_are_never_ambiguous(tmp_path):
    rng = np.random.default_rng(0)
    path = tmp_path / "data.csv"
    for _ in range(50):
        observed = rng.lognormal(rng.uniform(0, 7), 2.5, rng.integers(5, 40))
        table = np.round([observed, observed * rng.lognormal(0, 1, len(observed))], rng.integers(1, 4))
        path.write_text("Actual,Forecast\n" + "".join(f"{first},{second}\n" for first, second in table.T))
        (sheet,) = read_visible_sheets(path)
        columns, _ = read_columns([column.take(slice(1, None)) for column in sheet.columns], comparable_count=2)
        assert [column.numbers.tolist() for column in columns] == table.tolist()


def test_single_comma_cell_does_not_override_the_file_mark(tmp_path):
    observed = [f"{value:.3f}" for value in np.random.default_rng(0).uniform(2, 900, 40)] + ["12.400"]
    predicted = [*observed[:-1], "12,5"]
    assert evaluate("REG_MAE", make_column(*observed), make_column(*predicted)) is ErrorValue.VALUE
    cases = build_dataset(*read_table(write_csv(tmp_path, observed, predicted, ","))).cases
    assert cases.compute_errors(0).tolist() == approx([0] * 40 + [-0.1])
    assert cases.observed[0] == float(observed[0])
