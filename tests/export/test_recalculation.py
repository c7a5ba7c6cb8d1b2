"""Every plain formula, recalculated by programs that have no regxl, before and after edits."""

from dataclasses import dataclass

import numpy as np
import pytest
import xlsxwriter
from pyopenvba.apps.excel import ExcelApplication

from regxl.cells.addresses import Reference, format_cell_address
from regxl.cells.area import Area
from regxl.cells.metadata import SheetMetadata
from regxl.errors import ErrorValue
from regxl.export import FreezeReason, export_workbook
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.evaluation import evaluate
from tests.export.workbooks import ExportedCopy, write_workbook
from tests.hosts.libreoffice import Calc

HEADINGS = ["Actual", "Low", "Mid", "High", "Exposure", "History"]
CASE_COUNT = 14
TOTAL_ROW = CASE_COUNT + 2
PARAMETERS = {"quantile": [0.9], "delta": [2], "power": [-1, 0, 1, 1.5, 2, 3]}
SETTINGS = {"quantile": "H1", "delta": "H2", "power": "H3", "season": "H4"}
TABLE_METRICS = '"ME, MAE, MedAE, R2, Gini, Deviance(1.5), Pinball(0.2), A/E"'
TABLE_SHAPE = (11, 5)
# The text of #VALUE! and #NUM! in the second engine.
VBA_VALUE_ERROR = "Error 2015"
VBA_NUM_ERROR = "Error 2036"
WHOLE_COLUMN_CALL = ("REG_MAE", ["Data!A:A", "Data!C:C", ""])


def generate_rows():
    rng = np.random.default_rng(24)
    actual = rng.gamma(9, 3, CASE_COUNT).round(2)
    mid = (actual * rng.lognormal(0, 0.2, CASE_COUNT)).round(1)
    weights = rng.integers(1, 5, CASE_COUNT) / 2
    history = rng.gamma(9, 3, CASE_COUNT).round(2)
    rows = [HEADINGS, *np.column_stack([actual, mid - 3, mid, mid + 4, weights, history]).tolist()]
    rows[3][0] = rows[6][2] = rows[8][4] = rows[5][5] = None
    rows[10][4] = 0.0  # A zero weight.
    rows[11][2] = rows[2][2]  # Tied predictions.
    rows[12][1] = " "
    return rows


@dataclass(frozen=True)
class Layout:
    """The range of each column of `generate_rows`, as a format for its first and last letter."""

    sheet: str
    cells: str
    is_weighted: bool
    has_settings_in_cells: bool = False

    def format_range(self, first, last=None):
        return f"{self.sheet}!{self.cells.format(first, last or first)}"

    def format_weights(self):
        return self.format_range("E") if self.is_weighted else ""


LAYOUTS = {
    "plain": Layout("Data", f"{{}}1:{{}}{CASE_COUNT + 5}", False),
    "weighted": Layout("Data", f"${{}}$1:${{}}${CASE_COUNT + 5}", True, has_settings_in_cells=True),
    "columns": Layout("Data", "{}:{}", True),
    "total": Layout("Totals", f"{{}}1:{{}}{TOTAL_ROW}", True),
}


def list_arguments(formula, layout):
    """Return each list of arguments with which `formula` is tested."""
    letters = {"obs": "A", "pred": "C", "lower": "B", "upper": "D", "history": "F"}
    choices = {name: [layout.format_range(letter)] for name, letter in letters.items()}
    choices |= {"quantiles": [layout.format_range("B", "D")], "levels": ['"0.1, 0.5, 0.9"'], "season": ["", "3"]}
    choices |= {name: list(map(str, values)) for name, values in PARAMETERS.items()}
    choices["weights"] = [layout.format_weights()]
    if layout.has_settings_in_cells:
        choices |= {name: [f"Data!{cell}"] for name, cell in SETTINGS.items()}
    calls = [[]]
    for argument in formula.arguments:
        calls = [[*call, choice] for call in calls for choice in choices[argument.name]]
    return calls


def list_calls():
    calls = [
        (formula.name, arguments)
        for layout in LAYOUTS.values()
        for formula in FORMULAS.values()
        if formula.metric
        for arguments in list_arguments(formula, layout)
    ]
    return [
        *calls,
        WHOLE_COLUMN_CALL,
        ("REG_RMSE", ["Data!C1:C19"]),
        ("REG_MEDAE", ["Data!C1:C19", "", "Data!E1:E19"]),
        ("REG_R2", ["Data!A1:A19", "Data!H2"]),
        ("REG_MAE", ["Data!A1:B19", "Data!C1:D19"]),
        ("REG_WIS", ["Data!A1:A19", "Data!B1:D19", "Data!H5:H7"]),
        ("REG_MAE", ["Across!1:1", "Across!3:3", "Across!5:5"]),
        ("REG_GINI", ["Across!A1:S1", "Across!A3:S3", "Across!A5:S5"]),
        ("REG_MAE", ["Data!A1:A19", "Across!A3:S3"]),
        ("REG_THEILU", ["Across!A1:S1", "Across!A3:S3"]),
    ]


