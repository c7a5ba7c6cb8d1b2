"""The rules that depend on where a formula's ranges are: period headers, orientation and alignment."""

import numpy as np
import pytest

from regxl import InputError
from regxl.cells.area import Area, Column
from regxl.cells.locators import LineLocator
from regxl.cells.metadata import SheetMetadata
from regxl.cells.table import Table
from regxl.formulas.blocks import has_period_column, has_period_header
from regxl.formulas.history import build_history_table
from regxl.formulas.pairing import pair_lines
from regxl.formulas.ranges import build_data_table
from regxl.options import Role
from tests.ranges import make_column


def make_area(height, width, top=0, left=0):
    return Area.from_rows([[1] * width] * height, top, left)


def make_part(area, is_horizontal=False):
    lines = [LineLocator(area, index, is_horizontal) for index in range(2)]
    return Table([line.cells for line in lines], ["", ""], lines)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param([[2021, 2022, 2023], [2000, 2100, 1900]], True, id="three even years"),
        pytest.param([[2021, 2022], [2000, 2100]], False, id="two years like the values"),
        pytest.param([[2022, 2023], [673, 1]], True, id="two years over three times the values"),
        pytest.param([[2022, 2023], [674, 1]], False, id="exactly three times"),
        pytest.param([[2022, 2023], [-700, 1]], False, id="large negative value"),
        pytest.param([[2023, 2022], [1, 2]], False, id="descending"),
        pytest.param([[2022, 2022], [1, 2]], False, id="repeated"),
        pytest.param([[2021, 2022, 2023]], False, id="no row below"),
        pytest.param([[202401, 202412], [1, 2]], True, id="months"),
        pytest.param([[202400, 202401], [1, 2]], False, id="month 0"),
        pytest.param([[202412, 202413], [1, 2]], False, id="month 13"),
        pytest.param([[45000, 45007], [1, 2]], True, id="serials"),
        pytest.param([[45000, 45007.5], [1, 2]], False, id="fraction"),
        pytest.param([[45000, 90000], [1, 2]], False, id="above serials"),
        pytest.param([[9000, 45000], [1, 2]], False, id="below serials"),
    ],
)
def test_period_header_is_detected_from_numbers(rows, expected):
    area = Area.from_rows(rows)
    assert has_period_header([LineLocator(area, 1)] * 2, [area.columns] * 2) is expected


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [([2021, 2022], True), ([2021, None], False), ([1, 2], False), ([2001, 2002, 2012], False)],
    ids=["years", "one year", "not periods", "uneven"],
)
def test_period_column_is_detected_from_numbers(numbers, expected):
    part = make_part(Area.from_rows([[number, number] for number in numbers]))
    assert has_period_column([part, part]) is expected


def test_block_of_signed_errors_has_no_period_column():
    area = Area.from_rows(make_column(2021, 2022))
    part = Table(area.columns, [""], [LineLocator(area, 0)])
    assert not has_period_column([part, part])


@pytest.mark.parametrize(
    ("is_horizontal", "date_cell", "expected"),
    [(False, (6, 4), True), (False, (7, 4), False), (True, (6, 4), True), (True, (6, 5), False)],
)
def test_date_format_is_read_at_start_of_line(is_horizontal, date_cell, expected):
    area = Area.from_rows([[1] * 3] * 3, 5, 3)
    area.metadata = SheetMetadata(dates=[date_cell * 2])
    line = LineLocator(area, 1, is_horizontal, start=1)
    assert has_period_header([line], [[Column.from_cells([1, 1])]]) is expected


@pytest.mark.parametrize(
    ("observed_shape", "shape", "expected"),
    [
        pytest.param((1, 3), (3, 3), [True] * 3, id="square beside row"),
        pytest.param((3, 1), (3, 3), [False] * 3, id="square beside column"),
        pytest.param((1, 3), (3, 2), [False] * 2, id="columns beside row"),
        pytest.param((3, 1), (2, 3), [True] * 2, id="rows beside column"),
    ],
)
@pytest.mark.parametrize("role", [Role.MODEL, Role.GROUP])
def test_lines_are_horizontal_where_only_rows_fit_or_observed_is_row(role, observed_shape, shape, expected):
    observed = [make_area(*observed_shape)]
    ranges = {Role.OBSERVED: (observed,), Role.MODEL: (observed,), role: ([make_area(*shape)],)}
    roles, columns = pair_lines(ranges, split_models=True)
    assert [lines[0].is_horizontal for item, lines in zip(roles, columns, strict=True) if item is role] == expected


