"""Computes Findings from a Dataset and the analysis options.

Within this package, a parameter named `model` is an index into `Cases.names`. The findings identify models by name."""