CALLS = list_calls()
# A formula on whole columns reads 10,000 rows after each edit.
QUICK_CALLS = [WHOLE_COLUMN_CALL, *(call for call in CALLS if call[1][0] not in ("Data!A:A", "Across!1:1"))]
TABLES = [
    [layout.format_range("A"), layout.format_range("B", "D"), layout.format_weights()]
    for layout in (LAYOUTS["plain"], LAYOUTS["weighted"], LAYOUTS["total"])
]


def build_cells():
    """Return the values by sheet, row and column."""
    rows = generate_rows()
    data = {(row, column): value for row, values in enumerate(rows, 1) for column, value in enumerate(values, 1)}
    settings = {(row, 8): value for row, value in enumerate([0.9, 2.0, 1.5, 2.0, 0.1, 0.5, 0.9], 1)}
    return {"Data": data | settings, "Totals": dict(data), "Across": {key[::-1]: value for key, value in data.items()}}


def build_area(sheet_name, values):
    """Return the first 20 rows and columns of a sheet, with the SUM formulas of the sheet Totals."""
    values = dict(values)
    metadata = SheetMetadata()
    if sheet_name == "Totals":
        for column in range(1, 6):
            numbers = [values[row, column] for row in range(2, TOTAL_ROW)]
            values[TOTAL_ROW, column] = sum(number for number in numbers if isinstance(number, float))
            metadata.formulas[TOTAL_ROW, column] = format_total(column)
    area = Area.from_rows([[values.get((row, column)) for column in range(1, 21)] for row in range(1, 21)], 1, 1)
    area.metadata = metadata
    return area


def read_argument(areas, text):
    """Return the value of the argument `text`: a range of `areas`, a literal, or None if it is omitted."""
    if "!" not in text:
        return text.strip('"') or None
    reference = Reference.parse(text)
    return areas[reference.sheet].crop(reference)


def format_total(column):
    return f"=SUM({format_cell_address(2, column)}:{format_cell_address(TOTAL_ROW - 1, column)})"


def compute_expected(cells, calls):
    """Return regxl's result for each cell of the sheet Scores that holds a formula in the copy."""
    areas = {sheet_name: build_area(sheet_name, values) for sheet_name, values in cells.items()}
    expected = {}
    for row, (name, arguments) in enumerate(calls, 1):
        expected[row, 1] = evaluate(name, *(read_argument(areas, text) for text in arguments))
    for index, arguments in enumerate(TABLES):
        table = evaluate("REG_COMPARE", *(read_argument(areas, text) for text in [*arguments, TABLE_METRICS]))
        for row in range(1, TABLE_SHAPE[0]):
            has_winner = len(table) > 1 and table[row][0] not in ("ME", "A/E", "Cases used", "Cases left out")
            for column in range(1, 5 if has_winner else 4):
                value = table[row][column] if len(table) > 1 else table[0][0]
                expected[1 + index * TABLE_SHAPE[0] + row, 3 + column] = value
    return expected


def write_copy(directory, calls):
    source = directory / "source.xlsx"
    with xlsxwriter.Workbook(source) as workbook:
        scores = workbook.add_worksheet("Scores")
        for name, cells in build_cells().items():
            sheet = workbook.add_worksheet(name)
            for (row, column), value in cells.items():
                sheet.write(row - 1, column - 1, value)
        for column in range(1, 6):
            workbook.get_worksheet_by_name("Totals").write_formula(TOTAL_ROW - 1, column - 1, format_total(column))
        for row, (name, arguments) in enumerate(calls):
            scores.write_formula(row, 0, f"={name}({','.join(arguments)})")
        for index, arguments in enumerate(TABLES):
            top = index * TABLE_SHAPE[0]
            scores.write_dynamic_array_formula(top, 2, top, 2, f"=REG_COMPARE({','.join(arguments)},{TABLE_METRICS})")
    result = export_workbook(source, source.with_name("copy.xlsx"))
    assert [
        (frozen.formula, frozen.reason) for frozen in result.frozen if frozen.reason != FreezeReason.TABLE_TEXT
    ] == []
    return result.destination


