"""Detection of tables, headers and non-data rows on a sheet."""

import numpy as np
import pytest

from regxl.cells.area import Area, Column
from regxl.dataset.sources import WorkbookSource
from regxl.errors import ErrorValue, InputError
from regxl.inference.finder import find_table_at, find_tables
from regxl.inference.summaries import find_summary_rows
from regxl.options import Role
from tests.inference.outcomes import load_first_proposal

_ = None
HEADER = ["Name", "Actual", "A", "B"]
DATA = [["p", 12, 14, 11], ["q", 15, 15, 19], ["r", 20, 18, 23], ["s", 16, 19, 13], ["t", 21, 25, 17]]
SUMS = [84, 91, 83]
TOTAL = "a total or subtotal"
SUMMARY = "an average or other summary"


def make_sheet(rows):
    return Area.from_rows(rows, 1, 1)


def list_addresses(rows):
    return [table.address for table in find_tables(make_sheet(rows))]


def find_only_table(rows):
    (table,) = find_tables(make_sheet(rows))
    return exclude_summaries(table)


def exclude_summaries(table):
    summaries = find_summary_rows(table)
    table.exclude_rows(TOTAL, summaries.totals)
    table.exclude_rows(SUMMARY, summaries.averages)
    return table


def list_ambiguous_rows(rows):
    return find_summary_rows(find_tables(make_sheet(rows))[0]).ambiguous.tolist()


def find_excluded_rows(rows):
    """Return the excluded rows of the only table by reason. The header is row 0."""
    return {reason: (offsets + 1).tolist() for reason, offsets in find_only_table(rows).excluded_rows.items()}


def list_case_values(table, heading):
    column = table.columns[table.headings.index(heading)]
    return [column.get_cell(row) for row in np.flatnonzero(table.build_case_mask()) if column.get_cell(row) is not None]


def join_horizontally(left, right, gap=1):
    """Return the rows `left` and `right` side by side, with `gap` empty columns between them."""
    width, height = max(map(len, left)) + gap, max(len(left), len(right))
    left, right = (rows + [[]] * (height - len(rows)) for rows in (left, right))
    return [
        [*left_row, *[_] * (width - len(left_row)), *right_row] for left_row, right_row in zip(left, right, strict=True)
    ]


@pytest.mark.parametrize(
    "above",
    [
        [["Holdout 2024"]],
        [["Holdout 2024"], []],
        [[_, "Holdout"], ["Prepared for the board"], [], []],
        [["Report", "Sales"], ["Exported", "2024-03-01"], ["Rows", 5]],
        [["Year", 2024], []],
        [["Details", _, "Forecasts"]],
        [[2024]],
    ],
)
@pytest.mark.parametrize(
    "below",
    [[], [["Source: sales ledger"]], [[], ["Checked", "yes"], ["* provisional"]], [[], ["Printed", "2024-03-02"]]],
)
def test_titles_and_notes_are_outside_the_table(above, below):
    table = find_table_at(make_sheet([*above, HEADER, *DATA, *below]), len(above) + 3, 2)
    assert table.address == f"A{len(above) + 1}:D{len(above) + 6}"
    assert (table.headings, table.has_header, table.excluded_rows) == (HEADER, True, {})


def test_table_address_uses_sheet_coordinates():
    (table,) = find_tables(Area.from_rows([[], *([_, *row] for row in [HEADER, *DATA])], 10, 3, "My data"))
    assert table.address == "My data!D11:G16"


def test_empty_rows_and_columns_do_not_split_a_table():
    rows = [[row[0], _, row[1], _, _, *row[2:]] for row in [HEADER, *DATA]]
    table = find_only_table([rows[0], [], *rows[1:3], [], [" "], [], *rows[3:]])
    assert table.headings == ["Name", "", "Actual", "", "", "A", "B"]
    assert list_case_values(table, "B") == [11, 19, 23, 13, 17]


def test_sparse_model_after_empty_column_joins_table():
    assert list_addresses(join_horizontally([HEADER, *DATA], [["Smith"], [_], [14], [21], [15]])) == ["A1:F6"]


def test_adjacent_numbers_that_start_higher_or_end_far_lower_are_separate_table():
    table = [["Actual", "A"], *(row[1:3] for row in DATA)]
    long_column = [["B"], *([number * 1.5] for number in range(9))]
    assert list_addresses(join_horizontally([[], [], *table], long_column[:8])) == ["D1:D8", "A3:B8"]
    assert list_addresses(join_horizontally(table, long_column)) == ["A1:B6", "D1:D10"]


