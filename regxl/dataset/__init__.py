"""Applies a Schema to cells to build the Dataset that is scored. It infers nothing, and tracks source cells."""