def transpose_edits(data_edits):
    return {"Data": data_edits, "Across": {key[::-1]: value for key, value in data_edits.items() if key[1] <= 6}}


NEW_ROW = {(17, column): value for column, value in enumerate([31.0, 20.0, 25.5, 30.0, 1.5, 28.0], 1)}
VALID_EDITS = transpose_edits({(2, 1): 55.5, (4, 1): 12.0, (9, 3): None, (5, 5): 0.0, (3, 6): 7.0} | NEW_ROW)
VALID_EDITS["Data"] |= {(1, 8): 0.25, (2, 8): 5.0, (3, 8): 1.0, (4, 8): 4.0}
VALID_EDITS["Totals"] = {(2, 1): 55.5, (9, 3): None}
INVALID_EDITS = {
    "a number as text": {(2, 1): "12", (2, 3): "13"},
    "a word": {(7, 1): "closed"},
    "an error": {(2, 1): ErrorValue.DIV0},
    "a negative weight": {(2, 5): -1.0},
    "a negative prediction": {(2, 3): -4.0},
    "a zero": {(2, 1): 0.0},
    "parameters out of range": {(1, 8): 1.5, (2, 8): -1.0, (3, 8): 0.5, (4, 8): 1.5, (5, 8): 0.2},
    "blank parameters": {(1, 8): None, (2, 8): None, (3, 8): None},
}


def apply_edits(cells, edits):
    return {sheet: values | edits.get(sheet, {}) for sheet, values in cells.items()}


def list_differences(get_value, cells, calls, allows_errors=False):
    """Return the cells where `get_value` differs from regxl. With `allows_errors`, an error value matches anything."""
    differences = []
    for (row, column), expected in compute_expected(cells, calls).items():
        actual = get_value(row, column)
        is_error = isinstance(actual, ErrorValue) or str(actual).startswith(("#", "Err:"))
        is_equal = actual == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)
        if not (is_equal or (allows_errors and is_error)):
            differences.append((calls[row - 1] if column == 1 else (row, column), actual, expected))
    return differences


def test_only_crossover_and_flip_lack_a_plain_formula():
    scalar_formulas = [formula for formula in FORMULAS.values() if not formula.spills]
    assert {formula.name for formula in scalar_formulas if not formula.metric} == {"REG_CROSSOVER", "REG_FLIP"}


def edit_in_second_engine(application, edits):
    """Apply `edits` in pyopenvba's spreadsheet, and return a function that reads a cell of the sheet Scores."""
    for sheet, values in edits.items():
        for position, value in values.items():
            application.sheet(sheet).set_value(format_cell_address(*position), "" if value is None else value)
    return lambda row, column: application.sheet("Scores").value(format_cell_address(row, column))


@pytest.fixture
def small_row_capacity(monkeypatch):
    monkeypatch.setattr("regxl.export.cases._MIN_ROW_CAPACITY", 20)


@pytest.mark.usefixtures("small_row_capacity")
def test_second_engine_gives_regxl_values_after_edits(tmp_path):
    application = ExcelApplication.open(write_copy(tmp_path, QUICK_CALLS))
    get_value = edit_in_second_engine(application, VALID_EDITS)
    assert list_differences(get_value, apply_edits(build_cells(), VALID_EDITS), QUICK_CALLS) == []


@pytest.mark.usefixtures("small_row_capacity")
@pytest.mark.parametrize(
    ("formula", "edits", "expected"),
    [
        pytest.param("REG_MAE(A:A,B:B)", {"A6": 5, "B6": 6}, 3, id="new row"),
        pytest.param("REG_MAE(A:A,B:B)", {"A20": 5, "B20": 6}, 3, id="last row within capacity"),
        pytest.param("REG_MAE(A:A,B:B)", {"A21": 5, "B21": 6}, VBA_VALUE_ERROR, id="row beyond capacity"),
        pytest.param("REG_MAE(A:A,B:B)", {"A6": 112, "B6": 108}, VBA_VALUE_ERROR, id="new total"),
        pytest.param("REG_MAE(A:A,B:B)", {"A3": "closed"}, VBA_VALUE_ERROR, id="text"),
        pytest.param("REG_MAE(A:A,B:B,C:C)", {"C3": -1}, VBA_NUM_ERROR, id="negative weight"),
        pytest.param("REG_PINBALL(A:A,B:B,G1)", {"G1": 1.5}, VBA_NUM_ERROR, id="parameter out of range"),
        pytest.param("REG_PINBALL(A:A,B:B,G1)", {"G1": "high"}, VBA_VALUE_ERROR, id="parameter as text"),
    ],
)
def test_plain_formula_guards_against_unsupported_edits(tmp_path, formula, edits, expected):
    copy = ExportedCopy(write_workbook(tmp_path / "source.xlsx", {"E1": f"={formula}", "G1": "=0.5"}))
    sheet = ExcelApplication.open(copy.path).sheet("Data")
    for address, value in edits.items():
        sheet.set_value(address, value)
    actual = sheet.value("E1")
    assert (str(actual) if isinstance(expected, str) else actual) == expected


