"""The boundaries of the ranges that commands read, and of the cells that a comparison sheet tracks."""

import pytest

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.commands import picking
from regxl.commands.export_copy import suggest_export_path
from regxl.commands.requested_tables import RequestedTables
from regxl.commands.requests import Request, build_range_request, list_required_ranges
from regxl.commands.role_options import list_previous_roles
from regxl.commands.sheet_record import RECORD_NAME, SETTING_PREFIX, SheetRecord, StoredColumn
from regxl.commands.state_loader import _split_values, get_state_range
from regxl.commands.state_writer import serialize_sheet_state
from regxl.errors import InputError
from regxl.render.sheet.changes import SNAPSHOT_COLUMN

ROWS = [
    ["Region", "Actual", "Forecast"],
    ["North", 10, 12],
    ["South", 20, 19],
    ["North", 35, 31],
    ["South", 40, 45],
    ["North", 57, 50],
]
TABLE_ADDRESS = "Data!C5:E10"


def make_sheet(**cells):
    """Return the sheet Data, A1:J15, with ROWS at TABLE_ADDRESS and `cells` by address."""
    rows = [[None] * 10 for _ in range(15)]
    for row, values in zip(rows[4:], ROWS, strict=False):
        row[2:5] = values
    for address, value in cells.items():
        reference = Reference.parse(address)
        rows[reference.top - 1][reference.left - 1] = value
    return Area.from_rows(rows, 1, 1, "Data")


def parse_range(address):
    return Reference.parse(address, "Data")


def pick_ranges(sheet, **options):
    options = {"observed": ["Data!D6:D10"], "model": ["Data!E6:E10"], **options}
    return RequestedTables(Request(options=options), [sheet])


def serialize_state(**options):
    source = RequestedTables(Request([TABLE_ADDRESS], options), [make_sheet()])
    return serialize_sheet_state(source, source.load().dataset)


@pytest.fixture(scope="module")
def table():
    return picking.find_enclosing_table(make_sheet(), parse_range("D6:D10"))


@pytest.mark.parametrize("address", ["A1:C5", "E10:G12"])
def test_range_that_shares_a_corner_overlaps_the_table(table, address):
    assert picking.overlaps_table(table, parse_range(address))


@pytest.mark.parametrize("address", ["B5:B10", "F5:F10", "C4:E4", "C11:E11", "Other!C5:E10"])
def test_adjacent_range_does_not_overlap_the_table(table, address):
    assert not picking.overlaps_table(table, parse_range(address))


@pytest.mark.parametrize(
    ("address", "expected"),
    [("D5:D10", True), ("D6:D10", True), ("D7:D10", False), ("D4:D10", False), ("D5:D9", False), ("G5:G10", False)],
)
def test_table_column_covers_every_case_and_at_most_the_heading(table, address, expected):
    assert picking.is_table_column(table, parse_range(address)) is expected


@pytest.mark.parametrize(
    ("cells", "address", "expected"),
    [
        pytest.param({"D5": 2024, "D11": "note"}, "D1:D15", True, id="numbers in the first and last rows"),
        pytest.param({"D4": 1}, "D1:D15", False, id="number above"),
        pytest.param({"D11": 1}, "D1:D15", False, id="number below"),
        pytest.param({"G6": 1}, "G5:G10", False, id="other column"),
    ],
)
def test_table_must_contain_every_number_of_a_column(table, cells, address, expected):
    assert picking.contains_numbers(table, make_sheet(**cells), parse_range(address)) is expected


def test_range_across_two_tables_has_no_enclosing_table():
    sheet = Area.from_rows([*ROWS, *[[None] * 3] * 3, ["Store", "Sales", "Plan"], *ROWS[1:]], 1, 1, "Data")
    assert picking.find_enclosing_table(sheet, parse_range("B2:B6")).range == parse_range("A1:C6")
    assert picking.find_enclosing_table(sheet, parse_range("B2:B15")) is None


@pytest.mark.parametrize("address", ["H7:H9", "data!H5:H10", "H:H"])
def test_label_column_may_omit_the_first_and_last_rows(address):
    assert len(pick_ranges(make_sheet(), by=[address]).tables[0].columns) == 4


