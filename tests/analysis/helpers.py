"""Conversions between DataFrames, cell ranges and Findings for the analysis tests."""

import regxl


def build_range(frame, *headings):
    """Return the columns `headings` of `frame`, or all of them, as rows of cells with a header. NaN becomes None."""
    columns = frame[list(headings)] if headings else frame
    return [list(columns), *columns.astype(object).where(columns.notna(), None).to_numpy().tolist()]


def compute_findings(*arguments, **options):
    """Return the Findings of `regxl.compare`, which also has the members that its result does not publish."""
    return regxl.compare(*arguments, **options)._findings


def compute_table_findings(table, **options):
    """Return the Findings of `regxl.compare_table`."""
    return regxl.compare_table(table, **options)._findings
