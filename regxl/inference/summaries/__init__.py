"""Detection of rows and columns that summarize others, and so are not cases. docs/data.md states the rules."""

from regxl.inference.summaries.rows import SummaryRows, find_summary_columns, find_summary_rows

__all__ = ["SummaryRows", "find_summary_columns", "find_summary_rows"]