def pair_header_groups(height, top):
    """Pair a block in rows 20 to 22 with `height` rows of labels from row `top`."""
    block = ([make_area(3, 2, 20, 1)],)
    return pair_lines({Role.OBSERVED: block, Role.MODEL: block, Role.GROUP: ([make_area(height, 2, top, 1)],)}, False)


@pytest.mark.parametrize(("height", "top"), [(2, 18), (12, 8), (1, 30)])
def test_each_header_row_of_block_is_group_column(height, top):
    assert pair_header_groups(height, top)[0].count(Role.GROUP) == height


@pytest.mark.parametrize(("height", "top"), [(2, 19), (13, 1)], ids=["overlaps block", "too many rows"])
def test_labels_that_are_not_header_rows_must_match_block(height, top):
    with pytest.raises(InputError, match="differ in size"):
        pair_header_groups(height, top)


def test_groups_of_multi_area_range_must_match_each_area():
    areas = ([make_area(3, 1, 1, 1), make_area(3, 1, 5, 1)],)
    with pytest.raises(InputError, match="differ in size"):
        pair_lines({Role.OBSERVED: areas, Role.MODEL: areas, Role.GROUP: ([make_area(3, 1)],)}, False)


def test_multi_area_predictions_are_one_model_of_multi_area_observed():
    areas = ([make_area(3, 1, 1, 1), make_area(2, 1, 5, 1)],)
    roles, columns = pair_lines({Role.OBSERVED: areas, Role.MODEL: areas}, split_models=True)
    assert roles == [Role.OBSERVED, Role.MODEL]
    assert [line.length for line in columns[1]] == [3, 2]


def test_separate_prediction_cells_are_not_constant():
    observed, predicted = ([Area.from_rows([[value]]) for value in values] for values in ((1, 2), (5, 7)))
    table, _ = build_data_table({Role.OBSERVED: (observed,), Role.MODEL: (predicted,)}, False)
    assert table.columns[1].numbers.tolist() == [5, 7]


def build_headed_table(observed, predicted):
    return build_data_table({Role.OBSERVED: ([observed],), Role.MODEL: ([predicted],)}, False)[0]


def test_row_that_starts_right_of_heading_is_misaligned():
    with pytest.raises(InputError, match="misaligned: A2 is a heading, but B1"):
        build_headed_table(Area.from_rows([["Actual", 1, 2]], 2, 1), Area.from_rows([[5, 6, 7]], 1, 2))


@pytest.mark.parametrize(
    ("observed_top", "predicted"),
    [
        pytest.param(1, Area.from_rows(make_column(5, 6, 7), 2, 2, "Other"), id="other sheet"),
        pytest.param(1, Area.from_rows([[5, 6, 7]], 2, 2), id="other orientation"),
        pytest.param(0, Area.from_rows(make_column(5, 6, 7), 2, 2), id="heading on no sheet"),
    ],
)
def test_start_positions_are_compared_only_between_parallel_ranges(observed_top, predicted):
    observed = Area.from_rows(make_column("Actual", 1, 2), observed_top, observed_top)
    assert build_headed_table(observed, predicted).headings == ["Actual", "5"]


def test_excluded_rows_are_shifted_by_start_and_clipped():
    areas = ([make_area(4, 1)],)
    table, _ = build_data_table({Role.OBSERVED: areas, Role.MODEL: areas}, False, 1, {"total": np.array([0, 1, 3, 4])})
    assert table.excluded_rows["total"].tolist() == [0, 2]


def test_history_rejects_several_areas():
    with pytest.raises(InputError, match="not 3 × 1 and 2 × 1 cells"):
        build_history_table([make_area(3, 1), make_area(2, 1)])
