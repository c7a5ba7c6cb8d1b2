"""Builds a Dataset from a side-by-side table and the roles of its columns."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from regxl.cells.labels import combine_labels, format_cell_label, read_labels
from regxl.cells.period_order import sort_period_labels
from regxl.cells.table import Table
from regxl.cells.text import format_list
from regxl.core.bands import build_bands
from regxl.core.cases import Cases, Floats, Indexes, Labels, Timeline
from regxl.dataset import conversions
from regxl.dataset.dataset import Dataset
from regxl.dataset.periods import sort_periods
from regxl.dataset.quantiles import fold_quantiles
from regxl.dataset.series_scales import History, compute_series_scales
from regxl.dataset.timeline import build_timeline
from regxl.dataset.validation import RowValidation
from regxl.errors import InputError
from regxl.options import Role
from regxl.schema import ColumnSchema

_SAFE_WEIGHT_RANGE = (1e-20, 1e20)
"""Within this range, squared weights neither overflow nor underflow."""
_MAX_NAME_LENGTH = 200
_BAND_COUNT = 10
_MAX_FACTORS_LISTED = 8


def build_dataset(
    table: Table,
    columns: ColumnSchema,
    strict: bool = False,
    scales: dict[str, float] | None = None,
    history: History | None = None,
) -> Dataset:
    """Return the Dataset of `table`, after the cell rules and then the conversions. Raise InputError for invalid cells.

    `scales` has the naive errors of one series by metric name; `history` gives scales for many series. With `strict`,
    `#N/A` raises InputError instead of excluding its row, since a scalar result cannot carry warnings."""
    validation = RowValidation(table, columns)
    validation.check_cells(strict)
    reader = _CaseReader(validation)
    folded = fold_quantiles(reader.read_cases(scales or {}), columns)
    origin = _TableOrigin(validation, validation.rows, columns[Role.KEY], folded.model_columns)
    cases = replace(folded.cases, origin=origin)
    remarks = [*table.remarks, *columns.remarks, *folded.remarks]
    has_period_order = reader.sorted_periods is not None
    if columns[Role.TIME] and not has_period_order:
        remarks.append(
            f"The periods in {table.describe_columns(columns[Role.TIME])} do not show their order, so none is "
            "reported as the latest. Dates would show it."
        )
    if history is not None:
        series_scales, remark = compute_series_scales(history, table, columns, reader.rows)
        cases = replace(cases, scales=series_scales)
        remarks.append(remark)
    remarks += _describe_rates(table, columns)
    if columns.cap is not None:
        cases, remark = conversions.cap_observed(cases, columns.cap, reader.exposure)
        remarks.append(remark)
    sum_labels = reader.read_labels(Role.SUM_TO)
    unit_values = reader.read_unit_values()
    if sum_labels is not None:
        if unit_values is not None:
            unit_values = conversions.average_unit_values(cases, sum_labels, unit_values)
        remarks += _describe_sums(table, columns, cases, sum_labels)
        first_rows = np.arange(len(table))[reader.rows][conversions.find_first_cases(sum_labels)]
        cases = _sum_cases(cases, sum_labels, reader.exposure, has_history=history is not None)
        cases = replace(cases, origin=replace(origin, rows=first_rows, key_columns=columns[Role.SUM_TO]))
    if columns.rebase:
        factors = conversions.compute_rebase_factors(cases)
        cases = conversions.scale_predictions(cases, factors)
        terms = [f"{name} by {factor:.4g}" for name, factor in zip(cases.names, factors, strict=True)]
        remarks.append(
            f"Each model is rebased so that its A/E is 1, multiplying {format_list(terms, _MAX_FACTORS_LISTED)}."
        )
    return Dataset(cases, validation, tuple(remarks), sum_labels, folded.model_columns, unit_values, has_period_order)


def get_model_names(table: Table, columns: ColumnSchema) -> tuple[str, ...]:
    """Return a distinct name for each model's column: `glm`, `glm (2)`, or `Model 3` without a heading."""
    names: dict[str, None] = {}
    for position, index in enumerate(columns[Role.MODEL], 1):
        heading = table.headings[index][:_MAX_NAME_LENGTH] or f"Model {position}"
        candidates = (heading if number == 1 else f"{heading} ({number})" for number in count(1))
        names[next(name for name in candidates if name not in names)] = None
    return tuple(names)


