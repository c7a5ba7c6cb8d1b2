"""pyopenvba's interpreter, with VBA's rules enforced where it is lenient. tests/excel/test_strict.py covers each rule.

The rules are from Microsoft's VBA reference. Where that is ambiguous, as for DateDiff in 64-bit Office, the stricter
interpretation applies to both bitnesses.
"""

import re

from pyopenvba.exceptions import VBACompileError, VBARuntimeError
from pyopenvba.interpreter import _ast as ast
from pyopenvba.interpreter._preprocess import strip_directives
from pyopenvba.interpreter._runtime import Interpreter, Slot
from pyopenvba.interpreter._values import (
    INTEGER_LIMITS,
    MISSING,
    VBAArray,
    VBAErrorValue,
    VBAInt,
    error,
    to_bool,
    type_name,
)

# VBA's error numbers.
OVERFLOW = 6
OUT_OF_RANGE = 9
TYPE_MISMATCH = 13
UNSET_LOOP = 92
INVALID_NULL = 94

RECORDED_ERRORS = []
"""Every overflow, mismatch and use of Null, whether or not a handler then suppressed it."""

# The only built-ins that may be called, by result type ("" for any). Read a built-in's result type in Microsoft's
# reference before adding it.
_BUILT_INS_BY_RESULT_TYPE = {
    "Long": "clng datediff instr instrrev lbound len ubound",
    "Integer": "cint msgbox strcomp vartype",
    "String": "chrw cstr getsetting join left mid replace right typename",
    "Boolean": "isarray isempty iserror ismissing isnull isobject",
    "Double": "cdbl",
    "Single": "timer",
    "Date": "now",
    "Error": "cverr",
    "": "abs array iif loadlibrary bridgeactivate",
}
BUILT_INS = {name: kind for kind, names in _BUILT_INS_BY_RESULT_TYPE.items() for name in names.split()}
_CLASSES = {"Range", "Worksheet", "Workbook", "Collection", "Name"}
_MAX_MESSAGE_LENGTH = 1024


def preprocess_source(source, bits):
    """Return `source` as the compiler of `bits`-bit Office sees it, after conditional compilation."""
    active_source = strip_directives(source, constants={"Win64": bits == 64})
    if bits == 32 and re.search(r"As LongLong\b|\bCLngLng\(", active_source):
        raise VBACompileError("32-bit VBA has no LongLong")
    return active_source.replace("As LongPtr", "As LongLong" if bits == 64 else "As Long")


class UnallocatedArray(VBAArray):
    """`Dim a()` before any ReDim, which the interpreter treats as an empty array."""


class StrictInterpreter(Interpreter):
    def __init__(self, host, bits):
        super().__init__(host)
        self.bits = bits

    def _evaluate(self, expression, frame):
        """Evaluate `expression`, and raise an overflow error if an integer result does not fit its type."""
        value = super()._evaluate(expression, frame)
        if type(value) is VBAInt:
            if value.kind == "LongLong" and self.bits == 32:
                # CountLarge, which is a Variant that holds any sheet's count.
                return float(value)
            low, high = INTEGER_LIMITS[value.kind]
            if not low <= value <= high:
                raise error(OVERFLOW)
        return value

    def call_intrinsic(self, name, args, named):
        assert name in BUILT_INS, f"read {name} in Microsoft's reference, then add it to _BUILT_INS_BY_RESULT_TYPE"
        first_argument = self._by_value(args[0]) if args else None
        if name in ("lbound", "ubound") and isinstance(first_argument, UnallocatedArray):
            raise error(OUT_OF_RANGE)
        if name == "cverr" and not 0 <= first_argument <= 65535:
            raise error(OVERFLOW)
        assert name != "msgbox" or len(first_argument) <= _MAX_MESSAGE_LENGTH, "MsgBox would truncate this message"
        result = super().call_intrinsic(name, args, named)
        result_type = BUILT_INS[name]
        if result_type in INTEGER_LIMITS:
            return VBAInt(result, result_type)
        assert result_type in ("", type_name(result)), f"{name} gave {type_name(result)}"
        return result

    def _binary(self, expression, frame):
        """Evaluate an operator, and raise a type mismatch if an operand is an error value, a missing argument or an
        array.
        """
        operands = [self.evaluate(side, frame) for side in (expression.left, expression.right)]
        if any(operand is MISSING or isinstance(operand, VBAErrorValue | VBAArray) for operand in operands):
            raise error(TYPE_MISMATCH)
        left, right = (ast.Literal(value=operand) for operand in operands)
        return super()._binary(ast.Binary(op=expression.op, left=left, right=right), frame)

    def make_slot(self, declaration, module):
        slot = super().make_slot(declaration, module)
        if declaration.is_array and not declaration.bounds:
            slot.value = UnallocatedArray([(0, -1)], element_type=declaration.declared)
        return slot

    def _bounds(self, declaration, frame, **options):
        bounds = super()._bounds(declaration, frame, **options)
        if any(upper < lower for lower, upper in bounds):
            raise error(OUT_OF_RANGE)
        return bounds

    def _name_target(self, expression, frame):
        target = super()._name_target(expression, frame)
        slot = frame.slot(expression.name)
        put = target.put

        def put_checked(value, by_ref):
            _require_assignable(value, slot.declared if slot else "Variant")
            # Assigning an array copies it.
            if type(value) is VBAArray:
                value = VBAArray(value.bounds, element_type=value.element_type, items=list(value.items))
            put(value, by_ref)

        target.put = put_checked
        return target

    def _bind_arguments(self, frame, procedure, args, named):
        for parameter, argument in zip(procedure.params, args, strict=False):
            if parameter.is_array or parameter.declared == "Variant" or argument is MISSING:
                continue
            if isinstance(argument, Slot) and not parameter.by_val and argument.declared != parameter.declared:
                raise VBACompileError(f"ByRef argument type mismatch: {parameter.name} of {procedure.name}")
            _require_assignable(self._by_value(argument), parameter.declared)
        super()._bind_arguments(frame, procedure, args, named)

    def _execute(self, statement, frame):
        if type(statement) is ast.ForEach and type(statement.collection) is ast.Name:
            if isinstance(self.evaluate(statement.collection, frame), UnallocatedArray):
                raise error(UNSET_LOOP)
        elif type(statement) is ast.If and frame.handler == "resume_next":
            # If the condition raises an error, Resume Next continues with the first statement of its branch.
            for branch in statement.branches:
                try:
                    is_true = to_bool(self.evaluate(branch.condition, frame))
                except VBARuntimeError as runtime_error:
                    is_true = self._handle(runtime_error, frame, statement)
                if is_true:
                    return self._execute_block(branch.body, frame)
            return self._execute_block(statement.otherwise or [], frame)
        return super()._execute(statement, frame)

    def _handle(self, runtime_error, frame, statement):
        if runtime_error.number in (OVERFLOW, TYPE_MISMATCH, INVALID_NULL) and not runtime_error.where:
            RECORDED_ERRORS.append(f"{runtime_error.description} in {frame.module.name}.{frame.procedure.name}")
        return super()._handle(runtime_error, frame, statement)


def _require_assignable(value, declared):
    actual_type = type_name(value)
    is_narrowed = actual_type == "LongLong" and declared in ("Byte", "Integer", "Long")
    is_other_class = declared in _CLASSES and actual_type not in (declared, "Nothing")
    if is_narrowed or is_other_class or (actual_type == "Error" and declared != "Variant"):
        raise error(TYPE_MISMATCH, f"Type mismatch: {actual_type} as {declared}")
