"""The plain formula of one score, checked against regxl's value."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regxl.cells.python_values import Cell
from regxl.core.cases import Floats
from regxl.core.metric import Metric
from regxl.errors import ErrorValue
from regxl.export.arithmetic import NumericScope
from regxl.export.cases import CaseColumn, PlainCases, build_number_conditions
from regxl.export.operands import Operand
from regxl.export.result import FreezeReason, FreezeRequiredError
from regxl.options import Role
from regxl.render.plain_formulas import FormulaScope

_RELATIVE_TOLERANCE = 1e-10
# The rounding of a sum whose terms cancel, as a share of their size.
_CANCELLATION_TOLERANCE = 1e-13
_LEVELS = re.compile(r"LEVELS\[([^\[\]]*)\]")
_ERRORS_OF_UNDEFINED_SCORES = (ErrorValue.DIV0, ErrorValue.NUM)


@dataclass
class ScoreBuilder:
    """Collects the text and the current value of each name in a metric's formula."""

    metric: Metric
    cases: PlainCases
    formula: str
    conditions: list[str]
    """Unless all hold, the result is #VALUE!."""
    texts: dict[str, str] = field(default_factory=dict)
    values: dict[str, Floats | float] = field(default_factory=dict)
    lagged: tuple[FormulaScope, NumericScope] | None = None

    @classmethod
    def create(cls, metric: Metric, cases: PlainCases) -> ScoreBuilder:
        builder = cls(metric, cases, metric.formula, list(cases.conditions))
        if cases.primary_column.role is Role.OBSERVED:
            builder.bind_column("observed", cases.primary_column)
        elif metric.needs_observed:
            raise FreezeRequiredError(FreezeReason.INVALID_DATA)
        return builder

    def bind_column(self, name: str, column: CaseColumn) -> None:
        self.texts[name] = self.cases.format_column(column)
        self.values[name] = self.cases.get_values(column)[self.cases.case_mask]

    def bind_model(self, column: CaseColumn, suffix: str = "") -> None:
        """Bind `predicted` and `error`, each with `suffix`. Without observed values, `column` holds signed errors."""
        predicted_name = f"predicted{suffix}"
        error_name = f"error{suffix}"
        if "observed" not in self.texts:
            self.bind_column(error_name, column)
            return
        self.bind_column(predicted_name, column)
        self.texts[error_name] = f"({self.texts['observed']}-{self.texts[predicted_name]})"
        self.values[error_name] = self.values["observed"] - self.values[predicted_name]

    def bind_quantiles(self, columns: Sequence[CaseColumn], levels: Sequence[float]) -> None:
        """Bind each of `columns` to its level, and expand LEVELS[...] to the mean over the levels."""
        for index, (column, level) in enumerate(zip(columns, levels, strict=True)):
            self.bind_model(column, str(index))
            self._bind_number(f"level{index}", level)

        def format_mean(match: re.Match[str]) -> str:
            terms = (re.sub(r"[a-z]+", rf"\g<0>{index}", match[1]) for index in range(len(levels)))
            return f"({'+'.join(terms)})/{len(levels)}"

        self.formula = _LEVELS.sub(format_mean, self.formula)

    def bind_parameter(self, value: float, operand: Operand | None = None) -> None:
        """Bind the metric's parameter. If `operand` is not a literal, the formula covers every value it can take."""
        parameter = self.metric.parameter
        assert parameter is not None
        self._bind_number(parameter.name, value)
        if operand is None or operand.is_literal:
            self.formula = dict(self.metric.special_formulas).get(value, self.formula)
            return
        self.conditions += build_number_conditions(operand)
        self.texts[parameter.name] = operand.format_range()
        for special_value, special_formula in self.metric.special_formulas:
            self.formula = f"IF({parameter.name}={special_value},{special_formula},{self.formula})"
        self.formula = f"IF({parameter.condition},{self.formula},#NUM!)"

    def bind_lagged(self, series: PlainCases, lag: int, lag_text: str, model: CaseColumn | None = None) -> None:
        """Define LAGGED over the cases of `series` that have another case `lag` rows earlier."""
        if not series.is_sliceable:
            raise FreezeRequiredError(FreezeReason.RANGE_SHAPE)
        size_function = "COLUMNS" if series.primary_column.is_horizontal else "ROWS"

        def select_current_rows(text: str) -> str:
            return f"INDEX({text},1+{lag_text}):INDEX({text},{size_function}({text}))"

        def select_previous(text: str) -> str:
            return f"INDEX({text},1):INDEX({text},{size_function}({text})-{lag_text})"

        is_pair = series.case_mask[lag:] & series.case_mask[:-lag]
        texts, values = {}, {}
        selections: list[tuple[str, CaseColumn | None, Callable[[str], str], slice]] = [
            ("observed", series.primary_column, select_current_rows, slice(lag, None)),
            ("previous", series.primary_column, select_previous, slice(-lag)),
            ("predicted", model, select_current_rows, slice(lag, None)),
        ]
        for name, column, slice_range, rows in selections:
            if column is not None:
                text = series.format_column(column)
                texts[name] = text if column.is_constant else slice_range(text)
                values[name] = series.get_values(column)[rows][is_pair]
        pair_mask_text = f"{series.format_case_mask(select_current_rows)}*{series.format_case_mask(select_previous)}"
        self.lagged = FormulaScope(pair_mask_text, texts), NumericScope(values, np.ones(is_pair.sum()))

    def build_formula(self, expected: Cell) -> str:
        """Return the formula. Raise FreezeRequiredError unless its arithmetic gives `expected` on the current data."""
        cases = self.cases
        weights = cases.weights
        lagged_texts, lagged_values = self.lagged or (None, None)
        weight_values = weights.numbers[cases.case_mask] if weights else np.ones(cases.case_mask.sum())
        result = NumericScope(self.values, weight_values, lagged_values).evaluate_formula(self.formula)
        if not self._matches_expected(result, expected):
            raise FreezeRequiredError(FreezeReason.DIFFERENT_RESULT)
        scope = FormulaScope(cases.format_case_mask(), self.texts, cases.format_column(weights) if weights else "")
        return guard_formula(replace(scope, lagged=lagged_texts).expand(self.formula), cases, self.conditions)

    def _bind_number(self, name: str, value: float) -> None:
        self.texts[name] = f"({value:.15G})" if value < 0 else f"{value:.15G}"
        self.values[name] = value

    def _matches_expected(self, result: float, expected: Cell) -> bool:
        if not isinstance(expected, float):
            return math.isnan(result) and expected in _ERRORS_OF_UNDEFINED_SCORES
        term_magnitude = 1.0 if self.metric.units == "none" else 0.0
        if self.metric.better is None and self.metric.units == "response":
            term_magnitude = float(np.abs(self.values["error"]).mean())
        return math.isclose(
            result, expected, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_CANCELLATION_TOLERANCE * term_magnitude
        )


def guard_formula(formula: str, cases: PlainCases, conditions: Sequence[str]) -> str:
    """Return `formula`, wrapped to give an error value if a weight is negative or a condition fails."""
    if cases.weights:
        weights = cases.format_column(cases.weights)
        formula = f"IF(MIN(IF(ISNUMBER({weights}),{weights},0))<0,#NUM!,{formula})"
    return f"IF(AND({','.join(conditions)}),{formula},#VALUE!)"


def is_pairwise(metric: Metric, is_weighted: bool) -> bool:
    """Return whether the metric's formula compares every case with every other."""
    return "TRANSPOSE" in metric.formula or (is_weighted and "MEDIAN" in metric.formula)