class _CaseReader:
    """Reads the values and labels of the rows that are cases."""

    def __init__(self, validation: RowValidation) -> None:
        self.validation = validation
        self.columns = validation.columns
        self.rows = validation.get_case_rows()
        self.weights = next((validation.values[index].numbers[self.rows] for index in self.columns[Role.WEIGHTS]), None)
        self.exposure = None
        if self.weights is not None and self.columns[Role.EXPOSURE]:
            self.exposure = self.weights / self.columns.exposure_unit
        time_parts = [read_labels(validation.table.columns[index].take(self.rows)) for index in self.columns[Role.TIME]]
        self.sorted_periods = sort_periods(time_parts) if time_parts else None

    def read_cases(self, scales: dict[str, float]) -> Cases:
        columns = self.columns
        predicted = self.read_numbers(Role.MODEL)
        return Cases(
            observed=np.zeros(len(predicted[0])) if columns.has_signed_errors else self.read_numbers(Role.OBSERVED)[0],
            predicted=tuple(-errors for errors in predicted) if columns.has_signed_errors else tuple(predicted),
            names=get_model_names(self.validation.table, columns),
            origin=_TableOrigin(self.validation, self.validation.rows, columns[Role.KEY], columns[Role.MODEL]),
            weights=None if self.weights is None else rescale_weights(self.weights),
            errors_only=columns.has_signed_errors,
            groups=self.read_labels(Role.GROUP),
            clusters=self.read_labels(Role.CLUSTER),
            periods=self.sorted_periods or self.read_labels(Role.TIME),
            scales={"MASE": self.read_numbers(Role.MASE_SCALE)[0]} if columns[Role.MASE_SCALE] else scales,
        )

    def read_numbers(self, role: Role) -> list[Floats]:
        """Return an array for each column that has `role`. Amounts are divided by the exposure to give rates."""
        arrays = []
        for index in self.columns[role]:
            numbers = self.validation.values[index].numbers[self.rows]
            arrays.append(
                numbers / self.exposure
                if self.exposure is not None and index in self.columns.amount_columns
                else numbers
            )
        return arrays

    def read_unit_values(self) -> Floats | None:
        """Return each case's unit value, or None if no column has that role.

        Raise InputError for a missing or negative value, since totals in money would omit that case."""
        index = self.columns.get_column(Role.UNIT_VALUE)
        if index is None:
            return None
        table = self.validation.table
        (unit_values,) = self.read_numbers(Role.UNIT_VALUE)
        invalid_rows = np.arange(len(table))[self.rows][~(unit_values >= 0)]
        if len(invalid_rows):
            address = self.validation.get_address(index, int(invalid_rows[0]))
            raise InputError(
                f"{table.describe_column(index)} is the unit value, and {address} holds no number of 0 or more. "
                f"Enter one for every case ({len(invalid_rows):,} to fix), or omit the unit value."
            )
        return unit_values

    def read_labels(self, role: Role) -> Labels | None:
        """Return the combined labels of the columns that have `role`, or None if no column has it."""
        parts = []
        for index in self.columns[role]:
            column = self.validation.table.columns[index].take(self.rows)
            is_banded = index in self.columns.banded_columns
            parts.append(
                build_bands(column.numbers, self.weights, _BAND_COUNT)
                if is_banded
                else sort_period_labels(read_labels(column))
            )
        return combine_labels(parts) if parts else None


@dataclass(frozen=True)
class _TableOrigin:
    """Maps each case to its row, key and cell addresses in the source table."""

    validation: RowValidation = field(repr=False)
    rows: Indexes | None
    """Each case's row of the table; None where every row is a case."""
    key_columns: tuple[int, ...]
    model_columns: tuple[int, ...]

    @property
    def noun(self) -> str:
        return self.validation.table.locators[self.validation.required_columns[0]].noun

    def get_label(self, case: int) -> Hashable:
        return self.validation.table.locators[self.validation.required_columns[0]].get_label(self._get_row(case))

    def format_key(self, case: int) -> str:
        table = self.validation.table
        row = self._get_row(case)
        labels = ((table.headings[index], format_cell_label(table.columns[index], row)) for index in self.key_columns)
        # A numeric label is meaningless alone, so its heading precedes it.
        return ", ".join(
            f"{heading} {label}".strip() if label.replace(".", "", 1).isdigit() else label
            for heading, label in labels
            if label
        )

    def get_address(self, case: int, model: int | None) -> str:
        column = self.validation.required_columns[0] if model is None else self.model_columns[model]
        return self.validation.get_address(column, self._get_row(case))

    def build_timeline(self, cases: Cases) -> Timeline:
        return build_timeline(self.validation, cases)

    def _get_row(self, case: int) -> int:
        return case if self.rows is None else int(self.rows[case])


def rescale_weights(weights: Floats) -> Floats:
    """Return `weights`, divided by their maximum if that is outside _SAFE_WEIGHT_RANGE."""
    max_weight = weights.max()
    return weights if _SAFE_WEIGHT_RANGE[0] < max_weight < _SAFE_WEIGHT_RANGE[1] else weights / max_weight


def _sum_cases(cases: Cases, sum_labels: Labels, exposure: Floats | None, has_history: bool) -> Cases:
    """Return one case for each of `sum_labels`. Raise InputError if there is a history, or a sum spans two groups."""
    summed = conversions.sum_cases(cases, sum_labels, exposure)
    if has_history:
        raise InputError("sum_to cannot be combined with history, which describes the rows before summing. Omit one.")
    if cases.groups and not summed.groups:
        raise InputError(
            "The option by names a column that varies within a sum. Add that column to sum_to, or remove it from by."
        )
    return summed


def _describe_sums(table: Table, columns: ColumnSchema, cases: Cases, sum_labels: Labels) -> list[str]:
    remarks = []
    if len(sum_labels) < len(cases):
        keys = table.describe_columns(columns[Role.SUM_TO])
        remarks.append(f"{len(cases):,} rows are summed to {len(sum_labels):,} cases, by {keys}.")
    if cases.quantiles:
        remarks.append("Quantiles do not add up, so only the point forecasts are scored.")
    return remarks


def _describe_rates(table: Table, columns: ColumnSchema) -> list[str]:
    remarks = []
    if columns.amount_columns:
        names = ", ".join(table.headings[index] or table.describe_column(index) for index in columns.amount_columns)
        remarks.append(f"These are amounts or counts, and are divided by the exposure to give rates: {names}.")
    if columns.exposure_unit != 1:
        unit = f"{columns.exposure_unit:,f}".rstrip("0").rstrip(".")
        remarks.append(
            f"The rates are per {unit} of {table.describe_columns(columns[Role.EXPOSURE])}, as the predictions are."
        )
    return remarks
