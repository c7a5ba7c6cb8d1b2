"""Formula text to a syntax tree, for the English A1 syntax of Excel and of Calc."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from regxl.cells.addresses import SHEET_ROWS, parse_column_letters

MAX_FORMULA_LENGTH = 8_192
"""Excel's own limit, in characters."""
MAX_FORMULA_DEPTH = 100
"""Levels of calls, operators and parentheses. It keeps every recursion far from Python's limit."""

_SHEET = r"(?:\$?'(?:[^']|'')++'[!.]|(?:\[\d++\])?[\w.]++(?::[\w.]++)?!|\$?[^\W\d]\w*+\.)"
_CELL = r"\$?[A-Z]{1,3}\$?\d{1,7}"
_BRACKETED = r"(?:'.|[^\[\]'])"
_TOKEN = re.compile(
    rf"""\s*+(?:
    (?P<function>[A-Z_][\w.]*+)\(
    |(?P<text>"(?:[^"]|"")*+")
    |(?P<reference>(?P<sheet>{_SHEET})?
        (?:(?P<start>{_CELL}|\$?[A-Z]{{1,3}}(?=:))(?::{_SHEET}?(?P<end>{_CELL}|\$?[A-Z]{{1,3}}))?)(?![\w.\[]))
    |(?P<number>(?:\d++\.?\d*+|\.\d++)(?:E[-+]?\d++)?)
    |(?P<structured>(?P<table>(?:[^\W\d]|\\)[\w.]*+)?\[(?P<specifier>(?:{_BRACKETED}|\[{_BRACKETED}*+\])*+)\](?!\w))
    |(?P<opaque>{_SHEET}?[^\W\d][\w.]*+|\#N/A|\#[A-Z/0]++[!?]|\{{[^{{}}]*+\}})
    |(?P<symbol><>|<=|>=|[-+*/^&=<>%(),;@])
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_CORNER = re.compile(r"\$?([A-Z]+)(\$?)(\d*)", re.IGNORECASE)
_FUNCTION_PREFIX = re.compile(r"^(?:_XLFN\.|_XLWS\.|COM\.MICROSOFT\.)+")
_PRECEDENCE = dict.fromkeys(("=", "<>", "<", ">", "<=", ">="), 1) | {"&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}
_UNARY_PRECEDENCE = 6
"""In a spreadsheet, -2^2 is 4."""


class FormulaSyntaxError(ValueError):
    """The formula is malformed, uses unsupported syntax or is past a limit."""


@dataclass(frozen=True, slots=True)
class RowIndex:
    value: int
    """A sheet row if `is_absolute`, else an offset from the formula's row."""
    is_absolute: bool

    def resolve(self, formula_row: int) -> int:
        return self.value if self.is_absolute else formula_row + self.value


@dataclass(frozen=True, slots=True)
class CellRange:
    """Cells on the formula's own sheet."""

    top: RowIndex
    bottom: RowIndex
    columns: range
    has_absolute_columns: bool = field(default=False, compare=False)

    @property
    def is_absolute(self) -> bool:
        return self.top.is_absolute and self.bottom.is_absolute

    def get_rows(self, formula_row: int) -> range:
        first, last = sorted((self.top.resolve(formula_row), self.bottom.resolve(formula_row)))
        return range(first, last + 1)


@dataclass(frozen=True, slots=True)
class ForeignRange:
    """Cells on another sheet."""

    sheet: str
    cells: CellRange


@dataclass(frozen=True, slots=True)
class Constant:
    value: float | str
    """An omitted argument is the empty string."""


@dataclass(frozen=True, slots=True)
class Opaque:
    """A defined name, a boolean, an error or an inline array."""


@dataclass(frozen=True, slots=True)
class Call:
    """A function, by its upper-case name, or an operator, by its symbol."""

    name: str
    arguments: tuple[Node, ...]
    depth: int = field(default=1, compare=False)


type Node = CellRange | ForeignRange | Constant | Opaque | Call
type StructuredResolver = Callable[[str, str], CellRange | Opaque]
"""Takes a structured reference's table name, which may be empty, and the text between its outer brackets."""

OWN_ROW = RowIndex(0, is_absolute=False)
FIRST_SHEET_ROW = RowIndex(1, is_absolute=True)
LAST_SHEET_ROW = RowIndex(SHEET_ROWS, is_absolute=True)


def parse_formula(text: str, row: int, sheet_name: str, resolve_structured: StructuredResolver) -> Node:
    """Return the tree of the formula in `row` of `sheet_name`. Formulas that were filled down have equal trees.

    Raise FormulaSyntaxError if `text` cannot be parsed."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise FormulaSyntaxError(f"The formula has {len(text):,} characters; the limit is {MAX_FORMULA_LENGTH:,}.")
    expression = text[2:-1] if text.startswith("{=") else text.removeprefix("=")
    parser = _Parser(_tokenize_formula(expression.rstrip()), row, sheet_name, resolve_structured)
    tree = parser.parse_expression(0, 0)
    if parser.tokens:
        raise FormulaSyntaxError(f"Unexpected token {parser.tokens[-1][0]!r}.")
    return tree


def _tokenize_formula(expression: str) -> list[re.Match[str]]:
    """Return the tokens in reverse order, as a stack."""
    tokens = []
    position = 0
    while position < len(expression):
        token = _TOKEN.match(expression, position)
        if token is None:
            raise FormulaSyntaxError(f"Unsupported syntax at character {position + 1}.")
        tokens.append(token)
        position = token.end()
    return tokens[::-1]


def _check_depth(depth: int) -> None:
    if depth > MAX_FORMULA_DEPTH:
        raise FormulaSyntaxError(f"The formula is nested more than {MAX_FORMULA_DEPTH} levels deep.")


def _build_call(name: str, *arguments: Node) -> Call:
    depth = 1 + max((argument.depth for argument in arguments if isinstance(argument, Call)), default=0)
    _check_depth(depth)
    return Call(name, arguments, depth)


@dataclass(slots=True)
class _Parser:
    """A precedence-climbing parser."""

    tokens: list[re.Match[str]]
    row: int
    sheet_name: str
    resolve_structured: StructuredResolver

    def parse_expression(self, min_precedence: int, depth: int) -> Node:
        _check_depth(depth)
        tree = self._parse_operand(depth)
        while self._accept_symbol("%"):
            tree = _build_call("/", tree, Constant(100.0))
        while _PRECEDENCE.get(self._peek_symbol(), 0) > min_precedence:
            operator = self.tokens.pop()["symbol"]
            tree = _build_call(operator, tree, self.parse_expression(_PRECEDENCE[operator], depth + 1))
        return tree

    def _peek_symbol(self) -> str:
        return (self.tokens[-1]["symbol"] or "") if self.tokens else ""

    def _accept_symbol(self, *symbols: str) -> bool:
        """Consume the next token if it is one of `symbols`, and return whether it was."""
        if self._peek_symbol() not in symbols:
            return False
        self.tokens.pop()
        return True

    def _expect_closing_parenthesis(self) -> None:
        if not self._accept_symbol(")"):
            raise FormulaSyntaxError("A closing parenthesis is missing.")

    def _parse_operand(self, depth: int) -> Node:
        if self._accept_symbol("+", "@"):
            return self.parse_expression(_UNARY_PRECEDENCE, depth + 1)
        if self._accept_symbol("-"):
            return _build_call("*", Constant(-1.0), self.parse_expression(_UNARY_PRECEDENCE, depth + 1))
        if self._accept_symbol("("):
            tree = self.parse_expression(0, depth + 1)
            self._expect_closing_parenthesis()
            return tree
        if not self.tokens or self._peek_symbol():
            raise FormulaSyntaxError(f"Expected an operand, found {self._peek_symbol() or 'the end of the formula'}.")
        token = self.tokens.pop()
        if token["function"]:
            return _build_call(_FUNCTION_PREFIX.sub("", token["function"].upper()), *self._parse_arguments(depth))
        return self._parse_leaf(token)

    def _parse_arguments(self, depth: int) -> list[Node]:
        arguments: list[Node] = []
        if self._accept_symbol(")"):
            return arguments
        while not arguments or self._accept_symbol(",", ";"):
            is_omitted = self._peek_symbol() in (",", ";", ")")
            arguments.append(Constant("") if is_omitted else self.parse_expression(0, depth + 1))
        self._expect_closing_parenthesis()
        return arguments

    def _parse_leaf(self, token: re.Match[str]) -> Node:
        if token["number"]:
            return Constant(float(token["number"]))
        if token["text"]:
            return Constant(token["text"][1:-1])
        if token["structured"]:
            return self.resolve_structured(token["table"] or "", token["specifier"])
        return self._parse_reference(token) if token["reference"] else Opaque()

    def _parse_reference(self, token: re.Match[str]) -> CellRange | ForeignRange:
        start, end = token["start"], token["end"] or token["start"]
        top, left = self._parse_corner(start, FIRST_SHEET_ROW)
        bottom, right = self._parse_corner(end, LAST_SHEET_ROW)
        columns = range(min(left, right), max(left, right) + 1)
        cells = CellRange(top, bottom, columns, has_absolute_columns=start[0] == end[0] == "$")
        sheet = (token["sheet"] or "")[:-1].removeprefix("$").strip("'").replace("''", "'")
        return ForeignRange(sheet, cells) if sheet and sheet.casefold() != self.sheet_name.casefold() else cells

    def _parse_corner(self, corner: str, default_row: RowIndex) -> tuple[RowIndex, int]:
        """Return the row and the column. A whole-column reference has `default_row`."""
        ((letters, row_anchor, digits),) = _CORNER.findall(corner)
        if not digits:
            return default_row, parse_column_letters(letters)
        row = int(digits) if row_anchor else int(digits) - self.row
        return RowIndex(row, is_absolute=bool(row_anchor)), parse_column_letters(letters)
