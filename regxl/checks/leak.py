"""The check for target leakage: a model whose formula reads the observed value that it predicts."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from regxl.cells.addresses import format_cell_address
from regxl.cells.cell_dependencies import Position, Precedent, iterate_precedents
from regxl.cells.formula_dependencies import find_leak_paths
from regxl.cells.locators import find_area, locate_sheet_cells
from regxl.cells.metadata import SheetMetadata
from regxl.cells.text import format_list
from regxl.checks.context import CheckContext
from regxl.checks.formatting import format_formula
from regxl.checks.result import Check, CheckResult, Severity
from regxl.core.cases import Indexes
from regxl.options import Role

_SAMPLED_CASE_COUNT = 24
"""The number of cases traced at each end of a rearranged table, which is where the readers report formulas."""


@dataclass(frozen=True)
class _Leak:
    cell: str
    formula: str
    steps: list[str]
    """The formulas between the model's and the observed value."""


def check_leak(context: CheckContext) -> CheckResult | None:
    """Return a result if a model reads the observed value of its own or a later period, directly or indirectly."""
    table, observed = context.table, context.observed_column
    if observed is None:
        return None
    models = context.get_columns(Role.MODEL)
    leaks = (_find_column_leaks if context.formulas else _find_cell_leaks)(context, observed, models)
    if not leaks:
        return None
    (model, leak), *other_leaks = leaks.items()
    path_text = f", through {' and then '.join(leak.steps)}" if leak.steps else ""
    message = (
        f"{table.describe_column(model)} has seen the value that it predicts: "
        f"{format_formula(leak.cell, leak.formula)} reads "
        f"{table.describe_column(observed)} of its own or a later period{path_text}. Its errors are too small."
    )
    if other_leaks:
        cells = [f"{table.headings[column]} {other_leak.cell}".strip() for column, other_leak in other_leaks]
        message += f" The same holds for {format_list(cells)}."
    valid_models = tuple(table.get_column_name(column) for column in models if column not in leaks)
    message += " Make the formula read only earlier periods"
    message += ", or score only the other models." if valid_models else "."
    remedy = {"model": valid_models} if valid_models else {}
    return CheckResult(Check.LEAK, Severity.CONFIRM, message, remedy, leak.cell)


def _find_column_leaks(context: CheckContext, observed: int, models: list[int]) -> dict[int, _Leak]:
    """Return the leaks of a side-by-side table. Offsets add along columns, so a path of any length is followed."""
    formulas, periods = context.formulas, context.dataset.cases.periods
    is_newest_first = periods is not None and bool(np.sign(np.diff(periods.codes)).sum() < 0)
    paths = find_leak_paths(formulas, observed, is_newest_first)

    def describe_step(column: int) -> str:
        return (
            f"{context.table.describe_column(column)}, {format_formula(formulas[column].cell, formulas[column].text)}"
        )

    return {
        model: _Leak(formulas[model].cell, formulas[model].text, list(map(describe_step, paths[model][1:-1])))
        for model in models
        if model in paths
    }


def _find_cell_leaks(context: CheckContext, observed: int, models: list[int]) -> dict[int, _Leak]:
    """Return the leaks of a long, wide or joined table.

    Most of a model's formulas must leak, since a recursive forecast may be initialized with its observed value."""
    case_count = len(context.rows)
    sample = np.unique(np.r_[:_SAMPLED_CASE_COUNT, -_SAMPLED_CASE_COUNT:0] % case_count)
    leaks = {}
    for model in models:
        formulas, is_horizontal = _sample_formulas(context, model, sample)
        results = [_trace_formula(context, observed, model, formula, is_horizontal) for formula in formulas]
        if sum(map(bool, results)) > max(len(results) / 2, 1):
            leaks[model] = next(filter(None, results))
    return leaks


@dataclass(frozen=True)
class _CaseFormula:
    case: int
    metadata: SheetMetadata
    position: Position
    text: str


def _sample_formulas(context: CheckContext, model: int, sample: Indexes) -> tuple[list[_CaseFormula], bool]:
    """Return the formulas of `model` in the cases of `sample`, and whether its cells run across the sheet."""
    locator = context.table.locators[model]
    _, rows, columns = locate_sheet_cells(locator, context.rows[sample])
    formulas = []
    for case, position in zip(sample.tolist(), zip(rows.tolist(), columns.tolist(), strict=True), strict=True):
        area = find_area(locator, int(context.rows[case]))
        if area and area.metadata and position in area.metadata.formulas:
            formulas.append(_CaseFormula(case, area.metadata, position, area.metadata.formulas[position]))
    # Every cell of an array formula has the same text, whose ranges are not relative to the cell.
    text_counts = Counter(formula.text for formula in formulas)
    return [formula for formula in formulas if text_counts[formula.text] == 1], bool(np.ptp(columns))


def _trace_formula(
    context: CheckContext, observed: int, model: int, formula: _CaseFormula, is_horizontal: bool
) -> _Leak | None:
    """Return the leak if `formula` depends on the observed value of its own or a later case, or else None."""
    locator, rows = context.table.locators[observed], context.rows[_find_unseen_cases(context, formula.case)]
    area = find_area(locator, int(context.rows[formula.case]))
    if area is None:
        return None
    sheets, observed_rows, observed_columns = locate_sheet_cells(locator, rows)

    def includes_observed(precedent: Precedent) -> bool:
        # Two files may have sheets of one name.
        if precedent.sheet.casefold() != ("" if area.metadata is formula.metadata else area.sheet.casefold()):
            return False
        is_in_rows = (precedent.rows.start <= observed_rows) & (observed_rows < precedent.rows.stop)
        is_in_columns = (precedent.columns.start <= observed_columns) & (observed_columns < precedent.columns.stop)
        return bool((is_in_rows & is_in_columns & (sheets == area.sheet)).any())

    precedent = next(
        filter(includes_observed, iterate_precedents(formula.metadata, formula.position, is_horizontal)), None
    )
    if precedent is None:
        return None
    texts = formula.metadata.formulas
    steps = [format_formula(format_cell_address(*position), texts[position]) for position in precedent.path[1:]]
    return _Leak(context.table.locators[model].get_address(int(context.rows[formula.case])), formula.text, steps)


def _find_unseen_cases(context: CheckContext, case: int) -> Indexes:
    """Return `case`, and the later cases of its series where the periods are known."""
    cases = context.dataset.cases
    if cases.periods is None or context.dataset.sum_labels is not None:
        return np.array([case])
    is_unseen = cases.periods.codes > cases.periods.codes[case]
    if cases.clusters is not None:
        is_unseen &= cases.clusters.codes == cases.clusters.codes[case]
    return np.append(np.flatnonzero(is_unseen), case)
