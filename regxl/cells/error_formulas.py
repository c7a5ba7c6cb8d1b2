"""Recognition of a formula that measures the error between two cells of its own row."""

from dataclasses import dataclass, replace

from regxl.cells.formula_parser import OWN_ROW, Call, CellRange, Constant, Node

_DENOMINATOR_CALLS = frozenset({"ABS", "AVERAGE", "MAX", "+", "*", "/"})
"""The calls that occur in the denominators of percentage errors, symmetric ones included."""


@dataclass(frozen=True, slots=True)
class ErrorMeasure:
    """The sheet columns, from 1, of the error `(minuend - subtrahend) / divisor`."""

    minuend: int
    subtrahend: int
    divisor: int | None = None

    @property
    def columns(self) -> set[int]:
        return {self.minuend, self.subtrahend}


def match_error_measure(tree: Node) -> ErrorMeasure | None:
    """Return the error that `tree` computes, or None if it computes anything else."""
    match tree:
        case Call("-", (left, right)):
            return _match_subtraction(left, right)
        case (
            Call("ABS" | "SQRT", (operand,))
            | Call("^" | "POWER" | "*" | "/" | "MAX" | "ROUND" | "ROUNDUP" | "ROUNDDOWN", (operand, Constant()))
            | Call("*" | "MAX", (Constant(), operand))
        ):
            return match_error_measure(operand)
        case Call("*", (left, right)) if left == right:
            return match_error_measure(left)
        case Call("/", (numerator, denominator)):
            return _match_quotient(numerator, denominator)
        case Call("IF", (_, *branches)) | Call("IFERROR" | "IFNA", [*branches]):
            return _match_branches(branches)
    return None


def _get_own_row_column(tree: Node) -> int | None:
    if isinstance(tree, CellRange) and tree.top == tree.bottom == OWN_ROW and len(tree.columns) == 1:
        return tree.columns[0]
    return None


def _match_cells(left: Node, right: Node) -> ErrorMeasure | None:
    minuend, subtrahend = _get_own_row_column(left), _get_own_row_column(right)
    if minuend is None or subtrahend is None or minuend == subtrahend:
        return None
    return ErrorMeasure(minuend, subtrahend)


def _match_subtraction(left: Node, right: Node) -> ErrorMeasure | None:
    match left, right:
        case Call("/", (numerator, denominator)), Constant(1.0):
            measure = _match_cells(numerator, denominator)
            return replace(measure, divisor=measure.subtrahend) if measure else None
        case Constant(1.0), Call("/", (CellRange() as numerator, denominator)):
            measure = _match_cells(denominator, numerator)
            return replace(measure, divisor=measure.minuend) if measure else None
        case Constant(1.0 | 100.0), _:
            # Forecast accuracy is the complement of a percentage error.
            measure = match_error_measure(right)
            return measure if measure and measure.divisor else None
    return _match_cells(left, right)


def _match_quotient(numerator: Node, denominator: Node) -> ErrorMeasure | None:
    measure, columns = match_error_measure(numerator), _get_denominator_columns(denominator)
    if measure is None or not columns <= measure.columns:
        return None
    return replace(measure, divisor=columns.pop()) if len(columns) == 1 else measure


def _get_denominator_columns(tree: Node) -> set[int | None]:
    """Return the columns of the own-row cells in `tree`, with None for any other variable."""
    if isinstance(tree, Constant):
        return set()
    if isinstance(tree, Call) and tree.name in _DENOMINATOR_CALLS:
        return set().union(*map(_get_denominator_columns, tree.arguments))
    return {_get_own_row_column(tree)}


def _match_branches(branches: list[Node]) -> ErrorMeasure | None:
    """Return the error if every branch that is not a constant measures it between the same two columns."""
    variable_branches = [branch for branch in branches if not isinstance(branch, Constant) and branch != Call("NA", ())]
    measures = [measure for measure in map(match_error_measure, variable_branches) if measure]
    if not measures or len(measures) < len(variable_branches):
        return None
    return measures[0] if all(measure.columns == measures[0].columns for measure in measures) else None
