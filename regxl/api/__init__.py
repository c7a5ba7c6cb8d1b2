"""The Python API, which takes lists, arrays and DataFrames and returns numbers and DataFrames."""