def test_separate_tables_are_split():
    other_table = [["Metric", "Value"], ["Horizon", 3], ["Folds", 5]]
    assert list_addresses([HEADER, *DATA, [], *other_table]) == ["A1:D6", "A8:B10"]
    assert list_addresses([*other_table, [], ["Holdout"], HEADER, *DATA]) == ["A1:B3", "A6:D11"]
    assert list_addresses(join_horizontally([HEADER, *DATA], other_table)) == ["A1:D6", "F1:G3"]
    assert list_addresses(join_horizontally([HEADER, *DATA], [[], [], *other_table])) == ["A1:D6", "F3:G5"]
    assert list_addresses(join_horizontally([HEADER, *DATA], [HEADER, *DATA])) == ["A1:D6", "F1:I6"]
    assert list_addresses([["Train"], HEADER, *DATA, [], ["Test"], HEADER, *DATA]) == ["A2:D7", "A10:D15"]


def test_repeated_page_headers_are_excluded():
    table = find_only_table(
        [["Sales, page 1"], HEADER, *DATA[:2], HEADER, DATA[2], [], ["Sales, page 2"], HEADER, *DATA[3:]]
    )
    assert table.excluded_rows["a repeated header"].tolist() == [2, 6]
    assert list_case_values(table, "Actual") == [12, 15, 20, 16, 21]


@pytest.mark.parametrize(
    "units", [[_, "EUR", "EUR", "EUR"], [_, "(kg)", "(t)", "[%]"], [_, *["£000"] * 3], [_, *"---"]]
)
def test_unit_row_is_excluded(units):
    assert find_only_table([HEADER, units, *DATA]).headings == HEADER
    assert find_excluded_rows([HEADER, units, *DATA]) == {"a row of units": [1]}


def test_two_row_header_is_merged():
    assert find_only_table([["Name", "Actual", "Forecasts"], [_, _, "A", "B"], *DATA]).headings == HEADER
    rows = [[_, "Actual", "Forecast"], ["Name", "Sales", "Sales"], *(row[:3] for row in DATA)]
    assert load_first_proposal(WorkbookSource([make_sheet(rows)])).column_schema[Role.OBSERVED] == (1,)


@pytest.mark.parametrize(
    "header",
    [["Name", "Actual", 2023, 2024], ["Name", 2022, 2023, 2024], ["Name", "Actual", 0.5, 1], [_, "y", "E1", "E2"]],
)
def test_numbers_can_be_headings(header):
    assert find_only_table([["A title"], header, *DATA]).headings == [str(cell or "") for cell in header]


@pytest.mark.parametrize(
    "invalid_row", [["x", "-", 3, 4], ["x", "12a", 3, 4], ["x", *"---"], ["x", "tbd", "tbd", "tbd"]]
)
@pytest.mark.parametrize("gap", [[], [[]]])
@pytest.mark.parametrize("row_index", [2, 5])
def test_invalid_cells_stay_in_table(invalid_row, gap, row_index):
    rows = [HEADER, *DATA[:row_index], *gap, invalid_row, *DATA[row_index:], *gap, DATA[0]]
    assert list_case_values(find_only_table(rows), "Actual") == [row[1] for row in rows[1:] if row]


@pytest.mark.parametrize("first_row", [["-", 3], ["12a", 3], [ErrorValue.NA, 3], ["n/a", "NA"]])
def test_invalid_first_row_is_not_header(first_row):
    table = find_only_table([first_row, [1, 2], [5, 4]])
    assert (table.has_header, table.address) == (False, "A1:B3")


@pytest.mark.parametrize("last_cell", ["-", "12a"])
def test_invalid_last_cell_is_not_note(last_cell):
    assert list_addresses([["Error"], [1], [-2], [last_cell]]) == ["A1:A4"]
    assert list_addresses([["Error"], [1], [-2], ["Source: the ledger"]]) == ["A1:A3"]


@pytest.mark.parametrize(
    "label", ["Total", " TOTAL: ", "Grand total", "Sub-total", "Totals (5)", "Total 2024", "Sum", "Summe", "Итого"]
)
def test_stale_total_is_ambiguous(label):
    assert list_ambiguous_rows([HEADER, *DATA, [label, 60, 61, 62]]) == [5]


