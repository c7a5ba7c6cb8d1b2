"""The text of subranges, shifted references, labels and constants in an exported formula."""

import pytest
from pyopenvba.formula._calc import nodes

from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.formula_parser import MAX_FORMULA_LENGTH
from regxl.errors import ErrorValue
from regxl.export.operands import Operand
from regxl.export.result import FreezeRequiredError
from regxl.export.rewriting import _format_constant
from regxl.export.score_table import _format_label
from regxl.export.syntax import has_relative_reference, parse_formula, remove_storage_prefixes, shift_references


def create_operand(text, address):
    cells = Reference.parse(address)
    return Operand(parse_formula(text), Area([], cells.height, cells.width, cells.top, cells.left, "Data"))


@pytest.mark.parametrize(
    ("text", "address", "rows", "columns", "expected"),
    [
        ("sales", "B3:E8", range(6), range(4), "sales"),
        ("sales", "B3:E8", range(6), range(1, 2), "INDEX(sales,0,2)"),
        ("sales", "B3:E8", range(2, 3), range(4), "INDEX(sales,3,0)"),
        ("sales", "B3:E8", range(6), range(1, 3), "INDEX(sales,1,2):INDEX(sales,6,3)"),
        ("sales", "B3:E8", range(2, 5), range(4), "INDEX(sales,3,1):INDEX(sales,5,4)"),
        ("sales", "B3:E8", range(4), range(1, 2), "INDEX(sales,1,2):INDEX(sales,4,2)"),
        ("sales", "B3:E8", range(2, 3), range(3), "INDEX(sales,3,1):INDEX(sales,3,3)"),
        ("$B3:E$8", "B3:E8", range(2, 5), range(1, 3), "$C5:D$7"),
        ("$B:D", "B:D", range(9), range(1, 3), "$C$1:D$9"),
        ("$3:5", "3:5", range(1, 3), range(4), "$A$4:$D5"),
    ],
)
def test_subrange_keeps_names_and_absolute_markers(text, address, rows, columns, expected):
    assert create_operand(text, address).format_subrange(rows, columns) == expected


@pytest.mark.parametrize(("text", "expected"), [("B3:E8", "$C$5"), ("sales", "Data!$C$5")])
def test_cell_of_a_defined_name_has_its_sheet(text, expected):
    assert create_operand(text, "B3:E8").format_cell(2, 1) == expected


def test_operands_are_equal_only_with_the_same_text_and_area():
    operand = create_operand("sales", "B3:E8")
    assert operand == Operand(parse_formula("sales"), operand.area)
    assert operand != Operand(parse_formula("costs"), operand.area)
    assert operand != create_operand("sales", "B3:E8")
    assert operand != "sales"


@pytest.mark.parametrize(
    ("text", "expected"),
    [("3:5", "5:7"), ("$3:5", "$3:7"), ("3:$9", "5:$9"), ("B:D", "C:E"), ("f(A1)(-B$2)", "f(B3)(-C$2)")],
)
def test_relative_references_shift_two_rows_and_one_column(text, expected):
    assert shift_references(parse_formula(text), 2, 1) == parse_formula(expected)


@pytest.mark.parametrize(("text", "expected"), [("$A$1", False), ("$A1", True), ("A$1", True), ("XFD$1", True)])
def test_relative_reference_is_detected(text, expected):
    assert has_relative_reference(parse_formula(text)) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("REG_CELLS(A:A)&REG_CELLS(C:C)", "(A:A,C:C)"),
        ("REG_CELLS(A:A)+REG_CELLS(C:C)", "A:A+C:C"),
        ('REG_CELLS(A:A)&"x"', 'A:A&"x"'),
        ('"x"&REG_CELLS(A:A)', '"x"&A:A'),
        ("REG_CELLS(A:A,C:C)", "REG_CELLS(A:A,C:C)"),
    ],
)
def test_only_concatenated_calc_ranges_become_a_union(text, expected):
    assert nodes.render(parse_formula(text)) == expected


def test_unbalanced_parenthesis_is_listed_unchanged():
    assert remove_storage_prefixes("_xlfn.STDEV.S(A:A))") == "=STDEV.S(A:A))"


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (2024.0, '"2024"'),
        (99_999_999_999.0, '"99999999999"'),
        (1e11, "TRIM(100000000000)"),
        (-1e11, "TRIM(-100000000000)"),
        (2.5, "TRIM(2.5)"),
        ('  North  "A" ', '"North ""A"""'),
        (None, '""'),
        pytest.param("x" * 255, f'"{"x" * 255}"', id="longest literal"),
    ],
)
def test_group_label_is_written_as_trim_gives_it(label, expected):
    assert _format_label(label) == expected


@pytest.mark.parametrize("label", [True, ErrorValue.NA, pytest.param("x" * 256, id="too long")])
def test_group_label_without_a_text_literal_is_frozen(label):
    with pytest.raises(FreezeRequiredError):
        _format_label(label)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([[1.5]], "1.5"),
        ([[1.5, "a"]], '{1.5,"a"}'),
        ([[1.5], [ErrorValue.DIV0]], "{1.5;#DIV/0!}"),
        ([[1.0, 2.0], [3.0, 4.0]], "{1,2;3,4}"),
        ([[ErrorValue.CALC]], "#N/A"),
    ],
)
def test_frozen_name_becomes_a_constant(rows, expected):
    assert _format_constant(rows) == expected


def test_constant_past_the_formula_length_limit_is_not_available():
    text = "x" * (MAX_FORMULA_LENGTH - len('{"",1}'))
    assert _format_constant([[text, 1.0]]) == f'{{"{text}",1}}'
    assert _format_constant([[text, 10.0]]) == "#N/A"
