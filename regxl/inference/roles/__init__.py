"""Inference of the role of each column of a side-by-side table. docs/layouts.md states the rules."""
