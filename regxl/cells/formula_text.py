"""Operations on formula text: detecting an aggregate of its own column or row, and copying it to another cell."""

import re

from regxl.cells.addresses import format_column_letters, parse_column_letters

AGGREGATE_FUNCTIONS = "SUM|SUBTOTAL|AGGREGATE|AVERAGE|COUNT|MEDIAN|MIN|MAX|STDEV"
"""The name prefixes of the functions that aggregate a range."""

_AGGREGATE = re.compile(rf"\b(?:{AGGREGATE_FUNCTIONS})[A-Z.]*\(", re.IGNORECASE)
_CELL = r"(\$?)([A-Z]{1,3})(\$?)(\d{1,7})"
_CELLS = re.compile(rf"(?<![\w!.:$]){_CELL}(?::{_CELL})?(?![\w(!])")
_QUOTED = r"""\"[^"]*+"|'[^']*+'!|\[[^\[\]]*+\]"""
_ANY_CELL = re.compile(rf"{_QUOTED}|(?<![\w$]){_CELL}(?![\w(!\[])")
_TEXT = re.compile(r'"[^"]*"')
_ARITHMETIC = re.compile(r"(?:IFERROR\()?[-+/()@]+?(?:/\d+|\*100)?(?:[,;][^@]*\))?")


def is_aggregate_formula(formula: str, row: int, column: int, is_horizontal: bool) -> bool:
    """Return whether `formula` aggregates only other cells of its `column`, or of its `row` if `is_horizontal`."""
    has_aggregate_call = bool(_AGGREGATE.search(formula))
    formula = _TEXT.sub("", formula).replace(" ", "").strip("{=}")
    own_line = row if is_horizontal else column
    own_cell_count = 0
    has_other_cell = False
    for _, left, _, top, _, right, _, bottom in _CELLS.findall(formula):
        rows = int(top), int(bottom or top)
        columns = parse_column_letters(left), parse_column_letters(right or left)
        lines, (start, end) = (rows, columns) if is_horizontal else (columns, rows)
        if lines == (own_line, own_line):
            own_cell_count += abs(end - start) + 1
        elif start == end:
            # A parallel range may hold weights or labels, but a single cell implies a forecast, as in smoothing.
            has_other_cell = True
    if own_cell_count <= 1:
        return False
    if not has_aggregate_call:
        return not has_other_cell and bool(_ARITHMETIC.fullmatch(_CELLS.sub("@", formula)))
    return not has_other_cell or bool(re.search(r"SUMPRODUCT\(|IFS?\(.*:", formula))


def shift_formula(formula: str, row_offset: int, column_offset: int) -> str:
    """Return `formula` as it reads when copied `row_offset` rows down and `column_offset` columns right."""

    def shift_reference(match: re.Match[str]) -> str:
        column_anchor, letters, row_anchor, digits = match.groups()
        if letters is None:
            return match[0]
        if not column_anchor:
            letters = format_column_letters(max(parse_column_letters(letters) + column_offset, 0))
        row = int(digits) if row_anchor else int(digits) + row_offset
        return f"{column_anchor}{letters}{row_anchor}{row}"

    return _ANY_CELL.sub(shift_reference, formula)
