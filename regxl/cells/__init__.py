"""Cells and tables as arrays, and the parsing of their addresses, numbers, dates, labels and formulas."""
