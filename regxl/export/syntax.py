"""Formula text as pyopenvba's syntax tree, with every REG_ call in one canonical form."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from pyopenvba.formula._calc import nodes, parse
from pyopenvba.formula._calc.nodes import Node
from pyopenvba.formula._calc.reference import AxisRef

from regxl.formulas.catalogue import FORMULAS

STRING_LITERAL = r'"[^"]*"'

_CALC_RANGE_FUNCTION = "REG_CELLS"
_HOST_PREFIX = r"(?:'(?:[^']|'')*'!|\[\d+\]!|[\w.]+!|_xll\.|_xludf\.|org\.regxl\.Formulas\.)"
_CALL = re.compile(
    rf"{STRING_LITERAL}|(?<![\w.]){_HOST_PREFIX}?({'|'.join([*FORMULAS, _CALC_RANGE_FUNCTION])})\(|'[^']*'",
    re.IGNORECASE,
)
# XlsxWriter stores `[@Sales]` as `[[#This Row],Sales]`, which Excel reads as `[[#This Row],[Sales]]`.
_BARE_COLUMN = re.compile(r"(?<=\[\[#This Row\],)([^\[\]]+)(?=\])")
_STORAGE_TOKEN = re.compile(rf"{STRING_LITERAL}|'[^']*'|_xlfn\.(?:ANCHORARRAY|SINGLE)\(|\b_xl(?:fn|ws|pm)\.|[()]")
_TYPED_DELIMITERS = {"(": ("(", ")"), "_xlfn.ANCHORARRAY(": ("", "#"), "_xlfn.SINGLE(": ("@", "")}
"""What a user types before and after an operand, by the token that opens it in a file."""
# Shared formulas are parsed once, as are the distinct formulas of a wide row.
_PARSE_CACHE_SIZE = 4_096


def calls_regxl(text: str) -> bool:
    return "REG_" in text.upper() and any(match[1] for match in _CALL.finditer(text))


def remove_host_prefixes(text: str) -> str:
    """Return `text` without the add-in's path or link before each REG_ call."""
    return _CALL.sub(lambda match: f"{match[1].upper()}(" if match[1] else match[0], text)


def remove_storage_prefixes(text: str) -> str:
    """Return the stored formula `text` as a user types it: with its `=`, and without prefixes such as `_xlfn.`."""
    closing_delimiters = []

    def replace_token(match: re.Match[str]) -> str:
        token = match[0]
        if token in _TYPED_DELIMITERS:
            opening, closing = _TYPED_DELIMITERS[token]
            closing_delimiters.append(closing)
            return opening
        if token == ")" and closing_delimiters:
            return closing_delimiters.pop()
        return "" if token.startswith("_xl") else token

    return "=" + _STORAGE_TOKEN.sub(replace_token, remove_host_prefixes(text))


@lru_cache(_PARSE_CACHE_SIZE)
def parse_formula(text: str) -> Node:
    """Return the tree of `text`, with Calc's REG_CELLS as Excel's references. Raise FormulaSyntaxError."""
    text = _BARE_COLUMN.sub(r"[\1]", text)
    if not calls_regxl(text):
        return parse(text)
    return _replace_calc_ranges(parse(remove_host_prefixes(text)))


def is_regxl_call(node: Node) -> bool:
    return isinstance(node, nodes.Call) and node.name in FORMULAS


def map_children(node: Node, transform: Callable[[Node], Node]) -> Node:
    """Return `node` with `transform` applied to each direct child."""
    match node:
        case nodes.Unary() | nodes.Postfix():
            return replace(node, operand=transform(node.operand))
        case nodes.Binary():
            return replace(node, left=transform(node.left), right=transform(node.right))
        case nodes.Call():
            return replace(node, args=tuple(map(transform, node.args)))
        case nodes.Invoke():
            return nodes.Invoke(transform(node.target), tuple(map(transform, node.args)))
        case nodes.Paren():
            return nodes.Paren(transform(node.inner))
    return node


def shift_references(node: Node, row_offset: int, column_offset: int) -> Node:
    """Return `node` with its relative references shifted by `row_offset` and `column_offset`."""
    match node:
        case nodes.CellReference():
            return replace(node, ref=node.ref.translated(row_offset, column_offset))
        case nodes.AreaReference():
            first, last = (corner.translated(row_offset, column_offset) for corner in (node.first, node.last))
            return replace(node, first=first, last=last)
        case nodes.AxisReference(ref=axis):
            offset = row_offset if axis.is_row else column_offset
            low = axis.low if axis.absolute_low else axis.low + offset
            high = axis.high if axis.absolute_high else axis.high + offset
            return replace(node, ref=AxisRef(axis.is_row, low, high, axis.absolute_low, axis.absolute_high))
    return map_children(node, lambda child: shift_references(child, row_offset, column_offset))


def has_relative_reference(tree: Node) -> bool:
    try:
        return shift_references(tree, 1, 1) != tree
    except ValueError:  # It moved past the edge of the sheet.
        return True


def split_union(node: Node) -> list[Node]:
    """Return the operands of `(C:C,F:F)`, or any other `node` alone."""
    if isinstance(node, nodes.Paren):
        return split_union(node.inner)
    if isinstance(node, nodes.Binary) and node.op == ",":
        return [*split_union(node.left), *split_union(node.right)]
    return [node]


def format_operand(node: Node) -> str:
    """Return the text of `node`, in parentheses if an adjacent operator could split it."""
    text = nodes.render(node)
    return f"({text})" if isinstance(node, nodes.Binary | nodes.Unary | nodes.Postfix) else text


def _is_calc_range(node: Node) -> bool:
    """Return whether `node` is a REG_CELLS call, or several joined with `&`."""
    if isinstance(node, nodes.Binary):
        return node.op == "&" and _is_calc_range(node.left) and _is_calc_range(node.right)
    return isinstance(node, nodes.Call) and node.name == _CALC_RANGE_FUNCTION and len(node.args) == 1


def _replace_calc_ranges(node: Node) -> Node:
    """Return `node` with each REG_CELLS call replaced by its range, and each join of them by a union."""
    replaced = map_children(node, _replace_calc_ranges)
    if not _is_calc_range(node):
        return replaced
    return replaced.args[0] if isinstance(replaced, nodes.Call) else nodes.Paren(replace(replaced, op=","))
