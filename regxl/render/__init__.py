"""Render Findings as sentences, tables, the comparison sheet and JSON. This package computes no statistics."""
