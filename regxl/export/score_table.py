"""The cells of a score table that can stay live: its scores, its counts and the best model of each row."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress

import numpy as np
from pyopenvba.formula._calc import nodes

from regxl.cells.addresses import Reference, format_cell_address
from regxl.cells.formula_parser import MAX_FORMULA_LENGTH
from regxl.cells.python_values import Cell
from regxl.core.cases import Mask
from regxl.core.metric import Metric
from regxl.core.metric_names import parse_metric
from regxl.core.metrics import RMSE
from regxl.core.quantiles import get_quantile_or_point
from regxl.dataset.build import build_dataset
from regxl.errors import InputError
from regxl.export.calls import BoundCall
from regxl.export.cases import PlainCases
from regxl.export.result import FreezeReason, FreezeRequiredError
from regxl.export.scores import ScoreBuilder, guard_formula, is_pairwise
from regxl.limits import MAX_TABLE_READS, MAX_TEXT_LENGTH
from regxl.render.tables import format_tie

# A spreadsheet's `=` compares 15 significant digits.
_EQUALITY_TOLERANCE = 1e-15
_TIE_SEPARATOR = " = "
# A spreadsheet may format a larger number with an exponent.
_MAX_PLAIN_INTEGER = 1e11


class ScoreTable(ABC):
    """A header, a column of labels, a column for each model, and the best model last.

    Raises FreezeRequiredError if no cell can stay live."""

    def __init__(self, call: BoundCall, cells: Reference) -> None:
        self.formulas: dict[tuple[int, int], str] = {}
        """By the indexes of the row and the column in the table."""
        self.frozen: dict[tuple[int, int], FreezeReason] = {}
        """The scores and best models that become values."""
        self._call = call
        self._cells = cells
        self._rows = call.record.rows
        self._model_columns = range(1, len(self._rows[0]) - 1)
        if not self._model_columns:
            raise FreezeRequiredError(FreezeReason.INVALID_DATA)
        self._add_formulas()

    @abstractmethod
    def _add_formulas(self) -> None: ...

    def _select_cases(self, metric: Metric | None = None) -> PlainCases:
        compares_pairs = metric is not None and is_pairwise(metric, "weights" in self._call.operands)
        cases = self._call.select_cases(split_models=True, is_pairwise=compares_pairs, skips_missing=True)
        # The quantiles of one model share a column of the table.
        if len(cases.models) != len(self._model_columns):
            raise FreezeRequiredError(FreezeReason.DIFFERENT_RESULT)
        return cases

    def _add_scores(self, row: int, metric: Metric, cases: PlainCases) -> None:
        for column in self._model_columns:
            try:
                self.formulas[row, column] = self._build_score(metric, cases, row, column)
            except FreezeRequiredError as error:
                self.frozen[row, column] = error.reason
        self._add_best_model(row, metric)

    def _build_score(self, metric: Metric, cases: PlainCases, row: int, column: int) -> str:
        if metric.needs_scale or metric.prediction_selector not in (None, get_quantile_or_point):
            raise FreezeRequiredError(FreezeReason.NO_PLAIN_FORM)
        builder = ScoreBuilder.create(metric, cases)
        builder.bind_model(cases.models[column - 1])
        if metric.value is not None:
            builder.bind_parameter(metric.value)
        if metric.needs_timeline:
            builder.bind_lagged(cases, 1, "1", cases.models[column - 1])
        return builder.build_formula(self._rows[row][column])

    def _get_live_numbers(self, positions: list[tuple[int, int]]) -> list[float]:
        """Return the values at `positions`; none unless all are numbers with live formulas."""
        values = [self._rows[row][column] for row, column in positions if (row, column) in self.formulas]
        numbers = [value for value in values if isinstance(value, float)]
        return numbers if len(numbers) == len(positions) else []

    def _add_best_model(self, row: int, metric: Metric) -> None:
        """Add the names of the models that equal the best score, where those are the names that regxl gives."""
        if not metric.better:
            return
        scores = self._get_live_numbers([(row, column) for column in self._model_columns])
        function, select_best = ("MAX", max) if metric.better == "higher" else ("MIN", min)
        best_score = select_best(scores, default=math.nan)
        winners = [
            str(name)
            for name, score in zip(self._rows[0][1:], scores, strict=False)
            if math.isclose(score, best_score, rel_tol=_EQUALITY_TOLERANCE)
        ]
        if not scores or format_tie(winners) != self._rows[row][-1]:
            self.frozen[row, self._model_columns.stop] = FreezeReason.DIFFERENT_RESULT
            return
        cells = [(self._format_address(row, column), self._format_address(0, column)) for column in self._model_columns]
        best_text = f"{function}({cells[0][0]}:{cells[-1][0]})"
        names = "&".join(f'IF({score}={best_text},"{_TIE_SEPARATOR}"&{name},"")' for score, name in cells)
        self.formulas[row, self._model_columns.stop] = f"MID({names},{len(_TIE_SEPARATOR) + 1},{MAX_TEXT_LENGTH})"

    def _format_address(self, row: int, column: int) -> str:
        return format_cell_address(self._cells.top + row, self._cells.left + column)


class MetricTable(ScoreTable):
    """REG_COMPARE: a row for each metric, then the cases used and those left out."""

    def _add_formulas(self) -> None:
        cases = self._select_cases()
        metrics = self._read_metrics()
        for row, metric in metrics.items():
            try:
                self._add_scores(row, metric, self._select_cases(metric))
            except FreezeRequiredError as error:
                self.frozen |= {(row, column): error.reason for column in self._model_columns}
        self._add_counts(next(row for row in range(1, len(self._rows)) if row not in metrics), cases)

    def _read_metrics(self) -> dict[int, Metric]:
        """Return the metric of each row of scores. A remark may follow its name, after a comma."""
        metrics = {}
        for row, (label, *_) in enumerate(self._rows):
            with suppress(InputError):
                metrics[row] = parse_metric(str(label).partition(",")[0])
        return metrics

    def _add_counts(self, row: int, cases: PlainCases) -> None:
        """Add the case count in `row`, and below it the excluded count: the other filled rows, less the header."""
        used_formula = f"SUM({cases.format_case_mask()})"
        filled_formula, filled_count = cases.format_filled_count()
        excluded_count = self._rows[row + 1][1]
        assert isinstance(excluded_count, float)
        header_count = filled_count - cases.case_mask.sum() - int(excluded_count)
        excluded_formula = f"{filled_formula}-{used_formula}-{header_count}"
        for column in self._model_columns:
            self.formulas[row, column] = guard_formula(used_formula, cases, cases.conditions)
            self.formulas[row + 1, column] = guard_formula(excluded_formula, cases, cases.conditions)


class GroupTable(ScoreTable):
    """REG_BYGROUP: a row for each group, then the pooled scores and the average of the groups."""

    def _add_formulas(self) -> None:
        metric_name = self._call.read_setting("metric")
        metric = parse_metric(metric_name) if metric_name else RMSE
        cases = self._select_cases(metric)
        groups = self._build_group_masks(cases)
        for row, (label, is_member) in enumerate(groups.items(), 1):
            self._add_scores(row, metric, cases.select_group(label, is_member))
        self._add_scores(len(groups) + 1, metric, cases)
        labels = cases.format_column(cases.groups[0])
        is_listed = "+".join(f"(TRIM({labels})={label})" for label in groups)
        condition = f"SUM({cases.format_case_mask()}*({is_listed}=0))=0"
        for column in self._model_columns:
            self._add_average(len(groups) + 2, column, condition)
        self._add_best_model(len(groups) + 2, metric)

    def _build_group_masks(self, cases: PlainCases) -> dict[str, Mask]:
        """Return each group's mask, by its label as a formula. Raise FreezeRequiredError unless they are regxl's."""
        if len(cases.groups) > 1 or len(cases.primary_column.lines) > 1:
            raise FreezeRequiredError(FreezeReason.RANGE_SHAPE)
        groups = build_dataset(cases.validation.table, cases.validation.columns).cases.groups
        assert groups is not None
        if len(groups) * len(cases.models) * cases.length > MAX_TABLE_READS:
            raise FreezeRequiredError(FreezeReason.TABLE_SIZE)
        cells = cases.groups[0].lines[0].cells
        labels = [_format_label(cells.get_cell(row)) for row in range(len(cases.case_mask))]
        keys = np.array([label.lower() for label in labels])[:, None]
        rows = np.flatnonzero(cases.case_mask)
        masks_by_label = {}
        for code in range(len(groups)):
            group_rows = rows[groups.codes == code]
            is_member = keys == keys[group_rows[0]]
            if not np.array_equal(np.flatnonzero(is_member & cases.case_mask), group_rows):
                raise FreezeRequiredError(FreezeReason.DIFFERENT_RESULT)
            masks_by_label[labels[group_rows[0]]] = is_member
        return masks_by_label

    def _add_average(self, row: int, column: int, condition: str) -> None:
        """Add the mean of the group scores above `row`, guarded by the `condition` that every case is in a group."""
        scores = self._get_live_numbers([(group_row, column) for group_row in range(1, row - 1)])
        expected = self._rows[row][column]
        cells = f"{self._format_address(1, column)}:{self._format_address(row - 2, column)}"
        formula = f"IF({condition},AVERAGE({cells}),#VALUE!)"
        is_equal = bool(scores) and isinstance(expected, float) and math.isclose(np.mean(scores), expected)
        if is_equal and len(formula) <= MAX_FORMULA_LENGTH:
            self.formulas[row, column] = formula
        else:
            self.frozen[row, column] = FreezeReason.DIFFERENT_RESULT


SCORE_TABLES: dict[str, type[ScoreTable]] = {"REG_COMPARE": MetricTable, "REG_BYGROUP": GroupTable}


def _format_label(cell: Cell) -> str:
    """Return a formula that equals TRIM of the label `cell`."""
    if isinstance(cell, float):
        return f'"{cell:.0f}"' if cell.is_integer() and abs(cell) < _MAX_PLAIN_INTEGER else f"TRIM({cell:.15G})"
    if cell is not None and not (isinstance(cell, str) and len(cell) <= MAX_TEXT_LENGTH):
        raise FreezeRequiredError(FreezeReason.INVALID_DATA)
    return nodes.render(nodes.Text(" ".join(filter(None, (cell or "").split(" ")))))