@pytest.mark.parametrize("address", ["H8:H10", "H5:H8", "H5:I10", "Other!H5:H10"])
def test_label_column_must_be_one_column_beside_the_picked_rows(address):
    with pytest.raises(InputError, match="must name one column beside the observed values"):
        pick_ranges(make_sheet(), by=[address])


@pytest.mark.parametrize("address", ["C5:D10", "H5:H10", "Other!C5:C10"])
def test_column_option_must_be_one_column_of_the_table(address):
    with pytest.raises(InputError, match="must name one column of the table"):
        RequestedTables(Request([TABLE_ADDRESS], {"by": [address]}), [make_sheet()])


def test_picked_ranges_need_a_model():
    with pytest.raises(InputError, match="No column has the role Model"):
        pick_ranges(make_sheet(), model=[])


@pytest.mark.parametrize("option", ["model_column", "quantile_column"])
def test_picked_ranges_cannot_be_reshaped(option):
    with pytest.raises(InputError, match="Picked ranges cannot be rearranged"):
        pick_ranges(make_sheet(), **{option: ["Region"]}).load()


def test_source_area_has_two_rows_above_one_below_and_one_column_to_the_right():
    controls, _ = serialize_state()
    assert [area.reference for area in controls.sources] == [parse_range("C3:F11")]


def test_each_span_of_excluded_rows_is_tracked_in_the_first_column():
    _, defined_names = serialize_state(leave_out=["7-8,10"])
    tracked_ranges = {Reference.parse(formula[1:]) for name, formula in defined_names if "follow" in name}
    assert tracked_ranges == set(map(parse_range, ["C5:E10", "C7:C8", "C10"]))


def test_state_range_covers_the_settings_and_the_record_but_not_the_source():
    defined_names = {
        f"{SETTING_PREFIX}cap": "=Report!$C$20",
        f"{SETTING_PREFIX}last": "=#REF!",
        RECORD_NAME: "=Report!$H$2:$H$4",
        "regxl_column_1": "=Data!$Z$1:$Z$99",
    }
    assert get_state_range(defined_names) == Reference.parse("A1:H20")


def test_previous_sheet_is_read_up_to_its_snapshot_column():
    (reference,) = list_required_ranges(str(Request(refreshed_sheet="report")), ["Report"])
    assert (reference.sheet, reference.left, reference.width) == ("Report", 1, SNAPSHOT_COLUMN + 1)


def test_range_without_a_sheet_is_not_a_picked_range():
    assert Request(options={"model": ["B2:B9", "Data!C2:C9", "Q1"]}).columns == [parse_range("C2:C9")]


def test_range_of_models_is_split_into_columns():
    request = Request.parse(build_range_request("Data!A2:A9", ["Data!B2:D9"], ""))
    assert request.columns == list(map(parse_range, ["A2:A9", "B2:B9", "C2:C9", "D2:D9"]))


def test_export_path_uses_the_default_directory_if_that_of_the_workbook_is_missing(tmp_path):
    suggested_path = suggest_export_path(str(tmp_path / "missing" / "Plan.xlsx"), str(tmp_path))
    assert suggested_path == str(tmp_path / "Plan export.xlsx")


def test_label_column_outside_the_table_takes_the_heading_above_the_first_case():
    table = pick_ranges(
        make_sheet(H5="Zone", H6="East"), by=["H5:H10"], observed=["Data!D5:D10"], model=["Data!E5:E10"]
    ).tables[0]
    assert table.headings == ["Actual", "Forecast", "Region", "Zone"]
    assert (len(table.columns[3]), table.columns[3].get_cell(0)) == (5, "East")


def test_setting_splits_at_semicolons_outside_known_values_and_omits_blanks():
    assert _split_values("a;b; c; ; d", ["a;b", "c"]) == ["a;b", "c", "d"]


@pytest.mark.parametrize(
    ("role_names", "options", "expected"),
    [
        ([], {}, {"weights": ["none"]}),
        (["weights"], {}, {"weights": ["Years"]}),
        (["exposure"], {}, {"exposure": ["Years"]}),
        (["exposure"], {"weights": ["Premium"]}, {}),
    ],
)
def test_previous_weights_apply_unless_an_option_replaces_them(role_names, options, expected):
    assert list_previous_roles(SheetRecord([StoredColumn("Years", role_names)], {}), options) == expected
