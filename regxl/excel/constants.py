"""Constants shared by the VBA and Python. The `regxl.excel` docstring gives the compatibility rules."""

ADDIN_NAME = "regxl.xlam"
UDF_MODULE = "regxl.excel.udfs"
XLWINGS_VERSION = "0.37.8"
"""Part of the DLL name that saved templates load, so this version's DLLs must be shipped with any newer xlwings."""
FORMULA_PROTOCOL = 1
"""Never incremented: packed cells and formulas' arguments only gain optional items at their end."""
RIBBON_PROTOCOL = 3
"""Increment when one of `VERSIONED_PROCEDURES` changes. Older macros then direct the user to the add-in's tab."""
MAX_CELLS = 25_000_000
"""The cell limit for one range or sheet. A full sheet of 20 models, observed and weights is 23 million."""