def test_total_label_is_detected_in_any_column():
    assert find_excluded_rows([HEADER[::-1], *(row[::-1] for row in DATA), [83, 91, 84, "Total"]]) == {TOTAL: [6]}
    assert find_excluded_rows(
        [["Row", *HEADER[1:]], *([index, *row[1:]] for index, row in enumerate(DATA)), ["Total", *SUMS]]
    ) == {TOTAL: [6]}
    assert find_excluded_rows([[_, _, *row[1:]] for row in [HEADER, *DATA]] + [["Total", _, *SUMS]]) == {TOTAL: [6]}
    assert find_excluded_rows([HEADER, ["Total sales", *SUMS], *DATA]) == {TOTAL: [1]}


@pytest.mark.parametrize("format_number", [float, "${:,.2f}".format])
def test_subtotals_and_averages_are_excluded(format_number):
    rows = [*DATA[:2], ["North Total", 27, 29, 30], *DATA[2:], ["Total South", 57, 62, 53], ["Grand Total", *SUMS]]
    rows = [[row[0], *map(format_number, row[1:])] for row in [*rows, ["Average", 16.8, 18.2, 16.6]]]
    assert find_excluded_rows([HEADER, *rows, [], ["MAE", _, 2.2, 3]]) == {TOTAL: [3, 7, 8], SUMMARY: [9, 11]}


def test_maximum_row_is_ambiguous():
    assert list_ambiguous_rows([HEADER, *DATA, ["Max", 21, 25, 23]]) == [5]


def test_rate_subtotals_are_detected_by_empty_keys():
    rows = [["Policy", *HEADER]]
    for region in ("North", "South", "East"):
        rows += [[index, region, *row[1:]] for index, row in enumerate(DATA)] + [
            [_, f"{region} Total", 17.1, 18.9, 15.2]
        ]
    assert find_excluded_rows(rows) == {TOTAL: [6, 12, 18]}


@pytest.mark.parametrize("name", ["Total Recall", "Totally Ltd", "Mean Girls", "Max", "Summer", "Sum 41", "Mad Max"])
@pytest.mark.parametrize("row_index", [0, 2, 5])
def test_names_are_not_totals(name, row_index):
    assert find_excluded_rows([HEADER, *DATA[:row_index], [name, 18, 11, 22], *DATA[row_index:]]) == {}


@pytest.mark.parametrize("category", ["Total", "Total loss", "Average"])
def test_category_named_total_is_not_excluded(category):
    rows = [
        [category if index % 3 == 2 else "Partial", index * index % 17 + 1, index % 5 + 1, index % 7 + 2]
        for index in range(30)
    ]
    assert find_excluded_rows([HEADER, *rows]) == {}


def test_adjacent_summary_cells_exclude_no_case():
    assert find_excluded_rows(join_horizontally([HEADER, *DATA], [[], ["Total", 84], ["MAE", 2.2]], gap=0)) == {}


def test_subheadings_and_notes_in_numeric_columns_are_excluded():
    rows = [HEADER[1:], *(row[1:] for row in DATA[:2]), ["South"], *(row[1:] for row in DATA[2:])]
    assert find_excluded_rows([*rows, [], ["Checked on", 3, 2024]]) == {
        "a sub-heading": [3],
        "a note under the table": [8],
    }


def test_find_table_at_returns_nearest_table():
    area = make_sheet([["Title"], [], HEADER, *DATA, *[[]] * 12, ["Item", "Cost"], ["x", 3], ["y", 4]])
    assert [find_table_at(area, *cell).address for cell in ((5, 2), (1, 1), (22, 1))] == ["A3:D8", "A3:D8", "A21:B23"]
    assert find_table_at(make_sheet([HEADER, *DATA]), 90, 30).address == "A1:D6"
    with pytest.raises(InputError, match="2 tables"):
        find_table_at(area, 90, 30)
    with pytest.raises(InputError, match="no table"):
        find_table_at(make_sheet([["Only words"]]), 1, 1)


def test_block_count_above_limit_raises_error(monkeypatch):
    monkeypatch.setattr("regxl.inference.finder.bounds.MAX_TABLES", 3)
    assert len(find_tables(make_sheet([["Actual", _] * 3, [1, _] * 3]))) == 3
    with pytest.raises(InputError, match="3 separate blocks"):
        find_tables(make_sheet([["Actual", _] * 4, [1, _] * 4]))


