"""The check for a model whose parameters are fitted on the scored rows."""

from collections.abc import Mapping

from regxl.cells.formula_dependencies import find_reachable
from regxl.cells.formula_evidence import ColumnFormula
from regxl.cells.text import format_list
from regxl.checks.context import CheckContext
from regxl.checks.formatting import format_formula
from regxl.checks.result import Check, CheckResult, Severity
from regxl.options import Role


def check_in_sample_fit(context: CheckContext) -> CheckResult | None:
    """Return a warning if a model depends on a parameter, such as a slope, computed from the scored observed values."""
    table, formulas, observed = context.table, context.formulas, context.observed_column
    if observed is None or not formulas:
        return None
    models = [column for column in context.get_columns(Role.MODEL) if _is_fitted(formulas, column, observed)]
    if not models:
        return None
    formula = formulas[models[0]]
    message = (
        f"The scores of {format_list([table.describe_column(column) for column in models])} are in-sample: "
        f"{format_formula(formula.cell, formula.text)} depends on parameters that are fitted on the scored rows of "
        f"{table.describe_column(observed)}. Expect larger errors on new data. "
        "For a fair comparison, fit on earlier rows and score the later ones."
    )
    return CheckResult(Check.IN_SAMPLE_FIT, Severity.WARNING, message, cell=formula.cell)


def _is_fitted(formulas: Mapping[int, ColumnFormula], model: int, observed: int) -> bool:
    """Return whether `model`, or a column that it reads, is fitted on `observed` or on a column derived from that."""

    def get_sources(column: int) -> set[int]:
        formula = formulas.get(column) if column != observed else None
        return {*formula.fitted_columns, *(reference.column for reference in formula.references)} if formula else set()

    sources = (find_reachable([model], get_sources) - {observed}) & formulas.keys()
    fitted_columns = [column for source in sources for column in formulas[source].fitted_columns]
    return observed in find_reachable(fitted_columns, get_sources)
