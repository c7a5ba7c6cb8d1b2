"""Builders of the ranges that `evaluate` takes, and an index of the tables that it returns."""


def make_column(*cells):
    return [[cell] for cell in cells]


def join_columns(*columns):
    return [list(row) for row in zip(*columns, strict=True)]


def index_by_label(table):
    """Return the rows of `table` as a dict from the first cell to the other cells."""
    return {row[0]: row[1:] for row in table}