def test_long_table_is_not_read_cell_by_cell(monkeypatch):
    height = 20_000
    numbers = np.random.default_rng(0).random(height)
    numbers[1::2] = np.nan
    names = Column.from_cells(["Name", *(f"Account {index}" if index % 2 else None for index in range(height - 1))])
    columns = [names, *(Column.from_numbers(np.nan_to_num(numbers), {0: text}) for text in ("Actual", "A"))]
    for column in columns[1:]:
        column.numbers[1::2] = np.nan
    reads = []
    get_cell = Column.get_cell

    def record_read(column, row):
        reads.append(row)
        return get_cell(column, row)

    monkeypatch.setattr(Column, "get_cell", record_read)
    (table,) = find_tables(Area(columns, height, 3, 1, 1))
    assert table.address == "A1:C19999"
    assert len(reads) < 500


CELLS = [
    *[None] * 8,
    *[0, 1, 2, 3, 2023, 2024, 45000, -1.5, 1e308, -1e308, 1e-320, True, ErrorValue.NA, ErrorValue.REF],
    *["Actual", "A", "weight", "Total", "x total", "Mean", "-", " ", "1,5", "EUR", "Sales", "obs", "\0", "é#", "€"],
]


@pytest.mark.parametrize("errors", [False, True])
def test_arbitrary_grid_gives_valid_tables_or_input_error(errors):
    rng = np.random.default_rng(int(errors))
    for _trial in range(6):
        widths = rng.integers(7, size=rng.integers(13))
        rows = [[CELLS[index] for index in rng.integers(len(CELLS), size=width)] for width in widths]
        assert_tables_match_grid(rows)
        assert_valid_roles_or_input_error(rows, errors)


def assert_tables_match_grid(rows):
    area = make_sheet(rows)
    for table in find_tables(area):
        table_area = table.area
        assert table_area.stored_height == table_area.height > table.has_header
        assert len(table.headings) == len(table_area.columns) == table_area.width
        for index, column in enumerate(table_area.columns):
            source = area.columns[table_area.left - 1 + index]
            assert all(
                column.get_cell(row) == source.get_cell(table_area.top - 1 + row) for row in range(table_area.height)
            )
        offsets = [row for indexes in table.excluded_rows.values() for row in indexes.tolist()]
        assert len(set(offsets)) == len(offsets)
        assert all(0 <= row < len(table) for row in offsets)


def assert_valid_roles_or_input_error(rows, errors):
    try:
        dataset = load_first_proposal(WorkbookSource([make_sheet(rows)]), errors=errors)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        columns = dataset.column_schema
        assert sorted({*columns.get_columns(*Role), *columns.unused_reasons}) == list(range(len(dataset.table.columns)))
        assert columns[Role.MODEL]
        assert not (errors and columns[Role.OBSERVED])


def test_random_titles_notes_and_subtotals_preserve_cases():
    rng = np.random.default_rng(0)

    def choose_option(*options):
        return options[rng.integers(len(options))]

    for _trial in range(12):
        numbers = rng.gamma(2, 40, (rng.integers(3, 90), 3)).round(2)
        rows, start = [HEADER], 0
        for index, row in enumerate(numbers.tolist()):
            rows.append([f"Part {index}", *row])
            if rng.random() < 0.1:
                rows.append(
                    [
                        choose_option("Subtotal", f"Group {index} Total"),
                        *numbers[start : index + 1].sum(axis=0).tolist(),
                    ]
                )
                start = index + 1
            rows += choose_option(*[[]] * 12, [[]], [[], []], [HEADER], [[], HEADER])
        rows += choose_option(
            [], [["Total", *numbers.sum(axis=0).tolist()]], [[], ["Average", *numbers.mean(axis=0).tolist()]]
        )
        gap = rng.integers(8)
        rows = [[*row[:gap], _, *row[gap:]] for row in rows]
        rows = join_horizontally(
            rows, choose_option([[]], [[]], [[], [], ["MAE", 3.5], ["RMSE", 4.5]], [[], ["See the note"]]), gap=2
        )
        above = choose_option([], [["Title"]], [["Title"], []], [["Exported", "2024-01-31"], ["By", "ERP"], []])
        rows = [*above, *rows, *choose_option([], [["A note"]], [[], ["Source", "ERP"]])]
        table = max(find_tables(make_sheet(rows)), key=lambda table: table.area.height)
        assert [list_case_values(exclude_summaries(table), heading) for heading in HEADER[1:]] == numbers.T.tolist(), (
            rows
        )