@pytest.fixture
def group_table_path(tmp_path):
    rows = [["Actual", "Old", "New", "Region"], [10, 11, 9, "North"], [20, 24, 22, 7], [35, 33, 31, " north"]]
    rows += [[47, 40, 48, "7"], [53, 50, 59, None], [61, "=NA()", 64, 7]]
    formulas = {"F1#": '=REG_BYGROUP(A1:A9,B1:C9,D1:D9,,"MAE")'}
    copy = ExportedCopy(write_workbook(tmp_path / "source.xlsx", formulas, rows))
    assert list(copy.reasons.values()) == [FreezeReason.TABLE_TEXT]
    return copy.path


GROUP_SCORES_AFTER_EDIT = [
    ["North", 4.5, 2.5, "New"],
    [7, 5.5, 1.5, "New"],
    ["Pooled", 5, 2, "New"],
    ["Average of groups", 5, 2, "New"],
]


def test_group_scores_follow_edits_in_the_second_engine(group_table_path):
    sheet = ExcelApplication.open(group_table_path).sheet("Data")
    sheet.set_value("B4", 43)
    table = [[sheet.value(f"{letter}{row}") for letter in "FGHI"] for row in range(2, 6)]
    assert {row[0]: row for row in table} == {row[0]: row for row in GROUP_SCORES_AFTER_EDIT}
    sheet.set_value("D6", "South")
    assert (sheet.value("G4"), str(sheet.value("G5"))) == (4.6, VBA_VALUE_ERROR)


@pytest.fixture(scope="module")
def calc():
    with Calc() as calc:
        yield calc


@pytest.fixture(scope="module")
def calc_book(calc, tmp_path_factory):
    return calc.open_book(write_copy(tmp_path_factory.mktemp("export"), QUICK_CALLS))


def recalculate_in_calc(book, edits, calls, allows_errors=False):
    """Return the differences from regxl after `edits`, which are then undone."""
    cells = build_cells()

    def write_cells(source):
        for sheet, values in edits.items():
            for position in values:
                book.clear_range(sheet, format_cell_address(*position))
                book.write(sheet, format_cell_address(*position), [[source[sheet].get(position)]])

    write_cells(edits)
    book.recalculate()
    rows = book.read("Scores")
    write_cells(cells)
    return list_differences(
        lambda row, column: rows[row - 1][column - 1], apply_edits(cells, edits), calls, allows_errors
    )


@pytest.mark.host
def test_calc_without_regxl_gives_regxl_values_and_follows_edits(calc, tmp_path):
    with calc.open_book(write_copy(tmp_path, CALLS)) as book:
        assert recalculate_in_calc(book, {}, CALLS) == []
        assert recalculate_in_calc(book, VALID_EDITS, CALLS) == []


@pytest.mark.host
@pytest.mark.parametrize("name", INVALID_EDITS)
def test_invalid_edit_gives_regxl_value_or_an_error(calc_book, name):
    assert recalculate_in_calc(calc_book, {"Data": INVALID_EDITS[name]}, QUICK_CALLS, allows_errors=True) == []


@pytest.mark.host
def test_group_scores_follow_edits_in_calc(calc, group_table_path):
    with calc.open_book(group_table_path) as book:
        book.write("Data", "B4", [[43]])
        book.recalculate()
        assert {row[0]: row for row in book.read("Data", "F2:I5")} == {row[0]: row for row in GROUP_SCORES_AFTER_EDIT}
        book.write("Data", "D6", [["South"]])
        assert book.read("Data", "G4:G5") == [[4.6], [ErrorValue.VALUE]]


@pytest.mark.host
@pytest.mark.parametrize("row", [TOTAL_ROW, 20_000], ids=["new total", "past the rows read"])
def test_unscored_row_in_whole_columns_gives_an_error(calc_book, row):
    score_row = 1 + QUICK_CALLS.index(WHOLE_COLUMN_CALL)
    for column in (1, 3):
        calc_book.set_formula(
            "Data", format_cell_address(row, column), format_total(column) if row == TOTAL_ROW else "=5"
        )
    score = calc_book.get_value("Scores", f"A{score_row}")
    calc_book.clear_range("Data", f"A{row}:C{row}")
    assert score is ErrorValue.VALUE
