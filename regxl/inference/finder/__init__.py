"""Detection of the tables and their headers on a sheet that also has titles, notes and empty rows or columns."""

from regxl.inference.finder.bounds import find_table_at, find_tables

__all__ = ["find_table_at", "find_tables"]
