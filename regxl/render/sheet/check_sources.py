"""The inputs of the reviewer's check: defined names for the cases, and totals that detect edits to other cells."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from regxl.analysis.findings import Findings
from regxl.cells.addresses import Reference, format_cell_address
from regxl.cells.area import Area
from regxl.cells.locators import LineLocator, locate_sheet_cells
from regxl.cells.number_text import CURRENCY_SIGNS, GROUPING_SPACES, NumberText, parse_cell_text
from regxl.cells.table import normalize_header
from regxl.cells.values import CellKind
from regxl.options import Role
from regxl.render.sheet.context import Controls, HostAdditions
from regxl.render.sheet.page import Page

MAX_STORED_CELLS = 200_000

_MAX_FORMULA_LENGTH = 255
_MAX_RUNS = 20_000
_MAX_COLUMNS = 4_000
_MAX_TABLES_PER_COLUMN = 40
_MAX_TERMS_PER_NAME = 4
_SUBSTITUTIONS = dict.fromkeys(CURRENCY_SIGNS + GROUPING_SPACES.strip(" ") + ")", "") | {"(": "-", "−": "-"}


class UncheckableError(Exception):
    """Raised if plain formulas cannot reproduce the cases. The message is the reason that the sheet shows."""


@dataclass(frozen=True)
class CheckTotal:
    """A `stored` value that `formula` must reproduce within `tolerance`."""

    label: str
    stored: float
    formula: str
    tolerance: float = 0.0


class SourceNames:
    """Defines check_used, check_weight, check_observed and check_model_1 onwards as the scored values.

    The constructor fills `additions` and `totals`, and raises UncheckableError if formulas cannot give the values."""

    def __init__(self, page: Page, findings: Findings, controls: Controls) -> None:
        self.page = page
        self.controls = controls
        self.dataset = findings.dataset
        self.validation = findings.dataset.validation
        self.table = self.validation.table
        self.column_schema = self.validation.columns
        self.additions = HostAdditions()
        self.totals: list[CheckTotal] = []
        if self.dataset.has_interpolated_median:
            raise UncheckableError("a model's point forecast is worked out from its quantiles")
        if self.dataset.sum_labels is not None:
            raise UncheckableError("its cases are sums of rows")
        if self.dataset.column_schema.zero_filled_columns:
            raise UncheckableError("missing values are read as 0")
        # The point forecasts come first. A missing value in any other quantile also excludes its row.
        model_columns = dict.fromkeys([*self.dataset.model_columns, *self.column_schema[Role.MODEL]])
        self.columns = dict(zip(["observed"], self.column_schema[Role.OBSERVED], strict=False))
        self.columns |= {f"model_{number}": index for number, index in enumerate(model_columns, 1)}
        self.columns |= dict(zip(["weight"], self.column_schema[Role.WEIGHTS], strict=False))
        has_source_layout = self.table.area is not None or not controls.sources
        references = self._reference_columns() if has_source_layout else self._gather_columns()
        self._define_cases(references)
        if any(len(formula) > _MAX_FORMULA_LENGTH for _, formula in self.additions.names):
            raise UncheckableError("its numbers are stored as text in too many forms")

    def _define_name(self, name: str, formula: object) -> str:
        self.additions.names.append((f"check_{name}", f"={formula}"))
        return f"check_{name}"

    def _reference_columns(self) -> dict[str, Reference]:
        """Return each column's source range, for a table that was not reshaped. Add the totals that detect edits."""
        references = {name: self._get_column_reference(index) for name, index in self.columns.items()}
        for area in self.controls.sources:
            # Refresh includes rows that are appended to the table, so the check must detect them.
            first_column = next(iter(references.values()))
            tail = replace(first_column, top=first_column.bottom, bottom=area.reference.bottom)
            number_count = int(np.count_nonzero(~np.isnan(area.crop(tail).get_column(0).numbers)))
            formula = f"COUNT({self._define_name('end', tail)})"
            self.totals.append(CheckTotal("Last row and below", number_count, formula))
        if filter_columns := self._find_filter_columns():
            self._check_size(len(self.table) * len(filter_columns), len(filter_columns))
            areas = []
            for index in filter_columns:
                cells = self._get_column_reference(index)
                areas.append(Area([self.table.columns[index]], cells.height, 1, cells.top, cells.left, cells.sheet))
            self._add_label_checks(areas, [np.ones((len(self.table), 1), np.bool_)] * len(areas))
        return references

    def _find_filter_columns(self) -> list[int]:
        """Return the indexes of the columns that `controls.filters` identifies by heading, name or letter."""
        filter_names = set(map(normalize_header, self.controls.filters))
        indexes = []
        for index, heading in enumerate(self.table.headings):
            names = heading, self.table.get_column_name(index), self.table.get_column_letter(index)
            if filter_names.intersection(map(normalize_header, names)):
                indexes.append(index)
        return indexes

    def _get_column_reference(self, index: int) -> Reference:
        locator = self.table.locators[index]
        assert isinstance(locator, LineLocator)
        top = locator.area.top + locator.start
        return replace(locator.reference, top=top, bottom=top + len(self.table) - 1)

    def _gather_columns(self) -> dict[str, Reference]:
        """Return a range for each column of a reshaped table, whose formulas look up each case's source cell."""
        sources, row_count = self.controls.sources, len(self.table)
        self._check_size(row_count * len(self.columns), sum(area.width for area in sources))
        source_offsets = np.cumsum([0, *(area.height * area.width for area in sources)])
        flat_indexes = {name: self._compute_flat_indexes(index, source_offsets) for name, index in self.columns.items()}
        for name, index in self.columns.items():
            if ((flat_indexes[name] < 0) & self.table.columns[index].is_filled).any():
                raise UncheckableError("some of its values come from no cell")
        is_checked = np.ones(source_offsets[-1] + 1, np.bool_)
        for index in {*self.column_schema.unused_reasons} - {*self._find_filter_columns()}:
            is_checked[self._compute_flat_indexes(index, source_offsets)] = False
        for index in self.column_schema.get_columns(Role.KEY, Role.TIME):
            is_checked[self._compute_flat_indexes(index, source_offsets)] = True
        for column_indexes in flat_indexes.values():
            is_checked[column_indexes] = False
        masks = [
            is_checked[start:end].reshape(area.height, area.width)
            for area, start, end in zip(sources, source_offsets, source_offsets[1:], strict=False)
        ]
        masks = [mask & _find_filled_cells(area) for mask, area in zip(masks, sources, strict=True)]
        self._check_size(row_count * len(self.columns) + sum(map(np.count_nonzero, masks)), 0)
        self._add_label_checks(sources, masks)
        return {
            name: self._gather_column(name, column_indexes, source_offsets)
            for name, column_indexes in flat_indexes.items()
        }

    def _check_size(self, cell_count: int, column_count: int) -> None:
        prefix = "it would have to keep track of more than"
        if cell_count > MAX_STORED_CELLS:
            raise UncheckableError(f"{prefix} {MAX_STORED_CELLS:,} values and labels")
        if column_count > _MAX_COLUMNS:
            raise UncheckableError(f"{prefix} {_MAX_COLUMNS:,} columns")

    def _compute_flat_indexes(self, index: int, source_offsets: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the source cell of each row of column `index`, or −1 if it has none.

        A cell is given as its row-major index into the concatenated sources, which start at `source_offsets`."""
        sheets, rows, columns = locate_sheet_cells(self.table.locators[index], np.arange(len(self.table)))
        flat_indexes = np.full(len(self.table), -1)
        # The second pass excludes the margins, so a table's own cells override an adjacent table's margin.
        for margin in (0, 1):
            for area, offset in zip(self.controls.sources, source_offsets, strict=False):
                bounds = area.reference
                is_inside = (sheets == area.sheet) & (rows >= bounds.top) & (columns >= bounds.left)
                is_inside &= (rows <= bounds.bottom - margin) & (columns <= bounds.right - margin)
                indexes = offset + (rows - bounds.top) * area.width + columns - bounds.left
                flat_indexes[is_inside] = indexes[is_inside]
        return flat_indexes

    def _gather_column(self, name: str, flat_indexes: NDArray[np.intp], source_offsets: NDArray[np.intp]) -> Reference:
        """Store `flat_indexes` beside the page, and return an adjacent range whose formulas look up those cells."""
        title = name.replace("_", " ")
        index_range = self.page.store_range(f"Cell of {title}", (flat_indexes + 1).tolist())
        index_cell = format_cell_address(index_range.top, index_range.left)
        formula = '""'
        source_indexes = np.unique(
            np.searchsorted(source_offsets, flat_indexes[flat_indexes >= 0], "right") - 1
        ).tolist()
        if len(source_indexes) > _MAX_TABLES_PER_COLUMN:
            raise UncheckableError(f"one of its columns comes from more than {_MAX_TABLES_PER_COLUMN} tables")
        for source_index in source_indexes:
            offset = f"{index_cell}-{source_offsets[source_index] + 1}"
            width = self.controls.sources[source_index].width
            cell = f"INDEX(check_table_{source_index + 1},INT(({offset})/{width})+1,MOD({offset},{width})+1)"
            formula = f'IF({index_cell}>{source_offsets[source_index]},IF(ISBLANK({cell}),"",{cell}),{formula})'
        values = replace(self.page.store_range(title.capitalize(), []), bottom=index_range.bottom)
        self.additions.formulas.append((values.relative_address, f"={formula}", False))
        return values

    def _add_label_checks(self, areas: list[Area], masks: list[NDArray[np.bool_]]) -> None:
        """Add totals that detect a change to the labels in `masks`, which assign the cells of `areas` to cases."""
        for number, (area, mask) in enumerate(zip(areas, masks, strict=True), 1):
            table = self._define_name(f"table_{number}", area.reference)
            copy = self._define_name(f"labels_{number}", self._store_labels(f"Labels of table {number}", area, mask))
            suffix = f" in table {number}" if len(areas) > 1 else ""
            changed = f"SUM(IF(ISBLANK({copy}),0,IF(IFERROR(EXACT({table},{copy}),FALSE),0,1)))"
            self.totals.append(CheckTotal(f"Labels changed{suffix}", 0, f"{changed}+ABS(ROWS({table})-ROWS({copy}))"))
            filled = f'SUM(IF(ISERROR({table}),1,IF({table}="",0,1)))'
            self.totals.append(CheckTotal(f"Cells filled{suffix}", int(_find_filled_cells(area).sum()), filled))

    def _store_labels(self, title: str, area: Area, mask: NDArray[np.bool_]) -> Reference:
        """Copy the cells of `area` that `mask` selects to a range of the same shape beside the page, and return it."""
        cell_format = self.page.styles("note", text_wrap=False)
        left = self.page.store_range(title, []).left
        for index in range(area.width):
            if index:
                self.page.store_range("", [])
            column = area.get_column(index)
            for row in np.flatnonzero(mask[:, index]).tolist():
                cell = column.get_cell(row)
                if isinstance(cell, str):
                    self.page.sheet.write_string(row + 1, left + index - 1, cell, cell_format)
                elif isinstance(cell, bool):
                    self.page.sheet.write_boolean(row + 1, left + index - 1, cell, cell_format)
                # The file stores 16 digits, so a longer number would not equal its copy.
                elif isinstance(cell, float) and float(f"{cell:.16G}") == cell:
                    self.page.sheet.write_number(row + 1, left + index - 1, cell, cell_format)
        return Reference(self.page.name, 2, left, area.height + 1, left + area.width - 1)

    def _define_cases(self, references: dict[str, Reference]) -> None:
        """Define check_used, and a name for the scored values of each of `references`."""
        schema = self.column_schema
        is_adjusted = bool(schema.amount_columns or schema.cap is not None or schema.rebase or schema.has_signed_errors)
        has_numbers = np.ones(len(self.table), np.bool_)
        factors = []
        value_names = {}
        for name, index in self.columns.items():
            suffix = "_read" if is_adjusted and name != "weight" else ""
            value_name = self._define_numbers(name + suffix, references[name], index)
            value_names[name] = value_name
            numbers = self.validation.values[index].numbers
            if name == "weight":
                has_numbers &= numbers > 0
                factors.append(f"IF(ISNUMBER({value_name}),{value_name}>0)")
            else:
                has_numbers &= ~np.isnan(numbers)
                factors.append(f"ISNUMBER({value_name})")
        if self.validation.rows is not None:
            is_excluded = has_numbers.copy()
            is_excluded[self.validation.rows] = False
            if is_excluded.any():
                mask_formula = self._build_mask_formula(is_excluded, next(iter(references.values())))
                factors.append(self._define_name("kept", mask_formula))
        self._define_joined_terms("used", "*", [*factors, "1"] if len(factors) == 1 else factors)
        self._add_quantile_total(value_names)
        if is_adjusted:
            self._define_adjusted_values(value_names)

    def _define_joined_terms(self, name: str, operator: str, terms: list[str]) -> str:
        """Define `name` as `terms` joined by `operator`, using intermediate names to keep each formula short."""
        while len(terms) > _MAX_TERMS_PER_NAME:
            partial_name = self._define_name(
                f"part_{len(self.additions.names)}", operator.join(terms[:_MAX_TERMS_PER_NAME])
            )
            terms = [*terms[_MAX_TERMS_PER_NAME:], partial_name]
        return self._define_name(name, operator.join(terms))

    def _add_quantile_total(self, value_names: dict[str, str]) -> None:
        """Add a total of the absolute errors of the non-median quantiles, which no recomputed score uses."""
        scored_columns = (*self.dataset.model_columns, *self.column_schema.get_columns(Role.OBSERVED, Role.WEIGHTS))
        if quantile_names := [name for name, index in self.columns.items() if index not in scored_columns]:
            total = self.dataset.sum_absolute_errors([self.columns[name] for name in quantile_names])
            terms = [f"ABS({value_names['observed']}-{value_names[name]})" for name in quantile_names]
            errors_name = self._define_joined_terms("misses", "+", terms)
            self.totals.append(
                CheckTotal("Misses of the quantiles", total, f"SUM(IF(check_used,{errors_name}))", 1e-11 * total)
            )

    def _define_adjusted_values(self, value_names: dict[str, str]) -> None:
        """Define the scored values by the Dataset's steps, in order: divide amounts by the exposure, cap, rebase."""
        schema = self.column_schema
        per_exposure = "/check_weight"
        if schema.exposure_unit != 1:
            per_exposure += f"*{schema.exposure_unit:.15G}"
        terms = {
            name: value_name + per_exposure if self.columns[name] in schema.amount_columns else value_name
            for name, value_name in value_names.items()
        }
        observed = terms.get("observed", "0*check_used")
        if schema.cap is not None:
            limit = f"{schema.cap:.15G}{per_exposure if schema[Role.EXPOSURE] else ''}"
            observed = f"IF({observed}>{limit},{limit},{observed})"
        self._define_name("observed", observed)
        weight = "check_weight*" if schema[Role.WEIGHTS] else ""
        sign = "-" if schema.has_signed_errors else ""
        for number in range(1, len(self.dataset.model_columns) + 1):
            term = sign + terms[f"model_{number}"]
            if schema.rebase:
                factor = f"SUM(IF(check_used,{weight}check_observed))/SUM(IF(check_used,{weight}{term}))"
                cell = replace(self.page.store_range(f"Rebase factor {number}", []), bottom=2)
                self.additions.formulas.append((format_cell_address(cell.top, cell.left), f"={factor}", True))
                term += f"*{self._define_name(f'factor_{number}', cell)}"
            self._define_name(f"model_{number}", term)

    def _define_numbers(self, name: str, cells: Reference, index: int) -> str:
        """Define `name` as `cells`, or as a formula that converts them if column `index` has numbers stored as text."""
        column, kinds = self.table.columns[index], self.validation.values[index].kinds
        if kinds is None or column.codes is None:
            return self._define_name(name, cells)
        converted_codes = np.unique(column.codes[kinds == CellKind.CONVERTED]).tolist()
        texts = [str(column.non_numbers[code]) for code in converted_codes]
        if not texts:
            return self._define_name(name, cells)
        decimal_mark = self.validation.decimal_mark
        if not decimal_mark and any(
            isinstance(parsed, NumberText) and parsed.implied_decimal_mark for parsed in map(parse_cell_text, texts)
        ):
            raise UncheckableError("its numbers stored as text mix decimal points and decimal commas")
        raw = self._define_name(f"{name}_cells", cells)
        cleaned = raw
        for character in sorted(set().union(*texts) & _SUBSTITUTIONS.keys()):
            cleaned = f'SUBSTITUTE({cleaned},"{character}","{_SUBSTITUTIONS[character]}")'
        separators = '",","."' if decimal_mark == "," else '".",","'
        formula = f'IF(ISNUMBER({raw}),{raw},IF(TRIM({raw})="","",NUMBERVALUE({cleaned},{separators})))'
        return self._define_name(name, formula)

    def _build_mask_formula(self, is_excluded: NDArray[np.bool_], cells: Reference) -> str:
        """Return a formula that is 0 for each row of `cells` that `is_excluded` marks, and otherwise 1.

        Such rows hold numbers but are not cases: totals, hidden rows and rows without a label."""
        run_starts = np.flatnonzero(np.diff(is_excluded, prepend=not is_excluded[0]))
        if len(run_starts) > _MAX_RUNS:
            raise UncheckableError(f"the rows left out form more than {_MAX_RUNS // 2:,} separate ranges")
        start_range = self.page.store_range("From row", (run_starts + 1).tolist())
        flag_range = self.page.store_range("Kept", (1 - is_excluded[run_starts]).tolist())
        return f"LOOKUP(ROW({cells})-MIN(ROW({cells}))+1,{start_range},{flag_range})"


def _find_filled_cells(area: Area) -> NDArray[np.bool_]:
    return np.stack(
        [area.get_column(index).pad_to_length(area.height).is_filled for index in range(area.width)], axis=1
    )
