"""Runs under Wine. Calls a COM object with VARIANTs laid out as VBA lays them out.

pywin32's own client guesses types and array shapes, so it would hide what VBA really sends and receives.
"""

import array
import ctypes
from ctypes import POINTER, Structure, Union, byref, c_double, c_long, c_short, c_uint, c_ulong, c_ushort, c_void_p

from tests.hosts.wine_values import Array, Error

VT_EMPTY = 0
VT_NULL = 1
VT_I4 = 3
VT_R8 = 5
VT_BSTR = 8
VT_ERROR = 10
VT_BOOL = 11
VT_VARIANT = 12
VT_ARRAY = 0x2000
# Indices in IDispatch's vtable.
GET_IDS_OF_NAMES = 5
INVOKE = 6
ELEMENT_TYPES = {"Double": (VT_R8, "d"), "Long": (VT_I4, "i"), "Byte": (17, "B")}

oleaut32 = ctypes.WinDLL("oleaut32")
oleaut32.SysAllocStringLen.restype = oleaut32.SafeArrayCreate.restype = c_void_p


class VariantValue(Union):
    _fields_ = (("double", c_double), ("long", c_long), ("short", c_short), ("pointer", c_void_p), ("_", c_void_p * 2))


class Variant(Structure):
    _anonymous_ = ("content",)
    _fields_ = (("type", c_ushort), ("reserved", c_ushort * 3), ("content", VariantValue))


class Bound(Structure):
    _fields_ = (("count", c_ulong), ("lower", c_long))


class SafeArray(Structure):
    _fields_ = (("dimensions", c_ushort), ("features", c_ushort), ("size", c_ulong), ("locks", c_ulong),
                ("data", c_void_p), ("bound", Bound))  # fmt: skip


class DispatchParameters(Structure):
    _fields_ = (("values", POINTER(Variant)), ("names", c_void_p), ("count", c_uint), ("named", c_uint))


class ExceptionInfo(Structure):
    _fields_ = (("code", c_ulong), ("source", ctypes.c_wchar_p), ("description", ctypes.c_wchar_p), ("_", c_void_p * 5))


def write_variant(variant, value):
    if value is None:
        variant.type = VT_EMPTY
    elif isinstance(value, bool):
        variant.type, variant.short = VT_BOOL, -value
    elif isinstance(value, Error):
        variant.type, variant.long = VT_ERROR, value.scode
    elif isinstance(value, int):
        variant.type, variant.long = VT_I4, value
    elif isinstance(value, float):
        variant.type, variant.double = VT_R8, value
    elif isinstance(value, str):
        text = value.encode("utf-16-le", "surrogatepass")
        variant.type, variant.pointer = VT_BSTR, oleaut32.SysAllocStringLen(text, len(text) // 2)
    else:
        element, type_code = ELEMENT_TYPES.get(value.element_type, (VT_VARIANT, ""))
        bounds = (Bound * len(value.bounds))(*((upper - lower + 1, lower) for lower, upper in value.bounds))
        variant.type, variant.pointer = VT_ARRAY | element, oleaut32.SafeArrayCreate(element, len(bounds), bounds)
        data = SafeArray.from_address(variant.pointer).data
        if value.items and type_code:
            packed = array.array(type_code, value.items).tobytes()
            ctypes.memmove(data, packed, len(packed))
        elif value.items:
            for slot, item in zip((Variant * len(value.items)).from_address(data), value.items, strict=True):
                write_variant(slot, item)


def read_variant(variant):
    if variant.type == VT_ARRAY | VT_VARIANT:
        safe_array = SafeArray.from_address(variant.pointer)
        assert safe_array.dimensions == 1, "the bridge replies with flat arrays"
        items = [read_variant(item) for item in (Variant * safe_array.bound.count).from_address(safe_array.data)]
        return Array("Variant", [(safe_array.bound.lower, safe_array.bound.lower + len(items) - 1)], items)
    return {
        VT_NULL: lambda: None,
        VT_I4: lambda: variant.long,
        VT_R8: lambda: variant.double,
        VT_BOOL: lambda: bool(variant.short),
        VT_BSTR: lambda: ctypes.wstring_at(variant.pointer) if variant.pointer else "",
    }[variant.type]()


class MethodCall:
    """A method call whose arguments are built once, so that a benchmark times only the round trip."""

    def __init__(self, pointer, method, *arguments):
        self.pointer, self.method = pointer, method
        self.arguments = (Variant * len(arguments))()
        for slot, argument in zip(self.arguments, reversed(arguments), strict=True):
            write_variant(slot, argument)

    def __call__(self):
        null_interface_id = (c_ulong * 4)()
        member_id = c_long()
        result = Variant()
        exception_info = ExceptionInfo()
        # Late-bound VBA looks the name up on every call.
        self._call_vtable(
            GET_IDS_OF_NAMES, null_interface_id, byref(ctypes.c_wchar_p(self.method)), 1, 0, byref(member_id)
        )
        parameters = DispatchParameters(self.arguments, None, len(self.arguments), 0)
        try:
            self._call_vtable(
                INVOKE,
                member_id.value,
                null_interface_id,
                0,
                1,
                byref(parameters),
                byref(result),
                byref(exception_info),
                byref(c_uint()),
            )
            return read_variant(result)
        except OSError as error:
            raise OSError(exception_info.description or str(error)) from None
        finally:
            oleaut32.VariantClear(byref(result))

    def _call_vtable(self, index, *arguments):
        vtable = ctypes.cast(self.pointer, POINTER(POINTER(c_void_p))).contents
        ctypes.WINFUNCTYPE(ctypes.HRESULT, *[c_void_p] * (1 + len(arguments)))(vtable[index])(self.pointer, *arguments)

    def __del__(self):
        for argument in self.arguments:
            oleaut32.VariantClear(byref(argument))
