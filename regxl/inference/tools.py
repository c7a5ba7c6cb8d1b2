"""The output columns of known forecasting tools. A table matches a tool if it has every heading of `signature`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Tool:
    name: str
    signature: tuple[str, ...]
    observed: str
    """The heading of the observed column, or "" if the tool keeps the outcome's name."""
    models: tuple[str, ...]
    other_numbers: Literal["models", "settings", "ignored", "unknown"]
    """The role of the other numeric columns. "settings" are hyperparameters that identify a long table's models."""


TOOLS = (
    Tool("Nixtla", ("unique_id", "ds", "y"), "y", (), "models"),
    Tool("Prophet", ("ds", "yhat", "yhat_lower", "trend"), "y", ("yhat",), "ignored"),
    Tool("Prophet", ("ds", "yhat"), "y", ("yhat",), "unknown"),
    Tool("AutoGluon", ("item_id", "timestamp", "mean"), "target", ("mean",), "unknown"),
    Tool("caret", ("pred", "obs", "rowIndex"), "obs", ("pred",), "settings"),
    Tool("tidymodels", (".pred", ".row"), "", (".pred",), "unknown"),
    Tool("fable", (".model", ".mean"), "", (".mean",), "unknown"),
    Tool("fable", (".model", ".fitted"), "", (".fitted",), "unknown"),
    Tool("scoringutils", ("observed", "predicted", "model"), "observed", ("predicted",), "ignored"),
    Tool("verif", ("leadtime", "obs", "fcst"), "obs", ("fcst",), "ignored"),
)
NO_TOOL = Tool("", (), "", (), "unknown")


def find_tool(headings: Sequence[str]) -> Tool:
    """Return the first tool whose signature is in `headings`, or NO_TOOL."""
    return next((tool for tool in TOOLS if set(tool.signature) <= set(headings)), NO_TOOL)
