"""Metrics and statistical tests on numpy arrays, independent of cells, files and report text."""
