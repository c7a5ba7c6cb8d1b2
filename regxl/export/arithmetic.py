"""Evaluates a metric's `formula` on the cases with a spreadsheet's arithmetic, where NaN represents an error value.

This detects overflow and cancellation in the plain formula, which regxl's own computation avoids."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pyopenvba.formula._calc import nodes, parse
from pyopenvba.formula._calc.nodes import Node

from regxl.core.cases import Floats
from regxl.core.medians import compute_median

_ARITHMETIC_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_COMPARISON_OPERATORS: dict[str, np.ufunc] = {
    "=": np.equal,
    "<>": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ABS": np.abs,
    "ATAN": np.arctan,
    "LN": np.log,
    "SQRT": np.sqrt,
    "PI": lambda: np.pi,
    "SUM": np.sum,
    "MAX": np.maximum,
    "AND": np.multiply,
    "OR": np.add,
    "IF": lambda condition, if_true, if_false: np.where(condition, if_true, if_false) + 0 * condition,
    "TRANSPOSE": lambda values: values[:, None],
}


@dataclass(frozen=True)
class NumericScope:
    """The counterpart of a FormulaScope: a number, or an array with a number for each case, for each name."""

    names: Mapping[str, Floats | float]
    weights: Floats
    lagged: NumericScope | None = None

    @np.errstate(all="ignore")
    def evaluate_formula(self, formula: str) -> float:
        return float(self._evaluate_node(_parse_formula(formula)))

    def _evaluate_node(self, node: Node) -> Any:
        match node:
            case nodes.Number():
                return node.value
            case nodes.NameReference():
                return self.weights if node.name == "weight" else self.names[node.name]
            case nodes.Paren():
                return self._evaluate_node(node.inner)
            case nodes.Unary(op="-"):
                return -self._evaluate_node(node.operand)
            case nodes.Binary():
                return _apply_operator(node.op, self._evaluate_node(node.left), self._evaluate_node(node.right))
            case nodes.Call(name="LAGGED"):
                assert self.lagged is not None
                return self.lagged._evaluate_node(nodes.Call("MEAN", node.args))
            case nodes.Call():
                arguments = map(self._evaluate_node, node.args)
                if node.name in _FUNCTIONS:
                    return _mark_overflow(_FUNCTIONS[node.name](*arguments))
                terms = np.broadcast_to(next(arguments), self.weights.shape)
                return _mark_overflow(self._compute_aggregate(node.name, terms))
        assert isinstance(node, nodes.ErrorLiteral)
        return np.nan

    def _compute_aggregate(self, aggregate: str, terms: Floats) -> Any:
        weights = self.weights
        match aggregate:
            case "VALUES":
                return terms
            case "COUNT":
                return terms.sum()
            case "TOTAL":
                return terms @ weights
            case "MEAN":
                return terms @ weights / weights.sum()
        if len(terms) == 0 or np.isnan(terms).any():
            return np.nan
        return terms.max() if aggregate == "MAXIMUM" else compute_median(terms, weights, weights.sum())


@cache
def _parse_formula(formula: str) -> Node:
    return parse(formula.replace("[", "(").replace("]", ")"))


def _apply_operator(operator: str, left: Any, right: Any) -> Any:
    if operator in _ARITHMETIC_OPERATORS:
        return _mark_overflow(_ARITHMETIC_OPERATORS[operator](left, right))
    return np.where(np.isnan(left - right), np.nan, _COMPARISON_OPERATORS[operator](left, right))


def _mark_overflow(values: Any) -> Any:
    """Return `values` with NaN for each infinity, which is an error value in a spreadsheet."""
    is_infinite = np.isinf(values)
    return np.where(is_infinite, np.nan, values) if is_infinite.any() else values
