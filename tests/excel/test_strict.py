"""The strict interpreter raises the errors that VBA raises and pyopenvba's interpreter does not."""

import pytest
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.exceptions import VBACompileError, VBARuntimeError

from tests.excel.released import TEMPLATE_0_1
from tests.hosts.vba import Excel
from tests.hosts.vba_strict import RECORDED_ERRORS, StrictInterpreter, preprocess_source
from tests.hosts.wine_values import Array, Error

HELPERS = """
Sub TakesLong(ByRef n As Long)
End Sub
Sub TakesText(ByVal text As String)
End Sub
"""


def run_vba(body, bits=None):
    """Return the result of a function with `body`. The interpreter is strict only if `bits` is given."""
    app = ExcelApplication()
    app.add_workbook()
    declarations = "Dim v, w, n As Long, d As Date, s As String, a() As Long, r As Range"
    source = f"Function F(Optional omitted)\n{declarations}\n{body}\nEnd Function\n{HELPERS}"
    if bits:
        app.interpreter = StrictInterpreter(app.interpreter.host, bits)
        source = preprocess_source(source, bits)
    app.add_module(source, name="Probe")
    try:
        return app.run("F")
    finally:
        # These errors are deliberate.
        RECORDED_ERRORS.clear()


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize(
    ("body", "error_number"),
    [
        ('v = DateDiff("s", d, Now)', 6),
        ('If False And DateDiff("s", d, Now) > 0 Then v = 1', 6),
        ("v = CVErr(70000)", 6),
        ("v = UBound(a)", 9),
        ("ReDim a(0 To -1)", 9),
        ("For Each v In a\nNext v", 92),
        ("s = CVErr(2042)", 13),
        ('v = "a" & CVErr(2042)', 13),
        ("v = omitted + 1", 13),
        ("TakesText CVErr(2042)", 13),
        ("Set r = ActiveSheet", 13),
    ],
)
def test_strict_interpreter_raises_vba_runtime_errors(body, error_number, bits):
    run_vba(body)
    with pytest.raises(VBARuntimeError) as raised:
        run_vba(body, bits)
    assert raised.value.number == error_number


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize(
    "body", ["v = 200 * 200", "n = 2147483647\nn = n + 1", "n = Cells.CountLarge", "v = Cells.Count"]
)
def test_integer_overflow_raises_an_error(body, bits):
    with pytest.raises(VBARuntimeError, match=r"Overflow|mismatch"):
        run_vba(body, bits)


def test_bitness_sets_pointer_and_count_types():
    body = "Dim p As LongPtr\n#If Win64 Then\nn = 64\n#End If\nF = Array(n, TypeName(p), TypeName(Cells.CountLarge))"
    assert run_vba(body, 32) == [0, "Long", "Double"]
    assert run_vba(body, 64) == [64, "LongLong", "LongLong"]
    with pytest.raises(VBACompileError):
        run_vba("Dim p As LongLong", 32)


def test_byref_argument_must_match_the_declared_type():
    with pytest.raises(VBACompileError, match="ByRef"):
        run_vba("TakesLong v", 64)


def test_array_assignment_makes_a_copy():
    assert run_vba("v = Array(1)\nw = v\nw(0) = 2\nF = v(0)", 64) == 1


def test_resume_next_enters_an_if_whose_condition_raises():
    assert run_vba("On Error Resume Next\nIf r.Row = 5 Then\nF = 1\nEnd If", 64) == 1


def test_unlisted_built_in_is_rejected():
    with pytest.raises(AssertionError, match="reference"):
        run_vba("v = Sgn(1)", 64)


def test_first_release_macros_overflow():
    excel = Excel(TEMPLATE_0_1)
    excel.app.add_workbook()
    assert excel.evaluate_formula("REG_MAE", Array.of(1.0, -5.0)) == Error(2015)
    assert "Overflow" in excel.click_button("Compare")[0]
    assert set(RECORDED_ERRORS) == {"Overflow in RegxlTransport.Connect"}
    RECORDED_ERRORS.clear()
